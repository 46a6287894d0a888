// A scatter with a reduction op, for GPUs. Adjacent work-items process adjacent source scalars, so the loads and each
// row's atomics are coalesced. With rows of 3 scalars:
//
//   work-item   0 1 2 3 4 5 6 7
//   index       0 0 0 1 1 1 2 2      dst[indices[index]][column] op= src[index][column]
//   column      0 1 2 0 1 2 0 1
//
// With a small table, all work-groups would contend for a few addresses, so each work-group first reduces in SLM. Each
// scalar has several adjacent replica cells there, so colliding work-items mostly access different banks.
#include <slm/device.h>

#define LANES 1

#include "../element_access.h"
#include "index_list.h"
#include "scatter_job.h"
#include "scatter_reduce.h"

#include "scatter_atomic.h"

DEFINE_UPDATE(update_cell, local, slm__update_local_atomic)

// Reduces into `cells` if `staged`, and otherwise directly into `table`.
SLM_INLINE void reduce_all_rows(global uchar *table, global const scalar_t *src, const index_list *list, ulong count,
                                bool staged, local word_t *cells, uint replicas)
{
    SLM_FOR_CHUNKS(chunk, count * ROW_SCALARS, ATOMIC_BATCH * GROUP_SIZE) {
        const ulong first_row = chunk.first / ROW_SCALARS;
        const uint first_column = (uint)REMAINDER(chunk.first, ROW_SCALARS);
        // All loads are unconditional and precede the updates, so that their latencies overlap.
        scalar_t scalars[ATOMIC_BATCH];
        index_t indices[ATOMIC_BATCH];
        bool enabled[ATOMIC_BATCH];
        SIMD_FOR(j, scalars) {
            const uint slot = j * GROUP_SIZE + (uint)get_local_id(0), loaded = MIN(slot, (uint)chunk.count - 1);
            const ulong position = first_row + (first_column + loaded) / ROW_SCALARS;
            scalars[j] = src[chunk.first + loaded];
            indices[j] = list->indices[position];
            enabled[j] = (slot == loaded) & is_enabled(list, position);
        }
        SIMD_FOR(j, scalars) {
            const uint column = first_column + j * GROUP_SIZE + (uint)get_local_id(0);
            ulong row;
            if (!enabled[j] || !check_index(list, first_row + column / ROW_SCALARS, indices[j], &row) ||
                scalars[j] == IDENTITY)
                continue;
            const ulong target = row * ROW_SCALARS + REMAINDER(column, ROW_SCALARS);
            if (staged)
                update_cell((local uchar *)&cells[(uint)target * replicas + (get_local_id(0) & (replicas - 1))],
                            scalars[j]);
            else
                update_table(table + target * SRC_BYTES, scalars[j]);
        }
    }
}

MOVE_KERNEL scatter_atomic(PARAMETERS)
{
    const index_list list = MAKE_INDEX_LIST(job);
    reduce_all_rows(dst + job.dst_offset_bytes, (global const scalar_t *)(src + job.src_offset_bytes), &list, job.count,
                    false, 0, 0);
}

// `replicas` is a power of two. A cell is a full word, even for a smaller scalar type.
MOVE_KERNEL scatter_atomic_staged(PARAMETERS, local word_t *cells, uint replicas)
{
    const index_list list = MAKE_INDEX_LIST(job);
    const uint table_scalars = (uint)job.table_count * ROW_SCALARS;
    for (uint cell = get_local_id(0); cell < table_scalars * replicas; cell += GROUP_SIZE)
        cells[cell] = IDENTITY;
    barrier(CLK_LOCAL_MEM_FENCE);
    reduce_all_rows(0, (global const scalar_t *)(src + job.src_offset_bytes), &list, job.count, true, cells, replicas);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint scalar = get_local_id(0); scalar < table_scalars; scalar += GROUP_SIZE) {
        // Each work-item starts at a different replica, to avoid bank conflicts.
        scalar_t total = IDENTITY;
        for (uint replica = 0; replica < replicas; replica++)
            total = apply_update(total, (scalar_t)cells[scalar * replicas + ((scalar + replica) & (replicas - 1))]);
        if (total != IDENTITY)
            update_table(dst + job.dst_offset_bytes + scalar * SRC_BYTES, total);
    }
}

#include "scatter_write_back.h"
