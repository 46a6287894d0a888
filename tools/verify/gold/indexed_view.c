#include "verify/gold/indexed_view.h"

#include <stdlib.h>
#include <string.h>

#include "verify/gold/scatter.h"

// Returns the distance of a coordinate from the lowest address along its axis.
static size_t get_distance(size_t coordinate, size_t size, ptrdiff_t stride)
{
    return (stride < 0 ? size - 1 - coordinate : coordinate) * (size_t)labs(stride);
}

gold_indexed_offsets gold_indexed_get_spans(const gold_indexed_view *view)
{
    const size_t elem_bytes = view->params.elem_bytes;
    gold_indexed_offsets spans = {elem_bytes + (view->table_count - 1) * (size_t)labs(view->row_stride), elem_bytes,
                                  view->params.index_bytes, 1};
    for (size_t i = 0; i < view->rank; i++) {
        spans.table += (view->shape[i] - 1) * (size_t)labs(view->table_strides[i]);
        spans.list += (view->shape[i] - 1) * (size_t)labs(view->list_strides[i]);
        spans.index += (view->shape[i] - 1) * (size_t)labs(view->index_strides[i]);
        spans.position *= view->index_strides[i] ? view->shape[i] : 1;
    }
    return spans;
}

size_t gold_indexed_count_elements(const gold_indexed_view *view)
{
    size_t count = 1;
    for (size_t i = 0; i < view->rank; i++)
        count *= view->shape[i];
    return count;
}

gold_indexed_offsets gold_indexed_locate(const gold_indexed_view *view, size_t element, size_t row)
{
    gold_indexed_offsets offsets = {.table = get_distance(row, view->table_count, view->row_stride)};
    for (size_t i = view->rank, inner_positions = 1; i-- > 0; element /= view->shape[i]) {
        const size_t size = view->shape[i], coordinate = element % size;
        offsets.table += get_distance(coordinate, size, view->table_strides[i]);
        offsets.list += get_distance(coordinate, size, view->list_strides[i]);
        offsets.index += get_distance(coordinate, size, view->index_strides[i]);
        if (view->index_strides[i]) {
            offsets.position += coordinate * inner_positions;
            inner_positions *= size;
        }
    }
    return offsets;
}

static void copy_number(unsigned char *dst, const unsigned char *src, size_t bytes, bool reverses_bytes)
{
    for (size_t i = 0; i < bytes; i++)
        dst[i] = src[reverses_bytes ? bytes - 1 - i : i];
}

void gold_indexed_move_element(const gold_indexed_view *view, gold_indexed_offsets offsets, unsigned char *table,
                               unsigned char *list)
{
    const slm_indexed_params *const params = &view->params;
    table += offsets.table;
    list += offsets.list;
    if (params->op == SLM_SCATTER_REPLACE) {
        const bool is_scatter = params->direction == SLM_SCATTER;
        memcpy(is_scatter ? table : list, is_scatter ? list : table, params->elem_bytes);
        return;
    }
    const size_t number_bytes = slm_type_bytes(params->type);
    for (size_t offset = 0; offset < params->elem_bytes; offset += number_bytes) {
        unsigned char cell[sizeof(uint64_t)];
        copy_number(cell, table + offset, number_bytes, view->swaps_table_bytes);
        gold_apply_scatter_op(params->op, params->type, cell, list + offset);
        copy_number(table + offset, cell, number_bytes, view->swaps_table_bytes);
    }
}
