// Chooses the extents of a GPU's tile from a model of global memory traffic, and computes the tile's SLM layout.
#pragma once

#include "kernels/plan/gpu/tiles_table.h"
#include "plan/sectors.h"
#include "plan/strided/problem.h"

typedef struct {
    size_t size;   // the axis length; SLM_TILE_UNBOUNDED for the count axis
    size_t extent; // the tile's length along the axis, including the halo
    size_t step;   // the index distance between consecutive tiles
    ptrdiff_t src_stride, dst_stride;
    size_t slm_pitch;
    bool is_tagged; // whether the axis indexes channels or masked lanes
} slm_tile_axis;

constexpr size_t SLM_TILE_UNBOUNDED = (size_t)1 << 40;

// A unit is the size of one SLM access: an element if it is converted or masked, and otherwise up to one word.
typedef struct {
    size_t src_unit_bytes, dst_unit_bytes;
    size_t rank;
    slm_tile_axis axes[TILE_AXES]; // the axes, sorted by destination stride
    size_t src_order[TILE_AXES];   // axis indices, sorted by absolute source stride

    // The first row_rank axes form a row. Axis row_rank - 1 has the halo, if any.
    size_t row_rank, row_bytes;
    // The first run_rank axes of src_order form a source run, which may have gaps of less than a sector.
    size_t run_rank, run_bytes;
    // In SLM, one padding vector follows every padding_period indices of padded_axis.
    size_t padded_axis, padding_period;
    size_t slm_bytes; // the tile's maximum SLM size over all alignment shifts
} slm_tile;

// Returns the lowest-cost tile that fits in `slm_bytes` and is no larger than `max_bytes` in either operand.
slm_tile slm_tile_choose(const slm_problem *problem, size_t slm_bytes, size_t max_bytes);

typedef struct {
    size_t pitch_bytes; // padding bytes after each run
    size_t period;      // the number of runs per padding vector; 0 for no padding vectors
    size_t split_bytes; // if not 0, a run of this length is not extended by further axes
} slm_tile_padding;

// Sets the SLM offsets of the runs, which equal the source offsets modulo 16 bytes.
void slm_tile_set_layout(slm_tile *tile, slm_tile_padding padding);

// Returns `tile` with one axis factored in two, so that a run can end after `bytes`, or unchanged if no axis is
// divisible. The result's sizes differ from the problem's, and cannot define a grid.
slm_tile slm_tile_factor_axis(const slm_tile *tile, size_t bytes);

// Returns the contribution of `index` along `axis` to a unit's SLM offset.
size_t slm_tile_get_slm_offset(const slm_tile *tile, size_t axis, size_t index);

size_t slm_tile_count_steps(size_t size, size_t extent, size_t step);
slm_sector_counts slm_tile_count_sectors(const slm_tile *tile); // returns sectors per destination byte

static inline bool has_halo(const slm_tile *tile)
{
    return tile->axes[tile->row_rank - 1].step < tile->axes[tile->row_rank - 1].extent;
}
