// The stage method, for CPUs: for shapes whose fastest axes are too short or too interleaved to assemble full cache
// lines in registers, such as a batch of small matrices. A work-group is one work-item.
//
// For each tile, small source blocks are written to a staging buffer in destination order, and the buffer is written
// back in aligned cache lines. All tiles have the same shape, so the host lists their blocks and runs once, in a table.
//
//   source   a0 a1 a2 | b0 b1 b2      blocks      stage   a0 b0 a1 b1 a2 b2      lines      destination
//
// A partial tile at the end of an axis is staged like a full tile, and only its valid elements are written back.
//
// If the tiles form one stream in both operands, and their blocks repeat with a short period, the host compiles in one
// period: PERIOD_BLOCKS blocks at PERIOD_SRC_OFFSETS and PERIOD_STAGE_OFFSETS, whose rows are ROW_PITCH bytes apart and
// whose columns are STAGE_PITCH bytes apart. A period advances by PERIOD_SRC_BYTES and PERIOD_STAGE_BYTES.
//
// A conversion is applied during write-back. Run offsets are in converted bytes.
//
// In addition to the macros of staged_block.h and convert.h, the host defines SLM_BYTES, MAX_RUNS, MASKED,
// SHARED_ROW_OFFSETS (all blocks start at row 0) and CHANNEL_VARIES_IN_RUN (a run's elements have different factors).
#include <slm/device.h>

#include "../strided/multi_index.h"

#include "cacheline_writer.h"
#include "staged_block.h"
#include "staged_convert.h"

// A line load may start up to LINE_BYTES before the first run.
enum { STAGE_START = LINE_BYTES };

// Loads four blocks of a tile at either end of the source. Out-of-bounds bytes read as zeros.
LINE_FUNCTION void load_edge_blocks(line_t *lines, source_t source, long tile, global const long *block_offsets,
                                    global const long *first_rows, global const long *row_offsets)
{
    SLM_ROLLED
    for (uint i = 0; i < VECTORS * SUBLINES; i++) {
        const uint block = i % SUBLINES;
        const ulong byte_offset =
            tile + block_offsets[block] +
            get_source_offset(i / SUBLINES, row_offsets + (SHARED_ROW_OFFSETS ? 0 : first_rows[block]));
        subline_t *const subline = (subline_t *)lines + i;
        const bool is_in_bounds = byte_offset < source.bytes && source.bytes - byte_offset >= VECTOR_BYTES;
        *subline = is_in_bounds ? load_subline(source.lowest + byte_offset) : 0;
        if (!is_in_bounds && byte_offset + VECTOR_BYTES < source.bytes + VECTOR_BYTES)
            load_bounded_bytes((uchar *)subline, source, byte_offset, VECTOR_BYTES);
    }
}

typedef struct {
    global const uchar *src;
    global const long *next, *end;
} prefetcher_t;

SLM_INLINE void prefetch_line(prefetcher_t *prefetcher)
{
    if (SLM_HAS_PREFETCH && !PERIOD_BLOCKS && prefetcher->next < prefetcher->end)
        simd_prefetch(prefetcher->src, *prefetcher->next++);
}

// Prefetches as much of the source as one line of the destination consumes.
SLM_INLINE void prefetch_for_line(prefetcher_t *prefetcher)
{
#if PERIOD_BLOCKS
    enum { BYTES = CEIL_DIV(TO_STAGED_BYTES(LINE_BYTES) * PERIOD_SRC_BYTES, PERIOD_STAGE_BYTES) };
    SLM_UNROLLED_FOR(i, CEIL_DIV(BYTES, LINE_BYTES))
        simd_prefetch(prefetcher->src, i * LINE_BYTES);
    prefetcher->src += BYTES;
#else
    SLM_UNROLLED_FOR(i, CEIL_DIV(TO_STAGED_BYTES(LINE_BYTES), LINE_BYTES))
        prefetch_line(prefetcher);
#endif
}

// The write-back state of one destination run.
typedef struct {
    global uchar *start, *end;
    global uchar *next;            // the destination address of the next full cache line
    uint offset;                   // the staging buffer offset of the bytes for `next`
    global const uchar *byte_mask; // one byte per staged byte; 0 selects `fill`
    line_t fill;
    bool non_temporal;
    converter_t converter;
} run_t;

SLM_INLINE void init_run(run_t *run, global uchar *dst, uint bytes, uint offset, ulong fill)
{
    const uint head_bytes = -get_line_offset(dst) % LINE_BYTES;
    run->start = dst;
    run->end = dst + bytes;
    run->next = dst + head_bytes;
    run->offset = offset + head_bytes;
    run->fill = as_uint16((ulong8)rotate(fill, 8UL * get_line_offset(dst)));
}

SLM_INLINE line_t load_staged_line(run_t *run, slm_t stage, uint offset)
{
#if HAS_CONVERSION
    return load_converted_line(&run->converter, stage, offset);
#else
    line_t line;
    slm_block_load(*(uchar(*)[LINE_BYTES]) & line, stage, offset);
    if (!MASKED)
        return line;
    const line_t mask = load_line(run->byte_mask + offset);
    return (line & mask) | (run->fill & ~mask);
#endif
}

// Writes the run's next full lines that end at or before `end_offset` in the staging buffer.
SLM_INLINE void write_back_lines(run_t *run, slm_t stage, uint end_offset, prefetcher_t *prefetcher)
{
    SLM_ROLLED
    for (; run->offset + LINE_BYTES <= end_offset; run->offset += LINE_BYTES, run->next += LINE_BYTES) {
        prefetch_for_line(prefetcher);
        const line_t line = load_staged_line(run, stage, run->offset);
        if (run->non_temporal)
            store_line_non_temporal(run->next, line);
        else
            store_line(run->next, line);
    }
}

SLM_INLINE uint get_end_offset(const run_t *run)
{
    return run->offset + (int)(run->end - run->next);
}

// `offset` is the start of the run in the staging buffer.
SLM_INLINE void finish_run(run_t *run, slm_t stage, uint offset, partial_line_t *partial, prefetcher_t *prefetcher)
{
    const uint line_offset = get_line_offset(run->start);
    append_to_line(partial, run->start, MIN(run->start + -line_offset % LINE_BYTES, run->end),
                   load_staged_line(run, stage, offset - line_offset), run->non_temporal);
    write_back_lines(run, stage, get_end_offset(run), prefetcher);
    if (run->next < run->end)
        append_to_line(partial, run->next, run->end, load_staged_line(run, stage, run->offset), run->non_temporal);
    prefetch_line(prefetcher);
}

// Shuffles four blocks, and stores them at `offsets` of the staging buffer.
SLM_INLINE void stage_blocks(slm_t stage, line_t (*lines)[VECTORS], const uint *offsets, uint pitch)
{
    shuffle_block(lines);
    SLM_UNROLLED_FOR(block, SUBLINES)
        SIMD_FOR(i, *lines)
            stage_vector(stage, TO_STAGED_BYTES(STAGE_START) + offsets[block], pitch, i,
                         get_subline((*lines)[i], block));
}

#if PERIOD_BLOCKS
constant long period_src_offsets[] = {PERIOD_SRC_OFFSETS};
constant uint period_stage_offsets[] = {PERIOD_STAGE_OFFSETS};

// Like fill_staging_buffer(), with constant offsets. All loads must be within the source.
SLM_INLINE void stage_periods(slm_t stage, uint blocks, global const uchar *src, run_t *run, prefetcher_t *prefetcher)
{
    enum { LAG_BYTES = 256, WRITE_BACK_BLOCKS = SUBLINES * MAX(1, 8 / VECTORS) };
    const uint run_end = get_end_offset(run);
    SLM_ROLLED
    for (uint offset = 0; blocks > 0; blocks -= PERIOD_BLOCKS, offset += PERIOD_STAGE_BYTES, src += PERIOD_SRC_BYTES) {
        const slm_t period = slm_slice(stage, offset, SLM_BYTES - offset);
        SLM_UNROLLED_FOR(group, PERIOD_BLOCKS / SUBLINES) {
            const int first = group * SUBLINES;
            // A block's stores start at the top of its columns, so all earlier columns are complete.
            const int filled_bytes =
                offset + period_stage_offsets[first] - period_stage_offsets[first] % MAX(STAGE_PITCH, 1) - LAG_BYTES;
            if (first % WRITE_BACK_BLOCKS == 0)
                write_back_lines(run, stage, MIN(STAGE_START + TO_CONVERTED_BYTES((uint)MAX(filled_bytes, 0)), run_end),
                                 prefetcher);
            line_t lines[VECTORS];
            SIMD_FOR(i, lines) {
                subline_t sublines[SUBLINES];
                SIMD_FOR(block, sublines)
                    sublines[block] = load_subline(src + period_src_offsets[first + block] + get_source_offset(i, 0));
                lines[i] = join_sublines(sublines);
            }
            uint offsets[SUBLINES];
            SIMD_FOR(block, offsets)
                offsets[block] = period_stage_offsets[first + block];
            stage_blocks(period, &lines, offsets, STAGE_PITCH);
        }
    }
}
#endif

// Writes back the first run while the buffer fills, which keeps memory traffic steady when a tile is a single run.
// `tile` is the source offset of the tile's first element.
SLM_INLINE void fill_staging_buffer(slm_t stage, global const stage_table *table, source_t source, long tile,
                                    run_t *run, prefetcher_t *prefetcher)
{
    global const long *const lists = (global const long *)table;
    global const long *const block_offsets = lists + table->src_offsets_index, *const stage_offsets =
                                                                                   lists + table->stage_offsets_index;
    global const long *const first_rows = lists + table->first_rows_index, *const row_offsets =
                                                                               lists + table->row_offsets_index;
    const uint blocks = table->blocks, pitch = table->stage_pitch;
    global const long *const filled = lists + table->filled_bytes_index;
    const uint run_end = get_end_offset(run);
    const bool is_in_bounds = tile + table->lowest >= 0 && tile + table->highest < (long)source.bytes;
#if PERIOD_BLOCKS
    if (is_in_bounds) {
        stage_periods(stage, blocks, source.lowest + tile, run, prefetcher);
        return;
    }
#endif
    SLM_ROLLED
    for (uint first = 0; first < blocks; first += SUBLINES) {
        line_t lines[VECTORS];
        // After the first run is written back, about half of the prefetches are issued here to sustain memory traffic.
        if (run->offset + LINE_BYTES > run_end)
            SLM_UNROLLED_FOR(i, CEIL_DIV(VECTORS, 2))
                prefetch_line(prefetcher);
        if (is_in_bounds && !PERIOD_BLOCKS) {
            SIMD_FOR(i, lines) {
                subline_t sublines[SUBLINES];
                SIMD_FOR(block, sublines)
                    sublines[block] = load_subline(
                        source.lowest + tile + block_offsets[first + block] +
                        get_source_offset(i, row_offsets + (SHARED_ROW_OFFSETS ? 0 : first_rows[first + block])));
                lines[i] = join_sublines(sublines);
            }
        } else {
            line_t loaded[VECTORS];
            load_edge_blocks(loaded, source, tile, block_offsets + first, first_rows + first, row_offsets);
            SIMD_FOR(i, lines)
                lines[i] = loaded[i];
        }
        uint offsets[SUBLINES];
        SIMD_FOR(block, offsets)
            offsets[block] = BLOCK == STAGE_ELEMENT ? (first + block) * ELEM_BYTES : (uint)stage_offsets[first + block];
        stage_blocks(stage, &lines, offsets, pitch);
        write_back_lines(run, stage, MIN(STAGE_START + (uint)filled[first / SUBLINES], run_end), prefetcher);
    }
}

LINE_FUNCTION void move_tiles(const tiled_job *job, global const stage_table *table, global uchar *dst, source_t source,
                              slm_t stage, ulong task, ulong end)
{
    global const long *const lists = (global const long *)table;
    run_t run;
    run.byte_mask = (global const uchar *)(lists + table->byte_mask_index);
    run.non_temporal = job->loops.non_temporal;
    init_converter(&run.converter, table, source);
    partial_line_t partial[MAX_RUNS];
    SLM_ROLLED
    for (uint i = 0; i < table->runs; i++) {
        partial[i].first = partial[i].end = dst;
        if (SLM_TRACKS_UNINITIALIZED)
            partial[i].bytes = 0;
    }
    long staged_src = -1;
    SLM_ROLLED
    for (; task < end; task++) {
        const offsets_t tile = compute_offsets(job->loops.axes, job->loops.rank, task);
        const offsets_t next = PERIOD_BLOCKS
                                   ? (offsets_t){tile.src + table->prefetch_distance}
                                   : compute_offsets(job->loops.axes, job->loops.rank, task + table->prefetch_distance);
        prefetcher_t prefetcher = {source.lowest + job->loops.src_origin + next.src, lists + table->prefetches_index,
                                   lists + table->prefetches_index + (job->loops.prefetches ? table->prefetches : 0)};
        long extents[MAX_SPLIT_AXES];
        uint run_bytes = table->run_bytes;
        SIMD_FOR(i, extents) {
            extents[i] = get_split_extent(&job->split_axes[i], task);
            if (table->run_step_bytes[i])
                run_bytes = extents[i] * table->run_step_bytes[i];
        }
        const ulong channel = FACTOR_BYTES ? REMAINDER(task / job->channels.tasks_per_tile, job->channels.tile_count) *
                                                 job->channels.extent
                                           : 0;
        init_run(&run, dst + tile.dst, run_bytes, STAGE_START, job->loops.fill);
        const long tile_src = job->loops.src_origin + tile.src;
        seek_converter(&run.converter, STAGE_START, channel, tile_src);
        // In a broadcast, the staging buffer may already hold this tile.
        if (BLOCK != STAGE_NONE && tile_src != staged_src)
            fill_staging_buffer(stage, table, source, tile_src, &run, &prefetcher);
        staged_src = tile_src;
        SLM_ROLLED
        for (uint i = 0; i < table->runs; i++) {
            global const long *const entry = lists + table->runs_index + i * RUN_FIELD_COUNT;
            const uint offset = STAGE_START + i * table->run_bytes;
            if (entry[RUN_SPLIT_INDICES] >= extents[0] || entry[RUN_SPLIT_INDICES + 1] >= extents[1])
                continue;
            if (i > 0) {
                init_run(&run, dst + tile.dst + entry[RUN_OFFSET], run_bytes, offset, job->loops.fill);
                seek_converter(&run.converter, offset, channel + entry[RUN_CHANNEL], tile_src + entry[RUN_SRC_OFFSET]);
            }
            finish_run(&run, stage, offset, &partial[i], &prefetcher);
        }
        SLM_ROLLED
        while (SLM_HAS_PREFETCH && !PERIOD_BLOCKS && prefetcher.next < prefetcher.end)
            prefetch_line(&prefetcher);
    }
    SLM_ROLLED
    for (uint i = 0; i < table->runs; i++)
        flush_partial_line(&partial[i]);
}

SERIAL_KERNEL stage(global uchar *dst, global const uchar *src, tiled_job job, global const stage_table *table)
{
    slm_init(slm, SLM_BYTES);
    // Line loads also read the bytes around a run, which Oclgrind would report as uninitialized.
    if (SLM_TRACKS_UNINITIALIZED)
        for (uint byte_offset = 0; byte_offset < SLM_BYTES; byte_offset += sizeof(ulong))
            slm_scalar_store(ulong, slm, byte_offset, 0);
    slm_mark_written(slm, 0, SLM_BYTES);
    const source_t source = {src + job.loops.src_offset_bytes, job.loops.src_bytes};
    const ulong first = get_group_id(0) * job.loops.partition_size;
    move_tiles(&job, table, dst + job.loops.dst_offset_bytes + job.loops.dst_origin, source, slm, first,
               MIN(first + job.loops.partition_size, job.loops.task_count));
    simd_streaming_fence();
}
