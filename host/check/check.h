// The host part of checked mode: builds a kernel with a hidden parameter, runs the kernel, and reports diagnostics.
// include/slm/device/checked/records.h defines the shared data structures and the terms site, shadow and slot.
#pragma once

#include <slm/device/checked/records.h>

#include "runtime/checker.h"

// Stores an annotated copy of `source`, with the same line numbers, in *annotated, which the caller frees.
slm_status slm_annotate_source(const char *source, const char *kernel_names, char **annotated);

// Sets the kernel's arguments, and records their sizes in `state`.
slm_status slm_set_checked_arguments(const slm_kernel *kernel, const slm_arg *args, slm__launch_state *state);

// The records of a completed launch, in host memory.
typedef struct {
    const slm_kernel *kernel;
    const slm__launch_state *state;
    const slm__site *sites;
    const slm__diagnostic *diagnostics;
    const uint32_t *uninitialized_counts; // unexplained uninitialized bytes per site; NULL without suppressed sites
} slm_launch_records;

// Formats the diagnostics into the error message and into `report`, which may be NULL. Returns SLM_OK if every
// diagnostic is a notice or is suppressed.
slm_status slm_build_report(const slm_launch_records *records, slm_report *report);

// Sends the warnings of a completed launch to the context's listener.
void slm_send_warnings(const slm_kernel *kernel, const slm__launch_state *state);

// Whether `record` is an out-of-bounds access with any of the SLM__BOUNDS_ `flags`.
bool slm_has_bounds_flag(const slm__diagnostic *record, uint32_t flags);

// Converts `record` into *fault, including the message text, and *details.
void slm_format_diagnostic(const slm_launch_records *records, const slm__diagnostic *record, slm_fault *fault,
                           slm_fault_details *details);

// Removes the prefix of the backing array that slm_init() declares for a region.
const char *slm_strip_storage_prefix(const char *name);

// Scans `source` for local memory that is not instrumented, and records the result in `kernel`.
slm_status slm_scan_unchecked_memory(slm_kernel *kernel, const char *source);

// Reports in *coverage the kinds of access that a completed launch did not check.
void slm_compute_coverage(const slm_kernel *kernel, const slm__launch_state *state, slm_coverage *coverage);

// Adds the access trace of a launch to `profile`. Sorts `events` in place.
void slm_accumulate_profile(const slm_banks *banks, const slm__launch_state *state, const slm__site *sites,
                            slm__event *events, slm_profile *profile);

static inline bool slm_is_write_access(uint64_t access)
{
    return SLM__GET_KIND(access) & SLM__ATOMIC_WRITE;
}

// Returns the name of the operation at `site`, such as "gather" or "block store".
const char *slm_get_operation_name(const slm__site *site, uint64_t access);
