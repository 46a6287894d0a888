#include "runtime/staging.h"

#include "base/error.h"
#include "base/sizes.h"
#include "runtime/context.h"

size_t slm_staging_get_max_bytes(const slm_context *context)
{
    return size_min(context->device.max_buffer_bytes, MIB(32));
}

slm_status slm_staging_reserve(slm_context *context, size_t bytes)
{
    slm_staging *const staging = &context->staging;
    if (bytes <= staging->bytes)
        return SLM_OK;
    slm_staging_release(staging);
    SLM_TRY(slm_mem_create(context, CL_MEM_READ_WRITE, bytes, nullptr, &staging->dst));
    SLM_TRY(slm_mem_create(context, CL_MEM_READ_ONLY, bytes, nullptr, &staging->src));
    staging->bytes = bytes;
    return SLM_OK;
}

void slm_staging_release(slm_staging *staging)
{
    slm_mem_release(staging->dst);
    slm_mem_release(staging->src);
    staging->dst = staging->src = nullptr;
    staging->bytes = 0;
}
