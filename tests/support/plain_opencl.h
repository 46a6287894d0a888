// Shared by the OpenCL programs that the tests of `slm check` run. They do not link libslm.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, STATUS_FAILED = 9 };

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(STATUS_FAILED)))

// Returns the first device of the platform whose name contains $SLM_DEVICE.
static inline cl_device_id find_device(void)
{
    const char *const requested = getenv("SLM_DEVICE");
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    REQUIRE(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) == CL_SUCCESS);
    cl_device_id device = nullptr;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr);
        if (!requested || strstr(name, requested))
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    }
    REQUIRE(device);
    return device;
}
