// Tests that checked mode reports each error of kernels/faults.cl at its line, and none in the fixed variants. Also
// compares the results with Oclgrind's.
#include "fault_cases.h"
#include "runtime/context.h"

// 256 frames of 6 MiB exceed the limit for packed fiber stacks. Each work-item also calls a function, to use its stack.
TEST(test_large_fiber_frames_do_not_overlap)
{
    enum { ITEMS = 256 };
    const char *const text = "__attribute__((noinline)) uint item(void) { return get_local_id(0); }\n"
                             "kernel void k(global uint *out) {\n"
                             "    volatile uint table[6 << 18];\n"
                             "    const uint last = (6 << 18) - 1 - out[item()];\n"
                             "    table[0] = item(), table[last] = 2 * item();\n"
                             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    out[item()] = table[0] + table[last];\n"
                             "}";
    skip_if(!context->traits.supports_fibers, "the device does not use fibers");
    uint32_t out[ITEMS] = {};
    run_kernel(&(slm_kernel_params){text, .checked = true}, 1, ITEMS, out, sizeof out);
    for (uint32_t item = 0; item < ITEMS; item++)
        assert_int_equal(out[item], 3 * item);
}

static error_case *find_raw_write_case(void)
{
    error_case *found = error_cases;
    while (found < error_cases + error_case_count && strcmp(found->name, "raw_write_not_marked") != 0)
        found++;
    return found;
}

// A context caches rewritten programs, so disable_rewriter() and restore_rewriter() create a new context.
static int disable_rewriter(void **state)
{
    strcpy(find_raw_write_case()->kind, "UNWRITTEN");
    return setenv("SLM_REWRITER", "/no/such/program", true) || close_context(state) || open_context(state);
}

static int restore_rewriter(void **state)
{
    strcpy(find_raw_write_case()->kind, "NONE");
    return unsetenv("SLM_REWRITER") || close_context(state) || open_context(state);
}

TEST(test_results_match_oclgrind)
{
    skip_unless_thorough();
    skip_unless_installed("oclgrind");
    // Extracting one kernel at a time reduces Oclgrind's build time.
    size_t mismatch_count = 0;
    for (size_t i = 0; i < error_case_count; i++) {
        const error_case *const test_case = &error_cases[i];
        for (int faulty = 0; faulty < 2; faulty++) {
            const char *output =
                assert_shell(0, "",
                             "sed '/^CASE(%s,/!{/^CASE(/,/^}/d}' \"$TOP/tests/kernels/faults.cl\" "
                             ">one.cl && \"$TOP/tests/drivers/oclgrind_check.sh\" slm run one.cl -DFAULT=%d "
                             "--groups 3 --group-size 64 out:/dev/null:1536; true",
                             test_case->name, faulty);
            const bool expects_error = faulty && !strcmp(test_case->detail, "SEEN");
            if (!strstr(output, expects_error ? "Oclgrind reports" : " ms on Oclgrind") ||
                (!expects_error && strstr(output, "Oclgrind reports"))) {
                print_error("%s, FAULT=%d: %.400s\n", test_case->name, faulty, output);
                mismatch_count++;
            }
        }
    }
    assert_int_equal(mismatch_count, 0);
}

static void test_batches_report_errors_on_pocl(void **state)
{
    skip_unless_thorough();
    test_each_error_is_reported(state);
}

int main(void)
{
    const struct CMUnitTest variants[] = {
        cmocka_unit_test_setup_teardown(test_batches_report_errors_on_pocl, use_batches, use_fibers),
        {"test_errors_are_reported_without_rewriter", test_each_error_is_reported, disable_rewriter, restore_rewriter},
    };
    REGISTER_TESTS(variants);
    return run_error_case_tests("faults.cl", 40);
}
