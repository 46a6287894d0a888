// Measures fixed overheads: a small call relative to an empty launch, and planning relative to a trivial build.
#include <inttypes.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/shapes.h"
#include "runtime/error.h"

enum { RANDOM_SHAPE_COUNT = 8, SMALL_ROUNDS = 1001 };

static slm_status measure_small_call(bench_buffers *buffers, const gold_shape *shape, size_t chunks, double *values)
{
    bench_workload plan = {};
    bench_workload empty = {
        .buffers = buffers, .enqueue = workload_enqueue_kernel, .launch = {.groups = {1}, .group_size = {1}}};
    bench_candidate candidates[] = {
        {.run = workload_time_on_host, .workload = &empty},
        {.run = workload_time_on_host, .workload = &plan},
        {.run = workload_time_on_memory, .workload = &plan},
    };
    slm_status status = plan_reshuffle_workload(buffers, shape, chunks, buffers->expected, &plan);
    if (status == SLM_OK)
        status = create_copy_kernel(buffers->bench->context, "do_nothing", &empty.kernel);
    if (status == SLM_OK)
        status = bench_measure_candidates(&buffers->bench->recorder, candidates, COUNT_OF(candidates), SMALL_ROUNDS);
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        values[i] = candidates[i].seconds * 1e6;
    values[3] = values[1] / values[0];
    values[4] = values[2] / values[0];
    slm_kernel_destroy(empty.kernel);
    slm_plan_destroy(plan.plan);
    return status;
}

slm_status run_small_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {
        {"empty_launch_us", "empty launch", COLUMN_REFERENCE},
        {"enqueue_us", "enqueue", COLUMN_TIME},
        {"run_us", "run", COLUMN_TIME},
        {"enqueue_over_empty", "enq./empty", COLUMN_RATIO},
        {"run_over_empty", "run/empty", COLUMN_RATIO},
        {0},
    };
    named_shape shapes[RANDOM_SHAPE_COUNT];
    generate_shapes(&bench->random, 1, 8, shapes, RANDOM_SHAPE_COUNT);
    const shape_table table = {"microseconds until 4 KiB are moved", columns, KIB(4), measure_small_call};
    return run_shape_table(bench, name, &table, shapes, RANDOM_SHAPE_COUNT);
}

#define TRIVIAL_KERNEL "kernel void store_value(global ulong *out) { *out = VALUE; }"

typedef struct {
    bench_buffers *buffers;
    const char *source;
    bool launch;
} build_workload;

// Each build defines a different VALUE, so that the program always misses the driver's disk cache.
static slm_status time_build(void *workload, bool check, double *seconds)
{
    const build_workload *const build = workload;
    const uint64_t value = (uint64_t)(get_monotonic_seconds() * 1e9);
    const char *const options = pool_format("-DVALUE=%" PRIu64 "UL", value);
    const slm_kernel_params params = {.source = build->source, .name = "store_value", .options = options};
    const slm_arg out = slm_arg_buffer(build->buffers->dst);
    const slm_launch_params launch = {.groups = {1}, .group_size = {1}, .args = &out, .arg_count = 1};
    bench_workload run = make_kernel_workload(build->buffers, "the trivial program", &value, sizeof value, launch);
    const double start = get_monotonic_seconds();
    slm_status status = slm_kernel_create(build->buffers->bench->context, &params, &run.kernel);
    *seconds = get_monotonic_seconds() - start;
    double launch_seconds = 0;
    if (status == SLM_OK && (build->launch || check))
        status = workload_time_on_host(&run, check, &launch_seconds);
    *seconds += build->launch ? launch_seconds : 0;
    slm_kernel_destroy(run.kernel);
    return status;
}

static slm_status time_trivial_program(bench_buffers *buffers, double *seconds)
{
    return time_build(&(build_workload){buffers, TRIVIAL_KERNEL, true}, true, seconds);
}

// Each shape is timed only once, because a second plan would hit the program cache.
static slm_status measure_planning(bench_buffers *buffers, const gold_shape *shape, size_t chunks, double *values)
{
    double trivial = 0, ignored = 0;
    SLM_TRY(time_trivial_program(buffers, &trivial));
    bench_workload workload;
    const double start = get_monotonic_seconds();
    slm_status status = plan_reshuffle_workload(buffers, shape, chunks, buffers->expected, &workload);
    if (status == SLM_OK)
        status = workload_time_on_host(&workload, true, &ignored);
    values[0] = trivial * 1e3;
    values[1] = (get_monotonic_seconds() - start) * 1e3;
    values[2] = values[1] / values[0];
    slm_plan_destroy(workload.plan);
    return status;
}

slm_status run_planning_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {{"trivial_ms", "trivial", COLUMN_REFERENCE},
                                             {"plan_ms", "plan", COLUMN_TIME},
                                             {"plan_over_trivial", "plan/trivial", COLUMN_RATIO},
                                             {0}};
    // The first build in a process also loads the compiler, so the first build is not timed.
    bench_buffers buffers;
    double ignored = 0;
    slm_status status = bench_buffers_create(bench, sizeof(cl_ulong), &buffers);
    if (status == SLM_OK)
        status = time_trivial_program(&buffers, &ignored);
    bench_buffers_destroy(&buffers);
    SLM_TRY(status);

    named_shape shapes[RANDOM_SHAPE_COUNT];
    // With one lane or a stride of 1, the reshuffle is a contiguous copy, whose program would already be cached.
    generate_shapes(&bench->random, 2, 16, shapes, RANDOM_SHAPE_COUNT);
    for (size_t i = 0; i < RANDOM_SHAPE_COUNT; i++)
        shapes[i].lanes = size_max(shapes[i].lanes, 2);
    const shape_table table = {"milliseconds to build and launch once", columns, KIB(4), measure_planning};
    return run_shape_table(bench, name, &table, shapes, RANDOM_SHAPE_COUNT);
}

slm_status run_header_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {{"without_ms", "without", COLUMN_REFERENCE},
                                             {"with_ms", "with", COLUMN_TIME},
                                             {"with_over_without", "with/without", COLUMN_RATIO},
                                             {0}};
    bench_buffers buffers;
    build_workload workload[] = {{&buffers, TRIVIAL_KERNEL, false},
                                 {&buffers, "#include <slm/device.h>\n" TRIVIAL_KERNEL, false}};
    bench_candidate candidates[] = {{.run = time_build, .workload = &workload[0]},
                                    {.run = time_build, .workload = &workload[1]}};
    slm_status status = bench_buffers_create(bench, sizeof(cl_ulong), &buffers);
    if (status == SLM_OK)
        status = bench_measure_candidates(&bench->recorder, candidates, COUNT_OF(candidates), bench->rounds);
    bench_buffers_destroy(&buffers);
    SLM_TRY(status);
    const double without = candidates[0].seconds * 1e3, with = candidates[1].seconds * 1e3;
    recorder_begin_table(&bench->recorder, name, "milliseconds to build a trivial program, without and with the header",
                         columns);
    recorder_add_row(&bench->recorder, "trivial", (double[]){without, with, with / without});
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}
