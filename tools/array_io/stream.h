// Streams an input through a plan in batches of a few megabytes, so the input may be a pipe of any length.
#pragma once

#include "array_io/array.h"
#include "support/input_file.h"
#include "support/output_file.h"

// The batch size at which the data stays in the CPU cache between the read, the plan and the write.
enum { STREAM_BATCH_BYTES = 2 << 20 };

// Each source unit, such as a matrix, produces one destination unit.
typedef struct {
    size_t src_unit_bytes, dst_unit_bytes;
    size_t units;                     // the number of units per batch; the plan processes one batch per call
    size_t skipped_bytes;             // the offset in a batch of the lowest byte that the plan reads
    const array_type *swapped;        // optional; converts elements of this type to the device's byte order
    const array_type *swapped_result; // optional; converts the plan's results to the byte order of this type
} stream_params;

// Returns the number of units per batch, for an input of at most `count` units.
size_t stream_get_batch_units(size_t src_unit_bytes, size_t count);

slm_status stream_through_plan(slm_plan *plan, const stream_params *params, input_file *input, output_file *output);
