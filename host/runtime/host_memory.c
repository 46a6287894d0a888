#include "runtime/host_memory.h"

#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"

slm_status slm_wrap_input(const slm_context *context, const void *memory, size_t bytes, cl_mem *out)
{
    // Intel's GPU driver rejects read-only pages unless CL_MEM_HOST_READ_ONLY is set.
    const cl_mem_flags access =
        context->traits.quirks.copies_read_only_memory ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY;
    return slm_mem_create(context, CL_MEM_USE_HOST_PTR | access, bytes, (void *)memory, out);
}

slm_status slm_wrap_output(const slm_context *context, void *memory, size_t bytes, cl_mem *out)
{
    return slm_mem_create(context, CL_MEM_USE_HOST_PTR, bytes, memory, out);
}

// Detects whether the driver is zero-copy, which OpenCL cannot query. Some drivers copy only unaligned memory, so the
// probe fills one byte at an odd address, and tests whether the host memory changes without a read command.
static slm_status probe_zero_copy(const slm_context *context, slm_zero_copy *result)
{
    alignas(2) unsigned char bytes[2] = {};
    const unsigned char pattern = 1;
    cl_mem buffer = nullptr;
    SLM_TRY(slm_wrap_output(context, &bytes[1], 1, &buffer));
    slm_event_chain chain = {};
    const cl_int code = clEnqueueFillBuffer(context->queue, buffer, &pattern, 1, 0, 1, SLM_CHAIN_EVENT_ARGS(&chain));
    const slm_status status =
        slm_chain_finish(&chain, slm_chain_append_event(&chain, slm_check_cl(code, "fill a buffer")));
    *result = bytes[1] == pattern ? SLM_ZERO_COPY_ALWAYS : SLM_ZERO_COPY_NOT_ALWAYS;
    slm_mem_release(buffer);
    return status;
}

slm_status slm_can_wrap_output(slm_context *context, bool has_gaps, bool *may_wrap)
{
    *may_wrap = context->device.shares_host_memory;
    if (!*may_wrap)
        return SLM_OK;
    slm_zero_copy zero_copy = context->zero_copy;
    if (zero_copy == SLM_ZERO_COPY_UNKNOWN) {
        SLM_TRY(probe_zero_copy(context, &zero_copy));
        context->zero_copy = zero_copy;
    }
    *may_wrap = !has_gaps || zero_copy == SLM_ZERO_COPY_ALWAYS;
    return SLM_OK;
}

// Reading a buffer into its host pointer is one command, whereas map and unmap are two. A zero-copy CPU device needs no
// command, and Intel's runtime would copy the data through a temporary buffer.
slm_status slm_unwrap_output(slm_event_chain *chain, const slm_context *context, cl_mem buffer, void *memory,
                             size_t bytes)
{
    if (context->traits.runs_host_code && context->zero_copy == SLM_ZERO_COPY_ALWAYS)
        return SLM_OK;
    return slm_chain_read(chain, context, buffer, 0, memory, bytes);
}
