// The argument errors and their messages. An operation computes the bit set of a call's errors, and the first error in
// this list becomes the compile error. A cause must therefore be listed before its consequences.
#ifndef SLM_DEVICE_STATIC_CHECKS_H
#define SLM_DEVICE_STATIC_CHECKS_H

#include "vector.h"

#define SLM__ERRORS(ROW)                                                                                              \
    ROW(SLM__NOT_A_GROUP_VALUE,                                                                                       \
        "slm: a work-group operation expects a region, and then one value from each work-item")                       \
    ROW(SLM__NOT_A_CONDITION, "slm: a vote expects a region, and then one number or bool from each work-item")        \
    ROW(SLM__NOT_A_REGION,                                                                                            \
        "slm: a region must be an slm_t, from slm_init or slm_from_local; the destination comes first")               \
    ROW(SLM__NOT_A_VECTOR, SLM__VECTORS_ARE_ARRAYS "; the destination comes first")                                   \
    ROW(SLM__TOO_MANY_DIMENSIONS, "slm: expected a vector or a tile, not an array of tiles; pass one tile")           \
    ROW(SLM__NOT_A_TILE, "slm: a tile must be an array of vectors such as float tile[4][8]")                          \
    ROW(SLM__NOT_A_SURFACE, "slm: a surface must be a simd_surface")                                                  \
    ROW(SLM__NOT_GLOBAL,                                                                                              \
        "slm: the address must be a typed pointer to global memory, or for a load to constant memory; "               \
        "the destination comes first")                                                                                \
    ROW(SLM__CONSTANT_DESTINATION, "slm: constant memory is read-only; stores and atomics need a global pointer")     \
    ROW(SLM__NOT_STORAGE, "slm: declare the argument as local slm_storage *, so that it is aligned")                  \
    ROW(SLM__CONST_DESTINATION, "slm: the destination is const")                                                      \
    ROW(SLM__NOT_AN_OFFSET, "slm: an offset or a pitch must be one integer")                                          \
    ROW(SLM__NOT_OFFSETS, "slm: offsets must be integers, in an array with one for each lane")                        \
    ROW(SLM__NOT_A_MASK, "slm: a mask must be one integer, with a bit for each lane")                                 \
    ROW(SLM__NOT_A_SCALAR, "slm: expected one scalar that converts to the element type")                              \
    ROW(SLM__NOT_AN_OPERAND,                                                                                          \
        "slm: an operand is a vector or a value of its element type, not a pointer or a native vector")               \
    ROW(SLM__FRACTION_FOR_INTEGERS,                                                                                   \
        "slm: a floating operand would be truncated to an integer; use simd_convert, or cast it")                     \
    ROW(SLM__NOT_SCALARS, "slm: a vector's elements must be scalars")                                                 \
    ROW(SLM__UNEQUAL_LANES, "slm: the vectors have unequal lane counts")                                              \
    ROW(SLM__UNEQUAL_TYPES, "slm: the element types differ; convert with simd_convert, or cast the pointer")          \
    ROW(SLM__UNEQUAL_SIZES, "slm: a bit cast needs vectors of equal size")                                            \
    ROW(SLM__TOO_MANY_LANES, "slm: a masked operation supports at most 64 lanes")                                     \
    ROW(SLM__BAD_REGION_SIZE,                                                                                         \
        "slm: a region's size is a constant of at least one byte; use slm_from_local for a run-time size")            \
    ROW(SLM__NOT_BINS, "slm: a histogram expects a region, a number of bins and a vector of integers")                \
    ROW(SLM__NOT_BITS, "slm: a sort's first bit and end bit are integers")                                            \
    ROW(SLM__TOO_MANY_KEYS, "slm: a work-group sorts at most 65536 keys")                                             \
    ROW(SLM__BAD_CHANNEL_SIZE, "slm: a channel has 4 bytes")                                                          \
    ROW(SLM__BAD_CHANNELS, "slm: the channels are a constant, and the tile needs one row for each channel")           \
    ROW(SLM__BAD_DIRECT_LOAD, "slm: a direct load's size must be a constant 1, 2, 4, 12 or 16 bytes per work-item")   \
    ROW(SLM__BAD_COPY_TYPE, "slm: the element types of a copy differ")                                                \
    ROW(SLM__BAD_ATOMIC_OPERATOR, "slm: an atomic's operator is SLM_ADD, _SUB, _MIN, _MAX, _XCHG, _AND, _OR or _XOR") \
    ROW(SLM__BAD_ATOMIC_SIZE, "slm: atomics support only elements of 16, 32 or 64 bits")                              \
    ROW(SLM__NO_64_BIT_ATOMICS, "slm: 64-bit atomics need cl_khr_int64_base_atomics, which this device lacks")        \
    ROW(SLM__BITS_OF_FLOATS, "slm: a bit operation needs integers; use simd_bit_cast on floats")                      \
    ROW(SLM__ARITHMETIC_ON_HALVES,                                                                                    \
        "slm: slm_half has no arithmetic; it converts with simd_to_half and simd_from_half")                          \
    ROW(SLM__BAD_HALF_CONVERSION, "slm: a half conversion expects one vector of float and one of slm_half or half")   \
    ROW(SLM__BAD_VIEW,                                                                                                \
        "slm: a view's lanes, stride and start must be constants, with lanes >= 1 and no negative stride or start; "  \
        "simd_select_at shifts a view at run time")                                                                   \
    ROW(SLM__NOT_A_VIEW, "slm: a view must come from SIMD_VIEW")                                                      \
    ROW(SLM__NOT_A_DISTANCE, "slm: a view's shift must be one integer, in lanes or in rows")                          \
    ROW(SLM__OUT_OF_RANGE, "slm: the view is out of range")                                                           \
    ROW(SLM__PART_OF_A_COPY, "slm: the destination's lane count must be a multiple of the view's")                    \
    ROW(SLM__BAD_TRANSPOSE, "slm: the transpose of T[R][C] is T[C][R]")                                               \
    ROW(SLM__BAD_PRODUCT, "slm: the tile shapes are incompatible; they must be c[M][N], a[M][K] and b[K][N]")         \
    ROW(SLM__BAD_ACCUMULATOR, "slm: the accumulator must be float")                                                   \
    ROW(SLM__BAD_FACTORS, "slm: the tiles to multiply must hold float, slm_half or half")

#define SLM__ERROR_NUMBER(name, message) name,
enum { SLM__ERRORS(SLM__ERROR_NUMBER) SLM__ERROR_COUNT };
_Static_assert(SLM__ERROR_COUNT <= 64, "SLM__ERROR_COUNT must fit a ulong bit set");

// SLM__REJECT(errors) is the constant 0, and a compile error unless `errors` is empty. diagnose_if is preferred to a
// static assertion, which prints its entire expanded condition before the message.
#if SLM__HAS_DIAGNOSE_IF
#define SLM__ERROR_MESSAGE(name, message) __attribute__((__diagnose_if__(errors >> name & 1, message, "error")))
int slm__diagnose_errors(ulong errors) SLM__ERRORS(SLM__ERROR_MESSAGE);
#define SLM__REJECT(errors) (0 * sizeof(slm__diagnose_errors(errors)))
#else
#define SLM__REJECT(errors) SLM__ASSERTED(!(errors), "slm: invalid arguments for this operation")
#endif

// SLM__REJECT as a declaration, at most once per block. Also declares the constant slm__errors.
#define SLM__STATIC_ASSERT_ARGS(errors) \
    enum { slm__errors = (errors) };    \
    _Static_assert(!SLM__REJECT(slm__errors), "")

// The empty set if `condition` is true, and otherwise the set with the error `name`. Combine sets with `|`.
#define SLM__REQUIRE(condition, name) ((condition) ? 0 : 1UL << name)

// Requirements that several operations share. Their arguments must already be validated as arrays.
#define SLM__REQUIRE_SAME_LANES(a, b) SLM__REQUIRE(SLM__LANES(a) == SLM__LANES(b), SLM__UNEQUAL_LANES)
#define SLM__REQUIRE_SAME_TYPE(a, b) SLM__REQUIRE(SLM__IS_A(SLM__VALUE_TYPE((a)[0]), (b)[0]), SLM__UNEQUAL_TYPES)
#define SLM__REQUIRE_SCALARS(v) SLM__REQUIRE(sizeof(SLM__BITS((v)[0])) == sizeof((v)[0]), SLM__NOT_SCALARS)
#define SLM__REQUIRE_ARITHMETIC(v) SLM__REQUIRE(!SLM__IS_A(slm_half, (v)[0]), SLM__ARITHMETIC_ON_HALVES)
#define SLM__REQUIRE_MASKABLE(v) SLM__REQUIRE(SLM__LANES(v) <= 64, SLM__TOO_MANY_LANES)

#endif
