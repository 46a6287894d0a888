// Partitions a problem's axes into rows and columns, and selects a block of kernels/plan/cpu/cacheline_block.h.
#pragma once

#include "kernels/plan/strided/strided_job.h"
#include "plan/strided/problem.h"

typedef struct {
    size_t block;
    size_t block_rows, block_cols;
    size_t first_row_axis, row_axes; // the range of problem axes that form the rows
    size_t col_axes, col_order[MAX_JOB_AXES];
    size_t rows, cols;             // the row and column counts when the call's count is 1
    bool has_uniform_alignment;    // whether all columns are likely to start at the same offset in a cache line
    size_t panel_cols, band_bytes; // set by cacheline_transpose.c; panel_cols is 0 if one block spans all columns
    bool uses_strips;              // set by cacheline_transpose.c; see cacheline_strips.h
} slm_lines_shape;

// Returns false if no block supports `problem`, or if the stage method would be faster.
bool slm_lines_find_shape(const slm_problem *problem, slm_lines_shape *shape);

bool slm_lines_is_col_axis(const slm_lines_shape *shape, size_t axis);
