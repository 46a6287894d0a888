// Implements `slm run`, which builds and launches a user's kernel on files.
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "bench/timing.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "cli/run/argument.h"
#include "cli/run/include_path.h"
#include "cli/run/report.h"
#include "results/pool.h"
#include "runtime/error.h"
#include "runtime/source.h"
#include "support/input_file.h"
#include "support/output_path.h"

enum {
    OPTION_KERNEL = OPTION_FIRST_PRIVATE,
    OPTION_GROUPS,
    OPTION_GROUP_SIZE,
    OPTION_MAX_GROUPS,
    OPTION_STRIDED,
    OPTION_TIMEOUT,
    OPTION_REPEAT,
    OPTION_EXPECT,
    OPTION_PROFILE,
    OPTION_TOLERANCE
};

typedef struct {
    run_job job;
    const char **defines, **expected_files;
    size_t define_count, expected_count;
    include_path includes;
    double tolerance;
    bool json;
} request_t;

static void validate_options(struct argp_state *state, request_t *request)
{
    run_job *const job = &request->job;
    option_require(state, job->kernel.file_name, "FILE.cl is required");
    option_require(state, job->launch.groups[0] && job->launch.group_size[0], "--groups and --group-size are required");
    size_t outputs = 0;
    for (run_arg *arg = job->args; arg < job->args + job->arg_count; arg++) {
        if (arg->is_written)
            arg->expected_file = request->expected_files[outputs++];
        if (arg->is_written && request->json && output_is_stdout(arg->file))
            argp_error(state, "only one of --json and an output buffer can write to standard output");
    }
    if (request->expected_count > outputs)
        argp_error(state, "--expect is given %zu time(s), for %zu output(s)", request->expected_count, outputs);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    run_job *const job = &request->job;
    switch (key) {
    case OPTION_DEVICE:
        job->device = text;
        break;
    case OPTION_JSON:
        request->json = true;
        break;
    case OPTION_RAW:
        job->raw = true;
        break;
    case OPTION_PROFILE:
        job->profiled_target = text;
        // fall through
    case OPTION_CHECK:
        job->kernel.checked = true;
        break;
    case OPTION_KERNEL:
        job->kernel.name = text;
        break;
    case OPTION_GROUPS:
        option_parse_dimensions(state, "groups", text, 1, job->launch.groups);
        break;
    case OPTION_GROUP_SIZE:
        option_parse_dimensions(state, "group-size", text, 1, job->launch.group_size);
        break;
    case OPTION_MAX_GROUPS:
        option_parse_dimensions(state, "max-groups", text, 0, job->kernel.max_groups);
        break;
    case OPTION_STRIDED:
        job->launch.strided = true;
        break;
    case OPTION_TIMEOUT:
        job->timeout_seconds = option_parse_positive(state, "timeout", text);
        break;
    case OPTION_REPEAT:
        job->repeat = option_parse_number(state, "repeat", text, 1, BENCH_MAX_ROUNDS);
        break;
    case OPTION_TOLERANCE:
        request->tolerance = option_parse_positive(state, "tolerance", text);
        break;
    case OPTION_EXPECT:
        request->expected_files[request->expected_count++] = text;
        break;
    case 'D':
        request->defines[request->define_count++] = text;
        break;
    case 'I':
        if (include_path_add(&request->includes, text) != SLM_OK)
            argp_error(state, "%s", slm_last_error());
        break;
    case ARGP_KEY_ARG:
        if (state->arg_num == 0)
            job->kernel.file_name = text;
        else
            run_argument_parse(state, text, &job->args[job->arg_count++]);
        break;
    case ARGP_KEY_END:
        validate_options(state, request);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static slm_status read_source(request_t *request, unsigned char **source)
{
    slm_kernel_params *const kernel = &request->job.kernel;
    size_t bytes = 0;
    SLM_TRY(input_load_text(kernel->file_name, (input_limit){MIB(256), "a kernel's source"}, source, &bytes));
    kernel->source = (const char *)*source;
    kernel->defines = request->defines;
    kernel->options = request->includes.options;
    if (strlen(kernel->source) < bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' holds a zero byte; save it as UTF-8 text", kernel->file_name);
    // The header directory has a random name, so the driver's cache misses. The miss is intentional, since some caches
    // do not detect a change in an included file.
    if (!slm_source_may_include_files(kernel->source))
        return SLM_OK;
    SLM_TRY(include_path_add(&request->includes, dirname(pool_format("%s", kernel->file_name))));
    return include_path_add_header(&request->includes);
}

static slm_status run_kernel_file(request_t *request, unsigned char **source)
{
    run_job *const job = &request->job;
    SLM_TRY(run_job_prepare(job));
    SLM_TRY(read_source(request, source));
    slm_status status = run_job_execute(job);
    if (status == SLM_OK) {
        SLM_TRY(run_job_save_outputs(job));
        status = run_compare_outputs(job, request->tolerance);
    }
    if (status == SLM_OK || status == SLM_ERR_FAULT)
        status = run_print_report(job, status, request->json);
    // The source is user input, so a build failure is reported as invalid input.
    return status == SLM_ERR_BUILD ? SLM_ERR_ARGUMENT : status;
}

exit_status execute_run_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"kernel", OPTION_KERNEL, "NAME", 0, "The kernel, if the file has several", 0},
        {"groups", OPTION_GROUPS, "X[,Y,Z]", 0, "The number of work-groups", 0},
        {"group-size", OPTION_GROUP_SIZE, "X[,Y,Z]", 0, "Work-items per work-group", 0},
        {"define", 'D', "NAME[=VALUE]", 0, "Defines a macro", 0},
        {"include", 'I', "DIRECTORY", 0, "An include directory, searched before that of FILE.cl", 0},
        CHECK_OPTION,
        {"profile", OPTION_PROFILE, "TARGET", 0,
         "Like --check, and reports each line's bank conflicts on that GPU, such as sm_90", 0},
        {"max-groups", OPTION_MAX_GROUPS, "X[,Y,Z]", 0, "Builds for at most this many work-groups; 0 is unbounded", 0},
        {"strided", OPTION_STRIDED, nullptr, 0, "Clamps --groups to --max-groups", 0},
        {"repeat", OPTION_REPEAT, "N", 0, "Times N runs from the same inputs, and prints their median and spread", 0},
        {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "The timeout of each launch (default 60)", 0},
        {"expect", OPTION_EXPECT, "FILE", 0, "The expected contents of an output; repeat for each output", 0},
        {"tolerance", OPTION_TOLERANCE, "X", 0, "The floating-point tolerance: absolute up to 1, relative above", 0},
        RAW_OPTION,
        JSON_OPTION,
        DEVICE_OPTION,
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "FILE.cl ARG...",
        .doc = "Builds and runs a kernel, and prints its time.\v"
               "Each ARG is one of:\n"
               "  in:FILE          a buffer with the file's bytes, or a .npy file's array\n"
               "  out:FILE:BYTES   a buffer of zeros, saved afterwards; FILE may end in .npy\n"
               "  inout:FILE       both\n"
               "  local:BYTES      local memory\n"
               "  TYPE:VALUE       a scalar, such as int:7 or float:1.5\n"
               "  TYPEn:X,Y,...    a vector, such as int2:3,4\n"
               "  struct:FILE      a struct with the file's bytes\n"
               "An out-of-bounds write is an error. After an error, a crash or a timeout, no file is written.",
    };
    request_t request = {.job = {.timeout_seconds = 60, .args = pool_allocate((size_t)argc, sizeof(run_arg))},
                         .defines = pool_allocate((size_t)argc, sizeof(char *)),
                         .expected_files = pool_allocate((size_t)argc, sizeof(char *))};
    unsigned char *source = nullptr;
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    const slm_status status = run_kernel_file(&request, &source);
    include_path_remove_header(&request.includes);
    run_job_free(&request.job);
    free(source);
    return cli_report_status(status);
}
