// Gathers and scatters by a list of indices, on packed rows or on any axis of a strided view.
#ifndef SLM_HOST_INDEXED_H
#define SLM_HOST_INDEXED_H

#include "plan.h"

SLM_BEGIN_API

typedef struct slm_indexed slm_indexed;

#define SLM_MAX_ROW_BYTES (1 << 28)

// How a scatter combines a source element with the table's existing element. ADD, MIN and MAX apply to each scalar of a
// row. Integer sums wrap. Floating-point sums round to their type after each addition, in unspecified order. MIN and
// MAX propagate NaN, and order -0 before +0.
typedef enum {
    SLM_SCATTER_REPLACE,
    SLM_SCATTER_ADD,
    SLM_SCATTER_MIN,
    SLM_SCATTER_MAX,
} slm_scatter_op;

// SLM_GATHER is dst[i] = src[indices[i]], and SLM_SCATTER is dst[indices[i]] = src[i]. The indexed operand is called
// the table. If a scatter has duplicate indices, one of their elements is stored without tearing; with an `op`, all are
// combined. A masked or out-of-range index accesses no memory, and does not affect the other indices.
typedef struct {
    slm_direction direction;
    size_t elem_bytes;  // the row size, 1 to SLM_MAX_ROW_BYTES; with `type`, a multiple of its size (the default)
    size_t index_bytes; // optional: 1, 2, 4 (the default) or 8; also the alignment of indices in a buffer
    bool masked;        // optional: each call passes one mask byte per index, and 0 disables that index
    slm_strategy strategy;
    slm_scatter_op op;      // optional: the reduction operator of a scatter
    slm_type type;          // the scalar type of an element; optional without an `op`
    bool signed_indices;    // optional: a negative index is out of range, and the error shows its sign
    bool negative_from_end; // optional: indices are signed, and -1 is the table's last element
} slm_indexed_params;

slm_status slm_indexed_create(slm_context *context, const slm_indexed_params *params, slm_indexed **out);
void slm_indexed_destroy(slm_indexed *indexed);

typedef struct {
    void *dst;
    const void *src;
    const void *indices;
    const uint8_t *mask;
    size_t count;       // the number of indices
    size_t table_count; // the number of table elements
} slm_indexed_memory;

// Blocks until completion. On SLM_ERR_INDEX, *position is the first invalid index's position. `position` may be NULL.
slm_status slm_indexed_run(slm_indexed *indexed, const slm_indexed_memory *params, size_t *position);

typedef struct {
    cl_mem dst;
    cl_mem src;
    cl_mem indices;
    cl_mem mask;
    size_t count; // the number of indices, which must be below 2^32 - 1
    size_t table_count;
    size_t dst_offset_bytes; // the byte offset in `dst`; this field and all later fields are optional
    size_t src_offset_bytes;
    size_t indices_offset_bytes;
    size_t mask_offset_bytes;
    const cl_event *wait_list;
    size_t wait_count;
    cl_event *event; // receives an event that the caller releases
} slm_indexed_buffers;

// A handle for an asynchronous gather or scatter.
typedef struct slm_pending slm_pending;

// Does not block. Pass *out to slm_indexed_wait() exactly once, before `indexed` is destroyed. slm_indexed_wait()
// blocks, frees the handle, and reports errors as slm_indexed_run() does.
slm_status slm_indexed_enqueue(slm_indexed *indexed, const slm_indexed_buffers *params, slm_pending **out);
slm_status slm_indexed_wait(slm_pending *pending, size_t *position);

// The layout of a move on strided views. The list is the operand that is not the table. For each coordinate vector c of
// `shape`, one element moves between these byte offsets from each operand's first element:
//
//   list    c . list_strides_bytes
//   table   c . table_strides_bytes + row * row_stride_bytes,  where row is the index at c . index_strides_bytes
//
// Strides may be negative or 0, but the destination's elements must not overlap. A position counts indices in row-major
// order, without the axes whose index stride is 0. A mask has one byte for each position.
typedef struct {
    size_t rank;                          // the number of axes, 0 to SLM_MAX_RANK
    const size_t *shape;                  // the list's shape; an extent of 0 makes the move a no-op
    ptrdiff_t row_stride_bytes;           // the table's stride along its indexed axis, which has table_count rows
    const ptrdiff_t *table_strides_bytes; // optional: all 0 by default; 0 on the axes that replace the indexed axis
    const ptrdiff_t *list_strides_bytes;  // optional: packed and row-major by default; 0 broadcasts a scatter's values
    const ptrdiff_t *index_strides_bytes; // optional: packed and row-major by default; 0 where the index does not vary
    bool keeps_last;        // optional: of a scatter's duplicate indices, the last in row-major order is stored
    bool swaps_table_bytes; // optional, with an `op`: the table's numbers have the opposite byte order
} slm_indexed_layout;

// As slm_indexed_run() and slm_indexed_enqueue(), but params->count is ignored. Each pointer or buffer offset refers to
// its operand's lowest byte, over all rows. The destination's span must not overlap another operand's span.
slm_status slm_indexed_run_strided(slm_indexed *indexed, const slm_indexed_layout *layout,
                                   const slm_indexed_memory *params, size_t *position);
slm_status slm_indexed_enqueue_strided(slm_indexed *indexed, const slm_indexed_layout *layout,
                                       const slm_indexed_buffers *params, slm_pending **out);

SLM_END_API

#endif
