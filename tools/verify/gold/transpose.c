#include "verify/gold/transpose.h"

#include <string.h>

#include "verify/gold/constant_size.h"

size_t gold_get_src_bytes(const gold_matrices *matrices)
{
    return matrices->batch * matrices->rows * (matrices->cols * matrices->elem_bytes + matrices->src_gap_bytes) -
           matrices->src_gap_bytes;
}

size_t gold_get_dst_bytes(const gold_matrices *matrices)
{
    return matrices->batch * matrices->cols * (matrices->rows * matrices->elem_bytes + matrices->dst_gap_bytes) -
           matrices->dst_gap_bytes;
}

// Processes bands of BAND rows for cache locality, which gigabyte-sized benchmarks need.
static inline void transpose_matrices(gold_matrices m, char *dst, const char *src, size_t size)
{
    enum { BAND = 64 };
    const size_t src_row = m.cols * size + m.src_gap_bytes, dst_row = m.rows * size + m.dst_gap_bytes;
    for (size_t k = 0; k < m.batch; k++)
        for (size_t band = 0; band < m.rows; band += BAND)
            for (size_t c = 0; c < m.cols; c++)
                for (size_t r = band; r < m.rows && r < band + BAND; r++)
                    memcpy(dst + (k * m.cols + c) * dst_row + r * size, src + (k * m.rows + r) * src_row + c * size,
                           size);
}

void gold_transpose(const gold_matrices *matrices, void *dst, const void *src)
{
    GOLD_WITH_CONSTANT_SIZE(matrices->elem_bytes, transpose_matrices(*matrices, dst, src, size));
}
