// Tests transposes, pattern plans, gathers and scatters against hand-computed results.
#include <math.h>
#include <sys/mman.h>

#include "plan/plan.h"
#include "runtime/context.h"
#include "runtime/kernel.h"
#include "support.h"
#include "verify/move_cases.h"

// Runs `plan` on `in`, and then destroys `plan`. The destination is initialized with dots.
static void assert_plan_output(slm_plan *plan, const char *in, const char *expected)
{
    char out[64] = "";
    memset(out, '.', strlen(expected));
    assert_ok(slm_plan_run(plan, out, strlen(expected), in, strlen(in)));
    assert_string_equal(out, expected);
    slm_plan_destroy(plan);
}

TEST(test_transposes_with_pitches)
{
    assert_plan_output(CREATE_PLAN(transpose, &(slm_transpose_params){.elem_bytes = 3, .rows = 2, .cols = 3}),
                       "aaabbbcccdddeeefffg", "aaadddbbbeeecccfff.");
    const slm_transpose_params pitched = {
        .elem_bytes = 1, .rows = 2, .cols = 3, .src_pitch_bytes = 4, .dst_pitch_bytes = 3};
    assert_plan_output(CREATE_PLAN(transpose, &pitched), "abc-def-ABC-DEF", "ad.be.cf.AD.BE.CF");
}

TEST(test_pattern_outputs)
{
    const size_t bgr[] = {2, 1, 0}, ends[] = {0, 3};
    assert_plan_output(CREATE_PLAN(pattern, &(slm_pattern_params){1, 3, .src = {bgr, 4}}), "rgbaRGBAxy", "bgrBGR..");
    assert_plan_output(CREATE_PLAN(pattern, &(slm_pattern_params){1, 2, .dst = {ends, 5}}), "abcd", "a..b.c..d");
    assert_plan_output(CREATE_PLAN(pattern, &(slm_pattern_params){1, 2, .src = {.wrap = 2}, .count = 5}), "abcdef",
                       "abcdabcdab.");
}

// Only the accessed pages of the 4 GiB source use physical memory.
TEST(test_long_pattern_with_64_bit_offsets)
{
    enum { LENGTH = 1500 };
    const size_t large_offset = (size_t)1 << 32;
    skip_if(!context->traits.runs_host_code || context->device.max_buffer_bytes < large_offset + LENGTH,
            "the test needs a CPU device with buffers above 4 GiB");
    static size_t offsets[LENGTH] = {[1] = (size_t)1 << 32, [2] = 1};
    char *const src = calloc(large_offset + 1, 1), dst[LENGTH];
    assert_non_null(src);
    src[0] = 'a', src[1] = 'b', src[large_offset] = 'z';
    slm_plan *plan = CREATE_PLAN(pattern, &(slm_pattern_params){1, LENGTH, .src.offsets = offsets});
    assert_ok(slm_plan_run(plan, dst, sizeof dst, src, large_offset + 1));
    assert_memory_equal(dst, "azba", 4);
    slm_plan_destroy(plan);
    free(src);
}

TEST(test_invalid_parameters_are_rejected)
{
    slm_plan *plan = nullptr;
    slm_indexed *indexed = nullptr;
    const size_t large_offset[] = {SIZE_MAX / 2};
    assert_status(slm_plan_transpose(context, &(slm_transpose_params){0, 1, 2, 3}, &plan), SLM_ERR_ARGUMENT,
                  "elem_bytes is 0");
    assert_status(slm_plan_transpose(context, &(slm_transpose_params){MIB(2), 1, 2, 3}, &plan), SLM_ERR_LIMIT,
                  "1 to 1048576");
    assert_status(slm_plan_transpose(context, &(slm_transpose_params){4, 1, 0, 3}, &plan), SLM_ERR_ARGUMENT,
                  "rows is 0");
    assert_status(slm_plan_transpose(context, &(slm_transpose_params){4, 1, 1UL << 32, 1UL << 31}, &plan),
                  SLM_ERR_LIMIT, "overflow");
    assert_status(slm_plan_transpose(context, &(slm_transpose_params){4, 1, 2, 3, 11}, &plan), SLM_ERR_ARGUMENT,
                  "src_pitch_bytes is 11");
    assert_status(slm_plan_pattern(context, &(slm_pattern_params){4, 0}, &plan), SLM_ERR_ARGUMENT, "length is 0");
    assert_status(slm_plan_pattern(context, &(slm_pattern_params){4, MIB(512)}, &plan), SLM_ERR_LIMIT,
                  "less than 2 GiB");
    assert_status(slm_plan_pattern(context, &(slm_pattern_params){4, 1, .atomic_writes = true}, &plan),
                  SLM_ERR_ARGUMENT, "needs .literal");
    assert_status(slm_plan_pattern(context, &(slm_pattern_params){3, 1, .literal = true}, &plan), SLM_ERR_ARGUMENT,
                  "1, 2, 4 or 8");
    assert_status(slm_plan_pattern(context, &(slm_pattern_params){4, 1, .src.in_slm = true, .literal = true}, &plan),
                  SLM_ERR_ARGUMENT, "needs a nonzero .wrap");
    assert_ok(slm_plan_pattern(context, &(slm_pattern_params){4, 1, .literal = true}, &plan));
    uint32_t words[4] = {};
    assert_status(slm_plan_run(plan, words, 4, (char *)words + 5, 4), SLM_ERR_ARGUMENT, "source must be aligned");
    slm_plan_destroy(plan);
    assert_status(slm_plan_pattern(context, &(slm_pattern_params){4, 1, .src = {large_offset}}, &plan), SLM_ERR_LIMIT,
                  "overflow");
    assert_status(slm_indexed_create(context, &(slm_indexed_params){SLM_GATHER, 4, 3}, &indexed), SLM_ERR_ARGUMENT,
                  "index_bytes is 3");
}

static cl_program get_transpose_program(size_t rows, size_t cols, slm_strategy strategy)
{
    cl_program program = nullptr;
    slm_plan *plan = CREATE_PLAN(transpose, &(slm_transpose_params){4, 1, rows, cols, .strategy = strategy});
    clGetKernelInfo(plan->kernel->cl, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
    slm_plan_destroy(plan);
    return program;
}

TEST(test_image_sizes_share_program)
{
    const size_t shapes[][2] = {{1080, 1920},     {721, 1283}, {1920UL * 1080, 3},
                                {640UL * 481, 3}, {100000, 3}, {100000, 4}};
    cl_program registers[COUNT_OF(shapes)], tiles[COUNT_OF(shapes)], other_tiles = nullptr;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        registers[i] = get_transpose_program(shapes[i][0], shapes[i][1], SLM_STRATEGY_REGISTERS);
        tiles[i] = get_transpose_program(shapes[i][0], shapes[i][1], SLM_STRATEGY_TILES);
        other_tiles = tiles[i] != tiles[0] ? tiles[i] : other_tiles;
    }
    // The registers strategy compiles the size of a short axis into the kernel.
    assert_ptr_equal(registers[0], registers[1]);
    assert_ptr_equal(registers[2], registers[3]);
    assert_ptr_not_equal(registers[4], registers[5]);
    // The tiles strategy compiles one program for each of its two store widths.
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_true(tiles[i] == tiles[0] || tiles[i] == other_tiles);
}

TEST(test_tuned_plans_match_gold)
{
    verify_env env = {.context = context, .details = stderr};
    const size_t bgr[] = {2, 1, 0};
    for (slm_strategy strategy = SLM_STRATEGY_REGISTERS; strategy <= SLM_STRATEGY_TILES; strategy++) {
        const verify_call call = {strategy, .tune = true};
        assert_int_equal(verify_transpose(&env, &(gold_matrices){4, 1, 700, 333}, call), VERIFY_PASSED);
        assert_int_equal(verify_pattern(&env, (slm_pattern_params){1, 3, .src = {bgr, 4}, .count = 9999}, call),
                         VERIFY_PASSED);
    }
}

// Reduces max_buffer_bytes to force several segments, with and without shared host memory.
TEST(test_run_splits_into_segments)
{
    const slm_device_info saved_device = context->device;
    const gold_matrices shapes[] = {{4, 2, 701, 533, 8, 12}, {3, 1, 1, 400001}, {2, 900, 30, 20, 2, 2}};
    const size_t fields[] = {0, 5, 3};
    verify_env env = {.context = context, .details = stderr};
    context->device.max_buffer_bytes = 300001;
    for (size_t i = 0; i < 4; i++) {
        const verify_call call = {1 + i / 2};
        context->device.shares_host_memory = i % 2;
        for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
            assert_int_equal(verify_transpose(&env, &shapes[shape], call), VERIFY_PASSED);
        assert_int_equal(verify_pattern(&env, (slm_pattern_params){4, 3, {fields, 1, 7}, {fields, 4}, 90001}, call),
                         VERIFY_PASSED);
        for (slm_direction direction = SLM_GATHER; direction <= SLM_SCATTER; direction++)
            assert_int_equal(
                verify_indexed_move(&env, &(verify_indices){{direction, 12, 8, true}, 90001, 999, true, true}, call),
                VERIFY_PASSED);
    }
    context->device = saved_device;
}

// The source ends at a guard page.
TEST(test_source_is_not_read_out_of_bounds)
{
    enum { BYTES = 4 << 20 };
    char *pages = mmap(nullptr, BYTES + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
         *out = malloc(BYTES);
    assert_int_equal(mprotect(pages + BYTES, 4096, PROT_NONE), 0);
    const gold_matrices shapes[] = {{3, 1, 1001, 999}, {3, 7, 5, 1001},   {3, 2, 9001, 5},
                                    {5, 1, 999, 101},  {1, 1, 400, 2048}, {3, 999, 2, 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const slm_transpose_params params = verify_make_transpose_params(&shapes[i]);
        const size_t bytes = gold_get_src_bytes(&shapes[i]);
        pages[BYTES - 1] = (char)(i + 1);
        slm_plan *plan = CREATE_PLAN(transpose, &params);
        assert_ok(slm_plan_run(plan, out, bytes, pages + BYTES - bytes, bytes));
        assert_int_equal(out[bytes - 1], i + 1);
        slm_plan_destroy(plan);
    }
    slm_plan *plan = CREATE_PLAN(pattern, &(slm_pattern_params){1, 3, .src = {(size_t[]){2, 1, 0}, 4}});
    assert_ok(slm_plan_run(plan, out, BYTES, pages + BYTES - 4095, 4095));
    assert_int_equal(out[3069], COUNT_OF(shapes));
    slm_plan_destroy(plan);
    munmap(pages, BYTES + 4096);
    free(out);
}

TEST(test_out_of_range_index_is_reported_and_skipped)
{
    slm_indexed *indexed = CREATE_INDEXED(&(slm_indexed_params){SLM_GATHER, 1, .masked = true});
    const uint32_t indices[] = {2, 99, 0, 3, 1, 7};
    const uint8_t mask[] = {1, 0, 255, 1, 1, 1};
    char out[7] = "......";
    size_t position = 0;
    slm_indexed_memory memory = {out, "abc", indices, mask, 6, 3};
    assert_status(slm_indexed_run(indexed, &memory, &position), SLM_ERR_INDEX,
                  "index 3 at position 3 is out of range: the table has 3");
    assert_int_equal(position, 3);
    assert_string_equal(out, "c.a.b.");
    memory.table_count = 0;
    assert_status(slm_indexed_run(indexed, &memory, nullptr), SLM_ERR_INDEX, "position 0");
    memory.mask = nullptr;
    assert_status(slm_indexed_run(indexed, &memory, nullptr), SLM_ERR_ARGUMENT, "mask pointer is NULL");
    memory = (slm_indexed_memory){out, out + 2, indices, mask, 3, 3};
    assert_status(slm_indexed_run(indexed, &memory, nullptr), SLM_ERR_ARGUMENT, "overlap");
    memory.count = 0;
    assert_ok(slm_indexed_run(indexed, &memory, nullptr));
    slm_indexed_destroy(indexed);
}

TEST(test_table_may_alias_indices)
{
    const uint32_t permutation[] = {1, 2, 0}, squared[] = {2, 0, 1};
    uint32_t actual[3];
    slm_indexed *gather = CREATE_INDEXED(&(slm_indexed_params){SLM_GATHER, 4});
    assert_ok(slm_indexed_run(gather, &(slm_indexed_memory){actual, permutation, permutation, nullptr, 3, 3}, nullptr));
    assert_memory_equal(actual, squared, sizeof actual);
    slm_indexed_destroy(gather);
}

TEST(test_indexed_buffers)
{
    slm_pending *pending = nullptr;
    slm_indexed *indexed = CREATE_INDEXED(&(slm_indexed_params){SLM_SCATTER, 1, 8});
    const uint64_t indices[] = {0, 2, 1ULL << 32, 0};
    char out[4] = "...";
    cl_event event = nullptr;
    slm_indexed_buffers call = {
        create_buffer(out, 3), create_buffer("abc", 3), create_buffer(indices, sizeof indices), nullptr, 4, 3};
    assert_status(slm_indexed_enqueue(indexed, &call, &pending), SLM_ERR_ARGUMENT, "source buffer is too small");
    call.count = 3;
    call.indices_offset_bytes = 4;
    assert_status(slm_indexed_enqueue(indexed, &call, &pending), SLM_ERR_ARGUMENT, "not aligned");
    call.indices_offset_bytes = 8;
    call.event = &event;
    assert_ok(slm_indexed_enqueue(indexed, &call, &pending));
    assert_int_equal(clWaitForEvents(1, &event), CL_SUCCESS);
    assert_status(slm_indexed_wait(pending, nullptr), SLM_ERR_INDEX, "index 4294967296 at position 1");
    read_buffer(call.dst, out, 3);
    assert_string_equal(out, "c.a");
    clReleaseEvent(event);
    RELEASE_BUFFERS(call.dst, call.src, call.indices);
    slm_indexed_destroy(indexed);
}

TEST(test_signed_indices)
{
    for (size_t from_end = 0; from_end < 2; from_end++) {
        const slm_indexed_params params = {SLM_GATHER, 1, .signed_indices = true, .negative_from_end = from_end};
        slm_indexed *gather = CREATE_INDEXED(&params);
        const int32_t indices[] = {1, -1, -3, -4, INT32_MIN, 3};
        char out[7] = "......";
        assert_status(slm_indexed_run(gather, &(slm_indexed_memory){out, "abc", indices, nullptr, 6, 3}, nullptr),
                      SLM_ERR_INDEX, from_end ? "index -4 at position 3" : "index -1 at position 1");
        assert_string_equal(out, from_end ? "bca..." : "b.....");
        slm_indexed_destroy(gather);
    }
}

TEST(test_scatter_min_with_signed_zeros_and_nans)
{
    for (slm_strategy strategy = SLM_STRATEGY_REGISTERS; strategy <= SLM_STRATEGY_TILES; strategy++) {
        slm_indexed *scatter = CREATE_INDEXED(
            &(slm_indexed_params){SLM_SCATTER, .strategy = strategy, .op = SLM_SCATTER_MIN, .type = SLM_FLOAT});
        const uint32_t indices[] = {0, 0, 1, 2, 3, 3};
        const float values[] = {NAN, -5, -5, -0.0F, 4, -2};
        float table[] = {1, NAN, 0, 3, 9};
        slm_indexed_memory memory = {table, values, indices, nullptr, 6, 5};
        assert_ok(slm_indexed_run(scatter, &memory, nullptr));
        assert_memory_equal(table, ((float[]){NAN, NAN, -0.0F, -2, 9}), sizeof table);
        memory.table_count = 0;
        assert_status(slm_indexed_run(scatter, &memory, nullptr), SLM_ERR_INDEX, "position 0");
        slm_indexed_destroy(scatter);
    }
}

// As on a discrete GPU, the table is copied to the device and back.
TEST(test_scatter_add_without_shared_memory)
{
    const slm_indexed_params params = {SLM_SCATTER, .index_bytes = 8, .op = SLM_SCATTER_ADD, .type = SLM_UCHAR,
                                       .negative_from_end = true};
    slm_indexed *scatter = CREATE_INDEXED(&params);
    const int64_t indices[] = {0, -1, 2, INT64_MIN, 0};
    uint8_t table[] = {200, 7, 1};
    const slm_device_info saved_device = context->device;
    context->device.shares_host_memory = false;
    const slm_status status = slm_indexed_run(
        scatter, &(slm_indexed_memory){table, (uint8_t[]){50, 2, 3, 99, 10}, indices, nullptr, 5, 3}, nullptr);
    context->device = saved_device;
    assert_status(status, SLM_ERR_INDEX, "index -9223372036854775808 at position 3");
    assert_memory_equal(table, ((uint8_t[]){4, 7, 6}), sizeof table);

    slm_pending *pending = nullptr;
    const slm_indexed_buffers call = {clCreateBuffer(context->cl, CL_MEM_WRITE_ONLY, 3, nullptr, nullptr),
                                      create_buffer("a", 1),
                                      create_buffer(indices, 8),
                                      nullptr,
                                      1,
                                      3};
    assert_status(slm_indexed_enqueue(scatter, &call, &pending), SLM_ERR_ARGUMENT,
                  "destination buffer is CL_MEM_WRITE_ONLY");
    RELEASE_BUFFERS(call.dst, call.src, call.indices);
    slm_indexed_destroy(scatter);
}

TEST(test_rows_larger_than_2_mib)
{
    verify_env env = {.context = context, .details = stderr};
    const verify_indices rows[] = {{{SLM_GATHER, MIB(2) + 3}, 3, 2, true},
                                   {{SLM_SCATTER, MIB(2) + 4, .op = SLM_SCATTER_ADD, .type = SLM_INT}, 3, 2, true}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_int_equal(verify_indexed_move(&env, &rows[i], (verify_call){}), VERIFY_PASSED);
}

TEST(test_invalid_scatter_ops_are_rejected)
{
    const struct {
        slm_indexed_params params;
        const char *message;
    } rows[] = {
        {{SLM_GATHER, .op = SLM_SCATTER_ADD, .type = SLM_INT}, "only a scatter"},
        {{SLM_SCATTER, 4, .op = SLM_SCATTER_ADD}, "needs a numeric type"},
        {{SLM_SCATTER, 4, .op = 4, .type = SLM_INT}, "op is 4"},
        {{SLM_SCATTER, 4, .op = SLM_SCATTER_MAX, .type = 99}, "type is 99"},
        {{SLM_SCATTER, 6, .op = SLM_SCATTER_MAX, .type = SLM_FLOAT}, "not a multiple of the 4 bytes of a float"},
        {{SLM_SCATTER}, "elem_bytes is 0"},
    };
    slm_indexed *indexed = nullptr;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_status(slm_indexed_create(context, &rows[i].params, &indexed), SLM_ERR_ARGUMENT, rows[i].message);
    assert_status(slm_indexed_create(context, &(slm_indexed_params){SLM_GATHER, SLM_MAX_ROW_BYTES + 1}, &indexed),
                  SLM_ERR_LIMIT, "must be 1 to 268435456");
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
