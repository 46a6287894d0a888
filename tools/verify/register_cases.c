// Scalar reference models of register-only vector operations (the "registers/" cases).
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_registers[];

enum { ITEMS = 3 };
enum { FILL, COPY, MERGE, MERGE_SCALAR, SELECT, ASSIGN, NESTED, ROUND_TRIP, REPLICATE, PERMUTE, TRANSPOSE };

static uint64_t compute_result_lane(size_t variant, size_t j, size_t lanes, const uint64_t *v, const uint64_t *w,
                                    uint64_t mask)
{
    // The outer view selects the odd lanes, and the inner view selects every second lane of the outer view.
    const size_t nested_start = 1 + 2 * (lanes / 12), nested_lanes = lanes / 6;
    const bool in_nested = j >= nested_start && (j - nested_start) % 4 == 0 && (j - nested_start) / 4 < nested_lanes;
    switch (variant) {
    case FILL:
        return w[1];
    case COPY:
        return w[j];
    case MERGE:
        return mask >> j & 1 ? w[j] : v[j];
    case MERGE_SCALAR:
        return mask >> j & 1 ? w[1] : v[j];
    case SELECT:
        return j < lanes / 2 ? w[1 + 2 * j] : v[j];
    case ASSIGN:
        return j % 2 ? w[j / 2] : v[j];
    case NESTED:
        return j < nested_lanes ? w[nested_start + 4 * j] : v[j];
    case ROUND_TRIP:
        return in_nested ? w[j] : v[j];
    case REPLICATE:
        return v[1 + j / 2 + j % 2 * 2];
    case PERMUTE:
        return v[(5 * j + 3) % lanes];
    default:
        return w[j % 3 * (lanes / 3) + j / 3];
    }
}

static void simulate_lanes(op_data *data)
{
    const size_t lanes = data->shape.lanes;
    for (size_t item = 0; item < ITEMS; item++)
        for (size_t j = 0; j < lanes; j++)
            data->out[OP_VECTORS + item * lanes + j] =
                compute_result_lane(data->variant_index, j, lanes, data->in + OP_VECTORS + item * lanes,
                                    data->in + OP_OPERANDS + item * lanes, data->aux[OP_MASKS + item]);
}

static void simulate_reduce(op_data *data)
{
    const gold_operator op = (gold_operator)data->variant_index;
    for (size_t item = 0; item < ITEMS; item++) {
        const size_t first = OP_VECTORS + item * data->shape.lanes;
        op_generate_operands(data, op, first, data->shape.lanes);
        data->out[item] = data->in[first];
        for (size_t j = 1; j < data->shape.lanes; j++)
            data->out[item] = gold_apply_operator(data->type, op, data->out[item], data->in[first + j]);
    }
}

static void simulate_iota(op_data *data)
{
    op_generate_integers(data, 0, ITEMS, 1, 100);
    op_generate_integers(data, ITEMS, ITEMS, -20, 20);
    for (size_t item = 0; item < ITEMS; item++) {
        uint64_t *const v = data->out + OP_VECTORS + item * data->shape.lanes;
        for (size_t j = 0; j < data->shape.lanes; j++)
            v[j] = j ? gold_apply_operator(data->type, GOLD_ADD, v[j - 1], data->in[ITEMS + item]) : data->in[item];
    }
}

static void simulate_compare(op_data *data)
{
    const size_t lanes = data->shape.lanes;
    op_generate_integers(data, OP_VECTORS, ITEMS * lanes, -2, 2);
    op_generate_integers(data, OP_OPERANDS, ITEMS * lanes, -2, 2);
    for (size_t item = 0; item < ITEMS; item++) {
        const uint64_t *const v = data->in + OP_VECTORS + item * lanes;
        const uint64_t *const w = data->in + OP_OPERANDS + item * lanes;
        data->out[item] = 0;
        for (size_t j = 0; j < lanes; j++) {
            const bool holds[] = {gold_is_less(data->type, v[j], w[j]), v[j] == w[j],
                                  !gold_is_less(data->type, v[j], w[0])};
            data->out[item] |= (uint64_t)holds[data->variant_index] << j;
        }
    }
}

static void simulate_masks(op_data *data)
{
    for (size_t item = 0; item < data->items; item++) {
        const int64_t n = (int64_t)item - 5;
        data->in[item] = scalar_encode_integer(data->type, n);
        data->out[item] = 0;
        for (int64_t j = 0; j < 64; j++) {
            const bool enabled[] = {j < n, j == n, n != 0};
            data->out[item] |= (uint64_t)enabled[data->variant_index] << j;
        }
    }
}

static void convert_vectors(op_data *data)
{
    for (size_t i = OP_VECTORS; i < OP_VECTORS + data->items * data->shape.lanes; i++)
        data->out[i] = gold_convert_scalar(data->out_type, data->type, data->in[i]);
}

static void simulate_convert(op_data *data)
{
    for (size_t i = OP_VECTORS; data->type->kind == SCALAR_FLOAT && i < OP_OPERANDS; i++)
        data->in[i] = scalar_encode_float(data->type, (double)gold_generate_in_range(data->random, 0, 2000) / 8 - 125);
    convert_vectors(data);
}

// Replaces NaN inputs with infinities, because a conversion need not preserve NaN payloads.
static void simulate_from_half(op_data *data)
{
    for (size_t i = OP_VECTORS; i < OP_OPERANDS; i++)
        if (isnan(scalar_decode_float(data->type, data->in[i])))
            data->in[i] &= 0xFC00;
    convert_vectors(data);
}

// Inputs range from below the smallest half to above the largest, with few significant bits to produce rounding ties.
static void simulate_to_half(op_data *data)
{
    for (size_t i = OP_VECTORS; i < OP_OPERANDS; i++)
        data->in[i] =
            scalar_encode_float(data->type, ldexp((double)gold_generate_in_range(data->random, 0, 16384) - 8192,
                                                  (int)gold_generate_in_range(data->random, 0, 44) - 39));
    convert_vectors(data);
}

static void simulate_bit_cast(op_data *data)
{
    uint64_t bytes[OP_CELLS];
    for (size_t i = 0; i < ITEMS * data->shape.lanes; i++)
        scalar_store(data->type, bytes, i, data->in[OP_VECTORS + i]);
    for (size_t i = 0; i < ITEMS * data->shape.a; i++)
        data->out[OP_VECTORS + i] = scalar_load(data->out_type, bytes, i);
}

static void simulate_tile_mad(op_data *data)
{
    const size_t rows = data->shape.a, depth = data->shape.b, cols = data->shape.lanes;
    op_generate_integers(data, OP_VECTORS, ITEMS * rows * depth, -300, 300);
    op_generate_integers(data, OP_OPERANDS, ITEMS * depth * cols, -300, 300);
    for (size_t i = 0; i < ITEMS * rows * cols; i++) {
        const size_t item = i / (rows * cols), row = i / cols % rows, col = i % cols;
        double sum = (double)item;
        for (size_t k = 0; k < depth; k++)
            sum += scalar_decode_float(data->type, data->in[OP_VECTORS + (item * rows + row) * depth + k]) *
                   scalar_decode_float(data->type, data->in[OP_OPERANDS + (item * depth + k) * cols + col]);
        data->out[OP_VECTORS + i] = scalar_encode_float(data->out_type, sum);
    }
}

#define REGISTERS(op, group)                                                                             \
    .family = "registers", .name = #op, .source = slm_embedded_verify_registers, .model = simulate_##op, \
    .items = (group)

static const operation lanes = {
    REGISTERS(lanes, ITEMS),
    .variants = {"fill", "copy", "merge", "merge-scalar", "select", "assign", "nested", "round-trip", "replicate",
                 "permute", "transpose"},
};
static const operation reduce = {REGISTERS(reduce, ITEMS), .variants = REDUCTION_VARIANTS, .integer_variant_count = 3,
                                 .uses_arithmetic = true};
static const operation iota = {REGISTERS(iota, ITEMS), .uses_arithmetic = true};
static const operation compare = {REGISTERS(compare, ITEMS), .variants = {"less", "equal", "at-least-scalar"},
                                  .uses_arithmetic = true};
static const operation masks = {REGISTERS(masks, 75), .variants = {"first-lanes", "lane", "lanes-if"}};
static const operation convert = {REGISTERS(convert, ITEMS), .uses_arithmetic = true};
static const operation from_half = {REGISTERS(from_half, 128)};
static const operation to_half = {REGISTERS(to_half, 128)};
static const operation bit_cast = {REGISTERS(bit_cast, ITEMS)};
static const operation tile_mad = {REGISTERS(tile_mad, ITEMS)};

void verify_add_register_cases(verify_list *list)
{
    static const op_shape moved[] = {{.type = "uchar", 48},
                                     {.type = "half", 24},
                                     {.type = REAL_HALF, 6},
                                     {.type = "float", 12},
                                     {.type = "double", 6}};
    for (size_t i = 0; i < COUNT_OF(moved); i++)
        operation_add_cases(list, &lanes, moved[i]);

    static const op_shape computed[] = {{.type = "char", 11},  {.type = "uchar", 64}, {.type = "int", 1},
                                        {.type = "uint", 15},  {.type = "long", 8},   {.type = "float", 33},
                                        {.type = "double", 5}, {.type = REAL_HALF, 7}};
    for (size_t i = 0; i < COUNT_OF(computed); i++) {
        op_shape shape = computed[i];
        operation_add_cases(list, &reduce, shape);
        operation_add_cases(list, &iota, shape);
        shape.out_type = "ulong";
        operation_add_cases(list, &compare, shape);
    }
    operation_add_cases(list, &masks, (op_shape){.type = "int", .lanes = 64, .out_type = "ulong"});

    static const op_row pairs[] = {
        {&convert, {"char", 17, 17, .out_type = "float"}},      {&convert, {"float", 9, 9, .out_type = "short"}},
        {&convert, {"uint", 8, 8, .out_type = "uchar"}},        {&convert, {"int", 3, 3, .out_type = "double"}},
        {&from_half, {"half", 19, 19, .out_type = "float"}},    {&from_half, {REAL_HALF, 8, 8, .out_type = "float"}},
        {&to_half, {"float", 19, 19, .out_type = "half"}},      {&to_half, {"float", 8, 8, .out_type = REAL_HALF}},
        {&bit_cast, {"uchar", 12, 3, .out_type = "float"}},     {&bit_cast, {"double", 3, 12, .out_type = "half"}},
        {&bit_cast, {"float", 5, 5, .out_type = "int"}},        {&bit_cast, {"short", 8, 2, .out_type = "long"}},
        {&tile_mad, {"float", 11, 3, 5, .out_type = "float"}},  {&tile_mad, {"half", 8, 4, 8, .out_type = "float"}},
        {&tile_mad, {REAL_HALF, 4, 2, 3, .out_type = "float"}},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        operation_add_cases(list, pairs[i].op, pairs[i].shape);
}
