// Byte shadows: each access is checked against earlier accesses, and recorded. records.h defines the terms.
#ifndef SLM_DEVICE_CHECKED_SHADOW_H
#define SLM_DEVICE_CHECKED_SHADOW_H

#include "builtins.h"

// Reports an error of the work-item's current access to SLM.
SLM__COLD void slm__report_error(global slm__launch_state *launch, uint kind, ulong access, ulong other, ulong offset,
                                 ulong bounds, uint detail)
{
    const slm__diagnostic diagnostic = {.access = access,
                                        .other = other,
                                        .calls =
                                            kind < SLM__SUPPRESSED_UNINITIALIZED ? slm__get_self(launch)->calls : 0,
                                        .offset = offset,
                                        .region_bytes = (uint)bounds,
                                        .kind = kind,
                                        .group = slm__get_group_index(),
                                        .name = bounds >> 32,
                                        .detail = detail};
    slm__add_diagnostic(launch, &diagnostic);
}

SLM_INLINE bool slm__is_same_epoch(ulong a, ulong b)
{
    return (a ^ b) >> SLM__EPOCH_SHIFT == 0;
}

SLM_INLINE bool slm__is_same_stamp(ulong a, ulong b)
{
    return (a ^ b) >> SLM__ITEM_SHIFT == 0;
}

SLM_INLINE bool slm__has_conflict(ulong a, ulong b)
{
    return (SLM__GET_KIND(a | b) & SLM__WRITE) == SLM__WRITE;
}

SLM_INLINE bool slm__is_async(ulong access)
{
    return SLM__GET_KIND(access) == SLM__ASYNC_READ || SLM__GET_KIND(access) == SLM__ASYNC_WRITE;
}

// The scope within which a shadow detects races. A sub-group barrier orders only that sub-group's work-items, which one
// shadow of two accesses cannot represent. In a kernel with such barriers, a byte therefore has two shadows. The outer
// shadow treats a sub-group as one work-item. The inner shadow compares only work-items of the same sub-group, and
// sub-group barriers end its epochs.
enum { SLM__SCOPE_WORK_ITEMS, SLM__AMONG_SUBGROUPS, SLM__INSIDE_SUBGROUP };

// For a kernel with sub-group barriers the host doubles the window, so the shadows half a window away are unused.
SLM_INLINE global slm__cell_shadow *slm__get_inner_shadow(global slm__launch_state *launch, uintptr_t address)
{
    return slm__get_byte_shadow(launch, address + launch->window_bytes / 2);
}

// Returns whether no barrier separates `earlier` from `access`, which is the calling work-item's access.
SLM_INLINE bool slm__is_current(global slm__launch_state *launch, uint scope, ulong earlier, ulong access)
{
    return slm__is_same_epoch(earlier, access) &&
           (scope != SLM__INSIDE_SUBGROUP || slm__is_same_subgroup(launch, earlier));
}

SLM_INLINE bool slm__is_same_owner(global slm__launch_state *launch, uint scope, ulong earlier, ulong access)
{
    return scope == SLM__AMONG_SUBGROUPS ? slm__is_same_epoch(earlier, access) && slm__is_same_subgroup(launch, earlier)
                                         : slm__is_same_stamp(earlier, access);
}

// An asynchronous copy also races with the work-item that started it.
SLM_INLINE bool slm__is_race(global slm__launch_state *launch, uint scope, ulong earlier, ulong access)
{
    return slm__has_conflict(earlier, access) && slm__is_current(launch, scope, earlier, access) &&
           (!slm__is_same_owner(launch, scope, earlier, access) || slm__is_async(earlier));
}

SLM_INLINE bool slm__is_same_value(ulong a, ulong b)
{
    return SLM__GET_KIND(a & b) == SLM__VALUE_WRITE && SLM__GET_LANE(a) == SLM__GET_LANE(b);
}

SLM_INLINE bool slm__is_suppressed(global slm__launch_state *launch, ulong access)
{
    return SLM__REWRITTEN && SLM__GET_SITE(access) >= launch->first_suppressed_site;
}

// async_work_group_copy numbers its events from 1. In a shadow, a copy's work-item and lane fields hold its event. A
// work-item has a pending bit for each of its last SLM__KNOWN_EVENTS events, with the newest in bit 0.
enum { SLM__KNOWN_EVENTS = 64, SLM__EVENT_NUMBERS = SLM__MAX_ITEMS * (SLM__LAST_LANE + 1) };

SLM_INLINE ulong slm__encode_event(ulong access, uint event)
{
    const ulong item_bits = (ulong)(SLM__MAX_ITEMS - 1) << SLM__ITEM_SHIFT;
    return (access & ~item_bits) | ((ulong)(event / (SLM__LAST_LANE + 1)) << SLM__ITEM_SHIFT & item_bits) |
           event % (SLM__LAST_LANE + 1);
}

// Returns whether `async_access` is a copy that this work-item has not waited for, or has not yet reached.
SLM_INLINE bool slm__is_in_flight(global slm__launch_state *launch, ulong async_access)
{
    if (!SLM__REWRITTEN || !slm__is_async(async_access) || async_access < slm__get_start_stamp())
        return false;
    const uint event = SLM__GET_ITEM(async_access) * (SLM__LAST_LANE + 1) + SLM__GET_LANE(async_access);
    const uint age = (slm__get_self(launch)->event_count - event) % SLM__EVENT_NUMBERS;
    return age < SLM__KNOWN_EVENTS
               ? slm__get_self(launch)->pending_events >> age & 1
               : age > SLM__EVENT_NUMBERS / 2 && slm__is_same_epoch(async_access, slm__get_stamp(launch));
}

// cell->first has the bit SLM__WRITTEN if the byte is initialized. A shadow below `start_time` is stale.
SLM_INLINE bool slm__is_written(ulong first, ulong start_time)
{
    return first >= start_time && first & SLM__WRITTEN;
}

SLM_INLINE void slm__set_written(global slm__cell_shadow *cell, ulong start_time)
{
    for (ulong first = slm__load_shadow(&cell->first), seen;
         (seen = slm__cmpxchg_shadow(&cell->first, first, max(first, start_time) | SLM__WRITTEN)) != first;)
        first = seen;
}

// Stores `access` in cell->async_access, and returns the previous value.
SLM_INLINE ulong slm__swap_async_access(global slm__cell_shadow *cell, ulong access)
{
    ulong async_access = slm__load_shadow(&cell->async_access);
    for (ulong seen; (seen = slm__cmpxchg_shadow(&cell->async_access, async_access, access)) != async_access;)
        async_access = seen;
    return async_access;
}

SLM_INLINE ulong slm__strip_value(ulong access)
{
    const ulong value_bits = (SLM__VALUE_WRITE - SLM__WRITE) << SLM__KIND_SHIFT | SLM__LAST_LANE;
    return SLM__GET_KIND(access) == SLM__VALUE_WRITE ? access & ~value_bits : access;
}

// An atomic read conflicts only with non-atomic writes, which conflict with every access, so any other access subsumes
// an atomic read.
SLM_INLINE bool slm__is_atomic_read(ulong access)
{
    return SLM__GET_KIND(access) == SLM__ATOMIC_READ;
}

// Records an access that `first` does not subsume. One work-item fills both slots if it both reads a byte and updates
// it atomically. Another work-item's atomic read, which races with neither, is then stored in cell->async_access.
SLM_INLINE void slm__record_second_access(global slm__launch_state *launch, uint scope, global slm__cell_shadow *cell,
                                          ulong first, ulong access)
{
    const ulong second = slm__load_shadow(&cell->second);
    const bool is_free = !slm__is_current(launch, scope, second, access), replaces = slm__is_atomic_read(second);
    if (is_free || replaces)
        slm__cmpxchg_shadow(&cell->second, second, access);
    const ulong retained = replaces ? access : second, displaced = replaces ? second : access;
    if (!is_free && slm__is_atomic_read(displaced) && slm__has_conflict(first, retained) &&
        !slm__is_in_flight(launch, slm__load_shadow(&cell->async_access)))
        slm__swap_async_access(cell, displaced);
}

// Records `access` in `cell`. Returns an earlier access that races with it, or 0; a same-value write is returned only
// if there is no other race. `access` has the bit SLM__WRITTEN if it initializes the byte.
//
// Each work-item publishes its access before reading the shadow, so of two racing work-items, at least one observes the
// other.
SLM_INLINE ulong slm__record_access(global slm__launch_state *launch, uint scope, global slm__cell_shadow *cell,
                                    ulong access, ulong start_time)
{
    const uint kind = SLM__GET_KIND(access);
    const bool stores = (kind & SLM__WRITE) == SLM__WRITE, outranks_atomic_reads = !stores && kind != SLM__ATOMIC_READ;
    // `other` is the access that cell->first does not hold: `access`, or the atomic read that it displaced.
    ulong first = slm__load_shadow(&cell->first), other = access;
    for (bool is_old; (is_old = !slm__is_current(launch, scope, first, access)) ||
                      (outranks_atomic_reads && slm__is_atomic_read(first));) {
        const ulong newest = access | (first >= start_time ? first & SLM__WRITTEN : 0);
        const ulong seen = slm__cmpxchg_shadow(&cell->first, first, newest);
        if (seen == first && is_old)
            return 0;
        other = seen == first ? first : access;
        first = seen == first ? newest : seen;
    }
    if (access & ~first & SLM__WRITTEN)
        slm__set_written(cell, start_time);
    if (slm__is_race(launch, scope, first, access) && !slm__is_same_value(first, access))
        return first;

    const bool same_item = slm__is_same_owner(launch, scope, other == access ? first : other, access);
    if (same_item && (stores || SLM__GET_KIND(first) == SLM__VALUE_WRITE)) {
        // After any access but an identical assignment, a race with this work-item is not a same-value race.
        if (!slm__is_same_value(first, access)) {
            access = slm__strip_value(access);
            slm__cmpxchg_shadow(&cell->first, first | SLM__WRITTEN, stores ? access : slm__strip_value(first));
        }
    } else if (!same_item || (SLM__GET_KIND(first) | SLM__GET_KIND(other)) != SLM__GET_KIND(first)) {
        slm__record_second_access(launch, scope, cell, first, other);
        first = slm__load_shadow(&cell->first);
        if (slm__is_race(launch, scope, first, access) && !slm__is_same_value(first, access))
            return first;
    }
    const ulong second = slm__load_shadow(&cell->second),
                async_access = stores ? slm__load_shadow(&cell->async_access) : 0;
    return slm__is_race(launch, scope, second, access)  ? second
           : slm__is_race(launch, scope, first, access) ? first
           : slm__is_atomic_read(async_access) && slm__is_race(launch, scope, async_access, access) &&
                   !slm__is_suppressed(launch, async_access)
               ? async_access
               : 0;
}

// Calls slm__record_access() for each shadow of the byte at `address`. `cell` is its main shadow.
SLM_INLINE ulong slm__record_byte(global slm__launch_state *launch, uintptr_t address, global slm__cell_shadow *cell,
                                  ulong access, ulong start_time)
{
    if (!slm__has_subgroup_barriers(launch))
        return slm__record_access(launch, SLM__SCOPE_WORK_ITEMS, cell, access, start_time);
    const ulong outer = slm__record_access(launch, SLM__AMONG_SUBGROUPS, cell, access, start_time);
    const ulong inner = slm__record_access(launch, SLM__INSIDE_SUBGROUP, slm__get_inner_shadow(launch, address),
                                           slm__add_subgroup_epoch(launch, access), start_time);
    return !outer || (inner && slm__is_same_value(outer, access)) ? inner : outer;
}

#endif
