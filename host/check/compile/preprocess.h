// Preprocesses a program for the rewriter, using Clang with the device compiler's macro definitions.
#pragma once

#include "check/compile/subprocess.h"

typedef struct {
    char *text;       // the preprocessed device header, followed by the program
    bool uses_header; // if false, the device header defines only the instrumentation, and no operations
    char *undefines;  // #undef directives for the macros of the build options, which `text` has already expanded
} slm_preprocessed;

// Preprocesses params->source, and appends arguments to `rewriter`. `suppressed_lines` is from
// slm_collect_suppressed_lines(). The caller frees *out, even on failure.
slm_status slm_preprocess_source(slm_context *context, const slm_kernel_params *params, const char *suppressed_lines,
                                 slm_command *rewriter, slm_preprocessed *out);
void slm_preprocessed_free(slm_preprocessed *preprocessed);
