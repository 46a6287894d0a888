// Finds the lines and kernels whose data races are suppressed. Their sites are flagged before the launch, so that a
// suppressed race never displaces another error. include/slm/device/checked/suppression.h has the device code.
#pragma once

#include <stdio.h>

#include "check/compile/subprocess.h"
#include "runtime/checker.h"

// Returns the entry of context->suppressions after `entry` that applies to the kernel `name`, or NULL. A NULL `entry`
// starts the iteration.
const slm_suppression *slm_get_next_suppression(const slm_context *context, const char *name,
                                                const slm_suppression *entry);

// Stores in *lines, which the caller frees, the texts of the lines whose races context->suppressions suppresses in the
// kernel `name`. A newline ends each text.
slm_status slm_collect_suppressed_lines(const slm_context *context, const char *name, char **lines);

// Adds the rewriter's argument for each line of `text`, the contents of `file_name`, that has a suppression comment or
// is in `suppressed_lines`. `preprocessed` is Clang's output for the full program, which shows the #line directives
// that are in effect.
slm_status slm_add_line_suppressions(slm_command *rewriter, const char *file_name, const char *text,
                                     const char *preprocessed, const char *suppressed_lines);

// Writes the definition of SLM__SUPPRESSED_VARIABLES, if context->suppressions names a variable of `kernel`.
void slm_write_suppressed_variables(FILE *out, const slm_kernel *kernel);

// Returns whether a diagnostic of `kind` may be suppressed after the report, and so cannot stand for its consequences.
bool slm_may_suppress_kind(const slm_kernel *kernel, uint32_t kind);

// Adds the rewriter's argument for each FILE:LINE in context->allowed_races.
void slm_add_option_suppressions(slm_command *rewriter, const slm_context *context);

// Returns SLM__MAX_SITES if the kernel has no suppressed site.
uint32_t slm_get_first_suppressed_site(const slm_kernel *kernel);
