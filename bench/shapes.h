// Measures a list of reshuffle shapes as gathers and as scatters, and records the results as one table.
#pragma once

#include "bench/buffers.h"
#include "verify/gold/reshuffle.h"
#include "verify/move_cases.h"

typedef struct {
    const char *title;
    const results_column *columns;
    size_t bytes; // data size, rounded down to a multiple of the chunk size; at least one chunk
    slm_status (*measure)(bench_buffers *buffers, const gold_shape *shape, size_t chunks, double *values);
} shape_table;

// Measures the `count` entries of `shapes`, or only bench->shape if bench->shape.type is set.
slm_status run_shape_table(bench_t *bench, const char *suite, const shape_table *table, const named_shape *shapes,
                           size_t count);

// Generates `count` shapes that cycle through the element sizes, with 1 to 64 lanes and strides in [min_stride,
// max_stride].
void generate_shapes(gold_random *random, size_t min_stride, size_t max_stride, named_shape *shapes, size_t count);

// Each function creates a plan and its workload, and writes the reference output to `expected`. The caller destroys
// workload->plan.
slm_status plan_reshuffle_workload(bench_buffers *buffers, const gold_shape *shape, size_t chunks,
                                   unsigned char *expected, bench_workload *workload);
slm_status plan_transpose_workload(bench_buffers *buffers, const gold_matrices *matrices, unsigned char *expected,
                                   bench_workload *workload);

// Returns the name of the unsigned OpenCL C type of `elem_bytes` bytes.
const char *get_unsigned_type_name(size_t elem_bytes);
