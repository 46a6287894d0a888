// Moves a band of the lines kernel from registers straight to the destination.
#include "cacheline_columns.h"

// Consecutive rows of blocks that span the panel and use the same store mode.
typedef struct {
    global uchar *dst;
    global const uchar *src;
    const long *src_offsets;
    size_t blocks;               // the number of block rows
    bool interleaves_block_rows; // whether two rows of blocks alternate across the panel
    size_t cols;
    size_t elem_bytes;
    store_mode_t store_mode;
    line_t *saved_lines;
} sweep_t;

#if BLOCK == BLOCK_ELEMENT
// An element's interior lines are loaded at the destination's alignment, so only its two ends are rotated.
SLM_INLINE void move_row(const sweep_t *sweep, size_t row, columns_t *columns, prefetcher_t *prefetcher)
{
    const size_t bytes = sweep->elem_bytes, cols = sweep->cols;
    const store_mode_t store_mode = sweep->store_mode;
    global uchar *const run = sweep->dst + row * bytes;
    global const uchar *src = sweep->src + sweep->src_offsets[row];
    SLM_ROLLED
    for (size_t col = 0; col < cols; col++, src += bytes) {
        global uchar *const dst = run + columns->dst_offsets[col];
        const size_t line_offset = get_line_offset(dst), end_line_offset = get_line_offset(dst + bytes);
        const line_t first = load_line(src);
        prefetch_step(prefetcher);
        if (store_mode == STORE_CACHED) {
            store_line(dst, first);
            SLM_ROLLED
            for (size_t byte_offset = LINE_BYTES - line_offset; byte_offset + LINE_BYTES < bytes;
                 byte_offset += LINE_BYTES)
                store_line(dst + byte_offset, load_line(src + byte_offset));
            store_line(dst + bytes - LINE_BYTES, load_line(src + bytes - LINE_BYTES));
            continue;
        }
        prefetch_line(prefetcher, 0);
        if (store_mode == STORE_DEFERRED)
            columns->heads[col] = first;
        else
            store_line_non_temporal(
                dst - line_offset,
                splice_lines(columns->carried[col], rotate_line(first, line_offset, IS_WORD_ALIGNED), line_offset));
        SLM_ROLLED
        for (size_t byte_offset = LINE_BYTES - line_offset; byte_offset + LINE_BYTES <= bytes;
             byte_offset += LINE_BYTES) {
            prefetch_line(prefetcher, 0);
            store_line_non_temporal(dst + byte_offset, load_line(src + byte_offset));
        }
        if (end_line_offset > 0)
            columns->carried[col] = rotate_line(bytes > LINE_BYTES ? load_line(src + bytes - LINE_BYTES) : first,
                                                end_line_offset, IS_WORD_ALIGNED);
    }
}

SLM_INLINE void move_blocks(const sweep_t *sweep, columns_t *columns, prefetcher_t *prefetcher)
{
    SLM_ROLLED
    for (size_t row = 0; row < sweep->blocks; row++)
        move_row(sweep, row, columns, prefetcher);
}

#elif BLOCK == BLOCK_TRANSPOSE
// Moves one row of blocks, or two interleaved rows if `is_pair` is 1.
SLM_INLINE void move_block_row(const sweep_t *sweep, size_t first_row, size_t is_pair, columns_t *columns,
                               prefetcher_t *prefetcher)
{
    // Unroll only small blocks, whose squares fit in registers.
    enum { UNROLL = BLOCK_ROWS <= 16 ? STEP_BLOCKS : 1 };
    const size_t last_col = sweep->cols - STEP_COLS;
    const size_t steps = CEIL_DIV(sweep->cols, STEP_COLS) << is_pair;
    const store_mode_t store_mode = sweep->store_mode;
    SLM_ROLLED
    for (size_t step = 0; step < steps; step++) {
        const size_t slot = (step >> is_pair) * STEP_COLS, row = first_row + (step & is_pair) * BLOCK_ROWS;
        global const uchar *const src = sweep->src + MIN(slot, last_col) * ELEM_BYTES;
        squares_t squares[STEP_BLOCKS];
        prefetch_step(prefetcher);
        if (LOADS_FULL_LINES)
            load_wide_squares(squares, src, sweep->src_offsets + row);
        else
            load_squares(squares, src, sweep->src_offsets + row);
#pragma unroll UNROLL
        for (size_t block = 0; block < STEP_BLOCKS; block++) {
            line_t lines[BLOCK_COLS][BLOCK_LINES];
            transpose_squares(lines, &squares[block]);
            write_block(sweep->dst + row * ROW_BYTES, lines, columns->dst_offsets, sweep->saved_lines,
                        slot + block * BLOCK_COLS, store_mode, prefetcher);
        }
    }
}

SLM_INLINE void move_blocks(const sweep_t *sweep, columns_t *columns, prefetcher_t *prefetcher)
{
    SLM_ROLLED
    for (size_t block = 0, is_pair; block < sweep->blocks; block += 1 + is_pair) {
        is_pair = sweep->interleaves_block_rows && block + 1 < sweep->blocks;
        move_block_row(sweep, block * BLOCK_ROWS, is_pair, columns, prefetcher);
    }
}

#else
SLM_INLINE void move_blocks(const sweep_t *sweep, columns_t *columns, prefetcher_t *prefetcher)
{
    const store_mode_t store_mode = sweep->store_mode;
    global uchar *dst = sweep->dst;
    global const uchar *src = sweep->src;
    SLM_ROLLED
    for (size_t left = sweep->blocks; left > 0;
         left--, dst += BLOCK_ROWS * ROW_BYTES, src += BLOCK_ROWS * SRC_ROW_BYTES) {
        line_t lines[BLOCK_COLS][BLOCK_LINES];
        prefetch_step(prefetcher);
        load_block(lines, src, sweep->src_offsets);
        write_block(dst, lines, columns->dst_offsets, sweep->saved_lines, 0, store_mode, prefetcher);
    }
}
#endif

// The hot loop is a separate function, to minimize register pressure.
LINE_FUNCTION void move_sweep(const sweep_t *sweep, columns_t *columns, prefetcher_t *shared)
{
    prefetcher_t prefetcher;
    copy_prefetcher(&prefetcher, shared);
    move_blocks(sweep, columns, &prefetcher);
    *shared = prefetcher;
}

// Chooses the store mode of a non-temporal block that overlaps its predecessor by `overlap_rows` rows.
SLM_INLINE void choose_store_mode(sweep_t *sweep, columns_t *columns, const lines_job *job, bool is_head,
                                  ulong overlap_rows)
{
    sweep->saved_lines = columns->carried;
    if (job->has_uniform_alignment && get_line_offset(sweep->dst) == 0) {
        sweep->store_mode = STORE_NON_TEMPORAL;
    } else if (is_head) {
        sweep->store_mode = STORE_DEFERRED;
        sweep->saved_lines = columns->heads;
        columns->has_heads = true;
    } else if (overlap_rows > 0) {
        sweep->store_mode = STORE_DEFERRED;
        sweep->saved_lines = columns->tails;
        columns->tail_overlap_bytes = overlap_rows * get_row_bytes(job);
    } else {
        sweep->store_mode = STORE_CARRIED;
    }
}

// Moves `band` while prefetching `next`.
SLM_INLINE void move_band(const lines_job *job, const band_t *band, const band_t *next, columns_t *columns,
                          bool non_temporal)
{
    const task_t *const task = band->task;
    const bool ends_task = band->end_row == task->end_row;
    const uint steps = count_band_blocks(band) * CEIL_DIV(task->cols, STEP_COLS);
    const uint step_lines = BLOCK == BLOCK_ELEMENT ? job->elem_bytes / LINE_BYTES : STEP_BLOCKS * ALL_LINES;
    // Finishing a column costs about as much as storing one line.
    const uint stores = steps * step_lines + (ends_task && HAS_ROW_LIST ? task->cols : 0);
    runs_t runs;
    prefetcher_t prefetcher;
    find_prefetch_runs(&runs, next, job);
    init_prefetcher(&prefetcher, &runs, job->loops.prefetches, steps, non_temporal ? stores : 0);
    sweep_t sweep;
    sweep.cols = task->cols;
    sweep.elem_bytes = job->elem_bytes;
    sweep.interleaves_block_rows = job->interleaves_block_rows;
    sweep.store_mode = STORE_CACHED;
    SLM_ROLLED
    for (ulong row = band->row, done_row = row; row < band->end_row;
         row = get_next_block_row(task, done_row - BLOCK_ROWS)) {
        const bool is_head = row == task->first_row;
        sweep.dst = task->dst + row * get_row_bytes(job);
#if HAS_ROW_LIST
        sweep.src = task->src;
        sweep.src_offsets = band->src_offsets + (row - band->row);
#else
        sweep.src = task->src + (long)row * SRC_ROW_BYTES;
        sweep.src_offsets = band->src_offsets;
#endif
        if (is_head) {
            columns->has_heads = columns->has_carried = false;
            columns->tail_overlap_bytes = 0;
        }
        if (non_temporal)
            choose_store_mode(&sweep, columns, job, is_head, done_row - row);
        const bool is_single_block =
            sweep.store_mode == STORE_DEFERRED || (is_head && task->grid_row < row + BLOCK_ROWS);
        sweep.blocks = is_single_block ? 1 : (band->end_row - row) / BLOCK_ROWS;
        move_sweep(&sweep, columns, &prefetcher);
        done_row = row + sweep.blocks * BLOCK_ROWS;
        // Unless the next block is line-aligned, that block is spliced with the head's last line.
        if (is_head && sweep.store_mode == STORE_DEFERRED && task->grid_row == done_row) {
            columns->has_carried = true;
            if (BLOCK != BLOCK_ELEMENT)
                carry_heads(columns, sweep.dst, task->cols);
        }
    }
    if (ends_task)
        finish_columns(columns, job, task, &columns->partial, &prefetcher);
}
