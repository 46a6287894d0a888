// Copies the keys that are below `limit`, preserving their order. In both kernels, each work-group processes one
// partition of the keys, one tile at a time.
#include <slm/device.h>

enum { ITEMS = 128, LANES = 16, TILE = ITEMS * LANES };

#define KERNEL kernel SLM_EXPLICIT_SIMD __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void

// Pads the last tile with UINT_MAX, which is never below `limit`.
SLM_INLINE void load_tile(uint (*keys)[LANES], global const uint *tile, long remaining)
{
    simd_fill(*keys, UINT_MAX);
    simd_load_partial(*keys, tile + slm_item() * LANES, remaining - slm_item() * LANES);
}

// Stores in counts[group] the number of selected keys in that work-group's partition.
KERNEL count_kept(global uint *counts, global const uint *in, uint count, uint partition_size, uint limit)
{
    slm_init(scratch, SLM_REDUCE_BYTES(uint, ITEMS));
    const uint begin = get_group_id(0) * partition_size;
    uint kept = 0;
    for (uint first = begin; first < min(begin + partition_size, count); first += TILE) {
        uint keys[LANES];
        load_tile(&keys, in + first, count - first);
        SIMD_FOR(j, keys)
            kept += keys[j] < limit;
        // Synchronizes the work-items per tile. On a CPU, each work-item would otherwise traverse the partition alone.
        slm_barrier(scratch);
    }
    kept = slm_group_reduce(scratch, kept, SLM_ADD);
    if (slm_item() == 0)
        counts[get_group_id(0)] = kept;
}

KERNEL move_kept(global uint *out, global const uint *in, global const uint *counts, uint count, uint partition_size,
                 uint limit)
{
    slm_init(scratch, SLM_MAX(SLM_REDUCE_BYTES(uint, ITEMS), SLM_COMPACT_BYTES(uint, LANES, ITEMS)));
    const uint begin = get_group_id(0) * partition_size;
    uint earlier = 0;
    for (uint group = slm_item(); group < get_group_id(0); group += ITEMS)
        earlier += counts[group];
    uint next = slm_group_reduce(scratch, earlier, SLM_ADD);

    for (uint first = begin; first < min(begin + partition_size, count); first += TILE) {
        uint keys[LANES];
        load_tile(&keys, in + first, count - first);
        const long kept = slm_group_compact(keys, scratch, simd_compare(keys, <, limit));
        simd_store_partial(out + next + slm_item() * LANES, keys, kept - slm_item() * LANES);
        next += kept;
    }
}
