// Scalar reference models of vector scans, compaction, sorts and histograms (the "algorithms/" cases).
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_algorithms[];

// Returns the number of work-items whose vectors one call processes.
static size_t count_participating_items(const op_data *data)
{
    return op_variant_contains(data, "group") ? data->items : 1;
}

static void broadcast_result(op_data *data, size_t first_item, uint64_t result)
{
    for (size_t item = first_item; item < first_item + count_participating_items(data); item++)
        data->out[OP_OPERANDS + item] = result;
}

static void simulate_scan(op_data *data)
{
    const size_t lanes = data->shape.lanes, count = data->items * lanes;
    const bool exclusive = op_variant_contains(data, "exclusive");
    op_generate_scan_operands(data, count + 1);
    for (size_t item = 0; item < data->items; item += count_participating_items(data)) {
        uint64_t sum = data->in[count];
        for (size_t i = item * lanes; i < (item + count_participating_items(data)) * lanes; i++) {
            const uint64_t before = sum;
            sum = exclusive || i > item * lanes ? op_combine_values(data, GOLD_ADD, sum, data->in[i]) : data->in[i];
            data->out[i] = exclusive ? before : sum;
        }
        broadcast_result(data, item, sum);
    }
}

static bool is_lane_enabled(const op_data *data, size_t index)
{
    return data->aux[index / data->shape.lanes] >> index % data->shape.lanes & 1;
}

// Generates a mix of random, all-zero and all-one masks. If shape.b is nonzero, the masks of the second work-group are
// all zeros (1) or all ones (2).
static void generate_masks(op_data *data)
{
    for (size_t item = 0; item < data->items; item++) {
        const size_t kind =
            data->group > 0 && data->shape.b ? data->shape.b : gold_generate_in_range(data->random, 1, 8);
        data->aux[item] = kind == 1 ? 0 : kind == 2 ? UINT64_MAX : data->aux[item];
    }
}

static void simulate_compact(op_data *data)
{
    const size_t lanes = data->shape.lanes;
    generate_masks(data);
    memcpy(data->out, data->in, data->items * lanes * sizeof *data->out);
    for (size_t item = 0; item < data->items; item += count_participating_items(data)) {
        uint64_t output_count = 0;
        for (size_t i = item * lanes; i < (item + count_participating_items(data)) * lanes; i++)
            if (is_lane_enabled(data, i))
                data->out[item * lanes + output_count++] = data->in[i];
        broadcast_result(data, item, scalar_load(data->type, &output_count, 0));
    }
}

// Replaces some of the random keys with duplicates and with boundary values of the sort order.
static void generate_keys(op_data *data, size_t count)
{
    const scalar_type *const type = data->type;
    const uint64_t sign = UINT64_C(1) << (8 * type->bytes - 1);
    const uint64_t infinity = type->kind == SCALAR_FLOAT ? scalar_encode_float(type, INFINITY) : 1;
    const uint64_t edges[] = {0, sign, sign - 1, sign | (sign - 1), infinity, sign | infinity};
    for (size_t i = 0; i < count; i++) {
        const size_t kind = gold_generate_in_range(data->random, 0, 5);
        if (kind == 0)
            data->in[i] = edges[gold_generate_in_range(data->random, 0, COUNT_OF(edges) - 1)];
        else if (kind == 1)
            data->in[i] = data->in[gold_generate_in_range(data->random, 0, i)];
    }
}

// Compares by value where possible, so that the reference is independent of the device's radix encoding.
static bool is_key_less(const scalar_type *type, uint64_t a, uint64_t b)
{
    if (type->kind != SCALAR_FLOAT || gold_is_less(type, a, b) || gold_is_less(type, b, a))
        return gold_is_less(type, a, b);
    // The remaining cases are equal keys, signed zeros and NaNs.
    const bool a_negative = a >> (8 * type->bytes - 1), b_negative = b >> (8 * type->bytes - 1);
    return a_negative != b_negative ? a_negative : a_negative ? a > b : a < b;
}

// Stable rank sort: an element's rank counts the smaller keys, and the equal keys at lower indices.
static void sort_by_keys(const scalar_type *type, const uint64_t *keys, uint64_t *elements, size_t count)
{
    uint64_t sorted[OP_OPERANDS];
    for (size_t i = 0; i < count; i++) {
        size_t rank = 0;
        for (size_t j = 0; j < count; j++)
            rank += keys[j] == keys[i] ? j < i : is_key_less(type, keys[j], keys[i]);
        sorted[rank] = elements[i];
    }
    memcpy(elements, sorted, count * sizeof *elements);
}

static void simulate_sort(op_data *data)
{
    const size_t count = data->items * data->shape.lanes;
    generate_keys(data, count);
    memcpy(data->out, data->in, count * sizeof *data->out);
    sort_by_keys(data->type, data->in, data->out, count);
}

// Returns bits [first, end) of the order-preserving unsigned encoding of `key`.
static uint64_t extract_key_bits(const scalar_type *type, uint64_t key, size_t first, size_t end)
{
    const size_t sign_bit = 8 * type->bytes - 1;
    const bool all_flip = type->kind == SCALAR_FLOAT && key >> sign_bit;
    uint64_t bits = 0;
    for (size_t bit = first; bit < end; bit++)
        bits |= (uint64_t)((key >> bit & 1) != (all_flip || (bit == sign_bit && type->kind != SCALAR_UNSIGNED))) << bit;
    return bits;
}

static void simulate_sort_pairs(op_data *data)
{
    const size_t count = data->items * data->shape.lanes, width = 8 * data->type->bytes;
    generate_keys(data, count);
    if (op_variant_contains(data, "whole")) {
        data->aux[0] = (uint64_t)-1;
        data->aux[1] = width + 1;
        sort_by_keys(data->type, data->in, data->out, count);
        return;
    }
    const size_t low = gold_generate_in_range(data->random, 0, width - 1);
    const size_t high = gold_generate_in_range(data->random, low + 1, width);
    data->aux[0] = op_variant_contains(data, "no-bits") ? high : low;
    data->aux[1] = op_variant_contains(data, "no-bits") ? low : high;
    uint64_t digits[OP_OPERANDS];
    for (size_t i = 0; i < count; i++)
        digits[i] = extract_key_bits(data->type, data->in[i], data->aux[0], data->aux[1]);
    sort_by_keys(scalar_find_type("ulong"), digits, data->out, count);
}

static void simulate_histogram(op_data *data)
{
    const size_t bins = data->shape.a, count = data->items * data->shape.lanes;
    const bool adds = op_variant_contains(data, "add"), masked = op_variant_contains(data, "masked");
    generate_masks(data);
    memset(data->out, 0, bins * sizeof *data->out);
    for (size_t i = 0; i < count; i++) {
        // About one value in eight is far out of range, in some cases only in its upper 32 bits.
        if (gold_generate_in_range(data->random, 0, 7) > 0)
            op_generate_integers(data, i, 1, -2, (int)bins + 1);
        else if (i % 2)
            data->in[i] &= ~(uint64_t)UINT32_MAX;
        const uint64_t bin =
            data->type->kind == SCALAR_SIGNED ? (uint64_t)scalar_decode_signed(data->type, data->in[i]) : data->in[i];
        // An "add" variant accumulates onto the preceding variant's result. One variant of the pair is masked.
        if (bin < bins)
            data->out[bin] += (uint64_t)(adds || !masked) + ((adds || masked) && is_lane_enabled(data, i));
    }
}

#define ALGORITHM(op) \
    .family = "algorithms", .name = #op, .source = slm_embedded_verify_algorithms, .model = simulate_##op

static const operation scan = {ALGORITHM(scan),
                               .variants = {"inclusive", "exclusive", "group-inclusive", "group-exclusive"},
                               .uses_arithmetic = true};
static const operation compact = {ALGORITHM(compact), .variants = {"vector", "group"}};
static const operation sort = {ALGORITHM(sort)};
static const operation sort_pairs = {ALGORITHM(sort_pairs), .variants = {"whole", "some-bits", "no-bits"}};
static const operation histogram = {ALGORITHM(histogram), .variants = {"all", "add-masked", "masked", "add"}};

void verify_add_algorithm_cases(verify_list *list)
{
    // shape.b selects all-zero (1) or all-one (2) masks for the second work-group.
    static const op_row cases[] = {
        {&scan, {"uint", 5, .a = 1, .group_size = {11, 9}}},
        {&scan, {"uchar", 16, .group_size = {1}}},
        {&scan, {"float", 8, .group_size = {256}}},
        {&scan, {"long", 1, .group_size = {5, 3, 7}}},
        {&compact, {"uint", 8, .b = 2, .group_size = {13, 5}}},
        {&compact, {"uchar", 35, .group_size = {7}}},
        {&compact, {"half", 3, .b = 1, .group_size = {33}}},
        {&compact, {"long", 1, .group_size = {1}}},
        {&sort, {"uint", 4, .group_size = {256}}},
        {&sort, {"float", 3, .group_size = {13, 5}}},
        {&sort, {"long", 2, .group_size = {3, 1, 5}}},
        {&sort, {"uchar", 11, .group_size = {1}}},
        {&sort, {"half", 6, .group_size = {33}}},
        {&sort_pairs, {"uint", 1, .group_size = {11, 9}, .out_type = "uint"}},
        {&sort_pairs, {"float", 5, .group_size = {7}, .out_type = "double"}},
        {&sort_pairs, {"long", 3, .group_size = {33}, .out_type = "short"}},
        {&sort_pairs, {"uchar", 7, .group_size = {3, 5}, .out_type = "float"}},
        {&scan, {"uint", 3, .a = 1, .group_size = {70}, .subgroups = NATIVE_SUBGROUPS}},
        {&sort, {"uint", 3, .group_size = {70}, .subgroups = NATIVE_SUBGROUPS}},
        {&histogram, {"uchar", 16, .a = 256, .group_size = {13, 5}, .out_type = "uint"}},
        {&histogram, {"long", 3, .a = 7, .group_size = {100}, .out_type = "uint"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        operation_add_cases(list, cases[i].op, cases[i].shape);
}
