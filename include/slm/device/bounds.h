// Upper bounds on a kernel's work-group count. The host defines SLM_MAX_GROUPS_X, _Y and _Z, as libslm does for
// .max_groups; undefined or 0 means unbounded. The host may also define SLM_MAX_GROUP_SIZE.
#ifndef SLM_DEVICE_BOUNDS_H
#define SLM_DEVICE_BOUNDS_H

#include "target.h"

#ifndef SLM_MAX_GROUP_SIZE
#define SLM_MAX_GROUP_SIZE 8192
#endif

// A per-kernel bound, used only as a compiler hint: kernel SLM_MAX_GROUPS(100, 8, 1) void name(...).
#if SLM_HAS_GROUP_BOUND_ATTRIBUTE
#define SLM_MAX_GROUPS(x, y, z) \
    __attribute__((__amdgpu_max_num_work_groups__((x) ? (x) : UINT_MAX, (y) ? (y) : UINT_MAX, (z) ? (z) : UINT_MAX)))
#else
#define SLM_MAX_GROUPS(x, y, z)
#endif

#if defined(SLM_MAX_GROUPS_X) || defined(SLM_MAX_GROUPS_Y) || defined(SLM_MAX_GROUPS_Z)
#ifndef SLM_MAX_GROUPS_X
#define SLM_MAX_GROUPS_X 0
#endif
#ifndef SLM_MAX_GROUPS_Y
#define SLM_MAX_GROUPS_Y 0
#endif
#ifndef SLM_MAX_GROUPS_Z
#define SLM_MAX_GROUPS_Z 0
#endif

// Returns x, and lets the compiler assume that x <= (the bound on dimension d) * factor - subtrahend.
SLM_INLINE size_t slm__assume_bound(size_t x, uint d, ulong factor, ulong subtrahend)
{
    const ulong groups = d == 0 ? SLM_MAX_GROUPS_X : d == 1 ? SLM_MAX_GROUPS_Y : d == 2 ? SLM_MAX_GROUPS_Z : 0;
    SLM__ASSUME(groups == 0 || x <= groups * factor - subtrahend);
    return x;
}

#define SLM__DEFINE_BOUNDED(name, builtin, factor, subtrahend)       \
    SLM_INLINE size_t name(uint d)                                   \
    {                                                                \
        return slm__assume_bound(builtin(d), d, factor, subtrahend); \
    }

// Checked mode redefines these built-ins in checked/builtins.h.
#if !SLM_CHECKED
SLM__DEFINE_BOUNDED(slm__get_bounded_group_id, get_group_id, 1, 1)
SLM__DEFINE_BOUNDED(slm__get_bounded_num_groups, get_num_groups, 1, 0)
SLM__DEFINE_BOUNDED(slm__get_bounded_global_id, get_global_id, SLM_MAX_GROUP_SIZE, 1)
SLM__DEFINE_BOUNDED(slm__get_bounded_global_size, get_global_size, SLM_MAX_GROUP_SIZE, 0)
#undef get_group_id
#undef get_num_groups
#undef get_global_id
#undef get_global_size
#define get_group_id slm__get_bounded_group_id
#define get_num_groups slm__get_bounded_num_groups
#define get_global_id slm__get_bounded_global_id
#define get_global_size slm__get_bounded_global_size
#endif

#if SLM_HAS_GROUP_BOUND_ATTRIBUTE && !SLM_CHECKED
#define __kernel __kernel SLM_MAX_GROUPS(SLM_MAX_GROUPS_X, SLM_MAX_GROUPS_Y, SLM_MAX_GROUPS_Z)
#define kernel __kernel
#endif
#endif

// An integer type for any global id or size of dimension 0. It has 32 bits if SLM_MAX_GROUPS_X is small enough.
#if defined(SLM_MAX_GROUPS_X) && SLM_MAX_GROUPS_X > 0 && SLM_MAX_GROUPS_X <= 0xFFFFFFFF / SLM_MAX_GROUP_SIZE
typedef uint slm_index;
#else
typedef size_t slm_index;
#endif

#endif
