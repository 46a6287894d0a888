// The planner of kernels/plan/cpu/staged_transpose.cl: chooses a block and a tile. The constants here and in
// staged_table.c were tuned with `slm bench core random permute` on PoCL.
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/conversion.h"
#include "plan/cpu/staged_table.h"
#include "plan/strided/method.h"

extern const char slm_embedded_plan_staged_transpose[];

enum {
    MAX_LISTED_ELEMS = 2048, // the maximum element count of a tile with one table entry per element
    MAX_COMPILED_COLS = 64,
    SRC_RUN_BYTES = 512,
    DST_RUN_BYTES = 768,
    LONG_SHARED_BYTES = 512, // a run of this size in both operands is converted without staging
};

// A stream is a long sequence of small subarrays. Each period of blocks is unrolled, which limits its number of loads.
enum {
    MAX_SUBARRAY_BYTES = 8 << 10,
    MIN_STREAM_BYTES = 256 << 10,
    STREAM_PREFETCH_BYTES = 2048,
    MIN_PERIOD_LOADS = 32,
    MAX_PERIOD_LOADS = 256,
};

static const struct {
    size_t min_bytes, max_bytes;
} tuning_configs[SLM_TUNING_CONFIG_COUNT] = {
    {KIB(8), KIB(40)}, {KIB(4), KIB(12)}, {KIB(2), KIB(24)}, {KIB(16), KIB(64)}, {KIB(1), KIB(6)}};

static size_t count_vector_elems(size_t elem_bytes)
{
    return VECTOR_BYTES / size_round_up_pow2(elem_bytes);
}

static bool supports_problem(const slm_traits *device, const slm_problem *problem)
{
    const size_t contiguous_axis_count = slm_problem_count_contiguous_axes(problem);
    return slm_supports_cpu_kernels(device) && problem->elem_bytes < LINE_BYTES &&
           (slm_problem_get_contiguous_bytes(problem) >= LINE_BYTES ||
            (problem->has_count_axis && contiguous_axis_count == problem->rank));
}

// Returns the size in bytes of the longest destination prefix that fits in one vector in both operands, or 0.
static size_t find_window_block(const slm_problem *problem, slm_stage_block *block)
{
    slm_problem window = *problem;
    const size_t contiguous_axis_count = slm_problem_count_contiguous_axes(problem);
    bool spans_axis = true;
    for (window.rank = 0; window.rank < contiguous_axis_count && spans_axis;) {
        const size_t size = get_axis_limit(problem, window.rank);
        size_t *const extent = &window.axes[window.rank++].size;
        for (*extent = size_min(size, VECTOR_BYTES); *extent > 1; --*extent)
            if (slm_problem_get_bytes(&window) <= VECTOR_BYTES &&
                slm_problem_get_span(&window, SLM_SRC) <= VECTOR_BYTES)
                break;
        spans_axis = *extent == size;
        block->extents[window.rank - 1] = *extent;
    }
    if (slm_problem_get_bytes(&window) > VECTOR_BYTES)
        return 0;
    block->kind = STAGE_WINDOW;
    block->window_start = -slm_problem_get_origin(&window, SLM_SRC);
    window = slm_make_staging_problem(&window);
    slm_nd_iterator elem = {};
    do
        for (ptrdiff_t byte = 0; byte < (ptrdiff_t)problem->elem_bytes; byte++)
            block->window |= (uint64_t)(elem.src - block->window_start + byte) << 4 * (elem.dst + byte);
    while (slm_nd_iterator_advance(&elem, window.axes, window.rank));
    return slm_problem_get_bytes(&window);
}

// Returns the bytes that a transpose block moves per load or store, or 0 if no transpose block applies.
static size_t find_transpose_block(const slm_problem *problem, slm_stage_block *block)
{
    const size_t elem_bytes = problem->elem_bytes, vector_elems = count_vector_elems(elem_bytes);
    const size_t contiguous_axis_count = slm_problem_count_contiguous_axes(problem);
    size_t axis = 0, rows = 1;
    for (; axis < problem->rank && problem->axes[axis].src_stride != (ptrdiff_t)elem_bytes; axis++)
        rows *= problem->axes[axis].size;
    // Short columns must be contiguous, so that a store may overrun into the next column.
    if (vector_elems < 2 || axis == 0 || axis == problem->rank ||
        (rows < vector_elems && axis >= contiguous_axis_count))
        return 0;
    const size_t cols = problem->axes[axis].size;
    block->kind = STAGE_TRANSPOSE;
    block->col_axis = axis;
    block->rows = size_min(rows, vector_elems);
    block->extents[axis] =
        cols > MAX_COMPILED_COLS ? vector_elems : size_ceil_div(cols, size_ceil_div(cols, vector_elems));
    block->packed_rows =
        axis == 1 && cols < vector_elems && problem->axes[0].src_stride == (ptrdiff_t)(cols * elem_bytes);
    const size_t loads = size_ceil_div(block->rows, block->packed_rows ? vector_elems / size_round_up_pow2(cols) : 1);
    const size_t stores = size_ceil_div(block->extents[axis], vector_elems / size_round_up_pow2(block->rows));
    return 2 * block->rows * block->extents[axis] * elem_bytes / (loads + stores);
}

static slm_stage_block choose_block(const slm_problem *problem)
{
    slm_stage_block element = {.kind = STAGE_ELEMENT, .rows = 1};
    for (size_t axis = 0; axis < problem->rank; axis++)
        element.extents[axis] = 1;
    slm_problem shared = *problem;
    shared.rank = slm_count_shared_contiguous_axes(problem);
    if (has_conversion(problem) && slm_problem_get_operand_bytes(&shared, SLM_DST) >= LONG_SHARED_BYTES) {
        element.kind = STAGE_NONE;
        return element;
    }
    slm_stage_block window = element, transpose = element;
    const size_t window_bytes = find_window_block(problem, &window),
                 transpose_bytes = find_transpose_block(problem, &transpose);
    return size_max(window_bytes, transpose_bytes) <= problem->elem_bytes ? element
           : window_bytes >= transpose_bytes                              ? window
                                                                          : transpose;
}

// Returns the axis along which small subarrays follow each other in both operands, or the rank if there is none.
static size_t find_stream_axis(const slm_problem *problem)
{
    size_t span_bytes = problem->elem_bytes, bytes = problem->elem_bytes;
    for (size_t axis = 0; axis < slm_problem_count_contiguous_axes(problem) && bytes <= MAX_SUBARRAY_BYTES; axis++) {
        const ptrdiff_t stride = problem->axes[axis].src_stride;
        if (stride >= (ptrdiff_t)span_bytes && stride <= 2 * (ptrdiff_t)bytes &&
            get_axis_limit(problem, axis) >= MIN_STREAM_BYTES / size_max(bytes, 1))
            return axis;
        span_bytes += (problem->axes[axis].size - 1) * get_magnitude(stride);
        bytes *= problem->axes[axis].size;
    }
    return problem->rank;
}

static slm_problem choose_tile(const slm_traits *device, const slm_problem *problem, size_t tuning_config,
                               slm_stage_block *block)
{
    size_t granules[MAX_JOB_AXES];
    memcpy(granules, block->extents, sizeof granules);
    if (block->kind == STAGE_TRANSPOSE)
        granules[0] = block->rows;
    const size_t stream_axis = find_stream_axis(problem);
    if (stream_axis < problem->rank) {
        // A tile with a period has whole groups of blocks.
        size_t block_count = 1;
        for (size_t axis = 0; axis < stream_axis; axis++)
            block_count *= size_ceil_div(problem->axes[axis].size, granules[axis]);
        granules[stream_axis] *= BLOCKS_PER_LINE / size_get_lowest_bit(block_count | BLOCKS_PER_LINE);
    }
    // The remaining SLM is reserved for blocks that overrun the tile, and for rounding up to a power of two.
    size_t max_bytes = size_min(tuning_configs[tuning_config].max_bytes, device->slm_bytes / 4);
    if (block->kind == STAGE_ELEMENT)
        max_bytes = size_min(max_bytes, MAX_LISTED_ELEMS * problem->elem_bytes);
    slm_tile_constraints constraints = {{[SLM_SRC] = SRC_RUN_BYTES, [SLM_DST] = DST_RUN_BYTES}, max_bytes, granules};
    const slm_problem tile = slm_choose_tile_shape(problem, &constraints);
    // A stream is fastest with a staging buffer of less than a page.
    const size_t min_bytes = tuning_configs[tuning_config].min_bytes / (stream_axis < problem->rank ? 4 : 1);
    if (slm_problem_get_bytes(&tile) >= min_bytes)
        return tile;
    constraints.run_bytes[SLM_DST] = size_min(min_bytes, slm_get_converted_bytes(problem, min_bytes));
    return slm_choose_tile_shape(problem, &constraints);
}

// A transpose block needs a positive source stride, which BGR to RGB planes lacks. Reversing such an axis has no cost
// if the destination's runs are long.
static slm_problem orient_source_axes(slm_problem problem)
{
    for (size_t axis = 1; axis < problem.rank; axis++)
        if (problem.axes[axis].src_stride == -(ptrdiff_t)problem.elem_bytes &&
            problem.axes[axis].dst_stride >= DST_RUN_BYTES)
            slm_problem_reverse_axis(&problem, axis);
    return problem;
}

// Compiles in the offsets of one period of the tile's blocks, if the tiles form a stream and the period is short.
static void define_period(const slm_problem *problem, const slm_problem *tile, const slm_stage_block *block,
                          slm_kernel_config *config)
{
    stage_table *const table = config->table;
    const size_t *const src_offsets = (const size_t *)table + table->src_offsets_index;
    const size_t *const stage_offsets = (const size_t *)table + table->stage_offsets_index;
    const size_t axis = find_stream_axis(problem), block_loads = block->kind == STAGE_TRANSPOSE ? block->rows : 1;
    // The tile must span the axes before `axis`, which include a transpose's single row axis and its column axis.
    bool is_stream = axis < problem->rank && block->kind != STAGE_NONE && table->runs == 1 &&
                     (block->kind != STAGE_TRANSPOSE || (block->col_axis == 1 && axis > 1));
    for (size_t i = 0; is_stream && i < axis; i++)
        is_stream = tile->axes[i].size == problem->axes[i].size;
    size_t period = 0;
    if (is_stream) {
        const size_t step_count = tile->axes[axis].size / block->extents[axis];
        // A longer period amortizes the loop's overhead.
        for (size_t steps = 1; steps <= step_count && period * block_loads < MIN_PERIOD_LOADS; steps++) {
            const size_t blocks = table->blocks / step_count * steps;
            if (step_count % steps == 0 && blocks % BLOCKS_PER_LINE == 0 && blocks * block_loads <= MAX_PERIOD_LOADS)
                period = blocks;
        }
    }
    slm_kernel_config_define(config, "PERIOD_BLOCKS", period);
    slm_kernel_config_define(config, "ROW_PITCH", period && block->col_axis ? (size_t)problem->axes[0].src_stride : 0);
    if (period == 0)
        return;
    const size_t period_count = table->blocks / period;
    slm_kernel_config_define(config, "PERIOD_SRC_BYTES",
                             tile->axes[axis].size / period_count * (size_t)tile->axes[axis].src_stride);
    slm_kernel_config_define(config, "PERIOD_STAGE_BYTES", slm_problem_get_bytes(tile) / period_count);
    slm_kernel_config_define(config, "STAGE_PITCH", table->stage_pitch);
    config->list_defines[0] = (typeof(*config->list_defines)){"PERIOD_SRC_OFFSETS", src_offsets, period};
    config->list_defines[1] = (typeof(*config->list_defines)){"PERIOD_STAGE_OFFSETS", stage_offsets, period};
    table->prefetch_distance = STREAM_PREFETCH_BYTES + 2 * (size_t)tile->axes[axis].src_stride;
}

static slm_status configure_kernel(const slm_traits *device, const slm_problem *original, size_t tuning_config,
                                   slm_method_config *method_config)
{
    const slm_problem oriented = orient_source_axes(*original), *const problem = &oriented;
    slm_stage_block block = choose_block(problem);
    const slm_problem tile = choose_tile(device, problem, tuning_config, &block);
    size_t rows = 1;
    for (size_t axis = 0; axis < problem->rank; axis++) {
        method_config->tile.extents[axis] = tile.axes[axis].size;
        rows *= axis < block.col_axis ? tile.axes[axis].size : 1;
    }
    block.rows = size_max(size_min(block.rows, rows), 1);
    slm_find_split_axes(problem, &tile, method_config->tile.split_axes);
    slm_kernel_config *const config = &method_config->kernel_config;
    SLM_TRY(slm_stage_make_table(problem, &tile, &block, method_config->tile.split_axes, config));
    const stage_table *const table = config->table;

    // Buffer sizes are rounded up, so that similar shapes share a program.
    const bool is_transpose = block.kind == STAGE_TRANSPOSE;
    const size_t block_cols = is_transpose ? block.extents[block.col_axis] : 0;
    const size_t overrun_bytes = size_max(block_cols * table->stage_pitch, BLOCKS_PER_LINE * problem->elem_bytes);
    // The maximum number of staged bytes that produce one cache line of the destination.
    const size_t line_bytes = LINE_BYTES * (has_conversion(problem) ? problem->elem_bytes : 1);
    config->slm_bytes = size_round_up_pow2(slm_problem_get_bytes(&tile) + overrun_bytes + 4 * line_bytes);
    if (block.kind == STAGE_NONE)
        config->slm_bytes = LINE_BYTES;
    config->source = slm_embedded_plan_staged_transpose;
    slm_kernel_config_define(config, "SLM__FULL_VECTOR_LOADS", 1);
    slm_kernel_config_define(config, "BLOCK", block.kind);
    slm_kernel_config_define(config, "ELEM_BYTES", block.kind == STAGE_WINDOW ? 1 : problem->elem_bytes);
    slm_kernel_config_define(config, "UNIT_BYTES", 1);
    slm_kernel_config_define(config, "BLOCK_ROWS", block.rows);
    slm_kernel_config_define(config, "BLOCK_COLS", block_cols);
    slm_kernel_config_define(config, "PACKED_ROWS", block.packed_rows);
    slm_kernel_config_define(config, "SHORT_COLUMNS", rows == block.rows);
    slm_kernel_config_define(config, "SHARED_ROW_OFFSETS", block.col_axis <= 1 || rows == block.rows);
    slm_kernel_config_define(config, "WINDOW", block.window);
    slm_kernel_config_define(config, "MASKED", problem->skip_lanes != 0);
    slm_kernel_config_define(config, "SLM_BYTES", config->slm_bytes);
    slm_kernel_config_define(config, "MAX_RUNS", size_max(size_round_up_pow2(table->runs), 256));
    slm_conversion_define_macros(problem, config);
    define_period(problem, &tile, &block, config);
    slm_kernel_config_define(config, "CHANNEL_VARIES_IN_RUN", table->channel_elems > 0);
    snprintf(config->summary, sizeof config->summary, "tiles of %zu bytes are %s into %zu run(s)",
             slm_problem_get_bytes(&tile),
             is_transpose                 ? "transposed"
             : block.kind == STAGE_NONE   ? "converted"
             : block.kind == STAGE_WINDOW ? "shuffled"
                                          : "copied",
             (size_t)table->runs);
    return SLM_OK;
}

static void partition_work(const slm_traits *device, const slm_problem *original,
                           const slm_method_config *method_config, strided_job *job)
{
    const slm_problem oriented = orient_source_axes(*original), *const problem = &oriented;
    job->tiled.loops = slm_make_loop_nest(device, problem);
    const slm_tile_choice *const tile = &method_config->tile;
    const size_t tile_count = slm_init_tile_loops(problem, tile->extents, tile->split_axes, &job->tiled);
    slm_partition_tasks(device, problem, tile_count, &job->tiled.loops);
}

const slm_method slm_stage_method = {
    "stage", SLM_STRATEGY_REGISTERS, supports_problem, configure_kernel, partition_work, sizeof(tiled_job), true};
