// Accumulates the findings that slm check receives from the program's processes. All memory is from results/pool.h.
#pragma once

#include "cli/check/sources.h"
#include "cli/check/suppressions.h"
#include "layer/findings.h"
#include "results/pool.h"

typedef struct check_diagnostic {
    struct check_diagnostic *next;
    finding_diagnostic finding;
    const char *build_options; // the options of finding.launch, the first launch that reported this diagnostic
    source_line line, other_line;
    size_t launch_count; // number of launches that reported this diagnostic
    bool is_allowed;     // the diagnostic is suppressed by an option, a file or a source comment
    bool is_duplicate;   // the diagnostic was reported for another kernel, as in a shared function
} check_diagnostic;

// Kernels with the same name and source share one entry, regardless of build options, device and process.
typedef struct check_kernel {
    struct check_kernel *next;
    finding_header header;
    const char *file; // the source's name after #line directives; set by check_summary_finish()
    size_t launches, checked_launches, unchecked_launches, filtered_launches; // the remaining launches never completed
    double seconds;
    slm_coverage coverage;  // coverage merged over all checked launches
    char *unchecked_reason; // the reason that the first unchecked launch was not checked
    check_diagnostic *diagnostics;
    slm_profile *profile;
} check_kernel;

// An --allow-race or --allow-uninitialized option.
typedef struct {
    slm_fault_kind kind;
    const char *location; // FILE:LINE, or a kernel's name
    bool is_matched;
} check_allow_rule;

// The glob patterns of --kernel or --skip-kernel.
typedef struct {
    LIST(const char *) patterns;
    const char *serialized; // the patterns, one per line, for the layer
} check_kernel_filter;

typedef struct {
    // Settings, which the caller initializes. Every pointer except `allow_rules` may be NULL.
    const char *target, *sources_directory, *cache_directory;
    check_allow_rule *allow_rules; // array terminated by a rule whose `location` is NULL
    void (*on_diagnostic)(const check_kernel *kernel,
                          const check_diagnostic *fault); // called for each distinct diagnostic
    const char *allowed_races;                            // the --allow-race locations, one per line, for the layer
    bool rejects_binaries;
    unsigned disabled_checks; // a bitmask of slm_optional_check values
    check_kernel_filter selected_kernels, skipped_kernels;
    size_t launch_count; // the number of launches to check for each kernel; 0 for all
    suppression_list suppressions;

    // Results. `kernels`, `sources` and `warnings` are in order of arrival.
    check_kernel *kernels;
    check_source *sources;
    LIST(const char *) warnings;        // distinct warning messages
    size_t process_count;               // number of processes that loaded the layer
    const char *failure;                // error message if a finding was lost or a source was not saved, else NULL
    finding_buffers unreleased_buffers; // summed over all processes
    int start_error, program_status, program_signal;
} check_summary;

// Adds one finding of `bytes` bytes. finding[bytes] must be 0.
slm_status check_summary_add_finding(check_summary *summary, const char *finding, size_t bytes);
// Removes the kernels whose launches were all cancelled, and adds a warning for each unmatched suppression or filter.
void check_summary_finish(check_summary *summary);
