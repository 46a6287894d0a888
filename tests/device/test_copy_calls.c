// Tests copy and permutation plans against hand-computed results, and tests their parameter validation.
#include <unistd.h>

#include "runtime/context.h"
#include "support.h"

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define STRIDES(...) ((const ptrdiff_t[]){__VA_ARGS__})

// Runs `plan` on host memory and on buffers, each sized exactly to `src` and `expected`, and then destroys `plan`. The
// destination is initialized with dots.
static void assert_plan_output(slm_plan *plan, const char *src, const char *expected)
{
    enum { SRC_OFFSET = 3, DST_OFFSET = 5 };
    char dots[64] = "", actual[64] = "", padded[64] = "???";
    const size_t dst_bytes = strlen(expected), src_bytes = strlen(src);
    memset(dots, '.', sizeof dots - 1);
    memcpy(actual, dots, sizeof actual);
    assert_ok(slm_plan_run(plan, actual, dst_bytes, src, src_bytes));
    assert_memory_equal(actual, expected, dst_bytes);
    assert_string_equal(actual + dst_bytes, dots + dst_bytes);

    memcpy(padded + SRC_OFFSET, src, src_bytes + 1);
    cl_mem src_buffer = create_buffer(padded, SRC_OFFSET + src_bytes),
           dst_buffer = create_buffer(dots, DST_OFFSET + dst_bytes);
    assert_ok(slm_plan_enqueue(plan, dst_buffer, src_buffer,
                               &(slm_enqueue_params){.dst_offset_bytes = DST_OFFSET, .src_offset_bytes = SRC_OFFSET}));
    read_buffer(dst_buffer, actual, DST_OFFSET + dst_bytes);
    assert_memory_equal(actual, dots, DST_OFFSET);
    assert_memory_equal(actual + DST_OFFSET, expected, dst_bytes);
    RELEASE_BUFFERS(src_buffer, dst_buffer);
    slm_plan_destroy(plan);
}

static void assert_copy_output(slm_copy_params params, const char *src, const char *expected)
{
    for (params.strategy = SLM_STRATEGY_REGISTERS; params.strategy <= SLM_STRATEGY_TILES; params.strategy++) {
        slm_plan *plan = CREATE_PLAN(copy, &params);
        assert_int_equal(slm_plan_strategy(plan), params.strategy);
        assert_plan_output(plan, src, expected);
    }
}

static void assert_permute_output(slm_permute_params params, const char *src, const char *expected)
{
    assert_plan_output(CREATE_PLAN(permute, &params), src, expected);
}

TEST(test_crops_flips_and_broadcasts)
{
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3)}, "abcdef", "abcdef");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(5, 1)}, "abc--def", "abcdef");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), nullptr, STRIDES(5, 1)}, "abcdef", "abc..def");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(-3, 1)}, "abcdef", "defabc");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(3, -1)}, "abcdef", "cbafed");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), nullptr, STRIDES(3, -1)}, "abcdef", "cbafed");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(-3, -1), STRIDES(-3, -1)}, "abcdef", "abcdef");
    assert_copy_output((slm_copy_params){1, 2, SIZES(3, 2), STRIDES(1, -3)}, "abcdef", "daebfc");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(0, 1)}, "abc", "abcabc");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(1, 0)}, "ab", "aaabbb");
    assert_copy_output((slm_copy_params){3, 1, SIZES(3), STRIDES(-3)}, "abcdefghi", "ghidefabc");
    // Source elements may overlap, as in a sliding window.
    assert_copy_output((slm_copy_params){3, 1, SIZES(3), STRIDES(1)}, "abcde", "abcbcdcde");
}

TEST(test_destination_axes_may_interleave)
{
    // Element (i, j) is at offset 3i + 2j.
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), nullptr, STRIDES(3, 2)}, "abcdef", "a.bdce.f");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), nullptr, STRIDES(-3, 2)}, "abcdef", "d.eafb.c");
}

TEST(test_axes_match_numpy_convention)
{
    assert_permute_output((slm_permute_params){1, 3, SIZES(2, 2, 3), SIZES(2, 0, 1)}, "abcdefghijkl", "adgjbehkcfil");
    assert_permute_output((slm_permute_params){1, 3, SIZES(2, 2, 3), SIZES(1, 2, 0)}, "abcdefghijkl", "agbhcidjekfl");
    assert_permute_output((slm_permute_params){1, 3, SIZES(2, 2, 3), SIZES(1, 0, 2)}, "abcdefghijkl", "abcghidefjkl");
    assert_permute_output((slm_permute_params){1, 3, SIZES(2, 2, 3), SIZES(2, 1, 0), .tune = true}, "abcdefghijkl",
                          "agdjbhekcifl");
    assert_copy_output((slm_copy_params){1, 2, SIZES(2, 3), STRIDES(0, -1), STRIDES(5, 1), .tune = true}, "abc",
                       "cba..cba");
}

TEST(test_rank_0_is_one_element)
{
    assert_copy_output((slm_copy_params){.elem_bytes = 3}, "abc", "abc");
    assert_permute_output((slm_permute_params){.elem_bytes = 3}, "abc", "abc");
}

TEST(test_empty_shape_copies_nothing)
{
    // The product of the nonzero axis sizes may overflow size_t.
    assert_copy_output((slm_copy_params){8, 3, SIZES(SIZE_MAX, 0, SIZE_MAX), .tune = true}, "", "");
    assert_permute_output((slm_permute_params){1, 2, SIZES(0, 3), SIZES(1, 0)}, "abc", "...");
    cl_event event = nullptr;
    slm_plan *plan = CREATE_PLAN(copy, &(slm_copy_params){1, 1, SIZES(0)});
    assert_ok(slm_plan_run(plan, nullptr, 0, nullptr, 0));
    assert_ok(slm_plan_enqueue(plan, nullptr, nullptr, &(slm_enqueue_params){.event = &event}));
    assert_ok(slm_wait(context, &event, 1));
    clReleaseEvent(event);
    slm_plan_destroy(plan);
}

TEST(test_rank_64_is_supported)
{
    size_t shape[SLM_MAX_RANK], axes[SLM_MAX_RANK];
    ptrdiff_t strides[SLM_MAX_RANK];
    for (size_t i = 0; i < SLM_MAX_RANK; i++) {
        shape[i] = i == 5 ? 2 : i == 63 ? 3 : 1;
        axes[i] = SLM_MAX_RANK - 1 - i;
        // The stride of an axis of size 1 is ignored.
        strides[i] = i == 5 ? 1 : i == 63 ? 2 : i % 2 ? PTRDIFF_MIN : 0;
    }
    assert_permute_output((slm_permute_params){1, SLM_MAX_RANK, shape, axes}, "abcdef", "adbecf");
    assert_copy_output((slm_copy_params){1, SLM_MAX_RANK, shape, strides}, "abcdef", "acebdf");
    assert_copy_output((slm_copy_params){1, SLM_MAX_RANK, shape, nullptr, strides}, "abcdef", "adbecf");
}

enum { MANY_AXES = 25, MANY_BYTES = 1 << MANY_AXES };

static unsigned char hash_index(uint32_t index)
{
    return (unsigned char)(index * 2654435761U >> 24);
}

// Reversing the order of axes of size 2 reverses the bits of each index. Flipping an axis inverts its bit.
static void assert_bit_reversed(const unsigned char *dst, uint32_t flip_mask)
{
    for (uint32_t dst_index = 0, src_index = 0; dst_index < MANY_BYTES; dst_index++) {
        if (dst[dst_index] != hash_index(src_index ^ flip_mask))
            fail_msg("dst[%u] differs from src[%u]", dst_index, src_index ^ flip_mask);
        // Increments `src_index` in bit-reversed order.
        for (uint32_t bit = MANY_BYTES / 2; bit && !((src_index ^= bit) & bit);)
            bit /= 2;
    }
}

TEST(test_rank_above_launch_limit)
{
    size_t shape[MANY_AXES], axes[MANY_AXES];
    ptrdiff_t strides[MANY_AXES];
    for (size_t i = 0; i < MANY_AXES; i++) {
        shape[i] = 2;
        axes[i] = MANY_AXES - 1 - i;
        strides[i] = (i == 0 || i == 3 ? -1 : 1) * ((ptrdiff_t)1 << i);
    }
    unsigned char *const src = malloc(MANY_BYTES), *const dst = calloc(MANY_BYTES, 1);
    cl_mem src_buffer = create_buffer(dst, MANY_BYTES), dst_buffer = create_buffer(dst, MANY_BYTES);
    for (uint32_t index = 0; index < MANY_BYTES; index++)
        src[index] = hash_index(index);
    slm_plan *plan = CREATE_PLAN(permute, &(slm_permute_params){1, MANY_AXES, shape, axes});
    assert_ok(slm_plan_run(plan, dst, MANY_BYTES, src, MANY_BYTES));
    assert_bit_reversed(dst, 0);
    slm_plan_destroy(plan);

    // On an out-of-order queue, the source is written only after slm_plan_enqueue() returns.
    cl_command_queue queue = clCreateCommandQueue(slm_context_cl(context), slm_context_device(context)->id,
                                                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
    slm_context *out_of_order_context = nullptr;
    cl_event ready = clCreateUserEvent(slm_context_cl(context), nullptr), done = nullptr;
    assert_ok(slm_context_create(&(slm_context_params){.queue = queue ? queue : slm_context_queue(context)},
                                 &out_of_order_context));
    assert_ok(slm_plan_copy(out_of_order_context, &(slm_copy_params){1, MANY_AXES, shape, strides}, &plan));
    cl_event written = nullptr;
    assert_int_equal(clEnqueueWriteBuffer(slm_context_queue(out_of_order_context), src_buffer, CL_FALSE, 0, MANY_BYTES,
                                          src, 1, &ready, &written),
                     0);
    assert_ok(slm_plan_enqueue(plan, dst_buffer, src_buffer,
                               &(slm_enqueue_params){.wait_list = &written, .wait_count = 1, .event = &done}));
    clFlush(slm_context_queue(out_of_order_context));
    usleep(50000);
    clSetUserEventStatus(ready, CL_COMPLETE);
    assert_ok(slm_wait(out_of_order_context, &done, 1));
    read_buffer(dst_buffer, dst, MANY_BYTES);
    assert_bit_reversed(dst, 1 | 8);

    clReleaseEvent(ready);
    clReleaseEvent(written);
    clReleaseEvent(done);
    slm_plan_destroy(plan);
    slm_context_destroy(out_of_order_context);
    if (queue)
        clReleaseCommandQueue(queue);
    RELEASE_BUFFERS(src_buffer, dst_buffer);
    free(src);
    free(dst);
}

TEST(test_invalid_parameters_are_rejected)
{
    const size_t huge_size = (size_t)1 << 40;
    const struct {
        slm_copy_params params;
        slm_status status;
        const char *message;
    } copies[] = {
        {{0, 1, SIZES(2)}, SLM_ERR_ARGUMENT, "elem_bytes is 0"},
        {{1, 65, SIZES(2)}, SLM_ERR_LIMIT, "rank is 65; it must be 0 to 64"},
        {{1, 2, nullptr}, SLM_ERR_ARGUMENT, "rank is 2, but shape is NULL"},
        {{1, .strategy = 7}, SLM_ERR_ARGUMENT, "strategy is 7"},
        {{SIZE_MAX}, SLM_ERR_LIMIT, "an element of 18446744073709551615 bytes"},
        {{4, 2, SIZES(huge_size, huge_size)}, SLM_ERR_LIMIT, "axis 0: 1099511627776 times 4398046511104 bytes"},
        {{1, 1, SIZES(3), STRIDES(PTRDIFF_MIN)},
         SLM_ERR_LIMIT,
         "the source overflows size_t at axis 0: 3 elements, -9223372036854775808 bytes apart"},
        {{1, 2, SIZES(2, 2), nullptr, STRIDES(1, PTRDIFF_MAX)},
         SLM_ERR_LIMIT,
         "the destination overflows size_t at axis 1: 2 elements, 9223372036854775807 bytes apart"},
        {{1, 2, SIZES(2, 3), nullptr, STRIDES(1, 0)}, SLM_ERR_ARGUMENT, "itself: axis 1 has 3 elements, 0 bytes apart"},
        {{4, 1, SIZES(2), nullptr, STRIDES(-3)},
         SLM_ERR_ARGUMENT,
         "itself: axis 0 has a stride of -3 bytes, but one element and its faster axes span 4"},
        {{1, 2, SIZES(2, 3), nullptr, STRIDES(2, 1)},
         SLM_ERR_ARGUMENT,
         "itself: axis 0 has a stride of 2 bytes, but one element and its faster axes span 3"},
        // Elements (2, 0) and (0, 3) have the same offset.
        {{1, 2, SIZES(3, 4), nullptr, STRIDES(3, 2)}, SLM_ERR_ARGUMENT, "itself: axis 0 has a stride of 3 bytes"},
    };
    const struct {
        slm_permute_params params;
        slm_status status;
        const char *message;
    } permutes[] = {
        {{1, 3, SIZES(2, 3, 4), SIZES(1, 0, 1)}, SLM_ERR_ARGUMENT, "axis 1 repeats: it is axes[0] and axes[2]"},
        {{1, 3, SIZES(2, 3, 4), SIZES(0, 3, 1)}, SLM_ERR_ARGUMENT, "axes[1] is 3, but the rank is 3"},
        {{1, 2, SIZES(0, 3), SIZES(0, 0)}, SLM_ERR_ARGUMENT, "axis 0 repeats"},
        {{1, 2, SIZES(2, 3), nullptr}, SLM_ERR_ARGUMENT, "rank is 2, but axes is NULL"},
        {{1, 65, SIZES(2), SIZES(0)}, SLM_ERR_LIMIT, "rank is 65"},
        {{1, 2, SIZES(huge_size, huge_size), SIZES(1, 0)},
         SLM_ERR_LIMIT,
         "axis 0: 1099511627776 times 1099511627776 bytes"},
    };
    slm_plan *plan = nullptr;
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        assert_status(slm_plan_copy(context, &copies[i].params, &plan), copies[i].status, copies[i].message);
    for (size_t i = 0; i < COUNT_OF(permutes); i++)
        assert_status(slm_plan_permute(context, &permutes[i].params, &plan), permutes[i].status, permutes[i].message);
    assert_status(slm_plan_copy(context, nullptr, &plan), SLM_ERR_ARGUMENT, "params");
    assert_status(slm_plan_permute(context, nullptr, &plan), SLM_ERR_ARGUMENT, "params");
    assert_null(plan);
}

TEST(test_rejected_call_writes_nothing)
{
    // The source spans 7 bytes, and the destination spans 8 bytes.
    slm_plan *plan = CREATE_PLAN(copy, &(slm_copy_params){1, 2, SIZES(2, 3), STRIDES(-4, 1), STRIDES(5, 1)});
    const char before[] = "abc-def........";
    char text[] = "abc-def........";
    assert_status(slm_plan_run(plan, text + 7, 8, text, 6), SLM_ERR_ARGUMENT,
                  "the source is too small: it has 6 bytes, and the array needs 7");
    assert_status(slm_plan_run(plan, text + 7, 7, text, 7), SLM_ERR_ARGUMENT,
                  "the destination is too small: it has 7 bytes, and the array needs 8");
    assert_status(slm_plan_run(plan, text + 6, 8, text, 7), SLM_ERR_ARGUMENT,
                  "the source (7 bytes) and the destination (8 bytes) overlap: they start 6 apart");
    assert_status(slm_plan_run(plan, nullptr, 8, text, 7), SLM_ERR_ARGUMENT, "dst");
    assert_string_equal(text, before);

    cl_mem buffer = create_buffer(text, 15);
    const struct {
        slm_enqueue_params call;
        const char *message;
    } calls[] = {
        {{.src_offset_bytes = 9}, "the source buffer is too small: it has 15 bytes, and 7 are needed from offset 9"},
        {{.dst_offset_bytes = 8}, "destination buffer is too small: it has 15 bytes, and 8 are needed from offset 8"},
        {{.dst_offset_bytes = SIZE_MAX}, "8 are needed from offset 18446744073709551615"},
        {{.dst_offset_bytes = 6}, "overlap: they start 6 apart"},
        {{.count = 2, .dst_offset_bytes = 7}, "count is 2"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_status(slm_plan_enqueue(plan, buffer, buffer, &calls[i].call), SLM_ERR_ARGUMENT, calls[i].message);
    assert_ok(slm_plan_enqueue(plan, buffer, buffer, &(slm_enqueue_params){.exact_count = true}));
    read_buffer(buffer, text, 15);
    assert_string_equal(text, before);

    assert_ok(slm_plan_enqueue(plan, buffer, buffer, &(slm_enqueue_params){.count = 1, .dst_offset_bytes = 7}));
    read_buffer(buffer, text, 15);
    assert_string_equal(text, "abc-defdef..abc");
    clReleaseMemObject(buffer);
    slm_plan_destroy(plan);
}

TEST(test_oversized_source_copies_one_array)
{
    assert_permute_output((slm_permute_params){1, 2, SIZES(2, 3), SIZES(1, 0)}, "abcdefghijkl", "adbecf......");
}

static size_t count_programs_after_plan(slm_context *new_context, slm_permute_params params)
{
    slm_plan *plan = nullptr;
    assert_ok(slm_plan_permute(new_context, &params, &plan));
    slm_plan_destroy(plan);
    size_t count = 0;
    for (size_t i = 0; i < SLM_CACHED_PROGRAMS; i++)
        count += new_context->programs.entries[i].program != nullptr;
    return count;
}

TEST(test_similar_shapes_share_program)
{
    const slm_permute_params kinds[][2] = {
        {{4, 2, SIZES(1001, 777), SIZES(1, 0)}, {4, 4, SIZES(3, 515, 7, 303), SIZES(0, 3, 2, 1)}},
        {{1, 3, SIZES(1080, 1920, 3), SIZES(2, 0, 1)}, {1, 4, SIZES(8, 224, 224, 3), SIZES(0, 3, 1, 2)}},
        {{2, 4, SIZES(8, 512, 12, 64), SIZES(0, 2, 1, 3)}, {4, 4, SIZES(3, 77, 16, 80), SIZES(0, 2, 1, 3)}},
    };
    for (slm_strategy strategy = SLM_STRATEGY_REGISTERS; strategy <= SLM_STRATEGY_TILES; strategy++) {
        slm_context *new_context = nullptr;
        assert_ok(slm_context_create(nullptr, &new_context));
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            slm_permute_params first = kinds[i][0], second = kinds[i][1];
            first.strategy = second.strategy = strategy;
            const size_t programs = count_programs_after_plan(new_context, first);
            assert_true(programs > 0);
            if (count_programs_after_plan(new_context, second) != programs)
                fail_msg("kind %zu needs a second program with %s", i, slm_strategy_name(strategy));
        }
        slm_context_destroy(new_context);
    }
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
