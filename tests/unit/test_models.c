// Tests the bank conflict and occupancy models, and the host functions for SLM layouts.
#include "model/banks.h"
#include "runtime/traits.h"
#include "support.h"

static slm_target find_target(const char *name, size_t wave_lanes, size_t register_block)
{
    slm_target target;
    assert_ok(slm_target_find(&(slm_target_params){name, wave_lanes, register_block}, &target));
    return target;
}

static slm_bank_access make_strided_access(const slm_banks *banks, uint32_t *offsets, size_t access_bytes,
                                           size_t stride_bytes)
{
    for (size_t lane = 0; lane < banks->wave_lanes; lane++)
        offsets[lane] = lane * stride_bytes;
    return (slm_bank_access){offsets, banks->wave_lanes, access_bytes};
}

static slm_conflicts compute_conflicts(const slm_banks *banks, slm_bank_access access, uint64_t layout)
{
    slm_conflicts conflicts;
    assert_ok(slm_bank_conflicts(banks, &access, layout, &conflicts));
    return conflicts;
}

TEST(test_strided_access_conflicts)
{
    static const struct {
        const char *target;
        size_t access_bytes, stride_bytes, conflicts, phases;
    } rows[] = {
        {"sm_90", 4, 4, 0, 1},     {"sm_90", 4, 0, 0, 1},     {"sm_90", 1, 1, 0, 1},     {"sm_90", 4, 8, 1, 1},
        {"sm_90", 4, 128, 31, 1},  {"sm_90", 4, 132, 0, 1},   {"sm_90", 8, 8, 0, 2},     {"sm_90", 8, 16, 2, 2},
        {"sm_90", 16, 16, 0, 4},   {"sm_90", 16, 128, 28, 4}, {"gfx942", 4, 128, 62, 2}, {"gfx942", 16, 16, 0, 8},
        {"gfx942", 16, 64, 24, 8}, {"gfx950", 4, 128, 31, 1}, {"gfx950", 16, 16, 0, 4},  {"gfx950", 16, 32, 4, 4},
        {"dg2", 4, 64, 15, 1},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const slm_banks banks = find_target(rows[i].target, 0, 0).banks;
        uint32_t offsets[64];
        const slm_bank_access access = make_strided_access(&banks, offsets, rows[i].access_bytes, rows[i].stride_bytes);
        const slm_conflicts actual = compute_conflicts(&banks, access, SLM_PLAIN);
        assert_int_equal(actual.conflicts, rows[i].conflicts);
        assert_int_equal(actual.phases, rows[i].phases);
    }
}

static size_t count_pair_conflicts(const char *name, size_t lane, size_t other_lane, bool is_write)
{
    const slm_banks banks = find_target(name, 0, 0).banks;
    uint32_t offsets[64];
    memset(offsets, 0xFF, sizeof offsets);
    offsets[lane] = 0;
    offsets[other_lane] = 256;
    return compute_conflicts(&banks, (slm_bank_access){offsets, 64, 16, is_write}, SLM_PLAIN).conflicts;
}

TEST(test_wide_reads_use_target_specific_phases)
{
    for (size_t lane = 1; lane < 64; lane++) {
        assert_int_equal(count_pair_conflicts("gfx942", 0, lane, false), lane < 4 || (lane >= 20 && lane < 24));
        assert_int_equal(count_pair_conflicts("gfx942", 0, lane, true), lane < 8);
        assert_int_equal(count_pair_conflicts("gfx950", 0, lane, false),
                         lane < 4 || (lane >= 12 && lane < 16) || (lane >= 20 && lane < 28));
        assert_int_equal(count_pair_conflicts("gfx1201", 0, lane, false), lane < 8);
    }
    assert_int_equal(count_pair_conflicts("gfx942", 44, 59, false), 1);
}

// `pattern` has one character per work-item: its element index as a letter from 'a', or '.' if it is idle.
static slm_conflicts compute_pattern_conflicts(const char *name, const char *pattern, size_t access_bytes,
                                               bool is_write)
{
    const slm_banks banks = find_target(name, 0, 0).banks;
    uint32_t offsets[64];
    const size_t count = strlen(pattern);
    for (size_t item = 0; item < count; item++)
        offsets[item] = pattern[item] == '.' ? SLM_IDLE_LANE : (pattern[item] - 'a') * access_bytes;
    return compute_conflicts(&banks, (slm_bank_access){offsets, count, access_bytes, is_write}, SLM_PLAIN);
}

TEST(test_nvidia_merges_phases_of_paired_reads)
{
    static const struct {
        const char *pattern;
        size_t access_bytes, phases, conflicts;
    } rows[] = {
        {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", 8, 1, 0},
        {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", 16, 2, 0},
        {"aabbccddeeffgghhiijjkkllmmnnoopp", 8, 1, 0},
        {"ababcdcdefefghghijijklklmnmnopop", 16, 2, 0},
        {"a.b.c.d.e.f.g.h.i.j.k.l.m.n.o.p.", 16, 2, 0},
        {"aabbccddiijjkkllaabbccddeeffgghh", 16, 2, 1}, // the merged phases access the same banks
        {"aabbccddeeffgghhiijjkkllmmnnoopq", 8, 2, 0},  // the last two work-items read different elements
        {"aabbccddeeffgghhijijklklmnmnopop", 16, 4, 0}, // the half-waves are paired differently
        {"abbacddceffeghhgijjikllkmnnmoppo", 16, 4, 0},
        {"abcdabcdabcdabcdabcdabcdabcdabcd", 8, 2, 0},
        {"aabbccddeeffgghhiijjkkllmmnnoopp"
         "abcdabcdabcdabcdabcd",
         8, 3, 0}, // phases are merged per wave
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const slm_conflicts actual = compute_pattern_conflicts("sm_90", rows[i].pattern, rows[i].access_bytes, false);
        assert_int_equal(actual.phases, rows[i].phases);
        assert_int_equal(actual.conflicts, rows[i].conflicts);
    }
    assert_int_equal(compute_pattern_conflicts("sm_90", rows[0].pattern, 16, true).phases, 4);
    assert_int_equal(compute_pattern_conflicts("gfx1201", rows[0].pattern, 16, false).phases, 4);
}

TEST(test_padding_removes_conflicts_for_every_stride)
{
    for (size_t t = 0; slm_target_name(t); t += 3) {
        const slm_banks banks = find_target(slm_target_name(t), 0, 0).banks;
        for (size_t bytes = banks.bank_bytes; bytes <= 16; bytes *= 2) {
            for (size_t stride = bytes; stride <= 40 * bytes; stride += bytes) {
                uint32_t offsets[64];
                const slm_bank_access access = make_strided_access(&banks, offsets, bytes, stride);
                uint64_t layout = 0;
                slm_conflicts remaining;
                assert_ok(slm_bank_remedy(&banks, &(slm_remedy_params){&access, 1, stride}, &layout, &remaining));
                assert_int_equal(remaining.conflicts + compute_conflicts(&banks, access, layout).conflicts, 0);
                assert_true(layout == SLM_PLAIN || stride / bytes % 2 == 0);
            }
        }
    }
}

TEST(test_layout_offsets_are_unique)
{
    const uint64_t layouts[] = {SLM_PLAIN, SLM_PADDED(12, 4), SLM_PADDED(128, 16), SLM_SWIZZLED(128, 4, 32),
                                SLM_SWIZZLED(96, 8, 4)};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        bool is_used[2000] = {};
        for (unsigned bytes = 1; bytes < 1000; bytes++) {
            const unsigned offset = slm_layout_offset(layouts[i], bytes - 1);
            assert_in_range(offset, 0, SLM_LAYOUT_BYTES(layouts[i], bytes) - 1);
            assert_false(is_used[offset]);
            is_used[offset] = true;
        }
    }
    assert_int_equal(SLM_LAYOUT_BYTES(SLM_PADDED(128, 4), 4096), 32 * 132 - 4);
    assert_int_equal(SLM_LAYOUT_BYTES(SLM_SWIZZLED(128, 4, 32), 4096), 4096);
}

TEST(test_occupancy_matches_vendor_tools)
{
    FILE *table = fopen(getenv("SLM_TEST_OCCUPANCY") ? getenv("SLM_TEST_OCCUPANCY") : "tests/unit/occupancy.txt", "r");
    assert_non_null(table);
    size_t row_count = 0, mismatch_count = 0;
    for (char line[128]; fgets(line, sizeof line, table); row_count++) {
        char name[16], metric[16];
        size_t expected;
        slm_target_params params = {.name = name};
        slm_resources resources;
        assert_true(sscanf(line, "%15s %zu %zu %zu %zu %15s %zu %zu %zu", name, &params.wave_lanes,
                           &resources.group_size, &resources.registers, &resources.slm_bytes, metric, &expected,
                           &params.carveout_percent, &params.named_barriers) >= 7);
        slm_target target;
        assert_ok(slm_target_find(&params, &target));
        slm_occupancy occupancy = {};
        (void)slm_occupancy_of(&target, &resources, &occupancy);
        const size_t actual = strcmp(metric, "waves") == 0 ? occupancy.waves_per_simd : occupancy.groups_per_unit;
        if (actual != expected && mismatch_count++ < 20)
            print_error("%zu %s for %s", actual, metric, line);
    }
    fclose(table);
    print_message("%zu cases\n", row_count);
    assert_true(row_count > 300);
    assert_int_equal(mismatch_count, 0);
}

// The expected values are from Intel's GPU Occupancy Calculator, for a kernel with a barrier.
TEST(test_occupancy_matches_intel_calculator)
{
    static const struct {
        const char *target;
        size_t wave_lanes;
        slm_resources resources;
        size_t groups;
    } rows[] = {
        {"tgl", 8, {8, 128, 0}, 64},   {"tgl", 16, {256, 128, 0}, 7},     {"tgl", 32, {64, 128, 16385}, 2},
        {"dg2", 8, {8, 128, 0}, 128},  {"dg2", 16, {16, 128, 1025}, 64},  {"mtl", 32, {128, 128, 20000}, 4},
        {"pvc", 16, {100, 256, 0}, 4}, {"pvc", 32, {128, 128, 20000}, 5}, {"lnl", 16, {16, 128, 65537}, 1},
        {"bmg", 16, {256, 128, 0}, 4}, {"bmg", 32, {32, 128, 32769}, 2},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const slm_target target = find_target(rows[i].target, rows[i].wave_lanes, 0);
        slm_occupancy actual;
        assert_ok(slm_occupancy_of(&target, &rows[i].resources, &actual));
        assert_int_equal(actual.groups_per_unit, rows[i].groups);
    }
}

// Returns the waves per SIMD, or 0 if a kernel with these resources cannot launch.
static size_t compute_waves_per_simd(const slm_target *target, size_t group_size, size_t registers, size_t slm_bytes)
{
    slm_occupancy actual = {};
    (void)slm_occupancy_of(target, &(slm_resources){group_size, registers, slm_bytes}, &actual);
    return actual.waves_per_simd;
}

static void verify_occupancy_ranges(slm_target target, size_t size)
{
    size_t registers = 0, slm_bytes = 0;
    for (size_t waves = target.max_waves; waves > 0; waves--) {
        slm_occupancy_range range;
        assert_ok(slm_occupancy_range_of(&target, size, waves, &range));
        if (range.least_registers <= range.most_registers) {
            assert_int_equal(range.least_registers, registers + 1);
            for (registers = range.least_registers; registers <= range.most_registers; registers++)
                assert_int_equal(compute_waves_per_simd(&target, size, registers, 0), waves);
            assert_true(compute_waves_per_simd(&target, size, registers--, 0) < waves);
        }
        if (range.least_slm_bytes <= range.most_slm_bytes) {
            assert_int_equal(range.least_slm_bytes, slm_bytes);
            assert_int_equal(compute_waves_per_simd(&target, size, 1, range.least_slm_bytes), waves);
            assert_int_equal(compute_waves_per_simd(&target, size, 1, range.most_slm_bytes), waves);
            slm_bytes = range.most_slm_bytes + 1;
        }
    }
    assert_int_equal(compute_waves_per_simd(&target, size, registers + 1, 0), 0);
    assert_int_equal(slm_bytes, target.max_slm_bytes + 1);
}

TEST(test_occupancy_ranges_cover_all_valid_resources)
{
    for (size_t t = 0; slm_target_name(t); t++) {
        const char *name = slm_target_name(t);
        for (size_t size = 32; size <= find_target(name, 0, 0).max_group_size; size += 224) {
            verify_occupancy_ranges(find_target(name, 0, 0), size);
            if (strncmp(name, "gfx1", 4) == 0)
                verify_occupancy_ranges(find_target(name, 64, 0), size);
            for (size_t block = 16; block <= 32 && strncmp(name, "gfx12", 5) == 0; block *= 2)
                verify_occupancy_ranges(find_target(name, 0, block), size);
        }
    }
    const slm_target dynamic = find_target("gfx1201", 0, 32);
    assert_int_equal(compute_waves_per_simd(&dynamic, 32, 97, 0), 12);
    assert_int_equal(compute_waves_per_simd(&dynamic, 32, 129, 0), 9);
    slm_target carveout_target;
    assert_ok(slm_target_find(&(slm_target_params){.name = "sm_90", .carveout_percent = 1}, &carveout_target));
    verify_occupancy_ranges(carveout_target, 128);
}

// The expected values are from Intel's compute-runtime.
TEST(test_xe3_wave_count_depends_on_registers)
{
    const slm_target xe3 = find_target("ptl", 0, 0);
    const size_t steps[][2] = {{32, 10}, {96, 10}, {97, 8}, {128, 8}, {160, 6}, {192, 5}, {193, 4}, {256, 4}};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        assert_int_equal(compute_waves_per_simd(&xe3, 128, steps[i][0], 0), steps[i][1]);
}

TEST(test_occupancy_rejects_target_without_limits)
{
    const slm_target custom_target = {.name = "mine", .banks = find_target("dg2", 0, 0).banks};
    assert_int_equal(slm_occupancy_of(&custom_target, &(slm_resources){64}, &(slm_occupancy){}), SLM_ERR_ARGUMENT);
    assert_contains(slm_last_error(), "only of its banks");
}

// In the target tables of docs/gpu-costs.md, column 1 is the target name and column 2 lists its aliases.
TEST(test_documented_aliases_resolve)
{
    char *const page = read_file("docs/gpu-costs.md", nullptr);
    size_t count = 0;
    for (char *rest = page; rest;) {
        char target[16], aliases[256];
        if (sscanf(strsep(&rest, "\n"), "| `%15[a-z0-9_]` | %255[^|]", target, aliases) == 2)
            for (char *list = aliases; list; count++)
                assert_string_equal(find_target(strsep(&list, ","), 0, 0).name, target);
    }
    free(page);
    assert_true(count > 80);
    const char *const spellings[][2] = {{"SM90", "sm_90"},    {"sm_90a", "sm_90"}, {"rtx4090", "sm_89"},
                                        {"sm_101", "sm_110"}, {"arc-b580", "bmg"}, {"gfx90a:xnack-", "gfx90a"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_string_equal(find_target(spellings[i][0], 0, 0).name, spellings[i][1]);
    const char *const unknown[] = {"", "-", ":", "H10", "H1000", "H100,", "H100, H200", "sm_80a"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(slm_target_find(&(slm_target_params){unknown[i]}, &(slm_target){}), SLM_ERR_ARGUMENT);
}

TEST(test_device_target_is_detected)
{
    static const struct {
        const char *name;
        slm_chip_ids ids;
        const char *target, *planning_target;
    } rows[] = {
        {"NVIDIA GeForce RTX 5090", {.nvidia_sm = 120}, "sm_120"},
        {"NVIDIA Thor", {.nvidia_sm = 101}, "sm_101", "sm_110"},
        {"GeForce GTX 1080", {.nvidia_sm = 61}, "sm_61", "an unknown GPU"},
        {"gfx90a:sramecc+:xnack-", {}, "gfx90a"},
        {"Intel(R) Graphics [0xe20b]", {.intel_pci_id = 0xE20B}, "bmg"},
        {"Intel(R) Arc(TM) Graphics", {.intel_pci_id = 0x7D55}, "mtl"},
        {"Intel(R) Arc(TM) Graphics", {.intel_pci_id = 0x64A0}, "lnl"},
        {"Intel(R) Graphics", {.intel_pci_id = 0xFD80}, "ptl"},
        {"Intel(R) UHD Graphics 770", {.intel_pci_id = 0xA780}, "tgl"},
        {"Intel(R) UHD Graphics 630", {.intel_pci_id = 0x3E92}, "", "an unknown GPU"},
        {"Intel(R) Data Center GPU Flex 170", {}, "dg2"},
        {"Intel(R) Data Center GPU Max 1550", {}, "pvc"},
        {"Intel(R) Arc(TM) Pro B60 Graphics", {}, "bmg"},
        {"Mesa Intel(R) Arc(tm) B580 Graphics (BMG G21)", {}, "bmg"},
        {"Mesa Intel(R) Graphics (ADL-S GT1)", {}, "tgl"},
        {"Mesa Intel(R) UHD Graphics 620 (KBL GT2)", {}, "", "an unknown GPU"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        slm_device_info device = {.type = CL_DEVICE_TYPE_GPU};
        snprintf(device.name, sizeof device.name, "%s", rows[i].name);
        slm_detect_target(&device, rows[i].ids);
        assert_string_equal(device.target, rows[i].target);
        assert_string_equal(slm_get_device_traits(&device).target.name,
                            rows[i].planning_target ? rows[i].planning_target : rows[i].target);
    }
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
