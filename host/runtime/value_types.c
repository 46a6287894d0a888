// Queries type properties without a kernel launch. Each property is a constant expression, which is encoded as the
// required work-group size of an empty probe kernel:
//
//     kernel __attribute__((reqd_work_group_size(1 + (sizeof(shape) >> 6) % 64, 1, 1))) void slm__probe_1_1(void) {}
#include "runtime/value_types.h"

#include "base/sizes.h"
#include "base/text.h"
#include "runtime/context.h"
#include "runtime/error.h"

// A compiler may reject a work-group size above the device limit, so a type's size is encoded as 6-bit digits. Three
// digits cover any device's limit on the size of kernel arguments.
enum { DIGIT_BITS = 6, SIZE_DIGITS = 3, CLASS_PROBE = SIZE_DIGITS, PROBE_COUNT };

// Return values of __builtin_classify_type, which are the same in GCC and Clang.
enum { CLASS_INTEGER = 1, CLASS_ENUM = 3, CLASS_REAL = 8, CLASS_STRUCT = 12, CLASS_UNION = 13 };

static const char preamble[] =
    "\n\n#define SLM__DEFINE_PROBE(name, value) "
    "__kernel __attribute__((__reqd_work_group_size__(1 + (uint)(value) %% %d, 1, 1))) void name(void) {}\n"
    "#ifdef __clang__\n"
    "#define SLM__TYPE_CLASS(type) __builtin_classify_type(*(type *)0)\n"
    "#else\n"
    "#define SLM__TYPE_CLASS(type) 0\n"
    "#endif\n";

static slm_status generate_probe_source(const char *source, const slm_signature *signature, char **text)
{
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    fputs(source, out.file);
    fprintf(out.file, preamble, 1 << DIGIT_BITS);
    for (size_t i = 0; i < signature->count; i++) {
        const char *const type = signature->parameters[i].type_name;
        if (signature->parameters[i].kind != SLM_PARAMETER_UNKNOWN_VALUE)
            continue;
        for (int digit = 0; digit < SIZE_DIGITS; digit++)
            fprintf(out.file, "SLM__DEFINE_PROBE(slm__probe_%zu_%d, sizeof(%s) >> %d)\n", i, digit, type,
                    digit * DIGIT_BITS);
        fprintf(out.file, "SLM__DEFINE_PROBE(slm__probe_%zu_%d, SLM__TYPE_CLASS(%s))\n", i, CLASS_PROBE, type);
    }
    return slm_string_stream_close(&out, SLM_OK, text);
}

static slm_status read_probe(const slm_context *context, cl_program program, size_t index, int probe, size_t *value)
{
    char name[48];
    snprintf(name, sizeof name, "slm__probe_%zu_%d", index, probe);
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    SLM_TRY_CL(code, "create a kernel");
    size_t group_size[3] = {1};
    code = clGetKernelWorkGroupInfo(kernel, context->device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group_size,
                                    group_size, nullptr);
    clReleaseKernel(kernel);
    *value = size_max(group_size[0], 1) - 1;
    return slm_check_cl(code, "query a kernel");
}

static slm_parameter_kind classify_type_class(size_t class)
{
    return class == CLASS_INTEGER || class == CLASS_ENUM   ? SLM_PARAMETER_INTEGER
           : class == CLASS_REAL                           ? SLM_PARAMETER_FLOAT
           : class == CLASS_STRUCT || class == CLASS_UNION ? SLM_PARAMETER_STRUCT
                                                           : SLM_PARAMETER_UNKNOWN_VALUE;
}

static slm_status read_probes(const slm_context *context, cl_program program, slm_signature *signature)
{
    for (size_t i = 0; i < signature->count; i++) {
        slm_parameter *const parameter = &signature->parameters[i];
        if (parameter->kind != SLM_PARAMETER_UNKNOWN_VALUE)
            continue;
        size_t values[PROBE_COUNT];
        for (int probe = 0; probe < PROBE_COUNT; probe++)
            SLM_TRY(read_probe(context, program, i, probe, &values[probe]));
        for (int digit = 0; digit < SIZE_DIGITS; digit++)
            parameter->value_bytes |= values[digit] << digit * DIGIT_BITS;
        parameter->kind = classify_type_class(values[CLASS_PROBE]);
    }
    return SLM_OK;
}

slm_status slm_measure_value_types(slm_context *context, const slm_kernel_params *params, slm_signature *signature)
{
    bool has_unknown_type = false;
    for (size_t i = 0; i < signature->count; i++)
        has_unknown_type |= signature->parameters[i].kind == SLM_PARAMETER_UNKNOWN_VALUE;
    if (!has_unknown_type)
        return SLM_OK;
    char *source = nullptr;
    SLM_TRY(generate_probe_source(params->source, signature, &source));
    slm_kernel_params probe_params = *params;
    probe_params.source = source;
    cl_program program = nullptr;
    slm_status status = slm_program_get(context, &probe_params, nullptr, &program);
    free(source);
    if (status != SLM_OK)
        return status == SLM_ERR_BUILD ? SLM_OK : status;
    status = read_probes(context, program, signature);
    clReleaseProgram(program);
    return status;
}
