// Computes the transitive effects of each function, and the layout of each kernel's `local` variables.
#pragma once

#include "rewrite/types.h"

typedef enum {
    EFFECT_BARRIER = 1,      // executes a work-group barrier
    EFFECT_NEEDS_DRIVER = 2, // calls a built-in for which builtin_needs_driver() is true
    EFFECT_CALLS_KERNEL = 4,
    EFFECT_LOCAL_ESCAPES = 8,   // passes a local pointer to a function or to assembly whose accesses are unknown
    EFFECT_BUFFER_ESCAPES = 16, // passes a buffer pointer to a function or to assembly whose accesses are unknown
    EFFECT_SUBGROUP_BARRIER = 32,
    EFFECT_CALLS_PRINTF = 64,
} function_effects;

typedef struct function_info {
    const node *tree; // the syntax tree of the definition
    const char *name;
    bool is_user_defined, is_kernel, is_called;
    unsigned effects;
    size_t node_count, call_count;     // `node_count` includes the user-defined callees
    size_t storage_start, storage_end; // the range of a kernel's variables in the local memory block
    size_t storage_bytes;              // the local memory that a launch requires, including variables of called kernels
    size_t variable_count;             // an upper bound on the number of `local` variables in `storage_bytes`
    size_t first_variable_index;       // an upper bound on the number of `local` variables before `storage_start`
    struct function_info *next;
} function_info;

// Analyzes the functions of `program`. Returns a list that also includes the device header functions that they call.
const function_info *analyze_functions(const node *program);

// Analyzes `declaration` on first use. Returns NULL for a function without a definition, such as a built-in.
function_info *find_function(CXCursor declaration);

// Whether `function` is small or has one caller (a launch counts as a caller), so that inlining causes no code bloat.
bool should_inline_function(const function_info *function);

// Returns the effects of `n` as a bitmask of function_effects.
unsigned get_node_effects(const node *n);

bool is_local_variable(CXCursor declaration);
// Whether `declaration` is a `constant` variable at function scope, which only a kernel may have.
bool is_kernel_scope_constant(CXCursor declaration);

// Returns the aligned offset of `variable` at or after `*end`, and advances `*end` past the variable.
size_t allocate_local_variable(CXCursor variable, size_t *end);
