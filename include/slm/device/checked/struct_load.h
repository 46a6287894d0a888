// Loads of a whole struct from SLM. Copying a struct is valid if any of its bytes is initialized.
#ifndef SLM_DEVICE_CHECKED_STRUCT_LOAD_H
#define SLM_DEVICE_CHECKED_STRUCT_LOAD_H

#include "region.h"

SLM__NOINLINE bool slm__has_initialized_byte(global slm__launch_state *launch, uintptr_t address, uint bytes)
{
    for (uintptr_t byte = address; byte != address + bytes; byte++) {
#if SLM__FIBERS
        // slm__get_byte_shadow() would split the word, which slows its later accesses.
        const uint state = *slm__get_plane(slm__map_to_window(launch, byte & -4L), SLM__STATE);
        if (state != SLM__SPLIT && state >= slm__get_fiber()->start_time)
            return true;
        if (state != SLM__SPLIT)
            continue;
#endif
        if (slm__is_written(slm__load_shadow(&slm__get_byte_shadow(launch, byte)->first), slm__get_start_stamp()))
            return true;
    }
    return false;
}

// The variants of SLM__IN_LOCAL_ALLOWED and SLM__IN_GENERIC_ALLOWED for one byte range of the struct `*pointer`.
#define SLM__IN_LOCAL_STRUCT_ALLOWED(object, pointer, rest...) \
    SLM__CHECK_STRUCT_RANGE(object, (uintptr_t)(pointer), sizeof *(pointer), rest)
#define SLM__IN_GENERIC_STRUCT_ALLOWED(object, pointer, rest...)                                        \
    (object.slm__space == SLM__IN_LOCAL                                                                 \
         ? SLM__CHECK_STRUCT_RANGE(object, (uintptr_t)(local void *)(pointer), sizeof *(pointer), rest) \
         : SLM__OUTSIDE_LOCAL_ALLOWED(object, pointer, rest))

#define SLM__CHECK_STRUCT_RANGE(object, address, struct_bytes, first, bytes, alignment, kind, initializes, site, \
                                value)                                                                           \
    slm__check_access(                                                                                           \
        slm__shadow, (local uchar *)object.slm__base, SLM__BOUNDS(object.slm__bytes, object.slm__name),          \
        (ulong)address - object.slm__base + (first), bytes, alignment, kind, initializes,                        \
        SLM__CALLED_SITE(site, slm__calls), 0,                                                                   \
        slm__has_initialized_byte(slm__shadow, address,                                                          \
                                  min((ulong)struct_bytes, slm__count_remaining_bytes(&object, address)))        \
            ? 1U << SLM__PARTIAL_LANE_SHIFT                                                                      \
            : 0,                                                                                                 \
        value)

#endif
