#include "array_io/array_view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\n\v\f\r");
}

static int64_t clamp_value(int64_t value, int64_t minimum, int64_t maximum)
{
    return value < minimum ? minimum : value > maximum ? maximum : value;
}

// Parses a saturating integer at `*cursor`. Returns false and leaves `*value` unchanged if there is no integer.
static bool parse_integer(const char **cursor, int64_t *value)
{
    constexpr int64_t SATURATION_LIMIT = ARRAY_MAX_BYTES + 1;
    char *end = nullptr;
    const int64_t number = strtoll(*cursor, &end, 10);
    const bool found = end != *cursor;
    if (found)
        *value = clamp_value(number, -SATURATION_LIMIT, SATURATION_LIMIT);
    *cursor = skip_spaces(end);
    return found;
}

static bool accept_token(const char **cursor, const char *token)
{
    const bool found = strncmp(*cursor, token, strlen(token)) == 0;
    if (found)
        *cursor = skip_spaces(*cursor + strlen(token));
    return found;
}

static bool parse_slice_item(const char **cursor, slice_item *item)
{
    *item = (slice_item){.kind = SLICE_ELLIPSIS, .step = 1};
    if (accept_token(cursor, "..."))
        return true;
    item->has_start = parse_integer(cursor, &item->start);
    item->kind = accept_token(cursor, ":") ? SLICE_RANGE : SLICE_INDEX;
    if (item->kind == SLICE_INDEX)
        return item->has_start;
    item->has_stop = parse_integer(cursor, &item->stop);
    if (accept_token(cursor, ":"))
        parse_integer(cursor, &item->step);
    return true;
}

slm_status array_slice_parse(const char *text, array_slice *slice)
{
    const char *cursor = skip_spaces(text);
    const bool has_brackets = accept_token(&cursor, "[");
    size_t ellipsis_count = 0;
    bool is_valid = true;
    slice->count = 0;
    do {
        if (slice->count == COUNT_OF(slice->items))
            return slm_fail(SLM_ERR_LIMIT, "the slice has more items than the maximum rank, %d", SLM_MAX_RANK);
        slice_item *const item = &slice->items[slice->count++];
        is_valid = parse_slice_item(&cursor, item);
        ellipsis_count += item->kind == SLICE_ELLIPSIS;
        if (item->step == 0)
            return slm_fail(SLM_ERR_ARGUMENT, "a slice step must not be 0");
    } while (is_valid && accept_token(&cursor, ",") && *cursor && *cursor != ']');
    if (!is_valid || (has_brackets && !accept_token(&cursor, "]")) || *cursor)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "expected comma-separated items such as 3, 1:-1, ::2 and ...; see character %td",
                        cursor - text + 1);
    return ellipsis_count > 1 ? slm_fail(SLM_ERR_ARGUMENT, "the slice has more than one ellipsis (...)") : SLM_OK;
}

array_view array_view_make_contiguous(const array_shape *shape, size_t elem_bytes, bool fortran_order)
{
    array_view view = {.elem_bytes = elem_bytes, .shape = *shape};
    size_t stride = elem_bytes;
    for (size_t i = 0; i < shape->rank; i++) {
        const size_t axis = fortran_order ? i : shape->rank - 1 - i;
        view.source_axes[axis] = axis;
        view.strides_bytes[axis] = (ptrdiff_t)stride;
        stride *= shape->sizes[axis];
    }
    return view;
}

bool array_view_reshape(array_view *view, const array_shape *shape)
{
    array_view result = {.elem_bytes = view->elem_bytes, .shape = *shape, .origin_bytes = view->origin_bytes};
    // The unassigned part of the innermost source axes, which is `run_size` elements with a stride of `stride`.
    size_t run_size = 1, source_axis = view->shape.rank;
    ptrdiff_t stride = (ptrdiff_t)view->elem_bytes;
    for (size_t axis = shape->rank; axis-- > 0;) {
        const size_t size = shape->sizes[axis];
        while (run_size % size != 0) {
            const size_t source_size = view->shape.sizes[--source_axis];
            if (run_size == 1)
                stride = view->strides_bytes[source_axis];
            else if (source_size > 1 && view->strides_bytes[source_axis] != stride * (ptrdiff_t)run_size)
                return false;
            run_size *= source_size;
        }
        result.source_axes[axis] = axis;
        result.strides_bytes[axis] = stride;
        stride *= (ptrdiff_t)size;
        run_size /= size;
    }
    *view = result;
    return true;
}

static void add_axis(array_view *view, const array_view *source, size_t axis)
{
    const size_t last = view->shape.rank++;
    view->shape.sizes[last] = source->shape.sizes[axis];
    view->strides_bytes[last] = source->strides_bytes[axis];
    view->source_axes[last] = source->source_axes[axis];
}

static int64_t normalize_index(int64_t index, int64_t size)
{
    return index < 0 ? index + size : index;
}

static void slice_last_axis(array_view *view, const slice_item *range)
{
    const size_t axis = view->shape.rank - 1;
    const int64_t size = (int64_t)view->shape.sizes[axis], step = range->step;
    // With a negative `step`, -1 is the index before the first element.
    const int64_t minimum = step < 0 ? -1 : 0, maximum = minimum + size;
    const int64_t start = range->has_start ? clamp_value(normalize_index(range->start, size), minimum, maximum)
                          : step < 0       ? maximum
                                           : minimum;
    const int64_t stop = range->has_stop ? clamp_value(normalize_index(range->stop, size), minimum, maximum)
                         : step < 0      ? minimum
                                         : maximum;
    const int64_t distance = step < 0 ? start - stop : stop - start;
    const size_t count = distance > 0 ? size_ceil_div((size_t)distance, (size_t)llabs(step)) : 0;
    view->shape.sizes[axis] = count;
    if (count > 0)
        view->origin_bytes += (size_t)(start * view->strides_bytes[axis]);
    if (count > 1)
        view->strides_bytes[axis] *= step;
}

static slm_status select_index(array_view *view, const array_view *source, size_t axis, int64_t index)
{
    const int64_t size = (int64_t)source->shape.sizes[axis];
    if (index < -size || index >= size)
        return slm_fail(SLM_ERR_ARGUMENT, "--slice: index %" PRId64 " is out of range for axis %zu, of size %" PRId64,
                        index, axis, size);
    view->origin_bytes += (size_t)(normalize_index(index, size) * source->strides_bytes[axis]);
    return SLM_OK;
}

slm_status array_view_slice(array_view *view, const array_slice *slice)
{
    const array_view source = *view;
    size_t specified_axes = 0, axis = 0;
    for (size_t i = 0; i < slice->count; i++)
        specified_axes += slice->items[i].kind != SLICE_ELLIPSIS;
    if (specified_axes > source.shape.rank)
        return slm_fail(SLM_ERR_ARGUMENT, "--slice specifies %zu axes, but the array has %zu", specified_axes,
                        source.shape.rank);
    view->shape.rank = 0;
    for (const slice_item *item = slice->items; item < slice->items + slice->count; item++) {
        if (item->kind == SLICE_INDEX) {
            SLM_TRY(select_index(view, &source, axis++, item->start));
        } else if (item->kind == SLICE_RANGE) {
            add_axis(view, &source, axis++);
            slice_last_axis(view, item);
        } else {
            for (size_t i = specified_axes; i < source.shape.rank; i++)
                add_axis(view, &source, axis++);
        }
    }
    while (axis < source.shape.rank)
        add_axis(view, &source, axis++);
    return SLM_OK;
}

slm_status array_view_permute(array_view *view, const int64_t *axes, size_t count)
{
    const array_view source = *view;
    const int64_t rank = (int64_t)source.shape.rank;
    if (count != source.shape.rank)
        return slm_fail(SLM_ERR_ARGUMENT, "--axes specifies %zu axes, but the array has %zu", count, source.shape.rank);
    bool is_used[SLM_MAX_RANK] = {};
    view->shape.rank = 0;
    for (size_t i = 0; i < count; i++) {
        if (axes[i] < -rank || axes[i] >= rank)
            return slm_fail(SLM_ERR_ARGUMENT, "--axes: axis %" PRId64 " is out of range for an array with %zu axes",
                            axes[i], count);
        const size_t axis = (size_t)normalize_index(axes[i], rank);
        if (is_used[axis])
            return slm_fail(SLM_ERR_ARGUMENT, "--axes: axis %zu repeats", axis);
        is_used[axis] = true;
        add_axis(view, &source, axis);
    }
    return SLM_OK;
}

size_t array_view_get_min_offset(const array_view *view)
{
    size_t min_offset = view->origin_bytes;
    for (size_t axis = 0; axis < view->shape.rank; axis++)
        if (view->strides_bytes[axis] < 0)
            min_offset -= (view->shape.sizes[axis] - 1) * (size_t)-view->strides_bytes[axis];
    return min_offset;
}
