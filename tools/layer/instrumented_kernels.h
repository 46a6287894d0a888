// An instrumented kernel is an application kernel that is rebuilt in checked mode.
#pragma once

#include "layer/program_sources.h"

#include <pthread.h>
#include <sys/queue.h>

// Runs the instrumented kernels of one context and device, one launch at a time.
typedef struct checker_context {
    cl_context cl;
    cl_device_id device;
    size_t build_number;  // identifies a call of build_instrumented_kernels(); otherwise 0
    slm_context *context; // a libslm context with a private command queue
    slm_profile *profile; // the profile of the launch that holds `lock`; NULL unless profiling is enabled
    pthread_mutex_t lock;
    // The instrumented and the original program each have a copy of the program-scope variables, so either all kernels
    // of such a program run checked, or all run unchecked.
    bool has_global_variables;
    char *_Atomic disable_reason; // why the instrumented kernels are disabled; NULL while they are enabled
    _Atomic bool has_run;
    size_t kernel_count;
    LIST_ENTRY(checker_context) links;
} checker_context;

typedef struct instrumented_kernel {
    const program_source *source;
    char *name, *options;
    cl_device_id device;
    checker_context *checker;
    struct slm_rewritten_program *_Atomic deferred_source; // what the first launch builds; NULL once it is built
    slm_kernel *kernel;
    char *_Atomic unchecked_reason; // why the kernel runs unchecked; NULL if it can be checked
    bool has_run;                   // guarded by `checker->lock`
    struct instrumented_kernel *next;
} instrumented_kernel;

// Finds the instrumented version of `program`'s kernel in `list`, or builds it and adds it to `list`. A kernel that
// cannot be checked is built only once, but returns its error on every call.
slm_status get_instrumented_kernel(instrumented_kernel **list, const program_source *source, const char *name,
                                   cl_program program, cl_device_id device, instrumented_kernel **out);

// Adds all instrumented kernels of `program`, bypassing the cache. Required if `source` includes files, which may
// change or be deleted before the first launch, or has program-scope variables, which are separate for each build.
// Without such variables, only the steps that read files run before a kernel's first launch.
void build_instrumented_kernels(instrumented_kernel **list, const program_source *source, cl_program program,
                                cl_device_id device, bool has_global_variables);

// Returns an error, with the reason as its message, if `instrumented` must run unchecked.
slm_status check_instrumented_kernel_usable(const instrumented_kernel *instrumented);

// Returns the cl_program of `instrumented`, without incrementing its reference count.
cl_program get_instrumented_program(const instrumented_kernel *instrumented);

// Disables the kernels in `list` that have program-scope variables, because a kernel of their program runs unchecked.
// The last error is the reason. Returns whether any of them has run, so that the variables' copies may differ.
bool disable_stateful_kernels(instrumented_kernel *const *list);

// Returns whether `list` has a kernel that the filters select, and that is checked with its own copy of program-scope
// variables. The program's filtered launches must then use that copy too.
bool has_selected_stateful_kernel(instrumented_kernel *const *list);

// Makes all later launches of `instrumented` run unchecked, with the last error as the reason.
void mark_kernel_unchecked(instrumented_kernel *instrumented);

void destroy_instrumented_kernels(instrumented_kernel *list);
