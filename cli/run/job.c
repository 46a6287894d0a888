#include "cli/run/job.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "bench/timing.h"
#include "check/compile/device_macros.h"
#include "results/pool.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "runtime/kernel.h"
#include "support/child_process.h"

typedef enum { BUILDING, RUNNING, ENDED } stage_t;

// The minimum timeout of a build. A short --timeout applies only to the kernel's execution.
enum { MIN_BUILD_SECONDS = 120 };

// The shared result, for the child process's SIGSEGV handler.
static run_result *shared_result;

static void handle_segfault(int signal_number, siginfo_t *info, void *)
{
    shared_result->crash_address = (uintptr_t)info->si_addr;
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

// Validates the .npy type against the parameter's pointee type. A kernel may reinterpret an array as bytes, as structs,
// as an unsigned type of the same size, or as integers of the other signedness.
static slm_status check_element_type(const run_arg *arg)
{
    array_type parameter_type;
    if (!arg->header_input || !array_type_parse_name(slm_type_name(*arg->element), &parameter_type))
        return SLM_OK;
    const array_type *const file_type = &arg->header_input->type;
    const char file_kind = array_type_get_kind(file_type), parameter_kind = array_type_get_kind(&parameter_type);
    const bool is_floating = file_kind == 'f' || file_kind == 'c';
    if (parameter_type.bytes == 1 || file_kind == 'V' ||
        (parameter_type.bytes == file_type->number_bytes &&
         (parameter_kind == 'u' || (parameter_kind == 'f') == is_floating)))
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "the .npy header of '%s' says %s, but the kernel's parameter points to %s",
                    arg->header_input->file.name, array_type_format(file_type).text, slm_type_name(*arg->element));
}

typedef struct {
    const run_job *job;
    slm_kernel *kernel;
    slm_arg *args;
    int socket;
    bool has_global_variables, has_launched;
} launch_state;

static void count_diagnostic(void *data, const slm_fault *, const slm_fault_details *, bool is_suppressed)
{
    run_result *const result = data;
    result->diagnostic_count += !is_suppressed;
}

static void append_warning(void *data, const char *message)
{
    static const char truncation[] = "further warnings are omitted\n";
    run_result *const result = data;
    const size_t length = strlen(result->warnings), capacity = sizeof result->warnings - length;
    if (strstr(result->warnings, truncation))
        return;
    if (strlen(message) + 1 + sizeof truncation <= capacity)
        snprintf(result->warnings + length, capacity, "%s\n", message);
    else
        snprintf(result->warnings + length, capacity, "%s", truncation);
}

// Detects mutable program-scope variables. Intel's CPU runtime includes constants in the reported size, so the size is
// used only if the driver's default language is OpenCL C 2.0 or later, as in PoCL 7.
static slm_status query_global_variables(const slm_kernel *kernel, bool *has_global_variables)
{
    cl_program program = nullptr;
    size_t bytes = 0;
    clGetKernelInfo(kernel->cl, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    // The query fails on an OpenCL 1.2 driver, which has no mutable program-scope variables.
    clGetProgramBuildInfo(program, kernel->context->device.id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof bytes, &bytes, nullptr);
    slm_command macros = {}, option_macros = {};
    const slm_status status =
        bytes > 0 ? slm_add_device_macros(kernel->context, "", "", &macros, &option_macros) : SLM_OK;
    const char *const version = slm_get_macro_value(&macros, "__OPENCL_C_VERSION__");
    *has_global_variables = version && strtoul(version, nullptr, 10) >= 200;
    slm_command_free(&macros);
    slm_command_free(&option_macros);
    return status;
}

// OpenCL initializes program-scope variables only when a program is built, so the rebuild bypasses the program cache.
static slm_status rebuild_kernel(launch_state *state)
{
    slm_context *const context = state->kernel->context;
    child_send(state->socket, &(stage_t){BUILDING}, sizeof(stage_t));
    slm_kernel_destroy(state->kernel);
    state->kernel = nullptr;
    slm_program_cache_clear(&context->programs);
    context->programs = (slm_program_cache){.lock = PTHREAD_MUTEX_INITIALIZER};
    return slm_kernel_create(context, &state->job->kernel, &state->kernel);
}

// Launches the kernel once. If `is_last` is set, also reads back the outputs and the guards.
static slm_status launch_kernel(void *data, bool is_last, double *seconds)
{
    launch_state *const state = data;
    if (state->has_global_variables && state->has_launched)
        SLM_TRY(rebuild_kernel(state));
    state->has_launched = true;
    const run_job *const job = state->job;
    const run_arg *const end = job->args + job->arg_count;
    const slm_context *const context = state->kernel->context;
    slm_event_chain chain = {};
    // Each launch restarts the parent's timeout.
    child_send(state->socket, &(stage_t){RUNNING}, sizeof(stage_t));
    slm_status status = SLM_OK;
    for (const run_arg *arg = job->args; arg < end && status == SLM_OK; arg++)
        status = guarded_buffer_restore_snapshot(&arg->buffer, context, &chain);
    SLM_TRY(slm_chain_finish(&chain, status));

    // Reset the profile, which would otherwise accumulate over all launches.
    if (job->profiled_target)
        memset(&job->result->profile, 0, sizeof job->result->profile);
    job->result->diagnostic_count = 0;
    job->result->warnings[0] = '\0';
    slm_launch_params params = job->launch;
    params.args = state->args;
    params.arg_count = job->arg_count;
    params.report = &job->result->report;
    params.event = &chain.next;
    const bench_timer timer = bench_timer_start(context);
    status = slm_chain_append_event(&chain, slm_kernel_launch(state->kernel, &params));
    if (status == SLM_OK)
        status = bench_timer_stop(timer, chain.last, seconds);
    for (const run_arg *arg = job->args; arg < end && is_last && status == SLM_OK; arg++)
        if (arg->buffer.data)
            status = guarded_buffer_read_back(&arg->buffer, context, arg->is_written, &chain);
    return slm_chain_finish(&chain, status);
}

static slm_status benchmark_kernel(launch_state *state)
{
    const run_job *const job = state->job;
    // Snapshot the input buffers too, since a kernel may overwrite its inputs.
    for (size_t i = 0; i < job->arg_count; i++)
        SLM_TRY(guarded_buffer_save_snapshot(&job->args[i].buffer));
    SLM_TRY(query_global_variables(state->kernel, &state->has_global_variables));
    results_recorder recorder = {.relative_iqr = NAN};
    bench_candidate kernel = {.run = launch_kernel, .workload = state};
    SLM_TRY(bench_measure_candidates(&recorder, &kernel, 1, job->repeat));
    job->result->seconds = kernel.seconds;
    job->result->relative_iqr = recorder.relative_iqr;
    return SLM_OK;
}

static slm_status bind_and_launch_kernel(launch_state *state)
{
    const run_job *const job = state->job;
    const slm_kernel *const kernel = state->kernel;
    for (size_t i = 0; i < job->arg_count; i++) {
        run_arg *const arg = &job->args[i];
        state->args[i] = arg->arg;
        *arg->element = i < kernel->signature.count ? kernel->signature.parameters[i].type : SLM_UNTYPED;
        if (!arg->buffer.data)
            continue;
        SLM_TRY(check_element_type(arg));
        SLM_TRY(guarded_buffer_attach(&arg->buffer, kernel->context));
        state->args[i].buffer = arg->buffer.sub_buffer;
        if (arg->buffer.before_bytes == 0)
            fprintf(stderr,
                    "slm: '%s' fills the device's largest buffer, so an out-of-bounds write may not be detected\n",
                    arg->file);
    }
    shared_result = job->result;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handle_segfault, .sa_flags = SA_SIGINFO}, nullptr);
    job->result->relative_iqr = NAN;
    return job->repeat ? benchmark_kernel(state) : launch_kernel(state, true, &job->result->seconds);
}

static void send_result(int socket, run_result *result, slm_status status)
{
    result->status = status;
    snprintf(result->error, sizeof result->error, "%s", slm_last_error());
    child_send(socket, &(stage_t){ENDED}, sizeof(stage_t));
}

static void query_device(int socket, void *data)
{
    const run_job *const job = data;
    slm_context *context = nullptr;
    const slm_status status = slm_context_create(&(slm_context_params){.device = job->device}, &context);
    if (status == SLM_OK)
        job->result->device = *slm_context_device(context);
    send_result(socket, job->result, status);
    slm_context_destroy(context);
}

static void build_and_run_kernel(int socket, void *data)
{
    const run_job *const job = data;
    run_result *const result = job->result;
    slm_context *context = nullptr;
    launch_state state = {.job = job, .args = pool_allocate(job->arg_count + 1, sizeof(slm_arg)), .socket = socket};
    const slm_context_params params = {.device = job->device,
                                       .target = job->profiled_target,
                                       .profile = job->profiled_target ? &result->profile : nullptr};
    slm_status status = slm_context_create(&params, &context);
    if (status == SLM_OK) {
        result->device = *slm_context_device(context);
        context->listener = (slm_check_listener){
            .receive_diagnostic = count_diagnostic, .receive_warning = append_warning, .data = result};
        status = slm_kernel_create(context, &job->kernel, &state.kernel);
    }
    if (status == SLM_OK) {
        snprintf(result->kernel, sizeof result->kernel, "%s", state.kernel->name);
        status = bind_and_launch_kernel(&state);
    }
    send_result(socket, result, status);
    for (size_t i = 0; i < job->arg_count; i++)
        guarded_buffer_detach(&job->args[i].buffer);
    slm_kernel_destroy(state.kernel);
    slm_context_destroy(context);
}

static bool wait_for_message(const child_process *child, double seconds)
{
    const double deadline = get_monotonic_seconds() + seconds;
    while (seconds > 0) {
        if (poll(&(struct pollfd){.fd = child->socket, .events = POLLIN}, 1, (int)ceil(1000 * fmin(seconds, 60))) > 0)
            return true;
        seconds = deadline - get_monotonic_seconds();
    }
    return false;
}

static slm_status run_task_in_child(run_job *job, void (*task)(int socket, void *data))
{
    child_process child;
    SLM_TRY(child_start(task, job, &child));
    for (stage_t stage = BUILDING; stage != ENDED;) {
        const char *const activity = stage == BUILDING ? "building the kernel" : "running the kernel";
        const double seconds = fmax(job->timeout_seconds, stage == BUILDING ? MIN_BUILD_SECONDS : 0);
        if (!wait_for_message(&child, seconds))
            return child_kill_and_report(&child, activity, seconds);
        if (!child_receive(child.socket, &stage, sizeof stage))
            return child_kill_and_report(&child, activity, 0);
    }
    child_stop(&child, true);
    return slm_fail(job->result->status, "%s", job->result->error);
}

slm_status run_job_query_device(run_job *job)
{
    return job->result->device.max_buffer_bytes ? SLM_OK : run_task_in_child(job, query_device);
}

// Returns SLM_ERR_FAULT if the kernel accessed argument `index` out of bounds. Otherwise preserves the last error.
static slm_status check_bounds(const run_job *job, size_t index)
{
    const run_arg *const arg = &job->args[index];
    ptrdiff_t first = 0, last = 0;
    char access[96];
    if (guarded_buffer_find_corruption(&arg->buffer, &first, &last))
        snprintf(access, sizeof access, "wrote outside it, between offsets %td and %td", first, last);
    else if (guarded_buffer_contains_address(&arg->buffer, job->result->crash_address, &first))
        snprintf(access, sizeof access, "read or wrote at offset %td", first);
    else
        return SLM_OK;
    return slm_fail(SLM_ERR_FAULT, "out of bounds: argument %zu ('%s') has %zu bytes, and kernel '%s' %s%s", index + 1,
                    arg->file, arg->bytes, job->result->kernel, access,
                    job->result->crash_address ? "; the run ended in a crash" : "");
}

slm_status run_job_execute(run_job *job)
{
    run_result *const result = job->result;
    const slm_status status = run_task_in_child(job, build_and_run_kernel);
    // Check the guards after a crash or a timeout too, since an overrun may be the cause.
    for (size_t i = 0; i < job->arg_count; i++) {
        if (!job->args[i].buffer.data || check_bounds(job, i) == SLM_OK)
            continue;
        if (status == SLM_ERR_FAULT)
            slm_set_error("%s\n%s", slm_last_error(), result->error);
        result->status = SLM_ERR_FAULT;
        return SLM_ERR_FAULT;
    }
    return status;
}
