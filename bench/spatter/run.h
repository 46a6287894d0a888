// Times one config as a literal pattern plan on all ranks concurrently, and validates the output.
#pragma once

#include "bench/bench.h"
#include "config.h"

typedef struct {
    double seconds;          // the minimum over all runs of the mean time across ranks
    double bytes_per_second; // the sum of all ranks' bandwidths in the fastest run
} spatter_result;

typedef struct {
    bool in_slm;        // sparse operands wrap around within SLM
    bool atomic_writes; // each store to a sparse destination is an atomic exchange
} spatter_mode;

// Either all ranks succeed or all fail. Returns SLM_ERR_LIMIT or SLM_ERR_MEMORY if the config is too large, and
// SLM_ERR_FAULT if the output is incorrect.
slm_status spatter_run_config(bench_t *bench, const spatter_config *config, spatter_mode mode, spatter_result *result);

// Returns an error on every rank if `status` is an error on any rank.
slm_status spatter_reduce_status(slm_status status);
