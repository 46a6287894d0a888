#include "runtime/device.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/error.h"
#include "runtime/process.h"
#include "runtime/traits.h"

// Returns the device attribute `name`, or 0 if the device lacks `extension` or the query fails.
static unsigned query_vendor_attribute(cl_device_id id, const char *extension, cl_device_info name)
{
    cl_uint number = 0;
    const bool succeeded = slm_device_has_extension(id, extension) &&
                           clGetDeviceInfo(id, name, sizeof number, &number, nullptr) == CL_SUCCESS;
    return succeeded ? number : 0;
}

static slm_chip_ids query_chip_ids(cl_device_id id)
{
    const char *const nvidia = "cl_nv_device_attribute_query";
    return (slm_chip_ids){
        .nvidia_sm = 10 * query_vendor_attribute(id, nvidia, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                     query_vendor_attribute(id, nvidia, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV),
        .intel_pci_id = query_vendor_attribute(id, "cl_intel_device_attribute_query", CL_DEVICE_ID_INTEL),
    };
}

slm_status slm_device_query_info(cl_device_id id, slm_device_info *info)
{
    *info = (slm_device_info){.id = id};
    cl_platform_id platform = nullptr;
    cl_uint compute_units = 0;
    cl_ulong slm_bytes = 0, max_buffer_bytes = 0, cache_bytes = 0;
    cl_device_local_mem_type memory_type = 0;
    cl_bool unified = CL_FALSE;
    size_t group_shape[16] = {}; // a device may have more than three dimensions
    const struct {
        cl_device_info name;
        void *value;
        size_t bytes;
    } queries[] = {
        {CL_DEVICE_PLATFORM, &platform, sizeof(cl_platform_id)},
        {CL_DEVICE_TYPE, &info->type, sizeof info->type},
        {CL_DEVICE_NAME, info->name, sizeof info->name},
        {CL_DRIVER_VERSION, info->driver, sizeof info->driver},
        {CL_DEVICE_MAX_COMPUTE_UNITS, &compute_units, sizeof compute_units},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, &info->max_group_size, sizeof info->max_group_size},
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, group_shape, sizeof group_shape},
        {CL_DEVICE_LOCAL_MEM_SIZE, &slm_bytes, sizeof slm_bytes},
        {CL_DEVICE_LOCAL_MEM_TYPE, &memory_type, sizeof memory_type},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, &max_buffer_bytes, sizeof max_buffer_bytes},
        {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, &cache_bytes, sizeof cache_bytes},
        {CL_DEVICE_HOST_UNIFIED_MEMORY, &unified, sizeof unified},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        SLM_TRY_CL(clGetDeviceInfo(id, queries[i].name, queries[i].bytes, queries[i].value, nullptr), "query a device");
    memcpy(info->max_group_shape, group_shape, sizeof info->max_group_shape);
    info->compute_units = size_max(compute_units, 1);
    info->slm_bytes = (size_t)slm_bytes;
    info->max_buffer_bytes = (size_t)max_buffer_bytes;
    info->cache_bytes = (size_t)cache_bytes;
    info->dedicated_slm = memory_type == CL_LOCAL;
    info->shares_host_memory = unified;
    if (info->type & CL_DEVICE_TYPE_GPU)
        slm_detect_target(info, query_chip_ids(id));
    return slm_check_cl(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform, info->platform, nullptr),
                        "query a platform");
}

bool slm_device_has_extension(cl_device_id id, const char *name)
{
    size_t bytes = 0;
    clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, nullptr, &bytes);
    char *const names = calloc(bytes + 1, 1);
    bool found = false;
    if (names && clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, bytes, names, nullptr) == CL_SUCCESS)
        for (char *rest = names; rest && !found;)
            found = strcmp(strsep(&rest, " "), name) == 0;
    free(names);
    return found;
}

bool slm_device_has_subgroups(const slm_device_info *device)
{
    return slm_get_device_traits(device).has_shuffle_instructions ||
           slm_device_has_extension(device->id, "cl_intel_subgroups") ||
           slm_device_has_extension(device->id, "cl_khr_subgroup_shuffle");
}

static slm_status append_devices(cl_platform_id platform, slm_device_info **devices, size_t *count)
{
    // A driver whose hardware is absent may return any error code. Skip the platform, so other platforms remain usable.
    cl_uint device_count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &device_count) != CL_SUCCESS || device_count == 0)
        return SLM_OK;
    slm_device_info *const resized = realloc(*devices, (*count + device_count) * sizeof *resized);
    if (!resized)
        return slm_fail_out_of_memory("the device list");
    *devices = resized;

    cl_device_id *const ids = calloc(device_count, sizeof(cl_device_id));
    slm_status status =
        ids ? slm_check_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, device_count, ids, nullptr), "list devices")
            : slm_fail_out_of_memory("the device list");
    for (cl_uint i = 0; i < device_count && status == SLM_OK; i++)
        status = slm_device_query_info(ids[i], &resized[(*count)++]);
    free(ids);
    return status;
}

static slm_status discover_devices(slm_device_info **devices, size_t *count)
{
    cl_uint platform_count = 0;
    const cl_int code = clGetPlatformIDs(0, nullptr, &platform_count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && platform_count == 0))
        return slm_fail(SLM_ERR_NO_DEVICE,
                        "no OpenCL platform found; install your GPU's OpenCL driver, or PoCL (package pocl-opencl-icd) "
                        "to run on the CPU. Run `slm devices` for details");
    SLM_TRY_CL(code, "list platforms");

    cl_platform_id *const platforms = calloc(platform_count, sizeof(cl_platform_id));
    slm_status status = platforms ? slm_check_cl(clGetPlatformIDs(platform_count, platforms, nullptr), "list platforms")
                                  : slm_fail_out_of_memory("the platform list");
    for (cl_uint i = 0; i < platform_count && status == SLM_OK; i++)
        status = append_devices(platforms[i], devices, count);
    free(platforms);
    if (status == SLM_OK && *count == 0)
        status = slm_fail(
            SLM_ERR_NO_DEVICE,
            "no OpenCL device found on %u platform(s); install PoCL (package pocl-opencl-icd) to run on the CPU",
            platform_count);
    if (status != SLM_OK) {
        free(*devices);
        *devices = nullptr;
        *count = 0;
    }
    return status;
}

slm_status slm_device_list_all(slm_device_info **devices, size_t *count)
{
    // Driver initialization is lazy and not thread-safe: a concurrent thread would find missing or incomplete devices.
    static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;
    *devices = nullptr;
    *count = 0;
    SLM_TRY(slm_check_device_discovery());
    pthread_mutex_lock(&discovery_lock);
    const slm_status status = discover_devices(devices, count);
    pthread_mutex_unlock(&discovery_lock);
    return status;
}

slm_status slm_device_list(slm_device_info *devices, size_t capacity, size_t *count)
{
    SLM_REQUIRE(count);
    if (capacity > 0)
        SLM_REQUIRE(devices);
    slm_device_info *all = nullptr;
    SLM_TRY(slm_device_list_all(&all, count));
    for (size_t i = 0; i < size_min(capacity, *count); i++)
        devices[i] = all[i];
    free(all);
    return SLM_OK;
}

static size_t find_default_device(const slm_device_info *devices, size_t count)
{
    const cl_device_type preferred[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU};
    for (size_t rank = 0; rank < COUNT_OF(preferred); rank++)
        for (size_t i = 0; i < count; i++)
            if (devices[i].type & preferred[rank])
                return i;
    return 0;
}

// A number with three or more digits, such as 4090, is matched as part of a device name.
static bool is_device_index(const char *selector)
{
    return selector && *selector && strlen(selector) < 3 && strspn(selector, "0123456789") == strlen(selector);
}

// Returns the index of a device that matches `selector`, or `count` if no device matches.
static size_t find_matching_device(const slm_device_info *devices, size_t count, const char *selector)
{
    if (is_device_index(selector))
        return size_min(strtoul(selector, nullptr, 10), count);
    for (size_t i = 0; i < count; i++)
        if (strcasestr(devices[i].name, selector))
            return i;
    for (size_t i = 0; i < count; i++)
        if (strcasestr(devices[i].platform, selector))
            return i;
    return count;
}

static size_t find_next_similar_device(const slm_device_info *devices, size_t count, size_t index)
{
    const slm_device_info *const first = &devices[index];
    do
        index = (index + 1) % count;
    while (devices[index].type != first->type || strcmp(devices[index].platform, first->platform) != 0);
    return index;
}

slm_status slm_device_choose(const slm_device_info *devices, size_t count, const char *selector, size_t local_rank,
                             size_t *index)
{
    const bool from_environment = !selector || !*selector;
    if (from_environment)
        selector = getenv("SLM_DEVICE");
    *index =
        selector && *selector ? find_matching_device(devices, count, selector) : find_default_device(devices, count);
    for (; local_rank > 0 && *index < count && !is_device_index(selector); local_rank--)
        *index = find_next_similar_device(devices, count, *index);
    if (*index < count)
        return SLM_OK;

    slm_set_error("no device matches '%s'%s; the devices are:", selector, from_environment ? " (from SLM_DEVICE)" : "");
    for (size_t i = 0; i < count; i++)
        slm_set_error("%s\n  %zu: %s (%s)", slm_last_error(), i, devices[i].name, devices[i].platform);
    return SLM_ERR_ARGUMENT;
}
