// Sends findings to the `slm check` process.
#pragma once

#include "layer/findings.h"
#include "runtime/checker.h"

// The layer's settings, copied from the environment because the application may modify its environment.
extern struct layer_settings {
    char profiled_target[64]; // the GPU whose bank conflicts are profiled; empty if profiling is disabled
    char *allowed_races, *cache_directory;
    char *kernels, *skipped_kernels; // the patterns of --kernel and --skip-kernel; NULL without the option
    size_t launch_count;             // the value of --launch-count; 0 without the option
    unsigned disabled_checks;        // a bitmask of slm_optional_check values
    slm_suppression *suppressions;   // ends with an entry whose `kernel` is NULL; NULL without suppressions
    bool rejects_binaries;           // rejects program binaries with an unknown source, to force a rebuild from source
} layer_settings;

// Reads `layer_settings` and sends FINDING_LOADED. Returns false if `slm check` is not listening.
bool ipc_start_client(void);

// Returns a header that identifies the source file and the kernel of a finding.
finding_header make_finding_header(const char *file, const char *kernel);

// Returns whether the finding was sent. Callers may ignore a failure, so the application can outlive `slm check`.
bool send_finding(const finding_header *header, finding_kind kind, const void *body, size_t bytes);
void send_text_finding(const finding_header *header, finding_kind kind, const char *text);

// Identifies the launch in which a diagnostic occurs.
typedef struct {
    const finding_header *header;
    finding_launch launch;
    const char *build_options;
} launch_identity;

// Returns a listener that sends a launch's diagnostics and warnings. `identity` must outlive the launch.
slm_check_listener make_forwarding_listener(launch_identity *identity);
void send_profile(const finding_header *header, const slm_profile *profile);
