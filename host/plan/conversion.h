// Validates a conversion, defines the macros of kernels/plan/convert.h, and writes the factors (scales and biases).
#pragma once

#include "plan/kernel_config.h"
#include "plan/strided/problem.h"

// Validates the types of `convert`. If *elem_bytes is 0, sets *elem_bytes to the size of convert->src_type.
slm_status slm_conversion_check_types(const slm_conversion *convert, size_t *elem_bytes);
slm_status slm_conversion_check_channels(const slm_conversion *convert, size_t rank, const size_t *shape);

// Marks the channel axis, or removes a conversion that is a no-op. `problem` must still have the caller's axis order.
void slm_normalize_conversion(slm_problem *problem);

bool slm_conversion_needs_double(const slm_conversion *convert);

// Points `convert` at *copy, a copy of the factors, which the caller frees. *copy is NULL without factors.
slm_status slm_conversion_copy_factors(slm_conversion *convert, double **copy);

// Returns the size of the type that scales and biases are applied in, or 0 if `convert` has neither.
size_t slm_conversion_get_arithmetic_bytes(const slm_conversion *convert);

// Defines the macros of convert.h in `config`. `problem` need not have a conversion.
void slm_conversion_define_macros(const slm_problem *problem, slm_kernel_config *config);

// Returns the channel count of problem->convert, or 1 if all elements have the same factors.
size_t slm_conversion_count_channels(const slm_problem *problem);

// The factor list has `count` scales and then `count` biases, in the kernel's arithmetic type. Each channel is repeated
// `repeats` times, and the channels wrap around. Without factors, the list is empty.
size_t slm_conversion_get_factor_bytes(const slm_problem *problem, size_t count);
void slm_conversion_write_factors(const slm_problem *problem, size_t count, size_t repeats, void *list);

// A sequence of `count` channels that starts at `first`, in which each channel is repeated `repeats` times.
typedef struct {
    size_t first, count, repeats;
    int step;
} slm_channel_range;

// Writes the factor list for `channels`.
void slm_write_channel_factors(const slm_conversion *convert, slm_channel_range channels, size_t count, void *list);
