// Defines the OpenCL functions that the layer and its statically linked libslm call, as direct calls to the next layer
// or the driver. The loader's functions would re-enter this layer, and the application may use a different loader.
#include "layer/layer.h"

#define FORWARD(result, name, parameters, ...)  \
    result name parameters                      \
    {                                           \
        return next_dispatch.name(__VA_ARGS__); \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
FORWARD(cl_int, clBuildProgram,
        (cl_program a, cl_uint b, const cl_device_id *c, const char *d, void (*e)(cl_program, void *), void *f), a, b,
        c, d, e, f)
FORWARD(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *e), a, b, c, d, e)
FORWARD(cl_command_queue, clCreateCommandQueue,
        (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *d), a, b, c, d)
FORWARD(cl_context, clCreateContext,
        (const cl_context_properties *a, cl_uint b, const cl_device_id *c,
         void (*d)(const char *, const void *, size_t, void *), void *e, cl_int *f),
        a, b, c, d, e, f)
FORWARD(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *c), a, b, c)
FORWARD(cl_program, clCreateProgramWithSource, (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *e), a,
        b, c, d, e)
FORWARD(cl_event, clCreateUserEvent, (cl_context a, cl_int *b), a, b)
FORWARD(cl_int, clEnqueueCopyBuffer,
        (cl_command_queue a, cl_mem b, cl_mem c, size_t d, size_t e, size_t f, cl_uint g, const cl_event *h,
         cl_event *i),
        a, b, c, d, e, f, g, h, i)
FORWARD(cl_int, clEnqueueFillBuffer,
        (cl_command_queue a, cl_mem b, const void *c, size_t d, size_t e, size_t f, cl_uint g, const cl_event *h,
         cl_event *i),
        a, b, c, d, e, f, g, h, i)
FORWARD(cl_int, clEnqueueMarkerWithWaitList, (cl_command_queue a, cl_uint b, const cl_event *c, cl_event *d), a, b, c,
        d)
FORWARD(cl_int, clEnqueueNDRangeKernel,
        (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e, const size_t *f, cl_uint g,
         const cl_event *h, cl_event *i),
        a, b, c, d, e, f, g, h, i)
FORWARD(cl_int, clEnqueueReadBuffer,
        (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, cl_uint g, const cl_event *h,
         cl_event *i),
        a, b, c, d, e, f, g, h, i)
FORWARD(cl_int, clEnqueueReadBufferRect,
        (cl_command_queue a, cl_mem b, cl_bool c, const size_t *d, const size_t *e, const size_t *f, size_t g, size_t h,
         size_t i, size_t j, void *k, cl_uint l, const cl_event *m, cl_event *n),
        a, b, c, d, e, f, g, h, i, j, k, l, m, n)
FORWARD(cl_int, clEnqueueWriteBuffer,
        (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, cl_uint g, const cl_event *h,
         cl_event *i),
        a, b, c, d, e, f, g, h, i)
FORWARD(cl_int, clEnqueueWriteBufferRect,
        (cl_command_queue a, cl_mem b, cl_bool c, const size_t *d, const size_t *e, const size_t *f, size_t g, size_t h,
         size_t i, size_t j, const void *k, cl_uint l, const cl_event *m, cl_event *n),
        a, b, c, d, e, f, g, h, i, j, k, l, m, n)
FORWARD(cl_int, clFinish, (cl_command_queue a), a)
FORWARD(cl_int, clFlush, (cl_command_queue a), a)
FORWARD(cl_int, clGetCommandQueueInfo, (cl_command_queue a, cl_command_queue_info b, size_t c, void *d, size_t *e), a,
        b, c, d, e)
FORWARD(cl_int, clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), a, b, c,
        d, e)
FORWARD(cl_int, clGetDeviceInfo, (cl_device_id a, cl_device_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clGetEventInfo, (cl_event a, cl_event_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clGetEventProfilingInfo, (cl_event a, cl_profiling_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clGetKernelArgInfo, (cl_kernel a, cl_uint b, cl_kernel_arg_info c, size_t d, void *e, size_t *f), a, b,
        c, d, e, f)
FORWARD(cl_int, clGetKernelInfo, (cl_kernel a, cl_kernel_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clGetKernelWorkGroupInfo,
        (cl_kernel a, cl_device_id b, cl_kernel_work_group_info c, size_t d, void *e, size_t *f), a, b, c, d, e, f)
FORWARD(cl_int, clGetMemObjectInfo, (cl_mem a, cl_mem_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), a, b, c)
FORWARD(cl_int, clGetPlatformInfo, (cl_platform_id a, cl_platform_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clGetProgramBuildInfo,
        (cl_program a, cl_device_id b, cl_program_build_info c, size_t d, void *e, size_t *f), a, b, c, d, e, f)
FORWARD(cl_int, clGetProgramInfo, (cl_program a, cl_program_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
FORWARD(cl_int, clReleaseCommandQueue, (cl_command_queue a), a)
FORWARD(cl_int, clReleaseContext, (cl_context a), a)
FORWARD(cl_int, clReleaseEvent, (cl_event a), a)
FORWARD(cl_int, clReleaseKernel, (cl_kernel a), a)
FORWARD(cl_int, clReleaseMemObject, (cl_mem a), a)
FORWARD(cl_int, clReleaseProgram, (cl_program a), a)
FORWARD(cl_int, clReleaseSampler, (cl_sampler a), a)
FORWARD(cl_int, clRetainCommandQueue, (cl_command_queue a), a)
FORWARD(cl_int, clRetainContext, (cl_context a), a)
FORWARD(cl_int, clRetainEvent, (cl_event a), a)
FORWARD(cl_int, clRetainKernel, (cl_kernel a), a)
FORWARD(cl_int, clRetainMemObject, (cl_mem a), a)
FORWARD(cl_int, clRetainProgram, (cl_program a), a)
FORWARD(cl_int, clRetainSampler, (cl_sampler a), a)
FORWARD(cl_int, clSetEventCallback, (cl_event a, cl_int b, void (*c)(cl_event, cl_int, void *), void *d), a, b, c, d)
FORWARD(cl_int, clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), a, b, c, d)
FORWARD(cl_int, clSetUserEventStatus, (cl_event a, cl_int b), a, b)
FORWARD(cl_int, clWaitForEvents, (cl_uint a, const cl_event *b), a, b)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
