// Row gathers compared with a copy, and float scatter-adds compared with a scalar host loop.
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "bench/copy_baseline.h"
#include "bench/suites/indexed.h"
#include "runtime/error.h"

typedef struct {
    bench_buffers buffers;
    bench_move move;
    size_t elem_bytes;
} suite_t;

// If `skewed` is true, about half of the indices are below sqrt(table_count), similar to word frequencies in text.
static slm_status generate_indices(suite_t *suite, size_t count, size_t table_count, bool skewed)
{
    gold_random *const random = &suite->buffers.bench->random;
    suite->move.call.count = count;
    suite->move.call.table_count = table_count;
    for (size_t i = 0; i < count; i++) {
        const size_t halvings = skewed ? gold_generate_in_range(random, 0, (size_t)log2((double)table_count)) : 0;
        suite->move.indices[i] = (cl_uint)((gold_generate_bits(random) >> 32) * table_count >> 32 >> halvings);
    }
    return bench_buffers_upload(&suite->buffers, suite->move.call.indices, suite->move.indices,
                                count * sizeof(cl_uint));
}

static slm_status measure_gather(suite_t *suite, size_t table_bytes)
{
    bench_buffers *const buffers = &suite->buffers;
    const size_t size = suite->elem_bytes, count = buffers->capacity / size;
    SLM_TRY(generate_indices(suite, count, table_bytes / size, false));
    for (size_t i = 0; i < count; i++)
        memcpy(buffers->expected + i * size, buffers->input + suite->move.indices[i] * size, size);
    bench_workload workload = bench_move_make_workload(buffers, &suite->move, count * size);
    bench_candidate candidates[1 + BASELINE_CANDIDATE_COUNT];
    double values[3];
    SLM_TRY(measure_against_baseline(&workload, 2 * count * size, candidates, COUNT_OF(candidates), values));
    recorder_add_detailed_row(&buffers->bench->recorder,
                              pool_format("%zu bytes from %s", size, recorder_format_size(table_bytes)), values,
                              (row_details){.attributes = bench_describe_gather(&suite->move, size)});
    return SLM_OK;
}

static slm_status measure_gathers(suite_t *suite)
{
    const size_t bytes = suite->buffers.capacity;
    SLM_TRY(measure_gather(suite, size_max(bytes / 32, suite->elem_bytes)));
    return measure_gather(suite, bytes);
}

static void add_rows(const suite_t *suite, float *table)
{
    const size_t width = suite->elem_bytes / sizeof(float);
    const float *const terms = (const float *)suite->buffers.input;
    for (size_t i = 0; i < suite->move.call.count; i++)
        for (size_t column = 0; column < width; column++)
            table[suite->move.indices[i] * width + column] += terms[i * width + column];
}

static slm_status run_host_loop(const bench_workload *workload)
{
    add_rows(workload->user_data, (float *)workload->buffers->output);
    return SLM_OK;
}

// Each addend is 1 or 2, so the sums are exact in any order. The table is initialized with BENCH_POISON, whose float
// value is too small to affect the sums.
static slm_status measure_scatter_add(suite_t *suite, size_t table_bytes, bool skewed)
{
    bench_buffers *const buffers = &suite->buffers;
    const size_t size = suite->elem_bytes, count = buffers->capacity / size, table_count = table_bytes / size;
    SLM_TRY(generate_indices(suite, count, table_count, skewed));
    memset(buffers->expected, BENCH_POISON, table_bytes);
    SLM_TRY(bench_buffers_upload(buffers, buffers->dst, buffers->expected, table_bytes));
    memcpy(buffers->output, buffers->expected, table_bytes);
    add_rows(suite, (float *)buffers->expected);

    bench_workload slm_workload = bench_move_make_workload(buffers, &suite->move, table_bytes), loop = slm_workload;
    loop.name = "the loop";
    loop.run = run_host_loop;
    loop.user_data = suite;
    bench_candidate candidates[] = {{.run = workload_time_on_host, .workload = &slm_workload},
                                    {.run = workload_time_on_memory, .workload = &loop}};
    const char *const name =
        pool_format("%zu-float rows, %zu%s", size / sizeof(float), table_count, skewed ? " skewed" : "");
    return bench_compare_rates(buffers->bench, name, candidates, count * size / sizeof(float));
}

static slm_status measure_scatter_adds(suite_t *suite)
{
    bench_buffers *const buffers = &suite->buffers;
    for (size_t i = 0; i < buffers->capacity / sizeof(float); i++)
        ((float *)buffers->input)[i] = (float)(1 + (gold_generate_bits(&buffers->bench->random) >> 63));
    SLM_TRY(bench_buffers_upload(buffers, buffers->src, buffers->input, buffers->capacity));
    const size_t rows = buffers->capacity / suite->elem_bytes;
    for (size_t table_count = 16; table_count < rows; table_count *= 32)
        SLM_TRY(measure_scatter_add(suite, table_count * suite->elem_bytes, false));
    SLM_TRY(measure_scatter_add(suite, rows * suite->elem_bytes, false));
    return measure_scatter_add(suite, rows * suite->elem_bytes, true);
}

// Calls `measure` with a new slm_indexed for each element size in the zero-terminated array `sizes`.
static slm_status sweep_element_sizes(bench_t *bench, slm_indexed_params params, const size_t *sizes,
                                      slm_status (*measure)(suite_t *))
{
    // Above 512 MiB, the sums in the smallest table would exceed 2^24, where float addition becomes inexact.
    const size_t bytes = size_max(size_min(bench->bytes, params.op ? MIB(512) : SIZE_MAX), KIB(64));
    suite_t suite = {};
    slm_status status = bench_buffers_create(bench, bytes, &suite.buffers);
    if (status == SLM_OK)
        status = bench_move_allocate(&suite.buffers, bytes / sizes[0], &suite.move);
    params.strategy = bench->strategy;
    for (; *sizes && status == SLM_OK; sizes++) {
        suite.elem_bytes = params.elem_bytes = *sizes;
        status = slm_indexed_create(bench->context, &params, &suite.move.indexed);
        if (status == SLM_OK)
            status = measure(&suite);
        slm_indexed_destroy(suite.move.indexed);
    }
    bench_move_free(&suite.move);
    return bench_finish_table(&suite.buffers, status);
}

slm_status run_rows_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {BASELINE_COLUMNS, {}};
    static const size_t sizes[] = {64, 128, 200, 256, 512, 1200, 2048, 4096, 0}, few_sizes[] = {64, 512, 4096, 0};
    recorder_begin_table(&bench->recorder, name,
                         "GB/s read and written by gathers of random rows, by size of a row and of the table", columns);
    return sweep_element_sizes(bench, (slm_indexed_params){.direction = SLM_GATHER}, bench->brief ? few_sizes : sizes,
                               measure_gathers);
}

slm_status run_scatter_add_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {{"millions_per_s", "slm", COLUMN_SPEED},
                                             {"loop_millions_per_s", "loop", COLUMN_REFERENCE},
                                             {"slm_over_loop", "slm/loop", COLUMN_RATIO},
                                             {}};
    static const size_t sizes[] = {4, 12, 256, 0};
    recorder_begin_table(&bench->recorder, name,
                         "millions of floats added a second, by length of a row and rows of the table", columns);
    return sweep_element_sizes(bench,
                               (slm_indexed_params){.direction = SLM_SCATTER, .op = SLM_SCATTER_ADD, .type = SLM_FLOAT},
                               sizes, measure_scatter_adds);
}
