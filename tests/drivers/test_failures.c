// Injects a failure into each OpenCL call and allocation of libslm, one at a time. libslm must return either an error
// status with a message or the correct result, and must leak nothing.
#include "failing_calls.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "support.h"

#define STEP(call) (status = status == SLM_OK ? (call) : status)

typedef struct {
    slm_status (*run)(void);
    bool checked, staged;
    size_t size; // the width and height of run_rotation()'s matrix, in bytes
} scenario;

static const scenario *test_case;

static slm_status check_output(slm_status status, const char *actual, const char *expected)
{
    if (status == SLM_OK)
        assert_string_equal(actual, expected);
    return status;
}

static slm_status run_context_creation(void)
{
    slm_context *new_context = nullptr, *adopted = nullptr;
    slm_kernel *kernel = nullptr, *invalid_kernel = nullptr;
    slm_status status = slm_context_create(nullptr, &new_context);
    STEP(slm_context_create(&(slm_context_params){.queue = slm_context_queue(new_context)}, &adopted));
    STEP(slm_kernel_create(adopted, &(slm_kernel_params){.source = "struct s { int n; }; kernel void k(struct s v) {}"},
                           &kernel));
    if (status == SLM_OK && (status = slm_kernel_create(adopted, &(slm_kernel_params){.source = "#error"},
                                                        &invalid_kernel)) == SLM_ERR_BUILD)
        status = SLM_OK;
    slm_kernel_destroy(kernel);
    slm_context_destroy(adopted);
    slm_context_destroy(new_context);
    return status;
}

static slm_status run_kernel_on_copied_buffer(void)
{
    const char source[] = "#include <slm/device.h>\n kernel void k(global char *text) { slm_init(slm, 3);"
                          "slm_scalar_store(char, slm, slm_item(), text[slm_item()]); slm_barrier(slm);"
                          "text[slm_item()] = slm_scalar_load(char, slm, 2 - slm_item()); }";
    slm_buffer *a = nullptr, *b = nullptr;
    slm_kernel *kernel = nullptr;
    cl_event event = nullptr;
    char text[4] = "";
    double seconds = 0;
    slm_status status = slm_buffer_create(context, SLM_CHAR, 3, nullptr, &a);
    STEP(slm_buffer_create(context, SLM_CHAR, 3, "xyz", &b));
    STEP(slm_buffer_write(a, SLM_CHAR, "abc", 3, nullptr));
    STEP(slm_buffer_copy(b, a, nullptr));
    STEP(slm_kernel_create(context, &(slm_kernel_params){.source = source}, &kernel));
    STEP(slm_kernel_launch(kernel, &(slm_launch_params){{1}, {3}, (slm_arg[]){slm_arg_array(b)}, 1, .event = &event}));
    STEP(slm_event_seconds(event, &seconds));
    STEP(slm_buffer_read(b, SLM_CHAR, text, 3, nullptr));
    STEP(slm_wait(context, nullptr, 0));
    if (event)
        clReleaseEvent(event);
    slm_kernel_destroy(kernel);
    slm_buffer_destroy(a);
    slm_buffer_destroy(b);
    return check_output(status, text, "cba");
}

static slm_status run_tuned_reshuffle(void)
{
    slm_plan *plan = nullptr;
    slm_buffer *dst = nullptr, *src = nullptr;
    cl_event event = nullptr;
    char text[7] = "";
    slm_status status = slm_plan_reshuffle(context, &(slm_reshuffle_params){SLM_GATHER, 1, 2, 3, .tune = true}, &plan);
    STEP(slm_buffer_create(context, SLM_CHAR, 6, nullptr, &dst));
    STEP(slm_buffer_create(context, SLM_CHAR, 6, "abcdef", &src));
    STEP(slm_plan_enqueue(plan, slm_buffer_cl(dst), slm_buffer_cl(src), nullptr));
    STEP(slm_plan_enqueue(plan, nullptr, nullptr, &(slm_enqueue_params){.exact_count = true, .event = &event}));
    STEP(slm_buffer_read(dst, SLM_CHAR, text, 6, nullptr));
    if (event)
        clReleaseEvent(event);
    slm_buffer_destroy(dst);
    slm_buffer_destroy(src);
    slm_plan_destroy(plan);
    return check_output(status, text, "adbecf");
}

// With staging buffers, this transpose is split into segments.
static slm_status run_transpose(void)
{
    static char dst[100 * 100 + 1], src[100 * 100] = {[1] = 'a', [101] = 'b'};
    slm_plan *plan = nullptr;
    memset(dst, 0, sizeof dst);
    slm_status status = slm_plan_transpose(context, &(slm_transpose_params){1, 1, 100, 100}, &plan);
    STEP(slm_plan_run(plan, dst, sizeof dst, src, sizeof src));
    slm_plan_destroy(plan);
    return check_output(status, dst + 100, "ab");
}

// Rotates a square of `size` x `size` bytes by 90 degrees, into padded rows.
static slm_status run_rotation(void)
{
    const size_t size = test_case->size;
    enum { PITCH = 104 };
    static char dst[100 * PITCH], src[100 * 100];
    memset(dst, '.', sizeof dst);
    memset(src, 'x', sizeof src);
    src[size] = 'a';
    src[0] = 'b';
    const slm_copy_params params = {1, 2, (size_t[]){size, size}, (ptrdiff_t[]){1, -(ptrdiff_t)size},
                                    (ptrdiff_t[]){PITCH, 1}};
    slm_plan *plan = nullptr;
    slm_status status = slm_plan_copy(context, &params, &plan);
    STEP(slm_plan_run(plan, dst, sizeof dst, src, sizeof src));
    slm_plan_destroy(plan);
    dst[size + 2] = '\0';
    return check_output(status, dst + size - 3, "xab..");
}

static slm_status run_long_pattern(void)
{
    static const size_t offsets[1500] = {7};
    slm_plan *plan = nullptr;
    const slm_status status =
        slm_plan_pattern(context, &(slm_pattern_params){1, COUNT_OF(offsets), .dst = {offsets, 2000}}, &plan);
    slm_plan_destroy(plan);
    return status;
}

static slm_status run_two_pass_pattern(void)
{
    slm_plan *plan = nullptr;
    char text[] = ".........";
    slm_status status = slm_plan_pattern(context, &(slm_pattern_params){3, 1, .dst = {(size_t[]){1}, 0}}, &plan);
    STEP(slm_plan_run(plan, text, 9, "abcabc", 6));
    slm_plan_destroy(plan);
    return check_output(status, text, "...abc...");
}

static slm_status run_out_of_range_scatter(void)
{
    slm_indexed *indexed = nullptr;
    char text[] = "....";
    size_t position = 0;
    slm_status status = slm_indexed_create(context, &(slm_indexed_params){SLM_SCATTER, 1, .masked = true}, &indexed);
    STEP(slm_indexed_run(indexed, &(slm_indexed_memory){text, "abc", (uint32_t[]){2, 9, 0}, (uint8_t[]){1, 1, 1}, 3, 4},
                         &position));
    slm_indexed_destroy(indexed);
    return check_output(status == SLM_ERR_INDEX && position == 1 ? SLM_OK : status, text, "c.a.");
}

// The rows have gaps, so the tiles strategy claims them first.
static slm_status run_strided_scatter(void)
{
    slm_indexed *indexed = nullptr;
    char text[] = "......";
    const slm_indexed_layout layout = {2, (size_t[]){3, 2}, 3, (ptrdiff_t[]){0, 2}, nullptr, (ptrdiff_t[]){1, 0}};
    slm_status status =
        slm_indexed_create(context, &(slm_indexed_params){SLM_SCATTER, 1, 1, .strategy = SLM_STRATEGY_TILES}, &indexed);
    STEP(slm_indexed_run_strided(
        indexed, &layout, &(slm_indexed_memory){text, "abcdef", (uint8_t[]){1, 0, 1}, .table_count = 2}, nullptr));
    slm_indexed_destroy(indexed);
    return check_output(status, text, "c.de.f");
}

// Both operands are misaligned, so they are copied to aligned memory.
static slm_status run_misaligned_scatter_add(void)
{
    slm_indexed *indexed = nullptr;
    alignas(2) char text[] = ".aabb";
    alignas(2) const char terms[] = {0, 1, 1, 2, 2};
    slm_status status = slm_indexed_create(
        context, &(slm_indexed_params){SLM_SCATTER, .op = SLM_SCATTER_ADD, .type = SLM_SHORT}, &indexed);
    STEP(slm_indexed_run(indexed, &(slm_indexed_memory){text + 1, terms + 1, (uint32_t[]){1, 1}, nullptr, 2, 2},
                         nullptr));
    slm_indexed_destroy(indexed);
    return check_output(status, text, ".aaee");
}

// Releases the resources that a context caches between calls, so that they are not counted as leaks.
static void release_cached_resources(void)
{
    clFinish(context->queue);
    slm_shadow_release(&context->shadow);
    slm_staging_release(&context->staging);
}

static void test_each_injected_failure_is_handled(void **state)
{
    open_context(state);
    test_case = *state;
    static slm_profile profile;
    context->checked = test_case->checked;
    context->profile = test_case->checked ? &profile : nullptr;
    if (test_case->staged) {
        context->device.shares_host_memory = false;
        context->device.max_buffer_bytes = 8000;
    }
    assert_ok(test_case->run());
    release_cached_resources();
    long call = 0, error_count = 0;
    for (failed_call = ""; failed_call; call++) {
        const long objects = live_object_count, blocks = live_allocation_count;
        slm_set_error("%s", "");
        failed_call = nullptr;
        calls_until_failure = call;
        const slm_status status = test_case->run();
        calls_until_failure = -1;
        release_cached_resources();
        error_count += status != SLM_OK;
        if ((status != SLM_OK && (!failed_call || !*slm_last_error())) ||
            (status != SLM_OK && (live_object_count != objects || live_allocation_count != blocks)))
            fail_msg("call %ld, %s: status %d, '%s', %+ld objects, %+ld blocks", call, failed_call, status,
                     slm_last_error(), live_object_count - objects, live_allocation_count - blocks);
    }
    print_message("%ld calls, of which %ld cause an error status\n", call - 1, error_count);
    assert_true(error_count > 10);
    close_context(state);
    assert_int_equal(live_object_count, 0);
    assert_int_equal(live_allocation_count, 0);
}

int main(void)
{
    // clang-format off
#define CASE(function, ...) \
    {#function " " #__VA_ARGS__, test_each_injected_failure_is_handled, \
     .initial_state = &(scenario){function, __VA_ARGS__}}
    // clang-format on
    const struct CMUnitTest tests[] = {
        CASE(run_context_creation),
        CASE(run_kernel_on_copied_buffer),
        CASE(run_kernel_on_copied_buffer, .checked = true),
        CASE(run_tuned_reshuffle),
        CASE(run_transpose),
        CASE(run_transpose, .staged = true),
        CASE(run_rotation, .size = 40),
        CASE(run_rotation, .size = 40, .staged = true),
        CASE(run_rotation, .size = 100, .staged = true),
        CASE(run_long_pattern),
        CASE(run_two_pass_pattern),
        CASE(run_two_pass_pattern, .staged = true),
        CASE(run_out_of_range_scatter),
        CASE(run_misaligned_scatter_add),
        CASE(run_strided_scatter),
        CASE(run_out_of_range_scatter, .staged = true),
    };
    REGISTER_SAMPLED_TESTS(tests);
    return run_registered_tests(nullptr, nullptr);
}
