#include "runtime/event_chain.h"

#include "runtime/context.h"
#include "runtime/error.h"

slm_enqueue_params slm_chain_get_enqueue_params(slm_event_chain *chain, size_t count)
{
    return (slm_enqueue_params){
        .count = count, .wait_list = &chain->last, .wait_count = chain->last != nullptr, .event = &chain->next};
}

slm_status slm_chain_append_event(slm_event_chain *chain, slm_status status)
{
    SLM_TRY(status);
    if (chain->last)
        clReleaseEvent(chain->last);
    chain->last = chain->next;
    return SLM_OK;
}

slm_status slm_chain_finish(slm_event_chain *chain, slm_status status)
{
    if (!chain->last)
        return status;
    const cl_int code = clWaitForEvents(1, &chain->last);
    clReleaseEvent(chain->last);
    chain->last = nullptr;
    return status == SLM_OK ? slm_check_cl(code, "finish a command") : status;
}

slm_status slm_chain_write(slm_event_chain *chain, const slm_context *context, cl_mem buffer, size_t offset,
                           const void *memory, size_t bytes)
{
    const cl_int code =
        clEnqueueWriteBuffer(context->queue, buffer, CL_FALSE, offset, bytes, memory, SLM_CHAIN_EVENT_ARGS(chain));
    return slm_chain_append_event(chain, slm_check_cl(code, "write a buffer"));
}

slm_status slm_chain_read(slm_event_chain *chain, const slm_context *context, cl_mem buffer, size_t offset,
                          void *memory, size_t bytes)
{
    const cl_int code =
        clEnqueueReadBuffer(context->queue, buffer, CL_FALSE, offset, bytes, memory, SLM_CHAIN_EVENT_ARGS(chain));
    return slm_chain_append_event(chain, slm_check_cl(code, "read a buffer"));
}

slm_status slm_chain_fill_zeros(slm_event_chain *chain, const slm_context *context, cl_mem buffer, size_t offset,
                                size_t bytes)
{
    // PoCL implements a fill with one copy per pattern repetition, so a long pattern is faster.
    static const char zeros[128];
    const cl_int code =
        clEnqueueFillBuffer(context->queue, buffer, zeros, sizeof zeros, offset, bytes, SLM_CHAIN_EVENT_ARGS(chain));
    return slm_chain_append_event(chain, slm_check_cl(code, "clear a buffer"));
}

slm_status slm_enqueue_marker(const slm_context *context, const slm_enqueue_params *call)
{
    if (!call->event && call->wait_count == 0)
        return SLM_OK;
    return slm_check_cl(clEnqueueMarkerWithWaitList(context->queue, (cl_uint)call->wait_count,
                                                    call->wait_count ? call->wait_list : nullptr, call->event),
                        "enqueue a marker");
}
