#include "rewrite/index_range.h"

#include <search.h>
#include <stdint.h>

typedef struct {
    size_t offset; // the source offset of the declaration
    long long maximum;
} loop_counter;

// The tsearch() tree of loop_counter entries.
static void *counters;

static int compare_offsets(const void *left, const void *right)
{
    const loop_counter *const x = left, *const y = right;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

static bool refers_to_variable(const node *n, CXCursor variable)
{
    n = unwrap_node(n);
    return n->kind == NODE_NAME && clang_equalCursors(get_referenced_declaration(n), variable);
}

static bool may_modify_variable(const node *n, CXCursor variable)
{
    FOR_CHILDREN(child, n)
        if ((may_write_child(n, child) && refers_to_variable(child, variable)) || may_modify_variable(child, variable))
            return true;
    return false;
}

// Registers `i` if `loop` has the form `for (T i = first; i < end; i++) body`, or uses `i += step`.
static void add_loop_counter(const node *loop)
{
    if (loop->child_count != 4 || loop->children->cursor.kind != CXCursor_DeclStmt)
        return;
    const node *const variable = loop->children->children, *const condition = &loop->children[1],
                      *const step = &loop->children[2];
    if (variable->kind != NODE_VARIABLE || !get_initializer(variable) || !node_matches(condition, NODE_BINARY, "<") ||
        !(node_matches(step, NODE_UNARY, "++") ||
          (node_matches(step, NODE_BINARY, "+=") && get_max_index(get_last_child(step)) >= 0)))
        return;
    const long long end = get_max_index(get_last_child(condition));
    if (end <= 0 || get_max_index(get_initializer(variable)) < 0 ||
        !refers_to_variable(condition->children, variable->cursor) ||
        may_modify_variable(get_last_child(loop), variable->cursor))
        return;
    // A narrower counter may wrap around before it reaches `end`.
    if (clang_Type_getSizeOf(clang_getCursorType(variable->cursor)) < (long long)sizeof(int32_t))
        return;
    loop_counter *const added = scratch_allocate(1, sizeof *added);
    *added = (loop_counter){get_cursor_offset(variable->cursor), end - 1};
    if (!tsearch(added, &counters, compare_offsets))
        abort_rewrite("out of memory");
}

void collect_loop_counters(const node *n)
{
    if (n->cursor.kind == CXCursor_ForStmt)
        add_loop_counter(n);
    FOR_CHILDREN(child, n)
        collect_loop_counters(child);
}

long long get_max_index(const node *index)
{
    // Sums and products of two values within this limit cannot overflow a long long.
    enum { MAX_INDEX = 1 << 24 };
    const node *const n = unwrap_node(index);
    long long maximum = -1;
    if (try_evaluate_integer(index->cursor, &maximum))
        return maximum >= 0 && maximum <= MAX_INDEX ? maximum : -1;
    if (n->kind == NODE_NAME) {
        const loop_counter key = {.offset = get_cursor_offset(get_referenced_declaration(n))};
        loop_counter *const *const entry = (loop_counter **)tfind(&key, &counters, compare_offsets);
        return entry ? (*entry)->maximum : -1;
    }
    const bool is_sum = node_matches(n, NODE_BINARY, "+");
    if (!is_sum && !node_matches(n, NODE_BINARY, "*"))
        return -1;
    const long long left = get_max_index(n->children), right = get_max_index(get_last_child(n));
    maximum = is_sum ? left + right : left * right;
    return left >= 0 && right >= 0 && maximum <= MAX_INDEX ? maximum : -1;
}
