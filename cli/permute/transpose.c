// Implements `slm transpose`, which transposes the matrices in a file.

#include "base/error.h"
#include "base/sizes.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/permute/permutation.h"
#include "results/pool.h"

typedef struct {
    file_options options;
    size_t rows, cols; // the values of --rows and --cols; 0 if not specified
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->options;
        break;
    case OPTION_ROWS:
        request->rows = option_parse_number(state, "rows", text, 1, INT64_MAX);
        break;
    case OPTION_COLS:
        request->cols = option_parse_number(state, "cols", text, 1, INT64_MAX);
        break;
    case ARGP_KEY_END:
        option_require(state, request->options.files[1], "IN and OUT are required");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// Decrements `*first` until the sizes of the skipped axes multiply to `size`, or once if `size` is 0. Returns false if
// no such axes exist.
static bool consume_trailing_axes(const array_shape *shape, size_t size, size_t *first)
{
    for (size_t product = 1; *first > 0;) {
        product *= shape->sizes[--*first];
        if (!size || product == size)
            return true;
    }
    return false;
}

// The columns are the trailing axes of the array, and the rows are the axes that precede the column axes.
static slm_status choose_axes(const request_t *request, const array_input *input, permutation *job)
{
    const array_shape *const shape = &job->shape;
    size_t first_col = shape->rank;
    const bool has_cols = consume_trailing_axes(shape, request->cols, &first_col);
    size_t first_row = first_col;
    if (!has_cols || !consume_trailing_axes(shape, request->rows, &first_row))
        return slm_fail(SLM_ERR_ARGUMENT,
                        request->rows || request->cols
                            ? "--rows or --cols contradicts the .npy header of '%s', whose shape is %s"
                            : "'%s' has fewer than 2 axes: its shape is %s",
                        input->file.name, array_shape_format(shape).text);
    const size_t ranges[][2] = {{0, first_row}, {first_col, shape->rank}, {first_row, first_col}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        for (size_t axis = ranges[i][0]; axis < ranges[i][1]; axis++)
            job->axes[job->axis_count++] = (int64_t)axis;
    return SLM_OK;
}

static slm_status transpose_file(const request_t *request, array_input *input)
{
    const file_options *const options = &request->options;
    SLM_TRY(array_input_open(options->files[0], &options->flags, input));
    SLM_TRY(array_input_check_element(input, &options->flags));
    if (!input->is_npy && !(request->rows && request->cols))
        return slm_fail(SLM_ERR_ARGUMENT, "--rows and --cols are required, since '%s' has no .npy header",
                        input->file.name);
    if (!input->is_npy)
        SLM_TRY(array_input_set_shape(
            input, &(array_shape){3, {ARRAY_INFERRED_SIZE, request->rows, request->cols}}, "--rows and --cols",
            pool_format("%zu x %zu matrices of %zu-byte elements", request->rows, request->cols, input->type.bytes)));
    permutation job = {.shape = input->shape,
                       .shape_rule = input->is_npy ? RESULT_PERMUTED_SHAPE : RESULT_SQUEEZED_BATCH};
    SLM_TRY(choose_axes(request, input, &job));
    return permutation_run(&job, options, input);
}

exit_status execute_transpose_command(int argc, char **argv)
{
    static const struct argp_option options[] = {ROWS_OPTION, COLS_OPTION, {}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = file_and_plan_parsers,
        .args_doc = "IN OUT",
        .doc = "Transposes each row-major matrix in a file of any size.\v"
               "The number of matrices follows from the size of IN. In a .npy file, they are by default the last two "
               "axes. " FILES_HELP,
    };
    request_t request = {};
    array_input input = {};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    const slm_status status = transpose_file(&request, &input);
    array_input_close(&input);
    return cli_report_status(status);
}
