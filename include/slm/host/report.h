// The diagnostics of a checked launch.
#ifndef SLM_HOST_REPORT_H
#define SLM_HOST_REPORT_H

#include "status.h"

SLM_BEGIN_API

typedef enum {
    SLM_FAULT_OUTSIDE,          // an out-of-bounds access
    SLM_FAULT_MISALIGNED,       // an address that lacks the alignment that the operation requires
    SLM_FAULT_RACE,             // two work-items access a byte with no synchronization, and at least one writes
    SLM_FAULT_UNWRITTEN,        // a read of uninitialized SLM
    SLM_FAULT_BARRIER,          // the work-items of a work-group do not reach the same barriers
    SLM_FAULT_COPY,             // an async_work_group_copy that is divergent or never awaited, or an invalid event
    SLM_FAULT_SAME_VALUE,       // racing writes of the same value; a notice, which does not fail the launch
    SLM_FAULT_ACCESS_FLAGS,     // a write to a CL_MEM_READ_ONLY buffer, or a read of a CL_MEM_WRITE_ONLY one
    SLM_FAULT_UNWRITTEN_BUFFER, // a read of uninitialized global memory; a notice, which only `slm check` gives
} slm_fault_kind;

// One work-item's access. A data race and a divergent barrier each involve two accesses.
typedef struct {
    char file[244];
    size_t line;           // the source line; 0 for a work-item that has returned from the kernel
    const char *operation; // the operation's name, such as "gather", "private store" or "image read"
    bool writes;
    size_t item[3];
    size_t lane;
    size_t barriers; // the number of barriers reached; only for SLM_FAULT_BARRIER
    // For SLM_FAULT_BARRIER, the first call site at which the two work-items' call chains differ. Otherwise, in
    // slm_fault.side, the kernel's call that led to the access. `call_line` is 0 if there is no such call.
    char call_file[244];
    size_t call_line;
} slm_fault_side;

typedef struct {
    slm_fault_kind kind;
    size_t group[3];
    int64_t offset; // the byte offset from the start of the region that `side` accessed
    size_t region_bytes;
    char variable[64]; // the region's array or argument name; empty for a slice, or without source rewriting
    bool in_buffer;    // whether the access is to a buffer or an image, instead of SLM or private memory
    slm_fault_side side;
    slm_fault_side other; // the second access of a data race or a divergent barrier
    char text[1024];      // the formatted message
} slm_fault;

#define SLM_MAX_FAULTS 16

// The categories of accesses and barriers that a checked launch did not check.
typedef enum {
    SLM_UNSEEN_VARIABLES = 1,     // raw `local` variables and arrays
    SLM_UNSEEN_ARGUMENTS = 2,     // a `local` argument that is used other than as slm_from_local(name, bytes)
    SLM_UNSEEN_POINTERS = 4,      // accesses through slm_pointer()
    SLM_UNSEEN_BARRIERS = 8,      // divergent barriers, which this driver hides
    SLM_UNSEEN_CALLS = 16,        // the call site through which a helper function's barrier was reached
    SLM_UNSEEN_BUFFERS = 32,      // accesses to global and constant memory
    SLM_UNSEEN_GLOBAL_RACES = 64, // data races on global memory, whose shadow did not fit
    SLM_UNSEEN_MEMORY = SLM_UNSEEN_VARIABLES | SLM_UNSEEN_ARGUMENTS | SLM_UNSEEN_POINTERS,
} slm_unseen;

// A checked launch that returns SLM_OK is error-free only in the categories that were checked.
typedef struct {
    bool checked;    // whether the launch ran in checked mode
    unsigned unseen; // a bitmask of slm_unseen values
    char text[1024]; // a description of `unseen`; empty if `unseen` is 0
} slm_coverage;

// The first diagnostic of each kind per source line, with likely causes before their effects, and notices last. Beyond
// SLM_MAX_FAULTS, the kinds share the slots equally, and the last line of slm_last_error() counts the omitted errors.
typedef struct {
    size_t count;
    slm_fault faults[SLM_MAX_FAULTS];
    slm_coverage coverage;
} slm_report;

SLM_END_API

#endif
