// tests/CMakeLists.txt reads the names of the wrapped functions from the lines that start with WRAP.
#include "failing_calls.h"

#include <errno.h>
#include <slm/slm.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

long calls_until_failure = -1, live_object_count, live_allocation_count;
const char *failed_call;

static bool should_fail(const char *name)
{
    if (calls_until_failure-- != 0)
        return false;
    failed_call = name;
    return true;
}

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define EVENT_PARAMS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define WRAP(T, name, parameters) T __real_##name parameters; T __wrap_##name parameters
#define WRAP_CALL(T, name, parameters, arguments) \
    WRAP(T, name, parameters) { return should_fail(#name) ? CL_OUT_OF_RESOURCES : __real_##name arguments; }
// A failed wait simulates a failed command, so the real wait must complete first.
#define WRAP_WAIT(T, name, parameters, arguments) \
    WRAP(T, name, parameters) { const cl_int code = __real_##name arguments; return should_fail(#name) ? CL_OUT_OF_RESOURCES : code; }
#define WRAP_CREATE(T, name, parameters, arguments) \
    WRAP(T, name, parameters) { *code = CL_OUT_OF_HOST_MEMORY; T result = should_fail(#name) ? nullptr : __real_##name arguments; \
                                live_object_count += result != nullptr; return result; }
#define WRAP_ENQUEUE(T, name, parameters, arguments) \
    WRAP(T, name, parameters) { const cl_int code = should_fail(#name) ? CL_OUT_OF_RESOURCES : __real_##name arguments; \
                                live_object_count += code == CL_SUCCESS && event; return code; }
#define WRAP_REFERENCE(T, name, change) \
    WRAP(cl_int, name, (T object)) { if (change > 0 && should_fail(#name)) return CL_OUT_OF_RESOURCES; \
                                     live_object_count += change; return __real_##name(object); }
#define WRAP_ALLOCATE(T, name, parameters, arguments, is_new) \
    WRAP(T, name, parameters) { T result = should_fail(#name) ? nullptr : __real_##name arguments; live_allocation_count += result && is_new; return result; }

WRAP_CALL(cl_int, clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c))
WRAP_CALL(cl_int, clGetPlatformInfo, (cl_platform_id a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetDeviceInfo, (cl_device_id a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetCommandQueueInfo, (cl_command_queue a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetMemObjectInfo, (cl_mem a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetProgramInfo, (cl_program a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetKernelInfo, (cl_kernel a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetEventProfilingInfo, (cl_event a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e))
WRAP_CALL(cl_int, clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_uint c, size_t d, void *e, size_t *f), (a, b, c, d, e, f))
WRAP_CALL(cl_int, clGetKernelArgInfo, (cl_kernel a, cl_uint b, cl_uint c, size_t d, void *e, size_t *f), (a, b, c, d, e, f))
WRAP_CALL(cl_int, clGetKernelWorkGroupInfo, (cl_kernel a, cl_device_id b, cl_uint c, size_t d, void *e, size_t *f), (a, b, c, d, e, f))
WRAP_CALL(cl_int, clBuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d, void *e, void *f), (a, b, c, d, e, f))
WRAP_CALL(cl_int, clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))

WRAP_WAIT(cl_int, clFinish, (cl_command_queue a), (a))
WRAP_WAIT(cl_int, clWaitForEvents, (cl_uint a, const cl_event *b), (a, b))

WRAP_CREATE(cl_context, clCreateContext, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, void *d, void *e, cl_int *code), (a, b, c, d, e, code))
WRAP_CREATE(cl_command_queue, clCreateCommandQueue, (cl_context a, cl_device_id b, cl_bitfield c, cl_int *code), (a, b, c, code))
WRAP_CREATE(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *code), (a, b, c, d, code))
WRAP_CREATE(cl_program, clCreateProgramWithSource, (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code), (a, b, c, d, code))
WRAP_CREATE(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *code), (a, b, code))

WRAP_ENQUEUE(cl_int, clEnqueueReadBuffer, (cl_command_queue queue, cl_mem a, cl_bool b, size_t c, size_t d, void *e, EVENT_PARAMS), (queue, a, b, c, d, e, wait_count, wait_list, event))
WRAP_ENQUEUE(cl_int, clEnqueueWriteBuffer, (cl_command_queue queue, cl_mem a, cl_bool b, size_t c, size_t d, void *e, EVENT_PARAMS), (queue, a, b, c, d, e, wait_count, wait_list, event))
WRAP_ENQUEUE(cl_int, clEnqueueFillBuffer, (cl_command_queue queue, cl_mem a, void *b, size_t c, size_t d, size_t e, EVENT_PARAMS), (queue, a, b, c, d, e, wait_count, wait_list, event))
WRAP_ENQUEUE(cl_int, clEnqueueCopyBuffer, (cl_command_queue queue, cl_mem a, cl_mem b, size_t c, size_t d, size_t e, EVENT_PARAMS), (queue, a, b, c, d, e, wait_count, wait_list, event))
WRAP_ENQUEUE(cl_int, clEnqueueNDRangeKernel, (cl_command_queue queue, cl_kernel a, cl_uint b, size_t *c, size_t *d, size_t *e, EVENT_PARAMS), (queue, a, b, c, d, e, wait_count, wait_list, event))
WRAP_ENQUEUE(cl_int, clEnqueueMarkerWithWaitList, (cl_command_queue queue, EVENT_PARAMS), (queue, wait_count, wait_list, event))

WRAP_REFERENCE(cl_context, clRetainContext, 1)
WRAP_REFERENCE(cl_context, clReleaseContext, -1)
WRAP_REFERENCE(cl_command_queue, clRetainCommandQueue, 1)
WRAP_REFERENCE(cl_command_queue, clReleaseCommandQueue, -1)
WRAP_REFERENCE(cl_mem, clRetainMemObject, 1)
WRAP_REFERENCE(cl_mem, clReleaseMemObject, -1)
WRAP_REFERENCE(cl_program, clRetainProgram, 1)
WRAP_REFERENCE(cl_program, clReleaseProgram, -1)
WRAP_REFERENCE(cl_kernel, clReleaseKernel, -1)
WRAP_REFERENCE(cl_event, clRetainEvent, 1)
WRAP_REFERENCE(cl_event, clReleaseEvent, -1)

WRAP_ALLOCATE(void *, malloc, (size_t a), (a), true)
WRAP_ALLOCATE(void *, calloc, (size_t a, size_t b), (a, b), true)
WRAP_ALLOCATE(void *, realloc, (void *a, size_t b), (a, b), !a)
WRAP_ALLOCATE(char *, strdup, (const char *a), (a), true)
WRAP_ALLOCATE(FILE *, open_memstream, (char **a, size_t *b), (a, b), true)
// clang-format on

WRAP(void, free, (void *block))
{
    live_allocation_count -= block != nullptr;
    __real_free(block);
}

WRAP(int, vasprintf, (char **out, const char *format, va_list args))
{
    if (should_fail("vasprintf"))
        return -1;
    live_allocation_count++;
    return __real_vasprintf(out, format, args);
}

WRAP(int, asprintf, (char **out, const char *format, ...))
{
    va_list args;
    va_start(args, format);
    const int length = __wrap_vasprintf(out, format, args);
    va_end(args);
    return length;
}

WRAP(int, argz_append, (char **argz, size_t *bytes, const char *suffix, size_t suffix_bytes))
{
    if (should_fail("argz_append"))
        return ENOMEM;
    live_allocation_count += !*argz;
    return __real_argz_append(argz, bytes, suffix, suffix_bytes);
}

WRAP(void *, mmap, (void *address, size_t bytes, int protection, int flags, int fd, off_t offset))
{
    if (should_fail("mmap"))
        return MAP_FAILED;
    live_allocation_count++;
    return __real_mmap(address, bytes, protection, flags, fd, offset);
}

WRAP(int, munmap, (void *address, size_t bytes))
{
    live_allocation_count--;
    return __real_munmap(address, bytes);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
