// OpenCL's asynchronous copies, in a rewritten program.
//
// Each work-item copies its partition of the elements immediately, but the shadows treat the copy as in flight until
// the wait. A wait is a barrier without a fence, at which each work-item compares its copy log with work-item 0's log.
#ifndef SLM_DEVICE_CHECKED_ASYNC_H
#define SLM_DEVICE_CHECKED_ASYNC_H

#include "instrumentation.h"

#if SLM__REWRITTEN
// Events are numbered from 1; 0 means no event.
typedef uint slm__event_number;

typedef struct {
    slm__object slm__to, slm__from;
    // A 3-lane vector is copied with its padding, which may be uninitialized.
    uint slm__elem_bytes, slm__value_bytes;
    ulong slm__called_site;
} slm__group_copy;

SLM__COLD void slm__report_copy_error(global slm__launch_state *launch, uint detail, ulong access, ulong other)
{
    slm__get_self(launch)->calls = 0;
    slm__report_error(launch, SLM__BAD_COPY, access, other, 0, 0, detail);
    slm__count_error(launch);
}

SLM_INLINE ulong slm__pack_copy(uint item, uint site)
{
    return slm__pack_progress(item, 0, site) | SLM__ASYNC_WRITE << SLM__KIND_SHIFT;
}

SLM_INLINE ulong slm__mix_hash(ulong hash, ulong value)
{
    return (hash ^ hash >> 29 ^ value) * 0x9E3779B97F4A7C15UL;
}

// Returns the number of events that were created after `event`.
SLM_INLINE uint slm__get_event_age(global slm__launch_state *launch, uint event)
{
    return slm__get_self(launch)->event_count - event;
}

SLM_INLINE bool slm__is_pending(global slm__launch_state *launch, private const slm__copy_state *state, uint event)
{
    const uint age = slm__get_event_age(launch, event);
    return age < SLM__KNOWN_EVENTS ? slm__get_self(launch)->pending_events >> age & 1
                                   : event < slm__get_self(launch)->event_count && state->old_events > 0;
}

SLM_INLINE void slm__init_copy_state(private slm__item_state *item)
{
    if (item->slm__uses_copies)
        return;
    item->slm__uses_copies = true;
    *item->slm__copies = (slm__copy_state){0};
}

// Returns the event of a copy: `input_event` if it is pending, and otherwise a new event.
SLM_INLINE uint slm__acquire_event(global slm__launch_state *launch, private slm__copy_state *state, uint input_event,
                                   uint site)
{
    if (input_event && slm__is_pending(launch, state, input_event))
        return input_event;
    if (input_event)
        slm__report_copy_error(launch, SLM__NO_SUCH_EVENT, slm__pack_copy(slm__get_item_index(), site), 0);
    const uint event = ++slm__get_self(launch)->event_count;
    if (slm__get_self(launch)->pending_events >> (SLM__KNOWN_EVENTS - 1)) {
        state->old_events++;
        state->old_site = state->sites[event % SLM__KNOWN_EVENTS];
    }
    slm__get_self(launch)->pending_events = slm__get_self(launch)->pending_events << 1 | 1;
    state->sites[event % SLM__KNOWN_EVENTS] = site;
    return event;
}

SLM_INLINE void slm__log_copy(private slm__copy_state *state, ulong hash, uint site)
{
    __private ulong *const entry = &state->log.copies[min(state->logged++, SLM__LOGGED_COPIES - 1U)];
    *entry = (slm__mix_hash(*entry, hash) & -(ulong)SLM__MAX_SITES) | site;
}

// Returns whether `earlier`, from a shadow, races with `copy`. Any work-item may be the one that copies a byte.
SLM_INLINE bool slm__is_copy_race(global slm__launch_state *launch, ulong earlier, ulong copy)
{
    return slm__has_conflict(earlier, copy) && slm__is_same_epoch(earlier, copy) &&
           (slm__count_items(launch) > 1 || slm__is_async(earlier));
}

// Checks and records one byte of a copy. As in slm__record_access(), `access` is published before the shadow is read.
SLM_INLINE void slm__check_copied_byte(global slm__launch_state *launch, uintptr_t address, ulong access, uint event,
                                       bool needs_value, uint offset, ulong bounds)
{
    global slm__cell_shadow *const cell = slm__get_byte_shadow(launch, address);
    if (access & SLM__WRITTEN)
        slm__set_written(cell, slm__get_start_stamp());
    ulong conflict = 0;
    if (!slm__is_suppressed(launch, access)) {
        const ulong async_access = slm__swap_async_access(cell, slm__encode_event(access, event));
        const ulong first = slm__load_shadow(&cell->first), second = slm__load_shadow(&cell->second);
        conflict = slm__has_conflict(async_access, access) && slm__is_in_flight(launch, async_access) ? async_access
                   : slm__is_copy_race(launch, first, access)                                         ? first
                   : slm__is_copy_race(launch, second, access)                                        ? second
                                                                                                      : 0;
    }
    if (SLM__SUPPRESSES)
        slm__check_suppressed_races(launch, cell, access, event, offset, bounds);
    if (conflict) {
        slm__report_error(launch, SLM__RACE, access, conflict, offset, bounds, slm__get_unfenced_site(launch));
        slm__count_error(launch);
    } else if (needs_value && !slm__is_written(slm__load_shadow(&cell->first), slm__get_start_stamp())) {
        slm__report_uninitialized(launch, cell, access, offset, bounds);
    }
}

// Copies this work-item's partition of the elements; `stride` applies to global memory. Returns the copy's event.
SLM__NOINLINE uint slm__copy_partition(global slm__launch_state *launch, private slm__copy_state *state,
                                       private const slm__group_copy *copy, local uchar *local_base,
                                       global uchar *global_base, bool into_local, ulong count, ulong stride,
                                       uint input_event)
{
    const uint site = SLM__GET_CALLED_SITE(copy->slm__called_site), bytes = copy->slm__elem_bytes,
               event = slm__acquire_event(launch, state, input_event, site);
    slm__log_copy(state,
                  slm__mix_hash(slm__mix_hash(slm__mix_hash(slm__mix_hash(input_event, (uintptr_t)local_base),
                                                            (uintptr_t)global_base),
                                              count),
                                stride),
                  site);

    slm__get_self(launch)->calls = SLM__GET_CALLS(copy->slm__called_site);
    __private const slm__object *const array = into_local ? &copy->slm__to : &copy->slm__from;
    __private const slm__object *const buffer = into_local ? &copy->slm__from : &copy->slm__to;
    const ulong bounds = SLM__BOUNDS(array->slm__bytes, array->slm__name);
    const ulong access =
        slm__get_stamp(launch) | site << SLM__SITE_SHIFT |
        (into_local ? SLM__ASYNC_WRITE << SLM__KIND_SHIFT | SLM__WRITTEN : SLM__ASYNC_READ << SLM__KIND_SHIFT);
    for (ulong i = slm__get_item_index(); i < count && !slm__should_skip_all(launch); i += slm__count_items(launch)) {
        local uchar *const in_array = local_base + i * bytes;
        global uchar *const in_buffer = global_base + i * stride * bytes;
        const ulong offset = (ulong)(uintptr_t)in_array - array->slm__base;
        if (!slm__is_valid_range((local uchar *)array->slm__base, bounds, offset, bytes, bytes)) {
            slm__report_local_access(launch, access, 31, offset, bytes, bounds, bytes);
            break;
        }
        const bool in_bounds = slm__check_buffer(launch, buffer, (uintptr_t)in_buffer, bytes, bytes,
                                                 into_local ? SLM__ASYNC_READ : SLM__ASYNC_WRITE,
                                                 bytes != copy->slm__value_bytes, copy->slm__called_site, 0, event);
        for (uint byte = 0; byte < bytes; byte++) {
            slm__check_copied_byte(launch, (uintptr_t)in_array + byte, access, event,
                                   !into_local && byte < copy->slm__value_bytes, offset + byte, bounds);
            if (into_local)
                in_array[byte] = in_bounds ? in_buffer[byte] : 0;
            else if (in_bounds)
                in_buffer[byte] = in_array[byte];
        }
    }
    return event;
}

#define SLM__DEFINE_GROUP_COPY(to_space, from_space, local_base, global_base, into_local)                     \
    SLM_INLINE __attribute__((__overloadable__)) uint slm__issue_group_copy(                                  \
        global slm__launch_state *launch, private slm__item_state *item, private const slm__group_copy *copy, \
        to_space volatile void *to, from_space const volatile void *from, size_t count, size_t stride,        \
        uint input_event)                                                                                     \
    {                                                                                                         \
        slm__init_copy_state(item);                                                                           \
        return slm__copy_partition(launch, item->slm__copies, copy, (local uchar *)local_base,                \
                                   (global uchar *)global_base, into_local, count, stride, input_event);      \
    }
SLM__DEFINE_GROUP_COPY(local, global, to, from, true)
SLM__DEFINE_GROUP_COPY(global, local, from, to, false)

// Completes `events`, which may contain duplicates. Work-item 0 also publishes its log.
SLM__NOINLINE void slm__complete_events(global slm__launch_state *launch, private slm__copy_state *state, int count,
                                        private const uint *events, uint site)
{
    ulong hash = 0, ended = 0;
    for (int i = 0; i < count; i++) {
        hash = slm__mix_hash(hash, events[i]);
        if (!events[i] || !slm__is_pending(launch, state, events[i]))
            slm__report_copy_error(launch, SLM__NO_SUCH_EVENT, slm__pack_progress(slm__get_item_index(), 0, site), 0);
        else if (slm__get_event_age(launch, events[i]) < SLM__KNOWN_EVENTS)
            ended |= 1UL << slm__get_event_age(launch, events[i]);
        else
            state->old_events--;
    }
    slm__get_self(launch)->pending_events &= ~ended;
    state->log.wait = upsample((uint)(hash >> 32), ++state->waits * SLM__MAX_SITES + site);
    if (slm__get_item_index() == 0)
        slm__get_copy_logs(launch)[state->waits % 2] = state->log;
}

SLM__NOINLINE void slm__compare_logs(global slm__launch_state *launch, private slm__copy_state *state, uint site)
{
    global const slm__copy_log *const first = &slm__get_copy_logs(launch)[state->waits % 2];
    const uint item = slm__get_item_index();
    // If the `wait` entries differ, work-item 0 is not at this wait, which is reported as a divergent barrier.
    if ((uint)first->wait == (uint)state->log.wait) {
        uint same = 0;
        while (same < SLM__LOGGED_COPIES && first->copies[same] == state->log.copies[same])
            same++;
        if (same < SLM__LOGGED_COPIES) {
            const ulong entry = state->log.copies[same];
            slm__report_copy_error(
                launch, SLM__UNEQUAL_COPIES,
                slm__pack_copy(entry ? item : 0, (entry ? entry : first->copies[same]) % SLM__MAX_SITES),
                slm__pack_progress(entry ? 0 : item, 0, site));
        } else if (first->wait != state->log.wait) {
            slm__report_copy_error(launch, SLM__UNEQUAL_WAITS, slm__pack_progress(item, 0, site),
                                   slm__pack_progress(0, 0, site));
        }
    }
    state->log = (slm__copy_log){0};
    state->logged = 0;
}

SLM_INLINE void slm__wait_for_copies(global slm__launch_state *launch, private slm__item_state *item, ulong calls,
                                     uint site, int count, const slm__event_number *events)
{
    slm__init_copy_state(item);
    slm__complete_events(launch, item->slm__copies, count, (private const uint *)events, site);
    slm__wait_at_barrier(launch, site, calls, 0);
    slm__compare_logs(launch, item->slm__copies, site);
}

SLM__NOINLINE void slm__report_pending_copies(global slm__launch_state *launch, private const slm__copy_state *state)
{
    const uint item = slm__get_item_index(), created = slm__get_self(launch)->event_count;
    const ulong pending = slm__get_self(launch)->pending_events;
    slm__get_self(launch)->event_count = slm__get_self(launch)->pending_events = 0;
    if (state->old_events)
        slm__report_copy_error(launch, SLM__NEVER_AWAITED, slm__pack_copy(item, state->old_site), 0);
    for (uint age = 0; age < SLM__KNOWN_EVENTS && pending >> age; age++)
        if (pending >> age & 1)
            slm__report_copy_error(launch, SLM__NEVER_AWAITED,
                                   slm__pack_copy(item, state->sites[(created - age) % SLM__KNOWN_EVENTS]), 0);
}

SLM_INLINE void slm__end_item(global slm__launch_state *launch, private const slm__item_state *item)
{
    if (item->slm__uses_copies)
        slm__report_pending_copies(launch, item->slm__copies);
}

#ifdef cl_khr_fp64
#define SLM__IS_DOUBLE3(T) SLM__SAME_TYPE(T, double3)
#else
#define SLM__IS_DOUBLE3(T) false
#endif
#ifdef cl_khr_fp16
#define SLM__IS_HALF3(T) SLM__SAME_TYPE(T, half3)
#else
#define SLM__IS_HALF3(T) false
#endif
#define SLM__HAS_THREE_LANES(T)                                                                                       \
    (SLM__SAME_TYPE(T, char3) || SLM__SAME_TYPE(T, uchar3) || SLM__SAME_TYPE(T, short3) ||                            \
     SLM__SAME_TYPE(T, ushort3) || SLM__SAME_TYPE(T, int3) || SLM__SAME_TYPE(T, uint3) || SLM__SAME_TYPE(T, long3) || \
     SLM__SAME_TYPE(T, ulong3) || SLM__SAME_TYPE(T, float3) || SLM__IS_DOUBLE3(T) || SLM__IS_HALF3(T))

#undef event_t
#undef async_work_group_copy
#undef async_work_group_strided_copy
#undef wait_group_events
#define event_t slm__event_number
#define async_work_group_strided_copy(to, from, count, stride, event)                                      \
    ({                                                                                                     \
        typedef __typeof__(*(to)) slm__T;                                                                  \
        slm__group_copy slm__copy;                                                                         \
        slm__copy.slm__elem_bytes = sizeof(slm__T);                                                        \
        slm__copy.slm__value_bytes = sizeof(slm__T) - SLM__HAS_THREE_LANES(slm__T) * sizeof(slm__T) / 4;   \
        slm__copy.slm__called_site = SLM__ACCESS_SITE(slm__shadow, SLM__FAMILY_ASYNC_COPY);                \
        slm__issue_group_copy(slm__shadow, (private slm__item_state *)slm__item, &slm__copy,               \
                              SLM__TRACE_POINTER(slm__copy.slm__to, to, true),                             \
                              SLM__TRACE_POINTER(slm__copy.slm__from, from, false), count, stride, event); \
    })
#define async_work_group_copy(to, from, count, event) async_work_group_strided_copy(to, from, count, 1, event)
#define wait_group_events(count, events)                                                \
    slm__wait_for_copies(slm__shadow, (private slm__item_state *)slm__item, slm__calls, \
                         SLM__SITE(slm__shadow, SLM__FAMILY_ASYNC_COPY), count, events)
#endif

#endif
