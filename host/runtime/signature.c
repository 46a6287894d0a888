#include "runtime/signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "runtime/error.h"
#include "runtime/tokens.h"

enum { MAX_NAME_BYTES = 64, MAX_TYPEDEF_DEPTH = 4 };

// Replaces `name` with TYPE for `typedef TYPE name;`, or with uTYPE for `typedef unsigned TYPE name;`. Returns false
// unless `source` has exactly one typedef of `name`, since conditional compilation may select any typedef.
static bool resolve_typedef(const char *source, char name[MAX_NAME_BYTES])
{
    char resolved[MAX_NAME_BYTES] = "";
    size_t definition_count = 0;
    for (slm_token keyword = {.text = source}; slm_token_advance(&keyword);) {
        if (!slm_token_equals(&keyword, "typedef"))
            continue;
        slm_token token = keyword, type = {}, declarator = {};
        const bool is_unsigned = slm_token_accept(&token, "unsigned");
        size_t token_count = 0;
        for (int depth = 0; slm_token_advance(&token) && (depth > 0 || !slm_token_equals(&token, ";")); token_count++) {
            depth += slm_token_get_nesting_delta(&token);
            type = declarator;
            declarator = token;
        }
        if (token_count == 0 || !slm_token_equals(&declarator, name))
            continue;
        definition_count++;
        if (token_count == 2)
            snprintf(resolved, sizeof resolved, "%s%.*s", is_unsigned ? "u" : "", (int)type.length, type.text);
        else if (token_count == 1 && is_unsigned)
            strcpy(resolved, "uint");
    }
    memcpy(name, resolved, MAX_NAME_BYTES);
    return definition_count == 1;
}

static bool parse_builtin_type(const char *name, slm_parameter *parameter)
{
    const size_t base_name_length = strcspn(name, "123468");
    char *end = nullptr;
    const size_t lanes = strtoul(name + base_name_length, &end, 10);
    for (slm_type type = SLM_CHAR; type <= SLM_DOUBLE && !*end && lanes <= 16; type++) {
        if (strlen(slm_type_name(type)) == base_name_length &&
            strncmp(name, slm_type_name(type), base_name_length) == 0) {
            parameter->type = type;
            parameter->lanes = size_round_up_pow2(lanes);
            return true;
        }
    }
    return false;
}

static void resolve_type(const char *source, slm_parameter *parameter)
{
    char name[MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(parameter->type_name, " *"), parameter->type_name);
    if (strcmp(name, "slm_half") == 0)
        snprintf(name, sizeof name, "half");
    for (int depth = 0; depth < MAX_TYPEDEF_DEPTH; depth++)
        if (parse_builtin_type(name, parameter) || !resolve_typedef(source, name))
            return;
}

static slm_parameter_kind classify_parameter(const slm_parameter *parameter)
{
    const char *const name = parameter->type_name;
    if (parameter->space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return SLM_PARAMETER_LOCAL;
    // Only images and pipes have an access qualifier, which identifies them even through a typedef.
    if (!strchr(name, '*') && parameter->access != CL_KERNEL_ARG_ACCESS_NONE &&
        (parameter->space == CL_KERNEL_ARG_ADDRESS_GLOBAL || strncmp(name, "image", strlen("image")) == 0))
        return SLM_PARAMETER_IMAGE;
    if (strcmp(name, "sampler_t") == 0)
        return SLM_PARAMETER_SAMPLER;
    if (parameter->space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return SLM_PARAMETER_BUFFER;
    if (parameter->type == SLM_UNTYPED)
        return SLM_PARAMETER_UNKNOWN_VALUE;
    return parameter->lanes > 1 ? SLM_PARAMETER_VECTOR : slm_classify_scalar_type(parameter->type);
}

slm_parameter_kind slm_classify_scalar_type(slm_type type)
{
    return type == SLM_HALF || type == SLM_FLOAT || type == SLM_DOUBLE ? SLM_PARAMETER_FLOAT : SLM_PARAMETER_INTEGER;
}

static slm_status query_arg_info(cl_kernel kernel, size_t index, cl_kernel_arg_info info_name, size_t bytes,
                                 void *value, size_t *required_bytes)
{
    return slm_check_cl(clGetKernelArgInfo(kernel, (cl_uint)index, info_name, bytes, value, required_bytes),
                        "query a parameter");
}

static slm_status query_arg_string(cl_kernel kernel, size_t index, cl_kernel_arg_info info_name, char **text)
{
    size_t bytes = 0;
    SLM_TRY(query_arg_info(kernel, index, info_name, 0, nullptr, &bytes));
    *text = calloc(bytes + 1, 1);
    return *text ? query_arg_info(kernel, index, info_name, bytes + 1, *text, nullptr)
                 : slm_fail_out_of_memory("a kernel's parameters");
}

slm_status slm_signature_read(cl_kernel kernel, cl_device_id device, const char *source, slm_signature *signature)
{
    *signature = (slm_signature){};
    const char *const action = "query a kernel";
    cl_ulong slm_bytes = 0;
    cl_uint count = 0;
    // No `local` argument is set yet, so this query returns only the static local memory size.
    SLM_TRY_CL(
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof slm_bytes, &slm_bytes, nullptr),
        action);
    SLM_TRY_CL(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                        sizeof signature->required_group_size, signature->required_group_size, nullptr),
               action);
    SLM_TRY_CL(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr), action);
    signature->static_slm_bytes = (size_t)slm_bytes;
    signature->parameters = calloc((size_t)count + 1, sizeof(slm_parameter));
    if (!signature->parameters)
        return slm_fail_out_of_memory("a kernel's parameters");
    signature->count = count;
    for (size_t i = 0; i < count; i++) {
        slm_parameter *const parameter = &signature->parameters[i];
        SLM_TRY(query_arg_string(kernel, i, CL_KERNEL_ARG_NAME, &parameter->name));
        SLM_TRY(query_arg_string(kernel, i, CL_KERNEL_ARG_TYPE_NAME, &parameter->type_name));
        SLM_TRY(query_arg_info(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof parameter->space, &parameter->space,
                               nullptr));
        SLM_TRY(query_arg_info(kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof parameter->access, &parameter->access,
                               nullptr));
        resolve_type(source, parameter);
        parameter->kind = classify_parameter(parameter);
        if (parameter->space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
            parameter->value_bytes = parameter->lanes * slm_type_bytes(parameter->type);
    }
    return SLM_OK;
}

void slm_signature_free(slm_signature *signature)
{
    for (size_t i = 0; i < signature->count; i++) {
        free(signature->parameters[i].name);
        free(signature->parameters[i].type_name);
    }
    free(signature->parameters);
}

const char *slm_get_address_space_name(const slm_parameter *parameter)
{
    return parameter->space == CL_KERNEL_ARG_ADDRESS_GLOBAL     ? "global"
           : parameter->space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "constant"
           : parameter->space == CL_KERNEL_ARG_ADDRESS_LOCAL    ? "local"
                                                                : "private";
}
