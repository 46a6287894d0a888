// A strided view of an array in a file, with NumPy's slicing and axis permutation.
#pragma once

#include "array_io/array.h"

typedef struct {
    size_t elem_bytes;
    array_shape shape;
    ptrdiff_t strides_bytes[SLM_MAX_RANK];
    size_t origin_bytes;              // the offset of the element whose indices are all 0
    size_t source_axes[SLM_MAX_RANK]; // the index of each axis in the original array
} array_view;

// One comma-separated item of a Python slice expression.
typedef struct {
    enum { SLICE_RANGE, SLICE_INDEX, SLICE_ELLIPSIS } kind;
    bool has_start, has_stop;
    int64_t start, stop, step; // SLICE_INDEX uses only `start`
} slice_item;

typedef struct {
    size_t count;
    slice_item items[SLM_MAX_RANK + 1];
} array_slice;

// Parses a slice expression such as "1:,::-1" or "..., 0".
slm_status array_slice_parse(const char *text, array_slice *slice);

// Returns a view of a contiguous array. `shape` must pass array_shape_get_bytes() and have no inferred dimension.
array_view array_view_make_contiguous(const array_shape *shape, size_t elem_bytes, bool fortran_order);

// Reshapes a non-empty `view` in row-major order, as numpy.reshape does. `shape` must have as many elements. Returns
// false and leaves `view` unchanged if no strides describe the result.
bool array_view_reshape(array_view *view, const array_shape *shape);

slm_status array_view_slice(array_view *view, const array_slice *slice);

// Permutes `view`: new axis i is the previous axis axes[i]. A negative index counts from the last axis.
slm_status array_view_permute(array_view *view, const int64_t *axes, size_t count);

// Returns the lowest byte offset of any element of `view`, which must not be empty.
size_t array_view_get_min_offset(const array_view *view);
