// Device buffers that store their element type and count.
#include <stdlib.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "runtime/kernel.h"
#include "runtime/process.h"

struct slm_buffer {
    slm_context *context;
    cl_mem cl;
    slm_type type;
    size_t count;
};

typedef enum { WRITE, READ, FILL, COPY } transfer_kind;

static cl_int enqueue_transfer(transfer_kind kind, const slm_buffer *buffer, const void *other, const slm_order *order,
                               cl_event *event)
{
    cl_command_queue queue = buffer->context->queue;
    const size_t elem_bytes = slm_type_bytes(buffer->type), bytes = buffer->count * elem_bytes;
    const cl_uint wait_count = (cl_uint)order->wait_count;
    const cl_event *const wait_list = wait_count ? order->wait_list : nullptr;
    switch (kind) {
    case WRITE:
        return clEnqueueWriteBuffer(queue, buffer->cl, CL_FALSE, 0, bytes, other, wait_count, wait_list, event);
    case READ:
        return clEnqueueReadBuffer(queue, buffer->cl, CL_FALSE, 0, bytes, (void *)other, wait_count, wait_list, event);
    case FILL:
        return clEnqueueFillBuffer(queue, buffer->cl, other, elem_bytes, 0, bytes, wait_count, wait_list, event);
    default:
        return clEnqueueCopyBuffer(queue, slm_buffer_cl(other), buffer->cl, 0, 0, bytes, wait_count, wait_list, event);
    }
}

// `other` is the host memory, or the source buffer of a copy. `other` contains `count` elements of `type`.
static slm_status run_transfer(transfer_kind kind, const slm_buffer *buffer, const void *other, slm_type type,
                               size_t count, const slm_order *optional_order)
{
    static const char *const actions[] = {"write a buffer", "read a buffer", "fill a buffer", "copy a buffer"};
    SLM_TRY(slm_check_not_forked());
    const slm_order order = optional_order ? *optional_order : (slm_order){};
    if (type != buffer->type || count != buffer->count)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "cannot %s: the buffer has %zu elements of %s, but the other operand has %zu of %s",
                        actions[kind], buffer->count, slm_type_name(buffer->type), count, slm_type_name(type));
    SLM_TRY(slm_check_wait_list(order.wait_list, order.wait_count));
    slm_event_chain chain = {};
    const slm_status status = slm_check_cl(
        enqueue_transfer(kind, buffer, other, &order, order.event ? order.event : &chain.next), actions[kind]);
    return order.event ? status : slm_chain_finish(&chain, slm_chain_append_event(&chain, status));
}

slm_status slm_buffer_write(slm_buffer *buffer, slm_type type, const void *data, size_t count, const slm_order *order)
{
    SLM_REQUIRE(buffer);
    SLM_REQUIRE(data);
    return run_transfer(WRITE, buffer, data, type, count, order);
}

slm_status slm_buffer_read(const slm_buffer *buffer, slm_type type, void *data, size_t count, const slm_order *order)
{
    SLM_REQUIRE(buffer);
    SLM_REQUIRE(data);
    return run_transfer(READ, buffer, data, type, count, order);
}

slm_status slm_buffer_fill(slm_buffer *buffer, slm_type type, const void *value, const slm_order *order)
{
    SLM_REQUIRE(buffer);
    SLM_REQUIRE(value);
    return run_transfer(FILL, buffer, value, type, buffer->count, order);
}

slm_status slm_buffer_copy(slm_buffer *dst, const slm_buffer *src, const slm_order *order)
{
    SLM_REQUIRE(dst);
    SLM_REQUIRE(src);
    if (dst == src || dst->context->cl != src->context->cl)
        return slm_fail(SLM_ERR_ARGUMENT, "slm_buffer_copy: dst and src must be different buffers of the same context");
    return run_transfer(COPY, dst, src, src->type, src->count, order);
}

slm_status slm_buffer_create(slm_context *context, slm_type type, size_t count, const void *data, slm_buffer **out)
{
    SLM_REQUIRE(out);
    *out = nullptr;
    SLM_REQUIRE(context);
    SLM_TRY(slm_check_not_forked());
    size_t bytes = 0;
    if (!size_multiply(count, slm_type_bytes(type), &bytes))
        return slm_fail(SLM_ERR_LIMIT, "count is %zu elements of %s; the size in bytes overflows size_t", count,
                        slm_type_name(type));
    if (bytes == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "count is %zu and type is %s; a buffer needs a type and at least one element",
                        count, slm_type_name(type));
    slm_buffer *const buffer = malloc(sizeof *buffer);
    if (!buffer)
        return slm_fail_out_of_memory("a buffer");
    *buffer = (slm_buffer){.context = slm_context_retain(context), .type = type, .count = count};
    slm_status status =
        slm_mem_create(context, data ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE, bytes, (void *)data, &buffer->cl);
    if (status == SLM_OK && !data)
        status = slm_buffer_fill(buffer, type, &(uint64_t){}, nullptr);
    if (status == SLM_OK)
        *out = buffer;
    else
        slm_buffer_destroy(buffer);
    return status;
}

void slm_buffer_destroy(slm_buffer *buffer)
{
    if (!buffer || slm_is_forked())
        return;
    slm_mem_release(buffer->cl);
    slm_context_destroy(buffer->context);
    free(buffer);
}

cl_mem slm_buffer_cl(const slm_buffer *buffer)
{
    return buffer ? buffer->cl : nullptr;
}

slm_arg slm_arg_array(const slm_buffer *buffer)
{
    slm_arg arg = slm_arg_buffer(slm_buffer_cl(buffer));
    arg.type = buffer ? buffer->type : SLM_UNTYPED;
    return arg;
}

slm_status slm_wait(slm_context *context, const cl_event *events, size_t count)
{
    SLM_REQUIRE(context);
    SLM_TRY(slm_check_not_forked());
    SLM_TRY(slm_check_wait_list(events, count));
    return slm_check_cl(count ? clWaitForEvents((cl_uint)count, events) : clFinish(context->queue), "wait");
}
