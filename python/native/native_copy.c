#include "native_copy.h"

#include "plan/native/move.h"
#include "runtime/memory_range.h"

// Returns the lowest address of a non-empty array.
static unsigned char *find_lowest_byte(const Py_buffer *view)
{
    unsigned char *lowest = view->buf;
    for (int axis = 0; axis < view->ndim; axis++)
        lowest += view->strides[axis] < 0 ? (view->shape[axis] - 1) * view->strides[axis] : 0;
    return lowest;
}

static bool try_copy_views(const slm_context *context, const Py_buffer *dst, const Py_buffer *src,
                           const slm_conversion *convert)
{
    if (dst->readonly || dst->len == 0 || src->ndim > dst->ndim || dst->ndim > SLM_MAX_RANK)
        return false;
    ptrdiff_t src_strides[SLM_MAX_RANK];
    for (int axis = 0, src_axis = src->ndim - dst->ndim; axis < dst->ndim; axis++, src_axis++) {
        const bool is_broadcast = src_axis < 0 || src->shape[src_axis] == 1;
        if (!is_broadcast && src->shape[src_axis] != dst->shape[axis])
            return false;
        src_strides[axis] = is_broadcast ? 0 : src->strides[src_axis];
    }
    const slm_copy_params params = {.elem_bytes = (size_t)src->itemsize,
                                    .rank = (size_t)dst->ndim,
                                    .shape = (const size_t *)dst->shape,
                                    .src_strides_bytes = src_strides,
                                    .dst_strides_bytes = dst->strides,
                                    .convert = *convert};
    slm_problem problem;
    if (slm_problem_init_copy(&params, &problem) != SLM_OK)
        return false;
    unsigned char *const dst_start = find_lowest_byte(dst), *const src_start = find_lowest_byte(src);
    if (slm_has_overlap((uintptr_t)dst_start, slm_problem_get_span(&problem, SLM_DST), (uintptr_t)src_start,
                        slm_problem_get_span(&problem, SLM_SRC)))
        return false;
    PyThreadState *const state = PyEval_SaveThread();
    const bool has_run = slm_try_native_move(context, SLM_STRATEGY_AUTO, &problem, dst_start, src_start);
    PyEval_RestoreThread(state);
    return has_run;
}

PyObject *try_copy_buffers(const slm_context *context, PyObject *dst, PyObject *src, const slm_conversion *convert)
{
    Py_buffer dst_view, src_view;
    if (PyObject_GetBuffer(dst, &dst_view, PyBUF_STRIDES) != 0)
        return nullptr;
    PyObject *result = nullptr;
    if (PyObject_GetBuffer(src, &src_view, PyBUF_STRIDES) == 0) {
        result = PyBool_FromLong(try_copy_views(context, &dst_view, &src_view, convert));
        PyBuffer_Release(&src_view);
    }
    PyBuffer_Release(&dst_view);
    return result;
}
