// Reductions, scans and exchanges across a work-group or a sub-group.
#include "operations_kernel.h"

DEFINE_KERNEL(reduce_group_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS, ITEMS);
    slm_init(slm, SLM_REDUCE_BYTES(uint, ITEMS));
    out[ITEM] = slm_group_reduce(slm, in[ITEM], SLM_ADD);
}

DEFINE_KERNEL(reduce_group_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS, ITEMS);
    local uint sums[ITEMS];
    sums[ITEM] = in[ITEM];
    LOCAL_BARRIER();
    for (uint distance = ITEMS / 2; distance > 0; distance /= 2) {
        if (ITEM < distance)
            sums[ITEM] += sums[ITEM + distance];
        LOCAL_BARRIER();
    }
    out[ITEM] = sums[0];
}

DEFINE_KERNEL(scan_group_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS, ITEMS);
    slm_init(slm, SLM_SCAN_BYTES(uint, ITEMS));
    out[ITEM] = slm_group_scan_inclusive(slm, in[ITEM], SLM_ADD);
}

#define DEFINE_SCAN_KERNEL(name, segment_size, lane_index)        \
    DEFINE_KERNEL(name, uint, uint)                               \
    {                                                             \
        SELECT_PARTITION(ITEMS, ITEMS);                           \
        const uint size = segment_size;                           \
        local uint sums[ITEMS];                                   \
        uint sum = in[ITEM];                                      \
        for (uint distance = 1; distance < size; distance *= 2) { \
            sums[ITEM] = sum;                                     \
            LOCAL_BARRIER();                                      \
            if (lane_index >= distance)                           \
                sum += sums[ITEM - distance];                     \
            LOCAL_BARRIER();                                      \
        }                                                         \
        out[ITEM] = sum;                                          \
    }
DEFINE_SCAN_KERNEL(scan_group_raw, ITEMS, ITEM)

// The scalar variants of the sub-group operations use the header only for slm_subgroup_size(), which affects results.
#define DEFINE_SUBGROUP_KERNEL(name, call)              \
    DEFINE_KERNEL(name, uint, uint)                     \
    {                                                   \
        SELECT_PARTITION(ITEMS, ITEMS);                 \
        slm_init(slm, SLM_SUBGROUP_BYTES(uint, ITEMS)); \
        out[ITEM] = call;                               \
    }
DEFINE_SUBGROUP_KERNEL(reduce_subgroup_slm, slm_subgroup_reduce(slm, in[ITEM], SLM_ADD))
DEFINE_SUBGROUP_KERNEL(scan_subgroup_slm, slm_subgroup_scan_inclusive(slm, in[ITEM], SLM_ADD))
DEFINE_SUBGROUP_KERNEL(shuffle_subgroup_slm, slm_subgroup_shuffle_xor(slm, in[ITEM], 1, 0))
DEFINE_SUBGROUP_KERNEL(collect_ballot_slm, slm_subgroup_ballot(slm, in[ITEM] & 1))

// Sums `value`, which may use `lane`, over each sub-group.
#define DEFINE_SUBGROUP_SUM_KERNEL(name, value)                       \
    DEFINE_KERNEL(name, uint, uint)                                   \
    {                                                                 \
        SELECT_PARTITION(ITEMS, ITEMS);                               \
        const uint size = slm_subgroup_size(), lane = ITEM % size;    \
        local uint sums[ITEMS];                                       \
        sums[ITEM] = value;                                           \
        LOCAL_BARRIER();                                              \
        for (uint distance = size / 2; distance > 0; distance /= 2) { \
            if (lane < distance)                                      \
                sums[ITEM] += sums[ITEM + distance];                  \
            LOCAL_BARRIER();                                          \
        }                                                             \
        out[ITEM] = sums[ITEM - lane];                                \
    }
DEFINE_SUBGROUP_SUM_KERNEL(reduce_subgroup_raw, in[ITEM])
DEFINE_SUBGROUP_SUM_KERNEL(collect_ballot_raw, (in[ITEM] & 1) << lane)
DEFINE_SCAN_KERNEL(scan_subgroup_raw, slm_subgroup_size(), ITEM % size)

DEFINE_KERNEL(shuffle_subgroup_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS, ITEMS);
    local uint values[ITEMS];
    values[ITEM] = in[ITEM];
    LOCAL_BARRIER();
    const uint other = values[ITEM ^ 1];
    // As in the header's shuffle, a second barrier makes the array reusable.
    LOCAL_BARRIER();
    out[ITEM] = other;
}

// Converts blocked to striped order, with eight words per work-item.
DEFINE_SIMD_KERNEL(stripe_words_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    slm_init(slm, SLM_EXCHANGE_BYTES(uint, 8, ITEMS));
    uint v[8];
    simd_load_aligned(v, in + ITEM * 8);
    slm_group_to_striped(v, slm);
    simd_store_aligned(out + ITEM * 8, v);
}

DEFINE_KERNEL(stripe_words_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    local uint words[ITEMS * 8];
    uint v[8];
    for (uint j = 0; j < 8; j++)
        words[ITEM * 8 + j] = in[ITEM * 8 + j];
    LOCAL_BARRIER();
    for (uint j = 0; j < 8; j++)
        v[j] = words[j * ITEMS + ITEM];
    LOCAL_BARRIER();
    for (uint j = 0; j < 8; j++)
        out[ITEM * 8 + j] = v[j];
}
