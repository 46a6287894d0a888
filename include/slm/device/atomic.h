// Atomic updates of SLM, for 16, 32 and 64-bit integers, slm_half, half, float and double. See also atomic_global.h.
//
// Each lane updates the cell at its byte offset, and `old` receives the previous value. Lanes execute in ascending
// order, each as a separate atomic. An operand is a vector like `old`, or a scalar to broadcast. A masked-off lane
// accesses no memory and keeps its value in `old`. Memory ordering is relaxed unless a fence or a barrier is added.
//
//   SLM  10 20,  offsets of cells 0 1 0,  slm_atomic_add of 1 2 3   ->   SLM  14 22,  old  10 20 11
#ifndef SLM_DEVICE_ATOMIC_H
#define SLM_DEVICE_ATOMIC_H

#include "atomic_lanes.h"

#define slm_atomic_add(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_ADD, old, slm, offsets, x, false, 0)
#define slm_atomic_sub(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_SUB, old, slm, offsets, x, false, 0)
#define slm_atomic_min(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_MIN, old, slm, offsets, x, false, 0)
#define slm_atomic_max(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_MAX, old, slm, offsets, x, false, 0)
#define slm_atomic_xchg(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_XCHG, old, slm, offsets, x, false, 0)
#define slm_atomic_and(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_AND, old, slm, offsets, x, false, 0)
#define slm_atomic_or(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_OR, old, slm, offsets, x, false, 0)
#define slm_atomic_xor(old, slm, offsets, x) SLM__ATOMIC(SLM__REGION, SLM_XOR, old, slm, offsets, x, false, 0)

#define slm_atomic_add_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_ADD, old, slm, offsets, x, true, mask)
#define slm_atomic_sub_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_SUB, old, slm, offsets, x, true, mask)
#define slm_atomic_min_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_MIN, old, slm, offsets, x, true, mask)
#define slm_atomic_max_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_MAX, old, slm, offsets, x, true, mask)
#define slm_atomic_xchg_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_XCHG, old, slm, offsets, x, true, mask)
#define slm_atomic_and_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_AND, old, slm, offsets, x, true, mask)
#define slm_atomic_or_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_OR, old, slm, offsets, x, true, mask)
#define slm_atomic_xor_masked(old, slm, offsets, x, mask) \
    SLM__ATOMIC(SLM__REGION, SLM_XOR, old, slm, offsets, x, true, mask)

#define slm_atomic_inc(old, slm, offsets) slm_atomic_add(old, slm, offsets, 1)
#define slm_atomic_dec(old, slm, offsets) slm_atomic_sub(old, slm, offsets, 1)
#define slm_atomic_inc_masked(old, slm, offsets, mask) slm_atomic_add_masked(old, slm, offsets, 1, mask)
#define slm_atomic_dec_masked(old, slm, offsets, mask) slm_atomic_sub_masked(old, slm, offsets, 1, mask)

#define slm_atomic_load(v, slm, offsets) \
    SLM__ATOMIC(SLM__REGION, SLM__ATOMIC_LOAD, v, slm, offsets, SLM__ZERO(v), false, 0)
#define slm_atomic_load_masked(v, slm, offsets, mask) \
    SLM__ATOMIC(SLM__REGION, SLM__ATOMIC_LOAD, v, slm, offsets, SLM__ZERO(v), true, mask)
#define slm_atomic_store(slm, offsets, v) SLM__ATOMIC_STORE(SLM__REGION, slm, offsets, v, false, 0)
#define slm_atomic_store_masked(slm, offsets, v, mask) SLM__ATOMIC_STORE(SLM__REGION, slm, offsets, v, true, mask)

// Stores x where the cell is bitwise equal to `expected`. The operand order is OpenCL's, the reverse of ESIMD's.
#define slm_atomic_cmpxchg(old, slm, offsets, expected, x) \
    SLM__ATOMIC_LANES(SLM__REGION, SLM__CMPXCHG, old, slm, offsets, expected, x, false, 0)
#define slm_atomic_cmpxchg_masked(old, slm, offsets, expected, x, mask) \
    SLM__ATOMIC_LANES(SLM__REGION, SLM__CMPXCHG, old, slm, offsets, expected, x, true, mask)

// Updates cells of type T without a result. OP is SLM_ADD, SLM_SUB, SLM_MIN, SLM_MAX, SLM_XCHG, SLM_AND, SLM_OR or
// SLM_XOR. A histogram is slm_atomic_update(uint, SLM_ADD, bins, offsets, 1).
#define slm_atomic_update(T, OP, slm, offsets, x) SLM__ATOMIC_UPDATE(SLM__REGION, T, OP, slm, offsets, x, false, 0)
#define slm_atomic_update_masked(T, OP, slm, offsets, x, mask) \
    SLM__ATOMIC_UPDATE(SLM__REGION, T, OP, slm, offsets, x, true, mask)

// Scalar variants, which update one cell and return its previous value.
#define slm_scalar_atomic(T, OP, slm, offset, x) SLM__ATOMIC_SCALAR(SLM__REGION, T, OP, slm, offset, (T){0}, x)
#define slm_scalar_atomic_cmpxchg(T, slm, offset, expected, x) \
    SLM__ATOMIC_SCALAR(SLM__REGION, T, SLM__CMPXCHG, slm, offset, expected, x)

#endif
