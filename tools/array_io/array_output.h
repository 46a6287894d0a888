// An output file that contains an array, and may replace an input file. A .npy header is written if the output's name
// ends in .npy or if the output replaces a .npy input.
#pragma once

#include "array_io/array_input.h"
#include "support/output_file.h"

typedef struct {
    const char *name;
    const array_type *type;
    const array_shape *shape; // the first dimension may be ARRAY_INFERRED_SIZE
    bool raw;                 // omits the .npy header, regardless of `name`
    bool is_npy;              // forces a .npy header, unless `raw` is set
    const array_input *inputs;
    size_t input_count;
    bool inputs_are_read; // `inputs` are fully read, so the output may be a descriptor that refers to an input
} array_output_params;

// Initialize an array_output as {.file.fd = -1}.
typedef struct {
    output_file file;
    array_type type;
    char *pending_header; // the header, until it is written
    size_t header_bytes;
    bool replaces_input;
} array_output;

// Calls output_check_writable(). Unless `raw` is set, also rejects a `name` with the extension .npz.
slm_status array_output_check(const char *name, bool raw);

// Opens the output, and reserves space if the shape is known. Close `output` even on failure.
slm_status array_output_reserve(const array_output_params *params, array_output *output);
// Writes the header, unless it is already written.
slm_status array_output_write_header(array_output *output);
// Calls both functions above.
slm_status array_output_open(const array_output_params *params, array_output *output);

// Rewrites a header that has an inferred dimension. The rank of `shape` must not exceed the original rank.
slm_status array_output_update_header(array_output *output, const array_shape *shape);

slm_status array_output_close(array_output *output, slm_status status);
