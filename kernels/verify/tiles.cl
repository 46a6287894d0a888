// Tiles as arguments of vector operations, tile views, and arithmetic on both. A tile is A x LANES, at least 3 x 4.
#include "operation.h"

#ifndef ROWS_VIEW
#define ROWS_VIEW SIMD_VIEW(2, 2, A - 3)
#define COLUMNS_VIEW SIMD_VIEW(3, 1, 1)
#define OTHER_ROWS_VIEW SIMD_VIEW(2, 1, 0)
#define FLAT_VIEW SIMD_VIEW(6, 2, 1)
#define OTHER_FLAT_VIEW SIMD_VIEW(6, 1, 0)
#define REVERSED_TILE(j) (A * LANES - 1 - (j))
#define NEGATED(x) (-(x))
#define SCALED_SUM(a, b, c) ((a) * (b) + (c))
#endif

#ifdef OP_whole
OP_KERNEL
{
    OP_BEGIN;
    T tile[A][LANES], other[A][LANES], transposed[LANES][A];
    uint offsets[A][LANES];
    const ulong mask = aux[OP_MASKS + item];
    READ_TILE(tile, in + OP_VECTORS);
    READ_TILE(other, in + OP_OPERANDS);
    READ_TILE(transposed, in + OP_OPERANDS);
    READ_TILE(offsets, aux);
    VARIANT(simd_fill(tile, other[0][1]))
    VARIANT(simd_copy(tile, transposed))
    VARIANT(simd_merge(tile, other, mask))
    VARIANT(simd_permute(tile, tile, REVERSED_TILE))
    VARIANT(simd_gather_masked(tile, in, offsets, mask))
    WRITE_TILE(out + OP_VECTORS, tile);
}
#endif

// aux holds each work-item's row and lane shifts for the views.
#ifdef OP_views
OP_KERNEL
{
    OP_BEGIN;
    T tile[A][LANES], part[2][3];
    const long down = aux[item], right = aux[OP_MASKS + item];
    READ_TILE(tile, in + OP_VECTORS);
    READ_TILE(part, in + OP_OPERANDS);
    VARIANT(simd_select_2d(part, tile, ROWS_VIEW, COLUMNS_VIEW))
    VARIANT(simd_assign_2d(tile, ROWS_VIEW, COLUMNS_VIEW, part))
    VARIANT(simd_select_2d_at(part, tile, ROWS_VIEW, COLUMNS_VIEW, down, right))
    VARIANT(simd_assign_2d_at(tile, ROWS_VIEW, COLUMNS_VIEW, down, right, part))
    VARIANT(simd_select_at(part, tile, FLAT_VIEW, (int)right))
    VARIANT(simd_assign_at(tile, FLAT_VIEW, (int)right, part))
    WRITE_TILE(out + OP_VECTORS, tile);
    WRITE_TILE(out + OP_OPERANDS, part);
}
#endif

#ifdef OP_arithmetic
OP_KERNEL
{
    OP_BEGIN;
    T tile[A][LANES], other[A][LANES], v[A * LANES];
    READ_TILE(tile, in + OP_VECTORS);
    READ_TILE(other, in + OP_OPERANDS);
    READ_LANES(v, in + OP_THIRD_OPERANDS);
    VARIANT(simd_compute(tile, other, *, v))
    VARIANT(simd_compute(tile, v[1], -, tile))
    VARIANT(simd_update(tile, -=, simd_reduce(other, SLM_MAX)))
    VARIANT(simd_map(tile, NEGATED, v))
    VARIANT(simd_map(tile, SLM_MIN, tile, v))
    VARIANT(simd_map(tile, SCALED_SUM, tile, other, v))
    // The source and destination parts overlap in both of these variants.
    VARIANT(simd_update(SIMD_PART(tile, FLAT_VIEW), +=, SIMD_PART(tile, OTHER_FLAT_VIEW)))
    VARIANT(simd_compute(SIMD_PART_2D(tile, ROWS_VIEW, COLUMNS_VIEW), SIMD_PART_2D(tile, OTHER_ROWS_VIEW, COLUMNS_VIEW),
                         -, SIMD_PART(v, FLAT_VIEW)))
    WRITE_TILE(out + OP_VECTORS, tile);
}
#endif
