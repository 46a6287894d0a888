// Runs one gather or scatter on strided views, and compares the output with the reference.
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "verify/move_cases.h"

#define GATHER(bytes, ...) {SLM_GATHER, bytes, __VA_ARGS__}
#define SCATTER(bytes, ...) {SLM_SCATTER, bytes, __VA_ARGS__}
#define REDUCE(OP, TYPE, bytes, ...) SCATTER(bytes, __VA_ARGS__, .op = SLM_SCATTER_##OP, .type = SLM_##TYPE)
#define SIGNED_8 8, .negative_from_end = true

// Each row is: parameters, table_count, row_stride, rank, shape, and the strides of the table, list and indices.
// Together, the rows cover every code path of indexed_view.cl. Rows with equal index types and ops share a program.
const verify_indexed_view_row verify_indexed_view_rows[] = {
    {"middle-axis", {GATHER(4, SIGNED_8), 31, 48, .rank = 3, {37, 90, 12}, {1488, 0, 4}, {4320, 48, 4}, {0, 8, 0}}},
    {"last-axis", {GATHER(2, SIGNED_8), 301, 2, .rank = 2, {131, 257}, {602, 0}, {514, 2}, {0, 8}}},
    {"along-first-axis", {GATHER(4, SIGNED_8), 53, 804, .rank = 2, {171, 201}, {0, 4}, {804, 4}, {1608, 8}}},
    {"column-major-flipped", {GATHER(8, SIGNED_8), 997, -8, .rank = 2, {301, 19}, {0, -8000}, {-168, 8}, {-16, 0}}},
    {"five-axes-byte-indices",
     {GATHER(3, 1, .masked = true),
      200,
      7,
      .rank = 5,
      {3, 4, 5, 6, 7},
      {1400, 0, 0, 4200, 0},
      {3, 9, 36, 180, 1080},
      {1, 0, 3, 0, 15}}},
    {"middle-axis", {SCATTER(4, SIGNED_8), 31, 48, .rank = 3, {37, 90, 12}, {1488, 0, 4}, {4320, 48, 4}, {0, 8, 0}}},
    {"along-last-axis", {SCATTER(4, SIGNED_8), 301, 4, .rank = 2, {131, 257}, {1204, 0}, {1028, 4}, {2056, 8}}},
    {"column-slice", {SCATTER(2, SIGNED_8), 1009, 100, .rank = 2, {9001, 11}, {0, 6}, {22, 2}, {8, 0}}},
    {"keeps-last",
     {SCATTER(8, SIGNED_8), 3001, 8, .rank = 2, {7, 1201}, {0, 0}, {8, 56}, {9608, 8}, .keeps_last = true}},
    {"broadcast-short-indices",
     {SCATTER(16, 2, .masked = true), 5003, -80, .rank = 2, {2001, 5}, {0, 16}, {0, 16}, {6, 0}}},
    {"last-axis", {REDUCE(ADD, FLOAT, 4, SIGNED_8), 101, 4, .rank = 2, {131, 257}, {404, 0}, {1028, 4}, {0, 8}}},
    {"along-first-axis",
     {REDUCE(ADD, FLOAT, 4, SIGNED_8), 53, 804, .rank = 2, {171, 201}, {0, 4}, {804, 4}, {1608, 8}}},
    {"broadcast",
     {REDUCE(ADD, FLOAT, 12, SIGNED_8), 2003, 40, .rank = 3, {3, 997, 2}, {0, 0, 20}, {0, 0, 0}, {0, 8, 0}}},
    {"sparse-rows", {REDUCE(ADD, FLOAT, 8, SIGNED_8), 40009, 8, .rank = 1, {2001}, {0}, {8}, {8}}},
    {"big-endian",
     {REDUCE(ADD, FLOAT, 4, SIGNED_8),
      97,
      32,
      .rank = 2,
      {1201, 7},
      {0, 4},
      {28, 4},
      {8, 0},
      .swaps_table_bytes = true}},
    {"along-middle-axis",
     {REDUCE(MAX, HALF, 2, 2, .masked = true),
      17,
      46,
      .rank = 3,
      {41, 39, 23},
      {782, 0, 2},
      {1794, 46, 2},
      {2, 82, 3198}}},
    {"column-major", {REDUCE(MIN, LONG, 8, 1), 250, 8, .rank = 2, {1501, 13}, {0, 2000}, {104, 8}, {1, 0}}},
    {},
};

static constexpr size_t NO_ROW = SIZE_MAX;

typedef struct {
    const gold_indexed_view *view;
    gold_indexed_offsets spans;
    unsigned char *indices;
    uint8_t *mask;
    size_t *rows; // the row of each position, or NO_ROW
    size_t first_out_of_range;
    test_buffers buffers;
} view_fixture;

void verify_format_indexed_view_name(const verify_indexed_view_row *row, char *name, size_t size)
{
    const slm_indexed_params *const params = &row->view.params;
    snprintf(name, size, "indexed/%s%s/%s", verify_get_indexed_op_name(params),
             params->op ? slm_type_name(params->type) : "", row->name);
}

// A few indices are just past an end of the table, if the index type can hold that value.
static void generate_indices(verify_env *env, view_fixture *fixture)
{
    const gold_indexed_view *const view = fixture->view;
    const slm_indexed_params *const params = &view->params;
    const bool is_signed = params->signed_indices || params->negative_from_end;
    const size_t max_index = UINT64_MAX >> (64 - 8 * params->index_bytes + is_signed);
    const size_t position_count = fixture->spans.position;
    const bool has_errors = view->table_count < max_index && gold_generate_bits(&env->random) % 2;
    uint64_t *const values = (uint64_t *)fixture->rows + position_count;
    fixture->first_out_of_range = SIZE_MAX;
    for (size_t i = 0; i < position_count; i++) {
        const size_t distance = gold_generate_in_range(&env->random, 0, size_min(view->table_count - 1, max_index));
        const bool from_end = params->negative_from_end && gold_generate_bits(&env->random) % 2;
        const bool is_invalid = has_errors && gold_generate_in_range(&env->random, 0, position_count / 3) == 0;
        if (fixture->mask)
            fixture->mask[i] = (uint8_t)(gold_generate_bits(&env->random) % 4 * 85);
        const bool is_enabled = !fixture->mask || fixture->mask[i];
        const size_t magnitude = is_invalid ? view->table_count : distance;
        values[i] = from_end ? ~magnitude : magnitude;
        fixture->rows[i] = is_invalid || !is_enabled ? NO_ROW : from_end ? view->table_count - 1 - distance : distance;
        if (is_invalid && is_enabled)
            fixture->first_out_of_range = size_min(fixture->first_out_of_range, i);
    }
    for (size_t element = gold_indexed_count_elements(view); element-- > 0;) {
        const gold_indexed_offsets offsets = gold_indexed_locate(view, element, 0);
        memcpy(fixture->indices + offsets.index, &values[offsets.position], params->index_bytes);
    }
}

// Stores -1, 0 or 1 in each scalar of an element, so that sums are exact in any order.
static void store_small_numbers(verify_env *env, const gold_indexed_view *view, unsigned char *element, bool is_table)
{
    const size_t bytes = slm_type_bytes(view->params.type);
    for (size_t offset = 0; offset < view->params.elem_bytes; offset += bytes) {
        const double value = (double)gold_generate_in_range(&env->random, 0, 2) - 1;
        unsigned char number[sizeof value];
        gold_convert_element(&(slm_conversion){.src_type = SLM_DOUBLE, .dst_type = view->params.type}, 0, number,
                             &value);
        for (size_t i = 0; i < bytes; i++)
            element[offset + i] = number[is_table && view->swaps_table_bytes ? bytes - 1 - i : i];
    }
}

static void generate_float_operands(verify_env *env, view_fixture *fixture)
{
    const gold_indexed_view *const view = fixture->view;
    test_buffers *const buffers = &fixture->buffers;
    for (size_t element = gold_indexed_count_elements(view); element-- > 0;) {
        const size_t row = fixture->rows[gold_indexed_locate(view, element, 0).position];
        const gold_indexed_offsets offsets = gold_indexed_locate(view, element, row == NO_ROW ? 0 : row);
        store_small_numbers(env, view, buffers->in + buffers->in_start + offsets.list, false);
        store_small_numbers(env, view, buffers->out + buffers->out_start + offsets.table, true);
    }
    memcpy(buffers->gold + buffers->out_start, buffers->out + buffers->out_start, buffers->data_bytes);
}

// Returns whether any duplicate may win. If an index moves several elements, slm always stores the last duplicate.
static bool accepts_any_duplicate(const gold_indexed_view *view)
{
    bool has_slices = false;
    for (size_t i = 0; i < view->rank; i++)
        has_slices |= view->shape[i] > 1 && view->table_strides[i] && !view->index_strides[i];
    return view->params.direction == SLM_SCATTER && !view->params.op && !view->keeps_last && !has_slices;
}

static void compute_expected_output(view_fixture *fixture)
{
    const gold_indexed_view *const view = fixture->view;
    const test_buffers *const buffers = &fixture->buffers;
    const bool is_scatter = view->params.direction == SLM_SCATTER;
    unsigned char *const gold = buffers->gold + buffers->out_start, *const in = buffers->in + buffers->in_start;
    const size_t element_count = gold_indexed_count_elements(view);
    // The second pass repeats the stores that match the device's output.
    for (int pass = 0; pass <= accepts_any_duplicate(view); pass++) {
        for (size_t element = 0; element < element_count; element++) {
            const size_t row = fixture->rows[gold_indexed_locate(view, element, 0).position];
            if (row == NO_ROW)
                continue;
            const gold_indexed_offsets offsets = gold_indexed_locate(view, element, row);
            if (pass == 0 || memcmp(buffers->out + buffers->out_start + offsets.table, in + offsets.list,
                                    view->params.elem_bytes) == 0)
                gold_indexed_move_element(view, offsets, is_scatter ? gold : in, is_scatter ? in : gold);
        }
    }
}

static slm_status run_view(verify_env *env, slm_indexed *indexed, view_fixture *fixture, bool on_buffers)
{
    const gold_indexed_view *const view = fixture->view;
    test_buffers *const buffers = &fixture->buffers;
    SLM_TRY(test_buffers_allocate(env, buffers));
    generate_indices(env, fixture);
    if (view->params.op && view->params.type >= SLM_HALF)
        generate_float_operands(env, fixture);
    const slm_indexed_layout layout = {
        view->rank,         view->shape,         view->row_stride, view->table_strides,
        view->list_strides, view->index_strides, view->keeps_last, view->swaps_table_bytes};
    const verify_index_operands operands = {.layout = &layout,
                                            .indices = fixture->indices,
                                            .index_bytes = fixture->spans.index,
                                            .mask = fixture->mask,
                                            .count = fixture->spans.position,
                                            .table_count = view->table_count,
                                            .first_out_of_range = fixture->first_out_of_range};
    SLM_TRY(verify_run_indexed(env, indexed, &operands, on_buffers, buffers));
    compute_expected_output(fixture);
    return SLM_OK;
}

verify_outcome verify_indexed_view(verify_env *env, const gold_indexed_view *view, verify_call call)
{
    slm_indexed_params params = view->params;
    params.strategy = call.strategy;
    const bool is_scatter = params.direction == SLM_SCATTER;
    view_fixture fixture = {.view = view, .spans = gold_indexed_get_spans(view)};
    if (verify_should_skip_races(env, accepts_any_duplicate(view), params.elem_bytes))
        return VERIFY_SKIPPED;
    fixture.buffers = test_buffers_init(call, is_scatter ? fixture.spans.table : fixture.spans.list,
                                        is_scatter ? fixture.spans.list : fixture.spans.table);
    fixture.indices = calloc(fixture.spans.index, 1);
    fixture.mask = params.masked ? malloc(fixture.spans.position) : nullptr;
    // The second half holds the index values while they are generated.
    fixture.rows = calloc(2 * fixture.spans.position, sizeof(size_t));
    slm_indexed *indexed = nullptr;
    slm_status status = fixture.indices && fixture.rows && (fixture.mask || !params.masked)
                            ? slm_indexed_create(env->context, &params, &indexed)
                            : slm_fail_out_of_memory("the indices");
    if (status == SLM_OK)
        status = run_view(env, indexed, &fixture, call.on_buffers);
    slm_indexed_destroy(indexed);
    free(fixture.indices);
    free(fixture.mask);
    free(fixture.rows);
    return test_buffers_finish(env, &fixture.buffers, status);
}
