#include "rewrite/extents.h"

#include <search.h>

#include "base/sizes.h"
#include "rewrite/index_range.h"
#include "rewrite/print.h"

typedef struct pointer_value {
    const node *expression; // NULL for an unknown value
    struct pointer_value *next;
} pointer_value;

typedef struct {
    size_t offset; // the source offset of the declaration
    pointer_value *values;
    bool is_visited;
    size_t extent; // 0 during the visit, so that a variable that depends on itself has no bound
} pointer_info;

static int compare_offsets(const void *left, const void *right)
{
    const pointer_info *const x = left, *const y = right;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

// Returns NULL unless `variable` is a pointer to private memory.
static pointer_info *find_pointer_info(CXCursor variable)
{
    static void *root;
    if (get_pointee_address_space(get_cursor_type(variable)) != SPACE_PRIVATE || !declares_pointer(variable))
        return nullptr;
    pointer_info *const key = scratch_allocate(1, sizeof *key);
    key->offset = get_cursor_offset(variable);
    pointer_info *const *const entry = (pointer_info **)tsearch(key, &root, compare_offsets);
    if (!entry)
        abort_rewrite("out of memory");
    return *entry;
}

static void add_value(CXCursor variable, const node *expression)
{
    pointer_info *const info = find_pointer_info(variable);
    if (!info)
        return;
    pointer_value *const added = scratch_allocate(1, sizeof *added);
    *added = (pointer_value){expression, info->values};
    info->values = added;
}

// A constant sampler has no node, so the arguments of a call that has one are unknown.
static void collect_arguments(const node *call)
{
    const function_info *const callee = find_function(get_referenced_declaration(call));
    const size_t count = callee && callee->is_user_defined ? (size_t)clang_Cursor_getNumArguments(call->cursor) : 0;
    for (size_t i = 0; i < count; i++)
        add_value(clang_Cursor_getArgument(callee->tree->cursor, (unsigned)i),
                  call->child_count == count + 1 ? &call->children[i + 1] : nullptr);
}

void collect_pointer_values(const node *n)
{
    if (n->kind == NODE_CALL && !n->unevaluated)
        collect_arguments(n);
    else if (n->kind == NODE_VARIABLE && get_initializer(n))
        add_value(n->cursor, get_initializer(n));
    FOR_CHILDREN(child, n) {
        collect_pointer_values(child);
        if (may_write_child(n, child) && unwrap_node(child)->kind == NODE_NAME)
            add_value(get_referenced_declaration(unwrap_node(child)),
                      node_matches(n, NODE_BINARY, "=") ? get_last_child(n) : nullptr);
    }
}

static size_t get_variable_extent(CXCursor variable)
{
    pointer_info *const info = find_pointer_info(variable);
    if (!info || info->is_visited)
        return info ? info->extent : 0;
    info->is_visited = true;
    // A parameter has no values only if its function is never called.
    size_t extent = info->values || variable.kind == CXCursor_ParmDecl ? SIZE_MAX : 0;
    for (const pointer_value *value = info->values; value; value = value->next)
        extent = size_min(extent, value->expression ? get_pointer_extent(value->expression) : 0);
    return info->extent = extent;
}

size_t advance_extent(size_t extent, const node *index, size_t element_bytes)
{
    const long long count = extent > 0 && element_bytes > 0 ? get_max_index(index) : -1;
    if (count < 0 || (size_t)count > extent / element_bytes)
        return 0;
    return extent - (size_t)count * element_bytes;
}

static size_t get_pointee_bytes(const node *pointer)
{
    return get_type_bytes(get_pointee_type(get_cursor_type(pointer->cursor)));
}

size_t get_pointer_extent(const node *pointer)
{
    const node *const n = unwrap_node(pointer);
    if (!is_pointer_expression(n))
        return 0;
    if (is_array_lvalue(n))
        return get_lvalue_extent(n);
    if (n->kind == NODE_NAME)
        return get_variable_extent(get_referenced_declaration(n));
    if (node_matches(n, NODE_UNARY, "&"))
        return get_lvalue_extent(n->children);
    if (n->kind == NODE_CAST)
        return get_pointer_extent(get_last_child(n));
    if (node_matches(n, NODE_BINARY, "+"))
        return advance_extent(get_pointer_extent(n->children), get_last_child(n), get_pointee_bytes(n));
    return 0;
}

size_t get_lvalue_extent(const node *lvalue)
{
    const node *const n = unwrap_node(lvalue), *const base = get_lvalue_base(n);
    const size_t bytes = get_type_bytes(get_cursor_type(n->cursor));
    if (n->kind == NODE_NAME)
        return bytes;
    if (node_matches(n, NODE_MEMBER, "."))
        return get_lvalue_extent(base) >= get_type_bytes(get_cursor_type(base->cursor)) ? bytes : 0;
    if (node_matches(n, NODE_MEMBER, "->"))
        return get_pointer_extent(base) >= get_pointee_bytes(base) ? bytes : 0;
    if (n->kind == NODE_SUBSCRIPT)
        return advance_extent(get_pointer_extent(base), get_subscript_index(n), bytes);
    return node_matches(n, NODE_UNARY, "*") ? get_pointer_extent(base) : 0;
}
