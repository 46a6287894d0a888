// The reference strided copy, which iterates over an N-dimensional index and copies one element at a time.
#pragma once

#include "verify/gold/conversion.h"

enum { GOLD_MAX_AXES = 26 };

// Source and destination views of the same shape. The last axis varies fastest, and strides are in bytes.
typedef struct {
    size_t elem_bytes, rank;
    size_t shape[GOLD_MAX_AXES];
    ptrdiff_t src_strides[GOLD_MAX_AXES], dst_strides[GOLD_MAX_AXES];
    slm_conversion convert; // optional; if set, elem_bytes is the source element size
} gold_views;

// Returns views that copy a packed array of `shape` to a packed array whose axis i is source axis axes[i].
gold_views gold_make_permutation(size_t elem_bytes, size_t rank, const size_t *shape, const size_t *axes);

// Sets views->dst_strides to the strides of a packed array.
void gold_pack_destination(gold_views *views);

// Returns the number of bytes that the copy writes.
size_t gold_views_get_bytes(const gold_views *views);

// Returns the size in bytes of an operand's address range. `strides` must be views->src_strides or views->dst_strides.
size_t gold_views_get_span(const gold_views *views, const ptrdiff_t *strides);

// Copies each element of `views`. `dst` and `src` point to the lowest address of each operand.
void gold_copy(const gold_views *views, void *dst, const void *src);
