#include "verify/plan_cases.h"

#include "base/sizes.h"
#include "runtime/error.h"
#include "verify/gold/core_shapes.h"

typedef struct {
    named_shape shape;
    bool scatter;
    bool masked;
} plan_row;

// Short and long strides, with and without a mask. Each row compiles up to two programs. The table in copy_cases.c
// covers every method.
static const plan_row default_rows[] = {
    {{"char", 16, 3}, false, false},   {{"char", 3, 2}, true, true},     {{"char", 37, 21}, false, true},
    {{"short", 5, 7}, true, false},    {{"int", 8, 3}, true, true},      {{"long", 32, 3}, false, false},
    {{"float", 3, 6007}, false, true}, {{"half", 11, 2500}, true, true},
};

// The offsets of the input and output from an aligned address: a number of elements plus odd_bytes.
typedef struct {
    const char *name;
    bool on_buffers;
    size_t in_elems, out_elems, odd_bytes;
} alignment_row;

static const alignment_row alignments[] = {
    {"run", false, 0, 0, 0},
    {"run-odd-bytes", false, 1, 3, 1},
    {"enqueue", true, 0, 0, 0},
    {"enqueue-odd-elements", true, 3, 1, 0},
    {"enqueue-odd-bytes", true, 0, 2, 1},
};

typedef struct {
    plan_row row;
    slm_strategy strategy;
    const alignment_row *alignment;
} plan_data;

slm_reshuffle_params verify_make_reshuffle_params(const gold_shape *shape)
{
    return (slm_reshuffle_params){
        .direction = shape->scatter ? SLM_SCATTER : SLM_GATHER,
        .elem_bytes = shape->elem_bytes,
        .lanes = shape->lanes,
        .stride = shape->stride,
        .skip_lanes = shape->skip_lanes,
        .fill = &shape->fill,
    };
}

verify_outcome verify_plan(verify_env *env, test_buffers *buffers, slm_strategy strategy, bool on_buffers)
{
    slm_reshuffle_params params = verify_make_reshuffle_params(&buffers->shape);
    params.strategy = strategy;
    slm_plan *plan = nullptr;
    slm_status status = slm_plan_reshuffle(env->context, &params, &plan);
    if (status == SLM_OK)
        status = test_buffers_allocate(env, buffers);
    if (status == SLM_OK) {
        test_buffers_compute_gold(buffers);
        status = test_buffers_run_plan(env, buffers, plan, buffers->chunks, on_buffers);
    }
    const verify_outcome outcome = test_buffers_finish(env, buffers, status);
    slm_plan_destroy(plan);
    return outcome;
}

static verify_outcome run_case(verify_env *env, const void *case_data)
{
    const plan_data *const data = case_data;
    const scalar_type *const type = scalar_find_type(data->row.shape.type);
    test_buffers buffers = {
        .type = type,
        .shape = {data->row.scatter, type->bytes, data->row.shape.lanes, data->row.shape.stride, 0,
                  gold_generate_bits(&env->random)},
        .in_start = data->alignment->in_elems * type->bytes + data->alignment->odd_bytes,
        .out_start = 128 + data->alignment->out_elems * type->bytes + data->alignment->odd_bytes,
    };
    if (data->row.masked)
        buffers.shape.skip_lanes = (gold_generate_bits(&env->random) | 1) & ~(uint64_t)2;
    // The chunk count fills several work-groups and leaves the last one partial.
    buffers.chunks = gold_generate_in_range(&env->random, KIB(70), KIB(100)) / gold_get_chunk_bytes(&buffers.shape) + 1;
    return verify_plan(env, &buffers, data->strategy, data->alignment->on_buffers);
}

static void add_row_cases(verify_list *list, plan_row row)
{
    for (slm_strategy strategy = SLM_STRATEGY_REGISTERS; strategy <= SLM_STRATEGY_TILES; strategy++) {
        verify_case new_case = {.run = run_case};
        snprintf(new_case.batch, sizeof new_case.batch, "plan/%s/%s/%zux%zu/%s%s", row.scatter ? "scatter" : "gather",
                 row.shape.type, row.shape.lanes, row.shape.stride, slm_strategy_name(strategy),
                 row.masked ? "-masked" : "");
        for (const alignment_row *alignment = alignments; alignment < alignments + COUNT_OF(alignments); alignment++) {
            snprintf(new_case.name, sizeof new_case.name, "%s/%s", new_case.batch, alignment->name);
            const plan_data data = {row, strategy, alignment};
            verify_add_case(list, &new_case, &data);
        }
    }
}

void verify_add_plan_cases(verify_list *list, bool full)
{
    for (size_t i = 0; i < COUNT_OF(default_rows); i++)
        add_row_cases(list, default_rows[i]);
    // Gathers are masked and scatters unmasked, which complements the rows of the same shapes in default_rows.
    for (size_t i = 0; full && i < CORE_VECTOR_SHAPE_COUNT; i++)
        for (int scatter = 0; scatter < 2; scatter++)
            add_row_cases(list, (plan_row){core_shapes[i], scatter, !scatter});
}
