// Tests eight threads that share one context, and memory usage over many plans. `make test-sanitizers` also runs these
// tests under ThreadSanitizer.
#include <malloc.h>
#include <pthread.h>

#include "runtime/context.h"
#include "support.h"

static slm_plan *shared_plan;
static slm_indexed *shared_gather;
static slm_kernel *shared_kernel;

static bool verify_plans(char thread_tag)
{
    const char src[] = {thread_tag, 'b', 'c', 'd', 'e', 'f'};
    char dst[6] = "", gathered[2] = "";
    slm_plan *plan = nullptr;
    const bool is_correct =
        slm_plan_run(shared_plan, dst, 6, src, 6) == SLM_OK &&
        !memcmp(dst, (char[]){thread_tag, 'd', 'b', 'e', 'c', 'f'}, 6) &&
        slm_plan_reshuffle(context, &(slm_reshuffle_params){thread_tag % 2, 1, 2, 3}, &plan) == SLM_OK &&
        slm_plan_run(plan, dst, 6, src, 6) == SLM_OK && dst[1] == (thread_tag % 2 ? 'c' : 'd') &&
        slm_indexed_run(shared_gather, &(slm_indexed_memory){gathered, src, (uint32_t[]){5, 0}, nullptr, 2, 6},
                        nullptr) == SLM_OK &&
        gathered[1] == thread_tag;
    slm_plan_destroy(plan);
    return is_correct;
}

static bool verify_launch(char thread_tag)
{
    slm_buffer *buffer = nullptr;
    int32_t actual = 0;
    char message[16];
    snprintf(message, sizeof message, "lanes is %d;", thread_tag);
    const bool is_correct =
        slm_buffer_create(context, SLM_INT, 1, nullptr, &buffer) == SLM_OK &&
        slm_kernel_launch(
            shared_kernel,
            &(slm_launch_params){{1}, {1}, (slm_arg[]){slm_arg_array(buffer), slm_arg_int(thread_tag)}, 2}) == SLM_OK &&
        slm_buffer_read(buffer, SLM_INT, &actual, 1, nullptr) == SLM_OK && actual == thread_tag &&
        slm_plan_reshuffle(context, &(slm_reshuffle_params){0, 1, thread_tag, 1}, &(slm_plan *){}) ==
            SLM_ERR_ARGUMENT &&
        strstr(slm_last_error(), message);
    slm_buffer_destroy(buffer);
    return is_correct;
}

static void *run_worker(void *thread_tag)
{
    for (int i = 0; i < 40; i++)
        if (!verify_plans(*(char *)thread_tag) || !verify_launch(*(char *)thread_tag))
            return nullptr;
    return thread_tag;
}

TEST(test_threads_share_context_plans_and_kernel, open_context, close_context)
{
    for (int iteration = 0; iteration < 2; iteration++) {
        // The second iteration uses staging buffers and checked mode.
        context->device.shares_host_memory = iteration == 0;
        context->traits = slm_get_device_traits(&context->device);
        const slm_kernel_params kernel = {.source = "kernel void k(global int *out, int x) { *out = x; }",
                                          .checked = iteration};
        assert_ok(slm_kernel_create(context, &kernel, &shared_kernel));
        assert_ok(slm_plan_reshuffle(context, &(slm_reshuffle_params){SLM_GATHER, 1, 2, 3}, &shared_plan));
        assert_ok(slm_indexed_create(context, &(slm_indexed_params){SLM_GATHER, 1}, &shared_gather));
        pthread_t threads[8];
        static char names[] = "ABCDEFGH";
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            assert_int_equal(pthread_create(&threads[i], nullptr, run_worker, &names[i]), 0);
        size_t success_count = 0;
        for (size_t i = 0; i < COUNT_OF(threads); i++) {
            void *result = nullptr;
            pthread_join(threads[i], &result);
            success_count += result != nullptr;
        }
        assert_int_equal(success_count, COUNT_OF(threads));
        slm_kernel_destroy(shared_kernel);
        slm_plan_destroy(shared_plan);
        slm_indexed_destroy(shared_gather);
    }
}

TEST(test_repeated_plans_do_not_leak, open_context, close_context)
{
    skip_if(SANITIZED, "the sanitizers replace the allocator");
    size_t baseline_bytes = 0;
    for (size_t i = 0; i < 10000 / get_sample_interval(); i++) {
        static char dst[6 * 99], src[sizeof dst];
        slm_plan *plan = CREATE_PLAN(reshuffle, &(slm_reshuffle_params){i % 2, 1, 2, 3, 1 + i});
        assert_ok(slm_plan_run(plan, dst, sizeof dst, src, 6 * (1 + i % 99)));
        slm_plan_destroy(plan);
        baseline_bytes = i == 500 ? mallinfo2().uordblks + mallinfo2().hblkhd : baseline_bytes;
    }
    assert_in_range(mallinfo2().uordblks + mallinfo2().hblkhd, 1, baseline_bytes + KIB(64));
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
