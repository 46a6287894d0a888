#include "layer/backup.h"

#include <stdlib.h>

#include "runtime/context.h"

struct buffer_backup {
    cl_command_queue queue;
    size_t count;
    struct saved_buffer {
        cl_mem original, copy;
        size_t bytes;
    } buffers[];
};

static bool copy_buffer(cl_command_queue queue, cl_mem src, cl_mem dst, size_t bytes)
{
    return clEnqueueCopyBuffer(queue, src, dst, 0, 0, bytes, 0, nullptr, nullptr) == CL_SUCCESS &&
           clFinish(queue) == CL_SUCCESS;
}

static bool save_argument(buffer_backup *backup, cl_context context, const slm_parameter *parameter, const slm_arg *arg)
{
    if (arg->kind == SLM_ARG_SVM)
        return false;
    if (parameter->kind == SLM_PARAMETER_IMAGE)
        return parameter->access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    if (!arg->buffer || parameter->space != CL_KERNEL_ARG_ADDRESS_GLOBAL)
        return true;
    size_t bytes = 0;
    clGetMemObjectInfo(arg->buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    cl_mem copy = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    if (!copy)
        return false;
    backup->buffers[backup->count++] = (struct saved_buffer){arg->buffer, copy, bytes};
    return copy_buffer(backup->queue, arg->buffer, copy, bytes);
}

buffer_backup *backup_create(const slm_kernel *kernel, const slm_arg *args)
{
    buffer_backup *const backup = calloc(1, sizeof *backup + kernel->signature.count * sizeof *backup->buffers);
    if (!backup)
        return nullptr;
    backup->queue = kernel->context->queue;
    for (size_t i = 0; i < kernel->signature.count; i++) {
        if (!save_argument(backup, kernel->context->cl, &kernel->signature.parameters[i], &args[i])) {
            backup_destroy(backup);
            return nullptr;
        }
    }
    return backup;
}

bool backup_restore(const buffer_backup *backup)
{
    bool restored = backup != nullptr;
    for (size_t i = 0; restored && i < backup->count; i++)
        restored =
            copy_buffer(backup->queue, backup->buffers[i].copy, backup->buffers[i].original, backup->buffers[i].bytes);
    return restored;
}

void backup_destroy(buffer_backup *backup)
{
    for (size_t i = 0; backup && i < backup->count; i++)
        clReleaseMemObject(backup->buffers[i].copy);
    free(backup);
}
