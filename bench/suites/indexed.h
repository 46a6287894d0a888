// Declarations shared by the suites of indexed moves.
#pragma once

#include "bench/buffers.h"
#include "bench/timing.h"

// An indexed gather or scatter between the buffers of a bench_buffers.
typedef struct {
    slm_indexed *indexed;
    slm_indexed_buffers call;
    cl_uint *indices;                 // the host copy of call.indices
    slm_direction direction;          // used only by the `indexed` and `axes` suites
    const slm_indexed_layout *layout; // NULL for packed rows
} bench_move;

// Allocates host and device storage for `count` indices. The caller must call bench_move_free(), even on failure.
slm_status bench_move_allocate(const bench_buffers *buffers, size_t count, bench_move *move);
void bench_move_free(bench_move *move);

// Returns a workload that runs `move` and expects the first `bytes` bytes of buffers->expected.
bench_workload bench_move_make_workload(bench_buffers *buffers, const bench_move *move, size_t bytes);

// Times both `candidates`, and records the row `name` with their rates, in millions of elements per second, and the
// ratio of the two rates.
slm_status bench_compare_rates(bench_t *bench, const char *name, bench_candidate candidates[2], size_t elem_count);

// Returns row attributes with the gather's sizes, so that another program can time the same workload.
json_t *bench_describe_gather(const bench_move *move, size_t elem_bytes);
