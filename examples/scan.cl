#include <slm/device.h>

enum { ITEMS = 128, LANES = 8 };

// Computes the inclusive prefix sums of each work-group's ITEMS * LANES elements.
kernel void scan(global int *out, global const int *in)
{
    slm_init(slm, SLM_SCAN_BYTES(int, ITEMS));
    int v[LANES];
    simd_load(v, in + get_global_id(0) * LANES);
    slm_group_scan_lanes_inclusive(v, slm, SLM_ADD);
    simd_store(out + get_global_id(0) * LANES, v);
}
