#include "plan/cpu/staged_table.h"

#include <string.h>
#include <sys/param.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/conversion.h"

enum {
    PREFETCH_DISTANCE_BYTES = 6144,
    LONG_CHANNEL_BYTES = 512,   // a run of this length ends at its channel, and needs no per-element factors
    WRITE_BACK_LAG_BYTES = 256, // a load that follows its stores too closely stalls on store forwarding
};

slm_problem slm_make_staging_problem(const slm_problem *tile)
{
    slm_problem staged = *tile;
    for (size_t axis = 0, bytes = tile->elem_bytes; axis < tile->rank; bytes *= tile->axes[axis++].size)
        staged.axes[axis].dst_stride = (ptrdiff_t)bytes;
    return staged;
}

size_t slm_get_converted_bytes(const slm_problem *tile, size_t bytes)
{
    return bytes / tile->elem_bytes * get_operand_elem_bytes(tile, SLM_DST);
}

size_t slm_count_shared_contiguous_axes(const slm_problem *problem)
{
    const slm_problem staged = slm_make_staging_problem(problem);
    size_t count = 0;
    while (count < slm_problem_count_contiguous_axes(problem) &&
           problem->axes[count].src_stride == staged.axes[count].dst_stride)
        count++;
    return count;
}

// A table under construction. If `fields` is NULL, the fields are only counted.
typedef struct {
    stage_table header;
    job_offset *fields;
    size_t count;
} table_builder;

static size_t reserve_fields(table_builder *table, size_t count)
{
    table->count += count;
    return table->count - count;
}

static void write_field(table_builder *table, size_t index, ptrdiff_t value)
{
    if (table->fields)
        table->fields[index] = value;
}

// Along the rows, the last block overlaps its predecessor. Along any other axis, the last block extends past the axis.
static void write_blocks(const slm_problem *tile, const slm_stage_block *block, table_builder *table)
{
    slm_problem grid = slm_make_staging_problem(tile);
    const size_t row_axes = block->col_axis, rows = (size_t)grid.axes[row_axes].dst_stride / tile->elem_bytes;
    size_t count = size_ceil_div(rows, block->rows);
    table->header.stage_pitch = rows * tile->elem_bytes;
    for (size_t axis = row_axes; axis < grid.rank; axis++) {
        const size_t extent = size_max(block->extents[axis], 1);
        grid.axes[axis].size = size_ceil_div(grid.axes[axis].size, extent);
        grid.axes[axis].src_stride *= (ptrdiff_t)extent;
        grid.axes[axis].dst_stride *= (ptrdiff_t)extent;
        count *= grid.axes[axis].size;
    }
    const size_t blocks = table->header.blocks = size_round_up(count, BLOCKS_PER_LINE);
    table->header.src_offsets_index = reserve_fields(table, blocks);
    table->header.stage_offsets_index = reserve_fields(table, blocks);
    table->header.first_rows_index = reserve_fields(table, blocks);
    table->header.filled_bytes_index = reserve_fields(table, blocks / BLOCKS_PER_LINE);
    table->header.row_offsets_index = reserve_fields(table, rows);

    slm_nd_iterator row = {};
    ptrdiff_t lowest_row = 0, highest_row = 0;
    for (size_t i = 0; i < rows; i++, slm_nd_iterator_advance(&row, grid.axes, row_axes)) {
        write_field(table, table->header.row_offsets_index + i, row.src);
        lowest_row = MIN(lowest_row, row.src);
        highest_row = MAX(highest_row, row.src);
    }
    slm_nd_iterator block_origin = {};
    for (size_t i = 0, next_row = 0; i < blocks; i++) {
        const ptrdiff_t first_row = (ptrdiff_t)size_min(next_row, rows - block->rows);
        const ptrdiff_t src = block_origin.src + block->window_start;
        write_field(table, table->header.src_offsets_index + i,
                    src + (row_axes == 1 ? first_row * grid.axes[0].src_stride : 0));
        write_field(table, table->header.stage_offsets_index + i,
                    block_origin.dst + first_row * (ptrdiff_t)tile->elem_bytes);
        write_field(table, table->header.first_rows_index + i, first_row);
        if (i % BLOCKS_PER_LINE == 0)
            write_field(table, table->header.filled_bytes_index + i / BLOCKS_PER_LINE,
                        block_origin.dst > WRITE_BACK_LAG_BYTES
                            ? (ptrdiff_t)slm_get_converted_bytes(tile, (size_t)block_origin.dst - WRITE_BACK_LAG_BYTES)
                            : 0);
        const ptrdiff_t last_byte = src + highest_row + (ptrdiff_t)size_round_up(tile->elem_bytes, VECTOR_BYTES) - 1;
        table->header.lowest = MIN(table->header.lowest, src + lowest_row);
        table->header.highest = MAX(table->header.highest, last_byte);
        // The last block is repeated to pad the list to a multiple of BLOCKS_PER_LINE.
        if (i + 1 < count && (next_row += block->rows) >= rows) {
            next_row = 0;
            slm_nd_iterator_advance(&block_origin, grid.axes + row_axes, grid.rank - row_axes);
        }
    }
}

// Sets the run fields of `header`, and returns the number of tile axes that a run spans.
static size_t find_run_axes(const slm_problem *tile, size_t max_axes, const size_t split_axes[MAX_SPLIT_AXES],
                            stage_table *header)
{
    size_t run_axes = 0, run_bytes = get_operand_elem_bytes(tile, SLM_DST);
    for (bool is_split = false;
         run_axes < max_axes && !is_split && tile->axes[run_axes].dst_stride == (ptrdiff_t)run_bytes;) {
        if (tile->axes[run_axes].channel_step) {
            if (run_bytes >= LONG_CHANNEL_BYTES)
                break;
            header->channel_elems = run_bytes / get_operand_elem_bytes(tile, SLM_DST);
        }
        for (size_t split = 0; split < MAX_SPLIT_AXES; split++) {
            header->run_step_bytes[split] = split_axes[split] == run_axes ? run_bytes : 0;
            is_split |= split_axes[split] == run_axes;
        }
        run_bytes *= tile->axes[run_axes++].size;
    }
    header->run_bytes = run_bytes;
    header->runs = slm_problem_get_operand_bytes(tile, SLM_DST) / run_bytes;
    return run_axes;
}

static void write_runs(const slm_problem *tile, const slm_stage_block *block, const size_t split_axes[MAX_SPLIT_AXES],
                       table_builder *table)
{
    const size_t run_axes =
        find_run_axes(tile, block->kind == STAGE_NONE ? slm_count_shared_contiguous_axes(tile) : tile->rank, split_axes,
                      &table->header);
    const size_t listed_axes[] = {split_axes[0], split_axes[1], slm_problem_find_channel_axis(tile)};
    static_assert(RUN_SPLIT_INDICES + COUNT_OF(listed_axes) == RUN_FIELD_COUNT);
    table->header.runs_index = table->count;
    slm_nd_iterator run = {};
    do {
        const size_t entry_index = reserve_fields(table, RUN_FIELD_COUNT);
        write_field(table, entry_index + RUN_OFFSET, run.dst);
        write_field(table, entry_index + RUN_SRC_OFFSET, run.src);
        for (size_t i = 0; i < COUNT_OF(listed_axes); i++)
            if (listed_axes[i] >= run_axes && listed_axes[i] < tile->rank)
                write_field(table, entry_index + RUN_SPLIT_INDICES + i,
                            (ptrdiff_t)run.indices[listed_axes[i] - run_axes]);
    } while (slm_nd_iterator_advance(&run, tile->axes + run_axes, tile->rank - run_axes));
}

// A run that spans several channels has one factor per element. The factors' period is at least LINE_BYTES elements,
// and the list extends LINE_BYTES elements past one period.
static void write_factors(const slm_problem *problem, table_builder *table)
{
    stage_table *const header = &table->header;
    const size_t repeats = size_max(header->channel_elems, 1);
    header->factors = slm_conversion_count_channels(problem);
    if (header->channel_elems) {
        header->period = size_round_up(LINE_BYTES, header->factors * repeats);
        header->factors = header->period + LINE_BYTES;
    }
    const size_t bytes = slm_conversion_get_factor_bytes(problem, header->factors);
    header->factors_index = reserve_fields(table, size_ceil_div(bytes, sizeof(job_offset)));
    if (table->fields)
        slm_conversion_write_factors(problem, header->factors, repeats, table->fields + header->factors_index);
}

// Writes the prefetch offsets in source order. Axes merge into one run while their gaps are less than a cache line.
static void write_prefetch_offsets(const slm_problem *tile, table_builder *table)
{
    size_t order[SLM_MAX_AXES], run_bytes = tile->elem_bytes, rank = 0;
    slm_axis outer_axes[SLM_MAX_AXES];
    slm_problem_sort_axes(tile, SLM_SRC, order);
    for (size_t i = 0; i < tile->rank; i++) {
        const size_t size = tile->axes[order[i]].size, step = get_absolute_stride(&tile->axes[order[i]], SLM_SRC);
        if (step < run_bytes + LINE_BYTES)
            run_bytes += (size - 1) * step;
        else
            outer_axes[rank++] = (slm_axis){.size = size, .src_stride = (ptrdiff_t)step};
    }
    table->header.prefetches_index = table->count;
    const ptrdiff_t origin = slm_problem_get_origin(tile, SLM_SRC);
    slm_nd_iterator run = {};
    do
        for (size_t offset = 0; offset < run_bytes + LINE_BYTES - 1; offset += LINE_BYTES)
            write_field(table, reserve_fields(table, 1), run.src - origin + (ptrdiff_t)size_min(offset, run_bytes - 1));
    while (slm_nd_iterator_advance(&run, outer_axes, rank));
    table->header.prefetch_distance = size_ceil_div(PREFETCH_DISTANCE_BYTES, slm_problem_get_bytes(tile));
    table->header.prefetches = table->count - table->header.prefetches_index;
}

// The mask has LINE_BYTES of padding at each end, since the kernel loads full cache lines around the runs.
static void write_byte_mask(const slm_problem *tile, table_builder *table)
{
    const slm_problem staged = slm_make_staging_problem(tile);
    const size_t bytes = slm_problem_get_bytes(tile);
    table->header.byte_mask_index =
        reserve_fields(table, size_ceil_div(bytes + 2 * (size_t)LINE_BYTES, sizeof(job_offset)));
    if (!table->fields)
        return;
    slm_axis lanes = {.size = 1, .dst_stride = 1};
    for (size_t axis = 0; axis < staged.rank; axis++)
        if (staged.axes[axis].masked)
            lanes = staged.axes[axis];
    unsigned char *const mask = (unsigned char *)(table->fields + table->header.byte_mask_index) + LINE_BYTES;
    for (size_t offset = 0; offset < bytes; offset++)
        mask[offset] = tile->skip_lanes >> offset / (size_t)lanes.dst_stride % lanes.size & 1 ? 0 : UINT8_MAX;
}

static table_builder write_table(const slm_problem *problem, const slm_problem *tile, const slm_stage_block *block,
                                 const size_t split_axes[MAX_SPLIT_AXES], job_offset *fields)
{
    table_builder table = {.fields = fields, .count = sizeof table.header / sizeof *fields};
    if (block->kind != STAGE_NONE)
        write_blocks(tile, block, &table);
    write_runs(tile, block, split_axes, &table);
    write_prefetch_offsets(tile, &table);
    write_factors(problem, &table);
    if (tile->skip_lanes)
        write_byte_mask(tile, &table);
    if (fields)
        memcpy(fields, &table.header, sizeof table.header);
    return table;
}

slm_status slm_stage_make_table(const slm_problem *problem, const slm_problem *tile, const slm_stage_block *block,
                                const size_t split_axes[MAX_SPLIT_AXES], slm_kernel_config *config)
{
    const size_t field_count = write_table(problem, tile, block, split_axes, nullptr).count;
    SLM_TRY(slm_kernel_config_allocate_table(config, field_count * sizeof(job_offset)));
    write_table(problem, tile, block, split_axes, config->table);
    return SLM_OK;
}
