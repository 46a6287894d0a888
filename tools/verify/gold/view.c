#include "verify/gold/view.h"

#include <stdlib.h>
#include <string.h>

#include "verify/gold/constant_size.h"

static void compute_packed_strides(size_t elem_bytes, size_t rank, const size_t *shape, ptrdiff_t *strides)
{
    for (size_t axis = rank, bytes = elem_bytes; axis-- > 0; bytes *= shape[axis])
        strides[axis] = (ptrdiff_t)bytes;
}

static size_t get_dst_elem_bytes(const gold_views *views)
{
    return views->convert.dst_type ? slm_type_bytes(views->convert.dst_type) : views->elem_bytes;
}

void gold_pack_destination(gold_views *views)
{
    compute_packed_strides(get_dst_elem_bytes(views), views->rank, views->shape, views->dst_strides);
}

gold_views gold_make_permutation(size_t elem_bytes, size_t rank, const size_t *shape, const size_t *axes)
{
    gold_views views = {.elem_bytes = elem_bytes, .rank = rank};
    ptrdiff_t strides[GOLD_MAX_AXES];
    compute_packed_strides(elem_bytes, rank, shape, strides);
    for (size_t i = 0; i < rank; i++) {
        views.shape[i] = shape[axes[i]];
        views.src_strides[i] = strides[axes[i]];
    }
    gold_pack_destination(&views);
    return views;
}

size_t gold_views_get_bytes(const gold_views *views)
{
    size_t bytes = get_dst_elem_bytes(views);
    for (size_t axis = 0; axis < views->rank; axis++)
        bytes *= views->shape[axis];
    return bytes;
}

size_t gold_views_get_span(const gold_views *views, const ptrdiff_t *strides)
{
    size_t bytes = strides == views->dst_strides ? get_dst_elem_bytes(views) : views->elem_bytes;
    for (size_t axis = 0; axis < views->rank; axis++)
        bytes += (views->shape[axis] - 1) * (size_t)labs(strides[axis]);
    return gold_views_get_bytes(views) ? bytes : 0;
}

static ptrdiff_t get_origin_offset(const gold_views *views, const ptrdiff_t *strides)
{
    ptrdiff_t start = 0;
    for (size_t axis = 0; axis < views->rank; axis++)
        start -= strides[axis] < 0 ? (ptrdiff_t)(views->shape[axis] - 1) * strides[axis] : 0;
    return start;
}

static inline void copy_elements(const gold_views *views, char *dst, const char *src, size_t size)
{
    size_t indices[GOLD_MAX_AXES] = {};
    ptrdiff_t dst_offset = get_origin_offset(views, views->dst_strides),
              src_offset = get_origin_offset(views, views->src_strides);
    for (size_t remaining_bytes = gold_views_get_bytes(views); remaining_bytes > 0; remaining_bytes -= size) {
        if (views->convert.dst_type)
            gold_convert_element(&views->convert, indices[views->convert.channel_axis], dst + dst_offset,
                                 src + src_offset);
        else
            memcpy(dst + dst_offset, src + src_offset, size);
        for (size_t axis = views->rank; axis-- > 0;) {
            dst_offset += views->dst_strides[axis];
            src_offset += views->src_strides[axis];
            if (++indices[axis] < views->shape[axis])
                break;
            indices[axis] = 0;
            dst_offset -= (ptrdiff_t)views->shape[axis] * views->dst_strides[axis];
            src_offset -= (ptrdiff_t)views->shape[axis] * views->src_strides[axis];
        }
    }
}

void gold_copy(const gold_views *views, void *dst, const void *src)
{
    GOLD_WITH_CONSTANT_SIZE(get_dst_elem_bytes(views), copy_elements(views, dst, src, size));
}
