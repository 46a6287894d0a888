// Tests the checks of private arrays, rows, struct copies and image coordinates.
#include "fault_cases.h"

// Each branch accesses an image of 4 x 2 pixels, or an array of 3 such images, at `x` and `y`.
static const char image_source[] =
    "constant sampler_t unaddressed = CLK_FILTER_NEAREST, clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
    "kernel void k(global uint *out, read_only image2d_t source, write_only image2d_t target,\n"
    "              write_only image2d_array_t layers, int selected, int x, int y)\n"
    "{\n"
    "    const sampler_t normalized = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;\n"
    "    uint tile[2][4] = {{0}};\n"
    "    if (selected == 0) write_imageui(target, (int2)(x, y), (uint4)(1));\n"
    "    if (selected == 1) write_imageui(layers, (int4)(x, 0, y, 99), 1);\n"
    "    if (selected == 2) *out = read_imageui(source, (int2)(x, y)).x;\n"
    "    if (selected == 3) *out = read_imageui(source, unaddressed, (int2)(x, y)).x;\n"
    "    if (selected == 4) *out = read_imageui(source, unaddressed, (float2)(x + 0.5f, y)).x;\n"
    "    if (selected == 5) *out = read_imageui(source, normalized, (float2)((x + 0.5f) / 4, y / 2.0f)).x;\n"
    "    if (selected == 6) *out = read_imageui(source, clamped, (int2)(x, y)).x;\n"
    "    if (selected == 7) *out = tile[y][x];\n"
    "}\n";

static cl_mem create_image(cl_mem_object_type type, void *pixels)
{
    return clCreateImage(slm_context_cl(context), CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                         &(cl_image_desc){type, 4, 2, .image_array_size = 3}, pixels, nullptr);
}

TEST(test_each_coordinate_is_checked)
{
    static const struct {
        int selected, x, y;
        uint32_t expected_result;
        const char *expected_error;
    } cases[] = {
        {0, 3, 1},
        {0, 4, 1, 0,
         ":7: out of bounds: image write by group 0, work-item 0, at x = 4 of the image 'target' (width 4)"},
        {0, 3, -1, 0, "at y = -1 of the image 'target' (height 2)"},
        {1, 3, 2},
        {1, 3, 3, 0, "at layer = 3 of the image 'layers' (array size 3)"},
        {2, 3, 1, 28},
        {2, 3, 2, 0, ":9: out of bounds: image read by group 0, work-item 0, at y = 2 of the image 'source'"},
        {3, 3, 1, 28},
        {3, -1, 1, 0, "at x = -1 of"},
        {4, 3, 1, 28},
        {4, -1, 1, 0, "at x = -1 of"},
        {5, 3, 1, 28},
        {5, 4, 1, 0, "at x = 4 of"},
        {6, 9, 9, 28},
        {7, 3, 1},
        {7, 4, 0, 0, "private load by group 0, work-item 0, at offset 16 of a row of 'tile' (16 bytes a row)"},
        {7, 0, 2, 0, "private load by group 0, work-item 0, at offset 32 of 'tile' (32 bytes)"},
    };
    uint8_t pixels[3 * 2 * 4 * 4];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)i;
    cl_mem source = create_image(CL_MEM_OBJECT_IMAGE2D, pixels);
    skip_if(!source, "the device does not support images");
    cl_mem target = create_image(CL_MEM_OBJECT_IMAGE2D, pixels),
           layers = create_image(CL_MEM_OBJECT_IMAGE2D_ARRAY, pixels);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const slm_arg args[] = {slm_arg_buffer(source),         slm_arg_buffer(target),  slm_arg_buffer(layers),
                                slm_arg_int(cases[i].selected), slm_arg_int(cases[i].x), slm_arg_int(cases[i].y)};
        uint32_t result = 0;
        const slm_status status =
            launch_on_buffer(&(slm_kernel_params){image_source, .checked = true},
                             (slm_launch_params){{1}, {1}, args, COUNT_OF(args)}, &result, sizeof result);
        if (cases[i].expected_error)
            assert_status(status, SLM_ERR_FAULT, cases[i].expected_error);
        else
            assert_ok(status);
        assert_int_equal(result, cases[i].expected_result);
    }
    RELEASE_BUFFERS(source, target, layers);
}

int main(void)
{
    return run_error_case_tests("raw_opencl_bounds.cl", 30);
}
