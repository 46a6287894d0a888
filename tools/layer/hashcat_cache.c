// Disables hashcat's cache of binaries, which has no switch. The device version is part of the cache key, so a suffix
// hides the existing entries, and hashcat stores no entry for an empty binary.
#include <errno.h>
#include <string.h>

#include "layer/layer.h"

static cl_int get_device_info(cl_device_id device, cl_device_info param_name, size_t bytes, void *value,
                              size_t *result_bytes)
{
    static const char suffix[] = " (slm check)";
    char version[1024] = "";
    if (param_name != CL_DEVICE_VERSION ||
        clGetDeviceInfo(device, param_name, sizeof version - sizeof suffix, version, nullptr) != CL_SUCCESS)
        return clGetDeviceInfo(device, param_name, bytes, value, result_bytes);
    memcpy(version + strlen(version), suffix, sizeof suffix);
    return write_query_result(version, strlen(version) + 1, bytes, value, result_bytes);
}

// The driver is not asked for binaries, since PoCL would compile every kernel of the program.
static cl_int get_program_info(cl_program program, cl_program_info param_name, size_t bytes, void *value,
                               size_t *result_bytes)
{
    if (param_name != CL_PROGRAM_BINARY_SIZES && param_name != CL_PROGRAM_BINARIES)
        return clGetProgramInfo(program, param_name, bytes, value, result_bytes);
    if (value && param_name == CL_PROGRAM_BINARY_SIZES)
        memset(value, 0, bytes);
    // Each of the three results has one pointer-sized element for each device.
    return clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, nullptr, result_bytes ? result_bytes : &(size_t){});
}

void intercept_hashcat_calls(cl_icd_dispatch *table)
{
    if (strcmp(program_invocation_short_name, "hashcat") != 0 &&
        strcmp(program_invocation_short_name, "hashcat.bin") != 0)
        return;
    table->clGetDeviceInfo = get_device_info;
    table->clGetProgramInfo = get_program_info;
}
