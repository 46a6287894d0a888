#include "runtime/memory.h"

#include "runtime/context.h"
#include "runtime/error.h"

slm_status slm_mem_create(const slm_context *context, cl_mem_flags flags, size_t bytes, void *host, cl_mem *out)
{
    *out = nullptr;
    if (bytes > context->device.max_buffer_bytes)
        return slm_fail(SLM_ERR_LIMIT, "a buffer of %zu bytes is too large; %s allows at most %zu", bytes,
                        context->device.name, context->device.max_buffer_bytes);
    cl_int code = CL_SUCCESS;
    *out = clCreateBuffer(context->cl, flags, bytes, host, &code);
    const slm_status status = slm_check_cl(code, "create a buffer");
    return status == SLM_OK ? SLM_OK : slm_fail(status, "%s, for %zu bytes", slm_last_error(), bytes);
}

void slm_mem_release(cl_mem buffer)
{
    if (buffer)
        clReleaseMemObject(buffer);
}
