// Shared implementation of the atomics on SLM and global memory: binds the arguments and updates one cell per lane.
#ifndef SLM_DEVICE_ATOMIC_LANES_H
#define SLM_DEVICE_ATOMIC_LANES_H

#include "atomic_cell.h"
#include "gather.h"

#define SLM__ZERO(v) ((SLM__VALUE_TYPE(SLM__SAFE_LANE_0(v))){0})

// The next five macros check and bind the user's arguments. SPACE is SLM__REGION if `memory` is a region, and
// SLM__GLOBAL if it is a pointer. `mask` is ignored unless the constant `masked` is true.
#define SLM__ATOMIC(SPACE, OP, old, memory, offsets, x, masked, mask) \
    SLM__ATOMIC_LANES(SPACE, OP, old, memory, offsets, SLM__ZERO(*slm__old), x, masked, mask)

#define SLM__ATOMIC_LANES(SPACE, OP, old, memory, offsets, expected, x, masked, mask)                          \
    do {                                                                                                       \
        SLM__BIND_VECTOR(slm__old, old, SLM__DESTINATION);                                                     \
        SLM__BIND_VECTOR(slm__offsets, offsets, SLM__SOURCE);                                                  \
        SLM__UPDATE_LANES(SPACE, OP, *slm__old, SLM__ARG_ERRORS(slm__old), memory, expected, x, masked, mask); \
    } while (0)

#define SLM__ATOMIC_UPDATE(SPACE, T, OP, memory, offsets, x, masked, mask)             \
    do {                                                                               \
        SLM__BIND_VECTOR(slm__offsets, offsets, SLM__SOURCE);                          \
        T slm__unused[SLM__LANES(*slm__offsets)];                                      \
        SLM__UPDATE_LANES(SPACE, OP, slm__unused, 0, memory, (T){0}, x, masked, mask); \
    } while (0)

#define SLM__ATOMIC_STORE(SPACE, memory, offsets, v, masked, mask)                                               \
    do {                                                                                                         \
        SLM__BIND_VECTOR(slm__v, v, SLM__SOURCE);                                                                \
        SLM__BIND_VECTOR(slm__offsets, offsets, SLM__SOURCE);                                                    \
        simd_type(*slm__v) slm__unused[SLM__LANES(*slm__v)];                                                     \
        SLM__UPDATE_LANES(SPACE, SLM_XCHG, slm__unused, SLM__ARG_ERRORS(slm__v), memory, SLM__ZERO(slm__unused), \
                          *slm__v, masked, mask);                                                                \
    } while (0)

#define SLM__ATOMIC_SCALAR(SPACE, T, OP, memory, offset, expected, x)                                          \
    ({                                                                                                         \
        T slm__old;                                                                                            \
        SLM__BIND_SCALAR(T, slm__expected, expected);                                                          \
        SLM__BIND_SCALAR(T, slm__x, x);                                                                        \
        SPACE##_BIND(slm__cells, memory);                                                                      \
        SLM__BIND_OFFSET(slm__offset, offset);                                                                 \
        SLM__STATIC_ASSERT_ARGS(SPACE##_REQUIRE(T, slm__cells) | SLM__ARG_ERRORS(slm__offset) |                \
                                SLM__REQUIRE_ATOMIC(OP, slm__x) | SLM__ARG_ERRORS(slm__expected) |             \
                                SLM__ARG_ERRORS(slm__x));                                                      \
        SPACE##_SITE(slm__cells)                                                                               \
            SLM__ATOMIC_CELL(SPACE, OP, slm__old, slm__cells, slm__offset, slm__expected, slm__x, 0) slm__old; \
    })

// Binds the remaining arguments and updates the lanes. `old` and slm__offsets are already bound, and `errors` is the
// error set of `old`.
#define SLM__UPDATE_LANES(SPACE, OP, old, errors, memory, expected, x, masked, mask)                                \
    typedef simd_type(old) slm__T;                                                                                  \
    SLM__BIND_OPERAND(slm__T, slm__expected, SLM__LANES(old), expected)                                             \
    SLM__BIND_OPERAND(slm__T, slm__x, SLM__LANES(old), x)                                                           \
    SPACE##_BIND(slm__cells, memory);                                                                               \
    SLM__BIND_MASK(slm__mask, mask);                                                                                \
    SLM__STATIC_ASSERT_ARGS(                                                                                        \
        SPACE##_REQUIRE(slm__T, slm__cells) | (errors) | SLM__REQUIRE_LANES(old, slm__offsets, masked, slm__mask) | \
        SLM__REQUIRE_ATOMIC(OP, (old)[0]) | SLM__ARG_ERRORS(slm__expected) | SLM__ARG_ERRORS(slm__x));              \
    SPACE##_SITE(slm__cells) SLM__FOR_ENABLED_LANES(slm__lane, old, masked, slm__mask)                              \
        SLM__ATOMIC_CELL(SPACE, OP, (old)[slm__lane], slm__cells, SLM__IF_ARGS_VALID((*slm__offsets)[slm__lane]),   \
                         slm__expected[slm__lane], slm__x[slm__lane], slm__lane)

// The error set for applying OP to cells of x's type.
#define SLM__REQUIRE_ATOMIC(OP, x)                                                            \
    (SLM__REQUIRE((uint)(OP) <= SLM_XOR, SLM__BAD_ATOMIC_OPERATOR) |                          \
     SLM__REQUIRE(sizeof(x) == 2 || sizeof(x) == 4 || sizeof(x) == 8, SLM__BAD_ATOMIC_SIZE) | \
     SLM__REQUIRE((sizeof(x) < 8) | SLM_HAS_64_BIT_ATOMICS, SLM__NO_64_BIT_ATOMICS) |         \
     SLM__REQUIRE(SLM__IS_INTEGER(x) | ((OP) < SLM_AND), SLM__BITS_OF_FLOATS))

// Updates one cell. `old`, `expected` and x are lvalues of the cell's type. A skipped update sets `old` to 0.
#define SLM__ATOMIC_CELL(SPACE, OP, old, memory, offset, expected, x, lane)                                           \
    {                                                                                                                 \
        SLM__DECLARE_BITS(slm__word, x);                                                                              \
        const slm__kind slm__number = !SLM__IS_INTEGER(x)          ? SLM__FLOATING                                    \
                                      : SLM__IS_A(SLM__BITS(x), x) ? SLM__UNSIGNED                                    \
                                                                   : SLM__SIGNED;                                     \
        *(slm__word *)&(old) =                                                                                        \
            !SPACE##_ALLOWED(memory, offset, sizeof(slm__word),                                                       \
                             (OP) == SLM__ATOMIC_LOAD ? SLM__ATOMIC_READ : SLM__ATOMIC_WRITE, (OP) == SLM_XCHG, lane) \
                ? 0                                                                                                   \
                : (slm__word)SPACE##_ATOMIC(OP, slm__number, sizeof(slm__word), SPACE##_ADDRESS(memory, offset),      \
                                            *(const slm__word *)&(x), *(const slm__word *)&(expected));               \
    }

// Per address space: _BIND binds the memory argument, _REQUIRE is its error set for cells of type T, _SITE and _ALLOWED
// are the hooks of checked mode, and _ATOMIC updates the cell at an _ADDRESS.
#define SLM__REGION_BIND SLM__BIND_REGION
#define SLM__REGION_REQUIRE(T, slm) SLM__ARG_ERRORS(slm)
#define SLM__REGION_SITE(slm) SLM__DECLARE_SITE(slm, SLM__FAMILY_ATOMIC)
#define SLM__REGION_ALLOWED(slm, offset, bytes, kind, initializes, lane) \
    SLM__CHECK_ACCESS(slm, offset, bytes, bytes, kind, initializes, lane, 0)
#define SLM__REGION_ADDRESS SLM__ADDRESS
#define SLM__REGION_ATOMIC slm__update_local_atomic

#define SLM__GLOBAL_BIND(name, pointer) SLM__BIND_POINTER(name, pointer, SLM__DESTINATION)
#define SLM__GLOBAL_REQUIRE(T, pointer)                                                    \
    (SLM__ARG_ERRORS(pointer) | SLM__REQUIRE(SLM__IS_A(T, *pointer), SLM__UNEQUAL_TYPES) | \
     SLM__REQUIRE((sizeof(T) < 8) | SLM__HAS_GLOBAL_64_BIT_ATOMICS, SLM__NO_64_BIT_ATOMICS))
#define SLM__GLOBAL_ADDRESS(pointer, offset) ((global uchar *)(pointer) + (offset))
#define SLM__GLOBAL_ATOMIC slm__update_global_atomic
#if SLM_CHECKED && SLM__REWRITTEN
#include "checked/atomic.h"
#else
#define SLM__GLOBAL_SITE(pointer)
#define SLM__GLOBAL_ALLOWED(pointer, offset, bytes, kind, initializes, lane) true
#endif

#endif
