// Scalar reference models of block accesses, gathers, scatters and copies (the "access/" cases).
#include <string.h>

#include "base/sizes.h"
#include "verify/operation.h"

extern const char slm_embedded_verify_access[];

enum { ITEMS = 4, WINDOW = OP_CELLS / ITEMS };

// Initializes the expected output from the input: the SLM cells, and `count` elements starting at index `first`.
static void init_expected_output(op_data *data, size_t first, size_t count)
{
    if (!op_variant_contains(data, "global"))
        memcpy(data->out, data->in, OP_CELLS * sizeof *data->out);
    memcpy(data->out + first, data->in + first, count * sizeof *data->out);
}

static bool is_write_variant(const op_data *data)
{
    return op_variant_contains(data, "store") || op_variant_contains(data, "scatter");
}

static void move_element(op_data *data, size_t element, size_t cell)
{
    if (is_write_variant(data))
        data->out[cell] = data->in[element];
    else
        data->out[element] = data->in[cell];
}

static void simulate_block(op_data *data)
{
    const int64_t lanes = (int64_t)data->shape.lanes;
    const size_t byte_starts[ITEMS] = {1, 4, 8, 12};
    const int64_t counts[ITEMS] = {op_variant_contains(data, "-if") ? 0 : -1, lanes / 2, lanes - 1, lanes + 5};
    const bool aligned = op_variant_contains(data, "aligned") || op_variant_contains(data, "streaming");
    init_expected_output(data, OP_VECTORS, ITEMS * data->shape.lanes);
    for (size_t item = 0; item < ITEMS; item++) {
        const size_t alignment = op_variant_contains(data, "streaming") ? 32 : 16, size = data->type->bytes;
        const size_t start = item * WINDOW + (aligned ? alignment / size : size == 1 ? byte_starts[item] : item + 1);
        data->aux[item] = start;
        data->aux[OP_MASKS + item] = (uint64_t)counts[item];
        const int64_t active_lanes = op_variant_contains(data, "partial")                ? counts[item]
                                     : op_variant_contains(data, "-if") && !counts[item] ? 0
                                                                                         : lanes;
        for (size_t j = 0; j < data->shape.lanes && (int64_t)j < active_lanes; j++)
            move_element(data, OP_VECTORS + item * data->shape.lanes + j, start + j);
    }
}

// Simulates a gather or scatter. Each set bit of `channels` selects an element relative to the lane's offset, and adds
// a row to the vector. Offsets are sampled from a small range, so that lanes collide.
static void simulate_lanes(op_data *data, uint64_t channels, size_t item_step, size_t lane_step)
{
    const size_t lanes = data->shape.lanes, rows = data->shape.b;
    init_expected_output(data, OP_VECTORS, ITEMS * rows * lanes);
    for (size_t item = 0; item < ITEMS; item++) {
        const uint64_t mask = op_variant_contains(data, "masked") ? data->aux[OP_MASKS + item] : UINT64_MAX;
        for (size_t j = 0; j < lanes; j++) {
            const size_t cell =
                item * item_step + gold_generate_in_range(data->random, 0, size_min(lanes, 32)) * lane_step;
            data->aux[item * lanes + j] = mask >> j & 1 ? cell * data->type->bytes : INVALID_OFFSET;
            for (size_t channel = 0, row = 0; mask >> j & 1 && row < rows; channel++)
                if (channels >> channel & 1)
                    move_element(data, OP_VECTORS + (item * rows + row++) * lanes + j, cell + channel);
        }
    }
}

// Adjacent elements belong to different work-items.
static void simulate_gather(op_data *data)
{
    simulate_lanes(data, 1, 1, ITEMS);
}

static void simulate_gather_vs(op_data *data)
{
    simulate_lanes(data, UINT64_MAX, WINDOW, 1);
}

static void simulate_gather_rgba(op_data *data)
{
    simulate_lanes(data, data->shape.a, WINDOW, 4);
}

static void simulate_block_2d(op_data *data)
{
    const int64_t rows = (int64_t)data->shape.a, cols = (int64_t)data->shape.lanes, pitch = (int64_t)data->shape.b;
    const int64_t width = pitch - 2, height = OP_CELLS / pitch;
    const int64_t in_bounds[ITEMS][2] = {{0, 0}, {width - cols, 1}, {1, rows + 1}, {width - cols, height - rows}};
    const int64_t out_of_bounds[ITEMS][2] = {{-1, -1}, {width - cols + 1, rows}, {1, height - 1}, {-100000, 100000}};
    const bool transposed = op_variant_contains(data, "transposed");
    init_expected_output(data, OP_VECTORS, ITEMS * (size_t)(rows * cols));
    init_expected_output(data, OP_OPERANDS, ITEMS * (size_t)(rows * cols));
    for (int64_t item = 0; item < ITEMS; item++) {
        const int64_t *const corner =
            op_variant_contains(data, "global") && data->group == 1 ? out_of_bounds[item] : in_bounds[item];
        data->aux[item] = (uint64_t)corner[0];
        data->aux[OP_MASKS + item] = (uint64_t)corner[1];
        for (int64_t i = 0; i < rows * cols; i++) {
            const int64_t r = i / cols, c = i % cols, x = corner[0] + c, y = corner[1] + r;
            const int64_t element = item * rows * cols + (transposed ? OP_OPERANDS + c * rows + r : OP_VECTORS + i);
            if (x >= 0 && x < width && y >= 0 && y < height)
                move_element(data, (size_t)element, (size_t)(y * pitch + x));
            else if (!is_write_variant(data))
                data->out[element] = 0;
        }
    }
}

static void simulate_copy_async(op_data *data)
{
    const bool aligned = op_variant_contains(data, "aligned");
    data->aux[0] = aligned ? 16 : 3;
    data->aux[1] = aligned ? 32 : 6;
    data->aux[2] = op_variant_contains(data, "empty") ? 0 : 571 + data->group;
    init_expected_output(data, 0, 0);
    memcpy(data->out + data->aux[0], data->in + OP_VECTORS + data->aux[1], data->aux[2] * sizeof *data->out);
}

static void simulate_load_direct(op_data *data)
{
    const size_t bytes = data->shape.a;
    for (size_t item = 0; item < data->items; item++) {
        data->aux[item] = gold_generate_in_range(data->random, 0, 400) * (bytes == 12 ? 4 : bytes);
        memcpy(data->out + item * bytes, data->in + data->aux[item], bytes * sizeof *data->out);
    }
}

#define ACCESS(op, group) \
    .family = "access", .name = #op, .source = slm_embedded_verify_access, .model = simulate_##op, .items = (group)
#define SLM_GATHER_VARIANTS "slm-gather", "slm-scatter", "slm-gather-masked", "slm-scatter-masked"
#define GLOBAL_GATHER_VARIANTS "global-gather", "global-scatter", "global-gather-masked", "global-scatter-masked"

static const operation block = {
    ACCESS(block, ITEMS),
    .variants = {"slm-load", "slm-store", "slm-load-aligned", "slm-store-aligned", "slm-load-partial",
                 "slm-store-partial", "slm-load-if", "slm-store-if", "global-load", "global-store",
                 "global-load-aligned", "global-store-aligned", "global-load-partial", "global-store-partial",
                 "global-load-if", "global-store-if", "global-store-streaming"},
};
static const operation gather = {ACCESS(gather, ITEMS), .variants = {SLM_GATHER_VARIANTS, GLOBAL_GATHER_VARIANTS}};
static const operation gather_vs = {ACCESS(gather_vs, ITEMS),
                                    .variants = {SLM_GATHER_VARIANTS, GLOBAL_GATHER_VARIANTS}};
static const operation gather_rgba = {ACCESS(gather_rgba, ITEMS),
                                      .variants = {SLM_GATHER_VARIANTS, GLOBAL_GATHER_VARIANTS}};
static const operation block_2d = {
    ACCESS(block_2d, ITEMS),
    .variants = {"slm-load", "slm-store", "slm-load-transposed", "slm-store-transposed", "slm-tile-load",
                 "slm-tile-store", "global-load", "global-store", "global-load-transposed", "global-store-transposed"},
};
static const operation copy_async = {ACCESS(copy_async, 33), .variants = {"aligned", "odd", "empty"}};
static const operation load_direct = {ACCESS(load_direct, 150)};

void verify_add_access_cases(verify_list *list)
{
    // `blocks` covers every type and, for each element size, lane counts with every class of remainder.
    static const op_shape blocks[] = {
        {.type = "char", 3},  {.type = "uchar", 5},   {.type = "char", 7},     {.type = "uchar", 24},
        {.type = "char", 33}, {.type = "uchar", 65},  {.type = "short", 1},    {.type = "ushort", 7},
        {.type = "half", 24}, {.type = "short", 33},  {.type = REAL_HALF, 5},  {.type = "int", 3},
        {.type = "uint", 5},  {.type = "float", 15},  {.type = "int", 24},     {.type = "long", 1},
        {.type = "ulong", 7}, {.type = "double", 11}, {.type = "half", 15, 3}, {.type = "float", 32, 4},
    };
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        operation_add_cases(list, &block, blocks[i]);

    static const size_t lanes[SCALAR_TYPE_COUNT] = {64, 5, 33, 1, 8, 3, 7, 16, 11, 24, 2};
    for (size_t i = 0; i < SCALAR_TYPE_COUNT; i++)
        operation_add_cases(list, &gather, (op_shape){.type = scalar_types[i].name, .lanes = lanes[i], .b = 1});
    operation_add_cases(list, &gather, (op_shape){.type = REAL_HALF, .lanes = 16, .b = 1});

    static const op_shape runs[] = {{.type = "uchar", 7, 4, 4},
                                    {.type = "half", 5, 3, 3},
                                    {.type = "float", 16, 2, 2},
                                    {.type = "int", 3, 8, 8},
                                    {.type = "double", 8, 2, 2}};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        operation_add_cases(list, &gather_vs, runs[i]);

    for (size_t channels = 1; channels <= 15; channels++)
        operation_add_cases(list, &gather_rgba,
                            (op_shape){.type = channels % 2 ? "int" : "float",
                                       .lanes = (size_t)8 << channels % 3,
                                       .a = channels,
                                       .b = (size_t)__builtin_popcountll(channels)});

    static const op_shape tiles[] = {{.type = "uchar", 8, 2, 21},
                                     {.type = "half", 3, 5, 20},
                                     {.type = "float", 8, 4, 24},
                                     {.type = "long", 2, 3, 9}};
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        operation_add_cases(list, &block_2d, tiles[i]);
        operation_add_cases(list, &copy_async, (op_shape){.type = tiles[i].type, .lanes = 1});
    }
    static const size_t direct_bytes[] = {1, 2, 4, 12, 16};
    for (size_t i = 0; i < COUNT_OF(direct_bytes); i++)
        operation_add_cases(list, &load_direct, (op_shape){.type = "uchar", .lanes = 1, .a = direct_bytes[i]});
}
