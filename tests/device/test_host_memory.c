// Tests which host memory a plan may write. test_strict.c reruns these tests on a driver that copies host memory.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plan/plan.h"
#include "runtime/host_cpu.h"
#include "support.h"

// Each plan writes the even elements of `words`, while another thread updates the odd elements.
enum { PAIRS = 1 << 16, RUNS = 20 };
static _Atomic uint32_t words[2 * PAIRS];
static uint32_t values[2 * PAIRS], indices[2 * PAIRS];
static uint8_t mask[2 * PAIRS];
static atomic_bool stop;

static void *update_odd_words(void *lost_update_count)
{
    for (uint32_t iteration = 0; !stop; iteration++)
        for (size_t i = 1; i < COUNT_OF(words); i += 2 * (size_t)509)
            *(size_t *)lost_update_count += atomic_exchange(&words[i], iteration + 1) != iteration;
    return nullptr;
}

static void assert_odd_words_preserved(slm_plan *plan, slm_indexed *indexed, slm_indexed_memory memory,
                                       slm_status expected)
{
    memset(words, 0, sizeof words);
    size_t lost_update_count = 0;
    pthread_t thread;
    stop = false;
    pthread_create(&thread, nullptr, update_odd_words, &lost_update_count);
    slm_status status = expected;
    for (int run = 0; run < RUNS && status == expected; run++)
        status = plan ? slm_plan_run(plan, words, sizeof words, values, PAIRS * sizeof *values)
                      : slm_indexed_run(indexed, &memory, nullptr);
    stop = true;
    pthread_join(thread, nullptr);
    assert_status(status, expected, "");
    assert_int_equal(lost_update_count, 0);
    for (size_t i = 0; i < PAIRS; i++)
        assert_int_equal(words[2 * i], values[i]);
    slm_plan_destroy(plan);
    slm_indexed_destroy(indexed);
}

TEST(test_transpose_preserves_row_padding)
{
    assert_odd_words_preserved(CREATE_PLAN(transpose, &(slm_transpose_params){4, 1, 1, PAIRS, .dst_pitch_bytes = 8}),
                               nullptr, (slm_indexed_memory){}, SLM_OK);
}

TEST(test_copy_preserves_padding)
{
    const slm_copy_params params = {4, 2, (size_t[]){PAIRS / 256, 256}, .dst_strides_bytes = (ptrdiff_t[]){2048, 8}};
    assert_odd_words_preserved(CREATE_PLAN(copy, &params), nullptr, (slm_indexed_memory){}, SLM_OK);
}

TEST(test_pattern_preserves_unaddressed_elements)
{
    assert_odd_words_preserved(CREATE_PLAN(pattern, &(slm_pattern_params){4, 2, .dst = {(size_t[]){0, 2}, 4}}), nullptr,
                               (slm_indexed_memory){}, SLM_OK);
}

TEST(test_scatter_preserves_unindexed_rows)
{
    for (uint32_t i = 0; i < PAIRS; i++)
        indices[i] = 2 * i;
    slm_indexed *scatter = CREATE_INDEXED(&(slm_indexed_params){SLM_SCATTER, 4});
    assert_odd_words_preserved(nullptr, scatter,
                               (slm_indexed_memory){words, values, indices, nullptr, PAIRS, COUNT_OF(words)}, SLM_OK);
}

// SLM_SCATTER_MAX is idempotent, so repeated runs produce the same result.
TEST(test_scatter_reduction_preserves_unindexed_rows)
{
    static uint32_t repeated_indices[8 * PAIRS], repeated_values[8 * PAIRS];
    for (uint32_t i = 0; i < COUNT_OF(repeated_indices); i++) {
        repeated_indices[i] = 2 * (i % PAIRS);
        repeated_values[i] = values[i % PAIRS];
    }
    const slm_indexed_params params = {SLM_SCATTER, .op = SLM_SCATTER_MAX, .type = SLM_UINT};
    // With many indices for each row, the CPU kernel reduces into per-core replicas of the table and merges them.
    for (size_t count = PAIRS; count <= COUNT_OF(repeated_indices); count *= 8) {
        slm_indexed *scatter = CREATE_INDEXED(&params);
        assert_odd_words_preserved(
            nullptr, scatter,
            (slm_indexed_memory){words, repeated_values, repeated_indices, nullptr, count, COUNT_OF(words)}, SLM_OK);
    }
}

enum { INCREMENT_COUNT = 200, THREAD_COUNT = 2 };
static alignas(uint32_t) unsigned char unaligned_table[1 + (1 << 16)];
static slm_indexed *shared_scatter;

static void *increment_row(void *index)
{
    const slm_indexed_memory memory = {unaligned_table + 1,       &(uint32_t){1}, index, nullptr, 1,
                                       sizeof unaligned_table / 4};
    for (int i = 0; i < INCREMENT_COUNT; i++)
        if (slm_indexed_run(shared_scatter, &memory, nullptr) != SLM_OK)
            break;
    return nullptr;
}

TEST(test_threads_add_to_different_rows_of_an_unaligned_table)
{
    const slm_indexed_params params = {SLM_SCATTER, .op = SLM_SCATTER_ADD, .type = SLM_UINT};
    assert_ok(slm_indexed_create(context, &params, &shared_scatter));
    pthread_t threads[THREAD_COUNT];
    uint32_t row_indices[THREAD_COUNT] = {0, 1};
    for (size_t i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, increment_row, &row_indices[i]), 0);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], nullptr);
    assert_memory_equal(unaligned_table + 1, ((uint32_t[]){INCREMENT_COUNT, INCREMENT_COUNT, 0}), 3 * sizeof(uint32_t));
    slm_indexed_destroy(shared_scatter);
}

TEST(test_gather_preserves_skipped_rows)
{
    for (uint32_t i = 0; i < COUNT_OF(indices); i++) {
        indices[i] = i % 2 ? PAIRS : i / 2;
        mask[i] = i % 2 == 0;
    }
    for (int masked = 0; masked < 2; masked++) {
        slm_indexed *gather = CREATE_INDEXED(&(slm_indexed_params){SLM_GATHER, 4, .masked = masked});
        assert_odd_words_preserved(
            nullptr, gather,
            (slm_indexed_memory){words, values, indices, masked ? mask : nullptr, COUNT_OF(words), PAIRS},
            masked ? SLM_OK : SLM_ERR_INDEX);
    }
}

TEST(test_inputs_may_be_read_only)
{
    uint32_t *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), actual[4];
    memcpy(page, (uint32_t[]){10, 11, 12, 13, 3, 0, 2, 1}, 8 * sizeof *page);
    assert_int_equal(mprotect(page, 4096, PROT_READ), 0);
    slm_plan *plan = CREATE_PLAN(transpose, &(slm_transpose_params){4, 1, 2, 2});
    assert_ok(slm_plan_run(plan, actual, sizeof actual, page, sizeof actual));
    assert_memory_equal(actual, ((uint32_t[]){10, 12, 11, 13}), sizeof actual);
    slm_indexed *gather = CREATE_INDEXED(&(slm_indexed_params){SLM_GATHER, 4});
    assert_ok(slm_indexed_run(gather, &(slm_indexed_memory){actual, page, page + 4, nullptr, 4, 4}, nullptr));
    assert_memory_equal(actual, ((uint32_t[]){13, 10, 12, 11}), sizeof actual);
    slm_plan_destroy(plan);
    slm_indexed_destroy(gather);
    munmap(page, 4096);
}

static bool is_fork_error(slm_status status)
{
    return status == SLM_ERR_DRIVER && strstr(slm_last_error(), "forked");
}

// Returns whether `plan` transposes `values` as a 2 x 2 matrix.
static bool transposes_values(slm_plan *plan)
{
    const uint32_t expected[] = {values[0], values[2], values[1], values[3]};
    uint32_t actual[4];
    return slm_plan_run(plan, actual, sizeof actual, values, sizeof actual) == SLM_OK &&
           memcmp(actual, expected, sizeof expected) == 0;
}

TEST(test_only_native_moves_run_after_fork)
{
    slm_buffer *buffer = nullptr;
    uint32_t actual[4];
    slm_plan *plan = CREATE_PLAN(transpose, &(slm_transpose_params){4, 1, 2, 2});
    assert_ok(slm_buffer_create(context, SLM_UINT, 4, nullptr, &buffer));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        slm_context *new_context = nullptr;
        slm_plan *new_plan = nullptr;
        const bool all_rejected =
            is_fork_error(slm_plan_enqueue(plan, nullptr, nullptr, nullptr)) &&
            is_fork_error(slm_buffer_read(buffer, SLM_UINT, actual, 4, nullptr)) &&
            is_fork_error(slm_plan_transpose(
                context, &(slm_transpose_params){4, 1, 2, 3, .strategy = SLM_STRATEGY_TILES}, &new_plan)) &&
            is_fork_error(slm_wait(context, nullptr, 0)) && is_fork_error(slm_context_create(nullptr, &new_context));
        const bool all_run = transposes_values(plan) &&
                             slm_plan_transpose(context, &(slm_transpose_params){4, 1, 2, 2}, &new_plan) == SLM_OK &&
                             transposes_values(new_plan);
        slm_plan_destroy(new_plan);
        slm_plan_destroy(plan);
        slm_buffer_destroy(buffer);
        slm_context_destroy(context);
        _exit(!all_rejected || !all_run);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_ok(slm_plan_run(plan, actual, sizeof actual, values, sizeof actual));
    slm_buffer_destroy(buffer);
    slm_plan_destroy(plan);
}

TEST(test_kernel_is_built_on_first_use)
{
    use_native_moves(0);
    slm_plan *plan = CREATE_PLAN(transpose, &(slm_transpose_params){4, 1, 2, 2});
    assert_true(transposes_values(plan));
    assert_null(plan->kernel);
    use_device(state);
    assert_true(transposes_values(plan));
    assert_non_null(plan->kernel);
    slm_plan_destroy(plan);
}

TEST(test_thread_limit_is_validated)
{
    slm_host_cpu cpu;
    setenv("SLM_THREADS", "1", true);
    assert_ok(slm_query_host_cpu(&cpu));
    assert_int_equal(cpu.thread_count, 1);
    setenv("SLM_THREADS", "two", true);
    assert_status(slm_query_host_cpu(&cpu), SLM_ERR_ARGUMENT, "SLM_THREADS is 'two'");
    unsetenv("SLM_THREADS");
}

int main(void)
{
    for (uint32_t i = 0; i < COUNT_OF(values); i++)
        values[i] = 7 * i + 1;
    return run_registered_tests(open_context, close_context);
}
