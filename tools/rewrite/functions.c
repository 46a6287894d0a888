#include "rewrite/functions.h"

#include <string.h>

#include "base/sizes.h"
#include "rewrite/builtins.h"

enum { MAX_ALIGNMENT = 128, MAX_INLINE_NODE_COUNT = 2000 };

static function_info *functions;

bool should_inline_function(const function_info *function)
{
    return function->node_count <= MAX_INLINE_NODE_COUNT || function->call_count + function->is_kernel == 1;
}

static void count_nodes(const node *n, function_info *caller)
{
    function_info *const callee =
        n->kind == NODE_CALL && !n->unevaluated ? find_function(get_referenced_declaration(n)) : nullptr;
    caller->node_count++;
    if (callee && callee->is_user_defined) {
        callee->call_count++;
        caller->node_count += size_min(callee->node_count, MAX_INLINE_NODE_COUNT);
    }
    FOR_CHILDREN(child, n)
        count_nodes(child, caller);
}

function_info *find_function(CXCursor declaration)
{
    const CXCursor definition = clang_getCursorDefinition(declaration);
    if (definition.kind != CXCursor_FunctionDecl)
        return nullptr;
    for (function_info *entry = functions; entry; entry = entry->next)
        if (clang_equalCursors(entry->tree->cursor, definition))
            return entry;
    const node *const tree = find_user_definition(definition);
    function_info *const added = scratch_allocate(1, sizeof *added);
    *added = (function_info){.tree = tree ? tree : build_declaration_tree(definition),
                             .name = get_cursor_name(definition),
                             .is_user_defined = tree != nullptr,
                             .is_kernel = cursor_has_attribute(definition, text_is_kernel_keyword),
                             .next = functions};
    functions = added;
    added->effects = get_node_effects(added->tree);
    count_nodes(added->tree, added);
    // The device header's functions contain their access checks, so only EFFECT_BARRIER is retained.
    if (!added->is_user_defined)
        added->effects &= EFFECT_BARRIER;
    return added;
}

static unsigned get_escape_effects(const node *n)
{
    unsigned effects = 0;
    FOR_CHILDREN(operand, n) {
        const address_space space = get_pointee_address_space(get_cursor_type(unwrap_node(operand)->cursor));
        if (space_is_checked(space))
            effects |= space == SPACE_LOCAL || space == SPACE_GENERIC ? EFFECT_LOCAL_ESCAPES : EFFECT_BUFFER_ESCAPES;
    }
    return effects;
}

static unsigned get_call_effects(const node *call)
{
    function_info *const callee = find_function(get_referenced_declaration(call));
    if (callee) {
        callee->is_called = true;
        return callee->effects | (callee->is_kernel ? EFFECT_CALLS_KERNEL : 0);
    }
    const char *const name = get_cursor_name(get_referenced_declaration(call));
    builtin_access access;
    const bool is_known =
        starts_with(name, "slm__") || builtin_needs_no_check(name) || get_builtin_access(call, name, &access);
    return (strcmp(name, "barrier") == 0 ? EFFECT_BARRIER : 0) |
           (strcmp(name, "printf") == 0 ? EFFECT_CALLS_PRINTF : 0) |
           (builtin_is_subgroup_barrier(name) ? EFFECT_SUBGROUP_BARRIER : 0) |
           (builtin_needs_driver(name) ? EFFECT_NEEDS_DRIVER : 0) | (is_known ? 0 : get_escape_effects(call));
}

unsigned get_node_effects(const node *n)
{
    if (n->unevaluated || (n->kind == NODE_CALL && get_last_child(n)->unevaluated))
        return 0;
    unsigned effects = n->kind == NODE_CALL                    ? get_call_effects(n)
                       : n->cursor.kind == CXCursor_GCCAsmStmt ? get_escape_effects(n)
                                                               : 0;
    FOR_CHILDREN(child, n)
        effects |= get_node_effects(child);
    return effects;
}

static bool is_variable_in_space(CXCursor declaration, address_space space)
{
    const CXType type = get_cursor_type(declaration);
    return declaration.kind == CXCursor_VarDecl && get_address_space(type) == space &&
           !(type_is_array(type) && declares_pointer(declaration));
}

bool is_local_variable(CXCursor declaration)
{
    return is_variable_in_space(declaration, SPACE_LOCAL);
}

bool is_kernel_scope_constant(CXCursor declaration)
{
    return is_variable_in_space(declaration, SPACE_CONSTANT) &&
           clang_Cursor_getStorageClass(declaration) == CX_SC_None &&
           clang_getCursorSemanticParent(declaration).kind == CXCursor_FunctionDecl;
}

static bool is_alignment_attribute(size_t offset)
{
    return text_is_word(offset, "aligned") || text_is_word(offset, "__aligned__") || text_is_word(offset, "_Alignas");
}

// Drivers over-align arrays, and programs rely on that alignment when they cast an array to a vector pointer.
size_t allocate_local_variable(CXCursor variable, size_t *end)
{
    const CXType type = get_cursor_type(variable);
    const size_t bytes = get_type_bytes(type), natural_alignment = size_min(size_round_up_pow2(bytes), MAX_ALIGNMENT);
    const size_t offset = size_round_up(
        *end, size_max(get_type_alignment(type),
                       cursor_has_attribute(variable, is_alignment_attribute) ? MAX_ALIGNMENT : natural_alignment));
    *end = offset + bytes;
    return offset;
}

static void allocate_subtree_variables(const node *n, function_info *kernel)
{
    if (is_local_variable(n->cursor)) {
        allocate_local_variable(n->cursor, &kernel->storage_end);
        kernel->variable_count++;
    }
    FOR_CHILDREN(child, n)
        allocate_subtree_variables(child, kernel);
}

static void allocate_kernel_variables(function_info *kernel, size_t start, size_t first_variable_index)
{
    kernel->first_variable_index = first_variable_index;
    kernel->storage_start = kernel->storage_end = start;
    allocate_subtree_variables(kernel->tree, kernel);
}

// Called kernels get disjoint local memory ranges first. Other kernels never run together, so their ranges overlap.
const function_info *analyze_functions(const node *program)
{
    FOR_CHILDREN(child, program)
        if (child->kind == NODE_FUNCTION)
            find_function(child->cursor);
    size_t called_bytes = 0, called_variables = 0;
    for (function_info *entry = functions; entry; entry = entry->next) {
        if (entry->is_kernel && entry->is_called) {
            allocate_kernel_variables(entry, called_bytes, called_variables);
            called_bytes = entry->storage_end;
            called_variables += entry->variable_count;
        }
    }
    for (function_info *entry = functions; entry; entry = entry->next) {
        if (entry->is_kernel && !entry->is_called)
            allocate_kernel_variables(entry, entry->effects & EFFECT_CALLS_KERNEL ? called_bytes : 0, called_variables);
        entry->storage_bytes = entry->is_called ? called_bytes : entry->storage_end;
        entry->variable_count += called_variables;
    }
    return functions;
}
