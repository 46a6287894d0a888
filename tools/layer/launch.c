// Intercepts kernel launches. A launch that cannot be checked, or is invalid, is forwarded to the driver unchanged.
#include "layer/job.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sizes.h"
#include "layer/buffers.h"
#include "layer/extensions.h"
#include "layer/filters.h"
#include "layer/ipc_client.h"
#include "runtime/context.h"
#include "runtime/process.h"

// The maximum work-group size for a launch without a local size, as GPU drivers typically choose.
enum { DEFAULT_MAX_WORK_GROUP_SIZE = 256 };
constexpr int EXIT_TIMEOUT_SECONDS = 2;

typedef struct {
    cl_command_type type;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *offset, *global_size, *local_size;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
} launch_call;

static size_t find_largest_divisor(size_t n, size_t maximum)
{
    size_t divisor = size_max(size_min(n, maximum), 1);
    while (n % divisor != 0)
        divisor--;
    return divisor;
}

static slm_status compute_launch_shape(const launch_call *call, const slm_kernel *kernel, slm_launch_params *shape)
{
    if (call->dimensions < 1 || call->dimensions > 3 || !call->global_size)
        return slm_fail(SLM_ERR_ARGUMENT, "its launch has no global size of 1 to 3 dimensions");
    const size_t *const required = kernel->signature.required_group_size;
    const size_t *const local_size = call->local_size ? call->local_size : required[0] ? required : nullptr;
    size_t remaining_size = size_min(DEFAULT_MAX_WORK_GROUP_SIZE, kernel->max_group_size);
    for (cl_uint d = 0; d < call->dimensions; d++) {
        const size_t global_size = call->global_size[d];
        const size_t size =
            local_size ? local_size[d]
                       : find_largest_divisor(global_size,
                                              size_min(remaining_size, kernel->context->device.max_group_shape[d]));
        if (global_size == 0 || size == 0 || global_size % size != 0)
            return slm_fail(SLM_ERR_LIMIT, "its work-group size, %zu, does not divide its global size, %zu", size,
                            global_size);
        remaining_size /= size;
        shape->groups[d] = global_size / size;
        shape->group_size[d] = size;
        shape->global_offset[d] = call->offset ? call->offset[d] : 0;
    }
    return SLM_OK;
}

// The context, device and source of a launch.
typedef struct {
    cl_context context;
    cl_device_id device;
    const program_source *source;
} launch_target;

static slm_status find_launch_target(const launch_call *call, const kernel_record *kernel, launch_target *target)
{
    if (!kernel || !kernel->program)
        return slm_fail(SLM_ERR_LIMIT, "it has no source: it comes from an IL such as SPIR-V, or is built in");
    cl_context kernel_context = nullptr;
    clGetCommandQueueInfo(call->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &target->context, nullptr);
    clGetCommandQueueInfo(call->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &target->device, nullptr);
    clGetKernelInfo(call->kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), &kernel_context, nullptr);
    if (!target->context || target->context != kernel_context)
        return slm_fail(SLM_ERR_ARGUMENT, "its command queue belongs to a different context");
    target->device = program_find_device(kernel->program, target->device);
    target->source = get_program_source(kernel->program, target->device);
    return target->source ? SLM_OK : slm_fail(SLM_ERR_LIMIT, "%s", kernel->program->no_source_reason);
}

static slm_status prepare_job(const launch_call *call, const kernel_record *kernel, const launch_target *target,
                              launch_job **job)
{
    if (extensions_get_unknown_setter())
        return slm_fail(SLM_ERR_LIMIT, "it may have been modified by %s, which checked mode does not support",
                        extensions_get_unknown_setter());

    instrumented_kernel *instrumented = nullptr;
    slm_launch_params shape = {};
    SLM_TRY(get_instrumented_kernel(&kernel->program->instrumented_kernels, target->source, kernel->name,
                                    (cl_program)kernel->program->record.handle, target->device, &instrumented));
    SLM_TRY(compute_launch_shape(call, instrumented->kernel, &shape));
    SLM_TRY(job_create(kernel, instrumented, &shape, job));
    (*job)->description.dimensions = call->dimensions;
    memcpy((*job)->description.global_size, call->global_size, call->dimensions * sizeof(size_t));
    memcpy((*job)->description.local_size, shape.group_size, call->dimensions * sizeof(size_t));
    return queue_slot_open(target->context, call->queue, call->wait_list, call->wait_count,
                           (*job)->shares_memory_with_host, &(*job)->slot);
}

// The number of jobs that have run and are releasing their objects.
static _Atomic size_t finishing_job_count;
// No deferred job starts before get_monotonic_seconds() reaches `resume_time`.
static _Atomic double resume_time;

static void *finish_job(void *job)
{
    const cl_int outcome = job_run(job);
    finishing_job_count++;
    job_destroy(job, outcome);
    finishing_job_count--;
    return nullptr;
}

// The application may exit as soon as a job completes its user event, and Intel's CPU runtime crashes if it shuts down
// during that call. The wait has a timeout, since the call may run a callback that blocks or exits.
static void wait_for_finishing_jobs(void)
{
    const double deadline = resume_time = get_monotonic_seconds() + EXIT_TIMEOUT_SECONDS;
    while (finishing_job_count > 0 && !slm_is_forked() && get_monotonic_seconds() < deadline)
        usleep(1000);
}

// During shutdown, Intel's CPU runtime completes all unset user events, and crashes if a job then runs. A job that
// becomes ready during process exit is therefore delayed. It cannot be dropped, since an exit handler may wait for it.
static void *run_deferred_job(void *job)
{
    while (get_monotonic_seconds() < resume_time)
        usleep(1000);
    return finish_job(job);
}

// Destroys `job` without a result, so `slm check` counts the launch as unfinished.
static void abort_job(launch_job *job)
{
    pending_launches_remove(&job->pending, false);
    job_destroy(job, CL_OUT_OF_HOST_MEMORY);
}

// An event callback must not block, so the job runs on a new thread, which leaves all signals to the other threads.
static void CL_CALLBACK start_job([[maybe_unused]] cl_event ready, [[maybe_unused]] cl_int status, void *job)
{
    sigset_t all_signals, previous_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run_deferred_job, job) == 0)
        pthread_detach(thread);
    else
        abort_job(job);
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
}

// Since OpenCL 2.1, a launch with no work-items is a valid no-op.
static bool is_empty_launch(const launch_call *call)
{
    bool empty = !call->global_size;
    for (cl_uint d = 0; d < call->dimensions && !empty; d++)
        empty = call->global_size[d] == 0;
    return empty;
}

static cl_int enqueue_original_kernel(const launch_call *call)
{
    return call->type == CL_COMMAND_TASK
               ? next_dispatch.clEnqueueTask(call->queue, call->kernel, call->wait_count, call->wait_list, call->event)
               : next_dispatch.clEnqueueNDRangeKernel(call->queue, call->kernel, call->dimensions, call->offset,
                                                      call->global_size, call->local_size, call->wait_count,
                                                      call->wait_list, call->event);
}

// An unchecked launch may write any byte of its buffers. Any argument with the size of a handle may be a buffer.
static void mark_recorded_arguments_initialized(const kernel_record *kernel)
{
    if (!kernel)
        buffers_stop_tracking_writes();
    for (size_t i = 0; kernel && i < kernel->argument_count; i++)
        if (kernel->arguments[i].value && kernel->arguments[i].bytes == sizeof(cl_mem))
            buffers_mark_initialized(*(const cl_mem *)kernel->arguments[i].value, 0, SIZE_MAX);
}

static void start_launch(const launch_call *call, launch_job *job)
{
    pending_launches_add(&job->pending, &job->header, job->slot.ready);
    if (call->event)
        *call->event = queue_slot_get_event(&job->slot, call->type);
    if (!job->slot.is_deferred)
        finish_job(job);
    else if (clSetEventCallback(job->slot.ready, CL_COMPLETE, start_job, job) != CL_SUCCESS)
        start_job(nullptr, CL_COMPLETE, job);
}

static cl_int handle_launch(const launch_call *call)
{
    kernel_record *const kernel = retain_kernel_record(call->kernel);
    const program_record *const program = kernel ? kernel->program : nullptr;
    const char *const name = kernel ? kernel->name : "?";
    launch_target target = {};
    const bool has_target = find_launch_target(call, kernel, &target) == SLM_OK;
    _Atomic size_t *const counter = get_launch_counter(target.source, name);
    const size_t number = counter ? ++*counter : 1;
    const bool is_filtered = !is_launch_selected(name, number);
    const bool bypasses_checker = is_filtered && program_allows_original_kernel(program);

    launch_job *job = nullptr;
    if (kernel && has_target && !bypasses_checker && prepare_job(call, kernel, &target, &job) == SLM_OK) {
        record_release_reference(kernel);
        job->is_filtered = is_filtered;
        job->description.number = number;
        start_launch(call, job);
        return CL_SUCCESS;
    }
    job_destroy(job, CL_COMPLETE);
    const cl_int code = enqueue_original_kernel(call);
    if (code == CL_SUCCESS && !is_empty_launch(call)) {
        mark_recorded_arguments_initialized(kernel);
        const finding_header header = make_finding_header(target.source ? target.source->file : "", name);
        send_finding(&header, FINDING_STARTED, nullptr, 0);
        if (bypasses_checker)
            send_finding(&header, FINDING_FILTERED, nullptr, 0);
        else
            program_report_unchecked_launch(program, &header);
    } else if (counter) {
        --*counter;
    }
    record_release_reference(kernel);
    return code;
}

static cl_int enqueue_nd_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                               const size_t *global_size, const size_t *local_size, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event)
{
    return handle_launch(&(launch_call){CL_COMMAND_NDRANGE_KERNEL, queue, kernel, dimensions, offset, global_size,
                                        local_size, wait_count, wait_list, event});
}

static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event *wait_list,
                           cl_event *event)
{
    static const size_t one = 1;
    return handle_launch(
        &(launch_call){CL_COMMAND_TASK, queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, event});
}

void intercept_launch_calls(cl_icd_dispatch *table)
{
    atexit(wait_for_finishing_jobs);
    table->clEnqueueNDRangeKernel = enqueue_nd_range;
    table->clEnqueueTask = enqueue_task;
}
