// Tests gathers and scatters on strided views: against hand-computed results, and against gold on random layouts.
// SLM_TEST_SEED sets the seed, and SLM_TEST_SHAPES the number of layouts.
#include <sys/mman.h>

#include "runtime/context.h"
#include "support.h"
#include "verify/move_cases.h"

static verify_env env;

// Assigns strides of a view with gaps, in a random order of the axes with `is_used`.
static void generate_strides(size_t rank, const size_t *shape, const bool *is_used, size_t item_bytes,
                             size_t granule_bytes, ptrdiff_t *strides)
{
    const bool is_packed = generate_in_range(0, 1);
    size_t order[GOLD_MAX_INDEXED_AXES + 1], bytes = item_bytes;
    for (size_t i = 0; i < rank; i++) {
        const size_t slot = is_packed || generate_in_range(0, 1) ? i : generate_in_range(0, i);
        order[i] = slot == i ? 0 : order[slot];
        order[slot] = rank - 1 - i;
    }
    for (size_t i = 0; i < rank; i++) {
        const size_t axis = order[i];
        strides[axis] = 0;
        if (!is_used[axis])
            continue;
        bytes += is_packed || generate_in_range(0, 2) ? 0 : granule_bytes * generate_in_range(1, 3);
        strides[axis] = is_packed || generate_in_range(0, 3) ? (ptrdiff_t)bytes : -(ptrdiff_t)bytes;
        bytes *= shape[axis];
    }
}

static slm_indexed_params generate_params(size_t index)
{
    static const size_t copy_sizes[] = {1, 2, 3, 4, 4, 4, 8, 8, 12, 16, 40, 200};
    slm_indexed_params params = {.direction = index % 3 ? SLM_SCATTER : SLM_GATHER,
                                 .elem_bytes = copy_sizes[generate_in_range(0, COUNT_OF(copy_sizes) - 1)],
                                 .index_bytes = (size_t)1 << size_min(generate_in_range(0, 4), 3),
                                 .masked = generate_in_range(0, 3) == 0,
                                 .signed_indices = generate_in_range(0, 1),
                                 .negative_from_end = generate_in_range(0, 1)};
    if (index % 3 == 2) {
        params.op = (slm_scatter_op)generate_in_range(SLM_SCATTER_ADD, SLM_SCATTER_MAX);
        params.type = (slm_type)generate_in_range(SLM_CHAR, SLM_BFLOAT16);
        params.elem_bytes = slm_type_bytes(params.type) * (generate_in_range(0, 2) ? 1 : generate_in_range(2, 21));
        // The reference's addends are exact only in sums of up to 256.
        if (params.op == SLM_SCATTER_ADD && params.type >= SLM_HALF && slm_type_bytes(params.type) == 2)
            params.op = SLM_SCATTER_MAX;
    }
    return params;
}

static gold_indexed_view generate_view(slm_indexed_params params, size_t max_bytes)
{
    const bool is_scatter = params.direction == SLM_SCATTER;
    gold_indexed_view view = {.params = params, .rank = generate_in_range(0, GOLD_MAX_INDEXED_AXES)};
    view.keeps_last = generate_in_range(0, 1);
    view.swaps_table_bytes = params.op && generate_in_range(0, 5) == 0;
    bool in_table[GOLD_MAX_INDEXED_AXES + 1], in_list[GOLD_MAX_INDEXED_AXES], in_indices[GOLD_MAX_INDEXED_AXES];
    size_t table_shape[GOLD_MAX_INDEXED_AXES + 1], elem_count = size_max(max_bytes / params.elem_bytes, 1),
                                                   lane_count = 1;
    const size_t first_axis = generate_in_range(0, GOLD_MAX_INDEXED_AXES);
    for (size_t i = 0; i < view.rank; i++) {
        const size_t axis = (first_axis + i) % view.rank, limit = (size_t)1 << generate_in_range(1, 10);
        view.shape[axis] = generate_in_range(1, i + 1 == view.rank ? elem_count : size_min(limit, elem_count));
        elem_count /= view.shape[axis];
        in_table[axis] = generate_in_range(0, 1);
        in_list[axis] = !is_scatter || generate_in_range(0, 5);
        in_indices[axis] = generate_in_range(0, in_table[axis] ? 1 : 7);
        lane_count *= in_table[axis] ? view.shape[axis] : 1;
    }
    const size_t max_rows = size_max(4 * max_bytes / params.elem_bytes / lane_count, 3);
    view.table_count = generate_in_range(1, size_min(max_rows, (size_t)1 << generate_in_range(2, 20)));

    // The indexed axis is inserted among the table's other axes.
    const size_t row_axis = generate_in_range(0, view.rank);
    const size_t granule_bytes = generate_in_range(0, 4) ? params.elem_bytes : 1;
    memcpy(table_shape, view.shape, sizeof view.shape);
    memmove(table_shape + row_axis + 1, table_shape + row_axis, (view.rank - row_axis) * sizeof *table_shape);
    memmove(in_table + row_axis + 1, in_table + row_axis, view.rank - row_axis);
    table_shape[row_axis] = view.table_count;
    in_table[row_axis] = true;
    ptrdiff_t strides[GOLD_MAX_INDEXED_AXES + 1];
    generate_strides(view.rank + 1, table_shape, in_table, params.elem_bytes, granule_bytes, strides);
    view.row_stride = strides[row_axis];
    for (size_t i = 0; i < view.rank; i++)
        view.table_strides[i] = strides[i + (i >= row_axis)];
    generate_strides(view.rank, view.shape, in_list, params.elem_bytes, granule_bytes, view.list_strides);
    generate_strides(view.rank, view.shape, in_indices, params.index_bytes, params.index_bytes, view.index_strides);
    return view;
}

static void assert_view_matches_gold(const gold_indexed_view *view, verify_call call, size_t number)
{
    const size_t granule = generate_in_range(0, 3) ? 16 : 1;
    call.src_shift = granule * generate_in_range(0, 7);
    call.dst_shift = granule * generate_in_range(0, 7);
    if (verify_indexed_view(&env, view, call) == VERIFY_FAILED)
        fail_msg("layout %zu: direction %d, op %d, %zu bytes, rank %zu, %zu rows", number, view->params.direction,
                 view->params.op, view->params.elem_bytes, view->rank, view->table_count);
}

// With four threads and no cache, arrays of a few MiB reach the paths of large moves.
TEST(test_native_moves_match_gold)
{
    for (size_t i = 0; i < get_env_size("SLM_TEST_SHAPES", 1200 / get_sample_interval()); i++) {
        use_native_moves(generate_in_range(0, 1));
        context->host_cpu.thread_count = generate_in_range(1, 4);
        context->host_cpu.cache_bytes = generate_in_range(0, 1) ? 1 : context->host_cpu.cache_bytes;
        const gold_indexed_view view = generate_view(generate_params(i), generate_in_range(0, 3) ? KIB(8) : MIB(1));
        assert_view_matches_gold(&view, (verify_call){}, i);
    }
    use_device(state);
}

// Rows of at least 512 bytes in a table above 256 KiB are sorted into buckets.
TEST(test_scatters_of_long_rows_match_gold)
{
    for (size_t i = 0; i < get_env_size("SLM_TEST_SHAPES", 96 / get_sample_interval()); i++) {
        use_native_moves(generate_in_range(0, 1));
        context->host_cpu.thread_count = generate_in_range(1, 4);
        context->host_cpu.cache_bytes = generate_in_range(0, 1) ? 1 : context->host_cpu.cache_bytes;
        gold_indexed_view view = {.params = generate_params(1 + i % 2), .rank = 2, .keeps_last = true};
        const size_t elem_bytes = view.params.elem_bytes, columns = generate_in_range(512, 3000) / elem_bytes + 1,
                     row_bytes = columns * elem_bytes;
        view.params.index_bytes = size_max(view.params.index_bytes, 2);
        view.table_count = generate_in_range(KIB(300), MIB(4)) / row_bytes;
        view.shape[0] = generate_in_range(KIB(500), MIB(2)) / row_bytes;
        view.shape[1] = columns;
        view.table_strides[1] = view.list_strides[1] = (ptrdiff_t)elem_bytes;
        generate_strides(1, &view.table_count, &(bool){true}, row_bytes, elem_bytes, &view.row_stride);
        generate_strides(1, view.shape, &(bool){true}, row_bytes, elem_bytes, view.list_strides);
        generate_strides(1, view.shape, &(bool){true}, view.params.index_bytes, view.params.index_bytes,
                         view.index_strides);
        assert_view_matches_gold(&view, (verify_call){}, i);
    }
    use_device(state);
}

// Each iteration builds one program.
TEST(test_kernels_match_gold)
{
    for (size_t i = 0; i < get_env_size("SLM_TEST_SHAPES", get_sample_interval() > 1 ? 3 : 18); i++) {
        slm_indexed_params params = generate_params(i);
        // Packed rows would build further programs, which other tests cover.
        params.index_bytes = i < 6 ? size_min(params.index_bytes, 2) : params.index_bytes;
        for (size_t call = 0; call < 24; call++) {
            const size_t max_bytes = context->traits.quirks.limits_loop_iterations ? KIB(4) : KIB(call % 4 ? 8 : 400);
            const gold_indexed_view view = generate_view(params, max_bytes);
            assert_view_matches_gold(&view, (verify_call){2 - i % 2, generate_in_range(0, 1)}, i);
        }
    }
}

TEST(test_middle_axis_and_error_position)
{
    use_native_moves(0);
    slm_indexed *gather = CREATE_INDEXED(&(slm_indexed_params){SLM_GATHER, 1, 1, .negative_from_end = true});
    const slm_indexed_layout layout = {.rank = 3,
                                       .shape = (size_t[]){2, 3, 2},
                                       .row_stride_bytes = 2,
                                       .table_strides_bytes = (ptrdiff_t[]){6, 0, 1},
                                       .index_strides_bytes = (ptrdiff_t[]){0, -1, 0}};
    char out[] = "............";
    size_t position = 0;
    const slm_indexed_memory memory = {out, "abcdefABCDEF", (int8_t[]){-4, 0, -1}, .table_count = 3};
    assert_status(slm_indexed_run_strided(gather, &layout, &memory, &position), SLM_ERR_INDEX,
                  "index -4 at position 2 is out of range: the table has 3");
    assert_int_equal(position, 2);
    assert_string_equal(out, "efab..EFAB..");
    slm_indexed_destroy(gather);
    use_device(state);
}

// All other pages are inaccessible. The table exceeds a buffer, so it is not sent to the device.
TEST(test_only_indexed_rows_of_a_large_table_are_accessed)
{
    enum { ROW_BYTES = 1 << 20, ROW_COUNT = 1 << 16 };
    const size_t table_bytes = (size_t)ROW_BYTES * ROW_COUNT;
    uint32_t *table = mmap(nullptr, table_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(table, MAP_FAILED);
    const uint16_t indices[] = {ROW_COUNT - 1, 7, ROW_COUNT - 1};
    for (size_t i = 0; i < COUNT_OF(indices); i++)
        assert_int_equal(mprotect((char *)table + (size_t)indices[i] * ROW_BYTES, 4096, PROT_READ | PROT_WRITE), 0);
    const slm_indexed_layout layout = {.rank = 2,
                                       .shape = (size_t[]){3, 2},
                                       .row_stride_bytes = ROW_BYTES,
                                       .table_strides_bytes = (ptrdiff_t[]){0, 8},
                                       .index_strides_bytes = (ptrdiff_t[]){2, 0}};
    slm_indexed *scatter =
        CREATE_INDEXED(&(slm_indexed_params){SLM_SCATTER, 4, 2, .op = SLM_SCATTER_ADD, .type = SLM_UINT});
    slm_indexed *gather = CREATE_INDEXED(&(slm_indexed_params){SLM_GATHER, 4, 2});
    uint32_t actual[6] = {};
    const uint32_t values[] = {1, 2, 30, 40, 500, 600};
    assert_ok(slm_indexed_run_strided(
        scatter, &layout, &(slm_indexed_memory){table, values, indices, .table_count = ROW_COUNT}, nullptr));
    assert_ok(slm_indexed_run_strided(
        gather, &layout, &(slm_indexed_memory){actual, table, indices, .table_count = ROW_COUNT}, nullptr));
    assert_memory_equal(actual, ((uint32_t[]){501, 602, 30, 40, 501, 602}), sizeof actual);
    slm_indexed_destroy(scatter);
    slm_indexed_destroy(gather);
    munmap(table, table_bytes);
}

TEST(test_invalid_layouts_are_rejected)
{
    const size_t shape[] = {2, 3}, huge_shape[] = {(size_t)1 << 40, (size_t)1 << 40};
    const struct {
        slm_direction direction;
        slm_status status;
        slm_indexed_layout layout;
        const char *message;
    } rows[] = {
        {SLM_GATHER, SLM_ERR_LIMIT, {SLM_MAX_RANK + 1, shape}, "rank is 65"},
        {SLM_GATHER, SLM_ERR_ARGUMENT, {2}, "shape is NULL"},
        {SLM_GATHER, SLM_ERR_LIMIT, {2, huge_shape}, "overflows size_t at axis 0"},
        {SLM_GATHER, SLM_ERR_LIMIT, {2, shape, PTRDIFF_MIN}, "the table overflows size_t"},
        {SLM_GATHER,
         SLM_ERR_ARGUMENT,
         {2, shape, 4, .list_strides_bytes = (ptrdiff_t[]){0, 4}},
         "overlaps itself: axis 0"},
        {SLM_GATHER,
         SLM_ERR_ARGUMENT,
         {2, shape, 400},
         "the source (804 bytes) and the destination (24 bytes) overlap"},
        {SLM_GATHER, SLM_ERR_ARGUMENT, {2, shape, 4, .swaps_table_bytes = true}, "has no op"},
        {SLM_SCATTER, SLM_ERR_ARGUMENT, {2, shape, 8, (ptrdiff_t[]){0, 4}}, "overlaps itself"},
        {SLM_SCATTER, SLM_ERR_ARGUMENT, {2, shape, 0}, "overlaps itself"},
    };
    uint32_t words[256] = {};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        slm_indexed *indexed = CREATE_INDEXED(&(slm_indexed_params){rows[i].direction, 4});
        const slm_indexed_memory memory = {words + 32, words + 8, words, .table_count = 3};
        assert_status(slm_indexed_run_strided(indexed, &rows[i].layout, &memory, nullptr), rows[i].status,
                      rows[i].message);
        slm_indexed_destroy(indexed);
    }
}

static int setup_group(void **state)
{
    open_context(state);
    env = (verify_env){.context = context, .random = *test_random, .details = stderr};
    test_random = &env.random;
    return 0;
}

int main(void)
{
    return run_registered_tests(setup_group, close_context);
}
