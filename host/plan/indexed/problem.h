// The common representation of all gathers and scatters: a strided move in which the table's offset also depends on an
// index. These functions make no OpenCL call.
#pragma once

#include <string.h>

#include "plan/strided/problem.h"

// The arrays of a move. SLM_POSITION numbers the indices, and addresses the mask.
typedef enum { SLM_TABLE, SLM_LIST, SLM_INDICES, SLM_POSITION, SLM_ARRAY_COUNT } slm_indexed_array;

// The strides are in bytes. The index is constant along a slice axis, whose index stride is 0. Two elements can have
// the same table address only along the colliding axes, whose table stride is 0.
typedef struct {
    size_t size;
    ptrdiff_t strides[SLM_ARRAY_COUNT];
} slm_indexed_axis;

// In the normal form, axis 0 is the bytes that one index moves contiguously. The other axes have sizes above 1, are
// fused where contiguous, and are sorted fastest first. A scatter's colliding axes keep their relative order.
typedef struct {
    size_t rank; // 0 if nothing moves
    size_t table_count;
    ptrdiff_t row_stride;
    ptrdiff_t origins[SLM_ARRAY_COUNT]; // the offset of each array's first element from its lowest byte
    size_t spans[SLM_ARRAY_COUNT];      // the span of SLM_POSITION is the number of indices
    size_t moved_bytes;                 // the product of the axes' sizes
    bool keeps_last, swaps_table_bytes;
    slm_indexed_axis axes[SLM_MAX_AXES];
} slm_indexed_problem;

static inline bool is_colliding(const slm_indexed_axis *axis)
{
    return axis->strides[SLM_TABLE] == 0;
}

static inline bool is_slice_axis(const slm_indexed_axis *axis)
{
    return axis->strides[SLM_INDICES] == 0 && !is_colliding(axis);
}

// Return the arrays that a move writes and reads.
static inline slm_indexed_array get_dst_array(const slm_indexed_params *params)
{
    return params->direction == SLM_SCATTER ? SLM_TABLE : SLM_LIST;
}

static inline slm_indexed_array get_src_array(const slm_indexed_params *params)
{
    return params->direction == SLM_SCATTER ? SLM_LIST : SLM_TABLE;
}

// Both functions validate their arguments, and initialize `problem` in the normal form. `params` has its defaults
// resolved. The second describes `count` packed rows.
slm_status slm_indexed_problem_init(const slm_indexed_params *params, const slm_indexed_layout *layout,
                                    size_t table_count, slm_indexed_problem *problem);
slm_status slm_indexed_problem_init_packed(const slm_indexed_params *params, size_t count, size_t table_count,
                                           slm_indexed_problem *problem);

// Initializes `indices` to visit each index of `problem` once, in memory order. Its elements have 1 byte.
void slm_indexed_problem_extract_indices(const slm_indexed_problem *problem, slm_indexed_problem *indices);

// Returns whether `problem` moves packed rows of params->elem_bytes, by a packed list of indices.
bool slm_indexed_problem_is_packed(const slm_indexed_params *params, const slm_indexed_problem *problem);

// Returns the bitwise OR of the strides of `array`, without axis 0, as a measure of their alignment.
size_t slm_indexed_problem_combine_strides(const slm_indexed_problem *problem, slm_indexed_array array);

// Returns the product of the sizes of the colliding axes.
size_t slm_indexed_problem_count_collisions(const slm_indexed_problem *problem);

// Returns the extent that splits `size` steps of `stride` bytes into at most `part_count` similar parts for CPU
// threads. The parts are long enough to rarely share a cache line. An axis with a stride of 0 is not split.
size_t slm_indexed_split_axis(size_t size, ptrdiff_t stride, size_t part_count);

// Returns the offset of the index at `position` from the indices' lowest byte.
size_t slm_indexed_problem_locate_index(const slm_indexed_problem *problem, size_t position);

// Loads the index at the unaligned address `stored`, with sign extension if params->signed_indices is set.
static inline uint64_t slm_index_load(const slm_indexed_params *params, const unsigned char *stored)
{
    uint64_t index = 0;
    if (params->index_bytes == 8)
        memcpy(&index, stored, 8);
    else if (params->index_bytes == 4)
        memcpy(&index, stored, 4);
    else
        index = stored[0] | (params->index_bytes == 2 ? (unsigned)stored[1] << 8 : 0);
    const uint64_t sign_bit = (uint64_t)params->signed_indices << (8 * params->index_bytes - 1);
    return (index ^ sign_bit) - sign_bit;
}

// Returns the row of a loaded index. The row of an invalid index is at least `table_count`.
static inline size_t slm_index_resolve(const slm_indexed_params *params, uint64_t index, size_t table_count)
{
    return index + (params->negative_from_end && (int64_t)index < 0 ? table_count : 0);
}
