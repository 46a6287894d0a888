#include "rewrite/builtins.h"

#include <slm/device/checked/records.h>
#include <stdlib.h>
#include <string.h>

static bool is_name_in_list(const char *name, const char *list)
{
    return strstr(list, scratch_format(" %s ", name));
}

// Handles vloadN(offset, p) and vstoreN(data, offset, p), including the half and aligned half variants.
static void describe_vector_access(const node *call, const char *name, builtin_access *access)
{
    const bool stores = starts_with(name, "vstore"), is_aligned = strstr(name, "a_half");
    const size_t digits = strtoul(name + strcspn(name, "123468"), nullptr, 10), lanes = digits ? digits : 1;
    const size_t lane_bytes = access->bytes;
    access->offset = get_last_child(call) - 1;
    access->bytes = lanes * lane_bytes;
    // The stored bytes differ from the argument if it is rounded to half, or if a scalar is widened to a vector.
    if (stores && !strstr(name, "_half") && type_is_vector(get_cursor_type(unwrap_node(&call->children[1])->cursor)))
        access->value = &call->children[1];
    access->step_bytes = (is_aligned && lanes == 3 ? 4 : lanes) * lane_bytes;
    access->alignment = is_aligned ? access->step_bytes : lane_bytes;
    access->kind = stores ? SLM__WRITE : SLM__READ;
    access->family = SLM__FAMILY_VLOAD;
}

// Returns false if argument `index` of `call` is a constant memory order without a release. The default order has one.
static bool may_have_release_order(const node *call, size_t index)
{
    enum { RELEASE_ORDER = 3 }; // Clang's memory_order_release; the stronger orders have larger values
    long long order = RELEASE_ORDER;
    if (1 + index < call->child_count)
        try_evaluate_integer(call->children[1 + index].cursor, &order);
    return order >= RELEASE_ORDER;
}

// The atomics of OpenCL C 1.2 are relaxed.
static bool is_release_atomic(const node *call, const char *name)
{
    if (starts_with(name, "atomic_flag_"))
        return may_have_release_order(call, 1);
    if (starts_with(name, "atomic_compare_exchange"))
        return may_have_release_order(call, 3);
    return (starts_with(name, "atomic_store") || starts_with(name, "atomic_exchange") ||
            starts_with(name, "atomic_fetch_")) &&
           may_have_release_order(call, 2);
}

static void describe_atomic(const node *call, const char *name, builtin_access *access)
{
    access->releases = is_release_atomic(call, name);
    access->kind = starts_with(name, "atomic_load")   ? SLM__ATOMIC_READ
                   : starts_with(name, "atomic_init") ? SLM__WRITE
                                                      : SLM__ATOMIC_WRITE;
    access->family = SLM__FAMILY_BUILTIN_ATOMIC;
    access->may_fail = strstr(name, "_cmpxchg") || starts_with(name, "atomic_compare_exchange");
    access->initializes = starts_with(name, "atomic_store") || starts_with(name, "atomic_exchange") ||
                          starts_with(name, "atomic_flag_clear") || is_name_in_list(name, " atomic_xchg atom_xchg ");
}

bool get_builtin_access(const node *call, const char *name, builtin_access *access)
{
    const bool is_atomic = starts_with(name, "atomic_") || starts_with(name, "atom_");
    const bool is_vector_access = (starts_with(name, "vload") || starts_with(name, "vstore")) && call->child_count > 2;
    const bool loads = strcmp(name, "__builtin_nontemporal_load") == 0;
    const bool stores = is_name_in_list(name, " fract frexp lgamma_r modf remquo sincos __builtin_nontemporal_store ");
    if (call->child_count < 2 || !(is_atomic || is_vector_access || loads || stores))
        return false;
    const node *const pointer = is_atomic ? &call->children[1] : get_last_child(call);
    const CXType type = get_cursor_type(unwrap_node(pointer)->cursor);
    if (get_pointee_address_space(type) == SPACE_NONE)
        return false;
    const byte_ranges element = get_type_byte_ranges(get_pointee_type(type));
    *access = (builtin_access){.pointer = pointer,
                               .bytes = element.ranges[0].bytes,
                               .alignment = get_type_alignment(get_pointee_type(type)),
                               .kind = loads ? SLM__READ : SLM__WRITE,
                               .family = SLM__FAMILY_RAW};
    if (is_atomic)
        describe_atomic(call, name, access);
    if (is_vector_access)
        describe_vector_access(call, name, access);
    return true;
}

bool builtin_needs_no_check(const char *name)
{
    return is_name_in_list(name, " prefetch printf to_global to_local to_private get_fence __builtin_prefetch "
                                 "__builtin_assume_aligned ");
}

bool builtin_is_release_fence(const node *call, const char *name)
{
    return is_name_in_list(name, " mem_fence read_mem_fence write_mem_fence atomic_work_item_fence ") &&
           may_have_release_order(call, 1);
}

bool builtin_is_subgroup_barrier(const char *name)
{
    return strcmp(name, "sub_group_barrier") == 0;
}

bool builtin_needs_driver(const char *name)
{
    return strstr(name, "sub_group") || starts_with(name, "work_group_");
}
