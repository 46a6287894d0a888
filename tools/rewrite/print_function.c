// Adds hidden parameters and bounds variables to functions. A kernel becomes an ordinary function, which a fiber or
// another kernel can call, and its `local` variables are allocated in one shared block.
#include <string.h>

#include "base/sizes.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

// A pointer variable of the function that is being printed.
typedef struct pointer_variable {
    size_t offset;
    bool is_parameter;
    bool escapes; // the variable's address is taken, so the variable may be modified indirectly
    struct pointer_variable *next;
} pointer_variable;

static struct {
    const function_info *function;
    pointer_variable *pointers;
    size_t storage_end, variable_count;
} current;

static pointer_variable *find_pointer_variable(CXCursor variable)
{
    const size_t offset = get_cursor_offset(variable);
    pointer_variable *entry = current.pointers;
    while (entry && entry->offset != offset)
        entry = entry->next;
    return entry;
}

const char *format_bounds_variable(CXCursor variable)
{
    return scratch_format("slm__object_of_%zu", get_cursor_offset(variable));
}

const char *get_bounds_variable(CXCursor variable)
{
    const pointer_variable *const entry = find_pointer_variable(variable);
    return entry && !entry->escapes ? format_bounds_variable(variable) : nullptr;
}

bool has_bounds_parameter(CXCursor parameter)
{
    return get_pointee_address_space(get_cursor_type(parameter)) != SPACE_NONE;
}

bool returns_bounds(const function_info *callee)
{
    return callee->is_user_defined &&
           get_pointee_address_space(clang_getCursorResultType(callee->tree->cursor)) != SPACE_NONE;
}

// See is_exempt_access() in print_access.c for the device header's internal pointers.
static bool needs_bounds_variable(CXCursor variable)
{
    const CXType type = get_cursor_type(variable);
    const address_space pointee = get_pointee_address_space(type);
    if (!declares_pointer(variable) || pointee == SPACE_NONE ||
        (!type_is_array(type) && space_is_checked(get_address_space(type))))
        return false;
    const char *const name = get_cursor_name(variable);
    return !(pointee == SPACE_LOCAL && strcmp(name, "slm__memory") == 0) &&
           !((pointee == SPACE_GENERIC || pointee == SPACE_PRIVATE) && starts_with(name, "slm__"));
}

static void collect_pointer_variables(const node *n)
{
    const bool is_parameter = n->cursor.kind == CXCursor_ParmDecl;
    if ((is_parameter || (n->kind == NODE_VARIABLE && !n->unevaluated)) && needs_bounds_variable(n->cursor)) {
        pointer_variable *const added = scratch_allocate(1, sizeof *added);
        *added = (pointer_variable){get_cursor_offset(n->cursor), is_parameter, false, current.pointers};
        current.pointers = added;
    }
    FOR_CHILDREN(child, n) {
        collect_pointer_variables(child);
        const bool may_write = (node_matches(n, NODE_UNARY, "&") && !n->unevaluated) ||
                               (n->cursor.kind == CXCursor_GCCAsmStmt && child->kind == NODE_NAME);
        const node *const operand = unwrap_node(child);
        pointer_variable *const entry = may_write && operand->kind == NODE_NAME
                                            ? find_pointer_variable(get_referenced_declaration(operand))
                                            : nullptr;
        if (entry)
            entry->escapes = true;
    }
}

void print_variable(const node *variable)
{
    const node *initializer = get_initializer(variable);
    if (is_local_variable(variable->cursor)) {
        const size_t offset = get_cursor_offset(variable->cursor),
                     bytes = get_type_bytes(get_cursor_type(variable->cursor));
        const char *const name = get_cursor_name(variable->cursor);
        print_node_range(variable, variable->start, offset);
        emit_text("(*%s)", name);
        print_node_range(variable, text_skip_word(offset), variable->end);
        emit_text(" = SLM__DECLARE_LOCAL_VARIABLE(%s, %zu + SLM__TOTAL_GAP_BYTES(%zu), %zu, %u)", name,
                  allocate_local_variable(variable->cursor, &current.storage_end), ++current.variable_count, bytes,
                  intern_name(name));
    } else if (initializer && !initializer->unevaluated && get_bounds_variable(variable->cursor)) {
        const bool has_braces = initializer->cursor.kind == CXCursor_InitListExpr && initializer->child_count == 1;
        print_node_range(variable, variable->start, initializer->start);
        print_assigned_pointer(has_braces ? initializer->children : initializer, get_bounds_variable(variable->cursor));
    } else {
        print_node_range(variable, variable->start, variable->end);
    }
}

void print_return(const node *statement)
{
    if (statement->child_count == 1 && returns_bounds(current.function))
        print_with_traced_child(statement, statement->children, print_assigned_pointer, "slm__item->slm__returned");
    else
        print_node_range(statement, statement->start, statement->end);
}

// Prints a kernel's specifiers without the attributes, which are valid only on a kernel.
static void print_specifiers(size_t start, size_t end)
{
    while (start < end) {
        size_t next = text_skip_attributes(start);
        if (next > start) {
            emit_text(memchr(source_text + start, '\n', next - start) ? "\n" : " ");
        } else {
            next = source_text[start] == '#' ? start + strcspn(source_text + start, "\n") : text_skip_word(start);
            next += next == start;
            if (text_is_kernel_keyword(start))
                emit_text("static");
            else
                emit_source(start, next);
        }
        start = next;
    }
}

// Prints `attribute` if it is the required sub-group size, the only kernel attribute that affects the results.
static bool print_subgroup_size_attribute(size_t attribute)
{
    if (!text_is_word(attribute, "intel_reqd_sub_group_size") &&
        !text_is_word(attribute, "__intel_reqd_sub_group_size__"))
        return false;
    emit_text("__attribute__((");
    for (size_t offset = attribute, end = text_skip_brackets(text_skip_space(text_skip_word(offset))); offset < end;
         offset++)
        emit_text("%c", source_text[offset] == '\n' ? ' ' : source_text[offset]);
    emit_text("))");
    return true;
}

// Prints the entry function that a launch calls. It has the kernel's name and parameters, and creates their objects.
static void print_entry_function(const node *definition, size_t list_start, size_t list_end)
{
    const function_info *const kernel = current.function;
    const int count = clang_Cursor_getNumArguments(definition->cursor);
    emit_text("\n#define SLM__ATTRIBUTES_OF_%s ", kernel->name);
    cursor_has_attribute(definition->cursor, print_subgroup_size_attribute);
    emit_text("\nenum { slm__has_barriers_%s = %d, slm__calls_printf_%s = %d };\nSLM_INLINE void %s(", kernel->name,
              (kernel->effects & EFFECT_BARRIER) != 0, kernel->name, (kernel->effects & EFFECT_CALLS_PRINTF) != 0,
              kernel->name);
    if (count > 0)
        print_node_range(definition, list_start, list_end);
    emit_text("%sSLM__ENTRY_PARAMETERS)\n{\n    SLM__BEGIN_WORK_ITEM(%zu + SLM__TOTAL_GAP_BYTES(%zu), %zu);\n",
              count > 0 ? ", " : "", kernel->storage_bytes, kernel->variable_count,
              (size_t)count + kernel->variable_count);
    if (kernel->effects & EFFECT_SUBGROUP_BARRIER)
        emit_text("    slm__join_subgroup(slm__shadow, get_sub_group_local_id(), get_sub_group_size());\n");
    const char *arguments = "", *objects = "";
    for (int i = 0; i < count; i++) {
        const CXCursor parameter = clang_Cursor_getArgument(definition->cursor, (unsigned)i);
        const char *const name = get_cursor_name(parameter);
        arguments = scratch_format("%s%s, ", arguments, name);
        if (!has_bounds_parameter(parameter))
            continue;
        emit_text("    SLM__DECLARE_ARGUMENT_OBJECT(slm__object_%d, %s, %d, %u, %s);\n", i, name, i, intern_name(name),
                  get_address_space_macro(get_pointee_address_space(get_cursor_type(parameter))));
        objects = scratch_format("%s, slm__object_%d", objects, i);
    }
    emit_text("    slm__body_of_%s(%sslm__shadow, 0, slm__item%s);\n    slm__end_item(slm__shadow, slm__item);\n}\n",
              kernel->name, arguments, objects);
}

// The body keeps its original braces, since a floating-point pragma must be first in its block.
static void print_body(const node *definition)
{
    const node *const body = get_last_child(definition);
    current.storage_end = current.function->storage_start;
    current.variable_count = current.function->first_variable_index;
    collect_pointer_variables(definition);
    emit_text("{ SLM__BEGIN_FUNCTION; ");
    for (const pointer_variable *entry = current.pointers; entry; entry = entry->next)
        if (!entry->is_parameter)
            emit_text("slm__object slm__object_of_%zu = SLM__NO_OBJECT; ", entry->offset);
    declare_iteration_counters(body);
    emit_text("\n#define __func__ \"%s\"\n", current.function->name);
    print_node_range(body, body->start, body->end);
    emit_text("\n#undef __func__\n}");
    current.pointers = nullptr;
}

// Removes a `const` or `pure` attribute, since the inserted checks have side effects.
static bool remove_purity_attribute(size_t attribute)
{
    static const char *const attribute_names[] = {"const", "__const", "__const__", "pure", "__pure__"};
    for (size_t i = 0; i < COUNT_OF(attribute_names); i++)
        if (text_is_word(attribute, attribute_names[i]))
            text_replace_word(attribute, "");
    return false;
}

void print_function(const node *declaration, size_t start)
{
    const function_info *const function = find_function(declaration->cursor);
    if (!function || !function->is_user_defined) {
        print_node_range(declaration, start, declaration->end);
        return;
    }
    const size_t name = get_cursor_offset(declaration->cursor),
                 list_start = name + strcspn(source_text + name, "(") + 1,
                 list_end = text_skip_brackets(list_start - 1) - 1;
    const bool is_definition = declaration == function->tree;
    const size_t header_end = is_definition ? get_last_child(declaration)->start : declaration->end;
    const int count = clang_Cursor_getNumArguments(declaration->cursor);
    cursor_has_attribute(declaration->cursor, remove_purity_attribute);
    if (function->is_kernel) {
        const size_t header_start = text_find_declaration_start(start, declaration->start);
        emit_source(start, header_start);
        print_hoisted_constants(declaration);
        print_specifiers(header_start, name);
    } else {
        print_node_range(declaration, start, name);
        emit_text(" SLM__INTERNAL ");
    }
    if (is_definition && should_inline_function(function))
        emit_text(" SLM__FORCE_INLINE ");
    emit_text(function->is_kernel ? "slm__body_of_" : "");
    print_node_range(declaration, name, count > 0 ? list_end : list_start);
    emit_text("%sSLM__HIDDEN_PARAMETERS", count > 0 ? ", " : "");
    for (int i = 0; i < count; i++) {
        const CXCursor parameter = clang_Cursor_getArgument(declaration->cursor, (unsigned)i);
        if (has_bounds_parameter(parameter) && is_definition)
            emit_text(", slm__object %s", format_bounds_variable(parameter));
        else if (has_bounds_parameter(parameter))
            emit_text(", slm__object");
    }
    (function->is_kernel ? print_specifiers : emit_source)(list_end, header_end);
    if (!is_definition)
        return;
    if (get_last_child(declaration)->is_omitted) {
        match_suppressions_in(get_last_child(declaration));
        emit_text(";");
        return;
    }
    current.function = function;
    print_body(declaration);
    if (function->is_kernel)
        print_entry_function(declaration, list_start, list_end);
}
