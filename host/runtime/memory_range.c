#include "runtime/memory_range.h"

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"

slm_status slm_query_buffer_range(cl_mem buffer, slm_memory_range *range, cl_mem_flags *flags)
{
    cl_mem parent = nullptr;
    size_t size = 0, origin = 0;
    void *host = nullptr;
    const struct {
        cl_mem_info name;
        void *value;
        size_t bytes;
    } queries[] = {
        {CL_MEM_FLAGS, flags, sizeof *flags},  {CL_MEM_ASSOCIATED_MEMOBJECT, &parent, sizeof(cl_mem)},
        {CL_MEM_SIZE, &size, sizeof size},     {CL_MEM_OFFSET, &origin, sizeof origin},
        {CL_MEM_HOST_PTR, &host, sizeof host},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        SLM_TRY_CL(clGetMemObjectInfo(buffer, queries[i].name, queries[i].bytes, queries[i].value, nullptr),
                   "query a buffer");
    const bool on_host = host && (*flags & CL_MEM_USE_HOST_PTR);
    const uintptr_t start = on_host ? (uintptr_t)host : origin;
    *range =
        (slm_memory_range){nullptr, on_host ? nullptr : parent ? parent : buffer, start, size, buffer, start, size};
    return SLM_OK;
}

slm_status slm_resolve_buffer_range(const slm_context *context, cl_mem buffer, const char *role, bool written,
                                    size_t offset, size_t bytes, slm_memory_range *range)
{
    cl_context owner = nullptr;
    cl_mem_flags flags = 0;
    SLM_TRY_CL(clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner, nullptr), "query a buffer");
    SLM_TRY(slm_query_buffer_range(buffer, range, &flags));
    const size_t size = range->buffer_bytes;
    if (owner != context->cl)
        return slm_fail(SLM_ERR_ARGUMENT, "the %s buffer belongs to another OpenCL context than the plan", role);
    if (flags & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY))
        return slm_fail(SLM_ERR_ARGUMENT, "the %s buffer is %s", role,
                        written ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
    if (offset > size || bytes > size - offset)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the %s buffer is too small: it has %zu bytes, and %zu are needed from offset %zu", role, size,
                        bytes, offset);
    range->role = role;
    range->start += offset;
    range->bytes = bytes;
    return SLM_OK;
}

uintptr_t slm_get_range_alignment(const slm_context *context, const slm_memory_range *range)
{
    const bool may_be_copied = range->buffer && !context->traits.runs_host_code;
    return range->start | (may_be_copied ? range->start - range->buffer_start : 0);
}

bool slm_has_overlap(uintptr_t start, size_t bytes, uintptr_t other_start, size_t other_bytes)
{
    return bytes > 0 && other_bytes > 0 && (other_start - start < bytes || start - other_start < other_bytes);
}

slm_status slm_check_disjoint(const slm_memory_range *written, const slm_memory_range *other)
{
    if (written->root != other->root)
        return SLM_OK;
    if (slm_has_overlap(written->start, written->bytes, other->start, other->bytes))
        return slm_fail(SLM_ERR_ARGUMENT, "the %s (%zu bytes) and the %s (%zu bytes) overlap: they start %zu apart",
                        other->role, other->bytes, written->role, written->bytes,
                        size_max(written->start, other->start) - size_min(written->start, other->start));
    if (written->buffer != other->buffer &&
        slm_has_overlap(written->buffer_start, written->buffer_bytes, other->buffer_start, other->buffer_bytes))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the %s and the %s are two buffers that share memory; pass one buffer with two offsets",
                        other->role, written->role);
    return SLM_OK;
}
