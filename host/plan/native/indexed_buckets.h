// Scatters long rows in the order of their targets, so that each part of the table is loaded once, by one thread.
#pragma once

#include "plan/native/indexed_job.h"

// Runs the scatter `job`, and stores the position of the first invalid index, or SIZE_MAX, in *error_position. Returns
// false and moves nothing if buckets are not profitable or cannot be allocated.
bool slm_try_bucketed_scatter(const slm_host_cpu *cpu, const slm_indexed_job *job, size_t thread_count,
                              bool is_all_or_nothing, size_t *error_position);
