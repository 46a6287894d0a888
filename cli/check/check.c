// Implements `slm check`, which runs a program with its kernels instrumented.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/check/cache_directory.h"
#include "cli/check/program.h"
#include "cli/check/report.h"
#include "cli/cli.h"
#include "cli/fault_report.h"
#include "cli/options.h"
#include "results/pool.h"
#include "support/output_file.h"

enum {
    OPTION_PROFILE = OPTION_FIRST_PRIVATE,
    OPTION_JUNIT,
    OPTION_SOURCES,
    OPTION_ALLOW_RACE,
    OPTION_ALLOW_UNINITIALIZED,
    OPTION_REJECT_BINARIES,
    OPTION_SARIF,
    OPTION_KERNEL,
    OPTION_SKIP_KERNEL,
    OPTION_LAUNCH_COUNT,
    OPTION_DISABLE,
    OPTION_SUPPRESSIONS,
    OPTION_GENERATE_SUPPRESSIONS
};

typedef enum { OUTPUT_JSON, OUTPUT_JUNIT, OUTPUT_SARIF, OUTPUT_SUPPRESSIONS, OUTPUT_COUNT } output_format;

static slm_status save_suppressions(const check_summary *summary, [[maybe_unused]] char **command, const char *file)
{
    return suppressions_save(&summary->suppressions, file);
}

static const struct {
    const char *option;
    slm_status (*save)(const check_summary *summary, char **command, const char *file);
} output_formats[OUTPUT_COUNT] = {
    [OUTPUT_JSON] = {"json", check_save_json},
    [OUTPUT_JUNIT] = {"junit", check_save_junit},
    [OUTPUT_SARIF] = {"sarif", check_save_sarif},
    [OUTPUT_SUPPRESSIONS] = {"generate-suppressions", save_suppressions},
};

typedef struct {
    check_summary summary;
    size_t allow_rule_count;
    const char *output_files[OUTPUT_COUNT];
    LIST(const char *) suppression_files;
    char **command;
} request_t;

static void add_allow_rule(struct argp_state *state, request_t *request, slm_fault_kind kind, const char *text)
{
    const char *const colon = strrchr(text, ':');
    if (!*text || strchr(text, '\n') ||
        (colon ? colon[1] < '1' || colon[1 + strspn(colon + 1, "0123456789")] : strchr(text, '.') != nullptr))
        argp_error(state, "invalid location '%s'; expected FILE:LINE, as in a diagnostic, or a kernel name", text);
    request->summary.allow_rules[request->allow_rule_count++] = (check_allow_rule){.kind = kind, .location = text};
    if (kind == SLM_FAULT_RACE) {
        const char *const races = request->summary.allowed_races;
        request->summary.allowed_races = pool_format("%s%s\n", races ? races : "", text);
    }
}

static void add_kernel_pattern(struct argp_state *state, check_kernel_filter *filter, const char *pattern)
{
    if (!*pattern || strchr(pattern, '\n') || strlen(pattern) > FINDINGS_MAX_PATTERN_BYTES)
        argp_error(state, "invalid kernel pattern '%.64s'; expected 1 to %d bytes with no newline", pattern,
                   FINDINGS_MAX_PATTERN_BYTES);
    LIST_APPEND(filter->patterns, pattern);
    filter->serialized = pool_format("%s%s\n", filter->serialized ? filter->serialized : "", pattern);
}

#define OPTIONAL_CHECK_NAMES "global_races, global_uninitialized or access_flags"

static void disable_checks(struct argp_state *state, check_summary *summary, const char *names)
{
    for (char *cursor = pool_format("%s", names); cursor;) {
        const char *const name = strsep(&cursor, ",");
        if (!find_optional_check(name))
            argp_error(state, "--disable: unknown check '%.64s'; expected " OPTIONAL_CHECK_NAMES, name);
        summary->disabled_checks |= find_optional_check(name);
    }
}

// Only --generate-suppressions may replace a suppression file, since its output includes that file's contents.
static void reject_conflicting_files(struct argp_state *state, const request_t *request)
{
    const char *const *const files = request->output_files;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        for (size_t j = 0; j < i; j++)
            if (files[i] && files[j] && output_names_are_conflicting(files[j], files[i]))
                argp_error(state, "--%s and --%s name the same file", output_formats[j].option,
                           output_formats[i].option);
        FOR_EACH(input, request->suppression_files)
            if (files[i] && i != OUTPUT_SUPPRESSIONS && output_names_are_conflicting(files[i], *input))
                argp_error(state, "--%s and --suppressions name the same file", output_formats[i].option);
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case OPTION_PROFILE:
        if (slm_target_find(&(slm_target_params){.name = text}, &(slm_target){}) != SLM_OK)
            argp_error(state, "%s", slm_last_error());
        request->summary.target = text;
        break;
    case OPTION_JSON:
        request->output_files[OUTPUT_JSON] = text;
        break;
    case OPTION_JUNIT:
        request->output_files[OUTPUT_JUNIT] = text;
        break;
    case OPTION_SARIF:
        request->output_files[OUTPUT_SARIF] = text;
        break;
    case OPTION_GENERATE_SUPPRESSIONS:
        request->output_files[OUTPUT_SUPPRESSIONS] = text;
        break;
    case OPTION_SUPPRESSIONS:
        LIST_APPEND(request->suppression_files, text);
        break;
    case OPTION_KERNEL:
        add_kernel_pattern(state, &request->summary.selected_kernels, text);
        break;
    case OPTION_SKIP_KERNEL:
        add_kernel_pattern(state, &request->summary.skipped_kernels, text);
        break;
    case OPTION_LAUNCH_COUNT:
        request->summary.launch_count = option_parse_number(state, "launch-count", text, 1, SIZE_MAX);
        break;
    case OPTION_DISABLE:
        disable_checks(state, &request->summary, text);
        break;
    case OPTION_SOURCES:
        request->summary.sources_directory = text;
        break;
    case OPTION_ALLOW_RACE:
        add_allow_rule(state, request, SLM_FAULT_RACE, text);
        break;
    case OPTION_ALLOW_UNINITIALIZED:
        add_allow_rule(state, request, SLM_FAULT_UNWRITTEN, text);
        break;
    case OPTION_REJECT_BINARIES:
        request->summary.rejects_binaries = true;
        break;
    case ARGP_KEY_ARG:
        // All remaining arguments, including options, belong to the program.
        request->command = &state->argv[state->next - 1];
        state->next = state->argc;
        break;
    case ARGP_KEY_END:
        option_require(state, request->command, "a PROGRAM is required");
        reject_conflicting_files(state, request);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// Validates the output paths before the program starts, so that an invalid path fails early.
static slm_status check_outputs(const request_t *request)
{
    const char *const *const files = request->output_files, *const directory = request->summary.sources_directory;
    if (directory && mkdir(directory, 0777) != 0 && errno != EEXIST)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot create the directory '%s': %s", directory, strerror(errno));
    if (directory)
        SLM_TRY(output_check_writable(pool_format("%s/program.cl", directory)));
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (!files[i])
            continue;
        SLM_TRY(output_check_writable(files[i]));
        output_path resolved;
        const bool is_replaced = output_path_resolve(files[i], &resolved) && resolved.kind == OUTPUT_PATH_FILE;
        if (is_replaced && (output_is_stdout(files[i]) || output_names_are_conflicting(files[i], "/dev/stderr")))
            return slm_fail(SLM_ERR_ARGUMENT,
                            "'%s' is also the program's standard output or error; specify another file", files[i]);
    }
    return SLM_OK;
}

static slm_status check_program(request_t *request)
{
    const check_summary *const summary = &request->summary;
    FOR_EACH(file, request->suppression_files)
        SLM_TRY(suppressions_load(&request->summary.suppressions, *file));
    SLM_TRY(check_outputs(request));
    request->summary.cache_directory = cache_directory_create();
    SLM_TRY(check_run_program(request->command, &request->summary));
    cache_directory_trim(summary->cache_directory);
    check_summary_finish(&request->summary);
    if (summary->start_error)
        fprintf(stderr, "slm: cannot run '%s': %s\n", request->command[0], strerror(summary->start_error));
    check_print_summary(summary);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (request->output_files[i])
            SLM_TRY(output_formats[i].save(summary, request->command, request->output_files[i]));
    return SLM_OK;
}

exit_status execute_check_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"profile", OPTION_PROFILE, "TARGET", 0, "Also report each line's bank conflicts on that GPU, such as sm_90",
         0},
        {"json", OPTION_JSON, "FILE", 0, "Write the findings as JSON", 0},
        {"junit", OPTION_JUNIT, "FILE", 0, "Write the findings as JUnit XML, with a case for each kernel", 0},
        {"sarif", OPTION_SARIF, "FILE", 0, "Write the findings as SARIF 2.1.0", 0},
        {"kernel", OPTION_KERNEL, "GLOB", 0, "Check only the kernels whose names match; repeatable", 0},
        {"skip-kernel", OPTION_SKIP_KERNEL, "GLOB", 0, "Do not check the kernels whose names match; repeatable", 0},
        {"launch-count", OPTION_LAUNCH_COUNT, "N", 0, "Check only the first N launches of each kernel", 0},
        {"disable", OPTION_DISABLE, "CHECK,..", 0, "Do not look for " OPTIONAL_CHECK_NAMES, 0},
        {"suppressions", OPTION_SUPPRESSIONS, "FILE", 0, "Suppress the errors that FILE lists; repeatable", 0},
        {"generate-suppressions", OPTION_GENERATE_SUPPRESSIONS, "FILE", 0,
         "Write the loaded suppressions, and a new one for each error", 0},
        {"sources", OPTION_SOURCES, "DIRECTORY", 0, "Save the program's OpenCL sources, under the names in the reports",
         0},
        {"allow-race", OPTION_ALLOW_RACE, "LOCATION", 0,
         "Suppress data races at this FILE:LINE or in this kernel; repeatable", 0},
        {"allow-uninitialized", OPTION_ALLOW_UNINITIALIZED, "LOCATION", 0,
         "Likewise, suppress reads of uninitialized memory", 0},
        {"refuse-binaries", OPTION_REJECT_BINARIES, nullptr, 0,
         "Reject the program's cached binaries, so that it builds from source", 0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "-- PROGRAM [ARG...]",
        .doc = "Runs any OpenCL program, unchanged, and checks each of its kernels for data races, divergent "
               "barriers, and accesses that are out of bounds, misaligned or uninitialized.\v"
               "Exit status: 1 for a kernel error, 2 if a kernel could not be checked or none ran, and otherwise the "
               "program's exit status.",
    };
    request_t request = {.summary = {.allow_rules = pool_allocate((size_t)argc, sizeof(check_allow_rule)),
                                     .on_diagnostic = check_print_diagnostic}};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, nullptr, &request);
    const slm_status status = check_program(&request);
    return status == SLM_OK ? (exit_status)check_get_exit_status(&request.summary) : cli_report_status(status);
}
