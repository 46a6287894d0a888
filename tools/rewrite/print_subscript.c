// Compares subscripts with their array's length: those of a row in any address space, and those of a private array. The
// comparison involves no address, so a private array can stay in registers:
//
//   a[i] = y   ->   ({ long index; pointer = &a[index = i]; if (index < length) *pointer = y; })
//
// Only an access is checked, so `&a[0][0]` may traverse the whole array, and `&a[i][length]` is a valid address.
#include "rewrite/extents.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

// The checks of the accesses that are being printed, innermost access first.
typedef struct active_checks {
    const subscript_check *checks;
    struct active_checks *next;
} active_checks;
static active_checks *active;

static size_t get_array_length(const node *array)
{
    const long long length = clang_getArraySize(clang_getCanonicalType(get_cursor_type(array->cursor)));
    return length > 0 ? (size_t)length : 0;
}

static bool is_row(const node *array)
{
    return array->kind != NODE_NAME && array->kind != NODE_MEMBER;
}

static bool has_own_bounds(const node *array)
{
    return array->kind == NODE_NAME || (is_row(array) ? get_array_length(array) > 1 : is_bounded_member(array));
}

bool uses_header_variable(const node *n)
{
    if (n->kind == NODE_NAME)
        return starts_with(get_cursor_name(n->cursor), "slm__");
    FOR_CHILDREN(child, n)
        if (child->cursor.kind != CXCursor_StmtExpr && uses_header_variable(child))
            return true;
    return false;
}

static void add_subscript_check(lvalue_bounds *bounds, const node *subscript, const node *array, bool is_private)
{
    if (advance_extent(get_array_length(array), get_subscript_index(subscript), 1) > 0)
        return;
    if (!has_own_bounds(array) || !(is_private || is_row(array))) {
        bounds->needs_object = true;
        return;
    }
    subscript_check *const added = scratch_allocate(1, sizeof *added);
    *added = (subscript_check){subscript, array, make_unique_name("index"), bounds->checks};
    bounds->checks = added;
}

lvalue_bounds analyze_lvalue_bounds(const node *lvalue, address_space space)
{
    lvalue_bounds bounds = {};
    const node *n = unwrap_node(lvalue);
    for (const node *base; (base = get_lvalue_base(n)) && n->kind != NODE_SWIZZLE; n = base) {
        base = unwrap_node(base);
        if (n->kind == NODE_SUBSCRIPT && is_array_lvalue(base))
            add_subscript_check(&bounds, n, base, space == SPACE_PRIVATE);
        else if (is_pointer_expression(base))
            break;
    }
    bounds.is_addressable = is_lvalue(n) && n->kind != NODE_SWIZZLE;
    bounds.needs_object |= space != SPACE_PRIVATE || get_lvalue_extent(n) < get_type_bytes(get_cursor_type(n->cursor));
    if (bounds.checks && uses_header_variable(lvalue))
        bounds.checks = nullptr;
    return bounds;
}

void begin_subscript_checks(const subscript_check *checks)
{
    for (const subscript_check *check = checks; check; check = check->next)
        emit_text("long %s; ", check->index);
    active_checks *const added = scratch_allocate(1, sizeof *added);
    *added = (active_checks){checks, active};
    active = added;
}

void end_subscript_checks(void)
{
    active = active->next;
}

bool print_checked_subscript(const node *n, const char *target)
{
    const subscript_check *check = active ? active->checks : nullptr;
    while (check && check->subscript != n)
        check = check->next;
    if (!check)
        return false;
    emit_text("(");
    print_pointer(get_lvalue_base(n), target);
    emit_text(")[%s = (", check->index);
    print_node(get_subscript_index(n));
    emit_text(")]");
    return true;
}

// Returns the name of the variable or member that is `array`, or that contains the row `array`.
static const char *get_array_name(const node *array)
{
    while (is_row(array) && is_array_lvalue(unwrap_node(get_lvalue_base(array))))
        array = unwrap_node(get_lvalue_base(array));
    return array->kind == NODE_MEMBER ? format_member_name(array) : get_root_name(array);
}

void print_subscript_checks(const subscript_check *checks, const access_check *access)
{
    const char *const space = access->space == SPACE_GENERIC ? scratch_format("%s.slm__space", access->object)
                                                             : get_address_space_macro(access->space);
    for (const subscript_check *check = checks; check; check = check->next)
        emit_text("SLM__INDEX_ALLOWED(%s, %zu, %zu, %u, %s, %d, %u, %u) && ", check->index,
                  get_array_length(check->array), get_type_bytes(get_cursor_type(check->subscript->cursor)),
                  intern_name(get_array_name(check->array)), space, is_row(check->array), access->kind, access->site);
}
