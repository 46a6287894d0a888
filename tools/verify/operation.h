// Cases that compare one device header operation with its scalar reference model. kernels/verify/operation.h contains
// the device code, and kernels/verify/buffer_offsets.h defines the shared buffer layout.
#pragma once

#include "kernels/verify/buffer_offsets.h"
#include "verify/cases.h"
#include "verify/gold/arithmetic.h"

// The type name of the device's native half. The type name "half" means slm_half.
#define REAL_HALF "real_half"

// A work-group size that resolves to the kernel's maximum.
#define LARGEST_GROUP SIZE_MAX

// An out-of-bounds byte offset for masked-off lanes, which must never be dereferenced.
enum { INVALID_OFFSET = 0x7FFFFFF0 };

typedef enum { DEFAULT_SUBGROUPS, PORTABLE_SUBGROUPS, NATIVE_SUBGROUPS } op_subgroups;

typedef struct {
    const char *type;
    size_t lanes;
    size_t a, b;            // operation-specific parameters, passed to the kernel as A and B
    size_t group_size[3];   // all zeros selects operation.items
    const char *out_type;   // the output type name; NULL means the same as `type`
    op_subgroups subgroups; // unless DEFAULT_SUBGROUPS, the kernel must implement OP_QUERY_SUBGROUP_SIZE
} op_shape;

// The data of one work-group, with one element per uint64_t. All arrays are initialized with random bits. A model may
// modify `in` and `aux` to form valid input, and then writes the kernel's expected output to `out`.
typedef struct {
    op_shape shape;
    const scalar_type *type, *out_type;
    const char *variant;
    size_t variant_index;
    size_t group, items;
    size_t subgroup_size;  // set unless shape.subgroups is DEFAULT_SUBGROUPS
    size_t free_slm_bytes; // the device's SLM size minus the kernel's static usage
    uint64_t *in, *aux, *out;
    gold_random *random;
    size_t local_bytes[2]; // sizes of the kernel's `local` arguments, set by the model
} op_data;

enum { OP_MAX_VARIANTS = 17 };

typedef struct {
    const char *family;
    const char *name;
    const char *source;
    void (*model)(op_data *data);
    size_t items;
    const char *variants[OP_MAX_VARIANTS]; // ordered by the kernel's variant index; may be empty
    size_t integer_variant_count;          // number of trailing variants that support only integer types
    bool uses_arithmetic;                  // requires cl_khr_fp64 for double
    bool is_atomic;
    bool per_subgroup; // `model` is called once for each sub-group
} operation;

typedef struct {
    const operation *op;
    op_shape shape;
} op_row;

// Adds one case for each variant of `op`.
void operation_add_cases(verify_list *list, const operation *op, op_shape shape);

bool op_variant_contains(const op_data *data, const char *substring);

// Sets `count` input elements, starting at index `first`, to random integers in [min, max], which floating-point types
// represent exactly.
void op_generate_integers(op_data *data, size_t first, size_t count, int min, int max);

// Generates `count` operands of `op`, starting at index `first`, that neither overflow nor round in any evaluation
// order.
void op_generate_operands(op_data *data, gold_operator op, size_t first, size_t count);

// Applies `op`, or the kernel's non-commutative custom operator if shape.a is nonzero. That operator composes affine
// maps x -> m * x + c, applying `left` first.
uint64_t op_combine_values(const op_data *data, gold_operator op, uint64_t left, uint64_t right);

// Generates the first `count` input elements as operands for op_combine_values() with GOLD_ADD.
void op_generate_scan_operands(op_data *data, size_t count);

// The variants of a reduction, in gold_operator order. The last three support only integer types.
#define REDUCTION_VARIANTS {"add", "mul", "min", "max", "and", "or", "xor"}
