// Argument binding. Each SLM__BIND_ macro evaluates one argument once, and declares the variable `name`, which holds
// its value, and the constant SLM__ARG_ERRORS(name), its set of errors (see static_checks.h). An invalid argument is
// replaced by a valid placeholder, so that the rest of the operation still compiles and SLM__STATIC_ASSERT_ARGS emits
// the only error.
//
//   SLM__BIND_VECTOR(slm__v, v, SLM__DESTINATION);
//   SLM__BIND_OFFSET(slm__offset, offset);
//   SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__offset) | SLM__REQUIRE_SCALARS(*slm__v));
//
// An argument must not mention `name`, so nested macros must use disjoint variable names.
#ifndef SLM_DEVICE_ARGUMENTS_H
#define SLM_DEVICE_ARGUMENTS_H

#include "static_checks.h"

enum { SLM__SOURCE, SLM__DESTINATION };

// Declares the type of the argument x, for SLM__ARG, and then the constant `errors`, which may use SLM__ARG.
#define SLM__CHECK_ARG(name, x, errors) \
    typedef __typeof__(x) name##_type;  \
    enum { SLM__ARG_ERRORS(name) = (errors) }
#define SLM__ARG_ERRORS(name) name##_errors
#define SLM__ARG(name) SLM__DECLVAL(name##_type)

// An unevaluated lvalue of type T. The address is 1 because Clang warns about a null pointer.
#define SLM__DECLVAL(T) (*(T *)1)

// The pointee or first element of x, or a dummy uint if x is neither a pointer nor an array.
#define SLM__DEREF(x) (*SLM__CHOOSE(SLM__IS_POINTER(x), x, (uint *)1))

// A variant of SLM__LANE_0 that also compiles if x is not an array.
#define SLM__SAFE_LANE_0(x) SLM__LANE_0(SLM__CHOOSE(SLM__IS_ARRAY(x), x, (uint *)1))

// Like SLM__DEREF, but also a dummy uint for void, which has no value and no alignment.
#define SLM__POINTEE(x) SLM__CHOOSE(SLM__SAME_TYPE(__typeof__(SLM__DEREF(x)), void), SLM__DECLVAL(uint), SLM__DEREF(x))

// Whether x points to a non-void type in the address space `space`.
#define SLM__POINTS_INTO(space, x) \
    SLM__SAME_TYPE(const volatile __typeof__(SLM__DEREF(x)) *, space const volatile SLM__VALUE_TYPE(SLM__POINTEE(x)) *)

// Whether the value x may be assigned to a T.
#define SLM__CONVERTS_TO(T, x) \
    (SLM__IS_A(T, x) | ((SLM__IS_INTEGER(x) | SLM__IS_REAL(x)) & !SLM__IS_STRUCT(SLM__DECLVAL(T))))

// Evaluates to x if x is a compile-time constant, and else to `otherwise`.
#define SLM__CONSTANT_OR(x, otherwise) SLM__CHOOSE(__builtin_constant_p(x), x, otherwise)

// For use after SLM__STATIC_ASSERT_ARGS: x, or a dummy uint if the arguments were rejected.
#define SLM__IF_ARGS_VALID(x) SLM__CHOOSE(slm__errors, SLM__DECLVAL(uint), x)

// Declares `name` with the value and type of x, or of `placeholder` if `errors` is not empty.
#define SLM__BIND_ARG(name, x, errors, placeholder)                                               \
    SLM__CHECK_ARG(name, x, errors);                                                              \
    const SLM__VALUE_TYPE(SLM__CHOOSE(SLM__ARG_ERRORS(name), placeholder, SLM__ARG(name))) name = \
        SLM__CHOOSE(SLM__ARG_ERRORS(name), placeholder, x)

#define SLM__BIND_OF_TYPE(T, name, x, otherwise) \
    SLM__BIND_ARG(name, x, SLM__REQUIRE(SLM__IS_A(T, SLM__ARG(name)), otherwise), SLM__DECLVAL(T))
#define SLM__BIND_REGION(name, x) SLM__BIND_OF_TYPE(slm_t, name, x, SLM__NOT_A_REGION)
#define SLM__BIND_OFFSET(name, x) \
    SLM__BIND_ARG(name, x, SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(name)), SLM__NOT_AN_OFFSET), 0)

// Binds a mask as a ulong.
#define SLM__BIND_MASK(name, x)                                                              \
    SLM__CHECK_ARG(name, x, SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(name)), SLM__NOT_A_MASK)); \
    const ulong name = SLM__CHOOSE(SLM__ARG_ERRORS(name), 0, x)

// Binds a pointer to global memory or, if `role` is SLM__SOURCE rather than SLM__DESTINATION, to constant memory.
#define SLM__BIND_POINTER(name, x, role) \
    SLM__BIND_ARG(name, x, SLM__REQUIRE_POINTER(SLM__ARG(name), role), (global uint *)0)
#define SLM__REQUIRE_POINTER(x, role)                                     \
    (SLM__POINTS_INTO(constant, x)                                        \
         ? SLM__REQUIRE((role) == SLM__SOURCE, SLM__CONSTANT_DESTINATION) \
         : SLM__REQUIRE(SLM__POINTS_INTO(global, x), SLM__NOT_GLOBAL) | SLM__REQUIRE_WRITABLE(SLM__DEREF(x), role))
#define SLM__REQUIRE_WRITABLE(x, role) SLM__REQUIRE((role) == SLM__SOURCE || !SLM__IS_CONST(x), SLM__CONST_DESTINATION)

// Binds a scalar, converted to T.
#define SLM__BIND_SCALAR(T, name, x)                                                               \
    SLM__CHECK_ARG(name, x, SLM__REQUIRE(SLM__CONVERTS_TO(T, SLM__ARG(name)), SLM__NOT_A_SCALAR)); \
    const T name = SLM__CHOOSE(SLM__ARG_ERRORS(name), SLM__DECLVAL(T), x)

// Binds a pointer to the array x. With `rank` 2, x must be a tile. With `rank` 1, x is a vector, or a tile that is
// flattened in row-major order.
#define SLM__BIND_ARRAY(name, x, rank, role)                                                                        \
    SLM__CHECK_ARG(name, x, SLM__REQUIRE_RANK(SLM__ARG(name), rank) | SLM__REQUIRE_WRITABLE(SLM__ARG(name), role)); \
    typedef __typeof__(SLM__ARRAY_OR_DUMMY(name, SLM__ARG(name), rank)) name##_array;                               \
    typedef __typeof__(SLM__CHOOSE((rank) == 1, SLM__LANE_0(SLM__DECLVAL(name##_array)),                            \
                                   SLM__DECLVAL(name##_array)[0])) name##_entry;                                    \
    typedef name##_entry name##_bound[sizeof(name##_array) / sizeof(name##_entry)];                                 \
    name##_bound *const name = (name##_bound *)&SLM__ARRAY_OR_DUMMY(name, x, rank)
#define SLM__REQUIRE_RANK(x, rank)                                                                       \
    ((rank) == 1 ? SLM__REQUIRE(SLM__IS_ARRAY(x), SLM__NOT_A_VECTOR) |                                   \
                       SLM__REQUIRE(!SLM__IS_ARRAY(SLM__DEREF(SLM__DEREF(x))), SLM__TOO_MANY_DIMENSIONS) \
                 : SLM__REQUIRE(SLM__IS_ARRAY(x) & SLM__IS_ARRAY(SLM__DEREF(x)), SLM__NOT_A_TILE))
#define SLM__ARRAY_OR_DUMMY(name, x, rank) \
    SLM__CHOOSE(SLM__ARG_ERRORS(name),     \
                SLM__CHOOSE((rank) == 1, SLM__DECLVAL(slm__dummy_tile)[0], SLM__DECLVAL(slm__dummy_tile)), x)
typedef uint slm__dummy_tile[1][1];

#define SLM__BIND_VECTOR(name, x, role) SLM__BIND_ARRAY(name, x, 1, role)
#define SLM__BIND_TILE(name, x, role) SLM__BIND_ARRAY(name, x, 2, role)

// Binds dst and src, of equal rank, as `to` and `from`. Rejects the call if either is invalid or `errors` is not empty.
#define SLM__BIND_PAIR(to, from, dst, src, rank, errors) \
    SLM__BIND_ARRAY(to, dst, rank, SLM__DESTINATION);    \
    SLM__BIND_ARRAY(from, src, rank, SLM__SOURCE);       \
    SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(to) | SLM__ARG_ERRORS(from) | (errors))

// Copies x into a new `T name[lanes]`. x is a vector or tile with `lanes` lanes, or a scalar to broadcast.
#define SLM__BIND_OPERAND(T, name, lanes, x)                                                                     \
    SLM__CHECK_ARG(name, x, SLM__REQUIRE_OPERAND(T, lanes, SLM__ARG(name)));                                     \
    T name[lanes];                                                                                               \
    {                                                                                                            \
        enum { slm__is_array = !SLM__ARG_ERRORS(name) && SLM__IS_ARRAY(SLM__ARG(name)) };                        \
        const SLM__VALUE_TYPE(SLM__CHOOSE(SLM__ARG_ERRORS(name), SLM__DECLVAL(T), SLM__ARG(name))) slm__arg =    \
            SLM__CHOOSE(SLM__ARG_ERRORS(name), SLM__DECLVAL(T), x);                                              \
        typedef __typeof__(SLM__LANE_0(SLM__CHOOSE(slm__is_array, slm__arg, &slm__arg))) slm__arg_lanes[lanes];  \
        SLM__FOR_LANES(slm__lane, name)                                                                          \
            name[slm__lane] =                                                                                    \
                (*(slm__arg_lanes *)SLM__CHOOSE(slm__is_array, slm__arg, &slm__arg))[slm__is_array * slm__lane]; \
    }
#define SLM__REQUIRE_OPERAND(T, lanes, x)                                                      \
    (!SLM__IS_ARRAY(x) ? SLM__REQUIRE(SLM__CONVERTS_TO(T, x), SLM__NOT_AN_OPERAND)             \
                       : SLM__REQUIRE(SLM__IS_A(T, SLM__SAFE_LANE_0(x)), SLM__UNEQUAL_TYPES) | \
                             SLM__REQUIRE(sizeof(x) == (lanes) * sizeof(T), SLM__UNEQUAL_LANES))

#endif
