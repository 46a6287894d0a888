// Implements `slm report`, which verifies and benchmarks a device, or displays a saved report.
#include "cli/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "bench/timing.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/report/files.h"
#include "cli/report/measure.h"
#include "cli/results.h"
#include "results/plot.h"
#include "support/json_file.h"
#include "support/output_file.h"

enum {
    OPTION_HTML = OPTION_FIRST_PRIVATE,
    OPTION_FROM,
    OPTION_FULL,
    OPTION_FILTER,
    OPTION_SIZE,
    OPTION_ROUNDS,
    OPTION_TIMEOUT
};

typedef struct {
    report_settings settings;
    const char *filter, *html, *from;
    bool json;
    bool has_measurement_options;
    // plan_outputs() sets the remaining fields.
    bool prints_summary, saves_json, saves_page;
    const char *stem; // path prefix of the output files that the user did not specify
} request_t;

static void select_suite(struct argp_state *state, report_settings *settings, const char *name)
{
    for (size_t i = 0; i < REPORT_SUITE_COUNT; i++) {
        if (strcasecmp(name, report_suite_names[i]) == 0) {
            settings->is_selected[i] = true;
            return;
        }
    }
    argp_error(state, "unknown suite '%s'; --help lists the suites", name);
}

static error_t parse_setting(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    report_settings *const settings = &request->settings;
    switch (key) {
    case OPTION_DEVICE:
        settings->device = text;
        break;
    case OPTION_FULL:
        settings->is_full = true;
        break;
    case OPTION_FILTER:
        request->filter = text;
        break;
    case OPTION_SIZE:
        settings->bytes = option_parse_bytes(state, "--size", text);
        break;
    case OPTION_ROUNDS:
        settings->rounds = option_parse_number(state, "rounds", text, 1, BENCH_MAX_ROUNDS);
        break;
    case OPTION_TIMEOUT:
        settings->timeout_seconds = option_parse_positive(state, "timeout", text);
        break;
    case OPTION_TIME_LIMIT:
        settings->deadline = option_parse_deadline(state, text);
        break;
    case ARGP_KEY_ARG:
        select_suite(state, settings, text);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    request->has_measurement_options = true;
    return 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case OPTION_HTML:
        request->html = text;
        break;
    case OPTION_JSON:
        request->json = true;
        break;
    case OPTION_FROM:
        request->from = text;
        break;
    case ARGP_KEY_NO_ARGS:
        memset(request->settings.is_selected, true, sizeof request->settings.is_selected);
        break;
    case ARGP_KEY_END:
        if (request->json && output_is_stdout(request->html))
            argp_error(state, "only one of --json and --html can write to standard output");
        if (request->from && request->has_measurement_options)
            argp_error(state, "--from measures nothing, so it accepts only --html and --json");
        if (request->from && request->html && strcmp(request->from, "-") != 0 &&
            output_names_are_conflicting(request->from, request->html))
            argp_error(state, "the page would replace '%s'", request->from);
        break;
    default:
        return parse_setting(key, text, state);
    }
    return 0;
}

// Selects the outputs, and rejects paths that could not be written, before any measurement.
static slm_status plan_outputs(request_t *request)
{
    output_path page = {.kind = OUTPUT_PATH_FILE};
    if (request->html) {
        SLM_TRY(output_check_writable(request->html));
        output_path_resolve(request->html, &page);
    }
    request->prints_summary = !request->json && !output_is_stdout(request->html);
    request->saves_page = request->html || !request->json;
    request->saves_json = request->prints_summary && !request->from && page.kind == OUTPUT_PATH_FILE;
    request->stem = report_choose_stem(request->html);
    if (request->saves_page && !request->html)
        SLM_TRY(report_check_file(request->stem, "html"));
    if (request->saves_json)
        SLM_TRY(report_check_file(request->stem, "json"));
    if (request->saves_page && plot_check_support(PLOT_SVG) != SLM_OK)
        fprintf(stderr, "slm: notice: %s; the page gets tables instead\n", slm_last_error());
    return SLM_OK;
}

static slm_status save_json(const request_t *request, const json_t *json, const char **path)
{
    char *text = nullptr;
    SLM_TRY(cli_format_json(json, &text));
    const slm_status status = report_create_file(request->stem, "json", text, path);
    free(text);
    return status;
}

static slm_status save_page(const request_t *request, const report_t *report, const char **path)
{
    char *page = nullptr;
    SLM_TRY(report_render_page(report, &page));
    const slm_status status = request->html ? output_save(request->html, page, strlen(page))
                                            : report_create_file(request->stem, "html", page, path);
    free(page);
    return status;
}

// Attempts every output even after a failure. Files are written first, since SIGPIPE on stdout terminates the process.
static exit_status write_outputs(const request_t *request, json_t *json)
{
    const report_t report = report_analyze(json);
    const char *json_path = nullptr, *page_path = request->html;
    const exit_status json_status =
        cli_report_status(request->saves_json ? save_json(request, json, &json_path) : SLM_OK);
    const exit_status page_status =
        cli_report_status(request->saves_page ? save_page(request, &report, &page_path) : SLM_OK);
    if (request->json)
        cli_print_json(json_incref(json));
    if (request->prints_summary) {
        report_print_summary(&report);
        putchar('\n');
        if (page_status == EXIT_OK && page_path)
            printf("Page: %s\n", page_path);
        if (json_status == EXIT_OK && json_path)
            printf("JSON: %s\n", json_path);
    }
    fflush(stdout);
    const report_status worst_rank = report.ranks.count > 0 ? report.ranks.items[0].status : REPORT_CORRECT;
    if (report.status == REPORT_INCORRECT || worst_rank == REPORT_INCORRECT)
        return EXIT_INCORRECT_RESULT;
    if (report.status == REPORT_INCOMPLETE || worst_rank == REPORT_INCOMPLETE)
        return EXIT_DEVICE_FAILED;
    return json_status != EXIT_OK ? json_status : page_status;
}

static slm_status load_report(const char *path, json_t **json)
{
    SLM_TRY(json_file_load(path, "element", json));
    SLM_TRY(results_check_format(path, *json));
    if (!json_is_array(json_object_get(*json, "errors")) || !json_object_get(*json, "verdict"))
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' is not an output of `slm report`", path);
    return SLM_OK;
}

static exit_status show_saved_report(request_t *request)
{
    json_t *json = nullptr;
    slm_status status = load_report(request->from, &json);
    if (status == SLM_OK)
        status = plan_outputs(request);
    const exit_status result = status == SLM_OK ? write_outputs(request, json) : cli_report_status(status);
    json_decref(json);
    return result;
}

// Only rank 0 writes outputs. The other ranks exit with status 0, since mpirun would otherwise terminate rank 0 early.
static exit_status show_new_report(request_t *request)
{
    report_settings *const settings = &request->settings;
    slm_status status = verify_list_cases(settings->is_full, request->filter, &settings->cases);
    report_cluster cluster = report_join_cluster(settings);
    if (status == SLM_OK && cluster.ranks.rank == 0)
        status = plan_outputs(request);
    json_t *json = nullptr;
    status = report_measure_cluster(&cluster, status, &json);
    exit_status result = EXIT_OK;
    if (cluster.ranks.rank == 0)
        result = status == SLM_OK ? write_outputs(request, json) : cli_report_status(status);
    json_decref(json);
    report_leave_cluster(&cluster);
    free(settings->cases.cases);
    return result;
}

static char *filter_help(int key, const char *text, [[maybe_unused]] void *input)
{
    if (key != ARGP_KEY_HELP_POST_DOC)
        return (char *)text;
    const char *list = "";
    for (size_t i = 0; i < REPORT_SUITE_COUNT; i++)
        list = pool_format("%s%s", list, results_format_suite_help(bench_find_suite(report_suite_names[i])));
    return strdup(pool_format("Suites, which all run unless some are named:\n%s\n%s", list, text));
}

exit_status execute_report_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"html", OPTION_HTML, "FILE", 0, "The path of the page (default slm-report-DATE-TIME.html)", 0},
        {"json", OPTION_JSON, nullptr, 0, "Print JSON, and write a page only with --html", 0},
        {"from", OPTION_FROM, "FILE.json", 0, "Show a saved report, and measure nothing", 0},
        {"full", OPTION_FULL, nullptr, 0, "Verify every case, not only the default ones", 0},
        {"filter", OPTION_FILTER, "TEXT", 0, "Verify only the cases with TEXT in their name", 0},
        {"size", OPTION_SIZE, "BYTES", 0, "The bytes that each run moves (default 256M)", 0},
        {"rounds", OPTION_ROUNDS, "N", 0, "Timed runs for each metric (default 11)", 0},
        {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "The timeout of a case or a suite (default 180)", 0},
        TIME_LIMIT_OPTION,
        DEVICE_OPTION,
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[SUITE...]",
        .help_filter = filter_help,
        .doc = "Verifies a device, and measures the speed of its memory and its SLM. Prints a summary, and writes "
               "a page with plots, and JSON.\v"
               "It takes up to two minutes on a small CPU. Under mpirun, each rank's device gets a row.",
    };
    request_t request = {.settings = {.rounds = 11, .timeout_seconds = 180, .deadline = INFINITY}};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    return request.from ? show_saved_report(&request) : show_new_report(&request);
}
