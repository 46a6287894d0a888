// Filling, copying and converting vectors.
#ifndef SLM_DEVICE_SIMD_H
#define SLM_DEVICE_SIMD_H

#include "arguments.h"

// Sets every lane to x.
#define simd_fill(v, x)                                                             \
    do {                                                                            \
        SLM__BIND_VECTOR(slm__v, v, SLM__DESTINATION);                              \
        SLM__BIND_SCALAR(simd_type(*slm__v), slm__x, x);                            \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__x)); \
        SLM__FOR_LANES(slm__j, *slm__v)                                             \
            (*slm__v)[slm__j] = slm__x;                                             \
    } while (0)

// Sets lane j to base + j * step, computed in the element type: base 250 and step 3 yield uchar lanes 250 253 0 3.
#define simd_iota(v, base, step)                                                                      \
    do {                                                                                              \
        SLM__BIND_VECTOR(slm__v, v, SLM__DESTINATION);                                                \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__REQUIRE_ARITHMETIC(*slm__v));          \
        typedef SLM__VALUE_TYPE(SLM__IF_ARGS_VALID((*slm__v)[0])) slm__T;                             \
        const slm__T slm__base = (slm__T)(base), slm__step = (slm__T)(step);                          \
        SLM__FOR_LANES(slm__j, *slm__v)                                                               \
            SLM__IF_ARGS_VALID((*slm__v)[slm__j]) = (slm__T)(slm__base + (slm__T)slm__j * slm__step); \
    } while (0)

// Copies a vector to another of the same type and length.
#define simd_copy(dst, src)                                                                                           \
    do {                                                                                                              \
        SLM__BIND_PAIR(slm__to, slm__from, dst, src, 1,                                                               \
                       SLM__REQUIRE_SAME_TYPE(*slm__to, *slm__from) | SLM__REQUIRE_SAME_LANES(*slm__to, *slm__from)); \
        SLM__FOR_LANES(slm__j, *slm__to)                                                                              \
            SLM__IF_ARGS_VALID((*slm__to)[slm__j]) = SLM__IF_ARGS_VALID((*slm__from)[slm__j]);                        \
    } while (0)

// Converts each lane as a C cast does.
#define simd_convert(dst, src)                                                                             \
    do {                                                                                                   \
        SLM__BIND_PAIR(slm__to, slm__from, dst, src, 1,                                                    \
                       SLM__REQUIRE_ARITHMETIC(*slm__to) | SLM__REQUIRE_ARITHMETIC(*slm__from) |           \
                           SLM__REQUIRE_SAME_LANES(*slm__to, *slm__from));                                 \
        typedef SLM__VALUE_TYPE(SLM__IF_ARGS_VALID((*slm__to)[0])) slm__T;                                 \
        SLM__CONVERT_SEGMENTS(slm__done, *slm__to, *slm__from)                                             \
        SLM__FOR_LANES(slm__j, *slm__to)                                                                   \
            if (slm__j >= slm__done)                                                                       \
                SLM__IF_ARGS_VALID((*slm__to)[slm__j]) = (slm__T)SLM__IF_ARGS_VALID((*slm__from)[slm__j]); \
    } while (0)

// After SLM__STATIC_ASSERT_ARGS: converts 8 lanes at a time, and declares `done`, the number of converted lanes.
#if SLM_SHUFFLES_ONLY_VECTORS
#define SLM__CONVERT_SEGMENTS(done, to, from)                                                                      \
    enum {                                                                                                         \
        done = !slm__errors * SLM__FORMS_VECTORS((to)[0]) * SLM__FORMS_VECTORS((from)[0]) * SLM__LANES(to) / 8 * 8 \
    };                                                                                                             \
    typedef SLM__VALUE_TYPE(SLM__CHOOSE(done, (to)[0], 0)) slm__To __attribute__((__ext_vector_type__(8)));        \
    typedef SLM__VALUE_TYPE(SLM__CHOOSE(done, (from)[0], 0)) slm__From __attribute__((__ext_vector_type__(8)));    \
    SLM_UNROLLED_FOR(slm__i, done / 8) {                                                                           \
        slm__From slm__segment;                                                                                    \
        SLM_UNROLLED_FOR(slm__j, 8)                                                                                \
            slm__segment[slm__j] = SLM__CHOOSE(done, (from)[8 * slm__i + slm__j], 0);                              \
        const slm__To slm__converted = __builtin_convertvector(slm__segment, slm__To);                             \
        SLM_UNROLLED_FOR(slm__j, 8)                                                                                \
            SLM__CHOOSE(done, (to)[8 * slm__i + slm__j], SLM__DECLVAL(uint)) = slm__converted[slm__j];             \
    }
#define SLM__FORMS_VECTORS(x) ((SLM__IS_INTEGER(x) | SLM__IS_REAL(x)) & !SLM__IS_A(bool, x))
#else
#define SLM__CONVERT_SEGMENTS(done, to, from) enum { done = 0 };
#endif

// Copies the bytes of src to dst, of equal size: uchar lanes 1 2 3 4 become ushort lanes 0x0201 0x0403. Uses shifts,
// since a union would compile to one very wide integer, on which Oclgrind aborts.
#define simd_bit_cast(dst, src)                                                                                  \
    do {                                                                                                         \
        SLM__BIND_PAIR(slm__to, slm__from, dst, src, 1,                                                          \
                       SLM__REQUIRE_SCALARS(*slm__to) | SLM__REQUIRE_SCALARS(*slm__from) |                       \
                           SLM__REQUIRE(sizeof *slm__to == sizeof *slm__from, SLM__UNEQUAL_SIZES));              \
        SLM__DECLARE_BITS(slm__To, (*slm__to)[0]);                                                               \
        SLM__DECLARE_BITS(slm__From, (*slm__from)[0]);                                                           \
        enum { slm__to_bits = 8 * sizeof(slm__To), slm__from_bits = 8 * sizeof(slm__From) };                     \
        SLM__FOR_LANES(slm__j, *slm__to) {                                                                       \
            slm__To slm__bits = 0;                                                                               \
            SLM_UNROLLED_FOR(slm__k, (slm__to_bits - 1) / slm__from_bits + 1) {                                  \
                const int slm__bit_index = slm__j * slm__to_bits + slm__k * slm__from_bits;                      \
                const slm__From slm__part = *(const slm__From *)&(*slm__from)[slm__bit_index / slm__from_bits];  \
                slm__bits |= (slm__To)(slm__part >> slm__bit_index % slm__from_bits) << slm__k * slm__from_bits; \
            }                                                                                                    \
            *(slm__To *)&(*slm__to)[slm__j] = slm__bits;                                                         \
        }                                                                                                        \
    } while (0)

#endif
