// Converts LANES elements at once, as slm_conversion describes:
//
//   src_t  --widen_source-->  x  --(x * scale + bias, as factor_t)-->  value_t  --narrow_value-->  dst_t
//
// Half and bfloat16 are stored as bits, and widen to float. Each step rounds at most once. The kernel defines LANES,
// which is 1 unless the compiler supports vectors of any length. The host defines SRC_KIND, SRC_BYTES, DST_KIND,
// DST_BYTES, FACTOR_BYTES (0 without a scale or a bias) and, for a bool source, SRC_IS_BOOL.
//
// libslm also compiles this file as C, once for each pair of types; see host/plan/native/simd/opencl_c.h.

// The product and the sum are rounded separately, as in NumPy, so that all devices produce identical bits.
#if IS_OPENCL_C
#pragma OPENCL FP_CONTRACT OFF
#endif

#define SRC_IS_REAL (SRC_KIND >= KIND_FLOAT)
#define DST_IS_REAL (DST_KIND >= KIND_FLOAT)
#define VALUE_KIND (FACTOR_BYTES || SRC_IS_REAL ? KIND_FLOAT : SRC_KIND)
#define VALUE_BYTES (FACTOR_BYTES ? FACTOR_BYTES : SRC_IS_REAL ? MAX(SRC_BYTES, 4) : SRC_BYTES)

// On a device without double, convert_extended.h converts all elements. Otherwise it converts only the elements whose
// 64-bit source or destination integer exceeds a double's precision.
#define SCALES_INTEGER_IN_DOUBLE (FACTOR_BYTES == 8 && !SRC_IS_REAL)
#define DST_IS_LONG (!DST_IS_REAL && DST_BYTES == 8)
#define MAY_EXCEED_DOUBLE (SCALES_INTEGER_IN_DOUBLE && (SRC_BYTES == 8 || DST_IS_LONG))
#if IS_OPENCL_C && SCALES_INTEGER_IN_DOUBLE && !defined(cl_khr_fp64)
#define EMULATES_DOUBLE 1
#else
#define EMULATES_DOUBLE 0
#endif

#if IS_OPENCL_C && \
    ((SRC_IS_REAL && SRC_BYTES == 8) || (DST_IS_REAL && DST_BYTES == 8) || (FACTOR_BYTES == 8 && !EMULATES_DOUBLE))
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Scalar types, indexed by job.h's KIND_ value and by size in bytes.
#define SCALAR_TYPE(kind, bytes) PASTE_SCALAR(kind, bytes)
#define PASTE_SCALAR(kind, bytes) SCALAR_##kind##_##bytes
#define SCALAR_1_1 char
#define SCALAR_1_2 short
#define SCALAR_1_4 int
#define SCALAR_1_8 long
#define SCALAR_2_1 uchar
#define SCALAR_2_2 ushort
#define SCALAR_2_4 uint
#define SCALAR_2_8 ulong
#define SCALAR_3_0 float
#define SCALAR_3_2 ushort
#define SCALAR_3_4 float
#define SCALAR_3_8 double
#define SCALAR_4_2 ushort

typedef SCALAR_TYPE(SRC_KIND, SRC_BYTES) src_scalar_t;
typedef SCALAR_TYPE(DST_KIND, DST_BYTES) dst_scalar_t;
#if EMULATES_DOUBLE
typedef ulong factor_scalar_t;
#else
typedef SCALAR_TYPE(KIND_FLOAT, FACTOR_BYTES) factor_scalar_t;
#endif
#if FACTOR_BYTES || (SRC_IS_REAL && SRC_BYTES == 2)
typedef factor_scalar_t value_scalar_t;
#else
typedef src_scalar_t value_scalar_t;
#endif

// CAST converts each lane like a C cast. MASK converts a comparison to lanes of all ones or all zeros.
#if LANES == 1
#define VECTOR_TYPE(T) T
#define CAST(T, x) ((T)(x))
#define MASK(T, condition) ((T) - (int)(condition))
#define GET_LANE(x, lane) (x)
#else
#define VECTOR_TYPE(T) T __attribute__((ext_vector_type(LANES)))
#define CAST(T, x) __builtin_convertvector(x, T)
#define MASK(T, condition) CAST(T, condition)
#define GET_LANE(x, lane) (x)[lane]
#endif

typedef VECTOR_TYPE(src_scalar_t) src_t;
typedef VECTOR_TYPE(dst_scalar_t) dst_t;
typedef VECTOR_TYPE(factor_scalar_t) factor_t;
typedef VECTOR_TYPE(value_scalar_t) value_t;
typedef VECTOR_TYPE(float) floats_t;
typedef VECTOR_TYPE(int) ints_t;
typedef VECTOR_TYPE(uint) uints_t;
typedef VECTOR_TYPE(ushort) halves_t;

#define VALUE(x) ((value_t)(value_scalar_t)(x))
#define TYPE_MAX(kind, bytes) (0xFFFFFFFFFFFFFFFFUL >> (64 - 8 * (bytes) + ((kind) == KIND_SIGNED)))
#define TYPE_MIN(kind, bytes) ((kind) == KIND_SIGNED ? -(long)TYPE_MAX(kind, bytes) - 1 : 0)

#if LANES == 1
#define widen_halves(bits) slm_half_to_float((slm_half){bits})
#define narrow_floats(floats) slm_half_from_float(floats).bits
#else
// A CPU converts eight lanes per instruction. With the arrays of slm/device.h, LLVM would scalarize the vectors.
typedef union {
    floats_t all;
    float8 vectors[LANES / 8];
} split_floats_t;

typedef union {
    halves_t all;
    short8 vectors[LANES / 8];
} split_halves_t;

SLM_INLINE floats_t widen_halves(halves_t bits)
{
    const split_halves_t halves = {bits};
    split_floats_t floats;
    SIMD_FOR(i, floats.vectors)
        floats.vectors[i] = vload_half8(0, (const half *)&halves.vectors[i]);
    return floats.all;
}

SLM_INLINE halves_t narrow_floats(floats_t values)
{
    const split_floats_t floats = {values};
    split_halves_t halves;
    SIMD_FOR(i, floats.vectors) {
        if (SLM_HAS_F16C)
            SLM__NARROW_8(floats.vectors[i], halves.vectors[i]);
        else
            vstore_half8_rte(floats.vectors[i], 0, (half *)&halves.vectors[i]);
    }
    return halves.all;
}
#endif

#if !EMULATES_DOUBLE
SLM_INLINE value_t widen_source(src_t x)
{
#if SRC_KIND == KIND_BFLOAT
    return CAST(value_t, __builtin_astype(CAST(uints_t, x) << 16, floats_t));
#elif SRC_KIND == KIND_FLOAT && SRC_BYTES == 2
    return CAST(value_t, widen_halves(x));
#else
    return CAST(value_t, x);
#endif
}

#if DST_IS_REAL && DST_BYTES == 2
// Rounds to odd: an inexact result has its last bit set. Rounding that result to fewer bits then equals rounding `x`
// directly, which avoids a double-rounding error.
SLM_INLINE floats_t round_to_odd_float(value_t x)
{
#if VALUE_KIND == KIND_FLOAT && VALUE_BYTES == 8
    const floats_t nearest = CAST(floats_t, x);
    const value_t round_trip = CAST(value_t, nearest);
    const uints_t above = MASK(uints_t, round_trip > x), below = MASK(uints_t, round_trip < x);
    const uints_t bits = __builtin_astype(nearest, uints_t), away_from_zero = bits >> 31 != 0 ? below : above;
    return __builtin_astype((bits + away_from_zero) | ((above | below) & 1), floats_t);
#elif VALUE_KIND != KIND_FLOAT && VALUE_BYTES >= 4
    // Each iteration folds one low byte into a sticky bit, until at most three significant bytes remain.
    SLM_UNROLLED_FOR(byte, VALUE_BYTES - 3) {
        const value_t last = VALUE(1) << 8 * (byte + 1), dropped_bits = x & (last - 1), magnitude = x < 0 ? ~x : x;
        x = ((magnitude >> 8 * (byte + 3) != 0) & (dropped_bits != 0)) ? (x - dropped_bits) | last : x;
    }
    return CAST(floats_t, x);
#else
    return CAST(floats_t, x);
#endif
}
#endif

SLM_INLINE dst_t narrow_value(value_t x)
{
#if DST_KIND == KIND_BFLOAT
    const floats_t odd = round_to_odd_float(x);
    const uints_t bits = __builtin_astype(odd, uints_t), quiet_nan = bits | 0x400000;
    return CAST(dst_t, (odd == odd ? bits + 0x7FFF + (bits >> 16 & 1) : quiet_nan) >> 16);
#elif DST_KIND == KIND_FLOAT && DST_BYTES == 2
    return narrow_floats(round_to_odd_float(x));
#elif DST_KIND == KIND_FLOAT
    return CAST(dst_t, x);
#elif VALUE_KIND != KIND_FLOAT
    const value_t min_value = VALUE(MAX(TYPE_MIN(VALUE_KIND, VALUE_BYTES), TYPE_MIN(DST_KIND, DST_BYTES)));
    const value_t max_value = VALUE(MIN(TYPE_MAX(VALUE_KIND, VALUE_BYTES), TYPE_MAX(DST_KIND, DST_BYTES)));
    const value_t clamped_below = MAX(x, min_value);
    return CAST(dst_t, MIN(clamped_below, max_value));
#else
    // Values of magnitude `integral_limit` or more have no fraction bits, so adding that constant rounds to an integer.
    const value_t integral_limit = VALUE(VALUE_BYTES == 4 ? 0x1p23F : 0x1p52F),
                  min_value = VALUE(TYPE_MIN(DST_KIND, DST_BYTES));
    if (DST_KIND == KIND_SIGNED)
        x = x == x ? x : VALUE(0);
    x = MAX(x, min_value);
#if DST_BYTES <= 2
    const value_t max_value = VALUE(TYPE_MAX(DST_KIND, DST_BYTES)), shift = integral_limit * VALUE(1.5F);
    return CAST(dst_t, CAST(ints_t, MIN(x, max_value) + shift - shift));
#else
    const value_t shift = x < 0 ? -integral_limit : integral_limit,
                  rounded = ((x < integral_limit) & (x > -integral_limit)) ? x + shift - shift : x;
    // The maximum integer may not be representable in floating point, but the maximum plus 1 is.
    const value_t overflow_limit = VALUE(TYPE_MAX(DST_KIND, DST_BYTES) / 2 + 1) * 2;
    return CAST(dst_t, rounded < overflow_limit ? rounded : VALUE(0)) |
           (MASK(dst_t, rounded >= overflow_limit) & (dst_scalar_t)TYPE_MAX(DST_KIND, DST_BYTES));
#endif
#endif
}
#endif

#if EMULATES_DOUBLE || MAY_EXCEED_DOUBLE
#include "convert_extended.h"

// A double represents every integer below this magnitude exactly.
#define DOUBLE_INTEGER_LIMIT (1L << DOUBLE_DIGITS)

SLM_INLINE dst_scalar_t convert_lane(src_scalar_t x, factor_scalar_t scale, factor_scalar_t bias, int digit_count)
{
    const SCALAR_TYPE(KIND_UNSIGNED, DST_BYTES) bits =
        convert_extended(x, as_ulong(scale), as_ulong(bias), digit_count);
    return __builtin_astype(bits, dst_scalar_t);
}
#endif

SLM_INLINE dst_t convert_lanes(src_t x, factor_t scale, factor_t bias)
{
#if SRC_IS_BOOL
    x = MIN(x, (src_t)1);
#endif
#if EMULATES_DOUBLE
    dst_t result = 0;
    SLM_ROLLED
    for (uint lane = 0; lane < LANES; lane++) {
        const src_scalar_t integer = GET_LANE(x, lane);
        const bool exceeds_double = (ulong)abs(integer) >= DOUBLE_INTEGER_LIMIT;
        GET_LANE(result, lane) = convert_lane(integer, GET_LANE(scale, lane), GET_LANE(bias, lane),
                                              exceeds_double ? EXTENDED_DIGITS : DOUBLE_DIGITS);
    }
    return result;
#elif MAY_EXCEED_DOUBLE
    const value_t wide = widen_source(x), scaled = wide * scale + bias, limit = VALUE(DOUBLE_INTEGER_LIMIT);
    ints_t exceeds_double = MASK(ints_t, (wide >= limit) | (wide <= -limit));
    if (DST_IS_LONG)
        exceeds_double |= MASK(ints_t, (scaled >= limit) | (scaled <= -limit));
    dst_t result = narrow_value(scaled);
    int any_exceeds_double = 0;
    SLM_UNROLLED_FOR(lane, LANES)
        any_exceeds_double |= GET_LANE(exceeds_double, lane);
    if (__builtin_expect(any_exceeds_double, 0)) {
        SLM_ROLLED
        for (uint lane = 0; lane < LANES; lane++)
            if (GET_LANE(exceeds_double, lane))
                GET_LANE(result, lane) =
                    convert_lane(GET_LANE(x, lane), GET_LANE(scale, lane), GET_LANE(bias, lane), EXTENDED_DIGITS);
    }
    return result;
#elif FACTOR_BYTES
    return narrow_value(widen_source(x) * scale + bias);
#else
    return narrow_value(widen_source(x));
#endif
}
