// Compares a reshuffle and a transpose with the copy baseline, at sizes from 4 KiB upward.
#include <stdlib.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/shapes.h"
#include "runtime/error.h"
#include "support/scalar.h"

enum { RESHUFFLE, TRANSPOSE, BASELINE, CANDIDATE_COUNT = BASELINE + BASELINE_CANDIDATE_COUNT };

static slm_status measure_size(bench_buffers *buffers, const gold_shape *shape, size_t bytes, unsigned char *transposed)
{
    bench_t *const bench = buffers->bench;
    size_t extent = 1;
    while (4 * extent * extent * sizeof(float) <= bytes)
        extent *= 2;
    const gold_matrices matrix = {.elem_bytes = sizeof(float), .batch = 1, .rows = extent, .cols = extent};

    bench_workload workload[BASELINE] = {};
    bench_candidate candidates[CANDIDATE_COUNT] = {{.run = workload_time_on_host, .workload = &workload[RESHUFFLE]},
                                                   {.run = workload_time_on_host, .workload = &workload[TRANSPOSE]}};
    copy_baseline baseline = {};
    slm_status status = plan_reshuffle_workload(buffers, shape, size_max(bytes / gold_get_chunk_bytes(shape), 1),
                                                buffers->expected, &workload[RESHUFFLE]);
    if (status == SLM_OK)
        status = plan_transpose_workload(buffers, &matrix, transposed, &workload[TRANSPOSE]);
    workload[TRANSPOSE].name = "the transpose";
    if (status == SLM_OK)
        status = copy_baseline_create(buffers, bytes, &baseline, &candidates[BASELINE]);
    // All candidates use the host clock, because the device clock excludes most of a small call's overhead.
    for (size_t i = BASELINE; i < CANDIDATE_COUNT; i++)
        candidates[i].run = candidates[i].run ? workload_time_on_host : nullptr;
    if (status == SLM_OK)
        status = bench_measure_candidates(&bench->recorder, candidates, CANDIDATE_COUNT,
                                          bench_get_round_count(bench, bytes));
    if (status == SLM_OK) {
        const double reshuffle = compute_copy_gbps(workload[RESHUFFLE].bytes, candidates[RESHUFFLE].seconds),
                     transpose = compute_copy_gbps(bytes, candidates[TRANSPOSE].seconds),
                     copy = copy_baseline_get_gbps(&baseline, &candidates[BASELINE]);
        recorder_add_size_row(&bench->recorder, bytes,
                              (double[]){reshuffle, transpose, copy, reshuffle / copy, transpose / copy}, nullptr);
    }
    copy_baseline_destroy(&baseline);
    slm_plan_destroy(workload[TRANSPOSE].plan);
    slm_plan_destroy(workload[RESHUFFLE].plan);
    return status;
}

slm_status run_sizes_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {{"reshuffle_gbps", "reshuffle", COLUMN_SPEED},
                                             {"transpose_gbps", "transpose", COLUMN_SPEED},
                                             {"copy_gbps", "copy", COLUMN_REFERENCE},
                                             {"reshuffle_over_copy", "resh./copy", COLUMN_RATIO},
                                             {"transpose_over_copy", "transp./copy", COLUMN_RATIO},
                                             {0}};
    const named_shape named = bench->shape.type ? bench->shape : (named_shape){"float", 16, 3};
    const gold_shape shape = {
        .elem_bytes = scalar_find_type(named.type)->bytes, .lanes = named.lanes, .stride = named.stride};
    const size_t max_bytes = size_max(bench->bytes, KIB(4));
    const char *const title =
        pool_format("GB/s read and written by a gather of %s %zux%zu, and a square float transpose", named.type,
                    named.lanes, named.stride);

    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, size_max(max_bytes, gold_get_chunk_bytes(&shape)), &buffers);
    unsigned char *const transposed = status == SLM_OK ? malloc(max_bytes) : nullptr;
    if (status == SLM_OK && !transposed)
        status = slm_fail_out_of_memory("the reference transpose");
    if (status == SLM_OK) {
        recorder_begin_table(&bench->recorder, name, title, columns);
        recorder_set_axis(&bench->recorder, "bytes", true);
    }
    for (size_t bytes = KIB(4); bytes <= max_bytes && status == SLM_OK; bytes *= 4)
        status = measure_size(&buffers, &shape, bytes, transposed);
    free(transposed);
    return bench_finish_table(&buffers, status);
}
