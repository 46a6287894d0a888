// A kernel's settings from clSetKernelExecInfo, as a list with one entry for each parameter name.
#pragma once

#include "layer/layer.h"

typedef struct exec_info exec_info;

// Adds or replaces the entry of `*list` for `name`, with a copy of `value`.
slm_status exec_info_set(exec_info **list, cl_kernel_exec_info name, size_t bytes, const void *value);
slm_status exec_info_copy(exec_info **destination, const exec_info *source);
void exec_info_destroy(exec_info *list);

// Creates the kernel `name` of `program` with the settings in `list`. Release a non-NULL `*kernel` even on failure.
slm_status exec_info_create_kernel(const exec_info *list, cl_program program, const char *name, cl_kernel *kernel);
