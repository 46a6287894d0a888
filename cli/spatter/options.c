#include "cli/spatter/options.h"

#include <string.h>

#include "bench/spatter/pattern.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "results/pool.h"

enum { OPTION_SLM = OPTION_FIRST_PRIVATE, OPTION_DENSE_BUFFERS, OPTION_ATOMIC_WRITES, OPTION_ATOMIC_FENCE };
enum { TEXT_KEYS = 1, NUMBER_KEYS, RUN_KEYS, IGNORED };

static const struct argp_option options[] = {
    {nullptr, 0, nullptr, 0, "A config, or the defaults for those of a suite:", TEXT_KEYS},
    {"kernel", 'k', "NAME", 0, "gather (default), scatter, gs, multigather or multiscatter", TEXT_KEYS},
    {"pattern", 'p', "PATTERN", 0, "The indices into the sparse buffer", TEXT_KEYS},
    {"pattern-gather", 'g', "PATTERN", 0, "The source of gs; the inner pattern of multigather", TEXT_KEYS},
    {"pattern-scatter", 'u', "PATTERN", 0, "The destination of gs; the inner pattern of multiscatter", TEXT_KEYS},
    {"name", 'n', "TEXT", 0, "For JSON, CSV and plots", TEXT_KEYS},
    {"delta", 'd', "N", 0, "Elements from one repetition to the next (default 8)", NUMBER_KEYS},
    {"delta-gather", 'x', "N", 0, "The delta of the source of gs", NUMBER_KEYS},
    {"delta-scatter", 'y', "N", 0, "The delta of the destination of gs", NUMBER_KEYS},
    {"count", 'l', "N", 0, "Repetitions (default 1024)", NUMBER_KEYS},
    {"wrap", 'w', "N", 0, "Repetitions that the dense buffer holds (default 1)", NUMBER_KEYS},
    {"runs", 'r', "N", 0, "Timed runs, of which the fastest is reported (default 10)", NUMBER_KEYS},
    {"pattern-size", 'j', "N", 0, "Truncates patterns to this length", NUMBER_KEYS},
    {"boundary", 'e', "N", 0, "Reduces indices modulo N", NUMBER_KEYS},
    {nullptr, 0, nullptr, 0, "The run:", RUN_KEYS},
    {"file", 'f', "FILE", 0, "A JSON suite; -pFILE=NAME is the same", RUN_KEYS},
    {"compress", 'c', nullptr, 0, "Removes the pages that a pattern does not access", RUN_KEYS},
    {"slm", OPTION_SLM, nullptr, 0, "Runs the patterns against SLM instead of global memory", RUN_KEYS},
    {"atomic-writes", OPTION_ATOMIC_WRITES, nullptr, 0, "Stores to a sparse buffer are atomic exchanges", RUN_KEYS},
    {"verbosity", 'v', "N", 0, "0 prints only the table, and 2 each config too", RUN_KEYS},
    {"dense-buffers", OPTION_DENSE_BUFFERS, nullptr, 0, "One dense buffer per work-group; always on", RUN_KEYS},
    {nullptr, 'h', nullptr, OPTION_HIDDEN, nullptr, RUN_KEYS},
    {nullptr, 0, nullptr, 0, "Accepted with a notice:", IGNORED},
    {"aggregate", 'a', nullptr, 0, nullptr, IGNORED},
    {"backend", 'b', "NAME", 0, "Use --device", IGNORED},
    {"shared-memory", 'm', "N", 0, nullptr, IGNORED},
    {"op", 'o', "N", 0, nullptr, IGNORED},
    {"random", 's', "N", OPTION_ARG_OPTIONAL, nullptr, IGNORED},
    {"omp-threads", 't', "N", 0, nullptr, IGNORED},
    {"local-work-size", 'z', "N", 0, nullptr, IGNORED},
    {"atomic-thread-fence", OPTION_ATOMIC_FENCE, nullptr, 0, nullptr, IGNORED},
    {0},
};

// A repeated flag moves to the end of suite->flags, since later flags take precedence.
static void set_flag(spatter_suite *suite, const char *key, json_t *value)
{
    json_object_del(suite->flags, key);
    json_object_set_new(suite->flags, key, value);
}

static error_t parse_table_option(int key, const char *text, struct argp_state *state)
{
    spatter_suite *const suite = &((spatter_request *)state->input)->suite;
    const struct argp_option *option = options;
    while (option->group && (option->key != key || !option->name))
        option++;
    if (option->group == TEXT_KEYS) {
        set_flag(suite, option->name, cli_make_json_string(text));
    } else if (option->group == NUMBER_KEYS) {
        set_flag(suite, key == 'r' ? "nruns" : option->name,
                 json_integer((json_int_t)option_parse_number(state, option->name, text, 0, SPATTER_MAX_NUMBER)));
    } else if (option->group == IGNORED) {
        json_object_set_new(suite->notices, pool_format("--%s has no meaning here, and is ignored", option->name),
                            json_true());
    }
    return option->group ? 0 : ARGP_ERR_UNKNOWN;
}

static void set_suite_file(spatter_request *request, const char *name)
{
    request->file = name;
    request->suite.from_file = true;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char file_prefix[] = "FILE=";
    spatter_request *const request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->results;
        break;
    case 'f':
        set_suite_file(request, text);
        break;
    case 'p':
        if (strncasecmp(text, file_prefix, strlen(file_prefix)) != 0)
            return parse_table_option(key, text, state);
        set_suite_file(request, text + strlen(file_prefix));
        break;
    case 'c':
        request->suite.compress = true;
        break;
    case OPTION_SLM:
        request->mode.in_slm = true;
        break;
    case OPTION_ATOMIC_WRITES:
        request->mode.atomic_writes = true;
        break;
    case 'v':
        request->verbosity = option_parse_number(state, "verbosity", text, 0, SIZE_MAX);
        break;
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
        break;
    case ARGP_KEY_ARG:
        // Spatter ignores numeric positional arguments, as in `-s 7` and `--atomic-writes 1`.
        if ((json_object_size(request->suite.notices) == 0 && !request->mode.atomic_writes) ||
            text[strspn(text, "0123456789")])
            argp_error(state, "unexpected argument '%s'; a suite follows -f", text);
        break;
    case ARGP_KEY_END:
        option_require(state, request->file || json_object_size(request->suite.flags) > 0,
                       "a pattern (-p) or a suite (-f) is required");
        break;
    default:
        return parse_table_option(key, text, state);
    }
    return 0;
}

spatter_request spatter_parse_options(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = results_parsers,
        .doc = "Runs Spatter's gather/scatter benchmark on an OpenCL device, and checks every result.\v"
               "A PATTERN is one of:\n"
               "  1,4,9                        the indices themselves\n"
               "  UNIFORM:LENGTH:STRIDE[:NR]   NR or a number sets the delta\n"
               "  MS1:LENGTH:PLACES:GAPS       stride 1, but for gaps\n"
               "  LAPLACIAN:DIMENSIONS:ORDER:SIZE\n\n"
               "If both a pattern and a flag set the delta, the later one applies.",
    };
    spatter_request request = {.suite = {.flags = json_object(), .notices = json_object()}, .verbosity = 1};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    return request;
}
