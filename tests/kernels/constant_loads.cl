// Every kind of load, from constant memory. test_constant_loads.c lists the expected output.
#include <slm/device.h>

constant uchar digits[8] = {0, 1, 2, 3, 4, 5, 6, 7};

// Appends v to the output. Both work-items load the same values.
#define APPEND(v)                                  \
    if (slm_item() == 0)                           \
        simd_store((global simd_type(v) *)out, v); \
    out += sizeof(v) / (sizeof *out)

// table[i] is 100 + i. `overrun` moves one block load and one direct load by that many elements.
kernel void load_from_constant(global uint *out, constant uint *table, uint overrun)
{
    slm_init(slm, 64);
    constant ushort halves[2] = {0x1111, 0x2222};
    const uint offsets[2] = {32, 16};
    const simd_surface surface = {3, 2, 16};
    uint v[2], wide[5], tile[2][2];
    uchar bytes[4];
    ushort pair[2];

    simd_prefetch(table, 64);
    simd_load(wide, table + 1 + overrun);
    APPEND(wide);
    simd_load_aligned(tile, table + 4);
    APPEND(tile);
    simd_load_partial(wide, table + 14, 2);
    simd_load_if(wide, table + 1000, false);
    APPEND(wide);
    simd_load(bytes, digits + 3);
    APPEND(bytes);
    simd_load(pair, halves);
    APPEND(pair);

    simd_gather(v, table, offsets);
    simd_gather_masked(v, table + 1, offsets, 0x2);
    APPEND(v);
    simd_gather_vs(tile, table, offsets);
    APPEND(tile);
    simd_gather_rgba(tile, table, offsets, SLM_G | SLM_A);
    APPEND(tile);
    simd_load_2d(tile, table, surface, 1, 0);
    APPEND(tile);
    simd_load_2d_transposed(tile, table, surface, -1, 0);
    APPEND(tile);

    uint copied[10];
    slm_copy_async(uint, slm, 0, table + 9, 3);
    slm_copy_async(uchar, slm, 12, digits + 1, 4);
    slm_load_direct(slm, 16, table + 4 * slm_item() + overrun, 12);
    slm_copy_wait(slm);
    slm_block_load(copied, slm, 0);
    APPEND(copied);
}
