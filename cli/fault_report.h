// Formats checked mode's diagnostics, coverage and profiles for slm run and slm check.
#pragma once

#include <stdio.h>

#include "cli/cli.h"
#include "runtime/checker.h"

// A notice is printed, but does not affect the exit status.
static inline bool is_notice(const slm_fault *fault)
{
    return fault->kind == SLM_FAULT_SAME_VALUE || fault->kind == SLM_FAULT_UNWRITTEN_BUFFER;
}

// Describes, for a summary line, the error classes that were not looked for. `disabled_checks` is a bitmask of
// slm_optional_check values. The result is from results/pool.h.
const char *format_excluded_checks(unsigned disabled_checks);

// Returns the slm_optional_check whose JSON name is `name`, or 0.
unsigned find_optional_check(const char *name);

// Returns the name of an slm_fault_kind in JSON and in suppression files, or NULL if `kind` is past the last one.
const char *get_fault_kind_name(size_t kind);

json_t *serialize_diagnostic(const slm_fault *fault);
// Adds `details` to `object`, a result of serialize_diagnostic().
void add_diagnostic_details(json_t *object, const slm_fault_details *details);
json_t *serialize_coverage(const slm_coverage *coverage, unsigned disabled_checks);
json_t *serialize_profile(const slm_profile *profile, const char *target);
void profile_print(FILE *out, const slm_profile *profile, const char *target);
