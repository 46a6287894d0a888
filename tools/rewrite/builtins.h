// Describes the memory accesses of OpenCL C's built-in functions.
#pragma once

#include "rewrite/types.h"

// The access that a built-in call makes through its pointer argument.
typedef struct {
    const node *pointer;
    const node *offset; // the argument with the offset from `pointer` in units of `step_bytes`, or NULL
    const node *value;  // the argument that is stored without conversion, or NULL
    bool may_fail;      // a compare-exchange, which only reads if it fails
    bool releases;      // an atomic write whose memory order includes a release fence
    size_t bytes, step_bytes, alignment;
    unsigned kind, family; // constants from records.h
    bool initializes;      // an atomic operation that does not depend on the previous value
} builtin_access;

// Fills in `*access`. Returns false if the built-in `name` does not access memory through a pointer.
bool get_builtin_access(const node *call, const char *name, builtin_access *access);

// Whether the built-in `name` has a pointer parameter but makes no access that needs a check.
bool builtin_needs_no_check(const char *name);

bool builtin_is_release_fence(const node *call, const char *name);
bool builtin_is_subgroup_barrier(const char *name);

// Whether the built-in `name` requires work-items that the driver schedules, and so cannot run in a fiber.
bool builtin_needs_driver(const char *name);
