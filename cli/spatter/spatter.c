// Implements `slm spatter`, which runs Spatter configs as pattern plans.
#include <math.h>

#include "bench/ranks/ranks.h"
#include "bench/spatter/run.h"
#include "bench/timing.h"
#include "cli/cli.h"
#include "cli/spatter/options.h"
#include "cli/spatter/suite_file.h"
#include "runtime/context.h"
#include "runtime/error.h"

typedef struct {
    spatter_request request;
    ranks_t ranks;
    bench_t bench;
    bool prints_rows;
    slm_status worst_status; // the maximum status among the failed configs
    size_t failure_count;
} session_t;

static slm_status read_config(const session_t *session, size_t index, spatter_config *config)
{
    const spatter_request *const request = &session->request;
    const slm_status status = spatter_config_read(&request->suite, index, config);
    if (status == SLM_OK)
        return SLM_OK;
    return slm_fail(status, "%s%sconfig %zu%s%.60s%s, %s", request->file ? request->file : "",
                    request->file ? ": " : "", index, *config->name ? " ('" : "", config->name,
                    *config->name ? "')" : "", slm_last_error());
}

// Validates all configs before any config runs. To limit memory use, run_config() parses each config again.
static slm_status read_suite(session_t *session)
{
    const char *const file = session->request.file;
    spatter_suite *const suite = &session->request.suite;
    if (file)
        SLM_TRY(spatter_file_load(file, &suite->configs));
    else
        suite->configs = json_pack("[{}]");
    if (json_array_size(suite->configs) == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' is not a suite: expected a JSON array of one or more objects",
                        file ? file : "");
    for (size_t i = 0; i < json_array_size(suite->configs); i++) {
        spatter_config config;
        const slm_status status = read_config(session, i, &config);
        spatter_config_free(&config);
        SLM_TRY(status);
    }
    return SLM_OK;
}

static void print_heading(const session_t *session)
{
    if (session->request.verbosity > 0) {
        printf("slm " SLM_VERSION " on ");
        cli_print_device(slm_context_device(session->bench.context));
        putchar('\n');
    }
    if (session->ranks.count == 1)
        printf("%-15s%-15s%-15s%-15s\n", "config", "bytes", "time(s)", "bw(MB/s)");
    else
        printf("%-15s%-30s%-30s%-30s%-30s%-30s\n", "config", "average bytes per rank", "total bytes",
               "average time per rank(s)", "average bw per rank(MB/s)", "total bw(MB/s)");
}

static void print_row(const session_t *session, size_t index, const spatter_config *config, double seconds,
                      double speed)
{
    const size_t ranks = session->ranks.count;
    if (session->request.verbosity > 1)
        printf("# %s, length %zu, count %zu, source delta %zu, destination delta %zu\n", config->kernel,
               config->dst.pattern.length, config->count, config->src.pattern.delta, config->dst.pattern.delta);
    if (ranks == 1)
        printf("%-15zu%-14zu %-15g%-15g\n", index, config->bytes, seconds, speed);
    else
        printf("%-15zu%-30zu%-30.0f%-30g%-30g%-30g\n", index, config->bytes, (double)config->bytes * (double)ranks,
               seconds, speed / (double)ranks, speed);
}

// Returns the parameters that distinguish two configs with the same name and size.
static json_t *serialize_workload(const spatter_config *config)
{
    const size_t wrap = config->src.is_dense ? config->src.wrap : config->dst.wrap;
    return json_pack("{s:I, s:I, s:I, s:I}", "src_delta", (json_int_t)config->src.pattern.delta, "dst_delta",
                     (json_int_t)config->dst.pattern.delta, "wrap", (json_int_t)wrap, "indices_hash",
                     (json_int_t)spatter_config_compute_hash(config));
}

// Runs config `index`. A failure is reported, but does not stop the suite.
static void run_config(session_t *session, size_t index)
{
    spatter_config config;
    spatter_result result = {};
    slm_status status = spatter_reduce_status(read_config(session, index, &config));
    if (status == SLM_OK)
        status = spatter_run_config(&session->bench, &config, session->request.mode, &result);
    const double seconds = status == SLM_OK ? result.seconds : (double)NAN,
                 speed = status == SLM_OK ? 1e-6 * result.bytes_per_second : (double)NAN;
    recorder_clear_progress(&session->bench.recorder);
    if (status != SLM_OK) {
        const bool too_large = status == SLM_ERR_LIMIT || status == SLM_ERR_MEMORY;
        fprintf(stderr, "slm: config %zu %s: %s\n", index, too_large ? "is too large, and was skipped" : "failed",
                slm_last_error());
        session->failure_count++;
        status = too_large ? SLM_ERR_LIMIT : status;
        session->worst_status = status > session->worst_status ? status : session->worst_status;
    } else if (session->prints_rows) {
        print_row(session, index, &config, seconds, speed);
    }
    json_t *const attributes = json_pack("{s:I, s:s, s:I, s:b, s:o*}", "config", (json_int_t)index, "kernel",
                                         config.kernel, "bytes", (json_int_t)config.bytes, "verified", status == SLM_OK,
                                         "error", status == SLM_OK ? nullptr : cli_make_json_string(slm_last_error()));
    if (status == SLM_OK)
        json_object_update_new(attributes, serialize_workload(&config));
    recorder_add_detailed_row(&session->bench.recorder, config.name, (double[]){seconds, speed},
                              (row_details){.attributes = attributes});
    spatter_config_free(&config);
}

static slm_status run_suite(session_t *session)
{
    static const results_column columns[] = {
        {"seconds", "time(s)", COLUMN_DETAIL}, {"mb_per_s", "MB/s", COLUMN_SPEED}, {0}};
    const spatter_request *const request = &session->request;
    const bool is_root = session->ranks.rank == 0;
    results_recorder *const recorder = &session->bench.recorder;
    *recorder = results_create_recorder(&request->results, 1);
    session->prints_rows = is_root && recorder->prints_rows;
    recorder->prints_rows = false;
    recorder->shows_progress &= is_root;
    json_t *const notices = request->suite.notices;
    for (void *iterator = json_object_iter(notices); iterator && is_root;
         iterator = json_object_iter_next(notices, iterator))
        fprintf(stderr, "slm: notice: %s\n", json_object_iter_key(iterator));
    if (session->prints_rows)
        print_heading(session);

    recorder_begin_table(recorder, request->mode.in_slm ? "spatter-slm" : "spatter",
                         request->mode.in_slm ? "MB/s of Spatter's configs in SLM" : "MB/s of Spatter's configs",
                         columns);
    for (size_t i = 0; i < json_array_size(request->suite.configs); i++)
        run_config(session, i);
    recorder_end_table(recorder);
    if (!is_root)
        return SLM_OK;
    SLM_TRY(results_write_outputs(
        &request->results,
        results_create_json(&session->bench, json_pack("{s:I}", "ranks", (json_int_t)session->ranks.count))));
    return session->failure_count ? slm_fail(session->worst_status, "%zu of %zu configs have no result",
                                             session->failure_count, json_array_size(request->suite.configs))
                                  : SLM_OK;
}

exit_status execute_spatter_command(int argc, char **argv)
{
    session_t session = {.request = spatter_parse_options(argc, argv)};
    session.ranks = ranks_initialize();
    session.bench.strategy = session.request.results.strategy;
    slm_status status = read_suite(&session);
    if (status == SLM_OK && session.ranks.rank == 0)
        status = results_check_plot(session.request.results.plot);
    if (status == SLM_OK)
        status = slm_context_create_round_robin(&(slm_context_params){.device = session.request.results.device},
                                                session.ranks.rank_on_node, &session.bench.context);
    if (status == SLM_OK)
        status = bench_prepare_context(session.bench.context);
    status = spatter_reduce_status(status);
    if (status == SLM_OK)
        status = run_suite(&session);
    const exit_status result = cli_report_status(status);
    slm_context_destroy(session.bench.context);
    json_decref(session.bench.recorder.tables);
    json_decref(session.request.suite.configs);
    json_decref(session.request.suite.flags);
    json_decref(session.request.suite.notices);
    ranks_finalize();
    return result;
}
