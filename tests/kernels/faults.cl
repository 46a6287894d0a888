// Each kernel has one error, on the line marked expected-error; FAULT=0 selects the fixed variant. CASE specifies the
// error kind and whether Oclgrind detects the error. The kernels run on 3 work-groups of 64 work-items.
#include <slm/device.h>

#define CASE(name, kind, oclgrind) kernel void name(global uint *out)
// The atomic_xchg() never executes, but prevents the optimizer from removing the accesses that Oclgrind must detect.
#define BEGIN                             \
    slm_init(slm, 256);                   \
    const uint item = get_local_id(0);    \
    uint v[4] = {1, 2, 3, 4}, offsets[4]; \
    out += get_group_id(0) * 128;         \
    if (out[127])                         \
    atomic_xchg((local uint *)slm_pointer(slm) + out[126], item)
#define STORE(offset) slm_scalar_store(uint, slm, offset, item)
#define LOAD(offset) slm_scalar_load(uint, slm, offset)
#define FILL         \
    STORE(4 * item); \
    slm_barrier(slm)
#define USE(v) out[item] = v[0] + v[1] + v[2] + v[3]
#define BARRIER_UNLESS_FAULT \
    if (!FAULT)              \
    slm_barrier(slm)

CASE(store_past_end, OUTSIDE, SEEN)
{
    BEGIN;
    STORE(4 * (item + FAULT)); // expected-error
}

CASE(load_past_end, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(4 * (item + FAULT)); // expected-error
}

CASE(negative_offset, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(4 * ((int)item - FAULT)); // expected-error
}

CASE(wrapped_offset, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(4 * item - 4U * FAULT); // expected-error
}

CASE(offset_beyond_32_bits, OUTSIDE, UNSEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(4 * item + ((ulong)FAULT << 32)); // expected-error
}

CASE(block_straddles_end, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    slm_block_load(v, slm, 240 + 4 * FAULT); // expected-error
    USE(v);
}

CASE(partial_block_too_long, OUTSIDE, SEEN)
{
    BEGIN;
    if (item == 0)
        slm_block_store_partial(slm, 248, v, 2 + FAULT); // expected-error
}

CASE(last_lane_of_gather, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    simd_iota(offsets, item * 4 * FAULT, 4);
    slm_gather(v, slm, offsets); // expected-error
    USE(v);
}

CASE(mask_enables_invalid_lane, OUTSIDE, SEEN)
{
    BEGIN;
    simd_iota(offsets, item * 4, 4096);
    slm_scatter_masked(slm, offsets, v, slm_first_lanes(1 + FAULT)); // expected-error
}

CASE(run_past_end, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    uint vv[2][4];
    simd_fill(offsets, 248 + 4 * FAULT);
    slm_gather_vs(vv, slm, offsets); // expected-error
    USE(vv[1]);
}

CASE(alpha_past_end, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    uint vv[2][4];
    simd_fill(offsets, 240 + 4 * FAULT);
    slm_gather_rgba(vv, slm, offsets, SLM_R | SLM_A); // expected-error
    USE(vv[1]);
}

CASE(pitch_too_large, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    uint tile[2][4];
    slm_block_load_2d(tile, slm, 0, 240 + 16 * FAULT); // expected-error
    USE(tile[1]);
}

CASE(atomic_past_end, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    slm_scalar_atomic(uint, SLM_ADD, slm, 4 * (item + FAULT), 1); // expected-error
}

CASE(load_past_slice_end, OUTSIDE, UNSEEN)
{
    BEGIN;
    FILL;
    out[item] = slm_scalar_load(uint, slm_slice(slm, 16, 16), 12 + 4 * FAULT); // expected-error
}

CASE(slice_past_region_end, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = slm_scalar_load(uint, slm_slice(slm, 240, 32), 12 + 4 * FAULT); // expected-error
}

CASE(copy_too_long, OUTSIDE, SEEN)
{
    BEGIN;
    slm_copy_async(uint, slm, 0, out, 64 + FAULT); // expected-error
    slm_copy_wait(slm);
}

CASE(direct_load_past_end, OUTSIDE, SEEN)
{
    BEGIN;
    slm_load_direct(slm, 4 * FAULT, out + item, 4); // expected-error
    slm_copy_wait(slm);
}

CASE(scratch_too_small, OUTSIDE, UNSEEN)
{
    BEGIN;
    out[item] = slm_group_reduce(slm_slice(slm, 0, 256 - 4 * FAULT), item, SLM_ADD); // expected-error
}

CASE(only_in_last_group, OUTSIDE, SEEN)
{
    BEGIN;
    STORE(4 * (item + FAULT * (get_group_id(0) == 2))); // expected-error
}

CASE(misaligned_scalar, MISALIGNED, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(4 + FAULT); // expected-error
}

CASE(misaligned_gather_lane, MISALIGNED, SEEN)
{
    BEGIN;
    FILL;
    simd_iota(offsets, 0, 4 + 2 * FAULT);
    slm_gather(v, slm, offsets); // expected-error
    USE(v);
}

CASE(misaligned_block_load, MISALIGNED, UNSEEN)
{
    BEGIN;
    FILL;
    slm_block_load_aligned(v, slm, 16 + 4 * FAULT); // expected-error
    USE(v);
}

CASE(misaligned_slice, MISALIGNED, SEEN)
{
    BEGIN;
    FILL;
    out[item] = slm_scalar_load(uint, slm_slice(slm, 4 + 2 * FAULT, 16), 0); // expected-error
}

CASE(misaligned_atomic, MISALIGNED, SEEN)
{
    BEGIN;
    FILL;
    slm_scalar_atomic(uint, SLM_ADD, slm, 2 * FAULT, 1); // expected-error
}

CASE(never_written, UNWRITTEN, SEEN)
{
    BEGIN;
    if (!FAULT)
        STORE(4 * item);
    out[item] = LOAD(4 * item); // expected-error
}

CASE(uninitialized_word, UNWRITTEN, SEEN)
{
    BEGIN;
    if (item < 64 - FAULT)
        STORE(4 * item);
    slm_barrier(slm);
    out[item] = LOAD(252 - 4 * item); // expected-error
}

CASE(uninitialized_byte, UNWRITTEN, SEEN)
{
    BEGIN;
    uchar bytes[4] = {1, 2, 3, 4};
    slm_block_store_partial(slm, 4 * item, bytes, 4 - FAULT);
    out[item] = LOAD(4 * item); // expected-error
}

CASE(bins_not_cleared, UNWRITTEN, SEEN)
{
    BEGIN;
    if (!FAULT)
        STORE(4 * item);
    out[item] = slm_scalar_atomic(uint, SLM_ADD, slm, 4 * item, 1); // expected-error
}

CASE(written_by_other_work_group, UNWRITTEN, SEEN)
{
    BEGIN;
    if (!FAULT || get_group_id(0) == 0)
        STORE(4 * item);
    out[item] = LOAD(4 * item); // expected-error
}

// slm_mark_written() is required after a raw store only if the kernel is not rewritten.
CASE(raw_write_not_marked, NONE, UNSEEN)
{
    BEGIN;
    ((local uint *)slm_pointer(slm))[item] = item;
    slm_mark_written(slm, 4 * item, 4 * !FAULT);
    out[item] = LOAD(4 * item); // expected-error
}

CASE(all_write_one_word, RACE, SEEN)
{
    BEGIN;
    STORE(FAULT ? 0 : 4 * item); // expected-error
}

CASE(same_value_written, SAME_VALUE, SEEN)
{
    BEGIN;
    if (FAULT || item == 0)
        slm_scalar_store(uint, slm, 0, 7); // expected-error
}

CASE(read_of_earlier_item, RACE, SEEN)
{
    BEGIN;
    STORE(4 * item);
    BARRIER_UNLESS_FAULT;
    out[item] = LOAD(4 * (item / 2)); // expected-error
}

CASE(read_of_later_item, RACE, SEEN)
{
    BEGIN;
    STORE(4 * item);
    BARRIER_UNLESS_FAULT;
    out[item] = LOAD(4 * (item | 1)); // expected-error
}

CASE(overwritten_while_read, RACE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(252 - 4 * item);
    BARRIER_UNLESS_FAULT;
    STORE(4 * item); // expected-error
}

CASE(one_writer_among_readers, RACE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(0);
    BARRIER_UNLESS_FAULT;
    if (item == 0)
        STORE(0); // expected-error
}

CASE(last_reader_writes, RACE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = LOAD(0);
    BARRIER_UNLESS_FAULT;
    if (item == 63)
        STORE(0); // expected-error
}

CASE(blocks_share_a_byte, RACE, SEEN)
{
    BEGIN;
    uchar bytes[3] = {1, 2, 3};
    slm_block_store(slm, item * (3 - FAULT), bytes); // expected-error
}

CASE(byte_inside_word, RACE, SEEN)
{
    BEGIN;
    if (item == 5)
        STORE(8);
    if (item == 9)
        slm_scalar_store(uchar, slm, 12 - FAULT, 1); // expected-error
}

CASE(scatters_collide, RACE, SEEN)
{
    BEGIN;
    simd_iota(offsets, item * 16, 4 + 4 * FAULT);
    if (item < 8)
        slm_scatter(slm, offsets, v); // expected-error
}

CASE(store_races_with_atomics, RACE, SEEN)
{
    BEGIN;
    FILL;
    slm_scalar_atomic(uint, SLM_ADD, slm, 0, 1);
    BARRIER_UNLESS_FAULT;
    if (item == 7)
        STORE(0); // expected-error
}

CASE(load_races_with_atomics, RACE, SEEN)
{
    BEGIN;
    FILL;
    slm_scalar_atomic(uint, SLM_ADD, slm, 0, 1);
    BARRIER_UNLESS_FAULT;
    out[item] = LOAD(0); // expected-error
}

CASE(fence_without_barrier, RACE, SEEN)
{
    BEGIN;
    STORE(4 * item);
    slm_fence(slm);
    BARRIER_UNLESS_FAULT;
    out[item] = LOAD(252 - 4 * item); // expected-error
}

CASE(barrier_lacks_local_fence, RACE, SEEN)
{
    BEGIN;
    STORE(4 * item);
    barrier(FAULT ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    out[item] = LOAD(252 - 4 * item); // expected-error
}

CASE(loop_lacks_last_barrier, RACE, SEEN)
{
    BEGIN;
    for (uint iteration = 0; iteration < 3; iteration++) {
        FILL;
        out[item] += LOAD(252 - 4 * item); // expected-error
        BARRIER_UNLESS_FAULT;
    }
}

CASE(read_before_copy_wait, RACE, UNSEEN)
{
    BEGIN;
    slm_load_direct(slm, 0, out + item, 4);
    if (!FAULT)
        slm_copy_wait(slm);
    out[item] = LOAD(4 * item); // expected-error
}

CASE(subgroup_scratch_still_in_use, RACE, SEEN)
{
    BEGIN;
    FILL;
    const uint x = LOAD(252 - 4 * item);
    BARRIER_UNLESS_FAULT;
    out[item] = slm_subgroup_scan_inclusive(slm, x, SLM_ADD); // expected-error
}

CASE(scratch_still_in_use, RACE, SEEN)
{
    BEGIN;
    FILL;
    const uint x = LOAD(252 - 4 * item);
    BARRIER_UNLESS_FAULT;
    out[item] = slm_group_scan_inclusive(slm, x, SLM_ADD); // expected-error
}

CASE(barrier_in_branch, BARRIER, SEEN)
{
    BEGIN;
    if (item < 64 - FAULT)
        slm_barrier(slm); // expected-error
}

CASE(early_return, BARRIER, SEEN)
{
    BEGIN;
    if (FAULT && item == 0)
        return;
    slm_barrier(slm); // expected-error
}

CASE(non_uniform_trip_count, BARRIER, SEEN)
{
    BEGIN;
    for (uint iteration = 0; iteration < 2 + FAULT * (item & 1); iteration++)
        slm_barrier(slm); // expected-error
}

CASE(raw_barrier_in_branch, BARRIER, SEEN)
{
    BEGIN;
    if (item >= FAULT)
        barrier(CLK_LOCAL_MEM_FENCE); // expected-error
}

CASE(group_call_in_branch, BARRIER, SEEN)
{
    BEGIN;
    if (item < 64 - 32 * FAULT)
        out[item] = slm_group_broadcast(slm, item, 0); // expected-error
}

CASE(divergent_barriers_then_reconvergence, BARRIER, SEEN)
{
    BEGIN;
    if (item < 64 - 32 * FAULT) {
        out[item] = 1;
        slm_barrier(slm); // expected-error
        out[item] += out[64];
    } else {
        out[item] = 2;
        slm_barrier(slm);
        out[item] *= out[65];
    }
    slm_barrier(slm);
}

static uint reverse_values(slm_t slm, uint item)
{
    FILL; // expected-error
    return LOAD(252 - 4 * item);
}

CASE(helper_in_two_branches, BARRIER, UNSEEN)
{
    BEGIN;
    if (item < 64 - 32 * FAULT)
        out[item] = reverse_values(slm, item);
    else
        out[item] = 2 * reverse_values(slm, item);
}

static uint load_word(slm_t slm, uint index)
{
    return LOAD(4 * index); // expected-error
}

CASE(out_of_bounds_in_helper, OUTSIDE, SEEN)
{
    BEGIN;
    FILL;
    out[item] = load_word(slm, item + FAULT);
}
