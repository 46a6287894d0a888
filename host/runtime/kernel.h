// The internal definition of slm_kernel, and launch validation.
#pragma once

#include <pthread.h>

#include "runtime/signature.h"

// The execution mode of a checked kernel. See checked/fibers.h and checked/batches.h in the device header.
typedef enum { SLM_UNCHECKED, SLM_CHECK_IN_FIBERS, SLM_CHECK_IN_BATCHES } slm_check_mode;

typedef struct slm_rewritten_program slm_rewritten_program;

struct slm_kernel {
    slm_context *context;
    cl_kernel cl; // the kernel to enqueue; checked mode appends hidden parameters to the signature
    char *name;
    slm_signature signature;
    size_t max_groups[3];
    size_t max_group_size;   // the work-group size limit of `cl`, which register usage can reduce
    bool is_internal;        // a library kernel, whose caller has already validated the buffers
    bool allows_write_races; // checked mode reports no race between two stores to global memory
    slm_check_mode check_mode;
    slm_rewritten_program *rewritten; // NULL if only calls of the device header are instrumented
    char *rewrite_error;              // the reason that `rewritten` is NULL; not set for an internal kernel
    size_t checked_slm_bytes;         // the static local memory size of the instrumented kernel
    size_t reserved_slm_bytes;        // the SLM size that the driver reports for a kernel without local memory
    bool declares_variables;          // whether the source tokens declare raw `local` variables
    const char *unchecked_argument;   // the name of a `local` parameter that may be accessed directly, or NULL
    cl_kernel compare_barriers;       // the kernel that detects barrier divergence after each batch
    pthread_mutex_t lock; // held from the first clSetKernelArg(), which is not thread-safe, until the enqueue
};

// The validated NDRange of a launch, with all defaults resolved.
typedef struct {
    cl_uint dimensions;
    size_t groups[3], group_size[3];
    size_t group_count, group_items;
    size_t offset[3]; // the global work offset
} slm_grid;

// Creates an internal kernel, like slm_kernel_create(). Skips the extra build that measures struct parameters, since
// the host code includes the struct definitions.
slm_status slm_kernel_create_internal(slm_context *context, const slm_kernel_params *params, slm_kernel **out);

// Like slm_kernel_create(), for arguments that the driver validates, so struct parameters are not measured. `built` is
// the caller's build of `params`, which saves a build if it has kernel argument information.
slm_status slm_kernel_create_from_program(slm_context *context, const slm_kernel_params *params, cl_program built,
                                          slm_kernel **out);

// Performs the validation of slm_kernel_launch() without enqueuing, and stores the launch's NDRange in *grid.
slm_status slm_validate_launch(const slm_kernel *kernel, const slm_launch_params *launch, slm_grid *grid);

// Rejects a NULL `wait_list` with a nonzero `wait_count`, and a `wait_count` above CL_UINT_MAX.
slm_status slm_check_wait_list(const cl_event *wait_list, size_t wait_count);

// Rejects arguments that do not match the kernel's parameters, or that exceed the device's SLM size.
slm_status slm_validate_args(const slm_kernel *kernel, const slm_launch_params *launch);
slm_status slm_arg_set(const slm_kernel *kernel, size_t index, const slm_arg *arg);

// Enqueues `cl`, whose arguments must be set, on the queue of `kernel`. `offset` may be NULL.
slm_status slm_grid_enqueue(const slm_kernel *kernel, cl_kernel cl, const slm_grid *grid, const size_t *offset,
                            const slm_order *order);
