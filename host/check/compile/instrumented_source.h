// A program that was instrumented through its syntax tree, so that checked mode also covers raw OpenCL C accesses.
#pragma once

#include <slm/device/checked/records.h>

#include "check/compile/preprocess.h"
#include "runtime/checker.h"

typedef struct {
    const char *name;
    size_t storage_bytes; // the total size of the kernel's `local` variables
    bool needs_driver;    // the kernel calls a built-in that fibers do not support, and runs in batches
    bool has_barriers, has_subgroup_barriers;
    const char *written_parameters; // a character for each parameter, which is '1' if the kernel may write that buffer
    unsigned unchecked;             // a bitmask of slm_unseen values
} slm_rewritten_kernel;

struct slm_rewritten_program {
    // An array of SLM__MAX_SITES sites. The rewriter fills the array, so the kernel records no site at run time.
    slm__site *sites;
    uint32_t first_suppressed_site;  // races at this site index and above are suppressed
    const char **unmatched_comments; // a warning for each suppression comment that has no effect
    size_t unmatched_comment_count;
    size_t global_variable_bytes; // the size of the program-scope `global` variables in the shadows
    size_t gap_bytes;             // the padding between objects: 0 or SLM__OBJECT_GAP_BYTES
    const char **names;           // variable and argument names; index 0 is the empty string
    size_t name_count;
    slm_rewritten_kernel *kernels;
    size_t kernel_count;
    const char *text; // the instrumented source
    slm_preprocessed preprocessed;

    char *records; // the rewriter's output, which backs the string members
    char *key;     // the cache key: all inputs except included files
    _Atomic size_t reference_count;
};

// Rewrites params->source, or returns a cached result. Fails with SLM_ERR_BUILD. The caller releases *out.
slm_status slm_rewritten_program_get(slm_context *context, const slm_kernel_params *params,
                                     slm_rewritten_program **out);

// Returns NULL if the program has no kernel called `name`.
const slm_rewritten_kernel *slm_find_rewritten_kernel(const slm_rewritten_program *rewritten, const char *name);
