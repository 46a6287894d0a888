// Suppressed data races. An access at a suppressed site is never recorded in a byte's main shadow, where it could
// displace an access that is part of another race. It is recorded in a second shadow, whose races have a separate
// diagnostic kind, so that the host can count them and identify unused suppressions.
#ifndef SLM_DEVICE_CHECKED_SUPPRESSION_H
#define SLM_DEVICE_CHECKED_SUPPRESSION_H

#include "shadow.h"

SLM_INLINE global slm__suppression_shadow *slm__get_suppression_shadow(global slm__launch_state *launch,
                                                                       global slm__cell_shadow *cell)
{
    return SLM__SUPPRESSION_SHADOW(launch, slm__get_shadow_base(launch), cell);
}

// Counts `read` once per uninitialized byte and epoch. A site has an error unless all its counted reads are retracted.
SLM_INLINE void slm__count_uninitialized_read(global slm__launch_state *launch, global slm__cell_shadow *cell,
                                              ulong read)
{
    global ulong *const counted = &slm__get_suppression_shadow(launch, cell)->uninitialized_read;
    const ulong earlier = slm__load_shadow(counted);
    if (!slm__is_same_epoch(earlier, read) && slm__cmpxchg_shadow(counted, earlier, read) == earlier)
        atomic_inc(SLM__TABLE(uint, launch, SLM__UNINITIALIZED_COUNTS_OFFSET) + SLM__GET_SITE(read));
}

SLM_INLINE void slm__retract_uninitialized_read(global slm__launch_state *launch, global slm__cell_shadow *cell,
                                                ulong read)
{
    global ulong *const counted = &slm__get_suppression_shadow(launch, cell)->uninitialized_read;
    if (slm__load_shadow(counted) == read && slm__cmpxchg_shadow(counted, read, 0) == read)
        atomic_dec(SLM__TABLE(uint, launch, SLM__UNINITIALIZED_COUNTS_OFFSET) + SLM__GET_SITE(read));
}

// Records the races of `access` with the accesses in `cell`, as one diagnostic per suppressed site.
SLM__NOINLINE void slm__record_suppressed_races(global slm__launch_state *launch, global slm__cell_shadow *cell,
                                                ulong access, uint offset, ulong bounds)
{
    const ulong earlier[] = {slm__load_shadow(&cell->first), slm__load_shadow(&cell->second),
                             slm__load_shadow(&cell->async_access)};
    for (uint i = 0; i < 3; i++) {
        const bool races = i < 2 ? slm__is_race(launch, SLM__SCOPE_WORK_ITEMS, earlier[i], access)
                                 : slm__has_conflict(earlier[i], access) && slm__is_in_flight(launch, earlier[i]);
        if (races && slm__is_suppressed(launch, access))
            slm__report_error(launch, SLM__SUPPRESSED_RACE, access, earlier[i], offset, bounds, 0);
        if (races && slm__is_suppressed(launch, earlier[i]))
            slm__report_error(launch, SLM__SUPPRESSED_RACE, earlier[i], access, offset, bounds, 0);
    }
}

// Call this after updating the byte's main shadow `cell`. `event` is an asynchronous copy's event number, or 0.
SLM__NOINLINE void slm__check_suppressed_races(global slm__launch_state *launch, global slm__cell_shadow *cell,
                                               ulong access, uint event, uint offset, ulong bounds)
{
    global slm__suppression_shadow *const shadow = slm__get_suppression_shadow(launch, cell);
    const bool suppressed = slm__is_suppressed(launch, access);
    if (suppressed && !event)
        slm__record_access(launch, SLM__SCOPE_WORK_ITEMS, &shadow->accesses, access, slm__get_start_stamp());
    slm__record_suppressed_races(launch, &shadow->accesses, access, offset, bounds);
    if (suppressed)
        slm__record_suppressed_races(launch, cell, access, offset, bounds);
    if (suppressed && event)
        slm__swap_async_access(&shadow->accesses, slm__encode_event(access, event));

    const ulong read = slm__load_shadow(&shadow->uninitialized_read);
    if (access & SLM__WRITTEN && slm__is_race(launch, SLM__SCOPE_WORK_ITEMS, read, access) &&
        (suppressed || slm__is_suppressed(launch, read)))
        slm__retract_uninitialized_read(launch, cell, read);
}

#endif
