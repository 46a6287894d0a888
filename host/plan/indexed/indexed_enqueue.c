// Indexed gathers and scatters on buffers.
#include <stdlib.h>

#include "base/sizes.h"
#include "plan/indexed/indexed.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/process.h"

struct slm_pending {
    const slm_indexed *indexed;
    slm_event_chain chain;
    cl_uint position; // the position of the first out-of-range index, or CL_UINT_MAX
    cl_mem indices;
    size_t indices_offset_bytes;
    slm_indexed_problem problem;
};

static slm_status check_buffers(slm_indexed_call *call)
{
    const slm_indexed *const indexed = call->indexed;
    const slm_indexed_buffers *const buffers = call->buffers;
    const cl_mem objects[SLM_OPERAND_COUNT] = {buffers->dst, buffers->src, buffers->indices, buffers->mask};
    const size_t offsets[SLM_OPERAND_COUNT] = {buffers->dst_offset_bytes, buffers->src_offset_bytes,
                                               buffers->indices_offset_bytes, buffers->mask_offset_bytes};
    slm_memory_range ranges[SLM_OPERAND_COUNT];
    SLM_TRY(slm_indexed_describe_operands(indexed, call->problem, buffers->mask, ranges));
    for (size_t i = 0; i < (indexed->params.masked ? SLM_OPERAND_COUNT : SLM_OPERAND_MASK); i++) {
        if (!objects[i])
            return slm_fail(SLM_ERR_ARGUMENT, "the %s buffer is NULL", ranges[i].role);
        SLM_TRY(slm_resolve_buffer_range(indexed->context, objects[i], ranges[i].role, i == SLM_OPERAND_DST, offsets[i],
                                         ranges[i].bytes, &ranges[i]));
        if (i != SLM_OPERAND_DST)
            SLM_TRY(slm_check_disjoint(&ranges[SLM_OPERAND_DST], &ranges[i]));
    }
    const size_t index_alignment = slm_get_range_alignment(indexed->context, &ranges[SLM_OPERAND_INDICES]) |
                                   slm_indexed_problem_combine_strides(call->problem, SLM_INDICES);
    if (index_alignment % indexed->params.index_bytes != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "the indices are not aligned to index_bytes, which is %zu",
                        indexed->params.index_bytes);
    call->dst = ranges[SLM_OPERAND_DST];
    call->src = ranges[SLM_OPERAND_SRC];
    // A reduction also reads the destination.
    return indexed->params.op == SLM_SCATTER_REPLACE
               ? SLM_OK
               : slm_resolve_buffer_range(indexed->context, buffers->dst, "destination", false,
                                          buffers->dst_offset_bytes, call->dst.bytes, &call->dst);
}

slm_enqueue_params slm_indexed_get_enqueue_params(const slm_indexed_call *call)
{
    slm_enqueue_params enqueue_params = slm_chain_get_enqueue_params(call->chain, 0);
    enqueue_params.dst_offset_bytes = call->job.dst_offset_bytes;
    enqueue_params.src_offset_bytes = call->job.src_offset_bytes;
    if (!call->chain->last) {
        enqueue_params.wait_list = call->buffers->wait_list;
        enqueue_params.wait_count = call->buffers->wait_count;
    }
    return enqueue_params;
}

slm_status slm_indexed_launch(slm_indexed_call *call, size_t kernel, size_t group_count, size_t extra_arg_count,
                              size_t claim_count)
{
    const slm_enqueue_params enqueue_params = slm_indexed_get_enqueue_params(call);
    const slm_indexed *const indexed = call->indexed;
    const slm_status status =
        slm_move_launch(indexed->context, call->program->kernels[kernel], group_count, call->program->group_size,
                        call->args, INDEXED_ARG_COUNT + extra_arg_count, &call->job, claim_count, &enqueue_params);
    return slm_chain_append_event(call->chain, status);
}

size_t slm_indexed_count_cores(const slm_indexed_call *call)
{
    const slm_traits *const device = &call->indexed->context->traits;
    const size_t bytes = call->src.bytes + call->job.count * call->indexed->params.index_bytes;
    return size_min(slm_count_serial_groups(device, bytes), size_max(device->compute_units, 1));
}

// Every partition reads every index, so for short rows additional partitions cost more time than they save.
size_t slm_indexed_count_partitions(const slm_indexed_call *call)
{
    return size_min(slm_indexed_count_cores(call), size_max(call->indexed->params.elem_bytes / 4, 16));
}

// Each work-group processes the full table, so staging needs few work-groups with several indices per table element.
bool slm_indexed_try_slm_table(const slm_indexed *indexed, const move_job *job, size_t bytes, size_t *group_count)
{
    const slm_traits *const device = &indexed->context->traits;
    const bool serial = is_serial(indexed->params.strategy);
    const size_t reduced_count = size_min(*group_count, device->compute_units * (serial ? 1 : 8));
    const bool fits_loop_limit = !device->quirks.limits_loop_iterations || *group_count <= 256;
    if (bytes == 0 || !fits_loop_limit ||
        bytes > (serial ? device->slm_bytes : slm_indexed_get_max_slm_bytes(device)) ||
        job->count / reduced_count < 4 * job->table_count)
        return false;
    *group_count = reduced_count;
    return true;
}

static bool uses_packed_program(const slm_indexed_call *call)
{
    const slm_indexed_params *const params = &call->indexed->params;
    const slm_indexed_problem *const problem = call->problem;
    if (!slm_indexed_problem_is_packed(params, problem) || params->index_bytes < sizeof(cl_uint) ||
        problem->keeps_last || problem->swaps_table_bytes)
        return false;
    // The view program's chains of duplicates may exceed a limit on loop iterations.
    const bool needs_scratch_table =
        params->op == SLM_SCATTER_REPLACE
            ? slm_indexed_copy_needs_claims(call)
            : slm_indexed_reduction_copies_table(call) && !call->indexed->context->traits.quirks.limits_loop_iterations;
    return !needs_scratch_table || call->job.table_count / SLM_MAX_SPARSENESS <= call->job.count;
}

static slm_status launch_move(slm_indexed_call *call)
{
    const slm_indexed_program_kind kind = uses_packed_program(call) ? SLM_PACKED_PROGRAM : SLM_VIEW_PROGRAM;
    SLM_TRY(slm_indexed_build(call->indexed, kind));
    call->program = &call->indexed->programs[kind];
    return kind == SLM_VIEW_PROGRAM                          ? slm_indexed_launch_view(call)
           : call->indexed->params.op == SLM_SCATTER_REPLACE ? slm_indexed_launch_copy(call)
                                                             : slm_indexed_launch_reduction(call);
}

static slm_status launch_and_read_error(slm_indexed_call *call, cl_mem error_buffer, slm_pending *pending)
{
    const slm_indexed *const indexed = call->indexed;
    const slm_indexed_buffers *const buffers = call->buffers;
    call->job = (move_job){.dst_offset_bytes = buffers->dst_offset_bytes,
                           .src_offset_bytes = buffers->src_offset_bytes,
                           .indices_offset_bytes = buffers->indices_offset_bytes,
                           .mask_offset_bytes = buffers->mask_offset_bytes,
                           .count = call->problem->spans[SLM_POSITION],
                           .table_count = call->problem->table_count};
    call->args[MOVE_ARG_DST] = slm_arg_buffer(buffers->dst);
    call->args[MOVE_ARG_SRC] = slm_arg_buffer(buffers->src);
    call->args[INDEXED_ARG_INDICES] = slm_arg_buffer(buffers->indices);
    call->args[INDEXED_ARG_MASK] = slm_arg_buffer(buffers->mask ? buffers->mask : buffers->indices);
    call->args[INDEXED_ARG_ERROR] = slm_arg_buffer(error_buffer);
    SLM_TRY(launch_move(call));
    cl_event move_event = pending->chain.last;
    SLM_TRY(slm_check_cl(clRetainEvent(move_event), "retain an event"));
    const slm_status status = slm_chain_read(&pending->chain, indexed->context, error_buffer, 0, &pending->position,
                                             sizeof pending->position);
    if (status == SLM_OK && buffers->event)
        *buffers->event = move_event;
    else
        clReleaseEvent(move_event);
    return status;
}

static slm_status enqueue_move(slm_indexed *indexed, const slm_indexed_buffers *buffers, slm_pending *pending)
{
    SLM_TRY(slm_check_wait_list(buffers->wait_list, buffers->wait_count));
    const slm_indexed_problem *const problem = &pending->problem;
    if (problem->rank == 0)
        return slm_enqueue_marker(indexed->context, &(slm_enqueue_params){.wait_list = buffers->wait_list,
                                                                          .wait_count = buffers->wait_count,
                                                                          .event = buffers->event});
    if (problem->spans[SLM_POSITION] >= CL_UINT_MAX)
        return slm_fail(SLM_ERR_LIMIT, "count is %zu, which is too many indices for one call; the limit is %u",
                        problem->spans[SLM_POSITION], CL_UINT_MAX - 1);
    slm_indexed_call call = {.indexed = indexed, .problem = problem, .buffers = buffers, .chain = &pending->chain};
    SLM_TRY(check_buffers(&call));
    SLM_TRY(slm_check_cl(clRetainMemObject(buffers->indices), "retain the indices"));
    pending->indices = buffers->indices;

    cl_mem error_buffer = nullptr;
    SLM_TRY(slm_mem_create(indexed->context, CL_MEM_COPY_HOST_PTR, sizeof pending->position, &pending->position,
                           &error_buffer));
    const slm_status status = launch_and_read_error(&call, error_buffer, pending);
    slm_mem_release(error_buffer);
    return status;
}

static slm_status release_pending(slm_pending *pending, slm_status status)
{
    status = slm_chain_finish(&pending->chain, status);
    slm_mem_release(pending->indices);
    free(pending);
    return status;
}

slm_status slm_indexed_enqueue_problem(slm_indexed *indexed, const slm_indexed_problem *problem,
                                       const slm_indexed_buffers *buffers, slm_pending **out)
{
    SLM_TRY(slm_indexed_resolve_for_device(indexed));
    slm_pending *const pending = malloc(sizeof *pending);
    if (!pending)
        return slm_fail_out_of_memory("an indexed move");
    *pending = (slm_pending){.indexed = indexed,
                             .position = CL_UINT_MAX,
                             .indices_offset_bytes = buffers->indices_offset_bytes,
                             .problem = *problem};
    const slm_status status = enqueue_move(indexed, buffers, pending);
    if (status != SLM_OK)
        return release_pending(pending, status);
    *out = pending;
    return SLM_OK;
}

slm_status slm_indexed_enqueue(slm_indexed *indexed, const slm_indexed_buffers *params, slm_pending **out)
{
    SLM_REQUIRE_CREATE(indexed, params, out);
    slm_indexed_problem problem;
    SLM_TRY(slm_indexed_problem_init_packed(&indexed->params, params->count, params->table_count, &problem));
    return slm_indexed_enqueue_problem(indexed, &problem, params, out);
}

slm_status slm_indexed_enqueue_strided(slm_indexed *indexed, const slm_indexed_layout *layout,
                                       const slm_indexed_buffers *params, slm_pending **out)
{
    SLM_REQUIRE_CREATE(indexed, params, out);
    SLM_REQUIRE(layout);
    slm_indexed_problem problem;
    SLM_TRY(slm_indexed_problem_init(&indexed->params, layout, params->table_count, &problem));
    return slm_indexed_enqueue_problem(indexed, &problem, params, out);
}

slm_status slm_indexed_wait(slm_pending *pending, size_t *position)
{
    SLM_REQUIRE(pending);
    SLM_TRY(slm_check_not_forked());
    slm_status status = slm_chain_finish(&pending->chain, SLM_OK);
    if (status == SLM_OK && pending->position != CL_UINT_MAX) {
        const slm_indexed_params *const params = &pending->indexed->params;
        const size_t offset =
            pending->indices_offset_bytes + slm_indexed_problem_locate_index(&pending->problem, pending->position);
        unsigned char index[sizeof(uint64_t)] = {};
        // The index value is needed only for the error message, and the buffer may not be readable by the host.
        const slm_status read_status =
            slm_chain_finish(&pending->chain, slm_chain_read(&pending->chain, pending->indexed->context,
                                                             pending->indices, offset, index, params->index_bytes));
        status = read_status == SLM_OK
                     ? slm_report_index_error(params, index, pending->position, pending->problem.table_count)
                     : slm_fail(SLM_ERR_INDEX, "the index at position %u is out of range", pending->position);
        if (position)
            *position = pending->position;
    }
    return release_pending(pending, status);
}
