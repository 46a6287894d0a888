// Builds the instrumented version of a program. If Clang is available, the source is rewritten. Otherwise each kernel
// name becomes a macro that appends the hidden parameter, and only calls of the device header are checked.
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "check/compile/entry_points.h"
#include "check/compile/instrumented_source.h"
#include "check/compile/settings.h"
#include "check/report/suppressions.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/error.h"

static slm_status select_check_mode(slm_kernel *kernel, bool needs_driver)
{
    const slm_device_info *const device = &kernel->context->device;
    kernel->check_mode =
        kernel->context->traits.supports_fibers && !needs_driver ? SLM_CHECK_IN_FIBERS : SLM_CHECK_IN_BATCHES;
    if (kernel->check_mode == SLM_CHECK_IN_FIBERS || slm_device_has_extension(device->id, "cl_khr_int64_base_atomics"))
        return SLM_OK;
    return slm_fail(SLM_ERR_LIMIT, "checked mode needs cl_khr_int64_base_atomics, which %s lacks", device->name);
}

// Reports a failed instrumented build. The original program compiled, so the instrumentation is the cause. For known
// unsupported constructs, the device header emits a marker into the build log.
static slm_status report_instrumentation_failure(const slm_kernel *kernel)
{
    static const char marker_text[] = "slm: checked mode cannot follow ";
    for (const char *line = slm_last_error(); *line; line += strcspn(line, "\n"), line += *line != '\0') {
        char text[1024];
        snprintf(text, sizeof text, "%.*s", (int)strcspn(line, "\n"), line);
        const char *const marker = strstr(text, marker_text);
        const char *const construct =
            marker ? marker + strlen(marker_text)
            : strstr(text, "slm__nested_kernel_call")
                ? "a kernel that calls a kernel; move the common code into a non-kernel function"
                : nullptr;
        if (!construct || !strstr(text, "error"))
            continue;
        // Drivers print "error: " before or after the source location, which ends with a line and a column.
        const char *const location = text + (strncmp(text, "error: ", 7) == 0 ? 7 : 0), *end = location;
        while (*end && !(*end == ':' && strspn(end + 1, "0123456789") > 0))
            end++;
        end += *end ? 1 + strspn(end + 1, "0123456789") : 0;
        return slm_fail(SLM_ERR_ARGUMENT, "kernel '%s' cannot be checked: %.*s: checked mode cannot follow %.*s%s%s",
                        kernel->name, (int)(end - location), location, (int)strcspn(construct, "\""), construct,
                        kernel->rewrite_error ? ". That requires source rewriting, but " : "",
                        kernel->rewrite_error ? kernel->rewrite_error : "");
    }
    return slm_fail(SLM_ERR_BUILD, "in checked mode, %s", slm_last_error());
}

static slm_status query_static_slm_bytes(const slm_kernel *kernel, cl_program program, const char *name, size_t *bytes)
{
    slm_signature signature;
    const slm_status status = slm_query_kernel_signature(kernel->context, program, name, &signature);
    *bytes = signature.static_slm_bytes;
    slm_signature_free(&signature);
    return status;
}

static slm_status replace_kernel(cl_program program, const char *prefix, const char *name, cl_kernel *cl)
{
    char *full_name = nullptr;
    if (asprintf(&full_name, "%s%s", prefix, name) < 0)
        return slm_fail_out_of_memory("a kernel");
    if (*cl)
        clReleaseKernel(*cl);
    cl_int code = CL_SUCCESS;
    *cl = clCreateKernel(program, full_name, &code);
    free(full_name);
    return slm_check_cl(code, "create a kernel");
}

static slm_status create_checked_kernels(slm_kernel *kernel, cl_program program)
{
    const bool batches = kernel->check_mode == SLM_CHECK_IN_BATCHES;
    if (!kernel->rewritten)
        SLM_TRY(query_static_slm_bytes(kernel, program, kernel->name, &kernel->checked_slm_bytes));
    if (batches) {
        const char *const barrier_kernel = "slm__compare_barriers";
        SLM_TRY(query_static_slm_bytes(kernel, program, barrier_kernel, &kernel->reserved_slm_bytes));
        SLM_TRY(replace_kernel(program, "", barrier_kernel, &kernel->compare_barriers));
    }
    return replace_kernel(program, batches && !kernel->rewritten ? "" : "slm__entry_", kernel->name, &kernel->cl);
}

// The instrumentation requires OpenCL C 1.2, a superset of 1.0 and 1.1. Warnings are disabled, since the original build
// has already reported warnings and -Werror must not fail this build.
static slm_status get_checked_program(slm_context *context, slm_kernel_params params, const slm_source_wrapper *wrapper,
                                      cl_program *program)
{
    static const char language[] = "-cl-std=CL1.";
    char *options = nullptr;
    if (asprintf(&options, "-w %s", params.options ? params.options : "") < 0)
        return slm_fail_out_of_memory("a program's options");
    for (char *cursor = options; (cursor = strstr(cursor, language));) {
        cursor += strlen(language);
        if (*cursor == '0' || *cursor == '1')
            *cursor = '2';
    }
    params.options = options;
    const slm_status status = slm_program_get(context, &params, wrapper, program);
    free(options);
    return status;
}

// Stores the macros that configure the device header in *text, which the caller frees.
static slm_status format_header_settings(const slm_kernel *kernel, char **text)
{
    const slm_rewritten_program *const rewritten = kernel->rewritten;
    const slm_check_settings_text settings = slm_format_check_settings(
        (slm_check_settings){.fibers = kernel->check_mode == SLM_CHECK_IN_FIBERS,
                             .profiled = kernel->context->profile != nullptr,
                             .rewritten = rewritten != nullptr,
                             .suppresses_races = slm_get_first_suppressed_site(kernel) < SLM__MAX_SITES,
                             .without_operations = rewritten && !rewritten->preprocessed.uses_header});
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    fputs(settings.text, out.file);
    slm_write_suppressed_variables(out.file, kernel);
    return slm_string_stream_close(&out, SLM_OK, text);
}

// Builds params->source, with `before_source` inserted between the device header and params->source.
static slm_status build_instrumented_program(slm_kernel *kernel, const slm_kernel_params *params,
                                             const char *before_source, cl_program original, const char *names)
{
    char *settings = nullptr, *entries = nullptr;
    slm_status status = format_header_settings(kernel, &settings);
    if (status == SLM_OK && (kernel->rewritten || kernel->check_mode == SLM_CHECK_IN_FIBERS))
        status = slm_generate_entry_points(kernel, original, names, SLM_WRITE_ENTRIES, &entries);
    cl_program program = nullptr;
    if (status == SLM_OK)
        status = get_checked_program(kernel->context, *params,
                                     &(slm_source_wrapper){settings, before_source, entries ? entries : ""}, &program);
    free(entries);
    free(settings);
    SLM_TRY(status);
    status = create_checked_kernels(kernel, program);
    clReleaseProgram(program);
    return status;
}

// Returns whether to build only `kernel`, and not the other kernels of `original`. Each build has a fixed cost of
// several kernels, and its own copy of the program-scope variables.
static bool should_build_separately(const slm_kernel *kernel, cl_program original)
{
    enum { MAX_KERNELS_IN_SHARED_BUILD = 4 };
    return kernel->context->allows_separate_builds && kernel->rewritten->kernel_count > MAX_KERNELS_IN_SHARED_BUILD &&
           kernel->rewritten->global_variable_bytes == 0 &&
           !slm_program_has_global_variables(original, kernel->context->device.id);
}

static slm_status build_rewritten_program(slm_kernel *kernel, slm_kernel_params params, cl_program original,
                                          const char *names)
{
    SLM_TRY(slm_rewritten_program_get(kernel->context, &params, &kernel->rewritten));
    const slm_rewritten_kernel *const properties = slm_find_rewritten_kernel(kernel->rewritten, kernel->name);
    if (!properties)
        return slm_fail(SLM_ERR_BUILD, "Clang finds no kernel '%s' in the source", kernel->name);
    if (kernel->signature.count > SLM__MAX_PARAMETERS)
        return slm_fail(SLM_ERR_BUILD, "the kernel has more than %d parameters", SLM__MAX_PARAMETERS);
    SLM_TRY(select_check_mode(kernel, properties->needs_driver));
    kernel->checked_slm_bytes = properties->storage_bytes;
    params.source = kernel->rewritten->text;
    params.file_name = "the rewritten source";
    return build_instrumented_program(kernel, &params, kernel->rewritten->preprocessed.undefines, original,
                                      should_build_separately(kernel, original) ? kernel->name : names);
}

static slm_status build_annotated_program(slm_kernel *kernel, slm_kernel_params params, cl_program original,
                                          const char *names)
{
    SLM_TRY(select_check_mode(kernel, false));
    SLM_TRY(slm_scan_unchecked_memory(kernel, params.source));
    char *source = nullptr, *macros = nullptr;
    slm_status status = slm_annotate_source(params.source, names, &source);
    params.source = source;
    if (status == SLM_OK)
        status = slm_generate_entry_points(kernel, original, names, SLM_WRITE_MACROS, &macros);
    if (status == SLM_OK)
        status = build_instrumented_program(kernel, &params, macros, original, names);
    free(source);
    free(macros);
    return status == SLM_ERR_BUILD ? report_instrumentation_failure(kernel) : status;
}

// Stores the last error in kernel->rewrite_error. A build log is reduced to the first error, or else the first line.
static slm_status record_rewrite_error(slm_kernel *kernel)
{
    slm_rewritten_program_release(kernel->rewritten);
    kernel->rewritten = nullptr;
    const char *const message = slm_last_error(), *const log = strchr(message, '\n');
    const char *error = log ? strstr(log, "error") : nullptr;
    while (error && error[-1] != '\n')
        error--;
    if (log && !error)
        error = log + strspn(log, "\n");
    if (asprintf(&kernel->rewrite_error, "%.*s%s%.*s", (int)strcspn(message, "\n"), message, error ? " " : "",
                 error ? (int)strcspn(error, "\n") : 0, error ? error : "") >= 0)
        return SLM_OK;
    kernel->rewrite_error = nullptr;
    return slm_fail_out_of_memory("a kernel");
}

// Internal kernels access local memory only through the device header, so by default they are not rewritten.
slm_status slm_build_checked_kernel(slm_kernel *kernel, const slm_kernel_params *params, cl_program original,
                                    const char *names)
{
    if (!kernel->is_internal || kernel->context->rewrites_internal_kernels) {
        const slm_status status = build_rewritten_program(kernel, *params, original, names);
        if (status != SLM_ERR_BUILD || kernel->is_internal)
            return status;
        SLM_TRY(record_rewrite_error(kernel));
    }
    return build_annotated_program(kernel, *params, original, names);
}
