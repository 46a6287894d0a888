// The reference transpose, which copies one element at a time.
#pragma once

#include <stddef.h>

typedef struct {
    size_t elem_bytes, batch, rows, cols;
    size_t src_gap_bytes, dst_gap_bytes; // padding after each row except the last
} gold_matrices;

size_t gold_get_src_bytes(const gold_matrices *matrices);
size_t gold_get_dst_bytes(const gold_matrices *matrices);
void gold_transpose(const gold_matrices *matrices, void *dst, const void *src);
