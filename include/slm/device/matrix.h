// Matrix tiles. A tile is a `T tile[ROWS][COLS]` in one work-item's private memory.
#ifndef SLM_DEVICE_MATRIX_H
#define SLM_DEVICE_MATRIX_H

#include "block2d.h"
#include "half.h"
#include "simd.h"

// Loads or stores a tile of a row-major matrix in SLM whose rows are `leading` elements apart.
#define slm_tile_load(tile, slm, offset, leading) \
    SLM__LOCAL_2D(SLM__ROW_MAJOR, SLM__LOAD, tile, slm, offset, leading, true)
#define slm_tile_store(slm, offset, leading, tile) \
    SLM__LOCAL_2D(SLM__ROW_MAJOR, SLM__STORE, tile, slm, offset, leading, true)

#define simd_tile_fill(tile, x) simd_fill(tile, x)

// c[M][N] += a[M][K] * b[K][N], in float, in ascending order of k. a and b hold float, slm_half or half; c holds float.
#define simd_tile_mad(c, a, b)                                                                \
    do {                                                                                      \
        SLM__BIND_TILE(slm__sums, c, SLM__DESTINATION);                                       \
        SLM__BIND_TILE(slm__left, a, SLM__SOURCE);                                            \
        SLM__BIND_TILE(slm__right, b, SLM__SOURCE);                                           \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__sums) | SLM__ARG_ERRORS(slm__left) |     \
                                SLM__ARG_ERRORS(slm__right) |                                 \
                                SLM__REQUIRE_PRODUCT(*slm__sums, *slm__left, *slm__right));   \
        SLM__AS_FLOAT_TILE(slm__a, *slm__left)                                                \
        SLM__AS_FLOAT_TILE(slm__b, *slm__right)                                               \
        SLM__FOR_LANES(slm__k, slm__b)                                                        \
            SLM__FOR_LANES(slm__m, slm__a)                                                    \
                SLM__ADD_SCALED((*slm__sums)[slm__m], slm__a[slm__m][slm__k], slm__b[slm__k]) \
    } while (0)

#define SLM__IS_FACTOR(x) (SLM__IS_A(float, x) | SLM__IS_HALF(x))
#define SLM__REQUIRE_PRODUCT(c, a, b)                                                      \
    (SLM__REQUIRE(SLM__LANES(a) == SLM__LANES(c) && SLM__LANES((a)[0]) == SLM__LANES(b) && \
                      SLM__LANES((b)[0]) == SLM__LANES((c)[0]),                            \
                  SLM__BAD_PRODUCT) |                                                      \
     SLM__REQUIRE(SLM__IS_A(float, (c)[0][0]), SLM__BAD_ACCUMULATOR) |                     \
     SLM__REQUIRE(SLM__IS_FACTOR((a)[0][0]) & SLM__IS_FACTOR((b)[0][0]), SLM__BAD_FACTORS))

// After SLM__STATIC_ASSERT_ARGS: declares `name` as a copy of the tile, in float.
#define SLM__AS_FLOAT_TILE(name, tile)                                                  \
    float name[SLM__LANES(tile)][SLM__LANES((tile)[0])];                                \
    SLM__FOR_LANES(slm__r, name) {                                                      \
        if (SLM__IS_HALF((tile)[0][0]))                                                 \
            SLM__CONVERT_HALVES(name[slm__r], (tile)[slm__r], SLM__WIDEN, SLM__WIDEN_8) \
        else                                                                            \
            SLM__FOR_LANES(slm__c, name[0])                                             \
                name[slm__r][slm__c] = *(const float *)&(tile)[slm__r][slm__c];         \
    }

// After SLM__STATIC_ASSERT_ARGS: row += scale * other, with native vectors on devices that have vector arithmetic.
#define SLM__ADD_SCALED(row, scale, other)                                                             \
    {                                                                                                  \
        enum {                                                                                         \
            slm__width = SLM_VECTOR_BYTES / sizeof(float),                                             \
            slm__segments = SLM_GROUP_ON_ONE_CORE * SLM__LANES(row) / slm__width                       \
        };                                                                                             \
        typedef float slm__segment __attribute__((__ext_vector_type__(slm__width)));                   \
        typedef slm__segment __attribute__((__may_alias__, __aligned__(sizeof(float)))) slm__in_lanes; \
        SLM_UNROLLED_FOR(slm__n, slm__segments)                                                        \
            *(slm__in_lanes *)&(row)[slm__n * slm__width] +=                                           \
                (scale) * *(slm__in_lanes *)&(other)[slm__n * slm__width];                             \
        SLM__FOR_LANES(slm__n, row)                                                                    \
            if (slm__n >= slm__segments * slm__width)                                                  \
                SLM__IF_ARGS_VALID((row)[slm__n]) += (scale) * (other)[slm__n];                        \
    }

#endif
