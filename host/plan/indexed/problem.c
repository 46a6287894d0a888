#include "plan/indexed/problem.h"

#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "kernels/plan/job.h"

static const char *const array_names[] = {"table", "list", "index array"};

// Extends the span and the origin of `array` by one axis.
static slm_status add_extent(slm_indexed_problem *problem, slm_indexed_array array, size_t size, ptrdiff_t stride)
{
    size_t bytes = 0;
    if (!size_multiply(size - 1, get_magnitude(stride), &bytes) || bytes > SLM_MAX_SPAN_BYTES ||
        (problem->spans[array] += bytes) > SLM_MAX_SPAN_BYTES)
        return slm_fail(SLM_ERR_LIMIT, "the %s overflows size_t: an axis has %zu elements, %td bytes apart",
                        array_names[array], size, stride);
    problem->origins[array] += stride < 0 ? (ptrdiff_t)bytes : 0;
    return SLM_OK;
}

// Appends the axes of `layout` with a size above 1, in reverse order.
static slm_status add_axes(const slm_indexed_params *params, const slm_indexed_layout *layout,
                           slm_indexed_problem *problem)
{
    size_t element_count = 1;
    for (size_t i = layout->rank; i-- > 0;) {
        const size_t size = layout->shape[i], inner_count = element_count;
        if (!size_multiply(element_count, size, &element_count) ||
            element_count > SLM_MAX_SPAN_BYTES / size_max(params->elem_bytes, params->index_bytes))
            return slm_fail(SLM_ERR_LIMIT,
                            "the shape overflows size_t at axis %zu: %zu times %zu elements of %zu bytes", i, size,
                            inner_count, params->elem_bytes);
        if (size == 1)
            continue;
        slm_indexed_axis *const axis = &problem->axes[problem->rank++];
        *axis = (slm_indexed_axis){
            size,
            {layout->table_strides_bytes ? layout->table_strides_bytes[i] : 0,
             layout->list_strides_bytes ? layout->list_strides_bytes[i] : (ptrdiff_t)(inner_count * params->elem_bytes),
             layout->index_strides_bytes ? layout->index_strides_bytes[i]
                                         : (ptrdiff_t)(inner_count * params->index_bytes)}};
        if (axis->strides[SLM_INDICES] != 0) {
            axis->strides[SLM_POSITION] = (ptrdiff_t)problem->spans[SLM_POSITION];
            problem->spans[SLM_POSITION] *= size;
        }
        for (slm_indexed_array array = 0; array < SLM_POSITION; array++)
            SLM_TRY(add_extent(problem, array, size, axis->strides[array]));
    }
    problem->moved_bytes = element_count * params->elem_bytes;
    if (problem->table_count > 0)
        return add_extent(problem, SLM_TABLE, problem->table_count, problem->row_stride);
    problem->spans[SLM_TABLE] = 0;
    problem->origins[SLM_TABLE] = 0;
    return SLM_OK;
}

// In error messages, the axes of `layout` keep their numbers, and the table's indexed axis is the last.
static slm_status check_destination(const slm_indexed_params *params, const slm_indexed_layout *layout,
                                    size_t table_count)
{
    const bool is_scatter = params->direction == SLM_SCATTER;
    const ptrdiff_t *const strides = is_scatter ? layout->table_strides_bytes : layout->list_strides_bytes;
    if (is_scatter ? table_count == 0 : !strides)
        return SLM_OK;
    slm_problem destination = {.elem_bytes = params->elem_bytes};
    for (size_t i = 0; strides && i < layout->rank; i++)
        destination.axes[destination.rank++] =
            (slm_axis){.size = is_scatter && strides[i] == 0 ? 1 : layout->shape[i], .dst_stride = strides[i]};
    if (is_scatter)
        destination.axes[destination.rank++] = (slm_axis){.size = table_count, .dst_stride = layout->row_stride_bytes};
    return slm_problem_check_overlap(&destination);
}

// Returns the distance that a step along `axis` covers: in the list, or if the list is broadcast, in all arrays.
static size_t get_sort_key(const slm_indexed_problem *problem, const slm_indexed_axis *axis, bool has_broadcast)
{
    const size_t list_bytes = get_magnitude(axis->strides[SLM_LIST]);
    if (!has_broadcast)
        return list_bytes;
    const size_t index_bytes = get_magnitude(axis->strides[SLM_INDICES]);
    return list_bytes + get_magnitude(axis->strides[SLM_TABLE]) +
           (index_bytes ? index_bytes + size_min(get_magnitude(problem->row_stride), SLM_MAX_SPAN_BYTES) : 0);
}

static void sort_axes(slm_indexed_problem *problem, bool keeps_collision_order)
{
    slm_indexed_axis *const axes = problem->axes, colliding[SLM_MAX_AXES];
    size_t colliding_count = 0;
    bool has_broadcast = false;
    for (size_t i = 1; i < problem->rank; i++) {
        has_broadcast |= axes[i].strides[SLM_LIST] == 0;
        if (keeps_collision_order && is_colliding(&axes[i]))
            colliding[colliding_count++] = axes[i];
    }
    for (size_t i = 2; i < problem->rank; i++) {
        const slm_indexed_axis axis = axes[i];
        const size_t key = get_sort_key(problem, &axis, has_broadcast);
        size_t slot = i;
        for (; slot > 1 && get_sort_key(problem, &axes[slot - 1], has_broadcast) > key; slot--)
            axes[slot] = axes[slot - 1];
        axes[slot] = axis;
    }
    for (size_t i = problem->rank - 1; colliding_count > 0; i--)
        if (is_colliding(&axes[i]))
            axes[i] = colliding[--colliding_count];
}

static bool can_fuse_axes(const slm_indexed_axis *inner, const slm_indexed_axis *outer)
{
    // The spans bound the products.
    for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++)
        if (outer->strides[array] != (ptrdiff_t)inner->size * inner->strides[array])
            return false;
    return true;
}

static void fuse_axes(slm_indexed_problem *problem)
{
    size_t kept_count = 1;
    for (size_t i = 1; i < problem->rank; i++) {
        if (can_fuse_axes(&problem->axes[kept_count - 1], &problem->axes[i]))
            problem->axes[kept_count - 1].size *= problem->axes[i].size;
        else
            problem->axes[kept_count++] = problem->axes[i];
    }
    problem->rank = kept_count;
}

slm_status slm_indexed_problem_init(const slm_indexed_params *params, const slm_indexed_layout *layout,
                                    size_t table_count, slm_indexed_problem *problem)
{
    memset(problem, 0, offsetof(slm_indexed_problem, axes));
    if (layout->rank > SLM_MAX_RANK)
        return slm_fail(SLM_ERR_LIMIT, "rank is %zu; it must be 0 to %d", layout->rank, SLM_MAX_RANK);
    if (layout->rank > 0 && !layout->shape)
        return slm_fail(SLM_ERR_ARGUMENT, "rank is %zu, but shape is NULL", layout->rank);
    if (layout->swaps_table_bytes && params->op == SLM_SCATTER_REPLACE)
        return slm_fail(SLM_ERR_ARGUMENT, "swaps_table_bytes is set, but the indexed move has no op");
    if (table_count > SLM_MAX_SPAN_BYTES)
        return slm_fail(SLM_ERR_LIMIT, "a table of %zu elements overflows size_t", table_count);
    for (size_t i = 0; i < layout->rank; i++)
        if (layout->shape[i] == 0)
            return SLM_OK;
    problem->table_count = table_count;
    problem->row_stride = table_count > 1 ? layout->row_stride_bytes : (ptrdiff_t)params->elem_bytes;
    problem->keeps_last = layout->keeps_last && params->direction == SLM_SCATTER && params->op == SLM_SCATTER_REPLACE;
    problem->swaps_table_bytes = layout->swaps_table_bytes;
    problem->spans[SLM_TABLE] = problem->spans[SLM_LIST] = params->elem_bytes;
    problem->spans[SLM_INDICES] = params->index_bytes;
    problem->spans[SLM_POSITION] = 1;
    problem->axes[problem->rank++] = (slm_indexed_axis){params->elem_bytes, {1, 1}};
    SLM_TRY(add_axes(params, layout, problem));
    SLM_TRY(check_destination(params, layout, table_count));
    sort_axes(problem, params->direction == SLM_SCATTER && params->op == SLM_SCATTER_REPLACE);
    fuse_axes(problem);
    return SLM_OK;
}

slm_status slm_indexed_problem_init_packed(const slm_indexed_params *params, size_t count, size_t table_count,
                                           slm_indexed_problem *problem)
{
    const slm_indexed_layout layout = {.rank = 1, .shape = &count, .row_stride_bytes = (ptrdiff_t)params->elem_bytes};
    return slm_indexed_problem_init(params, &layout, table_count, problem);
}

void slm_indexed_problem_extract_indices(const slm_indexed_problem *problem, slm_indexed_problem *indices)
{
    memcpy(indices, problem, offsetof(slm_indexed_problem, axes));
    indices->moved_bytes = problem->spans[SLM_POSITION];
    indices->rank = 1;
    indices->axes[0] = (slm_indexed_axis){1, {1, 1}};
    for (const slm_indexed_axis *axis = problem->axes + 1; axis < problem->axes + problem->rank; axis++) {
        const ptrdiff_t stride = axis->strides[SLM_INDICES];
        if (stride != 0)
            indices->axes[indices->rank++] =
                (slm_indexed_axis){axis->size, {0, stride, stride, axis->strides[SLM_POSITION]}};
    }
    sort_axes(indices, false);
    fuse_axes(indices);
}

bool slm_indexed_problem_is_packed(const slm_indexed_params *params, const slm_indexed_problem *problem)
{
    const ptrdiff_t row_bytes = (ptrdiff_t)params->elem_bytes;
    const ptrdiff_t packed[SLM_ARRAY_COUNT] = {0, row_bytes, (ptrdiff_t)params->index_bytes, 1};
    return problem->axes[0].size == params->elem_bytes && problem->row_stride == row_bytes &&
           (problem->rank == 1 || (problem->rank == 2 && memcmp(problem->axes[1].strides, packed, sizeof packed) == 0));
}

size_t slm_indexed_problem_combine_strides(const slm_indexed_problem *problem, slm_indexed_array array)
{
    size_t bits = array == SLM_TABLE ? (size_t)problem->row_stride : 0;
    for (size_t i = 1; i < problem->rank; i++)
        bits |= (size_t)problem->axes[i].strides[array];
    return bits;
}

size_t slm_indexed_problem_count_collisions(const slm_indexed_problem *problem)
{
    size_t count = 1;
    for (size_t i = 1; i < problem->rank; i++)
        count *= is_colliding(&problem->axes[i]) ? problem->axes[i].size : 1;
    return count;
}

size_t slm_indexed_split_axis(size_t size, ptrdiff_t stride, size_t part_count)
{
    constexpr size_t min_part_bytes = KIB(2);
    if (stride == 0)
        return size;
    part_count = size_max(size_min(part_count, size / size_ceil_div(min_part_bytes, get_magnitude(stride))), 1);
    return size_min(size,
                    size_round_up(size_ceil_div(size, part_count), size_ceil_div(LINE_BYTES, get_magnitude(stride))));
}

size_t slm_indexed_problem_locate_index(const slm_indexed_problem *problem, size_t position)
{
    ptrdiff_t offset = problem->origins[SLM_INDICES];
    for (const slm_indexed_axis *axis = problem->axes + 1; axis < problem->axes + problem->rank; axis++)
        if (axis->strides[SLM_POSITION] != 0)
            offset +=
                (ptrdiff_t)(position / (size_t)axis->strides[SLM_POSITION] % axis->size) * axis->strides[SLM_INDICES];
    return (size_t)offset;
}
