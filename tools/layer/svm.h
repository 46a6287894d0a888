// Tracks the bounds of the application's shared virtual memory (SVM) and Intel unified shared memory (USM) allocations.
#pragma once

#include "layer/layer.h"

typedef cl_int pointer_setter(cl_kernel kernel, cl_uint index, const void *pointer);

// Returns an argument for `kernel` with the bounds of the allocation that contains `pointer` or, failing that, ends at
// `pointer`. Any other pointer, such as one from malloc(), is unbounded.
slm_arg svm_make_argument(cl_kernel kernel, const void *pointer);
