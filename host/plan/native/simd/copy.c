// The native copy kernels, one for each slm_copy_kind. A range's last block overlaps the previous block, so no block is
// partial. Stores go through the cache at any alignment.
#include "base/sizes.h"
#include "plan/native/simd/vector.h"

enum { MAX_REGISTER_WINDOWS = 4 };

ALWAYS_INLINE void move_elements(const slm_tile_layout *layout, slm_copy_tile tile, size_t unit_bytes, bool is_exact)
{
    const size_t elem_bytes = layout->elem_bytes;
    for (size_t col = 0; col < tile.counts[SLM_COLS]; col++) {
        unsigned char *const dst = tile.dst + layout->cols.dst[col];
        const unsigned char *const src = tile.src + layout->cols.src[col];
#pragma GCC unroll 4
        for (size_t row = 0; row < tile.counts[SLM_ROWS]; row++)
            copy_element(dst + layout->rows.dst[row], src + layout->rows.src[row], elem_bytes, unit_bytes, is_exact);
    }
}

// Like move_elements(), for rows of one axis, which need no list.
ALWAYS_INLINE void move_strided_elements(const slm_tile_layout *layout, slm_copy_tile tile, size_t unit_bytes,
                                         bool is_exact)
{
    const size_t elem_bytes = layout->elem_bytes;
    const ptrdiff_t dst_stride = layout->rows.dst[1], src_stride = layout->rows.src[1];
    for (size_t col = 0; col < tile.counts[SLM_COLS]; col++) {
        unsigned char *const dst = tile.dst + layout->cols.dst[col];
        const unsigned char *const src = tile.src + layout->cols.src[col];
#pragma GCC unroll 4
        for (ptrdiff_t row = 0; row < (ptrdiff_t)tile.counts[SLM_ROWS]; row++)
            copy_element(dst + row * dst_stride, src + row * src_stride, elem_bytes, unit_bytes, is_exact);
    }
}

// A run has at least MAX_UNIT_BYTES bytes.
ALWAYS_INLINE void move_byte_runs(const slm_tile_layout *layout, slm_copy_tile tile)
{
    for (size_t col = 0; col < tile.counts[SLM_COLS]; col++)
        copy_element(tile.dst + layout->cols.dst[col], tile.src + layout->cols.src[col], tile.counts[SLM_ROWS],
                     MAX_UNIT_BYTES, false);
}

// The element size is a power of two up to 8, and the rows fill at least half a vector.
ALWAYS_INLINE void fill_rows(const slm_tile_layout *layout, slm_copy_tile tile, size_t elem_bytes)
{
    typedef uint64_t words_t [[gnu::vector_size(VECTOR_BYTES)]];
    const size_t bytes = tile.counts[SLM_ROWS] * elem_bytes;
    for (size_t col = 0; col < tile.counts[SLM_COLS]; col++) {
        unsigned char *const dst = tile.dst + layout->cols.dst[col];
        uint64_t word = 0;
        memcpy(&word, tile.src + layout->cols.src[col], elem_bytes);
        word *= UINT64_MAX / (UINT64_MAX >> (64 - 8 * elem_bytes));
        const words_t words = {word, word};
        const vector_t vector = repeat_half((half_vector_t)words);
        store_halves(dst, dst + bytes - VECTOR_BYTES, vector);
        size_t offset = VECTOR_BYTES;
        for (; offset + sizeof vector <= bytes; offset += sizeof vector)
            store_vector(dst + offset, vector);
        if (offset + VECTOR_BYTES < bytes)
            memcpy(dst + offset, &words, sizeof words);
    }
}

// Interleaves the low or the high elements of each half of `a` and `b`.
ALWAYS_INLINE vector_t zip_vectors(vector_t a, vector_t b, size_t elem_bytes, bool is_high)
{
#define ZIP(i, size, start) ((i) / (size) % 2 * 16 + (start) + (i) / (size) / 2 * (size) + (i) % (size))
#define LOW_1(i) ZIP(i, 1, 0)
#define LOW_2(i) ZIP(i, 2, 0)
#define LOW_4(i) ZIP(i, 4, 0)
#define LOW_8(i) ZIP(i, 8, 0)
#define HIGH_1(i) ZIP(i, 1, 8)
#define HIGH_2(i) ZIP(i, 2, 8)
#define HIGH_4(i) ZIP(i, 4, 8)
#define HIGH_8(i) ZIP(i, 8, 8)
    return elem_bytes == 1   ? is_high ? SHUFFLE_BYTES(HIGH_1, a, b) : SHUFFLE_BYTES(LOW_1, a, b)
           : elem_bytes == 2 ? is_high ? SHUFFLE_BYTES(HIGH_2, a, b) : SHUFFLE_BYTES(LOW_2, a, b)
           : elem_bytes == 4 ? is_high ? SHUFFLE_BYTES(HIGH_4, a, b) : SHUFFLE_BYTES(LOW_4, a, b)
           : is_high         ? SHUFFLE_BYTES(HIGH_8, a, b)
                             : SHUFFLE_BYTES(LOW_8, a, b);
}

// Each half transposes one square. With floats:
//   a0 a1 a2 a3 | e0 e1 e2 e3   ->   a0 b0 c0 d0 | e0 f0 g0 h0     and three more
ALWAYS_INLINE void transpose_squares(vector_t columns[VECTOR_BYTES], size_t elem_bytes)
{
    const size_t lanes = VECTOR_BYTES / elem_bytes;
    vector_t zipped[VECTOR_BYTES];
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzl(lanes); round++) {
#pragma GCC unroll 16
        for (size_t i = 0; i < lanes; i++)
            zipped[i] = zip_vectors(columns[i / 2], columns[(lanes + i) / 2], elem_bytes, i % 2);
#pragma GCC unroll 16
        for (size_t i = 0; i < lanes; i++)
            columns[i] = zipped[i];
    }
}

ALWAYS_INLINE void load_transposed(vector_t columns[VECTOR_BYTES], const unsigned char *src, const ptrdiff_t *low_rows,
                                   const ptrdiff_t *high_rows, size_t elem_bytes)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < VECTOR_BYTES / elem_bytes; i++)
        columns[i] = load_halves(src + low_rows[i], src + high_rows[i]);
    transpose_squares(columns, elem_bytes);
}

// The tile has at least one square's columns, and two squares' rows.
ALWAYS_INLINE void transpose_blocks(const slm_tile_layout *layout, slm_copy_tile tile, const ptrdiff_t *col_offsets,
                                    size_t elem_bytes)
{
    const size_t lanes = VECTOR_BYTES / elem_bytes, rows = tile.counts[SLM_ROWS], cols = tile.counts[SLM_COLS];
    for (size_t next_row = 0; next_row < rows; next_row += 2 * lanes) {
        const size_t row = size_min(next_row, rows - 2 * lanes);
        unsigned char *const dst = tile.dst + row * elem_bytes;
        // Stores may alias the list, so only a private copy can stay in registers.
        ptrdiff_t row_offsets[2 * VECTOR_BYTES];
        memcpy(row_offsets, layout->rows.src + row, 2 * lanes * sizeof *row_offsets);
        for (size_t next_col = 0; next_col < cols; next_col += lanes) {
            const size_t col = size_min(next_col, cols - lanes);
            vector_t columns[VECTOR_BYTES];
            load_transposed(columns, tile.src + col * elem_bytes, row_offsets, row_offsets + lanes, elem_bytes);
#pragma GCC unroll 16
            for (size_t i = 0; i < lanes; i++)
                store_vector(dst + col_offsets[col + i], columns[i]);
        }
    }
}

// Transposes elements of 3 or 6 bytes, of which a half holds 12 bytes, in slots of 4 or 8 bytes. A row has at least 16
// bytes, and the load for its last columns starts early.
ALWAYS_INLINE void transpose_padded_blocks(const slm_tile_layout *layout, slm_copy_tile tile,
                                           const ptrdiff_t *col_offsets, size_t elem_bytes)
{
#define EXPAND(elem_bytes, i) \
    (unsigned char)((i) / slot_bytes * (elem_bytes) + size_min((i) % slot_bytes, (elem_bytes) - 1))
#define COMPACT(elem_bytes, i) (unsigned char)(((i) / (elem_bytes) * slot_bytes + (i) % (elem_bytes)) % VECTOR_BYTES)
    const size_t slot_bytes = elem_bytes / 3 * 4, lanes = VECTOR_BYTES / slot_bytes;
    const size_t rows = tile.counts[SLM_ROWS], cols = tile.counts[SLM_COLS];
    const half_vector_t expand = {LIST_16(EXPAND, elem_bytes, 0)}, compact = {LIST_16(COMPACT, elem_bytes, 0)};
    for (size_t next_col = 0; next_col < cols; next_col += lanes) {
        const size_t col = size_min(next_col, cols - lanes);
        const size_t start = size_min(col * elem_bytes, cols * elem_bytes - VECTOR_BYTES);
        const vector_t shifted_expand = repeat_half(expand + (unsigned char)(col * elem_bytes - start));
        for (size_t next_row = 0; next_row < rows; next_row += 2 * lanes) {
            const size_t row = size_min(next_row, rows - 2 * lanes);
            const ptrdiff_t *const row_offsets = layout->rows.src + row;
            vector_t columns[VECTOR_BYTES];
#pragma GCC unroll 4
            for (size_t i = 0; i < lanes; i++)
                columns[i] = look_up_bytes(
                    load_halves(tile.src + start + row_offsets[i], tile.src + start + row_offsets[lanes + i]),
                    shifted_expand);
            transpose_squares(columns, slot_bytes);
#pragma GCC unroll 4
            for (size_t i = 0; i < lanes; i++)
                store_packed_halves(tile.dst + row * elem_bytes + col_offsets[col + i],
                                    look_up_bytes(columns[i], repeat_half(compact)));
        }
    }
}

// The tile has at least one square's rows. With fewer columns than a square, loads extend past the last column, so the
// blocks at the end of the source move by element.
ALWAYS_INLINE void transpose_narrow_blocks(const slm_tile_layout *layout, slm_copy_tile tile,
                                           const ptrdiff_t *col_offsets, size_t elem_bytes)
{
    const size_t lanes = VECTOR_BYTES / elem_bytes, rows = tile.counts[SLM_ROWS], cols = tile.counts[SLM_COLS];
    const size_t block_cols = size_min(cols, lanes);
    const ptrdiff_t *const row_offsets = layout->rows.src, max_offset = tile.src_end - tile.src - VECTOR_BYTES;
    const bool may_overrun = cols < lanes && layout->max_row_offset > max_offset;
    for (size_t next_col = 0; next_col < cols; next_col += lanes) {
        const size_t col = size_min(next_col, cols - block_cols);
        const unsigned char *const src = tile.src + col * elem_bytes;
        for (size_t next_row = 0; next_row < rows; next_row += 2 * lanes) {
            const size_t low = size_min(next_row, rows - lanes), high = size_min(next_row + lanes, rows - lanes);
            bool overruns = false;
            for (size_t row = low; may_overrun && row < high + lanes; row++)
                overruns |= row_offsets[row] > max_offset;
            if (overruns) {
                for (size_t i = 0; i < cols; i++)
                    for (size_t row = low; row < high + lanes; row++)
                        memcpy(tile.dst + col_offsets[i] + row * elem_bytes, src + row_offsets[row] + i * elem_bytes,
                               elem_bytes);
                continue;
            }
            vector_t columns[VECTOR_BYTES];
            load_transposed(columns, src, row_offsets + low, row_offsets + high, elem_bytes);
#pragma GCC unroll 16
            for (size_t i = 0; i < lanes; i++) {
                if (i >= block_cols)
                    break;
                unsigned char *const dst = tile.dst + col_offsets[col + i];
                store_halves(dst + low * elem_bytes, dst + high * elem_bytes, columns[i]);
            }
        }
    }
}

ALWAYS_INLINE vector_t gather_vector(const unsigned char *src, const slm_shuffle_window *windows, size_t window_count)
{
    vector_t vector = {};
#pragma GCC unroll 4
    for (size_t i = 0; i < window_count; i++)
        vector = or_vectors(vector,
                            look_up_bytes(load_halves(src + windows[i].src_offsets[0], src + windows[i].src_offsets[1]),
                                          load_vector((const unsigned char *)windows[i].indices)));
    return vector;
}

// Moves vector `index` of each block. With a constant `window_count`, the windows stay in registers.
ALWAYS_INLINE void shuffle_vectors(const slm_tile_layout *layout, slm_copy_tile tile, size_t index, size_t window_count,
                                   const slm_shuffle_window *windows)
{
    const slm_shuffle_table *const table = &layout->shuffle;
    const ptrdiff_t block_rows = (ptrdiff_t)table->block_rows, last_row = (ptrdiff_t)tile.counts[SLM_ROWS] - block_rows;
    const ptrdiff_t src_step = block_rows * table->src_row_stride, last_src = last_row * table->src_row_stride;
    const ptrdiff_t dst_step = block_rows * table->dst_row_stride, last_dst = last_row * table->dst_row_stride;
    const size_t high_offset = table->dst_offsets[index][1] - table->dst_offsets[index][0];
    tile.dst += table->dst_offsets[index][0];
    for (size_t col = 0; col < tile.counts[SLM_COLS]; col++) {
        unsigned char *dst = tile.dst + layout->cols.dst[col], *const last = dst + last_dst;
        const unsigned char *const column = tile.src + layout->cols.src[col];
        for (const unsigned char *src = column; dst < last; dst += dst_step, src += src_step)
            store_halves(dst, dst + high_offset, gather_vector(src, windows, window_count));
        store_halves(last, last + high_offset, gather_vector(column + last_src, windows, window_count));
    }
}

ALWAYS_INLINE void shuffle_blocks(const slm_tile_layout *layout, slm_copy_tile tile, size_t window_count)
{
    for (size_t i = 0; i < layout->shuffle.vector_count; i++) {
        // Stores may alias the table, so only a private copy can stay in registers.
        slm_shuffle_window windows[MAX_REGISTER_WINDOWS];
        memcpy(windows, layout->shuffle.windows + i * window_count, window_count * sizeof *windows);
        shuffle_vectors(layout, tile, i, window_count, windows);
    }
}

static void move_by_shuffle(const slm_tile_layout *layout, const slm_copy_tile *tile)
{
    const size_t window_count = layout->shuffle.windows_per_vector;
    if (window_count == 1)
        shuffle_blocks(layout, *tile, 1);
    else if (window_count == 2)
        shuffle_blocks(layout, *tile, 2);
    else if (window_count == 3)
        shuffle_blocks(layout, *tile, 3);
    else if (window_count == MAX_REGISTER_WINDOWS)
        shuffle_blocks(layout, *tile, MAX_REGISTER_WINDOWS);
    else
        for (size_t i = 0; i < layout->shuffle.vector_count; i++)
            shuffle_vectors(layout, *tile, i, window_count, layout->shuffle.windows + i * window_count);
}

ALWAYS_INLINE void transpose_batch(const slm_tile_layout *layout, slm_copy_tile tile, const ptrdiff_t *col_offsets,
                                   size_t elem_bytes)
{
    const bool is_narrow =
        tile.counts[SLM_ROWS] * elem_bytes < sizeof(vector_t) || tile.counts[SLM_COLS] * elem_bytes < VECTOR_BYTES;
    slm_copy_tile matrix = tile;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)tile.counts[SLM_BATCH]; i++) {
        matrix.dst = tile.dst + i * layout->dst_batch_stride;
        matrix.src = tile.src + i * layout->src_batch_stride;
        if (elem_bytes % 3 == 0)
            transpose_padded_blocks(layout, matrix, col_offsets, elem_bytes);
        else if (is_narrow)
            transpose_narrow_blocks(layout, matrix, col_offsets, elem_bytes);
        else
            transpose_blocks(layout, matrix, col_offsets, elem_bytes);
    }
}

#define CALL_FOR_SCALAR_SIZE(bytes, function, ...) \
    ((bytes) == 1   ? function(__VA_ARGS__, 1)     \
     : (bytes) == 2 ? function(__VA_ARGS__, 2)     \
     : (bytes) == 4 ? function(__VA_ARGS__, 4)     \
                    : function(__VA_ARGS__, 8))

[[gnu::noinline]] static void move_by_transpose(const slm_tile_layout *layout, const slm_copy_tile *tile,
                                                const ptrdiff_t *col_offsets)
{
    if (layout->elem_bytes == 3)
        transpose_batch(layout, *tile, col_offsets, 3);
    else if (layout->elem_bytes == 6)
        transpose_batch(layout, *tile, col_offsets, 6);
    else
        CALL_FOR_SCALAR_SIZE(layout->elem_bytes, transpose_batch, layout, *tile, col_offsets);
}

static void move_through_buffer(const slm_tile_layout *layout, const slm_copy_tile *tile)
{
    alignas(LINE_BYTES) unsigned char buffer[SLM_TRANSPOSE_BUFFER_BYTES];
    ptrdiff_t col_offsets[SLM_MAX_LIST_LENGTH];
    const size_t column_bytes = tile->counts[SLM_ROWS] * layout->elem_bytes;
    const size_t pitch = slm_get_buffer_pitch(column_bytes);
    for (size_t col = 0; col < tile->counts[SLM_COLS]; col++)
        col_offsets[col] = (ptrdiff_t)(col * pitch);
    slm_copy_tile buffered = *tile;
    buffered.dst = buffer;
    move_by_transpose(layout, &buffered, col_offsets);
    for (size_t col = 0; col < tile->counts[SLM_COLS]; col++)
        copy_element(tile->dst + layout->cols.dst[col], buffer + col * pitch, column_bytes, MAX_UNIT_BYTES, false);
}

void VARIANT(slm_move_tile)(const slm_tile_layout *layout, const slm_copy_tile *tile)
{
    if (layout->kind == SLM_COPY_TRANSPOSE)
        move_by_transpose(layout, tile, layout->cols.dst);
    else if (layout->kind == SLM_COPY_BUFFERED_TRANSPOSE)
        move_through_buffer(layout, tile);
    else if (layout->kind == SLM_COPY_SHUFFLE)
        move_by_shuffle(layout, tile);
    else if (layout->kind == SLM_COPY_BYTES)
        move_byte_runs(layout, *tile);
    else if (layout->kind == SLM_COPY_FILL)
        CALL_FOR_SCALAR_SIZE(layout->elem_bytes, fill_rows, layout, *tile);
    else if (layout->kind == SLM_COPY_STRIDED)
        CALL_FOR_ELEMENT_SIZE(layout->elem_bytes, move_strided_elements, layout, *tile);
    else
        CALL_FOR_ELEMENT_SIZE(layout->elem_bytes, move_elements, layout, *tile);
}
