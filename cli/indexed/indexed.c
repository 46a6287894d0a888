// Implements `slm gather` and `slm scatter`, which move rows between files by index.
#include <string.h>

#include "cli/cli.h"
#include "cli/indexed/job.h"
#include "cli/options.h"

enum {
    OPTION_INDICES = OPTION_FIRST_PRIVATE,
    OPTION_INDEX_TYPE,
    OPTION_AXIS,
    OPTION_SHAPE,
    OPTION_NEGATIVE,
    OPTION_MASK,
    OPTION_COUNT,
    OPTION_INTO,
    OPTION_OP,
};

static void validate_options(struct argp_state *state, indexed_job *job)
{
    const bool scatter = job->direction == SLM_SCATTER;
    option_require(state, job->options.files[1], "IN and OUT are required");
    option_require(state, job->names[INPUT_INDICES], "--indices is required");
    option_require(state, !scatter || !job->row_count != !job->names[INPUT_TABLE],
                   "either --count or --into is required");
    job->names[scatter ? INPUT_VALUES : INPUT_TABLE] = job->options.files[0];
    size_t stdin_count = 0;
    for (size_t i = 0; i < INPUT_COUNT; i++)
        stdin_count += job->names[i] && !strcmp(job->names[i], "-");
    if (stdin_count > 1)
        argp_error(state, "only one input can be `-`");
}

static slm_scatter_op parse_scatter_op(const struct argp_state *state, const char *text)
{
    static const char *const names[] = {
        [SLM_SCATTER_ADD] = "add", [SLM_SCATTER_MIN] = "min", [SLM_SCATTER_MAX] = "max"};
    for (slm_scatter_op op = SLM_SCATTER_ADD; op <= SLM_SCATTER_MAX; op++)
        if (!strcasecmp(text, names[op]))
            return op;
    argp_error(state, "--op is '%s'; it must be add, min or max", text);
    return SLM_SCATTER_REPLACE;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    indexed_job *const job = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &job->options;
        break;
    case OPTION_INDICES:
        job->names[INPUT_INDICES] = text;
        break;
    case OPTION_INDEX_TYPE:
        job->index_type = option_parse_array_type(state, text);
        break;
    case OPTION_AXIS:
        option_parse_integers(state, "axis", text, &job->axis, 1);
        break;
    case OPTION_SHAPE:
        job->shape = option_parse_shape(state, "shape", text);
        break;
    case OPTION_NEGATIVE:
        if (strcasecmp(text, "from-end") != 0)
            argp_error(state, "--negative is '%s'; it must be from-end", text);
        job->negative_from_end = true;
        break;
    case OPTION_MASK:
        job->names[INPUT_MASK] = text;
        break;
    case OPTION_COUNT:
        job->row_count = option_parse_number(state, "count", text, 1, ARRAY_MAX_BYTES);
        break;
    case OPTION_INTO:
        job->names[INPUT_TABLE] = text;
        break;
    case OPTION_OP:
        job->op = parse_scatter_op(state, text);
        break;
    case ARGP_KEY_END:
        validate_options(state, job);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static exit_status run_command(slm_direction direction, const char *doc, int argc, char **argv)
{
    enum { SCATTER_ONLY = 3 };
    static const struct argp_option options[] = {
        {"count", OPTION_COUNT, "N", 0, "OUT has N rows; those that no index selects are zero", 0},
        {"into", OPTION_INTO, "FILE", 0, "Or OUT starts as a copy of FILE", 0},
        {"op", OPTION_OP, "add|min|max", 0, "Combines each row with the destination row", 0},
        {"indices", OPTION_INDICES, "FILE", 0, "The indices: .npy, text with one or more a line, or raw", 0},
        {"index-type", OPTION_INDEX_TYPE, "TYPE", 0, "The type of raw indices, such as u32 or i64; required for those",
         0},
        {"axis", OPTION_AXIS, "A", 0, "The indexed axis of the table; 0 by default, and -1 is the last", 0},
        {"shape", OPTION_SHAPE, "N,...", 0, "The shape of a raw table. One size may be -1, and is inferred", 0},
        {"negative", OPTION_NEGATIVE, "from-end", 0, "Interprets -1 as the table's last row, and so on", 0},
        {"mask", OPTION_MASK, "FILE", 0, "A byte for each index; 0 disables the index", 0},
        {},
    };
    const struct argp parser = {.options = options + (direction == SLM_SCATTER ? 0 : SCATTER_ONLY),
                                .parser = parse_option,
                                .children = file_parsers,
                                .args_doc = "IN OUT",
                                .doc = doc};
    indexed_job job = {.direction = direction};
    argp_parse(&parser, argc, argv, 0, nullptr, &job);
    return cli_report_status(indexed_job_run(&job));
}

#define ROWS_HELP "A row is one index of the table's --axis, as in numpy.take. Files may have any size. " FILES_HELP

exit_status execute_gather_command(int argc, char **argv)
{
    return run_command(SLM_GATHER, "OUT[i] = IN[indices[i]].\vRows of OUT whose mask byte is 0 are zero. " ROWS_HELP,
                       argc, argv);
}

exit_status execute_scatter_command(int argc, char **argv)
{
    return run_command(SLM_SCATTER,
                       "OUT[indices[i]] = IN[i].\vFor duplicate indices, the last row is stored; --op combines all "
                       "of them. " ROWS_HELP,
                       argc, argv);
}
