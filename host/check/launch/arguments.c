// Sets a checked kernel's arguments, and records their sizes in the launch state.
#include <string.h>

#include "base/sizes.h"
#include "check/check.h"
#include "check/compile/instrumented_source.h"
#include "runtime/context.h"
#include "runtime/error.h"

enum { ARGUMENT_ALIGNMENT = 128 };

// Records the name and size of a `local` argument. The kernel reports an unrecorded argument as unchecked.
static void record_local_argument(slm__launch_state *state, const char *name, size_t bytes)
{
    if (state->argument_count == SLM__MAX_ARGUMENTS || strlen(name) >= sizeof state->arguments[0].name)
        return;
    slm__argument *const argument = &state->arguments[state->argument_count++];
    memcpy(argument->name, name, strlen(name) + 1);
    argument->bytes = (uint32_t)bytes;
}

// Records the bounds of the pointer argument `index`. A size of SIZE_MAX bytes denotes unknown bounds.
static slm_status record_argument_bounds(const slm_arg *arg, size_t index, slm__launch_state *state)
{
    slm__buffer_state *const buffer = &state->buffers[SLM__FIRST_PARAMETER + index];
    buffer->offset = arg->kind == SLM_ARG_SVM ? arg->bits : 0;
    size_t size = buffer->offset + arg->bytes;
    if (size == 0) {
        size = SIZE_MAX;
        state->unchecked |= SLM_UNSEEN_BUFFERS;
    }
    if (arg->kind == SLM_ARG_BUFFER) {
        size = 0;
        if (arg->buffer)
            SLM_TRY_CL(clGetMemObjectInfo(arg->buffer, CL_MEM_SIZE, sizeof size, &size, nullptr), "query a buffer");
    }
    buffer->bytes = size;
    return SLM_OK;
}

// In batch mode, one hidden argument holds all local memory of a rewritten kernel.
static slm_status set_storage_argument(const slm_kernel *kernel, const slm__launch_state *state)
{
    const slm_device_info *const device = &kernel->context->device;
    const size_t bytes = size_round_up(state->dynamic_bytes, ARGUMENT_ALIGNMENT) + kernel->checked_slm_bytes;
    if (bytes > device->slm_bytes)
        return slm_fail(SLM_ERR_LIMIT,
                        "kernel '%s' cannot be checked: with its arrays aligned, it needs %zu bytes of SLM; %s has %zu",
                        kernel->name, bytes, device->name, device->slm_bytes);
    const slm_arg block = slm_arg_local(size_max(size_round_up(bytes, sizeof(uint32_t)), sizeof(uint32_t)));
    return kernel->check_mode == SLM_CHECK_IN_BATCHES ? slm_arg_set(kernel, kernel->signature.count + 1, &block)
                                                      : SLM_OK;
}

slm_status slm_set_checked_arguments(const slm_kernel *kernel, const slm_arg *args, slm__launch_state *state)
{
    if (!kernel->rewritten && (state->global_offset[0] || state->global_offset[1] || state->global_offset[2]))
        return slm_fail(SLM_ERR_LIMIT,
                        "kernel '%s' cannot be checked with a global offset unless its source is rewritten, but %s",
                        kernel->name, kernel->rewrite_error ? kernel->rewrite_error : "it is an internal kernel");
    for (size_t i = 0; i < kernel->signature.count; i++) {
        const slm_parameter *const parameter = &kernel->signature.parameters[i];
        slm_arg arg = args[i];
        if (kernel->rewritten && (parameter->kind == SLM_PARAMETER_BUFFER || parameter->kind == SLM_PARAMETER_LOCAL))
            SLM_TRY(record_argument_bounds(&arg, i, state));
        if (arg.kind == SLM_ARG_LOCAL) {
            const size_t gap_bytes = kernel->rewritten && state->dynamic_bytes > 0 ? kernel->rewritten->gap_bytes : 0;
            const size_t offset = size_round_up(state->dynamic_bytes, ARGUMENT_ALIGNMENT) + gap_bytes;
            state->dynamic_bytes = (uint32_t)(offset + arg.bytes);
            record_local_argument(state, parameter->name, arg.bytes);
            if (kernel->check_mode == SLM_CHECK_IN_FIBERS || kernel->rewritten)
                arg = slm_arg_uint((uint32_t)offset);
        }
        SLM_TRY(slm_arg_set(kernel, i, &arg));
    }
    return kernel->rewritten ? set_storage_argument(kernel, state) : SLM_OK;
}
