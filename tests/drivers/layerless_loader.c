// A libOpenCL.so.1 without layer support, like NVIDIA's. It loads PoCL in clGetPlatformIDs(), and exports only the
// functions that `opencl_program reverse` calls.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

static const cl_icd_dispatch *dispatch;

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    void *const driver = dlopen("libpocl.so.2", RTLD_NOW);
    if (!driver)
        return CL_PLATFORM_NOT_FOUND_KHR;
    auto find_function = (void *(*)(const char *))dlsym(driver, "clGetExtensionFunctionAddress");
    auto get_platforms = (typeof(&clGetPlatformIDs))find_function("clIcdGetPlatformIDsKHR");
    const cl_int code = get_platforms(num_entries, platforms, num_platforms);
    dispatch = *(const cl_icd_dispatch **)platforms[0];
    return code;
}

// Every parameter of these functions is passed as one machine word, and none has more than nine.
typedef size_t word_function(size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t);
#define FORWARD(name)                                                                                               \
    word_function forward_##name __asm__(#name);                                                                    \
    size_t forward_##name(size_t a, size_t b, size_t c, size_t d, size_t e, size_t f, size_t g, size_t h, size_t i) \
    {                                                                                                               \
        return ((word_function *)dispatch->name)(a, b, c, d, e, f, g, h, i);                                        \
    }

FORWARD(clBuildProgram)
FORWARD(clCreateBuffer)
FORWARD(clCreateCommandQueue)
FORWARD(clCreateContext)
FORWARD(clCreateKernel)
FORWARD(clCreateProgramWithSource)
FORWARD(clEnqueueNDRangeKernel)
FORWARD(clEnqueueReadBuffer)
FORWARD(clGetDeviceIDs)
FORWARD(clGetPlatformInfo)
FORWARD(clReleaseKernel)
FORWARD(clReleaseMemObject)
FORWARD(clReleaseProgram)
FORWARD(clSetKernelArg)
FORWARD(clSetKernelArgSVMPointer)
