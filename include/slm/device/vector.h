// Vectors as private arrays: their element type and lane count, and the type traits that other headers use.
#ifndef SLM_DEVICE_VECTOR_H
#define SLM_DEVICE_VECTOR_H

#include "target.h"

// A half as 16 bits of storage. Unlike `half` it needs no extension; it has no arithmetic.
typedef struct {
    ushort bits;
} slm_half;

// The element type of a vector or a tile.
#define simd_type(v) SLM__VALUE_TYPE(SLM__LANE_0(v))

// The lane count of a vector, or the row count of a tile, as a constant.
#define simd_lanes(v) (SLM__LANES(v) + (int)SLM__ASSERTED(SLM__IS_ARRAY(v), SLM__VECTORS_ARE_ARRAYS))

// An unrolled loop with j over the lanes of v.
#define SIMD_FOR(j, v) SLM_UNROLLED_FOR(j, simd_lanes(v))

#define SLM__VECTORS_ARE_ARRAYS "slm: a vector must be an array such as float v[8], not a pointer or a native vector"

// Unchecked variants of simd_lanes and SIMD_FOR, for a v that is known to be an array.
#define SLM__LANES(v) ((int)(sizeof(v) / sizeof((v)[0])))
#define SLM__FOR_LANES(j, v) SLM_UNROLLED_FOR(j, SLM__LANES(v))

// The first lane of a vector or a tile.
#define SLM__LANE_0(v) (SLM__CHOOSE(SLM__IS_ARRAY((v)[0]), (v)[0], v)[0])

// Loops with r over the rows of a tile, and c over its columns.
#define SLM__FOR_ELEMENTS(r, c, tile) \
    SLM__FOR_LANES(r, tile)           \
        SLM__FOR_LANES(c, (tile)[0])

// The rvalue type of x: the comma operator drops qualifiers and the address space, and decays an array to a pointer.
#define SLM__VALUE_TYPE(x) __typeof__(((void)0, (x)))
#define SLM__SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)

// Results of __builtin_classify_type. Characters, enums and bool have classes 2 to 4. Arrays classify as pointers.
enum { SLM__INTEGER_CLASS = 1, SLM__POINTER_CLASS = 5, SLM__REAL_CLASS = 8, SLM__STRUCT_CLASS = 12 };

// Compile-time tests of x, which may have any type, and is not evaluated.
#define SLM__IS_A(T, x) SLM__SAME_TYPE(SLM__VALUE_TYPE(x), T)
#define SLM__IS_ARRAY(x) (!SLM__IS_A(__typeof__(x), x))
#define SLM__IS_CONST(x) SLM__SAME_TYPE(__typeof__(x) *, const __typeof__(x) *)
#define SLM__IS_INTEGER(x) \
    ((uint)(__builtin_classify_type(x) - SLM__INTEGER_CLASS) < SLM__POINTER_CLASS - SLM__INTEGER_CLASS)
#define SLM__IS_REAL(x) (__builtin_classify_type(x) == SLM__REAL_CLASS)
#define SLM__IS_POINTER(x) (__builtin_classify_type(x) == SLM__POINTER_CLASS)
#define SLM__IS_STRUCT(x) (__builtin_classify_type(x) == SLM__STRUCT_CLASS)
#define SLM__IS_HALF(x) (SLM__IS_A(slm_half, x) | (SLM__IS_REAL(x) & (sizeof(x) == 2)))

#define SLM__MIN(a, b) ((a) < (b) ? (a) : (b))
#define SLM__MAX(a, b) ((a) < (b) ? (b) : (a))

// Selects a or b by a constant condition. The result keeps its type and remains an lvalue. Both must compile.
#define SLM__CHOOSE(condition, a, b) __builtin_choose_expr(condition, a, b)

// A static assertion for use inside an expression. Its value is 0.
#define SLM__ASSERTED(condition, message)    \
    (0 * sizeof(struct {                     \
         _Static_assert(condition, message); \
         char slm__unused;                   \
     }))

// Declares `name` as a pointer to the array v, so that v is evaluated only once. v must not mention `name`.
#define SLM__BIND(name, v) __typeof__(v) *const name = &(v)

// The unsigned integer type of x's size. Data moves as bits, which preserves NaNs and allows vectors of slm_half.
#define SLM__BITS(x)                                 \
    __typeof__(SLM__CHOOSE(sizeof(x) == 1, (uchar)0, \
                           SLM__CHOOSE(sizeof(x) == 2, (ushort)0, SLM__CHOOSE(sizeof(x) == 4, 0U, 0UL))))

// Declares `name` as SLM__BITS(x), for type-punned access to elements like x. Cast each element's address separately:
// rusticl 22.3 uses a stride of 0 for a pointer that was cast from a struct pointer.
#define SLM__DECLARE_BITS(name, x) typedef SLM__BITS(x) __attribute__((__may_alias__)) name

// Sets a private `element` to zero. The cast lets the macro compile for a const element, in an unreachable branch.
#define SLM__CLEAR(element) (*(SLM__VALUE_TYPE(element) *)&(element) = (SLM__VALUE_TYPE(element)){0})

#endif
