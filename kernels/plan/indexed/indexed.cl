// Gathers dst[i] = src[indices[i]], or scatters dst[indices[i]] = src[i], for each i below job.count that the mask
// enables. Out-of-range indices are skipped.
//
// The host defines SCATTER.
#include <slm/device.h>

#include "../element_access.h"
#include "index_list.h"

typedef struct {
    global uchar *dst;
    global const uchar *src;
    index_list list;
    global uint *claims;
    move_job job;
    // On a GPU, a small table can be staged. A gather copies the table into SLM. A scatter records in SLM the last i
    // for each row, and moves only those elements, which reduces contention for the table's cache lines.
    bool staged;
    slm_t table;
} call_t;

enum {
    DST_STRIDE_BYTES = SCATTER ? 0 : ELEM_BYTES,
    CACHED_TABLE_BYTES = 256 << 10, // a table above this size is prefetched
    INDICES_AHEAD = 32,
    NEAR_ELEMS = 2048 / ELEM_BYTES, // the hardware prefetcher covers indices within this distance
};
#define NO_POSITION UINT_MAX

// On a CPU, scalar loads are faster than extracting vector lanes, or than the gather instruction that LLVM would emit.
#if SERIAL
#define SCALAR_ACCESS volatile
#else
#define SCALAR_ACCESS
#endif

#if !SCATTER && SERIAL && ELEM_BYTES >= 64 && (SLM_VECTOR_BYTES > 16 || SLM_IS_POCL)
#include "gather_rows_cpu.h"
#elif !SCATTER && !SERIAL && !STEP
#include "gather_rows_gpu.h"
#else
#define gather_rows(...) false
#endif

SLM_INLINE void move_scalar_range(const call_t *call, ulong first, ulong end)
{
    if (gather_rows(call->dst, call->src, &call->list, first, end, call->job.non_temporal))
        return;
    SLM_ROLLED
    for (ulong slot = get_local_id(0); slot < (end - first) * ELEM_SLICES; slot += GROUP_SIZE) {
        const ulong i = first + slot / ELEM_SLICES;
        ulong row;
        if (find_row(&call->list, i, &row))
            move_element_slice(call->dst, SCATTER ? row : i, call->src, SCATTER ? i : row, REMAINDER(slot, ELEM_SLICES),
                               call->job.pass, call->claims, i);
    }
}

#if STEP
SLM_INLINE row_index_t load_row(const call_t *call, ulong i)
{
    return resolve_index(&call->list, ((SCALAR_ACCESS global const index_t *)call->list.indices)[i]);
}

// A CPU has too few registers for a step's rows, so with `reloads`, each index is reloaded at its use.
#define STEP_ROW(j) (reloads ? load_row(call, first + (j)) : (*rows)[j])

SLM_INLINE void gather_step(const call_t *call, ulong first, row_index_t (*rows)[STEP], bool reloads, ulong enabled)
{
    global unit_t *const dst = (global unit_t *)(call->dst + first * ELEM_BYTES);
    unit_t units[STEP * ELEM_UNITS];
    size_t unit = 0;
    SIMD_FOR(u, units) {
        unit = u % ELEM_UNITS ? unit + 1 : (size_t)STEP_ROW(u / ELEM_UNITS) * ELEM_UNITS;
        units[u] = call->staged ? slm_scalar_load(unit_t, call->table, unit * UNIT_BYTES)
                                : ((SCALAR_ACCESS global const unit_t *)call->src)[unit];
    }
    if (enabled == slm_first_lanes(STEP)) {
        STORE_BLOCK(dst, units, call->job.non_temporal);
        return;
    }
    SIMD_FOR(u, units)
        if (enabled >> u / ELEM_UNITS & 1)
            dst[u] = units[u];
}

SLM_INLINE void scatter_step(const call_t *call, ulong first, row_index_t (*rows)[STEP], bool reloads, ulong enabled)
{
    if (call->staged) {
        SLM_UNROLLED_FOR(j, STEP)
            if (enabled >> j & 1)
                slm_scalar_atomic(uint, SLM_XCHG, call->table, (uint)STEP_ROW(j) * sizeof(uint), (uint)first + j);
        return;
    }
#if !SERIAL
    // With a load for each element, a wave would request every sector of the source STEP times.
    if (call->job.pass == PASS_MOVE && enabled == slm_first_lanes(STEP)) {
        unit_t elements[STEP];
        LOAD_BLOCK(elements, (global const unit_t *)call->src + first);
        SIMD_FOR(j, elements)
            ((global unit_t *)call->dst)[STEP_ROW(j)] = elements[j];
        return;
    }
#endif
    PREFETCH_STREAM(call->src + first * ELEM_BYTES, STEP * ELEM_BYTES);
    SLM_UNROLLED_FOR(j, STEP)
        if (enabled >> j & 1)
            move_element_slice(call->dst, STEP_ROW(j), call->src, first + j, 0, call->job.pass, call->claims,
                               first + j);
}

SLM_INLINE void move_step(const call_t *call, ulong first)
{
    const index_list *const list = &call->list;
    index_t indices[STEP], ranks[STEP];
    PREFETCH_STREAM(list->indices + first, sizeof indices);
    LOAD_BLOCK(indices, list->indices + first);
    if (SLM_HAS_PREFETCH && call->job.table_count * ELEM_BYTES > CACHED_TABLE_BYTES &&
        first + INDICES_AHEAD + STEP <= call->job.count &&
        (index_t)(list->indices[first + INDICES_AHEAD + STEP - 1] - indices[0]) > NEAR_ELEMS)
        SIMD_FOR(j, indices)
            simd_prefetch(SCATTER ? call->dst : call->src,
                          (size_t)load_row(call, first + INDICES_AHEAD + j) * ELEM_BYTES);

    // One comparison checks all indices. Masked and out-of-range indices are replaced with row 0, which is in range.
    row_index_t rows[STEP];
    SIMD_FOR(j, indices)
        ranks[j] = indices[j] - list->min_index;
    if (MASKED || simd_reduce(ranks, SLM_MAX) > list->last_rank) {
        ulong enabled = slm_first_lanes(STEP);
        SIMD_FOR(j, indices) {
            const bool is_active = is_enabled(list, first + j), in_range = ranks[j] <= list->last_rank;
            if (is_active && !in_range)
                report_out_of_range(list, first + j);
            enabled &= ~((ulong) !(is_active && in_range) << j);
            rows[j] = is_active && in_range ? resolve_index(list, indices[j]) : 0;
        }
        (SCATTER ? scatter_step(call, first, &rows, false, enabled) : gather_step(call, first, &rows, false, enabled));
    } else {
        SIMD_FOR(j, indices)
            rows[j] = resolve_index(list, indices[j]);
        (SCATTER ? scatter_step(call, first, &rows, SERIAL, slm_first_lanes(STEP))
                 : gather_step(call, first, &rows, SERIAL, slm_first_lanes(STEP)));
    }
}

SLM_INLINE ulong get_step_limit(const call_t *call)
{
    return are_units_aligned(call->dst, call->src) && call->job.table_count > 0 ? call->job.count : 0;
}
#endif

#include "../steps.h"

#define ARGUMENTS dst + job.dst_offset_bytes, src + job.src_offset_bytes, MAKE_INDEX_LIST(job), claims, job

MOVE_KERNEL indexed(PARAMETERS)
{
    const call_t call = {ARGUMENTS};
    move_all_partitions(&call);
}

#if !SERIAL
// Moves elements through a table staged in `storage`. Requires ELEM_UNITS == 1 and PASS_MOVE.
MOVE_KERNEL move_indexed_staged(PARAMETERS, local slm_storage *storage)
{
    const call_t call = {ARGUMENTS, true,
                         slm_from_local(storage, job.table_count * (SCATTER ? sizeof(uint) : ELEM_BYTES))};
    if (SCATTER)
        for (uint row = get_local_id(0); row < job.table_count; row += GROUP_SIZE)
            slm_scalar_store(uint, call.table, row * sizeof(uint), NO_POSITION);
    else
        slm_copy_async(uchar, call.table, 0, call.src, slm_bytes(call.table));
    slm_copy_wait(call.table);
    move_all_partitions(&call);
    slm_barrier(call.table);
    for (uint row = get_local_id(0); row < SCATTER * job.table_count; row += GROUP_SIZE) {
        const uint last = slm_scalar_load(uint, call.table, row * sizeof(uint));
        if (last != NO_POSITION)
            move_element_slice(call.dst, row, call.src, last, 0, PASS_MOVE, 0, 0);
    }
}
#endif

#if SERIAL && SCATTER && ELEM_BYTES == UNIT_BYTES
#include "scatter_dedup.h"

MOVE_KERNEL scatter_dedup(PARAMETERS, local uint *written)
{
    const call_t call = {ARGUMENTS};
    SLM_FOR_CHUNKS(chunk, job.count, job.partition_size) {
        const index_list list = call.list;
        if (should_deduplicate(&list, chunk.first, chunk.count))
            scatter_deduplicated(call.dst, call.src, &list, chunk.first, chunk.count, written);
        else
            move_partition(&call, chunk);
    }
}
#endif

#if SERIAL && SCATTER
SLM_INLINE void scatter_row(global uchar *table, ulong row, global const uchar *src, ulong position)
{
    copy_element(table + row * ELEM_BYTES, src + position * ELEM_BYTES);
}

#include "scatter_partitioned.h"

// Each row has one writer, so no claims are needed, and each cache line stays in one core's cache.
MOVE_KERNEL scatter_partitioned(PARAMETERS)
{
    const call_t call = {ARGUMENTS};
    scatter_partition(call.dst, call.src, &call.list, job.count);
}
#endif
