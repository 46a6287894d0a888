// Implements `slm compare`, which compares saved runs and reports.
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/report/report.h"
#include "cli/results.h"
#include "results/comparison.h"
#include "results/json_fields.h"
#include "support/json_file.h"
#include "support/output_path.h"

// A saved run or report, or one rank of a cluster's report.
typedef struct {
    const char *path; // file path, converted to valid UTF-8
    report_t report;
} input_t;

typedef struct {
    LIST(char *) paths;
    const char *plot;
    bool json;
    json_t *documents; // owns the JSON documents that `inputs` refers to
    LIST(input_t) inputs;
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case OPTION_JSON:
        request->json = true;
        break;
    case OPTION_PLOT:
        request->plot = text;
        break;
    case ARGP_KEY_ARG:
        LIST_APPEND(request->paths, text);
        break;
    case ARGP_KEY_END:
        option_require(state, request->paths.count > 0, "two or more saved runs are required");
        if (request->json && output_is_stdout(request->plot))
            argp_error(state, "only one of --json and --plot can write to standard output");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void add_input(request_t *request, const char *path, json_t *json)
{
    json_object_set_new(json, "file", cli_make_json_string(path));
    LIST_APPEND(request->inputs, (input_t){json_get_text(json, "file"), report_parse(json)});
}

static slm_status load_file(request_t *request, const char *path)
{
    static const char expected[] = "an output of `slm bench`, `slm spatter` or `slm report` with --json";
    json_t *json = nullptr, *rank;
    const slm_status status = json_file_load(path, "element", &json);
    if (status != SLM_OK)
        return slm_fail(status, "%s; a run is %s", slm_last_error(), expected);
    json_array_append_new(request->documents, json);
    SLM_TRY(results_check_format(path, json));
    if (!json_is_array(json_object_get(json, "suites")))
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' is not %s", path, expected);
    const json_t *const cluster = json_object_get(json, "cluster");
    if (json_array_size(cluster) == 0)
        add_input(request, path, json);
    size_t i;
    // A cluster's report has the tables of rank 0, and only the key metrics of the other ranks.
    json_array_foreach(cluster, i, rank) {
        json_object_update_new(rank,
                               json_pack("{s:I, s:O*, s:O*, s:O*}", "rank", (json_int_t)i, "version",
                                         json_object_get(json, "version"), "bytes", json_object_get(json, "bytes"),
                                         "suites", i == 0 ? json_object_get(json, "suites") : nullptr));
        add_input(request, path, rank);
    }
    return SLM_OK;
}

// Returns the label of input `index`: A to Z, then AA, AB and so on.
static const char *format_label(size_t index)
{
    const char *label = "";
    for (size_t remaining = index + 1; remaining > 0; remaining = (remaining - 1) / 26)
        label = pool_format("%c%s", (char)('A' + (remaining - 1) % 26), label);
    return label;
}

// Returns the file name of `input` without ".json". Includes the directory if another input has the same file name.
static const char *format_name(const request_t *request, const input_t *input)
{
    const char *name = basename(input->path);
    FOR_EACH(other, request->inputs)
        if (strcmp(other->path, input->path) != 0 && strcmp(basename(other->path), basename(input->path)) == 0)
            name = input->path;
    const char *const dot = strrchr(name, '.');
    if (dot && dot > name && strcasecmp(dot, ".json") == 0)
        name = pool_format("%.*s", (int)(dot - name), name);
    if (input->report.rank >= 0)
        return pool_format("%s #%.0f", name, input->report.rank);
    return strcmp(input->path, "-") == 0 ? "standard input" : name;
}

// Returns the report's tables, preceded by one table for the key metrics of each group and unit.
static results_tables prepend_metric_tables(const report_t *report)
{
    results_tables tables = {};
    FOR_EACH(metric, report->metrics) {
        const char *const group = metric->definition->group, *const unit = metric->definition->unit;
        // Skip ratios to the copy baseline: a slower baseline raises the ratio without any speedup.
        if (strstr(metric->definition->key, "_over_"))
            continue;
        results_table table = {.suite = "figures",
                               .title = "key metrics of the reports",
                               .subject = group,
                               .id = pool_format("figures %s %s", group, unit),
                               .unit = unit,
                               .has_key_metrics = true};
        const bool is_time = strcmp(unit, "ns") == 0 || strcmp(unit, "µs") == 0;
        LIST_APPEND(table.columns, (results_column){unit, "", is_time ? COLUMN_TIME : COLUMN_SPEED});
        if (tables.count == 0 || strcmp(tables.items[tables.count - 1].id, table.id) != 0)
            LIST_APPEND(tables, table);
        results_row row = {.label = pool_format("%s: %s", group, metric->definition->label),
                           .x = NAN,
                           .relative_iqr = metric->relative_iqr};
        LIST_APPEND(row.cells, (results_cell){unit, metric->value, metric->relative_iqr, nullptr});
        LIST_APPEND(tables.items[tables.count - 1].rows, row);
    }
    FOR_EACH(table, report->run.tables)
        LIST_APPEND(tables, *table);
    return tables;
}

static results_comparison compare_inputs(const request_t *request)
{
    results_comparison comparison = {};
    size_t report_count = 0;
    FOR_EACH(input, request->inputs)
        report_count += input->report.has_metrics;
    FOR_EACH(input, request->inputs) {
        comparison_run run = {input->report.run, format_label(comparison.runs.count), format_name(request, input),
                              input->report.rank > 0};
        if (report_count > 1)
            run.results.tables = prepend_metric_tables(&input->report);
        LIST_APPEND(comparison.runs, run);
    }
    comparison_compute(&comparison);
    return comparison;
}

// Returns a description of `report`: the device, the driver, and any reason that the results are unreliable.
static const char *describe_input(const report_t *report)
{
    const char *ranks = report->rank_count > 1 ? pool_format(", in total over %.0f ranks", report->rank_count) : "";
    if (report->rank >= 0)
        ranks = pool_format(", rank %.0f on %s%s", report->rank, report->host,
                            report->rank > 0 ? "; key metrics only" : "");
    const bool is_incomplete = report->status == REPORT_INCOMPLETE && report->has_status;
    return pool_format("%s%s%s%s%s", results_describe_run(&report->run), ranks,
                       report->status == REPORT_INCORRECT ? "; IT RETURNED INCORRECT RESULTS" : "",
                       is_incomplete ? "; its report is incomplete" : "",
                       report->is_busy ? "; the machine was busy" : "");
}

static const char *format_legend(const request_t *request)
{
    const char *legend = "";
    for (size_t i = 0; i < request->inputs.count; i++) {
        const input_t *const input = &request->inputs.items[i];
        legend = pool_format("%s%s: %s, %s\n", legend, format_label(i), input->path, describe_input(&input->report));
    }
    return legend;
}

// Returns whether `value` differs from the first nonempty value, which is stored in `*first`. A rank without a device
// has empty values.
static bool differs_from_first_value(const char **first, const char *value)
{
    if (!**first)
        *first = value;
    return *value && strcmp(*first, value) != 0;
}

// Returns a new array of the properties, among "device", "driver" and "version", whose values differ between inputs.
static json_t *list_differences(const request_t *request)
{
    results_run first = request->inputs.items[0].report.run;
    bool device = false, driver = false, version = false;
    FOR_EACH(input, request->inputs) {
        device |= differs_from_first_value(&first.device, input->report.run.device);
        driver |= differs_from_first_value(&first.platform, input->report.run.platform);
        driver |= differs_from_first_value(&first.driver, input->report.run.driver);
        version |= differs_from_first_value(&first.version, input->report.run.version);
    }
    return json_pack("[s*, s*, s*]", device ? "device" : nullptr, driver ? "driver" : nullptr,
                     version ? "version" : nullptr);
}

static void print_text(const request_t *request, const results_comparison *comparison)
{
    const input_t *const inputs = request->inputs.items;
    if (request->inputs.count == 2)
        printf("before: %s\nafter:  %s\n", describe_input(&inputs[0].report), describe_input(&inputs[1].report));
    else
        fputs(format_legend(request), stdout);
    json_t *const differences = list_differences(request);
    for (size_t i = 0, count = json_array_size(differences); i < count; i++) {
        const char *const separator = i + 1 == count ? ".\n" : i + 2 == count ? " and " : ", ";
        printf("%s%s%s", i == 0 ? "These runs differ in " : "", json_string_value(json_array_get(differences, i)),
               separator);
    }
    json_decref(differences);
    comparison_print(comparison);
}

static void print_json(const request_t *request, const results_comparison *comparison)
{
    static const char *const keys[] = {"file", "version", "device", "seed",    "ranks",
                                       "rank", "host",    "date",   "verdict", "busy"};
    json_t *const runs = json_array();
    FOR_EACH(input, request->inputs) {
        json_t *const run = json_pack("{s:s}", "label", format_label(json_array_size(runs)));
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            json_object_set(run, keys[i], json_object_get(input->report.json, keys[i]));
        json_array_append_new(runs, run);
    }
    json_t *const json = json_pack("{s:o, s:o}", "runs", runs, "differ_in", list_differences(request));
    json_object_update_new(json, comparison_serialize(comparison));
    cli_print_json(json);
}

static slm_status compare_files(request_t *request)
{
    SLM_TRY(results_check_plot(request->plot));
    FOR_EACH(path, request->paths)
        SLM_TRY(load_file(request, *path));
    if (request->inputs.count < 2)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' contains one run; two or more are required", request->paths.items[0]);
    const results_comparison comparison = compare_inputs(request);
    if (request->json)
        print_json(request, &comparison);
    else if (!output_is_stdout(request->plot))
        print_text(request, &comparison);
    // Flush the printed comparison, so that it precedes any error message.
    fflush(stdout);
    if (comparison.changes.count == 0)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the runs have no row in common; use the same suites or configs, --size and --seed");
    return request->plot ? results_save_plot(request->plot, comparison.tables, format_legend(request)) : SLM_OK;
}

exit_status execute_compare_command(int argc, char **argv)
{
    static const struct argp_option options[] = {JSON_OPTION, PLOT_OPTION, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "RUN.json RUN.json...\nCLUSTER.json",
        .doc = "Compares runs that slm bench, spatter or report saved with --json, and marks the changes beyond "
               "noise.\v"
               "They may come from different devices. Each metric is compared with the first run that has it. "
               "A report made under mpirun counts as a run for each rank.",
    };
    request_t request = {.documents = json_array()};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    const slm_status status = compare_files(&request);
    json_decref(request.documents);
    return cli_report_status(status);
}
