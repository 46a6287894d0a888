// Computes an upper bound for an index that consists of constants and the counters of simple `for` loops.
#pragma once

#include "rewrite/tree.h"

// Collects the loop counters in `n`. Call this once, with the whole program.
void collect_loop_counters(const node *n);

// Returns the maximum of `index`, or -1 if it is unknown or if `index` may be negative.
long long get_max_index(const node *index);
