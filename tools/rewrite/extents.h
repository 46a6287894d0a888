// Computes a lower bound for the bytes between a private address and the end of its object, so that an access that is
// always in bounds needs no check. A pointer parameter gets the minimum over all calls in the program.
#pragma once

#include "rewrite/tree.h"

// Collects the values of the private pointer variables and parameters in `n`. Call this once, with the whole program.
void collect_pointer_values(const node *n);

// Both functions return 0 if no bound is known.
size_t get_pointer_extent(const node *pointer);
size_t get_lvalue_extent(const node *lvalue);

// Returns the extent that remains after `index` elements of `element_bytes`, or 0 if `index` has no known maximum.
size_t advance_extent(size_t extent, const node *index, size_t element_bytes);
