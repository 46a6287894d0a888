#include "bench/shapes.h"

#include <math.h>

#include "base/sizes.h"
#include "runtime/error.h"
#include "support/scalar.h"
#include "verify/plan_cases.h"

static gold_shape resolve_shape(const named_shape *named, bool scatter)
{
    return (gold_shape){scatter, scalar_find_type(named->type)->bytes, named->lanes, named->stride, 0, 0};
}

slm_status run_shape_table(bench_t *bench, const char *suite, const shape_table *table, const named_shape *shapes,
                           size_t count)
{
    if (bench->shape.type) {
        shapes = &bench->shape;
        count = 1;
    }
    size_t capacity = size_max(table->bytes, 16);
    for (size_t i = 0; i < count; i++) {
        const gold_shape shape = resolve_shape(&shapes[i], false);
        capacity = size_max(capacity, gold_get_chunk_bytes(&shape));
    }
    bench_buffers buffers;
    slm_status status = bench_buffers_create(bench, capacity, &buffers);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, suite, table->title, table->columns);
    for (size_t i = 0; i < 2 * count && status == SLM_OK; i++) {
        const gold_shape shape = resolve_shape(&shapes[i / 2], i % 2);
        const char *const name = pool_format("%s %s %zux%zu", shape.scatter ? "scatter" : "gather", shapes[i / 2].type,
                                             shape.lanes, shape.stride);
        double values[RECORDER_MAX_COLUMNS];
        status = table->measure(&buffers, &shape, size_max(table->bytes / gold_get_chunk_bytes(&shape), 1), values);
        if (status == SLM_OK)
            recorder_add_row(&bench->recorder, name, values);
        else
            slm_set_error("%s: %s", name, slm_last_error());
    }
    return bench_finish_table(&buffers, status);
}

const char *get_unsigned_type_name(size_t elem_bytes)
{
    return elem_bytes == 1 ? "uchar" : elem_bytes == 2 ? "ushort" : elem_bytes == 4 ? "uint" : "ulong";
}

void generate_shapes(gold_random *random, size_t min_stride, size_t max_stride, named_shape *shapes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        shapes[i].type = get_unsigned_type_name((size_t)1 << i % 4);
        shapes[i].lanes = gold_generate_in_range(random, 1, SLM_MAX_LANES);
        // If [min_stride, max_stride] spans more than two orders of magnitude, strides are sampled log-uniformly.
        const double fraction = (double)gold_generate_in_range(random, 0, 1000000) / 1e6;
        shapes[i].stride = max_stride > 100 * min_stride
                               ? (size_t)((double)min_stride * pow((double)max_stride / (double)min_stride, fraction))
                               : gold_generate_in_range(random, min_stride, max_stride);
    }
}

slm_status plan_reshuffle_workload(bench_buffers *buffers, const gold_shape *shape, size_t chunks,
                                   unsigned char *expected, bench_workload *workload)
{
    *workload = make_plan_workload(buffers, "the plan", expected, chunks * gold_get_chunk_bytes(shape), chunks);
    gold_reshuffle(shape, expected, buffers->input, chunks);
    slm_reshuffle_params params = verify_make_reshuffle_params(shape);
    params.strategy = buffers->bench->strategy;
    params.chunks = chunks;
    params.tune = buffers->bench->tune;
    return slm_plan_reshuffle(buffers->bench->context, &params, &workload->plan);
}

slm_status plan_transpose_workload(bench_buffers *buffers, const gold_matrices *matrices, unsigned char *expected,
                                   bench_workload *workload)
{
    *workload = make_plan_workload(buffers, "the plan", expected, gold_get_dst_bytes(matrices), matrices->batch);
    gold_transpose(matrices, expected, buffers->input);
    slm_transpose_params params = verify_make_transpose_params(matrices);
    params.strategy = buffers->bench->strategy;
    params.tune = buffers->bench->tune;
    return slm_plan_transpose(buffers->bench->context, &params, &workload->plan);
}
