// An input that contains an array: a .npy file, or raw elements after an optional header that is skipped.
#pragma once

#include "array_io/npy.h"
#include "support/input_file.h"

// The command-line options that describe an input.
typedef struct {
    array_type type;     // the value of --type
    size_t elem_bytes;   // the value of --elem-bytes, or 0
    size_t offset_bytes; // the value of --offset, or 0
    size_t length_bytes; // the value of --length, or 0
    bool raw;            // --raw: disables header detection
} array_flags;

typedef struct {
    input_file file;
    bool is_npy;
    // Without a .npy header, `type` is array_flags.type and `shape` is (-1,).
    array_type type;
    array_shape shape;
    bool fortran_order; // false if row-major and column-major order have the same layout
    unsigned char *header;
    size_t prefix_bytes; // the bytes skipped at the start of the file, excluding a .npy header
} array_input;

// Advances an open input to the start of its data. Rejects `flags` that contradict the header.
slm_status array_input_read_header(array_input *input, const array_flags *flags);

// Calls input_open() and array_input_read_header(). Call array_input_close() even on failure.
slm_status array_input_open(const char *name, const array_flags *flags, array_input *input);
void array_input_close(array_input *input);

// Rejects an input whose element type is unknown, or whose element size differs from --elem-bytes.
slm_status array_input_check_element(const array_input *input, const array_flags *flags);

// Sets the shape of a raw input, which may have an inferred dimension, and constrains the length to match. For a .npy
// input, validates `shape` against the header. Messages name the `option` that gave the shape, and call one index of
// the inferred axis `unit_name`.
slm_status array_input_set_shape(array_input *input, const array_shape *shape, const char *option,
                                 const char *unit_name);

// Replaces an inferred dimension of the input's shape with its size. A pipe is first copied to a temporary file.
slm_status array_input_infer_shape(array_input *input);

// Whether the file `name` ends in `extension`, ignoring case.
bool has_extension(const char *name, const char *extension);
