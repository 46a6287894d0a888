// Tests the tile planner and its model of global memory sectors. No GPU is needed.
#include <math.h>

#include "bench/suites/sectors.h"
#include "bench/views.h"
#include "plan/gpu/tiles_stores.h"
#include "plan/strided/method.h"
#include "runtime/context.h"
#include "support.h"
#include "verify/move_cases.h"

static slm_traits make_gpu_traits(const char *target)
{
    slm_device_info device = {.type = CL_DEVICE_TYPE_GPU,
                              .compute_units = 132,
                              .max_group_size = 1024,
                              .max_group_shape = {1024},
                              .slm_bytes = KIB(48),
                              .dedicated_slm = true};
    snprintf(device.target, sizeof device.target, "%s", target);
    return slm_get_device_traits(&device);
}

static slm_problem make_problem(const gold_views *views)
{
    const slm_copy_params params = verify_make_copy_params(views);
    slm_problem problem;
    assert_ok(slm_problem_init_copy(&params, &problem));
    return problem;
}

// The kernel_config of the result is already released, so its table must not be read.
static slm_method_config plan_views(const slm_traits *device, const gold_views *views)
{
    const slm_problem problem = make_problem(views);
    const slm_method *const method = slm_method_choose(device, &problem, SLM_STRATEGY_AUTO, nullptr);
    slm_method_config method_config;
    assert_ok(slm_method_configure_kernel(method, device, &problem, SLM_STRATEGY_AUTO, 0, &method_config));
    slm_kernel_config_release(&method_config.kernel_config);
    return method_config;
}

// Adds to `sum` the numbers of sectors that the byte range [start, end) overlaps and partially covers.
static void add_range_sectors(size_t start, size_t end, slm_sector_counts *sum)
{
    for (size_t sector = size_round_down(start, SECTOR_BYTES); start < end && sector < end; sector += SECTOR_BYTES) {
        sum->stored++;
        sum->partial += sector < start || sector + SECTOR_BYTES > end;
    }
}

TEST(test_range_model_equals_enumeration)
{
    for (size_t alignment = 1; alignment <= 64; alignment *= 2) {
        for (size_t bytes = 1; bytes <= 200; bytes++) {
            slm_sector_counts sum = {};
            for (size_t index = 0; index < SECTOR_BYTES; index++)
                add_range_sectors(index * alignment, index * alignment + bytes, &sum);
            assert_true(slm_count_sectors(bytes, 3 * alignment) == sum.stored / SECTOR_BYTES);
            assert_true(slm_count_partial_sectors(bytes, 3 * alignment) == sum.partial / SECTOR_BYTES);
        }
    }
}

// Counts the sectors of every row of every tile, using the kernel's rule for the byte range that a tile stores.
static slm_sector_counts enumerate_stored_sectors(const slm_tile *tile)
{
    size_t tile_count = 1, row_count = 1;
    for (size_t i = 0; i < tile->rank; i++) {
        tile_count *= slm_tile_count_steps(tile->axes[i].size, tile->axes[i].extent, tile->axes[i].step);
        row_count *= i < tile->row_rank ? 1 : tile->axes[i].extent;
    }
    const slm_tile_stores stores = {.repeat_axis = tile->rank, .first_row_count = row_count};
    slm_sector_counts sum = {};
    for (size_t index = 0; index < tile_count; index++) {
        size_t origin = 0, step_bytes = 0;
        bool is_first = true, is_last = true;
        for (size_t i = 0, remaining = index; i < tile->rank; i++) {
            const slm_tile_axis *const axis = &tile->axes[i];
            const size_t count = slm_tile_count_steps(axis->size, axis->extent, axis->step);
            origin += size_min(remaining % count * axis->step, axis->size - axis->extent) * axis->dst_stride;
            if (axis->step < axis->extent) {
                is_first = remaining % count == 0;
                is_last = remaining % count == count - 1;
                step_bytes = axis->step * axis->dst_stride;
            }
            remaining /= count;
        }
        for (size_t row = 0; row < row_count; row++) {
            const size_t start = origin + slm_tile_get_row(tile, &stores, row).dst_offset;
            add_range_sectors(is_first ? start : size_round_up(start, SECTOR_BYTES),
                              is_last ? start + tile->row_bytes : size_round_up(start + step_bytes, SECTOR_BYTES),
                              &sum);
        }
    }
    return sum;
}

TEST(test_tile_model_matches_enumeration)
{
    gold_random random = 5;
    size_t halo_count = 0;
    for (const view_family *family = view_families; family < view_families + VIEW_FAMILY_COUNT; family++) {
        for (size_t i = 0; i < family->count; i++) {
            const named_views row = family->make(i, MIB(8), 0, &random);
            const slm_problem problem = make_problem(&row.views);
            const slm_tile tile = slm_tile_choose(&problem, KIB(24), KIB(24));
            const slm_sector_counts model = slm_tile_count_sectors(&tile), exact = enumerate_stored_sectors(&tile);
            const double bytes = (double)slm_problem_get_bytes(&problem);
            halo_count += has_halo(&tile);
            if (fabs(model.stored * bytes / exact.stored - 1) > 0.02 ||
                fabs(model.partial - exact.partial / bytes) * GPU_LINE_BYTES > 0.05)
                fail_msg("%s: the model has %.0f stored and %.0f partial sectors, but there are %.0f and %.0f",
                         row.name, model.stored * bytes, model.partial * bytes, exact.stored, exact.partial);
        }
    }
    assert_true(halo_count > 10);
}

TEST(test_permute_suite_stores_few_partial_sectors)
{
    const slm_traits device = make_gpu_traits("sm_90");
    for (gold_random seed = 1; seed <= 5; seed++) {
        gold_random random = seed;
        double sum = 0, count = 0;
        for (const view_family *family = view_families; family < view_families + VIEW_FAMILY_COUNT; family++) {
            for (size_t i = 0; i < family->count; i++, count++) {
                const named_views row = family->make(i, MIB(200), 0, &random);
                const double partial = plan_views(&device, &row.views).sectors.partial * GPU_LINE_BYTES;
                if (partial > 2)
                    fail_msg("%s has %.2f partial sectors for each 128 bytes", row.name, partial);
                sum += partial;
            }
        }
        assert_true(sum > 0 && sum / count <= 0.25);
    }
}

// Covers the limits of each vendor, and element sizes of 1 to 8 bytes.
TEST(test_odd_transposes_have_a_halo_and_half_occupancy)
{
    const char *const targets[] = {"sm_70", "sm_90", "gfx90a", "gfx950", "gfx1100", "tgl", "dg2", "pvc"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const slm_traits device = make_gpu_traits(targets[i]);
        assert_string_equal(device.target.name, targets[i]);
        for (size_t elem_bytes = 1; elem_bytes <= 8; elem_bytes++) {
            const gold_views views = gold_make_permutation(elem_bytes, 2, (size_t[]){7001, 9001}, (size_t[]){1, 0});
            const slm_method_config method_config = plan_views(&device, &views);
            assert_in_range(method_config.tiles.job.row_bytes - method_config.tiles.job.step_bytes, 31,
                            31 + elem_bytes);
            assert_true(2 * method_config.occupancy.waves_per_simd >= device.target.max_waves);
        }
    }
}

// Each tile is one contiguous source range, so the planner must split the range to insert padding.
TEST(test_batches_of_small_matrices_have_few_conflicts)
{
    const slm_traits device = make_gpu_traits("sm_90");
    for (size_t elem_bytes = 1; elem_bytes <= 8; elem_bytes *= 2) {
        for (size_t rows = 8; rows <= 128; rows *= 2) {
            for (size_t cols = 2; cols <= 128; cols *= 2) {
                const size_t shape[] = {MIB(200) / elem_bytes / rows / cols, rows, cols};
                const gold_views views = gold_make_permutation(elem_bytes, 3, shape, (size_t[]){0, 2, 1});
                const slm_conflicts conflicts = plan_views(&device, &views).conflicts;
                assert_in_range(conflicts.conflicts, 0, 3 * conflicts.phases);
                assert_true(conflicts.phases > 0);
            }
        }
    }
}

TEST(test_sector_table_of_indexed_moves_and_patterns)
{
    static const struct {
        const char *name;
        double loaded, stored, partial;
    } expected[] = {{"4B random scatter", 4, 32, 32},
                    {"8B random gather", 16, 4, 0},
                    {"256B random gather", 4, 4, 0},
                    {"Spatter UNIFORM:8:4:NR scatter", 4, 16, 16}};
    slm_context gpu = {.traits = make_gpu_traits("sm_90")};
    bench_t bench = {.context = &gpu, .bytes = MIB(1), .random = 1, .recorder.tables = json_array()};
    assert_ok(record_sector_tables(&bench));
    const results_table table = results_parse_table(json_array_get(bench.recorder.tables, 2));
    size_t match_count = 0;
    FOR_EACH(row, table.rows) {
        for (size_t i = 0; i < COUNT_OF(expected); i++) {
            if (strcmp(row->name, expected[i].name) != 0)
                continue;
            assert_float_equal(results_get_cell(row, "loaded_sectors").value, expected[i].loaded, 0.02);
            assert_float_equal(results_get_cell(row, "stored_sectors").value, expected[i].stored, 0.02);
            assert_float_equal(results_get_cell(row, "partial_sectors").value, expected[i].partial, 0.02);
            match_count++;
        }
    }
    assert_int_equal(match_count, COUNT_OF(expected));
    json_decref(bench.recorder.tables);
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
