#include "cli/check/summary.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "cli/fault_report.h"
#include "model/banks.h"
#include "results/pool.h"

static check_kernel *find_or_add_kernel(check_summary *summary, const finding_header *header)
{
    check_kernel **link = &summary->kernels;
    while (*link &&
           (strcmp((*link)->header.kernel, header->kernel) != 0 || strcmp((*link)->header.file, header->file) != 0))
        link = &(*link)->next;
    if (!*link) {
        *link = pool_allocate(1, sizeof **link);
        (*link)->header = *header;
    }
    return *link;
}

// Counts an unchecked launch, and stores `reason` for the first launch only. A build log is truncated to one line.
static void add_unchecked_launch(check_kernel *kernel, const char *reason)
{
    if (kernel->unchecked_launches++ > 0)
        return;
    kernel->unchecked_reason = pool_format("%s", reason);
    char *const log = strchr(kernel->unchecked_reason, '\n');
    if (log) {
        *log = ' ';
        log[strcspn(log, "\n")] = '\0';
    }
}

static void add_checked_launch(check_kernel *kernel, const finding_checked *checked)
{
    const unsigned unchecked = kernel->coverage.unseen | checked->coverage.unseen;
    if (unchecked != kernel->coverage.unseen || !kernel->coverage.checked)
        kernel->coverage = checked->coverage;
    kernel->coverage.unseen = unchecked;
    kernel->seconds += checked->seconds;
    if (checked->is_rewritten && !checked->coverage.unseen) {
        kernel->checked_launches++;
        return;
    }
    char reason[sizeof checked->coverage.text + 64];
    snprintf(reason, sizeof reason, "checked mode did not instrument %s",
             *checked->coverage.text ? checked->coverage.text : "its raw OpenCL C");
    add_unchecked_launch(kernel, reason);
}

static bool is_same_location(const slm_fault_side *a, const slm_fault_side *b)
{
    return a->line == b->line && strcmp(a->file, b->file) == 0;
}

static bool is_same_call_chain(const slm_fault_details *a, const slm_fault_details *b)
{
    bool is_same = a->call_count == b->call_count;
    for (size_t i = 0; i < size_min(a->call_count, COUNT_OF(a->calls)) && is_same; i++)
        is_same = a->calls[i].line == b->calls[i].line && strcmp(a->calls[i].file, b->calls[i].file) == 0;
    return is_same;
}

// The order of a data race's two accesses depends on the order in which the work-items ran, and only the later access
// has a call chain.
static bool is_same_diagnostic(const finding_diagnostic *one, const finding_diagnostic *other)
{
    const slm_fault *const a = &one->fault, *const b = &other->fault;
    if (a->kind != b->kind || strcmp(a->variable, b->variable) != 0)
        return false;
    if (is_same_location(&a->side, &b->side) && is_same_location(&a->other, &b->other))
        return is_same_call_chain(&one->details, &other->details);
    return is_same_location(&a->side, &b->other) && is_same_location(&a->other, &b->side);
}

static check_diagnostic **find_diagnostic_link(check_diagnostic **link, const finding_diagnostic *finding,
                                               bool is_allowed)
{
    while (*link && ((*link)->is_allowed != is_allowed || !is_same_diagnostic(&(*link)->finding, finding)))
        link = &(*link)->next;
    return link;
}

static bool matches_location(const char *rule_location, const slm_fault_side *access)
{
    char location[sizeof access->file + 32];
    snprintf(location, sizeof location, "%s:%zu", access->file, access->line);
    const char *const slash = strrchr(location, '/');
    return strcmp(rule_location, location) == 0 || (slash && strcmp(rule_location, slash + 1) == 0);
}

// Marks every allow rule that matches `fault`. The layer has already suppressed the data races, since a site records
// only its first race. An uninitialized read involves one site, so this function suppresses it before sites are merged.
static bool is_diagnostic_allowed(check_summary *summary, const check_kernel *kernel, const slm_fault *fault)
{
    const slm_fault_kind kind = fault->kind == SLM_FAULT_SAME_VALUE         ? SLM_FAULT_RACE
                                : fault->kind == SLM_FAULT_UNWRITTEN_BUFFER ? SLM_FAULT_UNWRITTEN
                                                                            : fault->kind;
    bool is_matched = false;
    for (check_allow_rule *rule = summary->allow_rules; rule->location; rule++)
        if (rule->kind == kind &&
            (strcmp(rule->location, kernel->header.kernel) == 0 || matches_location(rule->location, &fault->side) ||
             matches_location(rule->location, &fault->other)))
            is_matched = rule->is_matched = true;
    return is_matched;
}

static void add_warning(check_summary *summary, const char *message)
{
    FOR_EACH(warning, summary->warnings)
        if (strcmp(*warning, message) == 0)
            return;
    LIST_APPEND(summary->warnings, pool_format("%s", message));
}

static void warn_about_unmatched_patterns(check_summary *summary, const char *option, const check_kernel_filter *filter)
{
    FOR_EACH(pattern, filter->patterns) {
        const check_kernel *kernel = summary->kernels;
        while (kernel && fnmatch(*pattern, kernel->header.kernel, 0) != 0)
            kernel = kernel->next;
        if (!kernel)
            add_warning(summary, pool_format("--%s %s matches nothing in this run", option, *pattern));
    }
}

void check_summary_finish(check_summary *summary)
{
    for (check_kernel **link = &summary->kernels; *link;) {
        if ((*link)->launches == 0 && (*link)->unchecked_launches == 0)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    for (check_kernel *kernel = summary->kernels; kernel; kernel = kernel->next)
        kernel->file = check_sources_get_kernel_file(summary->sources, kernel->header.file, kernel->header.kernel);
    warn_about_unmatched_patterns(summary, "kernel", &summary->selected_kernels);
    warn_about_unmatched_patterns(summary, "skip-kernel", &summary->skipped_kernels);
    FOR_EACH(entry, summary->suppressions.entries)
        if (!entry->is_matched)
            add_warning(summary, pool_format("%s: the suppression matches nothing in this run", entry->location));
    for (const check_allow_rule *rule = summary->allow_rules; rule->location; rule++)
        if (!rule->is_matched)
            add_warning(summary, pool_format("--allow-%s %s matches nothing in this run",
                                             rule->kind == SLM_FAULT_RACE ? "race" : "uninitialized", rule->location));
}

// Suppressions apply before diagnostics are merged, so that a suppressed diagnostic never absorbs another.
static void add_diagnostic(check_summary *summary, check_kernel *kernel, const finding_diagnostic *finding)
{
    const slm_fault *const fault = &finding->fault;
    const source_line line =
        check_sources_get_line(summary->sources, kernel->header.file, fault->side.file, fault->side.line);
    const bool has_entry = suppressions_match(&summary->suppressions, kernel->header.kernel, finding, line);
    const bool is_allowed = is_diagnostic_allowed(summary, kernel, fault) || has_entry || finding->is_suppressed;
    check_diagnostic **const link = find_diagnostic_link(&kernel->diagnostics, finding, is_allowed);
    // An entry for either line of a data race suppresses it; other kinds match only the line of `side`.
    const bool needs_entry =
        !*link || (fault->kind != SLM_FAULT_RACE && !is_same_location(&fault->side, &(*link)->finding.fault.side));
    if (needs_entry && !is_allowed && !is_notice(fault))
        suppressions_generate_entry(&summary->suppressions, kernel->header.kernel, fault, line);
    if (*link) {
        (*link)->launch_count++;
        return;
    }
    check_diagnostic *const added = pool_allocate(1, sizeof *added);
    *added = (check_diagnostic){.finding = *finding,
                                .build_options = pool_format("%s", (const char *)(finding + 1)),
                                .line = line,
                                .other_line.text = "",
                                .launch_count = 1,
                                .is_allowed = is_allowed};
    added->finding.fault.side.operation = added->finding.operation.text;
    added->finding.fault.other.operation = added->finding.other_operation.text;
    if (fault->other.line && !is_same_location(&fault->side, &fault->other))
        added->other_line =
            check_sources_get_line(summary->sources, kernel->header.file, fault->other.file, fault->other.line);
    for (check_kernel *other = summary->kernels; other && !added->is_duplicate; other = other->next)
        added->is_duplicate = *find_diagnostic_link(&other->diagnostics, finding, is_allowed) != nullptr;
    *link = added;
    if (!added->is_duplicate && !added->is_allowed)
        summary->on_diagnostic(kernel, added);
}

static int compare_profile_lines(const void *a, const void *b)
{
    const slm_profile_line *const x = a, *const y = b;
    const int file_order = strcmp(x->file, y->file);
    if (file_order != 0)
        return file_order;
    return x->line != y->line ? (x->line < y->line ? -1 : 1) : strcmp(x->operation, y->operation);
}

static void add_profile_line(check_kernel *kernel, slm_profile_line added, const finding_operation *operation)
{
    slm_profile *const profile = kernel->profile;
    added.operation = operation->text;
    slm_profile_line *const line =
        bsearch(&added, profile->lines, profile->line_count, sizeof added, compare_profile_lines);
    if (line) {
        line->access_bytes = size_max(line->access_bytes, added.access_bytes);
        slm_conflicts_add(&line->conflicts, &added.conflicts);
    } else if (profile->line_count < SLM_MAX_PROFILE_LINES) {
        added.operation = pool_format("%s", operation->text);
        profile->lines[profile->line_count++] = added;
        qsort(profile->lines, profile->line_count, sizeof added, compare_profile_lines);
    } else {
        profile->incomplete = true;
    }
}

static void add_profile(check_kernel *kernel, const finding_profile *finding, size_t line_count)
{
    if (!kernel->profile)
        kernel->profile = pool_allocate(1, sizeof *kernel->profile);
    slm_profile *const profile = kernel->profile;
    slm_conflicts_add(&profile->total, &finding->total);
    profile->slm_bytes = size_max(profile->slm_bytes, finding->slm_bytes);
    profile->groups += finding->groups;
    profile->incomplete |= finding->incomplete;
    for (size_t i = 0; i < line_count; i++)
        add_profile_line(kernel, finding->lines[i].line, &finding->lines[i].operation);
}

static void add_kernel_finding(check_summary *summary, const finding_header *header, const void *body, size_t bytes)
{
    check_kernel *const kernel = find_or_add_kernel(summary, header);
    const finding_profile *const profile = body;
    const size_t lines_offset = offsetof(finding_profile, lines);
    // A finding that was truncated by its process's termination is ignored, so its launch counts as unfinished.
    if (header->kind == FINDING_STARTED)
        kernel->launches++;
    else if (header->kind == FINDING_CANCELLED && kernel->launches > 0)
        kernel->launches--;
    else if (header->kind == FINDING_FILTERED)
        kernel->filtered_launches++;
    else if (header->kind == FINDING_UNCHECKED)
        add_unchecked_launch(kernel, body);
    else if (header->kind == FINDING_CHECKED && bytes == sizeof(finding_checked))
        add_checked_launch(kernel, body);
    else if (header->kind == FINDING_DIAGNOSTIC && bytes >= sizeof(finding_diagnostic))
        add_diagnostic(summary, kernel, body);
    else if (header->kind == FINDING_PROFILE && bytes >= lines_offset && bytes <= sizeof *profile)
        add_profile(kernel, profile, (bytes - lines_offset) / sizeof *profile->lines);
}

static void add_unreleased_buffers(check_summary *summary, const finding_buffers *buffers, size_t bytes)
{
    if (bytes != sizeof *buffers)
        return;
    summary->unreleased_buffers.count += buffers->count;
    summary->unreleased_buffers.bytes += buffers->bytes;
}

slm_status check_summary_add_finding(check_summary *summary, const char *finding, size_t bytes)
{
    const finding_header *const header = (const finding_header *)finding;
    if (bytes < sizeof *header)
        return SLM_OK;
    if (strncmp(header->version, SLM_VERSION, sizeof header->version) != 0)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the version of slm-layer.so differs from the command's (" SLM_VERSION "); reinstall slm");
    if (header->kind == FINDING_SOURCE)
        return check_sources_add(&summary->sources, header->file, finding + sizeof *header, summary->sources_directory);
    if (header->kind == FINDING_LOADED)
        summary->process_count++;
    else if (header->kind == FINDING_WARNING)
        add_warning(summary, finding + sizeof *header);
    else if (header->kind == FINDING_UNRELEASED)
        add_unreleased_buffers(summary, (const finding_buffers *)(header + 1), bytes - sizeof *header);
    else
        add_kernel_finding(summary, header, header + 1, bytes - sizeof *header);
    return SLM_OK;
}
