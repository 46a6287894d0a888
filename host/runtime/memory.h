// Allocation of the library's internal cl_mem objects.
#pragma once

#include <slm/slm.h>

// Calls clCreateBuffer() after validating `bytes` against the device limit, and sets the error message on failure.
slm_status slm_mem_create(const slm_context *context, cl_mem_flags flags, size_t bytes, void *host, cl_mem *out);

// Releases `buffer`, which may be NULL.
void slm_mem_release(cl_mem buffer);
