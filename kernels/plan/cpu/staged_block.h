// The blocks of the stage kernel. A block moves part of the source into the staging buffer with 16-byte loads and
// stores. Four blocks are processed together, one per subline.
//
// A block may read and write past its end. Blocks run in staging buffer order, so the next block overwrites the excess.
// The host defines BLOCK and the macros named in that block's section. Each section defines:
//   VECTORS                     the number of vectors that a block loads and stores
//   get_source_offset(i, rows)  the offset of vector i from the block's start
//   shuffle_block(lines)
//   stage_vector(stage, offset, pitch, i, vector)
#define PADDED(n) ((n) > 8 ? 16 : (n) > 4 ? 8 : (n) > 2 ? 4 : (n))

enum { SLOT_BYTES = PADDED(ELEM_BYTES) };

#include "register_transpose.h"

typedef struct {
    global const uchar *lowest;
    ulong bytes;
} source_t;

// Loads `bytes` bytes at `byte_offset`, with zeros for out-of-bounds bytes. `byte_offset` may have wrapped below 0.
LINE_FUNCTION void load_bounded_bytes(uchar *dst, source_t source, ulong byte_offset, uint bytes)
{
    SLM_ROLLED
    for (uint byte = 0; byte < bytes; byte++)
        dst[byte] = byte_offset + byte < source.bytes ? source.lowest[byte_offset + byte] : 0;
}

// Stores the first BYTES bytes of `subline`.
#define STAGE_SUBLINE(BYTES, stage, offset, subline)                      \
    do {                                                                  \
        const subline_t value = (subline);                                \
        slm_block_store(stage, offset, *(const uchar(*)[BYTES]) & value); \
    } while (0)

#if BLOCK == STAGE_TRANSPOSE
// A BLOCK_ROWS x BLOCK_COLS submatrix that spans at most 16 bytes in each dimension. Its extents and its elements are
// padded to powers of two. For 3 x 4 elements of 4 bytes:
//
//   load      a0 a1 a2 a3 | b0 b1 b2 b3 | c0 c1 c2 c3 | .  .  .  .
//   expand    pads the elements, and the rows if a vector holds several (not needed here)
//   zip       a0 b0 c0 .  | a1 b1 c1 .  | a2 b2 c2 .  | a3 b3 c3 .
//   compact   removes all but the trailing padding (not needed here)
//
// PACKED_ROWS: the source's rows have BLOCK_COLS elements and are contiguous.
// SHORT_COLUMNS: the destination's columns have BLOCK_ROWS elements and are contiguous.
enum {
    VECTOR_ELEMS = VECTOR_BYTES / SLOT_BYTES,
    SRC_ROW_ELEMS = PACKED_ROWS ? PADDED(BLOCK_COLS) : VECTOR_ELEMS,
    ROWS_PER_VECTOR = VECTOR_ELEMS / SRC_ROW_ELEMS,
    COLUMN_ELEMS = PADDED(BLOCK_ROWS),
    COLS_PER_VECTOR = VECTOR_ELEMS / COLUMN_ELEMS,
    VECTORS = MAX(1, COLUMN_ELEMS / ROWS_PER_VECTOR),
};

// A padding row repeats the last valid row, which needs no additional load.
SLM_INLINE long get_source_offset(int vector, global const long *row_offsets)
{
    const int row = MIN(vector, (BLOCK_ROWS - 1) / ROWS_PER_VECTOR) * ROWS_PER_VECTOR;
    return PERIOD_BLOCKS ? row * ROW_PITCH : PACKED_ROWS ? row * BLOCK_COLS * ELEM_BYTES : row_offsets[row];
}

// Each macro returns the source index of element or byte i.
#define EXPAND_ELEM(i) ((i) / SRC_ROW_ELEMS * (PACKED_ROWS ? BLOCK_COLS : 0) + (i) % SRC_ROW_ELEMS)
#define COMPACT_ELEM(i) ((i) < COLS_PER_VECTOR * BLOCK_ROWS ? (i) / BLOCK_ROWS * COLUMN_ELEMS + (i) % BLOCK_ROWS : (i))
#define EXPAND(i) ((EXPAND_ELEM((i) / SLOT_BYTES) * ELEM_BYTES + (i) % SLOT_BYTES) % 16)
#define COMPACT(i) ((COMPACT_ELEM((i) / ELEM_BYTES) * SLOT_BYTES + (i) % ELEM_BYTES) % 16)

SLM_INLINE void shuffle_block(line_t (*lines)[VECTORS])
{
    SIMD_FOR(i, *lines)
        (*lines)[i] = SHUFFLE_BYTES(EXPAND, (*lines)[i], (*lines)[i]);
    REPEAT(LOG2(VECTORS * ROWS_PER_VECTOR), zip_lines, *lines);
    SIMD_FOR(i, *lines)
        (*lines)[i] = SHUFFLE_BYTES(COMPACT, (*lines)[i], (*lines)[i]);
}

SLM_INLINE void stage_vector(slm_t stage, uint offset, uint pitch, int vector, subline_t bytes)
{
    if (vector * COLS_PER_VECTOR >= BLOCK_COLS)
        return;
    // At the end of a long column, padding would overwrite the start of the next column, which is already staged.
    enum { BYTES = SHORT_COLUMNS ? VECTOR_BYTES : VECTOR_ELEMS * ELEM_BYTES };
    STAGE_SUBLINE(BYTES, stage, offset + vector * COLS_PER_VECTOR * (SHORT_COLUMNS ? BLOCK_ROWS * ELEM_BYTES : pitch),
                  bytes);
}

#else
// STAGE_ELEMENT moves one element. STAGE_WINDOW is any permutation within 16 bytes of both operands:
//   r g b a r g b a ..   ->   b g r b g r ..
// Hex digit i of WINDOW, counted from the least significant, is the source index of byte i.
enum { VECTORS = CEIL_DIV(ELEM_BYTES, VECTOR_BYTES), STORED_BYTES = BLOCK == STAGE_WINDOW ? VECTOR_BYTES : SLOT_BYTES };

SLM_INLINE long get_source_offset(int vector, global const long *row_offsets)
{
    return vector * VECTOR_BYTES;
}

SLM_INLINE void shuffle_block(line_t (*lines)[VECTORS])
{
#define WINDOW_BYTE(i) ((int)((ulong)WINDOW >> 4 * (i) & 15))
    if (BLOCK == STAGE_WINDOW)
        (*lines)[0] = SHUFFLE_BYTES(WINDOW_BYTE, (*lines)[0], (*lines)[0]);
}

SLM_INLINE void stage_vector(slm_t stage, uint offset, uint pitch, int vector, subline_t bytes)
{
    STAGE_SUBLINE(STORED_BYTES, stage, offset + vector * VECTOR_BYTES, bytes);
}
#endif
