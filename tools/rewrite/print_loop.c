// Prints loops. A loop with a barrier counts iterations, and a possibly infinite loop can be aborted after an error.
#include <string.h>

#include "rewrite/print.h"

static const node *get_loop_body(const node *loop)
{
    return loop->cursor.kind == CXCursor_DoStmt ? loop->children : get_last_child(loop);
}

static bool needs_iteration_counter(const node *n)
{
    return n->kind == NODE_LOOP && get_node_effects(get_loop_body(n)) & EFFECT_BARRIER;
}

// A loop's counter is reset in each iteration of the enclosing loop. The declaration cannot directly precede the loop,
// since that would separate the loop from its #pragma unroll.
void declare_iteration_counters(const node *n)
{
    if (needs_iteration_counter(n))
        emit_text("uint slm__iteration_of_%zu = 0; ", n->start);
    FOR_CHILDREN(child, n)
        if (!needs_iteration_counter(n) || child != get_loop_body(n))
            declare_iteration_counters(child);
}

// Source offsets in a loop. A #pragma may be between `body_start` and the body's node, or start inside that node.
typedef struct {
    size_t condition_start, condition_end, body_start;
} loop_layout;

static loop_layout find_loop_layout(const node *loop)
{
    const size_t keyword_end = text_skip_word(loop->start);
    if (loop->cursor.kind == CXCursor_DoStmt) {
        const size_t body_end = get_loop_body(loop)->end, bracket = body_end + strcspn(source_text + body_end, "(");
        return (loop_layout){bracket + 1, text_skip_brackets(bracket) - 1, keyword_end};
    }
    const size_t bracket = text_skip_space(keyword_end), header_end = text_skip_brackets(bracket);
    if (loop->cursor.kind == CXCursor_WhileStmt)
        return (loop_layout){bracket + 1, header_end - 1, header_end};
    const size_t condition_start = text_find_semicolon(bracket + 1) + 1;
    return (loop_layout){condition_start, text_find_semicolon(condition_start), header_end};
}

static const node *find_child(const node *loop, size_t start, size_t end)
{
    FOR_CHILDREN(child, loop)
        if (child->start >= start && child->end <= end)
            return unwrap_node(child);
    return nullptr;
}

// Recognizes loops such as `for (...; i < n; i++)`, which terminate for any `n`. Most hot loops match this pattern.
static bool is_bounded_loop(const node *loop, loop_layout layout)
{
    const node *const condition = find_child(loop, layout.condition_start, layout.condition_end);
    const node *const step =
        loop->cursor.kind == CXCursor_ForStmt ? find_child(loop, layout.condition_end, layout.body_start) : nullptr;
    if (!condition || !step ||
        !(node_matches(condition, NODE_BINARY, "<") || node_matches(condition, NODE_BINARY, ">")) ||
        !(node_matches(step, NODE_UNARY, "++") || node_matches(step, NODE_UNARY, "--")))
        return false;
    const node *const compared = unwrap_node(condition->children), *const stepped = unwrap_node(step->children);
    return compared->kind == NODE_NAME && stepped->kind == NODE_NAME &&
           clang_equalCursors(get_referenced_declaration(compared), get_referenced_declaration(stepped));
}

// Prints the range [start, end) of `loop` outside its body, and adds the abort check if the range has the condition.
static void print_loop_control(const node *loop, loop_layout layout, size_t start, size_t end)
{
    if (layout.condition_start < start || layout.condition_end > end || is_bounded_loop(loop, layout)) {
        print_node_range(loop, start, end);
        return;
    }
    print_node_range(loop, start, layout.condition_start);
    if (text_skip_space(layout.condition_start) < layout.condition_end) {
        emit_text("(");
        print_node_range(loop, layout.condition_start, layout.condition_end);
        emit_text(") && ");
    }
    emit_text("slm__may_iterate(slm__shadow, %d)",
              (get_node_effects(loop) & (EFFECT_BARRIER | EFFECT_SUBGROUP_BARRIER | EFFECT_NEEDS_DRIVER)) != 0);
    print_node_range(loop, layout.condition_end, end);
}

// Work-items are at the same barrier only if they are in the same iteration of every enclosing loop.
static void print_counted_body(const node *loop, size_t start)
{
    const node *const body = get_loop_body(loop);
    emit_text("{ const ulong slm__outer = slm__calls; { const ulong slm__calls = slm__hash_iteration(slm__outer, "
              "++slm__iteration_of_%zu); ",
              loop->start);
    declare_iteration_counters(body);
    print_node_range(loop, start, body->end);
    // A statement's node excludes its semicolon, which would follow the inserted braces as an empty statement. An empty
    // statement is a syntax error before an `else` or the `while` of a `do` loop.
    const size_t after = text_skip_space(body->end);
    const bool leaves_semicolon = body->cursor.kind != CXCursor_CompoundStmt && source_text[after] == ';';
    emit_text("; } }");
    if (leaves_semicolon)
        source_text[after] = ' ';
}

void print_loop(const node *loop)
{
    const loop_layout layout = find_loop_layout(loop);
    const size_t body_end = get_loop_body(loop)->end;
    print_loop_control(loop, layout, loop->start, layout.body_start);
    if (needs_iteration_counter(loop))
        print_counted_body(loop, layout.body_start);
    else
        print_node_range(loop, layout.body_start, body_end);
    print_loop_control(loop, layout, body_end, loop->end);
}
