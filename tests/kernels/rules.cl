// One kernel for each rule that the device header defines. test_header_rules.c lists the expected outputs.
#include <slm/device.h>

kernel void test_masked_lanes_ignore_invalid_offsets(global uint *out)
{
    slm_init(slm, 16);
    uint v[4] = {10, 11, 12, 13}, gathered[4] = {1, 2, 3, 4};
    const uint offsets[4] = {12, 0x7FFFFFF0, 0, 0xFFFFFFF0};
    slm_block_store(slm, 0, v);
    slm_gather_masked(gathered, slm, offsets, out[0]);
    simd_iota(v, 20, 1);
    slm_scatter_masked(slm, offsets, v, out[0]);
    slm_block_load(v, slm, 0);
    simd_store(out, gathered);
    simd_store(out + 4, v);
}

kernel void test_scatter_stores_highest_enabled_lane(global uint *out)
{
    slm_init(slm, 8);
    uint v[16], offsets[16];
    simd_iota(v, 0, 1);
    simd_fill(offsets, out[1]);
    slm_scatter(slm, offsets, v);
    slm_scatter_masked(slm_slice(slm, 4, 4), offsets, v, out[0]);
    out[0] = slm_scalar_load(uint, slm, 0);
    out[1] = slm_scalar_load(uint, slm, 4);
}

kernel void test_slm_allows_type_punning(global uint *out)
{
    slm_init(slm, 16);
    const uint offset = out[1];
    slm_scalar_store(uint, slm, 0, 7);
    slm_scalar_store(float, slm, offset, 1.0f);
    out[0] = slm_scalar_load(uint, slm, 0);
    const ushort halves[2] = {0x5678, 0x1234};
    const uint offsets[2] = {offset, offset + 2};
    slm_scatter(slm, offsets, halves);
    out[1] = slm_scalar_load(uint, slm, 0);
    out[2] = slm_scalar_load(slm_half, slm, offset + 2).bits;
    const float two[2] = {2.0f, 2.0f};
    slm_block_store(slm, offset, two);
    out[3] = slm_scalar_load(ulong, slm, 0) >> 32;
}

kernel void test_iota_uses_element_type(global uint *out)
{
    uchar bytes[4];
    float reals[2];
    uint words[4], truncated[2];
    simd_iota(bytes, 250, 3);
    simd_convert(words, bytes);
    simd_store(out, words);
    simd_iota(reals, 0.5f, 1.75f);
    simd_convert(truncated, reals);
    simd_store(out + 4, truncated);
    out[6] = as_uint(reals[1]);
}

// A tie between the half values 1, 1 + 2^-10 and 1 + 2^-9 rounds to the even significand.
kernel void test_half_rounds_to_nearest_even(global uint *out)
{
    for (int i = 0; i < 3; i++) {
        const slm_half rounded = slm_half_from_float(as_float(out[i]));
        out[i] = rounded.bits;
        out[3 + i] = as_uint(slm_half_to_float(rounded));
    }
}

kernel void test_mask_helpers_clamp(global uint *out)
{
    const ulong masks[] = {
        slm_first_lanes(-3),       slm_first_lanes(0), slm_first_lanes(5), slm_first_lanes(63), slm_first_lanes(64),
        slm_first_lanes(1L << 40), slm_lanes_if(0),    slm_lanes_if(256),  slm_lane(63),        slm_lane(64)};
    SIMD_FOR(j, masks)
        out[j] = popcount(masks[j]);
    out[10] = slm_first_lanes(5);
}

kernel void test_mask_covers_64_lanes(global uint *out)
{
    slm_init(slm, 65);
    uchar all[65], masked[64];
    uint all_offsets[65], masked_offsets[64];
    simd_iota(all, 100, 1);
    simd_iota(all_offsets, 0, 1);
    slm_scatter(slm, all_offsets, all);
    simd_fill(masked, 0);
    simd_iota(masked_offsets, 1, 1);
    slm_gather_masked(masked, slm, masked_offsets, 1UL << 63);
    out[0] = masked[31];
    out[1] = masked[62];
    out[2] = masked[63];
}

kernel void test_arguments_are_evaluated_once(global uint *out)
{
    slm_init(slm, 32);
    uint v[1][4], offsets[1][4], n = 0;
#define ONCE(x) (n++, (x))
#define COUNT(statement) \
    n = 0;               \
    statement;           \
    *out++ = n
    global uint *const scratch = out + 16;
    COUNT(simd_fill(v[ONCE(0)], ONCE(1)));
    COUNT(simd_iota(offsets[ONCE(0)], ONCE(0), ONCE(4)));
    COUNT(simd_convert(v[ONCE(0)], offsets[ONCE(0)]));
    COUNT(simd_load(v[ONCE(0)], ONCE(scratch)));
    COUNT(simd_store_partial(ONCE(scratch), v[ONCE(0)], ONCE(2)));
    COUNT(slm_block_store(ONCE(slm), ONCE(0), v[ONCE(0)]));
    COUNT(slm_block_load_partial(v[ONCE(0)], ONCE(slm), ONCE(0), ONCE(3)));
    COUNT(slm_gather(v[ONCE(0)], ONCE(slm), offsets[ONCE(0)]));
    COUNT(slm_scatter_masked(ONCE(slm), offsets[ONCE(0)], v[ONCE(0)], ONCE(5)));
    COUNT(slm_scalar_store(uint, ONCE(slm), ONCE(0), ONCE(1)));
    COUNT(slm_barrier(ONCE(slm)));
    COUNT(simd_select_at(v[ONCE(0)], offsets[ONCE(0)], SIMD_VIEW(4, 1, 0), ONCE(1)));
    COUNT(
        simd_compute(SIMD_PART(v[ONCE(0)], SIMD_VIEW(2, 1, 0)), ONCE(1), +, SIMD_PART(v[ONCE(0)], SIMD_VIEW(2, 1, 2))));
    COUNT(simd_atomic_and(v[ONCE(0)], ONCE(scratch), offsets[ONCE(0)], ONCE(0)));
}

static void load_last_two_words(uint (*v)[2], slm_t slm)
{
    slm_block_load(*v, slm, slm_bytes(slm) - sizeof *v);
}

kernel void test_regions_are_disjoint_aligned_and_nestable(global uint *out)
{
    slm_init(odd, 3);
    slm_init(slm, 32);
    uint v[8], two[2];
    simd_iota(v, 0, 1);
    slm_block_store(slm, 0, v);
    slm_scalar_store(uchar, odd, 0, 99);
    load_last_two_words(&two, slm_slice(slm_slice(slm, 8, 24), 4, 12));
    simd_store(out, two);
    out[2] = slm_scalar_load(uchar, odd, 0);
    out[3] = ((local uint *)slm_pointer(slm))[7];
    out[4] = ((uintptr_t)slm_pointer(odd) | (uintptr_t)slm_pointer(slm)) % 16;
}

static __attribute__((noinline)) void store_out_of_line(slm_t slm, uint offset)
{
    slm_scalar_store(uint, slm, offset, 77);
}

kernel void test_noinline_helper_shares_region(global uint *out)
{
    slm_init(slm, 8);
    slm_scalar_store(uint, slm, 4, 1);
    store_out_of_line(slm, out[0]);
    out[0] = slm_scalar_load(uint, slm, 4);
}

// Each work-item passes a value to the adjacent work-item through global memory.
kernel void test_global_barrier_orders_global_memory(global uint *out)
{
    slm_init(slm, 4);
    const uint item = get_local_id(0);
    out[item] = 10 + item;
    slm_barrier_global(slm);
    out[3 + item] = out[(item + 1) % 3];
}

// Reverses the one-element chunks of each iteration. data[0] is the chunk count, and data[1] the chunks per iteration.
kernel void reverse_chunks(global uint *data)
{
    slm_init(slm, 64 * sizeof(uint));
    const uint item = get_local_id(0);
    global uint *const values = data + 2;
    SLM_FOR_CHUNKS(iteration, data[0], data[1]) {
        uint v[1];
        const uint forward[1] = {item * sizeof(uint)}, reversed[1] = {(iteration.count - 1 - item) * sizeof(uint)};
        const ulong active = slm_lanes_if(item < iteration.count);
        simd_load_partial(v, values + iteration.first + item, iteration.count - item);
        slm_scatter_masked(slm, forward, v, active);
        slm_barrier(slm);
        slm_gather_masked(v, slm, reversed, active);
        simd_store_partial(values + iteration.first + item, v, iteration.count - item);
        slm_barrier(slm);
    }
}

// Every work-item atomically increments a uint, a float, and two ushorts that share a word.
kernel void increment_global_counters(global uint *out)
{
    const uint halves[2] = {0, sizeof(ushort)};
    const ushort steps[2] = {1, 3};
    simd_scalar_atomic(uint, SLM_ADD, out, 0, 1);
    simd_scalar_atomic(float, SLM_ADD, (global float *)out, 4, 1);
    simd_atomic_update(ushort, SLM_ADD, (global ushort *)(out + 2), halves, steps);
}
