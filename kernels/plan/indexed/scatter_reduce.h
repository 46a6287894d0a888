// A scatter's reduction op on LANES scalars, which are stored as bits. The kernel defines LANES. The host defines OP
// and the macros of convert.h, with equal source and destination types. libslm also compiles this file as C.
#include "../convert.h"

// The values of slm_scatter_op.
#define OP_ADD 1
#define OP_MIN 2
#define OP_MAX 3

typedef SCALAR_TYPE(KIND_UNSIGNED, SRC_BYTES) scalar_t;
typedef VECTOR_TYPE(scalar_t) scalars_t;
typedef VECTOR_TYPE(SCALAR_TYPE(KIND_SIGNED, SRC_BYTES)) signed_scalars_t;

#define ROW_SCALARS (ELEM_BYTES / SRC_BYTES)

#define SIGN_BIT ((scalar_t)(1UL << (8 * SRC_BYTES - 1)))
#define MAGNITUDE_MASK ((scalar_t)(SIGN_BIT - 1))
#define INFINITY_BITS                                \
    ((scalar_t)(SRC_KIND == KIND_BFLOAT ? 0x7F80     \
                : SRC_BYTES == 2        ? 0x7C00     \
                : SRC_BYTES == 4        ? 0x7F800000 \
                                        : 0x7FF0UL << 48))

// The identity element of OP. For a floating-point sum it is -0, since adding +0 would change -0.
#define REAL_IDENTITY (OP == OP_ADD ? SIGN_BIT : OP == OP_MIN ? INFINITY_BITS : SIGN_BIT | INFINITY_BITS)
#define INTEGER_IDENTITY \
    (OP == OP_ADD ? 0 : OP == OP_MIN ? TYPE_MAX(SRC_KIND, SRC_BYTES) : TYPE_MIN(SRC_KIND, SRC_BYTES))
#define IDENTITY (SRC_IS_REAL ? (scalar_t)REAL_IDENTITY : (scalar_t)INTEGER_IDENTITY)

// Returns an integer with the same ordering as `x`, in which -0 is below +0, and NaN is the extreme that OP selects.
SLM_INLINE signed_scalars_t get_order_key(scalars_t x)
{
#if SRC_IS_REAL
    // The NaNs of the other sign wrap around, from the opposite extreme.
    const scalars_t key = x ^ (CAST(scalars_t, CAST(signed_scalars_t, x) >> (8 * SRC_BYTES - 1)) & MAGNITUDE_MASK);
    const scalar_t nan_count = MAGNITUDE_MASK - INFINITY_BITS;
    return CAST(signed_scalars_t, OP == OP_MIN ? key + nan_count : key - nan_count);
#else
    return CAST(signed_scalars_t, x ^ (scalar_t)(SRC_KIND == KIND_UNSIGNED ? SIGN_BIT : 0));
#endif
}

SLM_INLINE scalars_t apply_op(scalars_t old, scalars_t x)
{
#if OP == OP_MIN
    return get_order_key(x) < get_order_key(old) ? x : old;
#elif OP == OP_MAX
    return get_order_key(x) > get_order_key(old) ? x : old;
#elif SRC_IS_REAL
    // A float has enough precision that the double rounding of a sum of two 16-bit values is still correct.
    const value_t sum = widen_source(__builtin_astype(old, src_t)) + widen_source(__builtin_astype(x, src_t));
    return __builtin_astype(narrow_value(sum), scalars_t);
#else
    return old + x;
#endif
}
