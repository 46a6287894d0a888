#include "check/compile/entry_points.h"

#include <string.h>

#include "base/text.h"
#include "runtime/context.h"
#include "runtime/error.h"

// An entry point receives a `local` argument as an offset into the work-group's storage.
static void write_parameter(FILE *out, const slm_parameter *parameter)
{
    if (parameter->space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        fputs("uint", out);
    else if (parameter->access != CL_KERNEL_ARG_ACCESS_NONE && parameter->space == CL_KERNEL_ARG_ADDRESS_GLOBAL &&
             !strchr(parameter->type_name, '*'))
        fprintf(out, "%s %s",
                parameter->access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? "__read_only"
                : parameter->access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? "__write_only"
                                                                       : "__read_write",
                parameter->type_name);
    else if (parameter->space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        fprintf(out, "%s void *", slm_get_address_space_name(parameter));
    else
        fputs(parameter->type_name, out);
}

static void write_entry(FILE *out, const char *name, const slm_signature *signature, slm_check_mode check_mode)
{
    enum { PARAMETERS, NAMES, ARGUMENTS };
    const size_t *const size = signature->required_group_size;
    if (check_mode == SLM_CHECK_IN_BATCHES && size[0])
        fprintf(out, "__attribute__((__reqd_work_group_size__(%zu, %zu, %zu)))\n", size[0], size[1], size[2]);
    fprintf(out, "#undef %s\nSLM__ENTRY(%s", name, name);
    for (int list = PARAMETERS; list <= ARGUMENTS; list++) {
        fputs(", (", out);
        for (size_t i = 0; i < signature->count; i++) {
            const slm_parameter *const parameter = &signature->parameters[i];
            if (list == PARAMETERS)
                write_parameter(out, parameter);
            const bool is_offset = list == ARGUMENTS && parameter->space == CL_KERNEL_ARG_ADDRESS_LOCAL;
            fprintf(out, is_offset ? "slm__get_storage_address(slm__%zu)," : " slm__%zu,", i);
        }
        fputc(')', out);
    }
    fputs(")\n", out);
}

slm_status slm_query_kernel_signature(const slm_context *context, cl_program program, const char *name,
                                      slm_signature *signature)
{
    cl_int code = CL_SUCCESS;
    *signature = (slm_signature){};
    cl_kernel cl = clCreateKernel(program, name, &code);
    SLM_TRY_CL(code, "create a kernel");
    const slm_status status = slm_signature_read(cl, context->device.id, "", signature);
    clReleaseKernel(cl);
    return status;
}

slm_status slm_generate_entry_points(const slm_kernel *kernel, cl_program original, const char *names,
                                     slm_entry_point_kind kind, char **text)
{
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    if (kind == SLM_WRITE_MACROS)
        fputs("#undef slm_from_local\n#define slm_from_local SLM__FROM_ARGUMENT\n"
              "#define slm_pointer slm__get_unchecked_pointer\n",
              out.file);
    char *const list = strdup(names);
    slm_status status = list ? SLM_OK : slm_fail_out_of_memory("a program's kernels");
    for (char *rest = list; rest && status == SLM_OK;) {
        const char *const name = strsep(&rest, ";");
        slm_signature signature;
        status = slm_query_kernel_signature(kernel->context, original, name, &signature);
        if (status == SLM_OK && kind == SLM_WRITE_ENTRIES)
            write_entry(out.file, name, &signature, kernel->check_mode);
        else
            fprintf(out.file, "#define %s(slm__list...) %s(%sSLM__HIDDEN_PARAMETER)\n", name, name,
                    signature.count ? "slm__list, " : "");
        slm_signature_free(&signature);
    }
    free(list);
    return slm_string_stream_close(&out, status, text);
}
