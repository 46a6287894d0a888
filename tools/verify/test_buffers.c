#include "verify/test_buffers.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/error.h"

static size_t get_guarded_output_bytes(const test_buffers *buffers)
{
    return buffers->data_bytes + 2 * buffers->out_start;
}

slm_status test_buffers_allocate(verify_env *env, test_buffers *buffers)
{
    if (buffers->type)
        buffers->in_bytes = buffers->data_bytes = buffers->chunks * gold_get_chunk_bytes(&buffers->shape);
    buffers->in = malloc(buffers->in_start + buffers->in_bytes);
    buffers->out = malloc(get_guarded_output_bytes(buffers));
    buffers->gold = malloc(get_guarded_output_bytes(buffers));
    if (!buffers->in || !buffers->out || !buffers->gold)
        return slm_fail_out_of_memory("the test buffers");
    gold_fill_random(&env->random, buffers->in, buffers->in_start + buffers->in_bytes);
    gold_fill_random(&env->random, buffers->out, get_guarded_output_bytes(buffers));
    memcpy(buffers->gold, buffers->out, get_guarded_output_bytes(buffers));
    return SLM_OK;
}

void test_buffers_compute_gold(test_buffers *buffers)
{
    gold_reshuffle(&buffers->shape, buffers->gold + buffers->out_start, buffers->in + buffers->in_start,
                   buffers->chunks);
}

slm_status test_buffers_upload(verify_env *env, test_buffers *buffers)
{
    SLM_TRY(slm_mem_create(env->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, buffers->in_start + buffers->in_bytes,
                           buffers->in, &buffers->src));
    return slm_mem_create(env->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, get_guarded_output_bytes(buffers),
                          buffers->out, &buffers->dst);
}

slm_status test_buffers_download(verify_env *env, test_buffers *buffers)
{
    if (!buffers->dst)
        return SLM_OK;
    const cl_int code = clEnqueueReadBuffer(slm_context_queue(env->context), buffers->dst, CL_TRUE, 0,
                                            get_guarded_output_bytes(buffers), buffers->out, 0, nullptr, nullptr);
    slm_mem_release(buffers->dst);
    buffers->dst = nullptr;
    return slm_check_cl(code, "read the result");
}

slm_status test_buffers_run_plan(verify_env *env, test_buffers *buffers, slm_plan *plan, size_t count, bool on_buffers)
{
    if (!on_buffers)
        return slm_plan_run(plan, buffers->out + buffers->out_start, buffers->data_bytes,
                            buffers->in + buffers->in_start, buffers->in_bytes);
    SLM_TRY(test_buffers_upload(env, buffers));
    const slm_enqueue_params call = {.count = count,
                                     .exact_count = true,
                                     .dst_offset_bytes = buffers->out_start,
                                     .src_offset_bytes = buffers->in_start};
    return slm_plan_enqueue(plan, buffers->dst, buffers->src, &call);
}

static void report_byte_mismatches(FILE *details, const test_buffers *buffers)
{
    size_t mismatch_count = 0;
    for (size_t offset = 0, index = buffers->out_start; offset < buffers->data_bytes; offset++, index++)
        if (buffers->out[index] != buffers->gold[index] && ++mismatch_count <= VERIFY_MAX_MISMATCHES_SHOWN)
            fprintf(details, "byte %zu: value %u, gold %u\n", offset, buffers->out[index], buffers->gold[index]);
    fprintf(details, "%zu of %zu bytes are incorrect\n", mismatch_count, buffers->data_bytes);
}

static void report_element_mismatches(FILE *details, const test_buffers *buffers)
{
    const gold_shape *const shape = &buffers->shape;
    const size_t chunk_elems = shape->lanes * shape->stride, count = buffers->chunks * chunk_elems;
    size_t mismatch_count = 0;
    for (size_t offset = 0; offset < count; offset++) {
        const uint64_t value = scalar_load(buffers->type, buffers->out + buffers->out_start, offset);
        const uint64_t gold = scalar_load(buffers->type, buffers->gold + buffers->out_start, offset);
        if (value == gold || ++mismatch_count > VERIFY_MAX_MISMATCHES_SHOWN)
            continue;
        // Compute the work-item and lane that gathered or scattered the element at `offset`.
        const size_t index = offset % chunk_elems;
        const size_t item = shape->scatter ? index % shape->stride : index / shape->lanes;
        const size_t lane = shape->scatter ? index / shape->stride : index % shape->lanes;
        fprintf(details, "offset %zu: group %zu, work-item %zu, lane %zu%s: value %s, gold %s\n", offset,
                offset / chunk_elems, item, lane, shape->skip_lanes >> lane & 1 ? " (masked off)" : "",
                scalar_format(buffers->type, value).text, scalar_format(buffers->type, gold).text);
    }
    if (mismatch_count > 0)
        fprintf(details, "%zu of %zu elements are incorrect; pass rate %.2f%%\n", mismatch_count, count,
                100.0 * (double)(count - mismatch_count) / (double)count);
}

static void report_guard_mismatches(FILE *details, const test_buffers *buffers, size_t start, const char *position)
{
    size_t changed = 0;
    for (size_t index = start; index < start + buffers->out_start; index++)
        changed += buffers->out[index] != buffers->gold[index];
    if (changed > 0)
        fprintf(details, "%zu guard bytes %s the output were overwritten\n", changed, position);
}

verify_outcome test_buffers_finish(verify_env *env, test_buffers *buffers, slm_status status)
{
    if (status == SLM_OK)
        status = test_buffers_download(env, buffers);
    verify_outcome outcome = VERIFY_PASSED;
    if (status != SLM_OK) {
        outcome = verify_fail_with_error(env);
    } else if (memcmp(buffers->out, buffers->gold, get_guarded_output_bytes(buffers)) != 0) {
        (buffers->type ? report_element_mismatches : report_byte_mismatches)(env->details, buffers);
        report_guard_mismatches(env->details, buffers, 0, "before");
        report_guard_mismatches(env->details, buffers, buffers->out_start + buffers->data_bytes, "after");
        outcome = VERIFY_FAILED;
    }
    slm_mem_release(buffers->src);
    slm_mem_release(buffers->dst);
    free(buffers->in);
    free(buffers->out);
    free(buffers->gold);
    return outcome;
}
