#include "cli/run/argument.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "cli/options.h"

static slm_type to_slm_type(const scalar_type *type)
{
    slm_type named = SLM_CHAR;
    while (strcmp(slm_type_name(named), type->name) != 0)
        named++;
    return named;
}

// Parses a vector type name such as `int2`, and returns its element type. Returns NULL for any other name.
static const scalar_type *parse_vector_type(const char *name, size_t *lanes)
{
    static const size_t lengths[] = {2, 3, 4, 8, 16};
    for (const scalar_type *type = scalar_types; type < scalar_types + SCALAR_TYPE_COUNT; type++) {
        for (size_t i = 0; i < COUNT_OF(lengths); i++) {
            char vector[16];
            snprintf(vector, sizeof vector, "%s%zu", type->name, lengths[i]);
            *lanes = lengths[i];
            if (!strcasecmp(name, vector))
                return type;
        }
    }
    return nullptr;
}

static void parse_vector_value(const struct argp_state *state, const scalar_type *type, size_t lanes, char *values,
                               run_arg *arg)
{
    size_t count = 0;
    for (; values; count++) {
        const uint64_t bits = option_parse_value(state, "a vector's lane", type, strsep(&values, ","));
        if (count < lanes)
            scalar_store(type, arg->lanes, count, bits);
    }
    if (count != lanes)
        argp_error(state, "%s%zu requires %zu comma-separated values, not %zu", type->name, lanes, lanes, count);
    // A 3-element vector has the size of a 4-element vector.
    arg->arg = slm_arg_value(arg->lanes, size_round_up_pow2(lanes) * type->bytes);
    arg->arg.type = to_slm_type(type);
}

void run_argument_parse(const struct argp_state *state, char *text, run_arg *arg)
{
    char *rest = text;
    const char *const kind = strsep(&rest, ":");
    size_t lanes = 0;
    const scalar_type *const scalar = scalar_find_type(kind), *const vector = parse_vector_type(kind, &lanes);
    char *const size = rest ? strrchr(rest, ':') : nullptr;
    const bool is_out = !strcasecmp(kind, "out"), is_in = !strcasecmp(kind, "in");
    // `int8` and `float16` are also NumPy scalar types. A comma in the value selects the vector type.
    if (rest && vector && (!scalar || strchr(rest, ','))) {
        parse_vector_value(state, vector, lanes, rest, arg);
    } else if (rest && scalar) {
        const uint64_t bits = option_parse_value(state, "an argument", scalar, rest);
        arg->arg = slm_arg_scalar(to_slm_type(scalar), &bits);
    } else if (rest && !strcasecmp(kind, "struct")) {
        *arg = (run_arg){slm_arg_value(nullptr, 0), rest, .is_read = true};
    } else if (rest && !strcasecmp(kind, "local")) {
        arg->arg = slm_arg_local(option_parse_bytes(state, "the size of local:BYTES", rest));
    } else if (is_out && size) {
        *size = '\0';
        *arg = (run_arg){slm_arg_buffer(nullptr), rest, .is_written = true,
                         .bytes = option_parse_bytes(state, "the size of out:FILE:BYTES", size + 1)};
    } else if (rest && (is_in || !strcasecmp(kind, "inout"))) {
        *arg = (run_arg){slm_arg_buffer(nullptr), rest, .is_read = true, .is_written = !is_in};
    } else {
        argp_error(state,
                   "the argument '%s%s%s' is none of in:FILE, out:FILE:BYTES, inout:FILE, local:BYTES, struct:FILE, "
                   "TYPE:VALUE and TYPEn:X,Y,...",
                   kind, rest ? ":" : "", rest ? rest : "");
    }
}
