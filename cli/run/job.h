// One run of a user's kernel, in a child process that stores its results in shared memory.
#pragma once

#include "array_io/array_input.h"
#include "cli/run/guarded_buffer.h"

typedef struct {
    slm_arg arg;      // for a buffer, the child process sets the cl_mem
    const char *file; // the path of a buffer or a struct
    bool is_read, is_written;
    size_t bytes;
    unsigned char lanes[16 * sizeof(uint64_t)]; // the value of a vector
    unsigned char *input;                       // the value of a struct
    guarded_buffer buffer;
    const unsigned char *output; // the buffer's data if `is_written`, else NULL
    const char *expected_file;
    unsigned char *expected;
    // The input whose .npy header describes the buffer: `file`, or else `expected_file`.
    const array_input *header_input;
    array_input expected_input;
    slm_type *element; // the parameter's pointee type, stored in shared memory
} run_arg;

typedef struct {
    slm_status status;
    char error[8192];
    char kernel[256];
    slm_device_info device;
    double seconds;          // kernel time; the median if run_job.repeat is set
    double relative_iqr;     // IQR / median of the kernel times, or NAN for a single launch
    uintptr_t crash_address; // the address that caused SIGSEGV in the child, or 0
    slm_report report;
    size_t diagnostic_count; // includes notices, and diagnostics beyond the capacity of `report`
    char warnings[4096];     // newline-separated warning messages
    slm_profile profile;
} run_result;

typedef struct {
    const char *device;
    const char *profiled_target; // name of the target to profile bank conflicts for, or NULL
    slm_kernel_params kernel;
    slm_launch_params launch; // launch parameters, except launch.args
    run_arg *args;
    array_input *inputs; // one input file for each element of `args`
    size_t arg_count;
    size_t repeat; // the number of timed launches after a warm-up; 0 for a single launch
    double timeout_seconds;
    bool raw;
    run_result *result; // the child process's results, in shared memory
} run_job;

// Loads the inputs, and checks that the outputs are writable. Call run_job_free() even on failure.
slm_status run_job_prepare(run_job *job);
void run_job_free(run_job *job);

// Queries job->result->device in a child process, unless the field is already set.
slm_status run_job_query_device(run_job *job);

// Returns SLM_ERR_FAULT for a detected out-of-bounds access, and SLM_ERR_DRIVER for any other crash or a timeout.
slm_status run_job_execute(run_job *job);

// Saves the output buffers. No output path is created until the data of every output has been written.
slm_status run_job_save_outputs(const run_job *job);
