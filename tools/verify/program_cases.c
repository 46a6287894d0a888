// Scalar reference models of the "programs/" cases: kernels ported from ESIMD tests, and driver bug reproducers.
#include <string.h>

#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_programs[];

static void simulate_histogram(op_data *data)
{
    for (size_t item = 0; item < data->items; item++) {
        uint32_t state = (uint32_t)data->in[item];
        for (size_t i = 0; i < data->shape.a * data->shape.lanes; i++) {
            state = state * 1664525 + 1013904223;
            data->out[state >> 24] = (uint32_t)(data->out[state >> 24] + 1);
        }
    }
}

static void simulate_masked_update(op_data *data)
{
    const size_t run = data->shape.a;
    op_generate_integers(data, 0, OP_CELLS, 1, 1000);
    for (size_t i = 0; i < OP_CELLS; i++) {
        const bool doubled = i < data->items * data->shape.lanes * run && i / run % data->shape.lanes % 2 == 0;
        data->out[i] = doubled ? gold_apply_operator(data->type, GOLD_ADD, data->in[i], data->in[i]) : data->in[i];
    }
}

// If shape.a is 0, the single `local` argument occupies all free SLM.
static void simulate_local_argument(op_data *data)
{
    data->aux[0] = data->shape.a ? 160 : size_round_down(data->free_slm_bytes, 16);
    data->local_bytes[0] = 3;
    data->local_bytes[data->shape.a] = data->aux[0];
    for (size_t i = 0; i < 8; i++)
        data->out[i] = data->in[i ^ 4];
}

static void simulate_values_across_barrier(op_data *data)
{
    op_generate_integers(data, 0, 2000, -99, 99);
    for (size_t item = 0; item < data->items; item++) {
        data->out[item] = 0;
        for (size_t i = 0; i < 3 * data->shape.lanes; i++)
            data->out[item] =
                gold_apply_operator(data->type, GOLD_ADD, data->out[item],
                                    data->in[item % 1000 + i / data->shape.lanes * 50 + i % data->shape.lanes]);
    }
}

static void simulate_load_before_barrier(op_data *data)
{
    memcpy(data->out, data->in + 1, data->items * sizeof *data->out);
}

static void simulate_partial_iterations(op_data *data)
{
    data->aux[0] = 5 * data->items + 3;
    for (size_t i = 0; data->group == 0 && i < data->aux[0]; i++) {
        const size_t first = size_round_down(i, data->items), last = size_min(first + data->items, data->aux[0]) - 1;
        data->out[i] = data->in[first + last - i];
    }
}

static void simulate_helper_call(op_data *data)
{
    memcpy(data->out, data->in, OP_CELLS * sizeof *data->out);
    for (size_t item = 0; item < data->items; item++)
        data->out[5 + item] = scalar_encode_integer(scalar_find_type("float"), (int64_t)item);
}

#define PROGRAM(op, function, group) \
    .family = "programs", .name = #op, .source = slm_embedded_verify_programs, .model = (function), .items = (group)

static const operation histogram = {PROGRAM(histogram, simulate_histogram, 16)};
static const operation masked_update = {PROGRAM(masked_update, simulate_masked_update, 8)};
static const operation local_argument = {PROGRAM(local_argument, simulate_local_argument, 2)};
static const operation live_across_barrier = {
    PROGRAM(live_across_barrier, simulate_values_across_barrier, LARGEST_GROUP), .uses_arithmetic = true};
static const operation loaded_before_barrier = {PROGRAM(loaded_before_barrier, simulate_load_before_barrier, 16),
                                                .variants = {"alone", "after-branch"}};
static const operation partial_iterations = {PROGRAM(ragged_rounds, simulate_partial_iterations, 40)};
static const operation helper = {PROGRAM(helper, simulate_helper_call, 9)};

void verify_add_program_cases(verify_list *list)
{
    // Two work-groups of 16 work-items compute the histogram of 4 MiB.
    operation_add_cases(list, &histogram, (op_shape){.type = "uint", .lanes = 16, .a = MIB(4) / ((size_t)2 * 16 * 16)});
    for (size_t lanes = 1; lanes <= 32; lanes *= 2)
        for (size_t run = 1; run <= 2; run++)
            operation_add_cases(list, &masked_update,
                                (op_shape){.type = run == 1 ? "uint" : "float", .lanes = lanes, .a = run});
    for (size_t a = 0; a < 2; a++) {
        operation_add_cases(list, &local_argument, (op_shape){.type = "uint", .lanes = 4, .a = a});
        operation_add_cases(list, &loaded_before_barrier, (op_shape){.type = "uint", .lanes = 1, .a = a});
        operation_add_cases(list, &partial_iterations, (op_shape){.type = "uint", .lanes = 1, .a = a});
    }
    operation_add_cases(list, &live_across_barrier, (op_shape){.type = "double", .lanes = 32});
    operation_add_cases(list, &helper, (op_shape){.type = "uint", .lanes = 1});
}
