// A generator of random raw OpenCL C kernels, and a byte-exact reference model of their local and global accesses.
//
// A kernel is a list of statements, each a single access to one array, with barriers between some statements. Each
// launch passes a table of steps, which holds the offset and value of every access by every work-item. One compiled
// kernel therefore tests hundreds of access patterns.
#pragma once

#include <slm/slm.h>

#include "verify/gold/random.h"

enum { MODEL_GROUPS = 3, MODEL_ITEMS = 6, MODEL_STATEMENTS = 32, MODEL_ARRAYS = 4, MODEL_MAX_BYTES = 256 };

// A classification is one of these or a slm_fault_kind. Stores of one value to global memory, with different extents,
// may be reported as a race or as a notice. Atomics on global memory after a barrier may order two work-groups.
enum { MODEL_CLEAN = -1, MODEL_AMBIGUOUS = -2 };

typedef struct {
    const char *name;
    size_t bytes;
} model_array;

// Two `local` variables, the kernel's `local` argument, and a buffer that all work-groups share, which starts as zeros.
enum { MODEL_ARGUMENT = 2, MODEL_BUFFER = 3 };
extern const model_array model_arrays[MODEL_ARRAYS];

typedef enum { MODEL_LOAD, MODEL_STORE, MODEL_UPDATE, MODEL_ATOMIC } model_operation;

typedef struct {
    model_operation operation;
    size_t array;
    uint32_t byte_mask; // one bit for each accessed byte, starting at the step's offset
    int alignment;      // the required alignment of the offset, in bytes
    size_t epoch;       // the number of preceding barriers with the fence for `array`
    size_t line;
} model_statement;

typedef struct {
    model_statement statements[MODEL_STATEMENTS];
} model_kernel;

// A store writes `value` to each accessed byte; an update or atomic XORs it. A `value` of 0 disables the access.
typedef struct {
    int32_t offset, value;
} model_step;

typedef struct {
    size_t group, statement, item;
} model_access;

typedef struct {
    const model_kernel *kernel;
    model_step steps[MODEL_GROUPS][MODEL_STATEMENTS][MODEL_ITEMS];
    bool has_global_atomics; // whether accesses other than `injected` may be atomics on global memory
    int expected_result;
    model_access injected; // the only erroneous access of the launch
} model_launch;

// A hash of the bytes that each work-item loaded.
typedef uint32_t model_checksums[MODEL_GROUPS][MODEL_ITEMS];

// Returns the source of `kernel void run_statements(global sums, global steps, local argument, global buffer)`. The
// caller frees it.
char *model_generate_kernel(gold_random *random, model_kernel *kernel);

// Injects one access that is classified as `expected_result`. If none is found, the launch is MODEL_CLEAN.
void model_generate_launch(gold_random *random, const model_kernel *kernel, int expected_result, model_launch *launch);

int model_classify_access(const model_launch *launch, model_access access);
bool model_has_conflict(const model_launch *launch, model_access one, model_access other, int64_t byte);
bool model_is_uninitialized_read(const model_launch *launch, model_access access, int64_t byte);

// Computes the expected checksums. The results of `launch` must not depend on the execution order of its work-items.
void model_compute_checksums(const model_launch *launch, model_checksums sums);
