// Tests that `slm check` reports each erroneous kernel, and does not change the results of a correct kernel.
#include "support.h"

#define CHECK(options) "timeout 120 slm check " options " -- \"$SLM_BUILD/tests/kernel_runner\" "
#define SUPPRESSIONS "\"$TOP/tests/kernels/suppressions.cl\" "
#define LIMITS "\"$TOP/tests/kernels/rewriter_limits.cl\" "

TEST(test_quoted_define_is_checked_as_compiled)
{
    write_text_file("quoted.cl", "kernel void k(global int *out, global int *in)\n"
                                 "{\n"
                                 "    local int row[16];\n"
                                 "    row[get_local_id(0)] = VALUE;\n"
                                 "    if (SYNC)\n"
                                 "        barrier(CLK_LOCAL_MEM_FENCE);\n"
                                 "    out[get_global_id(0)] = row[get_local_id(0)] + 0 * row[15 - get_local_id(0)];\n"
                                 "}\n");
    assert_contains(assert_shell(1, " race: ", CHECK("") "quoted.cl k '-DSYNC=\"0\" -DVALUE=\"(4 + 4)\"'"),
                    "out: 8 8 8 8");
}

TEST(test_suppressed_race_does_not_mask_other_race)
{
    const char *output = assert_shell(1, "1 fault(s), 1 allowed",
                                      CHECK("--allow-race suppressions.cl:12") SUPPRESSIONS "trigger_two_races");
    assert_contains(output, "suppressions.cl:14: store");
    assert_contains(output, "suppressions.cl:15: write-read race");
    assert_null(strstr(output, "matches nothing"));
}

TEST(test_suppressed_race_does_not_mask_uninitialized_read)
{
    assert_shell(1, "suppressions.cl:22: uninitialized read",
                 CHECK("--allow-race read_uninitialized_row") SUPPRESSIONS "read_uninitialized_row");
    const char *const output = assert_shell(
        0, "checked, 2 allowed",
        CHECK("--allow-race suppressions.cl:24 --allow-uninitialized suppressions.cl:22 --allow-race other "
              "--allow-uninitialized suppressions.cl:24 --json report.json") SUPPRESSIONS "read_uninitialized_row");
    assert_contains(output, "warning: --allow-race other matches nothing");
    assert_contains(output, "warning: --allow-uninitialized suppressions.cl:24 matches nothing");
    assert_null(strstr(output, "--allow-race suppressions.cl:24 matches"));
    assert_null(strstr(output, "suppressions.cl:22 matches"));
    assert_contains(output, "1 of 1 kernel(s) checked; not looked for: uninitialized private memory");
    assert_contains(assert_shell(0, "\"--allow-race other matches nothing", "cat report.json"), "\"image_contents\"");
}

// Line N of many.cl races on cells[N], for N from 1 to 20.
TEST(test_report_truncates_excess_diagnostics)
{
    skip_unless_thorough();
    FILE *const file = fopen("many.cl", "w");
    assert_non_null(file);
    fputs("kernel void k(global int *out, global int *in) { local int cells[21];\n#line 1 \"many.cl\"\n", file);
    for (int line = 1; line <= 20; line++)
        fprintf(file, "cells[%d] = get_local_id(0);\n", line);
    fputs("}\n", file);
    fclose(file);
    assert_shell(1, "slm: 20 fault(s)", CHECK("") "many.cl k");
    assert_contains(
        assert_shell(1, "1 fault(s), 19 allowed", CHECK("$(seq -f '--allow-race many.cl:%%g' 19)") "many.cl k"),
        "many.cl:20: write-write race");
    const char *const output =
        assert_shell(1, "the list is truncated: it has 16 of 20",
                     "slm run many.cl --groups 1 --group-size 16 --check --json out:a.bin:4 out:b.bin:4");
    assert_contains(output, "\"omitted\": 4");
    assert_contains(output, "and 4 more");
}

TEST(test_suppression_comments_follow_line_directives)
{
    write_text_file("helper.h", "#line 70 \"renamed.h\"\r\n"
                                "void store_id(local int *cell) { *cell = get_local_id(0); } // slm: allow race\r\n");
    write_text_file("lines.cl", "#line 1\n"
                                "kernel void k(global int *out, global int *in) { local int cells[6];\n"
                                "    cells[0] = get_local_id(0); // slm: allow race\n"
                                "    cells[1] = get_local_id(0);\n"
                                "#line 10 \"blur.cl\"\n"
                                "    cells[2] = get_local_id(0); // slm: allow race\n"
                                "#if 0\n"
                                "#line 50 \"skipped.cl\"\n"
                                "#endif\n"
                                "    cells[3] = get_local_id(0); // slm: allow race\n"
                                "    // slm: allow race\n"
                                "    void store_id(local int *cell);\n"
                                "    store_id(&cells[4]);\n"
                                "#line 1 \"twice.cl\"\n"
                                "    out[get_global_id(0)] = 0; // slm: allow race\n"
                                "#line 1\n"
                                "    cells[5] = get_local_id(0);\n"
                                "}\n"
                                "#include \"helper.h\"\n");
    const char *const output = assert_shell(1, "2 fault(s), 4 allowed", CHECK("") "lines.cl k -I.");
    assert_contains(output, ".cl:3: write-write race");
    assert_contains(output, "twice.cl:1: write-write race");
    assert_contains(output, "twice.cl:1: the comment 'slm: allow race' matches nothing: #line makes its location");
    assert_contains(output, "warning: blur.cl:15: the comment 'slm: allow race' matches nothing");
}

static void assert_loop_is_aborted(int loop, const char *expected_error)
{
    assert_contains(assert_shell(1, expected_error, CHECK("") LIMITS "scan_for_sentinel -DLOOP=%d", loop),
                    "a launch of kernel 'scan_for_sentinel' was aborted");
}

TEST(test_loop_of_skipped_loads_is_aborted)
{
    assert_loop_is_aborted(0, "rewriter_limits.cl:18: out of bounds");
}

TEST(test_loop_after_skipped_load_is_aborted)
{
    skip_unless_thorough();
    assert_loop_is_aborted(1, "rewriter_limits.cl:21: out of bounds");
}

TEST(test_loop_with_barrier_is_aborted)
{
    skip_unless_thorough();
    assert_loop_is_aborted(2, "rewriter_limits.cl:26: out of bounds");
}

TEST(test_end_pointer_is_checked_against_source_array)
{
    const char *const output = assert_shell(1, "slm: 1 fault(s)", CHECK("") LIMITS "use_local_end_pointer");
    assert_contains(output, "rewriter_limits.cl:39: out of bounds");
    assert_contains(output, "at offset 64 of 'a'");
    assert_contains(output, "out: 16 16 16 16");
}

TEST(test_pointer_between_adjacent_buffers_is_reported_as_unchecked)
{
    assert_contains(
        assert_shell(2, "buffers that a pointer cannot be traced to", CHECK("") LIMITS "use_buffer_end_pointer"),
        "out: 70 0 0 0");
}

TEST(test_pragma_positions_are_preserved)
{
    assert_contains(assert_shell(1, "rewriter_limits.cl:68: out of bounds", CHECK("") LIMITS "use_pragmas"),
                    "out: 3 6 9 12");
}

TEST(test_printf_preserves_output_and_barrier_check)
{
    assert_contains(
        assert_shell(1, "rewriter_limits.cl:86: divergent barrier", CHECK("") LIMITS "print_and_diverge >printed.txt"),
        "1 of 1 kernel(s) checked");
    assert_shell(0, "values 42 b 1099511627776 1.50 4,5 1.0,2.0,3.0\nitem 0\nitem 1\n", "cat printed.txt");
}

int main(void)
{
    // The layer is built with the sanitizers, and kernel_runner exits without releasing its OpenCL objects.
    setenv("LSAN_OPTIONS", "detect_leaks=0", true);
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
