// Decides which checks each buffer of a launch needs, and assigns shadow positions so that aliases share them.
#include "base/sizes.h"
#include "check/compile/instrumented_source.h"
#include "check/launch/global_shadow.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/memory_range.h"

enum { MIN_EPOCH_BITS = 2 };

// Divides a record's upper bits among the work-item, the epoch and the work-group. Returns false if they do not fit.
static bool choose_record_fields(slm__launch_state *state)
{
    const uint32_t items = state->group_size[0] * state->group_size[1] * state->group_size[2],
                   groups = state->groups[0] * state->groups[1] * state->groups[2];
    state->epoch_shift = SLM__RECORD_ITEM_SHIFT + (uint32_t)__builtin_ctzl(size_round_up_pow2(items));
    state->group_shift = (uint32_t)__builtin_clzl(groups);
    if (state->group_shift < state->epoch_shift + MIN_EPOCH_BITS)
        return false;
    state->max_global_epoch = (uint32_t)size_min((1UL << (state->group_shift - state->epoch_shift)) - 1, UINT32_MAX);
    return true;
}

// Reserves `bytes` positions, of which the first is congruent to `start` modulo the largest granule.
static size_t reserve_positions(slm_global_shadow *shadow, uintptr_t start, size_t bytes, size_t element_bytes)
{
    const size_t first = size_round_up(shadow->shadowed_bytes, SLM__MAX_GRANULE_BYTES) + start % SLM__MAX_GRANULE_BYTES;
    shadow->shadowed_bytes = first + bytes;
    shadow->expected_bytes += bytes * 2 * sizeof(uint64_t) / element_bytes;
    return first;
}

// Assigns positions to the written buffer `index`, and to all buffers that overlap it, directly or through others.
static void shadow_overlapping_buffers(slm_global_shadow *shadow, const slm_memory_range *ranges, size_t index)
{
    const slm_signature *const signature = &shadow->kernel->signature;
    slm__buffer_state *const buffers = shadow->state->buffers + SLM__FIRST_PARAMETER;
    uintptr_t start = ranges[index].start, end = start + ranges[index].bytes;
    size_t element_bytes = sizeof(uint32_t);
    bool is_member[SLM__MAX_PARAMETERS] = {};
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < signature->count; i++) {
            if (is_member[i] || ranges[i].root != ranges[index].root ||
                !slm_has_overlap(start, end - start, ranges[i].start, ranges[i].bytes))
                continue;
            is_member[i] = has_grown = true;
            start = size_min(start, ranges[i].start);
            end = size_max(end, ranges[i].start + ranges[i].bytes);
            element_bytes = size_min(element_bytes, size_max(slm_type_bytes(signature->parameters[i].type), 1));
        }
    }
    const size_t first = reserve_positions(shadow, start, end - start, element_bytes);
    for (size_t i = 0; i < signature->count; i++) {
        if (is_member[i]) {
            buffers[i].position = first + (ranges[i].start - start);
            buffers[i].flags |= SLM__SHADOWED;
            buffers[i].plain_bytes = 0;
        }
    }
}

// Finds the memory of the buffer argument `index`, and enables the checks that need no shadow.
static slm_status describe_argument(slm_global_shadow *shadow, const slm_arg *arg, size_t index,
                                    slm_memory_range *range)
{
    const slm_context *const context = shadow->kernel->context;
    slm__buffer_state *const buffer = &shadow->state->buffers[SLM__FIRST_PARAMETER + index];
    buffer->plain_bytes = buffer->bytes;
    if (arg->kind == SLM_ARG_SVM && buffer->bytes != SIZE_MAX)
        *range = (slm_memory_range){.start = (uintptr_t)arg->value - buffer->offset, .bytes = buffer->bytes};
    if (arg->kind != SLM_ARG_BUFFER || !arg->buffer)
        return SLM_OK;
    cl_mem_flags flags = 0;
    SLM_TRY(slm_query_buffer_range(arg->buffer, range, &flags));

    slm_initialization_map *const map = &shadow->maps[index];
    if (context->listener.find_initialization_map && context->listener.find_initialization_map(arg->buffer, map)) {
        buffer->first_bit = map->first_bit;
        buffer->plain_bytes = buffer->initialized_bytes = map->initialized_bytes;
    }
    if (!(context->disabled_checks & SLM_CHECK_ACCESS_FLAGS))
        buffer->flags =
            (flags & CL_MEM_READ_ONLY ? SLM__READ_ONLY : 0) | (flags & CL_MEM_WRITE_ONLY ? SLM__WRITE_ONLY : 0);
    if (buffer->flags & SLM__WRITE_ONLY)
        buffer->plain_bytes = 0;
    return SLM_OK;
}

slm_status slm_describe_buffers(slm_global_shadow *shadow, const slm_arg *args)
{
    const slm_kernel *const kernel = shadow->kernel;
    slm__launch_state *const state = shadow->state;
    if (!kernel->rewritten)
        return SLM_OK;
    slm_memory_range ranges[SLM__MAX_PARAMETERS];
    for (size_t i = 0; i < kernel->signature.count; i++) {
        ranges[i] = (slm_memory_range){};
        if (kernel->signature.parameters[i].kind == SLM_PARAMETER_BUFFER)
            SLM_TRY(describe_argument(shadow, &args[i], i, &ranges[i]));
    }
    if (kernel->context->disabled_checks & SLM_CHECK_GLOBAL_RACES)
        return SLM_OK;
    if (!choose_record_fields(state)) {
        state->unchecked |= SLM_UNSEEN_GLOBAL_RACES;
        return SLM_OK;
    }
    const size_t variable_bytes = kernel->rewritten->global_variable_bytes;
    state->buffers[SLM__PROGRAM_VARIABLES] = (slm__buffer_state){
        .bytes = variable_bytes, .position = reserve_positions(shadow, 0, variable_bytes, 1), .flags = SLM__SHADOWED};
    const char *const is_written = slm_find_rewritten_kernel(kernel->rewritten, kernel->name)->written_parameters;
    for (size_t i = 0; i < kernel->signature.count && is_written[i]; i++)
        if (is_written[i] == '1' && !(state->buffers[SLM__FIRST_PARAMETER + i].flags & SLM__SHADOWED))
            shadow_overlapping_buffers(shadow, ranges, i);
    return SLM_OK;
}
