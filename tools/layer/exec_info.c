#include "layer/exec_info.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/error.h"

struct exec_info {
    exec_info *next;
    cl_kernel_exec_info name;
    size_t bytes;
    alignas(void *) unsigned char value[];
};

slm_status exec_info_set(exec_info **list, cl_kernel_exec_info name, size_t bytes, const void *value)
{
    exec_info *const added = malloc(sizeof *added + bytes);
    if (!added)
        return slm_fail_out_of_memory("a kernel's execution settings");
    while (*list && (*list)->name != name)
        list = &(*list)->next;
    *added = (exec_info){.next = *list ? (*list)->next : nullptr, .name = name, .bytes = value ? bytes : 0};
    if (value)
        memcpy(added->value, value, bytes);
    free(*list);
    *list = added;
    return SLM_OK;
}

slm_status exec_info_copy(exec_info **destination, const exec_info *source)
{
    for (; source; source = source->next)
        SLM_TRY(exec_info_set(destination, source->name, source->bytes, source->value));
    return SLM_OK;
}

void exec_info_destroy(exec_info *list)
{
    for (exec_info *next = nullptr; list; list = next) {
        next = list->next;
        free(list);
    }
}

slm_status exec_info_create_kernel(const exec_info *list, cl_program program, const char *name, cl_kernel *kernel)
{
    cl_int code = CL_SUCCESS;
    *kernel = clCreateKernel(program, name, &code);
    SLM_TRY(slm_check_cl(code, "create a kernel"));
    for (; list && code == CL_SUCCESS; list = list->next)
        if (list->bytes > 0)
            code = next_dispatch.clSetKernelExecInfo(*kernel, list->name, list->bytes, list->value);
    return slm_check_cl(code, "apply the settings from clSetKernelExecInfo");
}
