// The casts method, for CPUs: converts one element at a time, for a destination without contiguous runs.
//
// A task is a rectangle of axis 0, the destination's fastest, and axis 1, the source's fastest if the two differ. A
// work-group is one work-item. The host defines the macros of convert.h.
#include <slm/device.h>

#include "../common.h"
#include "strided_job.h"

#define LANES 1
#include "../convert.h"

typedef struct {
    global uchar *dst;
    global const uchar *src;
    global const factor_scalar_t *scales; // the scale factors, starting at the rectangle's first element
    uint2 extents;                        // the rectangle's extents, clipped to the array's shape
} rectangle_t;

// The table `axes` holds the axes, whose sizes count rectangles, followed by the conversion factors.
SLM_INLINE rectangle_t find_rectangle(const casts_job *job, global const job_axis *axes, global uchar *dst,
                                      global const uchar *src, ulong task)
{
    rectangle_t found = {dst + job->loops.dst_origin, src + job->loops.src_origin,
                         (global const factor_scalar_t *)(axes + MAX_JOB_AXES), 0};
    SLM_ROLLED
    for (uint axis = 0; axis < job->loops.rank; axis++) {
        const job_axis grid_axis = axes[axis];
        const ulong quotient = task < grid_axis.size ? 0 : task / grid_axis.size,
                    index = task - quotient * grid_axis.size;
        const ulong first = index * (axis == 0 ? job->extents[0] : axis == 1 ? job->extents[1] : 1);
        found.dst += (long)first * grid_axis.dst_stride;
        found.src += (long)first * grid_axis.src_stride;
        found.scales += axis == job->channel_axis ? first : 0;
        if (axis == 0)
            found.extents.x = MIN(job->loops.axes[0].size - first, job->extents[0]);
        if (axis == 1)
            found.extents.y = MIN(job->loops.axes[1].size - first, job->extents[1]);
        task = quotient;
    }
    return found;
}

// Converts the element at (x, y) of `rectangle`. The element's addresses need not be aligned.
SLM_INLINE void convert_element(const casts_job *job, const rectangle_t *rectangle, uint x, uint y)
{
    const job_axis *const axes = job->loops.axes;
    global const uchar *const src = rectangle->src + (x * axes[0].src_stride + y * axes[1].src_stride);
    global uchar *const dst = rectangle->dst + (x * axes[0].dst_stride + y * axes[1].dst_stride);
    global const factor_scalar_t *const scale = rectangle->scales + (job->channel_axis == 0   ? x
                                                                     : job->channel_axis == 1 ? y
                                                                                              : 0);
    src_t value;
    SLM_UNROLLED_FOR(byte, SRC_BYTES)
        ((uchar *)&value)[byte] = src[byte];
    const dst_t result = convert_lanes(value, FACTOR_BYTES ? scale[0] : 0, FACTOR_BYTES ? scale[job->channels] : 0);
    SLM_UNROLLED_FOR(byte, DST_BYTES)
        dst[byte] = ((const uchar *)&result)[byte];
}

SERIAL_KERNEL casts(global uchar *dst, global const uchar *src, casts_job job, global const job_axis *axes)
{
    dst += job.loops.dst_offset_bytes;
    src += job.loops.src_offset_bytes;
    const ulong first = get_group_id(0) * job.loops.partition_size;
    SLM_ROLLED
    for (ulong task = first; task < MIN(first + job.loops.partition_size, job.loops.task_count); task++) {
        const rectangle_t rectangle = find_rectangle(&job, axes, dst, src, task);
        SLM_ROLLED
        for (uint y = 0; y < rectangle.extents.y; y++) {
            SLM_ROLLED
            for (uint x = 0; x < rectangle.extents.x; x++)
                convert_element(&job, &rectangle, x, y);
        }
    }
}
