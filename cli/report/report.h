// The parsed representation of a device report, with the functions that analyze and print it. As in results/table.h, a
// missing string is "", a missing number is NAN, and a report_t borrows from its JSON document.
#pragma once

#include <slm/slm.h>

#include "bench/bank_geometry.h"
#include "results/table.h"

// Statuses are ordered from worst to best. REPORT_SLOW is a correct device that is slower than its peers in a cluster.
typedef enum { REPORT_INCORRECT, REPORT_INCOMPLETE, REPORT_SLOW, REPORT_CORRECT } report_status;
// The values of "verdict" in JSON, and the CSS classes of the page.
extern const char *const report_status_names[REPORT_CORRECT + 1];

// Defines a key metric: the table cell that summarizes a benchmark table.
typedef struct {
    const char *key; // the metric's key in the JSON object "figures"
    const char *group, *label, *unit;
    const char *suite, *column;
    const char *row;             // row name; NULL selects the last row, or the geometric mean of a ratio
    const char *cluster_heading; // column heading in the cluster table, or NULL; requires higher is better
} metric_definition;

enum { REPORT_METRIC_COUNT = 16 };
extern const metric_definition report_metric_definitions[REPORT_METRIC_COUNT];

typedef struct {
    const metric_definition *definition;
    double value, relative_iqr;
    const char *row; // name of the measured row; "" for a geometric mean
    bool is_slow;
} report_metric;

typedef struct {
    const char *name, *details;
} report_failure;

typedef struct {
    const char *reason, *example;
    double count;
} report_skip;

typedef struct report_t {
    json_t *json;
    results_run run;
    const char *host, *date, *target;
    json_t *device;               // result of query_device_properties(); NULL if no device was found
    bool has_status, has_metrics; // false for the output of `slm bench` or `slm spatter`
    bool is_cpu;
    double device_index, rank, rank_count, rounds, seed, seconds;
    double other_load; // the fraction of the cores that other processes used
    struct {
        bool has_run, is_full;
        const char *filter; // the case name filter, or NULL
        double passed, failed, skipped;
        LIST(report_skip) skips;
    } verify;
    LIST(report_failure) failures; // `error_count` failed measurements, and then the failed cases of verify
    size_t error_count;
    bool has_incorrect_benchmark;
    LIST(struct report_t) ranks; // reports of a cluster's ranks, without benchmark tables

    // report_analyze() recomputes the remaining fields. report_parse() reads their saved values, except `banks`.
    report_status status;
    LIST(report_metric) metrics; // the measured metrics, in the order of report_metric_definitions
    double median_relative_iqr;
    bool is_busy;
    struct {
        bool is_measured, is_listed, match;
        bank_geometry measured;
        slm_target listed;
    } banks;
} report_t;

// Parses a report, or the output of `slm bench` or `slm spatter`, which has a subset of a report's keys.
report_t report_parse(json_t *json);
// Returns the metric of `report` for `definition`. The values are NAN if the metric was not measured.
report_metric report_get_metric(const report_t *report, const metric_definition *definition);

// Parses `json`, computes the derived fields, and adds the fields to `json`. Sorts the ranks from worst to best.
report_t report_analyze(json_t *json);

void report_print_summary(const report_t *report);
// Stores a self-contained HTML page in `*page`, which the caller frees. Without gnuplot, tables replace the plots.
slm_status report_render_page(const report_t *report, char **page);

// These functions format the messages that the text summary and the HTML page share.
const char *report_format_date(const report_t *report);
// Formats the case counts of verify, such as "slm verify: 550 passed, 0 failed."
const char *report_format_verify_result(const report_t *report);
// Formats the number of ranks with each report_status.
const char *report_format_cluster_result(const report_t *report);
// Formats report->median_relative_iqr and report->other_load as percentages.
const char *report_format_load(const report_t *report);
const char *report_format_measured_banks(const report_t *report);
const char *report_format_listed_banks(const report_t *report);
// Formats the bank geometry of slm's target table, and whether the measured geometry matches.
const char *report_format_bank_comparison(const report_t *report);
