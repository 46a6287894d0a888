#include "layer/events.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "layer/buffers.h"
#include "layer/pending_launches.h"
#include "layer/records.h"
#include "runtime/error.h"

// Counts the dependencies that only the host can complete: unset user events, pending event callbacks, native kernels,
// and the user events of deferred launches.
static _Atomic size_t host_dependency_count;

// Prevents another launch from being enqueued between the two markers of a slot.
static pthread_mutex_t enqueue_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    object_record record;
    cl_event ready;
    cl_command_type type;
} launch_event;

// Enqueues a fill of `scratch_buffer`, or a marker if that is NULL. A marker is cheaper, but has two drawbacks:
// - In an out-of-order queue, it waits for every earlier command if its wait list is empty, and on PoCL 3.1 always.
// - Intel's CPU runtime crashes if two markers are still waiting when the process exits.
static cl_int enqueue_no_op(cl_command_queue queue, cl_mem scratch_buffer, const cl_event *wait_list,
                            cl_uint wait_count, cl_event *event)
{
    static const cl_uint zero = 0;
    if (!scratch_buffer)
        return clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    return clEnqueueFillBuffer(queue, scratch_buffer, &zero, sizeof zero, 0, sizeof zero, wait_count, wait_list, event);
}

slm_status queue_slot_open(cl_context context, cl_command_queue queue, const cl_event *wait_list, cl_uint wait_count,
                           bool may_wait_for_host, queue_slot *slot)
{
    cl_int code = CL_SUCCESS;
    *slot = (queue_slot){.user_event = clCreateUserEvent(context, &code)};
    cl_command_queue_properties properties = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
    pthread_mutex_lock(&enqueue_lock);
    slot->is_deferred = may_wait_for_host || host_dependency_count > 0;
    host_dependency_count += slot->is_deferred;
    // Each launch has a separate buffer, since a driver may serialize the commands that write to one buffer.
    cl_mem scratch_buffer = nullptr;
    if (code == CL_SUCCESS && (slot->is_deferred || properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        scratch_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), nullptr, &code);
    if (code == CL_SUCCESS)
        code = enqueue_no_op(queue, scratch_buffer, wait_list, wait_count, &slot->ready);
    if (code == CL_SUCCESS)
        code = enqueue_no_op(queue, scratch_buffer, (cl_event[]){slot->ready, slot->user_event}, 2, &slot->done);
    // Another thread may have enqueued a wait for a new user event since `is_deferred` was computed.
    if (!slot->is_deferred && host_dependency_count > 0) {
        slot->is_deferred = true;
        host_dependency_count++;
    }
    pthread_mutex_unlock(&enqueue_lock);
    if (scratch_buffer)
        clReleaseMemObject(scratch_buffer);
    SLM_TRY(slm_check_cl(code, "enqueue a marker"));

    // Flush the queues of the events in `wait_list`, which the application need not flush before it waits.
    for (cl_uint i = 0; i < wait_count; i++) {
        cl_command_queue other = nullptr;
        clGetEventInfo(wait_list[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &other, nullptr);
        if (other && other != queue)
            clFlush(other);
    }
    clFlush(queue);
    return SLM_OK;
}

void queue_slot_close(queue_slot *slot, cl_int outcome)
{
    host_dependency_count -= slot->is_deferred;
    if (slot->user_event)
        clSetUserEventStatus(slot->user_event, outcome);
    const cl_event events[] = {slot->ready, slot->user_event, slot->done};
    for (size_t i = 0; i < 3; i++)
        if (events[i])
            clReleaseEvent(events[i]);
    *slot = (queue_slot){};
}

static void destroy_event(object_record *base_record)
{
    clReleaseEvent(((launch_event *)base_record)->ready);
    free(base_record);
}

cl_event queue_slot_get_event(const queue_slot *slot, cl_command_type type)
{
    launch_event *const record = malloc(sizeof *record);
    if (record) {
        *record = (launch_event){.ready = slot->ready, .type = type};
        clRetainEvent(slot->ready);
        record_add(&record->record, slot->done, destroy_event);
    }
    clRetainEvent(slot->done);
    return slot->done;
}

static cl_int get_event_info(cl_event event, cl_event_info param_name, size_t bytes, void *value, size_t *result_bytes)
{
    const cl_int code = next_dispatch.clGetEventInfo(event, param_name, bytes, value, result_bytes);
    launch_event *const record = record_retain_by_handle(event, destroy_event);
    if (record && code == CL_SUCCESS && param_name == CL_EVENT_COMMAND_TYPE && value)
        memcpy(value, &record->type, sizeof record->type);
    record_release_reference(record);
    return code;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info param_name, size_t bytes, void *value,
                                 size_t *result_bytes)
{
    cl_int code = next_dispatch.clGetEventProfilingInfo(event, param_name, bytes, value, result_bytes);
    launch_event *const record = record_retain_by_handle(event, destroy_event);
    if (record && code == CL_SUCCESS && param_name != CL_PROFILING_COMMAND_END &&
        param_name != CL_PROFILING_COMMAND_COMPLETE)
        code = next_dispatch.clGetEventProfilingInfo(record->ready, param_name, bytes, value, result_bytes);
    record_release_reference(record);
    return code;
}

static cl_int retain_event(cl_event event)
{
    record_retain_by_handle(event, destroy_event);
    return next_dispatch.clRetainEvent(event);
}

static cl_int release_event(cl_event event)
{
    record_release_by_handle(event, destroy_event);
    return next_dispatch.clReleaseEvent(event);
}

static cl_event create_user_event(cl_context context, cl_int *code)
{
    cl_event created = next_dispatch.clCreateUserEvent(context, code);
    host_dependency_count += created != nullptr;
    return created;
}

static cl_int set_user_event_status(cl_event event, cl_int status)
{
    // The driver may run dependent commands and callbacks within clSetUserEventStatus().
    const cl_int code = next_dispatch.clSetUserEventStatus(event, status);
    host_dependency_count -= code == CL_SUCCESS;
    if (status < 0)
        pending_launches_remove_failed();
    return code;
}

typedef struct {
    void(CL_CALLBACK *function)(cl_event, cl_int, void *);
    void *data;
    launch_event *record; // retained, so that the callback can query the launch's times after the event's release
} event_callback;

static void CL_CALLBACK run_callback(cl_event event, cl_int status, void *data)
{
    event_callback *const callback = data;
    callback->function(event, status, callback->data);
    host_dependency_count--;
    record_release_reference(callback->record);
    free(callback);
}

static cl_int set_event_callback(cl_event event, cl_int trigger_status,
                                 void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data)
{
    if (!function)
        return next_dispatch.clSetEventCallback(event, trigger_status, function, data);
    event_callback *const callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (event_callback){function, data, record_retain_by_handle(event, destroy_event)};
    host_dependency_count++;
    const cl_int code = next_dispatch.clSetEventCallback(event, trigger_status, run_callback, callback);
    if (code != CL_SUCCESS) {
        host_dependency_count--;
        record_release_reference(callback->record);
        free(callback);
    }
    return code;
}

// A native kernel is never subtracted from `host_dependency_count`, so all later launches are deferred.
static cl_int enqueue_native_kernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *), void *arguments,
                                    size_t argument_bytes, cl_uint buffer_count, const cl_mem *buffers,
                                    const void **buffer_locations, cl_uint wait_count, const cl_event *wait_list,
                                    cl_event *event)
{
    host_dependency_count++;
    for (cl_uint i = 0; buffers && i < buffer_count; i++)
        buffers_mark_initialized(buffers[i], 0, SIZE_MAX);
    return next_dispatch.clEnqueueNativeKernel(queue, function, arguments, argument_bytes, buffer_count, buffers,
                                               buffer_locations, wait_count, wait_list, event);
}

void intercept_event_calls(cl_icd_dispatch *table)
{
    table->clEnqueueNativeKernel = enqueue_native_kernel;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_profiling_info;
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = release_event;
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event_status;
    table->clSetEventCallback = set_event_callback;
}
