// Compares the predicted and profiled bank conflicts of GPU plans and of a literal port of ESIMD's kernel.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "bench/shapes.h"
#include "bench/suites/sectors.h"
#include "bench/views.h"
#include "model/banks.h"
#include "plan/plan.h"
#include "runtime/context.h"
#include "runtime/error.h"

enum { PROFILED_BYTES = 64 << 10, VIEW_BYTES = 1 << 20, PREDICTED = 0, PROFILED, WAVES, LITERAL_PORT, LITERAL_LANES };

static const results_column columns[] = {
    {"predicted_degree", "predicted", COLUMN_DETAIL},   {"profiled_degree", "profiled", COLUMN_RATIO},
    {"waves_per_simd", "waves", COLUMN_DETAIL},         {"literal_port_degree", "literal port", COLUMN_DETAIL},
    {"literal_port_lanes", "its lanes", COLUMN_DETAIL}, {0}};

static const results_column plan_columns[] = {{"predicted_degree", "predicted", COLUMN_DETAIL},
                                              {"profiled_degree", "profiled", COLUMN_RATIO},
                                              {"waves_per_simd", "waves", COLUMN_DETAIL},
                                              {0}};

// Returns NAN if `conflicts` has no phases.
static double get_mean_degree(const slm_conflicts *conflicts)
{
    return conflicts->phases ? slm_get_mean_conflict_degree(conflicts) : (double)NAN;
}

// `status` is the result of creating work->plan, which this function destroys.
static slm_status profile_plan(slm_status status, bench_workload *work, double *values)
{
    slm_profile *const profile = work->buffers->bench->context->profile;
    *profile = (slm_profile){};
    if (status == SLM_OK)
        status = workload_time_on_host(work, true, &(double){});
    if (status == SLM_OK) {
        const slm_method_config *const method_config = &work->plan->strided.method_config;
        values[PREDICTED] = get_mean_degree(&method_config->conflicts);
        values[PROFILED] = get_mean_degree(&profile->total);
        values[WAVES] =
            method_config->occupancy.waves_per_simd ? (double)method_config->occupancy.waves_per_simd : (double)NAN;
    }
    slm_plan_destroy(work->plan);
    return status;
}

// The profiler does not trace the literal port's raw `local` array, so the offsets go to the bank model directly.
static void model_literal_port(const slm_banks *banks, const gold_shape *shape, double *values)
{
    const size_t lanes = size_min(shape->stride, banks->wave_lanes);
    uint32_t offsets[SLM_MAX_WAVE_LANES];
    slm_conflicts sum = {};
    for (size_t step = 0; step < 2 * shape->lanes; step++) {
        for (size_t item = 0; item < lanes; item++)
            offsets[item] = (uint32_t)((step % 2 ? item + step / 2 * shape->stride : item * shape->lanes + step / 2) *
                                       shape->elem_bytes);
        slm_count_bank_conflicts(banks, &(slm_bank_access){offsets, lanes, shape->elem_bytes, false}, SLM_PLAIN,
                                 SIZE_MAX, &sum);
    }
    values[LITERAL_PORT] = slm_get_mean_conflict_degree(&sum);
    values[LITERAL_LANES] = (double)lanes;
}

static slm_status measure_reshuffle(bench_buffers *buffers, const gold_shape *shape, size_t chunks, double *values)
{
    bench_workload work;
    model_literal_port(&buffers->bench->context->traits.target.banks, shape, values);
    return profile_plan(plan_reshuffle_workload(buffers, shape, chunks, buffers->expected, &work), &work, values);
}

static slm_status measure_transposes(bench_t *bench, const char *title)
{
    // The shapes are small, because the planner selects the same tiles for larger matrices.
    static const gold_matrices default_shapes[] = {
        {4, 1, 512, 512, 0, 0},   {4, 1, 512, 513, 0, 0},  {4, 1, 509, 521, 0, 0}, {4, 1, 65536, 3, 0, 0},
        {4, 1, 3, 65536, 0, 0},   {4, 1, 16384, 16, 0, 0}, {4, 1, 64, 3136, 0, 0}, {1, 1, 1024, 1024, 0, 0},
        {1, 1, 65536, 3, 0, 0},   {2, 1, 512, 512, 0, 0},  {3, 1, 512, 512, 0, 0}, {8, 1, 256, 256, 0, 0},
        {1, 1, 1021, 1031, 0, 0}, {2, 1, 509, 521, 0, 0},  {3, 1, 509, 521, 0, 0}};
    gold_matrices requested = bench->matrix;
    requested.batch = 1;
    const size_t count = requested.rows ? 1 : COUNT_OF(default_shapes);
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, requested.rows ? gold_get_src_bytes(&requested) : MIB(2), &buffers);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, "conflicts of transposes", title, plan_columns);
    for (size_t i = 0; i < count && status == SLM_OK; i++) {
        const gold_matrices *const shape = requested.rows ? &requested : &default_shapes[i];
        bench_workload work;
        double values[RECORDER_MAX_COLUMNS];
        char name[64];
        snprintf(name, sizeof name, "%zuB %zux%zu", shape->elem_bytes, shape->rows, shape->cols);
        status = profile_plan(plan_transpose_workload(&buffers, shape, buffers.expected, &work), &work, values);
        if (status == SLM_OK)
            recorder_add_row(&bench->recorder, name, values);
    }
    if (status == SLM_OK)
        recorder_end_table(&bench->recorder);
    bench_buffers_destroy(&buffers);
    return status;
}

static slm_status measure_views(bench_t *bench, const gold_views *views, double *values)
{
    bench_buffers buffers;
    bench_workload work = {.name = "the plan", .buffers = &buffers, .bytes = gold_views_get_bytes(views), .count = 1};
    slm_status status =
        bench_buffers_create(bench, size_max(work.bytes, gold_views_get_span(views, views->src_strides)), &buffers);
    if (status == SLM_OK) {
        gold_copy(views, buffers.expected, buffers.input);
        work.expected = buffers.expected;
        work.enqueue = workload_enqueue_plan;
        slm_copy_params params = verify_make_copy_params(views);
        params.strategy = bench->strategy;
        status = profile_plan(slm_plan_copy(bench->context, &params, &work.plan), &work, values);
    }
    bench_buffers_destroy(&buffers);
    return status;
}

static slm_status measure_family(bench_t *bench, const view_family *family, const char *title)
{
    char suite[64];
    snprintf(suite, sizeof suite, "conflicts of permutations, %s", family->name);
    recorder_begin_table(&bench->recorder, suite, title, plan_columns);
    for (size_t i = 0; i < family->count; i++) {
        const named_views row = family->make(i, VIEW_BYTES, bench->matrix.elem_bytes, &bench->random);
        double values[RECORDER_MAX_COLUMNS];
        SLM_TRY(measure_views(bench, &row.views, values));
        recorder_add_row(&bench->recorder, row.name, values);
    }
    recorder_end_table(&bench->recorder);
    return SLM_OK;
}

// Profiles ESIMD's reshuffle shapes, and two shapes whose lane count and stride are coprime.
static slm_status measure_reshuffles(bench_t *bench, const char *name, const char *title)
{
    named_shape shapes[CORE_SHAPE_COUNT + 2] = {[CORE_SHAPE_COUNT] = {"float", 13, 11}, {"short", 24, 7}};
    memcpy(shapes, core_shapes, sizeof core_shapes);
    return run_shape_table(bench, name, &(shape_table){title, columns, PROFILED_BYTES, measure_reshuffle}, shapes,
                           COUNT_OF(shapes));
}

slm_status run_conflicts_suite(bench_t *bench, const char *name)
{
    const slm_target *const target = &bench->context->traits.target;
    bench_t profiled = *bench;
    profiled.strategy = SLM_STRATEGY_TILES;
    profiled.tune = false;
    slm_profile *const profile = calloc(1, sizeof *profile);
    if (!profile)
        return slm_fail_out_of_memory("a profile");
    slm_status status = slm_context_create(
        &(slm_context_params){.queue = slm_context_queue(bench->context), .profile = profile}, &profiled.context);
    char title[96];
    snprintf(title, sizeof title, "average degree of bank conflicts, and waves a SIMD, on %s", target->name);
    if (status == SLM_OK) {
        profiled.context->traits.target = *target;
        // With one compute unit, the planner does not shrink the tiles of a small array.
        profiled.context->traits.compute_units = 1;
        if (!bench->matrix.rows)
            status = measure_reshuffles(&profiled, name, title);
    }
    if (status == SLM_OK && !bench->shape.type)
        status = measure_transposes(&profiled, title);
    for (size_t i = 0; i < VIEW_FAMILY_COUNT && status == SLM_OK && !bench->shape.type && !bench->matrix.rows; i++)
        status = measure_family(&profiled, &view_families[i], title);
    if (status == SLM_OK && !bench->shape.type && !bench->matrix.rows)
        status = record_sector_tables(&profiled);
    bench->found_mismatch = profiled.found_mismatch;
    slm_context_destroy(profiled.context);
    free(profile);
    return status;
}
