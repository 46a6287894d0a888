// The planner of kernels/plan/strided/elements.cl.
#include <stdio.h>

#include "base/sizes.h"
#include "plan/strided/method.h"

extern const char slm_embedded_plan_elements[];

enum { MAX_COMPILED_ELEM_BYTES = 64, CPU_TASK_BYTES = 16 << 10, GPU_TASK_BYTES = 8 << 10 };

static bool supports_problem([[maybe_unused]] const slm_traits *device, [[maybe_unused]] const slm_problem *problem)
{
    return true;
}

static slm_status configure_kernel(const slm_traits *device, const slm_problem *problem, size_t tuning_config,
                                   slm_method_config *method_config)
{
    slm_kernel_config *const config = &method_config->kernel_config;
    const size_t unit_bytes = slm_problem_get_unit_bytes(problem, VECTOR_BYTES);
    const size_t elem_bytes = starts_with_byte_run(problem) ? unit_bytes : problem->elem_bytes;
    config->source = slm_embedded_plan_elements;
    slm_kernel_config_define_groups(config, device, tuning_config);
    slm_kernel_config_define(config, "ELEM_BYTES", elem_bytes <= MAX_COMPILED_ELEM_BYTES ? elem_bytes : 0);
    slm_kernel_config_define(config, "UNIT_BYTES", unit_bytes);
    slm_kernel_config_define(config, "MASKED", problem->skip_lanes != 0);
    slm_kernel_config_define(config, "MAX_AXES", problem->rank <= 4 ? 4 : problem->rank <= 8 ? 8 : MAX_JOB_AXES);
    method_config->sectors = slm_count_direct_sectors(problem, GPU_TASK_BYTES);
    snprintf(config->summary, sizeof config->summary, "elements are copied directly, %zu bytes at a time", unit_bytes);
    return SLM_OK;
}

static void partition_work(const slm_traits *device, const slm_problem *problem, const slm_method_config *method_config,
                           strided_job *out)
{
    elements_job *const job = &out->elements;
    slm_problem reordered = *problem;
    const bool is_transpose = slm_order_rectangle_axes(&reordered);
    *job = (elements_job){.loops = slm_make_loop_nest(device, &reordered),
                          .skip_lanes = problem->skip_lanes,
                          .lane_bytes = 1,
                          .lanes = 1};
    job_axis *const axes = job->loops.axes;
    const size_t unit_bytes = slm_problem_get_unit_bytes(problem, VECTOR_BYTES);
    const bool is_long_run = starts_with_byte_run(problem);
    if (is_long_run)
        axes[0] = (job_axis){axes[0].size / unit_bytes, (job_offset)unit_bytes, (job_offset)unit_bytes};
    const size_t elem_bytes = is_long_run ? unit_bytes : problem->elem_bytes;
    job->unit_count = elem_bytes / unit_bytes;
    for (size_t i = 0; i < problem->rank; i++) {
        if (problem->axes[i].masked) {
            job->lane_bytes = (size_t)problem->axes[i].dst_stride;
            job->lanes = problem->axes[i].size;
        }
    }

    // A task's rectangle is approximately square for a transpose, and otherwise elongated along axis 0.
    const size_t task_bytes =
        is_serial(method_config->kernel_config.strategy) && !device->runs_waves ? CPU_TASK_BYTES : GPU_TASK_BYTES;
    const size_t elems = size_max(task_bytes / elem_bytes, 1);
    size_t extent = is_transpose ? 1 : elems;
    while (extent * extent < elems)
        extent *= 2;
    job->extents[0] = size_max(size_min(axes[0].size, size_max(extent, elems / axes[1].size)), 1);
    job->extents[1] = size_max(size_min(axes[1].size, elems / job->extents[0]), 1);
    size_t task_count = 1;
    for (size_t i = 0; i < job->loops.rank; i++)
        task_count *= size_ceil_div(axes[i].size, i < 2 ? job->extents[i] : 1);
    slm_partition_tasks(device, problem, task_count, &job->loops);
}

const slm_method slm_elements_method = {
    "elements", SLM_STRATEGY_AUTO, supports_problem, configure_kernel, partition_work, sizeof(elements_job), false};
