#include "verify/gold/arithmetic.h"

bool gold_is_less(const scalar_type *type, uint64_t a, uint64_t b)
{
    if (type->kind == SCALAR_FLOAT)
        return scalar_decode_float(type, a) < scalar_decode_float(type, b);
    return type->kind == SCALAR_SIGNED ? scalar_decode_signed(type, a) < scalar_decode_signed(type, b) : a < b;
}

static uint64_t apply_arithmetic_operator(const scalar_type *type, gold_operator op, uint64_t a, uint64_t b)
{
    if (type->kind != SCALAR_FLOAT)
        return scalar_encode_integer(type, (int64_t)(op == GOLD_ADD ? a + b : op == GOLD_SUB ? a - b : a * b));
    const double x = scalar_decode_float(type, a), y = scalar_decode_float(type, b);
    return scalar_encode_float(type, op == GOLD_ADD ? x + y : op == GOLD_SUB ? x - y : x * y);
}

uint64_t gold_apply_operator(const scalar_type *type, gold_operator op, uint64_t a, uint64_t b)
{
    switch (op) {
    case GOLD_MIN:
        return gold_is_less(type, b, a) ? b : a;
    case GOLD_MAX:
        return gold_is_less(type, a, b) ? b : a;
    case GOLD_AND:
        return a & b;
    case GOLD_OR:
        return a | b;
    case GOLD_XOR:
        return a ^ b;
    case GOLD_SECOND:
        return b;
    default:
        return apply_arithmetic_operator(type, op, a, b);
    }
}

uint64_t gold_convert_scalar(const scalar_type *dst_type, const scalar_type *src_type, uint64_t bits)
{
    if (src_type->kind != SCALAR_FLOAT)
        return scalar_encode_integer(dst_type, src_type->kind == SCALAR_SIGNED ? scalar_decode_signed(src_type, bits)
                                                                               : (int64_t)bits);
    const double value = scalar_decode_float(src_type, bits);
    return dst_type->kind == SCALAR_FLOAT ? scalar_encode_float(dst_type, value)
                                          : scalar_encode_integer(dst_type, (int64_t)value);
}
