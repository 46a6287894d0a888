// Tests transposes, patterns, gathers and scatters against gold, on random shapes, natively and with both strategies.
// SLM_TEST_SEED sets the seed, and SLM_TEST_SHAPES the number of shapes. SLM_TEST_BYTES limits the array size, for
// Oclgrind.
#include "plan/kernel_config.h"
#include "runtime/context.h"
#include "support.h"
#include "verify/move_cases.h"

static verify_env env;
static bool is_native;

// Native moves need no build, so they run on more shapes.
static size_t get_shape_count(size_t device_count)
{
    return get_env_size("SLM_TEST_SHAPES", is_native ? 72 : device_count / get_sample_interval());
}

static size_t generate_elem_bytes(void)
{
    static const size_t sizes[] = {1, 1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 12, 16, 40, 100, 200};
    return sizes[generate_in_range(0, COUNT_OF(sizes) - 1)];
}

// `index` cycles through the strategies and tuning configs, so that every combination occurs.
static verify_call generate_call(size_t index)
{
    context->tuning_config = index % SLM_TUNING_CONFIG_COUNT;
    const size_t granule = generate_in_range(0, 3) ? 8 : 1;
    if (is_native)
        use_native_moves(generate_in_range(0, 1));
    return (verify_call){is_native ? SLM_STRATEGY_AUTO : 1 + index % 2, generate_in_range(0, 1) && !is_native,
                         granule * generate_in_range(0, 9), granule * generate_in_range(0, 9)};
}

static size_t generate_max_bytes(void)
{
    return get_env_size("SLM_TEST_BYTES", generate_in_range(0, 5) ? MIB(1) : MIB(12));
}

static size_t generate_padding_bytes(size_t row_bytes)
{
    const size_t gaps[] = {
        0, 0, 0, 0, generate_in_range(1, 40), 8 * generate_in_range(1, 9), size_round_up(row_bytes, 2048) - row_bytes};
    return gaps[generate_in_range(0, COUNT_OF(gaps) - (row_bytes < 128 ? 2 : 1))];
}

static gold_matrices generate_matrices(void)
{
    gold_matrices m = {.elem_bytes = generate_elem_bytes()};
    const size_t elems = generate_max_bytes() / m.elem_bytes + 1;
    const size_t a = size_min(generate_in_range(1, (size_t)4 << 2 * generate_in_range(0, 4)), elems);
    const size_t b = size_min(generate_in_range(1, (size_t)4 << 3 * generate_in_range(0, 5)), elems / a);
    m.rows = generate_in_range(0, 1) ? a : b;
    m.cols = a + b - m.rows;
    m.batch = generate_in_range(0, 2) ? generate_in_range(1, elems / (a * b)) : 1;
    m.src_gap_bytes = generate_padding_bytes(m.cols * m.elem_bytes);
    m.dst_gap_bytes = generate_padding_bytes(m.rows * m.elem_bytes);
    return m;
}

TEST(test_transposes_match_gold)
{
    for (size_t i = 0; i < get_shape_count(60); i++) {
        const gold_matrices m = generate_matrices();
        for (size_t call = 0; call < 3; call++)
            if (verify_transpose(&env, &m, generate_call(i)) != VERIFY_PASSED)
                fail_msg("shape %zu: %zu bytes, %zux%zux%zu, gaps %zu and %zu", i, m.elem_bytes, m.batch, m.rows,
                         m.cols, m.src_gap_bytes, m.dst_gap_bytes);
    }
}

static slm_pattern generate_pattern(size_t length, size_t *offsets)
{
    if (generate_in_range(0, 1))
        return (slm_pattern){.wrap = generate_in_range(0, 5) ? 0 : generate_in_range(1, 9)};
    const size_t max_offset = generate_in_range(0, 3) ? 2 * length : 1000;
    for (size_t j = 0; j < length; j++)
        offsets[j] = generate_in_range(0, max_offset);
    return (slm_pattern){offsets, generate_in_range(0, 3) ? generate_in_range(0, 2 * length) : generate_in_range(1, 3),
                         generate_in_range(0, 5) ? 0 : generate_in_range(1, 9)};
}

TEST(test_patterns_match_gold)
{
    enum { MAX_LENGTH = 3000 };
    for (size_t i = 0; i < get_env_size("SLM_TEST_SHAPES", 28 / get_sample_interval()); i++) {
        static size_t src_offsets[MAX_LENGTH], dst_offsets[MAX_LENGTH];
        const bool literal = i % 8 >= 6;
        slm_pattern_params params = {.elem_bytes =
                                         literal ? (size_t)1 << generate_in_range(0, 3) : generate_elem_bytes(),
                                     .length = generate_in_range(1, !generate_in_range(0, 7)  ? MAX_LENGTH
                                                                    : generate_in_range(0, 7) ? 6 + 20 * literal
                                                                                              : 300),
                                     .literal = literal};
        params.src = generate_pattern(params.length, src_offsets);
        params.dst = generate_pattern(params.length, dst_offsets);
        params.count = generate_in_range(1, generate_max_bytes() / params.length / params.elem_bytes + 1);
        // Oclgrind would report the benign races of overlapping destination elements, so the destination is contiguous.
        if (getenv("SLM_TEST_BYTES"))
            params.dst = (slm_pattern){};
        verify_call call = generate_call(i);
        if (literal) {
            call.src_shift *= params.elem_bytes;
            call.dst_shift *= params.elem_bytes;
        }
        if (verify_pattern(&env, params, call) != VERIFY_PASSED)
            fail_msg("pattern %zu: %zu bytes, length %zu, count %zu", i, params.elem_bytes, params.length,
                     params.count);
    }
}

TEST(test_gathers_and_scatters_match_gold)
{
    for (size_t i = 0; i < get_shape_count(20); i++) {
        const slm_indexed_params params = {generate_in_range(0, 1),      generate_elem_bytes(),
                                           4 * generate_in_range(1, 2),  generate_in_range(0, 1),
                                           .signed_indices = i % 3 == 1, .negative_from_end = i % 3 == 2};
        for (size_t call = 0; call < 4; call++) {
            const size_t max_count = generate_max_bytes() / params.elem_bytes + 1;
            verify_indices indices = {params, generate_in_range(1, max_count),
                                      generate_in_range(1, call % 2 ? max_count : 100), true, generate_in_range(0, 1)};
            if (generate_in_range(0, 1) && indices.table_count < 1000003) {
                indices.has_duplicates = false;
                indices.count = generate_in_range(1, indices.table_count);
            }
            if (verify_indexed_move(&env, &indices, generate_call(i)) == VERIFY_FAILED)
                fail_msg("move %zu: %zu bytes, %zu indices into %zu", i, params.elem_bytes, indices.count,
                         indices.table_count);
        }
    }
}

// The loop cycles through the types, operations and strategies: 72 shapes cover each combination once.
TEST(test_scatter_reductions_match_gold)
{
    for (size_t i = 0; i < get_shape_count(12); i++) {
        const size_t type_cycle = i / 12, seeded_index = i + get_env_size("SLM_TEST_SEED", 0);
        const slm_type type = SLM_CHAR + i % 12;
        const slm_indexed_params params = {.direction = SLM_SCATTER,
                                           .elem_bytes = slm_type_bytes(type) *
                                                         generate_in_range(1, (size_t)1 << 2 * generate_in_range(0, 3)),
                                           .index_bytes = 4 * generate_in_range(1, 2),
                                           .masked = generate_in_range(0, 1),
                                           .op = SLM_SCATTER_ADD + (seeded_index + type_cycle) % 3,
                                           .type = type,
                                           .signed_indices = generate_in_range(0, 1),
                                           .negative_from_end = generate_in_range(0, 1)};
        const size_t max_count = get_env_size("SLM_TEST_BYTES", KIB(512)) / params.elem_bytes + 1;
        for (size_t call = 0; call < 4; call++) {
            const verify_indices indices = {params, generate_in_range(1, max_count),
                                            generate_in_range(1, call % 2 ? max_count : 30), true,
                                            generate_in_range(0, 1)};
            if (verify_indexed_move(&env, &indices, generate_call(seeded_index + type_cycle / 3)) == VERIFY_FAILED)
                fail_msg("move %zu: op %d on %zu bytes of %s, %zu indices into %zu", i, params.op, params.elem_bytes,
                         slm_type_name(type), indices.count, indices.table_count);
        }
    }
}

static int setup_group(void **state)
{
    open_context(state);
    env = (verify_env){.context = context, .random = *test_random, .details = stderr};
    test_random = &env.random;
    return 0;
}

static int enable_native_moves(void **state)
{
    is_native = true;
    return 0;
}

static int disable_native_moves(void **state)
{
    is_native = false;
    return use_device(state);
}

int main(void)
{
    const struct CMUnitTest native_tests[] = {
        {"test_native_transposes_match_gold", test_transposes_match_gold, enable_native_moves, disable_native_moves},
        {"test_native_gathers_and_scatters_match_gold", test_gathers_and_scatters_match_gold, enable_native_moves,
         disable_native_moves},
        {"test_native_scatter_reductions_match_gold", test_scatter_reductions_match_gold, enable_native_moves,
         disable_native_moves},
    };
    REGISTER_TESTS(native_tests);
    return run_registered_tests(setup_group, close_context);
}
