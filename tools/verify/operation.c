#include "verify/operation.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/kernel.h"

enum { GROUPS = 2, ALL_ELEMS = GROUPS * OP_ELEMS };
enum { OUT, IN, AUX, BUFFERS };

typedef struct {
    const operation *op;
    op_shape shape;
    size_t variant;
} op_case;

typedef struct {
    op_data data;
    uint64_t words[BUFFERS]
                  [ALL_ELEMS]; // one element per word, as the model uses them; words[OUT] is the expected output
    uint64_t packed[BUFFERS][ALL_ELEMS];
    cl_mem buffers[BUFFERS];
} op_buffers;

static const scalar_type *find_type(const char *name)
{
    return scalar_find_type(strcmp(name, REAL_HALF) == 0 ? "half" : name);
}

static size_t count_work_items(const size_t group_size[3])
{
    return group_size[0] * size_max(group_size[1], 1) * size_max(group_size[2], 1);
}

bool op_variant_contains(const op_data *data, const char *substring)
{
    return strstr(data->variant, substring) != nullptr;
}

void op_generate_integers(op_data *data, size_t first, size_t count, int min, int max)
{
    for (size_t i = first; i < first + count; i++)
        data->in[i] = scalar_encode_integer(
            data->type, min + (int64_t)gold_generate_in_range(data->random, 0, (size_t)(max - min)));
}

void op_generate_operands(op_data *data, gold_operator op, size_t first, size_t count)
{
    const bool wraps = data->type->kind == SCALAR_UNSIGNED && data->type->bytes != 2;
    const uint64_t all_bits = scalar_encode_integer(data->type, -1);
    if (op == GOLD_ADD && !wraps)
        op_generate_integers(data, first, count, -9, 9);
    if ((op == GOLD_MIN || op == GOLD_MAX) && data->type->kind == SCALAR_FLOAT)
        op_generate_integers(data, first, count, -2000, 2000);
    // Most values are the operator's identity. Otherwise a product, AND or OR would quickly saturate and mask errors.
    for (size_t i = 0; i < count; i++) {
        uint64_t *const value = &data->in[first + i];
        const bool is_significant = gold_generate_in_range(data->random, 0, count) < 4;
        if (op == GOLD_MUL)
            *value = scalar_encode_integer(data->type, is_significant                                      ? 2
                                                       : *value & 1 && data->type->kind != SCALAR_UNSIGNED ? -1
                                                                                                           : 1);
        else if ((op == GOLD_AND || op == GOLD_OR) && !is_significant)
            *value = op == GOLD_AND ? all_bits : 0;
    }
}

uint64_t op_combine_values(const op_data *data, gold_operator op, uint64_t left, uint64_t right)
{
    if (!data->shape.a)
        return gold_apply_operator(data->type, op, left, right);
    const uint16_t factor = (uint16_t)((left >> 16) * (right >> 16));
    const uint16_t term = (uint16_t)((right >> 16) * (left & 0xFFFF) + (right & 0xFFFF));
    return (uint64_t)factor << 16 | term;
}

void op_generate_scan_operands(op_data *data, size_t count)
{
    op_generate_operands(data, GOLD_ADD, 0, count);
    // An odd multiplier m is invertible, so every operand affects the result.
    for (size_t i = 0; data->shape.a && i < count; i++)
        data->in[i] |= 1 << 16;
}

static void pack_buffer(op_buffers *buffers, size_t buffer, const scalar_type *type)
{
    for (size_t i = 0; i < ALL_ELEMS; i++)
        scalar_store(type, buffers->packed[buffer], i, buffers->words[buffer][i]);
}

// Runs `model` on each sub-group of the work-group, treating the sub-group as a work-group.
static void simulate_subgroups(const op_data *data, void (*model)(op_data *data))
{
    for (size_t first = 0; first < data->items; first += data->subgroup_size) {
        op_data subgroup = *data;
        subgroup.items = size_min(data->subgroup_size, data->items - first);
        subgroup.in += first;
        subgroup.aux += first;
        subgroup.out += first;
        model(&subgroup);
    }
}

static void run_model(const operation *op, op_buffers *buffers)
{
    op_data *const data = &buffers->data;
    gold_fill_random(data->random, buffers->words, sizeof buffers->words);
    for (size_t i = 0; i < ALL_ELEMS; i++) {
        buffers->words[IN][i] >>= 64 - 8 * data->type->bytes;
        buffers->words[OUT][i] >>= 64 - 8 * data->out_type->bytes;
    }
    pack_buffer(buffers, OUT, data->out_type);
    for (data->group = 0; data->group < GROUPS; data->group++) {
        data->in = buffers->words[IN] + data->group * OP_ELEMS;
        data->aux = buffers->words[AUX] + data->group * OP_ELEMS;
        data->out = buffers->words[OUT] + data->group * OP_ELEMS;
        if (op->per_subgroup)
            simulate_subgroups(data, op->model);
        else
            op->model(data);
    }
    pack_buffer(buffers, IN, data->type);
    pack_buffer(buffers, AUX, scalar_find_type("ulong"));
}

static slm_status run_kernel(verify_env *env, op_buffers *buffers, size_t variant)
{
    const op_data *const data = &buffers->data;
    slm_arg args[BUFFERS + 1 + COUNT_OF(data->local_bytes)];
    slm_launch_params launch = {.groups = {GROUPS}, .args = args};
    memcpy(launch.group_size, data->shape.group_size, sizeof launch.group_size);
    for (size_t i = 0; i < BUFFERS; i++) {
        SLM_TRY(slm_mem_create(env->context, CL_MEM_COPY_HOST_PTR, sizeof buffers->packed[i], buffers->packed[i],
                               &buffers->buffers[i]));
        args[launch.arg_count++] = slm_arg_buffer(buffers->buffers[i]);
    }
    args[launch.arg_count++] = slm_arg_uint((uint32_t)variant);
    for (size_t i = 0; i < COUNT_OF(data->local_bytes) && data->local_bytes[i] > 0; i++)
        args[launch.arg_count++] = slm_arg_local(data->local_bytes[i]);
    SLM_TRY(slm_kernel_launch(env->kernel, &launch));
    return slm_check_cl(clEnqueueReadBuffer(slm_context_queue(env->context), buffers->buffers[OUT], CL_TRUE, 0,
                                            sizeof buffers->packed[OUT], buffers->packed[OUT], 0, nullptr, nullptr),
                        "read the result");
}

static void release_buffers(op_buffers *buffers)
{
    for (size_t i = 0; i < BUFFERS; i++) {
        slm_mem_release(buffers->buffers[i]);
        buffers->buffers[i] = nullptr;
    }
}

static verify_outcome compare_output(verify_env *env, const op_buffers *buffers)
{
    const scalar_type *const type = buffers->data.out_type;
    size_t mismatch_count = 0;
    for (size_t i = 0; i < ALL_ELEMS; i++) {
        const uint64_t value = scalar_load(type, buffers->packed[OUT], i), gold = buffers->words[OUT][i];
        if (value != gold && ++mismatch_count <= VERIFY_MAX_MISMATCHES_SHOWN)
            fprintf(env->details, "offset %zu: group %zu: value %s, gold %s\n", i % OP_ELEMS, i / OP_ELEMS,
                    scalar_format(type, value).text, scalar_format(type, gold).text);
    }
    if (mismatch_count > 0)
        fprintf(env->details, "%zu elements are incorrect\n", mismatch_count);
    return mismatch_count > 0 ? VERIFY_FAILED : VERIFY_PASSED;
}

static verify_outcome run_operation(verify_env *env, const operation *op, op_buffers *buffers)
{
    if (buffers->data.shape.subgroups != DEFAULT_SUBGROUPS) {
        // The compiler may choose a different sub-group size for each kernel, so the kernel under test reports it.
        if (run_kernel(env, buffers, OP_QUERY_SUBGROUP_SIZE) != SLM_OK)
            return verify_fail_with_error(env);
        buffers->data.subgroup_size = scalar_load(scalar_find_type("uint"), buffers->packed[OUT], 0);
        release_buffers(buffers);
        if (buffers->data.subgroup_size == 0) {
            fputs("the device header was compiled without native sub-groups\n", env->details);
            return VERIFY_SKIPPED;
        }
    }
    run_model(op, buffers);
    return run_kernel(env, buffers, buffers->data.variant_index) == SLM_OK ? compare_output(env, buffers)
                                                                           : verify_fail_with_error(env);
}

// Resolves LARGEST_GROUP in `group_size`. Returns false if the kernel does not support the resulting work-group size.
static bool resolve_group_size(verify_env *env, size_t group_size[3])
{
    const slm_device_info *const device = slm_context_device(env->context);
    const size_t largest = slm_kernel_max_group_size(env->kernel);
    if (group_size[0] == LARGEST_GROUP)
        group_size[0] = size_min(size_min(largest, device->max_group_shape[0]), OP_ELEMS);
    if (count_work_items(group_size) > largest)
        fprintf(env->details, "the case needs work-groups of %zu work-items; the kernel's limit is %zu\n",
                count_work_items(group_size), largest);
    return count_work_items(group_size) <= largest;
}

static verify_outcome run_case(verify_env *env, const void *case_data)
{
    op_case test_case = *(const op_case *)case_data;
    if (!resolve_group_size(env, test_case.shape.group_size))
        return VERIFY_SKIPPED;
    op_buffers *const buffers = calloc(1, sizeof *buffers);
    if (!buffers) {
        slm_set_error("out of memory for the test buffers");
        return verify_fail_with_error(env);
    }
    buffers->data = (op_data){
        .shape = test_case.shape,
        .type = find_type(test_case.shape.type),
        .out_type = find_type(test_case.shape.out_type),
        .variant = test_case.op->variants[0] ? test_case.op->variants[test_case.variant] : "",
        .variant_index = test_case.variant,
        .items = count_work_items(test_case.shape.group_size),
        .free_slm_bytes = slm_context_device(env->context)->slm_bytes - env->kernel->signature.static_slm_bytes,
        .random = &env->random,
    };
    const verify_outcome outcome = run_operation(env, test_case.op, buffers);
    release_buffers(buffers);
    free(buffers);
    return outcome;
}

static bool uses_type(const op_shape *shape, const char *name)
{
    return strcmp(shape->type, name) == 0 || strcmp(shape->out_type, name) == 0;
}

// Writes the type, the kernel parameters and any non-default work-group size, for example "uint/8,2/groups-4x3".
static void write_shape(FILE *out, const op_shape *shape, bool has_group_size)
{
    fprintf(out, "%s%s%s/%zu", shape->type, strcmp(shape->type, shape->out_type) ? "-" : "",
            strcmp(shape->type, shape->out_type) ? shape->out_type : "", shape->lanes);
    if (shape->a || shape->b)
        fprintf(out, ",%zu", shape->a);
    if (shape->b)
        fprintf(out, ",%zu", shape->b);
    for (size_t d = 0; has_group_size && d < 3 && shape->group_size[d] > 0; d++)
        fprintf(out, "%s%zu", d == 0 ? "/groups-" : "x", shape->group_size[d]);
}

void operation_add_cases(verify_list *list, const operation *op, op_shape shape)
{
    const bool has_group_size = shape.group_size[0] != 0, is_integer = find_type(shape.type)->kind != SCALAR_FLOAT;
    shape.group_size[0] = has_group_size ? shape.group_size[0] : op->items;
    shape.out_type = shape.out_type ? shape.out_type : shape.type;

    static const char *const settings[] = {[PORTABLE_SUBGROUPS] = "SLM_USE_SUBGROUPS=0",
                                           [NATIVE_SUBGROUPS] = "SLM_USE_SUBGROUPS=1"};
    const bool is_native = shape.subgroups == NATIVE_SUBGROUPS;
    verify_case new_case = {.source = op->source, .header_define = settings[shape.subgroups], .run = run_case};
    snprintf(new_case.extensions, sizeof new_case.extensions, "%s%s%s%s", is_native ? " " VERIFY_SUBGROUPS : "",
             uses_type(&shape, REAL_HALF) ? " cl_khr_fp16" : "",
             op->uses_arithmetic && uses_type(&shape, "double") ? " cl_khr_fp64" : "",
             op->is_atomic && find_type(shape.type)->bytes == 8 ? " cl_khr_int64_base_atomics" : "");
    snprintf(new_case.batch, sizeof new_case.batch, "%s/%s%s%.40s", op->family,
             shape.subgroups == PORTABLE_SUBGROUPS ? "portable/" : "", shape.type, new_case.extensions);
    snprintf(new_case.defines, sizeof new_case.defines,
             "OP_%s=1 TYPE=%s OUT_TYPE=%s IS_INTEGER=%d LANES=%zu A=%zu B=%zu ITEMS=%u", op->name, shape.type,
             shape.out_type, is_integer, shape.lanes, shape.a, shape.b, (unsigned)count_work_items(shape.group_size));

    size_t variant_count = 1;
    while (variant_count < OP_MAX_VARIANTS && op->variants[variant_count])
        variant_count++;
    for (size_t variant = 0; variant < variant_count - (is_integer ? 0 : op->integer_variant_count); variant++) {
        FILE *const name = fmemopen(new_case.name, sizeof new_case.name, "w");
        if (!name) {
            list->out_of_memory = true;
            return;
        }
        fprintf(name, "%s/%s/", op->family, op->name);
        write_shape(name, &shape, has_group_size);
        if (op->variants[variant])
            fprintf(name, "/%s", op->variants[variant]);
        if (is_native)
            fputs("/native", name);
        fclose(name);
        const op_case data = {op, shape, variant};
        verify_add_case(list, &new_case, &data);
    }
}
