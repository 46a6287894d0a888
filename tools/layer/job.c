#include "layer/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "layer/backup.h"
#include "layer/buffers.h"
#include "layer/ipc_client.h"
#include "layer/svm.h"
#include "runtime/context.h"
#include "runtime/error.h"

static slm_status convert_argument(cl_kernel kernel, const slm_parameter *parameter, const recorded_argument *record,
                                   slm_arg *arg)
{
    if (record->state == ARGUMENT_UNSET)
        return slm_fail(SLM_ERR_ARGUMENT, "its argument '%s' was not set by clSetKernelArg", parameter->name);
    if (record->state == ARGUMENT_UNSUPPORTED)
        return slm_fail(SLM_ERR_LIMIT, "its argument '%s' was set by %s, which checked mode does not support",
                        parameter->name, record->setter_name);
    const bool is_memory = parameter->kind == SLM_PARAMETER_BUFFER || parameter->kind == SLM_PARAMETER_IMAGE;
    if (record->state == ARGUMENT_SVM) {
        *arg = svm_make_argument(kernel, record->svm_pointer);
    } else if (is_memory && record->bytes == sizeof(cl_mem)) {
        *arg = slm_arg_buffer(record->value ? *(const cl_mem *)record->value : nullptr);
    } else if (!record->value) {
        *arg = slm_arg_local(record->bytes);
    } else {
        void *const copy = malloc(record->bytes);
        if (!copy)
            return slm_fail_out_of_memory("an argument");
        memcpy(copy, record->value, record->bytes);
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): job_destroy() frees `copy`
        *arg = slm_arg_value(copy, record->bytes);
    }
    return SLM_OK;
}

static void set_arguments_retained(launch_job *job, bool is_retained)
{
    for (size_t i = 0; i < job->launch.arg_count; i++) {
        const slm_arg *const arg = &job->args[i];
        if (arg->buffer) {
            buffers_set_retained(arg->buffer, is_retained);
            (is_retained ? clRetainMemObject : clReleaseMemObject)(arg->buffer);
        } else if (job->instrumented->kernel->signature.parameters[i].kind == SLM_PARAMETER_SAMPLER && arg->value) {
            (is_retained ? clRetainSampler : clReleaseSampler)(*(const cl_sampler *)arg->value);
        }
    }
    job->retains_arguments = is_retained;
}

slm_status job_create(const kernel_record *kernel, instrumented_kernel *instrumented, const slm_launch_params *shape,
                      launch_job **out)
{
    const slm_signature *const signature = &instrumented->kernel->signature;
    if (signature->count != kernel->argument_count)
        return slm_fail(SLM_ERR_ARGUMENT, "it has %zu parameters, but %zu when rebuilt from its source",
                        kernel->argument_count, signature->count);
    launch_job *const job = *out = calloc(1, sizeof *job + signature->count * sizeof(slm_arg));
    if (!job)
        return slm_fail_out_of_memory("a launch");
    job->header = make_finding_header(instrumented->source->file, kernel->name);
    job->original_program = (cl_program)kernel->program->record.handle;
    clRetainProgram(job->original_program);
    job->program = retain_program_record(job->original_program);
    job->instrumented = instrumented;
    job->launch = *shape;
    job->launch.args = job->args;
    job->launch.arg_count = signature->count;
    job->launch.report = &job->report;
    if (kernel->has_lost_settings)
        return slm_fail_out_of_memory("its settings from clSetKernelExecInfo");
    SLM_TRY(exec_info_copy(&job->settings, kernel->settings));
    job->shares_memory_with_host = job->settings != nullptr;
    for (size_t i = 0; i < signature->count; i++) {
        SLM_TRY(convert_argument((cl_kernel)kernel->record.handle, &signature->parameters[i], &kernel->arguments[i],
                                 &job->args[i]));
        job->shares_memory_with_host |= job->args[i].kind == SLM_ARG_SVM;
    }
    SLM_TRY(slm_validate_launch(instrumented->kernel, &job->launch, &job->grid));
    set_arguments_retained(job, true);
    return SLM_OK;
}

void job_destroy(launch_job *job, cl_int outcome)
{
    if (!job)
        return;
    if (job->retains_arguments)
        set_arguments_retained(job, false);
    for (size_t i = 0; i < job->launch.arg_count; i++)
        if (job->args[i].kind == SLM_ARG_VALUE)
            free((void *)job->args[i].value);
    exec_info_destroy(job->settings);
    record_release_reference(job->program);
    clReleaseProgram(job->original_program);
    // Close the slot last, since the application may exit as soon as its queue is unblocked.
    queue_slot_close(&job->slot, outcome);
    free(job);
}

// For a launch whose writes are not all tracked.
static void mark_arguments_initialized(const launch_job *job)
{
    for (size_t i = 0; i < job->launch.arg_count; i++)
        buffers_mark_initialized(job->args[i].buffer, 0, SIZE_MAX);
}

// Runs the application's uninstrumented kernel for `job`.
static slm_status run_original_kernel(const launch_job *job)
{
    mark_arguments_initialized(job);
    slm_kernel original = {.context = job->instrumented->checker->context, .name = job->instrumented->name};
    slm_status status = exec_info_create_kernel(job->settings, job->original_program, original.name, &original.cl);
    for (size_t i = 0; i < job->launch.arg_count && status == SLM_OK; i++)
        status = slm_arg_set(&original, i, &job->args[i]);
    if (status == SLM_OK)
        status = slm_grid_enqueue(&original, original.cl, &job->grid, job->grid.offset, &(slm_order){});
    if (status == SLM_OK)
        status = slm_check_cl(clFinish(original.context->queue), "run a kernel");
    if (original.cl)
        clReleaseKernel(original.cl);
    return status;
}

// Settings cannot be removed from a cl_kernel, and several application kernels share one instrumented kernel, so a
// launch with settings substitutes a temporary cl_kernel.
static slm_status launch_kernel_with_settings(const launch_job *job)
{
    slm_kernel *const kernel = job->instrumented->kernel;
    cl_kernel shared = kernel->cl;
    char name[2 * sizeof job->header.kernel];
    SLM_TRY(
        slm_check_cl(clGetKernelInfo(shared, CL_KERNEL_FUNCTION_NAME, sizeof name, name, nullptr), "query a kernel"));
    slm_status status =
        exec_info_create_kernel(job->settings, get_instrumented_program(job->instrumented), name, &kernel->cl);
    if (status == SLM_OK)
        status = slm_kernel_launch(kernel, &job->launch);
    if (kernel->cl)
        clReleaseKernel(kernel->cl);
    kernel->cl = shared;
    return status;
}

static bool run_instrumented_kernel(launch_job *job)
{
    slm_profile *const profile = job->instrumented->checker->profile;
    if (profile)
        *profile = (slm_profile){};
    launch_identity identity = {&job->header, job->description, job->instrumented->source->options};
    slm_check_listener *const listener = &job->instrumented->checker->context->listener;
    *listener = job->is_filtered ? (slm_check_listener){} : make_forwarding_listener(&identity);
    listener->find_initialization_map = buffers_find_initialization_map;
    const double start = get_monotonic_seconds();
    const slm_status status =
        job->settings ? launch_kernel_with_settings(job) : slm_kernel_launch(job->instrumented->kernel, &job->launch);
    *listener = (slm_check_listener){};
    if (job->report.coverage.unseen & ~(unsigned)(SLM_UNSEEN_BARRIERS | SLM_UNSEEN_GLOBAL_RACES))
        mark_arguments_initialized(job);
    if (status != SLM_OK && status != SLM_ERR_FAULT)
        return false;
    if (job->is_filtered) {
        send_finding(&job->header, FINDING_FILTERED, nullptr, 0);
        return true;
    }
    const finding_checked checked = {get_monotonic_seconds() - start, job->report.coverage,
                                     job->instrumented->kernel->rewritten != nullptr};
    if (profile && profile->groups > 0)
        send_profile(&job->header, profile);
    send_finding(&job->header, FINDING_CHECKED, &checked, sizeof checked);
    return true;
}

// Some limits of checked mode are detected only at run time, after the kernel has written partial results. That nearly
// always happens in the first launch, so only the first launch backs up its buffers.
static cl_int run_job_with_fallback(launch_job *job)
{
    instrumented_kernel *const instrumented = job->instrumented;
    if (check_instrumented_kernel_usable(instrumented) != SLM_OK) {
        program_report_unchecked_launch(job->program, &job->header);
        return run_original_kernel(job) == SLM_OK ? CL_COMPLETE : CL_OUT_OF_RESOURCES;
    }
    buffer_backup *const backup =
        instrumented->has_run || job->settings ? nullptr : backup_create(instrumented->kernel, job->args);
    instrumented->has_run = true;
    cl_int outcome = CL_COMPLETE;
    const bool succeeded = run_instrumented_kernel(job);
    if (job->report.coverage.checked)
        instrumented->checker->has_run = true;
    if (!succeeded) {
        mark_kernel_unchecked(instrumented);
        const bool is_untouched = !job->report.coverage.checked || backup_restore(backup);
        if (!is_untouched)
            slm_set_error("%s; one launch was aborted, so the program's results may be incorrect", slm_last_error());
        program_report_unchecked_launch(job->program, &job->header);
        if (is_untouched && run_original_kernel(job) != SLM_OK)
            outcome = CL_OUT_OF_RESOURCES;
    }
    backup_destroy(backup);
    return outcome;
}

cl_int job_run(launch_job *job)
{
    // The failure of a preceding command propagates through the markers and cancels the launch.
    const bool is_cancelled = clWaitForEvents(1, &job->slot.ready) != CL_SUCCESS;
    pending_launches_remove(&job->pending, is_cancelled);
    if (is_cancelled)
        return CL_COMPLETE;
    pthread_mutex_lock(&job->instrumented->checker->lock);
    const cl_int outcome = run_job_with_fallback(job);
    pthread_mutex_unlock(&job->instrumented->checker->lock);
    return outcome;
}
