// Building and launching user-defined kernels.
#ifndef SLM_HOST_KERNEL_H
#define SLM_HOST_KERNEL_H

#include "buffer.h"
#include "report.h"

SLM_BEGIN_API

typedef struct slm_kernel slm_kernel;

typedef struct {
    const char *source;         // OpenCL C; `#include <slm/device.h>` needs no include path
    const char *name;           // the kernel function; optional if the source has only one
    const char *file_name;      // the source's name in build logs and reports; this and all later fields are optional
    const char *options;        // compiler options such as "-cl-mad-enable"
    const char *const *defines; // NULL-terminated "NAME" or "NAME=VALUE" macros; VALUE may have spaces and quotes
    size_t max_groups[3];       // the maximum work-group count per dimension; 0 means unbounded
    bool checked;               // enables checked mode, which detects SLM errors; launches then block
} slm_kernel_params;

// The context caches recent programs, so further kernels with the same source and options are not recompiled.
slm_status slm_kernel_create(slm_context *context, const slm_kernel_params *params, slm_kernel **out);
void slm_kernel_destroy(slm_kernel *kernel);

// Returns the kernel's maximum work-group size, which register usage can make lower than the device limit.
size_t slm_kernel_max_group_size(const slm_kernel *kernel);

typedef enum { SLM_ARG_BUFFER, SLM_ARG_VALUE, SLM_ARG_LOCAL, SLM_ARG_SVM } slm_arg_kind;

// A kernel argument. Construct it with one of the slm_arg_*() functions.
typedef struct {
    slm_arg_kind kind;
    slm_type type;
    cl_mem buffer;
    const void *value; // NULL if the value is in `bits`
    uint64_t bits;     // for shared virtual memory, the byte offset of `value` in its allocation
    size_t bytes;
} slm_arg;

// Typed arguments. A launch fails if an argument's type differs from the parameter's.
slm_arg slm_arg_array(const slm_buffer *buffer);
slm_arg slm_arg_int(int32_t value);
slm_arg slm_arg_uint(uint32_t value);
slm_arg slm_arg_long(int64_t value);
slm_arg slm_arg_ulong(uint64_t value);
slm_arg slm_arg_float(float value);
slm_arg slm_arg_double(double value);
slm_arg slm_arg_scalar(slm_type type, const void *value); // copies *value

// Untyped arguments.
slm_arg slm_arg_buffer(cl_mem buffer);
slm_arg slm_arg_value(const void *value, size_t bytes); // *value is read at launch time; for vectors and structs
slm_arg slm_arg_local(size_t bytes);
// A shared virtual memory pointer. Checked mode limits accesses to `bytes` bytes from `pointer`; 0 means unbounded.
slm_arg slm_arg_svm(const void *pointer, size_t bytes);

typedef struct {
    size_t groups[3];     // work-group counts; element 0 is required, and 0 in the others means 1
    size_t group_size[3]; // work-items per work-group in each dimension, with the same defaults as `groups`
    const slm_arg *args;
    size_t arg_count;
    const cl_event *wait_list;
    size_t wait_count;
    cl_event *event;         // optional: receives an event that the caller releases
    bool strided;            // the kernel has a grid-stride loop, so .groups may be clamped to its .max_groups
    slm_report *report;      // optional: receives checked mode's diagnostics
    size_t global_offset[3]; // optional: the global work offset
} slm_launch_params;

// Validates the grid, the arguments and the local memory size, and enqueues the kernel. Blocks only in checked mode,
// where a detected error returns SLM_ERR_FAULT and no event.
slm_status slm_kernel_launch(slm_kernel *kernel, const slm_launch_params *params);

// Waits for `event`, and stores its command's execution time. Requires a profiling queue, such as the default queue.
slm_status slm_event_seconds(cl_event event, double *seconds);

SLM_END_API

#endif
