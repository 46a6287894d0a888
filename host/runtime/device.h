// Device discovery and property queries.
#pragma once

#include <slm/slm.h>

slm_status slm_device_query_info(cl_device_id id, slm_device_info *info);

bool slm_device_has_extension(cl_device_id id, const char *name);
// Returns whether the device supports a sub-group shuffle mechanism that the device header can use.
bool slm_device_has_subgroups(const slm_device_info *device);

// Stores all devices in *devices, an array that the caller frees. Fails if there is no device.
slm_status slm_device_list_all(slm_device_info **devices, size_t *count);

// Selects a device by `selector`, which has the syntax of slm_context_params.device and may be NULL. Unless `selector`
// is an index, the selection then advances round-robin by `local_rank` devices of the same platform and type.
slm_status slm_device_choose(const slm_device_info *devices, size_t count, const char *selector, size_t local_rank,
                             size_t *index);
