// Blocks, gathers and scatters. The SLM variants precede the global-memory variants.
#include "operation.h"

// If A is nonzero, v is a tile of A rows.
#ifdef OP_block
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    const uint index = aux[item], offset = index * sizeof(T);
    const int n = aux[OP_MASKS + item];
#if A
    T v[A][LANES / A];
    READ_TILE(v, in + OP_VECTORS);
#else
    T v[LANES];
    READ_LANES(v, in + OP_VECTORS);
#endif
    VARIANT(slm_block_load(v, slm, offset))
    VARIANT(slm_block_store(slm, offset, v))
    VARIANT(slm_block_load_aligned(v, slm, offset))
    VARIANT(slm_block_store_aligned(slm, offset, v))
    VARIANT(slm_block_load_partial(v, slm, offset, n))
    VARIANT(slm_block_store_partial(slm, offset, v, n))
    VARIANT(slm_block_load_if(v, slm, offset, n))
    VARIANT(slm_block_store_if(slm, offset, v, n))
    const bool in_slm = variant < next_variant;
    VARIANT(simd_load(v, in + index))
    VARIANT(simd_store(out + index, v))
    VARIANT(simd_load_aligned(v, in + index))
    VARIANT(simd_store_aligned(out + index, v))
    VARIANT(simd_load_partial(v, in + index, n))
    VARIANT(simd_store_partial(out + index, v, n))
    VARIANT(simd_load_if(v, in + index, n))
    VARIANT(simd_store_if(out + index, v, n))
    VARIANT(simd_store_streaming(out + index, v); simd_streaming_fence())
#if A
    WRITE_TILE(out + OP_VECTORS, v);
#else
    WRITE_LANES(out + OP_VECTORS, v);
#endif
    END_CELLS(in_slm);
}
#endif

// A is the number of elements per lane (VS) or the channel mask, and B is the number of rows.
#if defined(OP_gather) || defined(OP_gather_vs) || defined(OP_gather_rgba)
#define GATHER_VARIANTS(suffix, v, channels...)                              \
    VARIANT(slm_gather##suffix(v, slm, offsets, ##channels))                 \
    VARIANT(slm_scatter##suffix(slm, offsets, v, ##channels))                \
    VARIANT(slm_gather##suffix##_masked(v, slm, offsets, ##channels, mask))  \
    VARIANT(slm_scatter##suffix##_masked(slm, offsets, v, ##channels, mask)) \
    VARIANT(simd_gather##suffix(v, in, offsets, ##channels))                 \
    VARIANT(simd_scatter##suffix(out, offsets, v, ##channels))               \
    VARIANT(simd_gather##suffix##_masked(v, in, offsets, ##channels, mask))  \
    VARIANT(simd_scatter##suffix##_masked(out, offsets, v, ##channels, mask))
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    T vv[B][LANES];
    uint offsets[LANES];
    const ulong mask = aux[OP_MASKS + item];
    READ_TILE(vv, in + OP_VECTORS);
    READ_LANES(offsets, aux);
#if defined(OP_gather)
    GATHER_VARIANTS(, vv[0])
#elif defined(OP_gather_vs)
    GATHER_VARIANTS(_vs, vv)
#else
    GATHER_VARIANTS(_rgba, vv, A)
#endif
    WRITE_TILE(out + OP_VECTORS, vv);
    END_CELLS(variant < 4);
}
#endif

// A tile has A rows of LANES elements in memory, with a pitch of B elements. The surface is B - 2 columns wide.
#ifdef OP_block_2d
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    const int x = aux[item], y = aux[OP_MASKS + item];
    const uint offset = (y * B + x) * sizeof(T), pitch = B * sizeof(T);
    const simd_surface surface = {B - 2, OP_CELLS / B, pitch};
    T tile[A][LANES], transposed[LANES][A];
    READ_TILE(tile, in + OP_VECTORS);
    READ_TILE(transposed, in + OP_OPERANDS);
    VARIANT(slm_block_load_2d(tile, slm, offset, pitch))
    VARIANT(slm_block_store_2d(slm, offset, pitch, tile))
    VARIANT(slm_block_load_2d_transposed(transposed, slm, offset, pitch))
    VARIANT(slm_block_store_2d_transposed(slm, offset, pitch, transposed))
    VARIANT(slm_tile_load(tile, slm, offset, B))
    VARIANT(slm_tile_store(slm, offset, B, tile))
    const bool in_slm = variant < next_variant;
    VARIANT(simd_load_2d(tile, in, surface, x, y))
    VARIANT(simd_store_2d(out, surface, x, y, tile))
    VARIANT(simd_load_2d_transposed(transposed, in, surface, x, y))
    VARIANT(simd_store_2d_transposed(out, surface, x, y, transposed))
    WRITE_TILE(out + OP_VECTORS, tile);
    WRITE_TILE(out + OP_OPERANDS, transposed);
    END_CELLS(in_slm);
}
#endif

// aux holds the destination index, the source index and the element count.
#ifdef OP_copy_async
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_CELLS;
    slm_copy_async(T, slm, aux[0] * sizeof(T), in + OP_VECTORS + aux[1], aux[2]);
    slm_copy_wait(slm);
    // No barrier follows, since it would hide a missing wait.
    for (uint i = item; i < OP_CELLS; i += ITEMS)
        out[i] = slm_scalar_load(T, slm, i * sizeof(T));
}
#endif

// A is the number of bytes that each work-item loads. aux holds each work-item's source offset.
#ifdef OP_load_direct
OP_KERNEL
{
    OP_BEGIN;
    slm_init(slm, 48 + ITEMS * A);
    slm_load_direct(slm, 48, in + aux[item], A);
    slm_copy_wait(slm);
    for (uint i = item; i < ITEMS * A; i += ITEMS)
        out[i] = slm_scalar_load(T, slm, 48 + i);
}
#endif
