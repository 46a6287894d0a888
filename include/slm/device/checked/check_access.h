// Checks an access to SLM for bounds, alignment, data races and uninitialized reads.
#ifndef SLM_DEVICE_CHECKED_CHECK_ACCESS_H
#define SLM_DEVICE_CHECKED_CHECK_ACCESS_H

#include "suppression.h"

SLM__COLD void slm__report_local_access(global slm__launch_state *launch, ulong start, uint lane_shift, ulong offset,
                                        uint bytes, ulong bounds, uint alignment)
{
    const uint limit = (uint)bounds;
    const bool out_of_bounds = offset > limit || bytes > limit - offset;
    const ulong inside_bytes =
        out_of_bounds && offset < limit && lane_shift < 31 ? (limit - offset) >> lane_shift << lane_shift : 0;
    slm__report_error(launch, out_of_bounds ? SLM__OUT_OF_BOUNDS : SLM__MISALIGNED,
                      slm__advance_lane(start, lane_shift, inside_bytes), 0, offset + inside_bytes, bounds, alignment);
    slm__count_skipped_access(launch);
}

SLM_INLINE void slm__trace_access(global slm__launch_state *launch, ulong access, uint address, uint bytes,
                                  uint alignment)
{
    if (slm__get_group_index() >= launch->traced_groups || launch->event_count > launch->event_capacity)
        return;
    const uint index = atomic_inc(&launch->event_count);
    const slm__event event = {
        access, slm__get_group_index(), address - (uint)slm__get_storage_start(launch), bytes, alignment, index};
    if (index < launch->event_capacity)
        ((global slm__event *)((global uchar *)launch + SLM__EVENTS_OFFSET))[index] = event;
}

// Reports an uninitialized read, unless a concurrent write has initialized the byte. The read is stored in `cell`, so
// that a later write detects the race.
SLM__COLD bool slm__report_uninitialized(global slm__launch_state *launch, global slm__cell_shadow *cell, ulong access,
                                         uint offset, ulong bounds)
{
    if (SLM__SUPPRESSES)
        slm__count_uninitialized_read(launch, cell, access);
    if (SLM__REWRITTEN && !slm__is_in_flight(launch, slm__load_shadow(&cell->async_access))) {
        slm__swap_async_access(cell, access);
        if (slm__is_written(slm__load_shadow(&cell->first), slm__get_start_stamp())) {
            if (SLM__SUPPRESSES)
                slm__retract_uninitialized_read(launch, cell, access);
            return false;
        }
    }
    slm__report_error(launch, SLM__UNINITIALIZED, access, 0, offset, bounds, 0);
    // A suppressed race may still cause the read, and detecting that race requires the work-group to complete.
    if (launch->first_suppressed_site == SLM__MAX_SITES)
        slm__count_error(launch);
    return true;
}

// Suppresses the uninitialized `read` if its race with the later `write` is suppressed.
SLM__COLD void slm__suppress_read(global slm__launch_state *launch, global slm__cell_shadow *cell, ulong read,
                                  ulong write, uint offset, ulong bounds)
{
    const ulong reads[] = {read, slm__load_shadow(&cell->first), slm__load_shadow(&cell->second)};
    for (uint i = 0; i < 3; i++)
        if (slm__is_race(launch, SLM__SCOPE_WORK_ITEMS, reads[i], write) &&
            (slm__is_suppressed(launch, reads[i]) || slm__is_suppressed(launch, write)))
            slm__report_error(launch, SLM__SUPPRESSED_UNINITIALIZED, reads[i], write, offset, bounds, 0);
}

// The lane_shift of a single-lane read that may include uninitialized bytes.
enum { SLM__PARTIAL_LANE_SHIFT = 30 };

// Checks an access byte by byte, starting at byte `from`. A racing access still executes, so that the kernel follows
// the same branches as when unchecked. suppression.h handles accesses at suppressed sites.
SLM__NOINLINE bool slm__check_bytes(global slm__launch_state *launch, uintptr_t address, uint bytes, ulong start,
                                    uint lane_shift, private const uchar *value, uint from, uint offset, ulong bounds)
{
    const ulong start_time = slm__get_start_stamp();
    const bool suppressed = slm__is_suppressed(launch, start), initializes = start & SLM__WRITTEN;
    bool raced = false, uninitialized = false;
    ulong same_value = 0;
    uint same_byte = 0;
    for (uint byte = from; byte < bytes; byte++) {
        global slm__cell_shadow *const cell = slm__get_byte_shadow(launch, address + byte);
        const ulong access = value ? start | SLM__VALUE_WRITE << SLM__KIND_SHIFT | value[byte]
                                   : slm__advance_lane(start, lane_shift, byte);
        ulong conflict = suppressed ? 0 : slm__record_byte(launch, address + byte, cell, access, start_time);
        if (suppressed && initializes)
            slm__set_written(cell, start_time);
        const ulong async_access = SLM__REWRITTEN ? slm__load_shadow(&cell->async_access) : 0;
        if (!suppressed && slm__has_conflict(async_access, access) && slm__is_in_flight(launch, async_access))
            conflict = async_access;
        if (initializes && slm__is_same_epoch(async_access, access) && !slm__is_async(async_access))
            slm__suppress_read(launch, cell, async_access, access, offset + byte, bounds);
        if (SLM__SUPPRESSES)
            slm__check_suppressed_races(launch, cell, access, 0, offset + byte, bounds);

        if (!conflict) {
            if (!initializes && lane_shift != SLM__PARTIAL_LANE_SHIFT &&
                !slm__is_written(slm__load_shadow(&cell->first), start_time))
                uninitialized |= slm__report_uninitialized(launch, cell, access, offset + byte, bounds);
        } else if (!slm__is_same_value(conflict, access)) {
            slm__report_error(launch, SLM__RACE, access, conflict, offset + byte, bounds,
                              slm__get_unfenced_site(launch));
            raced = true;
        } else if (!same_value) {
            same_value = conflict;
            same_byte = byte;
        }
    }
    if (raced)
        slm__count_error(launch);
    else if (same_value)
        slm__report_error(launch, SLM__SAME_VALUE, start, same_value, offset + same_byte, bounds, 0);
    return !uninitialized || launch->continues_after_errors;
}

#if SLM__FIBERS
// Returns whether a later access can race with an access recorded in `cell`. `now` is the stamp of this epoch's start.
SLM_INLINE bool slm__has_current_access(global slm__launch_state *launch, global const slm__cell_shadow *cell,
                                        ulong now)
{
    return cell->first >= now || (slm__is_async(cell->async_access) ? slm__is_in_flight(launch, cell->async_access)
                                                                    : cell->async_access >= now);
}

// Merges a split word's byte shadows into one word shadow, if no information is lost. Returns whether it merged.
SLM__NOINLINE bool slm__merge_word(global slm__launch_state *launch, uintptr_t real_address)
{
    global const slm__fiber *const fiber = slm__get_fiber();
    const uintptr_t address = slm__map_to_window(launch, real_address);
    if (*slm__get_plane(address, SLM__STATE) != SLM__SPLIT)
        return false;
    const ulong now = slm__convert_tick_to_stamp(fiber->now);
    uint written = 0;
    for (uint i = 0; i < 4; i++) {
        global slm__cell_shadow *const cell = slm__get_cell_shadow(fiber->worker, address + i);
        if (slm__has_current_access(launch, cell, now) ||
            (SLM__SUPPRESSES &&
             slm__has_current_access(launch, &slm__get_suppression_shadow(launch, cell)->accesses, now)))
            return false;
        written += slm__is_written(cell->first, slm__get_start_stamp());
    }
    if (written % 4 == 0)
        *slm__get_plane(address, SLM__STATE) = written ? fiber->start_time : 0;
    return written % 4 == 0;
}

// Records the longest prefix of an access that consists of aligned, error-free words. Returns its size in bytes.
SLM_INLINE uint slm__check_words(global slm__launch_state *launch, uintptr_t address, uint bytes, uint start, uint kind,
                                 uint lane_shift, private const uchar *value)
{
#define SLM__TRY_RECORD(count)                                                                                     \
    slm__record_words(launch, address + byte, count, slm__advance_lane(start, lane_shift, byte), kind, lane_shift, \
                      value ? value + byte : 0)
    uint byte = 0;
    while (address % 4 == 0 && byte + 4 <= bytes) {
        if (byte + 16 <= bytes && SLM__TRY_RECORD(4))
            byte += 16;
        else if (SLM__TRY_RECORD(1))
            byte += 4;
        else if (!slm__merge_word(launch, address + byte))
            break;
    }
    return byte;
}
#endif

// An access's size, lane stride and required alignment, packed into one register.
#define SLM__EXTENT(bytes, lane_shift, alignment) ((bytes) | (ulong)(lane_shift) << 32 | (ulong)(alignment) << 40)

SLM_INLINE bool slm__is_valid_range(local uchar *base, ulong bounds, ulong offset, uint bytes, uint alignment)
{
    return offset < slm__count_valid_offsets((uint)bounds, bytes) &&
           (((uintptr_t)base + offset) & (alignment - 1)) == 0;
}

SLM_INLINE bool slm__has_word_shadows(uint kind)
{
    return SLM__FIBERS && (kind == SLM__READ || kind == SLM__WRITE || kind == SLM__ATOMIC_WRITE);
}

// Returns whether the access may execute. `start` is the packed access without its work-item and epoch.
SLM_INLINE bool slm__check_slow_path(global slm__launch_state *launch, local uchar *base, ulong bounds, ulong offset,
                                     ulong extent, uint start, uint kind, private const uchar *value, ulong calls)
{
    SLM__BEGIN_FUNCTION;
    if (SLM__REWRITTEN)
        slm__get_self(launch)->calls = calls;
    if (slm__should_skip_all(launch))
        return false;
    const uint bytes = (uint)extent, lane_shift = extent >> 32 & 31, alignment = extent >> 40;
    if (!slm__is_valid_range(base, bounds, offset, bytes, alignment)) {
        slm__report_local_access(launch, start | slm__get_stamp(launch), lane_shift, offset, bytes, bounds, alignment);
        return false;
    }
    const uintptr_t address = (uintptr_t)base + offset;
    if (SLM__PROFILED)
        slm__trace_access(launch, start | slm__get_stamp(launch), address, bytes, alignment);
    uint byte = 0;
#if SLM__FIBERS
    if (slm__has_word_shadows(kind))
        byte = slm__check_words(launch, address, bytes, start, kind, lane_shift, value);
#endif
    return byte == bytes || slm__check_bytes(launch, address, bytes, start | slm__get_stamp(launch), lane_shift, value,
                                             byte, offset, bounds);
}

// Defines a check function that is specialised for one access `kind`, since constants make the check faster. These
// functions are not inlined, which keeps build times short.
#define SLM__DEFINE_CHECK(name, kind, stored)                                                                \
    SLM__NOINLINE bool name(global slm__launch_state *launch, local uchar *base, ulong bounds, ulong offset, \
                            ulong extent, uint start, private const uchar *value, ulong calls)               \
    {                                                                                                        \
        return slm__check_slow_path(launch, base, bounds, offset, extent, start, kind, stored, calls);       \
    }
SLM__DEFINE_CHECK(slm__check_read, SLM__READ, 0)
SLM__DEFINE_CHECK(slm__check_write, SLM__WRITE, value)
SLM__DEFINE_CHECK(slm__check_any_kind, SLM__GET_KIND(start), 0)

// Returns whether `bytes` bytes at `offset` may be accessed, and reports the error if not. The first byte belongs to
// lane `lane`. If `lane_bytes` is not 0, a new lane starts every `lane_bytes`. `initializes` is true for an atomic that
// initializes its cell. `value` points to the bytes that an assignment will store, or is 0.
SLM_INLINE bool slm__check_access(global slm__launch_state *launch, local uchar *base, ulong bounds, ulong offset,
                                  uint bytes, uint alignment, uint kind, bool initializes, ulong called_site, uint lane,
                                  uint lane_bytes, private const uchar *value)
{
    const uint start = SLM__MIN(lane, (uint)SLM__LAST_LANE) | SLM__GET_CALLED_SITE(called_site) << SLM__SITE_SHIFT |
                       kind << SLM__KIND_SHIFT | (initializes || (kind & SLM__WRITE) == SLM__WRITE ? SLM__WRITTEN : 0);
    const uint lane_shift = lane_bytes ? __builtin_ctz(lane_bytes) : 31;
#if SLM__FIBERS && !SLM__PROFILED && defined(__OPTIMIZE__)
    if (__builtin_constant_p(bytes) && __builtin_constant_p(kind) && slm__has_word_shadows(kind) && bytes >= 4 &&
        bytes <= 64 && !(bytes & (bytes - 1)) &&
        __builtin_expect(slm__is_valid_range(base, bounds, offset, bytes, alignment < 4 ? 4 : alignment), true) &&
        __builtin_expect(slm__record_words(launch, (uintptr_t)base + offset, bytes / 4, start, kind, lane_shift, value),
                         true))
        return true;
#endif
#define SLM__CALL_CHECK(check)                                                                   \
    check(launch, base, bounds, offset, SLM__EXTENT(bytes, lane_shift, alignment), start, value, \
          SLM__GET_CALLS(called_site))
    return kind == SLM__READ    ? SLM__CALL_CHECK(slm__check_read)
           : kind == SLM__WRITE ? SLM__CALL_CHECK(slm__check_write)
                                : SLM__CALL_CHECK(slm__check_any_kind);
}

SLM__NOINLINE void slm__mark_initialized(global slm__launch_state *launch, local uchar *start, uint bytes)
{
    for (uint byte = 0; byte < bytes; byte++)
        slm__set_written(slm__get_byte_shadow(launch, (uintptr_t)start + byte), slm__get_start_stamp());
}

#endif
