// Tests that unusual but valid OpenCL C is fully checked, causes no diagnostics, and computes the unchecked results.
#include "runtime/context.h"
#include "support.h"

enum { GROUPS = 2, GROUP_ITEMS = 8, ITEM_RESULTS = 64, RESULTS = GROUPS * GROUP_ITEMS * ITEM_RESULTS };

static char *syntax_source;
static slm_report report;

// The kernel's first argument is the buffer for `results`. `second` is an optional second argument.
static slm_status launch_kernel(slm_kernel_params params, bool checked, const slm_arg *second, uint32_t *results)
{
    const slm_launch_params launch = {{GROUPS}, {GROUP_ITEMS}, second, second ? 1 : 0, .report = &report};
    params.checked = checked;
    memset(results, 0, RESULTS * sizeof *results);
    return launch_on_buffer(&params, launch, results, RESULTS * sizeof *results);
}

static void assert_checked_matches_unchecked(slm_kernel_params params, const slm_arg *second)
{
    uint32_t unchecked[RESULTS], checked[RESULTS];
    assert_ok(launch_kernel(params, false, second, unchecked));
    assert_int_not_equal(unchecked[RESULTS - ITEM_RESULTS], 0);
    assert_ok(launch_kernel(params, true, second, checked));
    assert_int_equal(report.count, 0);
    if (!has_full_coverage(&report))
        fail_msg("coverage is incomplete: %s", report.coverage.text);
    for (size_t i = 0; i < RESULTS; i++)
        if (checked[i] != unchecked[i])
            fail_msg("result %zu of work-item %zu is %u when checked and %u when unchecked", i % ITEM_RESULTS,
                     i / ITEM_RESULTS, checked[i], unchecked[i]);
}

// `*state` is the name of a kernel in raw_opencl_syntax.cl.
static void test_syntax_kernel(void **state)
{
    // PoCL compiles these kernels slowly in batch mode.
    if (has_unchecked_barriers())
        skip_unless_thorough();
    assert_checked_matches_unchecked((slm_kernel_params){syntax_source, *state, "raw_opencl_syntax.cl"}, nullptr);
}

// The files have a byte-order mark and CRLF line endings. The macro names could collide with the instrumentation's.
TEST(test_options_and_included_files)
{
    const char *const header = "\xEF\xBB\xBF#pragma once\r\n"
                               "#define AT(array, index) \\\r\n"
                               "    array[index]\r\n"
                               "static uint load_reversed(local uint *words, uint shift)\r\n"
                               "{\r\n"
                               "    return AT(words, 7 - get_local_id(0) + shift);\r\n"
                               "}";
    const char *const source = "\xEF\xBB\xBF#include \"mirror.h\"\r\n"
                               "#include <mirror.h>\r\n"
                               "kernel void k(global uint *out, uint shift)\r\n"
                               "{\r\n"
                               "    local uint tile[size];\r\n"
                               "    AT(tile, get_local_id(0)) = offset + bytes + sizeof run + get_local_id(0);\r\n"
                               "    barrier(CLK_LOCAL_MEM_FENCE);\r\n"
                               "#ifdef __FAST_RELAXED_MATH__\r\n"
                               "    out[64 * get_global_id(0)] = load_reversed(tile, shift);\r\n"
                               "#endif\r\n"
                               "}";
    assert_shell(0, "", "mkdir -p headers");
    write_file("headers/mirror.h", header, strlen(header));
    const slm_kernel_params params = {source, "k", "my \"best\" kernel.cl",
                                      "-I headers -Dsize=8 -D offset=(1+2) -Dbytes -cl-fast-relaxed-math -Werror",
                                      (const char *[]){"run=\"a b\"", nullptr}};
    const slm_arg valid_shift = slm_arg_uint(0), invalid_shift = slm_arg_uint(1);
    assert_checked_matches_unchecked(params, &valid_shift);

    uint32_t results[RESULTS];
    assert_status(launch_kernel(params, true, &invalid_shift, results), SLM_ERR_FAULT, "mirror.h:6: out of bounds");
    const slm_fault *const fault = report.faults;
    assert_contains(fault->side.file, "headers/mirror.h");
    assert_string_equal(fault->variable, "tile");
    assert_contains(fault->text, "tile");
    assert_int_equal(fault->offset, 32);
    assert_int_equal(fault->region_bytes, 32);
    assert_false(fault->in_buffer || fault->side.writes);
}

TEST(test_images_and_samplers)
{
    const char *const source =
        "constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
        "uint load_texel(read_only image2d_t image, sampler_t sampler, local int *x)\n"
        "{\n"
        "    return read_imageui(image, sampler, (int2)(*x, 0)).y + get_image_width(image);\n"
        "}\n"
        "kernel void k(global uint *out, read_only image2d_t image)\n"
        "{\n"
        "    local int columns[8];\n"
        "    columns[get_local_id(0)] = get_local_id(0) - 2;\n"
        "    out[64 * get_global_id(0)] = load_texel(image, nearest, columns + get_local_id(0));\n"
        "}\n";
    char texels[] = "abcdefghijklmnop";
    cl_mem image = clCreateImage(context->cl, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                                 &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, 1}, texels, nullptr);
    assert_non_null(image);
    const slm_arg arg = slm_arg_buffer(image);
    assert_checked_matches_unchecked((slm_kernel_params){source}, &arg);
    clReleaseMemObject(image);
}

// If the driver supports the generic address space, one helper function accesses local, private and global memory.
TEST(test_opencl_c_3_is_checked)
{
    const char *const source =
        "#ifdef __opencl_c_generic_address_space\n"
        "uint load_word(const uint *words, int i) { return words[i]; }\n"
        "uint load_private_word(const uint *words) { return to_private(words)[1]; }\n"
        "#else\n"
        "#define load_private_word(words) (words)[1]\n"
        "#define load_word(words, i) (words)[i]\n"
        "#endif\n"
        "kernel void k(global uint *out, uint shift)\n"
        "{\n"
        "    local uint row[8];\n"
        "    local atomic_uint count;\n"
        "    const uint item = get_local_linear_id(), pair[2] = {1, 2};\n"
        "    row[item] = item;\n"
        "    if (item == 0)\n"
        "        atomic_init(&count, 0);\n"
        "    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);\n"
        "    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed, memory_scope_work_group);\n"
        "    work_group_barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    out += 64 * get_global_linear_id();\n"
        "    out[0] = atomic_load_explicit(&count, memory_order_relaxed, memory_scope_work_group);\n"
        "    out[1] = load_word(row, 7 - item + shift) + load_word(pair, item % 2) + load_word(out, 0);\n"
        "    out[2] = load_private_word(pair);\n"
        "}\n";
    char version[128] = "";
    clGetDeviceInfo(context->device.id, CL_DEVICE_VERSION, sizeof version, version, nullptr);
    skip_if(!strstr(version, "OpenCL 3."), "the device does not support OpenCL 3");
    const slm_kernel_params params = {source, .options = "-cl-std=CL3.0"};
    const slm_arg valid_shift = slm_arg_uint(0), invalid_shift = slm_arg_uint(1);
    assert_checked_matches_unchecked(params, &valid_shift);
    uint32_t results[RESULTS];
    assert_status(launch_kernel(params, true, &invalid_shift, results), SLM_ERR_FAULT, "out of bounds");
    assert_string_equal(report.faults[0].variable, "row");
}

int main(void)
{
    const struct CMUnitTest variants[] = {
        {"test_declaration_syntax", test_syntax_kernel, .initial_state = "declare_variables"},
        {"test_declaration_syntax_in_batches", test_syntax_kernel, use_batches, use_fibers, "declare_variables"},
        {"test_expression_syntax", test_syntax_kernel, .initial_state = "evaluate_expressions"},
        {"test_function_syntax", test_syntax_kernel, .initial_state = "call_functions"},
        {"test_function_syntax_in_batches", test_syntax_kernel, use_batches, use_fibers, "call_functions"},
        {"test_lexical_syntax", test_syntax_kernel, .initial_state = "parse_tokens"},
        {"test_products_are_fused_as_in_unchecked_code", test_syntax_kernel, .initial_state = "accumulate_products"},
    };
    REGISTER_TESTS(variants);
    syntax_source = read_file("tests/kernels/raw_opencl_syntax.cl", nullptr);
    return run_registered_tests(open_context_and_scratch_directory, close_context_and_scratch_directory);
}
