// Splits the work of the lines kernel into tasks, and each task into bands of blocks.

// BLOCK_TRANSPOSE and BLOCK_ELEMENT read their row offsets from a list. Other blocks' rows are SRC_ROW_BYTES apart.
#define HAS_ROW_LIST (BLOCK == BLOCK_TRANSPOSE || BLOCK == BLOCK_ELEMENT)

enum { LISTED_ROWS = HAS_ROW_LIST ? BAND_ROWS + 2 * BLOCK_ROWS : BLOCK == BLOCK_JOIN ? CHANNELS : 1 };

// A range of rows in one panel of columns. The first block is the head, and the following blocks start at grid_row. The
// last block is the tail, which overlaps its predecessor so that it ends at end_row.
typedef struct {
    global uchar *dst;       // the destination address of row 0, column 0
    global const uchar *src; // the source address of row 0, column first_col
    ulong first_col, cols;
    ulong first_row, grid_row, end_row;
} task_t;

// The blocks whose first row is in [row, end_row).
typedef struct {
    const task_t *task;
    ulong row, end_row;
    long *src_offsets; // the source offsets of the rows starting at `row`, or of a join's planes
} band_t;

SLM_INLINE ulong get_row_bytes(const lines_job *job)
{
#if BLOCK == BLOCK_ELEMENT
    return job->elem_bytes;
#else
    return ROW_BYTES;
#endif
}

// Writes the source or destination offsets of `count` elements of `axes`, starting at linear index `first`.
LINE_FUNCTION void compute_offset_list(long *offsets, const job_axis *axes, uint rank, ulong first, uint count,
                                       bool is_dst)
{
    const ulong size = rank ? axes->size : 1;
    const long stride = is_dst ? axes->dst_stride : axes->src_stride;
    ulong index = rank > 1 ? REMAINDER(first, size) : first;
    SLM_ROLLED
    for (uint i = 0; i < count; index = 0) {
        const offsets_t start = compute_offsets(axes, rank, first + i);
        long offset = is_dst ? start.dst : start.src;
        SLM_ROLLED
        for (const uint end = i + MIN(size - index, count - i); i < end; i++, offset += stride)
            offsets[i] = offset;
    }
}

// Returns the first row that is line-aligned in all columns, or 0 if no row is.
SLM_INLINE uint find_aligned_row(const lines_job *job, global const uchar *run)
{
#if BLOCK == BLOCK_ELEMENT
    return 0;
#else
    enum { POWER = MIN(ROW_BYTES & -ROW_BYTES, LINE_BYTES), ODD = ROW_BYTES / (ROW_BYTES & -ROW_BYTES) };
    const uint inverse = ODD * (2U - ODD * ODD); // the multiplicative inverse of ODD, modulo 64
    return job->has_uniform_alignment && get_line_offset(run) % POWER == 0
               ? -get_line_offset(run) % LINE_BYTES / POWER * inverse % (LINE_BYTES / POWER)
               : 0;
#endif
}

// Row partitions start at cache line boundaries.
SLM_INLINE ulong get_partition_start(const lines_job *job, ulong partition, uint shift)
{
    return partition == 0 ? 0
           : partition == job->row_partitions
               ? job->rows
               : job->rows / BLOCK_ROWS * partition / job->row_partitions * BLOCK_ROWS + shift;
}

SLM_INLINE void init_task(task_t *task, const lines_job *job, global uchar *dst, global const uchar *src,
                          ulong task_index)
{
    const uint inner_axes = job->row_axes + job->col_axes;
    ulong partition = 0, panel = 0;
    task->first_col = 0;
    task->cols = BLOCK == BLOCK_JOIN ? 1 : job->cols;
    if (job->row_partitions > 1) {
        partition = REMAINDER(task_index, job->row_partitions);
        task_index /= job->row_partitions;
    }
    if (HAS_ROW_LIST && job->panels > 1) {
        panel = REMAINDER(task_index, job->panels);
        task_index /= job->panels;
        // A panel's width is a multiple of four blocks, and the last panel includes the remaining columns.
        const ulong unit = SUBLINES * BLOCK_COLS, units = job->cols / unit;
        const ulong end_col = panel + 1 == job->panels ? job->cols : units * (panel + 1) / job->panels * unit;
        task->first_col = units * panel / job->panels * unit;
        task->cols = end_col - task->first_col;
    }
    const offsets_t outer = compute_offsets(job->loops.axes + inner_axes, job->loops.rank - inner_axes, task_index);
    task->dst = dst + outer.dst;
    task->src = src + outer.src + task->first_col * job->elem_bytes;
    const uint shift = find_aligned_row(job, task->dst);
    task->first_row = get_partition_start(job, partition, shift);
    task->end_row = get_partition_start(job, partition + 1, shift);
    task->grid_row = task->first_row + (partition == 0 && shift > 0 ? shift : BLOCK_ROWS);
}

SLM_INLINE ulong get_next_block_row(const task_t *task, ulong row)
{
    const ulong last = task->end_row - BLOCK_ROWS;
    return row == last ? task->end_row : MIN(row == task->first_row ? task->grid_row : row + BLOCK_ROWS, last);
}

// Completes a band whose `task` and `row` are set. A misaligned head and a tail are in addition to job->band_rows.
SLM_INLINE void init_band(band_t *band, const lines_job *job)
{
    const task_t *const task = band->task;
    const bool is_off_grid = band->row == task->first_row && task->grid_row < band->row + BLOCK_ROWS;
    const ulong end = (is_off_grid ? task->grid_row : band->row) + job->band_rows;
    band->end_row = end + BLOCK_ROWS > task->end_row ? task->end_row : end;
    if (HAS_ROW_LIST)
        compute_offset_list(band->src_offsets, job->loops.axes, job->row_axes, band->row, band->end_row - band->row,
                            false);
}

SLM_INLINE uint count_band_blocks(const band_t *band)
{
    const ulong second_row = band->row == band->task->first_row ? band->task->grid_row : band->row + BLOCK_ROWS;
    return 1 + CEIL_DIV(SATURATING_SUB(band->end_row, second_row), BLOCK_ROWS);
}

SLM_INLINE void find_prefetch_runs(runs_t *runs, const band_t *band, const lines_job *job)
{
    const long rows = band->end_row - band->row;
#if HAS_ROW_LIST
    const long run_bytes = band->task->cols * job->elem_bytes;
    const bool is_one_run = job->loops.axes[0].src_stride == run_bytes &&
                            band->src_offsets[rows - 1] - band->src_offsets[0] == (rows - 1) * run_bytes;
    set_prefetch_runs(runs, band->task->src, band->src_offsets, is_one_run ? 1 : rows,
                      is_one_run ? rows * run_bytes : run_bytes);
#else
    const long lowest_row = SRC_ROW_BYTES > 0 ? band->row : band->end_row - 1;
    set_prefetch_runs(runs, band->task->src + lowest_row * SRC_ROW_BYTES, band->src_offsets, LISTED_ROWS,
                      rows * (SRC_ROW_BYTES > 0 ? SRC_ROW_BYTES : -SRC_ROW_BYTES));
#endif
}
