// Tests the device header's loads from constant memory. drivers.sh runs this test on each driver.
#include "runtime/context.h"
#include "support.h"

// clang-format off
static const uint32_t expected[] = {
    101, 102, 103, 104, 105,    104, 105, 106, 107,    114, 115, 103, 104, 105,    0x06050403,    0x22221111, // blocks
    108, 105,    108, 104, 109, 105,    109, 105, 111, 107,                                                   // gathers
    101, 102, 105, 106,    0, 0, 100, 104,                                                                    // 2-D
    109, 110, 111,    0x04030201,    100, 101, 102, 104, 105, 106,                                            // copies
};
// clang-format on

static slm_status launch_loads(slm_kernel_params params, uint32_t overrun, slm_report *report, uint32_t *output)
{
    uint32_t table[16];
    for (uint32_t i = 0; i < COUNT_OF(table); i++)
        table[i] = 100 + i;
    char *const source = read_file("tests/kernels/constant_loads.cl", nullptr);
    params.source = source;
    const slm_arg args[] = {slm_arg_buffer(create_buffer(table, sizeof table)), slm_arg_uint(overrun)};
    const slm_launch_params launch = {{1}, {2}, .args = args, .arg_count = COUNT_OF(args), .report = report};
    const slm_status status = launch_on_buffer(&params, launch, output, sizeof expected);
    clReleaseMemObject(args[0].buffer);
    free(source);
    return status;
}

static void assert_loads_match(const char *options, bool checked)
{
    uint32_t output[COUNT_OF(expected)] = {};
    slm_report report = {};
    assert_ok(launch_loads((slm_kernel_params){.options = options, .checked = checked}, 0, &report, output));
    assert_memory_equal(output, expected, sizeof expected);
    assert_true(!checked || has_full_coverage(&report));
}

TEST(test_loads)
{
    assert_loads_match("-cl-std=CL1.2", false);
}

TEST(test_target_variants)
{
    skip_unless_thorough();
    assert_loads_match("-DSLM_PORTABLE", false);
    assert_loads_match("-DSLM_MOVES_WORDS=1", false);
}

TEST(test_checked_loads)
{
    skip_unless_thorough();
    skip_without_checked_mode();
    assert_loads_match("-cl-std=CL1.2", true);
    uint32_t output[COUNT_OF(expected)] = {};
    slm_report report = {};
    const slm_kernel_params params = {.options = "-cl-std=CL1.2", .checked = true};
    assert_status(launch_loads(params, 12, &report, output), SLM_ERR_FAULT, "table");
    assert_int_equal(report.count, 2);
    for (size_t i = 0; i < report.count; i++) {
        assert_int_equal(report.faults[i].kind, SLM_FAULT_OUTSIDE);
        assert_string_equal(report.faults[i].variable, "table");
    }
}

TEST(test_opencl_c_3)
{
    skip_unless_thorough();
    char version[256] = "";
    clGetDeviceInfo(context->device.id, CL_DEVICE_VERSION, sizeof version, version, nullptr);
    skip_if(!strstr(version, "OpenCL 3."), "the device does not support OpenCL 3.0");
    assert_loads_match("-cl-std=CL3.0", false);
    skip_without_checked_mode();
    assert_loads_match("-cl-std=CL3.0", true);
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
