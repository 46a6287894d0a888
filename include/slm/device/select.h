// Reading and writing the lanes of a vector or tile that views select. The destination may alias the source.
#ifndef SLM_DEVICE_SELECT_H
#define SLM_DEVICE_SELECT_H

#include "view.h"

// Reads a view.   src  a b c d e f,  SIMD_VIEW(3, 2, 1)   ->   dst  b d f
#define simd_select(dst, src, view) SLM__VIEWED(SLM__SELECT, dst, src, 1, SLM__ONLY_ROW, view, 0, 0)

// Writes a view.   dst  a b c d e f,  SIMD_VIEW(3, 2, 1),  src  x y z   ->   dst  a x c y e z
#define simd_assign(dst, view, src) SLM__VIEWED(SLM__ASSIGN, src, dst, 1, SLM__ONLY_ROW, view, 0, 0)

// Reads or writes the elements of a tile that both `rows` and `columns` select, in row-major order.
//   tile  a b c d      rows     SIMD_VIEW(2, 2, 0)      <->      b c
//         e f g h      columns  SIMD_VIEW(2, 1, 1)               j k
//         i j k l
#define simd_select_2d(dst, tile, rows, columns) SLM__VIEWED(SLM__SELECT, dst, tile, 2, rows, columns, 0, 0)
#define simd_assign_2d(tile, rows, columns, src) SLM__VIEWED(SLM__ASSIGN, src, tile, 2, rows, columns, 0, 0)

// The _at variants first shift the view by `by` lanes or rows, which may be negative. Out-of-range lanes read as zero
// and are not written.
//   src  a b c d e f,  SIMD_VIEW(3, 2, 0),  by 3   ->   dst  d f 0
#define simd_select_at(dst, src, view, by) SLM__VIEWED(SLM__SELECT_SHIFTED, dst, src, 1, SLM__ONLY_ROW, view, 0, by)
#define simd_assign_at(dst, view, by, src) SLM__VIEWED(SLM__ASSIGN_SHIFTED, src, dst, 1, SLM__ONLY_ROW, view, 0, by)
#define simd_select_2d_at(dst, tile, rows, columns, by_rows, by_columns) \
    SLM__VIEWED(SLM__SELECT_SHIFTED, dst, tile, 2, rows, columns, by_rows, by_columns)
#define simd_assign_2d_at(tile, rows, columns, by_rows, by_columns, src) \
    SLM__VIEWED(SLM__ASSIGN_SHIFTED, src, tile, 2, rows, columns, by_rows, by_columns)

// A vector is treated as a tile with one row.
#define SLM__ONLY_ROW SLM__PACK_VIEW(1, 1, 0)

// Checks and binds the user's arguments. ACTION then moves lanes between the vector `part` and `array`.
#define SLM__VIEWED(ACTION, part, array, rank, rows, columns, by_rows, by_columns)                               \
    do {                                                                                                         \
        enum { slm__assigns = ACTION >= SLM__ASSIGN };                                                           \
        SLM__BIND_VECTOR(slm__part, part, slm__assigns ? SLM__SOURCE : SLM__DESTINATION);                        \
        SLM__BIND_VIEWED(slm__array, array, rank, slm__assigns ? SLM__DESTINATION : SLM__SOURCE, rows, columns); \
        SLM__BIND_DISTANCE(slm__by_rows, by_rows);                                                               \
        SLM__BIND_DISTANCE(slm__by_columns, by_columns);                                                         \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__part) | SLM__REQUIRE_VIEWED(slm__array, *slm__part) |       \
                                SLM__ARG_ERRORS(slm__by_rows) | SLM__ARG_ERRORS(slm__by_columns));               \
        ACTION(*slm__part, slm__array, slm__by_rows, slm__by_columns);                                           \
    } while (0)

// Binds an array of rank `rank` as a vector, and binds its views. Also declares these constants:
//   name_height, name_width    the array's shape          name_lanes      the number of selected lanes
//   name_rows, name_columns    the views                  name_has_views  false if a view was already rejected
#define SLM__BIND_VIEWED(name, x, rank, role, rows, columns)                           \
    SLM__BIND_VECTOR(name, x, role);                                                   \
    SLM__BIND_VIEW(name##_rows, rows);                                                 \
    SLM__BIND_VIEW(name##_columns, columns);                                           \
    enum {                                                                             \
        name##_height = (rank) == 2 ? SLM__LANES(SLM__DECLVAL(name##_array)) : 1,      \
        name##_width = SLM__LANES(*name) / name##_height,                              \
        name##_lanes = SIMD_VIEW_LANES(name##_rows) * SIMD_VIEW_LANES(name##_columns), \
        name##_has_views = !((name##_rows | name##_columns) & SLM__INVALID_BIT),       \
        name##_has_rank = !SLM__REQUIRE_RANK(SLM__ARG(name), rank)                     \
    }

// The error set of an array that SLM__BIND_VIEWED bound, and of its views.
#define SLM__REQUIRE_VIEWS(name)                                                                                \
    (SLM__ARG_ERRORS(name) | SLM__REQUIRE(name##_has_rank, SLM__NOT_A_TILE) |                                   \
     SLM__REQUIRE(name##_lanes > 0, SLM__NOT_A_VIEW) |                                                          \
     SLM__REQUIRE(SLM__VIEW_END(name##_rows) <= name##_height && SLM__VIEW_END(name##_columns) <= name##_width, \
                  SLM__OUT_OF_RANGE))

// SLM__REQUIRE_VIEWS, plus the errors of moving the selected lanes from or to the vector v.
#define SLM__REQUIRE_VIEWED(name, v)                                                   \
    (!name##_has_views ? 0                                                             \
                       : SLM__REQUIRE_VIEWS(name) | SLM__REQUIRE_SAME_TYPE(v, *name) | \
                             SLM__REQUIRE(!name##_lanes || name##_lanes == SLM__LANES(v), SLM__UNEQUAL_LANES))

// The row, column and flat index in the array of selected lane j.
#define SLM__VIEWED_ROW(name, j) SLM__VIEW_LANE(name##_rows, (j) / SLM__VIEWED_COLUMNS(name))
#define SLM__VIEWED_COLUMN(name, j) SLM__VIEW_LANE(name##_columns, (j) % SLM__VIEWED_COLUMNS(name))
#define SLM__VIEWED_COLUMNS(name) (SIMD_VIEW_LANES(name##_columns) + !name##_lanes)
#define SLM__VIEWED_LANE(name, j) (SLM__VIEWED_ROW(name, j) * name##_width + SLM__VIEWED_COLUMN(name, j))

// Binds an integer as a long.
#define SLM__BIND_DISTANCE(name, x)                                                              \
    SLM__CHECK_ARG(name, x, SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(name)), SLM__NOT_A_DISTANCE)); \
    const long name __attribute__((__unused__)) = SLM__CHOOSE(SLM__ARG_ERRORS(name), 0, x)

// Without arguments, an action's name is a constant. With arguments it is a statement, for use after
// SLM__STATIC_ASSERT_ARGS.
enum { SLM__SELECT, SLM__SELECT_SHIFTED, SLM__ASSIGN, SLM__ASSIGN_SHIFTED };

#define SLM__SELECT(part, array, by_rows, by_columns) \
    SLM__REARRANGE(part, *array, slm__j, SLM__VIEWED_LANE(array, slm__j))

#define SLM__ASSIGN(part, array, by_rows, by_columns)                      \
    SLM__BIND_OPERAND(simd_type(*array), slm__new, SLM__LANES(part), part) \
    SLM__FOR_LANES(slm__j, slm__new)                                       \
    SLM__IF_ARGS_VALID((*array)[SLM__VIEWED_LANE(array, slm__j)]) = SLM__IF_ARGS_VALID(slm__new[slm__j])

#define SLM__SELECT_SHIFTED(part, array, by_rows, by_columns)                                              \
    SLM__DECLARE_SHIFT(array, by_rows, by_columns);                                                        \
    SLM__DECLARE_BITS(slm__word, (*array)[0]);                                                             \
    slm__word slm__ring[SLM__LANES(*array)];                                                               \
    SLM__FOR_LANES(slm__j, slm__ring)                                                                      \
        slm__ring[slm__j] = *(slm__word *)&(*array)[slm__j];                                               \
    SLM__ROTATE(slm__word, slm__ring, slm__down *array##_width + slm__right)                               \
    SLM__FOR_LANES(slm__j, part) {                                                                         \
        const slm__word slm__lane = slm__ring[SLM__VIEWED_LANE(array, slm__j)];                            \
        const bool slm__inside = ((uint)(SLM__VIEWED_ROW(array, slm__j) + slm__down) < array##_height) &   \
                                 ((uint)(SLM__VIEWED_COLUMN(array, slm__j) + slm__right) < array##_width); \
        *(slm__word *)&(part)[slm__j] = slm__inside ? slm__lane : 0;                                       \
    }

#define SLM__ASSIGN_SHIFTED(part, array, by_rows, by_columns)                                           \
    SLM__DECLARE_SHIFT(array, by_rows, by_columns);                                                     \
    SLM__DECLARE_BITS(slm__word, (*array)[0]);                                                          \
    slm__word slm__ring[SLM__LANES(*array)] = {0};                                                      \
    SLM__FOR_LANES(slm__j, part)                                                                        \
        slm__ring[SLM__VIEWED_LANE(array, slm__j)] = *(slm__word *)&(part)[slm__j];                     \
    SLM__ROTATE(slm__word, slm__ring, -(slm__down * array##_width + slm__right))                        \
    SLM__FOR_LANES(slm__j, slm__ring) {                                                                 \
        const slm__word slm__current = *(slm__word *)&(*array)[slm__j], slm__new = slm__ring[slm__j];   \
        const bool slm__selected = SLM__VIEW_HAS(array##_rows, slm__j / array##_width - slm__down) &    \
                                   SLM__VIEW_HAS(array##_columns, slm__j % array##_width - slm__right); \
        *(slm__word *)&(*array)[slm__j] = slm__selected ? slm__new : slm__current;                      \
    }

// Declares `by_rows` and `by_columns` as ints, clamped to the extent of `array`, which does not change the result.
#define SLM__DECLARE_SHIFT(array, by_rows, by_columns)                                      \
    const int slm__down = (int)clamp(by_rows, -(long)array##_height, (long)array##_height); \
    const int slm__right = (int)clamp(by_columns, -(long)array##_width, (long)array##_width)

// Whether `view` selects `lane`.
#define SLM__VIEW_HAS(view, lane)                                                                     \
    (((uint)((lane) - SIMD_VIEW_START(view)) < (uint)(SLM__VIEW_END(view) - SIMD_VIEW_START(view))) & \
     ((uint)((lane) - SIMD_VIEW_START(view)) % (SIMD_VIEW_STRIDE(view) + !SIMD_VIEW_STRIDE(view)) == 0))

// Rotates v so that lane j receives lane j + by; |by| must be below the lane count. On a GPU, a run-time index would
// spill v to scratch memory, so this is a barrel shifter with one stage of selects per bit of the distance. The highest
// bit is first, so that later stages need fewer lanes.
#define SLM__ROTATE(T, v, by)                                                                                      \
    const int slm__by = (by);                                                                                      \
    const uint slm__forward = slm__by < 0 ? slm__by + SLM__LANES(v) : slm__by;                                     \
    enum { slm__rounds = 31 - __builtin_clz(2 * SLM__LANES(v) - 1) };                                              \
    SLM_UNROLLED_FOR(slm__round, slm__rounds) {                                                                    \
        const int slm__step = (1 << slm__rounds >> 1) >> slm__round;                                               \
        T slm__before[SLM__LANES(v)];                                                                              \
        SLM__FOR_LANES(slm__j, v)                                                                                  \
            slm__before[slm__j] = v[slm__j];                                                                       \
        SLM__FOR_LANES(slm__j, v) {                                                                                \
            const T slm__near = slm__before[slm__j], slm__far = slm__before[(slm__j + slm__step) % SLM__LANES(v)]; \
            v[slm__j] = slm__forward & slm__step ? slm__far : slm__near;                                           \
        }                                                                                                          \
    }

#endif
