#include "cli/results.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "results/json_fields.h"
#include "results/plot.h"
#include "support/output_file.h"

enum { OPTION_CSV = OPTION_FIRST_PRIVATE };

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    results_options *const options = state->input;
    switch (key) {
    case OPTION_DEVICE:
        options->device = text;
        break;
    case OPTION_STRATEGY:
        options->strategy = option_parse_strategy(state, text);
        break;
    case OPTION_JSON:
        options->json = true;
        break;
    case OPTION_CSV:
        options->csv = true;
        break;
    case OPTION_PLOT:
        options->plot = text;
        break;
    case ARGP_KEY_END:
        if (options->json + options->csv + output_is_stdout(options->plot) > 1)
            argp_error(state, "only one of --json, --csv and --plot can write to standard output");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option shared_options[] = {
    STRATEGY_OPTION, JSON_OPTION, {"csv", OPTION_CSV, nullptr, 0, "Print CSV", 0}, PLOT_OPTION, DEVICE_OPTION, {0},
};
static const struct argp parser = {.options = shared_options, .parser = parse_option};
const struct argp_child results_parsers[] = {{.argp = &parser}, {0}};

const char *results_format_suite_help(const bench_suite *suite)
{
    return pool_format("  %-11s %s\n", suite->name, suite->description);
}

results_recorder results_create_recorder(const results_options *options, size_t planned_table_count)
{
    return (results_recorder){.tables = json_array(),
                              .prints_rows = !options->json && !options->csv && !output_is_stdout(options->plot),
                              .shows_progress = isatty(STDERR_FILENO),
                              .planned_table_count = planned_table_count,
                              .relative_iqr = NAN};
}

json_t *results_create_json(const bench_t *bench, json_t *parameters)
{
    json_t *const json = json_pack("{s:i, s:s, s:o}", "format", RESULTS_FORMAT, "version", SLM_VERSION, "device",
                                   cli_serialize_device(slm_context_device(bench->context)));
    json_object_update_new(json, parameters);
    json_object_set(json, "suites", bench->recorder.tables);
    return json;
}

slm_status results_write_outputs(const results_options *options, json_t *json)
{
    const results_run run = results_parse_run(json);
    if (options->json)
        cli_print_json(json_incref(json));
    if (options->csv)
        results_write_csv(&run, stdout);
    const slm_status status =
        options->plot ? results_save_plot(options->plot, run.tables, results_describe_run(&run)) : SLM_OK;
    json_decref(json);
    return status;
}

static slm_status choose_plot_format(const char *path, plot_format *format)
{
    const char *const dot = strrchr(path, '.'), *const extension = dot ? dot : "";
    *format = strcasecmp(extension, ".png") == 0 ? PLOT_PNG : PLOT_SVG;
    if (*format == PLOT_PNG || strcasecmp(extension, ".svg") == 0)
        return SLM_OK;
    // A pipe or a file descriptor needs no extension, because the user cannot choose its name.
    output_path target;
    if (output_path_resolve(path, &target) && target.kind != OUTPUT_PATH_FILE)
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "--plot is '%s'; it must end in .svg or .png", path);
}

slm_status results_check_plot(const char *path)
{
    if (!path)
        return SLM_OK;
    plot_format format;
    SLM_TRY(output_check_writable(path));
    SLM_TRY(choose_plot_format(path, &format));
    return plot_check_support(format);
}

slm_status results_save_plot(const char *path, results_tables tables, const char *caption)
{
    fflush(stdout);
    plot_params params = {.tables = tables, .caption = caption, .width = PLOT_WIDE};
    plot_image image;
    SLM_TRY(choose_plot_format(path, &params.format));
    SLM_TRY(plot_render_image(&params, &image));
    const slm_status status = output_save(path, image.data, image.bytes);
    free(image.data);
    return status;
}

slm_status results_check_format(const char *path, const json_t *json)
{
    if (json_get_number(json, "format") > (double)RESULTS_FORMAT)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' was saved by slm %s, in a newer format", path,
                        json_get_text(json, "version"));
    return SLM_OK;
}
