// The application calls an extension function through a driver pointer, which bypasses the loader. The layer returns a
// wrapper for each extension function that sets a kernel argument or launches a kernel.
#pragma once

#include "layer/layer.h"

// Returns the function `name` of the driver that owns `kernel`, or NULL.
void *extensions_find_function(cl_kernel kernel, const char *name);

// Returns the name of a clSetKernel* function that the application obtained and the layer cannot wrap, or NULL. If such
// a function exists, the recorded kernel arguments are unreliable.
const char *extensions_get_unknown_setter(void);
