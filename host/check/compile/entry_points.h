// Generates the wrapper code for each kernel of a checked program. The code is compiled with the user's macros defined,
// and therefore uses only identifiers with slm's prefixes.
#pragma once

#include "runtime/kernel.h"

typedef enum {
    SLM_WRITE_MACROS,  // without rewriting: a macro per kernel name, which appends the hidden parameter
    SLM_WRITE_ENTRIES, // an SLM__ENTRY wrapper per kernel, which the host launches instead of the kernel
} slm_entry_point_kind;

// `names` lists the kernels of `original`, separated by semicolons. The caller frees *text.
slm_status slm_generate_entry_points(const slm_kernel *kernel, cl_program original, const char *names,
                                     slm_entry_point_kind kind, char **text);

// Queries the signature of kernel `name` in `program`. The caller frees *signature, even on failure.
slm_status slm_query_kernel_signature(const slm_context *context, cl_program program, const char *name,
                                      slm_signature *signature);
