// The typed representation of benchmark results. recorder.h writes a run as JSON, results_parse_run() converts the JSON
// once, and every other output format reads these types.
//
// A missing string is "" and a missing number is NAN. A parsed run borrows from its JSON document.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "results/pool.h"

// The value of "format" in the JSON.
enum { RESULTS_FORMAT = 1 };

typedef enum {
    COLUMN_SPEED,     // a throughput of slm; higher is better
    COLUMN_TIME,      // a time of slm; lower is better
    COLUMN_REFERENCE, // a result of a copy or a peer library, in the unit of slm's result
    COLUMN_RATIO,     // a ratio, summarized by a geometric mean, a minimum and a maximum
    COLUMN_DETAIL,    // a value that is neither plotted nor compared
} column_role;
extern const char *const column_role_names[COLUMN_DETAIL + 1];

typedef struct {
    const char *key, *heading;
    column_role role;
} results_column;

typedef struct {
    const char *key; // the key of the cell's column
    double value;
    double relative_iqr;    // the interquartile range of the samples, divided by their median; "spread" in JSON
    const char *annotation; // the change in a comparison, such as "1.50x slower"; otherwise NULL
} results_cell;

// The JSON keys that identify a row's workload in addition to its name.
enum { WORKLOAD_KEY_COUNT = 7 };
extern const char *const workload_keys[WORKLOAD_KEY_COUNT];

typedef struct {
    const char *name;
    const char *label;   // `name` on one line, prefixed with the row's Spatter config index, if any
    double x;            // the row's x coordinate in a sweep
    double relative_iqr; // the maximum relative IQR of the row's measurements
    LIST(results_cell) cells;
    const char *workload[WORKLOAD_KEY_COUNT]; // the value of each of `workload_keys`; NULL for a missing key
    json_t *json;                             // the row's JSON object, including keys that have no field here
} results_row;

typedef struct {
    const char *suite, *title;
    const char *subject;    // the heading above the title
    const char *id;         // matches tables across runs; equals `suite` unless the suite has several tables
    const char *unit;       // the unit of the values; NULL derives the unit from the column keys
    const char *axis_label; // the x axis label; NULL unless the table is a sweep
    bool is_logarithmic;
    bool has_key_metrics; // derived from a report's key metrics, not measured by a suite
    LIST(results_column) columns;
    LIST(size_t) color_indices; // optional: the plot palette index of each column
    LIST(results_row) rows;
    results_row geometric_mean;
} results_table;

typedef LIST(results_table) results_tables;

typedef struct {
    const char *version, *device, *platform, *driver;
    double bytes; // the value of --size
    results_tables tables;
} results_run;

// results_parse_run() and results_parse_table() ignore unknown keys, and tables and rows that are not objects.
results_run results_parse_run(const json_t *json);
results_table results_parse_table(const json_t *json);

// Returns the table of `suite` in `run`, or NULL if `run` has no such table.
const results_table *results_find_table(const results_run *run, const char *suite);
// Returns the cell of `row` in column `key`, or a cell of NANs if `row` is NULL or has no such column.
results_cell results_get_cell(const results_row *row, const char *key);

// Returns "slm VERSION on DEVICE, driver DRIVER".
const char *results_describe_run(const results_run *run);
// Formats `number` with three significant digits, or as an integer with a thousands separator; NAN becomes "-".
const char *results_format_number(double number);

// Writes one CSV record for each row, with the union of the keys of all rows.
void results_write_csv(const results_run *run, FILE *out);
