// Measures device memory bandwidth with the copy baseline, by size.
#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "runtime/error.h"

static slm_status measure_copy(bench_buffers *buffers, size_t bytes)
{
    bench_t *const bench = buffers->bench;
    copy_baseline baseline = {};
    bench_candidate candidates[BASELINE_CANDIDATE_COUNT];
    slm_status status = copy_baseline_create(buffers, bytes, &baseline, candidates);
    if (status == SLM_OK)
        status = bench_measure_candidates(&bench->recorder, candidates, BASELINE_CANDIDATE_COUNT,
                                          bench_get_round_count(bench, bytes));
    if (status == SLM_OK) {
        recorder_add_size_row(&bench->recorder, bytes,
                              (double[]){copy_baseline_get_gbps(&baseline, candidates),
                                         compute_copy_gbps(bytes, candidates[BASELINE_DRIVER_COPY].seconds)},
                              (double[]){copy_baseline_find_fastest(candidates)->relative_iqr,
                                         candidates[BASELINE_DRIVER_COPY].relative_iqr});
    }
    copy_baseline_destroy(&baseline);
    return status;
}

slm_status run_memory_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {
        {"copy_gbps", "best copy", COLUMN_SPEED}, {"driver_gbps", "driver's", COLUMN_REFERENCE}, {}};
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, size_max(bench_get_max_sweep_bytes(bench), KIB(64)), &buffers);
    if (status == SLM_OK) {
        recorder_begin_table(&bench->recorder, name, "GB/s read and written by a copy in the device's memory", columns);
        recorder_set_axis(&bench->recorder, "size of the copy", true);
    }
    for (size_t bytes = KIB(64); bytes <= buffers.capacity && status == SLM_OK; bytes *= 4)
        status = measure_copy(&buffers, bytes);
    return bench_finish_table(&buffers, status);
}
