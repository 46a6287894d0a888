#include "plan/pattern/pattern_operand.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/sizes.h"

bool slm_operand_is_consecutive(const slm_pattern *operand, size_t length)
{
    for (size_t j = 0; operand->offsets && j < length; j++)
        if (operand->offsets[j] != j)
            return false;
    return true;
}

size_t slm_operand_get_max_offset(const slm_pattern *operand, size_t length)
{
    size_t max_offset = get_operand_offset(operand, length - 1);
    for (size_t j = 0; operand->offsets && j < length; j++)
        max_offset = size_max(max_offset, operand->offsets[j]);
    return max_offset;
}

slm_extent slm_operand_get_extent(const slm_pattern *operand, size_t length, size_t elem_bytes)
{
    const size_t delta = get_operand_delta(operand, length);
    return (slm_extent){.step_bytes = delta * elem_bytes,
                        .span_bytes = (slm_operand_get_max_offset(operand, length) + 1) * elem_bytes,
                        .wrap = operand->wrap,
                        .has_gaps = delta != length || !slm_operand_is_consecutive(operand, length)};
}

size_t slm_operand_get_slm_bytes(const slm_pattern *operand, const slm_extent *extent)
{
    size_t bytes = 0;
    return !operand->in_slm || slm_extent_get_bytes(extent, operand->wrap, &bytes) ? bytes : SIZE_MAX;
}

slm_status slm_operand_has_duplicates(const slm_pattern *operand, size_t length, size_t period, bool *found)
{
    *found = period != 0 && period < length;
    if (*found || slm_operand_is_consecutive(operand, length))
        return SLM_OK;
    // An open-addressing hash set with a load factor of at most 1/2. A slot holds a remainder plus 1, or 0 if empty.
    const size_t slots = size_round_up_pow2(2 * length);
    size_t *const set = calloc(slots, sizeof *set);
    if (!set)
        return slm_fail_out_of_memory("a pattern");
    for (size_t j = 0; j < length && !*found; j++) {
        const size_t entry = (period ? operand->offsets[j] % period : operand->offsets[j]) + 1;
        size_t slot = entry * 0x9E3779B97F4A7C15 >> (64 - __builtin_ctzll(slots));
        while (set[slot] != 0 && set[slot] != entry)
            slot = (slot + 1) & (slots - 1);
        *found = set[slot] == entry;
        set[slot] = entry;
    }
    free(set);
    return SLM_OK;
}

// Returns the index of the smallest offset that is at least `min_offset`, or `length` if no offset qualifies.
static size_t find_next_offset(const slm_pattern *operand, size_t length, size_t min_offset)
{
    size_t found = length;
    for (size_t j = 0; j < length; j++)
        if (get_operand_offset(operand, j) >= min_offset &&
            (found == length || get_operand_offset(operand, j) < get_operand_offset(operand, found)))
            found = j;
    return found;
}

slm_prefetch_plan slm_operand_plan_prefetches(const slm_pattern *operand, size_t length, size_t elem_bytes)
{
    // The number of cache lines in flight. Values from 16 to 96 perform similarly on Spatter's traces.
    enum { LINES_AHEAD = 32 };
    const size_t delta = get_operand_delta(operand, length), line = LINE_BYTES / elem_bytes,
                 max_offset = slm_operand_get_max_offset(operand, length);
    // The cache misses of a long repetition are concurrent, and the hardware prefetcher covers a small delta.
    if (length > 64 || operand->wrap || delta < line / 2)
        return (slm_prefetch_plan){};
    if (delta <= line)
        return (slm_prefetch_plan){(uint64_t)1 << find_next_offset(operand, length, max_offset),
                                   LINES_AHEAD * line / delta};
    // Earlier repetitions have already accessed all but the last `delta` elements of this repetition's span.
    uint64_t offset_mask = 0;
    for (size_t j = find_next_offset(operand, length, max_offset - size_min(delta - 1, max_offset)),
                last_prefetched = 0;
         j < length;) {
        // An offset needs no prefetch if `last_prefetched` and the next offset are at most one cache line apart.
        const size_t offset = get_operand_offset(operand, j), next = find_next_offset(operand, length, offset + 1);
        if (!offset_mask || next == length || get_operand_offset(operand, next) - last_prefetched > line) {
            offset_mask |= (uint64_t)1 << j;
            last_prefetched = offset;
        }
        j = next;
    }
    return (slm_prefetch_plan){offset_mask, size_ceil_div(LINES_AHEAD, (size_t)__builtin_popcountll(offset_mask))};
}
