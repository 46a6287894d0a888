#include "plan/strided/tile_shape.h"

#include "base/sizes.h"

// Returns an extent near `target` that splits `size` into nearly equal multiples of `granule`.
static size_t choose_even_extent(size_t size, size_t target, size_t granule)
{
    if (size == SIZE_MAX)
        return size_round_up(target, granule);
    const size_t tile_count = size_max((size + target / 2) / target, 1);
    return size_min(size_round_up(size_ceil_div(size, tile_count), granule), size);
}

static void grow_tile(const slm_problem *problem, slm_operand operand, size_t run_bytes, const size_t *granules,
                      slm_problem *tile)
{
    size_t order[SLM_MAX_AXES];
    slm_problem_sort_axes(problem, operand, order);
    size_t bytes = get_operand_elem_bytes(problem, operand);
    for (size_t i = 0; i < problem->rank && bytes < run_bytes; i++) {
        const size_t axis = order[i], size = get_axis_limit(problem, axis);
        size_t *const extent = &tile->axes[axis].size;
        *extent = size_max(*extent, choose_even_extent(size, size_ceil_div(run_bytes, bytes),
                                                       granules ? size_max(granules[axis], 1) : 1));
        if (*extent < size)
            return;
        bytes *= size;
    }
}

slm_problem slm_choose_tile_shape(const slm_problem *problem, const slm_tile_constraints *constraints)
{
    slm_problem tile = *problem;
    tile.has_count_axis = false;
    for (size_t dst_bytes = constraints->run_bytes[SLM_DST], src_bytes = constraints->run_bytes[SLM_SRC];;) {
        for (size_t axis = 0; axis < tile.rank; axis++)
            tile.axes[axis].size = tile.axes[axis].masked ? problem->axes[axis].size : 1;
        grow_tile(problem, SLM_DST, dst_bytes, constraints->granules, &tile);
        grow_tile(problem, SLM_SRC, src_bytes, constraints->granules, &tile);
        if (slm_problem_get_bytes(&tile) <= constraints->max_bytes || (dst_bytes <= 1 && src_bytes <= 1))
            return tile;
        dst_bytes -= size_ceil_div(dst_bytes, 8);
        src_bytes -= size_ceil_div(src_bytes, 8);
    }
}

void slm_find_split_axes(const slm_problem *problem, const slm_problem *tile, size_t axes[MAX_SPLIT_AXES])
{
    axes[0] = axes[1] = SIZE_MAX;
    for (size_t axis = 0; axis < tile->rank; axis++)
        if (tile->axes[axis].size > 1 && tile->axes[axis].size < get_axis_limit(problem, axis))
            axes[axes[0] != SIZE_MAX] = axis;
}

size_t slm_init_tile_loops(const slm_problem *problem, const size_t *extents, const size_t split_axes[MAX_SPLIT_AXES],
                           tiled_job *job)
{
    size_t count = 1;
    job->loops.rank = 0;
    job->split_axes[0] = job->split_axes[1] = job->channels =
        (job_split_axis){.tasks_per_tile = 1, .tile_count = 1, .extent = 1, .last_extent = 1};
    for (size_t i = 0; i < problem->rank; i++) {
        const slm_axis *const axis = &problem->axes[i];
        const size_t extent = extents[i], tile_count = size_ceil_div(axis->size, extent);
        const job_split_axis split_axis = {count, tile_count, extent, axis->size - (tile_count - 1) * extent};
        for (size_t split = 0; split < MAX_SPLIT_AXES; split++)
            if (split_axes[split] == i)
                job->split_axes[split] = split_axis;
        if (axis->channel_step)
            job->channels = split_axis;
        if (tile_count > 1)
            job->loops.axes[job->loops.rank++] =
                (job_axis){tile_count, axis->src_stride * (ptrdiff_t)extent, axis->dst_stride * (ptrdiff_t)extent};
        count *= tile_count;
    }
    return count;
}
