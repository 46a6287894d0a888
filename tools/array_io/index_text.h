// Parses a list of indices in text form: integers that are separated by line breaks, spaces, tabs or commas.
//
// Also accepts a UTF-8 byte-order mark, comments from # to the end of a line, square brackets around the integers, and
// integral floating-point numbers such as 7.0e+00, which numpy.savetxt writes by default.
#pragma once

#include "array_io/array_input.h"

// Finds the line of the first index outside [min, max], for an error message.
typedef struct {
    int64_t min, max;
    size_t position, line; // outputs; `line` counts from 1, and is 0 if every index is in range
} index_text_outlier;

// Parses all of `input`, and replaces its file with a temporary file of int64 indices.
slm_status index_text_convert(array_input *input, index_text_outlier *outlier);
