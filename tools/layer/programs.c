#include "layer/programs.h"

#include <string.h>

#include "base/error.h"
#include "layer/link_sources.h"
#include "runtime/program.h"

struct program_build {
    cl_device_id device; // the build's device; NULL means all devices
    const program_source *source;
    program_build *next;
};

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

static void destroy_program(object_record *base_record)
{
    program_record *const program = (program_record *)base_record;
    destroy_instrumented_kernels(program->instrumented_kernels);
    for (program_build *build = program->builds, *next = nullptr; build; build = next) {
        next = build->next;
        free(build);
    }
    free(program);
}

program_record *retain_program_record(cl_program program)
{
    return record_retain_by_handle(program, destroy_program);
}

const program_source *get_program_source(const program_record *program, cl_device_id device)
{
    records_lock();
    const program_build *build = program->builds;
    while (build && build->device && build->device != device)
        build = build->next;
    const program_source *const found = build ? build->source : nullptr;
    records_unlock();
    return found;
}

static void add_build(program_record *program, cl_device_id device, const program_source *source)
{
    program_build *const build = malloc(sizeof *build);
    if (!build)
        return;
    records_lock();
    *build = (program_build){device, source, program->builds};
    program->builds = build;
    records_unlock();
}

static program_record *create_program_record(cl_program created, const char *no_source_reason)
{
    program_record *const program = created ? calloc(1, sizeof *program) : nullptr;
    if (program)
        program->no_source_reason = no_source_reason;
    return program;
}

static const program_source *intern_source_strings(cl_uint count, const char **strings, const size_t *lengths)
{
    slm_string_stream out;
    if (slm_string_stream_open(&out) != SLM_OK)
        return nullptr;
    // Applications often include the null terminator in a string's length.
    for (cl_uint i = 0; i < count; i++)
        fwrite(strings[i], 1, lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]), out.file);
    return intern_source_stream(&out, nullptr);
}

static cl_program create_program_with_source(cl_context context, cl_uint count, const char **strings,
                                             const size_t *lengths, cl_int *code)
{
    cl_program created = next_dispatch.clCreateProgramWithSource(context, count, strings, lengths, code);
    program_record *const program =
        create_program_record(created, "its program was not built from source for this device");
    if (program) {
        program->source = intern_source_strings(count, strings, lengths);
        record_add(&program->record, created, destroy_program);
    }
    return created;
}

static bool has_unknown_binary(cl_uint count, const size_t *lengths, const unsigned char **binaries)
{
    for (cl_uint i = 0; lengths && binaries && i < count; i++)
        if (binaries[i] && !get_source_if_current(find_binary_source(binaries[i], lengths[i])))
            return true;
    return false;
}

static cl_program create_program_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                             const size_t *lengths, const unsigned char **binaries, cl_int *statuses,
                                             cl_int *code)
{
    if (layer_settings.rejects_binaries && has_unknown_binary(count, lengths, binaries)) {
        for (cl_uint i = 0; statuses && i < count; i++)
            statuses[i] = CL_INVALID_BINARY;
        if (code)
            *code = CL_INVALID_BINARY;
        return nullptr;
    }
    cl_program created =
        next_dispatch.clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, code);
    program_record *const program = create_program_record(
        created,
        "it comes from a binary, which has no source; if that is from a cache, clear it or try --refuse-binaries");
    if (program) {
        for (cl_uint i = 0; i < count; i++)
            add_build(program, devices[i], get_source_if_current(find_binary_source(binaries[i], lengths[i])));
        record_add(&program->record, created, destroy_program);
    }
    return created;
}

static void record_build(program_record *program, cl_uint count, const cl_device_id *devices,
                         const program_source *source)
{
    for (size_t i = 0; i < (devices ? count : 1); i++)
        add_build(program, devices ? devices[i] : nullptr, source);
}

// Returns the devices of `program` in an array that the caller frees.
static cl_device_id *query_program_devices(cl_program program, cl_uint *count)
{
    *count = 0;
    clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof *count, count, nullptr);
    cl_device_id *const devices = calloc((size_t)*count + 1, sizeof(cl_device_id));
    if (!devices || clGetProgramInfo(program, CL_PROGRAM_DEVICES, *count * sizeof(cl_device_id), devices, nullptr))
        *count = 0;
    return devices;
}

cl_device_id program_find_device(const program_record *program, cl_device_id device)
{
    cl_uint count = 0;
    cl_device_id *const devices = query_program_devices((cl_program)program->record.handle, &count), found = nullptr;
    for (cl_device_id ancestor = device; ancestor && !found;) {
        for (cl_uint i = 0; i < count; i++)
            if (devices[i] == ancestor && get_program_source(program, ancestor))
                found = ancestor;
        if (clGetDeviceInfo(ancestor, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &ancestor, nullptr) != CL_SUCCESS)
            break;
    }
    free(devices);
    return found ? found : device;
}

bool program_allows_original_kernel(const program_record *program)
{
    return !program || !has_selected_stateful_kernel(&program->instrumented_kernels);
}

void program_report_unchecked_launch(const program_record *program, const finding_header *header)
{
    if (program && disable_stateful_kernels(&program->instrumented_kernels))
        slm_set_error("%s; it does not see what checked launches wrote to program-scope variables, so the program's "
                      "results may be incorrect",
                      slm_last_error());
    send_text_finding(header, FINDING_UNCHECKED, slm_last_error());
}

// Builds the instrumented kernels that cannot be built lazily. A NULL `devices` selects all devices of the program.
static void build_eager_kernels(program_record *program, cl_program handle, cl_uint count, const cl_device_id *devices)
{
    cl_device_id *const all_devices = devices ? nullptr : query_program_devices(handle, &count);
    for (cl_uint i = 0; i < count; i++) {
        cl_device_id device = devices ? devices[i] : all_devices[i];
        const program_source *const source = get_program_source(program, device);
        const bool has_global_variables = slm_program_has_global_variables(handle, device);
        if (source && (has_global_variables || source_has_includes(source)))
            build_instrumented_kernels(&program->instrumented_kernels, source, handle, device, has_global_variables);
    }
    free(all_devices);
}

// Adds SLM_ARGUMENT_INFO_OPTION, so that no separate build is needed to read the kernels' signatures. A failed build is
// repeated with the application's options, since NVIDIA's driver rejects that option for some programs.
static cl_int build_with_argument_info(const program_record *program, cl_program handle, cl_uint count,
                                       const cl_device_id *devices, const char *options, void *data)
{
    char *extended_options = nullptr;
    if (program && program->source &&
        asprintf(&extended_options, SLM_ARGUMENT_INFO_OPTION " %s", options ? options : "") >= 0) {
        const cl_int code = next_dispatch.clBuildProgram(handle, count, devices, extended_options, nullptr, data);
        free(extended_options);
        if (code == CL_SUCCESS)
            return code;
    }
    return next_dispatch.clBuildProgram(handle, count, devices, options, nullptr, data);
}

// `callback` may launch a kernel, so it must run after the build is recorded. The driver therefore builds
// synchronously, which OpenCL allows, and the layer calls `callback`. The driver rejects `data` without a callback.
static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                            build_callback callback, void *data)
{
    program_record *const program = retain_program_record(handle);
    const cl_int code = build_with_argument_info(program, handle, count, devices, options, callback ? nullptr : data);
    if (code == CL_SUCCESS && program && program->source)
        record_build(program, count, devices, intern_program_source(program->source->text, options));
    if (code == CL_SUCCESS && program)
        build_eager_kernels(program, handle, count, devices);
    record_release_reference(program);
    if (callback && (code == CL_SUCCESS || code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS))
        callback(handle, data);
    return code;
}

static const program_source *create_compiled_source(const program_source *source, const char *options, cl_uint count,
                                                    const cl_program *programs, const char **names)
{
    embedded_header *const headers = calloc((size_t)count + 1, sizeof *headers);
    bool is_complete = headers && (count == 0 || (programs && names));
    for (cl_uint i = 0; i < count && is_complete; i++) {
        program_record *const header = retain_program_record(programs[i]);
        headers[i] = (embedded_header){.name = names[i], .source = header ? header->source : nullptr};
        is_complete = headers[i].name && headers[i].source;
        record_release_reference(header);
    }
    const program_source *const merged = is_complete ? inline_headers(source, options, headers, count) : nullptr;
    free(headers);
    return merged;
}

static cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *devices, const char *options,
                              cl_uint header_count, const cl_program *headers, const char **names,
                              build_callback callback, void *data)
{
    const cl_int code = next_dispatch.clCompileProgram(handle, count, devices, options, header_count, headers, names,
                                                       nullptr, callback ? nullptr : data);
    program_record *const program = code == CL_SUCCESS ? retain_program_record(handle) : nullptr;
    if (program && program->source)
        record_build(program, count, devices,
                     create_compiled_source(program->source, options, header_count, headers, names));
    record_release_reference(program);
    if (callback && (code == CL_SUCCESS || code == CL_COMPILE_PROGRAM_FAILURE || code == CL_INVALID_COMPILER_OPTIONS))
        callback(handle, data);
    return code;
}

static const program_source *create_linked_source(const cl_program *inputs, cl_uint count, cl_device_id device)
{
    const program_source **const units = calloc(count, sizeof(const program_source *));
    bool can_merge = units != nullptr;
    for (cl_uint i = 0; i < count && can_merge; i++) {
        program_record *const input = retain_program_record(inputs[i]);
        units[i] = input ? get_source_if_current(get_program_source(input, device)) : nullptr;
        can_merge = units[i] && strcmp(units[i]->options, units[0]->options) == 0;
        record_release_reference(input);
    }
    const program_source *const merged = can_merge ? concatenate_units(units, count) : nullptr;
    free(units);
    return merged;
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                               cl_uint input_count, const cl_program *inputs, build_callback callback, void *data,
                               cl_int *code)
{
    cl_int link_code = CL_SUCCESS;
    cl_program created = next_dispatch.clLinkProgram(context, count, devices, options, input_count, inputs, nullptr,
                                                     callback ? nullptr : data, &link_code);
    if (code)
        *code = link_code;
    program_record *const program =
        create_program_record(created, "it is linked from parts that have no source, were compiled "
                                       "with different options, or include a file that has changed");
    if (program) {
        cl_device_id *const all_devices = query_program_devices(created, &count);
        for (cl_uint i = 0; i < count; i++)
            add_build(program, all_devices[i], create_linked_source(inputs, input_count, all_devices[i]));
        free(all_devices);
        build_eager_kernels(program, created, 0, nullptr);
        record_add(&program->record, created, destroy_program);
    }
    if (callback && (created || link_code == CL_LINK_PROGRAM_FAILURE))
        callback(created, data);
    return created;
}

static void record_binaries(const program_record *program, cl_program handle, unsigned char *const *binaries)
{
    cl_uint count = 0;
    cl_device_id *const devices = query_program_devices(handle, &count);
    size_t *const sizes = calloc((size_t)count + 1, sizeof *sizes);
    if (!sizes ||
        clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, nullptr) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < count; i++) {
        const program_source *const source = get_program_source(program, devices[i]);
        if (source && binaries[i])
            register_binary(source, binaries[i], sizes[i]);
    }
    free(sizes);
    free(devices);
}

static cl_int get_program_info(cl_program handle, cl_program_info param_name, size_t bytes, void *value,
                               size_t *result_bytes)
{
    const cl_int code = next_dispatch.clGetProgramInfo(handle, param_name, bytes, value, result_bytes);
    program_record *const program =
        code == CL_SUCCESS && param_name == CL_PROGRAM_BINARIES && value ? retain_program_record(handle) : nullptr;
    if (program)
        record_binaries(program, handle, value);
    record_release_reference(program);
    return code;
}

// Returns the application's options for a successful build from source, without those that the layer added.
static cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info param_name, size_t bytes,
                             void *value, size_t *result_bytes)
{
    program_record *const program = param_name == CL_PROGRAM_BUILD_OPTIONS ? retain_program_record(handle) : nullptr;
    const program_source *const source =
        program && program->source ? get_program_source(program, program_find_device(program, device)) : nullptr;
    record_release_reference(program);
    cl_build_status status = CL_BUILD_NONE;
    if (source)
        clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr);
    if (status != CL_BUILD_SUCCESS)
        return next_dispatch.clGetProgramBuildInfo(handle, device, param_name, bytes, value, result_bytes);
    return write_query_result(source->options, strlen(source->options) + 1, bytes, value, result_bytes);
}

static cl_int retain_program(cl_program program)
{
    retain_program_record(program);
    return next_dispatch.clRetainProgram(program);
}

static cl_int release_program(cl_program program)
{
    record_release_by_handle(program, destroy_program);
    return next_dispatch.clReleaseProgram(program);
}

void intercept_program_calls(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_program_with_source;
    table->clCreateProgramWithBinary = create_program_with_binary;
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
    table->clGetProgramInfo = get_program_info;
    table->clGetProgramBuildInfo = get_build_info;
    table->clRetainProgram = retain_program;
    table->clReleaseProgram = release_program;
}
