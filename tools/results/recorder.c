#include "results/recorder.h"

#include "base/sizes.h"
#include "results/json_fields.h"

enum { NAME_WIDTH = 30, COLUMN_WIDTH = 13 };

void recorder_clear_progress(const results_recorder *recorder)
{
    if (recorder->shows_progress)
        fputs("\r\033[K", stderr);
}

static void show_progress(const results_recorder *recorder)
{
    fflush(stdout);
    if (recorder->shows_progress)
        fprintf(stderr, "suite %zu of %zu, %s: measuring row %zu", json_array_size(recorder->tables),
                recorder->planned_table_count, json_get_text(recorder->table, "suite"),
                json_array_size(json_object_get(recorder->table, "rows")) + 1);
}

void recorder_begin_table(results_recorder *recorder, const char *suite, const char *title,
                          const results_column *columns)
{
    json_t *const array = json_array();
    const char *headings = "";
    for (const results_column *column = columns; column->key; column++) {
        json_array_append_new(array, json_pack("{s:s, s:s, s:s}", "key", column->key, "heading", column->heading,
                                               "role", column_role_names[column->role]));
        headings = pool_format("%s%*s", headings, COLUMN_WIDTH, column->heading);
    }
    recorder->columns = columns;
    recorder->column_count = json_array_size(array);
    recorder->table = json_pack("{s:s, s:s, s:o, s:[]}", "suite", suite, "title", title, "columns", array, "rows");
    json_array_append_new(recorder->tables, recorder->table);
    if (recorder->prints_rows)
        printf("\n%s: %s\n%*s%s  spread\n", suite, title, NAME_WIDTH, "", headings);
    show_progress(recorder);
}

void recorder_set_axis(results_recorder *recorder, const char *label, bool is_logarithmic)
{
    json_object_set_new(recorder->table, "axis",
                        json_pack("{s:s, s:b}", "label", label, "logarithmic", is_logarithmic));
}

// Stores `values` in `object`, and returns `object`. JSON cannot represent NAN, so the key of a NAN value is omitted.
static json_t *set_column_values(const results_recorder *recorder, json_t *object, const double *values)
{
    for (size_t i = 0; i < recorder->column_count; i++)
        json_object_set_new(object, recorder->columns[i].key, json_real(values[i]));
    return object;
}

static void print_row(const results_recorder *recorder, const char *name, const double *values, const char *placeholder)
{
    recorder_clear_progress(recorder);
    if (!recorder->prints_rows)
        return;
    // A `name` longer than NAME_WIDTH narrows the first value column.
    int width = NAME_WIDTH + COLUMN_WIDTH - printf("%-*s", NAME_WIDTH, name);
    for (size_t i = 0; i < recorder->column_count; i++, width = COLUMN_WIDTH) {
        const int decimals = recorder->columns[i].role >= COLUMN_RATIO || values[i] < 1 ? 2 : 1;
        printf(" %*s", width > 1 ? width - 1 : 0,
               isfinite(values[i]) ? pool_format("%.*f", decimals, values[i]) : placeholder);
    }
    if (isfinite(recorder->relative_iqr))
        printf("%7.0f%%", 100 * recorder->relative_iqr);
    putchar('\n');
}

void recorder_add_detailed_row(results_recorder *recorder, const char *name, const double *values, row_details details)
{
    json_t *const row = set_column_values(recorder, json_pack("{s:s}", "name", name), values);
    json_object_set_new(row, "spread", json_real(recorder->relative_iqr));
    if (details.x > 0)
        json_object_set_new(row, "x", json_real(details.x));
    json_object_update_new(row, details.attributes);
    if (details.relative_iqrs)
        json_object_set_new(row, "spreads", set_column_values(recorder, json_object(), details.relative_iqrs));
    json_array_append_new(json_object_get(recorder->table, "rows"), row);
    print_row(recorder, name, values, "skipped");
    recorder->relative_iqr = NAN;
    show_progress(recorder);
    if (recorder->on_change)
        recorder->on_change(recorder->context);
}

void recorder_add_row(results_recorder *recorder, const char *name, const double *values)
{
    recorder_add_detailed_row(recorder, name, values, (row_details){});
}

const char *recorder_format_size(size_t bytes)
{
    return bytes % MIB(1) == 0 ? pool_format("%zu MiB", bytes / MIB(1)) : pool_format("%zu KiB", bytes / KIB(1));
}

void recorder_add_size_row(results_recorder *recorder, size_t bytes, const double *values, const double *relative_iqrs)
{
    recorder_add_detailed_row(recorder, recorder_format_size(bytes), values,
                              (row_details){.x = (double)bytes, .relative_iqrs = relative_iqrs});
}

static void add_summary_row(results_recorder *recorder, const char *key, const char *name, const double *values)
{
    json_object_set_new(recorder->table, key, set_column_values(recorder, json_object(), values));
    print_row(recorder, name, values, "");
}

void recorder_end_table(results_recorder *recorder)
{
    const results_table table = results_parse_table(recorder->table);
    double means[RECORDER_MAX_COLUMNS], minima[RECORDER_MAX_COLUMNS], maxima[RECORDER_MAX_COLUMNS];
    bool has_ratios = false;
    for (size_t i = 0; i < recorder->column_count; i++) {
        double log_sum = 0, count = 0;
        minima[i] = maxima[i] = NAN;
        FOR_EACH(row, table.rows) {
            const double ratio = row->cells.items[i].value;
            if (recorder->columns[i].role != COLUMN_RATIO || isnan(ratio))
                continue;
            log_sum += log(ratio);
            count++;
            minima[i] = fmin(minima[i], ratio);
            maxima[i] = fmax(maxima[i], ratio);
        }
        means[i] = count > 0 ? exp(log_sum / count) : (double)NAN;
        has_ratios |= count > 0;
    }
    recorder_clear_progress(recorder);
    if (has_ratios) {
        add_summary_row(recorder, "geometric_mean", "geometric mean", means);
        add_summary_row(recorder, "lowest", "lowest", minima);
        add_summary_row(recorder, "highest", "highest", maxima);
    }
    if (recorder->on_change)
        recorder->on_change(recorder->context);
}
