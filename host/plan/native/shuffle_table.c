#include "plan/native/shuffle_table.h"

#include <string.h>
#include <sys/param.h>

#include "base/sizes.h"

enum { MAX_BLOCK_BYTES = SLM_MAX_SHUFFLE_VECTORS * WIDE_VECTOR_BYTES, TARGET_BLOCK_BYTES = 160 };

// The source offset of each byte of a block, and the range that contains the offsets.
typedef struct {
    size_t bytes;
    ptrdiff_t offsets[MAX_BLOCK_BYTES], lowest, highest;
} block_sources;

static void repeat_block(block_sources *block, size_t count, ptrdiff_t src_stride)
{
    for (size_t i = block->bytes; i < count * block->bytes; i++)
        block->offsets[i] = block->offsets[i - block->bytes] + src_stride;
    block->bytes *= count;
    *(src_stride < 0 ? &block->lowest : &block->highest) += (ptrdiff_t)(count - 1) * src_stride;
}

// Covers the 16 bytes at `dst_offset` with windows that stay within the block's range. Returns the window count, which
// exceeds `max_windows` on failure. If `windows` is NULL, the windows are only counted.
static size_t cover_half_vector(const block_sources *block, size_t dst_offset, size_t max_windows,
                                slm_shuffle_window *windows, size_t half)
{
    const ptrdiff_t *const offsets = block->offsets + dst_offset;
    size_t count = 0;
    for (ptrdiff_t covered_end = block->lowest; count <= max_windows; count++) {
        ptrdiff_t start = PTRDIFF_MAX;
        for (size_t i = 0; i < VECTOR_BYTES; i++)
            start = MIN(start, offsets[i] >= covered_end ? offsets[i] : PTRDIFF_MAX);
        if (start == PTRDIFF_MAX)
            break;
        start = MIN(start, block->highest + 1 - VECTOR_BYTES);
        covered_end = start + VECTOR_BYTES;
        if (!windows)
            continue;
        windows[count].src_offsets[half] = start;
        for (size_t i = 0; i < VECTOR_BYTES; i++)
            windows[count].indices[half][i] =
                (size_t)(offsets[i] - start) < VECTOR_BYTES ? (unsigned char)(offsets[i] - start) : UINT8_MAX;
    }
    return count;
}

static size_t get_half_vector_offset(const block_sources *block, size_t index)
{
    return size_min(index * VECTOR_BYTES, block->bytes - VECTOR_BYTES);
}

// Returns the number of rows that fill whole vectors, or else enough rows that the overlapping last vector is cheap.
static size_t choose_block_rows(const slm_axis *axis, size_t row_bytes)
{
    const size_t whole_rows = WIDE_VECTOR_BYTES / size_get_lowest_bit(row_bytes | WIDE_VECTOR_BYTES);
    const size_t rows = whole_rows * row_bytes <= TARGET_BLOCK_BYTES ? whole_rows : TARGET_BLOCK_BYTES / row_bytes;
    // A window must fit in the block's source range, even if the rows repeat source elements.
    const size_t window_rows = axis->src_stride ? size_ceil_div(VECTOR_BYTES, get_magnitude(axis->src_stride)) : 1;
    return size_min(size_round_up(window_rows, rows), axis->size);
}

bool slm_make_shuffle_table(const slm_problem *problem, size_t max_windows, slm_shuffle_table *table, size_t *row_axis)
{
    const size_t contiguous_axis_count = slm_problem_count_contiguous_axes(problem);
    if (contiguous_axis_count == 0 || problem->elem_bytes >= VECTOR_BYTES)
        return false;
    block_sources block;
    block.bytes = 1;
    block.offsets[0] = block.lowest = block.highest = 0;
    repeat_block(&block, problem->elem_bytes, 1);
    const slm_axis *axis = problem->axes;
    for (; axis + 1 < problem->axes + contiguous_axis_count && block.bytes * axis->size < WIDE_VECTOR_BYTES; axis++)
        repeat_block(&block, axis->size, axis->src_stride);
    *row_axis = (size_t)(axis - problem->axes);
    table->block_rows = choose_block_rows(axis, block.bytes);
    table->src_row_stride = axis->src_stride;
    table->dst_row_stride = axis->dst_stride;
    if (block.bytes * table->block_rows > MAX_BLOCK_BYTES)
        return false;
    repeat_block(&block, table->block_rows, axis->src_stride);
    if (block.bytes < VECTOR_BYTES || block.highest - block.lowest + 1 < VECTOR_BYTES)
        return false;

    table->vector_count = size_ceil_div(block.bytes, WIDE_VECTOR_BYTES);
    max_windows = size_min(max_windows, SLM_MAX_SHUFFLE_WINDOWS / table->vector_count);
    size_t window_count = 0;
    for (size_t i = 0; i < 2 * table->vector_count && window_count <= max_windows; i++)
        window_count = size_max(window_count,
                                cover_half_vector(&block, get_half_vector_offset(&block, i), max_windows, nullptr, 0));
    if (window_count > max_windows)
        return false;
    table->windows_per_vector = window_count;
    // An unused window loads the block's lowest bytes, and selects none of them.
    for (size_t i = 0; i < table->vector_count * window_count; i++) {
        memset(table->windows[i].indices, UINT8_MAX, sizeof table->windows[i].indices);
        table->windows[i].src_offsets[0] = table->windows[i].src_offsets[1] = block.lowest;
    }
    for (size_t i = 0; i < 2 * table->vector_count; i++) {
        table->dst_offsets[i / 2][i % 2] = get_half_vector_offset(&block, i);
        cover_half_vector(&block, table->dst_offsets[i / 2][i % 2], window_count, table->windows + i / 2 * window_count,
                          i % 2);
    }
    return true;
}
