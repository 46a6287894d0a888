// The methods for a strided move, in order of preference. Every slm_method function is pure.
#pragma once

#include "kernels/plan/strided/strided_job.h"
#include "plan/cpu/cacheline_shape.h"
#include "plan/kernel_config.h"
#include "plan/sectors.h"
#include "plan/strided/problem.h"

// The result of planning for the stage method; see tile_shape.h.
typedef struct {
    size_t extents[MAX_JOB_AXES];
    size_t split_axes[MAX_SPLIT_AXES];
} slm_tile_choice;

// The result of planning for the tiles method.
typedef struct {
    tiles_job job; // the job for the smallest count
    // A tile's extent and step along the count axis, and that axis's destination stride; all 0 without a count axis.
    size_t count_extent, count_step, count_stride;
} slm_tiles_choice;

// The result of planning a problem with one method.
typedef struct {
    slm_kernel_config kernel_config;
    // Per-method state, which only the method's partition_work() reads.
    union {
        slm_lines_shape lines;
        slm_tile_choice tile;
        slm_tiles_choice tiles;
        casts_job casts; // the job without the task partition; a conversion has no count, so all calls share the job
    };
    // Model predictions for a GPU; zeros if the method uses no SLM or the target has no model.
    slm_conflicts conflicts;
    slm_occupancy occupancy;
    slm_sector_counts sectors; // sector counts per destination byte
} slm_method_config;

// A method for strided moves. Each function receives a normalized problem, with at most MAX_JOB_AXES axes.
typedef struct slm_method {
    const char *name;
    slm_strategy strategy; // SLM_STRATEGY_AUTO if the method supports both strategies
    bool (*is_applicable)(const slm_traits *device, const slm_problem *problem);
    // Fills in `method_config`, whose strategy is already set. With a count axis, the kernel must support any count.
    slm_status (*configure_kernel)(const slm_traits *device, const slm_problem *problem, size_t tuning_config,
                                   slm_method_config *method_config);
    // Fills in the job of one call, except for the buffer offsets. `problem` includes the call's count.
    void (*partition_work)(const slm_traits *device, const slm_problem *problem, const slm_method_config *method_config,
                           strided_job *job);
    size_t job_bytes;
    bool can_convert; // if false, is_applicable() is never called for a conversion
} slm_method;

extern const slm_method slm_lines_method, slm_stage_method, slm_runs_method, slm_tiles_method, slm_casts_method,
    slm_elements_method;

// Returns the method at `index` in order of preference, or NULL if `index` is out of range.
const slm_method *slm_method_get(size_t index);

// Returns `preferred` if non-NULL and applicable to `problem`, and otherwise the first applicable method.
const slm_method *slm_method_choose(const slm_traits *device, const slm_problem *problem, slm_strategy strategy,
                                    const slm_method *preferred);

// Configures the kernel of `method`. The caller releases method_config->kernel_config, even on failure.
slm_status slm_method_configure_kernel(const slm_method *method, const slm_traits *device, const slm_problem *problem,
                                       slm_strategy strategy, size_t tuning_config, slm_method_config *method_config);

// Returns whether `device` can run the CPU methods, which have long loops and large private arrays.
static inline bool slm_supports_cpu_kernels(const slm_traits *device)
{
    return device->has_large_stacks && !device->quirks.limits_loop_iterations;
}

// Returns a loop nest over the problem's axes, with no tasks set.
job_loop_nest slm_make_loop_nest(const slm_traits *device, const slm_problem *problem);

// Pads `problem` to two axes. If the source's fastest axis is not axis 0, moves that axis to index 1 and returns true.
bool slm_order_rectangle_axes(slm_problem *problem);

// Returns the sector counts of a direct copy in which a work-group covers `group_bytes` of a contiguous range.
slm_sector_counts slm_count_direct_sectors(const slm_problem *problem, size_t group_bytes);

// Sets loops->task_count, and a loops->partition_size for single-work-item work-groups.
void slm_partition_tasks(const slm_traits *device, const slm_problem *problem, size_t task_count, job_loop_nest *loops);
