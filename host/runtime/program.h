// Builds OpenCL programs, with an LRU cache.
#pragma once

#include <pthread.h>

#include "runtime/source.h"

enum { SLM_CACHED_PROGRAMS = 64 };
#define SLM_ARGUMENT_INFO_OPTION "-cl-kernel-arg-info"

typedef struct {
    char *source;
    char *options;
    uint64_t include_hash; // the hash of the files that `source` may include
    cl_program program;
    uint64_t last_use;
} slm_cached_program;

typedef struct {
    pthread_mutex_t lock;
    uint64_t clock;
    slm_cached_program entries[SLM_CACHED_PROGRAMS];
} slm_program_cache;

void slm_program_cache_clear(slm_program_cache *cache);

// Stores a built program in *out, which the caller releases. params->file_name is required; `wrapper` may be NULL.
slm_status slm_program_get(slm_context *context, const slm_kernel_params *params, const slm_source_wrapper *wrapper,
                           cl_program *out);

// Stores the kernel names, separated by semicolons, in *names. The caller frees *names, even on failure.
slm_status slm_program_get_kernel_names(cl_program program, char **names);

// Returns whether clGetKernelArgInfo() supports the kernels of `program`.
bool slm_program_has_argument_info(cl_program program);

bool slm_program_has_global_variables(cl_program program, cl_device_id device);
