#include "plan/plan.h"

#include <math.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "runtime/kernel.h"
#include "runtime/memory_range.h"
#include "runtime/process.h"

enum { TUNING_BYTES = 256 << 20, TUNING_RUNS = 4 };

bool slm_extent_get_bytes(const slm_extent *extent, size_t count, size_t *bytes)
{
    const size_t steps = (extent->wrap ? size_min(count, extent->wrap) : count) - 1;
    return size_multiply(steps, extent->step_bytes, bytes) && !ckd_add(bytes, *bytes, extent->span_bytes);
}

slm_status slm_plan_get_operand_bytes(const slm_plan *plan, size_t count, size_t *dst_bytes, size_t *src_bytes)
{
    if (!slm_extent_get_bytes(&plan->dst, count, dst_bytes) || !slm_extent_get_bytes(&plan->src, count, src_bytes))
        return slm_fail(SLM_ERR_LIMIT, "%zu %s with a stride of %zu bytes overflow size_t", count,
                        plan->count_unit_name, size_max(plan->dst.step_bytes, plan->src.step_bytes));
    return SLM_OK;
}

slm_status slm_plan_check_ranges(const slm_plan *plan, const slm_memory_range *dst, const slm_memory_range *src)
{
    const uintptr_t dst_alignment = plan->alignment ? slm_get_range_alignment(plan->context, dst) : 0;
    if (plan->alignment && (dst_alignment | slm_get_range_alignment(plan->context, src)) % plan->alignment != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "a literal plan's %s must be aligned to its %zu-byte elements",
                        dst_alignment % plan->alignment ? dst->role : src->role, plan->alignment);
    return slm_check_disjoint(dst, src);
}

slm_status slm_kernel_config_build(slm_context *context, const slm_kernel_config *config, slm_kernel **out)
{
    char *options = nullptr, *source = nullptr;
    *out = nullptr;
    slm_status status = slm_kernel_config_format(config, &options, &source);
    const slm_kernel_params params = {
        .source = source, .name = config->name, .file_name = "a plan's kernel", .options = options};
    if (status == SLM_OK)
        status = slm_kernel_create_internal(context, &params, out);
    if (status == SLM_OK)
        (*out)->allows_write_races = config->may_collide;
    free(options);
    free(source);
    return status;
}

static void release_kernel_and_table(slm_plan *plan)
{
    slm_kernel_destroy(plan->kernel);
    if (!slm_is_forked())
        slm_mem_release(plan->table);
    plan->kernel = nullptr;
    plan->table = nullptr;
}

slm_status slm_plan_build(slm_plan *plan, const slm_kernel_config *config)
{
    release_kernel_and_table(plan);
    plan->strategy = config->strategy;
    plan->group_size = config->group_size;
    SLM_TRY(slm_kernel_config_build(plan->context, config, &plan->kernel));
    if (!config->table)
        return SLM_OK;
    return slm_mem_create(plan->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, config->table_bytes, config->table,
                          &plan->table);
}

void slm_plan_set_description(slm_plan *plan, const slm_kernel_config *config, const char *suffix)
{
    snprintf(plan->description, sizeof plan->description, "%s: %s, in groups of %zu with %zu bytes of SLM%s",
             slm_strategy_name(config->strategy), config->summary, config->group_size, config->slm_bytes, suffix);
}

bool slm_reduce_group_limit(slm_traits *device, slm_kernel **kernel, size_t group_size)
{
    if (!*kernel || (*kernel)->max_group_size >= group_size)
        return false;
    device->max_group_size = size_round_down_pow2((*kernel)->max_group_size);
    slm_kernel_destroy(*kernel);
    *kernel = nullptr;
    return true;
}

static slm_status build_within_limits(slm_plan *plan, slm_planner *planner, const void *params, size_t tuning_config)
{
    slm_traits device = plan->context->traits;
    do
        SLM_TRY(planner(plan, &device, params, tuning_config));
    while (slm_reduce_group_limit(&device, &plan->kernel, plan->group_size));
    return SLM_OK;
}

slm_status slm_plan_launch(slm_kernel *kernel, size_t group_count, size_t group_size, const slm_arg *args,
                           size_t arg_count, const slm_enqueue_params *call)
{
    const slm_launch_params launch = {.groups = {group_count},
                                      .group_size = {group_size},
                                      .args = args,
                                      .arg_count = arg_count,
                                      .wait_list = call->wait_list,
                                      .wait_count = call->wait_count,
                                      .event = call->event};
    return slm_kernel_launch(kernel, &launch);
}

// Uses the host clock, since the queue may not support profiling. The first run is a warm-up for lazy driver work.
static slm_status measure_plan(const slm_plan *plan, size_t count, cl_mem dst, cl_mem src, double *seconds)
{
    *seconds = INFINITY;
    for (int run = 0; run < TUNING_RUNS; run++) {
        slm_event_chain chain = {};
        const double start = get_monotonic_seconds();
        const slm_enqueue_params call = slm_chain_get_enqueue_params(&chain, count);
        SLM_TRY(slm_chain_finish(&chain, slm_chain_append_event(&chain, plan->launch(plan, dst, src, 0, &call))));
        const double elapsed = get_monotonic_seconds() - start;
        *seconds = run > 0 && elapsed < *seconds ? elapsed : *seconds;
    }
    return SLM_OK;
}

// The buffer is filled, since untouched pages all map to the zero page and would be read from the cache.
static slm_status create_tuning_buffer(slm_context *context, size_t bytes, cl_mem *out)
{
    bytes = size_min(size_round_up(bytes, sizeof(cl_ulong)), context->device.max_buffer_bytes);
    SLM_TRY(slm_mem_create(context, CL_MEM_READ_WRITE, bytes, nullptr, out));
    slm_event_chain chain = {};
    const cl_ulong pattern = 0x0123456789ABCDEF;
    const cl_int code = clEnqueueFillBuffer(context->queue, *out, &pattern, sizeof pattern, 0,
                                            size_round_down(bytes, sizeof pattern), SLM_CHAIN_EVENT_ARGS(&chain));
    return slm_chain_finish(&chain, slm_chain_append_event(&chain, slm_check_cl(code, "fill a buffer")));
}

// Replaces *best with the plan of another tuning config if that plan is at least 2% faster.
static slm_status tune_plan(slm_plan *best, const slm_plan *plan_template, slm_planner *planner, const void *params)
{
    const size_t step_bytes = size_max(size_max(best->dst.step_bytes, best->src.step_bytes), 1);
    const size_t max_bytes = best->context->device.max_buffer_bytes;
    const size_t count = size_min(best->default_count, size_max(size_min(TUNING_BYTES, max_bytes / 2) / step_bytes, 1));
    size_t dst_bytes = 0, src_bytes = 0;
    SLM_TRY(slm_plan_get_operand_bytes(best, count, &dst_bytes, &src_bytes));
    if (size_max(dst_bytes, src_bytes) > max_bytes)
        return slm_fail(SLM_ERR_LIMIT, "tuning needs a buffer of %zu bytes; the device's maximum buffer size is %zu",
                        size_max(dst_bytes, src_bytes), max_bytes);

    cl_mem dst = nullptr, src = nullptr;
    double best_seconds = 0;
    slm_status status = create_tuning_buffer(best->context, dst_bytes, &dst);
    if (status == SLM_OK)
        status = create_tuning_buffer(best->context, src_bytes, &src);
    if (status == SLM_OK)
        status = measure_plan(best, count, dst, src, &best_seconds);
    for (size_t tuning_config = 1; tuning_config < SLM_TUNING_CONFIG_COUNT && status == SLM_OK; tuning_config++) {
        slm_plan candidate = *plan_template;
        candidate.requested_strategy = candidate.strategy;
        double seconds = 0;
        status = build_within_limits(&candidate, planner, params, tuning_config);
        if (status == SLM_OK)
            status = measure_plan(&candidate, count, dst, src, &seconds);
        if (status == SLM_OK && seconds < 0.98 * best_seconds) {
            const slm_plan previous_best = *best;
            *best = candidate;
            candidate = previous_best;
            best_seconds = seconds;
        }
        release_kernel_and_table(&candidate);
    }
    slm_mem_release(dst);
    slm_mem_release(src);
    return status;
}

slm_status slm_plan_create_from_template(const slm_plan *plan_template, slm_planner *planner, const void *params,
                                         bool tune, slm_plan **out)
{
    slm_plan *const plan = malloc(sizeof *plan);
    if (!plan) {
        free(plan_template->dst_offsets);
        free(plan_template->factors);
        return slm_fail_out_of_memory("a plan");
    }
    *plan = *plan_template;
    slm_context_retain(plan->context);
    plan->requested_strategy = plan->strategy;
    plan->is_empty = !planner;
    if (plan->deferred_planner) {
        *out = plan;
        return SLM_OK;
    }
    slm_status status = planner ? slm_context_open(plan->context) : SLM_OK;
    if (status == SLM_OK && planner)
        status = build_within_limits(plan, planner, params, tune ? 0 : plan->context->tuning_config);
    else
        snprintf(plan->description, sizeof plan->description, "%s: nothing moves",
                 slm_strategy_name(slm_plan_strategy(plan)));
    if (status == SLM_OK && planner && tune)
        status = tune_plan(plan, plan_template, planner, params);
    if (status == SLM_OK)
        *out = plan;
    else
        slm_plan_destroy(plan);
    return status;
}

slm_status slm_plan_build_deferred(slm_plan *plan)
{
    SLM_TRY(slm_context_open(plan->context));
    if (!plan->deferred_planner)
        return SLM_OK;
    pthread_mutex_lock(&plan->context->deferred_lock);
    slm_planner *const planner = plan->deferred_planner;
    const slm_status status =
        planner ? build_within_limits(plan, planner, nullptr, plan->context->tuning_config) : SLM_OK;
    if (status == SLM_OK)
        plan->deferred_planner = nullptr;
    pthread_mutex_unlock(&plan->context->deferred_lock);
    return status;
}

void slm_plan_destroy(slm_plan *plan)
{
    if (!plan)
        return;
    release_kernel_and_table(plan);
    slm_context_destroy(plan->context);
    free(plan->dst_offsets);
    free(plan->factors);
    free(plan);
}

slm_strategy slm_plan_strategy(const slm_plan *plan)
{
    return slm_resolve_strategy(&plan->context->traits,
                                plan->deferred_planner ? plan->requested_strategy : plan->strategy);
}

const char *slm_plan_describe(const slm_plan *plan)
{
    // The description is the kernel's. Building the kernel does not change the plan's observable state.
    if (plan->deferred_planner && slm_plan_build_deferred((slm_plan *)plan) != SLM_OK)
        return "auto: runs on the host, since the kernel cannot be built";
    return plan->description;
}

const char *slm_strategy_name(slm_strategy strategy)
{
    return strategy == SLM_STRATEGY_REGISTERS ? "registers" : strategy == SLM_STRATEGY_TILES ? "tiles" : "auto";
}

slm_status slm_plan_enqueue(slm_plan *plan, cl_mem dst, cl_mem src, const slm_enqueue_params *params)
{
    SLM_REQUIRE(plan);
    SLM_TRY(slm_check_not_forked());
    slm_enqueue_params call = params ? *params : (slm_enqueue_params){};
    SLM_TRY(slm_check_wait_list(call.wait_list, call.wait_count));
    if (plan->moves_one_array && call.count > 1)
        return slm_fail(SLM_ERR_ARGUMENT, "count is %zu, but a copy or a permutation moves one array per call",
                        call.count);
    if ((call.count == 0 && call.exact_count) || plan->is_empty)
        return slm_enqueue_marker(plan->context, &call);
    if (call.count == 0)
        call.count = plan->default_count;
    SLM_REQUIRE(dst);
    SLM_REQUIRE(src);

    slm_memory_range dst_range, src_range;
    SLM_TRY(slm_plan_get_operand_bytes(plan, call.count, &dst_range.bytes, &src_range.bytes));
    SLM_TRY(slm_resolve_buffer_range(plan->context, src, "source", false, call.src_offset_bytes, src_range.bytes,
                                     &src_range));
    SLM_TRY(slm_resolve_buffer_range(plan->context, dst, "destination", true, call.dst_offset_bytes, dst_range.bytes,
                                     &dst_range));
    SLM_TRY(slm_plan_check_ranges(plan, &dst_range, &src_range));
    SLM_TRY(slm_plan_build_deferred(plan));
    return plan->launch(plan, dst, src, slm_get_range_alignment(plan->context, &dst_range), &call);
}
