// Checks the coordinates of an image access for which OpenCL does not define coordinates outside the image: a write, a
// read without a sampler, and a read with a constant sampler whose addressing mode is CLK_ADDRESS_NONE.
#include <slm/device/checked/records.h>
#include <string.h>

#include "base/sizes.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

// The bits of a sampler's initializer in Clang's OpenCL header.
enum { SAMPLER_NORMALIZED = 1, SAMPLER_ADDRESSING_MASK = 0xE };

typedef struct {
    const char *prefix; // the start of the image type's name
    size_t dimensions;
    bool has_layers;
} image_layout;

// Returns NULL for a multisample image, and for a type that is not an image.
static const image_layout *find_image_layout(CXType type)
{
    static const image_layout layouts[] = {
        {"image1d_array", 1, true}, {"image1d", 1, false}, {"image2d_array", 2, true},
        {"image2d", 2, false},      {"image3d", 3, false},
    };
    const char *const name = get_type_name(clang_getCanonicalType(type));
    for (size_t i = 0; i < COUNT_OF(layouts) && !strstr(name, "msaa"); i++)
        if (strstr(name, layouts[i].prefix))
            return &layouts[i];
    return nullptr;
}

static enum CXChildVisitResult find_integer(CXCursor cursor, [[maybe_unused]] CXCursor parent, CXClientData data)
{
    const bool is_sampler = clang_getCanonicalType(get_cursor_type(cursor)).kind == CXType_OCLSampler;
    if (is_sampler && cursor.kind == CXCursor_DeclRefExpr) {
        const CXCursor variable = clang_getCursorReferenced(cursor);
        if (variable.kind == CXCursor_VarDecl && clang_isConstQualifiedType(get_cursor_type(variable)))
            clang_visitChildren(variable, find_integer, data);
        return CXChildVisit_Break;
    }
    if (!clang_isExpression(cursor.kind))
        return CXChildVisit_Continue;
    if (is_sampler)
        return cursor.kind == CXCursor_UnexposedExpr || cursor.kind == CXCursor_ParenExpr ? CXChildVisit_Recurse
                                                                                          : CXChildVisit_Break;
    try_evaluate_integer(cursor, data);
    return CXChildVisit_Break;
}

// Returns the bits of the sampler argument `sampler`, or -1 if it is not a constant.
static long long evaluate_sampler(CXCursor sampler)
{
    long long bits = -1;
    if (find_integer(sampler, sampler, &bits) == CXChildVisit_Recurse)
        clang_visitChildren(sampler, find_integer, &bits);
    return bits;
}

bool print_image_access(const node *call, const char *name)
{
    const bool writes = starts_with(name, "write_image");
    const int count = clang_Cursor_getNumArguments(call->cursor);
    if ((!writes && !starts_with(name, "read_image")) || count > 3 || call->child_count < (writes ? 4U : 3U))
        return false;
    const node *const image = unwrap_node(&call->children[1]), *const coordinates = get_last_child(call) - writes;
    const image_layout *const layout = find_image_layout(get_cursor_type(image->cursor));
    const long long sampler = !writes && count == 3 ? evaluate_sampler(clang_Cursor_getArgument(call->cursor, 1)) : 0;
    if (!layout || image->kind != NODE_NAME || sampler & SAMPLER_ADDRESSING_MASK)
        return false;

    const char *const position = make_unique_name("position");
    const char *const image_name = get_cursor_name(image->cursor);
    const CXType type = clang_getCanonicalType(get_cursor_type(coordinates->cursor));
    const bool is_float = (type_is_vector(type) ? clang_getElementType(type) : type).kind == CXType_Float;
    emit_text("({ const %s%s %s = (", is_float ? "float" : "int",
              type_is_vector(type) ? scratch_format("%lld", clang_getNumElements(type)) : "", position);
    print_node(coordinates);
    emit_text("); ");
    const char *const color = writes ? print_temporary(get_last_child(call), "color") : "";
    emit_text(writes ? "if (" : "SLM__VALUE_IF(");
    const unsigned site = register_site(call, SLM__FAMILY_RAW, false);
    // A read clamps the layer index in every addressing mode.
    for (size_t axis = 0; axis < layout->dimensions + (writes && layout->has_layers); axis++) {
        static const char *const queries[] = {"width", "height", "depth", "array_size"};
        const size_t query = axis < layout->dimensions ? axis : SLM__LAYER_AXIS;
        emit_text("%sSLM__%s_COORDINATE_ALLOWED(%s%s, get_image_%s(%s), %zu, %u, %d, %u)", axis ? " && " : "",
                  !is_float                      ? "INTEGER"
                  : sampler & SAMPLER_NORMALIZED ? "NORMALIZED"
                                                 : "FLOAT",
                  position, type_is_vector(type) ? scratch_format(".s%zu", axis) : "", queries[query], image_name,
                  query, intern_name(image_name), writes ? SLM__WRITE : SLM__READ, site);
    }
    emit_text(writes ? ") " : ", ");
    print_node_range(call, call->start, coordinates->start);
    emit_text(writes ? "%s, %s); })" : "%s)); })", position, color);
    return true;
}
