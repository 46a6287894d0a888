// Small complete programs: ESIMD's histogram, masked-update and `local` argument tests, and driver bug reproducers.
#include "operation.h"

// Each work-item counts A vectors of 16 bytes. The bytes are pseudo-random, so the input buffer stays small.
#ifdef OP_histogram
OP_KERNEL
{
    OP_BEGIN;
    slm_init(bins, 256 * sizeof(uint));
    uint v[16], offsets[16], state = in[item];
    simd_fill(v, 0);
    slm_block_store(bins, item * sizeof v, v);
    slm_barrier(bins);
    for (uint i = 0; i < A; i++) {
        SIMD_FOR(j, offsets) {
            state = state * 1664525 + 1013904223;
            offsets[j] = (state >> 24) * sizeof(uint);
        }
        slm_atomic_inc(v, bins, offsets);
    }
    slm_barrier(bins);
    slm_block_load(v, bins, item * sizeof v);
    SIMD_FOR(j, v)
        atomic_add(&out[item * 16 + j], v[j]);
}
#endif

// Gathers A elements per lane, doubles them, and scatters them back, with only the even lanes enabled.
#ifdef OP_masked_update
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    const ulong even_lanes = 0x5555555555555555;
    T vv[A][LANES];
    uint offsets[LANES];
    simd_tile_fill(vv, 0);
    simd_iota(offsets, item * sizeof vv, A * sizeof(T));
    slm_gather_vs_masked(vv, slm, offsets, even_lanes);
    FOR_TILE(r, c, vv)
    vv[r][c] *= 2;
    slm_scatter_vs_masked(slm, offsets, vv, even_lanes);
    END_CELLS(true);
}
#endif

// Two work-items exchange the first and last 16 bytes of a region of aux[0] bytes. If A is nonzero, a 3-byte `local`
// argument precedes the region.
#ifdef OP_local_argument
#if A
kernel void NAME(OP_PARAMETERS, local uchar *odd, local slm_storage *storage)
#else
kernel void NAME(OP_PARAMETERS, local slm_storage *storage)
#endif
{
    OP_BEGIN;
    const slm_t slm = slm_from_local(storage, aux[0]);
    const uint last = slm_bytes(slm) - 16;
    T v[4];
    READ_LANES(v, in);
#if A
    odd[item] = 0;
#endif
    slm_block_store_aligned(slm, item * last, v);
    slm_barrier(slm);
    slm_block_load_aligned(v, slm, (1 - item) * last);
#if A
    v[0] += odd[1 - item];
#endif
    WRITE_LANES(out, v);
}
#endif

// Three long vectors are live across a barrier, in every work-item of a large work-group.
#ifdef OP_live_across_barrier
OP_KERNEL
{
    OP_BEGIN;
    slm_init(slm, 4);
    T vv[3][LANES], sum = 0;
    SIMD_FOR(k, vv)
        simd_load(vv[k], in + item % 1000 + 50 * k);
    slm_barrier_global(slm);
    FOR_TILE(r, c, vv)
    sum += vv[r][c];
    out[item] = sum;
}
#endif

// A value that was loaded before a barrier must not change when its cell is overwritten after the barrier.
#ifdef OP_loaded_before_barrier
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    // A load in a uniform branch lets the optimiser share subexpressions of the next load's address.
    if (variant == 1)
        out[item] = slm_scalar_load(T, slm, item * sizeof(T));
    slm_barrier(slm);
    const T neighbour = slm_scalar_load(T, slm, (item + 1) * sizeof(T));
    slm_barrier(slm);
    // If A is nonzero, a later load has the identical address.
    slm_scalar_store(T, slm, (A ? ITEMS - item : item) * sizeof(T), 0);
    slm_barrier(slm);
    out[item] = neighbour + slm_scalar_load(T, slm, (A ? item + 1 : 0) * sizeof(T));
}
#endif

// Two work-groups process aux[0] one-element chunks, and reverse the ITEMS chunks of each iteration. All data is in
// work-group 0's partition of the buffers. If A is nonzero, the kernel uses a split barrier and fences.
#ifdef OP_ragged_rounds
OP_KERNEL
{
    const uint item = get_local_id(0);
    slm_init(slm, ITEMS * sizeof(uint));
    SLM_FOR_CHUNKS(range, aux[0], ITEMS) {
        uint v[1] = {0};
        const uint opposite[1] = {(range.count - 1 - item) * sizeof(uint)};
        simd_load_partial(v, in + range.first + item, range.count - item);
        slm_block_store(slm, item * sizeof v, v);
#if A
        slm_fence(slm);
        slm_barrier_signal(slm);
        slm_fence_global(slm);
        slm_barrier_wait(slm);
#else
        slm_barrier(slm);
#endif
        slm_gather_masked(v, slm, opposite, slm_lanes_if(item < range.count));
        simd_store_partial(out + range.first + item, v, range.count - item);
        slm_barrier(slm);
    }
}
#endif

// A helper that is not inlined stores floats in a slice, and the kernel reads their bits.
#ifdef OP_helper
SLM_OUT_OF_LINE void JOIN(NAME, _store)(slm_t slm, uint offset, float x)
{
    slm_scalar_store(float, slm, offset, x);
}

OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    JOIN(NAME, _store)(slm_slice(slm, 20, 4 * ITEMS), 4 * item, item);
    slm_barrier(slm);
    for (uint i = item; i < OP_CELLS; i += ITEMS)
        out[i] = slm_scalar_load(uint, slm, 4 * i);
}
#endif
