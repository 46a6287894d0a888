// Conversions between float and slm_half (or half, where the device supports it), with rounding to nearest even.
#ifndef SLM_DEVICE_HALF_H
#define SLM_DEVICE_HALF_H

#include "arguments.h"

SLM_INLINE float slm__widen_half(ushort bits)
{
    return vload_half(0, (const half *)&bits);
}

SLM_INLINE ushort slm__narrow_float(float value)
{
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

SLM_INLINE float slm_half_to_float(slm_half x)
{
    return slm__widen_half(x.bits);
}

#define slm_half_from_float(x) ((slm_half){slm__narrow_float(x)})

#define simd_from_half(floats, halves)                                                                    \
    do {                                                                                                  \
        SLM__BIND_PAIR(slm__to, slm__from, floats, halves, 1, SLM__REQUIRE_HALVES(*slm__to, *slm__from)); \
        SLM__CONVERT_HALVES(*slm__to, *slm__from, SLM__WIDEN, SLM__WIDEN_8)                               \
    } while (0)
#define simd_to_half(halves, floats)                                                                      \
    do {                                                                                                  \
        SLM__BIND_PAIR(slm__to, slm__from, halves, floats, 1, SLM__REQUIRE_HALVES(*slm__from, *slm__to)); \
        SLM__CONVERT_HALVES(*slm__from, *slm__to, SLM__NARROW, SLM__NARROW_8)                             \
    } while (0)

#define SLM__REQUIRE_HALVES(floats, halves)                                                              \
    (SLM__REQUIRE(SLM__IS_A(float, (floats)[0]) & SLM__IS_HALF((halves)[0]), SLM__BAD_HALF_CONVERSION) | \
     SLM__REQUIRE_SAME_LANES(floats, halves))

// After SLM__STATIC_ASSERT_ARGS: converts each lane with ONE, or on x86 eight at a time with EIGHT. Both macros have
// the parameters (floats, bits of the halves).
#define SLM__CONVERT_HALVES(floats, halves, ONE, EIGHT)                                              \
    SLM__FOR_LANES(slm__j, floats) {                                                                 \
        if (slm__j >= (SLM_HAS_F16C || SLM_INTEL_CPU) * SLM__LANES(floats) / 8 * 8)                  \
            ONE(SLM__IF_ARGS_VALID((floats)[slm__j]), *(slm__half_bits *)&(halves)[slm__j]);         \
        else if (slm__j % 8 == 0)                                                                    \
            EIGHT(*(slm__eight_floats *)&(floats)[slm__j], *(slm__eight_halves *)&(halves)[slm__j]); \
    }

typedef ushort __attribute__((__may_alias__)) slm__half_bits;
typedef short8 __attribute__((__may_alias__, __aligned__(2))) slm__eight_halves;
typedef float8 __attribute__((__may_alias__, __aligned__(4))) slm__eight_floats;

#define SLM__WIDEN(single, bits) single = slm__widen_half(bits)
#define SLM__NARROW(single, bits) bits = slm__narrow_float(single)
#if SLM_HAS_F16C || SLM_INTEL_CPU
#define SLM__WIDEN_8(singles, bits) singles = slm__widen_half8(bits)
#define SLM__NARROW_8(singles, bits) bits = slm__narrow_float8(singles)

SLM_INLINE float8 slm__widen_half8(short8 bits)
{
    return vload_half8(0, (const half *)&bits);
}

SLM_INLINE short8 slm__narrow_float8(float8 values)
{
#if SLM_HAS_F16C
    return __builtin_ia32_vcvtps2ph256(values, 0);
#else
    short8 bits;
    vstore_half8_rte(values, 0, (half *)&bits);
    return bits;
#endif
}
#else
#define SLM__WIDEN_8(singles, bits) (void)0
#define SLM__NARROW_8(singles, bits) (void)0
#endif

#endif
