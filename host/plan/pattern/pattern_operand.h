// Properties of one operand of a pattern of `length` elements. Each query is O(length) for a long pattern.
#pragma once

#include "plan/plan.h"

static inline size_t get_operand_offset(const slm_pattern *operand, size_t j)
{
    return operand->offsets ? operand->offsets[j] : j;
}

static inline size_t get_operand_delta(const slm_pattern *operand, size_t length)
{
    return operand->offsets || operand->delta ? operand->delta : length;
}

// Returns whether the offsets of `operand` are 0, 1, ..., length - 1.
bool slm_operand_is_consecutive(const slm_pattern *operand, size_t length);

size_t slm_operand_get_max_offset(const slm_pattern *operand, size_t length);

slm_extent slm_operand_get_extent(const slm_pattern *operand, size_t length, size_t elem_bytes);

// Returns the size of a work-group's SLM copy of `operand`: 0 without .in_slm, and SIZE_MAX on overflow.
size_t slm_operand_get_slm_bytes(const slm_pattern *operand, const slm_extent *extent);

// Sets *found if two offsets are equal modulo `period`, or exactly equal if `period` is 0.
slm_status slm_operand_has_duplicates(const slm_pattern *operand, size_t length, size_t period, bool *found);

typedef struct {
    uint64_t offset_mask; // bit j is set if offset j is prefetched
    size_t distance;      // the prefetch distance, in repetitions
} slm_prefetch_plan;

// Selects a minimal set of offsets to prefetch on a CPU, covering each cache line that a repetition accesses first.
slm_prefetch_plan slm_operand_plan_prefetches(const slm_pattern *operand, size_t length, size_t elem_bytes);
