// The copy baseline: the faster of a copy kernel and clEnqueueCopyBuffer.
#pragma once

#include "bench/buffers.h"
#include "bench/timing.h"

// The baseline candidates are the copy kernel with and without non-temporal stores, and clEnqueueCopyBuffer.
enum { BASELINE_DRIVER_COPY = 2, BASELINE_CANDIDATE_COUNT };

typedef struct {
    slm_kernel *kernel;
    cl_ulong bytes;
    cl_ulong partition_size;
    cl_uint non_temporal[2];
    slm_arg args[2][5];
    bench_workload workloads[BASELINE_CANDIDATE_COUNT];
} copy_baseline;

// Initializes BASELINE_CANDIDATE_COUNT candidates that copy about `bytes` bytes. The caller must destroy `baseline`,
// even on failure.
slm_status copy_baseline_create(bench_buffers *buffers, size_t bytes, copy_baseline *baseline,
                                bench_candidate *candidates);
void copy_baseline_destroy(copy_baseline *baseline);

const bench_candidate *copy_baseline_find_fastest(const bench_candidate *candidates);
double copy_baseline_get_gbps(const copy_baseline *baseline, const bench_candidate *candidates);

// Times `plan` as candidates[0], the copy baseline as the next BASELINE_CANDIDATE_COUNT candidates, and the caller's
// remaining candidates. Writes the BASELINE_COLUMNS to `values`. `traffic` is the number of bytes that `plan` reads and
// writes. If plan->buffers->wraps, `plan` runs on host memory, and `plan` and the baseline use the host clock.
slm_status measure_against_baseline(bench_workload *plan, size_t traffic, bench_candidate *candidates, size_t count,
                                    double *values);

// clang-format off
#define BASELINE_COLUMNS \
    {"plan_gbps", "plan", COLUMN_SPEED}, {"copy_gbps", "copy", COLUMN_REFERENCE}, \
    {"plan_over_copy", "plan/copy", COLUMN_RATIO}
// clang-format on

// Builds the kernel `name` from kernels/bench/copy.cl.
slm_status create_copy_kernel(slm_context *context, const char *name, slm_kernel **out);
