// Parses Spatter's command-line options.
#pragma once

#include "bench/spatter/run.h"
#include "cli/results.h"

typedef struct {
    results_options results;
    const char *file;
    spatter_suite suite; // suite.configs is not loaded yet
    size_t verbosity;
    spatter_mode mode;
} spatter_request;

// The caller releases the suite's flags and notices.
spatter_request spatter_parse_options(int argc, char **argv);
