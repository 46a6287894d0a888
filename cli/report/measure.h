// The measurements of `slm report`, which produce its JSON. Every driver call runs in a child process, so a crash or a
// hang loses only one suite. The calling process must never have used OpenCL.
#pragma once

#include "bench/bench.h"
#include "bench/ranks/ranks.h"
#include "support/child_process.h"
#include "verify/cases.h"

enum { REPORT_SUITE_COUNT = 9 };
// Names of bench_suites, in execution order.
extern const char *const report_suite_names[REPORT_SUITE_COUNT];

typedef struct {
    const char *device;
    verify_list cases;
    bool is_full; // whether `cases` includes the cases that --full adds
    bool is_selected[REPORT_SUITE_COUNT];
    size_t bytes; // benchmark size in bytes; 0 selects the default
    size_t rounds;
    double deadline; // deadline on the clock of get_monotonic_seconds(), or INFINITY
    double timeout_seconds;
} report_settings;

// Returns a new report with the host and the device's properties, or with an error if there is no such device.
// `rank_on_node` selects among several matching devices.
json_t *report_create(const report_settings *settings, size_t rank_on_node);
// Adds the results of verify and of the selected suites to `report`, and an error for each failed step.
void report_measure_device(const report_settings *settings, bool shows_progress, json_t *report);
// Appends slm_last_error() to the "errors" array of `report`, and returns the new array element.
json_t *report_add_error(json_t *report, const char *step, slm_status status);

// cluster.c calls report_create() and report_measure_device() for each MPI rank. Without mpirun there is one rank.
typedef struct {
    child_process measurement_process; // forks for each suite, which a process must not do after MPI_Init()
    slm_status start_status;
    ranks_t ranks;
} report_cluster;

report_cluster report_join_cluster(const report_settings *settings);
void report_leave_cluster(report_cluster *cluster);
// A collective call that fails on all ranks if any rank passes a failed `status`, or if no rank has a device. Otherwise
// stores this rank's report in `*report`. With several ranks, the key "cluster" holds each rank's summary.
slm_status report_measure_cluster(report_cluster *cluster, slm_status status, json_t **report);
