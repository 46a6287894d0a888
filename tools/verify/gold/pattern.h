// Validates a pattern's output element by element, without a reference copy and without replaying overwritten stores.
// Source element k must contain k, and the destination must be initialized to GOLD_UNTOUCHED.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GOLD_UNTOUCHED UINT64_MAX

// Element j of repetition i has the index offsets[j] + delta * (i % wrap), where wrap >= 1.
typedef struct {
    const size_t *offsets; // NULL means offsets[j] = j
    size_t delta, wrap;
} gold_operand;

typedef struct {
    size_t length, count;
    gold_operand dst, src;
} gold_pattern;

size_t gold_get_element_index(const gold_operand *operand, size_t i, size_t j);

typedef struct gold_validator gold_validator;

// Creates a validator in time and memory proportional to pattern->length. Returns NULL if allocation fails.
gold_validator *gold_validator_create(const gold_pattern *pattern);
void gold_validator_destroy(gold_validator *validator);

// `values` contains `count` destination elements, starting at index `first`. Returns the number of leading values that
// some ordering of the stores can produce.
size_t gold_validator_count_correct(const gold_validator *validator, size_t first, const uint64_t *values,
                                    size_t count);
