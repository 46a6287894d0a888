// Compares the outputs of slm run with the expected files, and prints the result.
#pragma once

#include "cli/run/job.h"

// Returns SLM_ERR_FAULT if an output differs from its expected file. A floating-point value may differ by `tolerance` *
// max(1, |expected|).
slm_status run_compare_outputs(const run_job *job, double tolerance);

// Prints the result of a job whose `status` is SLM_OK or SLM_ERR_FAULT, and returns the command's status: SLM_ERR_LIMIT
// if checked mode found no error but could not instrument every access, and otherwise `status`.
slm_status run_print_report(const run_job *job, slm_status status, bool json);
