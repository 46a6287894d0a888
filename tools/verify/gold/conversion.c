#include "verify/gold/conversion.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/scalar.h"

enum { BFLOAT_DIGITS = 8, HALF_DIGITS = 11, HALF_MIN_EXP = -13, EXTENDED_DIGITS = 64 };

static_assert(LDBL_MANT_DIG >= EXTENDED_DIGITS, "long double must represent every 64-bit integer");

// Returns the scalar_type for `type`, which must not be SLM_BFLOAT16 or SLM_BOOL.
static const scalar_type *get_scalar_type(slm_type type)
{
    return &scalar_types[type - SLM_CHAR];
}

long double gold_load_value(slm_type type, const void *element)
{
    if (type == SLM_BOOL)
        return *(const uint8_t *)element != 0;
    if (type == SLM_BFLOAT16)
        return scalar_decode_float(get_scalar_type(SLM_FLOAT), scalar_load(get_scalar_type(SLM_USHORT), element, 0)
                                                                   << 16);
    const scalar_type *const scalar = get_scalar_type(type);
    const uint64_t bits = scalar_load(scalar, element, 0);
    return scalar->kind == SCALAR_FLOAT    ? (long double)scalar_decode_float(scalar, bits)
           : scalar->kind == SCALAR_SIGNED ? (long double)scalar_decode_signed(scalar, bits)
                                           : (long double)bits;
}

// `digit_count` and `min_exponent` follow the conventions of FLT_MANT_DIG and FLT_MIN_EXP.
static long double round_to_digits(long double x, int digit_count, int min_exponent)
{
    if (!isfinite(x) || x == 0)
        return x;
    const int power = ilogbl(x), ulp_exponent = (power < min_exponent ? min_exponent : power + 1) - digit_count;
    return ldexpl(rintl(ldexpl(x, -ulp_exponent)), ulp_exponent);
}

static float round_to_bfloat(long double x)
{
    return (float)round_to_digits(x, BFLOAT_DIGITS, FLT_MIN_EXP);
}

static uint64_t encode_value(slm_type type, long double x)
{
    if (type == SLM_BFLOAT16)
        return scalar_encode_float(get_scalar_type(SLM_FLOAT), round_to_bfloat(x)) >> 16;
    const scalar_type *const scalar = get_scalar_type(type);
    if (type == SLM_HALF)
        x = round_to_digits(x, HALF_DIGITS, HALF_MIN_EXP);
    if (scalar->kind == SCALAR_FLOAT)
        return scalar_encode_float(scalar, type == SLM_FLOAT ? (double)(float)x : (double)x);
    const uint64_t largest = UINT64_MAX >> (64 - 8 * scalar->bytes + (scalar->kind == SCALAR_SIGNED));
    const long double lowest = scalar->kind == SCALAR_SIGNED ? -(long double)largest - 1 : 0;
    const long double rounded = isnan(x) ? 0 : x < lowest ? lowest : x > largest ? largest : rintl(x);
    return rounded < 0 ? (uint64_t)(int64_t)rounded : (uint64_t)rounded;
}

// The volatile variable prevents the compiler from contracting the multiplication and addition into an FMA.
#define APPLY_SCALE_AND_BIAS(T, x) \
    do {                           \
        volatile T value = (T)(x); \
        value = value * (T)scale;  \
        value = value + (T)bias;   \
        (x) = value;               \
    } while (0)

static bool is_integer_at_least(slm_type type, slm_type first)
{
    return type >= first && type <= SLM_ULONG;
}

static long double apply_factors(const slm_conversion *convert, size_t channel, long double x)
{
    const slm_type from = convert->src_type, to = convert->dst_type;
    const double scale = convert->scale_count ? convert->scales[convert->scale_count > 1 ? channel : 0] : 1;
    const double bias = convert->bias_count ? convert->biases[convert->bias_count > 1 ? channel : 0] : -0.0;
    long double result = x;
    if (from != SLM_DOUBLE && to != SLM_DOUBLE && !is_integer_at_least(to, SLM_INT) &&
        !(convert->bias_count && is_integer_at_least(from, SLM_INT))) {
        APPLY_SCALE_AND_BIAS(float, result);
        return result;
    }
    APPLY_SCALE_AND_BIAS(double, result);
    const bool exceeds_double = fabsl(x) >= 0x1p53 || (is_integer_at_least(to, SLM_LONG) && fabsl(result) >= 0x1p53);
    if (!exceeds_double || (from != SLM_BOOL && !is_integer_at_least(from, SLM_CHAR)))
        return result;
    const long double product = round_to_digits(x * scale, EXTENDED_DIGITS, LDBL_MIN_EXP);
    return round_to_digits(product + bias, EXTENDED_DIGITS, LDBL_MIN_EXP);
}

void gold_convert_element(const slm_conversion *convert, size_t channel, void *dst, const void *src)
{
    const slm_type to = convert->dst_type;
    long double x = gold_load_value(convert->src_type, src);
    if (convert->scale_count || convert->bias_count)
        x = apply_factors(convert, channel, x);
    const uint64_t bits = encode_value(to, x);
    memcpy(dst, &bits, slm_type_bytes(to));
}

void gold_generate_values(gold_random *random, slm_type type, void *array, size_t bytes)
{
    const size_t elem_bytes = slm_type_bytes(type);
    for (size_t offset = 0; offset + elem_bytes <= bytes; offset += elem_bytes) {
        // Generates random leading bits and trailing zeros, plus -1, 0 or 1, to produce values near rounding ties.
        const uint64_t choice = gold_generate_bits(random), tail = UINT64_MAX >> (choice % 64);
        const uint64_t digits = (gold_generate_bits(random) & ~tail) + (choice >> 6) % 3 - 1;
        uint64_t bits = digits >> (64 - 8 * elem_bytes + (choice >> 8) % (8 * elem_bytes));
        bits = choice >> 16 & 1 ? bits : -bits;
        if (type >= SLM_HALF && type != SLM_BOOL) {
            const double magnitude = (double)(digits >> 11) / (double)((uint64_t)1 << (choice >> 17) % 64) *
                                     (choice >> 23 & 3 ? 0x1p-16 : 0x1p16);
            bits = encode_value(type, choice >> 16 & 1 ? magnitude : -magnitude);
        }
        memcpy((char *)array + offset, &bits, elem_bytes);
    }
}
