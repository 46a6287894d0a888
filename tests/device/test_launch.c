// Tests launch validation with invalid and valid parameters, typed buffers, and limits on the work-group count.
#include "support.h"

static const char source[] =
    "#include <slm/device.h>\n"
    "/* Not code: typedef int real; scal(); */ typedef float real;\n"
    "typedef struct { int a, b, c; } triple;\n"
    "int helper(int x) { return x; }\n"
    "kernel void scale(global real *out, real factor, local int *spare, int2 pair, triple three, constant int *table)\n"
    "{ out[get_global_id(0)] *= factor + pair.y + three.c + table[0]; }\n"
    "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void require_group_size(void) {}\n"
    "kernel void visit_chunks(global uint *out, uint count)\n"
    "{ SLM_FOR_CHUNKS(chunk, count, 1) out[chunk.first] += get_num_groups(0) * 100 + sizeof(slm_index); }\n";

TEST(test_kernel_name_lookup)
{
    slm_kernel *kernel = nullptr;
    assert_status(slm_kernel_create(context, &(slm_kernel_params){source, "scal"}, &kernel), SLM_ERR_ARGUMENT,
                  "no kernel named 'scal'; its kernels are: scale, require_group_size, visit_chunks");
    assert_status(slm_kernel_create(context, &(slm_kernel_params){source, "helper"}, &kernel), SLM_ERR_ARGUMENT,
                  "'helper' in source.cl is a function, but not a kernel");
    assert_status(slm_kernel_create(context, &(slm_kernel_params){source}, &kernel), SLM_ERR_ARGUMENT, "required");
    assert_status(slm_kernel_create(context, &(slm_kernel_params){"// empty"}, &kernel), SLM_ERR_ARGUMENT, "are: none");
    slm_kernel_destroy(CREATE_KERNEL(&(slm_kernel_params){"kernel void do_nothing(void) {}"}));
}

TEST(test_argument_validation)
{
    slm_kernel *kernel = CREATE_KERNEL(&(slm_kernel_params){source, .name = "scale"});
    slm_buffer *floats = nullptr, *ints = nullptr;
    float value = 2;
    const int32_t numbers[] = {10, 20, 30};
    assert_ok(slm_buffer_create(context, SLM_FLOAT, 1, &value, &floats));
    assert_ok(slm_buffer_create(context, SLM_INT, 3, numbers, &ints));
    slm_arg args[] = {slm_arg_array(floats),      slm_arg_float(1),    slm_arg_local(4), slm_arg_value(numbers, 8),
                      slm_arg_value(numbers, 12), slm_arg_array(ints), slm_arg_int(0)};
    slm_launch_params launch = {{1}, {1}, args, 7};
    assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_ARGUMENT, "takes 6 arguments, but 7");
    launch.arg_count = 6;
    slm_context *other = nullptr;
    slm_buffer *foreign = nullptr;
    assert_ok(slm_context_create(nullptr, &other));
    assert_ok(slm_buffer_create(other, SLM_FLOAT, 1, nullptr, &foreign));
    args[0] = slm_arg_array(foreign);
    assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_ARGUMENT, "another OpenCL context");
    args[0] = slm_arg_array(floats);
    slm_buffer_destroy(foreign);
    slm_context_destroy(other);
    const struct {
        size_t index;
        slm_arg invalid_arg;
        const char *message;
    } invalid_cases[] = {
        {0, slm_arg_long(1), "'scale', argument 1: 'global real* out' takes a buffer, but a scalar of type long"},
        {0, slm_arg_array(ints), "a buffer of type int"},
        {0, slm_arg_local(8), "takes a buffer, but local memory of 8 bytes"},
        {1, slm_arg_array(floats), "'real factor' takes a scalar of type float (4 bytes), but a buffer"},
        {1, slm_arg_int(1), "a scalar of type int"},
        {1, slm_arg_double(1), "a scalar of type double"},
        {1, slm_arg_value(nullptr, 4), "of 0 bytes"},
        {2, slm_arg_array(ints), "'local int* spare' takes local memory, but a buffer"},
        {2, slm_arg_local(0), "local memory of 0 bytes"},
        {3, slm_arg_int(1), "'int2 pair'"},
        {3, slm_arg_value(numbers, 12), "of 12 bytes"},
        {4, slm_arg_value(numbers, 8), "'triple three' takes a struct of 12 bytes, but a value of 8 bytes"},
        {5, slm_arg_local(4), "'constant int* table'"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++) {
        const slm_arg valid_arg = args[invalid_cases[i].index];
        args[invalid_cases[i].index] = invalid_cases[i].invalid_arg;
        assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_ARGUMENT, invalid_cases[i].message);
        args[invalid_cases[i].index] = valid_arg;
    }
    // A checked kernel must accept the same argument kinds as an unchecked kernel.
    slm_kernel *checked = CREATE_KERNEL(&(slm_kernel_params){source, .name = "scale", .checked = true});
    assert_ok(slm_kernel_launch(kernel, &launch));
    assert_ok(slm_kernel_launch(checked, &launch));
    assert_ok(slm_buffer_read(floats, SLM_FLOAT, &value, 1, nullptr));
    assert_true(value == 2 * 61 * 61);
    slm_buffer_destroy(floats);
    slm_buffer_destroy(ints);
    slm_kernel_destroy(kernel);
    slm_kernel_destroy(checked);
}

TEST(test_image_argument_validation)
{
    cl_mem image = clCreateImage(slm_context_cl(context), CL_MEM_READ_ONLY, &(cl_image_format){CL_RGBA, CL_FLOAT},
                                 &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 7, 2}, nullptr, nullptr);
    skip_if(!image, "the device does not support images");
    slm_kernel *kernel = CREATE_KERNEL(&(slm_kernel_params){
        "kernel void query_width(global int *out, read_only image2d_t picture) { *out = get_image_width(picture); }"});
    int32_t width = 0;
    cl_mem out = create_buffer(&width, sizeof width);
    slm_arg args[] = {slm_arg_buffer(image), slm_arg_buffer(out)};
    const slm_launch_params launch = {{1}, {1}, args, 2};
    assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_ARGUMENT, "takes a buffer, but an image");
    args[0] = args[1];
    assert_status(slm_kernel_launch(kernel, &launch), SLM_ERR_ARGUMENT, "takes an image, but a buffer");
    args[1] = slm_arg_buffer(image);
    assert_ok(slm_kernel_launch(kernel, &launch));
    read_buffer(out, &width, sizeof width);
    assert_int_equal(width, 7);
    RELEASE_BUFFERS(image, out);
    slm_kernel_destroy(kernel);
}

TEST(test_grid_validation)
{
    slm_kernel *kernel = CREATE_KERNEL(&(slm_kernel_params){source, .name = "require_group_size"});
    assert_status(slm_kernel_launch(kernel, &(slm_launch_params){{1}, {8}}), SLM_ERR_ARGUMENT,
                  "reqd_work_group_size(4, 2, 1), but the group size is 8, 1, 1");
    assert_status(slm_kernel_launch(kernel, &(slm_launch_params){{65536, 65536}, {4, 2}}), SLM_ERR_LIMIT,
                  "65536 x 65536 x 1 work-groups");
    assert_status(slm_kernel_launch(kernel, &(slm_launch_params){{1UL << 32, 1UL << 32}, {4, 2}}), SLM_ERR_LIMIT,
                  "in total");
    assert_ok(slm_kernel_launch(kernel, &(slm_launch_params){{2, 2}, {4, 2}}));
    assert_ok(slm_wait(context, nullptr, 0));
    slm_kernel_destroy(kernel);
}

TEST(test_strided_launch_respects_max_groups)
{
    for (int checked = 0; checked < 2; checked++) {
        slm_kernel *kernel = CREATE_KERNEL(
            &(slm_kernel_params){source, .name = "visit_chunks", .max_groups = {7, 1}, .checked = checked});
        slm_buffer *buffer = nullptr;
        uint32_t out[100];
        assert_ok(slm_buffer_create(context, SLM_UINT, 100, nullptr, &buffer));
        const slm_arg args[] = {slm_arg_array(buffer), slm_arg_uint(100)};
        assert_status(slm_kernel_launch(kernel, &(slm_launch_params){{8}, {1}, args, 2}), SLM_ERR_LIMIT,
                      "8 work-groups in dimension 0; it was built for at most 7");
        assert_status(slm_kernel_launch(kernel, &(slm_launch_params){{7, 2}, {1}, args, 2}), SLM_ERR_LIMIT,
                      "dimension 1");
        assert_ok(slm_kernel_launch(kernel, &(slm_launch_params){{100}, {1}, args, 2, .strided = true}));
        assert_ok(slm_buffer_read(buffer, SLM_UINT, out, 100, nullptr));
        for (size_t i = 0; i < 100; i++)
            assert_int_equal(out[i], 704);
        slm_buffer_destroy(buffer);
        slm_kernel_destroy(kernel);
    }
}

TEST(test_define_values_are_passed_verbatim)
{
    const char *defines[] = {"TEXT=\"a -DB 'c'\"", "ONE", "TWICE(x)=2 * x", nullptr};
    const slm_kernel_params params = {"kernel void k(global int *out) { *out = sizeof TEXT + TWICE(ONE); }",
                                      .defines = defines};
    int out = 0;
    run_kernel(&params, 1, 1, &out, sizeof out);
    assert_int_equal(out, 12);
    const char *const bad[] = {"", "=1", "A B=1", "A=1\n#error", "A=\\", "1A"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        slm_kernel *kernel = nullptr;
        defines[0] = bad[i];
        assert_status(slm_kernel_create(context, &params, &kernel), SLM_ERR_ARGUMENT, "is not NAME or NAME=VALUE");
    }
}

TEST(test_typed_buffers)
{
    slm_buffer *a = nullptr, *b = nullptr, *shorter = nullptr, *floats = nullptr;
    int16_t data[3] = {1, 2, 3};
    assert_status(slm_buffer_create(context, SLM_SHORT, 0, nullptr, &a), SLM_ERR_ARGUMENT,
                  "count is 0 and type is short");
    assert_status(slm_buffer_create(context, SLM_UNTYPED, 3, nullptr, &a), SLM_ERR_ARGUMENT, "needs a type");
    assert_status(slm_buffer_create(context, SLM_SHORT, SIZE_MAX, nullptr, &a), SLM_ERR_LIMIT, "overflow");
    assert_ok(slm_buffer_create(context, SLM_SHORT, 3, nullptr, &a));
    assert_ok(slm_buffer_create(context, SLM_SHORT, 3, nullptr, &b));
    assert_ok(slm_buffer_create(context, SLM_SHORT, 2, nullptr, &shorter));
    assert_ok(slm_buffer_create(context, SLM_HALF, 3, nullptr, &floats));
    assert_status(slm_buffer_copy(a, shorter, nullptr), SLM_ERR_ARGUMENT,
                  "3 elements of short, but the other operand has 2");
    assert_status(slm_buffer_copy(a, floats, nullptr), SLM_ERR_ARGUMENT, "3 of half");
    assert_status(slm_buffer_copy(a, a, nullptr), SLM_ERR_ARGUMENT, "different buffers");
    assert_status(slm_buffer_fill(a, SLM_INT, data, nullptr), SLM_ERR_ARGUMENT, "of int");
    assert_status(slm_buffer_read(a, SLM_SHORT, data, 4, nullptr), SLM_ERR_ARGUMENT, "4 of short");

    cl_event user_event = clCreateUserEvent(slm_context_cl(context), nullptr), events[3];
    int16_t actual[3] = {};
    assert_ok(slm_buffer_write(a, SLM_SHORT, data, 3, &(slm_order){&user_event, 1, &events[0]}));
    assert_ok(slm_buffer_copy(b, a, &(slm_order){&events[0], 1, &events[1]}));
    assert_ok(slm_buffer_read(b, SLM_SHORT, actual, 3, &(slm_order){&events[1], 1, &events[2]}));
    assert_int_equal(actual[0], 0);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    assert_ok(slm_wait(context, events, 3));
    assert_memory_equal(actual, data, sizeof data);
    assert_ok(slm_buffer_fill(b, SLM_SHORT, &data[1], nullptr));
    assert_ok(slm_buffer_read(b, SLM_SHORT, actual, 3, nullptr));
    assert_memory_equal(actual, ((int16_t[]){2, 2, 2}), sizeof actual);
    for (size_t i = 0; i < 3; i++)
        clReleaseEvent(events[i]);
    clReleaseEvent(user_event);
    slm_buffer_destroy(a);
    slm_buffer_destroy(b);
    slm_buffer_destroy(shorter);
    slm_buffer_destroy(floats);
}

TEST(test_checked_kernel_preserves_work_item_ids)
{
    const char *ids = "kernel void store_ids(global uint *out, local uint *shared) {\n"
                      "    local uint own[1];\n"
                      "    if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) { *own = get_group_id(1); "
                      "*shared = get_group_id(2); }\n"
                      "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                      "    out[(get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + "
                      "get_global_id(0)] =\n"
                      "        get_work_dim() + 4 * (get_group_id(0) + 8 * (*own + 8 * (*shared + 8 * "
                      "(get_num_groups(1) + 8 * get_local_id(1))))) + get_global_offset(0);\n"
                      "}\n";
    uint32_t out[2][5 * 4 * 3 * 12] = {};
    const slm_launch_params launch = {{5, 4, 3}, {2, 3, 2}, (slm_arg[]){slm_arg_local(4)}, 1};
    for (int checked = 0; checked < 2; checked++)
        assert_ok(launch_on_buffer(&(slm_kernel_params){ids, .checked = checked}, launch, out[checked], sizeof out[0]));
    assert_memory_equal(out[0], out[1], sizeof out[0]);
}

TEST(test_constructs_that_need_rewriter_are_rejected)
{
    const char *const invalid_cases[][2] = {
        {"\nvoid wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }\nkernel void k(void) { wait(); }",
         "source.cl:2: checked mode cannot follow a plain barrier() in a helper"},
        {"kernel void j(int a) {}\n\nkernel void k(void) { j(1); }",
         "source.cl:3: checked mode cannot follow a kernel that calls a kernel"},
        {"kernel void k(global int *g, local int *l) { event_t e = async_work_group_copy(l, g, 1, 0); "
         "wait_group_events(1, &e); }",
         "use slm_copy_async()"},
    };
    setenv("SLM_REWRITER", "/no/such/program", true);
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++) {
        slm_kernel *kernel = nullptr;
        assert_status(
            slm_kernel_create(context, &(slm_kernel_params){invalid_cases[i][0], "k", .checked = true}, &kernel),
            SLM_ERR_ARGUMENT, invalid_cases[i][1]);
        slm_kernel_destroy(CREATE_KERNEL(&(slm_kernel_params){invalid_cases[i][0], "k"}));
    }
    unsetenv("SLM_REWRITER");
    slm_kernel_destroy(CREATE_KERNEL(
        &(slm_kernel_params){"void wait(slm_t slm) { slm_barrier(slm); }\n#include <slm/device.h>\nkernel "
                             "void k(void) { slm_init(slm, 4); wait(slm); }",
                             .checked = true}));
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
