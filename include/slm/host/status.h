// Status codes and error messages.
#ifndef SLM_HOST_STATUS_H
#define SLM_HOST_STATUS_H

// Unless the program selects a version, declare all of OpenCL 3.0, without deprecation warnings for the 1.2 API.
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#endif
#endif
#include <CL/cl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// These macros enclose each public header's declarations, to set C linkage and default visibility.
#ifdef __cplusplus
#define SLM_BEGIN_API                                  \
    _Pragma("GCC visibility push(default)") extern "C" \
    {
#define SLM_END_API \
    }               \
    _Pragma("GCC visibility pop")
#else
#define SLM_BEGIN_API _Pragma("GCC visibility push(default)")
#define SLM_END_API _Pragma("GCC visibility pop")
#endif

// slm's build defines SLM_NODISCARD_STATUS, so that the compiler warns about every discarded slm_status.
#ifdef SLM_NODISCARD_STATUS
#define SLM_NODISCARD [[nodiscard]]
#else
#define SLM_NODISCARD
#endif

SLM_BEGIN_API

typedef enum SLM_NODISCARD {
    SLM_OK = 0,
    SLM_ERR_ARGUMENT,  // a parameter is missing, out of range, or inconsistent with another parameter
    SLM_ERR_LIMIT,     // the request is larger than the device or the library allows
    SLM_ERR_NO_DEVICE, // there is no OpenCL platform, or no platform has a device
    SLM_ERR_BUILD,     // the source does not compile; the message holds the compiler's log
    SLM_ERR_MEMORY,    // the host or the device is out of memory
    SLM_ERR_DRIVER,    // any other failure of an OpenCL call
    SLM_ERR_INDEX,     // an index of a gather or scatter is out of range
    SLM_ERR_FAULT,     // checked mode detected an error in a kernel
} slm_status;

// Returns the calling thread's last error message, which stays valid until that thread's next error.
const char *slm_last_error(void);

SLM_END_API

#endif
