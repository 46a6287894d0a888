#include <slm/device.h>

enum { WIDTH = 203, HEIGHT = 77, BLOCK = 4, RADIUS = 2, ITEMS_X = 16, ITEMS_Y = 8 };
enum { PITCH_BYTES = ITEMS_X * BLOCK * sizeof(float) };

#define BLUR(a, b, c, d, e) (((a) + 4 * (b) + 6 * (c) + 4 * (d) + (e)) * 0.0625f)

// Blurs an image with the weights 1 4 6 4 1 in each direction. Out-of-bounds pixels are read as zero.
//
// Each work-item loads one block of pixels into SLM. Four adjacent blocks contain the inputs of the block at their
// center, so the work-items of the last row and column only load, and adjacent work-groups overlap by one block.
//
//   a a a a b b b b
//   a a a a b b b b      a  this work-item's block
//   a a # # # # b b      #  its results
//   ...
kernel SLM_EXPLICIT_SIMD void stencil(global float *out, global const float *in)
{
    slm_init(slm, ITEMS_Y * BLOCK * PITCH_BYTES);
    const simd_surface image = {WIDTH, HEIGHT, WIDTH * sizeof(float)};
    const int column = get_local_id(0), row = get_local_id(1);
    const int x = (get_group_id(0) * (ITEMS_X - 1) + column) * BLOCK;
    const int y = (get_group_id(1) * (ITEMS_Y - 1) + row) * BLOCK;
    const uint offset = (row * PITCH_BYTES + column * sizeof(float)) * BLOCK;

    float block[BLOCK][BLOCK];
    simd_load_2d(block, in, image, x - RADIUS, y - RADIUS);
    SIMD_FOR(r, block)
        slm_block_store_aligned(slm, offset + r * PITCH_BYTES, block[r]);
    slm_barrier(slm);
    if (column == ITEMS_X - 1 || row == ITEMS_Y - 1)
        return;

    float across[BLOCK + 2 * RADIUS][BLOCK];
    SIMD_FOR(r, across) {
        float line[BLOCK + 2 * RADIUS];
        slm_block_load_aligned(line, slm, offset + r * PITCH_BYTES);
        SIMD_FOR(c, across[r])
            across[r][c] = BLUR(line[c], line[c + 1], line[c + 2], line[c + 3], line[c + 4]);
    }
    SIMD_FOR(r, block)
        SIMD_FOR(c, block[r])
            block[r][c] = BLUR(across[r][c], across[r + 1][c], across[r + 2][c], across[r + 3][c], across[r + 4][c]);
    simd_store_2d(out, image, x, y, block);
}
