// Regions in checked mode, and slm__check_region(), which checks every access to SLM.
#ifndef SLM_DEVICE_CHECKED_REGION_H
#define SLM_DEVICE_CHECKED_REGION_H

#include "check_access.h"
#include "object.h"

typedef struct {
    local uchar *slm__base;
    uint slm__bytes;
    uint slm__limit; // the number of accessible bytes, clamped to every region that this region was sliced from
    uint slm__name;  // the name index of the variable or argument at slm__base; 0 if none, or without rewriting
    global slm__launch_state *slm__launch_state;
    ulong slm__calls; // the call chain that passed the region to the current helper
} slm_t;

// A macro, because Oclgrind 21.10 cannot execute the IR of an inlined function that returns a struct.
#define SLM__MAKE_REGION(launch, base, bytes, limit, name)                                                   \
    ({                                                                                                       \
        slm_t slm__created = {base, (uint)(bytes), limit, name, launch, 0};                                  \
        slm__created.slm__limit = SLM__MIN(slm__created.slm__limit, slm__created.slm__bytes);                \
        slm__record_region(slm__created.slm__launch_state, slm__created.slm__base, slm__created.slm__limit); \
        slm__created;                                                                                        \
    })

SLM_INLINE void slm__slice_region(slm_t *slm, ulong offset, uint bytes)
{
    slm->slm__base += (uint)offset;
    slm->slm__bytes = bytes;
    slm->slm__name = 0;
    slm->slm__limit = offset < slm->slm__limit ? min(bytes, slm->slm__limit - (uint)offset) : 0;
}

#define SLM__SLICE(slm, offset, bytes)                  \
    ({                                                  \
        slm_t slm__sliced = (slm);                      \
        slm__slice_region(&slm__sliced, offset, bytes); \
        slm__sliced;                                    \
    })

// Returns the size of the `local` argument `name`. The lookup is by name, since a driver may assign any addresses. For
// any other pointer, returns the total size of all `local` arguments.
SLM__NOINLINE uint slm__find_argument_bytes(global slm__launch_state *launch, constant char *name, uint name_bytes)
{
    for (uint i = 0; i < launch->argument_count && name_bytes <= sizeof launch->arguments[i].name; i++) {
        uint same = 0;
        while (same < name_bytes && launch->arguments[i].name[same] == name[same])
            same++;
        if (same == name_bytes)
            return launch->arguments[i].bytes;
    }
    slm__mark_unchecked(launch, SLM__UNCHECKED_ARGUMENTS);
    return launch->dynamic_bytes;
}

// In checked mode, the host replaces slm_from_local with SLM__FROM_ARGUMENT, and slm_pointer with the function below.
#if SLM__REWRITTEN
// The rewriter would emit an object lookup for a pointer with any name other than slm__memory.
#define SLM__FROM_ARGUMENT(argument, bytes)                                                                            \
    ({                                                                                                                 \
        slm__object slm__parent;                                                                                       \
        local uchar *const slm__memory = (local uchar *)SLM__TRACE_POINTER(slm__parent, argument, false);              \
        SLM__MAKE_REGION(slm__shadow, slm__memory, bytes,                                                              \
                         (uint)min(slm__count_remaining_bytes(&slm__parent, (uintptr_t)slm__memory), (ulong)UINT_MAX), \
                         slm__get_object_name(&slm__parent, (uintptr_t)slm__memory));                                  \
    })
#else
#define SLM__FROM_ARGUMENT(argument, bytes)                                                                         \
    SLM__MAKE_REGION(                                                                                               \
        SLM__KERNEL_LAUNCH_STATE("slm_from_local() in a helper; call it in the kernel"), (local uchar *)(argument), \
        bytes, slm__find_argument_bytes((global slm__launch_state *)slm__shadow, #argument, sizeof #argument), 0)
#endif

SLM_INLINE local void *slm__get_unchecked_pointer(slm_t slm)
{
    slm__mark_unchecked(slm.slm__launch_state, SLM__UNCHECKED_POINTERS);
    return slm.slm__base;
}

// Returns `bytes` bytes of storage for a rewritten kernel's `local` variables. The storage follows the `local`
// arguments: in the worker's storage for fibers, and in the hidden argument `block` for batches.
SLM_INLINE local uchar *slm__get_static_storage(global slm__launch_state *launch, local uchar *block, uint bytes)
{
    const uint first = (launch->dynamic_bytes + 127) & -128;
#if SLM__FIBERS
    block = slm__get_storage_address(0);
#endif
    slm__record_region(launch, block, first + bytes);
    return block + first;
}

#if SLM__REWRITTEN
// The rewriter moves this array into the static storage.
#define SLM__DECLARE_REGION(name, bytes) \
    SLM__DECLARE_STORAGE(name, bytes);   \
    const slm_t name = SLM__FROM_ARGUMENT(slm__storage_##name, bytes)
#elif SLM__FIBERS
#define SLM__DECLARE_REGION(name, bytes) \
    const slm_t name = SLM__MAKE_REGION(slm__shadow, slm__allocate_storage(slm__shadow, bytes), bytes, (uint)(bytes), 0)
#else
// Sizes are rounded up, so that no raw `local` variable fits in the padding between two regions.
#define SLM__DECLARE_REGION(name, bytes)                                                       \
    SLM__DECLARE_STORAGE(name, ((bytes) + SLM_ALIGNMENT - 1) / SLM_ALIGNMENT * SLM_ALIGNMENT); \
    slm__count_declared_bytes(slm__shadow, sizeof slm__storage_##name);                        \
    const slm_t name =                                                                         \
        SLM__MAKE_REGION(slm__shadow, (local uchar *)slm__storage_##name + SLM__OPAQUE_ZERO, bytes, (uint)(bytes), 0)
#endif

// Two work-items are at the same barrier only if their call chains match. Wherever the source passes a region to a
// helper, the host wraps it in SLM__TAG_CALL_SITE, which appends that call's site. An argument that is not a region is
// unchanged, since the helper may be overloaded.
#define SLM__TAG_CALL_SITE(site, argument...) \
    SLM__TAG_IF_REGION(site, (argument), SLM__SAME_TYPE(SLM__VALUE_TYPE((argument)), slm_t))
#define SLM__TAG_IF_REGION(site, argument, is_region)                                                                \
    __builtin_choose_expr(is_region, SLM__APPEND_CALL(site, __builtin_choose_expr(is_region, argument, (slm_t){0})), \
                          argument)
#define SLM__APPEND_CALL(site, region)                                                                             \
    ({                                                                                                             \
        slm_t slm__passed = (region);                                                                              \
        slm__passed.slm__calls = slm__add_call(                                                                    \
            slm__passed.slm__calls, SLM__NUMBERED_SITE(slm__passed.slm__launch_state, SLM__FAMILY_BARRIER, site)); \
        slm__passed;                                                                                               \
    })

SLM_INLINE ulong slm__add_call(ulong calls, uint site)
{
    uint depth = 0;
    while (depth < SLM__NAMED_CALLS && SLM__GET_CALL_SITE(calls, depth))
        depth++;
    const uint shift = depth * SLM__SITE_BITS;
    return calls + (((calls >> shift) * 30 + site) << shift);
}

SLM_INLINE ulong slm__get_call_chain(slm_t slm)
{
    if (!slm.slm__calls)
        slm__mark_unchecked(slm.slm__launch_state, SLM__UNCHECKED_CALLS);
    return slm.slm__calls;
}

#if SLM__REWRITTEN
#define SLM__CALL_CHAIN(slm) slm__calls
#define SLM__BARRIER(slm, flags) ((void)(slm), SLM__WAIT(slm__shadow, slm__calls, flags))
#else
#define SLM__CALL_CHAIN(slm) (SLM__IN_HELPER ? slm__get_call_chain(slm) : 0)
#define SLM__BARRIER(slm, flags)                                                 \
    ({                                                                           \
        const slm_t slm__any = (slm);                                            \
        SLM__WAIT(slm__any.slm__launch_state, SLM__CALL_CHAIN(slm__any), flags); \
    })
#endif

SLM_INLINE void slm_mark_written(slm_t slm, ulong offset, uint bytes)
{
    const slm_t marked = SLM__SLICE(slm, offset, bytes);
    slm__mark_initialized(slm.slm__launch_state, marked.slm__base, marked.slm__limit);
}

// Calls slm__check_access() for `bytes` bytes at `offset` in the region `slm`.
SLM_INLINE bool slm__check_region(slm_t slm, ulong offset, uint bytes, uint alignment, uint kind, bool initializes,
                                  ulong called_site, uint lane, uint lane_bytes)
{
    return slm__check_access(slm.slm__launch_state, slm.slm__base, SLM__BOUNDS(slm.slm__limit, slm.slm__name), offset,
                             bytes, alignment, kind, initializes, called_site, lane, lane_bytes, 0);
}

// Calls slm__check_access() for an access in raw OpenCL C, to the object `name` of `limit` bytes at `base`.
SLM_INLINE bool slm__check_local(global slm__launch_state *launch, local uchar *base, uint limit, uint name,
                                 ulong offset, uint bytes, uint alignment, uint kind, bool initializes,
                                 ulong called_site, private const uchar *value)
{
    return slm__check_access(launch, base, SLM__BOUNDS(limit, name), offset, bytes, alignment, kind, initializes,
                             called_site, 0, 0, value);
}

#define SLM__DECLARE_SITE(slm, family) const ulong slm__site_id = SLM__ACCESS_SITE((slm).slm__launch_state, family);
#define SLM__CHECK_ACCESS(slm, offset, bytes, alignment, kind, initializes, lane, lane_bytes) \
    slm__check_region(slm, offset, bytes, alignment, kind, initializes, slm__site_id, lane, lane_bytes)

// Binds an access's region and offset to names, so that each is evaluated once for both the check and the access.
#define SLM__DECLARE_ACCESS(slm, offset, family) \
    const slm_t slm__in = (slm);                 \
    const ulong slm__position_bytes = (offset);  \
    SLM__DECLARE_SITE(slm__in, family)

// A skipped load returns zeros.
#define SLM__LOAD_ELEMENT(family, T, slm, offset)                                                               \
    ({                                                                                                          \
        SLM__DECLARE_ACCESS(slm, offset, family)                                                                \
        struct {                                                                                                \
            T slm__value;                                                                                       \
        } slm__loaded = {};                                                                                     \
        if (SLM__CHECK_ACCESS(slm__in, slm__position_bytes, sizeof(T), __alignof__(T), SLM__READ, false, 0, 0)) \
            slm__loaded.slm__value = SLM__ELEMENT(T, slm__in, slm__position_bytes);                             \
        slm__loaded.slm__value;                                                                                 \
    })

// A work-group operation's stores are not user assignments, so their races are never classified as same-value races.
#define SLM__STORE_ELEMENT(family, T, slm, offset, x)                                                             \
    ({                                                                                                            \
        const T slm__stored = (x);                                                                                \
        SLM__DECLARE_ACCESS(slm, offset, family)                                                                  \
        if (slm__check_local(slm__in.slm__launch_state, slm__in.slm__base, slm__in.slm__limit, slm__in.slm__name, \
                             slm__position_bytes, sizeof(T), __alignof__(T), SLM__WRITE, true, slm__site_id,      \
                             family == SLM__FAMILY_SCALAR ? (private const uchar *)&slm__stored : 0))             \
            SLM__ELEMENT(T, slm__in, slm__position_bytes) = slm__stored;                                          \
        (void)0;                                                                                                  \
    })

#endif
