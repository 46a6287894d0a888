// The planner of kernels/plan/cpu/cacheline_transpose.cl, which describes rows, columns, panels and bands. The
// constants were tuned with `slm bench permute` on PoCL.
#include <stdio.h>

#include "base/sizes.h"
#include "plan/cpu/cacheline_shape.h"
#include "plan/strided/method.h"

extern const char slm_embedded_plan_cacheline_transpose[];

enum {
    MAX_PANEL_COLS = 2048,
    MAX_BAND_ROWS = 256,
    MIN_NON_TEMPORAL_RUN_BYTES = 512,
    STRIP_BYTES = 256,      // the bytes that a band of strips writes to each column
    MAX_STRIP_BYTES = 1024, // columns of up to this size have one band, so that adjacent columns share their lines
};

static const struct {
    size_t panel_bytes; // the source bytes per panel row, for columns with uniform alignment
    size_t band_bytes;
    size_t strip_panel_bytes;
} tuning_configs[SLM_TUNING_CONFIG_COUNT] = {{KIB(8), KIB(16), 640},
                                             {KIB(2), KIB(16), 320},
                                             {KIB(4), KIB(128), 960},
                                             {KIB(1), KIB(8), 192},
                                             {KIB(16), KIB(32), 1280}};

static bool supports_problem(const slm_traits *device, const slm_problem *problem)
{
    slm_lines_shape shape;
    return slm_supports_cpu_kernels(device) && !problem->skip_lanes && slm_lines_find_shape(problem, &shape);
}

// Returns whether a block's rows fill all ways of one L1 cache set.
static bool has_cache_set_conflicts(const slm_problem *problem, const slm_lines_shape *shape)
{
    enum { SETS = 64, WAYS = 8 };
    size_t rows_in_set[SETS] = {}, last_line = SIZE_MAX;
    slm_nd_iterator row = {};
    for (size_t i = 0; i < shape->block_rows; i++, slm_nd_iterator_advance(&row, problem->axes, shape->row_axes)) {
        const size_t line = (size_t)row.src / LINE_BYTES;
        if (line != last_line && ++rows_in_set[line % SETS] >= WAYS)
            return true;
        last_line = line;
    }
    return false;
}

// A quad is four adjacent blocks, which share the source's cache lines.
static size_t get_quad_cols(size_t block_cols)
{
    return LINE_BYTES / VECTOR_BYTES * block_cols;
}

// Staging saves the rotation of misaligned lines, the packing of 12-byte segments, and the deferral of heads and tails.
static bool prefers_strips(const slm_traits *device, const slm_problem *problem, const slm_lines_shape *shape)
{
    const size_t elem_bytes = problem->elem_bytes;
    if (device->has_line_registers || shape->block != BLOCK_TRANSPOSE || shape->cols < STRIP_COLS || elem_bytes > 8)
        return false;
    return elem_bytes % 3 == 0 || shape->rows * elem_bytes <= STRIP_BYTES ||
           (!shape->has_uniform_alignment && (elem_bytes <= 2 || shape->rows * elem_bytes < MAX_STRIP_BYTES));
}

static void define_macros(const slm_problem *problem, const slm_lines_shape *shape, bool has_set_conflicts,
                          slm_kernel_config *config)
{
    const size_t elem_bytes = problem->elem_bytes, quad_cols = get_quad_cols(shape->block_cols);
    const bool is_split = shape->block == BLOCK_SPLIT, is_large = shape->block == BLOCK_ELEMENT;
    size_t stride_bits = elem_bytes;
    for (size_t i = 0; i < problem->rank; i++)
        stride_bits |= (size_t)problem->axes[i].dst_stride;
    slm_kernel_config_define(config, "SLM__FULL_VECTOR_LOADS", 1);
    slm_kernel_config_define(config, "BLOCK", shape->block);
    slm_kernel_config_define(config, "ELEM_BYTES", is_large ? LINE_BYTES : elem_bytes);
    slm_kernel_config_define(config, "UNIT_BYTES", stride_bits % 4 == 0 && !shape->uses_strips ? 4 : 1);
    slm_kernel_config_define(config, "CHANNELS", is_split || shape->block == BLOCK_JOIN ? shape->cols : 0);
    slm_kernel_config_define(config, "PITCH", is_split ? (size_t)problem->axes[0].src_stride / elem_bytes : 0);
    // Four blocks of 1 or 2-byte elements would spill registers.
    slm_kernel_config_define(config, "LOADS_FULL_LINES",
                             shape->block == BLOCK_TRANSPOSE && !shape->uses_strips && elem_bytes <= VECTOR_BYTES &&
                                 shape->cols >= quad_cols && (elem_bytes > 2 || has_set_conflicts));
    // The last panel also includes the columns of a partial quad.
    slm_kernel_config_define(config, "PANEL_COLS",
                             is_large || shape->block == BLOCK_TRANSPOSE ? MAX_PANEL_COLS + quad_cols
                                                                         : shape->block_cols);
    slm_kernel_config_define(config, "USES_STRIPS", shape->uses_strips);
    slm_kernel_config_define(config, "BAND_ROWS", MAX_BAND_ROWS);
}

static slm_status configure_kernel(const slm_traits *device, const slm_problem *problem, size_t tuning_config,
                                   slm_method_config *method_config)
{
    static const char *const summaries[] = {[BLOCK_TRANSPOSE] = "blocks are transposed",
                                            [BLOCK_SPLIT] = "channels are split",
                                            [BLOCK_JOIN] = "planes are joined",
                                            [BLOCK_MIRROR] = "rows are mirrored",
                                            [BLOCK_COPY] = "runs are copied",
                                            [BLOCK_ELEMENT] = "elements are copied"};
    slm_lines_shape *const shape = &method_config->lines;
    slm_kernel_config *const config = &method_config->kernel_config;
    slm_lines_find_shape(problem, shape);
    const bool has_set_conflicts = shape->block == BLOCK_TRANSPOSE && has_cache_set_conflicts(problem, shape);
    // The cache lines that a panel carries over should fit in L1, and a band with cache set conflicts in L2.
    const bool is_narrow = !shape->has_uniform_alignment || (has_set_conflicts && problem->elem_bytes < 4);
    const size_t panel_cols =
        size_ceil_div(tuning_configs[tuning_config].panel_bytes / (is_narrow ? 8 : 1), problem->elem_bytes);
    const size_t max_panel_cols = is_narrow ? MAX_PANEL_COLS / 4 : MAX_PANEL_COLS;
    if (shape->block == BLOCK_TRANSPOSE || shape->block == BLOCK_ELEMENT)
        shape->panel_cols = size_round_up(size_min(panel_cols, max_panel_cols), get_quad_cols(shape->block_cols));
    shape->band_bytes = tuning_configs[tuning_config].band_bytes;
    shape->uses_strips = prefers_strips(device, problem, shape);
    if (shape->uses_strips)
        shape->panel_cols = size_round_up(tuning_configs[tuning_config].strip_panel_bytes / problem->elem_bytes,
                                          size_max(get_quad_cols(shape->block_cols), STRIP_COLS));
    config->source = slm_embedded_plan_cacheline_transpose;
    define_macros(problem, shape, has_set_conflicts, config);
    snprintf(config->summary, sizeof config->summary, "%s into cache lines", summaries[shape->block]);
    return SLM_OK;
}

static size_t multiply_axis_sizes(const job_axis *axes, size_t count)
{
    size_t product = 1;
    for (size_t i = 0; i < count; i++)
        product *= axes[i].size;
    return product;
}

// Returns `problem` with the job's axis order, and with positive source strides on the column axes.
static slm_problem reorder_axes(const slm_problem *problem, const slm_lines_shape *shape)
{
    slm_problem reordered = *problem;
    size_t count = 0;
    for (size_t i = 0; i < shape->row_axes; i++)
        reordered.axes[count++] = problem->axes[shape->first_row_axis + i];
    for (size_t i = 0; i < shape->col_axes; i++, count++) {
        reordered.axes[count] = problem->axes[shape->col_order[i]];
        if (shape->block != BLOCK_JOIN && reordered.axes[count].src_stride < 0)
            slm_problem_reverse_axis(&reordered, count);
    }
    for (size_t axis = shape->first_row_axis + shape->row_axes; axis < problem->rank; axis++)
        if (!slm_lines_is_col_axis(shape, axis))
            reordered.axes[count++] = problem->axes[axis];
    return reordered;
}

// Sets the job's fields that describe the alignment and adjacency of the columns in the destination.
static void set_column_layout(const slm_lines_shape *shape, size_t run_bytes, lines_job *job)
{
    const job_axis *const axes = job->loops.axes + shape->row_axes;
    job->has_uniform_alignment = shape->block != BLOCK_ELEMENT && !shape->uses_strips;
    for (size_t i = 0; i < shape->col_axes && shape->block != BLOCK_JOIN; i++) {
        job->has_uniform_alignment &= axes[i].dst_stride % LINE_BYTES == 0;
        if (axes[i].dst_stride == (job_offset)run_bytes)
            job->adjacent_step = multiply_axis_sizes(axes, i);
    }
    // Non-temporal stores with equal low address bits are serialized, which halves the bandwidth.
    job->interleaves_block_rows =
        shape->block == BLOCK_TRANSPOSE && !shape->uses_strips && shape->col_axes > 0 && axes->dst_stride % 256 == 0;
}

// Bands have nearly equal heights, since a short band would have to prefetch a full-height band.
static size_t compute_band_rows(const slm_lines_shape *shape, const lines_job *job)
{
    const size_t panel_bytes = size_ceil_div(job->cols, job->panels) * job->elem_bytes,
                 granule = job->interleaves_block_rows ? 2 : 1;
    size_t max_rows = size_min(shape->band_bytes / panel_bytes, shape->panel_cols ? MAX_BAND_ROWS : SIZE_MAX);
    if (shape->uses_strips)
        max_rows = job->rows * job->elem_bytes <= MAX_STRIP_BYTES && job->rows < MAX_BAND_ROWS + shape->block_rows
                       ? job->rows
                       : size_round_up(STRIP_BYTES / job->elem_bytes, shape->block_rows);
    const size_t blocks = size_max(job->rows / job->row_partitions / shape->block_rows, 1);
    const size_t bands =
        size_ceil_div(blocks, size_max(size_round_down(max_rows / shape->block_rows, granule), granule));
    return size_round_up(size_ceil_div(blocks, bands), granule) * shape->block_rows;
}

static void partition_work(const slm_traits *device, const slm_problem *problem, const slm_method_config *method_config,
                           strided_job *out)
{
    const slm_lines_shape *const shape = &method_config->lines;
    const slm_problem reordered = reorder_axes(problem, shape);
    lines_job *const job = &out->lines;
    *job = (lines_job){.loops = slm_make_loop_nest(device, &reordered),
                       .elem_bytes = problem->elem_bytes,
                       .row_axes = shape->row_axes,
                       .col_axes = shape->col_axes};
    job->rows = multiply_axis_sizes(job->loops.axes, shape->row_axes);
    job->cols = multiply_axis_sizes(job->loops.axes + shape->row_axes, shape->col_axes);
    const size_t row_bytes = problem->elem_bytes * (shape->block == BLOCK_JOIN ? job->cols : 1);
    set_column_layout(shape, job->rows * row_bytes, job);
    // Short isolated runs are mostly partial cache lines, which cannot use non-temporal stores.
    if (slm_problem_get_contiguous_bytes(problem) <
        size_min(MIN_NON_TEMPORAL_RUN_BYTES, slm_problem_get_bytes(problem)))
        job->loops.non_temporal = false;

    const size_t quad_cols = get_quad_cols(shape->block_cols);
    job->panels =
        shape->panel_cols ? size_max(size_ceil_div(job->cols / quad_cols, shape->panel_cols / quad_cols), 1) : 1;
    // Rows are split only for load balancing. Without uniform alignment, each split leaves a partial cache line in each
    // column, so a non-temporal job limits its task count by the number of cores.
    const size_t inner_axes = shape->row_axes + shape->col_axes;
    const size_t unsplit_task_count =
        job->panels * multiply_axis_sizes(job->loops.axes + inner_axes, job->loops.rank - inner_axes);
    size_t task_count = slm_count_serial_groups(device, slm_problem_get_bytes(problem));
    if (job->loops.non_temporal && !job->has_uniform_alignment && shape->panel_cols)
        task_count = size_min(task_count, 6 * device->compute_units);
    job->row_partitions =
        size_max(size_min(size_ceil_div(task_count, unsplit_task_count), job->rows / (2 * shape->block_rows)), 1);
    job->band_rows = compute_band_rows(shape, job);
    slm_partition_tasks(device, problem, unsplit_task_count * job->row_partitions, &job->loops);
}

const slm_method slm_lines_method = {
    "lines", SLM_STRATEGY_REGISTERS, supports_problem, configure_kernel, partition_work, sizeof(lines_job), false};
