// Tests the coverage that a checked launch reports, and diagnostics that name more than one source location.
#include "runtime/context.h"
#include "support.h"

#define RUN "slm run check_coverage.cl --groups 1 --group-size 64 --timeout 30 --check out:out:256 --kernel "
#define ON_OCLGRIND "SLM_DEVICE=Oclgrind oclgrind "
#define NO_CLANG "SLM_CLANG=no-such-clang "

static char *source;
static slm_report report;
static uint32_t out[64];

static int setup_group(void **state)
{
    source = read_file("tests/kernels/check_coverage.cl", nullptr);
    if (open_context_and_scratch_directory(state))
        return 1;
    write_file("check_coverage.cl", source, strlen(source));
    return 0;
}

// A context caches rewritten programs, so the fixtures that disable or restore Clang create a new context.
static int disable_clang(void **state)
{
    return setenv("SLM_CLANG", "no-such-clang", true) || close_context(state) || open_context(state);
}

static int disable_clang_and_use_batches(void **state)
{
    return disable_clang(state) || use_batches(state);
}

static int restore_clang(void **state)
{
    return unsetenv("SLM_CLANG") || use_fibers(state);
}

static bool has_clang(void)
{
    return !getenv("SLM_CLANG");
}

// clang-format off
#define WITHOUT_CLANG(test) {#test "_without_clang", test, disable_clang, restore_clang}
#define IN_BATCHES_WITHOUT_CLANG(test) {#test "_in_batches_without_clang", test, disable_clang_and_use_batches, restore_clang}
// clang-format on

// `second` and `third` are the kernel arguments after `out`. An argument of 0 bytes is omitted.
static slm_status launch_source(const char *text, const char *name, slm_arg second, slm_arg third)
{
    const slm_kernel_params params = {text, name, "check_coverage.cl", .checked = true};
    const slm_launch_params launch = {
        {1}, {64}, (slm_arg[]){second, third}, (second.bytes > 0) + (third.bytes > 0), .report = &report};
    memset(out, 0, sizeof out);
    return launch_on_buffer(&params, launch, out, sizeof out);
}

static const slm_arg no_arg;

static slm_status launch_kernel(const char *name, slm_arg second)
{
    return launch_source(source, name, second, no_arg);
}

// For each kernel, the expected error with Clang, and the memory that is unchecked without Clang.
static const struct {
    const char *name;
    size_t local_bytes;
    const char *fault;
    unsigned unseen;
    const char *coverage_text;
} mixed_kernels[] = {
    {"use_odd_sized_regions", 0, nullptr, 0, ""},
    {"race_on_variable", 0, "race", SLM_UNSEEN_VARIABLES, "plain local variables"},
    {"race_on_macro_variable", 0, "race", SLM_UNSEEN_VARIABLES, "plain local variables"},
    {"race_on_array", 0, "race", SLM_UNSEEN_VARIABLES, "plain local variables"},
    {"race_on_argument", 4, "race", SLM_UNSEEN_ARGUMENTS, "the local argument 'bins'"},
    {"mix_argument_accesses", 256, nullptr, SLM_UNSEEN_ARGUMENTS, "the local argument 'storage'"},
    {"race_through_pointer", 0, "race", SLM_UNSEEN_POINTERS, "slm_pointer()"},
    {"call_with_region_pointer", 0, nullptr, SLM_UNSEEN_CALLS, "by the same call"},
};

TEST(test_raw_accesses_are_checked)
{
    for (size_t i = 0; i < COUNT_OF(mixed_kernels); i += get_sample_interval()) {
        const char *const fault = mixed_kernels[i].fault;
        assert_status(launch_kernel(mixed_kernels[i].name, slm_arg_local(mixed_kernels[i].local_bytes)),
                      fault ? SLM_ERR_FAULT : SLM_OK, fault ? fault : "");
        assert_true(has_full_coverage(&report));
    }
}

static void test_unchecked_memory_is_reported(void **state)
{
    for (size_t i = 0; i < COUNT_OF(mixed_kernels); i += get_sample_interval()) {
        assert_ok(launch_kernel(mixed_kernels[i].name, slm_arg_local(mixed_kernels[i].local_bytes)));
        assert_true(report.coverage.checked);
        assert_contains(report.coverage.text, mixed_kernels[i].coverage_text);
        assert_contains(report.coverage.text, "install clang");
        assert_int_equal(report.coverage.unseen, mixed_kernels[i].unseen | SLM_UNSEEN_BUFFERS |
                                                     (has_unchecked_barriers() ? SLM_UNSEEN_BARRIERS : 0));
    }
}

static void test_constructs_that_need_clang_are_rejected(void **state)
{
    static const char *const invalid_sources[][2] = {
        {"void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }\nkernel void k(void) { wait(); }", "barrier() in a helper"},
        {"kernel void inner(int n) {}\nkernel void k(void) { inner(1); }", "a kernel that calls a kernel"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_sources); i++) {
        slm_kernel *kernel = nullptr;
        assert_status(
            slm_kernel_create(context, &(slm_kernel_params){invalid_sources[i][0], "k", .checked = true}, &kernel),
            SLM_ERR_ARGUMENT, invalid_sources[i][1]);
        assert_contains(slm_last_error(), "install clang");
    }
}

TEST(test_local_arguments_have_separate_bounds)
{
    assert_ok(launch_source(source, "use_two_arguments", slm_arg_local(256), slm_arg_local(256)));
    assert_int_equal(report.coverage.unseen & SLM_UNSEEN_MEMORY, 0);
    assert_int_equal(out[0], 126);
    assert_status(launch_source(source, "use_two_arguments", slm_arg_local(128), slm_arg_local(256)), SLM_ERR_FAULT,
                  "out of bounds: scalar store by group 0, work-item 32, lane 0, at offset 128 of ");
    assert_int_equal(report.faults[0].region_bytes, 128);
    assert_string_equal(report.faults[0].variable, has_clang() ? "first" : "");
}

TEST(test_race_names_barrier_without_local_fence)
{
    assert_status(launch_kernel("omit_local_fence", no_arg), SLM_ERR_FAULT,
                  "the barrier at check_coverage.cl:67 orders no local memory");
    assert_int_equal(report.faults[0].kind, SLM_FAULT_RACE);
}

TEST(test_divergent_barrier_names_both_call_sites)
{
    skip_if(!context->traits.supports_fibers, "the device does not use fibers");
    assert_ok(launch_kernel("call_from_two_sites", slm_arg_uint(64)));
    assert_int_equal(report.coverage.unseen, has_clang() ? 0 : SLM_UNSEEN_BUFFERS);
    assert_status(launch_kernel("call_from_two_sites", slm_arg_uint(32)), SLM_ERR_FAULT,
                  "at check_coverage.cl:24 and at check_coverage.cl:26");
    assert_int_equal(report.faults[0].side.line, 9);
    assert_int_equal(report.faults[0].side.call_line, 24);
    assert_int_equal(report.faults[0].other.call_line, 26);
}

TEST(test_error_in_loop_condition_is_reported_and_aborts_loop)
{
    skip_if(!context->traits.supports_fibers, "the device does not use fibers");
    assert_ok(launch_kernel("loop_on_reduction", slm_arg_uint(true)));
    assert_int_equal(out[63], 3);
    assert_status(launch_kernel("loop_on_reduction", slm_arg_uint(false)), SLM_ERR_FAULT,
                  "SLM:\ncheck_coverage.cl:40: write-read race");
    assert_non_null(strstr(slm_last_error(), "; no barrier separates it from check_coverage.cl:"));
    assert_int_equal(report.faults[0].other.line, 31);
    assert_shell(1, "check_coverage.cl:58: out of bounds", RUN "loop_on_skipped_load uint:0");
    assert_shell(1, "check_coverage.cl:58: out of bounds", RUN "loop_on_skipped_load uint:1");
}

TEST(test_batches_report_errors_on_oclgrind)
{
    skip_unless_installed("oclgrind");
    assert_shell(0, "nothing found in its local memory, barriers or buffers",
                 ON_OCLGRIND RUN "loop_on_reduction uint:1");
    assert_shell(1, "race", ON_OCLGRIND RUN "race_on_macro_variable");
    assert_shell(2, "not checked: plain local variables", NO_CLANG ON_OCLGRIND RUN "race_on_macro_variable");
    assert_shell(1, "at check_coverage.cl:24 and at check_coverage.cl:26",
                 ON_OCLGRIND RUN "call_from_two_sites uint:32");
    assert_shell(1, "SLM:\ncheck_coverage.cl:40: write-read race", ON_OCLGRIND RUN "loop_on_reduction uint:0");
}

TEST(test_run_command_fails_on_unchecked_memory)
{
    const char *const output = assert_shell(2, "not checked: plain local variables", NO_CLANG RUN "race_on_array");
    assert_contains(output, "install clang");
    assert_null(strstr(output, "nothing found"));
    const char *const json = assert_shell(2, "\"complete\": false", NO_CLANG RUN "race_through_pointer --json");
    assert_contains(json, "\"pointers\"");
    assert_shell(2, "this was not checked: the bounds of buffers",
                 "SLM_REWRITER=no-such-rewriter " RUN "use_odd_sized_regions");
    assert_shell(0, "nothing found in its local memory, barriers or buffers; not looked for: uninitialized",
                 RUN "use_odd_sized_regions");
    assert_shell(2, "not checked",
                 NO_CLANG
                 "SLM_CHECK=1 slm run check_coverage.cl --groups 1 --group-size 64 out:out:256 --kernel race_on_array");
}

TEST(test_printf_evaluates_its_arguments)
{
    assert_ok(launch_kernel("print_with_side_effect", no_arg));
    assert_int_equal(out[0], 1);
}

static slm_status launch_with_table(const char *attributes, size_t kib)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "%s uint sum_table(slm_t slm, uint n) {\n"
        "    uint table[%zu * 256], sum = 0;\n"
        "    for (uint j = 0; j < n; j++) table[j] = get_local_id(0);\n"
        "    slm_barrier(slm);\n"
        "    for (uint j = 0; j < n; j++) sum += table[j * 7 %% n];\n"
        "    return sum;\n"
        "}\n"
        "#include <slm/device.h>\n"
        "kernel void k(global uint *out, uint n) { slm_init(slm, 4); out[get_local_id(0)] = sum_table(slm, n); }\n",
        attributes, kib);
    return launch_source(text, "k", slm_arg_uint(1000), no_arg);
}

TEST(test_large_private_array_runs_or_is_rejected)
{
    skip_if(!context->traits.supports_fibers, "the device does not use fibers");
    assert_ok(launch_with_table("__attribute__((noinline))", 1024));
    assert_int_equal(out[63], 63000);
    assert_status(launch_with_table("static", 65536), SLM_ERR_LIMIT, "bytes of private memory");
    assert_ok(launch_kernel("use_odd_sized_regions", no_arg));
}

// Without Clang, the tokenizer finds the calls, and must accept any source formatting.
TEST(test_unusual_helper_calls_compile)
{
    const char *const text =
        "#include <slm/device.h>\r\n"
        "uint wait(slm_t, uint);\r\n"
        "uint wait(slm_t slm, uint x) { slm_barrier(slm); return x; } // wait(\r\n"
        "__attribute__((overloadable)) uint size(slm_t slm) { return slm_bytes(slm); }\r\n"
        "__attribute__((overloadable)) uint size(uint x) { return x; }\r\n"
        "slm_t slice_region(slm_t slm) { return slm_slice(slm, 0, 2); }\r\n"
        "#define TWICE(slm) \\\r\n    (wait(slm, 1) + wait(slm, 2))\r\n"
        "#define BOTH slm, 0\r\n"
        "kernel void k(global uint *out) {\r\n"
        "    slm_init(slm, 4);\r\n"
        "    const slm_t part = get_local_id(0) % 2 ? slice_region(slm) : slice_region(slice_region(slm));\r\n"
        "    out[get_local_id(0)] = TWICE(part) + wait(/* , */ part, size(slm) + size(10U) + "
        "sizeof \"wait(a, b)\") +\r\n"
        "        wait(BOTH) + sizeof(slm_t) * 0;\r\n"
        "}";
    assert_ok(launch_source(text, "k", no_arg, no_arg));
    assert_int_equal(out[1], 3 + 4 + 10 + 11);
    assert_int_equal(report.coverage.unseen, has_clang() ? 0 : SLM_UNSEEN_CALLS | SLM_UNSEEN_BUFFERS);
}

TEST(test_kernel_name_can_be_reused_as_identifier)
{
    const char *const text = "#if defined(fast) || defined aligned\n#error\n#endif\n"
                             "#ifndef fast\n"
                             "kernel void aligned(void) {}\n"
                             "#endif\n"
                             "kernel void fast(global uint *out) {\n"
                             "    struct { uint fast __attribute__((aligned(32))); } aligned = {5};\n"
                             "    out[0] = aligned.fast + sizeof aligned;\n"
                             "}\n";
    assert_ok(launch_source(text, "fast", no_arg, no_arg));
    assert_int_equal(out[0], 37);
}

TEST(test_shadow_detects_first_race_in_any_order)
{
    char *const text = read_file(assert_shell(0, "", "printf %%s \"$TOP/tests/kernels/shadow_orders.cl\""), nullptr);
    static uint64_t counts[2048];
    run_kernel(&(slm_kernel_params){text, .checked = true}, 1, 1, counts, sizeof counts);
    free(text);
    if (counts[1])
        fail_msg("%zu mismatches, the last at order %zu", (size_t)counts[1], (size_t)counts[2]);
    assert_true(counts[0] > 0);
}

int main(void)
{
    const struct CMUnitTest variants[] = {
        IN_BATCHES(test_local_arguments_have_separate_bounds),
        IN_BATCHES(test_race_names_barrier_without_local_fence),
        WITHOUT_CLANG(test_unchecked_memory_is_reported),
        IN_BATCHES_WITHOUT_CLANG(test_unchecked_memory_is_reported),
        WITHOUT_CLANG(test_constructs_that_need_clang_are_rejected),
        WITHOUT_CLANG(test_local_arguments_have_separate_bounds),
        WITHOUT_CLANG(test_race_names_barrier_without_local_fence),
        WITHOUT_CLANG(test_divergent_barrier_names_both_call_sites),
        WITHOUT_CLANG(test_printf_evaluates_its_arguments),
        WITHOUT_CLANG(test_kernel_name_can_be_reused_as_identifier),
        WITHOUT_CLANG(test_unusual_helper_calls_compile),
    };
    REGISTER_SAMPLED_TESTS(variants);
    return run_registered_tests(setup_group, close_context_and_scratch_directory);
}
