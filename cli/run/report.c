#include "cli/run/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/fault_report.h"
#include "results/pool.h"
#include "runtime/error.h"
#include "support/output_path.h"
#include "support/scalar.h"

// The command initializes every buffer, so it has no uninitialized global memory to look for.
constexpr unsigned DISABLED_CHECKS = SLM_CHECK_GLOBAL_UNINITIALIZED;

static bool is_within_tolerance(const scalar_type *type, uint64_t value, uint64_t expected, double tolerance)
{
    if (value == expected || type->kind != SCALAR_FLOAT || tolerance == 0)
        return value == expected;
    const double actual_float = scalar_decode_float(type, value), expected_float = scalar_decode_float(type, expected);
    return (isnan(actual_float) && isnan(expected_float)) ||
           (isfinite(expected_float) &&
            fabs(actual_float - expected_float) <= tolerance * fmax(1, fabs(expected_float)));
}

static slm_status compare_output(const run_arg *arg, double tolerance)
{
    const scalar_type *type = scalar_find_type(slm_type_name(*arg->element));
    if (!type || arg->bytes % type->bytes != 0)
        type = scalar_find_type("uchar");
    size_t mismatch_count = 0, first = 0;
    for (size_t i = 0; i < arg->bytes / type->bytes; i++)
        if (!is_within_tolerance(type, scalar_load(type, arg->output, i), scalar_load(type, arg->expected, i),
                                 tolerance) &&
            mismatch_count++ == 0)
            first = i;
    if (mismatch_count == 0)
        return SLM_OK;
    return slm_fail(SLM_ERR_FAULT,
                    "'%s' differs from '%s' in %zu of %zu elements of type %s; the first is element %zu, at byte %zu: "
                    "value %s, expected %s",
                    arg->file, arg->expected_file, mismatch_count, arg->bytes / type->bytes, type->name, first,
                    first * type->bytes, scalar_format(type, scalar_load(type, arg->output, first)).text,
                    scalar_format(type, scalar_load(type, arg->expected, first)).text);
}

slm_status run_compare_outputs(const run_job *job, double tolerance)
{
    for (const run_arg *arg = job->args; arg < job->args + job->arg_count; arg++)
        if (arg->expected && memcmp(arg->output, arg->expected, arg->bytes) != 0)
            SLM_TRY(compare_output(arg, tolerance));
    return SLM_OK;
}

static json_t *create_warnings_json(const run_result *result)
{
    json_t *const warnings = json_array();
    for (char *rest = pool_format("%s", result->warnings); rest && *rest;)
        json_array_append_new(warnings, cli_make_json_string(strsep(&rest, "\n")));
    return warnings;
}

static void print_warnings(const run_result *result)
{
    for (const char *line = result->warnings; *line; line += strcspn(line, "\n") + 1)
        fprintf(stderr, "slm: warning: %.*s\n", (int)strcspn(line, "\n"), line);
    if (result->diagnostic_count > result->report.count)
        fprintf(stderr, "slm: warning: the list is truncated: it has %zu of %zu errors and notices\n",
                result->report.count, result->diagnostic_count);
}

static void print_json(const run_job *job, slm_status status)
{
    const run_result *const result = job->result;
    const slm_coverage *const coverage = &result->report.coverage;
    json_t *const faults = json_array(), *const notices = json_array();
    for (const slm_fault *fault = result->report.faults; fault < result->report.faults + result->report.count; fault++)
        json_array_append_new(is_notice(fault) ? notices : faults, serialize_diagnostic(fault));
    const bool ran = result->status == SLM_OK;
    json_t *const profile =
        job->profiled_target && ran ? serialize_profile(&result->profile, job->profiled_target) : nullptr;
    cli_print_json(json_pack("{s:s, s:o, s:o, s:b, s:o*, s:o*, s:o*, s:o*, s:o, s:o, s:o*, s:I, s:o, s:o*}",          //
                             "version", SLM_VERSION,                                                                  //
                             "device", cli_serialize_device(&result->device),                                         //
                             "kernel", cli_make_json_string(result->kernel),                                          //
                             "checked", coverage->checked,                                                            //
                             "coverage", coverage->checked ? serialize_coverage(coverage, DISABLED_CHECKS) : nullptr, //
                             "seconds", ran ? json_real(result->seconds) : nullptr,                                   //
                             "repeat", job->repeat ? json_integer((json_int_t)job->repeat) : nullptr,                 //
                             "spread", ran ? json_real(result->relative_iqr) : nullptr,                               //
                             "faults", faults, "notices", notices, "profile", profile,                                //
                             "omitted", (json_int_t)(result->diagnostic_count - result->report.count),                //
                             "warnings", create_warnings_json(result),                                                //
                             "error", status == SLM_OK ? nullptr : cli_make_json_string(slm_last_error())));
}

static void print_coverage(FILE *out, const slm_coverage *coverage)
{
    if (coverage->unseen)
        fputs(", not checked in full", out);
    else if (coverage->checked)
        fputs(", checked: nothing found in its local memory, barriers or buffers", out);
    if (coverage->checked)
        fprintf(out, "; %s", format_excluded_checks(DISABLED_CHECKS));
    fputc('\n', out);
}

slm_status run_print_report(const run_job *job, slm_status status, bool json)
{
    const run_result *const result = job->result;
    const slm_coverage *const coverage = &result->report.coverage;
    if (status == SLM_OK && coverage->unseen)
        status =
            slm_fail(SLM_ERR_LIMIT, "kernel '%s' ran, but this was not checked: %s", result->kernel, coverage->text);
    FILE *out = stdout;
    for (size_t i = 0; i < job->arg_count; i++)
        if (job->args[i].is_written && output_is_stdout(job->args[i].file))
            out = stderr;
    print_warnings(result);
    if (json) {
        print_json(job, status);
    } else if (result->status == SLM_OK) {
        // After a successful launch, the report contains only notices.
        for (size_t i = 0; i < result->report.count; i++)
            fprintf(stderr, "slm: %s\n", result->report.faults[i].text);
        fprintf(out, "%s: %.3f ms on %s", result->kernel, 1e3 * result->seconds, result->device.name);
        if (job->repeat > 1)
            fprintf(out, ", the median of %zu runs", job->repeat);
        if (isfinite(result->relative_iqr))
            fprintf(out, ", spread %.0f%%", 100 * result->relative_iqr);
        print_coverage(out, coverage);
        if (job->profiled_target)
            profile_print(out, &result->profile, job->profiled_target);
    }
    return status;
}
