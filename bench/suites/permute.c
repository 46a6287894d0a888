// Compares the strided copies of each view family with the copy baseline.
#include <string.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/views.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "verify/move_cases.h"

static named_views make_views(const bench_t *bench, const view_family *family, size_t index, gold_random *random)
{
    const size_t elem_bytes = bench->matrix.elem_bytes;
    return family->make(index, size_max(bench->bytes, 4 * size_max(elem_bytes, 8)), elem_bytes, random);
}

// Returns the largest operand size of `family` in bytes. The family's shapes only approximate bench->bytes.
static size_t find_max_span(const bench_t *bench, const view_family *family)
{
    gold_random random = bench->random;
    size_t bytes = 0;
    for (size_t i = 0; i < family->count; i++) {
        const gold_views views = make_views(bench, family, i, &random).views;
        bytes = size_max(bytes, get_max_view_span(&views));
    }
    return bytes;
}

static slm_status run_copy(const bench_workload *workload)
{
    return slm_plan_run(workload->plan, workload->buffers->output, workload->bytes, workload->buffers->input,
                        workload->buffers->capacity);
}

// The source contains no NaNs, because conversions need not preserve their payloads. Generating values is slow, so one
// block is repeated.
static slm_status generate_source(bench_buffers *buffers, slm_type type)
{
    const size_t block_bytes = size_min(buffers->capacity, 8 * 100003UL);
    gold_generate_values(&buffers->bench->random, type, buffers->input, block_bytes);
    for (size_t offset = block_bytes; offset < buffers->capacity; offset += block_bytes)
        memcpy(buffers->input + offset, buffers->input, size_min(block_bytes, buffers->capacity - offset));
    return buffers->wraps ? SLM_OK : bench_buffers_upload(buffers, buffers->src, buffers->input, buffers->capacity);
}

// Serializes the source view, so that another program can time the same copy. The destination is always packed.
static json_t *serialize_view(const gold_views *views)
{
    json_t *const shape = json_array(), *const strides = json_array();
    for (size_t axis = 0; axis < views->rank; axis++) {
        json_array_append_new(shape, json_integer((json_int_t)views->shape[axis]));
        json_array_append_new(strides, json_integer(views->src_strides[axis]));
    }
    return json_pack("{s:I, s:o, s:o}", "elem_bytes", (json_int_t)views->elem_bytes, "shape", shape, "strides_bytes",
                     strides);
}

static slm_status measure_views(bench_buffers *buffers, const named_views *row)
{
    bench_t *const bench = buffers->bench;
    slm_copy_params params = verify_make_copy_params(&row->views);
    params.strategy = bench->strategy;
    params.tune = bench->tune;
    bench_workload workload =
        make_plan_workload(buffers, row->name, buffers->expected, gold_views_get_bytes(&row->views), 0);
    workload.run = run_copy;
    size_t read_bytes = workload.bytes;
    if (params.convert.dst_type) {
        SLM_TRY(generate_source(buffers, params.convert.src_type));
        read_bytes = workload.bytes / slm_type_bytes(params.convert.dst_type) * params.elem_bytes;
    }
    SLM_TRY(slm_plan_copy(bench->context, &params, &workload.plan));
    gold_copy(&row->views, buffers->expected, buffers->input);
    bench_candidate candidates[1 + BASELINE_CANDIDATE_COUNT];
    double values[RECORDER_MAX_COLUMNS];
    const slm_status status =
        measure_against_baseline(&workload, read_bytes + workload.bytes, candidates, COUNT_OF(candidates), values);
    slm_plan_destroy(workload.plan);
    if (status == SLM_OK) {
        json_t *const attributes =
            params.convert.dst_type ? nullptr : json_pack("{s:o}", "view", serialize_view(&row->views));
        recorder_add_detailed_row(&bench->recorder, row->name, values, (row_details){.attributes = attributes});
    }
    return status;
}

static slm_status measure_family(bench_t *bench, const char *name, const view_family *family)
{
    static const results_column columns[] = {BASELINE_COLUMNS, {0}};
    const size_t bytes = find_max_span(bench, family);
    bench_buffers buffers;
    slm_status status = bench->context->traits.runs_host_code ? bench_buffers_create_wrapped(bench, bytes, &buffers)
                                                              : bench_buffers_create(bench, bytes, &buffers);
    if (status == SLM_OK)
        recorder_begin_table(&bench->recorder, name, pool_format("GB/s read and written: %s", family->title), columns);
    for (size_t i = 0; i < family->count && status == SLM_OK; i++) {
        const named_views row = make_views(bench, family, i, &bench->random);
        status = measure_views(&buffers, &row);
    }
    return bench_finish_table(&buffers, status);
}

slm_status run_permute_suite(bench_t *bench, const char *name)
{
    // The caller counts one table per suite, but this suite records one table per view family.
    bench->recorder.planned_table_count += VIEW_FAMILY_COUNT - 1;
    for (size_t i = 0; i < VIEW_FAMILY_COUNT; i++)
        SLM_TRY(measure_family(bench, name, &view_families[i]));
    return SLM_OK;
}

slm_status run_convert_suite(bench_t *bench, const char *name)
{
    return measure_family(bench, name, &converted_views);
}

slm_status run_moves_suite(bench_t *bench, const char *name)
{
    return measure_family(bench, name, &common_views);
}
