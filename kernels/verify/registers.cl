// Operations on private vectors, without SLM.
#include "operation.h"

#ifndef OUTER_VIEW
#define OUTER_VIEW SIMD_VIEW(LANES / 2, 2, 1)
#define INNER_VIEW SIMD_VIEW(LANES / 6, 2, LANES / 12)
#define NESTED_VIEW SIMD_SUBVIEW(OUTER_VIEW, INNER_VIEW)
#define SCRAMBLED(j) (5 * (j) + 3)
#endif

// This kernel requires LANES to be a multiple of 6.
#ifdef OP_lanes
OP_KERNEL
{
    OP_BEGIN;
    T v[LANES], w[LANES], outer[LANES / 2], inner[LANES / 6], tile[3][LANES / 3], transposed[LANES / 3][3];
    READ_LANES(v, in + OP_VECTORS);
    READ_LANES(w, in + OP_OPERANDS);
    READ_TILE(tile, in + OP_OPERANDS);
    const ulong mask = aux[OP_MASKS + item];
    VARIANT(simd_fill(v, w[1]))
    VARIANT(simd_copy(v, w))
    VARIANT(simd_merge(v, w, mask))
    VARIANT(simd_merge(v, w[1], mask))
    VARIANT(simd_select(outer, w, OUTER_VIEW); SIMD_FOR(j, outer) v[j] = outer[j])
    VARIANT(SIMD_FOR(j, outer) outer[j] = w[j]; simd_assign(v, OUTER_VIEW, outer))
    VARIANT(simd_select(inner, w, NESTED_VIEW); SIMD_FOR(j, inner) v[j] = inner[j])
    // Reads through the composed view, and writes back through the inner and outer views separately.
    VARIANT(simd_select(inner, w, NESTED_VIEW); simd_select(outer, v, OUTER_VIEW);
            simd_assign(outer, SIMD_VIEW_WITHIN(OUTER_VIEW, NESTED_VIEW), inner); simd_assign(v, OUTER_VIEW, outer))
    VARIANT(simd_replicate(v, v, SIMD_VIEW(2, 2, 1), 1))
    VARIANT(simd_permute(v, v, SCRAMBLED))
    VARIANT(simd_transpose(transposed, tile); FOR_TILE(r, c, transposed) v[3 * r + c] = transposed[r][c])
    WRITE_LANES(out + OP_VECTORS, v);
}
#endif

#ifdef OP_reduce
OP_KERNEL
{
    OP_BEGIN;
    T v[LANES];
    READ_LANES(v, in + OP_VECTORS);
    VARIANT(out[item] = simd_reduce(v, SLM_ADD))
    VARIANT(out[item] = simd_reduce(v, SLM_MUL))
    VARIANT(out[item] = simd_reduce(v, SLM_MIN))
    VARIANT(out[item] = simd_reduce(v, SLM_MAX))
#if IS_INTEGER
    VARIANT(out[item] = simd_reduce(v, SLM_AND))
    VARIANT(out[item] = simd_reduce(v, SLM_OR))
    VARIANT(out[item] = simd_reduce(v, SLM_XOR))
#endif
}
#endif

#ifdef OP_iota
OP_KERNEL
{
    OP_BEGIN;
    T v[LANES];
    simd_iota(v, in[item], in[ITEMS + item]);
    WRITE_LANES(out + OP_VECTORS, v);
}
#endif

#ifdef OP_compare
OP_KERNEL
{
    OP_BEGIN;
    T v[LANES], w[LANES];
    READ_LANES(v, in + OP_VECTORS);
    READ_LANES(w, in + OP_OPERANDS);
    VARIANT(out[item] = simd_compare(v, <, w))
    VARIANT(out[item] = simd_compare(v, ==, w))
    VARIANT(out[item] = simd_compare(v, >=, w[0]))
}
#endif

#ifdef OP_masks
OP_KERNEL
{
    OP_BEGIN;
    VARIANT(out[item] = slm_first_lanes(in[item]))
    VARIANT(out[item] = slm_lane(in[item]))
    VARIANT(out[item] = slm_lanes_if(in[item]))
}
#endif

// The result has A lanes.
#if defined(OP_convert) || defined(OP_bit_cast) || defined(OP_to_half) || defined(OP_from_half)
OP_KERNEL
{
    OP_BEGIN;
    T v[LANES];
    STORED(OUT_TYPE) result[A];
    READ_LANES(v, in + OP_VECTORS);
#if defined(OP_convert)
    simd_convert(result, v);
#elif defined(OP_bit_cast)
    simd_bit_cast(result, v);
#elif defined(OP_to_half)
    simd_to_half(result, v);
#else
    simd_from_half(result, v);
#endif
    WRITE_LANES(out + OP_VECTORS, result);
}
#endif

// c[A][LANES] += a[A][B] * b[B][LANES]
#ifdef OP_tile_mad
OP_KERNEL
{
    OP_BEGIN;
    T a[A][B], b[B][LANES];
    float sums[A][LANES];
    READ_TILE(a, in + OP_VECTORS);
    READ_TILE(b, in + OP_OPERANDS);
    simd_tile_fill(sums, item);
    simd_tile_mad(sums, a, b);
    WRITE_TILE(out + OP_VECTORS, sums);
}
#endif
