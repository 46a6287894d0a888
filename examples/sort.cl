// A radix sort of any number of keys. Each pass sorts by one 8-bit digit, using two kernels. In both, each work-group
// processes one partition of the keys, one tile at a time.
#include <slm/device.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, ITEMS = DIGITS, LANES = 8, TILE = ITEMS * LANES };

#define KERNEL kernel SLM_EXPLICIT_SIMD __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
#define DIGIT(key) ((key) >> bit & (DIGITS - 1))

// Pads the last tile with UINT_MAX. The sort is stable, so the padding stays after all valid keys.
SLM_INLINE void load_tile(uint (*keys)[LANES], uint (*digits)[LANES], global const uint *tile, long remaining, uint bit)
{
    simd_fill(*keys, UINT_MAX);
    simd_load_partial(*keys, tile + slm_item() * LANES, remaining - slm_item() * LANES);
    SIMD_FOR(j, *keys)
        (*digits)[j] = DIGIT((*keys)[j]);
}

// Stores in counts[group][digit] the number of keys with that digit in that work-group's partition.
KERNEL count_digits(global uint *counts, global const uint *in, uint count, uint partition_size, uint bit)
{
    slm_init(bins, SLM_HISTOGRAM_BYTES(DIGITS));
    const uint digit = slm_item(), begin = get_group_id(0) * partition_size;
    slm_scalar_store(uint, bins, digit * sizeof(uint), 0);
    slm_barrier(bins);
    for (uint first = begin; first < min(begin + partition_size, count); first += TILE) {
        uint keys[LANES], digits[LANES];
        load_tile(&keys, &digits, in + first, count - first, bit);
        slm_group_histogram_add(bins, DIGITS, digits);
    }
    counts[get_group_id(0) * DIGITS + digit] = slm_scalar_load(uint, bins, digit * sizeof(uint));
}

// Sorts each tile by the digit, so that stores to adjacent output indices are coalesced.
KERNEL move_keys(global uint *out, global const uint *in, global const uint *counts, uint count, uint partition_size,
                 uint bit)
{
    slm_init(scratch, SLM_MAX(SLM_SORT_BYTES(uint, LANES, ITEMS), SLM_EXCHANGE_BYTES(uint, LANES, ITEMS)));
    slm_init(bins, SLM_HISTOGRAM_BYTES(DIGITS));
    const uint digit = slm_item(), begin = get_group_id(0) * partition_size;

    // Each work-item tracks the next output index of one digit, which follows all lower digits and that digit's keys in
    // earlier partitions.
    uint total = 0, next = 0;
    for (uint group = 0; group < get_num_groups(0); group++) {
        next = group == get_group_id(0) ? total : next;
        total += counts[group * DIGITS + digit];
    }
    next += slm_group_scan_exclusive(scratch, total, SLM_ADD, 0);

    for (uint first = begin; first < min(begin + partition_size, count); first += TILE) {
        uint keys[LANES], digits[LANES];
        load_tile(&keys, &digits, in + first, count - first, bit);

        // Each digit's bin receives the offset from its keys' indices in the sorted tile to their indices in `out`.
        slm_group_histogram(bins, DIGITS, digits);
        const uint in_tile = slm_scalar_load(uint, bins, digit * sizeof(uint));
        const uint distance = next - slm_group_scan_exclusive(scratch, in_tile, SLM_ADD, 0);
        slm_scalar_store(uint, bins, digit * sizeof(uint), distance);
        next += in_tile;

        slm_group_sort_bits(keys, scratch, bit, bit + DIGIT_BITS);
        slm_group_to_striped(keys, scratch);
        SIMD_FOR(j, keys) {
            const uint index = j * ITEMS + slm_item();
            if (index < count - first)
                out[index + slm_scalar_load(uint, bins, DIGIT(keys[j]) * sizeof(uint))] = keys[j];
        }
        slm_barrier(bins);
    }
}
