// The fast path of copy() and copyto(), which runs a native move directly on two buffer-protocol objects.
#pragma once

#include "memory.h"

#include <slm/slm.h>

// See try_native_copy() in _native.pyi. Returns True or False, or NULL with an exception set.
PyObject *try_copy_buffers(const slm_context *context, PyObject *dst, PyObject *src, const slm_conversion *convert);
