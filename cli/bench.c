// Implements `slm bench`, which runs the benchmark suites.
#include "bench/bench.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bench/timing.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/results.h"
#include "plan/strided/problem.h"
#include "runtime/error.h"
#include "support/output_file.h"
#include "support/scalar.h"

enum { OPTION_SIZE = OPTION_FIRST_PRIVATE, OPTION_ROUNDS, OPTION_TUNE, OPTION_SAVE };

typedef struct {
    bench_t bench;
    results_options results;
    const char *target, *save_path;
    bool is_complete;
    uint64_t seed;
    bool *is_selected; // one flag for each entry of bench_suites
} request_t;

static void select_suite(struct argp_state *state, request_t *request, const char *name)
{
    const bench_suite *const suite = bench_find_suite(name);
    if (suite)
        request->is_selected[suite - bench_suites] = true;
    else if (strcasecmp(name, "all") == 0)
        memset(request->is_selected, true, bench_suite_count);
    else
        argp_error(state, "unknown suite '%s'; --help lists the suites", name);
}

static void check_shape(struct argp_state *state, bench_t *bench)
{
    named_shape *const shape = &bench->shape;
    const gold_matrices *const matrix = &bench->matrix;
    slm_problem problem;
    slm_status status = SLM_OK;
    if (shape->lanes || shape->stride) {
        option_require(state, shape->type && shape->lanes && shape->stride,
                       "if --lanes or --stride is set, --type, --lanes and --stride are all required");
        const slm_reshuffle_params params = {
            .elem_bytes = matrix->elem_bytes, .lanes = shape->lanes, .stride = shape->stride};
        status = slm_problem_init_reshuffle(&params, &problem);
    } else {
        shape->type = nullptr;
    }
    if (status == SLM_OK && (matrix->rows || matrix->cols)) {
        option_require(state, matrix->elem_bytes && matrix->rows && matrix->cols,
                       "if --rows or --cols is set, --type, --rows and --cols are all required");
        status = slm_problem_init_transpose(
            &(slm_transpose_params){.elem_bytes = matrix->elem_bytes, .rows = matrix->rows, .cols = matrix->cols},
            &problem);
    }
    if (status != SLM_OK)
        argp_error(state, "%s", slm_last_error());
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    bench_t *const bench = &request->bench;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->results;
        break;
    case OPTION_SEED:
        request->seed = option_parse_number(state, "seed", text, 0, INT64_MAX);
        break;
    case OPTION_SIZE:
        bench->bytes = option_parse_bytes(state, "--size", text);
        break;
    case OPTION_ROUNDS:
        bench->rounds = option_parse_number(state, "rounds", text, 1, BENCH_MAX_ROUNDS);
        break;
    case OPTION_TYPE:
        bench->shape.type = option_parse_type(state, text)->name;
        // fall through
    case OPTION_ELEM_BYTES:
        option_parse_element(state, key, text, &bench->matrix.elem_bytes);
        break;
    case OPTION_ROWS:
        bench->matrix.rows = option_parse_number(state, "rows", text, 1, SIZE_MAX);
        break;
    case OPTION_COLS:
        bench->matrix.cols = option_parse_number(state, "cols", text, 1, SIZE_MAX);
        break;
    case OPTION_TARGET:
        request->target = text;
        break;
    case OPTION_TUNE:
        bench->tune = true;
        break;
    case OPTION_SAVE:
        request->save_path = text;
        break;
    case OPTION_LANES:
        bench->shape.lanes = option_parse_number(state, "lanes", text, 1, SLM_MAX_LANES);
        break;
    case OPTION_STRIDE:
        bench->shape.stride = option_parse_number(state, "stride", text, 1, SIZE_MAX);
        break;
    case ARGP_KEY_ARG:
        select_suite(state, request, text);
        break;
    case ARGP_KEY_NO_ARGS:
        bench->brief = true;
        for (size_t i = 0; i < bench_suite_count; i++)
            request->is_selected[i] = bench_suites[i].in_summary;
        break;
    case ARGP_KEY_END:
        check_shape(state, bench);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static slm_status run_suite(bench_t *bench, const bench_suite *suite)
{
    size_t index = json_array_size(bench->recorder.tables);
    SLM_TRY(suite->run(bench, suite->name));
    for (json_t *table; (table = json_array_get(bench->recorder.tables, index)); index++)
        json_object_set_new(table, "subject", json_sprintf("%s: %s", suite->name, suite->description));
    return SLM_OK;
}

static json_t *create_run_json(const request_t *request)
{
    const bench_t *const bench = &request->bench;
    return results_create_json(bench, json_pack("{s:I, s:I, s:I, s:b}", "bytes", (json_int_t)bench->bytes, "rounds",
                                                (json_int_t)bench->rounds, "seed", (json_int_t)request->seed,
                                                "complete", request->is_complete));
}

// Saves the rows recorded so far. Errors are ignored, because the final save reports a persistent error.
static void save_partial_run(void *context)
{
    const request_t *const request = context;
    (void)cli_save_json(create_run_json(request), request->save_path);
}

// --save replaces the output file after each row, which is impossible if `name` is a pipe or a terminal.
static slm_status check_save_path(const char *name, const char *plot)
{
    output_path target;
    if (output_is_stdout(name) || (output_path_resolve(name, &target) && target.kind != OUTPUT_PATH_FILE))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "--save needs a regular file, but '%s' is not one; use --json to print the results", name);
    if (plot && output_names_are_conflicting(name, plot))
        return slm_fail(SLM_ERR_ARGUMENT, "--save and --plot both name '%s'", name);
    return output_check_writable(name);
}

static slm_status run_suites(request_t *request)
{
    bench_t *const bench = &request->bench;
    const slm_device_info *const device = slm_context_device(bench->context);
    if (bench->bytes == 0)
        bench->bytes = bench_get_default_bytes(device);
    size_t table_count = 0;
    for (size_t i = 0; i < bench_suite_count; i++)
        table_count += request->is_selected[i];
    bench->strategy = request->results.strategy;
    bench->recorder = results_create_recorder(&request->results, table_count);
    bench->recorder.on_change = request->save_path ? save_partial_run : nullptr;
    bench->recorder.context = request;
    if (bench->recorder.prints_rows) {
        cli_print_device(device);
        printf("%zu bytes a run, median of %zu runs, seed %" PRIu64 "\n", bench->bytes, bench->rounds, request->seed);
    }
    slm_status status = SLM_OK;
    for (size_t i = 0; i < bench_suite_count && status == SLM_OK; i++) {
        // Seed each suite separately, so that its random shapes do not depend on which other suites run.
        bench->random = request->seed << 8 | i;
        if (request->is_selected[i])
            status = run_suite(bench, &bench_suites[i]);
    }
    recorder_clear_progress(&bench->recorder);
    request->is_complete = status == SLM_OK;
    if (status == SLM_OK)
        status = results_write_outputs(&request->results, create_run_json(request));
    const slm_status save_status = request->is_complete && request->save_path
                                       ? cli_save_json(create_run_json(request), request->save_path)
                                       : SLM_OK;
    status = save_status == SLM_OK ? status : save_status;
    json_decref(bench->recorder.tables);
    return status;
}

static char *filter_help(int key, const char *text, [[maybe_unused]] void *input)
{
    if (key != ARGP_KEY_HELP_POST_DOC)
        return (char *)text;
    const char *list = "";
    for (size_t i = 0; i < bench_suite_count; i++)
        list = pool_format("%s%s", list, results_format_suite_help(&bench_suites[i]));
    return strdup(pool_format("Suites:\n%s  all         each of these\n\n%s", list, text));
}

exit_status execute_bench_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"size", OPTION_SIZE, "BYTES", 0, "The bytes that each run moves, such as 64K or 1G (default 256M)", 0},
        {"rounds", OPTION_ROUNDS, "N", 0, "Timed runs of each candidate (default 7)", 0},
        {"seed", OPTION_SEED, "N", 0, "The seed of the random shapes and data (default 1)", 0},
        TYPE_OPTION,
        LANES_OPTION,
        STRIDE_OPTION,
        ELEM_BYTES_OPTION,
        ROWS_OPTION,
        COLS_OPTION,
        TARGET_OPTION,
        {"tune", OPTION_TUNE, nullptr, 0, "Autotune each plan before measuring it", 0},
        {"save", OPTION_SAVE, "FILE", 0, "Save the JSON in FILE after each row", 0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[SUITE...]",
        .children = results_parsers,
        .help_filter = filter_help,
        .doc = "Measures SLM, and data movement relative to a contiguous copy. Verifies every timed output.\v"
               "Without a suite it prints a summary, in about a minute. "
               "--type with --lanes and --stride, or with --rows and --cols, replaces a suite's shapes with that one.",
    };
    request_t request = {
        .bench = {.rounds = 7}, .seed = 1, .is_selected = pool_allocate(bench_suite_count, sizeof(bool))};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);

    slm_status status = results_check_plot(request.results.plot);
    if (status == SLM_OK && request.save_path)
        status = check_save_path(request.save_path, request.results.plot);
    if (status == SLM_OK)
        status = slm_context_create(&(slm_context_params){.device = request.results.device, .target = request.target},
                                    &request.bench.context);
    if (status == SLM_OK)
        status = bench_prepare_context(request.bench.context);
    if (status == SLM_OK)
        status = run_suites(&request);
    slm_context_destroy(request.bench.context);
    const exit_status result = cli_report_status(status);
    return request.bench.found_mismatch ? EXIT_INCORRECT_RESULT : result;
}
