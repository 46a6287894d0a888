// Moves a pattern without eliminating any load or store, for benchmarks. Each work-group runs one task.
#include <slm/device.h>

#include "literal_operands.h"

#if SERIAL && !IS_LONG
#include "literal_serial.h"
#else
SLM_INLINE void move_task(operand_t dst, operand_t src, global const offset_t *table, task_t task, ulong zero)
{
    const ulong first = task.first, end = task.end;
#if IS_LONG
    // Adjacent work-items process adjacent offsets, each with BATCH loads in flight.
    enum { BATCH = 4 };
    const ulong end_j = task.first_j + task.length;
    SLM_ROLLED
    for (ulong i = first; i < end; i++) {
        const operand_t to = advance_operand(dst, OPAQUE_START(DST, i)),
                        from = advance_operand(src, OPAQUE_START(SRC, i));
        ulong j = task.first_j + get_local_id(0);
        SLM_ROLLED
        for (; j + (BATCH - 1) * GROUP_SIZE < end_j; j += BATCH * GROUP_SIZE) {
            unit_t batch[BATCH];
            ulong dst_offsets[BATCH];
            SIMD_FOR(k, batch) {
                dst_offsets[k] = OFFSET(DST, j + k * GROUP_SIZE);
                batch[k] = load_element(from, SRC_SLM_BYTES, OFFSET(SRC, j + k * GROUP_SIZE));
            }
            SIMD_FOR(k, batch)
                write_element(to, dst_offsets[k], batch[k]);
        }
        SLM_ROLLED
        for (; j < end_j; j += GROUP_SIZE)
            write_element(to, OFFSET(DST, j), load_element(from, SRC_SLM_BYTES, OFFSET(SRC, j)));
    }
#else
    for (uint slot = get_local_id(0); slot < REPETITIONS_PER_PASS * LENGTH; slot += GROUP_SIZE) {
        const uint j = REMAINDER(slot, LENGTH);
        const operand_t to = advance_operand(dst, DST_OFFSETS[j]), from = advance_operand(src, SRC_OFFSETS[j]);
        ulong i = first + slot / LENGTH;
        // Each work-item has four loads in flight.
        for (; i + 3 * REPETITIONS_PER_PASS < end; i += 4 * REPETITIONS_PER_PASS) {
            unit_t batch[4];
            SIMD_FOR(k, batch)
                batch[k] = load_element(from, SRC_SLM_BYTES, OPAQUE_START(SRC, i + k * REPETITIONS_PER_PASS));
            SIMD_FOR(k, batch)
                write_element(to, OPAQUE_START(DST, i + k * REPETITIONS_PER_PASS), batch[k]);
        }
        for (; i < end; i += REPETITIONS_PER_PASS)
            write_element(to, OPAQUE_START(DST, i), load_element(from, SRC_SLM_BYTES, OPAQUE_START(SRC, i)));
    }
#endif
}
#endif

MOVE_KERNEL pattern(PATTERN_PARAMETERS)
{
    enum { SRC_SLM_OFFSET = CEIL_DIV(DST_SLM_BYTES, SLM_ALIGNMENT) * SLM_ALIGNMENT };
    slm_init(slm, MAX(SRC_SLM_OFFSET + SRC_SLM_BYTES, 1));
    const operand_t to = {(global unit_t *)(dst + job.dst_offset_bytes), slm_slice(slm, 0, DST_SLM_BYTES)},
                    from = {(global unit_t *)(src + job.src_offset_bytes),
                            slm_slice(slm, SRC_SLM_OFFSET, SRC_SLM_BYTES)};
    const task_t task = get_group_task(job);
#if SRC_SLM_BYTES
    // If job.count is below SRC_WRAP, the source is shorter than its SLM copy.
    const uint elems = SRC_SLM_BYTES / ELEM_BYTES - SATURATING_SUB(SRC_WRAP, job.count) * SRC_DELTA;
    for (uint index = get_local_id(0); index < elems; index += GROUP_SIZE)
        store_element(from, true, index, load_element(from, false, index));
#endif
#if DST_SLM_BYTES && ATOMIC_WRITES
    // An atomic exchange also reads its destination, which must therefore be initialized.
    for (uint index = get_local_id(0); index < DST_SLM_BYTES / ELEM_BYTES; index += GROUP_SIZE)
        store_element(to, true, index, 0);
#endif
#if !SERIAL && (SRC_SLM_BYTES || (DST_SLM_BYTES && ATOMIC_WRITES))
    slm_barrier(slm);
#endif
    move_task(to, from, table, task, job.zero);
#if DST_SLM_BYTES
    if (!SERIAL)
        slm_barrier(slm);
    // The first DST_WRAP repetitions cover every element that the work-group wrote.
    SLM_ROLLED
    for (ulong k = get_local_id(0); k < MIN(task.end - task.first, DST_WRAP) * task.length; k += GROUP_SIZE) {
        const uint j = task.first_j + REMAINDER(k, task.length);
        const ulong index = START(DST, task.first + k / task.length) + OFFSET(DST, j);
        store_element(to, false, index, load_element(to, true, index));
    }
#endif
}
