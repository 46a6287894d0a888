// Conformance test cases and the case list.
#pragma once

#include <slm/slm.h>
#include <stdio.h>

#include "verify/gold/random.h"

typedef enum { VERIFY_PASSED, VERIFY_FAILED, VERIFY_SKIPPED } verify_outcome;

// The execution environment of a case.
typedef struct {
    slm_context *context;
    slm_kernel *kernel; // the compiled kernel; NULL if the case has no source
    gold_random random; // seeded from the run's seed and the case name
    FILE *details;      // receives the reason for a failure or skip
    bool call_failed;   // the case failed on an API error rather than an output mismatch
} verify_env;

enum { VERIFY_DATA_BYTES = 128, VERIFY_MAX_MISMATCHES_SHOWN = 40 };

// VERIFY_SUBGROUPS is a pseudo-extension for verify_case.extensions that matches any sub-group shuffle extension.
#define VERIFY_SUBGROUPS "sub-groups"

typedef struct {
    char name[96];
    // The cases of a batch run in one process and share one program, because compilation is slow.
    char batch[64];
    const char *source;        // optional: OpenCL C source that defines the kernel NAME
    char defines[160];         // format "A=1 B=2"; cases with equal source and defines share a kernel
    const char *header_define; // optional: one device header macro ("A=1"), equal for all cases of a batch
    char extensions[64];       // required device extensions, equal for all cases of a batch
    verify_outcome (*run)(verify_env *env, const void *data);
    alignas(max_align_t) unsigned char data[VERIFY_DATA_BYTES];
} verify_case;

typedef struct {
    verify_case *cases;
    size_t count;
    size_t capacity;
    const char *filter; // optional: selects the cases whose name contains this string, ignoring case
    bool out_of_memory;
} verify_list;

// Lists the default cases, or all cases if `full` is true. The caller frees list->cases, even on failure.
slm_status verify_list_cases(bool full, const char *filter, verify_list *list);

// Appends `new_case` with a copy of *data to `list`, if the name matches list->filter.
#define verify_add_case(list, new_case, data)                                \
    do {                                                                     \
        static_assert(sizeof *(data) <= VERIFY_DATA_BYTES, "too much data"); \
        verify_add_case_bytes(list, new_case, data, sizeof *(data));         \
    } while (0)
void verify_add_case_bytes(verify_list *list, const verify_case *new_case, const void *data, size_t bytes);

// Each function appends one family of cases to `list`.
void verify_add_core_cases(verify_list *list);
void verify_add_plan_cases(verify_list *list, bool full);
void verify_add_move_cases(verify_list *list);
void verify_add_access_cases(verify_list *list);
void verify_add_register_cases(verify_list *list);
void verify_add_tile_cases(verify_list *list);
void verify_add_atomic_cases(verify_list *list);
void verify_add_group_cases(verify_list *list);
void verify_add_algorithm_cases(verify_list *list);
void verify_add_program_cases(verify_list *list);

// Writes slm_last_error() to env->details, and returns VERIFY_FAILED.
verify_outcome verify_fail_with_error(verify_env *env);
