#include "memory.h"

#include <stdint.h>

// PyBUF_FORMAT is not requested, because NumPy has no format string for datetime64 or bfloat16.
PyObject *get_buffer_address(PyObject *, PyObject *array)
{
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) != 0)
        return nullptr;
    PyObject *const address = PyLong_FromVoidPtr(view.buf);
    PyBuffer_Release(&view);
    return address;
}

// The binary layout of DLPack's DLTensor, which this file parses because numpy.from_dlpack rejects bfloat16.
typedef struct {
    char *data;
    int32_t device_type, device_index;
    int32_t rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    const int64_t *shape, *strides; // both count elements; `strides` is NULL for a C-contiguous tensor
    uint64_t offset_bytes;
} dlpack_tensor;

typedef struct {
    uint32_t major_version, minor_version;
    void *owner, *deleter;
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned_tensor;

enum { DLPACK_READ_ONLY = 1, DLPACK_COPIED = 2 };

static PyObject *create_int_tuple(const int64_t *numbers, int32_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *const number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *convert_tensor_to_tuple(const dlpack_tensor *tensor, PyObject *read_only)
{
    return Py_BuildValue("NNNNO", PyLong_FromVoidPtr(tensor->data + tensor->offset_bytes),
                         create_int_tuple(tensor->shape, tensor->rank),
                         tensor->strides ? create_int_tuple(tensor->strides, tensor->rank) : Py_NewRef(Py_None),
                         Py_BuildValue("iii", tensor->type_code, tensor->type_bits, tensor->type_lanes), read_only);
}

// The capsule is not renamed to "used_dltensor", so its destructor still frees the tensor.
PyObject *parse_dlpack_capsule(PyObject *, PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return convert_tensor_to_tuple(PyCapsule_GetPointer(capsule, "dltensor"), Py_None);
    const dlpack_versioned_tensor *const versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!versioned)
        return nullptr;
    if (versioned->major_version != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack major version %u is not supported; expected 1",
                            versioned->major_version);
    // A copied tensor counts as read-only, because writes would not reach the original.
    return convert_tensor_to_tuple(&versioned->tensor,
                                   versioned->flags & (DLPACK_READ_ONLY | DLPACK_COPIED) ? Py_True : Py_False);
}
