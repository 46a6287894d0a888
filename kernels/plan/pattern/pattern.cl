// Moves a short pattern with all optimizations enabled. The host defines WINDOW_UNITS: if a step's source elements are
// close together, the size of a window that is loaded in full and shuffled; otherwise 0.
#include <slm/device.h>

#include "pattern_operands.h"

typedef struct {
    global uchar *dst;
    global const uchar *src;
    global uint *claims;
    move_job job;
} call_t;

SLM_INLINE void move_scalar_range(const call_t *call, ulong first, ulong end)
{
#if SERIAL
    enum { UNROLL = LENGTH * ELEM_BYTES <= 2048 ? MIN(LENGTH, 64) : 1 };
    SLM_ROLLED
    for (ulong i = first; i < end; i++) {
        const ulong to = START(DST, i), from = START(SRC, i);
#pragma unroll UNROLL
        for (uint j = 0; j < LENGTH; j++)
            move_element_slice(call->dst, to + DST_OFFSETS[j], call->src, from + SRC_OFFSETS[j], 0, call->job.pass,
                               call->claims, i * LENGTH + j);
    }
#else
    for (uint slot = get_local_id(0); slot < REPETITIONS_PER_PASS * REPETITION_UNITS; slot += GROUP_SIZE) {
        const uint slice = REMAINDER(slot, REPETITION_UNITS), j = slice / ELEM_UNITS;
        const ulong to = DST_OFFSETS[j], from = SRC_OFFSETS[j];
        for (ulong i = first + slot / REPETITION_UNITS; i < end; i += REPETITIONS_PER_PASS)
            move_element_slice(call->dst, START(DST, i) + to, call->src, START(SRC, i) + from,
                               REMAINDER(slice, ELEM_UNITS), call->job.pass, call->claims, i * LENGTH + j);
    }
#endif
}

// STEP is nonzero only if the destination is contiguous and the source does not wrap.
#if STEP
enum { DST_STRIDE_BYTES = LENGTH * ELEM_BYTES };

#define SOURCE_UNIT(u)                                                                                      \
    (((u) / ELEM_UNITS / LENGTH * (ulong)SRC_DELTA + SRC_OFFSETS[(u) / ELEM_UNITS % LENGTH]) * ELEM_UNITS + \
     (u) % ELEM_UNITS)

SLM_INLINE void move_step(const call_t *call, ulong first)
{
    global const unit_t *const src = (global const unit_t *)call->src + first * SRC_DELTA * ELEM_UNITS;
    global unit_t *const dst = (global unit_t *)(call->dst + first * DST_STRIDE_BYTES);
    unit_t units[STEP * LENGTH * ELEM_UNITS];
    if (STEP * (ulong)SRC_DELTA * ELEM_BYTES <= 512)
        PREFETCH_STREAM(src, STEP * (ulong)SRC_DELTA * ELEM_BYTES);
#if WINDOW_UNITS
    unit_t window[WINDOW_UNITS];
    LOAD_BLOCK(window, src);
    simd_permute(units, window, SOURCE_UNIT);
#else
    SIMD_FOR(u, units)
        units[u] = src[SOURCE_UNIT(u)];
#endif
    STORE_BLOCK(dst, units, call->job.non_temporal);
}

// A window is a multiple of the vector size, so it reads up to one vector past its last element.
SLM_INLINE ulong get_step_limit(const call_t *call)
{
    const ulong overread_count = WINDOW_UNITS ? CEIL_DIV(WIDE_VECTOR_BYTES, MAX(SRC_DELTA, 1UL) * ELEM_BYTES) : 0;
    return are_units_aligned(call->dst, call->src) ? SATURATING_SUB(call->job.count, overread_count) : 0;
}
#endif

#include "../steps.h"

MOVE_KERNEL pattern(PATTERN_PARAMETERS)
{
    const call_t call = {dst + job.dst_offset_bytes, src + job.src_offset_bytes, claims, job};
    move_all_partitions(&call);
}
