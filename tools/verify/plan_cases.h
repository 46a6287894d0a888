// Cases that compare reshuffle plans of both strategies with the reference ("plan/").
#pragma once

#include "verify/test_buffers.h"

// Returns the plan parameters for `shape`. Their `fill` member points into `shape`.
slm_reshuffle_params verify_make_reshuffle_params(const gold_shape *shape);

// Plans buffers->shape, runs the plan on OpenCL buffers or host memory, and compares the output with the reference.
verify_outcome verify_plan(verify_env *env, test_buffers *buffers, slm_strategy strategy, bool on_buffers);
