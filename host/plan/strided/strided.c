// Plans for reshuffles, transposes, permutations and copies. Each plan has one problem and one method.
#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "model/banks.h"
#include "plan/conversion.h"
#include "plan/native/move.h"
#include "plan/plan.h"
#include "plan/strided/tile_shape.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "runtime/process.h"

static slm_status create_plan(slm_plan *plan_template, bool tune, slm_plan **out);

// The host loops over the axes from MAX_JOB_AXES on, so the channel axis is moved below MAX_JOB_AXES.
static slm_problem order_axes_for_launch(slm_problem problem)
{
    const size_t axis = slm_problem_find_channel_axis(&problem);
    if (axis >= MAX_JOB_AXES && axis < problem.rank) {
        const slm_axis channels = problem.axes[axis];
        problem.axes[axis] = problem.axes[MAX_JOB_AXES - 1];
        problem.axes[MAX_JOB_AXES - 1] = channels;
    }
    return problem;
}

// Returns the axes of `problem` that one launch covers.
static slm_problem get_launch_problem(slm_problem problem)
{
    problem.rank = size_min(problem.rank, MAX_JOB_AXES);
    return problem;
}

static slm_status launch_strided(const slm_plan *plan, cl_mem dst, cl_mem src, [[maybe_unused]] uintptr_t dst_address,
                                 const slm_enqueue_params *call)
{
    const slm_problem problem = order_axes_for_launch(slm_problem_apply_count(&plan->strided.problem, call->count));
    const slm_problem inner = get_launch_problem(problem);
    strided_job job;
    plan->strided.method->partition_work(&plan->context->traits, &inner, &plan->strided.method_config, &job);
    const ptrdiff_t src_start = slm_problem_get_origin(&problem, SLM_SRC) - slm_problem_get_origin(&inner, SLM_SRC);
    const slm_arg args[] = {slm_arg_buffer(dst), slm_arg_buffer(src),
                            slm_arg_value(&job, plan->strided.method->job_bytes), slm_arg_buffer(plan->table)};
    const size_t group_count = size_ceil_div(job.loops.task_count, job.loops.partition_size);

    // Each launch waits for the previous launch, and the last launch returns the caller's event.
    slm_event_chain chain = {};
    slm_nd_iterator outer = {};
    slm_status status = SLM_OK;
    for (bool is_last = false; !is_last && status == SLM_OK;) {
        job.loops.dst_offset_bytes = call->dst_offset_bytes + (size_t)outer.dst;
        job.loops.src_offset_bytes = call->src_offset_bytes + (size_t)(src_start + outer.src);
        is_last = !slm_nd_iterator_advance(&outer, problem.axes + inner.rank, problem.rank - inner.rank);
        slm_enqueue_params enqueue_params = chain.last ? slm_chain_get_enqueue_params(&chain, 0) : *call;
        enqueue_params.event = is_last ? call->event : &chain.next;
        status = slm_plan_launch(plan->kernel, group_count, plan->group_size, args, COUNT_OF(args) - !plan->table,
                                 &enqueue_params);
        if (!is_last)
            status = slm_chain_append_event(&chain, status);
    }
    if (status != SLM_OK)
        return slm_chain_finish(&chain, status);
    if (chain.last)
        clReleaseEvent(chain.last);
    return SLM_OK;
}

static void copy_written_bytes(const slm_plan *plan, unsigned char *dst, const unsigned char *image, size_t count)
{
    const slm_problem problem = slm_problem_apply_count(&plan->strided.problem, count);
    slm_copy_operand(&plan->context->host_cpu, dst, &problem, image, &problem, SLM_DST);
}

static bool try_native_move(const slm_plan *plan, unsigned char *dst, const unsigned char *src, size_t count)
{
    slm_problem problem = slm_problem_apply_count(&plan->strided.problem, count);
    if (plan->strided.problem.has_count_axis)
        slm_problem_normalize(&problem);
    return slm_try_native_move(plan->context, plan->requested_strategy, &problem, dst, src);
}

// Returns the same move between two packed arrays, preserving the order and direction of each operand's axes.
static slm_problem make_packed_problem(const slm_problem *problem)
{
    slm_problem result = *problem;
    for (slm_operand operand = SLM_SRC; operand <= SLM_DST; operand++) {
        size_t order[SLM_MAX_AXES];
        slm_problem_sort_axes(problem, operand, order);
        ptrdiff_t bytes = (ptrdiff_t)get_operand_elem_bytes(problem, operand);
        for (size_t i = 0; i < problem->rank; i++) {
            slm_axis *const axis = &result.axes[order[i]];
            ptrdiff_t *const stride = operand == SLM_DST ? &axis->dst_stride : &axis->src_stride;
            *stride = *stride > 0 ? bytes : *stride < 0 ? -bytes : 0;
            bytes *= *stride ? (ptrdiff_t)axis->size : 1;
        }
    }
    return result;
}

// `dst` and `src` point to the chunk's lowest bytes. `scratch` has capacity for both packed operands.
static slm_status run_chunk(const slm_plan *plan, const slm_problem *chunk, unsigned char *dst,
                            const unsigned char *src, unsigned char *scratch)
{
    const slm_problem packed_problem = make_packed_problem(chunk);
    const size_t bytes = slm_problem_get_bytes(chunk), dst_bytes = slm_problem_get_operand_bytes(chunk, SLM_DST);
    slm_plan plan_template = {.context = plan->context, .strategy = plan->strategy, .strided.problem = packed_problem};
    slm_problem_normalize(&plan_template.strided.problem);
    slm_plan *chunk_plan = nullptr;
    SLM_TRY(create_plan(&plan_template, false, &chunk_plan));
    slm_copy_operand(&plan->context->host_cpu, scratch, &packed_problem, src, chunk, SLM_SRC);
    const slm_status status = slm_plan_run(chunk_plan, scratch + bytes, dst_bytes, scratch, bytes);
    if (status == SLM_OK)
        slm_copy_operand(&plan->context->host_cpu, dst, chunk, scratch + bytes, &packed_problem, SLM_DST);
    slm_plan_destroy(chunk_plan);
    return status;
}

// The host packs one tile at a time, with long runs in both operands. Tiles of equal shape share a program.
static slm_status run_plan_in_chunks(const slm_plan *plan, unsigned char *dst, const unsigned char *src)
{
    const slm_problem problem = slm_problem_apply_count(&plan->strided.problem, 1);
    // A tile's size is measured in source bytes.
    const size_t limit = slm_staging_get_max_bytes(plan->context) /
                         size_ceil_div(get_operand_elem_bytes(&problem, SLM_DST), problem.elem_bytes);
    const slm_problem tile =
        slm_choose_tile_shape(&problem, &(slm_tile_constraints){.run_bytes = {limit, limit}, .max_bytes = limit});
    if (slm_problem_get_bytes(&tile) > limit)
        return slm_fail(SLM_ERR_LIMIT, "the smallest chunk has %zu bytes, but the staging buffer limit on %s is %zu",
                        slm_problem_get_bytes(&tile), plan->context->device.name, limit);
    unsigned char *const scratch = malloc(slm_problem_get_bytes(&tile) + slm_problem_get_operand_bytes(&tile, SLM_DST));
    if (!scratch)
        return slm_fail_out_of_memory("a packed chunk of the array");
    slm_problem grid = problem;
    for (size_t i = 0; i < problem.rank; i++) {
        const ptrdiff_t extent = (ptrdiff_t)tile.axes[i].size;
        grid.axes[i] = (slm_axis){size_ceil_div(problem.axes[i].size, tile.axes[i].size),
                                  problem.axes[i].src_stride * extent, problem.axes[i].dst_stride * extent, false, 0};
    }
    slm_nd_iterator tile_origin = {};
    slm_status status = SLM_OK;
    do {
        slm_problem chunk = tile;
        for (size_t i = 0; i < problem.rank; i++) {
            const size_t first = tile_origin.indices[i] * tile.axes[i].size;
            chunk.axes[i].size = size_min(tile.axes[i].size, problem.axes[i].size - first);
            chunk.first_channel += first * (size_t)problem.axes[i].channel_step;
        }
        const ptrdiff_t src_start =
            slm_problem_get_origin(&problem, SLM_SRC) + tile_origin.src - slm_problem_get_origin(&chunk, SLM_SRC);
        status = run_chunk(plan, &chunk, dst + tile_origin.dst, src + src_start, scratch);
    } while (status == SLM_OK && slm_nd_iterator_advance(&tile_origin, grid.axes, grid.rank));
    free(scratch);
    return status;
}

static void format_description(slm_plan *plan)
{
    const slm_method_config *const method_config = &plan->strided.method_config;
    const slm_target *const target = &plan->context->traits.target;
    char prediction[144] = "", waves[64] = "";
    if (method_config->occupancy.waves_per_simd)
        snprintf(waves, sizeof waves, ", and %zu of %zu waves a SIMD", method_config->occupancy.waves_per_simd,
                 target->max_waves);
    if (method_config->conflicts.phases)
        snprintf(prediction, sizeof prediction, "\npredicted on %s: an average degree of %.2f%s", target->name,
                 slm_get_mean_conflict_degree(&method_config->conflicts), waves);
    slm_plan_set_description(plan, &method_config->kernel_config, prediction);
}

static slm_status check_double_support(const slm_plan *plan)
{
    const slm_conversion *const convert = &plan->strided.problem.convert;
    if (slm_conversion_needs_double(convert) && !slm_device_has_extension(plan->context->device.id, "cl_khr_fp64"))
        return slm_fail(SLM_ERR_LIMIT, "this conversion from %s to %s needs double (cl_khr_fp64), which %s lacks",
                        slm_type_name(convert->src_type), slm_type_name(convert->dst_type), plan->context->device.name);
    return SLM_OK;
}

static slm_status build_strided_plan(slm_plan *plan, const slm_traits *device, [[maybe_unused]] const void *params,
                                     size_t tuning_config)
{
    SLM_TRY(check_double_support(plan));
    const slm_problem inner = get_launch_problem(order_axes_for_launch(plan->strided.problem));
    slm_method_config *const method_config = &plan->strided.method_config;
    plan->strided.method = slm_method_choose(device, &inner, plan->strategy, plan->context->preferred_method);
    slm_status status =
        slm_method_configure_kernel(plan->strided.method, device, &inner, plan->strategy, tuning_config, method_config);
    if (status == SLM_OK)
        status = slm_plan_build(plan, &method_config->kernel_config);
    format_description(plan);
    slm_kernel_config_release(&method_config->kernel_config);
    return status;
}

static slm_extent compute_extent(const slm_problem *problem, slm_operand operand)
{
    slm_extent extent = {.span_bytes = slm_problem_get_span(problem, operand)};
    if (problem->has_count_axis)
        extent.step_bytes =
            problem->axes[problem->rank - 1].size * get_absolute_stride(&problem->axes[problem->rank - 1], operand);
    extent.has_gaps = operand == SLM_DST && slm_problem_count_contiguous_axes(problem) < problem->rank;
    return extent;
}

static slm_status create_plan(slm_plan *plan_template, bool tune, slm_plan **out)
{
    const slm_problem *const problem = &plan_template->strided.problem;
    plan_template->default_count = size_max(plan_template->default_count, 1);
    plan_template->moves_one_array = !problem->has_count_axis;
    plan_template->count_unit_name = problem->has_count_axis ? plan_template->count_unit_name : "array";
    plan_template->dst = compute_extent(problem, SLM_DST);
    plan_template->src = compute_extent(problem, SLM_SRC);
    plan_template->launch = launch_strided;
    plan_template->copy_written_bytes = copy_written_bytes;
    plan_template->try_native_move = try_native_move;
    plan_template->run_in_chunks = run_plan_in_chunks;
    size_t bytes = 0;
    if (!size_multiply(slm_problem_get_total_bytes(problem), plan_template->default_count, &bytes))
        bytes = SIZE_MAX;
    if (problem->elem_bytes && !tune && slm_runs_natively(plan_template->context, plan_template->strategy, bytes))
        plan_template->deferred_planner = build_strided_plan;
    return slm_plan_create_from_template(plan_template, problem->elem_bytes ? build_strided_plan : nullptr, nullptr,
                                         tune, out);
}

slm_status slm_plan_reshuffle(slm_context *context, const slm_reshuffle_params *params, slm_plan **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    slm_plan plan_template = {.context = context,
                              .strategy = params->strategy,
                              .default_count = params->chunks,
                              .count_unit_name = "chunk(s)"};
    SLM_TRY(slm_problem_init_reshuffle(params, &plan_template.strided.problem));
    return create_plan(&plan_template, params->tune, out);
}

slm_status slm_plan_transpose(slm_context *context, const slm_transpose_params *params, slm_plan **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    slm_plan plan_template = {.context = context,
                              .strategy = params->strategy,
                              .default_count = params->batch,
                              .count_unit_name = "matrices"};
    SLM_TRY(slm_problem_init_transpose(params, &plan_template.strided.problem));
    return create_plan(&plan_template, params->tune, out);
}

// The plan stores a copy of the scales and biases, since each chunk of a large array is planned separately.
static slm_status create_copy_plan(slm_plan *plan_template, bool tune, slm_plan **out)
{
    if (plan_template->context->is_open && !slm_is_forked())
        SLM_TRY(check_double_support(plan_template));
    SLM_TRY(slm_conversion_copy_factors(&plan_template->strided.problem.convert, &plan_template->factors));
    return create_plan(plan_template, tune, out);
}

slm_status slm_plan_permute(slm_context *context, const slm_permute_params *params, slm_plan **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    slm_plan plan_template = {.context = context, .strategy = params->strategy};
    SLM_TRY(slm_problem_init_permute(params, &plan_template.strided.problem));
    return create_copy_plan(&plan_template, params->tune, out);
}

slm_status slm_plan_copy(slm_context *context, const slm_copy_params *params, slm_plan **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    slm_plan plan_template = {.context = context, .strategy = params->strategy};
    SLM_TRY(slm_problem_init_copy(params, &plan_template.strided.problem));
    return create_copy_plan(&plan_template, params->tune, out);
}
