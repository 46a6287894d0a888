// Scalar reference models of register tiles, tile views, and arithmetic on both (the "vectors/" cases).
#include <string.h>

#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_tiles[];

enum { ITEMS = 32, PART_COLUMNS = 3, PART_LANES = 6 };

// The operands and result of one work-item.
typedef struct {
    size_t lanes; // number of elements in the tile
    const uint64_t *tile, *other, *third;
    uint64_t *result; // the expected tile, initialized as a copy of `tile`
} item_data;

static item_data init_work_item(op_data *data, size_t item)
{
    const size_t lanes = data->shape.a * data->shape.lanes, first = item * lanes;
    memcpy(data->out + OP_VECTORS + first, data->in + OP_VECTORS + first, lanes * sizeof *data->out);
    return (item_data){lanes, data->in + OP_VECTORS + first, data->in + OP_OPERANDS + first,
                       data->in + OP_THIRD_OPERANDS + first, data->out + OP_VECTORS + first};
}

static void simulate_tile_operations(op_data *data)
{
    for (size_t item = 0; item < ITEMS; item++) {
        const item_data operands = init_work_item(data, item);
        for (size_t j = 0; j < operands.lanes; j++) {
            const bool enabled = data->aux[OP_MASKS + item] >> j & 1;
            const size_t cell = gold_generate_in_range(data->random, 0, OP_CELLS - 1);
            data->aux[item * operands.lanes + j] = enabled ? cell * data->type->bytes : INVALID_OFFSET;
            const uint64_t results[] = {
                operands.other[1], operands.other[j], enabled ? operands.other[j] : operands.tile[j],
                operands.tile[operands.lanes - 1 - j], enabled ? data->in[cell] : operands.tile[j]};
            operands.result[j] = results[data->variant_index];
        }
    }
}

// Maps lane j of the kernel's one-dimensional view to a lane of the tile.
static size_t get_flat_view_lane(size_t j)
{
    return 1 + 2 * j;
}

// Maps lane j of the kernel's two-dimensional view to a row of the tile.
static size_t get_view_row(const op_data *data, size_t j)
{
    return data->shape.a - 3 + 2 * (j / PART_COLUMNS);
}

static size_t get_view_column(size_t j)
{
    return 1 + j % PART_COLUMNS;
}

// Most offsets keep part of the view in bounds. Work-items 0 and 1 use +-`far_offset`, to detect 32-bit wraparound.
static int64_t generate_view_offset(op_data *data, size_t item, int64_t size, int64_t far_offset)
{
    if (item < 2)
        return item == 0 ? far_offset : -far_offset;
    return (int64_t)gold_generate_in_range(data->random, 0, 2 * (size_t)size) - size;
}

static void simulate_views(op_data *data)
{
    const bool is_flat = !op_variant_contains(data, "2d"), moves = op_variant_contains(data, "-at");
    const int64_t height = is_flat ? 1 : (int64_t)data->shape.a;
    const int64_t width = (int64_t)(data->shape.a * data->shape.lanes) / height;
    for (size_t item = 0; item < ITEMS; item++) {
        const item_data operands = init_work_item(data, item);
        const int64_t row_offset = moves && !is_flat ? generate_view_offset(data, item, height - 1, 0) : 0;
        const int64_t column_offset =
            moves ? generate_view_offset(data, item, width, is_flat ? INT32_MAX : INT64_C(1) << 32) : 0;
        data->aux[item] = (uint64_t)row_offset;
        data->aux[OP_MASKS + item] = (uint64_t)column_offset;
        for (size_t j = 0; j < PART_LANES; j++) {
            const size_t index = OP_OPERANDS + item * PART_LANES + j;
            const int64_t row = is_flat ? 0 : (int64_t)get_view_row(data, j) + row_offset;
            const int64_t column = (int64_t)(is_flat ? get_flat_view_lane(j) : get_view_column(j)) + column_offset;
            const bool in_bounds = row >= 0 && row < height && column >= 0 && column < width;
            data->out[index] = data->in[index];
            if (op_variant_contains(data, "select"))
                data->out[index] = in_bounds ? operands.tile[row * width + column] : 0;
            else if (in_bounds)
                operands.result[row * width + column] = data->in[index];
        }
    }
}

enum { COMPUTE, SCALAR_FIRST, UPDATE, MAP_1, MAP_2, MAP_3, PARTS, PARTS_2D };

static void compute_lane(const op_data *data, const item_data *operands, size_t j)
{
    const scalar_type *const type = data->type;
    const size_t width = data->shape.lanes;
    uint64_t maximum = operands->other[0];
    switch (data->variant_index) {
    case COMPUTE:
        operands->result[j] = gold_apply_operator(type, GOLD_MUL, operands->other[j], operands->third[j]);
        break;
    case SCALAR_FIRST:
        operands->result[j] = gold_apply_operator(type, GOLD_SUB, operands->third[1], operands->tile[j]);
        break;
    case UPDATE:
        for (size_t k = 1; k < operands->lanes; k++)
            maximum = gold_apply_operator(type, GOLD_MAX, maximum, operands->other[k]);
        operands->result[j] = gold_apply_operator(type, GOLD_SUB, operands->tile[j], maximum);
        break;
    case MAP_1:
        operands->result[j] = gold_apply_operator(type, GOLD_MUL, scalar_encode_integer(type, -1), operands->third[j]);
        break;
    case MAP_2:
        operands->result[j] = gold_apply_operator(type, GOLD_MIN, operands->tile[j], operands->third[j]);
        break;
    case MAP_3:
        operands->result[j] = gold_apply_operator(
            type, GOLD_ADD, gold_apply_operator(type, GOLD_MUL, operands->tile[j], operands->other[j]),
            operands->third[j]);
        break;
    case PARTS:
        operands->result[get_flat_view_lane(j)] =
            gold_apply_operator(type, GOLD_ADD, operands->tile[get_flat_view_lane(j)], operands->tile[j]);
        break;
    default:
        operands->result[get_view_row(data, j) * width + get_view_column(j)] =
            gold_apply_operator(type, GOLD_SUB, operands->tile[j / PART_COLUMNS * width + get_view_column(j)],
                                operands->third[get_flat_view_lane(j)]);
    }
}

// The operands are small enough that arithmetic is exact in every floating-point type.
static void simulate_arithmetic(op_data *data)
{
    op_generate_integers(data, OP_VECTORS, OP_ELEMS - OP_VECTORS, -30, 30);
    for (size_t item = 0; item < ITEMS; item++) {
        const item_data operands = init_work_item(data, item);
        for (size_t j = 0; j < (data->variant_index >= PARTS ? PART_LANES : operands.lanes); j++)
            compute_lane(data, &operands, j);
    }
}

#define TILES(op, function) \
    .family = "vectors", .name = #op, .source = slm_embedded_verify_tiles, .model = (function), .items = ITEMS

static const operation tile_operations = {TILES(whole, simulate_tile_operations),
                                          .variants = {"fill", "copy", "merge", "permute", "gather"}};
static const operation views = {
    TILES(views, simulate_views),
    .variants = {"select-2d", "assign-2d", "select-2d-at", "assign-2d-at", "select-at", "assign-at"},
};
static const operation arithmetic = {
    TILES(arithmetic, simulate_arithmetic),
    .variants = {"compute", "scalar-first", "update", "map-1", "map-2", "map-3", "parts", "parts-2d"},
    .uses_arithmetic = true,
};

void verify_add_tile_cases(verify_list *list)
{
    static const op_shape moved[] = {
        {.type = "uchar", 6, 3}, {.type = "half", 5, 3}, {.type = "float", 8, 4}, {.type = "long", 4, 3}};
    for (size_t i = 0; i < COUNT_OF(moved); i++) {
        operation_add_cases(list, &tile_operations, moved[i]);
        operation_add_cases(list, &views, moved[i]);
    }
    // Three arrays larger than these shapes would exceed the register file of Intel GPUs.
    static const op_shape computed[] = {
        {.type = "uchar", 4, 3}, {.type = REAL_HALF, 5, 3}, {.type = "float", 4, 4}, {.type = "long", 4, 3}};
    for (size_t i = 0; i < COUNT_OF(computed); i++)
        operation_add_cases(list, &arithmetic, computed[i]);
}
