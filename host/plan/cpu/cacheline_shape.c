// The constants in this file were tuned with `slm bench permute` on PoCL.
#include "plan/cpu/cacheline_shape.h"

#include "base/sizes.h"

enum { MAX_CHANNELS = 32 };

// Returns SEGMENT_BYTES of cacheline_block.h, or 0 if `elem_bytes` is not supported.
static size_t get_segment_bytes(size_t elem_bytes)
{
    const size_t segment_bytes = elem_bytes % 3 ? VECTOR_BYTES : 12;
    return elem_bytes <= 4 * segment_bytes &&
                   size_get_lowest_bit(elem_bytes) * (segment_bytes == 12 ? 3 : 1) == elem_bytes
               ? segment_bytes
               : 0;
}

static size_t get_block_rows(size_t elem_bytes)
{
    return (get_segment_bytes(elem_bytes) == 12 ? 3 : 1) * (size_t)LINE_BYTES / elem_bytes;
}

bool slm_lines_is_col_axis(const slm_lines_shape *shape, size_t axis)
{
    for (size_t i = 0; i < shape->col_axes; i++)
        if (shape->col_order[i] == axis)
            return true;
    return false;
}

// Returns the axis that extends the columns contiguously in the source, in either direction, or SIZE_MAX.
static size_t find_next_col_axis(const slm_problem *problem, const slm_lines_shape *shape)
{
    for (size_t axis = 0; axis < problem->rank; axis++)
        if (get_absolute_stride(&problem->axes[axis], SLM_SRC) == shape->cols * problem->elem_bytes &&
            !slm_lines_is_col_axis(shape, axis))
            return axis;
    return SIZE_MAX;
}

static void add_col_axis(const slm_problem *problem, size_t axis, slm_lines_shape *shape)
{
    shape->col_order[shape->col_axes++] = axis;
    shape->cols *= problem->axes[axis].size;
}

// Adds the destination's contiguous axes to the rows until there are `target_rows` rows.
static void add_row_axes(const slm_problem *problem, size_t target_rows, slm_lines_shape *shape)
{
    const size_t contiguous_axis_count = slm_problem_count_contiguous_axes(problem);
    while (shape->rows < target_rows && shape->row_axes < contiguous_axis_count &&
           !slm_lines_is_col_axis(shape, shape->row_axes))
        shape->rows *= problem->axes[shape->row_axes++].size;
}

// Adds the source's contiguous axes to the columns until a row has `target_bytes` bytes.
static void add_col_axes(const slm_problem *problem, size_t target_bytes, slm_lines_shape *shape)
{
    while (shape->cols * problem->elem_bytes < target_bytes) {
        const size_t axis = find_next_col_axis(problem, shape);
        if (axis == SIZE_MAX || axis < shape->row_axes)
            return;
        add_col_axis(problem, axis, shape);
    }
}

// An axis that could extend either operand's run is assigned to approximately the shorter run. Columns without uniform
// alignment use longer destination runs, to amortize partial cache lines, and a narrower panel.
static bool find_transpose_block(const slm_problem *problem, slm_lines_shape *shape)
{
    const size_t elem_bytes = problem->elem_bytes;
    const bool is_large = elem_bytes >= LINE_BYTES;
    if (!is_large && !get_segment_bytes(elem_bytes))
        return false;
    shape->block = is_large ? BLOCK_ELEMENT : BLOCK_TRANSPOSE;
    shape->block_rows = is_large ? 1 : get_block_rows(elem_bytes);
    shape->block_cols = is_large ? 1 : size_max(get_segment_bytes(elem_bytes) / elem_bytes, 1);
    add_row_axes(problem, size_max(shape->block_rows, 2), shape);
    add_col_axes(problem, 2 * (size_t)LINE_BYTES, shape);
    add_row_axes(problem, KIB(1) / elem_bytes, shape);
    shape->has_uniform_alignment = is_large || shape->rows * elem_bytes % LINE_BYTES == 0;
    add_row_axes(problem, shape->has_uniform_alignment ? 0 : KIB(4) / elem_bytes, shape);
    add_col_axes(problem, shape->has_uniform_alignment ? KIB(4) : KIB(1), shape);
    add_row_axes(problem, SIZE_MAX, shape);
    return shape->rows >= shape->block_rows && shape->cols >= shape->block_cols;
}

// Configures `block` with `axis` as the only row axis. Returns false if `axis` is shorter than one block.
static bool set_row_axis(const slm_problem *problem, size_t block, size_t axis, slm_lines_shape *shape)
{
    shape->block = block;
    shape->block_rows = get_block_rows(problem->elem_bytes);
    shape->block_cols = block == BLOCK_SPLIT ? shape->cols : 1;
    shape->first_row_axis = axis;
    shape->row_axes = 1;
    shape->rows = problem->axes[axis].size;
    return shape->rows >= shape->block_rows;
}

static bool is_small_power_of_two(size_t elem_bytes)
{
    return elem_bytes <= 8 && size_get_lowest_bit(elem_bytes) == elem_bytes;
}

static bool find_copy_block(const slm_problem *problem, slm_lines_shape *shape)
{
    const bool is_run = problem->elem_bytes == 1 && problem->axes[0].src_stride == 1;
    if (is_run) {
        set_row_axis(problem, BLOCK_COPY, 0, shape);
        shape->block_rows = 4 * (size_t)LINE_BYTES;
    }
    return is_run;
}

static bool find_mirror_block(const slm_problem *problem, slm_lines_shape *shape)
{
    const size_t elem_bytes = problem->elem_bytes;
    return problem->axes[0].src_stride == -(ptrdiff_t)elem_bytes && elem_bytes <= 12 && get_segment_bytes(elem_bytes) &&
           set_row_axis(problem, BLOCK_MIRROR, 0, shape);
}

static bool find_split_block(const slm_problem *problem, slm_lines_shape *shape)
{
    const size_t elem_bytes = problem->elem_bytes, row_bytes = (size_t)problem->axes[0].src_stride;
    if (!is_small_power_of_two(elem_bytes) || row_bytes < 2 * elem_bytes || row_bytes > VECTOR_BYTES ||
        row_bytes % elem_bytes)
        return false;
    shape->row_axes = 1;
    add_col_axes(problem, row_bytes, shape);
    return shape->cols * elem_bytes <= row_bytes && row_bytes - shape->cols * elem_bytes < VECTOR_BYTES &&
           set_row_axis(problem, BLOCK_SPLIT, 0, shape);
}

// For BLOCK_JOIN, the columns are the source's planes.
static bool find_join_block(const slm_problem *problem, slm_lines_shape *shape)
{
    const size_t elem_bytes = problem->elem_bytes, contiguous_axis_count = slm_problem_count_contiguous_axes(problem);
    for (size_t axis = 0; axis < contiguous_axis_count && shape->cols <= MAX_CHANNELS &&
                          shape->cols * elem_bytes <= LINE_BYTES && is_small_power_of_two(elem_bytes);
         axis++) {
        if (problem->axes[axis].src_stride == (ptrdiff_t)elem_bytes)
            return axis > 0 && set_row_axis(problem, BLOCK_JOIN, axis, shape);
        add_col_axis(problem, axis, shape);
    }
    return false;
}

static bool is_shape_profitable(const slm_problem *problem, const slm_lines_shape *shape)
{
    if (shape->block == BLOCK_COPY || shape->block == BLOCK_ELEMENT)
        return true;
    const size_t elem_bytes = problem->elem_bytes, task_bytes = shape->rows * shape->cols * elem_bytes;
    // The stage method is faster for a batch of small matrices, since the batch is written as one run.
    const size_t next_axis = shape->row_axes + shape->col_axes;
    const bool is_batch = next_axis < problem->rank && problem->axes[next_axis].src_stride == (ptrdiff_t)task_bytes &&
                          problem->axes[next_axis].dst_stride == (ptrdiff_t)task_bytes;
    if (task_bytes < (is_batch && shape->block != BLOCK_MIRROR ? KIB(12) : KIB(1)))
        return false;
    // A join of many short planes has as many prefetch runs as cache lines.
    if (shape->block != BLOCK_TRANSPOSE)
        return shape->block != BLOCK_JOIN || shape->cols <= 4 || shape->rows * elem_bytes >= 4 * (size_t)LINE_BYTES;
    // Short misaligned columns consist mostly of partial cache lines. A block of small elements also loads slowly if
    // its rows are shorter than a cache line and not adjacent.
    const bool has_short_cols =
        !shape->has_uniform_alignment && shape->rows * elem_bytes < (elem_bytes <= 2 ? 4U : 2U) * (size_t)LINE_BYTES;
    const bool has_short_rows = elem_bytes <= 3 && shape->cols * elem_bytes < LINE_BYTES &&
                                get_absolute_stride(problem->axes, SLM_SRC) > LINE_BYTES;
    return task_bytes >= KIB(2) && !has_short_cols && !has_short_rows;
}

bool slm_lines_find_shape(const slm_problem *problem, slm_lines_shape *shape)
{
    static bool (*const finders[])(const slm_problem *, slm_lines_shape *) = {
        find_copy_block, find_mirror_block, find_split_block, find_join_block, find_transpose_block};
    // Only find_transpose_block() supports a destination whose elements are not contiguous.
    for (size_t i = slm_problem_count_contiguous_axes(problem) > 0 ? 0 : COUNT_OF(finders) - 1; i < COUNT_OF(finders);
         i++) {
        *shape = (slm_lines_shape){.rows = 1, .cols = 1};
        if (finders[i](problem, shape) && is_shape_profitable(problem, shape))
            return true;
    }
    return false;
}
