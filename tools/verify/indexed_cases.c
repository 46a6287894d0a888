// Runs one indexed gather or scatter, and compares the output with the reference.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "plan/kernel_config.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "verify/gold/conversion.h"
#include "verify/gold/scatter.h"
#include "verify/move_cases.h"

#define GATHER(bytes, ...) {.direction = SLM_GATHER, .elem_bytes = bytes, __VA_ARGS__}
#define SCATTER(bytes, ...) {.direction = SLM_SCATTER, .elem_bytes = bytes, __VA_ARGS__}
#define COMBINE(OP, TYPE, bytes, ...) SCATTER(bytes, .op = SLM_SCATTER_##OP, .type = SLM_##TYPE, __VA_ARGS__)

// Together, the rows cover every code path of the indexed kernels. Adjacent rows with equal parameters share a program.
const verify_indices verify_indexed_rows[] = {
    {GATHER(4), 40001, 50, true, false},
    {GATHER(1, .index_bytes = 8, .masked = true, .signed_indices = true), 9001, 70001, true, true},
    {GATHER(12, .negative_from_end = true), 7001, 30011, true, true},
    {GATHER(80, .index_bytes = 8, .negative_from_end = true), 3001, 5003, true, true},
    {GATHER(203, .masked = true), 2003, 1511, true, true},
    {SCATTER(8, .index_bytes = 8, .masked = true, .negative_from_end = true), 9001, 40009, false, true},
    {SCATTER(4), 40001, 50, true, true},
    {SCATTER(4), 60001, 300007, true, true},
    {SCATTER(4), 90001, 3001, true, true},
    {SCATTER(72), 3001, 101, true, true},
    {SCATTER(72), 3001, 7001, true, false},
    {SCATTER(40, .masked = true), 6007, 31, true, false},
    {SCATTER(3), 30011, 301, true, true},
    {COMBINE(ADD, FLOAT, 4, .index_bytes = 8, .negative_from_end = true), 40001, 50, true, true},
    {COMBINE(ADD, FLOAT, 4, .index_bytes = 8, .negative_from_end = true), 40001, 30011, true, true},
    {COMBINE(ADD, HALF, 38, .masked = true), 9001, 11, true, true},
    {COMBINE(ADD, HALF, 38, .masked = true), 5003, 7001, false, false},
    {COMBINE(ADD, BFLOAT16, 2), 40001, 7, true, false},
    {COMBINE(ADD, BFLOAT16, 2), 9001, 20011, false, true},
    {COMBINE(ADD, DOUBLE, 328, .signed_indices = true), 2003, 301, true, true},
    {COMBINE(ADD, UCHAR, 3), 40001, 3001, true, true},
    {COMBINE(MIN, FLOAT, 12, .masked = true), 20011, 31, true, false},
    {COMBINE(MIN, FLOAT, 12, .masked = true), 20011, 9001, true, true},
    {COMBINE(MAX, INT, 4), 40001, 301, true, false},
    {COMBINE(MAX, INT, 4), 9001, 20011, true, true},
    {},
};

const char *verify_get_indexed_op_name(const slm_indexed_params *params)
{
    static const char *const ops[] = {"scatter", "add-", "min-", "max-"};
    return params->direction == SLM_SCATTER ? ops[params->op] : "gather";
}

void verify_format_indexed_name(const verify_indices *row, char *name, size_t size)
{
    const slm_indexed_params *const params = &row->params;
    snprintf(name, size, "indexed/%s%s/%zu-byte/table-%zu%s", verify_get_indexed_op_name(params),
             params->op ? slm_type_name(params->type) : "", params->elem_bytes, row->table_count,
             params->masked ? "-masked" : "");
}

static constexpr size_t NO_TARGET = SIZE_MAX;

typedef struct {
    const scalar_type *type;
    void *indices;
    uint8_t *mask;   // NULL if all elements are enabled
    size_t *targets; // the table index of each element, or NO_TARGET
    size_t first_out_of_range;
} index_list;

// Returns an index just past either end of the table, or `target` with its most significant bit set.
static uint64_t generate_out_of_range_index(verify_env *env, const verify_indices *spec, const index_list *list,
                                            size_t target)
{
    const uint64_t candidates[] = {spec->table_count, target | (uint64_t)1 << (8 * list->type->bytes - 1),
                                   ~(spec->params.negative_from_end ? spec->table_count : 0)};
    return candidates[gold_generate_in_range(&env->random, 0, COUNT_OF(candidates) - 1)];
}

static void generate_indices(verify_env *env, const verify_indices *spec, index_list *list)
{
    // The step `prime` is coprime with every table size, so the sequence contains no duplicates.
    const size_t prime = 1000003, start = gold_generate_bits(&env->random) % prime;
    list->first_out_of_range = SIZE_MAX;
    for (size_t i = 0; i < spec->count; i++) {
        const size_t target =
            (spec->has_duplicates ? gold_generate_bits(&env->random) : start + i * prime) % spec->table_count;
        const bool from_end = spec->params.negative_from_end && gold_generate_bits(&env->random) % 2;
        if (list->mask)
            list->mask[i] =
                gold_generate_bits(&env->random) % 4 ? (uint8_t)gold_generate_in_range(&env->random, 1, 255) : 0;
        const bool enabled = !list->mask || list->mask[i];
        const bool skipped =
            !enabled || (spec->has_out_of_range && gold_generate_in_range(&env->random, 0, spec->count / 4) == 0);
        if (skipped && enabled)
            list->first_out_of_range = size_min(list->first_out_of_range, i);
        list->targets[i] = skipped ? NO_TARGET : target;
        // Half of the masked-off elements have an in-range index.
        scalar_store(list->type, list->indices, i,
                     skipped && (enabled || i % 2) ? generate_out_of_range_index(env, spec, list, target)
                                                   : target - from_end * spec->table_count);
    }
}

static void store_float(slm_type type, unsigned char *number, double value)
{
    gold_convert_element(&(slm_conversion){.src_type = SLM_DOUBLE, .dst_type = type}, 0, number, &value);
}

// Fills `row` with integer multiples of `unit`, whose magnitude is at most max_units * unit.
static void generate_row(verify_env *env, const slm_indexed_params *params, unsigned char *row, size_t max_units,
                         double unit)
{
    for (size_t offset = 0; offset < params->elem_bytes; offset += slm_type_bytes(params->type)) {
        const double magnitude = (double)gold_generate_in_range(&env->random, 0, max_units) * unit;
        store_float(params->type, row + offset, gold_generate_bits(&env->random) % 2 ? magnitude : -magnitude);
    }
}

// Generates floating-point addends whose sums are exact in any order: the magnitudes added to one table element total
// at most `budget` units. Every fourth element uses subnormal floats if the device supports them.
static slm_status generate_exact_addends(verify_env *env, const verify_indices *spec, const index_list *list,
                                         test_buffers *buffers)
{
    const slm_indexed_params *const params = &spec->params;
    cl_device_fp_config floats = 0;
    SLM_TRY(slm_check_cl(
        clGetDeviceInfo(env->context->device.id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, nullptr),
        "query a device"));
    const double small_unit = params->type == SLM_FLOAT && floats & CL_FP_DENORM ? 0x1p-149 : 0x1p-12;
    const size_t budget = params->type == SLM_BFLOAT16 ? 1 << 7 : params->type == SLM_HALF ? 1 << 10 : 1 << 23;
    const size_t addend_count = spec->count / spec->table_count + 1, max_units = size_max(budget / addend_count, 1);
    size_t *const used_units = calloc(spec->table_count, sizeof *used_units);
    if (!used_units)
        return slm_fail_out_of_memory("the per-element totals");
    for (size_t target = 0; target < spec->table_count; target++)
        generate_row(env, params, buffers->out + buffers->out_start + target * params->elem_bytes, budget,
                     target % 4 ? 1 : small_unit);
    for (size_t i = 0; i < spec->count; i++) {
        const size_t target = list->targets[i];
        if (target == NO_TARGET)
            continue;
        // If an element has more addends than `budget`, the nonzero addends are distributed over the entire list.
        const bool counts =
            used_units[target] + max_units <= budget && gold_generate_in_range(&env->random, 1, addend_count) <= budget;
        used_units[target] += counts * max_units;
        generate_row(env, params, buffers->in + buffers->in_start + i * params->elem_bytes, counts * max_units,
                     target % 4 ? 1 : small_unit);
    }
    free(used_units);
    return SLM_OK;
}

// Generates random values and inserts signed zeros, infinities and NaNs, sparsely enough that NaNs determine only some
// results.
static void generate_special_values(verify_env *env, slm_type type, unsigned char *numbers, size_t bytes,
                                    size_t table_bytes)
{
    static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, -NAN};
    const size_t size = slm_type_bytes(type);
    gold_generate_values(&env->random, type, numbers, bytes);
    for (size_t i = 0; i < size_min(bytes, table_bytes) / size / 2; i++)
        store_float(type, numbers + size * gold_generate_in_range(&env->random, 0, bytes / size - 1),
                    special[i % COUNT_OF(special)]);
}

// Replaces the random bits of a floating-point scatter's operands with values whose results are order-independent.
static slm_status generate_float_operands(verify_env *env, const verify_indices *spec, const index_list *list,
                                          test_buffers *buffers)
{
    const slm_type type = spec->params.type;
    if (spec->params.op == SLM_SCATTER_ADD && spec->has_duplicates) {
        SLM_TRY(generate_exact_addends(env, spec, list, buffers));
    } else {
        generate_special_values(env, type, buffers->in + buffers->in_start, buffers->in_bytes, buffers->data_bytes);
        generate_special_values(env, type, buffers->out + buffers->out_start, buffers->data_bytes, buffers->data_bytes);
    }
    memcpy(buffers->gold + buffers->out_start, buffers->out + buffers->out_start, buffers->data_bytes);
    return SLM_OK;
}

static void compute_combined_output(const verify_indices *spec, const index_list *list, test_buffers *buffers)
{
    const slm_indexed_params *const params = &spec->params;
    unsigned char *const gold = buffers->gold + buffers->out_start, *const out = buffers->out + buffers->out_start;
    const size_t size = slm_type_bytes(params->type);
    for (size_t i = 0; i < spec->count; i++)
        for (size_t offset = 0; offset < params->elem_bytes && list->targets[i] != NO_TARGET; offset += size)
            gold_apply_scatter_op(params->op, params->type, gold + list->targets[i] * params->elem_bytes + offset,
                                  buffers->in + buffers->in_start + i * params->elem_bytes + offset);
    // Any NaN matches an expected NaN.
    for (size_t offset = 0; offset < buffers->data_bytes; offset += size)
        if (isnan(gold_load_value(params->type, gold + offset)) && isnan(gold_load_value(params->type, out + offset)))
            memcpy(gold + offset, out + offset, size);
}

static slm_status enqueue_indexed_move(verify_env *env, slm_indexed *indexed, const verify_index_operands *operands,
                                       test_buffers *buffers, size_t *position)
{
    SLM_TRY(test_buffers_upload(env, buffers));
    slm_indexed_buffers call = {.dst = buffers->dst,
                                .src = buffers->src,
                                .count = operands->count,
                                .table_count = operands->table_count,
                                .dst_offset_bytes = buffers->out_start,
                                .src_offset_bytes = buffers->in_start};
    slm_pending *pending = nullptr;
    slm_status status =
        slm_mem_create(env->context, CL_MEM_COPY_HOST_PTR, operands->index_bytes, operands->indices, &call.indices);
    if (status == SLM_OK && operands->mask)
        status = slm_mem_create(env->context, CL_MEM_COPY_HOST_PTR, operands->count, operands->mask, &call.mask);
    if (status == SLM_OK)
        status = operands->layout ? slm_indexed_enqueue_strided(indexed, operands->layout, &call, &pending)
                                  : slm_indexed_enqueue(indexed, &call, &pending);
    if (status == SLM_OK)
        status = slm_indexed_wait(pending, position);
    slm_mem_release(call.indices);
    slm_mem_release(call.mask);
    return status;
}

slm_status verify_run_indexed(verify_env *env, slm_indexed *indexed, const verify_index_operands *operands,
                              bool on_buffers, test_buffers *buffers)
{
    const slm_indexed_memory memory = {buffers->out + buffers->out_start,
                                       buffers->in + buffers->in_start,
                                       operands->indices,
                                       operands->mask,
                                       operands->count,
                                       operands->table_count};
    size_t position = SIZE_MAX;
    const slm_status status = on_buffers ? enqueue_indexed_move(env, indexed, operands, buffers, &position)
                              : operands->layout
                                  ? slm_indexed_run_strided(indexed, operands->layout, &memory, &position)
                                  : slm_indexed_run(indexed, &memory, &position);
    if (status != SLM_ERR_INDEX)
        SLM_TRY(status);
    if (position != operands->first_out_of_range)
        return slm_fail(SLM_ERR_DRIVER, "first out-of-range index: expected position %zd, got %zd (-1 means none)",
                        operands->first_out_of_range, position);
    return test_buffers_download(env, buffers);
}

static slm_status run_indexed_move(verify_env *env, slm_indexed *indexed, const verify_indices *spec, index_list *list,
                                   bool on_buffers, test_buffers *buffers)
{
    SLM_TRY(test_buffers_allocate(env, buffers));
    generate_indices(env, spec, list);
    if (spec->params.op && spec->params.type >= SLM_HALF)
        SLM_TRY(generate_float_operands(env, spec, list, buffers));
    const verify_index_operands operands = {nullptr,     list->indices,     spec->count * list->type->bytes, list->mask,
                                            spec->count, spec->table_count, list->first_out_of_range};
    SLM_TRY(verify_run_indexed(env, indexed, &operands, on_buffers, buffers));
    if (spec->params.op) {
        compute_combined_output(spec, list, buffers);
        return SLM_OK;
    }
    const bool scatter = spec->params.direction == SLM_SCATTER;
    for (size_t k = 0; k < 2 * spec->count; k++) {
        const size_t i = k % spec->count, target = list->targets[i];
        if (target != NO_TARGET)
            verify_set_expected_element(buffers, k >= spec->count, spec->params.elem_bytes, scatter ? target : i,
                                        scatter ? i : target);
    }
    return SLM_OK;
}

verify_outcome verify_indexed_move(verify_env *env, const verify_indices *indices, verify_call call)
{
    slm_indexed_params params = indices->params;
    params.strategy = call.strategy;
    const bool scatter = params.direction == SLM_SCATTER;
    if (verify_should_skip_races(env, scatter && !params.op && indices->has_duplicates, params.elem_bytes))
        return VERIFY_SKIPPED;
    if (params.op && call.strategy == SLM_STRATEGY_TILES && indices->table_count * params.elem_bytes % WORD_BYTES &&
        env->context->traits.quirks.reports_benign_access) {
        fputs("Oclgrind reports the padding in the table's last word as uninitialized\n", env->details);
        return VERIFY_SKIPPED;
    }
    const size_t table_bytes = indices->table_count * params.elem_bytes,
                 list_bytes = indices->count * params.elem_bytes;
    test_buffers buffers =
        test_buffers_init(call, scatter ? table_bytes : list_bytes, scatter ? list_bytes : table_bytes);
    index_list list = {
        .type = scalar_find_type(params.index_bytes == 8 ? "ulong" : "uint"),
        .indices = calloc(indices->count, sizeof(uint64_t)),
        .mask = params.masked ? malloc(indices->count) : nullptr,
        .targets = calloc(indices->count, sizeof(size_t)),
    };
    const size_t default_threshold = env->context->traits.non_temporal_threshold_bytes;
    env->context->traits.non_temporal_threshold_bytes = call.non_temporal ? 0 : default_threshold;
    slm_indexed *indexed = nullptr;
    slm_status status = list.indices && list.targets && (list.mask || !params.masked)
                            ? slm_indexed_create(env->context, &params, &indexed)
                            : slm_fail_out_of_memory("the index list");
    if (status == SLM_OK)
        status = run_indexed_move(env, indexed, indices, &list, call.on_buffers, &buffers);
    slm_indexed_destroy(indexed);
    free(list.indices);
    free(list.mask);
    free(list.targets);
    env->context->traits.non_temporal_threshold_bytes = default_threshold;
    return test_buffers_finish(env, &buffers, status);
}
