// Element accesses shared by the pattern and indexed kernels. The host defines:
//   SERIAL       1 for the registers (CPU) strategy, where a work-group is one work-item that loops
//   GROUP_SIZE
//   STEP         see steps.h
//   CLAIMS       1 if the job's pass may be PASS_CLAIM or PASS_MOVE_CLAIMED; see job.h
#include "common.h"

// On a GPU, each work-item moves one unit of an element.
enum { ELEM_SLICES = SERIAL ? 1 : ELEM_UNITS };

// Copies one element at any alignment.
SLM_INLINE void copy_element(global uchar *dst, global const uchar *src)
{
#if ELEM_BYTES >= 64
    SLM_ROLLED
    for (size_t offset = 0; offset + LINE_BYTES <= ELEM_BYTES; offset += LINE_BYTES) {
        uchar line[LINE_BYTES];
        simd_load(line, src + offset);
        simd_store(dst + offset, line);
    }
#endif
#if ELEM_BYTES % 64
    uchar tail[ELEM_BYTES % LINE_BYTES];
    simd_load(tail, src + ELEM_BYTES - sizeof tail);
    simd_store(dst + ELEM_BYTES - sizeof tail, tail);
#endif
}

// Moves one of an element's ELEM_SLICES slices. `claim_id` is unique among elements with equal `dst_index`.
SLM_INLINE void move_element_slice(global uchar *dst, ulong dst_index, global const uchar *src, ulong src_index,
                                   uint slice, uint pass, global uint *claims, uint claim_id)
{
    if (CLAIMS & (pass == PASS_CLAIM)) {
        // On a CPU, an aligned word store is already atomic, and avoids a locked instruction.
        if (SLM_SERIAL_GROUPS)
            claims[dst_index] = claim_id;
        else if (slice == 0)
            atomic_xchg(&claims[dst_index], claim_id);
        return;
    }
    if (CLAIMS && pass == PASS_MOVE_CLAIMED && claims[dst_index] != claim_id)
        return;
    dst += dst_index * ELEM_BYTES + slice * UNIT_BYTES;
    src += src_index * ELEM_BYTES + slice * UNIT_BYTES;
    if (ELEM_UNITS > ELEM_SLICES) {
        copy_element(dst, src);
    } else if (SLM_SERIAL_GROUPS || are_units_aligned(dst, src)) {
        typedef unit_t __attribute__((aligned(SLM_SERIAL_GROUPS ? 1 : UNIT_BYTES))) stored_t;
        *(global stored_t *)dst = *(global const stored_t *)src;
    } else {
        SLM_UNROLLED_FOR(byte, UNIT_BYTES)
            dst[byte] = src[byte];
    }
}

// Block accesses of the widest size that the runtime address allows. Only a GPU needs the aligned variant of a load.
#define LOAD_BLOCK(v, pointer)                                \
    if (!SERIAL && (uintptr_t)(pointer) % SLM_ALIGNMENT == 0) \
        simd_load_aligned(v, pointer);                        \
    else                                                      \
        simd_load(v, pointer)

#define STORE_BLOCK(pointer, v, non_temporal)                                                 \
    if (!SERIAL && (uintptr_t)(pointer) % SLM_ALIGNMENT == 0)                                 \
        simd_store_aligned(pointer, v);                                                       \
    else if (SERIAL && (non_temporal) && (uintptr_t)(pointer) % SLM_STREAMING_ALIGNMENT == 0) \
        simd_store_streaming(pointer, v);                                                     \
    else                                                                                      \
        simd_store(pointer, v)

enum { PREFETCH_DISTANCE_BYTES = 2048 };

// Prefetches a sequential stream of which each call reads `bytes` bytes. `bytes` is a constant.
#define PREFETCH_STREAM(pointer, bytes)                 \
    SLM_UNROLLED_FOR(line, CEIL_DIV(bytes, LINE_BYTES)) \
    simd_prefetch(pointer, PREFETCH_DISTANCE_BYTES + line * LINE_BYTES)
