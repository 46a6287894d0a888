// The internal definition of slm_context.
#pragma once

#include "runtime/checker.h"
#include "runtime/host_cpu.h"
#include "runtime/host_memory.h"
#include "runtime/memory.h"
#include "runtime/program.h"
#include "runtime/staging.h"
#include "runtime/traits.h"

struct slm_context {
    _Atomic size_t reference_count; // one reference for the caller, and one per kernel and buffer
    slm_host_cpu host_cpu;
    pthread_mutex_t deferred_lock; // held while the device is opened, or while a deferred kernel is built
    _Atomic bool is_open;          // whether `device`, `traits`, `cl` and `queue` are set
    slm_device_info device;
    slm_traits traits;
    cl_context cl;
    cl_command_queue queue;
    slm_program_cache programs;
    slm_staging staging;
    _Atomic slm_zero_copy zero_copy;
    // Overrides that let `slm bench methods`, `slm verify` and the tests cover every kernel. `tuning_config` applies to
    // untuned plans and indexed moves, and `preferred_method` is selected for every problem that the method supports.
    size_t tuning_config;
    const struct slm_method *preferred_method;
    bool checked;
    bool rewrites_internal_kernels; // checked mode also instruments the raw accesses of plans, which builds slowly
    bool continues_after_errors;    // checked mode runs the kernel to completion, and aborts only infinite loops
    bool allows_separate_builds;    // checked mode builds each kernel of a large program separately
    unsigned disabled_checks;       // a bitmask of slm_optional_check values
    // The data races to suppress, one FILE:LINE or kernel name per line; may be NULL. Set before the first build.
    const char *allowed_races;
    const slm_suppression *suppressions; // ends with a NULL `kernel`; may be NULL. Set before the first build.
    slm_check_listener listener;
    slm_profile *profile; // the bank-conflict profile, guarded by shadow.lock
    slm_shadow shadow;
    slm_rewrite_cache rewrite_cache;
    const char *cache_directory; // the on-disk cache of rewritten sources; NULL disables it
};

// Creates a context for one of several processes that share a node's devices. See slm_device_choose() for `local_rank`.
slm_status slm_context_create_round_robin(const slm_context_params *params, size_t local_rank, slm_context **out);

// Creates a context for plans and indexed moves on host memory, which opens its device when a move first needs a
// kernel. That device is $SLM_DEVICE or else the first CPU, since a GPU would need transfers.
slm_status slm_context_create_deferred(slm_context **out);

// Opens the device of a deferred context, unless the device is open. Fails in a forked process.
slm_status slm_context_open(slm_context *context);

// Returns whether `context` cannot call a driver, because this process was forked after a driver started.
bool slm_context_lacks_driver(const slm_context *context);

// Disables native moves, for a caller whose purpose is to test or to time the device.
static inline void slm_context_force_device(slm_context *context)
{
    context->host_cpu.cache_bytes = 0;
}

// Increments the reference count, which slm_context_destroy() decrements. Returns `context`.
slm_context *slm_context_retain(slm_context *context);
