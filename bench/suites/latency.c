// Measures the latency of a work-group barrier and of a kernel launch.
#include <math.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "runtime/error.h"
#include "runtime/kernel.h"

extern const char slm_embedded_bench_barrier[];

// ITERATIONS is odd, so each value ends in the neighbouring work-item, and validation detects a missing exchange.
enum { ITERATIONS = 10001, MAX_ITEMS = 1024 };

static slm_status measure_barrier(bench_buffers *buffers, slm_kernel *const *kernels, size_t items)
{
    const slm_arg args[] = {slm_arg_buffer(buffers->dst), slm_arg_uint(ITERATIONS), slm_arg_uint(0),
                            slm_arg_local(2 * items * sizeof(cl_uint))};
    const slm_launch_params launch = {.groups = {1}, .group_size = {items}, .args = args, .arg_count = COUNT_OF(args)};
    cl_uint expected[2][MAX_ITEMS];
    bench_workload workload[2];
    bench_candidate candidates[2];
    for (size_t i = 0; i < 2; i++) {
        for (size_t item = 0; item < items; item++)
            expected[i][item] = (cl_uint)((item ^ (i == 0)) + ITERATIONS);
        workload[i] = make_kernel_workload(buffers, kernels[i]->name, expected[i], items * sizeof(cl_uint), launch);
        workload[i].kernel = kernels[i];
        candidates[i] = (bench_candidate){.run = workload_time_on_device, .workload = &workload[i]};
    }
    SLM_TRY(bench_measure_candidates(&buffers->bench->recorder, candidates, 2, buffers->bench->rounds));
    const double with = 1e9 * candidates[0].seconds / (double)ITERATIONS,
                 without = 1e9 * candidates[1].seconds / (double)ITERATIONS, added = fmax(with - without, 0);
    // The absolute IQR of `added` is the sum of the absolute IQRs of `with` and `without`.
    const double iqrs[] = {candidates[0].relative_iqr, candidates[1].relative_iqr,
                           (with * candidates[0].relative_iqr + without * candidates[1].relative_iqr) / added};
    recorder_add_detailed_row(&buffers->bench->recorder, pool_format("%zu work-items", items),
                              (double[]){with, without, added}, (row_details){.relative_iqrs = iqrs});
    return SLM_OK;
}

slm_status run_barrier_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {{"with_ns", "with barrier", COLUMN_TIME},
                                             {"without_ns", "without", COLUMN_REFERENCE},
                                             {"barrier_ns", "difference", COLUMN_DETAIL},
                                             {0}};
    size_t max_items = size_min(MAX_ITEMS, slm_context_device(bench->context)->max_group_shape[0]);
    slm_kernel *kernels[2] = {};
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, MAX_ITEMS * sizeof(cl_uint), &buffers);
    for (size_t i = 0; i < 2 && status == SLM_OK; i++) {
        const slm_kernel_params params = {.source = slm_embedded_bench_barrier,
                                          .name = i ? "pass_word_without_barrier" : "pass_word_with_barrier"};
        status = slm_kernel_create(bench->context, &params, &kernels[i]);
    }
    for (size_t i = 0; i < 2 && status == SLM_OK; i++)
        max_items = size_min(max_items, slm_kernel_max_group_size(kernels[i]));
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name, "nanoseconds for one group to store a word and load one", columns);
    for (size_t items = 16; items <= max_items && status == SLM_OK; items *= 4)
        status = measure_barrier(&buffers, kernels, items);
    slm_kernel_destroy(kernels[0]);
    slm_kernel_destroy(kernels[1]);
    return bench_finish_table(&buffers, status);
}

static slm_status launch_with_libslm(const bench_workload *workload, cl_event *event)
{
    for (size_t i = 0; i < workload->count; i++)
        SLM_TRY(workload_enqueue_kernel(workload, event));
    return SLM_OK;
}

static slm_status launch_with_opencl(const bench_workload *workload, cl_event *event)
{
    const size_t one = 1;
    for (size_t i = 0; i < workload->count; i++)
        SLM_TRY(slm_check_cl(clEnqueueNDRangeKernel(workload_get_queue(workload), workload->kernel->cl, 1, nullptr,
                                                    &one, &one, 0, nullptr, event),
                             "launch"));
    return SLM_OK;
}

slm_status run_launch_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {
        {"slm_us", "libslm", COLUMN_TIME}, {"opencl_us", "bare OpenCL", COLUMN_REFERENCE}, {0}};
    bench_buffers buffers = {.bench = bench};
    bench_workload slm_workload = {
        .buffers = &buffers, .enqueue = launch_with_libslm, .launch = {.groups = {1}, .group_size = {1}}};
    slm_status status = create_copy_kernel(bench->context, "do_nothing", &slm_workload.kernel);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name, "microseconds for each empty launch, until the queue is finished",
                             columns);
    for (slm_workload.count = 1; slm_workload.count <= 100 && status == SLM_OK; slm_workload.count *= 100) {
        bench_workload bare = slm_workload;
        bare.enqueue = launch_with_opencl;
        bench_candidate candidates[] = {
            {.run = workload_time_on_host, .workload = &slm_workload},
            {.run = slm_workload.kernel->check_mode ? nullptr : workload_time_on_host, .workload = &bare}};
        status = bench_measure_candidates(&bench->recorder, candidates, COUNT_OF(candidates), 15 * bench->rounds);
        const double scale = 1e6 / (double)slm_workload.count;
        if (status == SLM_OK) {
            recorder_add_detailed_row(
                &bench->recorder, slm_workload.count == 1 ? "alone" : "100 in a row",
                (double[]){scale * candidates[0].seconds, scale * candidates[1].seconds},
                (row_details){.relative_iqrs = (double[]){candidates[0].relative_iqr, candidates[1].relative_iqr}});
        }
    }
    slm_kernel_destroy(slm_workload.kernel);
    return bench_finish_table(&buffers, status);
}
