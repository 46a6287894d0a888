// ESIMD's 166 gather and scatter cases ("core/"), and the same kernels on many work-groups of random data ("random/").
#include "base/sizes.h"
#include "kernels/verify/core_mode.h"
#include "runtime/error.h"
#include "verify/gold/core_shapes.h"
#include "verify/test_buffers.h"

extern const char slm_embedded_verify_core[];

enum { ONE_LANE_GROUPS = 8, MANY_GROUPS = 67 };
enum { VECTOR_SHAPES = 1, ONE_LANE_SHAPES = 2, ALL_SHAPES = 3 };

typedef struct {
    const char *name;
    core_mode mode;
    uint64_t skip_lanes;
    bool random_mask;
    unsigned upstream_shapes; // bit mask of the shape classes for which the mode is a "core/" case
    unsigned random_shapes;   // bit mask of the shape classes for which the mode is a "random/" case
} mode_row;

static const mode_row modes[] = {
    {"scalar", CORE_SCALAR, 0, false, VECTOR_SHAPES, VECTOR_SHAPES},
    {"vector", CORE_VECTOR, 0, false, VECTOR_SHAPES, VECTOR_SHAPES},
    {"constant-mask", CORE_CONSTANT_MASK, 1 << CORE_MASKED_LANE, false, VECTOR_SHAPES, VECTOR_SHAPES},
    {"argument-mask", CORE_ARGUMENT_MASK, 1 << CORE_MASKED_LANE, false, VECTOR_SHAPES, VECTOR_SHAPES},
    {"no-blocks", CORE_NO_BLOCKS, 0, false, ONE_LANE_SHAPES, ONE_LANE_SHAPES},
    {"empty-mask", CORE_ARGUMENT_MASK, UINT64_MAX, false, 0, ALL_SHAPES},
    {"full-mask", CORE_ARGUMENT_MASK, 0, false, 0, ALL_SHAPES},
    {"random-mask", CORE_ARGUMENT_MASK, 0, true, 0, ALL_SHAPES},
};

typedef struct {
    const named_shape *shape;
    const mode_row *mode;
    bool scatter;
    bool random;
} core_data;

// Writes ESIMD's test data: in[k] = (T)k, and -1 as the fill value and in every output element.
static void write_upstream_data(test_buffers *buffers)
{
    const scalar_type *const type = buffers->type;
    buffers->shape.fill = scalar_encode_integer(type, -1);
    for (size_t k = 0; k < buffers->data_bytes / type->bytes; k++) {
        scalar_store(type, buffers->in + buffers->in_start, k, scalar_encode_integer(type, (int64_t)k));
        scalar_store(type, buffers->out + buffers->out_start, k, buffers->shape.fill);
    }
}

static slm_status launch_reshuffle(verify_env *env, const core_data *data, test_buffers *buffers)
{
    SLM_TRY(test_buffers_allocate(env, buffers));
    if (!data->random)
        write_upstream_data(buffers);
    scalar_store(buffers->type, buffers->in, 0, buffers->shape.fill);
    test_buffers_compute_gold(buffers);
    SLM_TRY(test_buffers_upload(env, buffers));

    const cl_uint mode = data->mode->mode;
    const cl_ulong mask = ~buffers->shape.skip_lanes;
    const slm_arg args[] = {slm_arg_buffer(buffers->dst), slm_arg_buffer(buffers->src),
                            slm_arg_value(&mode, sizeof mode), slm_arg_value(&mask, sizeof mask)};
    const slm_launch_params launch = {
        .groups = {buffers->chunks}, .group_size = {buffers->shape.stride}, .args = args, .arg_count = COUNT_OF(args)};
    return slm_kernel_launch(env->kernel, &launch);
}

static verify_outcome run_case(verify_env *env, const void *case_data)
{
    const core_data *const data = case_data;
    const scalar_type *const type = scalar_find_type(data->shape->type);
    test_buffers buffers = {
        .type = type,
        .shape = {data->scatter, type->bytes, data->shape->lanes, data->shape->stride, data->mode->skip_lanes,
                  gold_generate_bits(&env->random)},
        .chunks = data->random              ? MANY_GROUPS
                  : data->shape->lanes == 1 ? ONE_LANE_GROUPS
                                            : 1,
        .in_start = CORE_GUARD_BYTES,
        .out_start = CORE_GUARD_BYTES,
    };
    if (data->mode->random_mask)
        buffers.shape.skip_lanes = gold_generate_bits(&env->random);
    return test_buffers_finish(env, &buffers, launch_reshuffle(env, data, &buffers));
}

static void add_mode_cases(verify_list *list, const named_shape *shape, bool scatter, bool random)
{
    for (const mode_row *mode = modes; mode < modes + COUNT_OF(modes); mode++) {
        if (!((random ? mode->random_shapes : mode->upstream_shapes) &
              (shape->lanes == 1 ? ONE_LANE_SHAPES : VECTOR_SHAPES)))
            continue;
        verify_case new_case = {.source = slm_embedded_verify_core, .run = run_case};
        snprintf(new_case.name, sizeof new_case.name, "%s/%s/%s/%zux%zu/%s", random ? "random" : "core",
                 scatter ? "scatter" : "gather", shape->type, shape->lanes, shape->stride, mode->name);
        snprintf(new_case.batch, sizeof new_case.batch, "core/%s", shape->type);
        snprintf(new_case.defines, sizeof new_case.defines, "TYPE=%s LANES=%zu STRIDE=%zu SCATTER=%d", shape->type,
                 shape->lanes, shape->stride, scatter);
        const core_data data = {shape, mode, scatter, random};
        verify_add_case(list, &new_case, &data);
    }
}

void verify_add_core_cases(verify_list *list)
{
    for (int random = 0; random < 2; random++)
        for (size_t i = 0; i < CORE_SHAPE_COUNT; i++)
            for (int scatter = 0; scatter < 2; scatter++)
                add_mode_cases(list, &core_shapes[i], scatter, random);
}
