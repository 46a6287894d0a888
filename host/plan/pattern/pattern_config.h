// The planner of pattern plans. The parameters must have passed the validation of slm_plan_pattern().
#pragma once

#include "plan/kernel_config.h"

// The offsets of a short pattern are kernel constants. A long pattern would compile slowly, so its offsets are in the
// config's table, and work-groups process it in segments.
static inline bool is_long_pattern(size_t length)
{
    return length > 1024;
}

// Returns the number of elements per repetition that a work-group moves, which is `length` for a short pattern.
size_t slm_pattern_get_segment_length(size_t length, size_t elem_bytes, slm_strategy strategy, size_t group_size);

// Fills in `config` for a pattern plan. The caller releases `config`, even on failure.
slm_status slm_pattern_configure_kernel(const slm_traits *device, const slm_pattern_params *params, bool may_collide,
                                        size_t tuning_config, slm_kernel_config *config);
