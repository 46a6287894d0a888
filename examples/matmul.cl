#include <slm/device.h>

enum { N = 100, BLOCK = 32, TILE = 4 };

// Computes c = a * b for N x N matrices; b follows a in memory. A work-group of 8 x 8 work-items computes one block of
// c, and each work-item one tile.
kernel void matmul(global float *c, global const float *a)
{
    global const float *const b = a + N * N;
    const simd_surface matrix = {N, N, N * sizeof(float)};
    const int x = get_global_id(0) * TILE, y = get_global_id(1) * TILE;
    const uint col = x % BLOCK, row = y % BLOCK;
    slm_init(a_block, BLOCK * BLOCK * sizeof(float));
    slm_init(b_block, BLOCK * BLOCK * sizeof(float));

    float left[TILE][TILE], right[TILE][TILE], sums[TILE][TILE];
    simd_tile_fill(sums, 0);
    for (int first = 0; first < N; first += BLOCK) {
        // Out-of-bounds elements are read as zeros, which do not change the sums.
        simd_load_2d(left, a, matrix, first + col, y);
        simd_load_2d(right, b, matrix, x, first + row);
        slm_tile_store(a_block, (row * BLOCK + col) * sizeof(float), BLOCK, left);
        slm_tile_store(b_block, (row * BLOCK + col) * sizeof(float), BLOCK, right);
        slm_barrier(a_block);
        for (uint k = 0; k < BLOCK; k += TILE) {
            slm_tile_load(left, a_block, (row * BLOCK + k) * sizeof(float), BLOCK);
            slm_tile_load(right, b_block, (k * BLOCK + col) * sizeof(float), BLOCK);
            simd_tile_mad(sums, left, right);
        }
        slm_barrier(a_block);
    }
    simd_store_2d(c, matrix, x, y, sums);
}
