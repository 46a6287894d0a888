// Accesses to SLM: blocks, gathers, pixels, tiles and atomics, and a barrier.
#include "operations_kernel.h"

// Reverses the order of the work-items' 32-byte blocks.
DEFINE_SIMD_KERNEL(reverse_blocks_slm, uchar, uchar)
{
    SELECT_PARTITION(ITEMS * 32, ITEMS * 32);
    slm_init(slm, ITEMS * 32);
    uchar v[32];
    simd_load_aligned(v, in + ITEM * 32);
    slm_block_store_aligned(slm, ITEM * 32, v);
    slm_barrier(slm);
    slm_block_load_aligned(v, slm, (ITEMS - 1 - ITEM) * 32);
    simd_store_aligned(out + ITEM * 32, v);
}

DEFINE_KERNEL(reverse_blocks_raw, uchar, uchar)
{
    SELECT_PARTITION(ITEMS * 32, ITEMS * 32);
    local uchar bytes[ITEMS * 32];
    for (uint j = 0; j < 32; j++)
        bytes[ITEM * 32 + j] = in[ITEM * 32 + j];
    LOCAL_BARRIER();
    for (uint j = 0; j < 32; j++)
        out[ITEM * 32 + j] = bytes[(ITEMS - 1 - ITEM) * 32 + j];
}

// Each work-item looks up eight indices in a table of 256 words.
DEFINE_SIMD_KERNEL(gather_words_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    slm_init(table, 256 * sizeof(uint));
    uint v[8];
    slm_copy_async(uint, table, 0, in, 256);
    slm_copy_wait(table);
    simd_load_aligned(v, in + ITEM * 8);
    SIMD_FOR(j, v)
        v[j] = v[j] % 256 * sizeof(uint);
    slm_gather(v, table, v);
    simd_store_aligned(out + ITEM * 8, v);
}

DEFINE_KERNEL(gather_words_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    local uint table[256];
    for (uint i = ITEM; i < 256; i += ITEMS)
        table[i] = in[i];
    LOCAL_BARRIER();
    for (uint j = 0; j < 8; j++)
        out[ITEM * 8 + j] = table[in[ITEM * 8 + j] % 256];
}

// Each work-item deinterleaves four pixels into four channel planes.
DEFINE_SIMD_KERNEL(deinterleave_pixels_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 16);
    slm_init(slm, ITEMS * 64);
    uint channels[4][4], offsets[4];
    slm_copy_async(uint, slm, 0, in, ITEMS * 16);
    slm_copy_wait(slm);
    simd_iota(offsets, ITEM * 64, 16);
    slm_gather_rgba(channels, slm, offsets, SLM_RGBA);
    SIMD_FOR(c, channels)
        simd_store_aligned(out + (c * ITEMS + ITEM) * 4, channels[c]);
}

DEFINE_KERNEL(deinterleave_pixels_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 16);
    local uint pixels[ITEMS * 16];
    for (uint i = ITEM; i < ITEMS * 16; i += ITEMS)
        pixels[i] = in[i];
    LOCAL_BARRIER();
    for (uint c = 0; c < 4; c++)
        for (uint j = 0; j < 4; j++)
            out[(c * ITEMS + ITEM) * 4 + j] = pixels[(ITEM * 4 + j) * 4 + c];
}

// Transposes 32 x ITEMS / 2 elements, with a 4 x 4 tile per work-item.
DEFINE_SIMD_KERNEL(transpose_tiles_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 16);
    const simd_surface from = {32, ITEMS / 2, 32 * sizeof(uint)}, to = {ITEMS / 2, 32, ITEMS / 2 * sizeof(uint)};
    uint tile[4][4];
    simd_load_2d_transposed(tile, in, from, ITEM % 8 * 4, ITEM / 8 * 4);
    simd_store_2d(out, to, ITEM / 8 * 4, ITEM % 8 * 4, tile);
}

DEFINE_KERNEL(transpose_tiles_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS * 16);
    for (uint c = 0; c < 4; c++)
        for (uint r = 0; r < 4; r++)
            out[(ITEM % 8 * 4 + c) * (ITEMS / 2) + ITEM / 8 * 4 + r] = in[(ITEM / 8 * 4 + r) * 32 + ITEM % 8 * 4 + c];
}

// A histogram with ITEMS bins, of 16 bytes per work-item.
DEFINE_KERNEL(count_bytes_atomically_slm, uchar, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS);
    slm_init(bins, ITEMS * sizeof(uint));
    slm_scalar_store(uint, bins, ITEM * sizeof(uint), 0);
    slm_barrier(bins);
    uchar bytes[16];
    uint offsets[16];
    simd_load_aligned(bytes, in + ITEM * 16);
    SIMD_FOR(j, bytes)
        offsets[j] = bytes[j] % ITEMS * sizeof(uint);
    slm_atomic_update(uint, SLM_ADD, bins, offsets, 1);
    slm_barrier(bins);
    out[ITEM] = slm_scalar_load(uint, bins, ITEM * sizeof(uint));
}

DEFINE_KERNEL(count_bytes_atomically_raw, uchar, uint)
{
    SELECT_PARTITION(ITEMS * 16, ITEMS);
    local uint bins[ITEMS];
    bins[ITEM] = 0;
    LOCAL_BARRIER();
    for (uint j = 0; j < 16; j++)
        atomic_inc(&bins[in[ITEM * 16 + j] % ITEMS]);
    LOCAL_BARRIER();
    out[ITEM] = bins[ITEM];
}

// Reverses the order of the work-items' words.
DEFINE_KERNEL(reverse_words_slm, uint, uint)
{
    SELECT_PARTITION(ITEMS, ITEMS);
    slm_init(slm, ITEMS * sizeof(uint));
    slm_scalar_store(uint, slm, ITEM * sizeof(uint), in[ITEM]);
    slm_barrier_signal(slm);
    slm_barrier_wait(slm);
    out[ITEM] = slm_scalar_load(uint, slm, (ITEMS - 1 - ITEM) * sizeof(uint));
}

DEFINE_KERNEL(reverse_words_raw, uint, uint)
{
    SELECT_PARTITION(ITEMS, ITEMS);
    local uint words[ITEMS];
    words[ITEM] = in[ITEM];
    LOCAL_BARRIER();
    out[ITEM] = words[ITEMS - 1 - ITEM];
}
