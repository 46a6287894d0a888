// Definitions shared by all plan kernels. The host defines ELEM_BYTES and its power-of-two divisor UNIT_BYTES.
#ifndef SLM_COMMON_H
#define SLM_COMMON_H

#include "job.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

// Returns max(a - b, 0). With unsigned operands, LLVM emits an intrinsic that Oclgrind 21.10 lacks.
#define SATURATING_SUB(a, b) max((long)((a) - (b)), 0L)

// LLVM merges a % b and a / b using a `freeze` instruction, which Oclgrind 21.10's --uninitialized does not support.
#if SLM_TRACKS_UNINITIALIZED
SLM_OUT_OF_LINE __attribute__((unused)) ulong compute_remainder(ulong a, ulong b)
{
    return a % b;
}
#define REMAINDER(a, b) ((__typeof__((a) % (b)))compute_remainder(a, b))
#else
#define REMAINDER(a, b) ((a) % (b))
#endif

// On a GPU, a function that is not inlined uses scratch memory. On PoCL, inlining only increases the build time.
#if SLM_SERIAL_GROUPS
#define LARGE_FUNCTION SLM_OUT_OF_LINE
#else
#define LARGE_FUNCTION SLM_INLINE
#endif

#define KERNEL_WITH_GROUP_SIZE(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define MOVE_KERNEL KERNEL_WITH_GROUP_SIZE(GROUP_SIZE)
#define SERIAL_KERNEL KERNEL_WITH_GROUP_SIZE(1)

// An element consists of ELEM_UNITS values of unit_t.
#if UNIT_BYTES == 1
typedef uchar unit_t;
#elif UNIT_BYTES == 2
typedef ushort unit_t;
#elif UNIT_BYTES == 4
typedef uint unit_t;
#elif UNIT_BYTES == 8
typedef ulong unit_t;
#else
typedef uint4 unit_t;
#endif

enum { ELEM_UNITS = ELEM_BYTES / UNIT_BYTES, VECTOR_WORDS = VECTOR_BYTES / WORD_BYTES };

// The caller's memory may not be aligned to UNIT_BYTES.
SLM_INLINE bool are_units_aligned(global const uchar *dst, global const uchar *src)
{
    return ((uintptr_t)dst | (uintptr_t)src) % UNIT_BYTES == 0;
}

#endif
