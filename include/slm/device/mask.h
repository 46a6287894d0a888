// Masks. A mask is a ulong whose bit j enables lane j; bits past a vector's last lane are ignored.
#ifndef SLM_DEVICE_MASK_H
#define SLM_DEVICE_MASK_H

#include "arguments.h"

#define SLM_ALL_LANES (~0UL)

// Clamps n to 0..limit without comparisons: rusticl 22.3 miscompiles `n < 0` and `n < 64` for a sign-extended int.
SLM_INLINE uint slm__clamp_count(long n, uint limit)
{
    return (uint)clamp(n, 0L, (long)limit);
}

// Returns the mask of the lanes below n, with n clamped to 0..64.
SLM_INLINE ulong slm_first_lanes(long n)
{
    const uint count = slm__clamp_count(n, 64);
    return count == 64 ? SLM_ALL_LANES : (1UL << count) - 1;
}

// Returns the mask of all lanes if `condition` is true, and otherwise 0.
SLM_INLINE ulong slm_lanes_if(bool condition)
{
    return condition ? SLM_ALL_LANES : 0;
}

// Returns the mask of lane j, or 0 if j is outside 0..63.
SLM_INLINE ulong slm_lane(long j)
{
    return (ulong)j < 64 ? 1UL << j : 0;
}

// Returns whether `mask` enables lane j.
SLM_INLINE bool slm_lane_enabled(ulong mask, long j)
{
    return (mask & slm_lane(j)) != 0;
}

// Returns the mask of the lanes where `a op b` is true. b is a vector like a, or a scalar: simd_compare(v, <, 0).
#define simd_compare(a, op, b)                                                                                         \
    ({                                                                                                                 \
        SLM__BIND_VECTOR(slm__left, a, SLM__SOURCE);                                                                   \
        SLM__BIND_OPERAND(simd_type(*slm__left), slm__right, SLM__LANES(*slm__left), b)                                \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__left) | SLM__REQUIRE_ARITHMETIC(*slm__left) |                     \
                                SLM__ARG_ERRORS(slm__right) | SLM__REQUIRE_MASKABLE(*slm__left));                      \
        ulong slm__result_mask = 0;                                                                                    \
        SLM__FOR_LANES(slm__j, slm__right)                                                                             \
            slm__result_mask |=                                                                                        \
                (ulong)(SLM__IF_ARGS_VALID((*slm__left)[slm__j]) op SLM__IF_ARGS_VALID(slm__right[slm__j])) << slm__j; \
        slm__result_mask;                                                                                              \
    })

// Copies the enabled lanes of src, a vector like v or a scalar, to v:
//   v  a b c d,  src  w x y z,  mask 0b0110   ->   a x y d
#define simd_merge(v, src, mask)                                                                                   \
    do {                                                                                                           \
        SLM__BIND_VECTOR(slm__v, v, SLM__DESTINATION);                                                             \
        SLM__BIND_OPERAND(simd_type(*slm__v), slm__new, SLM__LANES(*slm__v), src)                                  \
        SLM__BIND_MASK(slm__mask, mask);                                                                           \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__new) | SLM__ARG_ERRORS(slm__mask) | \
                                SLM__REQUIRE_MASKABLE(*slm__v));                                                   \
        SLM__FOR_LANES(slm__j, slm__new)                                                                           \
            (*slm__v)[slm__j] = slm__mask >> slm__j & 1 ? slm__new[slm__j] : (*slm__v)[slm__j];                    \
    } while (0)

#endif
