// Times sample moves with every applicable method and tuning config, relative to the copy baseline. The results show
// whether the planner selects the fastest method and config for the device.
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/suites/indexed.h"
#include "bench/views.h"
#include "plan/plan.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "verify/move_cases.h"

// plan_gbps is the speed with tuning config 0, the default.
static const results_column columns[] = {{"plan_gbps", "plan", COLUMN_SPEED},
                                         {"copy_gbps", "copy", COLUMN_REFERENCE},
                                         {"geometry_0_over_copy", "usual/copy", COLUMN_DETAIL},
                                         {"geometry_1_over_copy", "1/copy", COLUMN_DETAIL},
                                         {"geometry_2_over_copy", "2/copy", COLUMN_DETAIL},
                                         {"geometry_3_over_copy", "3/copy", COLUMN_DETAIL},
                                         {"geometry_4_over_copy", "4/copy", COLUMN_DETAIL},
                                         {}};
static_assert(COUNT_OF(columns) == SLM_TUNING_CONFIG_COUNT + 3);

// `workloads` has one entry for each tuning config. Releases `attributes`, which may be NULL.
static slm_status measure_tuning_configs(bench_buffers *buffers, const char *name, bench_workload *workloads,
                                         json_t *attributes)
{
    bench_candidate candidates[SLM_TUNING_CONFIG_COUNT + BASELINE_CANDIDATE_COUNT];
    for (size_t i = 0; i < SLM_TUNING_CONFIG_COUNT; i++)
        candidates[i] = (bench_candidate){.run = workload_time_on_device, .workload = &workloads[i]};
    bench_candidate *const copies = candidates + SLM_TUNING_CONFIG_COUNT;
    copy_baseline baseline = {};
    slm_status status = copy_baseline_create(buffers, workloads->bytes, &baseline, copies);
    if (status == SLM_OK)
        status = bench_measure_candidates(&buffers->bench->recorder, candidates, COUNT_OF(candidates),
                                          buffers->bench->rounds);
    if (status == SLM_OK) {
        double values[2 + SLM_TUNING_CONFIG_COUNT] = {compute_copy_gbps(workloads->bytes, candidates->seconds),
                                                      copy_baseline_get_gbps(&baseline, copies)};
        for (size_t i = 0; i < SLM_TUNING_CONFIG_COUNT; i++)
            values[2 + i] = compute_copy_gbps(workloads->bytes, candidates[i].seconds) / values[1];
        recorder_add_detailed_row(&buffers->bench->recorder, name, values,
                                  (row_details){.attributes = json_incref(attributes)});
    }
    json_decref(attributes);
    copy_baseline_destroy(&baseline);
    return status;
}

static slm_status measure_method(bench_buffers *buffers, const named_views *row, const slm_copy_params *params,
                                 const slm_method *method, bool is_default)
{
    slm_context *const context = buffers->bench->context;
    const char *const name = pool_format("%s: %s%s", row->name, method->name, is_default ? "*" : "");
    bench_workload workloads[SLM_TUNING_CONFIG_COUNT] = {};
    slm_status status = SLM_OK;
    bool applies = true;
    context->preferred_method = method;
    for (size_t i = 0; i < SLM_TUNING_CONFIG_COUNT && applies && status == SLM_OK; i++) {
        workloads[i] = make_plan_workload(buffers, name, buffers->expected, gold_views_get_bytes(&row->views), 0);
        context->tuning_config = i;
        status = slm_plan_copy(context, params, &workloads[i].plan);
        applies = status == SLM_OK && workloads[i].plan->strided.method == method;
    }
    context->preferred_method = nullptr;
    context->tuning_config = 0;
    if (applies)
        status = measure_tuning_configs(buffers, name, workloads, nullptr);
    for (size_t i = 0; i < SLM_TUNING_CONFIG_COUNT; i++)
        slm_plan_destroy(workloads[i].plan);
    return status;
}

static slm_status measure_views(bench_buffers *buffers, const named_views *row)
{
    slm_copy_params params = verify_make_copy_params(&row->views);
    params.strategy = buffers->bench->strategy;
    slm_plan *plan = nullptr;
    SLM_TRY(slm_plan_copy(buffers->bench->context, &params, &plan));
    const slm_method *const default_method = plan->strided.method;
    slm_plan_destroy(plan);
    gold_copy(&row->views, buffers->expected, buffers->input);
    for (size_t i = 0; slm_method_get(i); i++)
        SLM_TRY(measure_method(buffers, row, &params, slm_method_get(i), slm_method_get(i) == default_method));
    return SLM_OK;
}

// The indices form a permutation, so the result of a scatter is deterministic.
static slm_status prepare_move(bench_buffers *buffers, const slm_indexed_params *params, bench_move *move)
{
    const size_t count = move->call.count, size = params->elem_bytes;
    for (size_t i = 0; i < count; i++) {
        const size_t other = gold_generate_in_range(&buffers->bench->random, 0, i);
        move->indices[i] = move->indices[other];
        move->indices[other] = (cl_uint)i;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t index = move->indices[i];
        const bool gathers = params->direction == SLM_GATHER;
        memcpy(buffers->expected + (gathers ? i : index) * size, buffers->input + (gathers ? index : i) * size, size);
    }
    // In a validated run, the destination is initialized with BENCH_POISON before the addition.
    for (size_t i = 0; params->op == SLM_SCATTER_ADD && i < count * size / sizeof(cl_uint); i++)
        ((cl_uint *)buffers->expected)[i] += BENCH_POISON * 0x01010101U;
    move->call.table_count = count;
    return bench_buffers_upload(buffers, move->call.indices, move->indices, count * sizeof(cl_uint));
}

static slm_status measure_move(bench_buffers *buffers, const char *operation_name, slm_indexed_params params)
{
    slm_context *const context = buffers->bench->context;
    const size_t count = size_min(size_max(buffers->bench->bytes / params.elem_bytes, 1), CL_INT_MAX);
    bench_move moves[SLM_TUNING_CONFIG_COUNT] = {};
    bench_workload workloads[SLM_TUNING_CONFIG_COUNT];
    slm_status status = bench_move_allocate(buffers, count, moves);
    if (status == SLM_OK)
        status = prepare_move(buffers, &params, moves);
    params.strategy = buffers->bench->strategy;
    for (size_t i = 0; i < SLM_TUNING_CONFIG_COUNT && status == SLM_OK; i++) {
        moves[i].call = moves->call;
        workloads[i] = bench_move_make_workload(buffers, &moves[i], count * params.elem_bytes);
        context->tuning_config = i;
        status = slm_indexed_create(context, &params, &moves[i].indexed);
    }
    context->tuning_config = 0;
    const char *const name = pool_format("%zuB random %s", params.elem_bytes, operation_name);
    if (status == SLM_OK)
        status = measure_tuning_configs(buffers, name, workloads,
                                        params.direction == SLM_GATHER ? bench_describe_gather(moves, params.elem_bytes)
                                                                       : nullptr);
    for (size_t i = 0; i < SLM_TUNING_CONFIG_COUNT; i++)
        slm_indexed_destroy(moves[i].indexed);
    bench_move_free(moves);
    return status;
}

enum {
    SAMPLED_RESHUFFLES = 3,
    SAMPLED_OF_FAMILY = 3,
    SAMPLES = SAMPLED_RESHUFFLES + VIEW_FAMILY_COUNT * SAMPLED_OF_FAMILY
};

static named_views make_sample_views(bench_t *bench, size_t index)
{
    static const struct {
        size_t elem_bytes, lanes, stride;
    } reshuffles[SAMPLED_RESHUFFLES] = {{1, 16, 3}, {2, 8, 8}, {4, 16, 5}};
    const size_t requested_bytes = bench->matrix.elem_bytes,
                 bytes = size_max(bench->bytes, 4 * size_max(requested_bytes, 8));
    if (index >= SAMPLED_RESHUFFLES) {
        const view_family *const family = &view_families[(index - SAMPLED_RESHUFFLES) / SAMPLED_OF_FAMILY];
        const size_t part = (index - SAMPLED_RESHUFFLES) % SAMPLED_OF_FAMILY;
        return family->make((2 * part + 1) * family->count / (2UL * SAMPLED_OF_FAMILY), bytes, requested_bytes,
                            &bench->random);
    }
    auto const shape = reshuffles[index];
    const size_t elem_bytes = requested_bytes ? requested_bytes : shape.elem_bytes;
    const size_t chunks = size_ceil_div(bytes, elem_bytes * shape.lanes * shape.stride);
    named_views result = {.views = gold_make_permutation(elem_bytes, 3, (size_t[]){chunks, shape.lanes, shape.stride},
                                                         (size_t[]){0, 2, 1})};
    snprintf(result.name, sizeof result.name, "%zuB reshuffle %zux%zu", elem_bytes, shape.lanes, shape.stride);
    return result;
}

static slm_status measure_samples(bench_buffers *buffers, const named_views *rows)
{
    for (size_t i = 0; i < SAMPLES; i++)
        SLM_TRY(measure_views(buffers, &rows[i]));
    for (size_t bytes = 4; bytes <= 256; bytes *= 64) {
        SLM_TRY(measure_move(buffers, "gather", (slm_indexed_params){.direction = SLM_GATHER, .elem_bytes = bytes}));
        SLM_TRY(measure_move(buffers, "scatter", (slm_indexed_params){.direction = SLM_SCATTER, .elem_bytes = bytes}));
        SLM_TRY(
            measure_move(buffers, "scatter-add",
                         (slm_indexed_params){
                             .direction = SLM_SCATTER, .elem_bytes = bytes, .op = SLM_SCATTER_ADD, .type = SLM_UINT}));
    }
    return SLM_OK;
}

slm_status run_methods_suite(bench_t *bench, const char *name)
{
    named_views rows[SAMPLES];
    size_t bytes = size_max(bench->bytes, KIB(1));
    for (size_t i = 0; i < SAMPLES; i++) {
        rows[i] = make_sample_views(bench, i);
        bytes = size_max(bytes, get_max_view_span(&rows[i].views));
    }
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, bytes, &buffers);
    if (status == SLM_OK) {
        recorder_begin_table(&bench->recorder, name,
                             "GB/s read and written, and each geometry's share of the copy; * is the planner's choice",
                             columns);
        status = measure_samples(&buffers, rows);
    }
    return bench_finish_table(&buffers, status);
}
