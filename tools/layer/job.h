// One launch of an instrumented kernel. A job retains or copies all its inputs, since the application may modify or
// release its objects before a deferred launch runs.
#pragma once

#include "layer/events.h"
#include "layer/findings.h"
#include "layer/kernels.h"
#include "layer/pending_launches.h"
#include "runtime/kernel.h"

typedef struct {
    finding_header header;
    cl_program original_program;
    program_record *program;
    instrumented_kernel *instrumented;
    slm_launch_params launch;
    slm_grid grid;
    queue_slot slot;
    pending_launch pending;
    exec_info *settings;
    bool shares_memory_with_host; // has an SVM or USM argument, or `settings` that may grant access to such memory
    bool retains_arguments;
    bool is_filtered; // the launch is instrumented only to share program-scope variables, and reports nothing
    finding_launch description;
    slm_report report;
    slm_arg args[];
} launch_job;

// `shape` is the NDRange. Rejects a launch that `instrumented` cannot run. Destroy `*out` even on failure.
slm_status job_create(const kernel_record *kernel, instrumented_kernel *instrumented, const slm_launch_params *shape,
                      launch_job **out);

// Waits for the job's dependencies, runs the kernel once, and sends the findings. Returns CL_COMPLETE or an error code.
cl_int job_run(launch_job *job);

// Frees `job`, which may be NULL, and closes its queue slot with `outcome`.
void job_destroy(launch_job *job, cl_int outcome);
