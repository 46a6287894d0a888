// The options and files that slm bench, spatter, compare and report share.
#pragma once

#include <argp.h>

#include "bench/bench.h"

typedef struct {
    const char *device, *plot;
    slm_strategy strategy;
    bool json, csv;
} results_options;

// One child parser, whose input is a results_options.
extern const struct argp_child results_parsers[];

// Returns the --help line that describes `suite`.
const char *results_format_suite_help(const bench_suite *suite);

results_recorder results_create_recorder(const results_options *options, size_t planned_table_count);
// Returns the results recorded in `bench` as a JSON object, with `parameters` merged in. Releases `parameters`.
json_t *results_create_json(const bench_t *bench, json_t *parameters);
// Writes the outputs that the options request, and releases `json`.
slm_status results_write_outputs(const results_options *options, json_t *json);

// Rejects a --plot `path` that is not writable. Must be called before any measurement. `path` may be NULL.
slm_status results_check_plot(const char *path);
// The extension of `path` selects the format. Flushes stdout first, so that no printed result is lost if gnuplot fails.
slm_status results_save_plot(const char *path, results_tables tables, const char *caption);

// Rejects a saved run or report whose format is newer than RESULTS_FORMAT.
slm_status results_check_format(const char *path, const json_t *json);
