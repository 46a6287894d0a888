// Derives a report's status, key metrics and bank geometry, and whether its timings are reliable. The results depend
// only on the measurements, so a saved report can be analyzed again.
#include <math.h>
#include <string.h>

#include "bench/suites/bank_sweep.h"
#include "bench/timing.h"
#include "cli/report/report.h"

// If the relative IQR or the load of other processes exceeds its limit, a 10% change in a metric is not significant.
constexpr double MAX_IDLE_RELATIVE_IQR = 0.10;
constexpr double MAX_IDLE_LOAD = 0.10;
// The speeds of correctly working devices of one model differ by less than SLOW_FACTOR.
constexpr double SLOW_FACTOR = 1.25;

static void derive_status(report_t *report)
{
    if (report->verify.failed > 0 || report->has_incorrect_benchmark)
        report->status = REPORT_INCORRECT;
    else // If verify skipped every case, the status is REPORT_INCOMPLETE.
        report->status = report->error_count == 0 && report->verify.passed > 0 ? REPORT_CORRECT : REPORT_INCOMPLETE;
    json_object_set_new(report->json, "verdict", json_string(report_status_names[report->status]));
}

static const results_row *find_metric_row(const results_table *table, const metric_definition *definition)
{
    FOR_EACH(column, table->columns)
        if (!definition->row && column->role == COLUMN_RATIO && strcmp(column->key, definition->column) == 0)
            return &table->geometric_mean;
    FOR_EACH(row, table->rows)
        if (definition->row ? strcmp(row->name, definition->row) == 0
                            : row == table->rows.items + table->rows.count - 1)
            return row;
    return nullptr;
}

static void derive_metrics(report_t *report)
{
    json_t *const json = json_object();
    report->metrics.count = 0;
    for (size_t i = 0; i < REPORT_METRIC_COUNT; i++) {
        const metric_definition *const definition = &report_metric_definitions[i];
        const results_table *const table = results_find_table(&report->run, definition->suite);
        const results_row *const row = table ? find_metric_row(table, definition) : nullptr;
        const results_cell cell = results_get_cell(row, definition->column);
        if (!row || !(cell.value >= 0))
            continue;
        LIST_APPEND(report->metrics, (report_metric){definition, cell.value, cell.relative_iqr, row->name, false});
        json_object_set_new(json, definition->key,
                            json_pack("{s:f, s:o*, s:s*}", "value", cell.value, "spread", json_real(cell.relative_iqr),
                                      "row", *row->name ? row->name : nullptr));
    }
    json_object_set_new(report->json, "figures", json);
}

static void derive_bank_geometry(report_t *report)
{
    auto const banks = &report->banks;
    json_t *const json = json_object();
    banks->is_listed = slm_target_find(&(slm_target_params){.name = report->target}, &banks->listed) == SLM_OK;
    auto const listed = banks->listed.banks;
    if (banks->is_listed)
        json_object_set_new(json, "table",
                            json_pack("{s:I, s:I, s:s, s:b}", "banks", (json_int_t)listed.banks, "bank_bytes",
                                      (json_int_t)listed.bank_bytes, "target", banks->listed.name, "confirmed",
                                      listed.confirmed));
    bank_point sweep[BANK_SWEEP_POINTS];
    banks->is_measured = bank_sweep_read(results_find_table(&report->run, "banks"), sweep);
    if (banks->is_measured) {
        const bank_geometry measured = banks->measured = infer_bank_geometry(sweep);
        banks->match = measured.banks == listed.banks && measured.bank_bytes == listed.bank_bytes;
        json_object_set_new(json, "measured",
                            json_pack("{s:I, s:I, s:o*, s:s*}", "banks", (json_int_t)measured.banks, "bank_bytes",
                                      (json_int_t)measured.bank_bytes, "slowdown", json_real(measured.slowdown),
                                      "reason", measured.reason));
    }
    if (banks->is_measured && banks->is_listed)
        json_object_set_new(json, "agree", json_boolean(banks->match));
    json_object_set_new(report->json, "banks", json);
}

static void derive_busy_flag(report_t *report)
{
    LIST(double) iqrs = {};
    FOR_EACH(table, report->run.tables)
        FOR_EACH(row, table->rows)
            for (size_t i = 0; i < table->columns.count; i++)
                if (table->columns.items[i].role <= COLUMN_TIME && !isnan(row->cells.items[i].relative_iqr))
                    LIST_APPEND(iqrs, row->cells.items[i].relative_iqr);
    if (iqrs.count > 0)
        report->median_relative_iqr = compute_median(iqrs.items, iqrs.count);
    // A constant CPU load slows all runs equally, so it does not raise the IQR. `other_load` affects only CPU devices.
    report->is_busy =
        report->median_relative_iqr > MAX_IDLE_RELATIVE_IQR || (report->is_cpu && report->other_load > MAX_IDLE_LOAD);
    json_object_set_new(report->json, "median_spread", json_real(report->median_relative_iqr));
    json_object_set_new(report->json, "busy", json_boolean(report->is_busy));
}

// Returns whether at least half of the other devices of the same model exceed `rank`'s `metric` by SLOW_FACTOR.
static bool is_slower_than_peers(const report_t *cluster, const report_t *rank, const report_metric *metric)
{
    size_t peer_count = 0, faster_count = 0;
    FOR_EACH(other, cluster->ranks) {
        const double value = report_get_metric(other, metric->definition).value;
        if (other != rank && value > 0 && strcmp(other->run.device, rank->run.device) == 0) {
            peer_count++;
            faster_count += value > SLOW_FACTOR * metric->value;
        }
    }
    return faster_count > 0 && 2 * faster_count >= peer_count;
}

static void mark_slow_ranks(report_t *cluster)
{
    FOR_EACH(rank, cluster->ranks) {
        json_t *const json = json_object();
        FOR_EACH(metric, rank->metrics) {
            metric->is_slow = metric->definition->cluster_heading && is_slower_than_peers(cluster, rank, metric);
            if (metric->is_slow)
                json_object_set_new(json, metric->definition->key, json_true());
        }
        if (rank->status == REPORT_CORRECT && json_object_size(json) > 0)
            rank->status = REPORT_SLOW;
        json_object_set_new(rank->json, "slow", json);
    }
}

report_t report_analyze(json_t *json)
{
    report_t report = report_parse(json);
    derive_status(&report);
    derive_metrics(&report);
    derive_bank_geometry(&report);
    derive_busy_flag(&report);
    mark_slow_ranks(&report);
    typeof(report.ranks) sorted = {};
    for (report_status status = 0; status <= REPORT_CORRECT; status++)
        FOR_EACH(rank, report.ranks)
            if (rank->status == status)
                LIST_APPEND(sorted, *rank);
    report.ranks = sorted;
    return report;
}
