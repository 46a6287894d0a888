// Traces a pointer to its object. A pointer variable stores its object in a bounds variable, which calls pass as a
// hidden argument. For a pointer that is loaded from memory, the kernel looks up the object by address.
#include "rewrite/pointer_flow.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

static bool uses_object_lookup;

bool needs_object_lookup(void)
{
    return uses_object_lookup;
}

const node *get_lvalue_base(const node *n)
{
    if (n->kind == NODE_SUBSCRIPT)
        return is_pointer_expression(get_last_child(n)) ? get_last_child(n) : n->children;
    return n->kind == NODE_MEMBER || n->kind == NODE_SWIZZLE || node_matches(n, NODE_UNARY, "*") ? n->children
                                                                                                 : nullptr;
}

const node *get_subscript_index(const node *subscript)
{
    return get_lvalue_base(subscript) == subscript->children ? get_last_child(subscript) : subscript->children;
}

bool is_lvalue(const node *n)
{
    return n->kind == NODE_NAME || get_lvalue_base(n);
}

// Whether `n` is a pointer, or an integer that is cast from a pointer in the same expression.
static bool is_pointer_derived(const node *n);

// Returns the operand from which the pointer value of `n` is derived, or NULL if there is no single such operand.
static const node *get_pointer_operand(const node *n)
{
    if (n->kind == NODE_WRAPPER || n->kind == NODE_CHOICE)
        return n->children;
    if (n->kind == NODE_CAST || node_matches(n, NODE_BINARY, ","))
        return is_pointer_derived(get_last_child(n)) ? get_last_child(n) : nullptr;
    const bool commutes =
        node_matches(n, NODE_BINARY, "+") || node_matches(n, NODE_BINARY, "&") || node_matches(n, NODE_BINARY, "|");
    if (!commutes && !node_matches(n, NODE_BINARY, "-"))
        return nullptr;
    const node *const left = n->children, *const right = get_last_child(n);
    if (is_pointer_expression(n))
        return is_pointer_expression(left) ? left : right;
    const bool from_left = is_pointer_derived(left), from_right = is_pointer_derived(right);
    return from_left && !from_right ? left : from_right && !from_left && commutes ? right : nullptr;
}

static bool is_pointer_derived(const node *n)
{
    n = unwrap_node(n);
    return is_pointer_expression(n) || get_pointer_operand(n);
}

const char *get_root_name(const node *n)
{
    for (;;) {
        if (n->kind == NODE_NAME ||
            (n->kind == NODE_MEMBER && is_pointer_expression(n) && !type_is_array(get_cursor_type(n->cursor))))
            return get_cursor_name(n->cursor);
        n = node_matches(n, NODE_UNARY, "&") ? n->children
            : get_lvalue_base(n)             ? get_lvalue_base(n)
                                             : get_pointer_operand(n);
        if (!n)
            return "";
    }
}

// Each `local` variable has been replaced by a pointer into the local memory block.
static void print_name(const node *n, const char *target)
{
    const CXCursor variable = get_referenced_declaration(n);
    const char *const name = get_output_name(variable);
    const CXType type = get_cursor_type(variable);
    const bool is_local = is_local_variable(variable);
    if (!target)
        emit_text(is_local ? "(*%s)" : "%s", name);
    else if (get_address_space(type) == SPACE_NONE || get_type_bytes(type) == 0 ||
             (type_is_array(type) && declares_pointer(variable)))
        emit_text("(*(%s = SLM__UNBOUNDED_OBJECT, &%s))", target, name);
    else if (get_address_space(type) == SPACE_GLOBAL && !clang_isConstQualifiedType(clang_getCanonicalType(type)))
        emit_text("(*(%s = SLM__GLOBAL_VARIABLE(&%s, %zu, %u, %zu), &%s))", target, name, get_type_bytes(type),
                  intern_name(get_cursor_name(variable)), intern_global_variable(variable), name);
    else
        emit_text("(*(%s = SLM__OBJECT(%s%s, %zu, %u, %s), %s%s))", target, is_local ? "" : "&", name,
                  get_type_bytes(type), intern_name(get_cursor_name(variable)),
                  get_address_space_macro(get_address_space(type)), is_local ? "" : "&", name);
}

bool is_bounded_member(const node *n)
{
    const CXType type = clang_getCanonicalType(get_cursor_type(n->cursor));
    return n->kind == NODE_MEMBER && type_is_array(type) && clang_getArraySize(type) > 1 &&
           clang_getCursorSemanticParent(get_referenced_declaration(n)).kind == CXCursor_StructDecl &&
           get_address_space(type) != SPACE_NONE && get_address_space(type) != SPACE_GENERIC &&
           !starts_with(get_root_name(n), "slm__") && !starts_with(get_cursor_name(n->cursor), "slm__");
}

static void print_with_traced_base(const node *n, const node *base, const char *target)
{
    print_with_traced_child(n, base, is_pointer_expression(base) ? print_pointer : print_lvalue, target);
}

const char *format_member_name(const node *n)
{
    const char *const root = get_root_name(n);
    return scratch_format("%s%s%s", root, *root ? "." : "", get_cursor_name(n->cursor));
}

// An array in a struct is a separate object, so that an overflow into the next member is detected.
static void print_bounded_member(const node *n, const char *target)
{
    const char *const temporary = make_unique_name("member");
    emit_text("(*({ __typeof__(&(");
    print_unevaluated_node(n);
    emit_text(")) %s = &(", temporary);
    print_with_traced_base(n, n->children, target);
    emit_text("); slm__narrow_object(&%s, (uintptr_t)%s, %zu, %u); %s; }))", target, temporary,
              get_type_bytes(get_cursor_type(n->cursor)), intern_name(format_member_name(n)), temporary);
}

void print_lvalue(const node *n, const char *target)
{
    const node *const base = get_lvalue_base(n);
    if (print_checked_subscript(n, target))
        return;
    if (n->kind == NODE_WRAPPER || n->kind == NODE_CHOICE)
        print_with_traced_child(n, n->children, print_lvalue, target);
    else if (n->kind == NODE_NAME)
        print_name(n, target);
    else if (target && is_bounded_member(n))
        print_bounded_member(n, target);
    else if (base)
        print_with_traced_base(n, base, target);
    else if (target && n->cursor.kind == CXCursor_CompoundLiteralExpr) {
        emit_text("(*(%s = SLM__UNBOUNDED_OBJECT, &", target);
        print_node(n);
        emit_text("))");
    } else if (target && get_address_space(get_cursor_type(n->cursor)) == SPACE_NONE) {
        // An rvalue, such as a returned struct, has no address from which to derive an object.
        emit_text("(%s = SLM__UNBOUNDED_OBJECT, ", target);
        print_node(n);
        emit_text(")");
    } else
        print_node(n);
}

bool is_array_lvalue(const node *n)
{
    return is_lvalue(n) && type_is_array(get_cursor_type(n->cursor)) &&
           !(n->kind == NODE_NAME && declares_pointer(get_referenced_declaration(n)));
}

// Returns the bounds variable of the pointer variable that `n` reads or modifies, or NULL.
static const char *find_bounds_variable(const node *n)
{
    const node *const variable = is_modification(n) ? unwrap_node(n->children) : n;
    return variable->kind == NODE_NAME ? get_bounds_variable(get_referenced_declaration(variable)) : nullptr;
}

// A null pointer has no object, and must be printed unchanged to remain a null pointer constant.
static bool is_null_pointer(const node *n)
{
    n = unwrap_node(n);
    return !is_pointer_expression(n) || text_is_word(n->start, "NULL") ||
           (n->kind == NODE_CAST &&
            (unwrap_node(get_last_child(n))->cursor.kind == CXCursor_IntegerLiteral ||
             (is_pointer_expression(unwrap_node(get_last_child(n))) && is_null_pointer(get_last_child(n)))));
}

// Returns an expression for the object of `n`, valid directly after `n` is evaluated into the variable `temporary`.
// `target` will receive that object.
static const char *format_object_expression(const node *n, const char *temporary, const char *target)
{
    const address_space space = get_pointee_address_space(get_cursor_type(n->cursor));
    const function_info *const callee = n->kind == NODE_CALL ? find_function(get_referenced_declaration(n)) : nullptr;
    const char *const variable =
        callee && returns_bounds(callee) ? "slm__item->slm__returned" : find_bounds_variable(n);
    if (variable) {
        add_object_flow(target, variable);
        return variable;
    }
    if (!space_is_checked(space) || n->cursor.kind == CXCursor_StringLiteral)
        return "SLM__UNBOUNDED_OBJECT";
    uses_object_lookup = true;
    add_object_flow(target, ANY_OBJECT);
    return scratch_format("%s_LOOK_UP(%s)", get_address_space_macro(space), temporary);
}

void print_pointer(const node *n, const char *target)
{
    if (!target || (!is_pointer_derived(n) || (is_pointer_expression(unwrap_node(n)) && is_null_pointer(n)))) {
        print_node(n);
    } else if (n->kind == NODE_CONDITIONAL) {
        print_node_range(n, n->start, n->children[1].start);
        print_pointer(&n->children[1], target);
        emit_text(" : ");
        print_pointer(&n->children[2], target);
    } else if (get_pointer_operand(n) && !text_is_word(n->start, "slm__trace_object")) {
        print_with_traced_child(n, get_pointer_operand(n), print_pointer, target);
    } else if (is_array_lvalue(n) ||
               (n->cursor.kind == CXCursor_CompoundLiteralExpr && type_is_array(get_cursor_type(n->cursor)))) {
        print_lvalue(n, target);
    } else if (node_matches(n, NODE_UNARY, "&")) {
        print_with_traced_child(n, n->children, print_lvalue, target);
    } else if (n->kind == NODE_NAME && find_bounds_variable(n)) {
        add_object_flow(target, find_bounds_variable(n));
        emit_text("(%s = %s, %s)", target, find_bounds_variable(n), get_cursor_name(n->cursor));
    } else {
        emit_text("({ ");
        const char *const temporary = print_temporary(n, "pointer");
        emit_text("%s = %s; %s; })", target, format_object_expression(n, temporary, target), temporary);
    }
}

void print_assigned_pointer(const node *n, const char *destination)
{
    if (is_null_pointer(n)) {
        print_node(n);
        return;
    }
    const char *const object = make_unique_name("object"), *const temporary = make_unique_name("pointer");
    emit_text("({ slm__object %s = SLM__NO_OBJECT; ", object);
    print_temporary_declaration(n, temporary);
    emit_text("(");
    print_pointer(n, object);
    add_object_flow(destination, object);
    emit_text("); %s = %s; %s; })", destination, object, temporary);
}
