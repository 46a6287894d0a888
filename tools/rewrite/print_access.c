// Inserts a check before each load and store. If the check fails, the access is skipped, and a load yields zero:
//
//   a[i].x = y   ->   ({ value = y; pointer = &a[i]; if (check of that lane) (*pointer).x = value; value; })
#include <slm/device/checked/records.h>
#include <string.h>

#include "base/sizes.h"
#include "rewrite/extents.h"
#include "rewrite/pointer_flow.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

// Vector lanes are not addressable, so an access is described by the enclosing lvalue and optional swizzles.
typedef struct {
    const node *base;
    bool is_indirect;     // `base` is a pointer to the lvalue, as in p->x
    const char *swizzles; // the chain of swizzles, such as ".hi.x"
    CXType type;          // the type of the enclosing lvalue
    address_space space;
    lvalue_bounds bounds;
    byte_ranges accessed;
    size_t alignment;
    unsigned site;
    const char *type_name, *object, *pointer; // the names of a typedef and two variables in the output
} lvalue_access;

void print_check(const access_check *check)
{
    if (check->kind & SLM__ATOMIC_WRITE && (check->space == SPACE_GLOBAL || check->space == SPACE_GENERIC))
        mark_object_written(check->object);
    emit_text("%s%s_ALLOWED(%s, %s, %s, %zu, %zu, %u, %d, %u, %s)", get_address_space_macro(check->space),
              check->loads_struct ? "_STRUCT" : "", check->object, check->pointer, check->first, check->bytes,
              check->alignment, check->kind, check->initializes, check->site, check->value ? check->value : "0");
}

static bool is_lane_subscript(const node *n)
{
    return n->kind == NODE_SUBSCRIPT && type_is_vector(get_cursor_type(get_lvalue_base(n)->cursor));
}

// A member of a packed struct has a lower alignment than its type.
static size_t get_lvalue_alignment(const node *n)
{
    size_t alignment = get_type_alignment(get_cursor_type(n->cursor));
    for (const node *base; (base = get_lvalue_base(n)); n = base) {
        base = unwrap_node(base);
        const CXType type = get_cursor_type(base->cursor);
        if (node_matches(n, NODE_MEMBER, "->"))
            return size_min(alignment, get_type_alignment(get_pointee_type(type)));
        if (!node_matches(n, NODE_MEMBER, ".") && !(base->kind != NODE_NAME && type_is_array(type)))
            break;
        alignment = size_min(alignment, get_type_alignment(type));
    }
    return alignment;
}

// Whether `n` is a variable or a nested member of one, and so is always in bounds.
static bool is_part_of_variable(const node *n)
{
    while (node_matches(n, NODE_MEMBER, "."))
        n = unwrap_node(n->children);
    return n->kind == NODE_NAME;
}

// The device header has already checked its accesses to a region, and its generic pointers refer to private vectors.
static bool is_exempt_access(const lvalue_access *access, const char *root)
{
    if (access->space == SPACE_PRIVATE)
        return !access->bounds.is_addressable || !(access->bounds.checks || access->bounds.needs_object) ||
               !type_is_data(access->type) || uses_header_variable(access->base);
    if (access->space == SPACE_LOCAL)
        return strcmp(root, "slm__base") == 0 || strcmp(root, "slm__memory") == 0;
    if (access->space == SPACE_GENERIC)
        return starts_with(root, "slm__");
    return access->space == SPACE_CONSTANT && !access->is_indirect && is_part_of_variable(access->base);
}

static lvalue_bounds analyze_access_bounds(const lvalue_access *access)
{
    if (!access->is_indirect)
        return analyze_lvalue_bounds(access->base, access->space);
    return (lvalue_bounds){.needs_object = access->space != SPACE_PRIVATE ||
                                           get_pointer_extent(access->base) < get_type_bytes(access->type),
                           .is_addressable = true};
}

static bool describe_access(const node *lvalue, lvalue_access *access)
{
    *access = (lvalue_access){.base = unwrap_node(lvalue), .swizzles = ""};
    for (; access->base->kind == NODE_SWIZZLE && !access->is_indirect;
         access->base = unwrap_node(access->base->children)) {
        const size_t lanes = text_find_previous_token(access->base->end);
        access->swizzles =
            scratch_format(".%.*s%s", (int)(access->base->end - lanes), source_text + lanes, access->swizzles);
        access->is_indirect = node_matches(access->base, NODE_SWIZZLE, "->");
    }
    if (!access->is_indirect && !is_lvalue(access->base))
        return false;
    const CXType type = get_cursor_type(access->base->cursor);
    access->type = access->is_indirect ? get_pointee_type(type) : type;
    access->space = access->is_indirect ? get_pointee_address_space(type) : get_address_space(type);
    if (access->space == SPACE_NONE || type_is_array(access->type) || get_type_bytes(access->type) == 0)
        return false;
    const char *const root = get_root_name(access->base);
    access->bounds = analyze_access_bounds(access);
    if (is_exempt_access(access, root))
        return false;
    access->accessed = *access->swizzles ? get_swizzle_byte_ranges(access->type, access->swizzles)
                                         : get_type_byte_ranges(access->type);
    access->alignment = access->is_indirect ? get_type_alignment(access->type) : get_lvalue_alignment(access->base);
    // One device header macro may expand to many accesses, which share a site.
    access->site = register_site(lvalue, SLM__FAMILY_RAW, starts_with(root, "slm__"));
    access->type_name = make_unique_name("type");
    access->object = access->bounds.needs_object ? make_unique_name("object") : nullptr;
    access->pointer = make_unique_name("pointer");
    return true;
}

static void print_type(const lvalue_access *access)
{
    emit_text("({ typedef __typeof__(%s(", access->is_indirect ? "*" : "");
    print_unevaluated_node(access->base);
    emit_text(")) SLM__ASSERT_LAYOUT(%s, %zu, %zu); ", access->type_name, get_type_bytes(access->type),
              access->alignment);
}

static void print_address(const lvalue_access *access)
{
    begin_subscript_checks(access->bounds.checks);
    if (access->object)
        emit_text("slm__object %s = SLM__NO_OBJECT; ", access->object);
    emit_text("%s *const %s = (%s *)", access->type_name, access->pointer, access->type_name);
    const bool is_lane = !access->is_indirect && is_lane_subscript(access->base);
    emit_text(access->is_indirect ? "(" : "&(");
    (access->is_indirect ? print_pointer : print_lvalue)(is_lane ? access->base->children : access->base,
                                                         access->object);
    if (is_lane) {
        emit_text(") + (");
        print_node(get_last_child(access->base));
    }
    emit_text("); ");
    end_subscript_checks();
}

// `value` names a variable of the enclosing lvalue's type with the bytes to store, or is NULL. Private and constant
// memory are not written by other work-items, so one check covers all their byte ranges.
static void print_checks(const lvalue_access *access, unsigned kind, const char *value)
{
    const byte_ranges *const accessed = &access->accessed;
    const bool is_single_check = access->space == SPACE_PRIVATE || access->space == SPACE_CONSTANT;
    const bool loads_struct = !(kind & SLM__ATOMIC_WRITE) && clang_getCanonicalType(access->type).kind == CXType_Record,
               may_be_local = access->space == SPACE_LOCAL || access->space == SPACE_GENERIC;
    print_subscript_checks(
        access->bounds.checks,
        &(access_check){.space = access->space, .object = access->object, .kind = kind, .site = access->site});
    if (!access->object) {
        emit_text("true");
        return;
    }
    for (size_t i = 0; i < (is_single_check ? 1 : accessed->count); i++) {
        const size_t first = accessed->ranges[i].first, last = is_single_check ? accessed->count - 1 : i;
        emit_text(i ? " & " : "");
        print_check(&(access_check){
            .space = access->space,
            .object = access->object,
            .pointer = access->pointer,
            .first = scratch_format("%zu", first),
            .bytes = accessed->ranges[last].first + accessed->ranges[last].bytes - first,
            .alignment = first ? size_min(access->alignment, first & -first) : access->alignment,
            .kind = kind,
            .initializes = accessed->inexact || (loads_struct && !may_be_local),
            .loads_struct = loads_struct && may_be_local && !accessed->inexact,
            .site = access->site,
            .value = value && !accessed->inexact ? scratch_format("(private const uchar *)&%s + %zu", value, first)
                                                 : nullptr});
    }
}

// OpenCL C 1.2 has no atomic load, so a volatile load from global memory counts as one.
static void print_checked_value(const lvalue_access *access)
{
    const bool is_atomic =
        access->space == SPACE_GLOBAL && clang_isVolatileQualifiedType(clang_getCanonicalType(access->type));
    emit_text("SLM__VALUE_IF(");
    print_checks(access, is_atomic ? SLM__ATOMIC_READ : SLM__READ, nullptr);
    // A lane of a swizzle with repeated lanes keeps its address space, unless the vector is an rvalue.
    emit_text(", ((void)0, *%s)%s); ", access->pointer, access->swizzles);
}

bool print_load(const node *n)
{
    lvalue_access access;
    if (!describe_access(n, &access))
        return false;
    print_type(&access);
    print_address(&access);
    print_checked_value(&access);
    emit_text("})");
    return true;
}

// Returns the name of a variable that holds the bytes of `value` at the offsets that they will have in the lvalue.
static const char *print_store_value(const lvalue_access *access, const char *value)
{
    if (!*access->swizzles)
        return value;
    const char *const vector = make_unique_name("whole");
    emit_text("SLM__VALUE_TYPE(*%s) %s = 0; %s%s = %s; ", access->pointer, vector, vector, access->swizzles, value);
    return vector;
}

// Evaluates the right operand of the compound assignment `n`, and returns an expression for its value. The compiler
// fuses a product and a sum only within one expression, so a product stays unevaluated, with its factors in
// temporaries.
static const char *print_right_operand(const node *n)
{
    const node *const product = unwrap_node(get_last_child(n));
    if (!node_matches(product, NODE_BINARY, "*"))
        return print_temporary(get_last_child(n), "operand");
    const char *const first = print_temporary(product->children, "operand");
    return scratch_format("%s * %s", first, print_temporary(get_last_child(product), "operand"));
}

// The right operand, which may contain a barrier, is evaluated first, as in Clang's code generation.
bool print_modification(const node *n)
{
    lvalue_access access;
    if (!describe_access(n->children, &access))
        return false;
    const char *const value = make_unique_name("value"), *operand = "", *result = value;
    const char *const declaration =
        scratch_format("SLM__VALUE_TYPE((*(%s *)1)%s) %s = ", access.type_name, access.swizzles, value);
    const bool assigns = node_matches(n, NODE_BINARY, "=");
    print_type(&access);
    if (assigns) {
        emit_text("%s(", declaration);
        print_node(get_last_child(n));
        emit_text("); ");
    } else if (n->kind == NODE_BINARY) {
        operand = print_right_operand(n);
    }
    print_address(&access);
    if (!assigns) {
        emit_text("%s", declaration);
        print_checked_value(&access);
        result = make_unique_name("result");
        const bool is_prefix = n->children->start > n->start;
        emit_text("__typeof__(%s) %s = %s %s %s; ", value, result, is_prefix ? "" : value, n->operator_text,
                  is_prefix ? value : operand);
    }
    const char *const stored = assigns ? print_store_value(&access, value) : nullptr;
    emit_text("if (");
    print_checks(&access, SLM__WRITE, stored);
    emit_text(") (*%s)%s = %s; %s; })", access.pointer, access.swizzles, value, result);
    return true;
}
