// Moves a band of the lines kernel through a staging buffer. Without registers that hold a cache line, this needs fewer
// instructions than assembling lines, for small elements and for short columns.
//
// A strip is STRIP_COLS columns of the band. Half-line blocks are transposed into one half of the buffer, while the
// previous strip is written back from the other half, with loads at the destination's alignment:
//
//   source strip  --blocks-->  | column | column | ..   --lines-->  destination
//
// A column's partial last line is carried to the next band, or to the next column if that column is adjacent.
enum {
    STEP_COLS = STRIP_COLS,
    STEP_SUBLINES = 2,
    STEP_ROWS = STEP_SUBLINES * SEGMENT_ELEMS,
    MAX_COLUMN_PITCH = CEIL_DIV(LISTED_ROWS * ELEM_BYTES + VECTOR_BYTES, LINE_BYTES) * LINE_BYTES + LINE_BYTES,
};

typedef struct {
    long dst_offsets[PANEL_COLS];
    line_t carried[PANEL_COLS]; // the bytes before each of `ends`, at their line offsets
    global uchar *ends[PANEL_COLS];
    size_t slot_count; // the number of initialized entries of `ends`
    line_t stage[2 * STRIP_COLS * MAX_COLUMN_PITCH / LINE_BYTES + 2];
} columns_t;

SLM_INLINE void init_columns(columns_t *columns)
{
    columns->slot_count = 0;
    // Line loads also read the bytes around a column, which Oclgrind would report as uninitialized.
    for (uint i = 0; i < simd_lanes(columns->stage) && SLM_TRACKS_UNINITIALIZED; i++)
        columns->stage[i] = 0;
}

SLM_INLINE void compute_column_offsets(columns_t *columns, const lines_job *job, const task_t *task)
{
    compute_offset_list(columns->dst_offsets, job->loops.axes + job->row_axes, job->col_axes, task->first_col,
                        task->cols, true);
    SLM_ROLLED
    for (; columns->slot_count < task->cols; columns->slot_count++)
        columns->ends[columns->slot_count] = NULL;
}

SLM_INLINE void store_partial_line(global uchar *first, global uchar *end, line_t bytes)
{
    partial_line_t partial = {bytes, first, end};
    flush_partial_line(&partial);
}

SLM_INLINE void flush_column(const columns_t *columns, size_t slot)
{
    global uchar *const end = columns->ends[slot];
    if (get_line_offset(end) > 0)
        store_partial_line(end - get_line_offset(end), end, columns->carried[slot]);
}

SLM_INLINE void flush_columns(const columns_t *columns)
{
    SLM_ROLLED
    for (size_t slot = 0; slot < columns->slot_count; slot++)
        flush_column(columns, slot);
}

SLM_INLINE line_t load_staged_line(const uchar *staged)
{
    return *(const unaligned_line_t *)staged;
}

// Writes `bytes` staged bytes, at least one line, and keeps the partial last line in `slot`.
SLM_INLINE void stream_column(columns_t *columns, size_t slot, global uchar *dst, const uchar *staged, size_t bytes)
{
    const size_t line_offset = get_line_offset(dst);
    global uchar *next = dst - line_offset, *const end = dst + bytes;
    staged -= line_offset;
    line_t line = load_staged_line(staged);
    if (columns->ends[slot] == dst) {
        store_line_non_temporal(next, splice_lines(columns->carried[slot], line, line_offset));
    } else {
        flush_column(columns, slot);
        if (line_offset > 0)
            store_partial_line(dst, next + LINE_BYTES, line);
        else
            store_line_non_temporal(next, line);
    }
    SLM_ROLLED
    for (next += LINE_BYTES, staged += LINE_BYTES; next + LINE_BYTES <= end; next += LINE_BYTES, staged += LINE_BYTES)
        store_line_non_temporal(next, load_staged_line(staged));
    columns->carried[slot] = load_staged_line(staged);
    columns->ends[slot] = end;
}

SLM_INLINE void copy_column(global uchar *dst, const uchar *staged, size_t bytes)
{
    store_line(dst, load_staged_line(staged));
    SLM_ROLLED
    for (size_t offset = LINE_BYTES - get_line_offset(dst); offset + LINE_BYTES < bytes; offset += LINE_BYTES)
        store_line(dst + offset, load_staged_line(staged + offset));
    store_line(dst + bytes - LINE_BYTES, load_staged_line(staged + bytes - LINE_BYTES));
}

// Stages STEP_ROWS rows of one block of columns. With 12-byte segments, `may_overread` allows 16-byte loads, and each
// store extends into the next rows.
SLM_INLINE void stage_block(uchar *staged, size_t pitch, global const uchar *src, const long *row_offsets,
                            bool may_overread)
{
    typedef uint8 __attribute__((aligned(1), may_alias)) half_line_t;
    line_t square[BLOCK_COLS];
    SIMD_FOR(i, square) {
        subline_t sublines[SUBLINES];
        SIMD_FOR(subline, sublines) {
            global const uchar *const from = src + row_offsets[subline % STEP_SUBLINES * SEGMENT_ELEMS + i];
            sublines[subline] = subline >= STEP_SUBLINES ? 0 : may_overread ? load_subline(from) : load_segment(from);
        }
        square[i] = join_sublines(sublines);
    }
    transpose_square(&square);
    SIMD_FOR(col, square) {
        if (SEGMENT_BYTES == VECTOR_BYTES && SLM_HAS_CONSTANT_SHUFFLE)
            *(half_line_t *)(staged + col * pitch) = square[col].lo;
        else
            SLM_UNROLLED_FOR(subline, STEP_SUBLINES)
                *(unaligned_subline_t *)(staged + col * pitch + subline * SEGMENT_BYTES) =
                    get_subline(square[col], subline);
    }
}

LINE_FUNCTION void stage_strip(uchar *staged, size_t pitch, global const uchar *src, const long *row_offsets,
                               size_t rows, bool is_last_strip, prefetcher_t *shared)
{
    prefetcher_t prefetcher;
    copy_prefetcher(&prefetcher, shared);
    SLM_ROLLED
    for (size_t next_row = 0; next_row < rows; next_row += STEP_ROWS) {
        const size_t row = MIN(next_row, rows - STEP_ROWS);
        SLM_UNROLLED_FOR(block, STRIP_COLS / BLOCK_COLS) {
            uchar *const to = staged + block * BLOCK_COLS * pitch + row * ELEM_BYTES;
            global const uchar *const from = src + block * BLOCK_COLS * ELEM_BYTES;
            if (SEGMENT_BYTES < VECTOR_BYTES && block + 1 == STRIP_COLS / BLOCK_COLS && is_last_strip)
                stage_block(to, pitch, from, row_offsets + row, false);
            else
                stage_block(to, pitch, from, row_offsets + row, true);
        }
        prefetch_step(&prefetcher);
    }
    *shared = prefetcher;
}

// Moves `band` while prefetching `next`.
SLM_INLINE void move_band(const lines_job *job, const band_t *band, const band_t *next, columns_t *columns,
                          bool non_temporal)
{
    const task_t *const task = band->task;
    const size_t rows = band->end_row - band->row, cols = task->cols, bytes = rows * ELEM_BYTES;
    // An odd number of lines spreads the columns over the cache sets.
    const size_t pitch = (CEIL_DIV(bytes + VECTOR_BYTES - SEGMENT_BYTES, LINE_BYTES) | 1) * LINE_BYTES;
    // A column can continue an earlier column only if the band has all rows.
    const size_t slot_count = rows == job->rows && job->adjacent_step > 0 ? MIN(job->adjacent_step, cols) : cols;
    const bool has_heads = non_temporal && band->row == task->first_row;
    const bool has_tails = non_temporal && band->end_row == task->end_row;
    global uchar *const dst = task->dst + band->row * ELEM_BYTES;
    runs_t runs;
    prefetcher_t prefetcher;
    find_prefetch_runs(&runs, next, job);
    init_prefetcher(&prefetcher, &runs, job->loops.prefetches, CEIL_DIV(cols, STRIP_COLS) * CEIL_DIV(rows, STEP_ROWS),
                    0);
    uchar *halves[2] = {(uchar *)(columns->stage + 1), (uchar *)(columns->stage + 1) + STRIP_COLS * pitch};
    size_t written_cols = 0, slot = 0;
    SLM_ROLLED
    for (size_t strip = 0; written_cols < cols; strip++) {
        const size_t first_col = MIN(strip * STRIP_COLS, cols - STRIP_COLS);
        if (strip * STRIP_COLS < cols) {
            // Partial lines use ordinary stores, which would otherwise block the store queue on a cache miss.
            SLM_ROLLED
            for (size_t col = first_col; has_heads && col < MIN(first_col + STRIP_COLS, slot_count); col++)
                simd_prefetch(dst, columns->dst_offsets[col]);
            stage_strip(halves[strip % 2], pitch, task->src + first_col * ELEM_BYTES, band->src_offsets, rows,
                        first_col + STRIP_COLS + 2 > cols, &prefetcher);
        }
        const size_t end_col = MIN(strip * STRIP_COLS, cols);
        SLM_ROLLED
        for (; written_cols < end_col; written_cols++, slot = slot + 1 < slot_count ? slot + 1 : 0) {
            const uchar *const staged = halves[1 - strip % 2] + (written_cols + STRIP_COLS - end_col) * pitch;
            global uchar *const column = dst + columns->dst_offsets[written_cols];
            if (non_temporal)
                stream_column(columns, slot, column, staged, bytes);
            else
                copy_column(column, staged, bytes);
            if (has_tails && written_cols + slot_count >= cols)
                simd_prefetch(column, bytes - 1);
        }
    }
}
