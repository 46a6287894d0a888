#include "support/scalar.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const scalar_type scalar_types[SCALAR_TYPE_COUNT] = {
    {"char", "i8", "int8", 1, SCALAR_SIGNED},      {"uchar", "u8", "uint8", 1, SCALAR_UNSIGNED},
    {"short", "i16", "int16", 2, SCALAR_SIGNED},   {"ushort", "u16", "uint16", 2, SCALAR_UNSIGNED},
    {"int", "i32", "int32", 4, SCALAR_SIGNED},     {"uint", "u32", "uint32", 4, SCALAR_UNSIGNED},
    {"long", "i64", "int64", 8, SCALAR_SIGNED},    {"ulong", "u64", "uint64", 8, SCALAR_UNSIGNED},
    {"half", "f16", "float16", 2, SCALAR_FLOAT},   {"float", "f32", "float32", 4, SCALAR_FLOAT},
    {"double", "f64", "float64", 8, SCALAR_FLOAT},
};

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7C00,
    HALF_NAN = 0x7E00,
    HALF_FRACTION_BITS = 10,
    HALF_MIN_ULP_EXPONENT = -24
};

const scalar_type *scalar_find_type(const char *name)
{
    for (const scalar_type *type = scalar_types; type < scalar_types + SCALAR_TYPE_COUNT; type++)
        if (!strcasecmp(name, type->name) || !strcasecmp(name, type->short_name) || !strcasecmp(name, type->long_name))
            return type;
    return nullptr;
}

uint64_t scalar_load(const scalar_type *type, const void *array, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * type->bytes, type->bytes);
    return bits;
}

void scalar_store(const scalar_type *type, void *array, size_t index, uint64_t bits)
{
    memcpy((char *)array + index * type->bytes, &bits, type->bytes);
}

static uint64_t encode_half(double value)
{
    const uint64_t sign = signbit(value) ? HALF_SIGN : 0;
    const double magnitude = fabs(value);
    if (isnan(value))
        return sign | HALF_NAN;
    if (magnitude >= 65520) // a magnitude of at least 65520 rounds to infinity
        return sign | HALF_INFINITY;
    // The magnitude is counted in ULPs, so a carry out of the fraction increments the exponent field.
    const int ulp_exponent = magnitude < 0x1p-14 ? HALF_MIN_ULP_EXPONENT : ilogb(magnitude) - HALF_FRACTION_BITS;
    const uint64_t ulp_count = (uint64_t)rint(ldexp(magnitude, -ulp_exponent));
    return sign | (((uint64_t)(ulp_exponent - HALF_MIN_ULP_EXPONENT) << HALF_FRACTION_BITS) + ulp_count);
}

static double decode_half(uint64_t bits)
{
    const int exponent = (int)((bits & HALF_INFINITY) >> HALF_FRACTION_BITS), implicit_bit = 1 << HALF_FRACTION_BITS;
    const int fraction = (int)(bits % (unsigned)implicit_bit);
    const double magnitude = exponent == 0   ? ldexp(fraction, HALF_MIN_ULP_EXPONENT)
                             : exponent < 31 ? ldexp(implicit_bit + fraction, exponent - 1 + HALF_MIN_ULP_EXPONENT)
                             : fraction      ? (double)NAN
                                             : (double)INFINITY;
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

uint64_t scalar_encode_float(const scalar_type *type, double value)
{
    if (type->bytes == 2)
        return encode_half(value);
    return type->bytes == 4 ? scalar_load(type, &(float){(float)value}, 0) : scalar_load(type, &value, 0);
}

uint64_t scalar_encode_integer(const scalar_type *type, int64_t value)
{
    return type->kind == SCALAR_FLOAT ? scalar_encode_float(type, (double)value) : scalar_load(type, &value, 0);
}

int64_t scalar_decode_signed(const scalar_type *type, uint64_t bits)
{
    const size_t unused_bits = 64 - 8 * type->bytes;
    return (int64_t)(bits << unused_bits) >> unused_bits;
}

double scalar_decode_float(const scalar_type *type, uint64_t bits)
{
    const union {
        uint64_t bits;
        float as_float;
        double as_double;
    } value = {bits};
    return type->bytes == 2 ? decode_half(bits) : type->bytes == 4 ? (double)value.as_float : value.as_double;
}

scalar_text scalar_format(const scalar_type *type, uint64_t bits)
{
    scalar_text out;
    if (type->kind == SCALAR_FLOAT)
        snprintf(out.text, sizeof out.text, "%g (0x%" PRIx64 ")", scalar_decode_float(type, bits), bits);
    else if (type->kind == SCALAR_SIGNED)
        snprintf(out.text, sizeof out.text, "%" PRId64, scalar_decode_signed(type, bits));
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
    return out;
}
