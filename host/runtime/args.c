// Constructs kernel arguments, and validates them against the kernel's signature.
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/kernel.h"

slm_arg slm_arg_buffer(cl_mem buffer)
{
    return (slm_arg){.kind = SLM_ARG_BUFFER, .buffer = buffer, .bytes = sizeof(cl_mem)};
}

slm_arg slm_arg_value(const void *value, size_t bytes)
{
    return (slm_arg){.kind = SLM_ARG_VALUE, .value = value, .bytes = value ? bytes : 0};
}

slm_arg slm_arg_local(size_t bytes)
{
    return (slm_arg){.kind = SLM_ARG_LOCAL, .bytes = bytes};
}

slm_arg slm_arg_svm(const void *pointer, size_t bytes)
{
    return (slm_arg){.kind = SLM_ARG_SVM, .value = pointer, .bytes = bytes};
}

slm_arg slm_arg_scalar(slm_type type, const void *value)
{
    slm_arg arg = {.kind = SLM_ARG_VALUE, .type = type, .bytes = value ? slm_type_bytes(type) : 0};
    if (value)
        memcpy(&arg.bits, value, arg.bytes);
    return arg;
}

#define DEFINE_SCALAR_ARG(name, T, type)     \
    slm_arg name(T value)                    \
    {                                        \
        return slm_arg_scalar(type, &value); \
    }
DEFINE_SCALAR_ARG(slm_arg_int, int32_t, SLM_INT)
DEFINE_SCALAR_ARG(slm_arg_uint, uint32_t, SLM_UINT)
DEFINE_SCALAR_ARG(slm_arg_long, int64_t, SLM_LONG)
DEFINE_SCALAR_ARG(slm_arg_ulong, uint64_t, SLM_ULONG)
DEFINE_SCALAR_ARG(slm_arg_float, float, SLM_FLOAT)
DEFINE_SCALAR_ARG(slm_arg_double, double, SLM_DOUBLE)

static const struct {
    slm_arg_kind kind;
    const char *description;
} parameter_kinds[] = {
    [SLM_PARAMETER_BUFFER] = {SLM_ARG_BUFFER, "a buffer"},
    [SLM_PARAMETER_LOCAL] = {SLM_ARG_LOCAL, "local memory"},
    [SLM_PARAMETER_IMAGE] = {SLM_ARG_BUFFER, "an image"},
    [SLM_PARAMETER_SAMPLER] = {SLM_ARG_VALUE, "a sampler"},
    [SLM_PARAMETER_INTEGER] = {SLM_ARG_VALUE, "an integer"},
    [SLM_PARAMETER_FLOAT] = {SLM_ARG_VALUE, "a floating value"},
    [SLM_PARAMETER_VECTOR] = {SLM_ARG_VALUE, "a vector"},
    [SLM_PARAMETER_STRUCT] = {SLM_ARG_VALUE, "a struct"},
    [SLM_PARAMETER_UNKNOWN_VALUE] = {SLM_ARG_VALUE, "a value"},
};

// Returns the parameter kind that `arg` declares. For a vector from `slm run`, arg->type is the element type.
static slm_parameter_kind classify_argument(const slm_arg *arg)
{
    if (arg->kind != SLM_ARG_VALUE)
        return arg->kind == SLM_ARG_LOCAL ? SLM_PARAMETER_LOCAL : SLM_PARAMETER_BUFFER;
    if (arg->type == SLM_UNTYPED)
        return SLM_PARAMETER_UNKNOWN_VALUE;
    return arg->bytes > slm_type_bytes(arg->type) ? SLM_PARAMETER_VECTOR : slm_classify_scalar_type(arg->type);
}

static bool is_compatible_argument(const slm_parameter *parameter, const slm_arg *arg, slm_parameter_kind arg_kind)
{
    if (arg->kind == SLM_ARG_SVM)
        return parameter->kind == SLM_PARAMETER_BUFFER;
    if (arg->kind != parameter_kinds[parameter->kind].kind || arg->bytes == 0)
        return false;
    if (arg_kind != parameter->kind && arg_kind != SLM_PARAMETER_UNKNOWN_VALUE &&
        parameter->kind != SLM_PARAMETER_UNKNOWN_VALUE)
        return false;
    return (parameter->value_bytes == 0 || arg->bytes == parameter->value_bytes) &&
           (arg->type == SLM_UNTYPED || parameter->type == SLM_UNTYPED || arg->type == parameter->type);
}

typedef struct {
    char text[96];
} type_description;

// Formats a description such as "a vector of type int (8 bytes)", omitting an unknown type or size.
static type_description format_type(slm_parameter_kind kind, slm_type type, size_t bytes, bool has_size)
{
    const bool has_type = type != SLM_UNTYPED;
    const bool is_scalar = has_type && (kind == SLM_PARAMETER_INTEGER || kind == SLM_PARAMETER_FLOAT);
    type_description out;
    const size_t length =
        (size_t)snprintf(out.text, sizeof out.text, has_type ? "%s of type %s" : "%s",
                         is_scalar ? "a scalar" : parameter_kinds[kind].description, slm_type_name(type));
    if (has_size)
        snprintf(out.text + length, sizeof out.text - length, has_type ? " (%zu %s)" : " of %zu %s", bytes,
                 bytes == 1 ? "byte" : "bytes");
    return out;
}

// Reports a mismatch between `arg` and parameter `index`. The message numbers arguments from 1, as `slm run` does.
static slm_status reject_argument(const slm_kernel *kernel, size_t index, const slm_arg *arg,
                                  slm_parameter_kind arg_kind, const char *cause)
{
    const slm_parameter *const parameter = &kernel->signature.parameters[index];
    const bool is_pointer = parameter->kind == SLM_PARAMETER_BUFFER || parameter->kind == SLM_PARAMETER_LOCAL;
    const type_description expected = format_type(parameter->kind, is_pointer ? SLM_UNTYPED : parameter->type,
                                                  parameter->value_bytes, parameter->value_bytes > 0);
    return slm_fail(SLM_ERR_ARGUMENT, "kernel '%s', argument %zu: '%s%s%s %s' takes %s, but %s was given%s%s",
                    kernel->name, index + 1, is_pointer ? slm_get_address_space_name(parameter) : "",
                    is_pointer ? " " : "", parameter->type_name, parameter->name, expected.text,
                    format_type(arg_kind, arg->type, arg->bytes, arg->kind != SLM_ARG_BUFFER).text, *cause ? ": " : "",
                    cause);
}

// Drivers accept any cl_mem, including an image or a buffer of another context. The kernel then crashes or dereferences
// another device's addresses, so the object's type and context are validated here.
static slm_status validate_argument(const slm_kernel *kernel, size_t index, const slm_arg *arg)
{
    cl_context owner = kernel->context->cl;
    cl_mem_object_type object = CL_MEM_OBJECT_BUFFER;
    if (arg->kind == SLM_ARG_BUFFER && arg->buffer && !kernel->is_internal) {
        const char *const action = "query a buffer";
        SLM_TRY_CL(clGetMemObjectInfo(arg->buffer, CL_MEM_CONTEXT, sizeof(cl_context), &owner, nullptr), action);
        SLM_TRY_CL(clGetMemObjectInfo(arg->buffer, CL_MEM_TYPE, sizeof object, &object, nullptr), action);
    }
    const slm_parameter_kind arg_kind = object == CL_MEM_OBJECT_BUFFER ? classify_argument(arg) : SLM_PARAMETER_IMAGE;
    if (!is_compatible_argument(&kernel->signature.parameters[index], arg, arg_kind))
        return reject_argument(kernel, index, arg, arg_kind, "");
    if (owner != kernel->context->cl)
        return reject_argument(kernel, index, arg, arg_kind, "it belongs to another OpenCL context");
    return SLM_OK;
}

static slm_status reject_argument_count(const slm_kernel *kernel, size_t arg_count)
{
    const slm_signature *const signature = &kernel->signature;
    slm_set_error("kernel '%s' takes %zu arguments, but %zu were given; it is %s(", kernel->name, signature->count,
                  arg_count, kernel->name);
    for (size_t i = 0; i < signature->count; i++)
        slm_set_error("%s%s%s %s", slm_last_error(), i ? ", " : "", signature->parameters[i].type_name,
                      signature->parameters[i].name);
    return slm_fail(SLM_ERR_ARGUMENT, "%s)", slm_last_error());
}

slm_status slm_validate_args(const slm_kernel *kernel, const slm_launch_params *launch)
{
    const slm_device_info *const device = &kernel->context->device;
    const size_t arg_count = launch->args ? launch->arg_count : 0, static_bytes = kernel->signature.static_slm_bytes;
    if (arg_count != kernel->signature.count)
        return reject_argument_count(kernel, arg_count);
    size_t total_bytes = static_bytes;
    for (size_t i = 0; i < arg_count; i++) {
        const slm_arg *const arg = &launch->args[i];
        SLM_TRY(validate_argument(kernel, i, arg));
        if (arg->kind == SLM_ARG_LOCAL)
            total_bytes += size_min(arg->bytes, SIZE_MAX - total_bytes);
    }
    if (total_bytes > device->slm_bytes)
        return slm_fail(
            SLM_ERR_LIMIT, "kernel '%s' needs %zu bytes of SLM (%zu static and %zu in arguments); %s has %zu",
            kernel->name, total_bytes, static_bytes, total_bytes - static_bytes, device->name, device->slm_bytes);
    return SLM_OK;
}

slm_status slm_arg_set(const slm_kernel *kernel, size_t index, const slm_arg *arg)
{
    const void *const value = arg->kind == SLM_ARG_LOCAL    ? nullptr
                              : arg->kind == SLM_ARG_BUFFER ? (const void *)&arg->buffer
                              : arg->value                  ? arg->value
                                                            : &arg->bits;
    const cl_int code = arg->kind == SLM_ARG_SVM ? clSetKernelArgSVMPointer(kernel->cl, (cl_uint)index, arg->value)
                                                 : clSetKernelArg(kernel->cl, (cl_uint)index, arg->bytes, value);
    const slm_status status = slm_check_cl(code, "set an argument");
    // The driver also validates the argument size for by-value types whose size is unknown in the signature.
    if (status == SLM_ERR_DRIVER && index < kernel->signature.count)
        return reject_argument(kernel, index, arg, classify_argument(arg), slm_last_error());
    return status;
}
