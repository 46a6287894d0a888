// Reference operators for reductions and atomics, on the bit patterns of any scalar type.
#pragma once

#include "support/scalar.h"

typedef enum {
    GOLD_ADD,
    GOLD_MUL,
    GOLD_MIN,
    GOLD_MAX,
    GOLD_AND,
    GOLD_OR,
    GOLD_XOR,
    GOLD_SUB,
    GOLD_SECOND
} gold_operator;

// Applies `op` to `a` and `b`. Integer arithmetic wraps, and floating-point arithmetic rounds to nearest.
uint64_t gold_apply_operator(const scalar_type *type, gold_operator op, uint64_t a, uint64_t b);
bool gold_is_less(const scalar_type *type, uint64_t a, uint64_t b);

// Converts `bits` like a C cast. A floating-point value must be in range if `dst_type` is an integer type.
uint64_t gold_convert_scalar(const scalar_type *dst_type, const scalar_type *src_type, uint64_t bits);
