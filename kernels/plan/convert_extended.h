// Computes x * scale + bias for one integer x in software floating point, with a significand of up to 64 bits, using
// only integer instructions. Used for values that a double cannot represent, and on devices without double.
//
// convert.h includes this after its types. Scale and bias are the bits of doubles. The include guard covers only the
// part that is independent of the types.
#ifndef SLM_CONVERT_EXTENDED_H
#define SLM_CONVERT_EXTENDED_H

// The value is (high + low / 2^64) * 2^exponent. The last bit of `low` is sticky.
typedef struct {
    ulong high, low;
    int exponent;
    bool is_negative;
} extended_t;

// Zero and infinity have exponents far outside the range of any product, so they need no other special case.
enum { DOUBLE_DIGITS = 53, EXTENDED_DIGITS = 64, ZERO_EXPONENT = -(1 << 20), INFINITE_EXPONENT = 1 << 20 };

#define TOP_BIT (1UL << 63)
#define DOUBLE_INFINITY_BITS (0x7FFUL << 52)

// Shifts the leading 1 to the top bit of `high`.
SLM_INLINE extended_t normalize_extended(extended_t x)
{
    if (x.high == 0)
        x = (extended_t){x.low, 0, x.exponent - 64, x.is_negative};
    if (x.high == 0)
        return (extended_t){0, 0, ZERO_EXPONENT, x.is_negative};
    const int shift = (int)clz(x.high);
    return (extended_t){x.high << shift | x.low >> 1 >> (63 - shift), x.low << shift, x.exponent - shift,
                        x.is_negative};
}

// Shifts the significand of x right until x.exponent equals `exponent`, which must be at least x.exponent.
SLM_INLINE extended_t align_extended(extended_t x, int exponent)
{
    int shift = MIN(exponent - x.exponent, 127);
    if (shift >= 64) {
        x.low = x.high | (x.low != 0);
        x.high = 0;
        shift -= 64;
    }
    const ulong sticky = x.low << 1 << (63 - shift) != 0;
    return (extended_t){x.high >> shift, x.high << 1 << (63 - shift) | x.low >> shift | sticky, exponent,
                        x.is_negative};
}

// Rounds x to the nearest multiple of 2^exponent, with ties to even. `exponent` must be at least x.exponent.
SLM_INLINE extended_t round_extended(extended_t x, int exponent)
{
    x = align_extended(x, exponent);
    const bool rounds_up = x.low > TOP_BIT - (x.high & 1), overflows = rounds_up && x.high == ULONG_MAX;
    return (extended_t){overflows ? TOP_BIT : x.high + rounds_up, 0, exponent + overflows, x.is_negative};
}

SLM_INLINE extended_t round_to_digits(extended_t x, int digit_count)
{
    x = normalize_extended(x);
    return normalize_extended(round_extended(x, x.exponent + 64 - digit_count));
}

SLM_INLINE extended_t unpack_double(ulong bits)
{
    const int biased_exponent = (int)(bits >> 52 & 0x7FF);
    const ulong significand = (bits & ((1UL << 52) - 1)) | (ulong)(biased_exponent != 0) << 52;
    const int exponent = biased_exponent == 0x7FF ? INFINITE_EXPONENT : MAX(biased_exponent, 1) - 1075;
    return normalize_extended((extended_t){significand, 0, exponent, bits >= TOP_BIT});
}

// Returns a + b. Both operands must be normalized, with `low` equal to 0.
SLM_INLINE extended_t add_extended(extended_t a, extended_t b)
{
    const bool is_a_larger = a.exponent != b.exponent ? a.exponent > b.exponent : a.high >= b.high;
    const int exponent = MAX(a.exponent, b.exponent) + 1; // the extra bit holds the carry
    const extended_t larger = align_extended(is_a_larger ? a : b, exponent),
                     smaller = align_extended(is_a_larger ? b : a, exponent);
    extended_t sum = larger;
    if (a.is_negative == b.is_negative) {
        sum.low += smaller.low;
        sum.high += smaller.high + (sum.low < larger.low);
    } else {
        sum.low -= smaller.low;
        sum.high -= smaller.high + (larger.low < smaller.low);
        sum.is_negative = sum.is_negative && (sum.high | sum.low) != 0;
    }
    return sum;
}
#endif

#if DST_IS_REAL
enum {
    DST_FRACTION_BITS = DST_KIND == KIND_BFLOAT ? 7
                        : DST_BYTES == 2        ? 10
                        : DST_BYTES == 4        ? 23
                                                : 52,
    DST_MAX_BIASED_EXPONENT = (1 << (8 * DST_BYTES - 1 - DST_FRACTION_BITS)) - 1,
    DST_EXPONENT_BIAS = DST_MAX_BIASED_EXPONENT / 2,
};
#define DST_NAN_BITS TYPE_MAX(KIND_SIGNED, DST_BYTES)

// Returns the bits of the destination type's nearest value to a normalized x.
SLM_INLINE ulong narrow_extended(extended_t x)
{
    const ulong sign = (ulong)x.is_negative << (8 * DST_BYTES - 1);
    const int biased_exponent = MAX(x.exponent + 63 + DST_EXPONENT_BIAS, 1);
    if (biased_exponent >= DST_MAX_BIASED_EXPONENT)
        return sign | (ulong)DST_MAX_BIASED_EXPONENT << DST_FRACTION_BITS;
    // The leading 1 of the significand, and a carry out of it, add to the exponent field.
    const ulong significand = round_extended(x, biased_exponent - DST_EXPONENT_BIAS - DST_FRACTION_BITS).high;
    return sign | (((ulong)(biased_exponent - 1) << DST_FRACTION_BITS) + significand);
}
#else
#define DST_NAN_BITS 0

SLM_INLINE ulong narrow_extended(extended_t x)
{
    const ulong magnitude = x.exponent > 0 ? ULONG_MAX : round_extended(x, 0).high;
    const ulong limit = x.is_negative ? -(ulong)TYPE_MIN(DST_KIND, DST_BYTES) : TYPE_MAX(DST_KIND, DST_BYTES);
    return x.is_negative ? -MIN(magnitude, limit) : MIN(magnitude, limit);
}
#endif

// Rounds the product and the sum to `digit_count` bits each. Returns the bits of the destination's element.
LARGE_FUNCTION ulong convert_extended(src_scalar_t x, ulong scale_bits, ulong bias_bits, int digit_count)
{
    const bool is_negative = SRC_KIND == KIND_SIGNED && (long)x < 0;
    const ulong magnitude = abs(x); // a conditional would become an LLVM intrinsic that Oclgrind 21.10 lacks
    const extended_t scale = unpack_double(scale_bits), bias = unpack_double(bias_bits);
    const extended_t product = {mul_hi(magnitude, scale.high), magnitude * scale.high, scale.exponent + 64,
                                is_negative != scale.is_negative};
    const ulong abs_scale_bits = scale_bits & ~TOP_BIT, abs_bias_bits = bias_bits & ~TOP_BIT;
    const bool has_opposite_infinite_bias =
        abs_bias_bits == DOUBLE_INFINITY_BITS && bias.is_negative != product.is_negative;
    if (MAX(abs_scale_bits, abs_bias_bits) > DOUBLE_INFINITY_BITS ||
        (abs_scale_bits == DOUBLE_INFINITY_BITS && (magnitude == 0 || has_opposite_infinite_bias)))
        return DST_NAN_BITS;
    return narrow_extended(round_to_digits(add_extended(round_to_digits(product, digit_count), bias), digit_count));
}

#undef DST_NAN_BITS
