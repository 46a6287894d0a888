// Runs the program of slm check with the layer in its environment, and receives the findings of all its processes.
#pragma once

#include "cli/check/summary.h"

// Runs `command` until it exits or fails to start, and records the exit status in `summary`.
slm_status check_run_program(char **command, check_summary *summary);
