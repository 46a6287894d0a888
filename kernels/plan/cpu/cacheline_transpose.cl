// The lines method, for CPUs: assembles each destination cache line in registers, and stores it once. A work-group is
// one work-item, and no SLM is used. The bottlenecks are load latency and the store count: every store queues behind
// the non-temporal stores, so even a register spill is costly.
//
// The destination's fastest axes form the rows, and the source's form the columns. A task moves one panel of columns,
// one band of rows at a time, and prefetches the next band in source order. The source is thus read in long runs, and
// the destination's pages are reused.
//
//          |<--- panel --->|
//          +---------------+-------        the source, with a block as #
//   band   | # # # # # # # |
//   next   | > prefetch >  |
//          |               |
//
// In addition to the macros of cacheline_block.h, the host defines the maxima PANEL_COLS and BAND_ROWS, and UNIT_BYTES,
// which is 4 if all destination strides are multiples of 4. USES_STRIPS selects cacheline_strips.h for a transpose.
#include <slm/device.h>

#include "../strided/multi_index.h"

#include "cacheline_block.h"
#include "cacheline_writer.h"

enum {
    IS_WORD_ALIGNED = UNIT_BYTES >= 4,
    ALL_LINES = BLOCK_COLS * BLOCK_LINES,
    // A block's line count is a multiple of the prefetch batch size.
    BATCH_LINES = ALL_LINES % 4 == 0   ? 4
                  : ALL_LINES % 3 == 0 ? 3
                                       : 2 - ALL_LINES % 2,
};

#include "cacheline_prefetch.h"
#include "cacheline_tasks.h"

#if USES_STRIPS
#include "cacheline_strips.h"
#else
#include "cacheline_sweeps.h"
#endif

LINE_FUNCTION void move_tasks(const lines_job *job, global uchar *dst, global const uchar *src, ulong task_index,
                              ulong end)
{
    const bool non_temporal = job->loops.non_temporal && (!IS_WORD_ALIGNED || (uintptr_t)dst % 4 == 0);
    long src_offsets[2][LISTED_ROWS];
    columns_t columns;
    init_columns(&columns);
    src_offsets[0][0] = columns.dst_offsets[0] = 0;
    if (BLOCK == BLOCK_JOIN)
        compute_offset_list(src_offsets[0], job->loops.axes + job->row_axes, job->col_axes, 0, LISTED_ROWS, false);
    ulong listed_col = BLOCK == BLOCK_JOIN ? 0 : ULONG_MAX;

    // Each iteration initializes the next band, and moves the previous band.
    task_t tasks[2];
    band_t bands[2];
    bands[0].src_offsets = src_offsets[0];
    bands[1].src_offsets = src_offsets[HAS_ROW_LIST];
    const band_t *band = NULL;
    do {
        band_t *next = &bands[band == bands];
        const bool ends_task = !band || band->end_row == band->task->end_row;
        if (!ends_task) {
            next->task = band->task;
            next->row = band->end_row;
        } else if (task_index < end) {
            task_t *const task = &tasks[task_index % 2];
            init_task(task, job, dst, src, task_index++);
            next->task = task;
            next->row = task->first_row;
        } else {
            next = NULL;
        }
        if (next)
            init_band(next, job);
        if (band && listed_col != band->task->first_col) {
            listed_col = band->task->first_col;
            compute_column_offsets(&columns, job, band->task);
        }
        if (band)
            move_band(job, band, next ? next : band, &columns, non_temporal);
        band = next;
    } while (band);
    flush_columns(&columns);
}

SERIAL_KERNEL lines(global uchar *dst, global const uchar *src, lines_job job)
{
    dst += job.loops.dst_offset_bytes + job.loops.dst_origin;
    src += job.loops.src_offset_bytes + job.loops.src_origin;
    const ulong first = get_group_id(0) * job.loops.partition_size;
    // Only BLOCK_COPY can have fewer rows than one block.
    if (BLOCK == BLOCK_COPY && job.rows < BLOCK_ROWS) {
        SLM_ROLLED
        for (ulong byte_offset = 0; byte_offset < job.rows; byte_offset++)
            dst[byte_offset] = src[byte_offset];
        return;
    }
    move_tasks(&job, dst, src, first, MIN(first + job.loops.partition_size, job.loops.task_count));
    simd_streaming_fence();
}
