// Compares the device header's operations with equivalent kernels in raw scalar OpenCL C.
#include <string.h>

#include "base/sizes.h"
#include "bench/buffers.h"
#include "bench/timing.h"
#include "runtime/context.h"
#include "runtime/error.h"

extern const char slm_embedded_bench_operations[];

enum { ITEMS = 128, WITH_HEADER = 0, RAW = 1 };

// A kernel pair (header and raw OpenCL C), and the bytes that each work-item reads and writes.
typedef struct {
    const char *family, *operation, *kernel_stem;
    size_t in_bytes, out_bytes;
} pair_row;

static const pair_row pairs[] = {
    {"access", "block", "reverse_blocks", 32, 32},
    {"access", "gather", "gather_words", 32, 32},
    {"access", "rgba", "deinterleave_pixels", 64, 64},
    {"access", "block_2d", "transpose_tiles", 64, 64},
    {"atomics", "atomic", "count_bytes_atomically", 16, 4},
    {"sync", "barrier", "reverse_words", 4, 4},
    {"registers", "permute", "swap_channels", 32, 32},
    {"registers", "to_half", "convert_to_half", 16, 16},
    {"group", "reduce", "reduce_group", 4, 4},
    {"group", "scan", "scan_group", 4, 4},
    {"group", "exchange", "stripe_words", 32, 32},
    {"sub-group", "subgroup_reduce", "reduce_subgroup", 4, 4},
    {"sub-group", "subgroup_scan", "scan_subgroup", 4, 4},
    {"sub-group", "subgroup_shuffle", "shuffle_subgroup", 4, 4},
    {"sub-group", "subgroup_ballot", "collect_ballot", 4, 4},
    {"copy", "direct_load", "sum_loaded_words", 16, 4},
    {"matrix", "matrix", "multiply_matrices", 40, 128},
    {"algorithms", "scan_vector", "scan_vector", 32, 32},
    {"algorithms", "scan_lanes", "scan_lanes", 32, 32},
    {"algorithms", "compress", "compress_vector", 32, 32},
    {"algorithms", "compact", "compact_words", 32, 32},
    {"algorithms", "sort", "sort_keys", 32, 32},
    {"algorithms", "sort_pairs", "sort_pairs", 64, 64},
    {"algorithms", "histogram", "compute_histogram", 16, 8},
};

typedef struct {
    const char *suffix, *option;
} subgroup_variant;

// The first variant is the header's default.
static const subgroup_variant variants[] = {
    {"", ""}, {", native", "-DSLM_USE_SUBGROUPS=1"}, {", portable", "-DSLM_USE_SUBGROUPS=0"}};

// On a GPU, operations that depend on sub-groups are also measured with native and portable sub-groups.
static size_t count_variants(const bench_t *bench, const pair_row *pair)
{
    const bool uses_subgroups = strstr(pair->family, "group") || !strcmp(pair->family, "algorithms");
    return uses_subgroups && bench->context->traits.runs_waves ? COUNT_OF(variants) : 1;
}

static slm_status time_kernel_pair(bench_buffers *buffers, bench_workload *workload, bench_candidate *candidates)
{
    // The raw OpenCL C kernel is the reference: its first run produces the output that both kernels must match.
    SLM_TRY(workload_enqueue_kernel(&workload[RAW], nullptr));
    SLM_TRY(bench_buffers_download(buffers, buffers->dst, buffers->expected, workload[RAW].bytes));
    return bench_measure_candidates(&buffers->bench->recorder, candidates, 2, 3 * buffers->bench->rounds);
}

static slm_status measure_operation(bench_buffers *buffers, const pair_row *pair, const subgroup_variant *variant)
{
    const size_t groups = buffers->capacity / (ITEMS * size_max(pair->in_bytes, pair->out_bytes));
    const slm_arg args[] = {slm_arg_buffer(buffers->dst), slm_arg_buffer(buffers->src)};
    const slm_launch_params launch = {
        .groups = {groups}, .group_size = {ITEMS}, .args = args, .arg_count = COUNT_OF(args)};
    const char *const options = pool_format("-DITEMS=%d %s", ITEMS, variant->option);
    bench_workload workload[2] = {};
    bench_candidate candidates[2] = {};
    slm_status status = SLM_OK;
    for (size_t i = 0; i < 2 && status == SLM_OK; i++) {
        const char *const kernel_name = pool_format("%s_%s", pair->kernel_stem, i == RAW ? "raw" : "slm");
        workload[i] =
            make_kernel_workload(buffers, kernel_name, buffers->expected, groups * ITEMS * pair->out_bytes, launch);
        candidates[i] = (bench_candidate){.run = workload_time_on_device, .workload = &workload[i]};
        const slm_kernel_params params = {
            .source = slm_embedded_bench_operations, .name = kernel_name, .options = options};
        status = slm_kernel_create(buffers->bench->context, &params, &workload[i].kernel);
    }
    if (status == SLM_OK)
        status = time_kernel_pair(buffers, workload, candidates);
    if (status == SLM_OK) {
        const double gigabytes = 1e-9 * (double)(groups * ITEMS * (pair->in_bytes + pair->out_bytes));
        const double header_seconds = candidates[WITH_HEADER].seconds, raw_seconds = candidates[RAW].seconds;
        const char *const name = pool_format("%s: %s%s", pair->family, pair->operation, variant->suffix);
        recorder_add_row(&buffers->bench->recorder, name,
                         (double[]){gigabytes / header_seconds, gigabytes / raw_seconds, raw_seconds / header_seconds});
    }
    slm_kernel_destroy(workload[WITH_HEADER].kernel);
    slm_kernel_destroy(workload[RAW].kernel);
    return status;
}

slm_status run_operations_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {{"header_gbps", "header", COLUMN_SPEED},
                                             {"plain_gbps", "plain", COLUMN_REFERENCE},
                                             {"header_over_plain", "header/plain", COLUMN_RATIO},
                                             {0}};
    // At the full size, the slowest raw OpenCL C kernels would run for minutes.
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, size_max(bench->bytes / 8, KIB(64)), &buffers);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name, "GB/s read and written, on an eighth of the size", columns);
    for (size_t i = 0; i < COUNT_OF(pairs) && status == SLM_OK; i++)
        for (size_t variant = 0; variant < count_variants(bench, &pairs[i]) && status == SLM_OK; variant++)
            status = measure_operation(&buffers, &pairs[i], &variants[variant]);
    return bench_finish_table(&buffers, status);
}
