#include "runtime/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/checker.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/process.h"
#include "runtime/tokens.h"
#include "runtime/value_types.h"

static bool has_function(const char *source, const char *name)
{
    for (slm_token token = {.text = source}; slm_token_advance(&token);)
        if (slm_token_equals(&token, name) && slm_token_accept(&token, "("))
            return true;
    return false;
}

static slm_status reject_kernel_name(const slm_kernel_params *params, const char *names)
{
    if (!params->name)
        slm_set_error("%s does not have exactly one kernel, so a kernel name is required", params->file_name);
    else if (has_function(params->source, params->name))
        slm_set_error("'%s' in %s is a function, but not a kernel", params->name, params->file_name);
    else
        slm_set_error("%s has no kernel named '%s'", params->file_name, params->name);
    slm_set_error("%s; its kernels are: %s", slm_last_error(), *names ? "" : "none");
    for (const char *cursor = names; *cursor; cursor += strcspn(cursor, ";"), cursor += *cursor != '\0')
        slm_set_error("%s%s%.*s", slm_last_error(), cursor == names ? "" : ", ", (int)strcspn(cursor, ";"), cursor);
    return SLM_ERR_ARGUMENT;
}

static slm_status find_kernel(slm_kernel *kernel, const slm_kernel_params *params, cl_program program,
                              const char *names)
{
    kernel->name = strdup(params->name ? params->name : names);
    if (!kernel->name)
        return slm_fail_out_of_memory("a kernel");
    cl_int code = CL_INVALID_KERNEL_NAME;
    if (*names && *kernel->name)
        kernel->cl = clCreateKernel(program, kernel->name, &code);
    if (code == CL_INVALID_KERNEL_NAME)
        return reject_kernel_name(params, names);
    SLM_TRY_CL(code, "create a kernel");
    return slm_signature_read(kernel->cl, kernel->context->device.id, params->source, &kernel->signature);
}

static slm_status query_max_group_size(slm_kernel *kernel)
{
    const slm_device_info *const device = &kernel->context->device;
    // The device limit is safe to use: a driver with this quirk still rejects a work-group too large for the kernel.
    if (kernel->context->traits.quirks.underreports_group_limit) {
        kernel->max_group_size = device->max_group_size;
        return SLM_OK;
    }
    return slm_check_cl(clGetKernelWorkGroupInfo(kernel->cl, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                                 sizeof kernel->max_group_size, &kernel->max_group_size, nullptr),
                        "query a kernel");
}

static slm_status build_kernel(slm_kernel *kernel, const slm_kernel_params *params, cl_program built)
{
    cl_program program = built;
    char *names = nullptr;
    if (built && slm_program_has_argument_info(built))
        SLM_TRY_CL(clRetainProgram(built), "retain a program");
    else
        SLM_TRY(slm_program_get(kernel->context, params, nullptr, &program));
    slm_status status = slm_program_get_kernel_names(program, &names);
    if (status == SLM_OK)
        status = find_kernel(kernel, params, program, names);
    if (status == SLM_OK && (params->checked || kernel->context->checked))
        status = slm_build_checked_kernel(kernel, params, program, names);
    if (status == SLM_OK)
        status = query_max_group_size(kernel);
    free(names);
    clReleaseProgram(program);
    return status;
}

static void free_kernel(slm_kernel *kernel)
{
    if (kernel->cl)
        clReleaseKernel(kernel->cl);
    if (kernel->compare_barriers)
        clReleaseKernel(kernel->compare_barriers);
    slm_rewritten_program_release(kernel->rewritten);
    free(kernel->rewrite_error);
    slm_signature_free(&kernel->signature);
    pthread_mutex_destroy(&kernel->lock);
    slm_context_destroy(kernel->context);
    free(kernel->name);
    free(kernel);
}

void slm_kernel_destroy(slm_kernel *kernel)
{
    if (kernel && !slm_is_forked())
        free_kernel(kernel);
}

static slm_status create_kernel(slm_context *context, const slm_kernel_params *params, bool is_internal,
                                cl_program built, slm_kernel **out)
{
    SLM_TRY(slm_check_not_forked());
    slm_kernel_params resolved_params = *params;
    resolved_params.file_name = params->file_name ? params->file_name : "source.cl";

    slm_kernel *const kernel = malloc(sizeof *kernel);
    if (!kernel)
        return slm_fail_out_of_memory("a kernel");
    *kernel = (slm_kernel){
        .context = slm_context_retain(context), .is_internal = is_internal, .lock = PTHREAD_MUTEX_INITIALIZER};
    memcpy(kernel->max_groups, params->max_groups, sizeof kernel->max_groups);
    slm_status status = build_kernel(kernel, &resolved_params, built);
    if (status == SLM_OK && !is_internal && !built)
        status = slm_measure_value_types(context, &resolved_params, &kernel->signature);
    if (status == SLM_OK)
        *out = kernel;
    else
        free_kernel(kernel);
    return status;
}

size_t slm_kernel_max_group_size(const slm_kernel *kernel)
{
    return kernel->max_group_size;
}

slm_status slm_kernel_create(slm_context *context, const slm_kernel_params *params, slm_kernel **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    SLM_REQUIRE(params->source);
    return create_kernel(context, params, false, nullptr, out);
}

slm_status slm_kernel_create_internal(slm_context *context, const slm_kernel_params *params, slm_kernel **out)
{
    *out = nullptr;
    return create_kernel(context, params, true, nullptr, out);
}

slm_status slm_kernel_create_from_program(slm_context *context, const slm_kernel_params *params, cl_program built,
                                          slm_kernel **out)
{
    *out = nullptr;
    return create_kernel(context, params, false, built, out);
}
