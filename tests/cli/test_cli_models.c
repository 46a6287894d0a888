// Tests `slm banks`, `slm occupancy`, and bank conflict profiles.
#include "support.h"

#define NO_DEVICE "OCL_ICD_VENDORS=/nonexistent "
#define TRANSPOSE "slm run \"$TOP/examples/transpose.cl\" --groups 2,2 --group-size 32,8 out:out.bin:16K in:in.bin "

TEST(test_banks_command)
{
    const char *text =
        assert_shell(0, "31 conflicts in 1 phase(s); degree 32", NO_DEVICE "slm banks --target sm_90 --tile 32x32");
    assert_contains(text, "SLM_PADDED(128, 4) leaves 0 conflicts, for 3.1% more");
    assert_contains(text, "SLM_SWIZZLED(128, 4, 32) leaves 0");
    assert_shell(0, "SLM_PADDED(384, 4) leaves 0", "slm banks --target sm_90 --stride-bytes 48");
    assert_shell(0, "\"conflicts\": 62", "slm banks --target GFX942 --access-bytes 4 --stride-bytes 128 --json");
    assert_shell(0, "bank  0  1  2  3\nitem  0  .  3  .\n      2  .  .  .\n",
                 "slm banks --banks 4 --wave 4 --offsets '0, 1,16,8' --access-bytes 1");
    assert_shell(0, "phase 0, with a row for each cycle:\nbank  0  1  2  3  4  5",
                 "slm banks --target sm_90 --access-bytes 16 --offsets 0,0,0,0,0,0,0,0,128,128 | tee out");
    assert_shell(0, "\n      8  8  8  8  .", "cat out");
    assert_shell(0, "not confirmed", "slm banks --target pvc --stride-bytes 0 --write");
    assert_shell(2, "gfx1201, sm_70", "slm banks --target gfx7 --stride-bytes 4");
    assert_shell(2, "powers of two", "slm banks --banks 24 --stride-bytes 4");
    assert_shell(2, "one of --stride-bytes", "slm banks --target sm_90");
    assert_shell(2, "ROWSxCOLS", "slm banks --target sm_90 --tile 32");
}

TEST(test_occupancy_command)
{
    assert_shell(0, "4 of 8 waves a SIMD, and 4 group(s) of 256 a unit; limited by SLM",
                 NO_DEVICE "slm occupancy --target gfx90a --group-size 256 --registers 96 --slm-bytes 16K");
    assert_shell(0, "\"waves_per_simd\": 5",
                 "slm occupancy --target gfx90a --group-size 256 --registers 96 --slm-bytes 0 --json");
    // 128 KiB fit 25 allocations of 5,120 bytes on gfx10.3 and later, and 28 of 4,608 bytes on earlier targets.
    const char *const group_counts[][2] = {
        {"gfx1013", "28 group(s)"}, {"gfx1030", "25 group(s)"}, {"gfx1100", "25 group(s)"}, {"gfx1201", "25 group(s)"}};
    assert_shell_cases(0, group_counts, "slm occupancy --target %s --slm-bytes 4600 --group-size 64");
    assert_shell(0, "limited by group slots", "slm occupancy --target sm_86 --group-size 32 --registers 8");
    assert_shell(0, "  5            81 to 96      10753 to 12800\n", "slm occupancy --target gfx942");
    assert_shell(2, "allows 128", "slm occupancy --target gfx1200 --register-block 16 --registers 129");
    assert_shell(2, "allows 64 at that size", "slm occupancy --target sm_90 --group-size 1024 --registers 65");
    assert_shell(2, "allows 65536", "slm occupancy --target gfx1030 --wave 64 --slm-bytes 65537");
    assert_shell(2, "waves of 32 work-items, not 64", "slm occupancy --target sm_90 --wave 64");
    assert_shell(2, "waves of 8, 16 or 32 work-items, not 24", "slm occupancy --target dg2 --wave 24");
    assert_shell(2, "waves of 16 or 32 work-items, not 8", "slm occupancy --target bmg --wave 8");
    assert_shell(2, "allows 1 to 512", "slm occupancy --target tgl --group-size 513");
    assert_shell(0, "bmg: 5 of 8 waves a SIMD, and 5 group(s) of 128 a unit; limited by SLM",
                 "slm occupancy --target 'Arc B580' --slm-bytes 17K");
    assert_shell(0, "ptl (some of its limits are assumed), in groups of 128", "slm occupancy --target ptl");
    assert_shell(0, "4 group(s) of 128", "slm occupancy --target h100 --slm-bytes 1K --carveout 0");
    assert_shell(0, "5 group(s) of 128", "slm occupancy --target h100 --slm-bytes 1K --barriers 12");
    assert_shell(2, "no carve-out", "slm occupancy --target gfx942 --carveout 50");
    assert_shell(2, "no model of named barriers", "slm occupancy --target pvc --barriers 2");
    assert_shell(2, "allows 16", "slm occupancy --target sm_90 --barriers 17");
}

static void assert_unpadded_profile(const char *prefix)
{
    assert_shell(0, "",
                 "head -c 16384 /dev/urandom >in.bin && slm transpose --type f32 --rows 64 --cols 64 in.bin gold.bin");
    const char *text = assert_shell(0, "\n     32   32.00      3968      4  ",
                                    "%s" TRANSPOSE "--profile sm_90 -DLAYOUT=SLM_PLAIN", prefix);
    assert_contains(text, "transpose.cl:27: gather\n");
    assert_contains(text, "the highest byte used is 4095");
}

TEST(test_profile_is_identical_on_oclgrind)
{
    skip_unless_installed("oclgrind");
    assert_unpadded_profile("env -u SLM_DEVICE oclgrind ");
}

TEST(test_profile_reports_each_source_line)
{
    assert_unpadded_profile("");
    assert_shell(0, "1    1.00         0         in total; the highest byte used is 4219",
                 TRANSPOSE "--profile sm_90 --expect gold.bin");
    assert_shell(0, "1    1.00         0         in total; the highest byte used is 4095",
                 TRANSPOSE "--profile gfx942 --expect gold.bin '-DLAYOUT=SLM_SWIZZLED(128, 4, 32)'");
    assert_shell(0, "\"degree\": 16", TRANSPOSE "--profile dg2 -DLAYOUT=SLM_PLAIN --json");
    assert_shell(2, "unknown target", TRANSPOSE "--profile sm_1");
}

TEST(test_profile_counts_loops_and_wide_accesses)
{
    write_text_file(
        "k.cl",
        "#include <slm/device.h>\n"
        "kernel void k(local slm_storage *storage) { slm_t slm = slm_from_local(storage, 4096); uint v[8] = {0};\n"
        "    slm_block_store_aligned(slm, slm_item() * 32, v); slm_barrier(slm);\n"
        "    for (uint stride = 4; stride <= 16; stride *= 2) slm_scalar_store(uint, slm, 1024 * stride / 8 + "
        "slm_item() * stride, 0); }");
    assert_contains(assert_shell(0, "2    2.00         8     16  k.cl:3: block store",
                                 "slm run k.cl --groups 1 --group-size 32 local:4096 --profile sm_90"),
                    "4    2.33         4      4  k.cl:4: scalar store");
}

TEST(test_profile_detects_paired_reads)
{
    write_text_file("k.cl", "#include <slm/device.h>\n"
                            "kernel void k(void) { slm_init(slm, 512); uint v[4] = {0};\n"
                            "    slm_block_store_aligned(slm, slm_item() * 16, v); slm_barrier(slm);\n"
                            "    slm_block_load_aligned(v, slm, slm_item() / 2 * 16); }");
    assert_shell(0, "\"phases\": 6", "slm run k.cl --groups 1 --group-size 32 --profile sm_90 --json");
}

// A sort's scatter offsets depend on the keys. This test uses equal keys, so only the layouts can cause bank conflicts.
TEST(test_block_algorithms_are_conflict_free)
{
    skip_unless_thorough();
    write_text_file("k.cl", "#include <slm/device.h>\n"
                            "kernel void k(void) { slm_init(slm, SLM_SORT_PAIRS_BYTES(uchar, long, 8, 64));\n"
                            "    uchar keys[8] = {0}; long values[8] = {0}; uint words[4] = {0};\n"
                            "    slm_group_sort_pairs(keys, values, slm);\n"
                            "    slm_group_compact(words, slm, SLM_ALL_LANES);\n"
                            "    slm_group_scan_lanes_exclusive(words, slm, SLM_ADD, 0); }");
    assert_contains(assert_shell(0, "1    1.00         0         in total",
                                 "slm run k.cl --groups 1 --group-size 64 --profile sm_90"),
                    "k.cl:4: scatter");
}

TEST(test_plans_have_low_conflict_degree)
{
    // The source and destination pitches are odd, so tiles start at every offset within a vector.
    const char *const shapes[] = {"--type char --lanes 16 --stride 3",  "--type float --lanes 13 --stride 11",
                                  "--type short --lanes 24 --stride 7", "--type float --rows 131 --cols 127",
                                  "--type char --rows 203 --cols 199",  "--elem-bytes 3 --rows 131 --cols 127"};
    // The odd interval alternates between the targets.
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i += get_sample_interval() | 1)
        assert_shell(0, "within",
                     "slm bench conflicts --target %s %s | awk '$1 == \"highest\" && $2 < 3 { print \"within\" }'",
                     i % 2 ? "gfx942" : "sm_90", shapes[i / 2]);
    // Intel GPUs round up a work-group's SLM allocation, and Xe-LP has little SLM, so the planner selects a smaller
    // tile.
    assert_shell(
        0, "predicted on tgl: an average degree of 1.13, and 4 of 7 waves a SIMD",
        "slm transpose --type f32 --rows 999 --cols 999 --strategy tiles --target tgl --describe /dev/null out.bin");
    assert_shell(
        0, "predicted on gfx942: an average degree of 1.32, and 4 of 8 waves a SIMD",
        "slm transpose --type f32 --rows 999 --cols 999 --strategy tiles --target gfx942 --describe /dev/null out.bin");
}

int main(void)
{
    return run_registered_tests(enter_scratch_directory, leave_scratch_directory);
}
