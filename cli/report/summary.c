// Prints a text summary of a report that fits on one terminal screen.
#include <ctype.h>
#include <string.h>

#include "cli/device_info.h"
#include "cli/report/report.h"

// The maximum numbers of entries in the text summary. The HTML page also lists the remaining entries.
enum { MAX_FAILURES = 2, MAX_RANKS = 10, MAX_RANKS_WITH_FAILURE = 3 };
enum { LINE_WIDTH = 100, METRICS_WIDTH = 80, HEADING_WIDTH = 16 };

// status_labels is indexed by report_status.
static const char *const status_labels[] = {"WRONG", "INCOMPLETE", "SLOW", "right"};

// Prints a line truncated to LINE_WIDTH, and replaces control characters, which a driver's messages may contain.
[[gnu::format(printf, 1, 2)]] static void print_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *const line = pool_vformat(format, args);
    va_end(args);
    int length = (int)strnlen(line, LINE_WIDTH);
    if (line[length])
        for (length -= 3; length > 0 && (line[length] & 0xC0) == 0x80;)
            length--;
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = ' ';
    printf("%.*s%s\n", length, line, line[length] ? "..." : "");
}

static void print_failures(const report_t *report, size_t max_count)
{
    for (size_t i = 0; i < report->failures.count && i < max_count; i++)
        print_line("      %s: %s", report->failures.items[i].name, report->failures.items[i].details);
}

// Prints the metrics of each group on one line, and wraps the line at METRICS_WIDTH.
static void print_metrics(const report_t *report)
{
    const char *group = "";
    int column = 0;
    FOR_EACH(metric, report->metrics) {
        const metric_definition *const definition = metric->definition;
        const char *const text =
            pool_format("%s %s %s", definition->label, results_format_number(metric->value), definition->unit);
        const bool starts_group = strcmp(definition->group, group) != 0;
        if (starts_group || column + 2 + (int)strlen(text) > METRICS_WIDTH) {
            fputs(column > 0 ? "\n" : "", stdout);
            column = printf("%-*s%s", HEADING_WIDTH, starts_group ? definition->group : "", text);
        } else {
            column += printf(", %s", text);
        }
        group = definition->group;
    }
    fputs(column > 0 ? "\n" : "", stdout);
}

static void print_device(const report_t *report)
{
    print_line("%s (%s, driver %s)", report->run.device, report->run.platform, report->run.driver);
    json_t *const lines = format_device_summary(report->device);
    for (size_t i = 0; i < json_array_size(lines); i++)
        print_line("  %s", json_string_value(json_array_get(lines, i)));
    json_decref(lines);
    putchar('\n');
    print_line("%-*s%s. %s", HEADING_WIDTH, "Verdict", status_labels[report->status],
               report_format_verify_result(report));
    print_failures(report, MAX_FAILURES);
    if (report->verify.skips.count > 0)
        print_line("      skipped, since %s%s", report->verify.skips.items[0].reason,
                   report->verify.skips.count > 1 ? ", and for other reasons" : "");
    print_metrics(report);
    print_line("%-*s%s; %s", HEADING_WIDTH, "Banks", report_format_measured_banks(report),
               report_format_bank_comparison(report));
    if (report->is_busy) {
        print_line("%-*sThe machine was too busy to trust these times.", HEADING_WIDTH, "BUSY");
        print_line("%-*s%s", HEADING_WIDTH, "", report_format_load(report));
    }
}

// Returns the cells of `rank` in the cluster table, or the column headings if `rank` is NULL.
static const char *format_cluster_cells(const report_t *rank)
{
    const char *cells = "";
    for (size_t i = 0; i < REPORT_METRIC_COUNT; i++) {
        const char *const heading = report_metric_definitions[i].cluster_heading;
        const report_metric metric = rank ? report_get_metric(rank, &report_metric_definitions[i]) : (report_metric){};
        if (heading)
            cells = pool_format("%s%9.9s%c", cells, rank ? results_format_number(metric.value) : heading,
                                metric.is_slow ? '*' : ' ');
    }
    return cells;
}

static void print_cluster(const report_t *report)
{
    print_line("%s", report_format_cluster_result(report));
    putchar('\n');
    print_line("%4s %-12s %-20s %-11s%s", "rank", "host", "device", "verdict", format_cluster_cells(nullptr));
    for (size_t i = 0; i < report->ranks.count && i < MAX_RANKS; i++) {
        const report_t *const rank = &report->ranks.items[i];
        print_line("%4.0f%c%-12.12s %-20.20s %-11s%s", rank->rank, rank->is_busy ? '~' : ' ', rank->host,
                   rank->run.device, status_labels[rank->status], format_cluster_cells(rank));
        print_failures(rank, i < MAX_RANKS_WITH_FAILURE ? 1 : 0);
    }
    if (report->ranks.count > MAX_RANKS)
        printf("     and %zu more\n", report->ranks.count - MAX_RANKS);
    puts("\nMetrics are in GB/s, and gathers in millions a second. A * marks a slow one.\n"
         "A ~ marks a machine that was too busy to trust its times.");
}

void report_print_summary(const report_t *report)
{
    print_line("slm %s on %s, %s", report->run.version, report->host, report_format_date(report));
    if (report->ranks.count > 0)
        print_cluster(report);
    else
        print_device(report);
}
