// Operations on a work-item's private vectors.
#include "operations_kernel.h"

// Swaps the red and blue channels of eight pixels per work-item.
#define SWAPPED(j) ((j) % 2 ? (j) : (j) ^ 2)

DEFINE_SIMD_KERNEL(swap_channels_slm, uchar, uchar)
{
    SELECT_PARTITION(ITEMS * 32, ITEMS * 32);
    uchar v[32];
    simd_load_aligned(v, in + ITEM * 32);
    simd_permute(v, v, SWAPPED);
    simd_store_aligned(out + ITEM * 32, v);
}

DEFINE_KERNEL(swap_channels_raw, uchar, uchar)
{
    SELECT_PARTITION(ITEMS * 32, ITEMS * 32);
    for (uint j = 0; j < 32; j++)
        out[ITEM * 32 + j] = in[ITEM * 32 + SWAPPED(j)];
}

DEFINE_SIMD_KERNEL(convert_to_half_slm, short, slm_half)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    short integers[8];
    float reals[8];
    slm_half halves[8];
    simd_load_aligned(integers, in + ITEM * 8);
    simd_convert(reals, integers);
    simd_to_half(halves, reals);
    simd_store_aligned(out + ITEM * 8, halves);
}

DEFINE_KERNEL(convert_to_half_raw, short, half)
{
    SELECT_PARTITION(ITEMS * 8, ITEMS * 8);
    for (uint j = 0; j < 8; j++)
        vstore_half_rte((float)in[ITEM * 8 + j], ITEM * 8 + j, out);
}
