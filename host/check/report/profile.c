// Computes the bank conflicts of each source line from a checked kernel's access trace. The trace has no waves, so each
// work-item's n-th execution of a site since the last barrier is treated as part of one wave instruction.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "check/check.h"
#include "model/banks.h"

// Returns event->access without the work-item id. The result is equal for all work-items of a wave instruction.
static uint64_t get_instruction_key(const slm__event *event)
{
    return event->access & ~((uint64_t)(SLM__MAX_ITEMS - 1) << SLM__ITEM_SHIFT);
}

static int compare_keys(const uint64_t *a, const uint64_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

#define ITEM_KEY(e) ((uint64_t[]){(e)->group, get_instruction_key(e), SLM__GET_ITEM((e)->access), (e)->sequence_number})
#define SEQUENCE_KEY(e) \
    ((uint64_t[]){(e)->group, get_instruction_key(e), (e)->sequence_number, SLM__GET_ITEM((e)->access)})

static int compare_by_item(const void *a, const void *b)
{
    const slm__event *const x = a, *const y = b;
    return compare_keys(ITEM_KEY(x), ITEM_KEY(y), 4);
}

static int compare_by_sequence(const void *a, const void *b)
{
    const slm__event *const x = a, *const y = b;
    return compare_keys(SEQUENCE_KEY(x), SEQUENCE_KEY(y), 4);
}

// Returns the entry for `site` in profile->lines, which is sorted by source location, or NULL if the array is full.
static slm_profile_line *find_or_insert_line(slm_profile *profile, const slm__site *site, uint64_t access)
{
    slm_profile_line key = {.line = site->line, .operation = slm_get_operation_name(site, access)};
    snprintf(key.file, sizeof key.file, "%.*s", (int)sizeof site->file - 1, site->file);
    slm_profile_line *line = profile->lines, *const end = line + profile->line_count;
    for (; line < end; line++) {
        const int file_order = strcmp(line->file, key.file);
        if (file_order == 0 && line->line == key.line && strcmp(line->operation, key.operation) == 0)
            return line;
        if (file_order > 0 || (file_order == 0 && line->line > key.line))
            break;
    }
    if (profile->line_count == SLM_MAX_PROFILE_LINES)
        return nullptr;
    memmove(line + 1, line, (size_t)(end - line) * sizeof *line);
    profile->line_count++;
    *line = key;
    return line;
}

// An operation is split into accesses whose width is its guaranteed alignment.
static void count_wave_conflicts(const slm_banks *banks, const slm__event *first, const slm__event *end,
                                 slm_profile_line *line, slm_conflicts *sum)
{
    size_t bytes = 0;
    for (const slm__event *event = first; event < end; event++)
        bytes = size_max(bytes, event->bytes);
    uint32_t offsets[SLM_MAX_WAVE_LANES];
    slm_bank_access access = {offsets, banks->wave_lanes, .writes = slm_is_write_access(first->access)};
    for (size_t offset = 0; offset < bytes; offset += access.access_bytes) {
        access.access_bytes =
            size_round_down_pow2(size_min(size_min(first->alignment, SLM_MAX_ACCESS_BYTES), bytes - offset));
        memset(offsets, 0xFF, sizeof offsets);
        for (const slm__event *event = first; event < end; event++)
            if (offset < event->bytes)
                offsets[SLM__GET_ITEM(event->access) % banks->wave_lanes] = event->offset + (uint32_t)offset;
        slm_count_bank_conflicts(banks, &access, SLM_PLAIN, SIZE_MAX, sum);
        line->access_bytes = size_max(line->access_bytes, access.access_bytes);
    }
}

void slm_accumulate_profile(const slm_banks *banks, const slm__launch_state *state, const slm__site *sites,
                            slm__event *events, slm_profile *profile)
{
    const size_t count = size_min(state->event_count, state->event_capacity);
    profile->groups += state->traced_groups;
    profile->incomplete |= state->event_count > count;
    if (count == 0)
        return;
    qsort(events, count, sizeof *events, compare_by_item);
    for (size_t i = 0; i < count; i++) {
        events[i].sequence_number = i > 0 && compare_keys(ITEM_KEY(&events[i]), ITEM_KEY(&events[i - 1]), 3) == 0
                                        ? events[i - 1].sequence_number + 1
                                        : 0;
        profile->slm_bytes = size_max(profile->slm_bytes, (size_t)events[i].offset + events[i].bytes);
    }
    qsort(events, count, sizeof *events, compare_by_sequence);

    for (const slm__event *first = events, *end = events; first < events + count; first = end) {
        while (end < events + count && compare_keys(SEQUENCE_KEY(first), SEQUENCE_KEY(end), 3) == 0 &&
               SLM__GET_ITEM(first->access) / banks->wave_lanes == SLM__GET_ITEM(end->access) / banks->wave_lanes)
            end++;
        slm_profile_line unlisted = {},
                         *line = find_or_insert_line(profile, &sites[SLM__GET_SITE(first->access)], first->access);
        profile->incomplete |= !line;
        line = line ? line : &unlisted;
        slm_conflicts wave = {};
        count_wave_conflicts(banks, first, end, line, &wave);
        slm_conflicts_add(&line->conflicts, &wave);
        slm_conflicts_add(&profile->total, &wave);
    }
}
