// The shapes of ESIMD's conformance test slm_gather_scatter_heavy.
#pragma once

#include <stddef.h>

typedef struct {
    const char *type;
    size_t lanes;
    size_t stride;
} named_shape;

// The multi-lane shapes come first, followed by the single-lane shapes.
enum { CORE_VECTOR_SHAPE_COUNT = 20, CORE_SHAPE_COUNT = 23 };
extern const named_shape core_shapes[CORE_SHAPE_COUNT];
