// The timing harness for all suites. Candidates are the implementations that one row compares, such as a plan and a
// copy. The candidates' runs are interleaved, so that drift in machine speed affects all candidates equally.
#pragma once

#include <slm/slm.h>

#include "results/recorder.h"

typedef struct {
    // Runs the workload once and writes its duration to *seconds. If `check` is true, also validates the output.
    slm_status (*run)(void *workload, bool check, double *seconds);
    void *workload;
    void (*on_warmup_end)(void *workload); // optional callback before the first timed run
    double seconds;                        // output: the median time, or NAN if `run` is NULL
    double relative_iqr;                   // output: interquartile range / median, or NAN with fewer than two rounds
} bench_candidate;

enum { BENCH_MAX_ROUNDS = 1000000 };

// Prepares `context` for benchmarks: every move runs on the device, whose threads stay pinned until the process exits.
slm_status bench_prepare_context(slm_context *context);

// Returns the median of `values`, and sorts `values` in place. `count` must be at least 1.
double compute_median(double *values, size_t count);

// Runs up to 10 warm-up rounds and `rounds` timed rounds, and validates the last round. Stores the maximum relative IQR
// in `recorder` for the next row.
slm_status bench_measure_candidates(results_recorder *recorder, bench_candidate *candidates, size_t count,
                                    size_t rounds);

// Times one command with the device clock, or with the host clock if the driver has no profiling timer (rusticl 22.3).
typedef struct {
    double host_start; // start time on the host clock, or NAN if the device clock is used
} bench_timer;

// Starts a timer. Must be called immediately before the timed command is enqueued.
bench_timer bench_timer_start(const slm_context *context);
slm_status bench_timer_stop(bench_timer timer, cl_event event, double *seconds);
// Returns `status` if enqueuing failed. Otherwise calls bench_timer_stop() and releases `event`.
slm_status bench_timer_finish(bench_timer timer, slm_status status, cl_event event, double *seconds);
