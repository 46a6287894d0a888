// Tests device selection, contexts, kernel builds and launches.
#include "runtime/device.h"
#include "runtime/kernel.h"
#include "support.h"

static const char fill_source[] =
    "#include <slm/device.h>\n"
    "kernel void fill(global int *out) { int v[2]; simd_fill(v, 7); simd_store(out, v); }\n"
    "kernel void do_nothing(void) {}\n";

static slm_kernel *create_test_kernel(const char *source, const char *name, const char *options)
{
    return CREATE_KERNEL(&(slm_kernel_params){.source = source, .name = name, .options = options});
}

static cl_program get_program(const slm_kernel *kernel)
{
    cl_program program = nullptr;
    clGetKernelInfo(kernel->cl, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    return program;
}

TEST(test_device_selection)
{
    const slm_device_info devices[] = {
        {.type = CL_DEVICE_TYPE_ACCELERATOR, .name = "FPGA", .platform = "Fabric"},
        {.type = CL_DEVICE_TYPE_CPU, .name = "Ryzen 1", .platform = "PoCL"},
        {.type = CL_DEVICE_TYPE_GPU, .name = "RTX 4090", .platform = "CUDA"},
    };
    const struct {
        const char *selector, *environment;
        size_t count, index;
    } choices[] = {{nullptr, "", 3, 2},  {nullptr, "", 2, 1}, {nullptr, "", 1, 0}, {nullptr, "ryzen", 3, 1},
                   {"0", "ryzen", 3, 0}, {"4090", "", 3, 2},  {"pocl", "", 3, 1}};
    char saved[256];
    snprintf(saved, sizeof saved, "%s", getenv("SLM_DEVICE") ? getenv("SLM_DEVICE") : "");
    size_t index = 0;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        setenv("SLM_DEVICE", choices[i].environment, 1);
        assert_ok(slm_device_choose(devices, choices[i].count, choices[i].selector, 0, &index));
        assert_int_equal(index, choices[i].index);
    }
    setenv("SLM_DEVICE", saved, 1);
    // MPI ranks are assigned round-robin to a platform's GPUs, unless the selector is a device index.
    const slm_device_info node[] = {devices[2], devices[0], devices[2]};
    for (size_t rank = 0; rank < 3; rank++) {
        assert_ok(slm_device_choose(node, 3, "RTX", rank, &index));
        assert_int_equal(index, rank % 2 * 2);
        assert_ok(slm_device_choose(node, 3, "2", rank, &index));
        assert_int_equal(index, 2);
    }
    assert_status(slm_device_choose(devices, 3, "3", 0, &index), SLM_ERR_ARGUMENT, "2: RTX 4090 (CUDA)");
}

TEST(test_device_listing)
{
    slm_device_info devices[16];
    size_t count = 0, found = 0;
    assert_ok(slm_device_list(nullptr, 0, &count));
    assert_ok(slm_device_list(devices, COUNT_OF(devices), &count));
    for (size_t i = 0; i < count; i++)
        found += devices[i].id == slm_context_device(context)->id;
    assert_int_equal(found, 1);
}

TEST(test_external_queue_is_retained_and_may_lack_profiling)
{
    cl_command_queue queue = clCreateCommandQueue(slm_context_cl(context), slm_context_device(context)->id, 0, nullptr);
    slm_context *queue_context = nullptr;
    assert_status(slm_context_create(&(slm_context_params){.device = "0", .queue = queue}, &queue_context),
                  SLM_ERR_ARGUMENT, "not both");
    assert_ok(slm_context_create(&(slm_context_params){.queue = queue}, &queue_context));
    clReleaseCommandQueue(queue);
    assert_ptr_equal(slm_context_queue(queue_context), queue);
    assert_ptr_equal(slm_context_cl(queue_context), slm_context_cl(context));

    slm_kernel *kernel = nullptr;
    cl_event event = nullptr;
    double seconds = 0;
    assert_ok(
        slm_kernel_create(queue_context, &(slm_kernel_params){.source = fill_source, .name = "do_nothing"}, &kernel));
    assert_ok(slm_kernel_launch(kernel, &(slm_launch_params){.groups = {1}, .group_size = {1}, .event = &event}));
    assert_status(slm_event_seconds(event, &seconds), SLM_ERR_ARGUMENT, "CL_QUEUE_PROFILING_ENABLE");
    clReleaseEvent(event);
    slm_kernel_destroy(kernel);
    slm_context_destroy(queue_context);
}

TEST(test_include_directive_variants)
{
    const char *const starts[] = {
        "\xEF\xBB\xBF#include <slm/device.h>\r\n",
        "  #  include \"slm/device.h\" // the header\n",
        "/* a comment */ # /* another */ include <slm/device.h>\n",
        "#include \\\n    <slm/device.h>\n",
        "/*\n#include <slm/device.h>\n*/\n#include<slm/device.h>\n#include <slm/device.h>\n",
    };
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char source[512];
        int out[2] = {};
        snprintf(source, sizeof source, "%s%s", starts[i], strchr(fill_source, '\n'));
        run_kernel(&(slm_kernel_params){.source = source, .name = "fill"}, 1, 1, out, sizeof out);
        assert_int_equal(out[1], 7);
    }
}

TEST(test_build_log_names_user_file_and_line)
{
    slm_kernel *kernel = nullptr;
    slm_kernel_params params = {
        .source = "// one\r\n#include <slm/device.h>\r\n\r\nkernel void k(void) { nonsense; }\r\n",
        .name = "k",
        .file_name = "C:\\my \"best\" kernel.cl",
    };
    assert_status(slm_kernel_create(context, &params, &kernel), SLM_ERR_BUILD, "C:\\my \"best\" kernel.cl:4:");
    assert_null(kernel);
    params.source = fill_source;
    assert_status(slm_kernel_create(context, &params, &kernel), SLM_ERR_ARGUMENT, "no kernel named 'k'");
    params.options = "--frobnicate";
    assert_status(slm_kernel_create(context, &params, &kernel), SLM_ERR_BUILD, "--frobnicate");
}

TEST(test_programs_are_cached_by_source_and_options)
{
    slm_kernel *kernels[] = {create_test_kernel(fill_source, "fill", nullptr),
                             create_test_kernel(fill_source, "do_nothing", ""),
                             create_test_kernel(fill_source, "fill", "-DX")};
    assert_ptr_equal(get_program(kernels[0]), get_program(kernels[1]));
    assert_ptr_not_equal(get_program(kernels[0]), get_program(kernels[2]));
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        slm_kernel_destroy(kernels[i]);
}

TEST(test_modified_include_triggers_rebuild, enter_scratch_directory, leave_scratch_directory)
{
    static const char outer_header[] = "#include \"inner.h\"\n";
    // The second source includes the header through a macro, so the program cache cannot read the file name.
    const char *const sources[] = {"#include <nested/outer.h>\nkernel void k(global int *out) { *out = VALUE; }",
                                   "#include HEADER\nkernel void k(global int *out) { *out = VALUE; }"};
    const char *const options = "-I headers -DHEADER=<nested/outer.h>";
    assert_shell(0, "", "mkdir -p headers/nested");
    write_file("headers/nested/outer.h", outer_header, strlen(outer_header));
    for (int32_t expected = 1; expected <= 2; expected++) {
        char inner_header[32];
        write_file("headers/nested/inner.h", inner_header, sprintf(inner_header, "#define VALUE %d\n", expected));
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            int32_t actual = 0;
            run_kernel(&(slm_kernel_params){.source = sources[i], .options = options}, 1, 1, &actual, sizeof actual);
            assert_int_equal(actual, expected);
        }
    }
    slm_kernel *first = create_test_kernel(sources[0], "k", options),
               *second = create_test_kernel(sources[0], "k", options);
    assert_ptr_equal(get_program(first), get_program(second));
    slm_kernel_destroy(first);
    slm_kernel_destroy(second);
}

TEST(test_launches_are_validated_and_timed)
{
    const slm_device_info *device = slm_context_device(context);
    slm_kernel *kernel =
        create_test_kernel("#include <slm/device.h>\n"
                           "kernel void access_ends(global uchar *out, local uchar *rest, uint last) {\n"
                           "    slm_init(slm, 1024);\n"
                           "    slm_scalar_store(uchar, slm, out[0], 1); rest[last] = 2;\n"
                           "    slm_barrier(slm);\n"
                           "    out[0] = slm_scalar_load(uchar, slm, 0); out[1] = rest[last];\n"
                           "}\n",
                           "access_ends", nullptr);
    uint8_t out[2] = {};
    const cl_uint last = device->slm_bytes - 1025;
    slm_arg args[] = {slm_arg_buffer(create_buffer(out, sizeof out)), slm_arg_local(SIZE_MAX),
                      slm_arg_value(&last, sizeof last)};
    cl_event event = nullptr;
    slm_launch_params launch = {.groups = {1}, .group_size = {1}, .args = args, .arg_count = 3, .event = &event};
    assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_LIMIT, "bytes of SLM");
    args[1] = slm_arg_local(last + 1);

    const struct {
        slm_launch_params launch;
        slm_status status;
        const char *message;
    } invalid_cases[] = {
        {{{0}, {1}, args, 3}, SLM_ERR_ARGUMENT, "0 work-groups"},
        {{{1}, {0}, args, 3}, SLM_ERR_ARGUMENT, "0 work-items"},
        {{{1}, {device->max_group_shape[0] + 1}, args, 3}, SLM_ERR_LIMIT, "in dimension 0"},
        {{{1}, {device->max_group_size, 2}, args, 3}, SLM_ERR_LIMIT, "work-items; "},
        {{{SIZE_MAX}, {2}, args, 3}, SLM_ERR_LIMIT, "overflow"},
        {{{1}, {1}, args, 2}, SLM_ERR_ARGUMENT, "takes 3 arguments, but 2"},
        {{{1}, {1}, args, 3, nullptr, 1}, SLM_ERR_ARGUMENT, "wait_count is 1"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++)
        assert_status(slm_kernel_launch(kernel, &invalid_cases[i].launch), invalid_cases[i].status,
                      invalid_cases[i].message);

    double seconds = -1;
    assert_ok(slm_kernel_launch(kernel, &launch));
    assert_ok(slm_event_seconds(event, &seconds));
    assert_true(seconds > 0);
    read_buffer(args[0].buffer, out, sizeof out);
    assert_memory_equal(out, "\1\2", 2);
    clReleaseEvent(event);
    clReleaseMemObject(args[0].buffer);
    slm_kernel_destroy(kernel);
}

TEST(test_static_slm_counts_against_limit)
{
    const slm_device_info *device = slm_context_device(context);
    skip_if(strstr(device->platform, "Portable") && strncmp(device->driver, "6.", 2) == 0,
            "PoCL 6 does not report a kernel's static SLM size");
    slm_kernel *kernel = create_test_kernel("#include <slm/device.h>\n"
                                            "kernel void allocate_slm(local uchar *rest) {\n"
                                            "    slm_init(slm, 1024);\n"
                                            "    slm_scalar_store(uchar, slm, rest[0], 1);\n"
                                            "    slm_barrier(slm);\n"
                                            "    rest[0] = slm_scalar_load(uchar, slm, rest[1]);\n"
                                            "}\n",
                                            "allocate_slm", nullptr);
    const slm_arg rest = slm_arg_local(device->slm_bytes - 1023);
    const slm_launch_params launch = {.groups = {1}, .group_size = {1}, .args = &rest, .arg_count = 1};
    char message[64];
    snprintf(message, sizeof message, "'allocate_slm' needs %zu bytes of SLM", device->slm_bytes + 1);
    assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_LIMIT, message);
    slm_kernel_destroy(kernel);
}

TEST(test_null_is_rejected_or_ignored)
{
    slm_kernel *kernel = nullptr;
    assert_status(slm_context_create(nullptr, nullptr), SLM_ERR_ARGUMENT, "out is NULL");
    assert_status(slm_kernel_create(context, &(slm_kernel_params){}, &kernel), SLM_ERR_ARGUMENT, "source is NULL");
    assert_status(slm_plan_run(nullptr, nullptr, 0, nullptr, 0), SLM_ERR_ARGUMENT, "plan is NULL");
    slm_context_destroy(nullptr);
    slm_kernel_destroy(nullptr);
    slm_plan_destroy(nullptr);
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
