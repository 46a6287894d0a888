#include "results/table.h"

#include <string.h>

#include "results/json_fields.h"

const char *const column_role_names[] = {"speed", "time", "reference", "ratio", "detail"};
const char *const workload_keys[] = {"kernel", "bytes", "elem_bytes", "src_delta", "dst_delta", "wrap", "indices_hash"};

static results_column parse_column(const json_t *json)
{
    column_role role = 0;
    while (role < COLUMN_DETAIL && strcmp(column_role_names[role], json_get_text(json, "role")) != 0)
        role++;
    return (results_column){json_get_text(json, "key"), json_get_text(json, "heading"), role};
}

static const char *format_row_label(const json_t *json)
{
    enum { MAX_NAME_BYTES = 200 };
    const char *const name = json_get_text(json, *json_get_text(json, "name") ? "name" : "kernel");
    int length = (int)strnlen(name, MAX_NAME_BYTES);
    // Truncates `name` at a UTF-8 character boundary.
    while ((name[length] & 0xC0) == 0x80)
        length--;
    const double config = json_get_number(json, "config");
    char *const label = pool_format("%s%.*s", isnan(config) ? "" : pool_format("%.9g: ", config), length, name);
    for (char *c = label; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    return label;
}

static results_row parse_row(const results_table *table, json_t *json)
{
    results_row row = {.name = json_get_text(json, "name"),
                       .label = format_row_label(json),
                       .x = json_get_number(json, "x"),
                       .relative_iqr = json_get_number(json, "spread"),
                       .json = json};
    const json_t *const iqr_by_key = json_object_get(json, "spreads");
    FOR_EACH(column, table->columns) {
        const double iqr = iqr_by_key ? json_get_number(iqr_by_key, column->key) : row.relative_iqr;
        LIST_APPEND(row.cells, (results_cell){column->key, json_get_number(json, column->key), iqr, nullptr});
    }
    for (size_t i = 0; i < WORKLOAD_KEY_COUNT; i++) {
        const json_t *const value = json_object_get(json, workload_keys[i]);
        row.workload[i] =
            json_is_number(value) ? pool_format("%.0f", json_number_value(value)) : json_string_value(value);
    }
    return row;
}

results_table results_parse_table(const json_t *json)
{
    const json_t *const axis = json_object_get(json, "axis");
    results_table table = {.suite = json_get_text(json, "suite"),
                           .title = json_get_text(json, "title"),
                           .subject = json_get_text(json, json_object_get(json, "subject") ? "subject" : "suite"),
                           .id = json_get_text(json, "suite"),
                           .unit = json_string_value(json_object_get(json, "unit")),
                           .axis_label = axis ? json_get_text(axis, "label") : nullptr,
                           .is_logarithmic = json_get_flag(axis, "logarithmic")};
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(json, "columns"), i, item)
        LIST_APPEND(table.columns, parse_column(item));
    json_array_foreach(json_object_get(json, "rows"), i, item)
        if (json_is_object(item))
            LIST_APPEND(table.rows, parse_row(&table, item));
    table.geometric_mean = parse_row(&table, json_object_get(json, "geometric_mean"));
    return table;
}

results_run results_parse_run(const json_t *json)
{
    const json_t *const device = json_object_get(json, "device"), *table;
    results_run run = {.version = json_get_text(json, "version"),
                       .device = json_get_text(device, "name"),
                       .platform = json_get_text(device, "platform"),
                       .driver = json_get_text(device, "driver"),
                       .bytes = json_get_number(json, "bytes")};
    size_t i;
    json_array_foreach(json_object_get(json, "suites"), i, table)
        if (json_is_object(table))
            LIST_APPEND(run.tables, results_parse_table(table));
    return run;
}

const results_table *results_find_table(const results_run *run, const char *suite)
{
    FOR_EACH(table, run->tables)
        if (strcmp(table->suite, suite) == 0)
            return table;
    return nullptr;
}

results_cell results_get_cell(const results_row *row, const char *key)
{
    for (size_t i = 0; row && i < row->cells.count; i++)
        if (strcmp(row->cells.items[i].key, key) == 0)
            return row->cells.items[i];
    return (results_cell){key, NAN, NAN, nullptr};
}

const char *results_describe_run(const results_run *run)
{
    return pool_format("slm %s on %s, driver %s", run->version, run->device, run->driver);
}

const char *results_format_number(double number)
{
    const double rounded = round(number);
    if (rounded >= 1000 && rounded < 1e6)
        return pool_format("%.0f,%03.0f", floor(rounded / 1000), fmod(rounded, 1000));
    return isnan(number) ? "-" : pool_format("%.*f", number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2, number);
}
