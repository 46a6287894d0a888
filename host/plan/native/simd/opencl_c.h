// Lets C compile the conversion and reduction rules of kernels/plan, which are OpenCL C, with one lane. kernels.cmake
// includes the rules once for each SRC, DST, FACTOR_BYTES and OP, and INSTANCE() gives each copy distinct names.
#pragma once

#include <limits.h>
#include <sys/param.h>

#include "plan/native/simd/vector.h"

// OpenCL C's conversions between integer types are implicit, and its comparisons are lane masks.
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define LANES 1
#define SLM_INLINE [[maybe_unused]] ALWAYS_INLINE
#define LARGE_FUNCTION [[gnu::noinline]] static
#define SLM_ROLLED
#define SLM_UNROLLED_FOR(i, count) for (int i = 0; i < (count); i++) // NOLINT(bugprone-macro-parentheses)

#define REINTERPRET(x, type) \
    ((union {                \
         typeof(x) from;     \
         type to;            \
     }){x}                   \
         .to)
#define __builtin_astype REINTERPRET // NOLINT(bugprone-reserved-identifier)
#define as_ulong(x) REINTERPRET(x, ulong)
#define clz(x) __builtin_clzl(x)
#define abs(x) ((x) < 0 ? -(ulong)(x) : (ulong)(x))
#define mul_hi(a, b) ((ulong)((unsigned __int128)(a) * (b) >> 64))

typedef union {
    ushort bits;
    _Float16 value;
} slm_half;

#define slm_half_to_float(half) ((float)(half).value)
#define slm_half_from_float(x) ((slm_half){.value = (_Float16)(x)})

// The kind and the size of each slm_type.
#define TYPE_CHAR KIND_SIGNED, 1
#define TYPE_UCHAR KIND_UNSIGNED, 1
#define TYPE_SHORT KIND_SIGNED, 2
#define TYPE_USHORT KIND_UNSIGNED, 2
#define TYPE_INT KIND_SIGNED, 4
#define TYPE_UINT KIND_UNSIGNED, 4
#define TYPE_LONG KIND_SIGNED, 8
#define TYPE_ULONG KIND_UNSIGNED, 8
#define TYPE_HALF KIND_FLOAT, 2
#define TYPE_FLOAT KIND_FLOAT, 4
#define TYPE_DOUBLE KIND_FLOAT, 8
#define TYPE_BFLOAT16 KIND_BFLOAT, 2
#define TYPE_BOOL KIND_UNSIGNED, 1
#define IS_BOOL_BOOL 1

#define PASTE(a, b) a##b
#define CONCAT(a, b) PASTE(a, b)
#define GET_KIND(kind, bytes) kind
#define GET_BYTES(kind, bytes) bytes
#define EXPAND_CALL(macro, arguments) macro(arguments)
#define SRC_KIND EXPAND_CALL(GET_KIND, CONCAT(TYPE_, SRC))
#define SRC_BYTES EXPAND_CALL(GET_BYTES, CONCAT(TYPE_, SRC))
#define DST_KIND EXPAND_CALL(GET_KIND, CONCAT(TYPE_, DST))
#define DST_BYTES EXPAND_CALL(GET_BYTES, CONCAT(TYPE_, DST))
#define SRC_IS_BOOL CONCAT(IS_BOOL_, SRC)

#define PASTE_INSTANCE(name, src, dst, factor_bytes, op) name##src##_##dst##_##factor_bytes##_##op
#define EXPAND_INSTANCE(...) PASTE_INSTANCE(__VA_ARGS__)
#define INSTANCE(prefix) EXPAND_INSTANCE(prefix, SRC, DST, FACTOR_BYTES, OP)

// The names whose definitions depend on the instance.
#define src_scalar_t INSTANCE(src_scalar_)
#define dst_scalar_t INSTANCE(dst_scalar_)
#define factor_scalar_t INSTANCE(factor_scalar_)
#define value_scalar_t INSTANCE(value_scalar_)
#define src_t src_scalar_t
#define dst_t dst_scalar_t
#define factor_t factor_scalar_t
#define value_t value_scalar_t
#define scalar_t INSTANCE(scalar_)
#define scalars_t scalar_t
#define signed_scalars_t INSTANCE(signed_scalar_)
#define widen_source INSTANCE(widen_source_)
#define round_to_odd_float INSTANCE(round_to_odd_float_)
#define narrow_value INSTANCE(narrow_value_)
#define narrow_extended INSTANCE(narrow_extended_)
#define convert_extended INSTANCE(convert_extended_)
#define convert_lane INSTANCE(convert_lane_)
#define convert_lanes INSTANCE(convert_lanes_)
#define get_order_key INSTANCE(get_order_key_)
#define apply_op INSTANCE(apply_op_)
#define DST_FRACTION_BITS INSTANCE(DST_FRACTION_BITS_)
#define DST_MAX_BIASED_EXPONENT INSTANCE(DST_MAX_BIASED_EXPONENT_)
#define DST_EXPONENT_BIAS INSTANCE(DST_EXPONENT_BIAS_)

#define UNALIGNED [[gnu::aligned(1), gnu::may_alias]]
