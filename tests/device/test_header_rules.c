// Tests behavior that the device header defines and ESIMD leaves undefined.
#include "support.h"

enum { WORDS = 24 };

typedef struct {
    const char *kernel;
    size_t group_size;
    uint32_t before[WORDS], after[WORDS];
} rule;

static const rule rules[] = {
    {"test_masked_lanes_ignore_invalid_offsets", 1, {0x5}, {13, 2, 10, 4, 22, 11, 12, 20}},
    {"test_scatter_stores_highest_enabled_lane", 1, {0x0A13}, {15, 11}},
    {"test_slm_allows_type_punning", 1, {0}, {0x3F800000, 0x12345678, 0x1234, 0x40000000}},
    {"test_iota_uses_element_type", 1, {0}, {250, 253, 0, 3, 0, 2, 0x40100000}},
    {"test_half_rounds_to_nearest_even",
     1,
     {0x3F801000, 0x3F803000, 0xC0200000},
     {0x3C00, 0x3C02, 0xC100, 0x3F800000, 0x3F804000, 0xC0200000}},
    {"test_mask_helpers_clamp", 1, {0}, {0, 0, 5, 63, 64, 64, 0, 64, 1, 0, 31}},
    {"test_mask_covers_64_lanes", 1, {0}, {0, 0, 164}},
    {"test_arguments_are_evaluated_once", 1, {0}, {2, 3, 2, 2, 3, 3, 4, 3, 4, 3, 1, 3, 3, 4}},
    {"test_regions_are_disjoint_aligned_and_nestable", 1, {0}, {4, 5, 99, 7, 0}},
    {"test_noinline_helper_shares_region", 1, {4}, {77}},
    {"test_global_barrier_orders_global_memory", 3, {0}, {10, 11, 12, 11, 12, 10}},
};

static char *source;

static void test_rule_kernel_output(void **state)
{
    const rule *test_case = *state;
    const char *options[] = {"-w", "-w -DSLM_PORTABLE"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        uint32_t data[WORDS];
        memcpy(data, test_case->before, sizeof data);
        run_kernel(&(slm_kernel_params){.source = source, .name = test_case->kernel, .options = options[i]}, 1,
                   test_case->group_size, data, sizeof data);
        assert_memory_equal(data, test_case->after, sizeof data);
    }
}

TEST(test_strided_loop_covers_each_chunk_once)
{
    enum { MAX_CHUNKS = 1000, GROUP_SIZE = 8 };
    const uint32_t runs[][3] = {{0, 8, 3}, {1, 8, 3}, {24, 8, 3}, {25, 8, 3}, {999, 5, 7}, {999, 8, 1}, {9, 8, 50}};
    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        const uint32_t chunks = runs[run][0], per_iteration = runs[run][1];
        uint32_t data[2 + MAX_CHUNKS] = {chunks, per_iteration};
        for (uint32_t i = 0; i < MAX_CHUNKS; i++)
            data[2 + i] = i;
        run_kernel(&(slm_kernel_params){.source = source, .name = "reverse_chunks", .options = "-w"}, runs[run][2],
                   GROUP_SIZE, data, sizeof data);
        for (uint32_t i = 0; i < MAX_CHUNKS; i++) {
            const size_t first = i - i % per_iteration, last = size_min(first + per_iteration, chunks) - 1;
            assert_int_equal(data[2 + i], i < chunks ? first + last - i : i);
        }
    }
}

TEST(test_global_atomics_count_across_work_groups)
{
    enum { GROUPS = 10001, GROUP_SIZE = 25, ITEMS = GROUPS * GROUP_SIZE };
    struct {
        uint32_t uint_count;
        float float_count;
        uint16_t halves[2];
    } counts = {};
    run_kernel(&(slm_kernel_params){.source = source, .name = "increment_global_counters", .options = "-w"}, GROUPS,
               GROUP_SIZE, &counts, sizeof counts);
    assert_int_equal(counts.uint_count, ITEMS);
    assert_int_equal((uint32_t)counts.float_count, ITEMS);
    assert_int_equal(counts.halves[0], (uint16_t)ITEMS);
    assert_int_equal(counts.halves[1], (uint16_t)(3 * ITEMS));
}

int main(void)
{
    source = read_file("tests/kernels/rules.cl", nullptr);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        register_test(
            (struct CMUnitTest){rules[i].kernel, test_rule_kernel_output, .initial_state = (void *)&rules[i]});
    return run_registered_tests(open_context, close_context);
}
