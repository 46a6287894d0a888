// Converts a checked kernel's diagnostic record into an slm_fault and its message.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "check/check.h"
#include "check/compile/instrumented_source.h"

static_assert((int)SLM_FAULT_UNWRITTEN_BUFFER == SLM__UNINITIALIZED_BUFFER,
              "the host and device diagnostic kinds must be equal");
static_assert(COUNT_OF((slm_fault_details){}.calls) == SLM__NAMED_CALLS, "the host must hold all named calls");

const char *slm_get_operation_name(const slm__site *site, uint64_t access)
{
    static const char *const names[][2] = {
        [SLM__FAMILY_SCALAR] = {"scalar load", "scalar store"},
        [SLM__FAMILY_BLOCK] = {"block load", "block store"},
        [SLM__FAMILY_LANES] = {"gather", "scatter"},
        [SLM__FAMILY_ATOMIC] = {"atomic load", "atomic update"},
        [SLM__FAMILY_COPY] = {"copy", "copy"},
        [SLM__FAMILY_GROUP] = {"group operation", "group operation"},
        [SLM__FAMILY_SUBGROUP] = {"sub-group operation", "sub-group operation"},
        [SLM__FAMILY_BARRIER] = {"barrier", "barrier"},
        [SLM__FAMILY_RAW] = {"load", "store"},
        [SLM__FAMILY_VLOAD] = {"vload", "vstore"},
        [SLM__FAMILY_BUILTIN_ATOMIC] = {"atomic load", "atomic update"},
        [SLM__FAMILY_ASYNC_COPY] = {"async copy", "async copy"},
    };
    // An async copy operation with access kind 0, neither a read nor a write, is a wait.
    if (site->line && site->family == SLM__FAMILY_ASYNC_COPY && SLM__GET_KIND(access) == 0)
        return "wait for a copy";
    return site->line ? names[site->family % COUNT_OF(names)][slm_is_write_access(access)] : "end";
}

static void unravel_index(size_t number, const uint32_t sizes[3], size_t coordinates[3])
{
    for (size_t d = 0; d < 3; number /= sizes[d], d++)
        coordinates[d] = number % sizes[d];
}

static void copy_file_name(char *out, const slm__site *site)
{
    snprintf(out, sizeof site->file, "%.*s", (int)sizeof site->file - 1, site->file);
}

#define APPEND(fault, ...) \
    snprintf((fault)->text + strlen((fault)->text), sizeof(fault)->text - strlen((fault)->text), __VA_ARGS__)

static bool has_lanes(const slm__site *site)
{
    return site->family < SLM__FAMILY_RAW;
}

static slm_fault_side decode_access(const slm_launch_records *records, uint64_t access, bool is_barrier)
{
    const slm__site *const site = &records->sites[SLM__GET_SITE(access)];
    slm_fault_side side = {.line = site->line,
                           .operation = slm_get_operation_name(site, access),
                           .writes = slm_is_write_access(access),
                           .lane =
                               has_lanes(site) && SLM__GET_KIND(access) != SLM__VALUE_WRITE ? SLM__GET_LANE(access) : 0,
                           .barriers = is_barrier ? SLM__GET_EPOCH(access) : 0};
    copy_file_name(side.file, site);
    unravel_index(SLM__GET_ITEM(access), records->state->group_size, side.item);
    return side;
}

typedef struct {
    char text[40];
} id_text;

static id_text format_id(const slm__launch_state *state, const size_t id[3])
{
    id_text out;
    if (state->dimensions == 1)
        snprintf(out.text, sizeof out.text, "%zu", id[0]);
    else if (state->dimensions == 2)
        snprintf(out.text, sizeof out.text, "(%zu, %zu)", id[0], id[1]);
    else
        snprintf(out.text, sizeof out.text, "(%zu, %zu, %zu)", id[0], id[1], id[2]);
    return out;
}

// For two work-items that reached one barrier through different calls, records the outermost call sites that differ.
static void record_divergent_calls(const slm__site *sites, const slm__diagnostic *record, slm_fault *fault)
{
    for (int depth = 0; depth < SLM__NAMED_CALLS; depth++) {
        const uint32_t one = SLM__GET_CALL_SITE(record->calls, depth),
                       other = SLM__GET_CALL_SITE(record->other_calls, depth);
        if (one == other || !one || !other)
            continue;
        fault->side.call_line = sites[one].line;
        fault->other.call_line = sites[other].line;
        copy_file_name(fault->side.call_file, &sites[one]);
        copy_file_name(fault->other.call_file, &sites[other]);
        return;
    }
}

static void format_barrier_error(const slm_launch_records *records, const slm__diagnostic *record, slm_fault *fault)
{
    const slm__launch_state *const state = records->state;
    const slm_fault_side *const side = &fault->side, *const other = &fault->other;
    const bool same_site = SLM__GET_SITE(record->access) == SLM__GET_SITE(record->other);
    if (same_site)
        record_divergent_calls(records->sites, record, fault);
    const unsigned family = records->sites[SLM__GET_SITE(record->access)].family;
    APPEND(fault,
           "%s:%zu: divergent %s: group %s: work-item %s reached %zu barrier(s), the last one here; work-item "
           "%s reached %zu",
           side->file, side->line,
           family == SLM__FAMILY_ASYNC_COPY ? "wait_group_events"
           : family == SLM__FAMILY_SUBGROUP ? "sub-group operation"
                                            : "barrier",
           format_id(state, fault->group).text, format_id(state, side->item).text, side->barriers,
           format_id(state, other->item).text, other->barriers);
    if (other->line)
        APPEND(fault, ", the last at %s:%zu", other->file, other->line);
    if (side->call_line)
        APPEND(fault, "; they came by different calls, at %s:%zu and at %s:%zu", side->call_file, side->call_line,
               other->call_file, other->call_line);
    else if (same_site && record->calls != record->other_calls)
        APPEND(fault, "; they reached it in different iterations of a loop, or by different calls");
}

static void format_copy_error(const slm_launch_records *records, const slm__diagnostic *record, slm_fault *fault)
{
    const slm_fault_side *const side = &fault->side, *const other = &fault->other;
    const id_text group = format_id(records->state, fault->group), item = format_id(records->state, side->item),
                  other_item = format_id(records->state, other->item);
    APPEND(fault, "%s:%zu: ", side->file, side->line);
    if (record->detail == SLM__NEVER_AWAITED)
        APPEND(fault,
               "unfinished async copy: group %s, work-item %s leaves the kernel with no wait_group_events for it",
               group.text, item.text);
    else if (record->detail == SLM__NO_SUCH_EVENT)
        APPEND(fault,
               "invalid event: group %s, work-item %s passes an event that no copy returned, or that it has already "
               "waited for",
               group.text, item.text);
    else if (record->detail == SLM__UNEQUAL_WAITS)
        APPEND(fault, "divergent wait_group_events: group %s: work-items %s and %s wait for different events",
               group.text, item.text, other_item.text);
    else
        APPEND(fault,
               "divergent async copy: group %s: work-item %s issues the copy, but work-item %s issues no copy with the "
               "same arguments before the wait at %s:%zu",
               group.text, item.text, other_item.text, other->file, other->line);
}

static void append_lane(const slm__site *site, const slm_fault_side *side, slm_fault *fault)
{
    if (has_lanes(site) && !fault->in_buffer)
        APPEND(fault, ", lane %zu", side->lane);
}

static void append_conflicting_access(const slm_launch_records *records, const slm__diagnostic *record,
                                      const slm_fault_details *details, slm_fault *fault)
{
    const slm_fault_side *const other = &fault->other;
    const slm__site *const site = &records->sites[SLM__GET_SITE(record->other)];
    if (memcmp(details->other_group, fault->group, sizeof fault->group) != 0) {
        APPEND(fault, "; nothing orders it with %s:%zu: %s by group %s, work-item %s%s", other->file, other->line,
               other->operation, format_id(records->state, details->other_group).text,
               format_id(records->state, other->item).text,
               fault->kind == SLM_FAULT_SAME_VALUE ? ", which writes the same value" : "");
        return;
    }
    if (site->family == SLM__FAMILY_ASYNC_COPY) {
        APPEND(fault, "; no wait_group_events separates it from %s:%zu: %s", other->file, other->line,
               other->operation);
        return;
    }
    APPEND(fault, "; no barrier separates it from %s:%zu: %s by work-item %s", other->file, other->line,
           other->operation, format_id(records->state, other->item).text);
    append_lane(site, other, fault);
    if (fault->kind == SLM_FAULT_SAME_VALUE)
        APPEND(fault, ", which writes the same value");
    if (!record->detail)
        return;
    const slm__site *const unfenced = &records->sites[record->detail % SLM__MAX_SITES];
    char file[sizeof unfenced->file];
    copy_file_name(file, unfenced);
    APPEND(fault,
           unfenced->family == SLM__FAMILY_ASYNC_COPY ? "; the wait at %s:%" PRIu32 " orders only its copies"
           : unfenced->family == SLM__FAMILY_SUBGROUP ? "; the sub-group operation at %s:%" PRIu32 " is no barrier"
           : fault->in_buffer
               ? "; the barrier at %s:%" PRIu32 " orders no global memory, since it lacks CLK_GLOBAL_MEM_FENCE"
               : "; the barrier at %s:%" PRIu32 " orders no local memory, since it lacks CLK_LOCAL_MEM_FENCE",
           file, unfenced->line);
}

bool slm_has_bounds_flag(const slm__diagnostic *record, uint32_t flags)
{
    return record->kind == SLM__OUT_OF_BOUNDS && record->detail & flags;
}

static void append_position(const slm__diagnostic *record, slm_fault *fault)
{
    static const char *const axes[][2] = {{"x", "width"}, {"y", "height"}, {"z", "depth"}, {"layer", "array size"}};
    if (slm_has_bounds_flag(record, SLM__BOUNDS_OF_IMAGE)) {
        const char *const *const axis = axes[record->detail % COUNT_OF(axes)];
        APPEND(fault, ", at %s = %" PRId64 " of the image '%s' (%s %zu)", axis[0], fault->offset, fault->variable,
               axis[1], fault->region_bytes);
        return;
    }
    APPEND(fault, ", at offset %" PRId64 " of ", fault->offset);
    const bool is_row = slm_has_bounds_flag(record, SLM__BOUNDS_OF_ROW);
    if (*fault->variable)
        APPEND(fault, "%s%s'%s' (%zu bytes%s)", is_row ? "a row of " : "", fault->in_buffer ? "the buffer " : "",
               fault->variable, fault->region_bytes, is_row ? " a row" : "");
    else
        APPEND(fault, "a %s of %zu bytes",
               is_row             ? "row"
               : fault->in_buffer ? "buffer"
                                  : "region",
               fault->region_bytes);
}

static void format_access_error(const slm_launch_records *records, const slm__diagnostic *record,
                                const slm_fault_details *details, slm_fault *fault)
{
    const slm_fault_side *const side = &fault->side;
    const char *const title = fault->kind == SLM_FAULT_OUTSIDE            ? "out of bounds"
                              : fault->kind == SLM_FAULT_MISALIGNED       ? "misaligned access"
                              : fault->kind == SLM_FAULT_UNWRITTEN        ? "uninitialized read"
                              : fault->kind == SLM_FAULT_SAME_VALUE       ? "notice: same-value writes"
                              : fault->kind == SLM_FAULT_ACCESS_FLAGS     ? "access violation"
                              : fault->kind == SLM_FAULT_UNWRITTEN_BUFFER ? "notice: uninitialized read"
                              : !fault->other.writes                      ? "read-write race"
                              : side->writes                              ? "write-write race"
                                                                          : "write-read race";
    APPEND(fault, "%s:%zu: %s: %s by group %s, work-item %s", side->file, side->line, title, side->operation,
           format_id(records->state, fault->group).text, format_id(records->state, side->item).text);
    append_lane(&records->sites[SLM__GET_SITE(record->access)], side, fault);
    append_position(record, fault);
    if (fault->kind == SLM_FAULT_MISALIGNED)
        APPEND(fault, "; the address must be a multiple of %" PRIu32, record->detail);
    else if (fault->kind == SLM_FAULT_UNWRITTEN || fault->kind == SLM_FAULT_UNWRITTEN_BUFFER)
        APPEND(fault, "; nothing wrote that byte");
    else if (fault->kind == SLM_FAULT_ACCESS_FLAGS)
        APPEND(fault, "; the buffer is %s", record->detail & SLM__READ_ONLY ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
    else if (fault->kind != SLM_FAULT_OUTSIDE)
        append_conflicting_access(records, record, details, fault);
    for (size_t depth = details->call_count; depth-- > 0;)
        APPEND(fault, "%s called from %s:%zu", depth + 1 == details->call_count ? "; in a function" : ",",
               details->calls[depth].file, details->calls[depth].line);
}

static void decode_call_chain(const slm__site *sites, uint64_t calls, slm_fault_details *details)
{
    for (int depth = 0; depth < SLM__NAMED_CALLS && SLM__GET_CALL_SITE(calls, depth); depth++) {
        const slm__site *const site = &sites[SLM__GET_CALL_SITE(calls, depth)];
        copy_file_name(details->calls[depth].file, site);
        details->calls[depth].line = site->line;
        details->call_count++;
    }
}

const char *slm_strip_storage_prefix(const char *name)
{
    static const char prefix[] = "slm__storage_";
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

void slm_format_diagnostic(const slm_launch_records *records, const slm__diagnostic *record, slm_fault *fault,
                           slm_fault_details *details)
{
    const slm_rewritten_program *const rewritten = records->kernel->rewritten;
    const bool is_barrier = record->kind == SLM__DIVERGENT_BARRIER;
    *fault = (slm_fault){.kind = (slm_fault_kind)record->kind,
                         .offset = (int64_t)record->offset,
                         .region_bytes = record->region_bytes,
                         .in_buffer = record->in_buffer,
                         .side = decode_access(records, record->access, is_barrier),
                         .other.operation = ""};
    if (rewritten && record->name < rewritten->name_count)
        snprintf(fault->variable, sizeof fault->variable, "%s",
                 slm_strip_storage_prefix(rewritten->names[record->name]));
    if (slm_has_bounds_flag(record, SLM__BOUNDS_OF_PRIVATE))
        fault->side.operation = fault->side.writes ? "private store" : "private load";
    if (slm_has_bounds_flag(record, SLM__BOUNDS_OF_IMAGE))
        fault->side.operation = fault->side.writes ? "image write" : "image read";
    unravel_index(record->group, records->state->groups, fault->group);
    *details = (slm_fault_details){};
    unravel_index(record->in_buffer && record->other ? record->other_group : record->group, records->state->groups,
                  details->other_group);
    if (is_barrier || record->other)
        fault->other = decode_access(records, record->other, is_barrier);
    // An async copy belongs to the entire work-group, so its record stores an event instead of a work-item id.
    if (record->kind == SLM__RACE && records->sites[SLM__GET_SITE(record->other)].family == SLM__FAMILY_ASYNC_COPY)
        memset(fault->other.item, 0, sizeof fault->other.item);
    if (is_barrier || record->kind == SLM__BAD_COPY) {
        (is_barrier ? format_barrier_error : format_copy_error)(records, record, fault);
        return;
    }
    decode_call_chain(records->sites, record->calls, details);
    memcpy(fault->side.call_file, details->calls[0].file, sizeof fault->side.call_file);
    fault->side.call_line = details->calls[0].line;
    format_access_error(records, record, details, fault);
}
