// Converts the arrays of a gather or a scatter to an slm_indexed_layout, by NumPy's rules.
#pragma once

#include <slm/slm.h>

typedef struct {
    size_t rank;
    const size_t *shape;
    const ptrdiff_t *strides_bytes;
} array_layout;

typedef struct {
    array_layout table, indices, list;
    size_t axis;
    bool is_along_axis; // as in numpy.take_along_axis; otherwise as in numpy.take
    bool is_scatter;    // the list is broadcast
} indexed_arrays;

typedef struct {
    slm_indexed_layout layout; // points to the arrays below
    size_t table_count;
    size_t shape[SLM_MAX_RANK];
    ptrdiff_t table_strides[SLM_MAX_RANK], list_strides[SLM_MAX_RANK], index_strides[SLM_MAX_RANK];
} indexed_layout;

// Returns SLM_ERR_ARGUMENT if the shapes do not match, or if a scatter's table is broadcast.
slm_status init_indexed_layout(const indexed_arrays *arrays, indexed_layout *out);
