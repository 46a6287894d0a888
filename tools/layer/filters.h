// Selects the launches to check, by kernel name and launch number.
#pragma once

#include "layer/program_sources.h"

// Returns whether --kernel and --skip-kernel select the kernel `name`.
bool is_kernel_selected(const char *name);

// Returns whether the filters select launch `number`, which starts at 1, of the kernel `name`.
bool is_launch_selected(const char *name, size_t number);

// Returns this process's launch counter for a kernel, or NULL if out of memory. `source` may be NULL.
_Atomic size_t *get_launch_counter(const program_source *source, const char *name);
