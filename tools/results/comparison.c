// Matches tables across runs, then their rows, and then compares each throughput and time in the matched rows.
#include "results/comparison.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"

// The relative difference between two runs of one build on an idle machine.
constexpr double MIN_NOISE = 0.05;

// The suites whose workloads are independent of --size.
static const char *const fixed_size_suites[] = {"sizes",  "small",  "planning",  "barrier", "launch",
                                                "header", "memory", "transfers", "banks"};

// One run's instance of a table, or of a row in that table.
typedef struct {
    const comparison_run *run;
    const results_table *table;
    const results_row *row; // NULL if the instance is a table
} instance;

// The instances of one table or row, in the order of the runs. The first instance is the base.
typedef LIST(instance) match;
typedef LIST(match) match_list;

// Matches instances by name and, where a run repeats a name, by occurrence.
typedef struct {
    match_list matches;
    json_t *match_indices, *occurrence_counts; // JSON objects used as hash maps
} matcher;

// Adds `item` to its match. Add the runs from last to first, so that the last run determines the match order.
static void add_instance(matcher *state, const char *name, instance item)
{
    const char *const name_in_run = pool_format("%s %s", item.run->label, name);
    const json_int_t occurrence = json_integer_value(json_object_get(state->occurrence_counts, name_in_run));
    json_object_set_new(state->occurrence_counts, name_in_run, json_integer(occurrence + 1));
    const char *const id = pool_format("%" JSON_INTEGER_FORMAT " %s", occurrence, name);
    const json_t *const known_index = json_object_get(state->match_indices, id);
    const size_t index = known_index ? (size_t)json_integer_value(known_index) : state->matches.count;
    if (index >= state->matches.count) {
        json_object_set_new(state->match_indices, id, json_integer((json_int_t)index));
        LIST_APPEND(state->matches, (match){});
    }
    match *const found = &state->matches.items[index];
    LIST_APPEND(*found, item);
    memmove(found->items + 1, found->items, (found->count - 1) * sizeof item);
    found->items[0] = item;
}

// Matches the rows of the parents' tables or, if the parents have no table, the tables of their runs.
static match_list match_children(match parents)
{
    matcher state = {.match_indices = json_object(), .occurrence_counts = json_object()};
    for (size_t i = parents.count; i-- > 0;) {
        const instance parent = parents.items[i];
        if (parent.table) {
            FOR_EACH(row, parent.table->rows)
                add_instance(&state, row->label, (instance){parent.run, parent.table, row});
        } else {
            FOR_EACH(table, parent.run->results.tables)
                add_instance(&state, table->id, (instance){parent.run, table, nullptr});
        }
    }
    json_decref(state.match_indices);
    json_decref(state.occurrence_counts);
    return state.matches;
}

// Formats `run` as "before" or "after" if there are two runs, and otherwise as "in A", "in B" and so on.
static const char *format_run(const results_comparison *out, const comparison_run *run)
{
    if (out->runs.count > 2)
        return pool_format("in %s", run->label);
    return run == out->runs.items ? "before" : "after";
}

static void add_exclusion(results_comparison *out, const instance *item, const char *reason)
{
    LIST_APPEND(out->exclusions,
                (comparison_exclusion){item->table->suite, item->row ? item->row->label : nullptr, reason});
}

// Adds an exclusion for each run of `parents` that is expected in `found` but missing from it.
static void record_missing_runs(results_comparison *out, match found, match parents)
{
    const instance *const base = found.items;
    size_t next = 0;
    FOR_EACH(parent, parents) {
        if (next < found.count && found.items[next].run == parent->run) {
            next++;
        } else if (base->row || base->table->has_key_metrics || !parent->run->has_only_key_metrics) {
            if (found.count == 1) {
                add_exclusion(out, base, pool_format("only %s", format_run(out, base->run)));
                return;
            }
            add_exclusion(out, base, pool_format("not %s", format_run(out, parent->run)));
        }
    }
}

// The parameter indices of a workload: a row's workload_keys, followed by a table's size and title.
enum { PARAMETER_SIZE = WORKLOAD_KEY_COUNT, PARAMETER_TITLE };

// Formats `parameter` of `item`. Returns "" if the parameter was not saved or does not affect the workload.
static const char *format_parameter(const instance *item, size_t parameter)
{
    if (parameter < WORKLOAD_KEY_COUNT)
        return item->row->workload[parameter] ? item->row->workload[parameter] : "";
    // A title names the parameters that all rows share, such as the shape in a sweep.
    if (parameter == PARAMETER_TITLE)
        return *item->table->title ? pool_format("'%s'", item->table->title) : "";
    for (size_t i = 0; i < COUNT_OF(fixed_size_suites); i++)
        if (strcmp(item->table->suite, fixed_size_suites[i]) == 0)
            return "";
    return isnan(item->run->results.bytes) ? "" : pool_format("%.0f", item->run->results.bytes);
}

// Returns the instances in `all` whose `parameter` equals the base's, and adds an exclusion for each other instance.
static match filter_by_parameter(results_comparison *out, match all, size_t parameter, const char *name)
{
    const instance *const base = all.items;
    const char *const expected = format_parameter(base, parameter);
    match equal = {};
    FOR_EACH(item, all) {
        const char *const actual = format_parameter(item, parameter);
        if (!*expected || !*actual || strcmp(expected, actual) == 0)
            LIST_APPEND(equal, *item);
        else if (out->runs.count == 2)
            add_exclusion(out, base, pool_format("other work: %s was %s, and is %s", name, expected, actual));
        else
            add_exclusion(out, base,
                          pool_format("other work: %s is %s in %s, and %s in %s", name, expected, base->run->label,
                                      actual, item->run->label));
    }
    return equal;
}

// Returns the magnitude of the relative `change`, which is the same for a halving and a doubling.
static double get_magnitude(double change)
{
    return fabs(log1p(change));
}

static comparison_change compute_change(const instance *base, const instance *item, const results_column *column)
{
    comparison_change result = {
        .suite = base->table->suite,
        .row = base->row->label,
        .column = column->key,
        .base = base->run,
        .run = item->run,
        .before = results_get_cell(base->row, column->key).value,
        .after = results_get_cell(item->row, column->key).value,
        .noise = fmax(MIN_NOISE, fmax(base->row->relative_iqr, 0) + fmax(item->row->relative_iqr, 0)),
        .status = "same"};
    result.change = result.after / result.before - 1;
    double threshold = get_magnitude(result.noise);
    if (get_magnitude(result.change) > threshold)
        result.status = (result.change > 0) == (column->role == COLUMN_SPEED) ? "faster" : "slower";
    // A change in a reference column suggests that the machine is the cause. The status ignores that change, since a
    // faster device also has a faster copy.
    FOR_EACH(other, base->table->columns) {
        const double change =
            results_get_cell(item->row, other->key).value / results_get_cell(base->row, other->key).value - 1;
        if (other->role == COLUMN_REFERENCE && isfinite(get_magnitude(change)) && get_magnitude(change) > threshold) {
            threshold = get_magnitude(change);
            result.reference_column = other->key;
            result.reference_change = change;
        }
    }
    return result;
}

// Formats `change` as a factor, which stays short even in a comparison of a CPU with a GPU.
static const char *format_annotation(const comparison_change *change)
{
    const double factor = exp(get_magnitude(change->change));
    if (strcmp(change->status, "same") == 0)
        return "in noise";
    return pool_format("%.*fx %s", factor < 10 ? 2 : 0, factor, change->status);
}

// A compared column of a suite, and the table that shows it for each run.
typedef struct {
    const results_column *column;
    results_table table;
} metric_table;

typedef LIST(metric_table) metric_tables;

// Returns the key of `column` for `run`. The key ends in `column->key`, from which a plot derives the unit.
static const char *format_run_key(const comparison_run *run, const results_column *column)
{
    return pool_format("%s.%s", run->label, column->key);
}

// Appends an empty table for `column`, unless `column` already has a table.
static void add_metric_table(const results_comparison *out, match tables, const results_column *column,
                             metric_tables *metrics)
{
    FOR_EACH(metric, *metrics)
        if (strcmp(metric->column->key, column->key) == 0)
            return;
    const results_table *const base = tables.items[0].table;
    results_table table = {.suite = base->suite,
                           .title = base->title,
                           .subject =
                               pool_format("%s (%s)", base->subject, *column->heading ? column->heading : column->key),
                           .unit = base->unit,
                           .axis_label = base->axis_label,
                           .is_logarithmic = base->is_logarithmic};
    FOR_EACH(item, tables) {
        const char *const heading = pool_format("%s: %s", item->run->label, item->run->name);
        LIST_APPEND(table.columns, (results_column){format_run_key(item->run, column), heading, column->role});
        LIST_APPEND(table.color_indices, (size_t)(item->run - out->runs.items));
    }
    LIST_APPEND(*metrics, (metric_table){column, table});
}

// Runs may have different points of a sweep, which must remain sorted by x. A row without x is appended.
static void insert_row(results_table *table, results_row row)
{
    size_t index = table->rows.count;
    LIST_APPEND(table->rows, row);
    for (; index > 0 && table->rows.items[index - 1].x > row.x; index--)
        table->rows.items[index] = table->rows.items[index - 1];
    table->rows.items[index] = row;
}

// Compares the cells of `rows` in the column of `metric`. Returns whether any run has a result in that column.
static bool compare_cells(results_comparison *out, match rows, metric_table *metric)
{
    const char *const key = metric->column->key;
    const instance *base = rows.items;
    while (!(results_get_cell(base->row, key).value > 0))
        if (++base == rows.items + rows.count)
            return false;
    results_row merged = {.label = base->row->label, .x = base->row->x};
    FOR_EACH(item, rows) {
        results_cell cell = {format_run_key(item->run, metric->column), results_get_cell(item->row, key).value,
                             item->row->relative_iqr, nullptr};
        if (!(cell.value > 0)) {
            add_exclusion(out, item, pool_format("%s has no result %s", key, format_run(out, item->run)));
            continue;
        }
        if (item != base) {
            const comparison_change change = compute_change(base, item, metric->column);
            LIST_APPEND(out->changes, change);
            cell.annotation = format_annotation(&change);
        }
        LIST_APPEND(merged.cells, cell);
    }
    if (merged.cells.count > 1)
        insert_row(&metric->table, merged);
    return true;
}

static void compare_rows(results_comparison *out, match rows, match tables, metric_tables metrics)
{
    record_missing_runs(out, rows, tables);
    for (size_t i = 0; i < WORKLOAD_KEY_COUNT; i++)
        rows = filter_by_parameter(out, rows, i, workload_keys[i]);
    if (rows.count < 2)
        return;
    bool has_results = false;
    FOR_EACH(metric, metrics)
        has_results |= compare_cells(out, rows, metric);
    if (!has_results)
        add_exclusion(out, rows.items, out->runs.count == 2 ? "no result in either run" : "no result in any run");
}

static void compare_tables(results_comparison *out, match tables, match runs)
{
    record_missing_runs(out, tables, runs);
    tables = filter_by_parameter(out, tables, PARAMETER_SIZE, "--size");
    tables = filter_by_parameter(out, tables, PARAMETER_TITLE, "it");
    if (tables.count < 2)
        return;
    metric_tables metrics = {};
    FOR_EACH(item, tables)
        FOR_EACH(column, item->table->columns)
            if (column->role <= COLUMN_TIME)
                add_metric_table(out, tables, column, &metrics);
    if (metrics.count == 0) {
        add_exclusion(out, tables.items, "it holds no speed or time");
        return;
    }
    const match_list matches = match_children(tables);
    FOR_EACH(rows, matches)
        compare_rows(out, *rows, tables, metrics);
    FOR_EACH(metric, metrics)
        if (metric->table.rows.count > 0)
            LIST_APPEND(out->tables, metric->table);
}

void comparison_compute(results_comparison *comparison)
{
    match runs = {};
    FOR_EACH(run, comparison->runs)
        LIST_APPEND(runs, (instance){.run = run});
    const match_list matches = match_children(runs);
    FOR_EACH(tables, matches)
        compare_tables(comparison, *tables, runs);
}
