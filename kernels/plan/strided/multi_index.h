// Converts linear indices to byte offsets along the axes of a job.
#include "../common.h"
#include "strided_job.h"

typedef struct {
    long src, dst;
} offsets_t;

// Returns the offsets of the element at `linear_index` in the first `rank` axes.
SLM_INLINE offsets_t compute_offsets(const job_axis *axes, uint rank, ulong linear_index)
{
    offsets_t offsets = {0, 0};
    SLM_ROLLED
    for (uint axis = 0; axis < rank && linear_index > 0; axis++) {
        const ulong quotient = axis + 1 < rank ? linear_index / axes[axis].size : 0,
                    index = linear_index - quotient * axes[axis].size;
        offsets.src += index * axes[axis].src_stride;
        offsets.dst += index * axes[axis].dst_stride;
        linear_index = quotient;
    }
    return offsets;
}

// Returns the valid extent of the tile of `task` along a split axis.
SLM_INLINE ulong get_split_extent(const job_split_axis *split_axis, ulong task)
{
    if (split_axis->extent == split_axis->last_extent)
        return split_axis->extent;
    return task % (split_axis->tasks_per_tile * split_axis->tile_count) >=
                   split_axis->tasks_per_tile * (split_axis->tile_count - 1)
               ? split_axis->last_extent
               : split_axis->extent;
}
