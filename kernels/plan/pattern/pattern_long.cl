// Moves a pattern whose offsets are in a table. Adjacent work-items process adjacent offsets, so their accesses to the
// table and to a contiguous operand are coalesced.
#include <slm/device.h>

#include "pattern_operands.h"

MOVE_KERNEL pattern(PATTERN_PARAMETERS)
{
    const task_t task = get_group_task(job);
    dst += job.dst_offset_bytes;
    src += job.src_offset_bytes;
    SLM_ROLLED
    for (ulong i = task.first; i < task.end; i++) {
        const ulong to = START(DST, i), from = START(SRC, i);
        for (uint slice = get_local_id(0); slice < task.length * ELEM_SLICES; slice += GROUP_SIZE) {
            const uint j = task.first_j + slice / ELEM_SLICES;
            move_element_slice(dst, to + OFFSET(DST, j), src, from + OFFSET(SRC, j), REMAINDER(slice, ELEM_SLICES),
                               job.pass, claims, i * LENGTH + j);
        }
    }
}
