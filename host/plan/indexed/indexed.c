// Creates indexed moves, and builds their programs.
#include "plan/indexed/indexed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "plan/native/move.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/kernel.h"
#include "runtime/process.h"

void slm_indexed_configure_kernel(const slm_traits *device, const slm_indexed_params *params, size_t tuning_config,
                                  slm_kernel_config *config, const char *names[SLM_INDEXED_KERNEL_COUNT])
{
    if (params->op == SLM_SCATTER_REPLACE)
        slm_indexed_configure_copy(device, params, tuning_config, config, names);
    else
        slm_indexed_configure_reduction(device, params, tuning_config, config, names);
    config->name = names[0];
    slm_indexed_define_index_macros(params, config);
}

void slm_indexed_define_index_macros(const slm_indexed_params *params, slm_kernel_config *config)
{
    slm_kernel_config_define(config, "MASKED", params->masked);
    slm_kernel_config_define(config, "INDEX_BYTES", params->index_bytes);
    slm_kernel_config_define(config, "SIGNED_INDICES", params->signed_indices);
    slm_kernel_config_define(config, "NEGATIVE_FROM_END", params->negative_from_end);
}

static void destroy_kernels(slm_indexed_program *program)
{
    for (size_t i = 0; i < SLM_INDEXED_KERNEL_COUNT; i++) {
        slm_kernel_destroy(program->kernels[i]);
        program->kernels[i] = nullptr;
    }
}

// All kernels are built with one work-group size, the largest that every kernel supports.
static slm_status build_kernels(slm_indexed *indexed, slm_indexed_program_kind kind)
{
    slm_indexed_program *const program = &indexed->programs[kind];
    slm_indexed_planner *const planner =
        kind == SLM_VIEW_PROGRAM ? slm_indexed_configure_view : slm_indexed_configure_kernel;
    slm_traits device = indexed->context->traits;
    for (bool was_limit_reduced = true; was_limit_reduced;) {
        destroy_kernels(program);
        slm_kernel_config config;
        const char *names[SLM_INDEXED_KERNEL_COUNT] = {};
        planner(&device, &indexed->params, indexed->context->tuning_config, &config, names);
        program->strategy = config.strategy;
        program->group_size = config.group_size;
        was_limit_reduced = false;
        for (size_t i = 0; i < SLM_INDEXED_KERNEL_COUNT && !was_limit_reduced; i++) {
            if (!names[i])
                continue;
            config.name = names[i];
            SLM_TRY(slm_kernel_config_build(indexed->context, &config, &program->kernels[i]));
            was_limit_reduced = slm_reduce_group_limit(&device, &program->kernels[i], program->group_size);
        }
    }
    return SLM_OK;
}

static slm_status validate_scatter_op(const slm_indexed_params *params)
{
    if ((unsigned)params->op > SLM_SCATTER_MAX)
        return slm_fail(SLM_ERR_ARGUMENT, "op is %d, which is not a valid slm_scatter_op", (int)params->op);
    if (params->op == SLM_SCATTER_REPLACE)
        return SLM_OK;
    if (params->direction != SLM_SCATTER)
        return slm_fail(SLM_ERR_ARGUMENT, "op is %d, but direction is SLM_GATHER; only a scatter supports an op",
                        (int)params->op);
    if (params->type == SLM_UNTYPED)
        return slm_fail(SLM_ERR_ARGUMENT, "type is SLM_UNTYPED, but a scatter with an op needs a numeric type");
    if (params->type == SLM_BOOL)
        return slm_fail(SLM_ERR_ARGUMENT, "type is bool, but a scatter with an op needs an integer or floating type");
    return SLM_OK;
}

static slm_status check_row_bytes(size_t elem_bytes, size_t max_bytes)
{
    if (elem_bytes == 0 || elem_bytes > max_bytes)
        return slm_fail(elem_bytes ? SLM_ERR_LIMIT : SLM_ERR_ARGUMENT, "elem_bytes is %zu; it must be 1 to %zu",
                        elem_bytes, max_bytes);
    return SLM_OK;
}

// Validates `params` and fills in the defaults that are independent of the device.
static slm_status resolve_params(slm_indexed_params *params)
{
    SLM_TRY(slm_check_direction(params->direction));
    SLM_TRY(slm_check_strategy(params->strategy));
    params->signed_indices |= params->negative_from_end;
    params->index_bytes = params->index_bytes ? params->index_bytes : sizeof(cl_uint);
    if (size_get_lowest_bit(params->index_bytes | 8) != params->index_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "index_bytes is %zu; it must be 1, 2, 4 or 8", params->index_bytes);
    if (params->type != SLM_UNTYPED) {
        const size_t type_bytes = slm_type_bytes(params->type);
        if (type_bytes == 0)
            return slm_fail(SLM_ERR_ARGUMENT, "type is %d, which is not a valid slm_type", (int)params->type);
        params->elem_bytes = params->elem_bytes ? params->elem_bytes : type_bytes;
        if (params->elem_bytes % type_bytes != 0)
            return slm_fail(SLM_ERR_ARGUMENT, "elem_bytes is %zu, which is not a multiple of the %zu bytes of a %s",
                            params->elem_bytes, type_bytes, slm_type_name(params->type));
    }
    SLM_TRY(check_row_bytes(params->elem_bytes, SLM_MAX_ROW_BYTES));
    return validate_scatter_op(params);
}

// Resolves params->strategy, and rejects `params` if the device cannot run them.
static slm_status resolve_for_device(const slm_context *context, slm_indexed_params *params)
{
    // The CPU's reduction kernels loop over the full index list, and a work-group over all bytes of an element.
    const bool limits_loops = context->traits.quirks.limits_loop_iterations, has_op = params->op != SLM_SCATTER_REPLACE;
    params->strategy =
        has_op && limits_loops ? SLM_STRATEGY_TILES : slm_resolve_strategy(&context->traits, params->strategy);
    SLM_TRY(check_row_bytes(params->elem_bytes, limits_loops ? SLM_MAX_ELEM_BYTES : SLM_MAX_ROW_BYTES));
    if (!has_op)
        return SLM_OK;
    const char *const extensions[] = {
        params->type == SLM_DOUBLE ? "cl_khr_fp64" : nullptr,
        slm_type_bytes(params->type) == 8 && !is_serial(params->strategy) ? "cl_khr_int64_base_atomics" : nullptr};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (extensions[i] && !slm_device_has_extension(context->device.id, extensions[i]))
            return slm_fail(SLM_ERR_LIMIT, "a scatter with an op on %s needs %s, which %s lacks",
                            slm_type_name(params->type), extensions[i], context->device.name);
    return SLM_OK;
}

slm_status slm_indexed_resolve_for_device(slm_indexed *indexed)
{
    SLM_TRY(slm_context_open(indexed->context));
    if (indexed->is_resolved)
        return SLM_OK;
    pthread_mutex_lock(&indexed->context->deferred_lock);
    const slm_status status = indexed->is_resolved ? SLM_OK : resolve_for_device(indexed->context, &indexed->params);
    indexed->is_resolved = status == SLM_OK;
    pthread_mutex_unlock(&indexed->context->deferred_lock);
    return status;
}

slm_status slm_indexed_build(slm_indexed *indexed, slm_indexed_program_kind kind)
{
    SLM_TRY(slm_indexed_resolve_for_device(indexed));
    slm_indexed_program *const program = &indexed->programs[kind];
    if (program->is_built)
        return SLM_OK;
    pthread_mutex_lock(&indexed->context->deferred_lock);
    const slm_status status = program->is_built ? SLM_OK : build_kernels(indexed, kind);
    program->is_built = status == SLM_OK;
    pthread_mutex_unlock(&indexed->context->deferred_lock);
    return status;
}

slm_status slm_indexed_create(slm_context *context, const slm_indexed_params *params, slm_indexed **out)
{
    SLM_REQUIRE_CREATE(context, params, out);
    slm_indexed_params resolved = *params;
    SLM_TRY(resolve_params(&resolved));
    if (context->is_open && !slm_is_forked())
        SLM_TRY(resolve_for_device(context, &resolved));
    slm_indexed *const indexed = malloc(sizeof *indexed);
    if (!indexed)
        return slm_fail_out_of_memory("an indexed move");
    *indexed = (slm_indexed){
        .context = slm_context_retain(context), .params = resolved, .requested_strategy = params->strategy};
    const slm_status status =
        slm_runs_natively(context, params->strategy, 0) ? SLM_OK : slm_indexed_resolve_for_device(indexed);
    if (status == SLM_OK)
        *out = indexed;
    else
        slm_indexed_destroy(indexed);
    return status;
}

void slm_indexed_destroy(slm_indexed *indexed)
{
    if (!indexed)
        return;
    for (size_t i = 0; i < SLM_PROGRAM_COUNT; i++)
        destroy_kernels(&indexed->programs[i]);
    slm_context_destroy(indexed->context);
    free(indexed);
}

slm_status slm_indexed_describe_operands(const slm_indexed *indexed, const slm_indexed_problem *problem,
                                         const void *mask, slm_memory_range ranges[SLM_OPERAND_COUNT])
{
    const slm_indexed_params *const params = &indexed->params;
    if (mask && !params->masked)
        return slm_fail(SLM_ERR_ARGUMENT, "mask is not NULL, but the indexed move was created without .masked");
    const size_t *const spans = problem->spans;
    ranges[SLM_OPERAND_DST] = (slm_memory_range){.role = "destination", .bytes = spans[get_dst_array(params)]};
    ranges[SLM_OPERAND_SRC] = (slm_memory_range){.role = "source", .bytes = spans[get_src_array(params)]};
    ranges[SLM_OPERAND_INDICES] = (slm_memory_range){.role = "index", .bytes = spans[SLM_INDICES]};
    ranges[SLM_OPERAND_MASK] = (slm_memory_range){.role = "mask", .bytes = params->masked ? spans[SLM_POSITION] : 0};
    return SLM_OK;
}

slm_status slm_report_index_error(const slm_indexed_params *params, const unsigned char *stored, size_t position,
                                  size_t table_count)
{
    const uint64_t index = slm_index_load(params, stored);
    const bool negative = params->signed_indices && (int64_t)index < 0;
    return slm_fail(SLM_ERR_INDEX, "index %s%" PRIu64 " at position %zu is out of range: the table has %zu elements",
                    negative ? "-" : "", negative ? -index : index, position, table_count);
}
