#include "cli/check/report.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "cli/fault_report.h"
#include "results/pool.h"
#include "support/junit.h"

typedef enum { SEVERITY_ERROR, SEVERITY_NOTICE, SEVERITY_ALLOWED, SEVERITY_COUNT } severity_level;

typedef struct {
    size_t kernels, launches, unchecked_kernels, unfinished_kernels;
    size_t filtered_kernels, filtered_launches; // a filtered kernel has only filtered launches
    size_t distinct[SEVERITY_COUNT];
} totals;

static severity_level get_severity(const check_diagnostic *diagnostic)
{
    return diagnostic->is_allowed                  ? SEVERITY_ALLOWED
           : is_notice(&diagnostic->finding.fault) ? SEVERITY_NOTICE
                                                   : SEVERITY_ERROR;
}

static size_t count_diagnostics(const check_kernel *kernel, severity_level severity)
{
    size_t count = 0;
    for (const check_diagnostic *diagnostic = kernel->diagnostics; diagnostic; diagnostic = diagnostic->next)
        count += get_severity(diagnostic) == severity;
    return count;
}

static size_t count_unfinished_launches(const check_kernel *kernel)
{
    return kernel->launches -
           size_min(kernel->checked_launches + kernel->unchecked_launches + kernel->filtered_launches,
                    kernel->launches);
}

static bool is_kernel_filtered(const check_kernel *kernel)
{
    return kernel->filtered_launches > 0 && kernel->filtered_launches == kernel->launches;
}

bool check_is_kernel_complete(const check_kernel *kernel)
{
    return kernel->unchecked_launches == 0 && count_unfinished_launches(kernel) == 0;
}

static totals compute_totals(const check_summary *summary)
{
    totals sum = {};
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next) {
        sum.kernels++;
        sum.launches += kernel->launches;
        sum.filtered_launches += kernel->filtered_launches;
        sum.filtered_kernels += is_kernel_filtered(kernel);
        sum.unchecked_kernels += kernel->unchecked_launches > 0;
        sum.unfinished_kernels += kernel->unchecked_launches == 0 && !check_is_kernel_complete(kernel);
        for (const check_diagnostic *diagnostic = kernel->diagnostics; diagnostic; diagnostic = diagnostic->next)
            sum.distinct[get_severity(diagnostic)] += !diagnostic->is_duplicate;
    }
    return sum;
}

// A misspelled --kernel pattern must not pass as a clean run.
static bool is_selection_empty(const check_summary *summary)
{
    const totals sum = compute_totals(summary);
    return summary->selected_kernels.serialized && sum.filtered_kernels == sum.kernels;
}

int check_get_exit_status(const check_summary *summary)
{
    const totals sum = compute_totals(summary);
    if (sum.distinct[SEVERITY_ERROR] > 0)
        return EXIT_INCORRECT_RESULT;
    if (sum.unchecked_kernels > 0 || summary->failure)
        return EXIT_BAD_INPUT;
    // The program's nonzero exit status takes precedence, since a program failure explains unfinished launches.
    if (summary->program_status != 0)
        return summary->program_status;
    return sum.kernels == 0 || is_selection_empty(summary) || sum.unfinished_kernels > 0 ? EXIT_BAD_INPUT : EXIT_OK;
}

const char *check_get_inconclusive_reason(const check_summary *summary)
{
    if (summary->failure)
        return summary->failure;
    if (summary->start_error)
        return "the program did not start";
    if (summary->process_count == 0)
        return "nothing was checked: no process loaded the layer. The program made no OpenCL call, or cleared "
               "OPENCL_LAYERS, or its OpenCL loader has no layers; ocl-icd 2.3 and Khronos's loader have them";
    if (!summary->kernels)
        return "nothing was checked: the program launched no kernel";
    return is_selection_empty(summary) ? "nothing was checked: --kernel selects no launched kernel" : nullptr;
}

const char *check_format_unreleased_buffers(const check_summary *summary)
{
    const finding_buffers buffers = summary->unreleased_buffers;
    return buffers.count > 0
               ? pool_format("%zu buffer(s), of %zu bytes in total, were never released", buffers.count, buffers.bytes)
               : nullptr;
}

static void write_sizes(FILE *out, const char *label, const size_t *sizes, size_t dimensions)
{
    fputs(label, out);
    for (size_t d = 0; d < dimensions; d++)
        fprintf(out, "%s%zu", d > 0 ? "x" : "", sizes[d]);
}

static void write_diagnostic(FILE *out, const check_diagnostic *diagnostic)
{
    const slm_fault *const found = &diagnostic->finding.fault;
    fprintf(out, "%s\n", found->text);
    if (*diagnostic->line.text)
        fprintf(out, "%7zu | %.240s\n", found->side.line, diagnostic->line.text);
    if (*diagnostic->other_line.text)
        fprintf(out, "%7zu | %.240s\n", found->other.line, diagnostic->other_line.text);
    const finding_launch *const launch = &diagnostic->finding.launch;
    fprintf(out, "  in launch %zu", launch->number);
    write_sizes(out, ": global size ", launch->global_size, launch->dimensions);
    write_sizes(out, ", local size ", launch->local_size, launch->dimensions);
    if (*diagnostic->build_options)
        fprintf(out, ", build options '%s'", diagnostic->build_options);
    fputc('\n', out);
}

void check_print_diagnostic(const check_kernel *kernel, const check_diagnostic *diagnostic)
{
    fprintf(stderr, "slm: %s in kernel '%s':\n", get_severity(diagnostic) == SEVERITY_NOTICE ? "notice" : "fault",
            kernel->header.kernel);
    write_diagnostic(stderr, diagnostic);
}

static void write_unchecked_launches(FILE *out, const char *indent, const check_kernel *kernel)
{
    if (kernel->unchecked_launches > 0)
        fprintf(out, "%s%zu launch(es) not checked: %s\n", indent, kernel->unchecked_launches,
                kernel->unchecked_reason);
    if (count_unfinished_launches(kernel) > 0)
        fprintf(out, "%s%zu launch(es) had not completed when the program exited\n", indent,
                count_unfinished_launches(kernel));
}

static void print_kernel(const check_kernel *kernel, int name_width, int file_width)
{
    static const char *const labels[] = {"fault(s)", "notice(s)", "allowed"};
    fprintf(stderr, "  %-*s  %-*s  %8zu  %s", name_width, kernel->header.kernel, file_width,
            *kernel->file ? kernel->file : "-", kernel->launches,
            is_kernel_filtered(kernel)         ? "filtered"
            : check_is_kernel_complete(kernel) ? "checked"
            : kernel->checked_launches > 0     ? "partly checked"
                                               : "not checked");
    if (kernel->filtered_launches > 0 && !is_kernel_filtered(kernel))
        fprintf(stderr, ", %zu launch(es) filtered", kernel->filtered_launches);
    for (severity_level severity = SEVERITY_ERROR; severity < SEVERITY_COUNT; severity++)
        if (count_diagnostics(kernel, severity) > 0)
            fprintf(stderr, ", %zu %s", count_diagnostics(kernel, severity), labels[severity]);
    fputc('\n', stderr);
    write_unchecked_launches(stderr, "    ", kernel);
}

void check_print_summary(const check_summary *summary)
{
    size_t name_width = strlen("kernel"), file_width = strlen("source");
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next) {
        name_width = size_max(name_width, strlen(kernel->header.kernel));
        file_width = size_max(file_width, strlen(kernel->file));
        if (kernel->profile && kernel->profile->line_count > 0) {
            fprintf(stderr, "slm: kernel '%s': ", kernel->header.kernel);
            profile_print(stderr, kernel->profile, summary->target);
        }
    }
    if (summary->kernels)
        fprintf(stderr, "slm: summary\n  %-*s  %-*s  %8s  %s\n", (int)name_width, "kernel", (int)file_width, "source",
                "launches", "result");
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next)
        print_kernel(kernel, (int)name_width, (int)file_width);

    if (summary->unreleased_buffers.count > 0)
        fprintf(stderr, "slm: notice: %s\n", check_format_unreleased_buffers(summary));
    FOR_EACH(warning, summary->warnings)
        fprintf(stderr, "slm: warning: %s\n", *warning);

    const totals sum = compute_totals(summary);
    if (summary->program_signal)
        fprintf(stderr, "slm: the program ended by signal %d (%s)\n", summary->program_signal,
                strsignal(summary->program_signal));
    else if (summary->program_status && !summary->start_error)
        fprintf(stderr, "slm: the program's status was %d\n", summary->program_status);
    if (summary->kernels)
        fprintf(stderr, "slm: %zu fault(s) in %zu launch(es); %zu of %zu kernel(s) checked%s; %s\n",
                sum.distinct[SEVERITY_ERROR], sum.launches,
                sum.kernels - sum.unchecked_kernels - sum.unfinished_kernels - sum.filtered_kernels, sum.kernels,
                sum.filtered_launches > 0 ? pool_format("; %zu launch(es) filtered", sum.filtered_launches) : "",
                format_excluded_checks(summary->disabled_checks));
    if (check_get_inconclusive_reason(summary) && !summary->start_error)
        fprintf(stderr, "slm: %s\n", check_get_inconclusive_reason(summary));
}

static json_t *serialize_optional_string(const char *text)
{
    return text && *text ? cli_make_json_string(text) : nullptr;
}

static json_t *serialize_sizes(const size_t *sizes, size_t dimensions)
{
    json_t *const list = json_array();
    for (size_t d = 0; d < dimensions; d++)
        json_array_append_new(list, json_integer((json_int_t)sizes[d]));
    return list;
}

json_t *check_serialize_launch(const check_diagnostic *diagnostic)
{
    const finding_launch *const launch = &diagnostic->finding.launch;
    return json_pack("{s:I, s:o, s:o, s:o}", "number", (json_int_t)launch->number, "global_size",
                     serialize_sizes(launch->global_size, launch->dimensions), "local_size",
                     serialize_sizes(launch->local_size, launch->dimensions), "build_options",
                     cli_make_json_string(diagnostic->build_options));
}

json_t *check_serialize_command(char **command)
{
    json_t *const arguments = json_array();
    for (char **argument = command; *argument; argument++)
        json_array_append_new(arguments, cli_make_json_string(*argument));
    return arguments;
}

static json_t *serialize_diagnostics(const check_kernel *kernel, severity_level severity)
{
    json_t *const list = json_array();
    for (const check_diagnostic *diagnostic = kernel->diagnostics; diagnostic; diagnostic = diagnostic->next) {
        if (get_severity(diagnostic) != severity)
            continue;
        json_t *const object = serialize_diagnostic(&diagnostic->finding.fault);
        add_diagnostic_details(object, &diagnostic->finding.details);
        json_object_update_new(object, json_pack("{s:I, s:o, s:o*}", "launches", (json_int_t)diagnostic->launch_count,
                                                 "launch", check_serialize_launch(diagnostic), "source_line",
                                                 serialize_optional_string(diagnostic->line.text)));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *serialize_kernel(const check_kernel *kernel, const check_summary *summary)
{
    json_t *const coverage =
        kernel->coverage.checked ? serialize_coverage(&kernel->coverage, summary->disabled_checks) : nullptr;
    // clang-format off
    return json_pack("{s:o, s:o*, s:o*, s:I, s:I, s:I, s:I, s:b, s:o*, s:o*, s:f, s:o, s:o, s:o, s:o*}",
                     "name", cli_make_json_string(kernel->header.kernel),
                     "source", serialize_optional_string(kernel->header.file),
                     "file", serialize_optional_string(kernel->file),
                     "launches", (json_int_t)kernel->launches,
                     "filtered_launches", (json_int_t)kernel->filtered_launches,
                     "checked_launches", (json_int_t)kernel->checked_launches,
                     "unfinished_launches", (json_int_t)count_unfinished_launches(kernel),
                     "checked", check_is_kernel_complete(kernel) && !is_kernel_filtered(kernel),
                     "reason", serialize_optional_string(kernel->unchecked_reason),
                     "coverage", coverage,
                     "seconds", kernel->seconds,
                     "faults", serialize_diagnostics(kernel, SEVERITY_ERROR),
                     "notices", serialize_diagnostics(kernel, SEVERITY_NOTICE),
                     "allowed", serialize_diagnostics(kernel, SEVERITY_ALLOWED),
                     "profile", kernel->profile ? serialize_profile(kernel->profile, summary->target) : nullptr);
    // clang-format on
}

slm_status check_save_json(const check_summary *summary, char **command, const char *file)
{
    json_t *const kernels = json_array(), *const warnings = json_array();
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next)
        json_array_append_new(kernels, serialize_kernel(kernel, summary));
    FOR_EACH(warning, summary->warnings)
        json_array_append_new(warnings, cli_make_json_string(*warning));
    return cli_save_json(json_pack("{s:s, s:o, s:i, s:i, s:I, s:o, s:{s:I, s:I}, s:o, s:o*}", "version", SLM_VERSION,
                                   "command", check_serialize_command(command), "status",
                                   check_get_exit_status(summary), "program_status", summary->program_status,
                                   "distinct_faults", (json_int_t)compute_totals(summary).distinct[SEVERITY_ERROR],
                                   "kernels", kernels, "unreleased_buffers", "count",
                                   (json_int_t)summary->unreleased_buffers.count, "bytes",
                                   (json_int_t)summary->unreleased_buffers.bytes, "warnings", warnings, "error",
                                   serialize_optional_string(check_get_inconclusive_reason(summary))),
                         file);
}

// Returns the kernel's errors and unchecked launches as text that the caller frees, or NULL if out of memory.
static char *format_kernel_details(const check_kernel *kernel)
{
    slm_string_stream out;
    char *text = nullptr;
    if (slm_string_stream_open(&out) != SLM_OK)
        return nullptr;
    for (const check_diagnostic *diagnostic = kernel->diagnostics; diagnostic; diagnostic = diagnostic->next)
        if (get_severity(diagnostic) == SEVERITY_ERROR)
            write_diagnostic(out.file, diagnostic);
    write_unchecked_launches(out.file, "", kernel);
    if (kernel->filtered_launches > 0)
        fprintf(out.file, "%zu launch(es) filtered\n", kernel->filtered_launches);
    return slm_string_stream_close(&out, SLM_OK, &text) == SLM_OK ? text : nullptr;
}

slm_status check_save_junit(const check_summary *summary, char **command, const char *file)
{
    junit_suite suite = junit_begin_suite(pool_format("slm check of %s", command[0]));
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next) {
        const junit_outcome outcome = count_diagnostics(kernel, SEVERITY_ERROR) > 0 ? JUNIT_FAILED
                                      : is_kernel_filtered(kernel)                  ? JUNIT_SKIPPED
                                      : check_is_kernel_complete(kernel)            ? JUNIT_PASSED
                                                                                    : JUNIT_ERROR;
        char *const details = format_kernel_details(kernel);
        const char *const file_name = basename(kernel->file);
        const char *const text = pool_format("slm.%.*s", (int)strcspn(file_name, "."), file_name);
        junit_add_case(&suite, &(junit_case){*kernel->header.file ? text : "slm.no-source", kernel->header.kernel,
                                             kernel->seconds, outcome, details});
        free(details);
    }
    const char *const reason = check_get_inconclusive_reason(summary);
    const char *const text = pool_format("the program's status was %d", summary->program_status);
    junit_add_case(&suite, &(junit_case){"slm.program", command[0], 0,
                                         reason || summary->program_status ? JUNIT_ERROR : JUNIT_PASSED,
                                         reason ? reason : text});
    return junit_save(&suite, file);
}
