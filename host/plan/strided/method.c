#include "plan/strided/method.h"

#include "base/sizes.h"

static const slm_method *const methods[] = {&slm_lines_method, &slm_stage_method, &slm_runs_method,
                                            &slm_tiles_method, &slm_casts_method, &slm_elements_method};

const slm_method *slm_method_get(size_t index)
{
    return index < COUNT_OF(methods) ? methods[index] : nullptr;
}

static bool is_method_applicable(const slm_method *method, const slm_traits *device, const slm_problem *problem,
                                 slm_strategy strategy)
{
    return (method->strategy == SLM_STRATEGY_AUTO || method->strategy == slm_resolve_strategy(device, strategy)) &&
           (method->can_convert || !has_conversion(problem)) && method->is_applicable(device, problem);
}

const slm_method *slm_method_choose(const slm_traits *device, const slm_problem *problem, slm_strategy strategy,
                                    const slm_method *preferred)
{
    if (preferred && is_method_applicable(preferred, device, problem, strategy))
        return preferred;
    // Every problem is supported by one of the last two entries of `methods`.
    size_t index = 0;
    while (index + 1 < COUNT_OF(methods) && !is_method_applicable(methods[index], device, problem, strategy))
        index++;
    return methods[index];
}

slm_status slm_method_configure_kernel(const slm_method *method, const slm_traits *device, const slm_problem *problem,
                                       slm_strategy strategy, size_t tuning_config, slm_method_config *method_config)
{
    *method_config = (slm_method_config){
        .kernel_config = {.strategy = slm_resolve_strategy(device, strategy), .name = method->name, .group_size = 1}};
    return method->configure_kernel(device, problem, tuning_config, method_config);
}

job_loop_nest slm_make_loop_nest(const slm_traits *device, const slm_problem *problem)
{
    job_loop_nest loops = {
        .src_bytes = slm_problem_get_span(problem, SLM_SRC),
        .dst_origin = slm_problem_get_origin(problem, SLM_DST),
        .src_origin = slm_problem_get_origin(problem, SLM_SRC),
        .non_temporal = slm_problem_get_operand_bytes(problem, SLM_DST) > device->non_temporal_threshold_bytes,
        .prefetches = slm_problem_get_bytes(problem) > device->non_temporal_threshold_bytes,
        .fill = problem->fill,
        .rank = problem->rank,
    };
    for (size_t i = 0; i < problem->rank; i++)
        loops.axes[i] = (job_axis){problem->axes[i].size, problem->axes[i].src_stride, problem->axes[i].dst_stride};
    return loops;
}

bool slm_order_rectangle_axes(slm_problem *problem)
{
    size_t order[SLM_MAX_AXES] = {};
    slm_problem_sort_axes(problem, SLM_SRC, order);
    if (order[0] > 1) {
        const slm_axis second = problem->axes[1];
        problem->axes[1] = problem->axes[order[0]];
        problem->axes[order[0]] = second;
    }
    while (problem->rank < 2)
        problem->axes[problem->rank++] = (slm_axis){.size = 1};
    return order[0] > 0;
}

slm_sector_counts slm_count_direct_sectors(const slm_problem *problem, size_t group_bytes)
{
    size_t range_bytes[2], address_bits[2] = {};
    for (slm_operand operand = SLM_SRC; operand <= SLM_DST; operand++) {
        size_t bytes = problem->elem_bytes, axis = 0;
        for (; axis < problem->rank && get_absolute_stride(&problem->axes[axis], operand) == bytes; axis++)
            bytes *= problem->axes[axis].size;
        for (; axis < problem->rank; axis++)
            address_bits[operand] |= get_absolute_stride(&problem->axes[axis], operand);
        range_bytes[operand] = size_min(bytes, group_bytes);
        address_bits[operand] |= bytes > group_bytes ? group_bytes : 0;
    }
    const double dst_bytes = (double)range_bytes[SLM_DST];
    return (slm_sector_counts){slm_count_sectors(range_bytes[SLM_SRC], address_bits[SLM_SRC]) /
                                   (double)range_bytes[SLM_SRC],
                               slm_count_sectors(range_bytes[SLM_DST], address_bits[SLM_DST]) / dst_bytes,
                               slm_count_partial_sectors(range_bytes[SLM_DST], address_bits[SLM_DST]) / dst_bytes};
}

void slm_partition_tasks(const slm_traits *device, const slm_problem *problem, size_t task_count, job_loop_nest *loops)
{
    loops->task_count = task_count;
    loops->partition_size = size_ceil_div(
        task_count,
        slm_count_serial_groups(
            device, (slm_problem_get_bytes(problem) + slm_problem_get_operand_bytes(problem, SLM_DST)) / 2));
}
