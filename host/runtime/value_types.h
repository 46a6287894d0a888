// Obtains the sizes of by-value parameter types from the compiler. OpenCL has no query for a struct's size, and PoCL
// does not validate the size, so a kernel could read past the end of the argument.
#pragma once

#include "runtime/signature.h"

// Sets `kind` and `value_bytes` of each by-value parameter of unknown type, with at most one extra build. Both members
// remain unknown if any parameter type is not in scope at the end of the source.
slm_status slm_measure_value_types(slm_context *context, const slm_kernel_params *params, slm_signature *signature);
