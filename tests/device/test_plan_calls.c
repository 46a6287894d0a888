// Tests the contracts of slm_plan_reshuffle(), slm_plan_run() and slm_plan_enqueue().
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/context.h"
#include "support.h"
#include "verify/plan_cases.h"

static const slm_reshuffle_params four_by_three = {.elem_bytes = 1, .lanes = 4, .stride = 3};
static const char letters[] = "abcdefghijklABCDEFGHIJKL", gathered[] = "adgjbehkcfilADGJBEHKCFIL";

static slm_plan *create_reshuffle_plan(slm_context *owner, slm_reshuffle_params params)
{
    slm_plan *plan = nullptr;
    assert_ok(slm_plan_reshuffle(owner, &params, &plan));
    return plan;
}

TEST(test_invalid_shapes_are_rejected)
{
    const struct {
        slm_reshuffle_params params;
        slm_status status;
        const char *message;
    } invalid_cases[] = {
        {{.elem_bytes = 0, .lanes = 4, .stride = 3}, SLM_ERR_ARGUMENT, "elem_bytes is 0"},
        {{.elem_bytes = 3, .lanes = 4, .stride = 3}, SLM_ERR_ARGUMENT, "elem_bytes is 3"},
        {{.elem_bytes = 4, .lanes = 0, .stride = 3}, SLM_ERR_ARGUMENT, "lanes is 0"},
        {{.elem_bytes = 4, .lanes = 65, .stride = 3}, SLM_ERR_ARGUMENT, "lanes is 65"},
        {{.elem_bytes = 4, .lanes = 4, .stride = 0}, SLM_ERR_ARGUMENT, "stride is 0"},
        {{.elem_bytes = 4, .lanes = 4, .stride = SIZE_MAX / 8}, SLM_ERR_LIMIT, "overflow"},
        {{.elem_bytes = 4, .lanes = 4, .stride = 3, .chunks = SIZE_MAX / 8}, SLM_ERR_LIMIT, "overflow"},
        {{.elem_bytes = 4, .lanes = 4, .stride = 3, .direction = 2}, SLM_ERR_ARGUMENT, "direction is 2"},
        {{.elem_bytes = 4, .lanes = 4, .stride = 3, .strategy = 9}, SLM_ERR_ARGUMENT, "strategy is 9"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++) {
        slm_plan *plan = (slm_plan *)&plan;
        assert_status(slm_plan_reshuffle(context, &invalid_cases[i].params, &plan), invalid_cases[i].status,
                      invalid_cases[i].message);
        assert_null(plan);
    }
}

TEST(test_run_copies_full_chunks_and_validates_memory)
{
    slm_plan *plan = create_reshuffle_plan(context, four_by_three);
    char out[37] = "....................................";
    assert_ok(slm_plan_run(plan, nullptr, 0, nullptr, 0));
    assert_ok(slm_plan_run(plan, out, 0, letters, 11));
    assert_status(slm_plan_run(plan, out, 23, letters, 24), SLM_ERR_ARGUMENT,
                  "it has 23 bytes, and 2 chunk(s) need 24");
    assert_status(slm_plan_run(plan, out, 12, out, 12), SLM_ERR_ARGUMENT, "overlap");
    assert_status(slm_plan_run(plan, out + 11, 12, out, 12), SLM_ERR_ARGUMENT, "start 11 apart");
    assert_int_equal(strspn(out, "."), 36);
    assert_ok(slm_plan_run(plan, out, 36, letters, 23));
    assert_ok(slm_plan_run(plan, out + 12, 12, out, 12));
    assert_string_equal(out, "adgjbehkcfilajhfdbkigecl............");
    slm_plan_destroy(plan);
}

TEST(test_fill_defaults_to_all_ones)
{
    slm_plan *plan = create_reshuffle_plan(
        context, (slm_reshuffle_params){.elem_bytes = 2, .lanes = 2, .stride = 2, .skip_lanes = ~1ULL});
    char out[8];
    assert_ok(slm_plan_run(plan, out, 8, letters, 8));
    assert_memory_equal(out, "ab\377\377cd\377\377", 8);
    slm_plan_destroy(plan);
}

TEST(test_enqueue_counts)
{
    slm_reshuffle_params params = four_by_three;
    params.chunks = 2;
    slm_plan *plan = create_reshuffle_plan(context, params);
    char out[25] = "........................";
    cl_mem src = create_buffer(letters, 24), dst = create_buffer(out, 24);
    cl_event event = nullptr;
    assert_ok(slm_plan_enqueue(plan, dst, src, &(slm_enqueue_params){.exact_count = true, .event = &event}));
    assert_int_equal(clWaitForEvents(1, &event), CL_SUCCESS);
    assert_ok(slm_plan_enqueue(plan, dst, src,
                               &(slm_enqueue_params){.count = 1, .dst_offset_bytes = 1, .src_offset_bytes = 12}));
    read_buffer(dst, out, 24);
    assert_string_equal(out, ".ADGJBEHKCFIL...........");
    assert_ok(slm_plan_enqueue(plan, dst, src, nullptr));
    read_buffer(dst, out, 24);
    assert_string_equal(out, gathered);
    clReleaseEvent(event);
    RELEASE_BUFFERS(src, dst);
    slm_plan_destroy(plan);
}

TEST(test_enqueue_rejects_invalid_buffers)
{
    slm_plan *plan = create_reshuffle_plan(context, four_by_three);
    cl_mem small = create_buffer(nullptr, 11), large = create_buffer(nullptr, 4096), first = nullptr, second = nullptr,
           read_only = nullptr;
    cl_mem sub_buffer =
        clCreateSubBuffer(large, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){2048, 64}, nullptr);
    char host[20];
    assert_ok(slm_mem_create(context, CL_MEM_USE_HOST_PTR, 12, host, &first));
    assert_ok(slm_mem_create(context, CL_MEM_USE_HOST_PTR, 12, host + 8, &second));
    assert_ok(slm_mem_create(context, CL_MEM_READ_ONLY, 12, nullptr, &read_only));
    const struct {
        cl_mem dst, src;
        slm_enqueue_params params;
        const char *message;
    } invalid_cases[] = {
        {small, large, {0}, "destination buffer is too small: it has 11 bytes, and 12"},
        {large, small, {0}, "source buffer is too small"},
        {large, first, {.dst_offset_bytes = SIZE_MAX}, "too small"},
        {large, large, {.dst_offset_bytes = 11}, "overlap"},
        {sub_buffer, large, {.src_offset_bytes = 2040}, "overlap"},
        {first, second, {0}, "overlap"},
        {sub_buffer, large, {0}, "share memory"},
        {read_only, large, {0}, "CL_MEM_READ_ONLY"},
        {nullptr, large, {0}, "dst is NULL"},
    };
    for (size_t i = 0; i < COUNT_OF(invalid_cases); i++)
        assert_status(slm_plan_enqueue(plan, invalid_cases[i].dst, invalid_cases[i].src, &invalid_cases[i].params),
                      SLM_ERR_ARGUMENT, invalid_cases[i].message);
    assert_status(slm_plan_enqueue(plan, large, small, &(slm_enqueue_params){.count = SIZE_MAX}), SLM_ERR_LIMIT,
                  "overflow");
    assert_ok(slm_plan_enqueue(plan, large, large, &(slm_enqueue_params){.dst_offset_bytes = 12}));
    clFinish(slm_context_queue(context));
    RELEASE_BUFFERS(sub_buffer, small, large, first, second, read_only);
    slm_plan_destroy(plan);
}

TEST(test_run_bypasses_blocked_enqueue_on_out_of_order_queue)
{
    cl_command_queue queue = clCreateCommandQueue(slm_context_cl(context), slm_context_device(context)->id,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    slm_context *queue_context = nullptr;
    assert_ok(slm_context_create(&(slm_context_params){.queue = queue}, &queue_context));
    slm_plan *plan = create_reshuffle_plan(queue_context, four_by_three);
    cl_mem src = create_buffer(letters, 12), dst = create_buffer(nullptr, 12);
    cl_event user_event = clCreateUserEvent(slm_context_cl(context), nullptr), done = nullptr;
    assert_ok(slm_plan_enqueue(plan, dst, src,
                               &(slm_enqueue_params){.wait_list = &user_event, .wait_count = 1, .event = &done}));

    char out[25] = "";
    assert_ok(slm_plan_run(plan, out, 24, letters, 24));
    assert_string_equal(out, gathered);
    cl_int execution_status = CL_COMPLETE;
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof execution_status, &execution_status, nullptr);
    assert_true(execution_status > CL_RUNNING);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    clWaitForEvents(1, &done);
    read_buffer(dst, out + 12, 12);
    assert_memory_equal(out + 12, gathered, 12);

    clReleaseEvent(user_event);
    clReleaseEvent(done);
    RELEASE_BUFFERS(src, dst);
    slm_plan_destroy(plan);
    slm_context_destroy(queue_context);
    clReleaseCommandQueue(queue);
}

// Reduces max_buffer_bytes to force several segments, with and without shared host memory.
TEST(test_run_splits_into_segments)
{
    const slm_device_info saved_device = context->device;
    const gold_shape shapes[] = {{false, 4, 8, 3}, {false, 4, 3, 100003}, {true, 2, 5, 100003, 0x2, 7}};
    verify_env env = {.context = context, .details = stderr};
    context->device.max_buffer_bytes = 300001;
    for (size_t i = 0; i < 4 * COUNT_OF(shapes); i++) {
        context->device.shares_host_memory = i % 2;
        const gold_shape shape = shapes[i / 4];
        test_buffers buffers = {scalar_find_type(shape.elem_bytes == 4 ? "uint" : "ushort"), shape,
                                2500000 / gold_get_chunk_bytes(&shape), 1, 65};
        assert_int_equal(verify_plan(&env, &buffers, i / 2 % 2 ? SLM_STRATEGY_TILES : SLM_STRATEGY_REGISTERS, false),
                         VERIFY_PASSED);
    }
    context->device = saved_device;
}

TEST(test_objects_retain_context)
{
    slm_context *new_context = nullptr;
    slm_buffer *dst = nullptr, *src = nullptr;
    char out[13] = "";
    assert_ok(slm_context_create(nullptr, &new_context));
    slm_plan *plan = create_reshuffle_plan(new_context, four_by_three);
    assert_ok(slm_buffer_create(new_context, SLM_CHAR, 12, nullptr, &dst));
    assert_ok(slm_buffer_create(new_context, SLM_CHAR, 12, letters, &src));
    slm_context_destroy(new_context);
    assert_ok(slm_plan_enqueue(plan, slm_buffer_cl(dst), slm_buffer_cl(src), nullptr));
    slm_plan_destroy(plan);
    slm_buffer_destroy(src);
    assert_ok(slm_buffer_read(dst, SLM_CHAR, out, 12, nullptr));
    assert_memory_equal(out, gathered, 12);
    slm_buffer_destroy(dst);
}

static size_t get_peak_rss_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return KIB(usage.ru_maxrss);
}

// Most source pages are never written and use no physical memory, so the peak RSS shows that no operand was copied.
TEST(test_run_above_4_gib_is_zero_copy)
{
    skip_unless_thorough();
    const gold_shape shape = {false, 4, 8, 3};
    const size_t chunks = MIB(4200) / 96, bytes = chunks * 96, sample_bytes = 96000;
    skip_if((size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < 2 * bytes || !context->device.shares_host_memory,
            "the test needs 8.2 GiB of memory that is shared with the device");
    char *src = calloc(bytes, 1), *dst = malloc(bytes), *gold = malloc(sample_bytes);
    const size_t offsets[] = {0, size_round_down(MIB(4096), 96) - sample_bytes / 2, bytes - sample_bytes},
                 before = get_peak_rss_bytes();
    for (slm_strategy strategy = SLM_STRATEGY_REGISTERS; strategy <= SLM_STRATEGY_TILES; strategy++) {
        for (size_t i = 0; i < COUNT_OF(offsets); i++)
            gold_fill_random(&(gold_random){8 * i + strategy}, src + offsets[i], sample_bytes);
        slm_reshuffle_params params = verify_make_reshuffle_params(&shape);
        params.strategy = strategy;
        slm_plan *plan = create_reshuffle_plan(context, params);
        assert_ok(slm_plan_run(plan, dst, bytes, src, bytes));
        for (size_t i = 0; i < COUNT_OF(offsets); i++) {
            gold_reshuffle(&shape, gold, src + offsets[i], sample_bytes / 96);
            assert_memory_equal(dst + offsets[i], gold, sample_bytes);
        }
        slm_plan_destroy(plan);
    }
    assert_true(get_peak_rss_bytes() - before < bytes + MIB(500));
    free(src);
    free(dst);
    free(gold);
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
