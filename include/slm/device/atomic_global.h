// The atomics of atomic.h on global memory, with byte offsets from a pointer to the cells' type.
//
// Every operation writes its cell, even a load. A 16-bit operation rewrites the enclosing aligned 4 bytes.
#ifndef SLM_DEVICE_ATOMIC_GLOBAL_H
#define SLM_DEVICE_ATOMIC_GLOBAL_H

#include "atomic_lanes.h"

#define simd_atomic_add(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_ADD, old, pointer, offsets, x, false, 0)
#define simd_atomic_sub(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_SUB, old, pointer, offsets, x, false, 0)
#define simd_atomic_min(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_MIN, old, pointer, offsets, x, false, 0)
#define simd_atomic_max(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_MAX, old, pointer, offsets, x, false, 0)
#define simd_atomic_xchg(old, pointer, offsets, x) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_XCHG, old, pointer, offsets, x, false, 0)
#define simd_atomic_and(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_AND, old, pointer, offsets, x, false, 0)
#define simd_atomic_or(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_OR, old, pointer, offsets, x, false, 0)
#define simd_atomic_xor(old, pointer, offsets, x) SLM__ATOMIC(SLM__GLOBAL, SLM_XOR, old, pointer, offsets, x, false, 0)

#define simd_atomic_add_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_ADD, old, pointer, offsets, x, true, mask)
#define simd_atomic_sub_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_SUB, old, pointer, offsets, x, true, mask)
#define simd_atomic_min_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_MIN, old, pointer, offsets, x, true, mask)
#define simd_atomic_max_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_MAX, old, pointer, offsets, x, true, mask)
#define simd_atomic_xchg_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_XCHG, old, pointer, offsets, x, true, mask)
#define simd_atomic_and_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_AND, old, pointer, offsets, x, true, mask)
#define simd_atomic_or_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_OR, old, pointer, offsets, x, true, mask)
#define simd_atomic_xor_masked(old, pointer, offsets, x, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM_XOR, old, pointer, offsets, x, true, mask)

#define simd_atomic_inc(old, pointer, offsets) simd_atomic_add(old, pointer, offsets, 1)
#define simd_atomic_dec(old, pointer, offsets) simd_atomic_sub(old, pointer, offsets, 1)
#define simd_atomic_inc_masked(old, pointer, offsets, mask) simd_atomic_add_masked(old, pointer, offsets, 1, mask)
#define simd_atomic_dec_masked(old, pointer, offsets, mask) simd_atomic_sub_masked(old, pointer, offsets, 1, mask)

#define simd_atomic_load(v, pointer, offsets) \
    SLM__ATOMIC(SLM__GLOBAL, SLM__ATOMIC_LOAD, v, pointer, offsets, SLM__ZERO(v), false, 0)
#define simd_atomic_load_masked(v, pointer, offsets, mask) \
    SLM__ATOMIC(SLM__GLOBAL, SLM__ATOMIC_LOAD, v, pointer, offsets, SLM__ZERO(v), true, mask)
#define simd_atomic_store(pointer, offsets, v) SLM__ATOMIC_STORE(SLM__GLOBAL, pointer, offsets, v, false, 0)
#define simd_atomic_store_masked(pointer, offsets, v, mask) \
    SLM__ATOMIC_STORE(SLM__GLOBAL, pointer, offsets, v, true, mask)

#define simd_atomic_cmpxchg(old, pointer, offsets, expected, x) \
    SLM__ATOMIC_LANES(SLM__GLOBAL, SLM__CMPXCHG, old, pointer, offsets, expected, x, false, 0)
#define simd_atomic_cmpxchg_masked(old, pointer, offsets, expected, x, mask) \
    SLM__ATOMIC_LANES(SLM__GLOBAL, SLM__CMPXCHG, old, pointer, offsets, expected, x, true, mask)

#define simd_atomic_update(T, OP, pointer, offsets, x) \
    SLM__ATOMIC_UPDATE(SLM__GLOBAL, T, OP, pointer, offsets, x, false, 0)
#define simd_atomic_update_masked(T, OP, pointer, offsets, x, mask) \
    SLM__ATOMIC_UPDATE(SLM__GLOBAL, T, OP, pointer, offsets, x, true, mask)

#define simd_scalar_atomic(T, OP, pointer, offset, x) SLM__ATOMIC_SCALAR(SLM__GLOBAL, T, OP, pointer, offset, (T){0}, x)
#define simd_scalar_atomic_cmpxchg(T, pointer, offset, expected, x) \
    SLM__ATOMIC_SCALAR(SLM__GLOBAL, T, SLM__CMPXCHG, pointer, offset, expected, x)

#endif
