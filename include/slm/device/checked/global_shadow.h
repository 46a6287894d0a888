// Shadows of global memory, which detect data races within and between work-groups.
//
// The host assigns a position to each byte that the kernel may write; aliases of a byte have the same position. An
// access is divided into aligned granules of 1, 2, 4, 8 or 16 bytes, and each granule has a record in one plane:
//
//   plane = kind of access, granule size, slot
//
// A plane's pages are allocated on first use, so a kernel that only stores floats uses one plane, with 2 bytes for each
// byte. A mask for each chunk of positions lists the planes that an access must compare itself with.
//
// Two slots suffice for any number of accesses of one kind: they hold two work-groups if possible, and otherwise two
// work-items of the last epoch. A third slot holds an access at a suppressed site. Each work-item publishes its record
// before it reads the other planes, so of two racing work-items, at least one observes the other.
#ifndef SLM_DEVICE_CHECKED_GLOBAL_SHADOW_H
#define SLM_DEVICE_CHECKED_GLOBAL_SHADOW_H

#include "global_order.h"
#include "object.h"

// An access to global or constant memory.
typedef struct {
    slm__object object;
    uintptr_t address;
    ulong called_site;
    __private const uchar *value; // the bytes that an assignment will store, or 0
    uint bytes, alignment;
    uchar kind;
    uchar event;      // the event of an asynchronous copy, at most SLM__MAX_TAG
    bool initializes; // the result does not depend on whether the bytes are initialized
} slm__buffer_access;

// A chunk's mask has this bit if the first slot's plane has a page in the chunk. Above these bits, it has one for each
// kind that uses another slot.
#define SLM__PLANE_BIT(kind, shift) (1U << (4 * (shift) + (kind)))
#define SLM__OTHER_SLOTS_BIT(kind) SLM__PLANE_BIT(kind, SLM__GRANULE_SIZES)
enum { SLM__SUPPRESSED_SLOT = 2 };

// Returns the bits of a chunk's mask for all kinds that conflict with `kind`.
SLM_INLINE uint slm__get_conflicting_planes(uint kind)
{
    uint kinds = 0;
    SLM_UNROLLED_FOR(other, SLM__ACCESS_KINDS)
        kinds |= ((kind | other) == SLM__WRITE) << other;
    return kinds * 0x111111;
}

SLM_INLINE global uint *slm__get_chunk_mask(global slm__launch_state *launch, ulong position)
{
    return SLM__TABLE(uint, launch, launch->chunk_masks_offset) + position / SLM__CHUNK_BYTES;
}

// Returns the index in the page table.
SLM_INLINE ulong slm__get_page_key(global slm__launch_state *launch, uint kind, uint slot, uint shift, ulong position)
{
    return launch->plane_keys[slot][kind][shift] + (position >> shift) / SLM__PAGE_RECORDS;
}

SLM_INLINE uint slm__find_page(global slm__launch_state *launch, uint kind, uint slot, uint shift, ulong position)
{
    return slm__load_flags(SLM__TABLE(uint, launch, launch->page_table_offset) +
                           slm__get_page_key(launch, kind, slot, shift, position));
}

// A page is identified by the index of its first record. Page 0 stands for all unallocated pages, and remains empty.
SLM_INLINE global ulong *slm__get_cell(global slm__launch_state *launch, uint page, uint shift, ulong position)
{
    return SLM__TABLE(ulong, launch, launch->pages_offset) + page + (position >> shift) % SLM__PAGE_RECORDS;
}

SLM_INLINE ulong slm__load_record(global slm__launch_state *launch, uint kind, uint slot, uint shift, ulong position)
{
    return slm__load_shared(
        slm__get_cell(launch, slm__find_page(launch, kind, slot, shift, position), shift, position));
}

// Returns the page for `position`, and allocates it if necessary. Returns 0 if no page is left.
SLM__NOINLINE uint slm__acquire_page(global slm__launch_state *launch, uint kind, uint slot, uint shift, ulong position)
{
    const ulong key = slm__get_page_key(launch, kind, slot, shift, position);
    global uint *const entry = SLM__TABLE(uint, launch, launch->page_table_offset) + key;
    const uint existing = slm__load_flags(entry);
    if (existing || slm__load_flags(&launch->unchecked) & SLM__UNCHECKED_RACES)
        return existing;
    const uint page = slm__allocate_page(launch, key) * SLM__PAGE_STRIDE;
    if (!page) {
        slm__mark_unchecked(launch, SLM__UNCHECKED_RACES);
        return 0;
    }
    slm__set_flags(slm__get_chunk_mask(launch, position),
                   SLM__PLANE_BIT(kind, shift) | (slot ? SLM__OTHER_SLOTS_BIT(kind) : 0));
    const uint winner = atomic_cmpxchg(entry, 0, page);
    return winner ? winner : page;
}

SLM_INLINE bool slm__is_suppressed_record(global slm__launch_state *launch, ulong record)
{
    return SLM__SUPPRESSES && slm__is_suppressed(launch, record % SLM__MAX_SITES << SLM__SITE_SHIFT);
}

// Returns `record` as it replaces `earlier`, without the flags that the value of `earlier` contradicts.
SLM_INLINE ulong slm__inherit_value_flags(ulong earlier, ulong record)
{
    if (!earlier)
        return record;
    const uint flags = SLM__SAME_IN_LAUNCH | ((earlier ^ record) >> SLM__ASYNC_SHIFT ? 0 : SLM__SAME_IN_EPOCH);
    return record & ~(flags & (SLM__GET_TAG(earlier) == SLM__GET_TAG(record) ? ~earlier : ~0UL));
}

// Stores `record` in the first slot that is empty, or whose access it subsumes.
SLM_INLINE void slm__insert_record(global slm__launch_state *launch, uint kind, uint shift, ulong position,
                                   uintptr_t address, ulong record, bool is_suppressed)
{
    ulong first = 0;
    for (uint slot = is_suppressed ? SLM__SUPPRESSED_SLOT : 0; slot < SLM__SUPPRESSED_SLOT + is_suppressed;) {
        uint page = slm__find_page(launch, kind, slot, shift, position);
        if (!page && !(page = slm__acquire_page(launch, kind, slot, shift, position)))
            return;
        global ulong *const cell = slm__get_cell(launch, page, shift, position);
        const ulong earlier = slm__load_shared(cell);
        const bool subsumes = !earlier || slm__is_ordered(launch, earlier, record, address);
        const bool adds_group =
            slot == 1 && (earlier ^ first) >> launch->group_shift == 0 && (record ^ first) >> launch->group_shift != 0;
        if (!subsumes && !adds_group) {
            first = earlier;
            slot++;
            continue;
        }
        const ulong inserted = subsumes ? slm__inherit_value_flags(earlier, record) : record;
        if (inserted == earlier || atom_cmpxchg(cell, earlier, inserted) == earlier)
            return;
    }
}

// Returns a granule's value modulo a prime, so values that differ by less than that prime have different hashes.
SLM_INLINE uint slm__hash_value(private const uchar *value, uint shift)
{
    typedef struct __attribute__((__packed__, __may_alias__)) {
        uint bits;
    } unaligned_word;
    if (shift < 2)
        return (value[0] + (shift ? value[1] << 8 : 0U)) % SLM__MAX_TAG;
    // 2^32 is 2^4 modulo SLM__MAX_TAG.
    ulong sum = 0;
    for (uint word = 0; word < 1U << (shift - 2); word++)
        sum += (ulong)((private const unaligned_word *)value)[word].bits << 4 * word;
    return sum % SLM__MAX_TAG;
}

// Returns whether the store `earlier`, to the granule of 1 << shift bytes at byte `first` of `access`, wrote the values
// that `access` will write. `first` is negative if the granule starts before the access.
//
// A store follows its record, so memory may not have the earlier value yet. On fibers, this function waits for that
// store, until one wait times out, which means a race. In batches, a work-item that waited could block the other one,
// so the hash decides.
SLM_INLINE bool slm__has_same_value(global slm__launch_state *launch, private const slm__buffer_access *access,
                                    ulong earlier, ulong record, uint shift, long first)
{
    const bool is_same_group = (earlier ^ record) >> launch->group_shift == 0;
    const ulong start = access->object.slm__origin + (access->address - access->object.slm__base) + first,
                limit = slm__get_buffer(launch, access->object.slm__buffer)->bytes;
    if (!access->value || !(earlier & (is_same_group ? SLM__SAME_IN_EPOCH : SLM__SAME_IN_LAUNCH)) ||
        start >= slm__count_valid_offsets(limit, 1U << shift))
        return false;
    volatile global const uchar *const memory = (volatile global const uchar *)(access->address + first);
    const bool waits = SLM__FIBERS && !is_same_group && !slm__load_flags(&launch->has_store_timeout);
    for (uint attempts = waits ? 1 << 20 : 1; attempts > 0; attempts--) {
        uchar expected[SLM__MAX_GRANULE_BYTES];
        bool matches_memory = true;
        for (uint i = 0; i < 1U << shift; i++) {
            const bool overlaps = (ulong)(first + i) < access->bytes;
            expected[i] = overlaps ? access->value[first + i] : memory[i];
            matches_memory &= !SLM__FIBERS || expected[i] == memory[i];
        }
        if (slm__hash_value(expected, shift) != SLM__GET_TAG(earlier))
            return false;
        if (matches_memory)
            return true;
    }
    slm__set_flags(&launch->has_store_timeout, waits);
    return false;
}

// Reports an error of `access` at its byte `byte`. `other` is a packed access of the work-group `other_group`, or 0.
SLM__COLD void slm__report_buffer_error(global slm__launch_state *launch, private const slm__buffer_access *access,
                                        uint kind, ulong byte, ulong other, uint other_group, uint detail)
{
    const ulong own = slm__get_stamp(launch) | SLM__GET_CALLED_SITE(access->called_site) << SLM__SITE_SHIFT |
                      access->kind << SLM__KIND_SHIFT;
    const bool swaps = kind == SLM__SUPPRESSED_RACE && !slm__is_suppressed(launch, own);
    const slm__diagnostic diagnostic = {.access = swaps ? other : own,
                                        .other = swaps ? own : other,
                                        .calls = swaps ? 0 : SLM__GET_CALLS(access->called_site),
                                        .offset = access->address - access->object.slm__base + byte,
                                        .region_bytes = access->object.slm__bytes,
                                        .kind = kind,
                                        .group = swaps ? other_group : slm__get_group_index(),
                                        .other_group = swaps ? slm__get_group_index() : other_group,
                                        .name = access->object.slm__name,
                                        .in_buffer = true,
                                        .detail = detail};
    slm__add_diagnostic(launch, &diagnostic);
}

// Reports the race with `earlier`, an access of `kind` to the granule of 1 << shift bytes at byte `first` of `access`.
SLM__COLD void slm__report_global_race(global slm__launch_state *launch, private const slm__buffer_access *access,
                                       ulong record, ulong earlier, uint kind, uint shift, long first)
{
    const ulong other = slm__pack_progress(slm__get_record_item(launch, earlier), 0, earlier % SLM__MAX_SITES) |
                        kind << SLM__KIND_SHIFT;
    const uint group = slm__get_record_group(launch, earlier);
    const bool is_suppressed = slm__is_suppressed_record(launch, earlier) || slm__is_suppressed_record(launch, record);
    slm__report_buffer_error(launch, access,
                             is_suppressed                                                        ? SLM__SUPPRESSED_RACE
                             : slm__has_same_value(launch, access, earlier, record, shift, first) ? SLM__SAME_VALUE
                                                                                                  : SLM__RACE,
                             max(first, 0L), other, group,
                             group == slm__get_group_index() ? slm__get_global_barriers(launch)->unfenced_barrier : 0);
}

// Records the granule of 1 << shift bytes at byte `byte` of `access`, and compares it with all overlapping records.
SLM__NOINLINE void slm__check_granule(global slm__launch_state *launch, private const slm__buffer_access *access,
                                      ulong record, ulong start, uint byte, uint shift)
{
    SLM__BEGIN_FUNCTION;
    const ulong position = start + byte;
    const uintptr_t address = access->address + byte;
    const uint own_kind = access->kind & SLM__WRITE;
    slm__insert_record(launch, own_kind, shift, position, address, record, slm__is_suppressed_record(launch, record));
    const uint mask = slm__load_flags(slm__get_chunk_mask(launch, position)) & slm__get_conflicting_planes(own_kind);
    for (uint planes = mask % SLM__OTHER_SLOTS_BIT(0); planes; planes &= planes - 1) {
        const uint kind = slm__find_lowest_bit(planes) % 4, other_shift = slm__find_lowest_bit(planes) / 4;
        const uint slot_count = mask & SLM__OTHER_SLOTS_BIT(kind) ? launch->slot_count : 1;
        for (ulong other = position >> other_shift << other_shift; other < position + (1U << shift);
             other += 1U << other_shift) {
            for (uint slot = 0; slot < slot_count; slot++) {
                const ulong earlier = slm__load_record(launch, kind, slot, other_shift, other);
                if (earlier && earlier != record && !slm__is_ordered(launch, earlier, record, address))
                    slm__report_global_race(launch, access, record, earlier, kind, other_shift, other - start);
            }
        }
    }
}

// Returns whether the two slots, of which `first` is not empty, make the access `record` redundant.
SLM_INLINE bool slm__is_redundant(global slm__launch_state *launch, ulong first, ulong record, ulong position,
                                  uint kind, uint shift)
{
    if (kind == SLM__WRITE)
        return first == record;
    if ((first ^ record) >> SLM__FENCES_SHIFT == 0)
        return true;
    const ulong second = slm__load_record(launch, kind, 1, shift, position);
    return second && !slm__load_flags(&launch->has_releases) && !SLM__IS_ASYNC(first | second) &&
           ((first ^ second) >> launch->group_shift ||
            ((first ^ record) | (second ^ record)) >> launch->epoch_shift == 0);
}

// The common cases of slm__check_granule(): the granule has no access of this kind or enough of them, and no other
// work-item's access can conflict. Returns false if slm__check_granule() is needed.
SLM_INLINE bool slm__try_record_granule(global slm__launch_state *launch, ulong record, ulong position, uint kind,
                                        uint shift)
{
    const uint page = slm__find_page(launch, kind, 0, shift, position);
    global ulong *const cell = slm__get_cell(launch, page, shift, position);
    const ulong first = slm__load_shared(cell);
    if (!page || slm__is_suppressed_record(launch, record) ||
        (first ? !slm__is_redundant(launch, first, record, position, kind, shift)
               : atom_cmpxchg(cell, 0UL, record) != 0))
        return false;
    const uint planes = slm__load_flags(slm__get_chunk_mask(launch, position)) & slm__get_conflicting_planes(kind) &
                        ~SLM__PLANE_BIT(kind, shift),
               other_kind = kind == SLM__WRITE ? SLM__READ : SLM__WRITE;
    if (planes != SLM__PLANE_BIT(other_kind, shift))
        return !planes;
    const ulong other = slm__load_record(launch, other_kind, 0, shift, position);
    return !other || (other ^ record) >> SLM__ASYNC_SHIFT == 0;
}

// Returns the record of a granule. `value` points to the bytes that the granule will receive, or is 0.
SLM_INLINE ulong slm__make_record(global slm__launch_state *launch, uint site, private const uchar *value, uint shift)
{
    return slm__get_clock(launch) | site |
           (value ? slm__hash_value(value, shift) << SLM__TAG_SHIFT | SLM__SAME_IN_EPOCH | SLM__SAME_IN_LAUNCH : 0);
}

// Checks an access, whose first byte has the position `start`, for data races.
SLM_INLINE void slm__check_global_races(global slm__launch_state *launch, private const slm__buffer_access *access,
                                        ulong start)
{
    const uint shift = slm__find_lowest_bit((uint)start | access->bytes | SLM__MAX_GRANULE_BYTES);
    const bool is_async = access->kind > SLM__WRITE;
    const uint marks = is_async                   ? 1 << SLM__ASYNC_SHIFT | access->event << SLM__TAG_SHIFT
                       : access->kind & SLM__READ ? 0
                                                  : SLM__MAX_TAG << SLM__TAG_SHIFT;
    for (uint byte = 0; byte < access->bytes; byte += 1U << shift) {
        const ulong record = slm__make_record(launch, SLM__GET_CALLED_SITE(access->called_site),
                                              access->value ? access->value + byte : 0, shift) |
                             marks;
        if (is_async || !SLM__FIBERS || !slm__try_record_granule(launch, record, start + byte, access->kind, shift))
            slm__check_granule(launch, access, record, start, byte, shift);
    }
}

#endif
