// A stable radix sort of a work-group's vectors, under the rules of group.h. Input and output are in blocked order.
//
//   keys    item 0: 7 2   item 1: 7 1      ->      item 0: 1 2   item 1: 7 7
//   values  item 0: a b   item 1: c d              item 0: d b   item 1: a c
//
// Floating keys have IEEE 754's total order: -NaN, -infinity, -1, -0, 0, 1, infinity, NaN.
#ifndef SLM_DEVICE_SORT_H
#define SLM_DEVICE_SORT_H

#include "rows.h"
#include "scan.h"

// The maximum number of keys per work-group, since a key's rank has 16 bits.
enum { SLM_SORT_MOST_KEYS = 65536 };

#define SLM_SORT_BYTES(T, lanes, items) SLM__SORT_BYTES(sizeof(T), 0, lanes, items)
#define SLM_SORT_PAIRS_BYTES(Key, Value, lanes, items) SLM__SORT_BYTES(sizeof(Key), sizeof(Value), lanes, items)

#define slm_group_sort(v, slm) slm_group_sort_bits(v, slm, 0, 64)
#define slm_group_sort_pairs(keys, values, slm) slm_group_sort_pairs_bits(keys, values, slm, 0, 64)

// The _bits variants sort by the bits in [first_bit, end_bit). Both bounds must be uniform, and are clamped to the
// key's width. They refer to the order-preserving encoding; see slm__encode_key.
#define slm_group_sort_bits(v, slm, first_bit, end_bit)                  \
    do {                                                                 \
        SLM__BIND_VECTOR(slm__keys, v, SLM__DESTINATION);                \
        SLM__SORT(slm__keys, slm__keys, false, slm, first_bit, end_bit); \
    } while (0)
#define slm_group_sort_pairs_bits(keys, values, slm, first_bit, end_bit)  \
    do {                                                                  \
        SLM__BIND_VECTOR(slm__keys, keys, SLM__DESTINATION);              \
        SLM__BIND_VECTOR(slm__values, values, SLM__DESTINATION);          \
        SLM__SORT(slm__keys, slm__values, true, slm, first_bit, end_bit); \
    } while (0)

#define SLM__SORT_BYTES(key_bytes, value_bytes, lanes, items)        \
    (SLM__SORT_SCRATCH_BYTES(key_bytes, value_bytes, lanes, items) + \
     SLM__REJECT(SLM__REQUIRE(SLM__CONSTANT_OR((lanes) * (items), 0) <= SLM_SORT_MOST_KEYS, SLM__TOO_MANY_KEYS)))

// Encodes a key as an unsigned integer with the same order: flips the sign bit of a signed or floating key, and all
// other bits of a negative floating key. With `decode`, applies the inverse.
SLM_INLINE ulong slm__encode_key(ulong bits, uint width, bool is_signed, bool is_floating, bool decode)
{
    const ulong sign = (ulong)is_signed << (width - 1);
    const bool negative = ((bits & sign) != 0) != decode;
    return bits ^ (is_floating && negative ? ~0UL : sign);
}

// The digit of `digit_bits` bits at `bit`, excluding the bits at and above `end_bit`.
#define SLM__DIGIT(key, bit, digit_bits, end_bit) \
    ((uint)((key) >> (bit)) & ((1U << min((end_bit) - (bit), (uint)(digit_bits))) - 1))

// `keys` and `values` are already bound. `values` is ignored unless the constant `pairs` is true.
#define SLM__SORT(keys, values, pairs, slm, first_bit, end_bit)                                               \
    SLM__BIND_REGION(slm__workspace, slm);                                                                    \
    SLM__BIND_ARG(slm__low, first_bit, SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(slm__low)), SLM__NOT_BITS), 0);  \
    SLM__BIND_ARG(slm__high, end_bit, SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(slm__high)), SLM__NOT_BITS), 0);  \
    SLM__STATIC_ASSERT_ARGS(                                                                                  \
        SLM__ARG_ERRORS(slm__workspace) | SLM__ARG_ERRORS(keys) | SLM__ARG_ERRORS(values) |                   \
        SLM__REQUIRE(SLM__IS_INTEGER((*keys)[0]) | SLM__IS_REAL((*keys)[0]) | SLM__IS_HALF((*keys)[0]),       \
                     SLM__NOT_SCALARS) |                                                                      \
        SLM__REQUIRE_SCALARS(*values) | SLM__REQUIRE_SAME_LANES(*keys, *values) | SLM__ARG_ERRORS(slm__low) | \
        SLM__ARG_ERRORS(slm__high));                                                                          \
    SLM__DECLARE_BITS(slm__Key, (*keys)[0]);                                                                  \
    enum { slm__width = 8 * sizeof(slm__Key), slm__floating = !SLM__IS_INTEGER((*keys)[0]) };                 \
    enum { slm__signed = !SLM__IS_A(SLM__BITS((*keys)[0]), (*keys)[0]) };                                     \
    const uint slm__first_bit = slm__clamp_count(slm__low, slm__width),                                       \
               slm__end_bit = slm__clamp_count(slm__high, slm__width);                                        \
    slm__Key slm__ordered[SLM__LANES(*keys)];                                                                 \
    SLM__FOR_LANES(slm__j, slm__ordered)                                                                      \
        slm__ordered[slm__j] =                                                                                \
            slm__encode_key(*(slm__Key *)&(*keys)[slm__j], slm__width, slm__signed, slm__floating, false);    \
    SLM__SORT_DIGITS(slm__Key, slm__ordered, *values, pairs, slm__workspace, slm__first_bit, slm__end_bit);   \
    SLM__FOR_LANES(slm__j, slm__ordered)                                                                      \
    *(slm__Key *)&(*keys)[slm__j] = slm__encode_key(slm__ordered[slm__j], slm__width, slm__signed, slm__floating, true)

// Each header defines SLM__SORT_DIGITS, which sorts unsigned keys, and SLM__SORT_SCRATCH_BYTES.
#if SLM_GROUP_ON_ONE_CORE
#include "sort_serial.h"
#else
#include "sort_parallel.h"
#endif

#endif
