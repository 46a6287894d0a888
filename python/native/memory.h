// Queries the address and layout of an array through the buffer protocol or DLPack.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

PyObject *get_buffer_address(PyObject *module, PyObject *array);
PyObject *parse_dlpack_capsule(PyObject *module, PyObject *capsule);
