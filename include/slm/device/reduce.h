// The operators of reductions, scans and atomics, and the reduction of a vector.
#ifndef SLM_DEVICE_REDUCE_H
#define SLM_DEVICE_REDUCE_H

#include "arguments.h"

// Pass an operator by its name. Except in atomics, any binary macro or function is also a valid operator.
#define SLM_ADD(a, b) ((a) + (b))
#define SLM_SUB(a, b) ((a) - (b))
#define SLM_MUL(a, b) ((a) * (b))
#define SLM_MIN(a, b) ((b) < (a) ? (b) : (a))
#define SLM_MAX(a, b) ((a) < (b) ? (b) : (a))
#define SLM_AND(a, b) SLM__BIT_OPERATION(a, &, b)
#define SLM_OR(a, b) SLM__BIT_OPERATION(a, |, b)
#define SLM_XOR(a, b) SLM__BIT_OPERATION(a, ^, b)

// Limits an invalid operator to one compile error: a macro that expands its operator several times redeclares this
// constant as true after the first expansion.
enum { slm__operator_is_checked = false };
#define SLM__BIT_OPERATION(a, op, b)                                                                      \
    ((void)SLM__REJECT(SLM__REQUIRE(SLM__IS_INTEGER(a) | slm__operator_is_checked, SLM__BITS_OF_FLOATS)), \
     SLM__CHOOSE(SLM__IS_INTEGER(a), a, 0) op SLM__CHOOSE(SLM__IS_INTEGER(a), b, 0))

// Reduces the lanes of v with an associative and commutative operator, in the element type. The order is a fixed tree,
// upper lanes onto lower: a b c d e yields ((a + e) + c) + (b + d). OP receives copies, because Intel's GPU compiler
// would otherwise compile SLM_MAX to a select between scratch-memory addresses.
#define simd_reduce(v, OP)                                                                                  \
    ({                                                                                                      \
        SLM__BIND_VECTOR(slm__v, v, SLM__SOURCE);                                                           \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v));                                                   \
        simd_type(*slm__v) slm__tree[SLM__LANES(*slm__v)];                                                  \
        SLM__FOR_LANES(slm__j, slm__tree)                                                                   \
            slm__tree[slm__j] = (*slm__v)[slm__j];                                                          \
        SLM_UNROLLED_FOR(slm__step, SLM__LANES(slm__tree) - 1) {                                            \
            const int slm__upper = SLM__LANES(slm__tree) - 1 - slm__step;                                   \
            const int slm__lower = slm__upper - (int)(0x80000000U >> __builtin_clz(slm__upper));            \
            const simd_type(slm__tree) slm__low = slm__tree[slm__lower], slm__high = slm__tree[slm__upper]; \
            slm__tree[slm__lower] = OP(slm__low, slm__high);                                                \
        }                                                                                                   \
        slm__tree[0];                                                                                       \
    })

#endif
