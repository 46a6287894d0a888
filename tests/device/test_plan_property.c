// Tests reshuffle plans against gold on random shapes, masks, counts and alignments. SLM_TEST_SEED sets the seed, and
// SLM_TEST_SHAPES the number of shapes.
#include <inttypes.h>
#include <sys/mman.h>

#include "plan/kernel_config.h"
#include "runtime/context.h"
#include "support.h"
#include "verify/plan_cases.h"

enum { PAGE_BYTES = 4096, RUNS_PER_SHAPE = 8 };

// Returns a value from 1 to `maximum`, with an approximately log-uniform distribution.
static size_t generate_log_uniform(gold_random *random, size_t maximum)
{
    return gold_generate_in_range(
        random, 1, size_min(maximum, (size_t)2 << gold_generate_in_range(random, 0, 63 - __builtin_clzll(maximum))));
}

static gold_shape generate_shape(gold_random *random, size_t index)
{
    gold_shape shape = {.scatter = gold_generate_bits(random) % 2, .elem_bytes = (size_t)1 << index % 4};
    shape.lanes = index % 3 ? gold_generate_in_range(random, 1, 64) : generate_log_uniform(random, 16);
    shape.stride = index % 5 == 4 ? gold_generate_in_range(random, 200, 40000)
                                  : generate_log_uniform(random, index % 5 == 3 ? 300 : 16);
    shape.skip_lanes = gold_generate_bits(random) % 2 ? gold_generate_bits(random) : 0;
    shape.fill = gold_generate_bits(random);
    return shape;
}

// The source ends at a guard page, so an out-of-bounds read crashes.
static void run_with_guard_page(const gold_shape *shape, slm_strategy strategy, size_t chunks, gold_random *random)
{
    const size_t bytes = chunks * gold_get_chunk_bytes(shape), mapped = size_round_up(bytes, PAGE_BYTES);
    char *pages = mmap(nullptr, mapped + PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *src = pages + mapped - bytes, *dst = malloc(bytes), *gold = malloc(bytes);
    gold_fill_random(random, src, bytes);
    assert_int_equal(mprotect(pages, mapped, PROT_READ) || mprotect(pages + mapped, PAGE_BYTES, PROT_NONE), 0);
    slm_reshuffle_params params = verify_make_reshuffle_params(shape);
    params.strategy = strategy;
    slm_plan *plan = CREATE_PLAN(reshuffle, &params);
    assert_int_equal(slm_plan_strategy(plan), slm_resolve_strategy(&context->traits, strategy));
    assert_ok(slm_plan_run(plan, dst, bytes, src, bytes));
    gold_reshuffle(shape, gold, src, chunks);
    assert_int_equal(memcmp(dst, gold, bytes), 0);
    slm_plan_destroy(plan);
    munmap(pages, mapped + PAGE_BYTES);
    free(dst);
    free(gold);
}

static void test_strategy_matches_gold(void **state)
{
    const slm_strategy strategy = *(slm_strategy *)*state;
    verify_env env = {
        .context = context, .random = get_env_size("SLM_TEST_SEED", 2027) * 2 + strategy, .details = stderr};
    for (size_t index = 0; index < get_env_size("SLM_TEST_SHAPES", is_thorough() ? 30 : 6); index++) {
        if (strategy == SLM_STRATEGY_AUTO)
            use_native_moves(index / 4);
        const gold_shape shape = generate_shape(&env.random, index);
        context->tuning_config = index / 4 % SLM_TUNING_CONFIG_COUNT;
        const size_t chunk_bytes = gold_get_chunk_bytes(&shape);
        fprintf(stderr, "%s %zu bytes %zux%zu skip %" PRIx64 "\n", shape.scatter ? "scatter" : "gather",
                shape.elem_bytes, shape.lanes, shape.stride, shape.skip_lanes);
        for (size_t i = 0; i < RUNS_PER_SHAPE; i++) {
            const size_t granule = i % 4 == 0 ? 1 : shape.elem_bytes;
            test_buffers buffers = {
                .type = &scalar_types[2 * __builtin_ctzll(shape.elem_bytes) + 1],
                .shape = shape,
                // The last iteration exceeds the threshold for non-temporal stores.
                .chunks = i == RUNS_PER_SHAPE - 1
                              ? MIB(9) / chunk_bytes + 1
                              : generate_log_uniform(&env.random, KIB(500) / chunk_bytes + 2) - (i == 0),
                .in_start = granule * gold_generate_in_range(&env.random, 1, 64),
                .out_start = granule * gold_generate_in_range(&env.random, 64, 128),
            };
            const bool on_buffers = gold_generate_bits(&env.random) % 2 && strategy != SLM_STRATEGY_AUTO;
            if (verify_plan(&env, &buffers, strategy, on_buffers) != VERIFY_PASSED)
                fail_msg("%zu chunks, offsets %zu and %zu", buffers.chunks, buffers.in_start, buffers.out_start);
        }
        run_with_guard_page(&shape, strategy, generate_log_uniform(&env.random, KIB(200) / chunk_bytes + 1),
                            &env.random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"test_registers_match_gold", test_strategy_matches_gold,
         .initial_state = &(slm_strategy){SLM_STRATEGY_REGISTERS}},
        {"test_tiles_match_gold", test_strategy_matches_gold, .initial_state = &(slm_strategy){SLM_STRATEGY_TILES}},
        {"test_native_moves_match_gold", test_strategy_matches_gold, nullptr, use_device,
         &(slm_strategy){SLM_STRATEGY_AUTO}},
    };
    REGISTER_TESTS(tests);
    return run_registered_tests(open_context, close_context);
}
