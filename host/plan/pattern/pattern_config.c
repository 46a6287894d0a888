#include "plan/pattern/pattern_config.h"

#include <stdio.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/pattern/pattern_operand.h"
#include "plan/steps.h"

extern const char slm_embedded_plan_pattern[], slm_embedded_plan_pattern_long[], slm_embedded_plan_pattern_literal[];

enum { MAX_STEP_BYTES = 256, MAX_WINDOW_BYTES = 256, SERIAL_SEGMENT_UNITS = 1024, SEGMENT_UNITS_PER_WORK_ITEM = 4 };

size_t slm_pattern_get_segment_length(size_t length, size_t elem_bytes, slm_strategy strategy, size_t group_size)
{
    if (!is_long_pattern(length))
        return length;
    const size_t units = is_serial(strategy) ? SERIAL_SEGMENT_UNITS : SEGMENT_UNITS_PER_WORK_ITEM * group_size;
    return size_max(units / (elem_bytes / size_get_lowest_bit(elem_bytes | 8)), 1);
}

// Vectorized steps need a contiguous destination. On a GPU they are faster only for elements smaller than a word.
static void define_step_macros(const slm_pattern_params *params, size_t tuning_config, slm_kernel_config *config)
{
    const size_t elem_bytes = params->elem_bytes, repetition_bytes = params->length * elem_bytes,
                 unit = size_get_lowest_bit(elem_bytes | 8);
    const slm_extent dst = slm_operand_get_extent(&params->dst, params->length, elem_bytes),
                     src = slm_operand_get_extent(&params->src, params->length, elem_bytes);
    const bool serial = is_serial(config->strategy);
    const size_t vector_bytes = get_vector_bytes(config->strategy);
    size_t step = slm_move_get_step_size(
        repetition_bytes, serial ? vector_bytes << (tuning_config + 1) % 3 : vector_bytes, config->strategy);
    size_t window_bytes = size_round_up((step - 1) * src.step_bytes + src.span_bytes, vector_bytes);
    if (window_bytes > MAX_WINDOW_BYTES || unit >= (serial ? 8 : 4) || src.step_bytes == 0)
        window_bytes = 0;
    if (dst.has_gaps || dst.wrap || src.wrap || step * repetition_bytes > MAX_STEP_BYTES || (!serial && !window_bytes))
        step = 0;
    slm_kernel_config_define(config, "STEP", step);
    slm_kernel_config_define(config, "WINDOW_UNITS", window_bytes / unit);
}

static slm_status define_operand_macros(const slm_pattern_params *params, slm_operand role, slm_kernel_config *config)
{
    static const char *const names[][6] = {
        [SLM_SRC] = {"SRC_DELTA", "SRC_WRAP", "SRC_SLM_BYTES", "SRC_IS_CONSECUTIVE", "SRC_REPEATS", "SRC_PATTERN"},
        [SLM_DST] = {"DST_DELTA", "DST_WRAP", "DST_SLM_BYTES", "DST_IS_CONSECUTIVE", "DST_REPEATS", "DST_PATTERN"}};
    const slm_pattern *const operand = role == SLM_DST ? &params->dst : &params->src;
    const size_t length = params->length;
    const slm_extent extent = slm_operand_get_extent(operand, length, params->elem_bytes);
    bool has_duplicates = false;
    if (params->literal && !is_long_pattern(length))
        SLM_TRY(slm_operand_has_duplicates(operand, length, 0, &has_duplicates));
    const size_t values[] = {get_operand_delta(operand, length), operand->wrap,
                             slm_operand_get_slm_bytes(operand, &extent), slm_operand_is_consecutive(operand, length),
                             has_duplicates};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        slm_kernel_config_define(config, names[role][i], values[i]);
    config->slm_bytes += slm_operand_get_slm_bytes(operand, &extent);
    if (!is_long_pattern(length)) {
        config->list_defines[role].name = names[role][COUNT_OF(values)];
        config->list_defines[role].values = operand->offsets;
        config->list_defines[role].count = length;
    }
    return SLM_OK;
}

// The table has the source's offsets and then the destination's, omitting consecutive offsets. Table reads add memory
// traffic, so an entry has 4 bytes if all offsets fit.
static slm_status create_offset_table(const slm_pattern_params *params, slm_kernel_config *config)
{
    const size_t length = params->length;
    const slm_pattern *const operands[] = {&params->src, &params->dst};
    const size_t *lists[COUNT_OF(operands)];
    size_t list_count = 0, max_offset = 0;
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        max_offset = size_max(max_offset, slm_operand_get_max_offset(operands[i], length));
        if (!slm_operand_is_consecutive(operands[i], length))
            lists[list_count++] = operands[i]->offsets;
    }
    const size_t offset_bytes = max_offset > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    slm_kernel_config_define(config, "OFFSET_BYTES", offset_bytes);
    if (list_count == 0)
        return SLM_OK;
    SLM_TRY(slm_kernel_config_allocate_table(config, list_count * length * offset_bytes));
    for (size_t i = 0; i < list_count; i++) {
        for (size_t j = 0; j < length; j++) {
            if (offset_bytes == sizeof(uint32_t))
                ((uint32_t *)config->table)[i * length + j] = (uint32_t)lists[i][j];
            else
                ((uint64_t *)config->table)[i * length + j] = lists[i][j];
        }
    }
    return SLM_OK;
}

slm_status slm_pattern_configure_kernel(const slm_traits *device, const slm_pattern_params *params, bool may_collide,
                                        size_t tuning_config, slm_kernel_config *config)
{
    const bool is_long = is_long_pattern(params->length);
    *config = (slm_kernel_config){.source = params->literal ? slm_embedded_plan_pattern_literal
                                            : is_long       ? slm_embedded_plan_pattern_long
                                                            : slm_embedded_plan_pattern,
                                  .name = "pattern"};
    snprintf(config->summary, sizeof config->summary, "a pattern of %zu elements%s", params->length,
             is_long ? " in segments" : "");
    slm_move_configure_kernel(device, params->strategy, tuning_config, params->elem_bytes, may_collide, config);
    slm_kernel_config_define(config, "LENGTH", params->length);
    slm_kernel_config_define(
        config, "SEGMENT_LENGTH",
        slm_pattern_get_segment_length(params->length, params->elem_bytes, config->strategy, config->group_size));
    if (params->literal)
        slm_kernel_config_define(config, "ATOMIC_WRITES", params->atomic_writes);
    else if (!is_long)
        define_step_macros(params, tuning_config, config);
    if (params->literal && is_serial(config->strategy)) {
        // Only the source is prefetched: prefetching a scatter's destination has no consistent benefit.
        const slm_prefetch_plan plan = slm_operand_plan_prefetches(&params->src, params->length, params->elem_bytes);
        slm_kernel_config_define(config, "PREFETCH_MASK", plan.offset_mask);
        slm_kernel_config_define(config, "PREFETCH_DISTANCE", plan.distance);
    }
    SLM_TRY(define_operand_macros(params, SLM_SRC, config));
    SLM_TRY(define_operand_macros(params, SLM_DST, config));
    if (is_long)
        return create_offset_table(params, config);
    slm_kernel_config_define(config, "OFFSET_BYTES", 0);
    return SLM_OK;
}
