// Schedules cases on worker processes, and reports a worker's crash or timeout as the failure of one case.
#pragma once

#include "verify/cases.h"

enum { VERIFY_MAX_JOBS = 16 };

typedef struct {
    verify_outcome outcome;
    double seconds;
    char *details; // the reason for a failure or skip; may be NULL
} verify_result;

typedef struct verify_run {
    const verify_list *list;
    slm_context_params context;
    bool rewrites_plans; // with context.checked: instrument every access of the plans' kernels
    uint64_t seed;
    size_t jobs;
    double timeout_seconds; // applies separately to opening the device, each build and each case
    double deadline;        // a get_monotonic_seconds() time, or INFINITY; unfinished cases are then skipped
    void (*on_device)(const struct verify_run *run);               // optional: called once the device is open
    void (*on_result)(const struct verify_run *run, size_t index); // optional: called with each finished case

    // verify_run_cases() updates the following members as the cases finish.
    slm_device_info device;
    verify_result *results;     // one result for each case
    size_t counts[3];           // the number of cases with each verify_outcome
    size_t deadline_skip_count; // number of cases skipped because the deadline expired
} verify_run;

// Returns the number of available CPU cores, up to 4.
size_t verify_get_default_job_count(void);

// Calls fork(), so the calling process must not have used OpenCL. Fails only if no worker can open the device.
slm_status verify_run_cases(verify_run *run);
// Returns SLM_ERR_LIMIT if any case was skipped because the deadline expired.
slm_status verify_check_deadline(const verify_run *run);
void verify_run_free(verify_run *run);
