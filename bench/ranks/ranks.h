// Collective operations for multi-process benchmarks. `make MPI=1` links mpi.c instead of serial.c.
#pragma once

#include <stddef.h>

typedef struct {
    size_t rank, count;
    size_t rank_on_node;
} ranks_t;

ranks_t ranks_initialize(void);
void ranks_finalize(void);

// Blocks until all ranks call this function, and replaces each of the `count` values with its sum over all ranks.
void ranks_reduce_sum(double *values, int count);

// Returns the NUL-terminated `text` of every rank, concatenated in rank order. The caller frees the result. Sleeps
// instead of busy-waiting, to avoid slowing a timed rank. The serial build returns NULL if allocation fails.
char *ranks_gather_text(const char *text);
