// The reference gather and scatter on strided views, which visits one element at a time in row-major order.
#pragma once

#include "verify/gold/view.h"

enum { GOLD_MAX_INDEXED_AXES = 5 };

// The fields are those of slm_indexed_layout, and all strides are in bytes.
typedef struct {
    slm_indexed_params params; // `elem_bytes` and `index_bytes` must be set
    size_t table_count;
    ptrdiff_t row_stride;
    size_t rank;
    size_t shape[GOLD_MAX_INDEXED_AXES];
    ptrdiff_t table_strides[GOLD_MAX_INDEXED_AXES], list_strides[GOLD_MAX_INDEXED_AXES],
        index_strides[GOLD_MAX_INDEXED_AXES];
    bool keeps_last, swaps_table_bytes;
} gold_indexed_view;

// Byte offsets from each array's lowest byte, and a position; or each array's size, and the number of positions.
typedef struct {
    size_t table, list, index, position;
} gold_indexed_offsets;

gold_indexed_offsets gold_indexed_get_spans(const gold_indexed_view *view);
size_t gold_indexed_count_elements(const gold_indexed_view *view);

// Returns the offsets of the element with the row-major number `element`, if its index selects `row`.
gold_indexed_offsets gold_indexed_locate(const gold_indexed_view *view, size_t element, size_t row);

// Moves one element between `table` and `list`, which point to the arrays' lowest bytes.
void gold_indexed_move_element(const gold_indexed_view *view, gold_indexed_offsets offsets, unsigned char *table,
                               unsigned char *list);
