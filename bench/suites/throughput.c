// Compares reshuffle plans with the copy baseline and with two hand-written kernels.
#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/shapes.h"
#include "runtime/error.h"

extern const char slm_embedded_bench_reshuffle[];

enum { PLAN, ESIMD_STYLE, LITERAL_PORT, BASELINE, CANDIDATE_COUNT = BASELINE + BASELINE_CANDIDATE_COUNT };
enum { RANDOM_SHAPE_COUNT = 16, DEFAULT_GROUP_SIZE = 256 };

// Both kernels require shape->stride work-items per chunk, and at least one full chunk in SLM.
static slm_status create_reference_kernels(const gold_shape *shape, const slm_arg *args, bench_workload *workload)
{
    slm_context *const context = workload[PLAN].buffers->bench->context;
    const slm_device_info *const device = slm_context_device(context);
    const size_t group_chunks = size_min(size_min(DEFAULT_GROUP_SIZE, device->max_group_size) / shape->stride,
                                         size_min(device->slm_bytes, KIB(32)) / gold_get_chunk_bytes(shape));
    if (group_chunks == 0)
        return SLM_OK;

    const char *const options = pool_format("-DT=%s -DLANES=%zu -DSTRIDE=%zu -DSCATTER=%d -DGROUP_CHUNKS=%zu",
                                            get_unsigned_type_name(shape->elem_bytes), shape->lanes, shape->stride,
                                            shape->scatter, group_chunks);
    const size_t chunks = workload[PLAN].count;
    const size_t groups = size_ceil_div(chunks, group_chunks);
    const slm_launch_params launches[] = {
        [ESIMD_STYLE] = {.groups = {groups},
                         .group_size = {group_chunks * shape->stride},
                         .args = args,
                         .arg_count = 3},
        [LITERAL_PORT] = {.groups = {chunks}, .group_size = {shape->stride}, .args = args, .arg_count = 2},
    };
    for (size_t i = ESIMD_STYLE; i <= LITERAL_PORT; i++) {
        workload[i] = workload[PLAN];
        workload[i].name = i == ESIMD_STYLE ? "reshuffle_esimd_style" : "reshuffle_literal_port";
        workload[i].enqueue = workload_enqueue_kernel;
        workload[i].launch = launches[i];
        const slm_kernel_params params = {
            .source = slm_embedded_bench_reshuffle, .name = workload[i].name, .options = options};
        SLM_TRY(slm_kernel_create(context, &params, &workload[i].kernel));
        if (launches[i].group_size[0] > slm_kernel_max_group_size(workload[i].kernel))
            workload[i].enqueue = nullptr;
    }
    return SLM_OK;
}

static slm_status measure_reshuffle(bench_buffers *buffers, const gold_shape *shape, size_t chunks, double *values)
{
    const cl_ulong chunk_count = chunks;
    const slm_arg args[] = {slm_arg_buffer(buffers->dst), slm_arg_buffer(buffers->src),
                            slm_arg_value(&chunk_count, sizeof chunk_count)};
    bench_workload workload[BASELINE] = {};
    bench_candidate candidates[CANDIDATE_COUNT] = {};
    copy_baseline baseline = {};

    slm_status status = plan_reshuffle_workload(buffers, shape, chunks, buffers->expected, &workload[PLAN]);
    if (status == SLM_OK)
        status = create_reference_kernels(shape, args, workload);
    if (status == SLM_OK)
        status = copy_baseline_create(buffers, workload[PLAN].bytes, &baseline, &candidates[BASELINE]);
    for (size_t i = 0; i < BASELINE; i++)
        candidates[i] =
            (bench_candidate){.run = workload[i].enqueue ? workload_time_on_device : nullptr, .workload = &workload[i]};
    if (status == SLM_OK)
        status =
            bench_measure_candidates(&buffers->bench->recorder, candidates, CANDIDATE_COUNT, buffers->bench->rounds);

    for (size_t i = 0; i < BASELINE; i++)
        values[i] = compute_copy_gbps(workload[PLAN].bytes, candidates[i].seconds);
    values[BASELINE] = copy_baseline_get_gbps(&baseline, &candidates[BASELINE]);
    values[BASELINE + 1] = values[PLAN] / values[BASELINE];
    values[BASELINE + 2] = values[PLAN] / values[ESIMD_STYLE];
    values[BASELINE + 3] = values[PLAN] / values[LITERAL_PORT];

    copy_baseline_destroy(&baseline);
    slm_kernel_destroy(workload[LITERAL_PORT].kernel);
    slm_kernel_destroy(workload[ESIMD_STYLE].kernel);
    slm_plan_destroy(workload[PLAN].plan);
    return status;
}

static slm_status run_throughput_table(bench_t *bench, const char *name, const named_shape *shapes, size_t count)
{
    static const results_column columns[] = {
        {"plan_gbps", "plan", COLUMN_SPEED},
        {"esimd_style_gbps", "ESIMD-style", COLUMN_REFERENCE},
        {"literal_port_gbps", "literal port", COLUMN_REFERENCE},
        {"copy_gbps", "copy", COLUMN_REFERENCE},
        {"plan_over_copy", "plan/copy", COLUMN_RATIO},
        {"plan_over_esimd_style", "plan/ESIMD", COLUMN_RATIO},
        {"plan_over_literal_port", "plan/literal", COLUMN_RATIO},
        {0},
    };
    const shape_table table = {"GB/s read and written, by type and lanes x stride", columns, bench->bytes,
                               measure_reshuffle};
    return run_shape_table(bench, name, &table, shapes, count);
}

slm_status run_core_suite(bench_t *bench, const char *name)
{
    named_shape few[4];
    for (size_t i = 0; i < COUNT_OF(few); i++)
        few[i] = core_shapes[2 + i * CORE_VECTOR_SHAPE_COUNT / COUNT_OF(few)];
    return bench->brief ? run_throughput_table(bench, name, few, COUNT_OF(few))
                        : run_throughput_table(bench, name, core_shapes, CORE_VECTOR_SHAPE_COUNT);
}

slm_status run_random_suite(bench_t *bench, const char *name)
{
    named_shape shapes[RANDOM_SHAPE_COUNT];
    generate_shapes(&bench->random, 1, 16, shapes, RANDOM_SHAPE_COUNT);
    return run_throughput_table(bench, name, shapes, RANDOM_SHAPE_COUNT);
}

slm_status run_wide_suite(bench_t *bench, const char *name)
{
    named_shape shapes[RANDOM_SHAPE_COUNT];
    generate_shapes(&bench->random, 17, 500000, shapes, RANDOM_SHAPE_COUNT);
    return run_throughput_table(bench, name, shapes, RANDOM_SHAPE_COUNT);
}
