// Gathers and scatter-adds on the inner axes of arrays of 4-byte integers, compared with a copy.
#include <string.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/suites/indexed.h"
#include "runtime/error.h"

// The table and the list both have the shape [batch][rows][columns], where the batch fills the buffers.
typedef struct {
    const char *name;
    size_t rows, columns;
    bool is_along_axis; // each element has an index; otherwise each row has one, which the batch shares
} axis_case;

static const axis_case cases[] = {
    {"middle axis", 101, 44, false}, {"middle axis", 1009, 6, false},      {"last axis", 61, 1, false},
    {"last axis", 5003, 1, false},   {"along middle axis", 101, 44, true}, {"along last axis", 1009, 1, true},
};

static void prepare_operands(bench_buffers *buffers, bench_move *move, const axis_case *spec, size_t count)
{
    const cl_uint *const input = (const cl_uint *)buffers->input;
    cl_uint *const expected = (cl_uint *)buffers->expected;
    for (size_t i = 0; i < move->call.count; i++)
        move->indices[i] = (cl_uint)gold_generate_in_range(&buffers->bench->random, 0, spec->rows - 1);
    memset(expected, BENCH_POISON, count * sizeof *expected);
    for (size_t i = 0; i < count; i++) {
        const size_t row = i / spec->columns % spec->rows;
        const size_t target = i + (move->indices[spec->is_along_axis ? i : row] - row) * spec->columns;
        if (move->direction == SLM_GATHER)
            expected[i] = input[target];
        else
            expected[target] += input[i];
    }
}

static slm_status measure_case(bench_buffers *buffers, bench_move move, const axis_case *spec)
{
    constexpr ptrdiff_t elem_bytes = sizeof(cl_uint);
    const ptrdiff_t row_bytes = (ptrdiff_t)spec->columns * elem_bytes, matrix_bytes = (ptrdiff_t)spec->rows * row_bytes;
    const size_t batch = buffers->capacity / (size_t)matrix_bytes, count = batch * spec->rows * spec->columns;
    const size_t shape[] = {batch, spec->rows, spec->columns};
    const ptrdiff_t table_strides[] = {matrix_bytes, 0, elem_bytes}, row_index_strides[] = {0, elem_bytes, 0};
    const slm_indexed_layout layout = {.rank = COUNT_OF(shape),
                                       .shape = shape,
                                       .row_stride_bytes = row_bytes,
                                       .table_strides_bytes = table_strides,
                                       .index_strides_bytes = spec->is_along_axis ? nullptr : row_index_strides};
    move.layout = &layout;
    move.call.count = spec->is_along_axis ? count : spec->rows;
    move.call.table_count = spec->rows;
    prepare_operands(buffers, &move, spec, count);
    SLM_TRY(bench_buffers_upload(buffers, move.call.indices, move.indices, move.call.count * sizeof(cl_uint)));
    bench_workload workload = bench_move_make_workload(buffers, &move, count * sizeof(cl_uint));
    bench_candidate candidates[1 + BASELINE_CANDIDATE_COUNT];
    double values[3];
    SLM_TRY(measure_against_baseline(&workload, 2 * count * sizeof(cl_uint), candidates, COUNT_OF(candidates), values));
    recorder_add_row(&buffers->bench->recorder,
                     pool_format("%s %s, %zu x %zu", move.direction == SLM_GATHER ? "gather" : "add", spec->name,
                                 spec->rows, spec->columns),
                     values);
    return SLM_OK;
}

static slm_status measure_direction(bench_buffers *buffers, bench_move *move)
{
    const slm_indexed_params params = {.direction = move->direction,
                                       .strategy = buffers->bench->strategy,
                                       .op = move->direction == SLM_GATHER ? SLM_SCATTER_REPLACE : SLM_SCATTER_ADD,
                                       .type = SLM_UINT};
    slm_status status = slm_indexed_create(buffers->bench->context, &params, &move->indexed);
    for (size_t i = 0; i < COUNT_OF(cases) && status == SLM_OK; i++)
        status = measure_case(buffers, *move, &cases[i]);
    slm_indexed_destroy(move->indexed);
    return status;
}

slm_status run_axes_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {BASELINE_COLUMNS, {}};
    recorder_begin_table(&bench->recorder, name,
                         "GB/s of the table and the list, by indexed axis and its rows x columns", columns);
    const size_t bytes = size_max(bench->bytes, KIB(64));
    bench_buffers buffers;
    bench_move move = {};
    slm_status status = bench_buffers_create(bench, bytes, &buffers);
    if (status == SLM_OK)
        status = bench_move_allocate(&buffers, bytes / sizeof(cl_uint), &move);
    for (move.direction = SLM_GATHER; move.direction <= SLM_SCATTER && status == SLM_OK; move.direction++)
        status = measure_direction(&buffers, &move);
    bench_move_free(&move);
    return bench_finish_table(&buffers, status);
}
