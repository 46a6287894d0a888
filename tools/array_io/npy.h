// Parses and formats the header of NumPy's .npy files, in versions 1.0, 2.0 and 3.0. This module performs no I/O.
//
//   \x93NUMPY  major minor  text length        {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }    <LF>
//   6 bytes    1     1      2, or 4 from 2.0   text: a Python literal in Latin-1, or in UTF-8 from 3.0
#pragma once

#include "array_io/array.h"

#define NPY_MAGIC "\x93NUMPY"

// The number of leading bytes that determine the header's length.
constexpr size_t NPY_START_BYTES = 12;

typedef struct {
    array_type type;
    array_shape shape;
    bool fortran_order; // column-major order: the first axis has the smallest stride
} npy_header;

// Computes the total header length in `*bytes`, which is between NPY_START_BYTES and 4 MiB.
slm_status npy_get_header_bytes(const unsigned char start[NPY_START_BYTES], size_t *bytes);

// `data` is a null-terminated header of `bytes` bytes, as computed by npy_get_header_bytes(). A record type in `header`
// points into `data`. On success, the shape passes array_shape_get_bytes().
slm_status npy_parse_header(const unsigned char *data, size_t bytes, npy_header *header);

// Formats the header that numpy.save writes for a row-major array, padded to at least `min_bytes`. The caller frees
// `*data`. The length is independent of the first dimension, which is written as 0 if it is inferred.
slm_status npy_format_header(const array_type *type, const array_shape *shape, size_t min_bytes, char **data,
                             size_t *bytes);
