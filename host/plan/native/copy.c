// The constants were tuned with bench/python_package.py.
#include "plan/native/copy.h"

#include <sys/param.h>

#include "base/sizes.h"
#include "plan/native/shuffle_table.h"

enum {
    TILE_BYTES = 16 << 10,
    RUN_BYTES = 512, // the target size of a transposed tile's runs in both operands
    CONFLICT_STRIDE_BYTES = 1024,
    MIN_LOOP_LENGTH = 32,                                       // rows of fewer elements are extended with another axis
    MAX_TILE_ENTRIES = SLM_MAX_LIST_LENGTH - WIDE_VECTOR_BYTES, // the last tile may include the rows of a partial block
    MAX_FAST_WINDOWS = 4,                                       // with more windows, a transpose is faster
};

// The axes that a tile dimension flattens, fastest first, and the product of their sizes.
typedef struct {
    size_t axes[SLM_MAX_AXES], rank, count;
} axis_group;

// The state of slm_native_copy_init().
typedef struct {
    slm_native_copy *copy;
    const slm_problem *problem;
    size_t src_order[SLM_MAX_AXES];
    bool is_used[SLM_MAX_AXES];
    axis_group groups[SLM_TILE_DIMENSIONS];
} copy_planner;

static void clear_groups(copy_planner *planner)
{
    for (size_t i = 0; i < planner->problem->rank; i++)
        planner->is_used[i] = false;
    for (size_t i = 0; i < SLM_TILE_DIMENSIONS; i++) {
        planner->groups[i].rank = 0;
        planner->groups[i].count = 1;
    }
}

static void add_axis(copy_planner *planner, size_t dimension, size_t axis)
{
    axis_group *const group = &planner->groups[dimension];
    group->axes[group->rank++] = axis;
    group->count *= planner->problem->axes[axis].size;
    planner->is_used[axis] = true;
}

// Adds the fastest unused axis to a dimension that has fewer than `target` entries. Returns false if none was added.
static bool grow_group(copy_planner *planner, size_t dimension, size_t target, bool must_be_contiguous)
{
    const slm_problem *const problem = planner->problem;
    const slm_operand operand = dimension == SLM_COLS ? SLM_SRC : SLM_DST;
    const size_t count = planner->groups[dimension].count;
    for (size_t i = 0; i < problem->rank && count < target; i++) {
        const size_t axis = operand == SLM_SRC ? planner->src_order[i] : i;
        if (!planner->is_used[axis] && (!must_be_contiguous || get_absolute_stride(&problem->axes[axis], operand) ==
                                                                   count * problem->elem_bytes)) {
            add_axis(planner, dimension, axis);
            return true;
        }
    }
    return false;
}

// An axis that could extend either the rows or the columns goes to the shorter dimension.
static void grow_rows_and_cols(copy_planner *planner, size_t target_rows, size_t target_cols, bool must_be_contiguous)
{
    const size_t targets[] = {[SLM_ROWS] = target_rows, [SLM_COLS] = target_cols};
    for (bool has_grown = true; has_grown;) {
        const size_t shorter = planner->groups[SLM_COLS].count < planner->groups[SLM_ROWS].count ? SLM_COLS : SLM_ROWS;
        const size_t longer = SLM_ROWS + SLM_COLS - shorter;
        has_grown = grow_group(planner, shorter, targets[shorter], must_be_contiguous) ||
                    grow_group(planner, longer, targets[longer], must_be_contiguous);
    }
}

// Splits the last axis of a dimension into tiles of at most `max_count` entries. A remainder of fewer than `min_count`
// entries joins the last full tile.
static void split_dimension(copy_planner *planner, size_t dimension, size_t max_count, size_t min_count)
{
    axis_group *const group = &planner->groups[dimension];
    slm_axis *const grid = planner->copy->grid;
    if (group->rank == 0)
        return;
    while (group->rank > 1 && group->count / grid[group->axes[group->rank - 1]].size >= max_count) {
        planner->is_used[group->axes[--group->rank]] = false;
        group->count /= grid[group->axes[group->rank]].size;
    }
    const size_t axis = group->axes[group->rank - 1], size = grid[axis].size, inner_count = group->count / size;
    const size_t extent = size_min(size_max(max_count / inner_count, 1), size);
    const size_t tile_count = size / extent + (size % extent * inner_count >= min_count);
    planner->copy->dimensions[dimension] =
        (slm_tile_dimension){axis, extent * inner_count, (size - (tile_count - 1) * extent) * inner_count};
    for (size_t i = 0; i + 1 < group->rank; i++)
        grid[group->axes[i]].size = 1;
    grid[axis].size = tile_count;
    grid[axis].src_stride *= (ptrdiff_t)extent;
    grid[axis].dst_stride *= (ptrdiff_t)extent;
}

static size_t get_max_count(const copy_planner *planner, size_t dimension)
{
    return size_max(planner->copy->dimensions[dimension].count, planner->copy->dimensions[dimension].last_count);
}

// Splits a dimension, and lists its offsets.
static void list_dimension(copy_planner *planner, size_t dimension, size_t max_count, size_t min_count)
{
    const axis_group *const group = &planner->groups[dimension];
    ptrdiff_t src_strides[SLM_MAX_AXES] = {}, dst_strides[SLM_MAX_AXES] = {};
    for (size_t i = 0; i < group->rank; i++) {
        src_strides[i] = planner->copy->grid[group->axes[i]].src_stride;
        dst_strides[i] = planner->copy->grid[group->axes[i]].dst_stride;
    }
    split_dimension(planner, dimension, size_min(max_count, MAX_TILE_ENTRIES), min_count);
    slm_offset_list *const list = dimension == SLM_ROWS ? &planner->copy->layout.rows : &planner->copy->layout.cols;
    list->src[0] = list->dst[0] = 0;
    for (size_t i = 0, period = 1; i < group->rank; i++) {
        const size_t end = i + 1 < group->rank ? period * planner->problem->axes[group->axes[i]].size
                                               : get_max_count(planner, dimension);
        for (size_t entry = 0; entry < period; entry++) {
            ptrdiff_t src = list->src[entry], dst = list->dst[entry];
            for (size_t next = entry + period; next < end; next += period) {
                list->src[next] = src += src_strides[i];
                list->dst[next] = dst += dst_strides[i];
            }
        }
        period = end;
    }
}

// Completes a tile whose rows have `row_bytes` bytes with columns of any axes.
static void add_columns(copy_planner *planner, size_t row_bytes, size_t min_cols)
{
    const size_t max_cols = size_min(size_max(TILE_BYTES / row_bytes, min_cols), MAX_TILE_ENTRIES);
    while (grow_group(planner, SLM_COLS, max_cols, false))
        continue;
    list_dimension(planner, SLM_COLS, max_cols, 1);
}

// Plans a kind whose rows are the indices of `row_axis`. Each row includes all faster axes.
static void plan_runs(copy_planner *planner, slm_copy_kind kind, size_t row_axis, size_t max_bytes, size_t block_rows)
{
    const size_t row_bytes = (size_t)planner->problem->axes[row_axis].dst_stride;
    planner->copy->layout.kind = kind;
    clear_groups(planner);
    for (size_t axis = 0; axis < row_axis; axis++) {
        planner->is_used[axis] = true;
        planner->copy->grid[axis].size = 1;
    }
    add_axis(planner, SLM_ROWS, row_axis);
    split_dimension(planner, SLM_ROWS, size_round_up(max_bytes / row_bytes, block_rows), block_rows);
    add_columns(planner, get_max_count(planner, SLM_ROWS) * row_bytes, 1);
}

static bool try_shuffle(copy_planner *planner, size_t max_windows)
{
    slm_shuffle_table *const table = &planner->copy->layout.shuffle;
    size_t row_axis = 0;
    if (!slm_make_shuffle_table(planner->problem, max_windows, table, &row_axis))
        return false;
    // Up to MAX_FAST_WINDOWS columns share their source cache lines, and must fit in one tile.
    plan_runs(planner, SLM_COPY_SHUFFLE, row_axis, TILE_BYTES / MAX_FAST_WINDOWS, table->block_rows);
    return true;
}

static size_t count_lanes(size_t elem_bytes)
{
    return VECTOR_BYTES / size_round_up_pow2(elem_bytes);
}

// Finds rows that are contiguous in the destination, and columns that are contiguous in the source.
static bool find_transpose(copy_planner *planner)
{
    const size_t elem_bytes = planner->problem->elem_bytes;
    if (elem_bytes > sizeof(uint64_t) || elem_bytes == 5 || elem_bytes == 7)
        return false;
    clear_groups(planner);
    // A block needs a full vector of rows, but only two columns.
    grow_rows_and_cols(planner, WIDE_VECTOR_BYTES / elem_bytes, 2, true);
    grow_rows_and_cols(planner, MAX_TILE_ENTRIES, MAX_TILE_ENTRIES, true);
    const size_t rows = planner->groups[SLM_ROWS].count, cols = planner->groups[SLM_COLS].count;
    return elem_bytes % 3 == 0 ? rows >= 2 * count_lanes(elem_bytes) && cols * elem_bytes >= VECTOR_BYTES
                               : rows >= count_lanes(elem_bytes) && cols > 1;
}

// Columns that are a multiple of CONFLICT_STRIDE_BYTES apart share a few cache sets, and evict each other's partial
// cache lines.
static bool has_set_conflicts(const copy_planner *planner)
{
    const slm_axis *const axis = &planner->problem->axes[planner->groups[SLM_COLS].axes[0]];
    return axis->dst_stride % CONFLICT_STRIDE_BYTES == 0 && axis->size >= 16 &&
           planner->groups[SLM_ROWS].count * planner->problem->elem_bytes >= 2UL * LINE_BYTES;
}

static void plan_transpose(copy_planner *planner)
{
    slm_native_copy *const copy = planner->copy;
    const size_t elem_bytes = planner->problem->elem_bytes, lanes = count_lanes(elem_bytes);
    // A column axis with a negative source stride is reversed in both operands.
    for (size_t i = 0; i < planner->groups[SLM_COLS].rank; i++) {
        slm_axis *const axis = &copy->grid[planner->groups[SLM_COLS].axes[i]];
        if (axis->src_stride > 0)
            continue;
        copy->src_origin += (ptrdiff_t)(axis->size - 1) * axis->src_stride;
        copy->dst_origin += (ptrdiff_t)(axis->size - 1) * axis->dst_stride;
        axis->src_stride = -axis->src_stride;
        axis->dst_stride = -axis->dst_stride;
    }
    const bool is_buffered = has_set_conflicts(planner);
    const size_t slot_bytes = VECTOR_BYTES / lanes;
    copy->layout.kind = is_buffered ? SLM_COPY_BUFFERED_TRANSPOSE : SLM_COPY_TRANSPOSE;
    list_dimension(planner, SLM_ROWS, RUN_BYTES / slot_bytes, size_ceil_div(WIDE_VECTOR_BYTES, elem_bytes));
    // The last tile has up to two blocks of columns more than the others.
    const size_t pitch = slm_get_buffer_pitch(get_max_count(planner, SLM_ROWS) * elem_bytes);
    const size_t max_cols =
        is_buffered ? size_round_down(SLM_TRANSPOSE_BUFFER_BYTES / pitch - 2 * lanes, lanes) : RUN_BYTES / slot_bytes;
    list_dimension(planner, SLM_COLS, max_cols, size_ceil_div(VECTOR_BYTES, elem_bytes));
    copy->layout.max_row_offset = 0;
    for (size_t row = 0; row < get_max_count(planner, SLM_ROWS) && get_max_count(planner, SLM_COLS) < lanes; row++)
        copy->layout.max_row_offset = MAX(copy->layout.max_row_offset, copy->layout.rows.src[row]);

    const size_t max_batch =
        TILE_BYTES / size_max(get_max_count(planner, SLM_ROWS) * get_max_count(planner, SLM_COLS) * elem_bytes, 1);
    copy->layout.src_batch_stride = copy->layout.dst_batch_stride = 0;
    if (!is_buffered && grow_group(planner, SLM_BATCH, max_batch, false)) {
        copy->layout.src_batch_stride = copy->grid[planner->groups[SLM_BATCH].axes[0]].src_stride;
        copy->layout.dst_batch_stride = copy->grid[planner->groups[SLM_BATCH].axes[0]].dst_stride;
        split_dimension(planner, SLM_BATCH, max_batch, 1);
    }
}

static void plan_elements(copy_planner *planner)
{
    const size_t elem_bytes = planner->problem->elem_bytes;
    // In a transpose, the columns must span a few cache lines, and the rows' cache lines must stay in L1.
    const bool is_transpose = planner->problem->rank > 0 && planner->src_order[0] != 0 && elem_bytes < RUN_BYTES / 2;
    const size_t min_cols = is_transpose ? size_ceil_div(RUN_BYTES, elem_bytes) : 1;
    const size_t max_rows = size_min(size_max(TILE_BYTES / elem_bytes / min_cols, 1), MAX_TILE_ENTRIES);
    clear_groups(planner);
    grow_rows_and_cols(planner, size_min(max_rows, MIN_LOOP_LENGTH), min_cols, false);
    list_dimension(planner, SLM_ROWS, max_rows, 1);
    const bool is_strided = planner->groups[SLM_ROWS].rank == 1 && get_max_count(planner, SLM_ROWS) > 1;
    planner->copy->layout.kind = is_strided ? SLM_COPY_STRIDED : SLM_COPY_ELEMENTS;
    add_columns(planner, get_max_count(planner, SLM_ROWS) * elem_bytes, min_cols);
}

static bool is_fill(const slm_problem *problem)
{
    const size_t elem_bytes = problem->elem_bytes;
    return slm_problem_count_contiguous_axes(problem) > 0 && problem->axes[0].src_stride == 0 &&
           size_get_lowest_bit(elem_bytes | sizeof(uint64_t)) == elem_bytes &&
           problem->axes[0].size * elem_bytes >= VECTOR_BYTES;
}

static void choose_kind(copy_planner *planner)
{
    const slm_problem *const problem = planner->problem;
    // A shuffle is faster than moving elements if a window supplies more than one element on average.
    const size_t max_windows = (VECTOR_BYTES - 1) / problem->elem_bytes;
    if (starts_with_byte_run(problem)) {
        plan_runs(planner, SLM_COPY_BYTES, 0, 2UL * TILE_BYTES, WIDE_VECTOR_BYTES);
    } else if (is_fill(problem)) {
        plan_runs(planner, SLM_COPY_FILL, 0, TILE_BYTES, VECTOR_BYTES / problem->elem_bytes);
    } else if (find_transpose(planner)) {
        const bool has_few_cols = planner->groups[SLM_COLS].count * problem->elem_bytes < VECTOR_BYTES;
        if (!has_few_cols || !try_shuffle(planner, size_min(max_windows, MAX_FAST_WINDOWS)))
            plan_transpose(planner);
    } else if (!try_shuffle(planner, max_windows)) {
        plan_elements(planner);
    }
}

void slm_native_copy_init(slm_native_copy *copy, const slm_problem *problem)
{
    // Both structs have several KiB, so only the fields in use are initialized.
    copy_planner planner;
    planner.copy = copy;
    planner.problem = problem;
    slm_problem_sort_axes(problem, SLM_SRC, planner.src_order);
    copy->layout.elem_bytes = problem->elem_bytes;
    copy->rank = problem->rank;
    copy->dst_origin = 0;
    copy->src_origin = slm_problem_get_origin(problem, SLM_SRC);
    for (size_t i = 0; i < SLM_TILE_DIMENSIONS; i++)
        copy->dimensions[i] = (slm_tile_dimension){0, 1, 1};
    for (size_t i = 0; i < problem->rank; i++)
        copy->grid[i] = problem->axes[i];
    choose_kind(&planner);
    copy->tile_count = 1;
    for (size_t i = 0; i < copy->rank; i++)
        copy->tile_count *= copy->grid[i].size;
}

void slm_native_copy_run(const slm_native_copy *copy, slm_isa isa, unsigned char *dst, const unsigned char *src,
                         const unsigned char *src_end, size_t first, size_t end)
{
    slm_nd_iterator origin;
    slm_nd_iterator_seek(&origin, copy->grid, copy->rank, first);
    for (; first < end; first++, slm_nd_iterator_advance(&origin, copy->grid, copy->rank)) {
        slm_copy_tile tile = {
            dst + (copy->dst_origin + origin.dst), src + (copy->src_origin + origin.src), src_end, {}};
        for (size_t i = 0; i < SLM_TILE_DIMENSIONS; i++) {
            const slm_tile_dimension *const dimension = &copy->dimensions[i];
            const bool is_last = dimension->last_count != dimension->count &&
                                 origin.indices[dimension->axis] + 1 == copy->grid[dimension->axis].size;
            tile.counts[i] = is_last ? dimension->last_count : dimension->count;
        }
        SLM_GET_VARIANT(slm_move_tile, isa)(&copy->layout, &tile);
    }
}
