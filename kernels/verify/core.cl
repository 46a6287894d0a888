// ESIMD's conformance kernels: one work-group per chunk, with STRIDE work-items of LANES lanes each. Gather and scatter
// are tested separately, so that two errors cannot cancel.
//
// The host defines NAME, TYPE, LANES, STRIDE and SCATTER, and may repeat this file in one program. `in` starts with the
// fill value, and the data of both buffers starts at offset CORE_GUARD_BYTES.
#include "core_mode.h"
#include "types.h"

kernel void NAME(global STORED(TYPE) * out, global const STORED(TYPE) * in, uint mode, ulong mask)
{
    typedef STORED(TYPE) T;
    slm_init(slm, LANES * STRIDE * sizeof(T));
    const ulong constant_mask = ~slm_lane(CORE_MASKED_LANE);
    const size_t first = CORE_GUARD_BYTES / sizeof(T) + get_global_id(0) * LANES;
    const uint item = get_local_id(0), block = item * LANES * sizeof(T);
    T v[LANES], fill[LANES];
    uint offsets[LANES];

    simd_load(v, in + first);
#if SCATTER
    simd_fill(fill, in[0]);
    simd_iota(offsets, item * sizeof(T), STRIDE * sizeof(T));
    if (mode == CORE_SCALAR) {
        SIMD_FOR(j, v)
            slm_scalar_store(T, slm, offsets[j], v[j]);
    } else if (mode == CORE_CONSTANT_MASK) {
        slm_scatter_masked(slm, offsets, fill, ~constant_mask);
        slm_scatter_masked(slm, offsets, v, constant_mask);
    } else if (mode == CORE_ARGUMENT_MASK) {
        slm_scatter_masked(slm, offsets, fill, ~mask);
        slm_scatter_masked(slm, offsets, v, mask);
    } else {
        slm_scatter(slm, offsets, v);
    }
#else
    if (LANES == 1 && mode == CORE_NO_BLOCKS)
        slm_scalar_store(T, slm, block, v[0]);
    else
        slm_block_store(slm, block, v);
#endif

    slm_barrier(slm);

#if SCATTER
    if (LANES == 1 && mode == CORE_NO_BLOCKS)
        v[0] = slm_scalar_load(T, slm, block);
    else
        slm_block_load(v, slm, block);
    simd_store(out + first, v);
#else
    // Each mode has a separate store: two vectors of 32 longs do not fit the registers of Intel's GPUs.
    simd_iota(offsets, item * sizeof(T), STRIDE * sizeof(T));
    if (mode == CORE_SCALAR) {
        SIMD_FOR(j, v)
            out[first + j] = slm_scalar_load(T, slm, offsets[j]);
    } else if (mode == CORE_CONSTANT_MASK) {
        simd_fill(v, in[0]);
        slm_gather_masked(v, slm, offsets, constant_mask);
        simd_store(out + first, v);
    } else if (mode == CORE_ARGUMENT_MASK) {
        simd_fill(v, in[0]);
        slm_gather_masked(v, slm, offsets, mask);
        simd_store(out + first, v);
    } else {
        slm_gather(v, slm, offsets);
        simd_store(out + first, v);
    }
#endif
}
