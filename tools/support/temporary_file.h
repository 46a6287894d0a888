// Temporary files that replace a pipe when the data must be read or written out of order.
#pragma once

#include "support/input_file.h"
#include "support/output_file.h"

// Opens an unnamed read-write file for up to `max_bytes`: in memory if `max_bytes` is small, else in $TMPDIR or
// /var/tmp. The file is deleted on close. Preallocates `min_bytes`, which the caller must write completely.
slm_status scratch_open(size_t min_bytes, size_t max_bytes, output_file *scratch);

// Makes `input` seekable, by copying its data to a temporary file if necessary.
slm_status spool_input(input_file *input);

// Copies `scratch` to `output`. `scratch` must have been written only at explicit offsets, so its position is 0.
slm_status scratch_copy_to_output(const output_file *scratch, output_file *output);
