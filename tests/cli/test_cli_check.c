// Tests `slm check` on an OpenCL program that does not use slm.
#include "support.h"

#define PROGRAM "\"$SLM_BUILD/tests/opencl_program\" "
#define CHECK(options) "slm check " options " -- " PROGRAM
#define RACY " -DBARRIER="
#define CLEAN(launches) "slm: 0 fault(s) in " #launches " launch(es); 1 of 1 kernel(s) checked"

TEST(test_streams_and_exit_status_are_preserved)
{
    assert_string_equal(assert_shell(0, "", CHECK("") "reverse 2>summary"), "right\n");
    assert_contains(assert_shell(0, CLEAN(3), "cat summary"), "  reverse  reverse.cl ");
    assert_shell(7, "the program's status was 7", "STATUS=7 " CHECK("") "reverse");
    assert_shell(5, "in --json|a b|",
                 "echo in | slm check sh -c 'printf \"$(cat) \"; printf \"%%s|\" \"$@\"; exit 5' sh --json 'a b'");
}

TEST(test_kernel_arguments_and_ndrange_are_preserved)
{
    assert_shell(0, "right", PROGRAM "arguments");
    assert_contains(assert_shell(0, CLEAN(1), CHECK("") "arguments"), "right");
    // A kernel that calls printf is checked in batches, as on a GPU.
    assert_contains(assert_shell(0, CLEAN(1), CHECK("") "arguments -DPRINTS"), "printed\nright");
}

TEST(test_each_error_is_reported_once_with_source_lines)
{
    const char *const output =
        assert_shell(1, "1 fault(s) in 6 launch(es)",
                     "STATUS=7 slm check -- sh -c '\"$0\" $1 & \"$0\" $1; wait' " PROGRAM "'reverse" RACY "'");
    assert_int_equal(count_substrings(output, "slm: fault in kernel 'reverse'"), 1);
    assert_contains(output, "      5 | tile[item * PITCH] = data[get_global_id(0)];\n");
    assert_contains(output, "      7 | data[get_global_id(0)] = tile[(31 - item) * PITCH];\n");
    assert_contains(output, "'tile'");
    assert_contains(assert_shell(1, "reverse.cl:8: out of bounds", CHECK("") "reverse -DEXTRA=data[64]=0"), "right");
}

TEST(test_errors_are_reported_after_program_crash)
{
    assert_contains(assert_shell(1, "reverse.cl:5", CHECK("") "crash" RACY), "ended by signal 9");
    assert_shell(137, CLEAN(3), CHECK("") "crash");
    assert_shell(143, "ended by signal 15", "slm check -- sh -c 'kill $PPID; exec sleep 60'");
}

TEST(test_allow_rules_suppress_errors)
{
    skip_unless_thorough();
    const char uninitialized_read_options[] = "'-DPITCH=2 -DEXTRA=data[get_global_id(0)]+=0*tile[1]'";
    assert_shell(0, "1 allowed", CHECK("--allow-race reverse.cl:7") "reverse" RACY);
    assert_shell(0, "1 allowed", CHECK("--allow-race reverse") "reverse" RACY);
    assert_shell(1, "race", CHECK("--allow-race reverse.cl:6 --allow-uninitialized reverse") "reverse" RACY);
    assert_shell(1, "uninitialized read", CHECK("--allow-race reverse") "reverse %s", uninitialized_read_options);
    assert_shell(0, "1 allowed", CHECK("--allow-uninitialized reverse.cl:8") "reverse %s", uninitialized_read_options);
}

TEST(test_json_junit_and_sources_are_written)
{
    assert_shell(1, "", CHECK("--json 'a b.json' --junit r.xml --sources saved") "reverse '-DBARRIER= -DA=<&>'");
    const char *const json = assert_shell(0, "\"distinct_faults\": 1", "cat 'a b.json'");
    assert_contains(json, "\"kind\": \"race\"");
    assert_contains(json, "\"variable\": \"tile\"");
    assert_contains(json, "\"checked_launches\": 3");
    assert_contains(assert_shell(0, "tests=\"2\"", "cat r.xml"), "failures=\"1\"");
    assert_shell(0, "kernel void reverse", "cat saved/program-*.cl");
}

TEST(test_profile_reports_bank_conflicts)
{
    assert_shell(0, "     32   32.00       186      4  reverse.cl:5: store",
                 CHECK("--profile sm_90") "reverse -DPITCH=32");
    assert_shell(0, "      1    1.00         0      4  reverse.cl:5: store",
                 CHECK("--profile sm_90") "reverse -DPITCH=33");
}

TEST(test_events_threads_and_forks_are_supported)
{
    assert_contains(assert_shell(0, CLEAN(1), CHECK("") "events"), "right");
    assert_shell(1, "1 fault(s)", CHECK("") "events" RACY);
    assert_contains(assert_shell(0, CLEAN(60), CHECK("") "threads"), "right");
    assert_contains(assert_shell(0, CLEAN(6), CHECK("") "forks"), "right");
}

TEST(test_includes_and_linked_programs_are_checked)
{
    skip_unless_thorough();
    assert_contains(assert_shell(0, CLEAN(6), CHECK("") "includes -I."), "right");
    assert_contains(assert_shell(0, CLEAN(3), CHECK("") "linked"), "right");
    assert_shell(1, "helper.cl:3", CHECK("") "linked" RACY);
}

TEST(test_opencl_c_1_1_is_supported)
{
    assert_shell(0, CLEAN(3),
                 CHECK("") "reverse '-cl-std=CL1.1 -Werror -DEXTRA=data[get_global_id(0)]+=__OPENCL_C_VERSION__-110' "
                           "2>&1 | grep -A9 right");
}

TEST(test_cached_binary_is_reported_or_rebuilt)
{
    assert_contains(assert_shell(0, CLEAN(3), CHECK("") "cache"), "right");
    assert_contains(assert_shell(2, "it comes from a binary", CHECK("--junit r.xml") "cache"), "right");
    assert_shell(0, "errors=\"1\"", "cat r.xml");
    assert_contains(assert_shell(0, CLEAN(3), CHECK("--refuse-binaries") "cache"), "right");

    assert_shell(0, "", "ln -s \"$SLM_BUILD/tests/opencl_program\" hashcat");
    assert_contains(assert_shell(0, CLEAN(3), "slm check -- ./hashcat cache"), "right");
    assert_string_equal(assert_shell(0, "", "ls OpenCL* | wc -l"), "1\n");
}

// The Python script uses an out-of-order queue, and passes no work-group size, so the driver selects the size.
TEST(test_pyopencl_svm_program_is_checked)
{
    write_text_file(
        "count.py",
        "import sys, numpy, pyopencl as cl\n"
        "platform = next(p for p in cl.get_platforms() if 'Portable' in p.name)\n"
        "context = cl.Context(platform.get_devices()[:1])\n"
        "queue = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)\n"
        "data = cl.fsvm_empty(context, 1000, numpy.int32)\n"
        "source = 'kernel void count(global int *data) { data[get_global_id(0)] = get_global_id(0); }'\n"
        "cl.Program(context, source).build().count(queue, (int(sys.argv[1]),), None, cl.SVM(data)).wait()\n"
        "print(f'sum {data.sum()}')\n");
#define COUNT "slm check -- /usr/bin/python3 count.py "
    assert_contains(assert_shell(0, CLEAN(1), COUNT "1000"), "sum 499500");
    assert_contains(assert_shell(1, "at offset 4000 of the buffer 'data' (4000 bytes)", COUNT "1001"), "sum 499500");
}

// The ICD loader in PyOpenCL's wheel rejects a layer without clInitLayerWithProperties and clDeinitLayer.
TEST(test_layer_exports_loader_entry_points)
{
    assert_string_equal(assert_shell(0, "", "nm -Dj --defined-only \"$SLM_BUILD/slm-layer.so\" | LC_ALL=C sort -r"),
                        "clInitLayerWithProperties\nclInitLayer\nclGetLayerInfo\nclDeinitLayer\n");
}

TEST(test_uninstrumented_kernels_still_run)
{
    assert_contains(assert_shell(2, "install clang", "SLM_REWRITER=/none " CHECK("") "reverse"), "right");
    assert_contains(assert_shell(2, "not checked", "SLM_CLANG=false " CHECK("") "arguments"), "right");
    assert_contains(assert_shell(2, "recorded in a command buffer", CHECK("") "recorded"), "right");
}

TEST(test_run_without_checked_launches_fails)
{
    assert_shell(2, "the program launched no kernel", CHECK("") "nothing");
    assert_shell(2, "no process loaded the layer", "slm check -- true");
    assert_shell(2, "used OpenCL without the layer", "slm check -- env -u OPENCL_LAYERS " PROGRAM "reverse");
    assert_shell(127, "cannot run 'missing'", "slm check -- missing");
}

TEST(test_invalid_options_are_rejected_before_exec)
{
    const char *const invalid_cases[][2] = {
        {"--profile nothing", "sm_90"},
        {"--json no/directory", "no/directory"},
        {"--json r --junit ./r", "the same file"},
        {"--allow-race a.cl:x", "FILE:LINE"},
        {"--sources /dev/null/s", "cannot create"},
    };
    assert_shell_cases(2, invalid_cases, "slm check %s -- touch ran");
    assert_shell(2, "PROGRAM", "slm check");
    assert_shell(1, "", "test -e ran");
}

int main(void)
{
    // The layer may be built with sanitizers, and the program exits without releasing its OpenCL objects.
    setenv("LSAN_OPTIONS", "detect_leaks=0", true);
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
