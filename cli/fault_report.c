#include "cli/fault_report.h"

#include <string.h>

#include "base/sizes.h"
#include "model/banks.h"
#include "results/pool.h"

// The error classes that a run may not look for. A class without a `check` is never looked for.
static const struct error_class {
    slm_optional_check check;
    const char *name, *description;
} error_classes[] = {
    {SLM_CHECK_GLOBAL_RACES, "global_races", "data races on global memory"},
    {SLM_CHECK_GLOBAL_UNINITIALIZED, "global_uninitialized", "uninitialized global memory"},
    {0, "private_uninitialized", "uninitialized private memory"},
    {0, "image_contents", "data races and uninitialized reads in images"},
    {SLM_CHECK_ACCESS_FLAGS, "access_flags", "violations of a buffer's access flags"},
};

static bool is_excluded(const struct error_class *entry, unsigned disabled_checks)
{
    return !entry->check || entry->check & disabled_checks;
}

const char *format_excluded_checks(unsigned disabled_checks)
{
    const char *text = nullptr;
    for (size_t i = 0; i < COUNT_OF(error_classes); i++)
        if (is_excluded(&error_classes[i], disabled_checks))
            text =
                pool_format("%s%s %s", text ? text : "not looked for", text ? "," : ":", error_classes[i].description);
    return text;
}

unsigned find_optional_check(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(error_classes); i++)
        if (strcmp(name, error_classes[i].name) == 0)
            return error_classes[i].check;
    return 0;
}

static json_t *serialize_id(const size_t id[3])
{
    return json_pack("[I, I, I]", (json_int_t)id[0], (json_int_t)id[1], (json_int_t)id[2]);
}

static json_t *serialize_call(const char *file, size_t line)
{
    return json_pack("{s:o, s:I}", "file", cli_make_json_string(file), "line", (json_int_t)line);
}

static json_t *serialize_access(const slm_fault_side *access)
{
    json_t *const call = access->call_line ? serialize_call(access->call_file, access->call_line) : nullptr;
    return json_pack("{s:o, s:I, s:s, s:b, s:o, s:I, s:o*}", "file", cli_make_json_string(access->file), "line",
                     (json_int_t)access->line, "operation", access->operation, "writes", access->writes, "item",
                     serialize_id(access->item), "lane", (json_int_t)access->lane, "call", call);
}

static const char *get_memory_name(const slm_fault *fault)
{
    return strstr(fault->side.operation, "private") ? "private"
           : strstr(fault->side.operation, "image") ? "image"
           : fault->in_buffer                       ? "buffer"
                                                    : "local";
}

const char *get_fault_kind_name(size_t kind)
{
    static const char *const kinds[] = {"outside", "misaligned", "race",         "unwritten",       "barrier",
                                        "copy",    "same_value", "access_flags", "unwritten_buffer"};
    return kind < COUNT_OF(kinds) ? kinds[kind] : nullptr;
}

json_t *serialize_diagnostic(const slm_fault *fault)
{
    json_t *const object = serialize_access(&fault->side);
    const bool has_other_access =
        fault->kind == SLM_FAULT_RACE || fault->kind == SLM_FAULT_BARRIER || fault->kind == SLM_FAULT_SAME_VALUE;
    json_object_update_new(
        object, json_pack("{s:s, s:o, s:I, s:I, s:o*, s:s, s:o*, s:o}", "kind", get_fault_kind_name(fault->kind),
                          "group", serialize_id(fault->group), "offset", (json_int_t)fault->offset, "region_bytes",
                          (json_int_t)fault->region_bytes, "variable",
                          *fault->variable ? cli_make_json_string(fault->variable) : nullptr, "memory",
                          get_memory_name(fault), "other", has_other_access ? serialize_access(&fault->other) : nullptr,
                          "text", cli_make_json_string(fault->text)));
    return object;
}

void add_diagnostic_details(json_t *object, const slm_fault_details *details)
{
    json_t *const calls = json_array(), *const other = json_object_get(object, "other");
    for (size_t i = 0; i < details->call_count; i++)
        json_array_append_new(calls, serialize_call(details->calls[i].file, details->calls[i].line));
    json_object_set_new(object, "calls", calls);
    if (other)
        json_object_set_new(other, "group", serialize_id(details->other_group));
}

json_t *serialize_coverage(const slm_coverage *coverage, unsigned disabled_checks)
{
    // `names` is indexed by the bit position of each slm_unseen flag.
    static const char *const names[] = {"variables", "arguments", "pointers",    "barriers",
                                        "calls",     "buffers",   "global_races"};
    json_t *const unchecked = json_array();
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (coverage->unseen >> bit & 1)
            json_array_append_new(unchecked, json_string(names[bit]));
    json_t *const excluded = json_array();
    for (size_t i = 0; i < COUNT_OF(error_classes); i++)
        if (is_excluded(&error_classes[i], disabled_checks))
            json_array_append_new(excluded, json_string(error_classes[i].name));
    return json_pack("{s:b, s:o, s:o, s:o}", "complete", coverage->unseen == 0, "unseen", unchecked, "not_looked_for",
                     excluded, "text", cli_make_json_string(coverage->text));
}

json_t *serialize_profile(const slm_profile *profile, const char *target)
{
    json_t *const lines = json_array();
    for (const slm_profile_line *line = profile->lines; line < profile->lines + profile->line_count; line++)
        json_array_append_new(
            lines, cli_add_conflict_fields(json_pack("{s:o, s:I, s:s, s:I}", "file", cli_make_json_string(line->file),
                                                     "line", (json_int_t)line->line, "operation", line->operation,
                                                     "access_bytes", (json_int_t)line->access_bytes),
                                           &line->conflicts));
    return cli_add_conflict_fields(json_pack("{s:o, s:I, s:I, s:b, s:o}", "target", cli_make_json_string(target),
                                             "slm_bytes", (json_int_t)profile->slm_bytes, "groups",
                                             (json_int_t)profile->groups, "incomplete", profile->incomplete, "lines",
                                             lines),
                                   &profile->total);
}

void profile_print(FILE *out, const slm_profile *profile, const char *target)
{
    fprintf(out, "Bank conflicts on %s, in the first %zu work-group(s):\n%7s%8s%10s%7s  %s\n", target, profile->groups,
            "degree", "average", "conflicts", "bytes", "location");
    for (const slm_profile_line *line = profile->lines; line < profile->lines + profile->line_count; line++)
        fprintf(out, "%7zu%8.2f%10zu%7zu  %s:%zu: %s\n", line->conflicts.degree,
                slm_get_mean_conflict_degree(&line->conflicts), line->conflicts.conflicts, line->access_bytes,
                line->file, line->line, line->operation);
    if (profile->line_count == 0)
        fputs("No access to local memory was recorded.\n", out);
    else
        fprintf(out, "%7zu%8.2f%10zu%7s  in total; the highest byte used is %zu\n", profile->total.degree,
                slm_get_mean_conflict_degree(&profile->total), profile->total.conflicts, "", profile->slm_bytes - 1);
    if (profile->incomplete)
        fputs("The trace buffer filled before these work-groups finished, so the counts are lower bounds.\n", out);
}
