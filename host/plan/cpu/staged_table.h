// Builds the stage kernel's table, which describes a tile: its blocks, runs, prefetch offsets, factors and byte mask.
#pragma once

#include "plan/kernel_config.h"
#include "plan/strided/tile_shape.h"

enum { BLOCKS_PER_LINE = LINE_BYTES / VECTOR_BYTES }; // one block per 16-byte vector of a cache line

// A block is the part of a tile that is shuffled in registers. The rows of a transpose are the axes before `col_axis`.
typedef struct {
    size_t kind;
    size_t extents[MAX_JOB_AXES];
    size_t col_axis, rows;
    bool packed_rows;
    uint64_t window;
    ptrdiff_t window_start;
} slm_stage_block;

// Returns `tile` with the contiguous staging buffer as its destination.
slm_problem slm_make_staging_problem(const slm_problem *tile);

// Returns the size of `bytes` staged bytes after conversion.
size_t slm_get_converted_bytes(const slm_problem *tile, size_t bytes);

// Returns the number of leading axes that are contiguous in both operands.
size_t slm_count_shared_contiguous_axes(const slm_problem *problem);

// Allocates and fills config->table, which starts with a stage_table.
slm_status slm_stage_make_table(const slm_problem *problem, const slm_problem *tile, const slm_stage_block *block,
                                const size_t split_axes[MAX_SPLIT_AXES], slm_kernel_config *config);
