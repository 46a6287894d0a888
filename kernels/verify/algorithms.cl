// Scans of vectors, compaction, sorts and histograms. A kernel runs all its variants in sequence, on one region of
// exactly the required size, and `variant` selects the result to store. Return values are stored at OP_OPERANDS.
#include "operation.h"

#ifndef STORE_VECTOR
#define STORE_VECTOR(call)                                             \
    {                                                                  \
        T v[LANES];                                                    \
        READ_LANES(v, in);                                             \
        const STORED(OUT_TYPE) result = call;                          \
        VARIANT(WRITE_LANES(out, v); out[OP_OPERANDS + item] = result) \
    }
// Returns the low bits of `count`, reinterpreted as a T.
#define COUNT_BITS(count)                   \
    ({                                      \
        const ulong bits[1] = {count};      \
        T parts[sizeof(ulong) / sizeof(T)]; \
        simd_bit_cast(parts, bits);         \
        parts[0];                           \
    })
#endif

// If A is nonzero, the operator is user-defined.
#ifdef OP_scan
#if A
#define OPERATOR COMPOSE_AFFINE
#else
#define OPERATOR SLM_ADD
#endif
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, SLM_SCAN_BYTES(T, ITEMS));
    STORE_VECTOR(simd_scan_inclusive(v, OPERATOR))
    STORE_VECTOR(simd_scan_exclusive(v, OPERATOR, in[ITEMS * LANES]))
    STORE_VECTOR(slm_group_scan_lanes_inclusive(v, slm, OPERATOR))
    STORE_VECTOR(slm_group_scan_lanes_exclusive(v, slm, OPERATOR, in[ITEMS * LANES]))
}
#undef OPERATOR
#endif

// aux holds each work-item's mask.
#ifdef OP_compact
OP_KERNEL
{
    OP_BEGIN;
    slm_init(slm, SLM_COMPACT_BYTES(T, LANES, ITEMS));
    STORE_VECTOR(COUNT_BITS(simd_compress(v, aux[item])))
    STORE_VECTOR(COUNT_BITS(slm_group_compact(v, slm, aux[item])))
}
#endif

#ifdef OP_sort
OP_KERNEL
{
    GROUP_BEGIN;
    slm_init(slm, SLM_SORT_BYTES(T, LANES, ITEMS));
    T v[LANES];
    READ_LANES(v, in);
    slm_group_sort(v, slm);
    VARIANT(WRITE_LANES(out, v))
}
#endif

// The values have OUT_TYPE, and are read from `out`. aux holds the first bit and the end bit.
#ifdef OP_sort_pairs
OP_KERNEL
{
    OP_BEGIN;
    slm_init(slm, SLM_SORT_PAIRS_BYTES(T, STORED(OUT_TYPE), LANES, ITEMS));
    T keys[LANES];
    STORED(OUT_TYPE) values[LANES];
    READ_LANES(keys, in);
    READ_LANES(values, out);
    slm_group_sort_pairs_bits(keys, values, slm, (long)aux[0], (long)aux[1]);
    WRITE_LANES(out, values);
}
#endif

// There are A bins, and aux holds each work-item's mask. Each _add variant accumulates onto the preceding variant's
// counts.
#ifdef OP_histogram
#define STORE_COUNTS(call)                                                                                \
    call;                                                                                                 \
    VARIANT(for (uint i = item; i < A; i += ITEMS) out[i] = slm_scalar_load(uint, slm, i * sizeof(uint))) \
    slm_barrier(slm);
OP_KERNEL
{
    OP_BEGIN;
    slm_init(slm, SLM_HISTOGRAM_BYTES(A));
    T v[LANES];
    READ_LANES(v, in);
    STORE_COUNTS(slm_group_histogram(slm, A, v))
    STORE_COUNTS(slm_group_histogram_add_masked(slm, A, v, aux[item]))
    STORE_COUNTS(slm_group_histogram_masked(slm, A, v, aux[item]))
    STORE_COUNTS(slm_group_histogram_add(slm, A, v))
}
#undef STORE_COUNTS
#endif
