// The reference implementation of a scatter's combining operation, for one scalar.
#pragma once

#include <slm/slm.h>

void gold_apply_scatter_op(slm_scatter_op op, slm_type type, void *cell, const void *number);
