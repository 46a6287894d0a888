#include "verify/gold/pattern.h"

#include <stdlib.h>

// The destination is viewed as a matrix with rows of dst.delta elements. Each lane writes one column, starting at its
// first row. Lanes are sorted by column and first row, so lanes that write the same element are adjacent.
typedef struct {
    size_t key; // column * rows + first row
    size_t src_offset;
} lane_t;

struct gold_validator {
    gold_pattern pattern; // normalized, with the offsets moved to `lanes`
    size_t rows;          // number of rows in which a lane can start
    lane_t *lanes;
};

static size_t get_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t gold_get_element_index(const gold_operand *operand, size_t i, size_t j)
{
    return (operand->offsets ? operand->offsets[j] : j) + operand->delta * (i % operand->wrap);
}

static gold_operand normalize_operand(gold_operand operand, size_t count)
{
    const size_t wrap = operand.delta == 0 ? 1 : get_min(operand.wrap, count);
    return (gold_operand){nullptr, wrap == 1 ? 1 : operand.delta, wrap};
}

// Sorts `*lanes` by key with a radix sort, because qsort() needs seconds for millions of lanes.
static bool sort_lanes(lane_t **lanes, size_t length)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    size_t key_bits = 0;
    bool sorted = true;
    for (size_t j = 0; j < length; j++) {
        key_bits |= (*lanes)[j].key;
        sorted &= j == 0 || (*lanes)[j - 1].key <= (*lanes)[j].key;
    }
    if (sorted)
        return true;
    lane_t *scratch = calloc(length, sizeof *scratch);
    if (!scratch)
        return false;
    for (unsigned shift = 0; shift < 64 && key_bits >> shift; shift += DIGIT_BITS) {
        lane_t *const from = *lanes;
        size_t starts[DIGITS + 1] = {};
        for (size_t j = 0; j < length; j++)
            starts[(from[j].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t j = 0; j < length; j++)
            scratch[starts[(from[j].key >> shift) % DIGITS]++] = from[j];
        *lanes = scratch;
        scratch = from;
    }
    free(scratch);
    return true;
}

gold_validator *gold_validator_create(const gold_pattern *pattern)
{
    const size_t length = pattern->length, count = pattern->count;
    gold_validator *const validator = malloc(sizeof *validator);
    if (!validator)
        return nullptr;
    *validator = (gold_validator){
        .pattern = {length, count, normalize_operand(pattern->dst, count), normalize_operand(pattern->src, count)},
        .lanes = calloc(length, sizeof(lane_t))};
    const size_t delta = validator->pattern.dst.delta;
    for (size_t j = 0; j < length; j++)
        if (gold_get_element_index(&pattern->dst, 0, j) >= validator->rows * delta)
            validator->rows = gold_get_element_index(&pattern->dst, 0, j) / delta + 1;
    for (size_t j = 0; validator->lanes && j < length; j++) {
        const size_t index = gold_get_element_index(&pattern->dst, 0, j);
        validator->lanes[j] =
            (lane_t){index % delta * validator->rows + index / delta, gold_get_element_index(&pattern->src, 0, j)};
    }
    if (validator->lanes && sort_lanes(&validator->lanes, length))
        return validator;
    gold_validator_destroy(validator);
    return nullptr;
}

void gold_validator_destroy(gold_validator *validator)
{
    if (validator)
        free(validator->lanes);
    free(validator);
}

// Returns whether any repetition i with i % dst.wrap == `dst_phase` reads `distance` elements past its lane's offset.
static bool can_read_distance(const gold_pattern *p, size_t dst_phase, uint64_t distance)
{
    if (distance > p->src.delta * (p->src.wrap - 1))
        return false;
    if (p->src.wrap == 1)
        return true;
    if (p->dst.wrap == p->count)
        return distance == p->src.delta * (dst_phase % p->src.wrap);
    const size_t src_phase = distance / p->src.delta;
    if (distance % p->src.delta != 0)
        return false;
    for (size_t i = src_phase, tries = 0; i < p->count && tries < p->dst.wrap; i += p->src.wrap, tries++)
        if (i % p->dst.wrap == dst_phase)
            return true;
    return false;
}

// Returns the first lane at or after `lane` whose key is at least `key`. Uses a galloping search, because the result is
// usually close.
static size_t find_lower_bound(const gold_validator *validator, size_t lane, size_t key)
{
    for (size_t step = 1; step > 0;) {
        const bool is_before = lane + step <= validator->pattern.length && validator->lanes[lane + step - 1].key < key;
        lane += is_before ? step : 0;
        step = is_before ? 2 * step : step / 2;
    }
    return lane;
}

// Returns whether `value` is a valid result at (`row`, `column`). Advances *lane to the first lane that can write that
// element.
static bool is_valid_result(const gold_validator *validator, size_t *lane, size_t column, size_t row, uint64_t value)
{
    const gold_pattern *const p = &validator->pattern;
    const size_t top = column * validator->rows, end_key = top + get_min(row + 1, validator->rows);
    *lane = find_lower_bound(validator, *lane, get_min(top + row - get_min(row, p->dst.wrap - 1), end_key));
    bool written = false;
    for (const lane_t *writer = validator->lanes + *lane;
         writer < validator->lanes + p->length && writer->key < end_key; writer++) {
        if (value >= writer->src_offset && can_read_distance(p, top + row - writer->key, value - writer->src_offset))
            return true;
        written = true;
    }
    return !written && value == GOLD_UNTOUCHED;
}

size_t gold_validator_count_correct(const gold_validator *validator, size_t first, const uint64_t *values, size_t count)
{
    const size_t delta = validator->pattern.dst.delta;
    size_t correct_count = count, lane = 0, column = first % delta, first_row = first / delta;
    // Iterates in column-major order, which matches the sort order of the lanes.
    for (size_t start = 0; start < get_min(count, delta); start++) {
        for (size_t index = start, row = first_row; index < correct_count; index += delta, row++)
            if (!is_valid_result(validator, &lane, column, row, values[index]))
                correct_count = index;
        if (++column == delta) {
            column = lane = 0;
            first_row++;
        }
    }
    return correct_count;
}
