// Tests that infer_bank_geometry() finds the banks in a noisy stride sweep, and does not classify caches as banks.
#include <math.h>

#include "bench/bank_geometry.h"
#include "support.h"
#include "verify/gold/random.h"

enum { REGION_WORDS = 8192, ITEM_COUNT = 256, NOISY_TRIALS = 2000 };

// Returns the average conflict degree that the bank model predicts for the offsets that the benchmark reads.
static double compute_conflict_degree(const slm_banks *banks, size_t stride, size_t shift)
{
    uint32_t offsets[ITEM_COUNT];
    for (size_t k = 0; k < ITEM_COUNT; k++)
        offsets[k] = (uint32_t)((k * stride + k % 2 * shift) % REGION_WORDS * BANK_WORD_BYTES);
    const slm_bank_access access = {.offsets = offsets, .count = ITEM_COUNT, .access_bytes = BANK_WORD_BYTES};
    slm_conflicts conflicts;
    assert_ok(slm_bank_conflicts(banks, &access, SLM_PLAIN, &conflicts));
    return 1 + (double)conflicts.conflicts / (double)conflicts.phases;
}

// Each access costs at least `min_cycles`, which models the kernel's arithmetic.
static void simulate_bank_sweep(const slm_banks *banks, double min_cycles, bank_point *sweep)
{
    for (size_t i = 0; i < BANK_SWEEP_POINTS; i++) {
        const size_t stride = (size_t)1 << i;
        sweep[i].unpadded = 1 / fmax(compute_conflict_degree(banks, stride, 0), min_cycles);
        sweep[i].padded = 1 / fmax(compute_conflict_degree(banks, stride + 1, 0), min_cycles);
        for (size_t shift = 0; shift < BANK_SHIFT_COUNT; shift++)
            sweep[i].shifted[shift] = 1 / fmax(compute_conflict_degree(banks, stride, (size_t)1 << shift), min_cycles);
    }
}

// Fills `sweep` from `times`. As in a cache, padding or shifting by one word does not change the time.
static void simulate_cache_sweep(const double *times, bank_point *sweep)
{
    for (size_t i = 0; i < BANK_SWEEP_POINTS; i++)
        sweep[i] = (bank_point){1 / times[i], 1 / times[i], {1 / times[i], 1 / times[i]}};
}

// Divides each speed by an independent random factor of 1 to `max_factor`, and infers the geometry.
static bank_geometry infer_geometry_with_noise(const bank_point *exact_sweep, double max_factor, gold_random *random)
{
    bank_point sweep[BANK_SWEEP_POINTS];
    for (size_t i = 0; i < BANK_SWEEP_POINTS; i++) {
        sweep[i] = exact_sweep[i];
        double *const speeds[] = {&sweep[i].unpadded, &sweep[i].padded, &sweep[i].shifted[0], &sweep[i].shifted[1]};
        for (size_t k = 0; k < COUNT_OF(speeds); k++)
            *speeds[k] /= pow(max_factor, 1e-3 * (double)gold_generate_in_range(random, 0, 1000));
    }
    return infer_bank_geometry(sweep);
}

static void assert_geometry_inferred(const slm_banks *banks, double min_cycles, double noise, size_t trial_count)
{
    bank_point sweep[BANK_SWEEP_POINTS];
    simulate_bank_sweep(banks, min_cycles, sweep);
    gold_random random = 1;
    for (size_t trial = 0; trial < trial_count; trial++) {
        const bank_geometry actual = infer_geometry_with_noise(sweep, noise, &random);
        if (actual.banks != banks->banks || actual.bank_bytes != banks->bank_bytes || actual.reason)
            fail_msg("%zu banks of %zu bytes, in waves of %zu, gave %zu of %zu: %s", banks->banks, banks->bank_bytes,
                     banks->wave_lanes, actual.banks, actual.bank_bytes, actual.reason ? actual.reason : "");
    }
}

static void assert_no_banks_inferred(const bank_point *sweep, const char *reason)
{
    const bank_geometry actual = infer_bank_geometry(sweep);
    assert_int_equal(actual.banks, 0);
    assert_contains(actual.reason, reason);
    gold_random random = 1;
    for (size_t trial = 0; trial < NOISY_TRIALS; trial++)
        assert_int_equal(infer_geometry_with_noise(sweep, 1.3, &random).banks, 0);
}

TEST(test_geometry_of_each_target_is_inferred)
{
    for (size_t i = 0; slm_target_name(i); i++) {
        slm_target target;
        assert_ok(slm_target_find(&(slm_target_params){.name = slm_target_name(i)}, &target));
        assert_geometry_inferred(&target.banks, 1, 1, 1);
    }
}

TEST(test_inference_tolerates_noise_and_arithmetic_cost)
{
    static const size_t geometries[][3] = {{32, 32, 4}, {64, 32, 4}, {64, 64, 4}, {32, 64, 4},
                                           {16, 16, 4}, {16, 32, 4}, {32, 32, 8}, {32, 64, 8}};
    for (size_t i = 0; i < COUNT_OF(geometries); i++) {
        const slm_banks banks = {
            .wave_lanes = geometries[i][0], .banks = geometries[i][1], .bank_bytes = geometries[i][2]};
        assert_geometry_inferred(&banks, 1, 1.3, NOISY_TRIALS);
        assert_geometry_inferred(&banks, 3, 1.3, NOISY_TRIALS);
    }
}

TEST(test_slowdown_equals_single_bank_cost)
{
    bank_point sweep[BANK_SWEEP_POINTS];
    simulate_bank_sweep(&(slm_banks){.wave_lanes = 32, .banks = 32, .bank_bytes = 4}, 2, sweep);
    assert_float_equal(infer_bank_geometry(sweep).slowdown, 16, 1e-6);
}

TEST(test_noisy_flat_sweep_has_no_banks)
{
    bank_point sweep[BANK_SWEEP_POINTS];
    simulate_cache_sweep((double[]){1, 1, 1, 1, 1, 1, 1, 1, 1}, sweep);
    assert_no_banks_inferred(sweep, "no stride is much slower");
    gold_random random = 1;
    for (size_t trial = 0; trial < (size_t)10 * NOISY_TRIALS; trial++)
        assert_int_equal(infer_geometry_with_noise(sweep, 3, &random).banks, 0);
}

TEST(test_caches_are_not_detected_as_banks)
{
    bank_point sweep[BANK_SWEEP_POINTS];
    // Each stride doubles the number of cache lines per vector gather, up to the lane count. The times match 16 banks.
    simulate_cache_sweep((double[]){1, 2, 4, 8, 16, 16, 16, 16, 16}, sweep);
    assert_no_banks_inferred(sweep, "padding does not help");
    // The cache lines map to fewer sets, until the associativity is exceeded in a single step.
    simulate_cache_sweep((double[]){1, 1, 1, 1, 1, 1, 6, 6, 6}, sweep);
    assert_no_banks_inferred(sweep, "does not halve");
    simulate_cache_sweep((double[]){1, 1, 1, 1, 1, 1, 2, 4, 8}, sweep);
    assert_no_banks_inferred(sweep, "does not level off");
    // Simulates cache set conflicts that halve the speed at each stride, and that padding removes.
    simulate_cache_sweep((double[]){1, 1, 1, 1, 2, 4, 8, 8, 8}, sweep);
    for (size_t i = 0; i < BANK_SWEEP_POINTS; i++)
        sweep[i].padded = 1;
    assert_no_banks_inferred(sweep, "a shift to the next bank");
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
