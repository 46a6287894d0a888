// Copies a strided view of one file into another file, in bounded memory.
#pragma once

#include "array_io/array_input.h"
#include "array_io/array_view.h"
#include "support/output_file.h"

typedef struct {
    slm_context *context;
    const array_type *type; // the element type of the source
    array_view view;        // the source elements to copy; must not be empty
    slm_conversion convert; // `channel_axis` refers to an axis of `view`
    slm_strategy strategy;
    const array_type *swapped_result; // optional; the type of converted elements, if it may be big-endian
    bool prints_plan;                 // prints the plan's description to standard error
    size_t memory_bytes;              // the memory budget for the source and destination buffers together
} file_move;

// Returns the largest `memory_bytes` that keeps the command's allocations within 256 MiB on the context's device.
size_t file_move_get_memory_budget(const slm_context *context);

size_t file_move_get_dst_elem_bytes(const file_move *move);

// Plans the copy of a sub-array of shape `part` with `src_strides_bytes`. A NULL `dst_strides_bytes` means contiguous.
slm_status file_move_create_plan(const file_move *move, const array_shape *part, const ptrdiff_t *src_strides_bytes,
                                 const ptrdiff_t *dst_strides_bytes, slm_plan **plan);

// Returns the type to pass to array_swap_bytes() before the plan runs, or NULL if elements are copied bitwise.
const array_type *file_move_get_swapped_type(const file_move *move);

// Copies the data of a seekable `input` block by block. `header_bytes` have already been written to `output`.
slm_status file_move_run(const file_move *move, const input_file *input, output_file *output, size_t header_bytes);

// If `input` is in Fortran order, replaces its file with a row-major temporary copy. No data may have been read yet.
slm_status convert_to_row_major(slm_context *context, array_input *input);
