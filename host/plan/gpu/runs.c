// The planner of kernels/plan/gpu/runs.cl. All shapes share one program.
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/strided/method.h"

extern const char slm_embedded_plan_runs[];

enum {
    MIN_RUN_BYTES = 128, // a shorter run consists mostly of partial sectors
    MIN_GROUP_SIZE = 4,  // a smaller work-group could span more runs than it has work-items
};

static bool supports_problem(const slm_traits *device, const slm_problem *problem)
{
    return device->max_group_size >= MIN_GROUP_SIZE && !problem->skip_lanes &&
           (starts_with_byte_run(problem) || problem->elem_bytes >= MIN_RUN_BYTES);
}

// Returns the loop nest that iterates over the runs.
static job_loop_nest make_run_loop_nest(const slm_traits *device, const slm_problem *problem)
{
    job_loop_nest loops = slm_make_loop_nest(device, problem);
    if (starts_with_byte_run(problem))
        memmove(loops.axes, loops.axes + 1, --loops.rank * sizeof *loops.axes);
    return loops;
}

static slm_status configure_kernel(const slm_traits *device, const slm_problem *problem, size_t tuning_config,
                                   slm_method_config *method_config)
{
    slm_kernel_config *const config = &method_config->kernel_config;
    const job_loop_nest loops = make_run_loop_nest(device, problem);
    SLM_TRY(slm_kernel_config_allocate_table(config, sizeof loops.axes));
    memcpy(config->table, loops.axes, sizeof loops.axes);
    config->source = slm_embedded_plan_runs;
    slm_kernel_config_define_groups(config, device, tuning_config);
    slm_kernel_config_define_element(config, 1);
    config->slm_bytes = config->group_size * VECTOR_BYTES;
    method_config->sectors =
        slm_count_direct_sectors(problem, RUN_SEGMENTS_IN_FLIGHT * config->group_size * VECTOR_BYTES);
    snprintf(config->summary, sizeof config->summary, "runs are copied directly, %d bytes at a time", VECTOR_BYTES);
    return SLM_OK;
}

static void partition_work(const slm_traits *device, const slm_problem *problem, const slm_method_config *method_config,
                           strided_job *out)
{
    runs_job *const job = &out->runs;
    job->loops = make_run_loop_nest(device, problem);
    job->run_bytes = starts_with_byte_run(problem) ? problem->axes[0].size : problem->elem_bytes;
    job->segment_count = size_ceil_div(job->run_bytes + VECTOR_BYTES - 1, VECTOR_BYTES);
    job->loops.task_count = slm_problem_get_bytes(problem) / job->run_bytes * job->segment_count;
    job->loops.partition_size = RUN_SEGMENTS_IN_FLIGHT * method_config->kernel_config.group_size;
}

const slm_method slm_runs_method = {
    "runs", SLM_STRATEGY_TILES, supports_problem, configure_kernel, partition_work, sizeof(runs_job), false};
