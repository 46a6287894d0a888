// Compares two or more runs. Every row of every run is either compared, or excluded with a reason.
#pragma once

#include "results/table.h"

typedef struct {
    results_run results;
    const char *label;         // a unique short identifier, such as "B"
    const char *name;          // the run's name in column headings and legends
    bool has_only_key_metrics; // the suites' tables are not expected in this run
} comparison_run;

// A throughput or time of slm in one run, relative to its base: the first run that measured the same workload.
typedef struct {
    const char *suite, *row, *column;
    const comparison_run *base, *run;
    double before, after;
    double change, noise;         // the relative change and the noise threshold, as fractions of `before`
    const char *status;           // "faster", "slower" or "same"
    const char *reference_column; // the copy or peer column that changed most; NULL if all are within `noise`
    double reference_change;
} comparison_change;

typedef struct {
    const char *suite, *row; // `row` is NULL if the entire table is excluded
    const char *reason;
} comparison_exclusion;

typedef struct {
    LIST(comparison_run) runs; // the runs to compare, which the caller sets
    LIST(comparison_change) changes;
    LIST(comparison_exclusion) exclusions;
    results_tables tables; // one table per compared column of a suite, with a column for each run
} results_comparison;

// Computes the `changes`, `exclusions` and `tables` of `comparison` from its `runs`.
void comparison_compute(results_comparison *comparison);

// Prints a line for each change if there are two runs, and otherwise the tables.
void comparison_print(const results_comparison *comparison);
// Returns a new object with the arrays "changes" and "not_compared".
json_t *comparison_serialize(const results_comparison *comparison);
