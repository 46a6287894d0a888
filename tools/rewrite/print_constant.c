// A kernel becomes an ordinary function, which must not declare `constant` variables, so such variables are renamed and
// hoisted before the function. A sampler is not hoisted, but becomes private.
#include "rewrite/print.h"

static bool is_sampler(CXCursor variable)
{
    return clang_getCanonicalType(get_cursor_type(variable)).kind == CXType_OCLSampler;
}

static bool is_hoisted_constant(CXCursor variable)
{
    return is_kernel_scope_constant(variable) && !is_sampler(variable);
}

const char *get_output_name(CXCursor variable)
{
    return is_hoisted_constant(variable) ? scratch_format("slm__constant_%zu", get_cursor_offset(variable))
                                         : get_cursor_name(variable);
}

bool print_hoisted_constant(const node *variable)
{
    if (!is_hoisted_constant(variable->cursor))
        return false;
    const size_t name = get_cursor_offset(variable->cursor);
    print_node_range(variable, variable->start, name);
    emit_text("%s", get_output_name(variable->cursor));
    print_node_range(variable, text_skip_word(name), variable->end);
    return true;
}

bool declares_hoisted_constants(const node *statement)
{
    return statement->cursor.kind == CXCursor_DeclStmt && statement->child_count > 0 &&
           is_hoisted_constant(get_last_child(statement)->cursor);
}

static void make_sampler_private(const node *sampler)
{
    for (size_t offset = sampler->start; offset < get_cursor_offset(sampler->cursor); offset++)
        if (text_is_word(offset, "constant") || text_is_word(offset, "__constant"))
            text_replace_word(offset, "const");
}

void print_hoisted_constants(const node *n)
{
    if (declares_hoisted_constants(n)) {
        print_unevaluated_node(n);
        return;
    }
    if (is_hoisted_constant(n->cursor))
        reject_node(n, "one declaration of both a constant and another variable");
    if (is_kernel_scope_constant(n->cursor))
        make_sampler_private(n);
    FOR_CHILDREN(child, n)
        print_hoisted_constants(child);
}
