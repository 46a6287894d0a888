#include <slm/device.h>

enum { TILE = 32, LANES = 4, ROW_BYTES = TILE * sizeof(float) };

// With SLM_PLAIN, all elements of a column would map to one bank. SLM_SWIZZLED(128, 4, 32) is also conflict-free.
#ifndef LAYOUT
#define LAYOUT SLM_PADDED(ROW_BYTES, sizeof(float))
#endif

// Transposes a square matrix. Each work-group of 32 x 8 processes one tile, and each work-item 4 rows of a column.
kernel void transpose(global float *out, global const float *in)
{
    slm_init(tile, SLM_LAYOUT_BYTES(LAYOUT, TILE * ROW_BYTES));
    const uint extent = get_global_size(0), x = get_local_id(0), y = get_local_id(1) * LANES;
    const size_t left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float v[LANES];
    uint rows[LANES], offsets[LANES];

    simd_iota(rows, 0, extent * sizeof(float));
    simd_gather(v, in + (top + y) * extent + left + x, rows);
    simd_iota(offsets, y * ROW_BYTES + x * sizeof(float), ROW_BYTES);
    simd_arrange(offsets, LAYOUT);
    slm_scatter(tile, offsets, v);
    slm_barrier(tile);
    simd_iota(offsets, x * ROW_BYTES + y * sizeof(float), sizeof(float));
    simd_arrange(offsets, LAYOUT);
    slm_gather(v, tile, offsets);
    simd_scatter(out + (left + y) * extent + top + x, rows, v);
}
