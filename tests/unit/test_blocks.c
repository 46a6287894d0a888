// Tests the partitioning of a file-to-file copy into blocks. A low memory limit makes small arrays cover all paths.
#include <math.h>

#include "array_io/blocks.h"
#include "support.h"
#include "verify/gold/random.h"

static size_t generate_below(gold_random *random, size_t bound)
{
    return gold_generate_in_range(random, 0, bound - 1);
}

// Generates a sliced and permuted view with 4-byte elements.
static array_view generate_view(gold_random *random, size_t *file_bytes)
{
    static const char *const items[] = {":", ":", "::-1", "::-1", "::2", "-2::-3", "1:-1", "::40", "-1"};
    array_shape shape = {.rank = 1 + generate_below(random, 4)};
    char text[64] = "";
    for (size_t axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] =
            3 + generate_below(random, generate_below(random, 3) ? (size_t)pow(4e5, 1 / (double)shape.rank) : 2);
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s,",
                 items[generate_below(random, COUNT_OF(items))]);
    }
    *file_bytes = array_shape_count_elements(&shape, 0) * sizeof(uint32_t);
    array_view view = array_view_make_contiguous(&shape, sizeof(uint32_t), generate_below(random, 2));
    array_slice slice;
    assert_ok(array_slice_parse(text, &slice));
    assert_ok(array_view_slice(&view, &slice));
    int64_t axes[4] = {};
    for (size_t axis = 0; axis < view.shape.rank; axis++) {
        const size_t other = generate_below(random, axis + 1);
        axes[axis] = axes[other];
        axes[other] = (int64_t)axis;
    }
    assert_ok(array_view_permute(&view, axes, view.shape.rank));
    return view;
}

// Returns the byte offset in `view` of the element with the row-major index `element`.
static size_t compute_element_offset(const array_view *view, size_t element)
{
    size_t offset = view->origin_bytes;
    for (size_t axis = view->shape.rank; axis-- > 0; element /= view->shape.sizes[axis])
        offset += element % view->shape.sizes[axis] * (size_t)view->strides_bytes[axis];
    return offset;
}

// Returns the view of one source block in memory, as the device's copy plan reads it.
static array_view make_block_view(const block_plan *plan)
{
    array_view view = {.shape = plan->block};
    for (size_t axis = 0; axis < view.shape.rank; axis++) {
        const bool is_flipped = plan->src.file_strides[axis] < 0;
        view.strides_bytes[axis] = (ptrdiff_t)plan->src.memory_strides[axis] * (is_flipped ? -1 : 1);
        view.origin_bytes += is_flipped ? (view.shape.sizes[axis] - 1) * plan->src.memory_strides[axis] : 0;
    }
    return view;
}

// Simulates `plan`. Each 4-byte source element contains its file offset, and is widened to 8 bytes.
static void verify_block_plan(const block_plan *plan, const array_view *view, size_t file_bytes, bool in_order)
{
    const size_t count = array_shape_count_elements(&view->shape, 0);
    const array_view block_view = make_block_view(plan);
    uint32_t *const src = calloc(plan->src.memory_bytes, 1);
    uint64_t *const result = calloc(count, sizeof *result);
    size_t written = 0, file_offset = 0, memory_offset = 0;
    for (size_t block = 0; block < plan->count; block++) {
        const block_runs reads = get_block_runs(plan, &plan->src, &view->shape, block),
                         writes = get_block_runs(plan, &plan->dst, &view->shape, block);
        for (size_t run = 0; run < reads.count; run++) {
            locate_block_run(&reads, run, &file_offset, &memory_offset);
            assert_true(reads.bytes <= file_bytes && file_offset <= file_bytes - reads.bytes);
            assert_true(memory_offset + reads.bytes <= plan->src.memory_bytes);
            for (size_t offset = 0; offset < reads.bytes; offset += sizeof *src)
                src[(memory_offset + offset) / sizeof *src] = file_offset + offset;
        }
        for (size_t run = 0; run < writes.count; run++, written += writes.bytes) {
            locate_block_run(&writes, run, &file_offset, &memory_offset);
            assert_true(memory_offset + writes.bytes <= plan->dst.memory_bytes);
            assert_true(file_offset + writes.bytes <= count * sizeof *result && (!in_order || file_offset == written));
            for (size_t offset = 0; offset < writes.bytes; offset += sizeof *result)
                result[(file_offset + offset) / sizeof *result] =
                    src[compute_element_offset(&block_view, (memory_offset + offset) / sizeof *result) / sizeof *src];
        }
    }
    assert_int_equal(written, count * sizeof *result);
    for (size_t element = 0; element < count; element++)
        assert_int_equal(result[element], compute_element_offset(view, element));
    free(src);
    free(result);
}

TEST(test_blocks_cover_view_exactly)
{
    gold_random random = 1;
    size_t multi_block_count = 0;
    for (size_t i = 0; i < 600; i++) {
        size_t file_bytes = 0;
        const array_view view = generate_view(&random, &file_bytes);
        const size_t unsplit_axis =
            i % 3 == 0 && view.shape.rank > 0 ? generate_below(&random, view.shape.rank) : SIZE_MAX;
        const blocks_problem problem = {&view, sizeof(uint64_t), unsplit_axis,
                                        (size_t)64 << generate_below(&random, 12)};
        const bool in_order = i % 2;
        const block_plan plan = plan_blocks(&problem, in_order);
        if (isinf(plan.cost)) {
            assert_true(unsplit_axis != SIZE_MAX);
            continue;
        }
        assert_true(plan.src.memory_bytes + plan.dst.memory_bytes <= problem.memory_bytes);
        assert_true(unsplit_axis == SIZE_MAX || plan.block.sizes[unsplit_axis] == view.shape.sizes[unsplit_axis]);
        verify_block_plan(&plan, &view, file_bytes, in_order);
        multi_block_count += plan.count > 1;
    }
    assert_true(multi_block_count > 150);
}

// With short I/O runs, the run time would grow superlinearly with the file size.
TEST(test_transpose_io_runs_have_minimum_length)
{
    for (size_t rows = 2; rows <= (size_t)1 << 36; rows = 5 * rows + 1) {
        for (size_t bytes = MIB(512); bytes <= MIB(1 << 22); bytes *= 8) {
            const array_shape shape = {2, {rows, bytes / rows + 1}};
            const array_view view = array_view_make_contiguous(&shape, 4, true);
            const block_plan plan = plan_blocks(&(blocks_problem){&view, 4, SIZE_MAX, MIB(240)}, false);
            assert_true(plan.src.memory_bytes / plan.src.run_count >= KIB(2));
            assert_true(plan.dst.memory_bytes / plan.dst.run_count >= KIB(16));
        }
    }
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
