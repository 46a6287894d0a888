// Parses a kernel argument from the command line of slm run.
#pragma once

#include <argp.h>

#include "cli/run/job.h"

// Parses `text` into `arg`, modifying `text` and reading no file. An invalid argument exits with argp's usage error.
void run_argument_parse(const struct argp_state *state, char *text, run_arg *arg);
