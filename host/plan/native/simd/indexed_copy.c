// The loops of native gathers, and of scatters without an op.
#include "plan/native/simd/indexed_tile.h"

ALWAYS_INLINE void copy_batch(const slm_indexed_batch *batch, bool is_scatter, bool is_packed, size_t unit_bytes,
                              bool is_exact)
{
    const slm_indexed_batch copy = *batch; // no store can alias this copy
    const size_t elem_bytes = is_exact ? unit_bytes : copy.elem_bytes;
#pragma GCC unroll 8
    for (size_t i = 0; i < copy.count; i++) {
        unsigned char *const table = copy.table + copy.table_offsets[i];
        unsigned char *const list = copy.list + (is_packed ? (ptrdiff_t)(i * elem_bytes) : copy.list_offsets[i]);
        copy_element(is_scatter ? table : list, is_scatter ? list : table, elem_bytes, unit_bytes, is_exact);
    }
}

// Assembles vectors, since the stores would otherwise limit the loop.
#define DEFINE_SCALAR_GATHER(name, type)                                                   \
    static void name(const slm_indexed_batch *batch)                                       \
    {                                                                                      \
        typedef type lanes_t [[gnu::vector_size(VECTOR_BYTES)]];                           \
        constexpr size_t lane_count = VECTOR_BYTES / sizeof(type);                         \
        slm_indexed_batch rest = *batch;                                                   \
        _Pragma("GCC unroll 2") for (; rest.count >= lane_count; rest.count -= lane_count) \
        {                                                                                  \
            lanes_t lanes = {};                                                            \
            _Pragma("GCC unroll 8") for (size_t lane = 0; lane < lane_count; lane++)       \
            {                                                                              \
                type scalar;                                                               \
                memcpy(&scalar, rest.table + *rest.table_offsets++, sizeof scalar);        \
                lanes[lane] = scalar;                                                      \
            }                                                                              \
            memcpy(rest.list, &lanes, sizeof lanes);                                       \
            rest.list += sizeof lanes;                                                     \
        }                                                                                  \
        copy_batch(&rest, false, true, sizeof(type), true);                                \
    }

DEFINE_SCALAR_GATHER(gather_16_bit_scalars, uint16_t)
DEFINE_SCALAR_GATHER(gather_32_bit_scalars, uint32_t)

void VARIANT(slm_gather_batch)(const slm_indexed_batch *batch)
{
    if (batch->list_offsets)
        CALL_FOR_ELEMENT_SIZE(batch->elem_bytes, copy_batch, batch, false, false);
    else if (batch->elem_bytes == 2)
        gather_16_bit_scalars(batch);
    else if (batch->elem_bytes == 4)
        gather_32_bit_scalars(batch);
    else
        CALL_FOR_ELEMENT_SIZE(batch->elem_bytes, copy_batch, batch, false, true);
}

void VARIANT(slm_scatter_batch)(const slm_indexed_batch *batch)
{
    if (batch->list_offsets)
        CALL_FOR_ELEMENT_SIZE(batch->elem_bytes, copy_batch, batch, true, false);
    else
        CALL_FOR_ELEMENT_SIZE(batch->elem_bytes, copy_batch, batch, true, true);
}

void VARIANT(slm_scatter_batch_non_temporal)(const slm_indexed_batch *batch)
{
    const slm_indexed_batch copy = *batch;
    for (size_t i = 0; i < copy.count; i++)
        copy_non_temporal(copy.table + copy.table_offsets[i], copy.list + copy.list_offsets[i], copy.elem_bytes);
}

// Short elements are first packed in the cache.
void VARIANT(slm_gather_batch_non_temporal)(const slm_indexed_batch *batch)
{
    const slm_indexed_batch copy = *batch;
    if (copy.list_offsets) {
        VARIANT(slm_gather_batch)(batch);
    } else if (copy.elem_bytes >= BATCH_BYTES / 2) {
        for (size_t i = 0; i < copy.count; i++)
            copy_non_temporal(copy.list + i * copy.elem_bytes, copy.table + copy.table_offsets[i], copy.elem_bytes);
    } else {
        alignas(LINE_BYTES) unsigned char packed[2 * BATCH_BYTES];
        slm_indexed_batch staged = copy;
        staged.list = packed;
        VARIANT(slm_gather_batch)(&staged);
        copy_non_temporal(copy.list, packed, copy.count * copy.elem_bytes);
    }
}
