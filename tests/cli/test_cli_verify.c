// Tests that `slm verify` passes on a correct driver, and reports injected bugs.
#include <jansson.h>

#include "support.h"

#define OCLGRIND_CHECK "\"$TOP/tests/drivers/oclgrind_check.sh\" "
#define OCLGRIND_CHECK_TILES OCLGRIND_CHECK "--allow-identical-writes "
// A command prefix that loads the fault-injecting driver and preserves Oclgrind's entry in LD_PRELOAD.
#define FAULTY_UNDER_OCLGRIND "sh -c 'LD_PRELOAD=$SLM_BUILD/tests/faulty_driver.so:$LD_PRELOAD exec \"$@\"' sh "

TEST(test_every_case_passes)
{
    assert_shell(0, "166\n", "slm verify --list | grep -c ^core/");
    assert_shell(0, " passed, 0 failed\n", "slm verify %s >log && tail -n 1 log || { cat log; false; }",
                 is_thorough() ? "--full" : "--filter core/");
}

TEST(test_alternative_code_paths_pass)
{
    skip_unless_thorough();
    assert_shell(0, " 0 failed", "POCL_EXTRA_BUILD_FLAGS=-DSLM_MOVES_WORDS=1 slm verify --full --filter access/block/");
    // Each type requires a kernel compilation, so the filters select one type of each size and kind.
    const char *const filters[] = {"atomic/short/",
                                   "atomic/float/",
                                   "atomic/ulong/",
                                   "contended/half/",
                                   "group_scan/u",
                                   "group_reduce/float/",
                                   "group_exchange/short/",
                                   "subgroup_scan/long/",
                                   "/compact/u",
                                   "/sort_pairs/f",
                                   "access/copy",
                                   "_half/",
                                   "tile_mad",
                                   "/registers-masked/run-odd"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        assert_shell(0, " 0 failed", "POCL_EXTRA_BUILD_FLAGS=-DSLM_PORTABLE slm verify %s --filter %s",
                     i < COUNT_OF(filters) - 1 ? "--full" : "", filters[i]);
}

TEST(test_oclgrind_reports_no_errors)
{
    skip_unless_installed("oclgrind");
    assert_shell(0, "166 passed, 0 failed", OCLGRIND_CHECK "slm verify --jobs 1 --filter core/");
}

TEST(test_oclgrind_reports_no_errors_in_plans)
{
    skip_unless_thorough();
    skip_unless_installed("oclgrind");
    assert_shell(0, "on Oclgrind",
                 OCLGRIND_CHECK_TILES "slm verify --jobs 1 --timeout 600 --filter /enqueue-odd-elements");
    assert_shell(0, "7 test(s)",
                 "SLM_TEST_SHAPES=8 SLM_TEST_BYTES=20000 " OCLGRIND_CHECK_TILES "$SLM_BUILD/tests/test_move_property");
}

TEST(test_oclgrind_check_detects_data_race)
{
    skip_unless_installed("oclgrind");
    assert_shell(1, "data race",
                 "FAULT_FIND='slm_barrier(slm);' FAULT_REPLACE= " OCLGRIND_CHECK FAULTY_UNDER_OCLGRIND
                 "slm verify --jobs 1 --filter core/gather/int/8x2/vector");
}

TEST(test_mismatch_location_is_reported)
{
    const char *log =
        assert_shell(1, "3 passed, 1 failed\n", INCORRECT_GATHER FAULTY "slm verify --filter core/gather/int/8x3");
    assert_contains(log, "FAILED core/gather/int/8x3/vector\n");
    assert_contains(log, "offset 10: group 0, work-item 1, lane 2: value 8, gold 7\n");
    assert_contains(log, "3 of 24 elements are incorrect; pass rate 87.50%");
}

TEST(test_masked_lanes_guards_and_plans_are_checked)
{
    assert_shell(1, "lane 4 (masked off)",
                 "FAULT_FIND='!(masked) ||' FAULT_REPLACE='1 ||' " FAULTY
                 "slm verify --filter core/gather/half/16x2/argument-mask");
    assert_shell(1, "guard bytes after the output",
                 "FAULT_FIND='simd_store(out + first, v);' "
                 "FAULT_REPLACE='simd_store(out + first, v); out[first + LANES] = 1;' " FAULTY
                 "slm verify --filter random/scatter/int/16x1/vector");
    assert_shell(1, "0 passed, 1 failed",
                 "FAULT_FIND='.fill : value' FAULT_REPLACE='.fill + 1 : value' " FAULTY
                 "slm verify --filter int/8x3/tiles-masked/enqueue-odd-elements");
}

TEST(test_operations_are_checked)
{
    assert_shell(1, "FAILED group/group_scan/uint/1,1/groups-12x9/exclusive\n    offset 1: group 0: value ",
                 "FAULT_FIND='OP(slm__x, slm__before)' FAULT_REPLACE='OP(slm__before, slm__x)' " FAULTY
                 "slm verify --full --filter group_scan/uint/1,1");
}

// Oclgrind is used because it is known to lack cl_khr_fp16.
TEST(test_skips_are_reported)
{
    skip_unless_installed("oclgrind");
    assert_shell(0, "1 skipped, such as registers/iota/real_half/7: the device lacks cl_khr_fp16\n0 passed, 0 failed\n",
                 OCLGRIND_CHECK "slm verify --full --filter iota/real_half");
}

// Among the int shapes, only 8x3 has a work-group size of 3.
TEST(test_crash_or_hang_fails_only_its_case)
{
    const char *const faults[][2] = {
        {"FAULT_LAUNCH=crash", "the driver crashed while running the case: Aborted"},
        {"FAULT_LAUNCH=refuse", "CL_OUT_OF_RESOURCES"},
        {"FAULT_BUILD='#define STRIDE 3'", "the driver crashed while building the kernel"},
        {"FAULT_FIND='#define STRIDE 3' FAULT_REPLACE='#error injected'", "injected"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const char *log = assert_shell(
            1, faults[i][1], "%s FAULT_GROUP_SIZE=3 " FAULTY "slm verify --filter core/gather/int/8x", faults[i][0]);
        assert_contains(log, "FAILED core/gather/int/8x3/scalar");
        assert_contains(log, "4 passed, 4 failed");
    }
    // The first run fills the driver's kernel cache, so that the passing cases stay well below the timeout.
    assert_shell(0, "12 passed", "slm verify --filter no-blocks");
    const char *log =
        assert_shell(1, "the driver hung while running the case: timed out after 5 s",
                     "FAULT_LAUNCH=hang FAULT_GROUP_SIZE=3 " FAULTY "slm verify --timeout 5 --filter no-blocks");
    assert_contains(log, "8 passed, 4 failed");
}

TEST(test_json_and_junit_report_failure)
{
    assert_shell(1, "",
                 INCORRECT_GATHER FAULTY
                 "slm verify --filter CORE/gather/int/8x3 --json --junit 'my report.xml' >report.json");
    json_t *json = json_load_file("report.json", 0, nullptr);
    int passed = 0, failed = 0;
    const char *name = nullptr, *status = nullptr, *details = nullptr;
    assert_int_equal(json_unpack(json, "{s:i, s:i, s:[{}, {s:s, s:s, s:s}]}", "passed", &passed, "failed", &failed,
                                 "cases", "name", &name, "status", &status, "details", &details),
                     0);
    assert_int_equal(passed, 3);
    assert_int_equal(failed, 1);
    assert_string_equal(status, "failed");
    assert_contains(details, "gold 7");

    assert_shell(0, name, "xmllint --xpath 'string(/testsuite[@tests=4]/testcase[failure]/@name)' 'my report.xml'");
    assert_shell(0, details, "xmllint --xpath 'string(//failure)' 'my report.xml'");
    json_decref(json);
}

TEST(test_build_log_is_escaped_in_xml)
{
    assert_shell(0, "a]]>b<c&#x1;?",
                 "FAULT_FIND='slm_gather(v, slm, offsets);' FAULT_REPLACE='_Pragma(\"GCC error "
                 "\\\"a]]>b<c&#x1;\u00e9\\\"\")' " FAULTY
                 "slm verify --filter core/gather/int/8x3/vector --junit log.xml >log 2>&1; "
                 "xmllint --xpath 'string(//failure)' log.xml");
}

TEST(test_progress_is_printed_only_on_terminal)
{
    assert_shell(0, "[3/4] core/", "script -qec 'slm verify --filter core/gather/int/8x3' /dev/null");
    assert_null(strstr(assert_shell(0, "", "slm verify --filter core/gather/int/8x3"), "[3/4]"));
}

TEST(test_invalid_usage_is_rejected)
{
    assert_shell(2, "no case has 'nonesuch'", "slm verify --filter nonesuch");
    assert_shell(2, "no device matches '99'", "slm verify --device 99");
    assert_shell(2, "absent/report.xml", "slm verify --junit absent/report.xml");
    assert_shell(3, "no OpenCL platform",
                 "printf old >existing; OCL_ICD_VENDORS=/nonexistent slm verify --junit existing");
    assert_shell(0, "old", "cat existing");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
