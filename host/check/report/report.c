// Filters, orders and reports the diagnostics of a checked launch.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "check/check.h"
#include "check/compile/instrumented_source.h"
#include "check/report/suppressions.h"
#include "runtime/context.h"

// The report order of the diagnostic kinds: likely causes precede their effects, and notices are last.
static const uint32_t kinds_in_order[] = {SLM__OUT_OF_BOUNDS,     SLM__MISALIGNED, SLM__ACCESS_FLAGS,
                                          SLM__BAD_COPY,          SLM__RACE,       SLM__UNINITIALIZED,
                                          SLM__DIVERGENT_BARRIER, SLM__SAME_VALUE, SLM__UNINITIALIZED_BUFFER};

static bool is_same_byte(const slm__diagnostic *a, const slm__diagnostic *b)
{
    return a->group == b->group && SLM__GET_EPOCH(a->access) == SLM__GET_EPOCH(b->access) && a->name == b->name &&
           a->offset == b->offset;
}

// Returns whether `diagnostic` is a consequence of `cause`, and should be omitted. That applies to:
// - any diagnostic after a divergent barrier (an earlier one may be the cause of the divergence);
// - an uninitialized read that also races, since it may merely precede the write. If the race is suppressed, this must
//   hold for every uninitialized byte that the site read;
// - same-value writes at a site that also has a data race;
// - a race that was already reported with its two accesses swapped.
static bool is_caused_by(const slm__diagnostic *diagnostic, const slm__diagnostic *cause,
                         const uint32_t *uninitialized_counts)
{
    const uint32_t site = SLM__GET_SITE(diagnostic->access), other = SLM__GET_SITE(cause->other);
    if (cause->kind == SLM__DIVERGENT_BARRIER)
        return cause < diagnostic;
    if (cause->kind == SLM__SUPPRESSED_UNINITIALIZED && diagnostic->kind == SLM__UNINITIALIZED)
        return uninitialized_counts && uninitialized_counts[site] == 0 &&
               (site == SLM__GET_SITE(cause->access) || is_same_byte(diagnostic, cause));
    if (cause->kind == SLM__RACE &&
        (diagnostic->kind == SLM__UNINITIALIZED || diagnostic->kind == SLM__UNINITIALIZED_BUFFER ||
         diagnostic->kind == SLM__SAME_VALUE))
        return site == other || site == SLM__GET_SITE(cause->access);
    return (diagnostic->kind == SLM__RACE || diagnostic->kind == SLM__SAME_VALUE) && cause->kind == diagnostic->kind &&
           cause < diagnostic && site == other && SLM__GET_SITE(diagnostic->other) == SLM__GET_SITE(cause->access) &&
           site != SLM__GET_SITE(cause->access);
}

static bool is_same_location(const slm__site *sites, uint64_t a, uint64_t b)
{
    const slm__site *const one = &sites[SLM__GET_SITE(a)], *const other = &sites[SLM__GET_SITE(b)];
    return one->line == other->line && one->family == other->family &&
           slm_is_write_access(a) == slm_is_write_access(b) && strncmp(one->file, other->file, sizeof one->file) == 0;
}

// One source line may have several sites, as when a macro unrolls a loop.
static bool is_same_record(const slm__site *sites, const slm__diagnostic *diagnostic, const slm__diagnostic *previous)
{
    return diagnostic->name == previous->name && diagnostic->region_bytes == previous->region_bytes &&
           diagnostic->detail == previous->detail &&
           (diagnostic->kind == SLM__DIVERGENT_BARRIER || diagnostic->calls == previous->calls) &&
           is_same_location(sites, diagnostic->access, previous->access) &&
           is_same_location(sites, diagnostic->other, previous->other);
}

static slm_status check_limits(const slm_kernel *kernel, const slm__diagnostic *diagnostics, size_t count)
{
    static const char *const causes[] = {
        "the driver allocates its regions too far apart in local memory",
        "a work-group executes more than 8 million barriers",
        "it calls a built-in function that checked mode cannot follow on PoCL",
    };
    bool has_error = false;
    for (const slm__diagnostic *record = diagnostics; record < diagnostics + count; record++) {
        if (record->kind == SLM__TOO_DEEP)
            return slm_fail(SLM_ERR_LIMIT,
                            "kernel '%s' cannot be checked: a work-item needs %" PRIu64
                            " bytes of private memory, and the limit in checked mode is %d",
                            kernel->name, record->offset, SLM__MAX_FRAME_BYTES);
        // An earlier error may be the reason that a loop exceeded the barrier limit.
        has_error |= record->kind < SLM__SAME_VALUE;
        if (record->kind >= SLM__TOO_WIDE && (record->kind != SLM__TOO_LONG || !has_error))
            return slm_fail(SLM_ERR_LIMIT, "kernel '%s' cannot be checked: %s", kernel->name,
                            causes[(record->kind - SLM__TOO_WIDE) % COUNT_OF(causes)]);
    }
    return SLM_OK;
}

static bool is_intended_race(const slm_kernel *kernel, const slm__diagnostic *record)
{
    return kernel->allows_write_races && record->kind == SLM__RACE && record->in_buffer &&
           slm_is_write_access(record->access) && slm_is_write_access(record->other);
}

// The distinct diagnostics of one kind.
typedef struct {
    const slm__diagnostic **diagnostics;
    size_t count, reported_count;
} diagnostic_group;

// `distinct` must have capacity for a pointer to each diagnostic of `kind`.
static diagnostic_group collect_diagnostics(const slm_launch_records *records, uint32_t kind,
                                            const slm__diagnostic **distinct)
{
    const slm__diagnostic *const first = records->diagnostics, *const end = first + records->state->diagnostic_count;
    diagnostic_group group = {.diagnostics = distinct};
    for (const slm__diagnostic *record = first; record < end; record++) {
        bool is_new = record->kind == kind && !is_intended_race(records->kernel, record);
        for (size_t i = 0; i < group.count && is_new; i++)
            is_new = !is_same_record(records->sites, record, group.diagnostics[i]);
        for (const slm__diagnostic *cause = first; cause < end && is_new; cause++)
            is_new = !is_caused_by(record, cause, records->uninitialized_counts) ||
                     slm_may_suppress_kind(records->kernel, cause->kind);
        if (is_new)
            group.diagnostics[group.count++] = record;
    }
    return group;
}

enum { KIND_COUNT = COUNT_OF(kinds_in_order), NOTICE_INDEX = KIND_COUNT - 2 };

// Assigns the report's slots round-robin to the error kinds, so that each kind is represented. Notices fill the
// remaining slots. Returns the number of omitted errors.
static size_t assign_report_slots(diagnostic_group groups[KIND_COUNT])
{
    size_t free_slots = SLM_MAX_FAULTS, omitted_count = 0;
    for (size_t rank = 0; rank < SLM_MAX_FAULTS; rank++) {
        for (diagnostic_group *group = groups; group < groups + NOTICE_INDEX && free_slots > 0; group++) {
            free_slots -= rank < group->count;
            group->reported_count += rank < group->count;
        }
    }
    for (diagnostic_group *group = groups + NOTICE_INDEX; group < groups + KIND_COUNT; group++)
        free_slots -= group->reported_count = size_min(group->count, free_slots);
    for (const diagnostic_group *group = groups; group < groups + NOTICE_INDEX; group++)
        omitted_count += group->count - group->reported_count;
    return omitted_count;
}

// Returns the name of the memory in which the errors occurred, or NULL if there are only notices.
static const char *get_affected_memory(const diagnostic_group groups[KIND_COUNT])
{
    bool in_slm = false, in_buffers = false, in_other = false;
    for (const diagnostic_group *group = groups; group < groups + NOTICE_INDEX; group++)
        for (size_t i = 0; i < group->reported_count; i++)
            *(slm_has_bounds_flag(group->diagnostics[i], SLM__BOUNDS_OF_PRIVATE | SLM__BOUNDS_OF_IMAGE) ? &in_other
              : group->diagnostics[i]->in_buffer ? &in_buffers
                                                 : &in_slm) = true;
    if (in_other)
        return "memory";
    return in_slm && in_buffers ? "SLM and buffers" : in_buffers ? "buffers" : in_slm ? "SLM" : nullptr;
}

static void send_diagnostics(const slm_launch_records *records, diagnostic_group group)
{
    const slm_check_listener *const listener = &records->kernel->context->listener;
    for (size_t i = 0; i < group.count && listener->receive_diagnostic; i++) {
        slm__diagnostic record = *group.diagnostics[i];
        const bool is_suppressed = record.kind == SLM__SUPPRESSED_RACE;
        if (is_suppressed)
            record.kind = SLM__RACE;
        slm_fault fault;
        slm_fault_details details;
        slm_format_diagnostic(records, &record, &fault, &details);
        listener->receive_diagnostic(listener->data, &fault, &details, is_suppressed);
    }
}

static slm_status fill_report(const slm_launch_records *records, diagnostic_group groups[KIND_COUNT],
                              slm_report *report)
{
    const size_t omitted_count = assign_report_slots(groups);
    const char *const memory_name = get_affected_memory(groups);
    if (memory_name)
        slm_set_error("kernel '%s' has faults in its use of %s:", records->kernel->name, memory_name);
    for (const diagnostic_group *group = groups; group < groups + KIND_COUNT; group++) {
        for (size_t i = 0; i < group->reported_count; i++) {
            slm_fault fault;
            slm_format_diagnostic(records, group->diagnostics[i], &fault, &(slm_fault_details){});
            if (memory_name)
                slm_set_error("%s\n%s", slm_last_error(), fault.text);
            if (report)
                report->faults[report->count++] = fault;
        }
    }
    // Truncate the list, so that the count of omitted errors fits in the error message buffer.
    enum { MAX_LIST_BYTES = 8000 };
    if (omitted_count > 0)
        slm_set_error("%.*s\nand %zu more", MAX_LIST_BYTES, slm_last_error(), omitted_count);
    return memory_name ? SLM_ERR_FAULT : SLM_OK;
}

slm_status slm_build_report(const slm_launch_records *records, slm_report *report)
{
    const size_t count = records->state->diagnostic_count;
    SLM_TRY(check_limits(records->kernel, records->diagnostics, count));
    const slm__diagnostic **const distinct = calloc(count, sizeof(slm__diagnostic *)), **next = distinct;
    if (!distinct)
        return slm_fail_out_of_memory("a report");
    diagnostic_group groups[KIND_COUNT];
    for (size_t i = 0; i < KIND_COUNT; i++) {
        groups[i] = collect_diagnostics(records, kinds_in_order[i], next);
        next += groups[i].count;
        send_diagnostics(records, groups[i]);
    }
    send_diagnostics(records, collect_diagnostics(records, SLM__SUPPRESSED_RACE, next));
    const slm_status status = fill_report(records, groups, report);
    free(distinct);
    return status;
}

void slm_send_warnings(const slm_kernel *kernel, const slm__launch_state *state)
{
    const slm_check_listener *const listener = &kernel->context->listener;
    if (!listener->receive_warning)
        return;
    for (size_t i = 0; kernel->rewritten && i < kernel->rewritten->unmatched_comment_count; i++)
        listener->receive_warning(listener->data, kernel->rewritten->unmatched_comments[i]);
    if (state->is_aborted) {
        char message[1024];
        snprintf(message, sizeof message,
                 "a launch of kernel '%s' was aborted, since a loop did not terminate after an error; its results and "
                 "its diagnostics are incomplete",
                 kernel->name);
        listener->receive_warning(listener->data, message);
    }
}
