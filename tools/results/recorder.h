// Records a benchmark's tables as JSON, and prints each row as it is measured.
#pragma once

#include "results/table.h"

enum { RECORDER_MAX_COLUMNS = 11 };

typedef struct {
    json_t *tables; // the JSON array that is saved as "suites"
    bool prints_rows, shows_progress;
    size_t planned_table_count;
    void (*on_change)(void *context); // optional: called once after each row, and after each table
    void *context;
    double relative_iqr; // the relative IQR of the next row; NAN if unknown
    // The JSON object and the columns of the table that is being recorded.
    json_t *table;
    const results_column *columns;
    size_t column_count;
} results_recorder;

// The optional fields of a row.
typedef struct {
    double x;                    // the row's x coordinate in a sweep, if positive
    const double *relative_iqrs; // the relative IQR of each column
    json_t *attributes;          // a JSON object that the recorder merges into the row and then releases
} row_details;

// Starts a table of `suite`. The array `columns` ends with an entry whose key is NULL.
void recorder_begin_table(results_recorder *recorder, const char *suite, const char *title,
                          const results_column *columns);
// Makes the current table a sweep, with `label` as the label of its x axis.
void recorder_set_axis(results_recorder *recorder, const char *label, bool is_logarithmic);
// Adds the row `name`. `values` has one entry per column, which is NAN if that candidate does not support the case.
void recorder_add_row(results_recorder *recorder, const char *name, const double *values);
void recorder_add_detailed_row(results_recorder *recorder, const char *name, const double *values, row_details details);
// Adds a point of a sweep over sizes of at least 1 KiB. `relative_iqrs` may be NULL.
void recorder_add_size_row(results_recorder *recorder, size_t bytes, const double *values, const double *relative_iqrs);
// Adds the geometric mean, minimum and maximum of each ratio column.
void recorder_end_table(results_recorder *recorder);
// Erases the progress line, so that other text can be printed.
void recorder_clear_progress(const results_recorder *recorder);

// Formats `bytes` in MiB if `bytes` is a multiple of 1 MiB, and otherwise in KiB.
const char *recorder_format_size(size_t bytes);
