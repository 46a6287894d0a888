// Prints calls: a user-defined function gets its hidden arguments, and a built-in that accesses memory gets a check.
#include <slm/device/checked/records.h>
#include <string.h>

#include "rewrite/builtins.h"
#include "rewrite/extents.h"
#include "rewrite/pointer_flow.h"
#include "rewrite/print.h"
#include "rewrite/tables.h"

// Prints each argument followed by a comma. A constant sampler has no node, since Clang substitutes its initializer.
static void print_arguments(const node *call, size_t count, const char *const *objects)
{
    const node *argument = call->children + 1;
    for (size_t i = 0, offset = call->children->end; i < count; i++) {
        const size_t start = text_skip_space(offset + strcspn(source_text + offset, "(,") + 1);
        if (argument <= get_last_child(call) && argument->start == start) {
            print_pointer(argument, objects[i]);
            offset = argument++->end;
        } else {
            offset = source_text[start] == '(' ? text_skip_brackets(start) : text_skip_word(start);
            emit_source(start, offset);
        }
        emit_text(", ");
    }
}

// Clang evaluates arguments from left to right, so the pointers are traced before the object arguments are read.
static void print_user_call(const node *call, const function_info *callee, bool evaluated)
{
    const size_t count = (size_t)clang_Cursor_getNumArguments(call->cursor);
    const char **const objects = scratch_allocate(count, sizeof *objects);
    emit_text(evaluated ? "({ " : "");
    const char *hidden = "";
    for (size_t i = 0; i < count; i++) {
        const CXCursor parameter = clang_Cursor_getArgument(callee->tree->cursor, (unsigned)i);
        if (!has_bounds_parameter(parameter))
            continue;
        if (evaluated) {
            emit_text("slm__object %s = SLM__NO_OBJECT; ", objects[i] = make_unique_name("object"));
            add_object_flow(format_bounds_variable(parameter), objects[i]);
        }
        hidden = scratch_format("%s, %s", hidden, evaluated ? objects[i] : "SLM__NO_OBJECT");
    }
    emit_text("%s%s(", callee->is_kernel ? "slm__body_of_" : "", callee->name);
    print_arguments(call, count, objects);
    // Calls on one line may share a site, unless the site identifies a barrier.
    if (evaluated)
        emit_text("slm__shadow, slm__add_call(slm__calls, %u), slm__item",
                  callee->effects & EFFECT_BARRIER ? register_site(call, SLM__FAMILY_BARRIER, false)
                                                   : register_site(call, SLM__FAMILY_RAW, true));
    else
        emit_text("slm__shadow, 0, slm__item");
    emit_text(evaluated ? "%s); })" : "%s)", hidden);
}

// Checks a compare-exchange as a write if it succeeds; the caller has printed the read check. `temporaries` names the
// variables that hold the arguments.
static void print_compare_exchange(const node *call, const char *name, const char *const *temporaries,
                                   const char *call_text, access_check *check)
{
    const char *const result = make_unique_name("result");
    const bool returns_old_value = strstr(name, "_cmpxchg");
    print_temporary_declaration(call, result);
    emit_text("%s; if (%s", call_text, result);
    if (returns_old_value)
        emit_text(" == (__typeof__(%s))%s", result, temporaries[2]);
    emit_text(") (void)");
    check->kind = SLM__ATOMIC_WRITE;
    print_check(check);
    emit_text("; %s;", result);
}

static bool is_exempt_builtin_access(const node *call, const builtin_access *access)
{
    if (get_pointee_address_space(get_cursor_type(unwrap_node(access->pointer)->cursor)) != SPACE_PRIVATE)
        return false;
    const size_t extent = get_pointer_extent(access->pointer);
    return (access->offset ? advance_extent(extent, access->offset, access->step_bytes) : extent) >= access->bytes ||
           uses_header_variable(call);
}

// Returns the subscript checks of an argument such as `&a[i][j]`. A vloadn or vstoren may span several rows.
static const subscript_check *get_argument_checks(const builtin_access *access, address_space space)
{
    const node *const pointer = unwrap_node(access->pointer);
    return !access->offset && node_matches(pointer, NODE_UNARY, "&")
               ? analyze_lvalue_bounds(pointer->children, space).checks
               : nullptr;
}

// All arguments are evaluated before the check, since an argument may contain a barrier.
static void print_builtin_access(const node *call, const char *name, const builtin_access *access)
{
    const char **const temporaries = scratch_allocate(call->child_count, sizeof *temporaries);
    const char *const object = make_unique_name("object"), *arguments = "";
    const address_space space = get_pointee_address_space(get_cursor_type(unwrap_node(access->pointer)->cursor));
    const subscript_check *const subscripts = get_argument_checks(access, space);
    emit_text("({ slm__object %s = SLM__NO_OBJECT; ", object);
    begin_subscript_checks(subscripts);
    for (size_t i = 1; i < call->child_count; i++) {
        const node *const argument = &call->children[i];
        print_temporary_declaration(argument, temporaries[i] = make_unique_name("argument"));
        emit_text("(");
        print_pointer(argument, argument == access->pointer ? object : nullptr);
        emit_text("); ");
        arguments = scratch_format("%s%s%s", arguments, i > 1 ? ", " : "", temporaries[i]);
    }
    end_subscript_checks();
    const bool is_exchange = access->may_fail, may_be_global = space == SPACE_GLOBAL || space == SPACE_GENERIC;
    if (may_be_global && access->releases)
        emit_text("slm__record_global_fence(slm__shadow); ");
    if (may_be_global && is_exchange)
        emit_text("slm__record_atomic(slm__shadow, (uintptr_t)%s, true); ", temporaries[1]);
    access_check check = {
        .space = space,
        .object = object,
        .pointer = temporaries[access->pointer - call->children],
        .first = access->offset ? scratch_format("(size_t)%s * %zu", temporaries[access->offset - call->children],
                                                 access->step_bytes)
                                : "0",
        .bytes = access->bytes,
        .alignment = access->alignment,
        .kind = is_exchange ? SLM__ATOMIC_READ : access->kind,
        .initializes = access->initializes,
        .site = register_site(call, access->family, false),
        .value = access->value
                     ? scratch_format("(private const uchar *)&%s", temporaries[access->value - call->children])
                     : nullptr};
    const char *const call_text = scratch_format("%s(%s)", name, arguments);
    const bool has_value = clang_getCanonicalType(get_cursor_type(call->cursor)).kind != CXType_Void;
    emit_text(has_value ? "SLM__VALUE_IF(" : "if (");
    print_subscript_checks(subscripts, &check);
    print_check(&check);
    if (is_exchange) {
        emit_text(", ({ ");
        print_compare_exchange(call, name, temporaries, call_text, &check);
        emit_text(" })); })");
    } else {
        emit_text(has_value ? ", %s); })" : ") %s; })", call_text);
    }
}

// The barrier must also order the shadow memory, which is in global memory.
static void print_subgroup_barrier(const node *call)
{
    emit_text("(slm__arrive_in_subgroup(slm__shadow, %uU, ", register_site(call, SLM__FAMILY_SUBGROUP, false));
    print_node(&call->children[1]);
    emit_text("), sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE))");
}

static void print_fence(const node *call)
{
    const node *const flags = &call->children[1];
    print_node_range(call, call->start, flags->start);
    emit_text("slm__record_fence(slm__shadow, ");
    print_node(flags);
    emit_text(")");
    print_node_range(call, flags->end, call->end);
}

void print_call(const node *call, bool evaluated)
{
    const function_info *const callee = find_function(get_referenced_declaration(call));
    const char *const name = get_cursor_name(get_referenced_declaration(call));
    builtin_access access;
    if (callee && callee->is_user_defined)
        print_user_call(call, callee, evaluated);
    else if (strcmp(name, "slm__get_current_site") == 0)
        emit_text("%uU", evaluated ? register_site(
                                         call, (unsigned)evaluate_integer_constant(get_last_child(call)->cursor), false)
                                   : 0);
    else if (evaluated && !callee && strcmp(name, "printf") == 0)
        print_printf_call(call);
    else if (evaluated && !callee && builtin_is_subgroup_barrier(name))
        print_subgroup_barrier(call);
    else if (evaluated && !callee && builtin_is_release_fence(call, name))
        print_fence(call);
    else if (evaluated && !callee && get_builtin_access(call, name, &access) &&
             !is_exempt_builtin_access(call, &access))
        print_builtin_access(call, name, &access);
    else if (!evaluated || callee || !print_image_access(call, name))
        print_node_range(call, call->start, call->end);
}
