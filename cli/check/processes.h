// Samples the descendants of `slm check` through /proc, to find processes that use OpenCL without the layer. Such a
// process has mapped an OpenCL driver, which the ICD loader does at the first call, but has never connected.
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "results/pool.h"

typedef struct {
    const char *path;
    bool is_driver;
} library_entry;

// A process_monitor must be zero-initialized before use.
typedef struct {
    struct process_entry *processes; // one entry for each process in /proc
    void *index;                     // a tsearch() tree of `processes`, keyed by pid
    LIST(library_entry) libraries;   // cached results of is_opencl_driver_file()
    char unreached_names[320];       // names of the processes that used OpenCL without the layer
    char running_names[160];         // names of the OpenCL processes that outlived the program
} process_monitor;

void process_monitor_sample(process_monitor *monitor);

// Records that the layer has connected from `pid`. `pid` must not have called exec() since the connection.
void process_monitor_record_connection(process_monitor *monitor, pid_t pid);
// Records that the findings of `pid` cannot be received. Ignores a process that is not a descendant.
void process_monitor_record_rejection(process_monitor *monitor, pid_t pid);

// Completes `unreached_names` and `running_names`, and frees the process entries.
void process_monitor_finish(process_monitor *monitor);
