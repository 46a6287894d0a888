// Implements `slm permute`, which reshapes, slices, permutes and converts an array file.
#include "base/error.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/permute/permutation.h"
#include "results/pool.h"

enum {
    OPTION_SHAPE = OPTION_FIRST_PRIVATE,
    OPTION_RESHAPE,
    OPTION_SLICE,
    OPTION_AXES,
    OPTION_TO,
    OPTION_SCALE,
    OPTION_BIAS,
    OPTION_CHANNEL_AXIS,
};

typedef struct {
    file_options options;
    permutation job;
    array_shape shape, reshape; // the values of --shape and --reshape; of rank 0 if not specified
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    permutation *const job = &request->job;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->options;
        break;
    case OPTION_SHAPE:
        request->shape = option_parse_shape(state, "shape", text);
        break;
    case OPTION_RESHAPE:
        request->reshape = option_parse_shape(state, "reshape", text);
        break;
    case OPTION_SLICE:
        if (array_slice_parse(text, &job->slice) != SLM_OK)
            argp_error(state, "--slice is '%s'; %s", text, slm_last_error());
        break;
    case OPTION_AXES:
        job->axis_count = option_parse_integers(state, "axes", text, job->axes, SLM_MAX_RANK);
        break;
    case OPTION_TO:
        job->dst_type = option_parse_array_type(state, text);
        break;
    case OPTION_SCALE:
        job->convert.scale_count = option_parse_factors(state, "scale", text, &job->convert.scales);
        break;
    case OPTION_BIAS:
        job->convert.bias_count = option_parse_factors(state, "bias", text, &job->convert.biases);
        break;
    case OPTION_CHANNEL_AXIS:
        job->has_channel_axis = option_parse_integers(state, "channel-axis", text, &job->channel_axis, 1);
        break;
    case ARGP_KEY_END:
        option_require(state, request->options.files[1], "IN and OUT are required");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// Sets `*shape` to `requested`, with its inferred dimension computed from the shape of `input`.
static slm_status resolve_reshape(const array_shape *requested, const array_input *input, array_shape *shape)
{
    const size_t count = array_shape_count_elements(&input->shape, 0);
    const size_t axis = array_shape_find_inferred_axis(requested), product = array_shape_count_elements(requested, 0);
    const bool is_inferred = axis < requested->rank;
    if (!array_shape_get_bytes(requested, 0, input->type.bytes, &(size_t){}))
        return slm_fail(SLM_ERR_LIMIT, "--reshape %s, with elements of %zu bytes, overflows size_t",
                        array_shape_format(requested).text, input->type.bytes);
    if (is_inferred && product == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "--reshape: cannot infer the -1 dimension when another dimension is 0");
    if (is_inferred ? count % product != 0 : count != product)
        return slm_fail(SLM_ERR_ARGUMENT, "--reshape %s requires %s%zu elements, but '%s' has %zu, in the shape %s",
                        array_shape_format(requested).text, is_inferred ? "a multiple of " : "", product,
                        input->file.name, count, array_shape_format(&input->shape).text);
    *shape = *requested;
    if (is_inferred)
        shape->sizes[axis] = count / product;
    return SLM_OK;
}

static slm_status permute_file(const request_t *request, array_input *input)
{
    const file_options *const options = &request->options;
    permutation job = request->job;
    SLM_TRY(array_input_open(options->files[0], &options->flags, input));
    SLM_TRY(array_input_check_element(input, &options->flags));
    // For a raw input without --shape, --reshape takes its role, so that a pipe still streams.
    const bool has_shape = request->shape.rank > 0, has_reshape = request->reshape.rank > 0;
    const bool reshapes = has_reshape && (has_shape || input->is_npy);
    const array_shape shape = has_shape ? request->shape : has_reshape && !reshapes ? request->reshape : input->shape;
    SLM_TRY(array_input_set_shape(input, &shape, has_shape ? "--shape" : "--reshape", format_slice_name(&shape)));
    job.shape = input->shape;
    if (reshapes) {
        SLM_TRY(array_input_infer_shape(input));
        SLM_TRY(resolve_reshape(&request->reshape, input, &job.shape));
    }
    return permutation_run(&job, options, input);
}

exit_status execute_permute_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"shape", OPTION_SHAPE, "N,...", 0, "The shape of a raw IN. One size may be -1, and is inferred", 0},
        {"reshape", OPTION_RESHAPE, "N,...", 0, "Splits or merges axes, as numpy.reshape does. One size may be -1", 0},
        {"slice", OPTION_SLICE, "ITEM,...", 0, "Crops, indexes and flips as NumPy does, such as 1:,::-1 or ...,0", 0},
        {"axes", OPTION_AXES, "A,...", 0, "The new order of the axes, as in numpy.transpose", 0},
        {"to", OPTION_TO, "TYPE", 0, "Converts to this type", 0},
        {"scale", OPTION_SCALE, "X,...", 0, "Multiplies by one value, or by one for each channel", 0},
        {"bias", OPTION_BIAS, "X,...", 0, "Then adds one value, or one for each channel", 0},
        {"channel-axis", OPTION_CHANNEL_AXIS, "A", 0, "The channel axis of IN, if the sizes are ambiguous", 0},
        {},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = file_and_plan_parsers,
        .args_doc = "IN OUT",
        .doc = "Reshapes and slices an array of any size, reorders its axes, and converts it.\v"
               "The order is --reshape, --slice, --axes, and then x * scale + bias in the new type. " FILES_HELP,
    };
    request_t request = {};
    array_input input = {};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    const slm_status status = permute_file(&request, &input);
    array_input_close(&input);
    return cli_report_status(status);
}
