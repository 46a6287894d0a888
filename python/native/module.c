// slm._native: bindings for libslm. Objects are passed as capsules, and addresses and OpenCL handles as integers. Each
// call releases the GIL. The caller must keep the memory alive. _native.pyi documents the parameters.
#include "memory.h"

#include "indexed_layout.h"
#include "native_copy.h"

#include <slm/slm.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/indexed/indexed.h"
#include "runtime/context.h"

static PyObject *slm_error;

static PyObject *raise_status(slm_status status)
{
    PyObject *const type = status == SLM_ERR_ARGUMENT || status == SLM_ERR_LIMIT ? PyExc_ValueError
                           : status == SLM_ERR_MEMORY                            ? PyExc_MemoryError
                           : status == SLM_ERR_INDEX                             ? PyExc_IndexError
                                                                                 : slm_error;
    return PyErr_Format(type, "%s", slm_last_error());
}

// Evaluates the libslm `call` with the GIL released. On failure, sets an exception and returns from the caller.
#define CALL(call)                                        \
    do {                                                  \
        PyThreadState *const state = PyEval_SaveThread(); \
        const slm_status status = (call);                 \
        PyEval_RestoreThread(state);                      \
        if (status != SLM_OK)                             \
            return raise_status(status);                  \
    } while (0)

// Defines wrap_NAME(), which transfers ownership of an slm_NAME to a capsule, and its "O&" converter to_NAME().
#define DEFINE_CAPSULE(name)                                                                     \
    static void destroy_##name##_capsule(PyObject *capsule)                                      \
    {                                                                                            \
        slm_##name##_destroy(PyCapsule_GetPointer(capsule, "slm_" #name));                       \
    }                                                                                            \
    static PyObject *wrap_##name(slm_##name *object)                                             \
    {                                                                                            \
        PyObject *const capsule = PyCapsule_New(object, "slm_" #name, destroy_##name##_capsule); \
        if (!capsule)                                                                            \
            slm_##name##_destroy(object);                                                        \
        return capsule;                                                                          \
    }                                                                                            \
    static int to_##name(PyObject *capsule, slm_##name **out)                                    \
    {                                                                                            \
        *out = PyCapsule_GetPointer(capsule, "slm_" #name);                                      \
        return *out != nullptr;                                                                  \
    }

DEFINE_CAPSULE(context)
DEFINE_CAPSULE(plan)
DEFINE_CAPSULE(indexed)

// PyLong_AsVoidPtr accepts negative values, which PyOpenCL's int_ptr can return.
static int to_pointer(PyObject *number, void **out)
{
    *out = PyLong_AsVoidPtr(number);
    return *out || !PyErr_Occurred();
}

// An array of doubles, sizes or events, borrowed from a bytes object.
typedef struct {
    const void *items; // NULL if count is 0
    size_t count;
} packed_array;

static int to_packed_array(PyObject *bytes, packed_array *out)
{
    static_assert(sizeof(double) == 8 && sizeof(size_t) == 8 && sizeof(cl_event) == 8);
    char *items = nullptr;
    Py_ssize_t size = 0;
    if (PyBytes_AsStringAndSize(bytes, &items, &size) != 0)
        return false;
    *out = (packed_array){size ? items : nullptr, (size_t)size / 8};
    return true;
}

static PyObject *context_create_deferred(PyObject *, PyObject *)
{
    slm_context *context = nullptr;
    CALL(slm_context_create_deferred(&context));
    return wrap_context(context);
}

static PyObject *context_adopt_queue(PyObject *, PyObject *args)
{
    slm_context_params params = {};
    slm_context *context = nullptr;
    if (!PyArg_ParseTuple(args, "O&", to_pointer, &params.queue))
        return nullptr;
    CALL(slm_context_create(&params, &context));
    return wrap_context(context);
}

static PyObject *context_force_device(PyObject *, PyObject *capsule)
{
    slm_context *context = nullptr;
    if (!to_context(capsule, &context))
        return nullptr;
    slm_context_force_device(context);
    Py_RETURN_NONE;
}

static PyObject *try_native_copy(PyObject *, PyObject *args)
{
    slm_context *context = nullptr;
    PyObject *dst = nullptr, *src = nullptr;
    slm_conversion convert = {};
    if (!PyArg_ParseTuple(args, "O&OO(ii)", to_context, &context, &dst, &src, &convert.dst_type, &convert.src_type))
        return nullptr;
    return try_copy_buffers(context, dst, src, &convert);
}

static PyObject *plan_copy(PyObject *, PyObject *args)
{
    slm_context *context = nullptr;
    slm_copy_params params = {};
    slm_conversion *const convert = &params.convert;
    packed_array shape, dst_strides, src_strides, scales, biases;
    if (!PyArg_ParseTuple(args, "O&nO&O&O&(ii)(O&O&n)", to_context, &context, &params.elem_bytes, to_packed_array,
                          &shape, to_packed_array, &dst_strides, to_packed_array, &src_strides, &convert->dst_type,
                          &convert->src_type, to_packed_array, &scales, to_packed_array, &biases,
                          &convert->channel_axis))
        return nullptr;
    params.rank = shape.count;
    params.shape = shape.items;
    params.dst_strides_bytes = dst_strides.items;
    params.src_strides_bytes = src_strides.items;
    convert->scales = scales.items;
    convert->scale_count = scales.count;
    convert->biases = biases.items;
    convert->bias_count = biases.count;
    slm_plan *plan = nullptr;
    CALL(slm_plan_copy(context, &params, &plan));
    return wrap_plan(plan);
}

static PyObject *plan_run(PyObject *, PyObject *args)
{
    slm_plan *plan = nullptr;
    void *dst = nullptr, *src = nullptr;
    size_t dst_bytes = 0, src_bytes = 0;
    if (!PyArg_ParseTuple(args, "O&O&nO&n", to_plan, &plan, to_pointer, &dst, &dst_bytes, to_pointer, &src, &src_bytes))
        return nullptr;
    CALL(slm_plan_run(plan, dst, dst_bytes, src, src_bytes));
    Py_RETURN_NONE;
}

static PyObject *plan_enqueue(PyObject *, PyObject *args)
{
    slm_plan *plan = nullptr;
    cl_mem dst = nullptr, src = nullptr;
    cl_event event = nullptr;
    slm_enqueue_params params = {.event = &event};
    packed_array events;
    if (!PyArg_ParseTuple(args, "O&(O&n)(O&n)O&", to_plan, &plan, to_pointer, &dst, &params.dst_offset_bytes,
                          to_pointer, &src, &params.src_offset_bytes, to_packed_array, &events))
        return nullptr;
    params.wait_list = events.items;
    params.wait_count = events.count;
    CALL(slm_plan_enqueue(plan, dst, src, &params));
    return PyLong_FromVoidPtr(event);
}

static PyObject *indexed_create(PyObject *, PyObject *args)
{
    slm_context *context = nullptr;
    slm_indexed_params params = {};
    int is_signed = false;
    if (!PyArg_ParseTuple(args, "O&innpii", to_context, &context, &params.direction, &params.elem_bytes,
                          &params.index_bytes, &is_signed, &params.op, &params.type))
        return nullptr;
    params.negative_from_end = is_signed;
    slm_indexed *indexed = nullptr;
    CALL(slm_indexed_create(context, &params, &indexed));
    return wrap_indexed(indexed);
}

enum { SLM_ALONG_AXIS = 1, SLM_ALL_OR_NOTHING = 2, SLM_KEEPS_LAST = 4, SLM_SWAPS_TABLE_BYTES = 8 };

// `layouts` is indexed by slm_indexed_array.
static slm_status init_problem(const slm_indexed *indexed, const array_layout layouts[SLM_POSITION], size_t axis,
                               int flags, slm_indexed_problem *problem)
{
    const indexed_arrays arrays = {layouts[SLM_TABLE],     layouts[SLM_INDICES],
                                   layouts[SLM_LIST],      axis,
                                   flags & SLM_ALONG_AXIS, indexed->params.direction == SLM_SCATTER};
    indexed_layout layout; // too large to clear
    SLM_TRY(init_indexed_layout(&arrays, &layout));
    layout.layout.keeps_last = flags & SLM_KEEPS_LAST;
    layout.layout.swaps_table_bytes = flags & SLM_SWAPS_TABLE_BYTES;
    return slm_indexed_problem_init(&indexed->params, &layout.layout, layout.table_count, problem);
}

static PyObject *run_on_views(slm_indexed *indexed, const Py_buffer views[SLM_POSITION], size_t axis, int flags)
{
    array_layout layouts[SLM_POSITION];
    for (size_t i = 0; i < SLM_POSITION; i++)
        layouts[i] = (array_layout){(size_t)views[i].ndim, (const size_t *)views[i].shape, views[i].strides};
    const slm_indexed_array dst = get_dst_array(&indexed->params), src = get_src_array(&indexed->params);
    slm_indexed_problem problem;
    const slm_status layout_status = views[dst].readonly ? slm_fail(SLM_ERR_ARGUMENT, "the destination is read-only")
                                                         : init_problem(indexed, layouts, axis, flags, &problem);
    if (layout_status != SLM_OK)
        return raise_status(layout_status);
    const slm_indexed_memory memory = {.dst = (char *)views[dst].buf - problem.origins[dst],
                                       .src = (char *)views[src].buf - problem.origins[src],
                                       .indices = (char *)views[SLM_INDICES].buf - problem.origins[SLM_INDICES]};
    CALL(slm_indexed_run_problem(indexed, &problem, &memory, flags & SLM_ALL_OR_NOTHING, nullptr));
    Py_RETURN_NONE;
}

static PyObject *indexed_run(PyObject *, PyObject *args)
{
    slm_indexed *indexed = nullptr;
    PyObject *arrays[SLM_POSITION] = {};
    size_t axis = 0, view_count = 0;
    int flags = 0;
    if (!PyArg_ParseTuple(args, "O&OOOni", to_indexed, &indexed, &arrays[SLM_TABLE], &arrays[SLM_INDICES],
                          &arrays[SLM_LIST], &axis, &flags))
        return nullptr;
    Py_buffer views[SLM_POSITION];
    while (view_count < SLM_POSITION && PyObject_GetBuffer(arrays[view_count], &views[view_count], PyBUF_STRIDES) == 0)
        view_count++;
    PyObject *const result = view_count == SLM_POSITION ? run_on_views(indexed, views, axis, flags) : nullptr;
    while (view_count > 0)
        PyBuffer_Release(&views[--view_count]);
    return result;
}

typedef struct {
    cl_mem buffer;
    size_t offset_bytes;
    array_layout layout;
} device_array;

static int to_device_array(PyObject *tuple, device_array *out)
{
    packed_array shape, strides;
    if (!PyArg_ParseTuple(tuple, "O&nO&O&", to_pointer, &out->buffer, &out->offset_bytes, to_packed_array, &shape,
                          to_packed_array, &strides))
        return false;
    out->layout = (array_layout){shape.count, shape.items, strides.items};
    return true;
}

static PyObject *indexed_run_on_buffers(PyObject *, PyObject *args)
{
    slm_indexed *indexed = nullptr;
    device_array arrays[SLM_POSITION];
    size_t axis = 0;
    int flags = 0;
    packed_array events;
    if (!PyArg_ParseTuple(args, "O&O&O&O&niO&", to_indexed, &indexed, to_device_array, &arrays[SLM_TABLE],
                          to_device_array, &arrays[SLM_INDICES], to_device_array, &arrays[SLM_LIST], &axis, &flags,
                          to_packed_array, &events))
        return nullptr;
    const device_array *const dst = &arrays[get_dst_array(&indexed->params)],
                              *const src = &arrays[get_src_array(&indexed->params)];
    const slm_indexed_buffers buffers = {.dst = dst->buffer,
                                         .src = src->buffer,
                                         .indices = arrays[SLM_INDICES].buffer,
                                         .dst_offset_bytes = dst->offset_bytes,
                                         .src_offset_bytes = src->offset_bytes,
                                         .indices_offset_bytes = arrays[SLM_INDICES].offset_bytes,
                                         .wait_list = events.items,
                                         .wait_count = events.count};
    const array_layout layouts[SLM_POSITION] = {arrays[0].layout, arrays[1].layout, arrays[2].layout};
    slm_indexed_problem problem;
    slm_pending *pending = nullptr;
    CALL(init_problem(indexed, layouts, axis, flags, &problem));
    CALL(slm_indexed_enqueue_problem(indexed, &problem, &buffers, &pending));
    CALL(slm_indexed_wait(pending, nullptr));
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"get_buffer_address", get_buffer_address, METH_O, nullptr},
    {"parse_dlpack_capsule", parse_dlpack_capsule, METH_O, nullptr},
    {"context_create_deferred", context_create_deferred, METH_NOARGS, nullptr},
    {"context_adopt_queue", context_adopt_queue, METH_VARARGS, nullptr},
    {"context_force_device", context_force_device, METH_O, nullptr},
    {"try_native_copy", try_native_copy, METH_VARARGS, nullptr},
    {"plan_copy", plan_copy, METH_VARARGS, nullptr},
    {"plan_run", plan_run, METH_VARARGS, nullptr},
    {"plan_enqueue", plan_enqueue, METH_VARARGS, nullptr},
    {"indexed_create", indexed_create, METH_VARARGS, nullptr},
    {"indexed_run", indexed_run, METH_VARARGS, nullptr},
    {"indexed_run_on_buffers", indexed_run_on_buffers, METH_VARARGS, nullptr},
    {},
};

static bool add_constants(PyObject *module)
{
#define NAMED(name)       \
    {                     \
        #name, SLM_##name \
    }
    static const struct {
        const char *name;
        long value;
    } constants[] = {
        NAMED(UNTYPED),
        NAMED(CHAR),
        NAMED(UCHAR),
        NAMED(SHORT),
        NAMED(USHORT),
        NAMED(INT),
        NAMED(UINT),
        NAMED(LONG),
        NAMED(ULONG),
        NAMED(HALF),
        NAMED(FLOAT),
        NAMED(DOUBLE),
        NAMED(BFLOAT16),
        NAMED(BOOL),
        NAMED(GATHER),
        NAMED(SCATTER),
        NAMED(SCATTER_REPLACE),
        NAMED(SCATTER_ADD),
        NAMED(SCATTER_MIN),
        NAMED(SCATTER_MAX),
        NAMED(MAX_ELEM_BYTES),
        NAMED(ALONG_AXIS),
        NAMED(ALL_OR_NOTHING),
        NAMED(KEEPS_LAST),
        NAMED(SWAPS_TABLE_BYTES),
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) != 0)
            return false;
    }
    return PyModule_AddStringConstant(module, "VERSION", SLM_VERSION) == 0;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "slm._native", .m_size = -1,
                                     .m_methods = functions};
    slm_error = PyErr_NewExceptionWithDoc("slm.Error", "No OpenCL device is available, or a driver call failed.",
                                          PyExc_RuntimeError, nullptr);
    PyObject *module = slm_error ? PyModule_Create(&definition) : nullptr;
    if (module && (PyModule_AddObjectRef(module, "Error", slm_error) != 0 || !add_constants(module)))
        Py_CLEAR(module);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
