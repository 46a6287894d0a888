// Tests the OpenCL layer and the process monitor of `slm check`: a valid program's results are unchanged, and exit
// status 0 means that every launch was checked.
#include "support.h"

#define PROGRAM "\"$SLM_BUILD/tests/opencl_program\" "
// The timeout reports a deadlock as a test failure.
#define CHECK "timeout 300 slm check -- "
#define RACY " -DBARRIER="
#define CLEAN(launches) "slm: 0 fault(s) in " #launches " launch(es)"
#define LAYER_NOT_LOADED "'opencl_program' used OpenCL without the layer"

#define ON_POCL "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd "

TEST(test_host_dependent_launches_do_not_deadlock)
{
    assert_contains(assert_shell(0, CLEAN(2), CHECK PROGRAM "out_of_order"), "right");
    assert_contains(assert_shell(0, CLEAN(1), CHECK PROGRAM "native_kernel"), "right");
    assert_contains(assert_shell(0, CLEAN(1), CHECK PROGRAM "poll"), "right");
}

TEST(test_pending_launch_returns_status_2)
{
    assert_shell(2, "1 launch(es) had not completed", CHECK PROGRAM "pending");
}

TEST(test_cancelled_launch_is_not_counted)
{
    assert_contains(assert_shell(0, CLEAN(1), CHECK PROGRAM "cancel"), "right");
}

TEST(test_child_without_layer_is_reported)
{
    const char *const wrappers[] = {
        "env -i PATH=$PATH HOME=$HOME ASAN_OPTIONS=$ASAN_OPTIONS LSAN_OPTIONS=$LSAN_OPTIONS",
        "env -u SLM_LAYER_SOCKET",
        "env LD_LIBRARY_PATH=$SLM_BUILD/tests/layerless",
    };
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        const char *const output = assert_shell(
            2, LAYER_NOT_LOADED, CHECK "sh -c '\"$0\" reverse && %s \"$0\" reverse" RACY "' " PROGRAM, wrappers[i]);
        assert_contains(output, CLEAN(3));
    }
}

TEST(test_child_without_opencl_calls_is_not_reported)
{
    assert_shell(0, CLEAN(3),
                 CHECK "sh -c '\"$0\" reverse; env -i sleep 0.1; env -i LD_PRELOAD=libOpenCL.so.1 sleep 0.1' " PROGRAM);
}

TEST(test_orphaned_child_is_awaited_or_reported)
{
    assert_shell(0, CLEAN(3), "LIFETIME=0.1 " CHECK PROGRAM "forked_child");
    assert_shell(2, "'opencl_program' used OpenCL, and was still running",
                 "LIFETIME=60 " CHECK PROGRAM "forked_child; status=$?; touch stop; sleep 0.1; exit $status");
}

TEST(test_socket_failure_returns_status_2)
{
    assert_shell(2, "could not create a socket", CHECK PROGRAM "no_descriptors");
}

TEST(test_header_edit_does_not_change_compiled_program)
{
    assert_contains(assert_shell(2, "include a file that has changed", CHECK PROGRAM "edited_header -I."), "right");
}

static void assert_pointer_bounds(const char *environment, const char *scenario)
{
    const struct {
        int offset, index, status;
        const char *message;
    } cases[] = {
        {8, 8, 1, "at offset 64 of the buffer 'data' (64 bytes)"},
        {8, -8, 0, CLEAN(1)},
        {8, -9, 1, "out of bounds"},
        {16, -1, 0, CLEAN(1)},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(assert_shell(cases[i].status, cases[i].message, "%s OFFSET=%d INDEX=%d " CHECK PROGRAM "%s",
                                     environment, cases[i].offset, cases[i].index, scenario),
                        "right");
}

TEST(test_svm_pointer_uses_allocation_bounds)
{
    assert_pointer_bounds("", "svm");
}

TEST(test_usm_pointer_uses_allocation_bounds)
{
    skip_unless_thorough();
    skip_without_driver("intel-cpu");
    assert_pointer_bounds(ON_INTEL, "usm");
}

TEST(test_pointer_without_bounds_returns_status_2)
{
    skip_without_driver("intel-cpu");
    assert_contains(assert_shell(2, "buffers", ON_INTEL "OFFSET=0 INDEX=1 " CHECK PROGRAM "system_svm"), "right");
}

TEST(test_global_variables_are_per_program)
{
    skip_without_driver("intel-cpu");
    assert_contains(assert_shell(0, CLEAN(5), ON_INTEL CHECK PROGRAM "global_variables -cl-std=CL2.0"),
                    "1 1 2 2 3 right");
}

// On PoCL, kernels with and without sub-group functions are instrumented in separate programs.
TEST(test_kernels_sharing_global_variables_are_not_split)
{
    skip_without_driver("pocl-7.1");
    assert_contains(assert_shell(2, "shares program-scope variables",
                                 ON_POCL_7 CHECK PROGRAM
                                 "global_variables '-cl-std=CL3.0 -DEXTRA=*out+=get_sub_group_id()'"),
                    "1 1 2 2 3 right");
}

TEST(test_loader_can_be_reloaded)
{
    write_text_file("reopen.py", "import ctypes, _ctypes, sys\n"
                                 "for _ in range(2):\n"
                                 "    library = ctypes.CDLL(sys.argv[1])\n"
                                 "    assert library.main(2, (ctypes.c_char_p * 3)(b'', b'reverse', None)) == 0\n"
                                 "    _ctypes.dlclose(library._handle)\n");
    assert_shell(0, CLEAN(6), CHECK "/usr/bin/python3 reopen.py \"$SLM_BUILD/tests/opencl_program.so\"");
}

TEST(test_sub_devices_link_callbacks_and_kernel_exec_are_checked)
{
    assert_contains(assert_shell(0, CLEAN(3), CHECK PROGRAM "sub_device"), "right");
    assert_contains(assert_shell(0, CLEAN(3), CHECK PROGRAM "sub_device_context"), "right");
    assert_contains(assert_shell(0, CLEAN(1), CHECK PROGRAM "link_callback"), "right");
    assert_shell(1, "reverse.cl:5", CHECK PROGRAM "kernel_exec" RACY);
}

TEST(test_sub_device_and_pending_launch_on_intel)
{
    skip_unless_thorough();
    skip_without_driver("intel-cpu");
    assert_contains(assert_shell(0, CLEAN(3), ON_INTEL CHECK PROGRAM "sub_device"), "right");
    assert_shell(2, "1 launch(es) had not completed", ON_INTEL CHECK PROGRAM "pending");
}

// SLM_TEST_SEED selects the first seed.
static void assert_same_output(const char *environment, size_t seed_count)
{
    const size_t first_seed = get_env_size("SLM_TEST_SEED", 1);
    for (size_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        assert_shell(0, "", "%s timeout 300 \"$SLM_BUILD/tests/random_host_program\" %zu >expected", environment, seed);
        assert_shell(0, "1 of 1 kernel(s) checked", "%s " CHECK "\"$SLM_BUILD/tests/random_host_program\" %zu >actual",
                     environment, seed);
        assert_shell(0, "done", "echo seed %zu; grep options expected; cmp expected actual && tail -1 actual", seed);
    }
}

TEST(test_random_program_output_is_unchanged_on_pocl)
{
    assert_same_output(ON_POCL, is_thorough() ? 12 : 1);
}

TEST(test_random_program_output_is_unchanged_on_pocl_7)
{
    skip_unless_thorough();
    skip_without_driver("pocl-7.1");
    assert_same_output(ON_POCL_7, 3);
}

TEST(test_random_program_output_is_unchanged_on_intel)
{
    skip_unless_thorough();
    skip_without_driver("intel-cpu");
    assert_same_output(ON_INTEL, 3);
}

int main(void)
{
    // The layer may be built with sanitizers, and the programs exit without releasing their OpenCL objects.
    setenv("LSAN_OPTIONS", "detect_leaks=0", true);
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
