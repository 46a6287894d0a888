// The common implementation of slm permute, transpose and reshuffle: interprets IN as an array, then applies a slice,
// an axis permutation and a type conversion, in that order.
#pragma once

#include "array_io/array_view.h"
#include "cli/file_options.h"

// Selects the shape in the header of a .npy output.
typedef enum {
    RESULT_PERMUTED_SHAPE,
    RESULT_SQUEEZED_BATCH, // a first axis of size 1 is omitted
    RESULT_INPUT_SHAPE,    // the output has the shape of IN
} result_shape_rule;

typedef struct {
    array_shape shape; // a row-major reshape of IN; for a raw IN, one size may be ARRAY_INFERRED_SIZE
    array_slice slice;
    size_t axis_count; // length of `axes`; 0 for the identity permutation
    int64_t axes[SLM_MAX_RANK];
    array_type dst_type; // the output's element type, if a conversion is requested
    // permutation_run() sets the conversion's types and channel axis.
    slm_conversion convert;
    bool has_channel_axis;
    int64_t channel_axis; // an axis of `shape`; a negative value counts from the end
    result_shape_rule shape_rule;
    const slm_reshuffle_params *masked; // if set, reshuffles each index of the first axis instead of `axes`
} permutation;

// `input` must have a known element type, and its data must not have been read yet. The length of a raw `input` must
// be constrained with array_input_set_shape().
slm_status permutation_run(const permutation *job, const file_options *options, array_input *input);
