// Third-party libraries for comparison. `make peers` links the other files in bench/peers/ instead of no_peers.c.
#pragma once

#include <slm/slm.h>

#include "verify/gold/transpose.h"

#ifdef __cplusplus
extern "C" {
#endif

// Exactly one of on_memory and on_buffers is set. on_buffers may return before the transpose completes.
typedef struct {
    const char *name, *speed_key, *ratio_heading, *ratio_key;
    bool (*supports)(const gold_matrices *matrices);
    void (*on_memory)(const gold_matrices *matrices, void *dst, const void *src);
    slm_status (*on_buffers)(const gold_matrices *matrices, cl_command_queue queue, cl_mem dst, cl_mem src);
} transpose_peer;

enum { MAX_TRANSPOSE_PEERS = 4 };
// transpose_peers is terminated by the first entry whose `name` is NULL.
extern const transpose_peer transpose_peers[MAX_TRANSPOSE_PEERS];

// Boost.Compute's gather or scatter of 4-byte elements with 4-byte indices, or NULL if Boost.Compute is not linked.
extern slm_status (*const indexed_peer)(cl_command_queue queue, slm_direction direction,
                                        const slm_indexed_buffers *call);

#ifdef __cplusplus
}
#endif
