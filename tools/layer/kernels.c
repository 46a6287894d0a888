#include "layer/kernels.h"

#include <stdlib.h>
#include <string.h>

static void destroy_kernel(object_record *base_record)
{
    kernel_record *const kernel = (kernel_record *)base_record;
    for (size_t i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].value);
    cl_program program = kernel->program ? (cl_program)kernel->program->record.handle : nullptr;
    record_release_reference(kernel->program);
    if (program)
        clReleaseProgram(program);
    exec_info_destroy(kernel->settings);
    free(kernel->name);
    free(kernel);
}

kernel_record *retain_kernel_record(cl_kernel kernel)
{
    return record_retain_by_handle(kernel, destroy_kernel);
}

static void record_kernel(cl_kernel handle)
{
    cl_uint count = 0;
    cl_program program = nullptr;
    size_t name_bytes = 0;
    if (!handle || clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr) != CL_SUCCESS ||
        clGetKernelInfo(handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr) != CL_SUCCESS ||
        clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &name_bytes) != CL_SUCCESS)
        return;
    kernel_record *const kernel = calloc(1, sizeof *kernel + count * sizeof(recorded_argument));
    if (!kernel)
        return;
    kernel->argument_count = count;
    kernel->program = retain_program_record(program);
    // Intel's CPU runtime invalidates a program's handle at its last release, even while a kernel uses the program.
    if (kernel->program)
        clRetainProgram(program);
    kernel->name = calloc(name_bytes + 1, 1);
    if (kernel->name &&
        clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, name_bytes, kernel->name, nullptr) == CL_SUCCESS)
        record_add(&kernel->record, handle, destroy_kernel);
    else
        destroy_kernel(&kernel->record);
}

void record_argument(cl_kernel handle, size_t index, recorded_argument argument, const void *value)
{
    kernel_record *const kernel = retain_kernel_record(handle);
    if (kernel && index < kernel->argument_count) {
        argument.value = value ? malloc(argument.bytes) : nullptr;
        if (argument.value)
            memcpy(argument.value, value, argument.bytes);
        else if (value)
            argument.state = ARGUMENT_UNSET;
        free(kernel->arguments[index].value);
        kernel->arguments[index] = argument;
    }
    record_release_reference(kernel);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *code)
{
    cl_kernel created = next_dispatch.clCreateKernel(program, name, code);
    record_kernel(created);
    return created;
}

static cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    count = count ? count : &(cl_uint){};
    const cl_int code = next_dispatch.clCreateKernelsInProgram(program, capacity, kernels, count);
    for (cl_uint i = 0; code == CL_SUCCESS && kernels && i < *count; i++)
        record_kernel(kernels[i]);
    return code;
}

static cl_kernel clone_kernel(cl_kernel handle, cl_int *code)
{
    cl_kernel clone = next_dispatch.clCloneKernel(handle, code);
    record_kernel(clone);
    kernel_record *const original = retain_kernel_record(handle);
    for (size_t i = 0; original && i < original->argument_count; i++)
        record_argument(clone, i, original->arguments[i], original->arguments[i].value);
    kernel_record *const copy = retain_kernel_record(clone);
    if (original && copy)
        copy->has_lost_settings =
            original->has_lost_settings || exec_info_copy(&copy->settings, original->settings) != SLM_OK;
    record_release_reference(copy);
    record_release_reference(original);
    return clone;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    const cl_int code = next_dispatch.clSetKernelArg(kernel, index, bytes, value);
    if (code == CL_SUCCESS)
        record_argument(kernel, index, (recorded_argument){.state = ARGUMENT_SET, .bytes = bytes}, value);
    return code;
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    const cl_int code = next_dispatch.clSetKernelArgSVMPointer(kernel, index, pointer);
    if (code == CL_SUCCESS)
        record_argument(kernel, index, (recorded_argument){.state = ARGUMENT_SVM, .svm_pointer = pointer}, nullptr);
    return code;
}

static cl_int set_exec_info(cl_kernel kernel, cl_kernel_exec_info param_name, size_t bytes, const void *value)
{
    const cl_int code = next_dispatch.clSetKernelExecInfo(kernel, param_name, bytes, value);
    kernel_record *const recorded = code == CL_SUCCESS ? retain_kernel_record(kernel) : nullptr;
    if (recorded)
        recorded->has_lost_settings |= exec_info_set(&recorded->settings, param_name, bytes, value) != SLM_OK;
    record_release_reference(recorded);
    return code;
}

static cl_int retain_kernel(cl_kernel kernel)
{
    retain_kernel_record(kernel);
    return next_dispatch.clRetainKernel(kernel);
}

static cl_int release_kernel(cl_kernel kernel)
{
    record_release_by_handle(kernel, destroy_kernel);
    return next_dispatch.clReleaseKernel(kernel);
}

void intercept_kernel_calls(cl_icd_dispatch *table)
{
    table->clCreateKernel = create_kernel;
    table->clCreateKernelsInProgram = create_kernels;
    table->clCloneKernel = clone_kernel;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_svm_argument;
    table->clSetKernelExecInfo = set_exec_info;
    table->clRetainKernel = retain_kernel;
    table->clReleaseKernel = release_kernel;
}
