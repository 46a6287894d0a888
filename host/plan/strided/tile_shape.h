// A tile is an N-d subarray of a problem. It spans enough of each operand's fastest axes to have long runs in that
// operand, so short axes add no cost. At most two axes are split: every other extent is 1 or the full size.
#pragma once

#include "kernels/plan/strided/strided_job.h"
#include "plan/strided/problem.h"

typedef struct {
    size_t run_bytes[2]; // the target run size in bytes, indexed by slm_operand
    size_t max_bytes;    // the maximum tile size, met by shortening runs; only a masked axis can exceed the limit
    // Optional: the extent of each split axis is a multiple of its granule. 0 means no constraint.
    const size_t *granules;
} slm_tile_constraints;

// Returns the first tile, as a problem with the same axes. A masked axis is never split; a count axis is unbounded.
slm_problem slm_choose_tile_shape(const slm_problem *problem, const slm_tile_constraints *constraints);

// Finds the axes that `tile` spans partially. Unused entries of `axes` are SIZE_MAX.
void slm_find_split_axes(const slm_problem *problem, const slm_problem *tile, size_t axes[MAX_SPLIT_AXES]);

// Sets job->loops to iterate over the tiles in destination order, sets job->split_axes, and returns the tile count.
// `extents` and `split_axes` describe a tile of the same problem, with any count.
size_t slm_init_tile_loops(const slm_problem *problem, const size_t *extents, const size_t split_axes[MAX_SPLIT_AXES],
                           tiled_job *job);
