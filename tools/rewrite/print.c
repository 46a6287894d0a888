// Dispatches each node to its printer, and copies the source text that needs no instrumentation.
#include "rewrite/print.h"

#include <stdarg.h>
#include <string.h>

#include "rewrite/pointer_flow.h"

static FILE *output;
static bool prints_unevaluated;

void emit_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(output, format, arguments);
    va_end(arguments);
}

void emit_source(size_t start, size_t end)
{
    if (start < end)
        fwrite(source_text + start, 1, end - start, output);
}

const char *make_unique_name(const char *stem)
{
    static unsigned count;
    return scratch_format("slm__%s_%u", stem, ++count);
}

void print_node_range(const node *n, size_t start, size_t end)
{
    FOR_CHILDREN(child, n) {
        if (child->start < start || child->end > end)
            continue;
        emit_source(start, child->start);
        print_node(child);
        start = child->end;
    }
    emit_source(start, end);
}

void print_with_traced_child(const node *n, const node *child, void (*trace)(const node *, const char *),
                             const char *target)
{
    // __builtin_choose_expr is replaced by its selected operand.
    if (n->kind == NODE_CHOICE)
        emit_text("(");
    else
        print_node_range(n, n->start, child->start);
    trace(child, target);
    if (n->kind == NODE_CHOICE)
        emit_text(")");
    else
        print_node_range(n, child->end, n->end);
}

void print_unevaluated_node(const node *n)
{
    const bool previous = prints_unevaluated;
    prints_unevaluated = true;
    print_node(n);
    prints_unevaluated = previous;
}

void print_temporary_declaration(const node *n, const char *name)
{
    emit_text("__typeof__(((void)0, (");
    print_unevaluated_node(n);
    emit_text("))) %s = ", name);
}

const char *print_temporary(const node *n, const char *purpose)
{
    const char *const name = make_unique_name(purpose);
    emit_text("const ");
    print_temporary_declaration(n, name);
    emit_text("(");
    print_node(n);
    emit_text("); ");
    return name;
}

// Prints `p = q` if the pointer variable `p` has a bounds variable. Otherwise returns false.
static bool print_pointer_assignment(const node *n)
{
    const node *const left = unwrap_node(n->children);
    const char *const bounds_variable = node_matches(n, NODE_BINARY, "=") && left->kind == NODE_NAME
                                            ? get_bounds_variable(get_referenced_declaration(left))
                                            : nullptr;
    if (bounds_variable)
        print_with_traced_child(n, get_last_child(n), print_assigned_pointer, bounds_variable);
    return bounds_variable;
}

// Prints `(slm__trace_object(may_write, &object), pointer)`, the expansion of SLM__TRACE_POINTER, with which the device
// header requests a pointer's object. Returns false for any other node.
static bool print_trace_request(const node *n)
{
    if (!node_matches(n, NODE_BINARY, ",") || !text_is_word(n->start, "slm__trace_object"))
        return false;
    const node *const address = get_last_child(unwrap_node(n->children));
    const char *const target =
        scratch_format("(*%.*s)", (int)(address->end - address->start), source_text + address->start);
    if (evaluate_integer_constant(address[-1].cursor))
        mark_object_written(target);
    emit_text("%s = SLM__NO_OBJECT, ", target);
    print_pointer(get_last_child(n), target);
    return true;
}

// NVIDIA's mem_fence() orders only a work-group, so programs use inline assembly for a fence of the whole device.
static bool is_assembly_fence(const node *n)
{
    const char *const text = source_text + n->start;
    return n->cursor.kind == CXCursor_GCCAsmStmt && (memmem(text, n->end - n->start, "membar", strlen("membar")) ||
                                                     memmem(text, n->end - n->start, "fence", strlen("fence")));
}

// Returns false and prints nothing if `n` itself needs no instrumentation.
static bool print_evaluated_node(const node *n)
{
    if (is_lvalue(n)) {
        if (!print_load(n))
            print_lvalue(n, nullptr);
    } else if (node_matches(n, NODE_UNARY, "&")) {
        print_with_traced_child(n, n->children, print_lvalue, nullptr);
    } else if (is_modification(n)) {
        return print_modification(n) || print_pointer_assignment(n);
    } else if (n->kind == NODE_VARIABLE) {
        print_variable(n);
    } else if (n->kind == NODE_LOOP) {
        print_loop(n);
    } else if (declares_hoisted_constants(n)) {
        emit_text(";");
    } else if (n->cursor.kind == CXCursor_ReturnStmt) {
        print_return(n);
    } else if (is_assembly_fence(n)) {
        emit_text("if (slm__record_global_fence(slm__shadow), false) {} else ");
        print_node_range(n, n->start, n->end);
    } else {
        return print_trace_request(n);
    }
    return true;
}

void print_node(const node *n)
{
    const bool evaluated = !n->unevaluated && !prints_unevaluated;
    if (n->kind == NODE_CHOICE)
        print_with_traced_child(n, n->children, print_pointer, nullptr);
    else if (n->kind == NODE_CALL)
        print_call(n, evaluated);
    else if (n->kind == NODE_FUNCTION)
        print_function(n, n->start);
    else if (!evaluated && n->kind == NODE_NAME)
        print_lvalue(n, nullptr);
    else if (!(evaluated ? print_evaluated_node(n) : print_hoisted_constant(n)))
        print_node_range(n, n->start, n->end);
}

void print_program(const node *program, FILE *out)
{
    output = out;
    size_t start = program->start;
    FOR_CHILDREN(declaration, program) {
        if (declaration->kind == NODE_FUNCTION) {
            print_function(declaration, start);
        } else {
            emit_source(start, declaration->start);
            print_unevaluated_node(declaration);
        }
        start = declaration->end;
    }
    emit_source(start, program->end);
}
