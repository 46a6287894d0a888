// Prepends the device header and the macro definitions to a program's source.
#pragma once

#include <slm/slm.h>

// The device header with its #include directives expanded.
extern const char slm_embedded_device[];

// Returns whether `source` may depend on a file other than the device header.
bool slm_source_may_include_files(const char *source);

// The code that checked mode inserts around the device header and the source.
typedef struct {
    const char *before_header, *before_source, *after_source;
} slm_source_wrapper;

// Stores the compiler's input in *text, which the caller frees. A #line directive preserves the source's file name and
// line numbers. `wrapper` may be NULL.
slm_status slm_source_prepare(const slm_context *context, const slm_kernel_params *params,
                              const slm_source_wrapper *wrapper, char **text);
