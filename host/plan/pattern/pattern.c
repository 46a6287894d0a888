// Plans that repeat a fixed pattern of element moves.
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "plan/pattern/pattern_config.h"
#include "plan/pattern/pattern_operand.h"
#include "plan/steps.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/error.h"

// Each task copies its operands into SLM once, so there are only a few tasks per compute unit. A long pattern has more
// tasks, since its segments differ in cost.
static size_t choose_task_count(const slm_plan *plan, size_t count)
{
    const slm_traits *const device = &plan->context->traits;
    const bool serial = is_serial(plan->strategy);
    const size_t task_count =
        device->compute_units * (serial ? 4 : 8) * (is_long_pattern(plan->pattern.length) ? 4 : 1);
    // Use one task: with dst.delta == 0, threads would contend for the same cache lines.
    if (serial && plan->pattern.reuses_cache_lines)
        return 1;
    size_t bytes = 0;
    if (serial && size_multiply(count, 2 * plan->pattern.length * plan->pattern.elem_bytes, &bytes))
        return size_min(task_count, slm_count_serial_groups(device, bytes));
    return task_count;
}

// For a literal or long pattern, each work-group runs one task: a range of repetitions of one segment. MAX_ITERATIONS
// keeps a task within llvmpipe's loop limit. Sets job->partition_size, and returns the work-group count.
static size_t partition_tasks(const slm_plan *plan, move_job *job)
{
    enum { MOST_TURNS = 4096 };
    const size_t group_size = plan->group_size, elem_bytes = plan->pattern.elem_bytes, length = plan->pattern.length;
    const size_t segment_length = slm_pattern_get_segment_length(length, elem_bytes, plan->strategy, group_size),
                 segment_count = size_ceil_div(length, segment_length),
                 segment_units = segment_length * elem_bytes / size_get_lowest_bit(elem_bytes | 8);
    const size_t partition_size =
        size_ceil_div(job->count, size_ceil_div(choose_task_count(plan, job->count), segment_count));
    job->partition_size = is_serial(plan->strategy)
                              ? partition_size
                              : size_min(size_round_up(partition_size, size_max(group_size / segment_units, 1)),
                                         size_ceil_div(MOST_TURNS * group_size, segment_units));
    return segment_count * size_ceil_div(job->count, job->partition_size);
}

static slm_status launch_pattern(const slm_plan *plan, cl_mem dst, cl_mem src, uintptr_t dst_address,
                                 const slm_enqueue_params *call)
{
    const size_t elem_bytes = plan->pattern.elem_bytes, length = plan->pattern.length;
    size_t claimed_bytes = 0;
    if (plan->pattern.may_collide && slm_move_may_tear(elem_bytes, dst_address)) {
        if (call->count > UINT32_MAX / length)
            return slm_fail(
                SLM_ERR_LIMIT,
                "%zu x %zu elements of %zu bytes that may overlap are too many for one call; the limit is %u",
                call->count, length, elem_bytes, UINT32_MAX);
        slm_extent_get_bytes(&plan->dst, call->count, &claimed_bytes);
    }
    move_job job = {.count = call->count};
    // Some drivers reject a null buffer argument, so `src` is the placeholder for an unused table.
    slm_arg args[MOVE_ARG_COUNT + 1] = {slm_arg_buffer(dst), slm_arg_buffer(src),
                                        [MOVE_ARG_COUNT] = slm_arg_buffer(plan->table ? plan->table : src)};
    const size_t group_count = plan->alignment || is_long_pattern(length)
                                   ? partition_tasks(plan, &job)
                                   : slm_move_partition_work(&plan->context->traits, plan->strategy, plan->group_size,
                                                             length * elem_bytes, &job);
    return slm_move_launch(plan->context, plan->kernel, group_count, plan->group_size, args, COUNT_OF(args), &job,
                           claimed_bytes / elem_bytes, call);
}

static void copy_written_bytes(const slm_plan *plan, unsigned char *dst, const unsigned char *image, size_t count)
{
    const size_t elem_bytes = plan->pattern.elem_bytes;
    const size_t distinct_count = plan->dst.step_bytes == 0 ? 1
                                  : plan->dst.wrap          ? size_min(count, plan->dst.wrap)
                                                            : count;
    const slm_pattern operand = {.offsets = plan->dst_offsets};
    for (size_t i = 0; i < distinct_count; i++) {
        for (size_t j = 0; j < plan->pattern.length; j++) {
            const size_t offset = i * plan->dst.step_bytes + get_operand_offset(&operand, j) * elem_bytes;
            memcpy(dst + offset, image + offset, elem_bytes);
        }
    }
}

static slm_status check_operand(const slm_pattern_params *params, const slm_pattern *operand)
{
    // max_bytes has 16 bits of headroom, since the kernel multiplies offsets by the step size, in signed constants.
    const size_t max_bytes = SIZE_MAX >> 16, max_offset = slm_operand_get_max_offset(operand, params->length);
    if (max_offset > max_bytes / params->elem_bytes ||
        get_operand_delta(operand, params->length) > max_bytes / params->elem_bytes || operand->wrap > max_bytes)
        return slm_fail(
            SLM_ERR_LIMIT,
            "a pattern with offset %zu, delta %zu and wrap %zu, of %zu-byte elements, would overflow size_t",
            max_offset, operand->delta, operand->wrap, params->elem_bytes);
    return SLM_OK;
}

static slm_status validate_literal_params(const slm_plan *plan, const slm_pattern_params *params)
{
    const slm_device_info *const device = &plan->context->device;
    if ((params->dst.in_slm && !(params->literal && params->dst.wrap)) ||
        (params->src.in_slm && !(params->literal && params->src.wrap)))
        return slm_fail(SLM_ERR_ARGUMENT, "an operand with .in_slm needs a nonzero .wrap, and .literal");
    if (params->literal && slm_move_may_tear(params->elem_bytes, 0))
        return slm_fail(SLM_ERR_ARGUMENT, "elem_bytes is %zu; with .literal it must be 1, 2, 4 or 8",
                        params->elem_bytes);
    const size_t dst_bytes = slm_operand_get_slm_bytes(&params->dst, &plan->dst),
                 src_bytes = slm_operand_get_slm_bytes(&params->src, &plan->src);
    if (size_max(dst_bytes, src_bytes) > device->slm_bytes ||
        size_round_up(dst_bytes, VECTOR_BYTES) + src_bytes > device->slm_bytes)
        return slm_fail(SLM_ERR_LIMIT,
                        "the pattern needs %zu bytes of SLM for its source and %zu for its destination; %s has %zu",
                        src_bytes, dst_bytes, device->name, device->slm_bytes);
    if (params->atomic_writes && (!params->literal || params->elem_bytes < 4))
        return slm_fail(SLM_ERR_ARGUMENT, ".atomic_writes needs .literal, and elements of 4 or 8 bytes");
    if (params->atomic_writes && params->elem_bytes == 8 &&
        !slm_device_has_extension(device->id, "cl_khr_int64_base_atomics"))
        return slm_fail(SLM_ERR_LIMIT, "atomic writes of 8 bytes need cl_khr_int64_base_atomics, which %s lacks",
                        device->name);
    return SLM_OK;
}

// Determines whether two elements may have the same destination. Literal plans cannot tear, and skip the check.
static slm_status find_collisions(const slm_pattern_params *params, bool *may_collide)
{
    const size_t delta = get_operand_delta(&params->dst, params->length);
    *may_collide = params->literal || params->dst.wrap > 0 || delta == 0;
    return *may_collide ? SLM_OK : slm_operand_has_duplicates(&params->dst, params->length, delta, may_collide);
}

// Stores the offsets for copy_written_bytes(), which treats NULL as consecutive offsets.
static slm_status copy_dst_offsets(slm_plan *plan, const slm_pattern_params *params)
{
    if (slm_operand_is_consecutive(&params->dst, params->length))
        return SLM_OK;
    plan->dst_offsets = malloc(params->length * sizeof *plan->dst_offsets);
    if (!plan->dst_offsets)
        return slm_fail_out_of_memory("a pattern");
    memcpy(plan->dst_offsets, params->dst.offsets, params->length * sizeof *plan->dst_offsets);
    return SLM_OK;
}

static slm_status build_pattern_plan(slm_plan *plan, const slm_traits *device, const void *params, size_t tuning_config)
{
    slm_kernel_config config;
    slm_status status = slm_pattern_configure_kernel(device, params, plan->pattern.may_collide, tuning_config, &config);
    if (status == SLM_OK) {
        slm_plan_set_description(plan, &config, "");
        status = slm_plan_build(plan, &config);
    }
    slm_kernel_config_release(&config);
    return status;
}

slm_status slm_plan_pattern(slm_context *context, const slm_pattern_params *params, slm_plan **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    SLM_TRY(slm_check_strategy(params->strategy));
    SLM_TRY(slm_check_elem_bytes(params->elem_bytes));
    if (params->length == 0 || params->length > SLM_MAX_PATTERN_LENGTH ||
        params->length * params->elem_bytes > INT32_MAX)
        return slm_fail(params->length ? SLM_ERR_LIMIT : SLM_ERR_ARGUMENT,
                        "the pattern's length is %zu; it must be 1 to %d, with a total size of less than 2 GiB",
                        params->length, SLM_MAX_PATTERN_LENGTH);
    SLM_TRY(check_operand(params, &params->dst));
    SLM_TRY(check_operand(params, &params->src));
    slm_plan plan_template = {
        .context = context,
        .default_count = size_max(params->count, 1),
        .count_unit_name = "repetition(s) of the pattern",
        .dst = slm_operand_get_extent(&params->dst, params->length, params->elem_bytes),
        .src = slm_operand_get_extent(&params->src, params->length, params->elem_bytes),
        .launch = launch_pattern,
        .copy_written_bytes = copy_written_bytes,
        .alignment = params->literal ? params->elem_bytes : 0,
        .pattern = {.elem_bytes = params->elem_bytes,
                    .length = params->length,
                    .reuses_cache_lines = get_operand_delta(&params->dst, params->length) == 0 && !params->dst.in_slm},
    };
    size_t dst_bytes = 0, src_bytes = 0;
    SLM_TRY(slm_plan_get_operand_bytes(&plan_template, plan_template.default_count, &dst_bytes, &src_bytes));
    SLM_TRY(validate_literal_params(&plan_template, params));
    SLM_TRY(find_collisions(params, &plan_template.pattern.may_collide));
    SLM_TRY(copy_dst_offsets(&plan_template, params));
    return slm_plan_create_from_template(&plan_template, build_pattern_plan, params, params->tune, out);
}
