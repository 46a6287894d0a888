// The elements method: copies one element at a time, directly from the source to the destination. It supports any
// problem without a conversion, and is the fastest for short destination runs, or for a sparse source on a GPU.
//
// A task is a rectangle of the first two axes, small enough that both operands stay in the cache. The host defines
// SERIAL, GROUP_SIZE and MASKED. ELEM_BYTES is 0 if the size is a kernel argument.
#include <slm/device.h>

#include "strided_job.h"

#include "../common.h"

// `dst_offset` is relative to the destination's first byte.
SLM_INLINE void move_unit(const elements_job *job, global uchar *dst, long dst_offset, global const uchar *src,
                          bool aligned)
{
    typedef unit_t __attribute__((aligned(SLM_SERIAL_GROUPS ? 1 : UNIT_BYTES), may_alias)) stored_t;
    dst += dst_offset;
    if (MASKED && slm_lane_enabled(job->skip_lanes, REMAINDER(dst_offset / job->lane_bytes, job->lanes))) {
        SLM_UNROLLED_FOR(byte, UNIT_BYTES)
            dst[byte] = (uchar)(job->loops.fill >> 8 * (byte % 8));
    } else if (aligned || SLM_SERIAL_GROUPS) {
        *(global stored_t *)dst = *(global const stored_t *)src;
    } else {
        SLM_UNROLLED_FOR(byte, UNIT_BYTES)
            dst[byte] = src[byte];
    }
}

MOVE_KERNEL elements(global uchar *dst, global const uchar *src, elements_job job)
{
    dst += job.loops.dst_offset_bytes;
    src += job.loops.src_offset_bytes;
    const bool aligned = are_units_aligned(dst, src);
    const uint units = ELEM_BYTES ? ELEM_BYTES / UNIT_BYTES : job.unit_count;
    const job_axis inner = job.loops.axes[0], outer = job.loops.axes[1];
    const ulong first = get_group_id(0) * job.loops.partition_size;
    SLM_ROLLED
    for (ulong task = first; task < MIN(first + job.loops.partition_size, job.loops.task_count); task++) {
        long dst_offset = job.loops.dst_origin, src_offset = job.loops.src_origin;
        uint counts[2];
        ulong remaining = task;
        // Unrolled, since dynamic indexing would move the job to scratch memory on a GPU.
        SLM_UNROLLED_FOR(axis, MAX_AXES) {
            if (axis >= 2 && axis >= job.loops.rank)
                continue;
            const ulong extent = axis < 2 ? job.extents[axis % 2] : 1, size = job.loops.axes[axis].size;
            const ulong steps = CEIL_DIV(size, extent), index = REMAINDER(remaining, steps) * extent;
            remaining /= steps;
            dst_offset += index * job.loops.axes[axis].dst_stride;
            src_offset += index * job.loops.axes[axis].src_stride;
            if (axis < 2)
                counts[axis] = MIN(extent, size - index);
        }
#if SERIAL
        SLM_ROLLED
        for (uint j = 0; j < counts[1]; j++, dst_offset += outer.dst_stride, src_offset += outer.src_stride) {
            SLM_ROLLED
            for (long i = 0; i < counts[0]; i++)
                for (uint offset = 0; offset < units * UNIT_BYTES; offset += UNIT_BYTES)
                    move_unit(&job, dst, dst_offset + i * inner.dst_stride + offset,
                              src + src_offset + i * inner.src_stride + offset, aligned);
        }
#else
        // Adjacent work-items write adjacent units.
        for (uint unit = get_local_id(0); unit < units * counts[0] * counts[1]; unit += GROUP_SIZE) {
            const uint elem = unit / units, offset = REMAINDER(unit, units) * UNIT_BYTES;
            const long i = REMAINDER(elem, counts[0]), j = elem / counts[0];
            move_unit(&job, dst, dst_offset + i * inner.dst_stride + j * outer.dst_stride + offset,
                      src + src_offset + i * inner.src_stride + j * outer.src_stride + offset, aligned);
        }
#endif
    }
}
