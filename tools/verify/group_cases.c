// Scalar reference models of work-group and sub-group collectives (the "group/" cases).
#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_group[];

static void reduce_group(op_data *data, gold_operator op)
{
    uint64_t total = data->in[0];
    for (size_t item = 1; item < data->items; item++)
        total = op_combine_values(data, op, total, data->in[item]);
    for (size_t item = 0; item < data->items; item++)
        data->out[item] = total;
}

static void simulate_group_reduce(op_data *data)
{
    op_generate_operands(data, (gold_operator)data->variant_index, 0, data->items);
    reduce_group(data, (gold_operator)data->variant_index);
}

static void simulate_group_scan(op_data *data)
{
    op_generate_scan_operands(data, data->items);
    op_generate_operands(data, GOLD_ADD, OP_OPERANDS, data->items);
    const bool exclusive = op_variant_contains(data, "exclusive");
    const uint64_t *const initial = data->in + OP_OPERANDS;
    uint64_t prefix = data->in[0];
    data->out[0] = exclusive ? initial[0] : prefix;
    for (size_t item = 1; item < data->items; item++) {
        const uint64_t before = prefix;
        prefix = op_combine_values(data, GOLD_ADD, before, data->in[item]);
        data->out[item] = exclusive ? op_combine_values(data, GOLD_ADD, initial[item], before) : prefix;
    }
    if (op_variant_contains(data, "reduce"))
        reduce_group(data, GOLD_ADD);
}

static void simulate_group_shuffle(op_data *data)
{
    const int64_t items = (int64_t)data->items;
    const size_t chosen = gold_generate_in_range(data->random, 0, data->items - 1);
    for (int64_t item = 0; item < items; item++) {
        const int64_t argument = (int64_t)gold_generate_in_range(data->random, 0, data->items + 2) - 1;
        const int64_t sources[] = {(int64_t)chosen, argument, item ^ argument, item - argument, item + argument};
        const int64_t from = sources[data->variant_index];
        data->aux[item] = (uint64_t)argument;
        data->aux[OP_MASKS + item] = chosen;
        data->out[item] = data->in[from >= 0 && from < items ? from : item];
        if (from < 0 || from >= items)
            data->out[OP_OPERANDS + item] = data->in[item];
    }
}

static void simulate_group_exchange(op_data *data)
{
    for (size_t index = 0; index < data->items * data->shape.lanes; index++) {
        const size_t striped = index % data->items * data->shape.lanes + index / data->items;
        if (op_variant_contains(data, "to-striped"))
            data->out[striped] = data->in[index];
        else
            data->out[index] = data->in[striped];
    }
}

// A true predicate has one set bit at a random position. In most sub-groups, all or all but one of the predicates
// agree.
static void simulate_votes(op_data *data)
{
    const uint64_t all_lanes = (1UL << data->items) - 1,
                   one = 1UL << gold_generate_in_range(data->random, 0, data->items - 1);
    const uint64_t choices[] = {0, all_lanes, one, all_lanes - one, gold_generate_bits(data->random) & all_lanes};
    const uint64_t votes = choices[gold_generate_in_range(data->random, 0, COUNT_OF(choices) - 1)];
    for (size_t item = 0; item < data->items; item++) {
        data->in[item] = (votes >> item & 1) << gold_generate_in_range(data->random, 0, 8 * data->type->bytes - 1);
        data->out[item] = (uint64_t[]){votes, votes != 0, votes == all_lanes}[data->variant_index];
    }
}

static void simulate_subgroup_ids(op_data *data)
{
    const size_t size = data->subgroup_size;
    for (size_t item = 0; item < data->items; item++)
        data->out[item] = (size_t[]){item % size, size_min(size, data->items - item / size * size), item / size,
                                     (data->items - 1) / size + 1}[data->variant_index];
}

#define GROUP(op, function) .family = "group", .name = #op, .source = slm_embedded_verify_group, .model = function
#define REDUCE .variants = REDUCTION_VARIANTS, .integer_variant_count = 3, .uses_arithmetic = true
#define SCAN .variants = {"inclusive", "exclusive", "reduce"}, .uses_arithmetic = true
#define SHUFFLE .variants = {"broadcast", "index", "xor", "up", "down"}

static const operation group_reduce = {GROUP(group_reduce, simulate_group_reduce), REDUCE};
static const operation group_scan = {GROUP(group_scan, simulate_group_scan), SCAN};
static const operation group_shuffle = {GROUP(group_shuffle, simulate_group_shuffle), SHUFFLE};
static const operation group_exchange = {GROUP(group_exchange, simulate_group_exchange),
                                         .variants = {"to-striped", "to-blocked"}};
static const operation subgroup_reduce = {GROUP(subgroup_reduce, simulate_group_reduce), REDUCE, .per_subgroup = true};
static const operation subgroup_scan = {GROUP(subgroup_scan, simulate_group_scan), SCAN, .per_subgroup = true};
static const operation subgroup_shuffle = {GROUP(subgroup_shuffle, simulate_group_shuffle), SHUFFLE,
                                           .per_subgroup = true};
static const operation subgroup_vote = {GROUP(subgroup_vote, simulate_votes), .variants = {"ballot", "any", "all"},
                                        .per_subgroup = true};
static const operation subgroup_ids = {GROUP(subgroup_place, simulate_subgroup_ids),
                                       .variants = {"item", "item-count", "index", "count"}};

static void add_group_cases(verify_list *list, op_subgroups subgroups)
{
    // The work-group sizes lie below and above each threshold at which the scan changes its segment length.
    static const op_shape shapes[] = {
        {"int", 4, .group_size = {1}},          {"uchar", 16, .group_size = {7}},
        {"short", 3, .group_size = {64}},       {"uint", 5, .group_size = {13, 5}},
        {"float", 8, .group_size = {256}},      {"long", 2, .group_size = {5, 3, 7}},
        {"double", 1, .group_size = {3, 1, 5}}, {REAL_HALF, 6, .group_size = {30}},
        {"int", 2, .group_size = {600}},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        op_shape shape = shapes[i];
        shape.subgroups = subgroups;
        if (subgroups == PORTABLE_SUBGROUPS)
            operation_add_cases(list, &group_exchange, shape);
        shape.lanes = 1;
        operation_add_cases(list, &group_reduce, shape);
        operation_add_cases(list, &group_scan, shape);
        if (subgroups == PORTABLE_SUBGROUPS)
            operation_add_cases(list, &group_shuffle, shape);
    }
    operation_add_cases(list, &group_scan,
                        (op_shape){"uint", 1, .a = 1, .group_size = {12, 9}, .subgroups = subgroups});
}

// No work-group size is a multiple of 32. Rows of 12 and 13 work-items produce partial sub-groups on CPU drivers.
static void add_subgroup_cases(verify_list *list, op_subgroups subgroups)
{
    static const op_row rows[] = {
        {&subgroup_reduce, {"int", 1, .group_size = {77}}},
        {&subgroup_reduce, {"uint", 1, .group_size = {12, 2}}},
        {&subgroup_reduce, {"float", 1, .group_size = {33}}},
        {&subgroup_scan, {"uint", 1, .a = 1, .group_size = {99}}},
        {&subgroup_scan, {"long", 1, .group_size = {12, 3, 2}}},
        {&subgroup_scan, {"uchar", 1, .group_size = {7}}},
        {&subgroup_shuffle, {"long", 1, .group_size = {75}}},
        {&subgroup_shuffle, {"half", 1, .group_size = {4, 7}}},
        {&subgroup_vote, {"long", 1, .group_size = {251}, .out_type = "uint"}},
        {&subgroup_vote, {"uint", 1, .group_size = {12, 19}}},
        {&subgroup_vote, {"uchar", 1, .group_size = {27}, .out_type = "uint"}},
        {&subgroup_ids, {"uint", 1, .group_size = {70}}},
        {&subgroup_ids, {"uint", 1, .group_size = {13, 5}}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        op_shape shape = rows[i].shape;
        shape.subgroups = subgroups;
        operation_add_cases(list, rows[i].op, shape);
    }
}

void verify_add_group_cases(verify_list *list)
{
    operation_add_cases(list, &group_shuffle,
                        (op_shape){"half", 1, .group_size = {33}, .subgroups = PORTABLE_SUBGROUPS});
    for (op_subgroups subgroups = PORTABLE_SUBGROUPS; subgroups <= NATIVE_SUBGROUPS; subgroups++) {
        add_group_cases(list, subgroups);
        add_subgroup_cases(list, subgroups);
    }
}
