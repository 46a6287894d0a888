// Writes the findings of slm check in SARIF 2.1.0, the format of code-scanning services.
#include <ctype.h>
#include <string.h>

#include "cli/check/report.h"
#include "cli/fault_report.h"

// Returns `path` as a URI reference, which is relative unless `path` is absolute.
static json_t *serialize_uri(const char *path)
{
    char *const uri = pool_allocate(sizeof "file://" + 3 * strlen(path), 1);
    char *end = stpcpy(uri, *path == '/' ? "file://" : "");
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
        end += sprintf(end, *byte < 128 && (isalnum(*byte) || strchr("/-._~", *byte)) ? "%c" : "%%%02X", *byte);
    return json_string(uri);
}

static json_t *serialize_message(const char *text)
{
    return json_pack("{s:o}", "text", cli_make_json_string(text));
}

// Returns an array with the location of `access`, which is empty if `access` has no line.
static json_t *serialize_locations(const check_kernel *kernel, const slm_fault_side *access, source_line line)
{
    if (access->line == 0)
        return json_array();
    return json_pack("[{s:{s:{s:o}, s:{s:I, s:o*}}, s:[{s:o, s:s}]}]", "physicalLocation", "artifactLocation", "uri",
                     serialize_uri(access->file), "region", "startLine", (json_int_t)access->line, "snippet",
                     *line.text ? serialize_message(line.text) : nullptr, "logicalLocations", "name",
                     cli_make_json_string(kernel->header.kernel), "kind", "function");
}

static json_t *serialize_result(const check_kernel *kernel, const check_diagnostic *diagnostic)
{
    const slm_fault *const fault = &diagnostic->finding.fault;
    // clang-format off
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:I, s:o, s:{s:o}}",
                     "ruleId", get_fault_kind_name(fault->kind),
                     "level", is_notice(fault) ? "note" : "error",
                     "message", serialize_message(fault->text),
                     "locations", serialize_locations(kernel, &fault->side, diagnostic->line),
                     "relatedLocations", serialize_locations(kernel, &fault->other, diagnostic->other_line),
                     "occurrenceCount", (json_int_t)diagnostic->launch_count,
                     "suppressions", diagnostic->is_allowed ? json_pack("[{s:s}]", "kind", "external") : json_array(),
                     "properties", "launch", check_serialize_launch(diagnostic));
    // clang-format on
}

static void add_notification(json_t *notifications, const char *level, const char *text)
{
    if (text)
        json_array_append_new(notifications,
                              json_pack("{s:s, s:o}", "level", level, "message", serialize_message(text)));
}

// An invocation is successful if it checked every selected launch, whether or not it found errors.
static json_t *serialize_invocation(const check_summary *summary, char **command)
{
    json_t *const notifications = json_array();
    add_notification(notifications, "error", check_get_inconclusive_reason(summary));
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next)
        if (!check_is_kernel_complete(kernel))
            add_notification(
                notifications, "error",
                pool_format("kernel '%s' was not fully checked: %s", kernel->header.kernel,
                            kernel->unchecked_reason ? kernel->unchecked_reason : "a launch was unfinished at exit"));
    const bool is_successful = json_array_size(notifications) == 0;
    FOR_EACH(warning, summary->warnings)
        add_notification(notifications, "warning", *warning);
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next)
        if (kernel->filtered_launches > 0)
            add_notification(
                notifications, "note",
                pool_format("kernel '%s': %zu launch(es) filtered", kernel->header.kernel, kernel->filtered_launches));
    add_notification(notifications, "note", check_format_unreleased_buffers(summary));
    add_notification(notifications, "note", format_excluded_checks(summary->disabled_checks));
    return json_pack("{s:b, s:i, s:o, s:o}", "executionSuccessful", is_successful, "exitCode",
                     check_get_exit_status(summary), "arguments", check_serialize_command(command),
                     "toolExecutionNotifications", notifications);
}

slm_status check_save_sarif(const check_summary *summary, char **command, const char *file)
{
    json_t *const rules = json_array(), *const results = json_array();
    for (size_t kind = 0; get_fault_kind_name(kind); kind++)
        json_array_append_new(rules, json_pack("{s:s}", "id", get_fault_kind_name(kind)));
    for (const check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next)
        for (const check_diagnostic *diagnostic = kernel->diagnostics; diagnostic; diagnostic = diagnostic->next)
            if (!diagnostic->is_duplicate)
                json_array_append_new(results, serialize_result(kernel, diagnostic));
    return cli_save_json(json_pack("{s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:[o], s:o}]}", "version", "2.1.0", "runs", "tool",
                                   "driver", "name", "slm", "version", SLM_VERSION, "rules", rules, "invocations",
                                   serialize_invocation(summary, command), "results", results),
                         file);
}
