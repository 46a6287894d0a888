// The operands of a pattern plan. For each i below job.count and j below LENGTH:
//
//   dst[OFFSET(DST, j) + DST_DELTA * i] = src[OFFSET(SRC, j) + SRC_DELTA * i]
//
// An operand with a wrap uses i modulo that wrap. The host defines LENGTH, SEGMENT_LENGTH, and for SRC and DST: _DELTA,
// _WRAP (0 for none) and _IS_CONSECUTIVE (the offsets are 0, 1, 2 and so on).
//
// A short pattern's offsets are the lists SRC_PATTERN and DST_PATTERN. A long pattern has a table of OFFSET_BYTES
// entries for each operand that is not consecutive.
#include "../element_access.h"

#define IS_LONG (OFFSET_BYTES != 0)

#if OFFSET_BYTES == 8
typedef ulong offset_t;
#else
typedef uint offset_t;
#endif

#define PATTERN_PARAMETERS \
    global uchar *dst, global const uchar *src, global uint *claims, move_job job, global const offset_t *table

#if IS_LONG
#define SRC_OFFSETS table
#define DST_OFFSETS (table + (SRC_IS_CONSECUTIVE ? 0 : LENGTH))
#else
constant ulong SRC_OFFSETS[LENGTH] = {SRC_PATTERN};
constant ulong DST_OFFSETS[LENGTH] = {DST_PATTERN};
#endif

#define OFFSET(OPERAND, j) (OPERAND##_IS_CONSECUTIVE ? (ulong)(j) : OPERAND##_OFFSETS[j])
#define START(OPERAND, i) ((OPERAND##_WRAP ? (i) % MAX(OPERAND##_WRAP, 1UL) : (i)) * OPERAND##_DELTA)

// On a GPU, each work-item uses a fixed j of a short pattern, since divergent constant memory reads are serialized. A
// work-group processes REPETITIONS_PER_PASS repetitions in parallel.
enum { REPETITION_UNITS = LENGTH * ELEM_UNITS, REPETITIONS_PER_PASS = MAX(1, GROUP_SIZE / REPETITION_UNITS) };

// The work of one work-group, in kernels with one task each. Work-group IDs for 3 segments and 2 partitions:
//              j ->
//   i   | 0 | 1 | 2 |
//   v   | 3 | 4 | 5 |
typedef struct {
    ulong first, end;     // the task's range of repetitions
    uint first_j, length; // the task's range of elements within each repetition
} task_t;

SLM_INLINE task_t get_group_task(move_job job)
{
    enum { SEGMENTS = CEIL_DIV(LENGTH, SEGMENT_LENGTH) };
    const uint group = get_group_id(0), first_j = REMAINDER(group, SEGMENTS) * SEGMENT_LENGTH;
    const ulong first = group / SEGMENTS * job.partition_size;
    return (task_t){first, MIN(first + job.partition_size, job.count), first_j, MIN(LENGTH - first_j, SEGMENT_LENGTH)};
}
