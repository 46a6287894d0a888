// The happens-before order of accesses to global memory.
//
// A work-item's clock is its work-group's global epoch, which a barrier that orders global memory increments, and the
// number of fences that the work-item has executed in that epoch. An atomic write releases the accesses before the last
// fence or such barrier, and any work-group that executes an atomic on that address acquires them:
//
//   group 0   sums[0] = x;  mem_fence(CLK_GLOBAL_MEM_FENCE);  atomic_inc(count);
//   group 1                                                   atomic_inc(count);  y = sums[0];
//
// Each work-group has one slm__group_order, instead of a vector clock. Every approximation adds order, so it can hide
// a race, but never reports valid synchronization.
#ifndef SLM_DEVICE_CHECKED_GLOBAL_ORDER_H
#define SLM_DEVICE_CHECKED_GLOBAL_ORDER_H

#include "shadow.h"

// An access is packed into a 64-bit record. The work-item, the global epoch and the work-group follow these fields, at
// the positions that slm__launch_state gives.
enum {
    SLM__TAG_SHIFT = SLM__SITE_BITS, // the hash of the stored value, or the event of an asynchronous copy
    SLM__MAX_TAG = 127,              // never a hash; marks an atomic
    SLM__SAME_IN_EPOCH = 1 << 21,    // all of the work-item's stores in this epoch had the tag's value
    SLM__SAME_IN_LAUNCH = 1 << 22,   // so had all stores that this record has replaced
    SLM__FENCES_SHIFT = 23,
    SLM__MAX_FENCES = 3,
    SLM__ASYNC_SHIFT = 25,
};
_Static_assert(SLM__ASYNC_SHIFT + 1 == SLM__RECORD_ITEM_SHIFT, "a record's fields must be adjacent");

#define SLM__GET_TAG(record) ((uint)((record) >> SLM__TAG_SHIFT) & SLM__MAX_TAG)
#define SLM__GET_FENCES(record) ((uint)((record) >> SLM__FENCES_SHIFT) & SLM__MAX_FENCES)
#define SLM__IS_ASYNC(record) ((record) >> SLM__ASYNC_SHIFT & 1)

// Oclgrind 21.10 does not support LLVM's instruction for trailing zeros.
SLM_INLINE uint slm__find_lowest_bit(uint bits)
{
    return SLM__FIBERS ? __builtin_ctz(bits) : 31 - clz(bits & -bits);
}

// Sets `flags` in *word, with no write if they are already set.
SLM_INLINE void slm__set_flags(global uint *word, uint flags)
{
    if (flags & ~slm__load_flags(word))
        atomic_or(word, flags);
}

SLM_INLINE uint slm__get_record_item(global slm__launch_state *launch, ulong record)
{
    return (record & ((1UL << launch->epoch_shift) - 1)) >> SLM__RECORD_ITEM_SHIFT;
}

SLM_INLINE uint slm__get_record_epoch(global slm__launch_state *launch, ulong record)
{
    return (uint)(record >> launch->epoch_shift) & launch->max_global_epoch;
}

SLM_INLINE uint slm__get_record_group(global slm__launch_state *launch, ulong record)
{
    return record >> launch->group_shift;
}

SLM__NOINLINE void slm__record_global_fence(global slm__launch_state *launch)
{
    if (!launch->page_capacity)
        return;
    const ulong clock = slm__get_clock(launch);
    slm__get_self(launch)->clock = clock + (SLM__GET_FENCES(clock) < SLM__MAX_FENCES ? 1 << SLM__FENCES_SHIFT : 0);
    slm__fence_next_barrier(launch);
}

// The rewriter passes the flags of each fence through this function.
SLM_INLINE cl_mem_fence_flags slm__record_fence(global slm__launch_state *launch, cl_mem_fence_flags flags)
{
    if (flags & CLK_GLOBAL_MEM_FENCE)
        slm__record_global_fence(launch);
    return flags;
}

SLM_INLINE global slm__group_order *slm__get_group_order(global slm__launch_state *launch, uint group)
{
    return SLM__TABLE(slm__group_order, launch, launch->group_orders_offset) + group % SLM__MAX_GROUP_ORDERS;
}

// slm__group_order.release has the epoch in its upper half, then the fence count, and the work-item or SLM__ANY_ITEM.
enum { SLM__ANY_ITEM = 0xFFFF };
#define SLM__PACK_RELEASE(epoch, fences, item) ((ulong)(epoch) << 32 | (fences) << 16 | (item))
#define SLM__GET_RELEASE_FENCES(release) ((uint)(release) >> 16)

// Returns a release that includes the accesses of both `earlier` and `later`.
SLM_INLINE ulong slm__merge_releases(ulong earlier, ulong later)
{
    const bool has_two_items = earlier >> 32 == later >> 32 && SLM__GET_RELEASE_FENCES(earlier) > 0 &&
                               SLM__GET_RELEASE_FENCES(later) > 0 && (ushort)earlier != (ushort)later;
    return max(earlier, later) | (has_two_items ? SLM__ANY_ITEM : 0);
}

// Returns a nonzero hash of the word at `address`.
#define SLM__IDENTIFY_WORD(address) ((uint)((address) / 2) | 1)

// Call this before the atomic executes, so that no other work-group can observe the atomic without its release.
SLM__NOINLINE void slm__record_atomic(global slm__launch_state *launch, uintptr_t address, bool may_write)
{
    if (!launch->page_capacity)
        return;
    global slm__group_order *const order = slm__get_group_order(launch, slm__get_group_index());
    const ulong word = address / 4;
    const uint channel = (uint)(word + word / SLM__CHANNELS * 7 + (word >> 10) * 11) % SLM__CHANNELS;
    slm__get_self(launch)->last_atomic = SLM__IDENTIFY_WORD(address);
    slm__set_flags(&launch->has_atomics, true);
    slm__set_flags(&order->acquired_channels, 1U << channel);

    const ulong clock = slm__get_clock(launch);
    const uint epoch = slm__get_record_epoch(launch, clock), fences = SLM__GET_FENCES(clock);
    const ulong release = slm__has_fenced_subgroup(launch)
                              ? SLM__PACK_RELEASE(epoch, SLM__MAX_FENCES, SLM__ANY_ITEM)
                              : SLM__PACK_RELEASE(epoch, fences, fences ? slm__get_item_index() : 0);
    if (!may_write || !release)
        return;
    for (ulong old = slm__load_shared(&order->release), merged; (merged = slm__merge_releases(old, release)) != old;)
        old = atom_cmpxchg(&order->release, old, merged);
    slm__set_flags(&launch->has_releases, true);
    slm__set_flags(&order->released_channels, 1U << channel);
    slm__set_flags(SLM__TABLE(uint, launch, launch->channels_offset) + channel,
                   slm__load_flags(&order->acquired_channels));
}

// Returns whether the calling work-group has acquired a release that includes `earlier`, an access to `address`.
SLM__NOINLINE bool slm__has_acquired(global slm__launch_state *launch, ulong earlier, uintptr_t address)
{
    global slm__group_order *const source = slm__get_group_order(launch, slm__get_record_group(launch, earlier));
    const ulong release = slm__load_shared(&source->release);
    const uint epoch = slm__get_record_epoch(launch, earlier), fences = SLM__GET_RELEASE_FENCES(release);
    // A release also includes the atomic that makes it, so the last work-group may reset a counter. A work-group always
    // acquires its own atomics, so for those the calling work-item's last atomic must be on that counter.
    const bool is_atomic = SLM__GET_TAG(earlier) == SLM__MAX_TAG && !SLM__IS_ASYNC(earlier) &&
                           (slm__get_record_group(launch, earlier) != slm__get_group_index() ||
                            slm__get_self(launch)->last_atomic == SLM__IDENTIFY_WORD(address));
    const bool is_fenced =
        is_atomic ? release && SLM__GET_FENCES(earlier) <= fences
                  : (SLM__GET_FENCES(earlier) < fences || fences == SLM__MAX_FENCES) &&
                        ((ushort)release == SLM__ANY_ITEM || (ushort)release == slm__get_record_item(launch, earlier));
    if (epoch > release >> 32 || (epoch == release >> 32 && !is_fenced))
        return false;
    // A release to a channel forwards all channels that the releasing work-group has acquired.
    const uint released = slm__load_flags(&source->released_channels);
    uint acquired = slm__load_flags(&slm__get_group_order(launch, slm__get_group_index())->acquired_channels);
    for (uint visited = 0; !(acquired & released) && visited != acquired;) {
        const uint channel = slm__find_lowest_bit(acquired & ~visited);
        visited |= 1U << channel;
        acquired |= slm__load_flags(SLM__TABLE(uint, launch, launch->channels_offset) + channel);
    }
    return acquired & released;
}

// Returns whether the calling work-item has waited for the copy with this tag. Later events have no distinct tags.
SLM_INLINE bool slm__has_awaited_copy(global slm__launch_state *launch, uint event)
{
    const uint count = slm__get_self(launch)->event_count, age = count - event;
    return event == SLM__MAX_TAG ||
           (event <= count && (age >= SLM__KNOWN_EVENTS || !(slm__get_self(launch)->pending_events >> age & 1)));
}

// Returns whether `earlier` happens before `record`, which is the calling work-item's access to `address`.
SLM_INLINE bool slm__is_ordered(global slm__launch_state *launch, ulong earlier, ulong record, uintptr_t address)
{
    const ulong difference = earlier ^ record;
    if (difference >> launch->group_shift == 0) {
        if (SLM__IS_ASYNC(earlier))
            return slm__has_awaited_copy(launch, SLM__GET_TAG(earlier));
        // Any work-item may execute an asynchronous copy, so only a barrier orders earlier accesses before it.
        if (difference >> launch->epoch_shift || difference >> SLM__ASYNC_SHIFT == 0 || slm__count_items(launch) == 1 ||
            slm__get_record_epoch(launch, record) == launch->max_global_epoch ||
            (slm__has_fenced_subgroup(launch) &&
             slm__is_same_subgroup(launch, slm__pack_stamp(0, slm__get_record_item(launch, earlier)))))
            return true;
    }
    return slm__load_flags(&launch->has_releases) && slm__has_acquired(launch, earlier, address);
}

#endif
