#include "bench/copy_baseline.h"

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"

extern const char slm_embedded_bench_copy[];

slm_status create_copy_kernel(slm_context *context, const char *name, slm_kernel **out)
{
    const slm_kernel_params params = {
        .source = slm_embedded_bench_copy, .name = name, .options = pool_format("-DWITH_%s", name)};
    return slm_kernel_create(context, &params, out);
}

slm_status copy_baseline_create(bench_buffers *buffers, size_t bytes, copy_baseline *baseline,
                                bench_candidate *candidates)
{
    const slm_device_info *const device = slm_context_device(buffers->bench->context);
    const bool cpu = !buffers->bench->context->traits.runs_waves;
    bytes = size_max(size_round_down(bytes, 16), 16);
    const size_t partition_size =
        size_round_up(size_min(size_max(bytes / (4 * device->compute_units), KIB(64)), MIB(1)), KIB(4));
    *baseline = (copy_baseline){.bytes = bytes, .partition_size = partition_size, .non_temporal = {true, false}};
    SLM_TRY(create_copy_kernel(buffers->bench->context, cpu ? "copy_lines" : "copy_coalesced", &baseline->kernel));

    const size_t group_size = cpu ? 1 : size_min(256, slm_kernel_max_group_size(baseline->kernel));
    for (size_t i = 0; i < BASELINE_CANDIDATE_COUNT; i++) {
        baseline->workloads[i] = (bench_workload){
            .name = "the copy", .buffers = buffers, .expected = buffers->input + buffers->src_start, .bytes = bytes};
        candidates[i] = (bench_candidate){.run = buffers->wraps ? workload_time_on_host : workload_time_on_device,
                                          .workload = &baseline->workloads[i]};
    }
    for (size_t i = 0; i < COUNT_OF(baseline->non_temporal); i++) {
        slm_arg *const args = baseline->args[i];
        args[0] = slm_arg_buffer(buffers->dst);
        args[1] = slm_arg_buffer(buffers->src);
        args[2] = slm_arg_value(&baseline->bytes, sizeof baseline->bytes);
        args[3] = slm_arg_value(&baseline->partition_size, sizeof baseline->partition_size);
        args[4] = slm_arg_value(&baseline->non_temporal[i], sizeof(cl_uint));
        baseline->workloads[i].enqueue = workload_enqueue_kernel;
        baseline->workloads[i].kernel = baseline->kernel;
        baseline->workloads[i].launch = (slm_launch_params){
            .groups = {size_ceil_div(bytes, cpu ? partition_size : 16 * group_size)},
            .group_size = {group_size},
            .args = args,
            .arg_count = cpu ? 5 : 3,
        };
    }
    // Cached stores can be faster than non-temporal stores only if the data fits in the cache.
    if (!cpu || bytes > device->cache_bytes)
        candidates[1].run = nullptr;
    baseline->workloads[BASELINE_DRIVER_COPY].enqueue = workload_enqueue_copy;
    return SLM_OK;
}

void copy_baseline_destroy(copy_baseline *baseline)
{
    slm_kernel_destroy(baseline->kernel);
}

const bench_candidate *copy_baseline_find_fastest(const bench_candidate *candidates)
{
    const bench_candidate *best = candidates;
    for (size_t i = 1; i < BASELINE_CANDIDATE_COUNT; i++)
        if (candidates[i].seconds < best->seconds)
            best = &candidates[i];
    return best;
}

double copy_baseline_get_gbps(const copy_baseline *baseline, const bench_candidate *candidates)
{
    return compute_copy_gbps(baseline->bytes, copy_baseline_find_fastest(candidates)->seconds);
}

slm_status measure_against_baseline(bench_workload *plan, size_t traffic, bench_candidate *candidates, size_t count,
                                    double *values)
{
    copy_baseline baseline = {};
    candidates[0] = (bench_candidate){.run = plan->buffers->wraps ? workload_time_on_memory : workload_time_on_device,
                                      .workload = plan};
    slm_status status = copy_baseline_create(plan->buffers, traffic / 2, &baseline, &candidates[1]);
    if (status == SLM_OK)
        status =
            bench_measure_candidates(&plan->buffers->bench->recorder, candidates, count, plan->buffers->bench->rounds);
    values[0] = compute_copy_gbps(traffic / 2, candidates[0].seconds);
    values[1] = copy_baseline_get_gbps(&baseline, &candidates[1]);
    values[2] = values[0] / values[1];
    copy_baseline_destroy(&baseline);
    return status;
}
