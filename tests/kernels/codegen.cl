// Kernels whose assembly the tests inspect. A -D option selects one kernel for each compilation.
#include <slm/device.h>

#ifdef aligned_blocks
kernel void copy_aligned_blocks(global T *out, global const T *in)
{
    T v[64 / sizeof(T)];
    slm_init(slm, 256 * sizeof v);
    const uint item = get_local_id(0);
    simd_load_aligned(v, in + item * simd_lanes(v));
    slm_block_store_aligned(slm, item * sizeof v, v);
    slm_barrier(slm);
    slm_block_load_aligned(v, slm, (255 - item) * sizeof v);
    simd_store_aligned(out + item * simd_lanes(v), v);
}
#endif

#ifdef streaming
kernel void copy_bytes(global uchar *out, global const uchar *in)
{
    uchar v[32];
    simd_load(v, in);
    simd_store_streaming(out, v);
    simd_streaming_fence();
}
#endif

#ifdef permutation
#define REVERSED(j) (31 - (j))
kernel void reverse_bytes(global uchar *out, global const uchar *in)
{
    uchar v[32];
    simd_load(v, in);
    simd_permute(v, v, REVERSED);
    simd_store(out, v);
}
#endif

#ifdef direct_load
kernel void load_words(global uint *out, global const uint *in)
{
    slm_init(slm, 256 * BYTES);
    slm_load_direct(slm, 0, in + 8 * get_local_id(0), BYTES);
    slm_copy_wait(slm);
    out[get_local_id(0)] = slm_scalar_load(uint, slm, 4 * get_local_id(0));
}
#endif

#ifdef across
kernel void call_group_operation(global float *out, global const float *in)
{
    slm_init(slm, SLM_SUBGROUP_BYTES(float, 256));
    out[slm_item()] = across(slm, in[slm_item()], SLM_ADD);
}
#endif

#ifdef needs_scratch
kernel void index_private_array(global uint *out, global const uint *in)
{
    uint large[5000];
    for (uint i = 0; i < 5000; i++)
        large[in[i]] = i;
    out[get_local_id(0)] = large[in[get_local_id(0)]];
}
#endif

#ifdef bounded_index
kernel void store_bound_flag(global uchar *out)
{
    *out = get_global_id(0) >> 32 != 0 ? 111 : 222 - sizeof(slm_index);
}
#endif

#ifdef shared_helper
SLM_OUT_OF_LINE void increment_counter(global uint *out)
{
    out[get_group_id(0)]++;
}

kernel SLM_MAX_GROUPS(100, 8, 32) void call_helper(global uint *out)
{
    increment_counter(out);
}

kernel SLM_MAX_GROUPS(16, 10, 99) void call_helper_at_offset(global uint *out)
{
    increment_counter(out + 1);
}
#endif

// The same kernel with and without slm/device.h. Outside checked mode, both variants must compile to identical code.
#if defined(with_header) || defined(by_hand)
kernel void shift_words(global uint *out)
{
    const uint item = get_local_id(0);
#ifdef with_header
    slm_init(slm, 1024);
    slm_scalar_store(uint, slm, 4 * item, item);
    slm_mark_written(slm, 0, 4);
    slm_barrier(slm);
    out[item] = slm_scalar_load(uint, slm_slice(slm, 4, 1020), 4 * item);
#else
    local uint slm__storage_slm[256] __attribute__((aligned(16)));
    *(local uint *)((local uchar *)slm__storage_slm + 4 * item) = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = *(local uint *)((local uchar *)slm__storage_slm + 4 + 4 * item);
#endif
}
#endif
