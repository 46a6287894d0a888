#include <slm/device.h>

// Deinterleaves 16 points x y z x y z ... into 16 x, 16 y and 16 z per work-group. The work-group size is 3.
kernel void deinterleave(global float *out, global const float *in)
{
    slm_init(slm, 48 * sizeof(float));
    const uint item = get_local_id(0);
    float v[16];
    uint offsets[16];

    simd_load(v, in + get_global_id(0) * 16);
    slm_block_store(slm, item * sizeof v, v);
    slm_barrier(slm);
    simd_iota(offsets, item * sizeof(float), 3 * sizeof(float));
    slm_gather(v, slm, offsets);
    simd_store(out + get_global_id(0) * 16, v);
}
