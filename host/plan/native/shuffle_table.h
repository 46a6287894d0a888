// Plans the shuffle kernel, for moves whose destination vectors each come from a few 16-byte ranges of the source:
// mirrors, steps, swapped channels, and a few planes to or from pixels.
#pragma once

#include "plan/native/kernels.h"
#include "plan/strided/problem.h"

// A block spans the axes before *row_axis, and table->block_rows indices of that axis. Returns false if the destination
// has no run of 16 bytes, or if a vector needs more than `max_windows` windows.
bool slm_make_shuffle_table(const slm_problem *problem, size_t max_windows, slm_shuffle_table *table, size_t *row_axis);
