// Plans and launches scatters with a reduction op: kernels/plan/indexed/scatter_partitioned.cl and scatter_atomic.cl.
#include "kernels/plan/indexed/scatter_job.h"
#include "plan/conversion.h"
#include "plan/indexed/indexed.h"
#include "runtime/context.h"
#include "runtime/error.h"

extern const char slm_embedded_plan_scatter_partitioned[], slm_embedded_plan_scatter_atomic[];

// Kernel indices: the CPU program, then the GPU program, then WRITE_BACK, which both programs contain.
enum { PARTITIONED, REPLICATED, MERGE };
enum { DIRECT, STAGED };
enum { WRITE_BACK = SLM_INDEXED_KERNEL_COUNT - 1 };

void slm_indexed_configure_reduction(const slm_traits *device, const slm_indexed_params *params, size_t tuning_config,
                                     slm_kernel_config *config, const char *names[SLM_INDEXED_KERNEL_COUNT])
{
    if (is_serial(params->strategy)) {
        *config = (slm_kernel_config){.source = slm_embedded_plan_scatter_partitioned};
        names[PARTITIONED] = "scatter_partitioned";
        names[REPLICATED] = "scatter_to_replicas";
        names[MERGE] = "merge_into_table";
    } else {
        *config = (slm_kernel_config){.source = slm_embedded_plan_scatter_atomic};
        names[DIRECT] = "scatter_atomic";
        names[STAGED] = "scatter_atomic_staged";
    }
    names[WRITE_BACK] = "write_back_table";
    slm_move_configure_kernel(device, params->strategy, tuning_config, params->elem_bytes, false, config);
    slm_conversion_define_macros(&(slm_problem){.convert = {.src_type = params->type, .dst_type = params->type}},
                                 config);
    slm_kernel_config_define(config, "OP", params->op);
}

static slm_status copy_range(slm_indexed_call *call, cl_mem dst, size_t dst_offset, cl_mem src, size_t src_offset,
                             size_t bytes)
{
    const slm_enqueue_params enqueue_params = slm_indexed_get_enqueue_params(call);
    const cl_int code = clEnqueueCopyBuffer(
        call->indexed->context->queue, src, dst, src_offset, dst_offset, bytes, (cl_uint)enqueue_params.wait_count,
        enqueue_params.wait_count ? enqueue_params.wait_list : nullptr, enqueue_params.event);
    return slm_chain_append_event(call->chain, slm_check_cl(code, "copy an unaligned operand of a scatter"));
}

bool slm_indexed_is_accessible_in_place(const slm_indexed_call *call, const slm_memory_range *operand,
                                        size_t cell_bytes)
{
    const size_t type_bytes = slm_type_bytes(call->indexed->params.type);
    const uintptr_t address = slm_get_range_alignment(call->indexed->context, operand);
    const uintptr_t buffer_start = operand->buffer_start, offset = operand->start - buffer_start;
    return operand->bytes == 0 || (address % type_bytes == 0 && buffer_start % cell_bytes == 0 &&
                                   size_round_up(offset + operand->bytes, cell_bytes) <= operand->buffer_bytes);
}

bool slm_indexed_reduction_copies_table(const slm_indexed_call *call)
{
    return !slm_indexed_is_accessible_in_place(call, &call->dst,
                                               is_serial(call->indexed->params.strategy) ? 1 : WORD_BYTES);
}

static slm_status copy_to_aligned_buffer(slm_indexed_call *call, const slm_memory_range *operand, size_t arg,
                                         job_field *offset, cl_mem *copy)
{
    SLM_TRY(slm_create_scratch_buffer(call->indexed->context, size_round_up(operand->bytes, WORD_BYTES), copy));
    SLM_TRY(copy_range(call, *copy, 0, operand->buffer, *offset, operand->bytes));
    call->args[arg] = slm_arg_buffer(*copy);
    *offset = 0;
    return SLM_OK;
}

// Runs `launch` on `table`, an aligned copy of the destination, and writes back the bytes that changed.
static slm_status launch_with_write_back(slm_indexed_call *call, cl_mem table, slm_status (*launch)(slm_indexed_call *))
{
    cl_mem original = nullptr;
    SLM_TRY(slm_create_scratch_buffer(call->indexed->context, call->dst.bytes, &original));
    slm_status status = copy_range(call, original, 0, table, 0, call->dst.bytes);
    if (status == SLM_OK)
        status = launch(call);
    call->args[MOVE_ARG_DST] = slm_arg_buffer(call->buffers->dst);
    call->args[INDEXED_ARG_COUNT] = slm_arg_buffer(table);
    call->args[INDEXED_ARG_COUNT + 1] = slm_arg_buffer(original);
    call->job.dst_offset_bytes = call->buffers->dst_offset_bytes;
    const size_t group_count = size_ceil_div(call->dst.bytes, WRITE_BACK_BATCH * call->program->group_size);
    if (status == SLM_OK)
        status = slm_indexed_launch(call, WRITE_BACK, group_count, 2, 0);
    slm_mem_release(original);
    return status;
}

static slm_status launch_replicated(slm_indexed_call *call, size_t group_count, size_t replicas)
{
    // The padding prevents prefetching another core's cache lines, and maps the replicas to different cache sets.
    const replica_layout layout = {size_round_up(call->dst.bytes, LINE_BYTES) + 5 * (size_t)LINE_BYTES, replicas,
                                   group_count * replicas};
    cl_mem replica_buffer = nullptr;
    SLM_TRY(slm_mem_create(call->indexed->context, CL_MEM_READ_WRITE, layout.count * layout.pitch_bytes, nullptr,
                           &replica_buffer));
    call->args[INDEXED_ARG_COUNT] = slm_arg_buffer(replica_buffer);
    call->args[INDEXED_ARG_COUNT + 1] = slm_arg_value(&layout, sizeof layout);
    call->job.partition_size = size_ceil_div(call->job.count, group_count);
    slm_status status = slm_indexed_launch(call, REPLICATED, group_count, 2, 0);
    if (status == SLM_OK)
        status = slm_indexed_launch(call, MERGE, size_ceil_div(call->dst.bytes, MERGE_PARTITION_BYTES), 2, 0);
    slm_mem_release(replica_buffer);
    return status;
}

// The thresholds in this function were tuned with `slm bench scatter-add`.
static slm_status launch_cpu_scatter(slm_indexed_call *call)
{
    const slm_traits *const device = &call->indexed->context->traits;
    const size_t table_bytes = call->dst.bytes;
    const size_t group_count = slm_indexed_count_cores(call);
    const size_t replicas = table_bytes <= KIB(4) ? MAX_REPLICAS_PER_GROUP : 1;
    const bool replicas_fit_cache =
        table_bytes <= size_max(3 * device->non_temporal_threshold_bytes / group_count, KIB(256));
    if (group_count > 1 && table_bytes > 0 && replicas_fit_cache &&
        call->job.count / group_count >= 2 * replicas * call->job.table_count)
        return launch_replicated(call, group_count, replicas);
    return slm_indexed_launch(call, PARTITIONED, slm_indexed_count_partitions(call), 0, 0);
}

static slm_status launch_gpu_scatter(slm_indexed_call *call)
{
    const slm_indexed *const indexed = call->indexed;
    const size_t type_bytes = slm_type_bytes(indexed->params.type), scalar_count = call->src.bytes / type_bytes;
    size_t group_count = size_min(size_ceil_div(scalar_count, ATOMIC_BATCH * call->program->group_size),
                                  INT32_MAX / call->program->group_size);
    const size_t staged_bytes = call->dst.bytes / type_bytes * size_max(type_bytes, WORD_BYTES);
    if (!slm_indexed_try_slm_table(indexed, &call->job, staged_bytes, &group_count))
        return slm_indexed_launch(call, DIRECT, group_count, 0, 0);
    // More replicas reduce atomic contention, but each replica has to be cleared and merged.
    cl_uint replicas = 32;
    while (replicas > 1 && (replicas * staged_bytes > slm_indexed_get_max_slm_bytes(&indexed->context->traits) ||
                            replicas * call->job.table_count > call->job.count / group_count))
        replicas /= 2;
    call->args[INDEXED_ARG_COUNT] = slm_arg_local(size_round_up(replicas * staged_bytes, VECTOR_BYTES));
    call->args[INDEXED_ARG_COUNT + 1] = slm_arg_value(&replicas, sizeof replicas);
    return slm_indexed_launch(call, STAGED, group_count, 2, 0);
}

// Launches the scatter, on aligned copies of any operand that cannot be accessed in place.
slm_status slm_indexed_launch_reduction(slm_indexed_call *call)
{
    const bool serial = is_serial(call->indexed->params.strategy);
    slm_status (*const launch)(slm_indexed_call *) = serial ? launch_cpu_scatter : launch_gpu_scatter;
    cl_mem table = nullptr, list = nullptr;
    slm_status status = SLM_OK;
    if (slm_indexed_reduction_copies_table(call))
        status = copy_to_aligned_buffer(call, &call->dst, MOVE_ARG_DST, &call->job.dst_offset_bytes, &table);
    if (status == SLM_OK && !slm_indexed_is_accessible_in_place(call, &call->src, 1))
        status = copy_to_aligned_buffer(call, &call->src, MOVE_ARG_SRC, &call->job.src_offset_bytes, &list);
    if (status == SLM_OK)
        status = table ? launch_with_write_back(call, table, launch) : launch(call);
    slm_mem_release(table);
    slm_mem_release(list);
    return status;
}
