// A scatter with a reduction op, for CPUs. No two work-groups update the same memory, so no atomics are needed:
//
//   partitions  list        a b c d e f   Each work-group scans the full list, and applies the indices in its pages.
//               work-group  0 1 1 0 1 0   Each row is thus updated in list order.
//
//   replicas    list        a b c d e f   Each work-group reduces a range of the list into a replica of a small table,
//               work-group  0 0 0 1 1 1   initialized to the identity. A second kernel merges the replicas in order.
#include <slm/device.h>

#include "../job.h"

// A CPU converts half quickly only in vectors. Oclgrind 21.10's --uninitialized crashes on partial vectors.
#if SLM_TRACKS_UNINITIALIZED || (ELEM_BYTES / SRC_BYTES < 4 && !(SRC_KIND == KIND_FLOAT && SRC_BYTES == 2))
#define LANES 1
#elif SRC_BYTES <= 2 && ELEM_BYTES / SRC_BYTES >= 16
#define LANES 16
#else
#define LANES 8
#endif

#include "../element_access.h"
#include "index_list.h"
#include "scatter_job.h"
#include "scatter_reduce.h"

typedef scalars_t __attribute__((aligned(SRC_BYTES), may_alias)) stored_scalars_t;

typedef union {
    scalars_t all;
    scalar_t each[LANES];
} lanes_t;

// Loads min(count, LANES) lanes, and zeros the remaining lanes.
SLM_INLINE scalars_t load_scalars(global const scalar_t *from, size_t count)
{
    if (count >= LANES)
        return *(global const stored_scalars_t *)from;
    lanes_t lanes = {(scalars_t)0};
    SIMD_FOR(lane, lanes.each)
        if (lane < count)
            lanes.each[lane] = from[lane];
    return lanes.all;
}

SLM_INLINE void store_scalars(global scalar_t *to, scalars_t scalars, size_t count)
{
    const lanes_t lanes = {scalars};
    if (count >= LANES)
        *(global stored_scalars_t *)to = scalars;
    else
        SIMD_FOR(lane, lanes.each)
            if (lane < count)
                to[lane] = lanes.each[lane];
}

SLM_INLINE void reduce_scalars(global scalar_t *to, global const scalar_t *from, size_t count)
{
    store_scalars(to, apply_op(load_scalars(to, count), load_scalars(from, count)), count);
}

enum { ROW_TAIL = ROW_SCALARS % LANES };

SLM_INLINE void scatter_row(global uchar *table, ulong row, global const uchar *src, ulong position)
{
    global scalar_t *const to = (global scalar_t *)(table + row * ELEM_BYTES);
    global const scalar_t *const from = (global const scalar_t *)(src + position * ELEM_BYTES);
    for (size_t offset = 0; offset + LANES <= ROW_SCALARS; offset += LANES)
        reduce_scalars(to + offset, from + offset, LANES);
    if (ROW_TAIL > 0)
        reduce_scalars(to + ROW_SCALARS - ROW_TAIL, from + ROW_SCALARS - ROW_TAIL, ROW_TAIL);
}

#include "scatter_partitioned.h"

MOVE_KERNEL scatter_partitioned(PARAMETERS)
{
    const index_list list = MAKE_INDEX_LIST(job);
    scatter_partition(dst + job.dst_offset_bytes, src + job.src_offset_bytes, &list, job.count);
}

enum {
    REPLICA_STEP = ELEM_BYTES <= 16 ? 16 : MAX_REPLICAS_PER_GROUP,
    REPLICA_PREFETCH_DISTANCE = 2 * REPLICA_STEP,
    CACHED_REPLICA_BYTES = 1 << 20, // a replica above this size is prefetched
};

// Indices are assigned round-robin to a work-group's replicas, so equal indices do not form one long dependency chain.
MOVE_KERNEL scatter_to_replicas(PARAMETERS, global uchar *replicas, replica_layout layout)
{
    const index_list list = MAKE_INDEX_LIST(job);
    src += job.src_offset_bytes;
    replicas += get_group_id(0) * layout.replicas_per_group * layout.pitch_bytes;
    for (size_t offset = 0; offset < layout.replicas_per_group * layout.pitch_bytes / SRC_BYTES; offset++)
        ((global scalar_t *)replicas)[offset] = IDENTITY;

    const size_t replica_bytes = layout.replicas_per_group > 1 ? layout.pitch_bytes : 0;
    ulong first = get_group_id(0) * job.partition_size, row;
    const ulong end = MIN(first + job.partition_size, job.count);
    for (; first + REPLICA_STEP <= end; first += REPLICA_STEP) {
        PREFETCH_STREAM(list.indices + first, REPLICA_STEP * INDEX_BYTES);
        PREFETCH_STREAM(src + first * ELEM_BYTES, MIN(REPLICA_STEP * ELEM_BYTES, 4 * LINE_BYTES));
        if (layout.pitch_bytes > CACHED_REPLICA_BYTES && first + REPLICA_PREFETCH_DISTANCE + REPLICA_STEP <= end)
            SLM_UNROLLED_FOR(j, REPLICA_STEP)
                simd_prefetch(replicas,
                              (size_t)resolve_index(&list, list.indices[first + REPLICA_PREFETCH_DISTANCE + j]) *
                                  ELEM_BYTES);
        SLM_UNROLLED_FOR(j, REPLICA_STEP)
            if (find_row(&list, first + j, &row))
                scatter_row(replicas + j % MAX_REPLICAS_PER_GROUP * replica_bytes, row, src, first + j);
    }
    SLM_ROLLED
    for (; first < end; first++)
        if (find_row(&list, first, &row))
            scatter_row(replicas, row, src, first);
}

SLM_INLINE void merge_replicas(global scalar_t *to, global const uchar *from, const replica_layout *layout,
                               size_t count)
{
    scalars_t total = IDENTITY;
    SLM_ROLLED
    for (size_t replica = 0; replica < layout->count; replica++)
        total = apply_op(total, load_scalars((global const scalar_t *)(from + replica * layout->pitch_bytes), LANES));
    // A row that no index selects is not stored, since another thread may be writing it.
    const lanes_t totals = {total}, results = {apply_op(load_scalars(to, count), total)};
    SIMD_FOR(lane, totals.each)
        if (lane < count && totals.each[lane] != IDENTITY)
            to[lane] = results.each[lane];
}

MOVE_KERNEL merge_into_table(PARAMETERS, global const uchar *replicas, replica_layout layout)
{
    global scalar_t *const table = (global scalar_t *)(dst + job.dst_offset_bytes);
    SLM_FOR_CHUNKS(chunk, job.table_count * ROW_SCALARS, MERGE_PARTITION_BYTES / SRC_BYTES)
        for (ulong offset = chunk.first; offset < chunk.first + chunk.count; offset += LANES)
            merge_replicas(table + offset, replicas + offset * SRC_BYTES, &layout, chunk.first + chunk.count - offset);
}

#include "scatter_write_back.h"
