// The planner of kernels/plan/strided/convert.cl. All shapes with the same pair of types share one program.
#include <stdio.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/conversion.h"
#include "plan/strided/method.h"

extern const char slm_embedded_plan_convert[];

enum { RECTANGLE_EDGE = 64, RECTANGLE_ELEMS = RECTANGLE_EDGE * RECTANGLE_EDGE };

static bool supports_problem([[maybe_unused]] const slm_traits *device, const slm_problem *problem)
{
    return has_conversion(problem);
}

// A task's rectangle is approximately square for a transpose, and otherwise elongated along axis 0.
static casts_job make_job(const slm_traits *device, const slm_problem *problem)
{
    slm_problem reordered = *problem;
    const size_t min_columns = slm_order_rectangle_axes(&reordered) ? RECTANGLE_EDGE : RECTANGLE_ELEMS;
    const size_t columns =
        size_min(reordered.axes[0].size, size_max(min_columns, RECTANGLE_ELEMS / reordered.axes[1].size));
    return (casts_job){.loops = slm_make_loop_nest(device, &reordered),
                       .extents = {columns, RECTANGLE_ELEMS / columns},
                       .channel_axis = slm_problem_find_channel_axis(&reordered),
                       .channels = slm_conversion_count_channels(problem)};
}

static size_t count_axis_steps(const casts_job *job, size_t axis)
{
    return size_ceil_div(job->loops.axes[axis].size, axis < 2 ? job->extents[axis] : 1);
}

static slm_status configure_kernel(const slm_traits *device, const slm_problem *problem,
                                   [[maybe_unused]] size_t tuning_config, slm_method_config *method_config)
{
    slm_kernel_config *const config = &method_config->kernel_config;
    const casts_job job = method_config->casts = make_job(device, problem);
    const size_t factor_bytes = slm_conversion_get_factor_bytes(problem, job.channels);
    SLM_TRY(slm_kernel_config_allocate_table(config, sizeof job.loops.axes + factor_bytes));
    job_axis *const axes = config->table;
    for (size_t i = 0; i < job.loops.rank; i++)
        axes[i] = (job_axis){count_axis_steps(&job, i), job.loops.axes[i].src_stride, job.loops.axes[i].dst_stride};
    slm_conversion_write_factors(problem, job.channels, 1, axes + MAX_JOB_AXES);

    config->source = slm_embedded_plan_convert;
    slm_kernel_config_define_element(config, 1);
    slm_conversion_define_macros(problem, config);
    snprintf(config->summary, sizeof config->summary, "rectangles of %zu x %zu elements are converted",
             (size_t)job.extents[0], (size_t)job.extents[1]);
    return SLM_OK;
}

static void partition_work(const slm_traits *device, const slm_problem *problem, const slm_method_config *method_config,
                           strided_job *out)
{
    casts_job *const job = &out->casts;
    *job = method_config->casts;
    size_t task_count = 1;
    for (size_t i = 0; i < job->loops.rank; i++)
        task_count *= count_axis_steps(job, i);
    slm_partition_tasks(device, problem, task_count, &job->loops);
}

const slm_method slm_casts_method = {
    "casts", SLM_STRATEGY_REGISTERS, supports_problem, configure_kernel, partition_work, sizeof(casts_job), true};
