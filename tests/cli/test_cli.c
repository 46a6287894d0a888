// Tests the command's usage errors, `slm devices`, `slm bench`, and the examples.
#include <jansson.h>

#include "cli/devices/driver_hints.h"
#include "support.h"

#define SMALL_BENCH "slm bench --size 100K --rounds 1 --type short --lanes 5 --stride 3 "

TEST(test_help_and_usage_errors)
{
    assert_shell(0, "reshuffle", "slm --help");
    assert_shell(0, "slm " SLM_VERSION, "slm --version");
    assert_shell(0, "Usage: slm bench", "slm bench --help");
    assert_shell(2, "Usage", "slm");
    assert_shell(2, "unknown command 'frob'", "slm frob");
    assert_shell(2, "--frob", "slm devices --frob");
    assert_shell(2, "unknown suite 'frob'", "slm bench frob");
    assert_shell(2, "are all required", "slm bench --lanes 4");
    assert_shell(2, "too large", "slm bench --size 999999G");
    assert_shell(2, "standard output", "slm devices >/dev/full");
}

TEST(test_devices_are_listed)
{
    assert_shell(0, "* 0: ", "slm devices --device 0");
    assert_shell(3, "no OpenCL platform", "OCL_ICD_VENDORS=/nonexistent slm devices");
    json_t *json = json_loads(assert_shell(0, "", "slm devices --json"), 0, nullptr);
    json_int_t slm_bytes = 0;
    assert_int_equal(json_unpack(json, "{s:[{s:I}]}", "devices", "slm_bytes", &slm_bytes), 0);
    assert_true(slm_bytes >= 1024);
    json_decref(json);
}

TEST(test_missing_driver_prints_hints)
{
    assert_shell(3, "OCL_ICD_VENDORS=libnvidia-opencl.so.1", "OCL_ICD_VENDORS=/nonexistent slm devices");
    FILE *out = fopen("hints", "w");
    print_driver_hints(out, ".", false);
    assert_shell(0, "", "mkdir dev && touch dev/kfd");
    print_driver_hints(out, ".", false);
    assert_shell(0, "", "rm dev/kfd && mkdir -p sys/module/xe");
    print_driver_hints(out, ".", false);
    fclose(out);
    assert_contains(assert_shell(0, "does not list.\n  AMD:", "test $(wc -l <hints) = 4 && cat hints"),
                    "does not list.\n  Intel:");
}

TEST(test_pyopencl_example_runs_with_both_header_forms)
{
#define PYTHON "PYOPENCL_CTX=portable PYOPENCL_NO_CACHE=1 /usr/bin/python3 \"$TOP/examples/from_python.py\""
    assert_shell(0, "from_python: right", PYTHON);
    assert_shell(0, "from_python: right", "ln -s \"$TOP/include\" include && " PYTHON " include");
}

TEST(test_bench_reports_each_candidate)
{
    skip_unless_thorough();
    // The sample omits the suites that compile the most programs. Other tests run permute, methods, conflicts and
    // moves.
    const char *const suites =
        is_thorough() ? "all"
                      : "$(slm bench --help | sed -n '/^Suites/,/^  all/s/^  \\([a-z-]*\\) .*/\\1/p' | "
                        "grep -vxE 'all|permute|methods|transpose|convert|conflicts|moves|operations|lanes|random')";
    assert_contains(assert_shell(0, "scatter short 5x3", SMALL_BENCH "%s --plot all.svg", suites), "random, 25% on");
    assert_shell(0, "stride between work-items", "xmllint --nonet --xpath 'string(/)' all.svg");
    json_t *json = json_loads(assert_shell(0, "", SMALL_BENCH "--json 2>/dev/null"), 0, nullptr);
    double plan = 0, esimd_style = 0, literal = 0, copy = 0, ratio = 0;
    assert_int_equal(json_unpack(json, "{s:[{s:[{s:F, s:F, s:F, s:F, s:F}]}]}", "suites", "rows", "plan_gbps", &plan,
                                 "esimd_style_gbps", &esimd_style, "literal_port_gbps", &literal, "copy_gbps", &copy,
                                 "plan_over_copy", &ratio),
                     0);
    assert_true(plan > 0 && esimd_style > 0 && literal > 0);
    assert_float_equal(ratio / (plan / copy), 1, 1e-4);
    json_decref(json);
}

TEST(test_bench_permute_prints_one_table_per_family)
{
    // With 64-byte elements, the benchmark rows share a few compiled programs.
    assert_shell(0, "4 tables, 121 rows",
                 "slm bench permute --size 64K --rounds 1 --seed 1 --elem-bytes 64 >log && "
                 "echo $(grep -c ^permute: log) tables, $(grep -c '^64B ' log) rows");
}

TEST(test_bench_methods_marks_selected_method)
{
    skip_unless_thorough();
    const char *const output =
        assert_shell(0, "64B reshuffle 16x3: elements", "slm bench methods --size 16K --rounds 1 --elem-bytes 64");
    assert_contains(output, "* ");
    assert_contains(output, "256B random scatter-add");
}

TEST(test_bench_verifies_results)
{
    assert_shell(1, "literal_port returned an incorrect result",
                 "FAULT_FIND='dst[j] = chunk' FAULT_REPLACE='if (j) dst[j] = chunk' " FAULTY SMALL_BENCH);
    assert_shell(1, "scatter_lanes returned an incorrect result",
                 "FAULT_FIND='scatter_masked(region, offsets, v, mask)' FAULT_REPLACE='scatter(region, offsets, "
                 "v)' " FAULTY SMALL_BENCH "mask");
}

TEST(test_examples_pass)
{
    assert_shell(0, "scan: right",
                 "cd \"$TOP/examples\" && for source in *.c; do $SLM_BUILD/examples/${source%%.c} || exit; done");
}

#define MPI_TRANSPOSE MPIRUN "-n 2 \"$SLM_BUILD/examples/mpi/transpose\""

TEST(test_mpi_example_runs_on_two_ranks)
{
    assert_shell(0, "transpose: right; 602 x 398 on 2 ranks", MPI_TRANSPOSE " 602 398");
    assert_shell(1, "must be multiples of the number of ranks", MPI_TRANSPOSE " 601 398");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
