// Host code shared by pattern plans and indexed moves.
#pragma once

#include "plan/plan.h"

// Sets the strategy and the work-group size, and defines the macros of kernels/plan/element_access.h except STEP.
void slm_move_configure_kernel(const slm_traits *device, slm_strategy strategy, size_t tuning_config, size_t elem_bytes,
                               bool may_collide, slm_kernel_config *config);

// Returns the minimum count of `bytes`-byte elements whose size is a multiple of a vector and at least `min_bytes`.
size_t slm_move_get_step_size(size_t bytes, size_t min_bytes, slm_strategy strategy);

// Returns whether concurrent writes of two elements to one address could tear.
bool slm_move_may_tear(size_t elem_bytes, uintptr_t dst_address);

// Sets job->partition_size for job->count units of `bytes_each` bytes, and returns the work-group count.
size_t slm_move_partition_work(const slm_traits *device, slm_strategy strategy, size_t group_size, size_t bytes_each,
                               move_job *job);

// Creates a buffer with unspecified initial contents, or with quirks.reports_benign_access, with zeros.
slm_status slm_create_scratch_buffer(const slm_context *context, size_t bytes, cl_mem *out);

enum { MOVE_ARG_DST, MOVE_ARG_SRC, MOVE_ARG_CLAIMS, MOVE_ARG_JOB, MOVE_ARG_COUNT };

// Launches the job in one pass or, if `claim_count` is not 0, in two passes with claims for `claim_count` destination
// elements. Sets args[MOVE_ARG_CLAIMS] and args[MOVE_ARG_JOB].
slm_status slm_move_launch(slm_context *context, slm_kernel *kernel, size_t group_count, size_t group_size,
                           slm_arg *args, size_t arg_count, move_job *job, size_t claim_count,
                           const slm_enqueue_params *call);
