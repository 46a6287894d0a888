// The portable variant of sub-group operations, in checked mode. The native variant has no barriers, so these barriers
// start no epoch, and only detect work-items that skip the call. Each work-item's store to its slot is checked, which
// detects a region that is too small or still in use. The slot's shadows are cleared afterwards.
#ifndef SLM_DEVICE_CHECKED_SUBGROUP_H
#define SLM_DEVICE_CHECKED_SUBGROUP_H

#include "region.h"

#define SLM__SYNC_SLOTS(scratch)                                                                                \
    slm__wait_at_barrier(scratch.slm__launch_state, SLM__SITE(scratch.slm__launch_state, SLM__FAMILY_SUBGROUP), \
                         SLM__CALL_CHAIN(scratch), 0)

// Whether `scratch` is large enough for all slots. If not, a store to a slot has already reported the error.
#define SLM__HAS_SLOTS(T, scratch) \
    slm__is_valid_range(scratch.slm__base, scratch.slm__limit, 0, slm_item_count() * sizeof(T), __alignof__(T))

#define SLM__FREE_SLOT(T, scratch)                                                                               \
    slm__clear_shadows(scratch.slm__launch_state, scratch.slm__base, scratch.slm__limit, slm_item() * sizeof(T), \
                       sizeof(T))

// Resets the bytes to uninitialized and unaccessed. No other work-item may check an access to these bytes meanwhile.
SLM__NOINLINE void slm__clear_shadows(global slm__launch_state *launch, local uchar *base, uint limit, uint offset,
                                      uint bytes)
{
    for (uint byte = offset; byte < offset + bytes && byte < limit; byte++) {
        global slm__cell_shadow *const cell = slm__get_byte_shadow(launch, (uintptr_t)base + byte);
        cell->first = cell->second = 0;
        if (slm__has_subgroup_barriers(launch)) {
            global slm__cell_shadow *const inner = slm__get_inner_shadow(launch, (uintptr_t)base + byte);
            inner->first = inner->second = 0;
        }
    }
}

#endif
