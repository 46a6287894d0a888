// Plans and runs a strided copy in C. Planning takes about a microsecond, so each call plans anew.
#pragma once

#include "plan/native/kernels.h"
#include "plan/strided/problem.h"

// The size of one tile dimension. The last tile along `axis` has `last_count` entries instead.
typedef struct {
    size_t axis, count, last_count;
} slm_tile_dimension;

typedef struct {
    slm_tile_layout layout;
    slm_tile_dimension dimensions[SLM_TILE_DIMENSIONS];
    size_t rank, tile_count;
    slm_axis grid[SLM_MAX_AXES];      // the problem's axes, in units of tiles
    ptrdiff_t dst_origin, src_origin; // the first tile's offsets from the operands' lowest bytes
} slm_native_copy;

// `problem` must be normalized, with no count axis, mask or conversion.
void slm_native_copy_init(slm_native_copy *copy, const slm_problem *problem);

// Moves the tiles in [first, end), which no other tile overlaps. `dst` and `src` point to the operands' lowest bytes.
// The kernels may read any byte from `src` to `src_end`.
void slm_native_copy_run(const slm_native_copy *copy, slm_isa isa, unsigned char *dst, const unsigned char *src,
                         const unsigned char *src_end, size_t first, size_t end);
