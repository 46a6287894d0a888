// Runs a plan on host memory: natively, or through wrapping buffers if safe, and otherwise through the staging buffers.
#include <stdlib.h>

#include "base/sizes.h"
#include "plan/plan.h"
#include "runtime/context.h"
#include "runtime/driver_threads.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "runtime/host_memory.h"
#include "runtime/memory_range.h"

// The host memory ranges of one kernel launch.
typedef struct {
    unsigned char *dst;
    const unsigned char *src;
    size_t count, dst_bytes, src_bytes;
} chunk_t;

// Returns the largest count that fits in `bytes`, or SIZE_MAX if the extent stops growing within `bytes`.
static size_t count_fitting_units(const slm_extent *extent, size_t bytes)
{
    if (bytes < extent->span_bytes)
        return 0;
    const size_t count = extent->step_bytes ? (bytes - extent->span_bytes) / extent->step_bytes + 1 : SIZE_MAX;
    return extent->wrap && count >= extent->wrap ? SIZE_MAX : count;
}

// Launches `plan` on `chunk`. `dst_address` is a result of slm_get_range_alignment().
static slm_status launch_chunk(const slm_plan *plan, const chunk_t *chunk, cl_mem dst, cl_mem src,
                               uintptr_t dst_address, slm_event_chain *chain)
{
    const slm_enqueue_params call = slm_chain_get_enqueue_params(chain, chunk->count);
    return slm_chain_append_event(chain, plan->launch(plan, dst, src, dst_address, &call));
}

static slm_status run_wrapped_chunk(const slm_plan *plan, const chunk_t *chunk)
{
    cl_mem dst = nullptr, src = nullptr;
    slm_event_chain chain = {};
    slm_status status = slm_wrap_input(plan->context, chunk->src, chunk->src_bytes, &src);
    if (status == SLM_OK)
        status = slm_wrap_output(plan->context, chunk->dst, chunk->dst_bytes, &dst);
    if (status == SLM_OK)
        status = launch_chunk(plan, chunk, dst, src, (uintptr_t)chunk->dst, &chain);
    if (status == SLM_OK)
        status = slm_unwrap_output(&chain, plan->context, dst, chunk->dst, chunk->dst_bytes);
    status = slm_chain_finish(&chain, status);
    slm_mem_release(dst);
    slm_mem_release(src);
    return status;
}

static slm_status enqueue_staged_chunk(const slm_plan *plan, const chunk_t *chunk, unsigned char *result,
                                       slm_event_chain *chain)
{
    const slm_staging *const staging = &plan->context->staging;
    SLM_TRY(slm_staging_reserve(plan->context, size_max(chunk->dst_bytes, chunk->src_bytes)));
    SLM_TRY(slm_chain_write(chain, plan->context, staging->src, 0, chunk->src, chunk->src_bytes));
    SLM_TRY(launch_chunk(plan, chunk, staging->dst, staging->src, 0, chain));
    return slm_chain_read(chain, plan->context, staging->dst, 0, result, chunk->dst_bytes);
}

static slm_status run_staged_chunk(const slm_plan *plan, const chunk_t *chunk)
{
    unsigned char *const image = plan->dst.has_gaps ? malloc(chunk->dst_bytes) : nullptr;
    if (plan->dst.has_gaps && !image)
        return slm_fail_out_of_memory("a copy of the destination");
    slm_event_chain chain = {};
    pthread_mutex_lock(&plan->context->staging.lock);
    const slm_status status =
        slm_chain_finish(&chain, enqueue_staged_chunk(plan, chunk, image ? image : chunk->dst, &chain));
    pthread_mutex_unlock(&plan->context->staging.lock);
    if (status == SLM_OK && image)
        plan->copy_written_bytes(plan, chunk->dst, image, chunk->count);
    free(image);
    return status;
}

// Returns the count per chunk, or 0 if a count of 1 exceeds `limit`. Each launch restarts the wrap, so the result is a
// multiple of both operands' wraps.
static size_t choose_chunk_size(const slm_plan *plan, size_t count, size_t limit)
{
    const size_t fitting = size_min(count_fitting_units(&plan->dst, limit), count_fitting_units(&plan->src, limit));
    if (fitting >= count)
        return count;
    size_t wrap_period = 1;
    if (!size_multiply(size_max(plan->dst.wrap, 1), size_max(plan->src.wrap, 1), &wrap_period))
        return 0;
    return size_round_down(fitting, wrap_period);
}

static slm_status run_chunks(const slm_plan *plan, unsigned char *dst, const unsigned char *src, size_t count)
{
    const slm_device_info *const device = &plan->context->device;
    const size_t staged_count = choose_chunk_size(plan, count, slm_staging_get_max_bytes(plan->context));
    const size_t max_count = choose_chunk_size(plan, count, device->max_buffer_bytes);
    bool may_wrap = false;
    SLM_TRY(slm_can_wrap_output(plan->context, plan->dst.has_gaps, &may_wrap));
    const bool wrapped = may_wrap && max_count > 0;
    // Chunks of a pattern with a large span would mostly transfer the same memory repeatedly.
    const bool has_large_span = !plan->run_in_chunks && size_max(plan->dst.span_bytes, plan->src.span_bytes) >
                                                            slm_staging_get_max_bytes(plan->context) / 2;
    const size_t chunk_size =
        wrapped || has_large_span || (!staged_count && !plan->run_in_chunks) ? max_count : staged_count;
    if (chunk_size == 0 && !plan->run_in_chunks)
        return slm_fail(SLM_ERR_LIMIT, "the pattern spans more than %zu bytes, the maximum buffer size of %s",
                        device->max_buffer_bytes, device->name);

    for (size_t first = 0; first < count; first += size_max(chunk_size, 1)) {
        chunk_t chunk = {
            .dst = dst + (plan->dst.wrap ? 0 : first * plan->dst.step_bytes),
            .src = src + (plan->src.wrap ? 0 : first * plan->src.step_bytes),
            .count = size_min(chunk_size, count - first),
        };
        if (chunk.count == 0) {
            SLM_TRY(plan->run_in_chunks(plan, chunk.dst, chunk.src));
            continue;
        }
        SLM_TRY(slm_plan_get_operand_bytes(plan, chunk.count, &chunk.dst_bytes, &chunk.src_bytes));
        SLM_TRY(wrapped ? run_wrapped_chunk(plan, &chunk) : run_staged_chunk(plan, &chunk));
    }
    return SLM_OK;
}

slm_status slm_plan_run(slm_plan *plan, void *dst, size_t dst_bytes, const void *src, size_t src_bytes)
{
    SLM_REQUIRE(plan);
    size_t count = count_fitting_units(&plan->src, src_bytes);
    if (count == 0 && plan->moves_one_array)
        return slm_fail(SLM_ERR_ARGUMENT, "the source is too small: it has %zu bytes, and the array needs %zu",
                        src_bytes, plan->src.span_bytes);
    if (count == 0 || plan->is_empty)
        return SLM_OK;
    if (count == SIZE_MAX)
        count = plan->default_count;
    SLM_REQUIRE(dst);
    SLM_REQUIRE(src);
    slm_memory_range dst_range = {.role = "destination", .start = (uintptr_t)dst},
                     src_range = {.role = "source", .start = (uintptr_t)src};
    SLM_TRY(slm_plan_get_operand_bytes(plan, count, &dst_range.bytes, &src_range.bytes));
    if (dst_bytes < dst_range.bytes && plan->moves_one_array)
        return slm_fail(SLM_ERR_ARGUMENT, "the destination is too small: it has %zu bytes, and the array needs %zu",
                        dst_bytes, dst_range.bytes);
    if (dst_bytes < dst_range.bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "the destination is too small: it has %zu bytes, and %zu %s need %zu",
                        dst_bytes, count, plan->count_unit_name, dst_range.bytes);
    SLM_TRY(slm_plan_check_ranges(plan, &dst_range, &src_range));
    if (plan->try_native_move && plan->try_native_move(plan, dst, src, count))
        return SLM_OK;
    SLM_TRY(slm_plan_build_deferred(plan));
    SLM_TRY(slm_pin_driver_threads(plan->context));
    const slm_status status = run_chunks(plan, dst, src, count);
    slm_unpin_driver_threads();
    return status;
}
