// Runs one transpose, copy or pattern, and compares the output with the reference.
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "plan/kernel_config.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "verify/gold/pattern.h"
#include "verify/move_cases.h"

enum { GUARD_BYTES = 128 };

test_buffers test_buffers_init(verify_call call, size_t dst_bytes, size_t src_bytes)
{
    return (test_buffers){.in_start = call.src_shift,
                          .out_start = GUARD_BYTES + call.dst_shift,
                          .in_bytes = src_bytes,
                          .data_bytes = dst_bytes};
}

slm_transpose_params verify_make_transpose_params(const gold_matrices *matrices)
{
    return (slm_transpose_params){
        .elem_bytes = matrices->elem_bytes,
        .batch = matrices->batch,
        .rows = matrices->rows,
        .cols = matrices->cols,
        .src_pitch_bytes = matrices->cols * matrices->elem_bytes + matrices->src_gap_bytes,
        .dst_pitch_bytes = matrices->rows * matrices->elem_bytes + matrices->dst_gap_bytes,
    };
}

verify_outcome verify_transpose(verify_env *env, const gold_matrices *matrices, verify_call call)
{
    slm_transpose_params params = verify_make_transpose_params(matrices);
    params.strategy = call.strategy;
    params.tune = call.tune;
    test_buffers buffers = test_buffers_init(call, gold_get_dst_bytes(matrices), gold_get_src_bytes(matrices));
    slm_plan *plan = nullptr;
    slm_status status = slm_plan_transpose(env->context, &params, &plan);
    if (status == SLM_OK)
        status = test_buffers_allocate(env, &buffers);
    if (status == SLM_OK) {
        gold_transpose(matrices, buffers.gold + buffers.out_start, buffers.in + buffers.in_start);
        status = test_buffers_run_plan(env, &buffers, plan, matrices->batch, call.on_buffers);
    }
    const verify_outcome outcome = test_buffers_finish(env, &buffers, status);
    slm_plan_destroy(plan);
    return outcome;
}

slm_copy_params verify_make_copy_params(const gold_views *views)
{
    return (slm_copy_params){.elem_bytes = views->elem_bytes,
                             .rank = views->rank,
                             .shape = views->shape,
                             .src_strides_bytes = views->src_strides,
                             .dst_strides_bytes = views->dst_strides,
                             .convert = views->convert};
}

verify_outcome verify_copy(verify_env *env, const gold_views *views, verify_call call)
{
    slm_copy_params params = verify_make_copy_params(views);
    params.strategy = call.strategy;
    params.tune = call.tune;
    test_buffers buffers = test_buffers_init(call, gold_views_get_span(views, views->dst_strides),
                                             gold_views_get_span(views, views->src_strides));
    const size_t default_threshold = env->context->traits.non_temporal_threshold_bytes;
    env->context->traits.non_temporal_threshold_bytes = call.non_temporal ? 0 : default_threshold;
    slm_plan *plan = nullptr;
    slm_status status = slm_plan_copy(env->context, &params, &plan);
    if (status == SLM_OK)
        status = test_buffers_allocate(env, &buffers);
    if (status == SLM_OK) {
        if (views->convert.dst_type)
            gold_generate_values(&env->random, views->convert.src_type, buffers.in + buffers.in_start,
                                 buffers.in_bytes);
        gold_copy(views, buffers.gold + buffers.out_start, buffers.in + buffers.in_start);
        status = test_buffers_run_plan(env, &buffers, plan, 1, call.on_buffers);
    }
    const verify_outcome outcome = test_buffers_finish(env, &buffers, status);
    slm_plan_destroy(plan);
    env->context->traits.non_temporal_threshold_bytes = default_threshold;
    return outcome;
}

void verify_set_expected_element(test_buffers *buffers, int pass, size_t size, size_t dst_index, size_t src_index)
{
    const unsigned char *const element = buffers->in + buffers->in_start + src_index * size;
    if (pass == 0 || memcmp(buffers->out + buffers->out_start + dst_index * size, element, size) == 0)
        memcpy(buffers->gold + buffers->out_start + dst_index * size, element, size);
}

static size_t get_element_index(const slm_pattern *operand, size_t length, size_t i, size_t j)
{
    const gold_operand gold = {operand->offsets, operand->offsets || operand->delta ? operand->delta : length,
                               operand->wrap ? operand->wrap : SIZE_MAX};
    return gold_get_element_index(&gold, i, j);
}

bool verify_should_skip_races(verify_env *env, bool collides, size_t elem_bytes)
{
    const bool skips = collides && elem_bytes <= 8 && size_get_lowest_bit(elem_bytes) == elem_bytes &&
                       env->context->traits.quirks.reports_benign_access;
    if (skips)
        fputs("Oclgrind reports the intentional write-write races\n", env->details);
    return skips;
}

verify_outcome verify_pattern(verify_env *env, slm_pattern_params params, verify_call call)
{
    params.strategy = call.strategy;
    params.tune = call.tune;
    const size_t length = params.length, size = params.elem_bytes, moves = params.count * length;
    size_t dst_elems = 0, src_elems = 0;
    for (size_t k = 0; k < moves; k++) {
        dst_elems = size_max(dst_elems, get_element_index(&params.dst, length, k / length, k % length) + 1);
        src_elems = size_max(src_elems, get_element_index(&params.src, length, k / length, k % length) + 1);
    }
    if (verify_should_skip_races(env, dst_elems < moves, size))
        return VERIFY_SKIPPED;
    test_buffers buffers = test_buffers_init(call, dst_elems * size, src_elems * size);
    slm_plan *plan = nullptr;
    slm_status status = slm_plan_pattern(env->context, &params, &plan);
    if (status == SLM_OK)
        status = test_buffers_allocate(env, &buffers);
    if (status == SLM_OK)
        status = test_buffers_run_plan(env, &buffers, plan, params.count, call.on_buffers);
    if (status == SLM_OK)
        status = test_buffers_download(env, &buffers);
    for (size_t k = 0; k < 2 * moves && status == SLM_OK; k++)
        verify_set_expected_element(&buffers, k >= moves, size,
                                    get_element_index(&params.dst, length, k % moves / length, k % length),
                                    get_element_index(&params.src, length, k % moves / length, k % length));
    slm_plan_destroy(plan);
    return test_buffers_finish(env, &buffers, status);
}
