// Partitions a file-to-file copy into blocks that fit in memory. This module performs no I/O.
//
// A block is an N-dimensional tile. In each operand it is a set of runs (contiguous file ranges), which are packed in
// memory. Each run costs a system call, so the block shape minimizes the run count. For a transpose:
//
//      source            destination
//    . . a a . .         . . . . . .
//    . . b b . .         . . . . . .
//    . . c c . .   ->    a b c d . .      4 reads of 2 elements, and 2 writes of 4
//    . . d d . .         a b c d . .
//    . . . . . .         . . . . . .
#pragma once

#include "array_io/array_view.h"

typedef struct {
    const array_view *source; // a non-empty view; the destination has the same shape and is contiguous and row-major
    size_t dst_elem_bytes;
    size_t unsplit_axis; // an axis that must not be split, or SIZE_MAX
    size_t memory_bytes; // the memory budget for both operands of a block
} blocks_problem;

typedef struct {
    size_t elem_bytes, rank;
    size_t order[SLM_MAX_RANK]; // the axis indices, sorted by increasing file stride
    size_t run_axes;            // the number of leading axes in `order` that form a run
    ptrdiff_t file_strides[SLM_MAX_RANK];
    size_t file_origin;
    size_t memory_strides[SLM_MAX_RANK]; // strides in memory, which include the gaps within a run
    size_t run_count, memory_bytes;
} block_operand;

typedef struct {
    array_shape block; // blocks at the array's upper edges are partial
    size_t count;
    block_operand src, dst;
    double cost; // the estimated time, in equivalent bytes copied
} block_plan;

// If `in_order` is set, each block is a single run of the destination, and the blocks are sequential. The cost is
// infinite if no block fits in `problem->memory_bytes`.
block_plan plan_blocks(const blocks_problem *problem, bool in_order);

// The runs of one block in one operand.
typedef struct {
    const block_operand *operand;
    size_t sizes[SLM_MAX_RANK];
    size_t count, bytes;               // the number of runs, and the size in bytes of each run
    size_t file_offset, memory_offset; // the byte offsets of the first run in the file and in memory
} block_runs;

// Returns the runs of `operand` for `block`, which is a block index in the destination's row-major order.
block_runs get_block_runs(const block_plan *plan, const block_operand *operand, const array_shape *shape, size_t block);
void locate_block_run(const block_runs *runs, size_t run, size_t *file_offset, size_t *memory_offset);
