// Gather and scatter: each lane has a byte offset, aligned to the element, into SLM (slm_) or from a global pointer
// (simd_). A gather's pointer may also be constant.
//
// Where lanes of a scatter overlap, the highest enabled lane is stored last. A masked-off lane accesses no memory, so
// its offset may be invalid, and keeps its value. Another work-item's writes are visible only after slm_barrier().
#ifndef SLM_DEVICE_GATHER_H
#define SLM_DEVICE_GATHER_H

#include "block.h"

// One element per lane. With 3 work-items, 2 lanes and the offsets of elements work-item, work-item + 3:
//   SLM  a b c d e f   <->   item 0: a d   item 1: b e   item 2: c f
#define slm_gather(v, slm, offsets) SLM__IN_SLM(SLM__ONE, SLM__LOAD, v, slm, offsets, 0, false, 0)
#define slm_scatter(slm, offsets, v) SLM__IN_SLM(SLM__ONE, SLM__STORE, v, slm, offsets, 0, false, 0)
#define slm_gather_masked(v, slm, offsets, mask) SLM__IN_SLM(SLM__ONE, SLM__LOAD, v, slm, offsets, 0, true, mask)
#define slm_scatter_masked(slm, offsets, v, mask) SLM__IN_SLM(SLM__ONE, SLM__STORE, v, slm, offsets, 0, true, mask)

#define simd_gather(v, pointer, offsets) SLM__IN_GLOBAL(SLM__ONE, SLM__LOAD, v, pointer, offsets, 0, false, 0)
#define simd_scatter(pointer, offsets, v) SLM__IN_GLOBAL(SLM__ONE, SLM__STORE, v, pointer, offsets, 0, false, 0)
#define simd_gather_masked(v, pointer, offsets, mask) \
    SLM__IN_GLOBAL(SLM__ONE, SLM__LOAD, v, pointer, offsets, 0, true, mask)
#define simd_scatter_masked(pointer, offsets, v, mask) \
    SLM__IN_GLOBAL(SLM__ONE, SLM__STORE, v, pointer, offsets, 0, true, mask)

// VS consecutive elements per lane, in `T vv[VS][N]`. With VS = 2 and the offsets of elements 0, 4:
//   memory  a b c d e f   <->   vv[0]: a e   vv[1]: b f
#define slm_gather_vs(vv, slm, offsets) SLM__IN_SLM(SLM__COLUMN, SLM__LOAD, vv, slm, offsets, 0, false, 0)
#define slm_scatter_vs(slm, offsets, vv) SLM__IN_SLM(SLM__COLUMN, SLM__STORE, vv, slm, offsets, 0, false, 0)
#define slm_gather_vs_masked(vv, slm, offsets, mask) \
    SLM__IN_SLM(SLM__COLUMN, SLM__LOAD, vv, slm, offsets, 0, true, mask)
#define slm_scatter_vs_masked(slm, offsets, vv, mask) \
    SLM__IN_SLM(SLM__COLUMN, SLM__STORE, vv, slm, offsets, 0, true, mask)

#define simd_gather_vs(vv, pointer, offsets) SLM__IN_GLOBAL(SLM__COLUMN, SLM__LOAD, vv, pointer, offsets, 0, false, 0)
#define simd_scatter_vs(pointer, offsets, vv) SLM__IN_GLOBAL(SLM__COLUMN, SLM__STORE, vv, pointer, offsets, 0, false, 0)
#define simd_gather_vs_masked(vv, pointer, offsets, mask) \
    SLM__IN_GLOBAL(SLM__COLUMN, SLM__LOAD, vv, pointer, offsets, 0, true, mask)
#define simd_scatter_vs_masked(pointer, offsets, vv, mask) \
    SLM__IN_GLOBAL(SLM__COLUMN, SLM__STORE, vv, pointer, offsets, 0, true, mask)

// Selected channels of one 4 x 4-byte pixel per lane; vv has a row per channel. With SLM_R | SLM_B and two pixels:
//   memory  r0 g0 b0 a0 r1 g1 b1 a1   <->   vv[0]: r0 r1   vv[1]: b0 b1
enum { SLM_R = 1, SLM_G = 2, SLM_B = 4, SLM_A = 8, SLM_RGBA = 15 };
#define slm_gather_rgba(vv, slm, offsets, channels) \
    SLM__IN_SLM(SLM__PIXEL, SLM__LOAD, vv, slm, offsets, channels, false, 0)
#define slm_scatter_rgba(slm, offsets, vv, channels) \
    SLM__IN_SLM(SLM__PIXEL, SLM__STORE, vv, slm, offsets, channels, false, 0)
#define slm_gather_rgba_masked(vv, slm, offsets, channels, mask) \
    SLM__IN_SLM(SLM__PIXEL, SLM__LOAD, vv, slm, offsets, channels, true, mask)
#define slm_scatter_rgba_masked(slm, offsets, vv, channels, mask) \
    SLM__IN_SLM(SLM__PIXEL, SLM__STORE, vv, slm, offsets, channels, true, mask)

#define simd_gather_rgba(vv, pointer, offsets, channels) \
    SLM__IN_GLOBAL(SLM__PIXEL, SLM__LOAD, vv, pointer, offsets, channels, false, 0)
#define simd_scatter_rgba(pointer, offsets, vv, channels) \
    SLM__IN_GLOBAL(SLM__PIXEL, SLM__STORE, vv, pointer, offsets, channels, false, 0)
#define simd_gather_rgba_masked(vv, pointer, offsets, channels, mask) \
    SLM__IN_GLOBAL(SLM__PIXEL, SLM__LOAD, vv, pointer, offsets, channels, true, mask)
#define simd_scatter_rgba_masked(pointer, offsets, vv, channels, mask) \
    SLM__IN_GLOBAL(SLM__PIXEL, SLM__STORE, vv, pointer, offsets, channels, true, mask)

// SLM__IN_SLM and its global variant check and bind the arguments. `mask` is ignored unless `masked` is true.
#define SLM__IN_SLM(SHAPE, MOVE, v, slm, offsets, channels, masked, mask)                                           \
    do {                                                                                                            \
        SLM__BIND_ARRAY(slm__v, v, SLM__GET_RANK(SHAPE), SLM__LANES_ROLE(MOVE));                                    \
        SLM__BIND_REGION(slm__slm, slm);                                                                            \
        SLM__BIND_VECTOR(slm__offsets, offsets, SLM__SOURCE);                                                       \
        SLM__BIND_MASK(slm__mask, mask);                                                                            \
        enum { slm__channels = SLM__CONSTANT_OR(channels, 0) };                                                     \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__slm) | SLM__ARG_ERRORS(slm__v) |                               \
                                SLM__REQUIRE_LANES(SLM__GET_ROW(SHAPE, *slm__v), slm__offsets, masked, slm__mask) | \
                                SLM__REQUIRE_PIXELS(SHAPE, *slm__v, slm__channels));                                \
        SLM__MOVE_REGION_LANES(SHAPE, MOVE, *slm__v, slm__slm, *slm__offsets, slm__channels, masked, slm__mask);    \
    } while (0)

#define SLM__IN_GLOBAL(SHAPE, MOVE, v, pointer, offsets, channels, masked, mask)                                    \
    do {                                                                                                            \
        SLM__BIND_ARRAY(slm__v, v, SLM__GET_RANK(SHAPE), SLM__LANES_ROLE(MOVE));                                    \
        SLM__BIND_BUFFER(pointer, MOVE);                                                                            \
        SLM__BIND_VECTOR(slm__offsets, offsets, SLM__SOURCE);                                                       \
        SLM__BIND_MASK(slm__mask, mask);                                                                            \
        enum { slm__channels = SLM__CONSTANT_OR(channels, 0) };                                                     \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__pointer) |                           \
                                SLM__REQUIRE_SAME_TYPE(SLM__GET_ROW(SHAPE, *slm__v), slm__pointer) |                \
                                SLM__REQUIRE_LANES(SLM__GET_ROW(SHAPE, *slm__v), slm__offsets, masked, slm__mask) | \
                                SLM__REQUIRE_PIXELS(SHAPE, *slm__v, slm__channels));                                \
        SLM__FOR_ENABLED_LANES(slm__lane, *slm__offsets, masked, slm__mask)                                         \
            SHAPE(MOVE, *slm__v, slm__lane, SLM__BUFFER_POINTER,                                                    \
                  SLM__BUFFER_ADDRESS(SLM__IF_ARGS_VALID((*slm__offsets)[slm__lane])), slm__channels)               \
    } while (0)

// The error set of the bound `offsets` and `mask` for the vector v.
#define SLM__REQUIRE_LANES(v, offsets, masked, mask)                                               \
    (SLM__REQUIRE(!SLM__ARG_ERRORS(offsets) && SLM__IS_INTEGER((*offsets)[0]), SLM__NOT_OFFSETS) | \
     SLM__REQUIRE_SAME_LANES(v, *offsets) | SLM__REQUIRE_SCALARS(v) | SLM__ARG_ERRORS(mask) |      \
     ((masked) ? SLM__REQUIRE_MASKABLE(v) : 0))

#define SLM__REQUIRE_PIXELS(SHAPE, tile, channels)                                                                    \
    (SHAPE != SLM__PIXEL ? 0                                                                                          \
                         : SLM__REQUIRE(sizeof(SLM__LANE_0(tile)) == 4, SLM__BAD_CHANNEL_SIZE) |                      \
                               SLM__REQUIRE(channels <= SLM_RGBA && SLM__CHANNEL_COUNT(channels) == SLM__LANES(tile), \
                                            SLM__BAD_CHANNELS))

// Iterates `lane` over the enabled lanes of v in ascending order, so a scatter stores the highest lane last.
#define SLM__FOR_ENABLED_LANES(lane, v, masked, mask) \
    SLM__FOR_LANES(lane, v)                           \
        if (!(masked) || (mask) >> lane & 1)

// After SLM__STATIC_ASSERT_ARGS: moves the enabled lanes of v from or to a region. No argument may have side effects.
#define SLM__MOVE_REGION_LANES(SHAPE, MOVE, v, slm, offsets, channels, masked, mask)                                   \
    do {                                                                                                               \
        SLM__DECLARE_SITE(slm, SLM__FAMILY_LANES)                                                                      \
        SLM__FOR_ENABLED_LANES(slm__lane, offsets, masked, mask) {                                                     \
            SLM__IF_LANE_ALLOWED(MOVE, v, SLM__GET_ROW(SHAPE, v), slm__lane, slm,                                      \
                                 SLM__IF_ARGS_VALID((offsets)[slm__lane]), channels)                                   \
            SHAPE(MOVE, v, slm__lane, SLM__LOCAL_POINTER, SLM__ADDRESS(slm, SLM__IF_ARGS_VALID((offsets)[slm__lane])), \
                  channels)                                                                                            \
        }                                                                                                              \
    } while (0)

// Guards the next statement, which moves one lane of v. `row` is the first row of v.
#if SLM_CHECKED
#include "checked/gather.h"
#else
#define SLM__IF_LANE_ALLOWED(MOVE, v, row, lane, slm, offset, channels)
#endif

// The shapes of a lane's data: one element of a vector, consecutive elements that form a column of a tile, or some
// channels of a pixel. Without arguments, a shape's name is a constant. With arguments it is a statement that moves one
// lane of v from or to `address`.
enum { SLM__ONE, SLM__COLUMN, SLM__PIXEL };
#define SLM__GET_RANK(SHAPE) (SHAPE == SLM__ONE ? 1 : 2)
#define SLM__GET_ROW(SHAPE, v) SLM__CHOOSE(SHAPE == SLM__ONE, v, (v)[0])

#define SLM__ONE(MOVE, v, lane, SPACE, address, channels) SLM__MOVE_ELEMENT(MOVE, SPACE, address, (v)[lane])

#define SLM__COLUMN(MOVE, v, lane, SPACE, address, channels)                                         \
    {                                                                                                \
        simd_type((v)[0]) slm__column[SLM__LANES(v)];                                                \
        SLM__THROUGH_BUFFER(MOVE, SLM__FOR_LANES(slm__k, v), (v)[slm__k][lane], slm__column[slm__k], \
                            SLM__MOVE_BLOCK(SLM__FULL, MOVE, slm__column, SPACE, address, 1));       \
    }

#define SLM__PIXEL(MOVE, v, lane, SPACE, address, channels)                                          \
    {                                                                                                \
        if (channels == SLM_RGBA)                                                                    \
            SLM__COLUMN(MOVE, v, lane, SPACE, address, 0)                                            \
        else                                                                                         \
            SLM_UNROLLED_FOR(slm__c, 4)                                                              \
                if (channels >> slm__c & 1)                                                          \
                    SLM__MOVE_ELEMENT(MOVE, SPACE, (address) + 4 * slm__c,                           \
                                      (v)[SLM__CHANNEL_COUNT(channels & ((1 << slm__c) - 1))][lane]) \
    }

#define SLM__CHANNEL_COUNT(channels) \
    (((channels) & 1) + ((channels) >> 1 & 1) + ((channels) >> 2 & 1) + ((channels) >> 3 & 1))

#endif
