// Word shadows, the fast path of fibers. They represent only error-free states: an initialized word that, in this
// epoch, one work-item has accessed, or all have only read, or all have only updated atomically. Any other word is
// split into byte shadows, which shadow.h checks.
//
// A word's shadow is a uint in each of four planes, so that a vector's shadows are a vector too:
//
//   state            the tick of the first access in the word's last epoch, and the word's use
//   location         the site and lane of that access
//   pair             for a shared word, the low halves of the ticks of the first two work-items that accessed it
//   second location  the site and lane of the second access
#ifndef SLM_DEVICE_CHECKED_WORD_SHADOW_H
#define SLM_DEVICE_CHECKED_WORD_SHADOW_H

#include "fibers.h"

enum { SLM__STATE = 1, SLM__LOCATION, SLM__PAIR, SLM__SECOND_LOCATION };

// A word's use is SLM__READ, SLM__ATOMIC_WRITE, SLM__WRITE, or a value of this enum. A shared word's state omits the
// work-item, so one comparison accepts most reads. An SLM__ASSIGNED word's value is read from SLM.
enum { SLM__SHARED_READ = 0, SLM__ASSIGNED = 4, SLM__SHARED_UPDATE = 5, SLM__USES = 1 << SLM__TICK_ITEM_SHIFT };
#define SLM__SPLIT UINT_MAX

SLM_INLINE global uint *slm__get_plane(uintptr_t address, uint plane)
{
    return (global uint *)((global uchar *)address + plane * SLM__PLANE_BYTES);
}

// `count` is a constant: 1, 2, 4, 8 or 16. Each ACTION compiles to one or two vector instructions.
#define SLM__BY_COUNT(count, ACTION)       \
    switch (count) {                       \
    case 2:                                \
        ACTION(uint2, s01);                \
        break;                             \
    case 4:                                \
        ACTION(uint4, s0123);              \
        break;                             \
    case 8:                                \
        ACTION(uint8, lo);                 \
        break;                             \
    case 16:                               \
        ACTION(uint16, s0123456789abcdef); \
        break;                             \
    }
#define SLM__WORDS(T, words) \
    (((global struct __attribute__((__packed__, __may_alias__)) { T slm__all; } *)(words))->slm__all)

#if __has_builtin(__builtin_reduce_or)
#define SLM__ANY(comparison) __builtin_reduce_or(comparison)
#else
#define SLM__ANY(comparison) any((comparison) != 0)
#endif

SLM_INLINE bool slm__are_all_equal(global uint *words, uint count, uint value)
{
#define SLM__ALL_EQUAL(T, lanes) return !SLM__ANY(SLM__WORDS(T, words) ^ value)
    SLM__BY_COUNT(count, SLM__ALL_EQUAL)
    return *words == value;
}

// Returns whether all `count` words are in [first, end).
SLM_INLINE bool slm__are_all_in_range(global uint *words, uint count, uint first, uint end)
{
#define SLM__ALL_BETWEEN(T, lanes) return !SLM__ANY(SLM__WORDS(T, words) - first >= end - first)
    SLM__BY_COUNT(count, SLM__ALL_BETWEEN)
    return *words < end && *words >= first;
}

SLM_INLINE void slm__set_words(global uint *words, uint count, const uint16 *values)
{
#define SLM__SET(T, lanes) SLM__WORDS(T, words) = values->lanes
    SLM__BY_COUNT(count, SLM__SET)
    if (count == 1)
        *words = values->s0;
}

SLM_INLINE void slm__fill_plane(uintptr_t address, uint plane, uint count, uint value)
{
    const uint16 values = value;
    slm__set_words(slm__get_plane(address, plane), count, &values);
}

SLM_INLINE void slm__set_locations(uintptr_t address, uint plane, uint count, uint start, uint lane_shift)
{
    const uint16 steps = (uint16)(0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60) >> lane_shift,
                 max_step = SLM__LAST_LANE - SLM__GET_LANE(start);
    const uint16 locations = start % (1 << SLM__WRITTEN_SHIFT) + SLM__MIN(steps, max_step);
    slm__set_words(slm__get_plane(address, plane), count, &locations);
}

SLM_INLINE bool slm__has_value(uintptr_t address, uint count, private const uchar *value)
{
    bool same = true;
    for (uint byte = 0; byte < 4 * count; byte++)
        same &= ((local const uchar *)address)[byte] == value[byte];
    return same;
}

// Records an error-free access to `count` words, if no word was accessed in this epoch or all have the same state.
// Otherwise returns false and changes nothing. `start` is the packed access without its stamp.
SLM_INLINE bool slm__record_words(global slm__launch_state *launch, uintptr_t real_address, uint count, uint start,
                                  uint kind, uint lane_shift, private const uchar *value)
{
    global const slm__fiber *const fiber = slm__get_fiber();
    const uintptr_t address = slm__map_to_window(launch, real_address);
    global uint *const states = slm__get_plane(address, SLM__STATE);
    const bool stores = kind == SLM__WRITE;
    const uint now = fiber->now, shared = now | (kind == SLM__READ ? SLM__SHARED_READ : SLM__SHARED_UPDATE);
    if (!stores && __builtin_expect_with_probability(slm__are_all_equal(states, count, shared), true, 0.7))
        return true;
    if (__builtin_expect(SLM__REWRITTEN && SLM__GET_SITE(start) >= fiber->first_suppressed_site, false))
        return false;

    const uint state = *states, tick = fiber->tick;
    if (__builtin_expect(slm__are_all_in_range(states, count, stores ? 0 : fiber->start_time, now), true)) {
        slm__fill_plane(address, SLM__STATE, count, tick | (value ? SLM__ASSIGNED : kind));
        slm__set_locations(address, SLM__LOCATION, count, start, lane_shift);
        return true;
    }
    if (__builtin_expect(!slm__are_all_equal(states, count, state), false))
        return false;

    if (stores && (state | 2) == (tick | SLM__WRITE)) {
        slm__fill_plane(address, SLM__STATE, count, tick | SLM__WRITE);
        slm__set_locations(address, SLM__LOCATION, count, start, lane_shift);
        return true;
    }
    if (state == (tick | SLM__ASSIGNED)) {
        if (!value || !slm__has_value(real_address, count, value))
            slm__fill_plane(address, SLM__STATE, count, tick | SLM__WRITE);
        if (stores)
            slm__set_locations(address, SLM__LOCATION, count, start, lane_shift);
        return true;
    }
    if (state == (tick | kind) || state == (tick | SLM__WRITE))
        return true;
    if (stores || (state & (-SLM__ONE_EPOCH | (SLM__USES - 1))) != (now | kind))
        return false;
    slm__fill_plane(address, SLM__STATE, count, shared);
    slm__fill_plane(address, SLM__PAIR, count, (ushort)state | tick << SLM__TICK_EPOCH_SHIFT);
    slm__set_locations(address, SLM__SECOND_LOCATION, count, start, lane_shift);
    return true;
}

SLM_INLINE global slm__cell_shadow *slm__get_cell_shadow(global slm__worker *worker, uintptr_t address)
{
    return (global slm__cell_shadow *)((uintptr_t)worker + SLM__BYTE_SHADOWS_OFFSET) +
           (address - slm__get_storage(worker));
}

// Expands a word's shadow into four equivalent byte shadows.
SLM__NOINLINE void slm__split_word(global slm__launch_state *launch, uintptr_t real_address)
{
    global const slm__fiber *const fiber = slm__get_fiber();
    const uintptr_t address = slm__map_to_window(launch, real_address);
    const uint state = *slm__get_plane(address, SLM__STATE), use = state % SLM__USES;
    ulong first = state >= fiber->start_time ? slm__get_start_stamp() | SLM__WRITTEN : 0, second = 0;
    if (state >= fiber->now) {
        const bool shared = use == SLM__SHARED_READ || use == SLM__SHARED_UPDATE;
        const uint kind = use == SLM__SHARED_READ     ? SLM__READ
                          : use == SLM__SHARED_UPDATE ? SLM__ATOMIC_WRITE
                          : use == SLM__ASSIGNED      ? SLM__VALUE_WRITE
                                                      : use;
        const uint pair = shared ? *slm__get_plane(address, SLM__PAIR) : state;
        first = slm__convert_tick_to_stamp(fiber->now | (ushort)pair) | kind << SLM__KIND_SHIFT | SLM__WRITTEN |
                *slm__get_plane(address, SLM__LOCATION);
        if (shared)
            second = slm__convert_tick_to_stamp(fiber->now | pair >> SLM__TICK_EPOCH_SHIFT) | kind << SLM__KIND_SHIFT |
                     *slm__get_plane(address, SLM__SECOND_LOCATION);
    }
    SLM_UNROLLED_FOR(i, 4) {
        const uint value = SLM__GET_KIND(first) == SLM__VALUE_WRITE ? ((local const uchar *)real_address)[i] : 0;
        slm__get_cell_shadow(fiber->worker, address)[i] = (slm__cell_shadow){first | value, second, 0};
    }
    *slm__get_plane(address, SLM__STATE) = SLM__SPLIT;
}

SLM_INLINE global slm__cell_shadow *slm__get_byte_shadow(global slm__launch_state *launch, uintptr_t real_address)
{
    const uintptr_t address = slm__map_to_window(launch, real_address);
    if (*slm__get_plane(address & -4L, SLM__STATE) != SLM__SPLIT)
        slm__split_word(launch, real_address & -4L);
    return slm__get_cell_shadow(slm__get_fiber()->worker, address);
}

// Epochs increase across work-groups and launches, so that no shadow needs clearing. This restarts the numbering
// between two epochs, before it overflows. The shadows retain only the work-group's initialized bytes and asynchronous
// copies.
SLM__COLD void slm__restart_epochs(global slm__worker *worker)
{
    const ulong start_time = slm__convert_tick_to_stamp(worker->start_time),
                new_start_time = slm__convert_tick_to_stamp(SLM__ONE_EPOCH);
    const uintptr_t storage = slm__get_storage(worker);
    for (uintptr_t address = storage; address < storage + worker->used_bytes; address += 4) {
        global uint *const state = slm__get_plane(address, SLM__STATE);
        for (uint i = 0; i < 4; i++) {
            global slm__suppression_shadow *const shadow = SLM__SUPPRESSION_SHADOW(
                worker->launch, slm__get_cell_shadow(worker, storage), slm__get_cell_shadow(worker, address + i));
            // An earlier launch may have used this shadow. Reading first avoids committing an unused page.
            if (shadow->accesses.first | shadow->accesses.async_access | shadow->uninitialized_read)
                *shadow = (slm__suppression_shadow){};
        }
        if (*state != SLM__SPLIT) {
            *state = *state >= worker->start_time ? SLM__ONE_EPOCH : 0;
            continue;
        }
        for (uint i = 0; i < 4; i++) {
            global slm__cell_shadow *const cell = slm__get_cell_shadow(worker, address + i);
            cell->first = cell->first >= start_time ? new_start_time | (cell->first & SLM__WRITTEN) : 0;
            cell->second = 0;
            cell->async_access =
                cell->async_access >= start_time ? new_start_time | cell->async_access % (1UL << SLM__EPOCH_SHIFT) : 0;
        }
    }
    worker->start_time = worker->now = SLM__ONE_EPOCH;
}

#endif
