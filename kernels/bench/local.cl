// SLM throughput. Each work-item repeats one access `iterations` times; `zero` hides the repetition from the compiler.
// The work-group then hashes its region into the output.
//
// The host defines T, ELEM_BYTES, LANES, MASKED, ATOMICS, ITEMS and REGION_BYTES.
#include <slm/device.h>

#define ITEM ((uint)get_local_id(0))

SLM_INLINE void fill_region(slm_t slm)
{
    for (uint word = ITEM; word < REGION_BYTES / 4; word += ITEMS)
        slm_scalar_store(uint, slm, word * 4, word * 2654435761U);
}

SLM_INLINE ulong hash_region(slm_t slm)
{
    ulong sum = 0;
    for (uint word = ITEM; word < REGION_BYTES / 4; word += ITEMS)
        sum = sum * 3 + slm_scalar_load(uint, slm, word * 4);
    return sum;
}

// Defines a kernel that repeats `access`, which loads or stores v, and may use `region`, `offsets` and `mask`.
#define DEFINE_KERNEL(name, reads, access)                                                                        \
    kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void name(                                          \
        global ulong *out, global const uint *all_offsets, global const ulong *masks, uint iterations, uint zero) \
    {                                                                                                             \
        slm_init(slm, REGION_BYTES);                                                                              \
        fill_region(slm);                                                                                         \
        slm_barrier(slm);                                                                                         \
        uint offsets[LANES];                                                                                      \
        T v[LANES], sums[LANES];                                                                                  \
        simd_load(offsets, all_offsets + ITEM * LANES);                                                           \
        simd_iota(v, ITEM, 3);                                                                                    \
        simd_fill(sums, 0);                                                                                       \
        const ulong mask = MASKED ? masks[ITEM] : SLM_ALL_LANES;                                                  \
        /* A non-uniform trip count stops PoCL from inserting a barrier into the loop. */                         \
        SLM_ROLLED                                                                                                \
        for (uint iteration = ITEM * zero; iteration < iterations; iteration++) {                                 \
            const slm_t region = slm_slice(slm, iteration & zero, REGION_BYTES);                                  \
            access;                                                                                               \
            if (reads)                                                                                            \
                SIMD_FOR(j, v)                                                                                    \
                    sums[j] += v[j];                                                                              \
        }                                                                                                         \
        out[get_global_id(0)] = (T)simd_reduce(sums, SLM_ADD);                                                    \
        slm_barrier(slm);                                                                                         \
        out[get_global_id(0)] += hash_region(slm);                                                                \
    }

DEFINE_KERNEL(gather_lanes, true, slm_gather_masked(v, region, offsets, mask))
DEFINE_KERNEL(scatter_lanes, false, slm_scatter_masked(region, offsets, v, mask))
#if LANES * ELEM_BYTES % 16 == 0
DEFINE_KERNEL(load_block, true, slm_block_load_aligned(v, region, offsets[0]))
DEFINE_KERNEL(store_block, false, slm_block_store_aligned(region, offsets[0], v))
#else
DEFINE_KERNEL(load_block, true, slm_block_load(v, region, offsets[0]))
DEFINE_KERNEL(store_block, false, slm_block_store(region, offsets[0], v))
#endif
#if ATOMICS
DEFINE_KERNEL(update_cells, false, slm_atomic_update_masked(T, SLM_ADD, region, offsets, v, mask))
#endif
