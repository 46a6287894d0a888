#include "plan/steps.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"

void slm_move_configure_kernel(const slm_traits *device, slm_strategy strategy, size_t tuning_config, size_t elem_bytes,
                               bool may_collide, slm_kernel_config *config)
{
    config->strategy = slm_resolve_strategy(device, strategy);
    slm_kernel_config_define_groups(config, device, tuning_config);
    slm_kernel_config_define_element(config, elem_bytes);
    config->may_collide = may_collide;
    slm_kernel_config_define(config, "CLAIMS", may_collide && elem_bytes > 1);
}

size_t slm_move_get_step_size(size_t bytes, size_t min_bytes, slm_strategy strategy)
{
    const size_t vector_bytes = get_vector_bytes(strategy);
    size_t step = vector_bytes / size_get_lowest_bit(bytes | vector_bytes);
    while (step * bytes < min_bytes)
        step *= 2;
    return step;
}

bool slm_move_may_tear(size_t elem_bytes, uintptr_t dst_address)
{
    return size_get_lowest_bit(elem_bytes | dst_address | 8) != elem_bytes;
}

size_t slm_move_partition_work(const slm_traits *device, slm_strategy strategy, size_t group_size, size_t bytes_each,
                               move_job *job)
{
    size_t bytes = 0;
    if (!size_multiply(job->count, bytes_each, &bytes))
        bytes = SIZE_MAX;
    // The partition size is rounded to a multiple of the step size, so that steps align equally in all partitions.
    const size_t partition_size =
        size_max((is_serial(strategy) ? slm_get_partition_bytes(device, bytes) : 64 * group_size) / bytes_each, 1);
    job->partition_size =
        partition_size < WIDE_VECTOR_BYTES ? partition_size : size_round_down(partition_size, WIDE_VECTOR_BYTES);
    job->non_temporal = is_serial(strategy) && bytes > device->non_temporal_threshold_bytes;
    return size_min(size_ceil_div(job->count, job->partition_size), INT32_MAX / group_size);
}

slm_status slm_create_scratch_buffer(const slm_context *context, size_t bytes, cl_mem *out)
{
    // Oclgrind would report an atomic operation on uninitialized bytes.
    void *const zeros = context->traits.quirks.reports_benign_access ? calloc(bytes, 1) : nullptr;
    if (context->traits.quirks.reports_benign_access && !zeros)
        return slm_fail_out_of_memory("a scratch buffer");
    const slm_status status =
        slm_mem_create(context, zeros ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE, bytes, zeros, out);
    free(zeros);
    return status;
}

slm_status slm_move_launch(slm_context *context, slm_kernel *kernel, size_t group_count, size_t group_size,
                           slm_arg *args, size_t arg_count, move_job *job, size_t claim_count,
                           const slm_enqueue_params *call)
{
    job->dst_offset_bytes = call->dst_offset_bytes;
    job->src_offset_bytes = call->src_offset_bytes;
    args[MOVE_ARG_JOB] = slm_arg_value(job, sizeof *job);
    // Some drivers reject a null buffer argument, so the destination is the placeholder for unused claims.
    args[MOVE_ARG_CLAIMS] = args[MOVE_ARG_DST];
    if (claim_count == 0)
        return slm_plan_launch(kernel, group_count, group_size, args, arg_count, call);

    // The second pass reads only claims that the first pass wrote, so the buffer needs no initialization.
    cl_mem claims = nullptr;
    cl_event claim_event = nullptr;
    const size_t bytes = size_min(claim_count, SIZE_MAX / 4) * sizeof(cl_uint);
    SLM_TRY(slm_create_scratch_buffer(context, bytes, &claims));
    args[MOVE_ARG_CLAIMS] = slm_arg_buffer(claims);
    slm_enqueue_params pass = {.wait_list = call->wait_list, .wait_count = call->wait_count, .event = &claim_event};
    job->pass = PASS_CLAIM;
    slm_status status = slm_plan_launch(kernel, group_count, group_size, args, arg_count, &pass);
    if (status == SLM_OK) {
        pass = (slm_enqueue_params){.wait_list = &claim_event, .wait_count = 1, .event = call->event};
        job->pass = PASS_MOVE_CLAIMED;
        status = slm_plan_launch(kernel, group_count, group_size, args, arg_count, &pass);
        if (status != SLM_OK)
            clWaitForEvents(1, &claim_event);
        clReleaseEvent(claim_event);
    }
    slm_mem_release(claims);
    return status;
}
