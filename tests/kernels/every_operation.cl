// Calls every operation of the device header. This file is compiled but never run. Its identifiers start with my_, so
// that a test can define any other name as a macro.
#include <slm/device.h>

#define my_reversed(my_j) (7 - (my_j))

SLM_OUT_OF_LINE void my_call_register_ops(global uint *my_out)
{
    uint my_v[8], my_w[8], my_part[4], my_tile[2][4], my_transposed[4][2];
    float my_floats[8], my_square[2][2];
    slm_half my_halves[8];
    simd_fill(my_v, 1);
    simd_iota(my_w, 0, 4);
    simd_copy(my_v, my_w);
    simd_convert(my_floats, my_v);
    simd_bit_cast(my_v, my_floats);
    simd_to_half(my_halves, my_floats);
    simd_from_half(my_floats, my_halves);
    simd_select(my_part, my_v, SIMD_SUBVIEW(SIMD_VIEW(8, 1, 0), SIMD_VIEW(4, 2, 0)));
    simd_assign(my_v, SIMD_VIEW_WITHIN(SIMD_VIEW(8, 1, 0), SIMD_VIEW(4, 2, 0)), my_part);
    simd_replicate(my_v, my_part, SIMD_VIEW(2, 1, 0), 0);
    simd_permute(my_v, my_v, my_reversed);
    simd_merge(my_v, my_w, simd_compare(my_v, <, 3) & (slm_first_lanes(2) | slm_lane(3) | slm_lanes_if(true)));
    simd_arrange(my_w, SLM_PADDED(128, 4));
    simd_tile_fill(my_tile, 0);
    simd_select_at(my_part, my_v, SIMD_VIEW(4, 1, 0), *my_out);
    simd_assign_at(my_v, SIMD_VIEW(4, 1, 0), *my_out, my_part);
    simd_select_2d(my_part, my_tile, SIMD_VIEW(2, 1, 0), SIMD_VIEW(2, 2, 0));
    simd_assign_2d(my_tile, SIMD_VIEW(2, 1, 0), SIMD_VIEW(2, 2, 0), my_part);
    simd_select_2d_at(my_part, my_tile, SIMD_VIEW(2, 1, 0), SIMD_VIEW(2, 2, 0), *my_out, 1);
    simd_assign_2d_at(my_tile, SIMD_VIEW(2, 1, 0), SIMD_VIEW(2, 2, 0), 1, *my_out, my_part);
    simd_compute(my_tile, my_v, +, 1);
    simd_update(SIMD_PART(my_v, SIMD_VIEW(4, 2, 0)), *=, SIMD_PART_2D(my_tile, SIMD_VIEW(1, 1, 0), SIMD_VIEW(4, 1, 0)));
    simd_map(my_v, my_reversed, my_w);
    simd_map(my_v, SLM_MIN, my_v, my_tile);
    simd_map(my_v, clamp, my_v, 1, 2);
    simd_transpose(my_transposed, my_tile);
    simd_tile_fill(my_square, slm_half_to_float(slm_half_from_float(1)));
    simd_tile_mad(my_square, my_square, my_square);
    SIMD_FOR(my_j, my_v)
        my_out[my_j] = (simd_type(my_v))simd_lanes(my_v) + slm_lane_enabled(SLM_ALL_LANES, my_j);
    *my_out = simd_reduce(my_v, SLM_MUL) + slm_layout_offset(SLM_SWIZZLED(128, 4, 8), SLM_LAYOUT_BYTES(SLM_PLAIN, 4));
}

SLM_OUT_OF_LINE void my_call_global_memory_ops(global uint *my_out)
{
    uint my_v[2] = {0}, my_offsets[2] = {0}, my_tile[2][2] = {0};
    const simd_surface my_surface = {8, 8, 32};
    simd_load(my_v, my_out);
    simd_load_aligned(my_v, my_out);
    simd_load_partial(my_v, my_out, 1);
    simd_load_if(my_v, my_out, true);
    simd_store(my_out, my_v);
    simd_store_aligned(my_out, my_v);
    simd_store_partial(my_out, my_v, 1);
    simd_store_if(my_out, my_v, true);
    simd_store_streaming(my_out, my_v);
    simd_streaming_fence();
    simd_prefetch(my_out, 64);
    simd_gather(my_v, my_out, my_offsets);
    simd_gather_masked(my_v, my_out, my_offsets, 1);
    simd_gather_vs(my_tile, my_out, my_offsets);
    simd_gather_vs_masked(my_tile, my_out, my_offsets, 1);
    simd_scatter(my_out, my_offsets, my_v);
    simd_scatter_masked(my_out, my_offsets, my_v, 1);
    simd_scatter_vs(my_out, my_offsets, my_tile);
    simd_scatter_vs_masked(my_out, my_offsets, my_tile, 1);
    simd_gather_rgba(my_tile, my_out, my_offsets, SLM_R | SLM_B);
    simd_gather_rgba_masked(my_tile, my_out, my_offsets, SLM_G | SLM_A, 1);
    simd_scatter_rgba(my_out, my_offsets, my_tile, SLM_R | SLM_B);
    simd_scatter_rgba_masked(my_out, my_offsets, my_tile, SLM_G | SLM_A, 1);
    simd_load_2d(my_tile, my_out, my_surface, 0, 0);
    simd_load_2d_transposed(my_tile, my_out, my_surface, 0, 0);
    simd_store_2d(my_out, my_surface, 0, 0, my_tile);
    simd_store_2d_transposed(my_out, my_surface, 0, 0, my_tile);
}

constant uint my_weights[64] = {1, 2, 3};

SLM_OUT_OF_LINE void my_call_constant_memory_ops(slm_t my_slm, global uint *my_out)
{
    uint my_v[2], my_tile[2][2];
    const simd_surface my_surface = {8, 8, 32};
    simd_prefetch(my_weights, 64);
    simd_load(my_v, my_weights + *my_out);
    simd_gather_vs(my_tile, my_weights, my_v);
    simd_store(my_out, my_tile);
    simd_load_2d(my_tile, my_weights, my_surface, *my_out, 0);
    simd_store(my_out + 4, my_tile);
    slm_copy_async(uint, my_slm, 0, my_weights, 4);
    slm_load_direct(my_slm, 16, my_weights, 4);
}

SLM_OUT_OF_LINE void my_call_local_memory_ops(slm_t my_slm, global uint *my_out)
{
    uint my_v[2] = {0}, my_offsets[2] = {0}, my_tile[2][2] = {0};
    slm_scalar_store(uint, my_slm, 0, slm_scalar_load(uint, slm_slice(my_slm, 4, 4), 0));
    slm_block_load(my_v, my_slm, 0);
    slm_block_load_aligned(my_v, my_slm, 0);
    slm_block_load_partial(my_v, my_slm, 0, 1);
    slm_block_load_if(my_v, my_slm, 0, true);
    slm_block_store(my_slm, 0, my_v);
    slm_block_store_aligned(my_slm, 0, my_v);
    slm_block_store_partial(my_slm, 0, my_v, 1);
    slm_block_store_if(my_slm, 0, my_v, true);
    slm_gather(my_v, my_slm, my_offsets);
    slm_gather_masked(my_v, my_slm, my_offsets, 1);
    slm_gather_vs(my_tile, my_slm, my_offsets);
    slm_gather_vs_masked(my_tile, my_slm, my_offsets, 1);
    slm_gather_rgba(my_tile, my_slm, my_offsets, SLM_R | SLM_B);
    slm_gather_rgba_masked(my_tile, my_slm, my_offsets, SLM_G | SLM_A, 1);
    slm_scatter(my_slm, my_offsets, my_v);
    slm_scatter_masked(my_slm, my_offsets, my_v, 1);
    slm_scatter_vs(my_slm, my_offsets, my_tile);
    slm_scatter_vs_masked(my_slm, my_offsets, my_tile, 1);
    slm_scatter_rgba(my_slm, my_offsets, my_tile, SLM_R | SLM_B);
    slm_scatter_rgba_masked(my_slm, my_offsets, my_tile, SLM_G | SLM_A, 1);
    slm_block_load_2d(my_tile, my_slm, 0, 8);
    slm_block_load_2d_transposed(my_tile, my_slm, 0, 8);
    slm_block_store_2d(my_slm, 0, 8, my_tile);
    slm_block_store_2d_transposed(my_slm, 0, 8, my_tile);
    slm_tile_load(my_tile, my_slm, 0, 2);
    slm_tile_store(my_slm, 0, 2, my_tile);
    slm_copy_async(uint, my_slm, 0, my_out, 8);
    slm_load_direct(my_slm, 0, my_out, 4);
    slm_mark_written(my_slm, 0, slm_bytes(my_slm));
    *my_out = *(local uint *)slm_pointer(my_slm);
}

SLM_OUT_OF_LINE void my_call_local_atomics(slm_t my_slm)
{
    uint my_v[1] = {0}, my_offsets[1] = {0};
    slm_atomic_add(my_v, my_slm, my_offsets, 1);
    slm_atomic_add_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_sub(my_v, my_slm, my_offsets, 1);
    slm_atomic_sub_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_min(my_v, my_slm, my_offsets, 1);
    slm_atomic_min_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_max(my_v, my_slm, my_offsets, 1);
    slm_atomic_max_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_xchg(my_v, my_slm, my_offsets, 1);
    slm_atomic_xchg_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_and(my_v, my_slm, my_offsets, 1);
    slm_atomic_and_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_or(my_v, my_slm, my_offsets, 1);
    slm_atomic_or_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_xor(my_v, my_slm, my_offsets, 1);
    slm_atomic_xor_masked(my_v, my_slm, my_offsets, my_v, 1);
    slm_atomic_inc(my_v, my_slm, my_offsets);
    slm_atomic_inc_masked(my_v, my_slm, my_offsets, 1);
    slm_atomic_dec(my_v, my_slm, my_offsets);
    slm_atomic_dec_masked(my_v, my_slm, my_offsets, 1);
    slm_atomic_load(my_v, my_slm, my_offsets);
    slm_atomic_load_masked(my_v, my_slm, my_offsets, 1);
    slm_atomic_store(my_slm, my_offsets, my_v);
    slm_atomic_store_masked(my_slm, my_offsets, my_v, 1);
    slm_atomic_cmpxchg(my_v, my_slm, my_offsets, 0, 1);
    slm_atomic_cmpxchg_masked(my_v, my_slm, my_offsets, 0, 1, 1);
    slm_atomic_update(float, SLM_ADD, my_slm, my_offsets, 1);
    slm_atomic_update_masked(short, SLM_MAX, my_slm, my_offsets, 1, 1);
    slm_scalar_atomic(int, SLM_SUB, my_slm, 0, 1);
    slm_scalar_atomic_cmpxchg(int, my_slm, 0, 0, 1);
}

void my_call_algorithms(slm_t my_slm)
{
    float my_v[3] = {SLM_SCAN_BYTES(float, 8), SLM_COMPACT_BYTES(float, 3, 8), SLM_HISTOGRAM_BYTES(5)};
    uint my_w[3] = {SLM_SORT_BYTES(float, 3, 8), SLM_SORT_PAIRS_BYTES(float, uint, 3, 8), SLM_SORT_MOST_KEYS};
    simd_scan_inclusive(my_v, SLM_ADD);
    simd_scan_exclusive(my_v, SLM_MAX, 0);
    slm_group_scan_lanes_inclusive(my_w, my_slm, SLM_OR);
    slm_group_scan_lanes_exclusive(my_v, my_slm, SLM_MUL, 1);
    simd_compress(my_v, 5);
    slm_group_compact(my_v, my_slm, 5);
    slm_group_sort(my_v, my_slm);
    slm_group_sort_bits(my_w, my_slm, 1, 2);
    slm_group_sort_pairs(my_v, my_w, my_slm);
    slm_group_sort_pairs_bits(my_w, my_v, my_slm, 1, 2);
    slm_group_histogram(my_slm, 5, my_w);
    slm_group_histogram_masked(my_slm, 5, my_w, 1);
    slm_group_histogram_add(my_slm, 5, my_w);
    slm_group_histogram_add_masked(my_slm, 5, my_w, 1);
}

SLM_OUT_OF_LINE void my_call_global_atomics(global uint *my_out)
{
    uint my_v[1] = {0}, my_offsets[1] = {0};
    simd_atomic_add(my_v, my_out, my_offsets, 1);
    simd_atomic_add_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_sub(my_v, my_out, my_offsets, 1);
    simd_atomic_sub_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_min(my_v, my_out, my_offsets, 1);
    simd_atomic_min_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_max(my_v, my_out, my_offsets, 1);
    simd_atomic_max_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_xchg(my_v, my_out, my_offsets, 1);
    simd_atomic_xchg_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_and(my_v, my_out, my_offsets, 1);
    simd_atomic_and_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_or(my_v, my_out, my_offsets, 1);
    simd_atomic_or_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_xor(my_v, my_out, my_offsets, 1);
    simd_atomic_xor_masked(my_v, my_out, my_offsets, my_v, 1);
    simd_atomic_inc(my_v, my_out, my_offsets);
    simd_atomic_inc_masked(my_v, my_out, my_offsets, 1);
    simd_atomic_dec(my_v, my_out, my_offsets);
    simd_atomic_dec_masked(my_v, my_out, my_offsets, 1);
    simd_atomic_load(my_v, my_out, my_offsets);
    simd_atomic_load_masked(my_v, my_out, my_offsets, 1);
    simd_atomic_store(my_out, my_offsets, my_v);
    simd_atomic_store_masked(my_out, my_offsets, my_v, 1);
    simd_atomic_cmpxchg(my_v, my_out, my_offsets, 0, 1);
    simd_atomic_cmpxchg_masked(my_v, my_out, my_offsets, 0, 1, 1);
    simd_atomic_update(float, SLM_ADD, (global float *)my_out, my_offsets, 1);
    simd_atomic_update_masked(short, SLM_MAX, (global short *)my_out, my_offsets, 1, 1);
    simd_scalar_atomic(int, SLM_SUB, (global int *)my_out, 0, 1);
    simd_scalar_atomic_cmpxchg(int, (global int *)my_out, 0, 0, 1);
}

kernel SLM_EXPLICIT_SIMD SLM_MAX_GROUPS(100, 1, 1) void my_kernel(global uint *my_out, local slm_storage *my_storage)
{
    slm_init(my_slm, SLM_REDUCE_BYTES(uint, 8) + SLM_SCAN_BYTES(uint, 8) + SLM_BROADCAST_BYTES(uint) +
                         SLM_SHUFFLE_BYTES(uint, 8) + SLM_EXCHANGE_BYTES(uint, 2, 8));
    uint my_x = slm_item() + slm_item_count(), my_v[2] = {0};
    bool my_valid;
    my_call_register_ops(my_out);
    my_call_global_memory_ops(my_out);
    my_call_constant_memory_ops(my_slm, my_out);
    my_call_local_memory_ops(my_slm, my_out);
    my_call_local_atomics(slm_from_local(my_storage, 16));
    my_call_global_atomics(my_out);
    slm_copy_wait(my_slm);
    SLM_FOR_CHUNKS(my_iteration, 7, 2)
        slm_barrier(my_slm);
    slm_barrier_global(my_slm);
    slm_barrier_signal(my_slm);
    slm_barrier_wait(my_slm);
    slm_fence(my_slm);
    slm_fence_global(my_slm);
    barrier(CLK_LOCAL_MEM_FENCE);
    my_x = slm_group_reduce(my_slm, my_x, SLM_AND);
    my_x = slm_group_scan_inclusive(my_slm, my_x, SLM_OR);
    my_x = slm_group_scan_exclusive(my_slm, my_x, SLM_XOR, 0);
    my_x = slm_group_broadcast(my_slm, my_x, 0);
    my_x = slm_group_shuffle(my_slm, my_x, 0, &my_valid);
    my_x = slm_group_shuffle_xor(my_slm, my_x, 1, 0);
    my_x = slm_group_shuffle_up(my_slm, my_x, 1, 0);
    my_x = slm_group_shuffle_down(my_slm, my_x, 1, 0);
    my_x = slm_subgroup_size() + slm_subgroup_item() + slm_subgroup_item_count();
    my_x += slm_subgroup_index() + slm_subgroup_count() + SLM_SUBGROUP_BYTES(uint, 64);
    my_x = slm_subgroup_reduce(my_slm, my_x, SLM_AND);
    my_x = slm_subgroup_scan_inclusive(my_slm, my_x, SLM_OR);
    my_x = slm_subgroup_scan_exclusive(my_slm, my_x, SLM_XOR, 0);
    my_x = slm_subgroup_broadcast(my_slm, my_x, 0);
    my_x = slm_subgroup_shuffle(my_slm, my_x, 0, &my_valid);
    my_x = slm_subgroup_shuffle_xor(my_slm, my_x, 1, 0);
    my_x = slm_subgroup_shuffle_up(my_slm, my_x, 1, 0);
    my_x = slm_subgroup_shuffle_down(my_slm, my_x, 1, 0);
    my_x = slm_subgroup_ballot(my_slm, my_x);
    my_x = slm_subgroup_any(my_slm, my_x);
    my_x = slm_subgroup_all(my_slm, my_x);
    slm_group_to_striped(my_v, my_slm);
    slm_group_to_blocked(my_v, my_slm);
    const slm_index my_id = get_global_id(0) + get_global_size(0) + get_group_id(0) + get_num_groups(0);
    my_out[my_id] = SLM_MIN(my_x, my_v[0]) + get_local_id(0) + get_local_size(0) + get_work_dim();
}
