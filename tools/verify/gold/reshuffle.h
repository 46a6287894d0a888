// The reference reshuffle: a direct element-by-element implementation of the definition.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool scatter;
    size_t elem_bytes;
    size_t lanes;
    size_t stride;
    uint64_t skip_lanes;
    uint64_t fill; // only the first elem_bytes bytes are used
} gold_shape;

size_t gold_get_chunk_bytes(const gold_shape *shape);
void gold_reshuffle(const gold_shape *shape, void *out, const void *in, size_t chunks);
