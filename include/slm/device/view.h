// Views, and permutations of lanes within and between vectors. All indices are constants, so these compile to register
// shuffles. The destination may alias the source.
#ifndef SLM_DEVICE_VIEW_H
#define SLM_DEVICE_VIEW_H

#include "arguments.h"

// A view is a constant that selects `lanes` lanes of a vector: start, start + stride, and so on.
#define SIMD_VIEW(lanes, stride, start)                                                                             \
    SLM__VALIDATE_VIEW(                                                                                             \
        SLM__PACK_VIEW(lanes, stride, start),                                                                       \
        SLM__REQUIRE(                                                                                               \
            SLM__CONSTANT_OR((lanes) > 0 && ((ulong)(lanes) | (ulong)(stride) | (ulong)(start)) >> 20 == 0, false), \
            SLM__BAD_VIEW))
#define SIMD_VIEW_LANES(view) ((int)((ulong)(view) >> 40 & 0xFFFFF))
#define SIMD_VIEW_STRIDE(view) ((int)((view) >> 20 & 0xFFFFF))
#define SIMD_VIEW_START(view) ((int)((view) & 0xFFFFF))

// Composes two views. If `outer` selects lanes 1 3 5 7 and `inner` selects 1 2, the result selects 3 5.
#define SIMD_SUBVIEW(outer, inner)                                                                               \
    SLM__VALIDATE_VIEW(SLM__PACK_VIEW(SIMD_VIEW_LANES(inner), SIMD_VIEW_STRIDE(outer) * SIMD_VIEW_STRIDE(inner), \
                                      SLM__VIEW_LANE(outer, SIMD_VIEW_START(inner))),                            \
                       SLM__REQUIRE(SLM__VIEW_END(inner) <= SIMD_VIEW_LANES(outer), SLM__OUT_OF_RANGE))

// The inverse of SIMD_SUBVIEW: SIMD_VIEW_WITHIN(outer, SIMD_SUBVIEW(outer, inner)) is inner.
#define SIMD_VIEW_WITHIN(outer, view)                                                                              \
    (SLM__PACK_VIEW(SIMD_VIEW_LANES(view), SIMD_VIEW_STRIDE(view) / SIMD_VIEW_STRIDE(outer),                       \
                    (SIMD_VIEW_START(view) - SIMD_VIEW_START(outer)) / SIMD_VIEW_STRIDE(outer)) |                  \
     SLM__REJECT(SLM__REQUIRE(SIMD_VIEW_START(view) >= SIMD_VIEW_START(outer) &&                                   \
                                  SLM__VIEW_END(view) <= SLM__VIEW_END(outer) &&                                   \
                                  SIMD_VIEW_STRIDE(view) % SIMD_VIEW_STRIDE(outer) == 0 &&                         \
                                  (SIMD_VIEW_START(view) - SIMD_VIEW_START(outer)) % SIMD_VIEW_STRIDE(outer) == 0, \
                              SLM__OUT_OF_RANGE)))

// Fills dst with copies of a view, advancing it by `step` lanes per copy.
//   src  a b c d,  SIMD_VIEW(2, 1, 0),  step 1   ->   dst  a b b c c d
#define simd_replicate(dst, src, view, step)                                                      \
    do {                                                                                          \
        SLM__BIND_VIEW(slm__view, view);                                                          \
        enum { slm__width = SIMD_VIEW_LANES(slm__view), slm__step = SLM__CONSTANT_OR(step, -1) }; \
        SLM__BIND_PAIR(slm__to, slm__from, dst, src, 1,                                           \
                       SLM__REQUIRE_COPIES(*slm__to, *slm__from, slm__view, slm__step));          \
        SLM__REARRANGE(*slm__to, *slm__from, slm__j,                                              \
                       SIMD_VIEW_START(slm__view) + slm__j / slm__width * slm__step +             \
                           slm__j % slm__width * SIMD_VIEW_STRIDE(slm__view));                    \
    } while (0)

// Sets lane j of dst to lane FROM(j) of src, where FROM is a macro or a function. Indices wrap at src's lane count.
//   src  a b c d,  FROM(j) = 3 - j   ->   dst  d c b a
#define simd_permute(dst, src, FROM)                                                                   \
    do {                                                                                               \
        SLM__BIND_PAIR(slm__to, slm__from, dst, src, 1, SLM__REQUIRE_SAME_TYPE(*slm__to, *slm__from)); \
        SLM__REARRANGE(*slm__to, *slm__from, slm__j, (uint)(FROM(slm__j)) % SLM__LANES(*slm__from));   \
    } while (0)

// Transposes `T src[R][C]` into `T dst[C][R]`.
#define simd_transpose(dst, src)                                                                                  \
    do {                                                                                                          \
        SLM__BIND_PAIR(slm__to, slm__from, dst, src, 2,                                                           \
                       SLM__REQUIRE_SAME_TYPE(**slm__to, **slm__from) |                                           \
                           SLM__REQUIRE(SLM__LANES(*slm__to) == SLM__LANES(**slm__from) &&                        \
                                            SLM__LANES(**slm__to) == SLM__LANES(*slm__from),                      \
                                        SLM__BAD_TRANSPOSE));                                                     \
        simd_type(**slm__from) slm__transposed[SLM__LANES(**slm__from)][SLM__LANES(*slm__from)];                  \
        SLM__FOR_ELEMENTS(slm__r, slm__c, slm__transposed)                                                        \
            slm__transposed[slm__r][slm__c] = (*slm__from)[slm__c][slm__r];                                       \
        SLM__FOR_ELEMENTS(slm__r, slm__c, slm__transposed)                                                        \
            SLM__IF_ARGS_VALID((*slm__to)[slm__r][slm__c]) = SLM__IF_ARGS_VALID(slm__transposed[slm__r][slm__c]); \
    } while (0)

#define SLM__PACK_VIEW(lanes, stride, start) ((ulong)(lanes) << 40 | (ulong)(stride) << 20 | (ulong)(start))
#define SLM__VIEW_LANE(view, j) (SIMD_VIEW_START(view) + (j) * SIMD_VIEW_STRIDE(view))
#define SLM__VIEW_END(view) (SLM__VIEW_LANE(view, SIMD_VIEW_LANES(view) - 1) + 1)

// The top bit marks an invalid view, and suppresses a second error in the operation that receives the view.
#define SLM__INVALID_BIT (1UL << 63)
#define SLM__INVALID_VIEW (SLM__INVALID_BIT | 1UL << 40)
#define SLM__VALIDATE_VIEW(view, errors) (SLM__CHOOSE(errors, SLM__INVALID_VIEW, view) | SLM__REJECT(errors))

// Declares the constant `name`. Clang lets an enum be as wide as a ulong.
#define SLM__BIND_VIEW(name, view) enum { name = (view) }

// Requires that dst's lane count is a multiple of the view's lane count, and that the last copy is within src.
#define SLM__REQUIRE_COPIES(dst, src, view, step)                                                                      \
    (view == SLM__INVALID_VIEW                                                                                         \
         ? 0                                                                                                           \
         : SLM__REQUIRE_SAME_TYPE(dst, src) |                                                                          \
               SLM__REQUIRE(SLM__LANES(dst) % SIMD_VIEW_LANES(view) == 0, SLM__PART_OF_A_COPY) |                       \
               SLM__REQUIRE(step >= 0 && SLM__VIEW_END(view) + (SLM__LANES(dst) / SIMD_VIEW_LANES(view) - 1) * step <= \
                                             SLM__LANES(src),                                                          \
                            SLM__OUT_OF_RANGE))

// After SLM__STATIC_ASSERT_ARGS: sets each lane j of dst to lane `index` of src. All reads precede all writes.
#if SLM_SHUFFLES_ONLY_VECTORS
#define SLM__REARRANGE(dst, src, j, index)                                                 \
    do {                                                                                   \
        SLM__DECLARE_BITS(slm__Bits, (src)[0]);                                            \
        _Static_assert(slm__errors || !SLM__REJECT(SLM__REQUIRE_SCALARS(src)), "");        \
        enum { slm__segment = SLM_VECTOR_BYTES / sizeof(slm__Bits) };                      \
        typedef slm__Bits slm__Segment __attribute__((__ext_vector_type__(slm__segment))); \
        slm__Segment slm__before[(SLM__LANES(src) - 1) / slm__segment + 1] = {0};          \
        slm__Segment slm__after[(SLM__LANES(dst) - 1) / slm__segment + 1] = {0};           \
        __builtin_memcpy(slm__before, &(src), sizeof(src));                                \
        SLM__FOR_LANES(j, dst) {                                                           \
            const uint slm__lane = (index);                                                \
            slm__after[j / slm__segment][j % slm__segment] =                               \
                slm__before[slm__lane / slm__segment][slm__lane % slm__segment];           \
        }                                                                                  \
        __builtin_memcpy(&(dst), slm__after, sizeof(dst));                                 \
    } while (0)
#else
#define SLM__REARRANGE(dst, src, j, index)                                     \
    do {                                                                       \
        simd_type(src) slm__result[SLM__LANES(dst)];                           \
        SLM__FOR_LANES(j, dst)                                                 \
            slm__result[j] = (src)[index];                                     \
        SLM__FOR_LANES(j, dst)                                                 \
            SLM__IF_ARGS_VALID((dst)[j]) = SLM__IF_ARGS_VALID(slm__result[j]); \
    } while (0)
#endif

#endif
