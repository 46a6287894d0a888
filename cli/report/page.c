// Writes a report as an HTML page: the cluster table, the device's properties and status, key metrics, and plots.
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "cli/device_info.h"
#include "cli/report/report.h"
#include "results/html.h"
#include "results/plot.h"

static const char style[] = {
#embed "page.css" suffix(, 0)
};

typedef struct {
    const char *suite, *subject;
    bool shows_copy_ratio; // plot the ratio to the copy baseline instead of the speeds
} panel_t;

// A page section with one full-width panel or two half-width panels.
typedef struct {
    const char *heading, *introduction;
    panel_t panels[2];
    bool has_bank_geometry; // show the bank geometry instead of panels[1]
} section_t;

static const section_t sections[] = {
    {.heading = "Memory",
     .introduction =
         "A small copy cannot saturate the device, and a medium one fits in its cache. The largest shows the "
         "memory bandwidth. Transfers use memory from malloc, or pinned host memory from the driver.",
     .panels = {{"memory", "Copies within the device", false}, {"transfers", "Transfers to and from the host", false}}},
    {.heading = "Shared local memory",
     .introduction = "The total over all compute units. If SLM has banks, each even stride causes bank conflicts.",
     .panels = {{"stride", "The speed of SLM, by stride", false}}},
    {.heading = "Banks",
     .introduction = "With banks, each doubling of the stride halves the speed, until one bank serves every work-item. "
                     "That stride is a full row of banks. Shifting every second work-item by one bank's width doubles "
                     "the speed, and padding the stride restores it.",
     .panels = {{"banks", "The sweep that shows the banks", false}},
     .has_bank_geometry = true},
    {.heading = "Latency",
     .introduction = "The time that each barrier adds to a kernel, and each launch to a program.",
     .panels = {{"barrier", "The cost of a barrier", false}, {"launch", "The cost of a launch", false}}},
    {.heading = "Random gathers",
     .introduction = "The speed drops each time the table exceeds a cache's capacity.",
     .panels = {{"gathers", "Gathers by the size of the table", false}}},
    {.heading = "The speed of slm's plans",
     .introduction = "Each move alternates with a contiguous copy of the same size. At 1, it is as fast as the copy.",
     .panels = {{"moves", "Common moves", true}, {"rows", "Gathers of random rows", true}}},
};

// Writes a plot of `table` to `out`. Returns false if gnuplot fails.
static bool write_plot(FILE *out, results_table table, const panel_t *panel, int width, const char *css_class)
{
    table.subject = panel->subject;
    if (panel->shows_copy_ratio) {
        table.title = "Speed as a share of the copy's";
        table.unit = "share of the copy";
        table.columns = (typeof(table.columns)){};
        LIST_APPEND(table.columns, (results_column){"plan_over_copy", "", COLUMN_RATIO});
    }
    char *svg = nullptr;
    if (plot_render_inline_svg(table, pool_format("%s-%d", panel->suite, width), width, &svg) != SLM_OK)
        return false;
    fprintf(out, "<div class='plot %s'>%s</div>\n", css_class, svg);
    free(svg);
    return true;
}

static void write_panel(FILE *out, const results_table *table, const panel_t *panel, bool is_wide, bool can_plot)
{
    if (!table)
        return;
    html_print(out, "<figure id=%s%s>\n", panel->suite, is_wide ? " class=wide" : "");
    // A wide plot's text would be too small on a narrow screen, so the style sheet selects a narrow variant there.
    const bool has_plot = can_plot && table->rows.count > 1 &&
                          write_plot(out, *table, panel, PLOT_NARROW, is_wide ? "on-narrow" : "") &&
                          (!is_wide || write_plot(out, *table, panel, PLOT_WIDE, "on-wide"));
    html_print(out, "<details%s><summary>%s</summary>\n", has_plot ? "" : " open",
               has_plot ? "The numbers" : panel->subject);
    html_write_table(out, table);
    html_print(out, "</details></figure>\n");
}

static void write_bank_geometry(FILE *out, const report_t *report)
{
    auto const banks = &report->banks;
    html_print(out, "<div class=geometry><dl>\n<dt>Measured</dt><dd>%s</dd>\n", report_format_measured_banks(report));
    if (banks->measured.reason)
        html_print(out, "<dd class=note>In the sweep, %s.</dd>\n", banks->measured.reason);
    else if (banks->is_measured)
        html_print(out, "<dd class=note>With every work-item in one bank, a gather takes %.1f times as long.</dd>\n",
                   banks->measured.slowdown);
    html_print(out, "<dt>slm's table of GPUs</dt><dd>%s</dd>\n", report_format_listed_banks(report));
    if (banks->is_listed)
        html_print(out, "<dd class=note>The row for %s, which published measurements %s.</dd>\n", banks->listed.name,
                   banks->listed.banks.confirmed ? "confirm" : "do not confirm");
    html_print(out, "</dl>\n");
    if (banks->is_measured && banks->is_listed)
        html_print(out, "<p class='banner %s'>Measurement and table %s.</p>\n", banks->match ? "right" : "incomplete",
                   banks->match ? "agree" : "disagree");
    html_print(out, "</div>\n");
}

static void write_section(FILE *out, const report_t *report, const section_t *section, bool can_plot)
{
    const panel_t *const panels = section->panels;
    const results_table *const first = results_find_table(&report->run, panels[0].suite);
    const results_table *const second = panels[1].suite ? results_find_table(&report->run, panels[1].suite) : nullptr;
    if (!first && !second)
        return;
    html_print(out, "<h2>%s</h2>\n<p>%s</p>\n<div class=panels>\n", section->heading, section->introduction);
    write_panel(out, first, &panels[0], !panels[1].suite && !section->has_bank_geometry, can_plot);
    write_panel(out, second, &panels[1], false, can_plot);
    if (section->has_bank_geometry)
        write_bank_geometry(out, report);
    html_print(out, "</div>\n");
}

// Writes report->failures as a scrollable list, with only the first entries expanded, to limit the list's height.
static void write_failures(FILE *out, const report_t *report)
{
    enum { MAX_EXPANDED = 2 };
    html_print(out, "<div class=problems>\n");
    FOR_EACH(failure, report->failures)
        html_print(out, "<details%s><summary>%s</summary>\n<pre>%s</pre>\n</details>\n",
                   failure - report->failures.items < MAX_EXPANDED ? " open" : "", failure->name, failure->details);
    const double unlisted_count = report->verify.failed - (double)(report->failures.count - report->error_count);
    if (unlisted_count > 0)
        html_print(out, "<p>And %.0f more, which slm verify lists on that host.</p>\n", unlisted_count);
    html_print(out, "</div>\n");
}

static void write_status(FILE *out, const report_t *report)
{
    static const char *const messages[] = {[REPORT_INCORRECT] = "This device returns incorrect results.",
                                           [REPORT_INCOMPLETE] = "This device could not be fully verified.",
                                           [REPORT_CORRECT] = "This device returns correct results."};
    html_print(out, "<p class='banner %s'><strong>%s</strong> %s</p>\n", report_status_names[report->status],
               messages[report->status], report_format_verify_result(report));
    if (report->failures.count > 0)
        write_failures(out, report);
    FOR_EACH(skip, report->verify.skips)
        html_print(out, "<p class=note>%.0f skipped, such as %s: %s.</p>\n", skip->count, skip->example, skip->reason);
}

static void write_metrics(FILE *out, const report_t *report)
{
    const char *group = nullptr;
    html_print(out, "<div class=metrics>\n");
    FOR_EACH(metric, report->metrics) {
        if (!group || strcmp(group, metric->definition->group) != 0)
            fprintf(out, "%s<section><h3>%s</h3><dl>\n", group ? "</dl></section>\n" : "", metric->definition->group);
        group = metric->definition->group;
        html_print(out, "<div><dt>%s</dt>\n<dd><b>%s</b>\n%s</dd><dd class=note>%s%s</dd></div>\n",
                   metric->definition->label, results_format_number(metric->value), metric->definition->unit,
                   *metric->row ? metric->row : "geometric mean",
                   metric->relative_iqr >= 0 ? pool_format(", spread %.0f%%", 100 * metric->relative_iqr) : "");
    }
    fputs(group ? "</dl></section>\n" : "", out);
    if (report->banks.is_measured)
        html_print(out,
                   "<section><h3>Banks of SLM</h3><dl><div><dt>measured</dt><dd><b>%s</b>\n</dd>"
                   "<dd class=note>%s</dd>\n</div></dl></section>\n",
                   report_format_measured_banks(report), report_format_bank_comparison(report));
    html_print(out, "</div>\n");
}

static void write_properties(FILE *out, const report_t *report)
{
    json_t *const properties = format_device_properties(report->device), *value;
    const char *heading;
    html_print(out, "<p class=driver>%s, driver %s</p>\n<dl class=properties>\n", report->run.platform,
               report->run.driver);
    json_object_foreach(properties, heading, value)
        html_print(out, "<div><dt>%s</dt>\n<dd>%s</dd>\n</div>", heading, json_string_value(value));
    html_print(out, "</dl>\n");
    json_decref(properties);
}

static void write_device(FILE *out, const report_t *report)
{
    if (report->device)
        write_properties(out, report);
    write_status(out, report);
    if (report->is_busy)
        html_print(out,
                   "<p class='banner busy'><strong>The machine was too busy to trust these times.</strong> "
                   "%s Run it again when nothing else is running.</p>\n",
                   report_format_load(report));
    write_metrics(out, report);
    const bool can_plot = plot_check_support(PLOT_SVG) == SLM_OK;
    if (!can_plot)
        html_print(out, "<p class=note>This page has no plots, since gnuplot was not installed. Where it is, "
                        "<code>slm report --from FILE.json</code> draws them.</p>\n");
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        write_section(out, report, &sections[i], can_plot);
    if (report->seconds >= 0)
        html_print(
            out,
            "<footer>Measured in %.0f s, with runs of %.4g MiB and seed %.0f. A metric is the median of at least "
            "%.0f runs, and the output of the last was verified. Its spread is the interquartile range divided "
            "by the median.</footer>\n",
            report->seconds, report->run.bytes / 0x1p20, report->seed, report->rounds);
}

static const char *get_device_name(const report_t *report)
{
    return *report->run.device ? report->run.device : "No device";
}

static void write_rank_row(FILE *out, const report_t *rank)
{
    const char *const status = report_status_names[rank->status];
    html_print(out, "<tr class=%s><td>%.0f</td>\n<td class=status>%s%s</td>\n", status, rank->rank, status,
               rank->is_busy ? ", busy" : "");
    html_print(out, "<td class=text>%s</td>\n<td class=text>%s%s</td>\n", rank->host,
               rank->device ? pool_format("%.0f: ", rank->device_index) : "", get_device_name(rank));
    for (size_t i = 0; i < REPORT_METRIC_COUNT; i++) {
        const report_metric metric = report_get_metric(rank, &report_metric_definitions[i]);
        if (metric.definition->cluster_heading)
            html_print(out, "<td%s>%s</td>\n", metric.is_slow ? " class=slow-metric" : "",
                       results_format_number(metric.value));
    }
    html_print(out, "</tr>\n");
}

static void write_cluster(FILE *out, const report_t *report)
{
    html_print(out,
               "<p class='banner %s'><strong>%s</strong>\n</p>\n<div class=scrolls><table class=cluster>\n"
               "<tr><th>rank</th><th class=text>verdict</th><th class=text>host</th><th class=text>device</th>",
               report_status_names[report->ranks.items[0].status], report_format_cluster_result(report));
    for (size_t i = 0; i < REPORT_METRIC_COUNT; i++) {
        const metric_definition *const definition = &report_metric_definitions[i];
        if (definition->cluster_heading)
            html_print(out, "<th>%s<br><small>%s</small></th>", definition->cluster_heading, definition->unit);
    }
    html_print(out, "</tr>\n");
    FOR_EACH(rank, report->ranks)
        write_rank_row(out, rank);
    html_print(out,
               "</table></div>\n<p class=note>A metric is marked as slow if half of the other devices of that name "
               "are 25%% faster. Where the machine was busy, the times cannot be trusted.</p>\n");
    FOR_EACH(rank, report->ranks) {
        if (rank->status <= REPORT_INCOMPLETE) {
            html_print(out, "<h3>Rank %.0f, on %s</h3>\n", rank->rank, rank->host);
            write_status(out, rank);
        }
    }
    html_print(out, "<h2>Rank 0 in full: %s</h2>\n", get_device_name(report));
}

slm_status report_render_page(const report_t *report, char **page)
{
    slm_string_stream text;
    SLM_TRY(slm_string_stream_open(&text));
    FILE *const out = text.file;
    const char *const subject = report->ranks.count > 0 ? "The devices of a cluster" : get_device_name(report);
    html_print(out,
               "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
               "<meta name=viewport content='width=device-width, initial-scale=1'>\n<title>slm report: %s</title>\n",
               subject);
    fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<main>\n", style);
    html_print(out, "<p class=origin>slm %s report \u00B7 %s \u00B7 %s</p>\n<h1>%s</h1>\n", report->run.version,
               report->host, report_format_date(report), subject);
    if (report->ranks.count > 0)
        write_cluster(out, report);
    write_device(out, report);
    html_print(out, "</main>\n</body>\n</html>\n");
    return slm_string_stream_close(&text, SLM_OK, page);
}
