// Validates and enqueues every kernel launch. Some drivers abort or overflow on invalid launch parameters.
#include <string.h>

#include "base/sizes.h"
#include "runtime/checker.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/process.h"

slm_status slm_check_wait_list(const cl_event *wait_list, size_t wait_count)
{
    if ((wait_count > 0 && !wait_list) || wait_count > CL_UINT_MAX)
        return slm_fail(SLM_ERR_ARGUMENT, "wait_count is %zu, but wait_list is NULL or the count is too large",
                        wait_count);
    return SLM_OK;
}

static slm_status add_dimension(const slm_kernel *kernel, const slm_launch_params *launch, cl_uint d, slm_grid *grid)
{
    const slm_device_info *const device = &kernel->context->device;
    const size_t size = size_max(launch->group_size[d], 1), bound = kernel->max_groups[d];
    size_t groups = size_max(launch->groups[d], 1), items = 0;
    if (size > device->max_group_shape[d])
        return slm_fail(SLM_ERR_LIMIT, "kernel '%s' has a group size of %zu in dimension %u; %s allows %zu",
                        kernel->name, size, d, device->name, device->max_group_shape[d]);
    if (bound && groups > bound && !launch->strided)
        return slm_fail(SLM_ERR_LIMIT,
                        "kernel '%s' is launched on %zu work-groups in dimension %u; it was built for at most %zu",
                        kernel->name, groups, d, bound);
    groups = bound ? size_min(groups, bound) : groups;
    if (!size_multiply(groups, size, &items))
        return slm_fail(SLM_ERR_LIMIT,
                        "kernel '%s': the global size of %zu work-groups of %zu work-items overflows size_t",
                        kernel->name, groups, size);
    if (launch->global_offset[d] > SIZE_MAX - items)
        return slm_fail(SLM_ERR_LIMIT, "kernel '%s': the global size %zu plus the global offset %zu overflows size_t",
                        kernel->name, items, launch->global_offset[d]);
    if (launch->groups[d] > 0 || launch->group_size[d] > 0 || launch->global_offset[d] > 0)
        grid->dimensions = d + 1;
    grid->offset[d] = launch->global_offset[d];
    grid->groups[d] = groups;
    grid->group_size[d] = size;
    grid->group_items *= size;
    if (!size_multiply(grid->group_count, groups, &grid->group_count))
        grid->group_count = SIZE_MAX;
    return SLM_OK;
}

static const char *get_group_limit_hint(const slm_kernel *kernel)
{
    return kernel->check_mode ? " in checked mode, which uses more registers; reduce the work-group size" : "";
}

static slm_status init_grid(const slm_kernel *kernel, const slm_launch_params *launch, slm_grid *grid)
{
    const slm_device_info *const device = &kernel->context->device;
    if (launch->groups[0] == 0 || launch->group_size[0] == 0)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "kernel '%s' is launched with %zu work-groups of %zu work-items; neither may be 0",
                        kernel->name, launch->groups[0], launch->group_size[0]);
    *grid = (slm_grid){.group_count = 1, .group_items = 1};
    for (cl_uint d = 0; d < 3; d++)
        SLM_TRY(add_dimension(kernel, launch, d, grid));
    if (grid->group_items > device->max_group_size)
        return slm_fail(SLM_ERR_LIMIT, "kernel '%s' has a group size of %zu work-items; %s allows %zu", kernel->name,
                        grid->group_items, device->name, device->max_group_size);
    if (grid->group_items > kernel->max_group_size)
        return slm_fail(SLM_ERR_LIMIT, "kernel '%s' has a group size of %zu work-items; %s allows this kernel %zu%s",
                        kernel->name, grid->group_items, device->name, kernel->max_group_size,
                        get_group_limit_hint(kernel));
    // Drivers count work-groups in 32 bits, and PoCL wraps around without an error.
    if (grid->group_count > CL_UINT_MAX)
        return slm_fail(SLM_ERR_LIMIT,
                        "kernel '%s' is launched on %zu x %zu x %zu work-groups; the limit is %u in total",
                        kernel->name, grid->groups[0], grid->groups[1], grid->groups[2], CL_UINT_MAX);
    const size_t *const required = kernel->signature.required_group_size, *const size = grid->group_size;
    if (required[0] && memcmp(required, size, sizeof grid->group_size) != 0)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "kernel '%s' has reqd_work_group_size(%zu, %zu, %zu), but the group size is %zu, %zu, %zu",
                        kernel->name, required[0], required[1], required[2], size[0], size[1], size[2]);
    return SLM_OK;
}

slm_status slm_grid_enqueue(const slm_kernel *kernel, cl_kernel cl, const slm_grid *grid, const size_t *offset,
                            const slm_order *order)
{
    const size_t *const size = grid->group_size;
    const size_t items[3] = {grid->groups[0] * size[0], grid->groups[1] * size[1], grid->groups[2] * size[2]};
    const cl_int code = clEnqueueNDRangeKernel(kernel->context->queue, cl, grid->dimensions, offset, items, size,
                                               (cl_uint)order->wait_count,
                                               order->wait_count ? order->wait_list : nullptr, order->event);
    // NVIDIA returns CL_OUT_OF_RESOURCES if a work-group exceeds the register file; 256 work-items always fit.
    const bool lacks_registers = code == CL_OUT_OF_RESOURCES &&
                                 kernel->context->traits.quirks.underreports_group_limit && grid->group_items > 256;
    if (code == CL_INVALID_WORK_GROUP_SIZE || lacks_registers)
        return slm_fail(SLM_ERR_LIMIT, "kernel '%s' has a group size of %zu work-items; %s allows this kernel fewer%s",
                        kernel->name, grid->group_items, kernel->context->device.name, get_group_limit_hint(kernel));
    const slm_status status = slm_check_cl(code, "launch");
    return status == SLM_OK ? SLM_OK
                            : slm_fail(status, "kernel '%s' with a work-group size of %zu x %zu x %zu: %s",
                                       kernel->name, size[0], size[1], size[2], slm_last_error());
}

static slm_status enqueue_unchecked_kernel(const slm_kernel *kernel, const slm_launch_params *launch,
                                           const slm_grid *grid)
{
    for (size_t i = 0; i < kernel->signature.count; i++)
        SLM_TRY(slm_arg_set(kernel, i, &launch->args[i]));
    return slm_grid_enqueue(kernel, kernel->cl, grid, grid->offset,
                            &(slm_order){launch->wait_list, launch->wait_count, launch->event});
}

slm_status slm_validate_launch(const slm_kernel *kernel, const slm_launch_params *launch, slm_grid *grid)
{
    SLM_TRY(slm_check_not_forked());
    SLM_TRY(init_grid(kernel, launch, grid));
    SLM_TRY(slm_validate_args(kernel, launch));
    return slm_check_wait_list(launch->wait_list, launch->wait_count);
}

slm_status slm_kernel_launch(slm_kernel *kernel, const slm_launch_params *params)
{
    SLM_REQUIRE(kernel);
    SLM_REQUIRE(params);
    if (params->report)
        *params->report = (slm_report){};
    slm_grid grid;
    SLM_TRY(slm_validate_launch(kernel, params, &grid));

    pthread_mutex_lock(&kernel->lock);
    const slm_status status =
        (kernel->check_mode ? slm_launch_checked_kernel : enqueue_unchecked_kernel)(kernel, params, &grid);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

slm_status slm_event_seconds(cl_event event, double *seconds)
{
    SLM_REQUIRE(event);
    SLM_REQUIRE(seconds);
    SLM_TRY(slm_check_not_forked());
    SLM_TRY_CL(clWaitForEvents(1, &event), "wait for an event");
    cl_ulong start = 0, end = 0;
    cl_int code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    if (code == CL_PROFILING_INFO_NOT_AVAILABLE)
        return slm_fail(SLM_ERR_ARGUMENT, "the event has no timestamps: its queue lacks CL_QUEUE_PROFILING_ENABLE");
    SLM_TRY_CL(code, "read an event's times");
    *seconds = (double)(end - start) * 1e-9;
    return SLM_OK;
}
