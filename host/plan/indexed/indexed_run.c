// Indexed gathers and scatters on host memory. They run natively, unless the caller tests the device.
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "plan/indexed/indexed.h"
#include "plan/native/indexed.h"
#include "plan/native/move.h"
#include "runtime/context.h"
#include "runtime/driver_threads.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "runtime/host_memory.h"
#include "runtime/memory_range.h"

// The state of one call on the device.
typedef struct {
    slm_indexed *indexed;
    const slm_indexed_problem *problem;
    const slm_indexed_memory *memory;
    slm_memory_range ranges[SLM_OPERAND_COUNT];
    bool wraps_output;
    size_t error_position; // the position of the first out-of-range index, or SIZE_MAX
} run_state;

static slm_status check_operands(run_state *run)
{
    const slm_indexed_memory *const memory = run->memory;
    const void *const pointers[SLM_OPERAND_COUNT] = {memory->dst, memory->src, memory->indices, memory->mask};
    SLM_TRY(slm_indexed_describe_operands(run->indexed, run->problem, memory->mask, run->ranges));
    for (size_t i = 0; i < SLM_OPERAND_COUNT; i++) {
        run->ranges[i].start = (uintptr_t)pointers[i];
        if (!pointers[i] && run->ranges[i].bytes > 0)
            return slm_fail(SLM_ERR_ARGUMENT, "the %s pointer is NULL", run->ranges[i].role);
        if (i != SLM_OPERAND_DST)
            SLM_TRY(slm_check_disjoint(&run->ranges[SLM_OPERAND_DST], &run->ranges[i]));
    }
    return SLM_OK;
}

// Returns false if an operand does not fit in a buffer, or if its transfer would cost far more than the move.
static bool fits_device(const run_state *run)
{
    const slm_context *const context = run->indexed->context;
    const slm_indexed_problem *const problem = run->problem;
    const size_t index_bytes = run->indexed->params.index_bytes;
    const size_t max_transfer_bytes =
        run->wraps_output ? SIZE_MAX
                          : size_max(slm_staging_get_max_bytes(context),
                                     SLM_MAX_SPARSENESS * size_max(problem->moved_bytes, problem->spans[SLM_POSITION]));
    for (size_t i = 0; i < SLM_OPERAND_COUNT; i++)
        if (run->ranges[i].bytes > size_min(context->device.max_buffer_bytes, max_transfer_bytes))
            return false;
    return problem->spans[SLM_POSITION] < CL_UINT_MAX &&
           slm_indexed_problem_combine_strides(problem, SLM_INDICES) % index_bytes == 0;
}

// An OpenCL command on two buffers that wrap the same host memory is undefined, as in a gather with src == indices. So
// an input that overlaps an earlier input is copied, as are misaligned indices.
static bool can_wrap_input(const run_state *run, size_t operand)
{
    const slm_memory_range *const range = &run->ranges[operand];
    for (size_t i = SLM_OPERAND_SRC; i < operand; i++)
        if (slm_has_overlap(range->start, range->bytes, run->ranges[i].start, run->ranges[i].bytes))
            return false;
    return run->indexed->context->device.shares_host_memory &&
           (operand != SLM_OPERAND_INDICES || range->start % run->indexed->params.index_bytes == 0);
}

// OpenCL has no empty buffers, so an empty operand gets a 1-byte buffer.
static slm_status create_input_buffer(const run_state *run, size_t operand, const void *memory, cl_mem *out)
{
    const slm_context *const context = run->indexed->context;
    const size_t bytes = run->ranges[operand].bytes;
    if (bytes == 0)
        return slm_mem_create(context, CL_MEM_READ_ONLY, 1, nullptr, out);
    return can_wrap_input(run, operand)
               ? slm_wrap_input(context, memory, bytes, out)
               : slm_mem_create(context, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, bytes, (void *)memory, out);
}

// A reduction reads the table, so the table is uploaded too.
static slm_status create_output_buffer(const run_state *run, cl_mem *out)
{
    const slm_context *const context = run->indexed->context;
    const size_t bytes = run->ranges[SLM_OPERAND_DST].bytes;
    if (run->wraps_output && bytes > 0)
        return slm_wrap_output(context, run->memory->dst, bytes, out);
    return run->indexed->params.op != SLM_SCATTER_REPLACE && bytes > 0
               ? slm_mem_create(context, CL_MEM_COPY_HOST_PTR, bytes, run->memory->dst, out)
               : slm_mem_create(context, CL_MEM_READ_WRITE, size_max(bytes, 1), nullptr, out);
}

// Copies the elements that the move wrote from `image`, a copy of the destination.
static void copy_written_elements(const run_state *run, const unsigned char *image)
{
    const slm_indexed_params *const params = &run->indexed->params;
    const slm_indexed_problem *const problem = run->problem;
    const slm_indexed_memory *const memory = run->memory;
    const size_t elem_bytes = problem->axes[0].size;
    for (size_t element = 0; element < problem->moved_bytes / elem_bytes; element++) {
        ptrdiff_t offsets[SLM_ARRAY_COUNT];
        memcpy(offsets, problem->origins, sizeof offsets);
        for (size_t i = 1, rest = element; i < problem->rank; rest /= problem->axes[i++].size)
            for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++)
                offsets[array] += (ptrdiff_t)(rest % problem->axes[i].size) * problem->axes[i].strides[array];
        const uint64_t index = slm_index_load(params, (const unsigned char *)memory->indices + offsets[SLM_INDICES]);
        const size_t row = slm_index_resolve(params, index, problem->table_count);
        if (row >= problem->table_count || (memory->mask && !memory->mask[offsets[SLM_POSITION]]))
            continue;
        offsets[SLM_TABLE] += (ptrdiff_t)row * problem->row_stride;
        const ptrdiff_t offset = offsets[get_dst_array(params)];
        memcpy((unsigned char *)memory->dst + offset, image + offset, elem_bytes);
    }
}

static slm_status read_output(const run_state *run, cl_mem buffer)
{
    const slm_context *const context = run->indexed->context;
    const size_t bytes = run->ranges[SLM_OPERAND_DST].bytes;
    slm_event_chain chain = {};
    if (bytes == 0)
        return SLM_OK;
    if (run->wraps_output)
        return slm_chain_finish(&chain, slm_unwrap_output(&chain, context, buffer, run->memory->dst, bytes));
    if (run->indexed->params.direction == SLM_GATHER && bytes == run->problem->moved_bytes && !run->memory->mask &&
        run->error_position == SIZE_MAX)
        return slm_chain_finish(&chain, slm_chain_read(&chain, context, buffer, 0, run->memory->dst, bytes));
    unsigned char *const image = malloc(bytes);
    if (!image)
        return slm_fail_out_of_memory("a copy of the destination");
    const slm_status status = slm_chain_finish(&chain, slm_chain_read(&chain, context, buffer, 0, image, bytes));
    if (status == SLM_OK)
        copy_written_elements(run, image);
    free(image);
    return status;
}

// An out-of-range index sets run->error_position, and returns SLM_OK.
static slm_status run_on_device(run_state *run)
{
    const slm_indexed_memory *const memory = run->memory;
    slm_indexed_buffers call = {};
    slm_pending *pending = nullptr;
    SLM_TRY(slm_pin_driver_threads(run->indexed->context));
    slm_status status = create_output_buffer(run, &call.dst);
    if (status == SLM_OK)
        status = create_input_buffer(run, SLM_OPERAND_SRC, memory->src, &call.src);
    if (status == SLM_OK)
        status = create_input_buffer(run, SLM_OPERAND_INDICES, memory->indices, &call.indices);
    if (status == SLM_OK && memory->mask)
        status = create_input_buffer(run, SLM_OPERAND_MASK, memory->mask, &call.mask);
    if (status == SLM_OK)
        status = slm_indexed_enqueue_problem(run->indexed, run->problem, &call, &pending);
    if (status == SLM_OK)
        status = slm_indexed_wait(pending, &run->error_position);
    if (status == SLM_OK || status == SLM_ERR_INDEX)
        status = read_output(run, call.dst);
    slm_mem_release(call.dst);
    slm_mem_release(call.src);
    slm_mem_release(call.indices);
    slm_mem_release(call.mask);
    slm_unpin_driver_threads();
    return status;
}

static slm_status run_move(run_state *run, bool is_all_or_nothing)
{
    slm_indexed *const indexed = run->indexed;
    const slm_host_cpu *const cpu = &indexed->context->host_cpu;
    // A transfer to another device would already have to touch every element that moves, so size does not matter.
    bool is_native = slm_runs_natively(indexed->context, indexed->requested_strategy, 0);
    if (!is_native) {
        SLM_TRY(slm_indexed_resolve_for_device(indexed));
        // The output may have gaps, since any index may be out of range.
        SLM_TRY(slm_can_wrap_output(indexed->context, true, &run->wraps_output));
        is_native = !fits_device(run);
    }
    if (is_native)
        run->error_position =
            slm_native_move_indexed(cpu, &indexed->params, run->problem, run->memory, is_all_or_nothing);
    else if (is_all_or_nothing)
        run->error_position = slm_native_check_indices(cpu, &indexed->params, run->problem, run->memory);
    return is_native || run->error_position != SIZE_MAX ? SLM_OK : run_on_device(run);
}

slm_status slm_indexed_run_problem(slm_indexed *indexed, const slm_indexed_problem *problem,
                                   const slm_indexed_memory *memory, bool is_all_or_nothing, size_t *position)
{
    if (problem->rank == 0)
        return SLM_OK;
    run_state run = {.indexed = indexed, .problem = problem, .memory = memory, .error_position = SIZE_MAX};
    SLM_TRY(check_operands(&run));
    SLM_TRY(run_move(&run, is_all_or_nothing));
    if (run.error_position == SIZE_MAX)
        return SLM_OK;
    if (position)
        *position = run.error_position;
    const unsigned char *const indices = memory->indices;
    return slm_report_index_error(&indexed->params,
                                  indices + slm_indexed_problem_locate_index(problem, run.error_position),
                                  run.error_position, problem->table_count);
}

slm_status slm_indexed_run(slm_indexed *indexed, const slm_indexed_memory *params, size_t *position)
{
    SLM_REQUIRE(indexed);
    SLM_REQUIRE(params);
    slm_indexed_problem problem;
    SLM_TRY(slm_indexed_problem_init_packed(&indexed->params, params->count, params->table_count, &problem));
    return slm_indexed_run_problem(indexed, &problem, params, false, position);
}

slm_status slm_indexed_run_strided(slm_indexed *indexed, const slm_indexed_layout *layout,
                                   const slm_indexed_memory *params, size_t *position)
{
    SLM_REQUIRE(indexed);
    SLM_REQUIRE(layout);
    SLM_REQUIRE(params);
    slm_indexed_problem problem;
    SLM_TRY(slm_indexed_problem_init(&indexed->params, layout, params->table_count, &problem));
    return slm_indexed_run_problem(indexed, &problem, params, false, position);
}
