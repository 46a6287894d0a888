// Staging buffers: two device buffers for transfers of host memory that cannot be wrapped.
#pragma once

#include <pthread.h>
#include <slm/slm.h>

// The staging buffers grow on demand. The caller must hold `lock` while the buffers are in use.
typedef struct {
    pthread_mutex_t lock;
    cl_mem dst;
    cl_mem src;
    size_t bytes;
} slm_staging;

// Returns the maximum size in bytes of one staged transfer.
size_t slm_staging_get_max_bytes(const slm_context *context);

// Grows both of the context's buffers to at least `bytes`.
slm_status slm_staging_reserve(slm_context *context, size_t bytes);

void slm_staging_release(slm_staging *staging);
