// Writes a panel's columns for the lines kernel. Each column is one run of the destination.
//
//   blocks      |==head==|========|========|===|==tail==|
//   lines    |   .   | full  | full  | full  | full  | full  |  .    |
//
// STORE_NON_TEMPORAL: all columns have the same line offset, so the blocks after the head are line-aligned.
// STORE_CARRIED: the offsets differ, so each column carries the end of its previous block into the next store.
// STORE_DEFERRED: a misaligned head or tail is saved, and merged with the adjacent run when the task ends.
// STORE_CACHED: the output fits in the cache, so blocks use ordinary unaligned stores.
typedef enum { STORE_CACHED, STORE_NON_TEMPORAL, STORE_CARRIED, STORE_DEFERRED } store_mode_t;

// A step covers STEP_COLS columns. The last step overlaps its predecessor, so the overlapping columns have two slots.
enum { STEP_BLOCKS = LOADS_FULL_LINES ? SUBLINES : 1, STEP_COLS = STEP_BLOCKS * BLOCK_COLS };

typedef struct {
    long dst_offsets[PANEL_COLS];
    line_t carried[PANEL_COLS]; // each column's last line, rotated to its destination line offset
    line_t heads[PANEL_COLS * BLOCK_LINES], tails[PANEL_COLS * BLOCK_LINES];
    bool has_heads, has_carried;
    uint tail_overlap_bytes; // the overlap of a tail with the previous block; 0 if there are no tails
    partial_line_t partial;
} columns_t;

SLM_INLINE void init_columns(columns_t *columns)
{
    columns->partial = (partial_line_t){0};
    // Splicing may read these lines before their first write, which Oclgrind would report as uninitialized.
    for (uint slot = 0; slot < PANEL_COLS && SLM_TRACKS_UNINITIALIZED; slot++)
        columns->heads[slot * BLOCK_LINES] = columns->carried[slot] = 0;
}

SLM_INLINE void flush_columns(columns_t *columns)
{
    flush_partial_line(&columns->partial);
}

SLM_INLINE size_t get_column_slot(size_t col, size_t cols)
{
    return col < cols - cols % STEP_COLS ? col : col + STEP_COLS - cols % STEP_COLS;
}

SLM_INLINE void compute_column_offsets(columns_t *columns, const lines_job *job, const task_t *task)
{
    const job_axis *const axes = job->loops.axes + job->row_axes;
    const size_t full_cols = task->cols - task->cols % STEP_COLS;
    compute_offset_list(columns->dst_offsets, axes, job->col_axes, task->first_col, full_cols, true);
    if (full_cols < task->cols)
        compute_offset_list(columns->dst_offsets + full_cols, axes, job->col_axes,
                            task->first_col + task->cols - STEP_COLS, STEP_COLS, true);
}

// Writes a block whose first column is at `slot`. `saved_lines` points to the heads, the tails or the carried lines.
SLM_INLINE void write_block(global uchar *dst, line_t (*lines)[BLOCK_LINES], const long *dst_offsets,
                            line_t *saved_lines, size_t slot, store_mode_t store_mode, prefetcher_t *prefetcher)
{
    dst_offsets += slot;
    if (store_mode == STORE_CACHED) {
        SLM_UNROLLED_FOR(i, ALL_LINES)
            store_line(dst + dst_offsets[i / BLOCK_LINES] + i % BLOCK_LINES * LINE_BYTES,
                       lines[i / BLOCK_LINES][i % BLOCK_LINES]);
        return;
    }
    SLM_UNROLLED_FOR(i, ALL_LINES) {
        const int col = i / BLOCK_LINES;
        const line_t line = lines[col][i % BLOCK_LINES];
        global uchar *const address = dst + dst_offsets[col] + i % BLOCK_LINES * LINE_BYTES;
        prefetch_line(prefetcher, i);
        if (store_mode == STORE_CARRIED) {
            const line_t rotated = rotate_line(line, get_line_offset(address), IS_WORD_ALIGNED);
            store_line_non_temporal(address - get_line_offset(address),
                                    splice_lines(saved_lines[slot + col], rotated, get_line_offset(address)));
            saved_lines[slot + col] = rotated;
        } else if (store_mode == STORE_NON_TEMPORAL) {
            store_line_non_temporal(address, line);
        } else {
            saved_lines[slot * BLOCK_LINES + i] = line;
        }
    }
}

// Initializes each column's carried line from the last line of its head.
LINE_FUNCTION void carry_heads(columns_t *columns, global const uchar *dst, size_t cols)
{
    SLM_ROLLED
    for (size_t slot = 0; slot < CEIL_DIV(cols, STEP_COLS) * STEP_COLS; slot++)
        columns->carried[slot] = rotate_line(columns->heads[(slot + 1) * BLOCK_LINES - 1],
                                             get_line_offset(dst + columns->dst_offsets[slot]), IS_WORD_ALIGNED);
}

// Stores the lines of a deferred block that end past its first `written_bytes` bytes. Returns the new carried line.
SLM_INLINE line_t store_deferred_block(global uchar *dst, const line_t *lines, line_t carried, size_t written_bytes)
{
    const size_t line_offset = get_line_offset(dst);
    SLM_ROLLED
    for (size_t line = 0; line < BLOCK_LINES; line++) {
        const line_t rotated = rotate_line(lines[line], line_offset, IS_WORD_ALIGNED);
        if ((line + 1) * LINE_BYTES - line_offset > written_bytes)
            store_line_non_temporal(dst - line_offset + line * LINE_BYTES, splice_lines(carried, rotated, line_offset));
        carried = rotated;
    }
    return carried;
}

// Writes the heads and tails of a task's runs, in an order in which consecutive runs are likely to be adjacent.
LINE_FUNCTION void finish_columns(const columns_t *columns, const lines_job *job, const task_t *task,
                                  partial_line_t *partial, const prefetcher_t *shared)
{
    const size_t cols = task->cols, adjacent_step = MAX(job->adjacent_step, 1),
                 overlap_bytes = columns->tail_overlap_bytes;
    const size_t bytes = (task->end_row - task->first_row) * get_row_bytes(job);
    const bool has_heads = columns->has_heads;
    global uchar *const runs = task->dst + task->first_row * get_row_bytes(job);
    if (!has_heads && !overlap_bytes)
        return;
    prefetcher_t prefetcher;
    copy_prefetcher(&prefetcher, shared);
    size_t iteration = 0;
    SLM_ROLLED
    for (size_t first = 0; first < MIN(adjacent_step, cols); first++) {
        // The end address and the pending last line of the previous run.
        global uchar *end = NULL;
        line_t last = 0;
        SLM_ROLLED
        for (size_t col = first; col < cols; col += adjacent_step) {
            const size_t slot = get_column_slot(col, cols);
            global uchar *const start = runs + columns->dst_offsets[slot];
            const line_t *const head = columns->heads + slot * BLOCK_LINES;
            if (iteration++ % BATCH_LINES == 0)
                prefetch_batch(&prefetcher);
            const bool is_adjacent = start == end;
            if (!is_adjacent) {
                append_to_line(partial, end - get_line_offset(end), end, last, true);
                append_to_line(partial, start, start + -get_line_offset(start) % LINE_BYTES,
                               rotate_line(*head, get_line_offset(start), IS_WORD_ALIGNED), true);
            }
            if (has_heads)
                last = store_deferred_block(start, head, last, is_adjacent ? 0 : LINE_BYTES - 1);
            end = start + bytes;
            if (columns->has_carried)
                last = columns->carried[slot];
            if (overlap_bytes)
                last = store_deferred_block(end - BLOCK_LINES * LINE_BYTES, columns->tails + slot * BLOCK_LINES, last,
                                            overlap_bytes);
        }
        append_to_line(partial, end - get_line_offset(end), end, last, true);
    }
}
