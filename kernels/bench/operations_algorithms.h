// Block algorithms: scans of vectors, compactions, sorts and a histogram.
#include "operations_kernel.h"

// The block algorithms process eight words per work-item. Compactions select the words below HALF_RANGE.
#define APPLY_TO_WORDS(call)                \
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8); \
    uint v[8];                              \
    simd_load_aligned(v, in + ITEM * 8);    \
    call;                                   \
    simd_store_aligned(out + ITEM * 8, v)
#define HALF_RANGE 0x80000000U

DEFINE_SIMD_KERNEL(scan_vector_slm, uint, uint)
{
    APPLY_TO_WORDS(simd_scan_inclusive(v, SLM_ADD));
}

DEFINE_KERNEL(scan_vector_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    for (uint j = 0, sum = 0; j < 8; j++)
        out[ITEM * 8 + j] = sum += in[ITEM * 8 + j];
}

DEFINE_SIMD_KERNEL(scan_lanes_slm, uint, uint)
{
    slm_init(slm, SLM_SCAN_BYTES(uint, ITEMS));
    APPLY_TO_WORDS(slm_group_scan_lanes_inclusive(v, slm, SLM_ADD));
}

// Stores the inclusive prefix sums of the work-items' `item_sum` in `sums`.
#define SCAN_SUMS(sums, item_sum)                                          \
    sums[ITEM] = item_sum;                                                 \
    LOCAL_BARRIER();                                                       \
    for (uint distance = 1; distance < ITEMS; distance *= 2) {             \
        const uint earlier = ITEM >= distance ? sums[ITEM - distance] : 0; \
        LOCAL_BARRIER();                                                   \
        sums[ITEM] += earlier;                                             \
        LOCAL_BARRIER();                                                   \
    }

DEFINE_KERNEL(scan_lanes_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    local uint sums[ITEMS];
    uint item_sum = 0;
    for (uint j = 0; j < 8; j++)
        item_sum += in[ITEM * 8 + j];
    SCAN_SUMS(sums, item_sum)
    for (uint j = 0, sum = sums[ITEM] - item_sum; j < 8; j++)
        out[ITEM * 8 + j] = sum += in[ITEM * 8 + j];
}

DEFINE_SIMD_KERNEL(compress_vector_slm, uint, uint)
{
    APPLY_TO_WORDS(simd_compress(v, simd_compare(v, <, HALF_RANGE)));
}

DEFINE_KERNEL(compress_vector_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    for (uint j = 0; j < 8; j++)
        out[ITEM * 8 + j] = in[ITEM * 8 + j];
    for (uint j = 0, next = ITEM * 8; j < 8; j++)
        if (in[ITEM * 8 + j] < HALF_RANGE)
            out[next++] = in[ITEM * 8 + j];
}

DEFINE_SIMD_KERNEL(compact_words_slm, uint, uint)
{
    slm_init(slm, SLM_COMPACT_BYTES(uint, 8, ITEMS));
    APPLY_TO_WORDS(slm_group_compact(v, slm, simd_compare(v, <, HALF_RANGE)));
}

DEFINE_KERNEL(compact_words_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    local uint sums[ITEMS], compacted[ITEMS * 8];
    uint item_sum = 0;
    for (uint j = 0; j < 8; j++)
        item_sum += in[ITEM * 8 + j] < HALF_RANGE;
    SCAN_SUMS(sums, item_sum)
    for (uint j = 0, next = sums[ITEM] - item_sum; j < 8; j++)
        if (in[ITEM * 8 + j] < HALF_RANGE)
            compacted[next++] = in[ITEM * 8 + j];
    LOCAL_BARRIER();
    for (uint i = ITEM * 8; i < ITEM * 8 + 8; i++)
        out[i] = i < sums[ITEMS - 1] ? compacted[i] : in[i];
}

DEFINE_SIMD_KERNEL(sort_keys_slm, uint, uint)
{
    slm_init(slm, SLM_SORT_BYTES(uint, 8, ITEMS));
    APPLY_TO_WORDS(slm_group_sort(v, slm));
}

// A bitonic sort of ITEMS * 8 elements.
#define BITONIC_SORT(T, keys)                                                                            \
    LOCAL_BARRIER();                                                                                     \
    for (uint run = 2; run <= ITEMS * 8; run *= 2)                                                       \
        for (uint distance = run / 2; distance > 0; distance /= 2) {                                     \
            for (uint j = 0; j < 4; j++) {                                                               \
                const uint pair = j * ITEMS + ITEM, i = 2 * pair - (pair & (distance - 1));              \
                const T low = min(keys[i], keys[i + distance]), high = max(keys[i], keys[i + distance]); \
                keys[i] = i & run ? high : low;                                                          \
                keys[i + distance] = i & run ? low : high;                                               \
            }                                                                                            \
            LOCAL_BARRIER();                                                                             \
        }

DEFINE_KERNEL(sort_keys_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    local uint keys[ITEMS * 8];
    for (uint i = ITEM; i < ITEMS * 8; i += ITEMS)
        keys[i] = in[i];
    BITONIC_SORT(uint, keys)
    for (uint i = ITEM; i < ITEMS * 8; i += ITEMS)
        out[i] = keys[i];
}

// In both buffers, a work-group's values follow its keys.
DEFINE_SIMD_KERNEL(sort_pairs_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 16);
    slm_init(slm, SLM_SORT_PAIRS_BYTES(uint, uint, 8, ITEMS));
    uint keys[8], values[8];
    simd_load_aligned(keys, in + ITEM * 8);
    simd_load_aligned(values, in + (ITEMS + ITEM) * 8);
    slm_group_sort_pairs(keys, values, slm);
    simd_store_aligned(out + ITEM * 8, keys);
    simd_store_aligned(out + (ITEMS + ITEM) * 8, values);
}

// Each key is extended with its index, which makes the sort stable.
DEFINE_KERNEL(sort_pairs_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 16);
    local ulong keys[ITEMS * 8];
    for (uint i = ITEM; i < ITEMS * 8; i += ITEMS)
        keys[i] = upsample(in[i], i);
    BITONIC_SORT(ulong, keys)
    for (uint i = ITEM; i < ITEMS * 8; i += ITEMS) {
        out[i] = keys[i] >> 32;
        out[ITEMS * 8 + i] = in[ITEMS * 8 + (uint)keys[i]];
    }
}

// A histogram of 16 bytes per work-item.
_Static_assert(ITEMS * 2 == 256, "the histogram needs ITEMS * 2 == 256 bins");

DEFINE_SIMD_KERNEL(compute_histogram_slm, uchar, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 2);
    slm_init(bins, SLM_HISTOGRAM_BYTES(ITEMS * 2));
    uchar v[16];
    uint counts[2];
    simd_load_aligned(v, in + ITEM * 16);
    slm_group_histogram(bins, ITEMS * 2, v);
    slm_block_load(counts, bins, ITEM * sizeof counts);
    simd_store(out + ITEM * 2, counts);
}

DEFINE_KERNEL(compute_histogram_raw, uchar, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 2);
    local uint bins[ITEMS * 2];
    bins[ITEM] = bins[ITEMS + ITEM] = 0;
    LOCAL_BARRIER();
    for (uint j = 0; j < 16; j++)
        atomic_inc(&bins[in[ITEM * 16 + j]]);
    LOCAL_BARRIER();
    out[ITEM] = bins[ITEM];
    out[ITEMS + ITEM] = bins[ITEMS + ITEM];
}
