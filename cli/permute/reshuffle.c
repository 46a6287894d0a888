// Implements `slm reshuffle`, which applies a strided gather or scatter to each chunk of a file.
#include <strings.h>

#include "base/error.h"
#include "base/sizes.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/permute/permutation.h"
#include "results/pool.h"
#include "verify/gold/conversion.h"

enum { OPTION_MASK = OPTION_FIRST_PRIVATE, OPTION_FILL };

typedef struct {
    file_options options;
    const char *fill_text; // the value of --fill, or NULL
    slm_reshuffle_params params;
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->options;
        break;
    case OPTION_LANES:
        request->params.lanes = option_parse_number(state, "lanes", text, 1, SLM_MAX_LANES);
        break;
    case OPTION_STRIDE:
        request->params.stride = option_parse_number(state, "stride", text, 1, SIZE_MAX - 1);
        break;
    case OPTION_MASK:
        request->params.skip_lanes = ~option_parse_number(state, "mask", text, 0, UINT64_MAX);
        break;
    case OPTION_FILL:
        request->fill_text = text;
        break;
    case ARGP_KEY_ARG:
        if (state->arg_num > 0)
            return ARGP_ERR_UNKNOWN;
        if (strcasecmp(text, "gather") != 0 && strcasecmp(text, "scatter") != 0)
            argp_error(state, "the direction is '%s'; it must be gather or scatter", text);
        request->params.direction = strcasecmp(text, "gather") ? SLM_SCATTER : SLM_GATHER;
        break;
    case ARGP_KEY_END:
        option_require(state, request->options.files[1], "a direction, IN and OUT are required");
        option_require(state, request->params.lanes && request->params.stride, "--lanes and --stride are required");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// Returns the type in which --fill is parsed, or NULL if there is none. A non-numeric element uses the unsigned integer
// type of the same size.
static const scalar_type *find_fill_type(const array_type *type)
{
    if (type->scalar == SLM_BFLOAT16)
        return scalar_find_type("double");
    if (type->scalar != SLM_UNTYPED)
        return scalar_find_type(slm_type_name(type->scalar));
    // For a complex type, --fill is the real part, and the imaginary part is 0.
    if (array_type_get_kind(type) == 'c' && type->number_bytes == sizeof(float))
        return scalar_find_type("float");
    return scalar_find_type(pool_format("u%zu", 8 * type->bytes));
}

// Parses --fill, or its default if `text` is NULL, into `*fill` in the file's byte order.
static slm_status parse_fill(const char *text, const array_type *type, uint64_t *fill)
{
    const scalar_type *const scalar = find_fill_type(type);
    if (!scalar)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "--mask and --fill require elements of 1, 2, 4 or 8 bytes; the element size is %zu",
                        type->bytes);
    if (!text)
        text = array_type_get_kind(type) == 'b' ? "1" : "-1";
    if (!option_scan_value(scalar, text, fill))
        return slm_fail(SLM_ERR_ARGUMENT, "--fill is '%s', which is not a value of type %s%s", text, scalar->name,
                        array_type_get_hint(type));
    if (type->scalar == SLM_BFLOAT16) {
        const uint64_t double_bits = *fill;
        *fill = 0;
        gold_convert_element(&(slm_conversion){.src_type = SLM_DOUBLE, .dst_type = SLM_BFLOAT16}, 0, fill,
                             &double_bits);
    }
    if (!type->fields)
        array_swap_bytes(type, (unsigned char *)fill, type->bytes);
    return SLM_OK;
}

static slm_status count_chunks(const array_input *input, const char *unit_name, array_shape *chunks)
{
    const size_t elements = array_shape_count_elements(&input->shape, 0);
    size_t chunk = 0;
    if (!size_multiply(chunks->sizes[1], chunks->sizes[2], &chunk) || elements % chunk != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' has %zu elements, which is not a whole number of %s", input->file.name,
                        elements, unit_name);
    chunks->sizes[0] = elements / chunk;
    return SLM_OK;
}

static slm_status reshuffle_file(const request_t *request, array_input *input)
{
    const file_options *const options = &request->options;
    SLM_TRY(array_input_open(options->files[0], &options->flags, input));
    SLM_TRY(array_input_check_element(input, &options->flags));
    uint64_t fill = 0;
    slm_reshuffle_params params = request->params;
    params.elem_bytes = input->type.bytes;
    params.strategy = options->strategy;
    params.fill = &fill;
    const bool is_masked = params.skip_lanes << (SLM_MAX_LANES - params.lanes) != 0;
    if (is_masked || request->fill_text)
        SLM_TRY(parse_fill(request->fill_text, &input->type, &fill));

    const char *const unit_name =
        pool_format("chunks of %zu x %zu %s", params.lanes, params.stride, array_type_format(&input->type).text);
    // Without a mask, each chunk is a matrix to transpose.
    const bool is_gather = params.direction == SLM_GATHER;
    permutation job = {
        .shape = {3,
                  {ARRAY_INFERRED_SIZE, is_gather ? params.lanes : params.stride,
                   is_gather ? params.stride : params.lanes}},
        .axis_count = 3,
        .axes = {0, 2, 1},
        .shape_rule = RESULT_INPUT_SHAPE,
        .masked = is_masked ? &params : nullptr,
    };
    if (input->is_npy)
        SLM_TRY(count_chunks(input, unit_name, &job.shape));
    else
        SLM_TRY(array_input_set_shape(input, &job.shape, "--lanes and --stride", unit_name));
    return permutation_run(&job, options, input);
}

exit_status execute_reshuffle_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        LANES_OPTION,
        STRIDE_OPTION,
        {"mask", OPTION_MASK, "BITS", 0, "The enabled lanes, bit j for lane j, in decimal, 0x or 0b (default all)", 0},
        {"fill", OPTION_FILL, "VALUE", 0, "The value of disabled lanes (default -1)", 0},
        {},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = file_and_plan_parsers,
        .args_doc = "gather|scatter IN OUT",
        .doc = "Reorders each chunk of lanes * stride elements in a file.\v"
               "For l < stride and j < lanes:\n"
               "  gather:   out[l*lanes + j] = in[l + j*stride]\n"
               "  scatter:  out[l + j*stride] = in[l*lanes + j]\n" FILES_HELP,
    };
    request_t request = {};
    array_input input = {};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    const slm_status status = reshuffle_file(&request, &input);
    array_input_close(&input);
    return cli_report_status(status);
}
