// Two-dimensional blocks: `T tile[ROWS][COLS]`, whose rows are `pitch_bytes` apart in memory.
//
//   memory  a b c .      tile[2][3]  a b c      transposed, tile[3][2]  a d
//           d e f .                  d e f                              b e
//                                                                       c f
#ifndef SLM_DEVICE_BLOCK2D_H
#define SLM_DEVICE_BLOCK2D_H

#include "block.h"

// SLM variants. `offset` is the byte offset of the top left element.
#define slm_block_load_2d(tile, slm, offset, pitch_bytes) \
    SLM__LOCAL_2D(SLM__ROW_MAJOR, SLM__LOAD, tile, slm, offset, pitch_bytes, false)
#define slm_block_store_2d(slm, offset, pitch_bytes, tile) \
    SLM__LOCAL_2D(SLM__ROW_MAJOR, SLM__STORE, tile, slm, offset, pitch_bytes, false)
#define slm_block_load_2d_transposed(tile, slm, offset, pitch_bytes) \
    SLM__LOCAL_2D(SLM__TRANSPOSED, SLM__LOAD, tile, slm, offset, pitch_bytes, false)
#define slm_block_store_2d_transposed(slm, offset, pitch_bytes, tile) \
    SLM__LOCAL_2D(SLM__TRANSPOSED, SLM__STORE, tile, slm, offset, pitch_bytes, false)

// The extent of an image or matrix in global memory: its width and height in elements, and its rows' pitch in bytes.
typedef struct {
    uint width;
    uint height;
    uint pitch_bytes;
} simd_surface;

// Global-memory variants. The top left element is at column x and row y, which may be negative. Elements outside the
// surface load as zero and are not stored. A load's pointer may also be constant.
#define simd_load_2d(tile, pointer, surface, x, y) \
    SLM__GLOBAL_2D(SLM__ROW_MAJOR, SLM__LOAD, tile, pointer, surface, x, y)
#define simd_store_2d(pointer, surface, x, y, tile) \
    SLM__GLOBAL_2D(SLM__ROW_MAJOR, SLM__STORE, tile, pointer, surface, x, y)
#define simd_load_2d_transposed(tile, pointer, surface, x, y) \
    SLM__GLOBAL_2D(SLM__TRANSPOSED, SLM__LOAD, tile, pointer, surface, x, y)
#define simd_store_2d_transposed(pointer, surface, x, y, tile) \
    SLM__GLOBAL_2D(SLM__TRANSPOSED, SLM__STORE, tile, pointer, surface, x, y)

// SLM__GLOBAL_2D and SLM__LOCAL_2D check and bind the user's arguments. ORDER is SLM__ROW_MAJOR, or SLM__TRANSPOSED to
// transpose the tile.
#define SLM__GLOBAL_2D(ORDER, MOVE, tile, pointer, surface, x, y)                                                   \
    do {                                                                                                            \
        SLM__BIND_TILE(slm__tile, tile, SLM__LANES_ROLE(MOVE));                                                     \
        SLM__BIND_OF_TYPE(simd_surface, slm__surface, surface, SLM__NOT_A_SURFACE);                                 \
        SLM__BIND_SCALAR(int, slm__x, x);                                                                           \
        SLM__BIND_SCALAR(int, slm__y, y);                                                                           \
        SLM__BIND_BUFFER(pointer, MOVE);                                                                            \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__tile) | SLM__ARG_ERRORS(slm__pointer) |                        \
                                SLM__ARG_ERRORS(slm__surface) | SLM__ARG_ERRORS(slm__x) | SLM__ARG_ERRORS(slm__y) | \
                                SLM__REQUIRE_SAME_TYPE(**slm__tile, slm__pointer) |                                 \
                                SLM__REQUIRE_SCALARS(**slm__tile));                                                 \
        ORDER(MOVE, *slm__tile, slm__memory_tile,                                                                   \
              SLM__MOVE_SURFACE_TILE(MOVE, *slm__memory_tile, slm__surface, slm__x, slm__y));                       \
    } while (0)

// `pitch` is in elements if `in_elements` is true, and otherwise in bytes.
#define SLM__LOCAL_2D(ORDER, MOVE, tile, slm, offset, pitch, in_elements)                           \
    do {                                                                                            \
        SLM__BIND_TILE(slm__tile, tile, SLM__LANES_ROLE(MOVE));                                     \
        SLM__BIND_REGION(slm__slm, slm);                                                            \
        SLM__BIND_OFFSET(slm__offset, offset);                                                      \
        SLM__BIND_OFFSET(slm__pitch, pitch);                                                        \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__slm) | SLM__ARG_ERRORS(slm__tile) |            \
                                SLM__ARG_ERRORS(slm__offset) | SLM__ARG_ERRORS(slm__pitch) |        \
                                SLM__REQUIRE_SCALARS(**slm__tile));                                 \
        ORDER(MOVE, *slm__tile, slm__memory_tile,                                                   \
              SLM__MOVE_REGION_TILE(MOVE, *slm__memory_tile, slm__slm, (uint)slm__offset,           \
                                    (uint)(slm__pitch * (in_elements ? sizeof ***slm__tile : 1)))); \
    } while (0)

// Each ORDER declares `memory_tile`, a pointer to a tile with the same row layout as memory, and executes `statement`,
// which moves `memory_tile`.
#define SLM__ROW_MAJOR(MOVE, tile, memory_tile, statement) \
    SLM__BIND(memory_tile, tile);                          \
    statement
#define SLM__TRANSPOSED(MOVE, tile, memory_tile, statement)                                            \
    simd_type((tile)[0]) memory_tile[1][SLM__LANES((tile)[0])][SLM__LANES(tile)];                      \
    SLM__THROUGH_BUFFER(MOVE, SLM__FOR_ELEMENTS(slm__r, slm__c, *memory_tile), (tile)[slm__c][slm__r], \
                        (*memory_tile)[slm__r][slm__c], ({ statement; }))

// No argument of this macro, or of SLM__MOVE_SURFACE_TILE, may have side effects.
#define SLM__MOVE_REGION_TILE(MOVE, tile, slm, offset, pitch_bytes) \
    SLM__FOR_LANES(slm__r, tile)                                    \
    SLM__MOVE_REGION_BLOCK(SLM__FULL, MOVE, (tile)[slm__r], slm, offset + slm__r * pitch_bytes, 1)

// Accessors for SLM__MOVE_SURFACE_TILE, which expands in the user's code, where a field's name may be a macro.
SLM_INLINE uint slm__get_width(simd_surface surface)
{
    return surface.width;
}

SLM_INLINE uint slm__get_height(simd_surface surface)
{
    return surface.height;
}

SLM_INLINE uint slm__get_pitch(simd_surface surface)
{
    return surface.pitch_bytes;
}

// After SLM__BIND_BUFFER. Only a tile that crosses the surface's edge is moved element by element.
#define SLM__MOVE_SURFACE_TILE(MOVE, tile, surface, x, y)                                                      \
    do {                                                                                                       \
        enum { slm__height = SLM__LANES(tile), slm__width = SLM__LANES((tile)[0]) };                           \
        typedef SLM__BUFFER_POINTER(uchar) slm__address;                                                       \
        const slm__address slm__corner =                                                                       \
            SLM__BUFFER_ADDRESS((long)y * slm__get_pitch(surface)) + (long)x * (long)sizeof((tile)[0][0]);     \
        if ((x | y) >= 0 && (uint)x + slm__width <= slm__get_width(surface) &&                                 \
            (uint)y + slm__height <= slm__get_height(surface)) {                                               \
            SLM__FOR_LANES(slm__r, tile)                                                                       \
                SLM__MOVE_BLOCK(SLM__FULL, MOVE, (tile)[slm__r], SLM__BUFFER_POINTER,                          \
                                slm__corner + (size_t)slm__r * slm__get_pitch(surface), 1);                    \
        } else {                                                                                               \
            SLM__FOR_ELEMENTS(slm__r, slm__c, tile) {                                                          \
                if (!SLM__STORES(MOVE))                                                                        \
                    SLM__CLEAR((tile)[slm__r][slm__c]);                                                        \
                if ((uint)x + slm__c < slm__get_width(surface) && (uint)y + slm__r < slm__get_height(surface)) \
                    SLM__MOVE_ELEMENT(MOVE, SLM__BUFFER_POINTER,                                               \
                                      slm__corner + (size_t)slm__r * slm__get_pitch(surface) +                 \
                                          slm__c * sizeof((tile)[0][0]),                                       \
                                      (tile)[slm__r][slm__c])                                                  \
            }                                                                                                  \
        }                                                                                                      \
    } while (0)

#endif
