#include "runtime/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/included_files.h"

static void release_entry(slm_cached_program *entry)
{
    free(entry->source);
    free(entry->options);
    if (entry->program)
        clReleaseProgram(entry->program);
}

void slm_program_cache_clear(slm_program_cache *cache)
{
    for (size_t i = 0; i < SLM_CACHED_PROGRAMS; i++)
        release_entry(&cache->entries[i]);
    pthread_mutex_destroy(&cache->lock);
}

static cl_program find_cached_program(slm_program_cache *cache, const char *source, const char *options,
                                      uint64_t include_hash)
{
    cl_program found = nullptr;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < SLM_CACHED_PROGRAMS && !found; i++) {
        slm_cached_program *const entry = &cache->entries[i];
        if (entry->program && entry->include_hash == include_hash && strcmp(entry->options, options) == 0 &&
            strcmp(entry->source, source) == 0 && clRetainProgram(entry->program) == CL_SUCCESS) {
            entry->last_use = ++cache->clock;
            found = entry->program;
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

// Inserts `program`, evicting the least recently used entry. An ignored failure only causes a later rebuild.
static void cache_program(slm_program_cache *cache, const char *source, const char *options, uint64_t include_hash,
                          cl_program program)
{
    slm_cached_program entry = {.source = strdup(source), .options = strdup(options), .include_hash = include_hash};
    if (entry.source && entry.options && clRetainProgram(program) == CL_SUCCESS) {
        entry.program = program;
        pthread_mutex_lock(&cache->lock);
        entry.last_use = ++cache->clock;
        slm_cached_program *oldest = cache->entries;
        for (size_t i = 1; i < SLM_CACHED_PROGRAMS; i++)
            if (cache->entries[i].last_use < oldest->last_use)
                oldest = &cache->entries[i];
        const slm_cached_program evicted = *oldest;
        *oldest = entry;
        entry = evicted;
        pthread_mutex_unlock(&cache->lock);
    }
    release_entry(&entry);
}

static slm_status report_build_failure(const slm_context *context, cl_program program, const char *file_name)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, context->device.id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
    char *const log = calloc(bytes + 1, 1);
    if (!log)
        return slm_fail_out_of_memory("a build log");
    clGetProgramBuildInfo(program, context->device.id, CL_PROGRAM_BUILD_LOG, bytes, log, nullptr);
    slm_set_error("%s does not compile for %s:\n%s", file_name, context->device.name, log);
    free(log);
    return SLM_ERR_BUILD;
}

static slm_status build_program(const slm_context *context, const char *text, const char *options,
                                const char *file_name, cl_program *out)
{
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(context->cl, 1, &text, nullptr, &code);
    SLM_TRY_CL(code, "create a program");

    code = clBuildProgram(program, 1, &context->device.id, options, nullptr, nullptr);
    slm_status status = SLM_OK;
    if (code == CL_BUILD_PROGRAM_FAILURE)
        status = report_build_failure(context, program, file_name);
    else if (code == CL_INVALID_BUILD_OPTIONS)
        status = slm_fail(SLM_ERR_BUILD, "%s rejects the build options '%s'", context->device.name, options);
    else
        status = slm_check_cl(code, "build a program");

    if (status == SLM_OK)
        *out = program;
    else
        clReleaseProgram(program);
    return status;
}

slm_status slm_program_get(slm_context *context, const slm_kernel_params *params, const slm_source_wrapper *wrapper,
                           cl_program *out)
{
    char *text = nullptr, *options = nullptr;
    if (asprintf(&options, SLM_ARGUMENT_INFO_OPTION "%s%s%s", wrapper ? context->traits.checked_options : "",
                 params->options && *params->options ? " " : "", params->options ? params->options : "") < 0)
        return slm_fail_out_of_memory("a program's options");
    slm_status status = slm_source_prepare(context, params, wrapper, &text);
    uint64_t include_hash = 0;
    const bool is_cacheable = slm_hash_included_files(params->source, options, &include_hash);
    *out = status == SLM_OK && is_cacheable ? find_cached_program(&context->programs, text, options, include_hash)
                                            : nullptr;
    // The cache lock is not held during a build, so threads can compile concurrently.
    if (status == SLM_OK && !*out) {
        status = build_program(context, text, options, params->file_name, out);
        if (status == SLM_ERR_BUILD && context->traits.quirks.requires_kernel_parameter &&
            strstr(slm_last_error(), "Parsing error near '}'"))
            status = build_program(context, text, options + strlen(SLM_ARGUMENT_INFO_OPTION), params->file_name, out);
        if (status == SLM_OK && is_cacheable)
            cache_program(&context->programs, text, options, include_hash, *out);
    }
    free(text);
    free(options);
    return status;
}

slm_status slm_program_get_kernel_names(cl_program program, char **names)
{
    size_t count = 0, bytes = 0;
    const char *const action = "list a program's kernels";
    SLM_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, nullptr), action);
    if (count > 0)
        SLM_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, nullptr, &bytes), action);
    *names = calloc(bytes + 1, 1);
    if (!*names)
        return slm_fail_out_of_memory("a program's kernels");
    return count ? slm_check_cl(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, bytes + 1, *names, nullptr), action)
                 : SLM_OK;
}

bool slm_program_has_argument_info(cl_program program)
{
    char *names = nullptr;
    // The query returns this code for a kernel without parameters.
    cl_int code = slm_program_get_kernel_names(program, &names) == SLM_OK ? CL_INVALID_ARG_INDEX : CL_INVALID_PROGRAM;
    for (char *rest = names; rest && code == CL_INVALID_ARG_INDEX;) {
        cl_kernel kernel = clCreateKernel(program, strsep(&rest, ";"), &code);
        if (kernel) {
            code = clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, nullptr, &(size_t){});
            clReleaseKernel(kernel);
        }
    }
    free(names);
    return code == CL_SUCCESS || code == CL_INVALID_ARG_INDEX;
}

bool slm_program_has_global_variables(cl_program program, cl_device_id device)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes, &bytes, nullptr);
    return bytes > 0;
}
