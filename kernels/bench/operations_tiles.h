// Direct loads into SLM, and matrix tiles.
#include "operations_kernel.h"

// Each work-item loads 16 bytes into SLM, and sums four words that other work-items loaded.
DEFINE_SIMD_KERNEL(sum_loaded_words_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS * 4, ITEMS);
    slm_init(slm, ITEMS * 16);
    uint v[4], offsets[4];
    slm_load_direct(slm, 0, in + (ITEM ^ 1) * 4, 16);
    slm_copy_wait(slm);
    simd_iota(offsets, ITEM * sizeof(uint), ITEMS * sizeof(uint));
    slm_gather(v, slm, offsets);
    out[ITEM] = simd_reduce(v, SLM_ADD);
}

DEFINE_KERNEL(sum_loaded_words_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 4, ITEMS);
    local uint words[ITEMS * 4];
    for (uint j = 0; j < 4; j++)
        words[ITEM * 4 + j] = in[(ITEM ^ 1) * 4 + j];
    LOCAL_BARRIER();
    uint sum = 0;
    for (uint j = 0; j < 4; j++)
        sum += words[j * ITEMS + ITEM];
    out[ITEM] = sum;
}

// a[ITEMS][32] * b[32][32] on small integers, whose sums are exact. Each work-item computes a 4 x 8 tile.
DEFINE_SIMD_KERNEL(multiply_matrices_slm, char, float)
{
    SELECT_PARTITION((ITEMS + 32) * 32, ITEMS * 32);
    slm_init(slm, (ITEMS + 32) * 32 * sizeof(float));
    for (uint i = ITEM; i < (ITEMS + 32) * 32; i += ITEMS)
        slm_scalar_store(float, slm, i * sizeof(float), in[i]);
    slm_barrier(slm);
    const uint row = ITEM / 4 * 4, col = ITEM % 4 * 8;
    float a[4][4], b[4][8], sums[4][8];
    simd_tile_fill(sums, 0);
    for (uint k = 0; k < 32; k += 4) {
        slm_tile_load(a, slm, (row * 32 + k) * sizeof(float), 32);
        slm_tile_load(b, slm, ((ITEMS + k) * 32 + col) * sizeof(float), 32);
        simd_tile_mad(sums, a, b);
    }
    SIMD_FOR(r, sums)
        simd_store_aligned(out + (row + r) * 32 + col, sums[r]);
}

DEFINE_KERNEL(multiply_matrices_raw, char, float)
{
    SELECT_PARTITION((ITEMS + 32) * 32, ITEMS * 32);
    local float operands[(ITEMS + 32) * 32];
    for (uint i = ITEM; i < (ITEMS + 32) * 32; i += ITEMS)
        operands[i] = in[i];
    LOCAL_BARRIER();
    const uint row = ITEM / 4 * 4, col = ITEM % 4 * 8;
    float sums[4][8] = {{0}};
    for (uint k = 0; k < 32; k++)
        for (uint r = 0; r < 4; r++)
            for (uint c = 0; c < 8; c++)
                sums[r][c] += operands[(row + r) * 32 + k] * operands[(ITEMS + k) * 32 + col + c];
    for (uint r = 0; r < 4; r++)
        for (uint c = 0; c < 8; c++)
            out[(row + r) * 32 + col + c] = sums[r][c];
}
