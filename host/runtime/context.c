#include "runtime/context.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/process.h"

static slm_status open_device(slm_context *context, const char *selector, bool prefers_cpu, size_t local_rank)
{
    slm_device_info *devices = nullptr;
    size_t count = 0, index = 0;
    SLM_TRY(slm_device_list_all(&devices, &count));
    const slm_status status = slm_device_choose(devices, count, selector, local_rank, &index);
    for (size_t i = count; prefers_cpu && i-- > 0;)
        index = devices[i].type & CL_DEVICE_TYPE_CPU ? i : index;
    if (status == SLM_OK)
        context->device = devices[index];
    free(devices);
    SLM_TRY(status);

    // Without CL_CONTEXT_PLATFORM, the choice of platform is implementation-defined.
    cl_platform_id platform = nullptr;
    cl_int code = clGetDeviceInfo(context->device.id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    SLM_TRY_CL(code, "query a device");
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    context->cl = clCreateContext(properties, 1, &context->device.id, nullptr, nullptr, &code);
    SLM_TRY_CL(code, "create a context");
    context->queue = clCreateCommandQueue(context->cl, context->device.id, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != CL_SUCCESS) {
        clReleaseContext(context->cl);
        context->cl = nullptr;
    }
    return slm_check_cl(code, "create a queue");
}

static slm_status adopt_queue(slm_context *context, cl_command_queue queue)
{
    const char *const action = "adopt the queue";
    cl_context cl = nullptr;
    cl_device_id id = nullptr;
    SLM_TRY_CL(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &cl, nullptr), action);
    SLM_TRY_CL(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, nullptr), action);
    SLM_TRY_CL(clRetainContext(cl), action);
    context->cl = cl;
    SLM_TRY_CL(clRetainCommandQueue(queue), action);
    context->queue = queue;
    return slm_device_query_info(id, &context->device);
}

static void free_context(slm_context *context)
{
    slm_staging_release(&context->staging);
    pthread_mutex_destroy(&context->staging.lock);
    slm_shadow_release(&context->shadow);
    pthread_mutex_destroy(&context->shadow.lock);
    pthread_mutex_destroy(&context->deferred_lock);
    slm_rewrite_cache_clear(&context->rewrite_cache);
    slm_program_cache_clear(&context->programs);
    if (context->queue)
        clReleaseCommandQueue(context->queue);
    if (context->cl)
        clReleaseContext(context->cl);
    free(context);
}

static slm_status allocate_context(const slm_context_params *params, slm_context **out)
{
    slm_host_cpu host_cpu;
    SLM_TRY(slm_query_host_cpu(&host_cpu));
    slm_context *const context = *out = calloc(1, sizeof *context);
    if (!context)
        return slm_fail_out_of_memory("a context");
    context->reference_count = 1;
    context->host_cpu = host_cpu;
    context->deferred_lock = context->programs.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    context->shadow = (slm_shadow){.lock = PTHREAD_MUTEX_INITIALIZER};
    context->staging = (slm_staging){.lock = PTHREAD_MUTEX_INITIALIZER};
    context->rewrite_cache = (slm_rewrite_cache){.lock = PTHREAD_MUTEX_INITIALIZER};
    const char *const check = getenv("SLM_CHECK");
    context->checked = params->checked || params->profile || (check && *check && strcmp(check, "0") != 0);
    context->profile = params->profile;
    return SLM_OK;
}

slm_status slm_context_create_deferred(slm_context **out)
{
    return allocate_context(&(slm_context_params){}, out);
}

slm_status slm_context_open(slm_context *context)
{
    SLM_TRY(slm_check_not_forked());
    if (context->is_open)
        return SLM_OK;
    pthread_mutex_lock(&context->deferred_lock);
    slm_status status = SLM_OK;
    if (!context->is_open) {
        const char *const selector = getenv("SLM_DEVICE");
        status = open_device(context, nullptr, !selector || !*selector, 0);
        context->traits = slm_get_device_traits(&context->device);
        context->is_open = status == SLM_OK;
    }
    pthread_mutex_unlock(&context->deferred_lock);
    return status;
}

bool slm_context_lacks_driver(const slm_context *context)
{
    return context->is_open ? slm_is_forked() : slm_has_inherited_driver();
}

slm_status slm_context_create_round_robin(const slm_context_params *params, size_t local_rank, slm_context **out)
{
    *out = nullptr;
    SLM_TRY(slm_check_not_forked());
    const slm_context_params options = params ? *params : (slm_context_params){};
    if (options.queue && options.device)
        return slm_fail(SLM_ERR_ARGUMENT, "device ('%s') and queue are both set; specify one, not both",
                        options.device);

    slm_target target = {};
    if (options.target)
        SLM_TRY(slm_target_find(&(slm_target_params){.name = options.target}, &target));

    slm_context *context = nullptr;
    SLM_TRY(allocate_context(&options, &context));
    const slm_status status =
        options.queue ? adopt_queue(context, options.queue) : open_device(context, options.device, false, local_rank);
    context->is_open = true;
    context->traits = slm_get_device_traits(&context->device);
    if (options.target)
        context->traits.target = target;
    if (status == SLM_OK)
        *out = context;
    else
        free_context(context);
    return status;
}

slm_status slm_context_create(const slm_context_params *params, slm_context **out)
{
    SLM_REQUIRE(out);
    return slm_context_create_round_robin(params, 0, out);
}

slm_context *slm_context_retain(slm_context *context)
{
    context->reference_count++;
    return context;
}

void slm_context_destroy(slm_context *context)
{
    if (context && !slm_is_forked() && --context->reference_count == 0)
        free_context(context);
}

const slm_device_info *slm_context_device(const slm_context *context)
{
    return &context->device;
}

cl_context slm_context_cl(const slm_context *context)
{
    return context->cl;
}

cl_command_queue slm_context_queue(const slm_context *context)
{
    return context->queue;
}
