// A gather or a scatter on strided views. An element is split into units: its scalars if there is an op, and otherwise
// the widest words that are aligned in both operands. Sizes and strides are arguments, so one build serves all views.
//
// The host defines SCATTER and OP, and with an op the macros of scatter_reduce.h.
#include <slm/device.h>

#define LANES 1

#include "index_list.h"
#include "view_job.h"

#if OP
#include "scatter_reduce.h"
#endif

typedef struct {
    global uchar *table, *list;
    index_list indices;
    global const view_axis *axes;
    global uint *claims;
    view_job job;
} call_t;

SLM_INLINE view_offsets advance_offsets(view_offsets offsets, view_offsets strides, long steps)
{
    return (view_offsets){offsets.table + steps * strides.table, offsets.list + steps * strides.list,
                          offsets.index + steps * strides.index, offsets.position + steps * strides.position};
}

// Adds the offset of the indexed row to offsets->table. Returns false if the index is masked off or out of range.
SLM_INLINE bool add_row_offset(const call_t *call, view_offsets *offsets)
{
    const index_t index = *(global const index_t *)((global const uchar *)call->indices.indices + offsets->index);
    ulong row;
    if (!is_enabled(&call->indices, offsets->position) || !check_index(&call->indices, offsets->position, index, &row))
        return false;
    offsets->table += (long)row * call->job.row_stride;
    return true;
}

#if OP
// Byte i of the scalar is at stored[i ^ byte_order].
SLM_INLINE scalar_t load_bytes(global const uchar *stored, uint byte_order)
{
    scalar_t scalar = 0;
    SLM_UNROLLED_FOR(byte, SRC_BYTES)
        scalar |= (scalar_t)stored[byte ^ byte_order] << 8 * byte;
    return scalar;
}

SLM_INLINE void store_bytes(global uchar *stored, uint byte_order, scalar_t scalar)
{
    SLM_UNROLLED_FOR(byte, SRC_BYTES)
        stored[byte ^ byte_order] = (uchar)(scalar >> 8 * byte);
}

SLM_INLINE uint get_table_byte_order(const call_t *call)
{
    return call->job.swaps_table_bytes ? SRC_BYTES - 1 : 0;
}
#else
// Concurrent scatters to one unit are an intended data race: one of the stores takes effect.
#define COPY_UNIT(type) *(global type *)dst = *(global const type *)src

SLM_INLINE void copy_unit(global uchar *table, global uchar *list, uint unit_bytes)
{
    global uchar *const dst = SCATTER ? table : list, *const src = SCATTER ? list : table;
    if (unit_bytes == 1)
        COPY_UNIT(uchar);
    else if (unit_bytes == 2)
        COPY_UNIT(ushort);
    else if (unit_bytes == 4)
        COPY_UNIT(uint);
    else if (unit_bytes == 8)
        COPY_UNIT(ulong);
    else
        COPY_UNIT(uint4);
}
#endif

#if SERIAL
#include "view_cpu.h"
#else
#include "view_gpu.h"
#endif

MOVE_KERNEL indexed_view(global uchar *dst, global uchar *src, global uint *claims, view_job job, LIST_PARAMETERS,
                         global const view_axis *axes)
{
    const call_t call = {SCATTER ? dst : src,
                         SCATTER ? src : dst,
                         make_index_list(indices, mask + job.mask_offset_bytes, error_position, job.table_count),
                         axes,
                         claims,
                         job};
    move_view(&call);
}
