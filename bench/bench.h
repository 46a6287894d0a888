// The state and declarations shared by the benchmark suites.
#pragma once

#include <slm/slm.h>

#include "results/recorder.h"
#include "verify/gold/core_shapes.h"
#include "verify/gold/random.h"
#include "verify/gold/transpose.h"

typedef struct {
    slm_context *context;
    size_t bytes;  // bytes moved per run
    size_t rounds; // number of timed runs per candidate
    slm_strategy strategy;
    named_shape shape;    // if shape.type is set, only this shape is timed
    gold_matrices matrix; // restricts the transposes to one shape, or to one elem_bytes
    bool tune;
    bool brief; // measure only a few rows per suite, for the summary
    gold_random random;
    results_recorder recorder;
    bool found_mismatch; // distinguishes an output mismatch from a driver error
} bench_t;

typedef struct {
    const char *name, *description;
    slm_status (*run)(bench_t *bench, const char *name);
    bool in_summary;
} bench_suite;

extern const bench_suite bench_suites[];
extern const size_t bench_suite_count;
// Returns the suite called `name`, compared case-insensitively, or NULL if there is no such suite.
const bench_suite *bench_find_suite(const char *name);

// Returns the default value of --size.
size_t bench_get_default_bytes(const slm_device_info *device);
// Returns the maximum size of a size sweep, in bytes. A GPU's last-level cache may be as large as the default size, so
// dedicated device memory is swept up to four times the default size.
size_t bench_get_max_sweep_bytes(const bench_t *bench);
// Returns the number of timed rounds for a run of `bytes` bytes. Short runs have higher variance and get more rounds.
size_t bench_get_round_count(const bench_t *bench, size_t bytes);

// Measures the GB/s of a gather of 4-byte words. Work-item k reads word k * stride_words, plus `shift_words` if k is
// odd.
slm_status local_memory_time_gather(bench_t *bench, size_t stride_words, size_t shift_words, double *speed,
                                    double *relative_iqr);

slm_status run_core_suite(bench_t *bench, const char *name);
slm_status run_random_suite(bench_t *bench, const char *name);
slm_status run_wide_suite(bench_t *bench, const char *name);
slm_status run_variants_suite(bench_t *bench, const char *name);
slm_status run_transpose_suite(bench_t *bench, const char *name);
slm_status run_permute_suite(bench_t *bench, const char *name);
slm_status run_convert_suite(bench_t *bench, const char *name);
slm_status run_methods_suite(bench_t *bench, const char *name);
slm_status run_pattern_suite(bench_t *bench, const char *name);
slm_status run_indexed_suite(bench_t *bench, const char *name);
slm_status run_rows_suite(bench_t *bench, const char *name);
slm_status run_scatter_add_suite(bench_t *bench, const char *name);
slm_status run_axes_suite(bench_t *bench, const char *name);
slm_status run_operations_suite(bench_t *bench, const char *name);
slm_status run_header_suite(bench_t *bench, const char *name);
slm_status run_small_suite(bench_t *bench, const char *name);
slm_status run_planning_suite(bench_t *bench, const char *name);
slm_status run_sizes_suite(bench_t *bench, const char *name);
slm_status run_stride_suite(bench_t *bench, const char *name);
slm_status run_lanes_suite(bench_t *bench, const char *name);
slm_status run_mask_suite(bench_t *bench, const char *name);
slm_status run_barrier_suite(bench_t *bench, const char *name);
slm_status run_launch_suite(bench_t *bench, const char *name);
slm_status run_conflicts_suite(bench_t *bench, const char *name);
slm_status run_memory_suite(bench_t *bench, const char *name);
slm_status run_transfers_suite(bench_t *bench, const char *name);
slm_status run_gathers_suite(bench_t *bench, const char *name);
slm_status run_banks_suite(bench_t *bench, const char *name);
slm_status run_moves_suite(bench_t *bench, const char *name);
