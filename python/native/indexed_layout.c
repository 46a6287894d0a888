#include "indexed_layout.h"

#include "base/error.h"

// Returns the stride of `array` on an axis of `size` elements. Clears *is_valid if the array does not broadcast to it.
static ptrdiff_t broadcast_axis(const array_layout *array, size_t axis, size_t size, bool *is_valid)
{
    *is_valid &= array->shape[axis] == size || array->shape[axis] == 1;
    return array->shape[axis] == 1 ? 0 : array->strides_bytes[axis];
}

static bool set_take_axes(const indexed_arrays *arrays, indexed_layout *out)
{
    const array_layout *const table = &arrays->table, *const indices = &arrays->indices;
    out->layout.rank = table->rank - 1 + indices->rank;
    if (out->layout.rank > SLM_MAX_RANK)
        return false;
    for (size_t i = 0; i < out->layout.rank; i++) {
        const bool is_index_axis = i >= arrays->axis && i < arrays->axis + indices->rank;
        const size_t axis = is_index_axis ? i - arrays->axis : i < arrays->axis ? i : i + 1 - indices->rank;
        out->shape[i] = (is_index_axis ? indices : table)->shape[axis];
        out->table_strides[i] = is_index_axis ? 0 : table->strides_bytes[axis];
        out->index_strides[i] = is_index_axis ? indices->strides_bytes[axis] : 0;
    }
    return true;
}

static bool set_along_axes(const indexed_arrays *arrays, indexed_layout *out)
{
    const array_layout *const table = &arrays->table, *const indices = &arrays->indices;
    out->layout.rank = table->rank;
    bool is_valid = indices->rank == table->rank && table->rank <= SLM_MAX_RANK;
    for (size_t i = 0; i < table->rank && is_valid; i++) {
        out->shape[i] = i == arrays->axis || indices->shape[i] != 1 ? indices->shape[i] : table->shape[i];
        out->table_strides[i] = i == arrays->axis ? 0 : broadcast_axis(table, i, out->shape[i], &is_valid);
        out->index_strides[i] = broadcast_axis(indices, i, out->shape[i], &is_valid);
    }
    return is_valid;
}

static bool set_list_strides(const indexed_arrays *arrays, indexed_layout *out)
{
    const array_layout *const list = &arrays->list;
    const size_t rank = out->layout.rank;
    bool is_valid = arrays->is_scatter ? list->rank <= rank : list->rank == rank;
    for (size_t i = 0; i < rank && is_valid; i++) {
        const size_t axis = i + list->rank - rank;
        out->list_strides[i] = i + list->rank < rank ? 0 : broadcast_axis(list, axis, out->shape[i], &is_valid);
        is_valid &= arrays->is_scatter || list->shape[axis] == out->shape[i];
    }
    return is_valid;
}

slm_status init_indexed_layout(const indexed_arrays *arrays, indexed_layout *out)
{
    const array_layout *const table = &arrays->table;
    out->layout = (slm_indexed_layout){.shape = out->shape,
                                       .table_strides_bytes = out->table_strides,
                                       .list_strides_bytes = out->list_strides,
                                       .index_strides_bytes = out->index_strides};
    if (arrays->axis >= table->rank || !(arrays->is_along_axis ? set_along_axes : set_take_axes)(arrays, out) ||
        !set_list_strides(arrays, out))
        return slm_fail(SLM_ERR_ARGUMENT, "the shapes do not match on axis %zu, or the result has more than %d axes",
                        arrays->axis, SLM_MAX_RANK);
    out->table_count = table->shape[arrays->axis];
    out->layout.row_stride_bytes = table->strides_bytes[arrays->axis];
    // libslm would take these elements for duplicate indices.
    for (size_t i = 0; i < table->rank && arrays->is_scatter; i++)
        if (table->shape[i] > 1 && table->strides_bytes[i] == 0)
            return slm_fail(SLM_ERR_ARGUMENT,
                            "the destination overlaps itself: axis %zu has %zu elements, 0 bytes apart", i,
                            table->shape[i]);
    return SLM_OK;
}
