#include "rewrite/types.h"

#include <ctype.h>
#include <string.h>

CXType get_cursor_type(CXCursor cursor)
{
    return clang_getCursorType(cursor);
}

address_space get_address_space(CXType type)
{
    return type.kind == CXType_Invalid ? SPACE_NONE
                                       : (address_space)clang_getAddressSpace(clang_getCanonicalType(type));
}

bool space_is_checked(address_space space)
{
    return space != SPACE_NONE && space != SPACE_PRIVATE;
}

const char *get_address_space_macro(address_space space)
{
    return space == SPACE_LOCAL     ? "SLM__IN_LOCAL"
           : space == SPACE_PRIVATE ? "SLM__IN_PRIVATE"
           : space == SPACE_GENERIC ? "SLM__IN_GENERIC"
                                    : "SLM__IN_BUFFER";
}

bool type_is_array(CXType type)
{
    const enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_ConstantArray || kind == CXType_IncompleteArray;
}

bool type_is_vector(CXType type)
{
    return clang_getCanonicalType(type).kind == CXType_ExtVector;
}

bool type_is_data(CXType type)
{
    const enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return (kind >= CXType_Bool && kind <= CXType_LastBuiltin) || kind == CXType_Enum || kind == CXType_ExtVector ||
           kind == CXType_Pointer || kind == CXType_Record;
}

bool type_is_pointer_like(CXType type)
{
    return clang_getCanonicalType(type).kind == CXType_Pointer || type_is_array(type);
}

CXType get_pointee_type(CXType type)
{
    return (type_is_array(type) ? clang_getArrayElementType : clang_getPointeeType)(clang_getCanonicalType(type));
}

address_space get_pointee_address_space(CXType type)
{
    return !type_is_pointer_like(type) ? SPACE_NONE
                                       : get_address_space(type_is_array(type) ? type : get_pointee_type(type));
}

// clang_Type_getSizeOf() returns a negative value for an incomplete type.
size_t get_type_bytes(CXType type)
{
    const long long bytes = clang_Type_getSizeOf(type);
    return bytes > 0 ? (size_t)bytes : 0;
}

size_t get_type_alignment(CXType type)
{
    const long long alignment = clang_Type_getAlignOf(type);
    return alignment > 0 ? (size_t)alignment : 1;
}

bool declares_pointer(CXCursor declaration)
{
    const CXType type = get_cursor_type(declaration);
    if (declaration.kind == CXCursor_ParmDecl || !type_is_array(type))
        return type_is_pointer_like(type);
    const CXCursor initializer = clang_Cursor_getVarDeclInitializer(declaration);
    return !clang_Cursor_isNull(initializer) && initializer.kind != CXCursor_InitListExpr &&
           initializer.kind != CXCursor_StringLiteral;
}

static void add_range(byte_ranges *result, size_t first, size_t bytes)
{
    if (result->count > 0 &&
        result->ranges[result->count - 1].first + result->ranges[result->count - 1].bytes == first) {
        result->ranges[result->count - 1].bytes += bytes;
    } else if (result->count < MAX_BYTE_RANGES) {
        result->ranges[result->count].first = first;
        result->ranges[result->count++].bytes = bytes;
    } else {
        result->inexact = true;
    }
}

typedef struct {
    byte_ranges *ranges;
    size_t first;
} field_visitor_state;

static void add_type_ranges(byte_ranges *result, CXType type, size_t first);

static enum CXVisitorResult add_field_ranges(CXCursor field, CXClientData data)
{
    const field_visitor_state *const state = data;
    add_type_ranges(state->ranges, get_cursor_type(field),
                    state->first + (size_t)clang_Cursor_getOffsetOfField(field) / 8);
    return CXVisit_Continue;
}

static void add_type_ranges(byte_ranges *result, CXType type, size_t first)
{
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Record) {
        result->inexact |= clang_getTypeDeclaration(type).kind == CXCursor_UnionDecl;
        clang_Type_visitFields(type, add_field_ranges, &(field_visitor_state){result, first});
    } else if (type_is_array(type)) {
        const size_t step = get_type_bytes(get_pointee_type(type));
        for (size_t offset = 0; offset < get_type_bytes(type) && !result->inexact; offset += step)
            add_type_ranges(result, get_pointee_type(type), first + offset);
    } else {
        const bool has_three_lanes = type_is_vector(type) && clang_getNumElements(type) == 3;
        add_range(result, first, has_three_lanes ? get_type_bytes(type) / 4 * 3 : get_type_bytes(type));
    }
}

byte_ranges get_type_byte_ranges(CXType type)
{
    byte_ranges result = {};
    add_type_ranges(&result, type, 0);
    return result.inexact || result.count == 0 ? (byte_ranges){{{0, get_type_bytes(type)}}, 1, true} : result;
}

enum { MAX_LANES = 64 };

typedef struct {
    size_t lanes[MAX_LANES];
    size_t count;
} lane_selection;

static lane_selection apply_swizzle(const lane_selection *source, const char *swizzle, size_t length)
{
    static const char *const halves[] = {"lo", "hi", "even", "odd"};
    lane_selection result = {};
    for (size_t half = 0; half < 4; half++) {
        if (length != strlen(halves[half]) || !starts_with(swizzle, halves[half]))
            continue;
        const size_t count = (source->count + 1) / 2;
        for (; result.count < count; result.count++)
            result.lanes[result.count] =
                source->lanes[half < 2 ? half * count + result.count : 2 * result.count + half - 2];
        return result;
    }
    const bool is_numeric = tolower((unsigned char)*swizzle) == 's';
    const char *const letters = is_numeric ? "0123456789abcdef" : strchr("xyzw", *swizzle) ? "xyzw" : "rgba";
    for (size_t i = is_numeric; i < length && result.count < MAX_LANES; i++)
        result.lanes[result.count++] =
            source->lanes[strcspn(letters, (char[]){(char)tolower((unsigned char)swizzle[i]), 0})];
    return result;
}

byte_ranges get_swizzle_byte_ranges(CXType vector, const char *swizzles)
{
    vector = clang_getCanonicalType(vector);
    const size_t lanes = (size_t)clang_getNumElements(vector),
                 lane_bytes = get_type_bytes(clang_getElementType(vector));
    if (lanes > MAX_LANES)
        return get_type_byte_ranges(vector);
    lane_selection selected = {.count = lanes};
    for (size_t lane = 0; lane < MAX_LANES; lane++)
        selected.lanes[lane] = lane;
    for (const char *offset = swizzles; *offset; offset += 1 + strcspn(offset + 1, "."))
        selected = apply_swizzle(&selected, offset + 1, strcspn(offset + 1, "."));
    uint64_t accessed = 0;
    for (size_t i = 0; i < selected.count; i++)
        accessed |= UINT64_C(1) << selected.lanes[i];
    byte_ranges result = {};
    for (size_t lane = 0; lane < lanes; lane++)
        if (accessed >> lane & 1)
            add_range(&result, lane * lane_bytes, lane_bytes);
    return result;
}
