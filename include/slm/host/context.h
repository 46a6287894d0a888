// Device enumeration, and the context from which kernels, plans and buffers are created.
#ifndef SLM_HOST_CONTEXT_H
#define SLM_HOST_CONTEXT_H

#include "models.h"

SLM_BEGIN_API

typedef struct {
    cl_device_id id;
    cl_device_type type;
    char name[256];
    char platform[256];
    char driver[256];
    char target[16]; // such as "sm_90" or "gfx942"; empty unless the device is a recognized GPU
    size_t compute_units;
    size_t max_group_size;
    size_t max_group_shape[3];
    size_t slm_bytes;
    size_t max_buffer_bytes;
    size_t cache_bytes;
    bool dedicated_slm; // false where local memory is ordinary cached memory, as on CPUs
    bool shares_host_memory;
} slm_device_info;

// Stores the first `capacity` devices of all platforms in `devices`, and the total number in *count. A device's
// position in this list is its device index.
slm_status slm_device_list(slm_device_info *devices, size_t capacity, size_t *count);

typedef struct slm_context slm_context;

typedef struct {
    // A device index, or a case-insensitive substring of a device or platform name. The default is $SLM_DEVICE, else
    // the first GPU, else the first CPU.
    const char *device;
    // Alternatively, an existing queue, which the context retains. It may be out-of-order, and need not profile.
    cl_command_queue queue;
    bool checked;         // runs every kernel and plan in checked mode, as does the environment variable SLM_CHECK=1
    const char *target;   // the GPU that tiles are planned for; by default the device, else conservative limits
    slm_profile *profile; // checks every launch, and adds its bank conflicts on the target to *profile
} slm_context_params;

// `params` may be NULL. The context is freed once it and its kernels, plans and buffers are destroyed, in any order.
slm_status slm_context_create(const slm_context_params *params, slm_context **out);
void slm_context_destroy(slm_context *context);

// The returned objects are owned by `context`.
const slm_device_info *slm_context_device(const slm_context *context);
cl_context slm_context_cl(const slm_context *context);
cl_command_queue slm_context_queue(const slm_context *context);

SLM_END_API

#endif
