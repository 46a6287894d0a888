// The functions of one slm_reducer, or with LISTS_INSTANCES, its entry in the table of reducers.
#ifdef LISTS_INSTANCES
[CONCAT(SLM_, SRC)][OP] = {INSTANCE(reduce_batch_), INSTANCE(fill_identity_), INSTANCE(merge_replica_)},
#else
#include "kernels/plan/indexed/scatter_reduce.h"

#define unaligned_t INSTANCE(unaligned_)
typedef scalar_t unaligned_t UNALIGNED;

ALWAYS_INLINE void INSTANCE(reduce_row_)(unaligned_t *restrict to, const unaligned_t *restrict from, size_t count)
{
    constexpr size_t block_scalars = WIDE_VECTOR_BYTES / SRC_BYTES;
    size_t first = 0;
    for (; first + block_scalars <= count; first += block_scalars)
        for (size_t j = 0; j < block_scalars; j++)
            (to + first)[j] = apply_op((to + first)[j], (from + first)[j]);
    for (; first < count; first++)
        to[first] = apply_op(to[first], from[first]);
}

// Reduces `count` scalars at the byte offset `first` of each element.
ALWAYS_INLINE void INSTANCE(reduce_columns_)(slm_indexed_batch batch, size_t first, size_t count)
{
    for (size_t i = 0; i < batch.count; i++) {
        const ptrdiff_t list_offset = batch.list_offsets ? batch.list_offsets[i] : (ptrdiff_t)(i * batch.elem_bytes);
        INSTANCE(reduce_row_)((unaligned_t *)(batch.table + first + batch.table_offsets[i]),
                              (const unaligned_t *)(batch.list + first + list_offset), count);
    }
}

// Short rows take one pass over the batch for each vector or remaining scalar, so that the inner loop has no branch.
static void INSTANCE(reduce_batch_)(const slm_indexed_batch *batch)
{
    const slm_indexed_batch copy = *batch; // no store can alias this copy
    if (copy.elem_bytes == SRC_BYTES && !copy.list_offsets) {
#pragma GCC unroll 8
        for (size_t i = 0; i < copy.count; i++)
            INSTANCE(reduce_row_)((unaligned_t *)(copy.table + copy.table_offsets[i]),
                                  (const unaligned_t *)copy.list + i, 1);
        return;
    }
    if (copy.elem_bytes >= 2 * (size_t)LINE_BYTES) {
        INSTANCE(reduce_columns_)(copy, 0, copy.elem_bytes / SRC_BYTES);
        return;
    }
    size_t first = 0;
    for (; first + WIDE_VECTOR_BYTES <= copy.elem_bytes; first += WIDE_VECTOR_BYTES)
        INSTANCE(reduce_columns_)(copy, first, WIDE_VECTOR_BYTES / SRC_BYTES);
    for (; first + VECTOR_BYTES <= copy.elem_bytes; first += VECTOR_BYTES)
        INSTANCE(reduce_columns_)(copy, first, VECTOR_BYTES / SRC_BYTES);
    for (; first < copy.elem_bytes; first += SRC_BYTES)
        INSTANCE(reduce_columns_)(copy, first, 1);
}

static void INSTANCE(fill_identity_)(unsigned char *replica, size_t bytes)
{
    for (size_t i = 0; i < bytes / SRC_BYTES; i++)
        ((scalar_t *)replica)[i] = IDENTITY;
}

static void INSTANCE(merge_replica_)(unsigned char *restrict table, const unsigned char *restrict replica, size_t bytes)
{
    unaligned_t *const to = (unaligned_t *)table;
    const scalar_t *const from = (const scalar_t *)replica;
    for (size_t i = 0; i < bytes / SRC_BYTES; i++)
        if (from[i] != IDENTITY)
            to[i] = apply_op(to[i], from[i]);
}
#endif
