#include <slm/device.h>

enum { BYTES = 1000003, ITEMS = 256 };

// Computes the histogram of BYTES bytes, with any number of work-groups of ITEMS work-items.
kernel void histogram(global uint *counts, global const uchar *bytes)
{
    slm_init(bins, 256 * sizeof(uint));
    const uint item = get_local_id(0);
    slm_scalar_store(uint, bins, item * sizeof(uint), 0);
    slm_barrier(bins);

    SLM_FOR_CHUNKS(chunk, BYTES, ITEMS * 16) {
        const long remaining = chunk.count - item * 16;
        uchar v[16] = {0};
        uint offsets[16];
        simd_load_partial(v, bytes + chunk.first + item * 16, remaining);
        SIMD_FOR(j, v)
            offsets[j] = v[j] * sizeof(uint);
        slm_atomic_update_masked(uint, SLM_ADD, bins, offsets, 1, slm_first_lanes(remaining));
    }

    slm_barrier(bins);
    atomic_add(&counts[item], slm_scalar_load(uint, bins, item * sizeof(uint)));
}
