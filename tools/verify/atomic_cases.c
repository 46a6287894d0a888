// Scalar reference models of atomic operations (the "atomics/" cases).
#include <string.h>

#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_atomics[];

enum { ITEMS = 8 };
enum { IN_SLM, IN_GLOBAL }; // values of op_shape.b

static gold_operator get_operator(const op_data *data)
{
    static const struct {
        const char *prefix;
        gold_operator op;
    } prefixes[] = {{"add", GOLD_ADD}, {"inc", GOLD_ADD}, {"sub", GOLD_SUB}, {"dec", GOLD_SUB}, {"min", GOLD_MIN},
                    {"max", GOLD_MAX}, {"and", GOLD_AND}, {"xor", GOLD_XOR}, {"or", GOLD_OR}};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(data->variant, prefixes[i].prefix, strlen(prefixes[i].prefix)) == 0)
            return prefixes[i].op;
    return GOLD_SECOND;
}

// Generates floating-point values whose sums are inexact, but never zero, NaN, or a subnormal that a device may flush.
static void generate_floats(op_data *data, size_t first, size_t count)
{
    for (size_t i = first; data->type->kind == SCALAR_FLOAT && i < first + count; i++)
        data->in[i] =
            scalar_encode_float(data->type, ((double)gold_generate_in_range(data->random, 0, 99999) - 49999.5) / 777);
}

static void update_lane(op_data *data, size_t item, size_t j, size_t cell)
{
    const size_t lane = item * data->shape.lanes + j;
    const uint64_t old = data->out[cell];
    uint64_t x = data->in[OP_OPERANDS + lane - (op_variant_contains(data, "scalar") ? j : 0)];
    if (op_variant_contains(data, "inc") || op_variant_contains(data, "dec"))
        x = 1;
    if (op_variant_contains(data, "cmpxchg") && gold_generate_bits(data->random) % 2)
        data->in[OP_THIRD_OPERANDS + lane] = old;
    if (op_variant_contains(data, "load") ||
        (op_variant_contains(data, "cmpxchg") && data->in[OP_THIRD_OPERANDS + lane] != old))
        x = old;
    data->out[cell] = gold_apply_operator(data->type, get_operator(data), old, x);
    if (!op_variant_contains(data, "store") && !op_variant_contains(data, "no-result"))
        data->out[OP_VECTORS + lane] = old;
}

// Adjacent cells belong to different work-items, and the lanes of a work-item often address the same cell.
static void simulate_atomic(op_data *data)
{
    const size_t lanes = data->shape.lanes;
    generate_floats(data, 0, OP_CELLS);
    generate_floats(data, OP_OPERANDS, ITEMS * lanes);
    memcpy(data->out, data->in, OP_CELLS * sizeof *data->out);
    memcpy(data->out + OP_VECTORS, data->in + OP_VECTORS, ITEMS * lanes * sizeof *data->out);
    for (size_t item = 0; item < ITEMS; item++) {
        for (size_t j = 0; j < lanes; j++) {
            const size_t cell = item + ITEMS * gold_generate_in_range(data->random, 0, lanes);
            const bool enabled = !data->shape.a || data->aux[OP_MASKS + item] >> j & 1;
            data->aux[item * lanes + j] = enabled ? cell * data->type->bytes : INVALID_OFFSET;
            if (enabled)
                update_lane(data, item, j, cell);
        }
    }
}

// Uses ESIMD's test values: cells start at 13, and the operand of work-item t is t, or 0.5 - t for a signed type. Lane
// 1 is masked off in the second work-group.
static void simulate_contended_atomics(op_data *data)
{
    const scalar_type *const type = data->type, *const real = scalar_find_type("double");
    const gold_operator op = get_operator(data);
    data->aux[OP_MASKS] = data->group == 0 ? UINT64_MAX : ~(uint64_t)2;
    for (size_t i = 0; i < OP_CELLS; i++)
        data->out[i] = data->in[i] =
            scalar_encode_integer(type, op == GOLD_MAX ? -20 * (type->kind != SCALAR_UNSIGNED) : 13);
    for (size_t item = 0; item < data->items; item++) {
        const double t = (double)(item % 8);
        const uint64_t x =
            gold_convert_scalar(type, real, scalar_encode_float(real, type->kind == SCALAR_UNSIGNED ? t : 0.5 - t));
        data->in[OP_VECTORS + item] = x;
        for (size_t j = 0; j < data->shape.lanes; j++)
            if (data->aux[OP_MASKS] >> j & 1)
                data->out[3 + 4 * j] =
                    gold_apply_operator(type, op, gold_apply_operator(type, op, data->out[3 + 4 * j], x), x);
    }
}

// The values returned to the work-items and the final counter value are a permutation of 0 .. items. The kernel then
// resets the counter to 0.
static void simulate_atomic_counter(op_data *data)
{
    data->in[1] = 0;
    if (data->shape.b)
        memcpy(data->out, data->in, OP_CELLS * sizeof *data->out);
    for (size_t i = 0; i <= data->items; i++)
        data->out[OP_VECTORS + i] = scalar_encode_integer(data->type, 1);
}

#define ATOMICS(op, function, group)                                                                                \
    .family = "atomics", .name = #op, .source = slm_embedded_verify_atomics, .model = (function), .items = (group), \
    .uses_arithmetic = true, .is_atomic = true

static const operation atomic = {
    ATOMICS(atomic, simulate_atomic, ITEMS),
    .variants = {"add", "sub", "min", "max", "xchg", "add-scalar", "load", "cmpxchg", "store", "max-no-result", "and",
                 "or", "xor", "inc", "dec"},
    .integer_variant_count = 5,
};
static const operation contended = {ATOMICS(contended, simulate_contended_atomics, ITEMS),
                                    .variants = {"add", "sub", "min", "max"}};
static const operation counter = {ATOMICS(tickets, simulate_atomic_counter, 70),
                                  .variants = {"add", "xchg", "cmpxchg"}};

void verify_add_atomic_cases(verify_list *list)
{
    static const struct {
        const char *type;
        size_t lanes, masked_lanes, contended_lanes;
    } rows[] = {{"short", 3, 4, 2},  {"ushort", 2, 5, 4}, {"int", 8, 3, 32}, {"uint", 1, 16, 64},
                {"long", 4, 1, 8},   {"ulong", 3, 2, 1},  {"half", 2, 3, 3}, {REAL_HALF, 3, 2, 2},
                {"float", 5, 4, 16}, {"double", 2, 3, 4}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *const type = rows[i].type;
        operation_add_cases(list, &atomic, (op_shape){.type = type, .lanes = rows[i].lanes});
        operation_add_cases(list, &atomic, (op_shape){.type = type, .lanes = rows[i].masked_lanes, .a = 1});
        operation_add_cases(list, &contended, (op_shape){.type = type, .lanes = rows[i].contended_lanes});
        // A work-group of 130 work-items spans several GPU waves.
        operation_add_cases(list, &contended, (op_shape){.type = type, .lanes = 1, .group_size = {130}});
        if (strcmp(type, "half") != 0)
            operation_add_cases(list, &counter, (op_shape){.type = type, .lanes = 1});
        // Global memory uses the same per-lane code as SLM, so each type tests only the masked or the unmasked variant.
        operation_add_cases(list, &atomic, (op_shape){.type = type, .lanes = 2, .a = i % 2, .b = IN_GLOBAL});
    }
    static const char *const looped[] = {"short", "half", "float", "double"};
    for (size_t i = 0; i < COUNT_OF(looped); i++)
        operation_add_cases(list, &contended,
                            (op_shape){.type = looped[i], .lanes = 1, .b = IN_GLOBAL, .group_size = {130}});
    operation_add_cases(list, &counter, (op_shape){.type = "uint", .lanes = 1, .b = IN_GLOBAL});
}
