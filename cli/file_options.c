#include "cli/file_options.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "results/pool.h"

array_type option_parse_array_type(const struct argp_state *state, const char *text)
{
    array_type type = {};
    if (!array_type_parse_name(text, &type))
        option_reject_type(state, text,
                           ", bfloat16 (bf16), bool, complex64, complex128, and, with a byte order, NumPy codes such "
                           "as '<f4' or '>i2'");
    return type;
}

// Returns the next list item after the number in [`item`, `end`), or the terminating null. Returns NULL on a syntax
// error.
static const char *find_next_list_item(const char *item, const char *end)
{
    const char *const rest = end + strspn(end, " ");
    return end == item ? nullptr : !*rest ? rest : *rest == ',' && rest[1] ? rest + 1 : nullptr;
}

size_t option_parse_integers(const struct argp_state *state, const char *option, const char *text, int64_t *values,
                             size_t capacity)
{
    size_t count = 0;
    const char *cursor = text;
    errno = 0;
    do {
        char *end = nullptr;
        values[count++] = strtoll(cursor, &end, 10);
        cursor = find_next_list_item(cursor, end);
    } while (cursor && *cursor && count < capacity);
    if (!cursor || *cursor || errno)
        argp_error(state, "--%s is '%s'; it must be %s", option, text,
                   capacity == 1 ? "an integer" : "up to 64 comma-separated integers");
    return count;
}

array_shape option_parse_shape(const struct argp_state *state, const char *option, const char *text)
{
    int64_t sizes[SLM_MAX_RANK];
    size_t inferred_count = 0;
    array_shape shape = {.rank = option_parse_integers(state, option, text, sizes, SLM_MAX_RANK)};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        if (sizes[axis] < -1 || (inferred_count += sizes[axis] == -1) > 1)
            argp_error(state, "--%s is '%s'; only one size can be negative, and it must be -1", option, text);
        shape.sizes[axis] = sizes[axis] == -1 ? ARRAY_INFERRED_SIZE : (size_t)sizes[axis];
    }
    return shape;
}

size_t option_parse_factors(const struct argp_state *state, const char *option, const char *text,
                            const double **factors)
{
    double *const values = pool_allocate(strlen(text) + 1, sizeof *values);
    *factors = values;
    size_t count = 0;
    const char *cursor = text;
    while (cursor && (count == 0 || *cursor)) {
        char *end = nullptr;
        values[count] = strtod(cursor, &end);
        cursor = isfinite(values[count++]) ? find_next_list_item(cursor, end) : nullptr;
    }
    if (!cursor)
        argp_error(state, "--%s is '%s'; it must be comma-separated finite numbers", option, text);
    return count;
}

const char *format_slice_name(const array_shape *shape)
{
    return shape->rank > 1 ? pool_format("slices of the shape %s", array_shape_format(shape).text) : "elements";
}

static error_t parse_file_option(int key, char *text, struct argp_state *state)
{
    file_options *const options = state->input;
    switch (key) {
    case OPTION_TYPE:
        options->flags.type = option_parse_array_type(state, text);
        break;
    case OPTION_ELEM_BYTES:
        options->flags.elem_bytes = option_parse_number(state, "elem-bytes", text, 1, SLM_MAX_ELEM_BYTES);
        break;
    case OPTION_OFFSET:
        options->flags.offset_bytes = option_parse_bytes_or_zero(state, "--offset", text);
        break;
    case OPTION_LENGTH:
        options->flags.length_bytes = option_parse_bytes(state, "--length", text);
        break;
    case OPTION_RAW:
        options->flags.raw = true;
        break;
    case OPTION_DEVICE:
        options->device = text;
        break;
    case OPTION_STRATEGY:
        options->strategy = option_parse_strategy(state, text);
        break;
    case OPTION_TARGET:
        options->target = text;
        break;
    case OPTION_DESCRIBE:
        options->prints_plan = true;
        break;
    case ARGP_KEY_ARG: // `arg_num` counts only the arguments that the subcommand's parser declined
        if (state->arg_num > 1)
            argp_error(state, "too many arguments: '%s' follows the two files", text);
        else
            options->files[state->arg_num] = text;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// The first PLAN_OPTION_COUNT entries apply only to subcommands that create a plan.
enum { PLAN_OPTION_COUNT = 2 };
static const struct argp_option file_option_table[] = {
    TARGET_OPTION,
    DESCRIBE_OPTION,
    {"type", OPTION_TYPE, "TYPE", 0, "The element type, such as uchar, u8, float32, or '>i2' if big-endian", 0},
    ELEM_BYTES_OPTION,
    {"offset", OPTION_OFFSET, "BYTES", 0, "Skips a header of IN, such as a WAV file's", 0},
    {"length", OPTION_LENGTH, "BYTES", 0, "The size of the array in a raw IN; the rest is ignored", 0},
    RAW_OPTION,
    STRATEGY_OPTION,
    DEVICE_OPTION,
    {},
};
static const struct argp file_parser = {.options = file_option_table + PLAN_OPTION_COUNT, .parser = parse_file_option};
static const struct argp plan_parser = {.options = file_option_table, .parser = parse_file_option};
const struct argp_child file_parsers[] = {{.argp = &file_parser}, {}};
const struct argp_child file_and_plan_parsers[] = {{.argp = &plan_parser}, {}};
