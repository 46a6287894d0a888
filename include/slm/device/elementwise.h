// Elementwise arithmetic. The destination is a vector, a tile or a SIMD_PART. An operand is a vector, tile or SIMD_PART
// of the same type and lane count, or a scalar to broadcast. All operands are read before any lane is written.
#ifndef SLM_DEVICE_ELEMENTWISE_H
#define SLM_DEVICE_ELEMENTWISE_H

#include "select.h"

// dst = a op b, for any binary operator.   a  1 2 3,  *,  b  4 5 6   ->   dst  4 10 18
#define simd_compute(dst, a, op, b)                                            \
    SLM__ELEMENTWISE(dst, SLM__BIND_TERM(slm__a, a) SLM__BIND_TERM(slm__b, b), \
                     slm__a_term_errors | slm__b_term_errors, = slm__a[slm__j] op slm__b[slm__j])

// dst op x, for any assignment operator.   dst  1 2 3,  +=,  x  10   ->   dst  11 12 13
#define simd_update(dst, op, x) SLM__ELEMENTWISE(dst, SLM__BIND_TERM(slm__a, x), slm__a_term_errors, op slm__a[slm__j])

// dst = F(a), F(a, b) or F(a, b, c), where F is a function or a macro:   simd_map(v, fma, v, 0.5f, w)
#define simd_map(dst, F, operands...) SLM__FOURTH(operands, SLM__MAP_3, SLM__MAP_2, SLM__MAP_1, )(dst, F, operands)

// The lanes of a vector that `view` selects, or of a tile that two views select, as an elementwise argument.
//   v  1 2 3 4,  simd_update(SIMD_PART(v, SIMD_VIEW(2, 2, 0)), +=, SIMD_PART(v, SIMD_VIEW(2, 2, 1)))   ->   3 2 7 4
#define SIMD_PART(v, view) (v, 1, SLM__ONLY_ROW, view) + (uint *)SLM__PART
#define SIMD_PART_2D(tile, rows, columns) (tile, 2, rows, columns) + (uint *)SLM__PART

// A part is a list that ends in SLM__PART. Without arguments that token is a constant, so any other operation sees a
// pointer and reports its normal error. With an argument it expands to a second list entry, which SLM__IF_PART detects.
enum { SLM__PART };
#define SLM__PART(yes) , yes
#define SLM__IF_PART(x, yes, no) SLM__APPLY(SLM__SECOND, x(yes), no, )
#define SLM__UNPACK_PART(array, rank, rows, columns) array, rank, rows, columns,
#define SLM__APPLY(MACRO, arguments...) MACRO(arguments)
#define SLM__SECOND(first, second, rest...) second
#define SLM__FOURTH(first, second, third, fourth, rest...) fourth

#define SLM__MAP_1(dst, F, a)                                            \
    SLM__ELEMENTWISE(dst, SLM__BIND_TERM(slm__a, a), slm__a_term_errors, \
                     = SLM__CALL(F(slm__x), slm__x = slm__a[slm__j]))
#define SLM__MAP_2(dst, F, a, b)                                               \
    SLM__ELEMENTWISE(dst, SLM__BIND_TERM(slm__a, a) SLM__BIND_TERM(slm__b, b), \
                     slm__a_term_errors | slm__b_term_errors,                  \
                     = SLM__CALL(F(slm__x, slm__y), slm__x = slm__a[slm__j], slm__y = slm__b[slm__j]))
#define SLM__MAP_3(dst, F, a, b, c)                                                                           \
    SLM__ELEMENTWISE(dst, SLM__BIND_TERM(slm__a, a) SLM__BIND_TERM(slm__b, b) SLM__BIND_TERM(slm__c, c),      \
                     slm__a_term_errors | slm__b_term_errors | slm__c_term_errors,                            \
                     = SLM__CALL(F(slm__x, slm__y, slm__z), slm__x = slm__a[slm__j], slm__y = slm__b[slm__j], \
                                 slm__z = slm__c[slm__j]))

// `call` receives copies of the lanes, to prevent a select between scratch-memory addresses; see simd_reduce.
#define SLM__CALL(call, copies...) \
    ({                             \
        const slm__T copies;       \
        call;                      \
    })

// Binds dst and then `terms`, whose error set is `errors`. `assignment` is the text after lane slm__j of dst. It must
// also compile in a rejected call, so slm__T remains the element type wherever one exists.
#define SLM__ELEMENTWISE(dst, terms, errors, assignment)                                                      \
    do {                                                                                                      \
        SLM__IF_PART(dst, SLM__BIND_PART, SLM__BIND_FULL)(slm__to, dst, SLM__DESTINATION);                    \
        typedef SLM__VALUE_TYPE(SLM__SAFE_LANE_0(SLM__ARG(slm__to))) slm__Lane;                               \
        enum { slm__computes = SLM__IS_ARRAY(SLM__ARG(slm__to)) & !SLM__IS_STRUCT(SLM__DECLVAL(slm__Lane)) }; \
        typedef SLM__VALUE_TYPE(SLM__CHOOSE(slm__computes, SLM__DECLVAL(slm__Lane), 0.0F)) slm__T;            \
        enum { slm__lanes = slm__to_lanes + !slm__to_lanes };                                                 \
        terms SLM__STATIC_ASSERT_ARGS(!slm__to_has_views                                                      \
                                          ? 0                                                                 \
                                          : SLM__REQUIRE_VIEWS(slm__to) | SLM__REQUIRE_ARITHMETIC(*slm__to) | \
                                                (slm__computes ? errors : 0));                                \
        SLM_UNROLLED_FOR(slm__j, slm__lanes) {                                                                \
            slm__T slm__value = SLM__IF_ARGS_VALID((*slm__to)[SLM__VIEWED_LANE(slm__to, slm__j)]);            \
            slm__value assignment;                                                                            \
            SLM__IF_ARGS_VALID((*slm__to)[SLM__VIEWED_LANE(slm__to, slm__j)]) = slm__value;                   \
        }                                                                                                     \
    } while (0)

// Bind a part or a full array, as SLM__BIND_VIEWED does.
#define SLM__BIND_PART(name, part, role) SLM__APPLY(SLM__BIND_UNPACKED_PART, name, role, SLM__UNPACK_PART part)
#define SLM__BIND_UNPACKED_PART(name, role, array, rank, rows, columns, mark) \
    SLM__BIND_VIEWED(name, array, rank, role, rows, columns)
#define SLM__BIND_FULL(name, x, role) \
    SLM__BIND_VIEWED(name, x, 1, role, SLM__ONLY_ROW, SLM__PACK_VIEW(SLM__LANES(*name), 1, 0))

// Copies an operand into a new `slm__T name[slm__lanes]`, and declares its error set as name_term_errors.
#define SLM__BIND_TERM(name, x) SLM__IF_PART(x, SLM__BIND_PART_TERM, SLM__BIND_FULL_TERM)(name, x)
#define SLM__BIND_FULL_TERM(name, x)                                                                             \
    SLM__BIND_OPERAND(slm__T, name, slm__lanes, x)                                                               \
    enum {                                                                                                       \
        name##_term_errors =                                                                                     \
            SLM__ARG_ERRORS(name) |                                                                              \
            SLM__REQUIRE(!(SLM__IS_REAL(SLM__ARG(name)) & SLM__IS_INTEGER(name[0])), SLM__FRACTION_FOR_INTEGERS) \
    };
#define SLM__BIND_PART_TERM(name, part)                                               \
    SLM__BIND_PART(name##_source, part, SLM__SOURCE);                                 \
    slm__T name[slm__lanes];                                                          \
    enum { name##_term_errors = SLM__REQUIRE_VIEWED(name##_source, name) };           \
    SLM__FOR_LANES(slm__j, name)                                                      \
        name[slm__j] = SLM__CHOOSE(name##_term_errors || !name##_source_has_views, 0, \
                                   (*name##_source)[SLM__VIEWED_LANE(name##_source, slm__j)]);

#endif
