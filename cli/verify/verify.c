// Implements `slm verify`, which compares a device's results with the host reference.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/options.h"
#include "cli/verify/report.h"
#include "results/json_fields.h"
#include "runtime/error.h"
#include "support/output_file.h"

enum {
    OPTION_FULL = OPTION_FIRST_PRIVATE,
    OPTION_FILTER,
    OPTION_JUNIT,
    OPTION_LIST,
    OPTION_JOBS,
    OPTION_TIMEOUT,
    OPTION_CHECK_PLANS
};
enum { DEFAULT_TIMEOUT_SECONDS = 60 };

typedef struct {
    verify_run run; // must be the first member: the callbacks cast &run to request_t *
    bool full, json, list_only;
    const char *filter, *junit;
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case OPTION_DEVICE:
        request->run.context.device = text;
        break;
    case OPTION_CHECK:
        request->run.context.checked = true;
        break;
    case OPTION_CHECK_PLANS:
        request->run.context.checked = request->run.rewrites_plans = true;
        break;
    case OPTION_JSON:
        request->json = true;
        break;
    case OPTION_FULL:
        request->full = true;
        break;
    case OPTION_FILTER:
        request->filter = text;
        break;
    case OPTION_JUNIT:
        request->junit = text;
        break;
    case OPTION_LIST:
        request->list_only = true;
        break;
    case OPTION_SEED:
        request->run.seed = option_parse_number(state, "seed", text, 0, INT64_MAX);
        break;
    case OPTION_JOBS:
        request->run.jobs = option_parse_number(state, "jobs", text, 1, VERIFY_MAX_JOBS);
        break;
    case OPTION_TIMEOUT:
        request->run.timeout_seconds = option_parse_positive(state, "timeout", text);
        break;
    case OPTION_TIME_LIMIT:
        request->run.deadline = option_parse_deadline(state, text);
        break;
    case ARGP_KEY_END:
        if (request->json && output_is_stdout(request->junit))
            argp_error(state, "only one of --json and --junit can write to standard output");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// The text report is omitted if JSON or XML is written to standard output.
static bool should_print_text(const verify_run *run)
{
    const request_t *const request = (const request_t *)run;
    return !request->json && !output_is_stdout(request->junit);
}

static void print_device(const verify_run *run)
{
    if (!should_print_text(run))
        return;
    printf("Verifying %zu cases on ", run->list->count);
    cli_print_device(&run->device);
    fflush(stdout);
}

static void print_result(const verify_run *run, size_t index)
{
    const verify_result *const result = &run->results[index];
    const size_t done = run->counts[VERIFY_PASSED] + run->counts[VERIFY_FAILED] + run->counts[VERIFY_SKIPPED];
    const bool on_terminal = isatty(STDERR_FILENO);
    if (on_terminal)
        fputs("\r\033[K", stderr);
    if (result->outcome == VERIFY_FAILED && should_print_text(run)) {
        printf("FAILED %s\n", run->list->cases[index].name);
        for (const char *line = result->details; line && *line; line += strspn(line, "\n")) {
            const int length = (int)strcspn(line, "\n");
            printf("    %.*s\n", length, line);
            line += length;
        }
        fflush(stdout);
    }
    if (on_terminal && done < run->list->count)
        fprintf(stderr, "[%zu/%zu] %.64s", done, run->list->count, run->list->cases[index].name);
}

static void print_skips(const verify_run *run)
{
    json_t *const skips = verify_serialize_skips(run);
    size_t i;
    const json_t *skip;
    json_array_foreach(skips, i, skip)
        printf("%.0f skipped, such as %s: %s\n", json_get_number(skip, "count"), json_get_text(skip, "example"),
               json_get_text(skip, "reason"));
    json_decref(skips);
}

static slm_status verify_device(request_t *request)
{
    verify_run *const run = &request->run;
    // Validate request->junit first, so that an invalid path fails before any case runs. The file is opened only after
    // the worker processes have forked.
    if (request->junit)
        SLM_TRY(output_check_writable(request->junit));
    SLM_TRY(verify_run_cases(run));

    if (request->json) {
        verify_print_json(run);
    } else if (should_print_text(run)) {
        print_skips(run);
        printf("%zu passed, %zu failed\n", run->counts[VERIFY_PASSED], run->counts[VERIFY_FAILED]);
    }
    if (request->junit)
        SLM_TRY(verify_save_junit(run, request->junit));
    return verify_check_deadline(run);
}

exit_status execute_verify_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"full", OPTION_FULL, nullptr, 0, "Run every case, not only the default ones", 0},
        {"filter", OPTION_FILTER, "TEXT", 0, "Run only the cases with TEXT in their name", 0},
        {"list", OPTION_LIST, nullptr, 0, "Print the names of the cases, and run none", 0},
        {"check-plans", OPTION_CHECK_PLANS, nullptr, 0,
         "As --check, and also check the global memory accesses of plans; builds slowly", 0},
        {"junit", OPTION_JUNIT, "FILE", 0, "Write the results as JUnit XML", 0},
        {"seed", OPTION_SEED, "N", 0, "Seeds the random data (default 1)", 0},
        {"jobs", OPTION_JOBS, "N", 0, "Processes that run cases (default: one per core, up to 4)", 0},
        {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "The timeout of a build or a case (default 60)", 0},
        TIME_LIMIT_OPTION,
        CHECK_OPTION,
        JSON_OPTION,
        DEVICE_OPTION,
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Verifies a device: runs SLM operations on it, and compares every byte with the gold algorithm.",
    };
    verify_list list;
    request_t request = {.run = {.list = &list,
                                 .seed = 1,
                                 .jobs = verify_get_default_job_count(),
                                 .timeout_seconds = DEFAULT_TIMEOUT_SECONDS,
                                 .deadline = INFINITY,
                                 .on_device = print_device,
                                 .on_result = print_result}};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);

    slm_status status = verify_list_cases(request.full, request.filter, &list);
    for (size_t i = 0; status == SLM_OK && request.list_only && i < list.count; i++)
        puts(list.cases[i].name);
    if (status == SLM_OK && !request.list_only)
        status = verify_device(&request);
    verify_run_free(&request.run);
    free(list.cases);
    const exit_status result = cli_report_status(status);
    return request.run.counts[VERIFY_FAILED] > 0 ? EXIT_INCORRECT_RESULT : result;
}
