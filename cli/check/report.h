// The text, JSON, JUnit and SARIF output of slm check.
#pragma once

#include "cli/check/summary.h"
#include "cli/cli.h"

int check_get_exit_status(const check_summary *summary);
// Returns the reason that `summary` is inconclusive, or NULL if `summary` is conclusive.
const char *check_get_inconclusive_reason(const check_summary *summary);
// Returns whether every launch of `kernel` was checked or filtered.
bool check_is_kernel_complete(const check_kernel *kernel);
// Returns the notice about unreleased buffers, or NULL if there are none.
const char *check_format_unreleased_buffers(const check_summary *summary);

json_t *check_serialize_command(char **command);
json_t *check_serialize_launch(const check_diagnostic *diagnostic);

// Both functions print to standard error, since the checked program uses standard output.
void check_print_diagnostic(const check_kernel *kernel, const check_diagnostic *diagnostic);
void check_print_summary(const check_summary *summary);

slm_status check_save_json(const check_summary *summary, char **command, const char *file);
slm_status check_save_sarif(const check_summary *summary, char **command, const char *file);
slm_status check_save_junit(const check_summary *summary, char **command, const char *file);
