// The blocks of the lines kernel. A block loads BLOCK_ROWS rows of BLOCK_COLS columns, with no overread, and produces
// BLOCK_LINES destination cache lines per column, in registers. A row is ROW_BYTES of a column's run.
//
// The host defines BLOCK, and for some blocks:
//   CHANNELS    the channel count of a split or a join
//   PITCH       the elements per source row of a split, of which the first CHANNELS are copied

// An element of 3, 6, 12, 24 or 48 bytes fills 3/4 of its slot, so a subline then holds a segment of 12 bytes.
enum {
    SEGMENT_BYTES = ELEM_BYTES % 3 ? VECTOR_BYTES : 12,
    SEGMENT_ELEMS = MAX(1, SEGMENT_BYTES / ELEM_BYTES),
    ELEM_SEGMENTS = MAX(1, ELEM_BYTES / SEGMENT_BYTES),
    SLOT_BYTES = VECTOR_BYTES / SEGMENT_ELEMS,
    SEGMENT_LINES = SEGMENT_BYTES == 12 ? 3 : 1, // the minimum number of lines that full segments fill
    SEGMENTS = SEGMENT_LINES * LINE_BYTES / SEGMENT_BYTES,
    SEGMENT_ROWS = SEGMENTS * SEGMENT_BYTES / ELEM_BYTES,
};

#include "register_transpose.h"

SLM_INLINE subline_t load_segment(global const uchar *src)
{
    typedef uint __attribute__((aligned(1), may_alias)) word_t;
    typedef uint2 __attribute__((aligned(1), may_alias)) words_t;
    if (SEGMENT_BYTES == VECTOR_BYTES)
        return load_subline(src);
    if (SEGMENT_BYTES == 12 && SLM_HAS_CONSTANT_SHUFFLE)
        return (subline_t)(*(global const words_t *)src, *(global const word_t *)(src + 8), 0);
    subline_t subline = 0;
    SLM_UNROLLED_FOR(i, SEGMENT_BYTES)
        ((uchar *)&subline)[i] = src[i];
    return subline;
}

// Packs four lines with one 12-byte segment per subline into three lines.
SLM_INLINE void pack_segments(line_t *lines, const line_t *segments)
{
#define PACKED(i) ((i) / 3 * 4 + (i) % 3)
#define SECOND_PACKED(i) (PACKED((i) + 16) - 16)
#define THIRD_PACKED(i) (PACKED((i) + 32) - 32)
    if (SEGMENT_BYTES == VECTOR_BYTES) {
        lines[0] = segments[0];
        return;
    }
    lines[0] = SHUFFLE_WORDS(PACKED, segments[0], segments[1]);
    lines[1] = SHUFFLE_WORDS(SECOND_PACKED, segments[1], segments[2]);
    lines[2] = SHUFFLE_WORDS(THIRD_PACKED, segments[2], segments[3]);
}

#if BLOCK == BLOCK_TRANSPOSE
// Each subline position transposes one square submatrix. With floats, and rows a to p:
//   a0 a1 a2 a3 | e0 .. | i0 .. | m0 ..        a0 b0 c0 d0 | e0 .. | i0 .. | m0 n0 o0 p0
//   b0 b1 b2 b3 | f0 .. | j0 .. | n0 ..   ->   a1 b1 c1 d1 | e1 .. | i1 .. | m1 n1 o1 p1     and two more
enum { BLOCK_ROWS = SEGMENT_ROWS, BLOCK_COLS = SEGMENT_ELEMS, BLOCK_LINES = SEGMENT_LINES, ROW_BYTES = ELEM_BYTES };

// The square submatrices of a block before transposition. Each group of lines holds four squares, one per subline.
typedef struct {
    line_t lines[SEGMENTS / SUBLINES][BLOCK_COLS];
} squares_t;

// Returns the source row of segment `subline` of line `i`.
SLM_INLINE int get_source_row(int group, int i, int subline)
{
    return (group * SUBLINES + subline) / ELEM_SEGMENTS * BLOCK_COLS + i;
}

SLM_INLINE void load_squares(squares_t *squares, global const uchar *src, const long *row_offsets)
{
    SIMD_FOR(group, squares->lines) {
        SIMD_FOR(i, squares->lines[group]) {
            subline_t sublines[SUBLINES];
            SIMD_FOR(subline, sublines)
                sublines[subline] = load_segment(src + row_offsets[get_source_row(group, i, subline)] +
                                                 subline % ELEM_SEGMENTS * SEGMENT_BYTES);
            squares->lines[group][i] = join_sublines(sublines);
        }
    }
}

// Loads four consecutive segments of one row.
SLM_INLINE line_t load_row_segments(global const uchar *src)
{
#define UNPACKED(i) ((i) / 4 * 3 + (i) % 4)
    if (SEGMENT_BYTES == VECTOR_BYTES)
        return load_line(src);
    const subline_t last = load_subline(src + 2 * VECTOR_BYTES);
    const subline_t sublines[SUBLINES] = {load_subline(src), load_subline(src + VECTOR_BYTES), last, last};
    const line_t packed = join_sublines(sublines);
    return SHUFFLE_WORDS(UNPACKED, packed, packed);
}

// Loads the squares of four adjacent blocks with one load per row. This needs fewer instructions, and rows in the same
// cache set cannot evict each other between blocks. The host sets LOADS_FULL_LINES only if there are enough columns.
SLM_INLINE void load_wide_squares(squares_t *squares, global const uchar *src, const long *row_offsets)
{
    enum { LINES = SEGMENTS / SUBLINES * BLOCK_COLS, UNROLL = MIN(LINES, 4) };
#pragma unroll UNROLL
    for (int line = 0; line < LINES; line++) {
        const int group = line / BLOCK_COLS, i = line % BLOCK_COLS;
        line_t rows[SUBLINES];
        SIMD_FOR(subline, rows)
            rows[subline] = load_row_segments(src + row_offsets[get_source_row(group, i, subline)]);
        REPEAT(LOG2(SUBLINES), unzip_sublines, rows);
        SIMD_FOR(block, rows)
            squares[block].lines[group][i] = rows[block];
    }
}

// Transposes the square in each subline position.
SLM_INLINE void transpose_square(line_t (*square)[BLOCK_COLS])
{
#define EXPAND(i) ((i) / SLOT_BYTES * ELEM_BYTES + (i) % SLOT_BYTES)
#define COMPACT(i) ((i) / ELEM_BYTES * SLOT_BYTES + (i) % ELEM_BYTES)
    enum { IS_PADDED = (SEGMENT_BYTES == 12) & (BLOCK_COLS > 1) };
    SIMD_FOR(i, *square)
        (*square)[i] = IS_PADDED ? SHUFFLE_BYTES(EXPAND, (*square)[i], (*square)[i]) : (*square)[i];
    REPEAT(LOG2(BLOCK_COLS), zip_lines, *square);
    SIMD_FOR(i, *square)
        (*square)[i] = IS_PADDED ? SHUFFLE_BYTES(COMPACT, (*square)[i], (*square)[i]) : (*square)[i];
}

SLM_INLINE void transpose_squares(line_t (*lines)[BLOCK_LINES], const squares_t *squares)
{
    line_t segments[BLOCK_COLS][SEGMENTS / SUBLINES];
    SIMD_FOR(group, squares->lines) {
        line_t square[BLOCK_COLS];
        SIMD_FOR(i, square)
            square[i] = squares->lines[group][i];
        transpose_square(&square);
        SIMD_FOR(col, square)
            segments[col][group] = square[col];
    }
    SIMD_FOR(col, segments)
        pack_segments(lines[col], segments[col]);
}

#elif BLOCK == BLOCK_SPLIT
// Deinterleaves short contiguous rows:   x0 y0 z0 x1 y1 z1 ..   ->   x0 x1 ..    y0 y1 ..    z0 z1 ..
enum { BLOCK_ROWS = SEGMENT_ROWS, BLOCK_COLS = CHANNELS, BLOCK_LINES = 1, ROW_BYTES = ELEM_BYTES };
enum { SRC_ROW_BYTES = PITCH * ELEM_BYTES, GAP_BYTES = (PITCH - CHANNELS) * ELEM_BYTES };

// The gap after a block's last row may be out of bounds, so this load starts GAP_BYTES early and shifts the result.
SLM_INLINE subline_t load_last_subline(global const uchar *src)
{
#define PAST_GAP(i) (((i) + GAP_BYTES) % 16)
    const subline_t early = load_subline(src - GAP_BYTES), sublines[SUBLINES] = {early, early, early, early};
    return get_subline(SHUFFLE_BYTES(PAST_GAP, join_sublines(sublines), join_sublines(sublines)), 0);
}

SLM_INLINE void load_block(line_t (*lines)[BLOCK_LINES], global const uchar *src, const long *unused)
{
    line_t matrix[PITCH];
    SIMD_FOR(i, matrix) {
        subline_t sublines[SUBLINES];
        SIMD_FOR(subline, sublines) {
            global const uchar *const from = src + (subline * PITCH + i) * VECTOR_BYTES;
            sublines[subline] =
                i == PITCH - 1 && subline == SUBLINES - 1 ? load_last_subline(from) : load_subline(from);
        }
        matrix[i] = join_sublines(sublines);
    }
    REPEAT(LOG2(SEGMENT_ELEMS), zip_lines, matrix);
    SLM_UNROLLED_FOR(col, BLOCK_COLS)
        lines[col][0] = matrix[col];
}

#elif BLOCK == BLOCK_JOIN
// Interleaves planes, one element of each per row:   x0 x1 ..    y0 y1 ..    z0 z1 ..   ->   x0 y0 z0 x1 ..
enum { BLOCK_ROWS = SEGMENT_ROWS, BLOCK_COLS = 1, BLOCK_LINES = CHANNELS, ROW_BYTES = CHANNELS * ELEM_BYTES };
enum { SRC_ROW_BYTES = ELEM_BYTES };

SLM_INLINE void load_block(line_t (*lines)[BLOCK_LINES], global const uchar *src, const long *plane_offsets)
{
    SIMD_FOR(plane, lines[0])
        lines[0][plane] = load_line(src + plane_offsets[plane]);
    if (CHANNELS & (CHANNELS - 1))
        REPEAT(LOG2(SEGMENT_ELEMS), unzip_lines, lines[0]);
    else
        REPEAT(SEGMENT_ELEMS > 1 ? LOG2(CHANNELS) : 0, zip_lines, lines[0]);
    // Subline position k, across all lines, now holds the k-th quarter of the run.
    REPEAT(LOG2(SUBLINES), unzip_sublines, lines[0]);
}

#elif BLOCK == BLOCK_MIRROR
// Reverses the rows:   .. c b a   ->   a b c ..
enum { BLOCK_ROWS = SEGMENT_ROWS, BLOCK_COLS = 1, BLOCK_LINES = SEGMENT_LINES, ROW_BYTES = ELEM_BYTES };
enum { SRC_ROW_BYTES = -ELEM_BYTES };

SLM_INLINE void load_block(line_t (*lines)[BLOCK_LINES], global const uchar *src, const long *unused)
{
#define REVERSED(i) ((2 * SEGMENT_ELEMS - 1 - (i) / ELEM_BYTES) % SEGMENT_ELEMS * ELEM_BYTES + (i) % ELEM_BYTES)
    line_t segments[SEGMENTS / SUBLINES];
    SIMD_FOR(group, segments) {
        subline_t sublines[SUBLINES];
        SIMD_FOR(subline, sublines)
            sublines[subline] = load_segment(src + ELEM_BYTES - (group * SUBLINES + subline + 1) * SEGMENT_BYTES);
        const line_t line = join_sublines(sublines);
        segments[group] = SHUFFLE_BYTES(REVERSED, line, line);
    }
    pack_segments(lines[0], segments);
}

#elif BLOCK == BLOCK_COPY
// Both operands are one contiguous run, and a row is one byte.
enum { BLOCK_LINES = 4, BLOCK_ROWS = BLOCK_LINES * LINE_BYTES, BLOCK_COLS = 1, ROW_BYTES = 1, SRC_ROW_BYTES = 1 };

SLM_INLINE void load_block(line_t (*lines)[BLOCK_LINES], global const uchar *src, const long *unused)
{
    SIMD_FOR(i, lines[0])
        lines[0][i] = load_line(src + i * LINE_BYTES);
}

#else
// One element of at least LINE_BYTES. The element size is a kernel argument, so the kernel loops over its lines.
enum { BLOCK_ROWS = 1, BLOCK_COLS = 1, BLOCK_LINES = 1 };
#endif
