// Compares pattern plans with the copy baseline.
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "bench/copy_baseline.h"

// Skipped source bytes count as traffic too, because memory is transferred in full cache lines.
static slm_status measure_pattern(bench_buffers *buffers, const char *name, slm_pattern_params params)
{
    const size_t size = params.elem_bytes, reach = 1024;
    params.count = (buffers->capacity / size - reach) / size_max(params.src.delta, params.length);
    params.strategy = buffers->bench->strategy;
    params.tune = buffers->bench->tune;
    for (size_t i = 0; i < params.count; i++)
        for (size_t j = 0; j < params.length; j++)
            memcpy(buffers->expected + (i * params.length + j) * size,
                   buffers->input + (i * params.src.delta + params.src.offsets[j]) * size, size);
    bench_workload workload =
        make_plan_workload(buffers, "the plan", buffers->expected, params.count * params.length * size, params.count);
    SLM_TRY(slm_plan_pattern(buffers->bench->context, &params, &workload.plan));
    bench_candidate candidates[1 + BASELINE_CANDIDATE_COUNT];
    double values[3];
    const slm_status status = measure_against_baseline(
        &workload, workload.bytes + params.count * params.src.delta * size, candidates, COUNT_OF(candidates), values);
    slm_plan_destroy(workload.plan);
    if (status == SLM_OK)
        recorder_add_row(&buffers->bench->recorder, name, values);
    return status;
}

slm_status run_pattern_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {BASELINE_COLUMNS, {0}};
    static const size_t bgr[] = {2, 1, 0}, bgra[] = {2, 1, 0, 3}, first[] = {0}, fields[] = {0, 5, 3},
                        stencil[] = {0, 499, 500, 501, 1000};
    static const struct {
        const char *name;
        slm_pattern_params params;
    } rows[] = {
        {"RGBA to BGR, 1B", {1, 3, .src = {bgr, 4, 0, false}}},
        {"RGB to BGR, 1B", {1, 3, .src = {bgr, 3, 0, false}}},
        {"RGBA to BGRA, 1B", {1, 4, .src = {bgra, 4, 0, false}}},
        {"left of stereo, 2B", {2, 1, .src = {first, 2, 0, false}}},
        {"3 fields of 7, 4B", {4, 3, .src = {fields, 7, 0, false}}},
        {"5-point stencil, 8B", {8, 5, .src = {stencil, 1, 0, false}}},
    };
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, size_max(bench->bytes, KIB(16)), &buffers);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name, "GB/s of the source passed over and the output written", columns);
    for (size_t i = 0; i < COUNT_OF(rows) && status == SLM_OK; i++)
        status = measure_pattern(&buffers, rows[i].name, rows[i].params);
    return bench_finish_table(&buffers, status);
}
