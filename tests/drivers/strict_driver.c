// An LD_PRELOAD library that makes PoCL as strict as a real GPU driver, within the OpenCL specification:
// - The device is a GPU with low limits. Each kernel's maximum work-group size is half of the device's.
// - Device memory is separate from host memory, and is initialized with poison. With STRICT_INTEGRATED=1, the device
//   reports unified memory, but shares only page-aligned ranges with the host.
// - Read-only host pages require CL_MEM_READ_ONLY and CL_MEM_HOST_READ_ONLY or _NO_ACCESS, as on Intel's driver.
// - A command executes only after its queue is flushed or waited for.
#include <dlfcn.h>
#include <pthread.h>
#include <slm/slm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "strict_driver.h"

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

enum { PAGE_BYTES = 4096, MAX_QUEUES = 64, POISON_BYTE = 0xA5 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_integrated(void)
{
    const char *value = getenv("STRICT_INTEGRATED");
    return value && *value == '1';
}

// Device and kernel limits

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t bytes, void *value, size_t *result_bytes)
{
    const cl_int code = REAL(clGetDeviceInfo)(device, name, bytes, value, result_bytes);
    if (code != CL_SUCCESS || !value)
        return code;
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    else if (name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = is_integrated();
    else if (name == CL_DEVICE_LOCAL_MEM_TYPE)
        *(cl_device_local_mem_type *)value = CL_LOCAL;
    else if (name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)value = STRICT_SLM_BYTES;
    else if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)value = STRICT_BUFFER_BYTES;
    else if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)value = STRICT_DEVICE_GROUP_SIZE;
    else if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        for (int d = 0; d < 3; d++)
            ((size_t *)value)[d] = STRICT_DEVICE_GROUP_SIZE;
    return code;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t bytes,
                                void *value, size_t *result_bytes)
{
    const cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, bytes, value, result_bytes);
    if (code == CL_SUCCESS && value && name == CL_KERNEL_WORK_GROUP_SIZE)
        *(size_t *)value = STRICT_KERNEL_GROUP_SIZE;
    return code;
}

// Buffer allocation

// A CL_MEM_USE_HOST_PTR buffer that holds a copy of the host memory.
typedef struct copied_buffer {
    cl_mem buffer;
    cl_mem_flags flags;
    void *host;
    struct copied_buffer *next;
} copied_buffer;

static copied_buffer *copies;

static void CL_CALLBACK remove_copy_entry(cl_mem buffer, void *entry)
{
    pthread_mutex_lock(&lock);
    copied_buffer **link = &copies;
    while (*link != entry)
        link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&lock);
    free(entry);
}

static bool is_writable(const void *address)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long first = 0, end = 0;
    char access[5] = "";
    while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &first, &end, access) == 3 && (uintptr_t)address >= end)
        continue;
    fclose(maps);
    return access[1] == 'w';
}

static cl_mem fail_with_code(cl_int *code, cl_int error)
{
    if (code)
        *code = error;
    return nullptr;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *code)
{
    if (bytes > STRICT_BUFFER_BYTES)
        return fail_with_code(code, CL_INVALID_BUFFER_SIZE);
    if (!host && bytes > 0) {
        void *poison = memset(malloc(bytes), POISON_BYTE, bytes);
        cl_mem buffer = REAL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, bytes, poison, code);
        free(poison);
        return buffer;
    }
    const bool wraps = host && (flags & CL_MEM_USE_HOST_PTR);
    const bool is_read_only = (flags & CL_MEM_READ_ONLY) && (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS));
    if (wraps && !is_read_only && !is_writable(host))
        return fail_with_code(code, CL_OUT_OF_HOST_MEMORY);
    if (!wraps || (is_integrated() && ((uintptr_t)host | bytes) % PAGE_BYTES == 0))
        return REAL(clCreateBuffer)(context, flags, bytes, host, code);

    cl_mem buffer =
        REAL(clCreateBuffer)(context, flags ^ CL_MEM_USE_HOST_PTR ^ CL_MEM_COPY_HOST_PTR, bytes, host, code);
    if (!buffer)
        return nullptr;
    copied_buffer *entry = malloc(sizeof *entry);
    pthread_mutex_lock(&lock);
    *entry = (copied_buffer){buffer, flags, host, copies};
    copies = entry;
    pthread_mutex_unlock(&lock);
    clSetMemObjectDestructorCallback(buffer, remove_copy_entry, entry);
    return buffer;
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t bytes, void *value, size_t *result_bytes)
{
    const cl_int code = REAL(clGetMemObjectInfo)(buffer, name, bytes, value, result_bytes);
    pthread_mutex_lock(&lock);
    for (const copied_buffer *entry = copies; entry && value && code == CL_SUCCESS; entry = entry->next) {
        if (entry->buffer == buffer && name == CL_MEM_FLAGS)
            *(cl_mem_flags *)value = entry->flags;
        if (entry->buffer == buffer && name == CL_MEM_HOST_PTR)
            *(void **)value = entry->host;
    }
    pthread_mutex_unlock(&lock);
    return code;
}

// Command queues. Each command also waits for a per-queue user event, which flush_queue() completes.

static struct {
    cl_command_queue queue; // NULL if the slot is free
    cl_event flush_event;
} queue_slots[MAX_QUEUES];

static size_t find_queue_slot(cl_command_queue queue)
{
    size_t i = 0;
    while (i < MAX_QUEUES && queue_slots[i].queue != queue)
        i++;
    return i;
}

static void flush_queue(cl_command_queue queue)
{
    cl_event flush_event = nullptr;
    pthread_mutex_lock(&lock);
    const size_t i = find_queue_slot(queue);
    if (queue && i < MAX_QUEUES) {
        flush_event = queue_slots[i].flush_event;
        queue_slots[i].queue = nullptr;
    }
    pthread_mutex_unlock(&lock);
    if (flush_event) {
        clSetUserEventStatus(flush_event, CL_COMPLETE);
        clReleaseEvent(flush_event);
    }
}

// Returns a copy of the wait list with the queue's user event appended. The caller frees the copy and releases the
// event.
static cl_event *append_flush_event(cl_command_queue queue, cl_uint count, const cl_event *list)
{
    cl_event *wait_list = calloc(count + 1, sizeof(cl_event));
    for (cl_uint i = 0; i < count; i++)
        wait_list[i] = list[i];
    pthread_mutex_lock(&lock);
    size_t i = find_queue_slot(queue);
    if (i == MAX_QUEUES) {
        cl_context context = nullptr;
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
        i = find_queue_slot(nullptr);
        if (i == MAX_QUEUES)
            abort();
        queue_slots[i].queue = queue;
        queue_slots[i].flush_event = clCreateUserEvent(context, nullptr);
    }
    clRetainEvent(wait_list[count] = queue_slots[i].flush_event);
    pthread_mutex_unlock(&lock);
    return wait_list;
}

#define EVENT_PARAMS cl_uint wait_count, const cl_event *list, cl_event *event
#define RETURN_DEFERRED(function, blocking, ...)                                       \
    cl_event *const wait_list = append_flush_event(queue, wait_count, list);           \
    if (blocking)                                                                      \
        flush_queue(queue);                                                            \
    const cl_int code = REAL(function)(__VA_ARGS__, wait_count + 1, wait_list, event); \
    clReleaseEvent(wait_list[wait_count]);                                             \
    free(wait_list);                                                                   \
    return code

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *items, const size_t *group_size, EVENT_PARAMS)
{
    size_t group_items = 1;
    for (cl_uint d = 0; d < dimensions && group_size; d++)
        group_items *= group_size[d];
    if (group_items > STRICT_KERNEL_GROUP_SIZE)
        return CL_INVALID_WORK_GROUP_SIZE;
    RETURN_DEFERRED(clEnqueueNDRangeKernel, false, queue, kernel, dimensions, offset, items, group_size);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                           void *host, EVENT_PARAMS)
{
    RETURN_DEFERRED(clEnqueueReadBuffer, blocking, queue, buffer, blocking, offset, bytes, host);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t bytes,
                            const void *host, EVENT_PARAMS)
{
    RETURN_DEFERRED(clEnqueueWriteBuffer, blocking, queue, buffer, blocking, offset, bytes, host);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_bytes,
                           size_t offset, size_t bytes, EVENT_PARAMS)
{
    RETURN_DEFERRED(clEnqueueFillBuffer, false, queue, buffer, pattern, pattern_bytes, offset, bytes);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src, cl_mem dst, size_t src_offset, size_t dst_offset,
                           size_t bytes, EVENT_PARAMS)
{
    RETURN_DEFERRED(clEnqueueCopyBuffer, false, queue, src, dst, src_offset, dst_offset, bytes);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, EVENT_PARAMS)
{
    RETURN_DEFERRED(clEnqueueMarkerWithWaitList, false, queue);
}

// Mapping is not modelled: only the transfer benchmark maps buffers, and it has a fallback. The call fails so that no
// mapping bypasses this driver.
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t bytes, EVENT_PARAMS, cl_int *code)
{
    return fail_with_code(code, CL_MAP_FAILURE);
}

cl_int clFlush(cl_command_queue queue)
{
    flush_queue(queue);
    return REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue)
{
    flush_queue(queue);
    return REAL(clFinish)(queue);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    flush_queue(queue);
    return REAL(clReleaseCommandQueue)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; i < count && events; i++) {
        cl_command_queue queue = nullptr;
        clGetEventInfo(events[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, nullptr);
        flush_queue(queue);
    }
    return REAL(clWaitForEvents)(count, events);
}
