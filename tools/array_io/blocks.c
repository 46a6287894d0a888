#include "array_io/blocks.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

// Costs in equivalent bytes copied, measured on ext4 and Linux 7.3 with both files in the page cache; bench/files.sh
// shows their effect. A short write is expensive, since its pages are allocated individually.
constexpr double READ_CALL_COST = 8e3;
constexpr double WRITE_CALL_COST = 80e3;
constexpr double BLOCK_COST = 1e6;     // the cost of a block's kernel launch and thread creation
constexpr double MEMORY_BYTE_COST = 4; // per buffer byte: page faults, and the unoverlapped first read and last write
constexpr double UNCACHED_BYTE_COST = 1.25;
constexpr size_t CACHED_BYTES = MIB(16);
constexpr size_t MIN_MEMORY_BYTES = MIB(2);

// A source gap of up to MAX_GAP_BYTES is read rather than skipped.
constexpr size_t MAX_GAP_BYTES = KIB(4);

// Block dimensions that are a multiple of ALIGNMENT_ELEMENTS keep the rows aligned to cache lines.
constexpr size_t ALIGNMENT_ELEMENTS = 64;

static size_t get_abs_file_stride(const block_operand *operand, size_t axis)
{
    return (size_t)labs(operand->file_strides[axis]);
}

static block_operand make_operand(const array_view *view)
{
    block_operand operand = {
        .elem_bytes = view->elem_bytes, .rank = view->shape.rank, .file_origin = view->origin_bytes};
    for (size_t axis = 0; axis < operand.rank; axis++) {
        operand.file_strides[axis] = view->strides_bytes[axis];
        size_t position = axis;
        for (; position > 0 &&
               get_abs_file_stride(&operand, operand.order[position - 1]) >= get_abs_file_stride(&operand, axis);
             position--)
            operand.order[position] = operand.order[position - 1];
        operand.order[position] = axis;
    }
    return operand;
}

// Computes the memory strides, the memory size and the run count of `operand` for the shape `block`.
static void compute_memory_layout(block_operand *operand, const array_shape *block, size_t max_gap_bytes)
{
    operand->memory_bytes = operand->elem_bytes;
    operand->run_count = 1;
    operand->run_axes = 0;
    for (size_t i = 0; i < operand->rank; i++) {
        const size_t axis = operand->order[i], size = block->sizes[axis], stride = get_abs_file_stride(operand, axis);
        const bool joins_run = operand->run_axes == i && (size == 1 || stride <= operand->memory_bytes + max_gap_bytes);
        operand->memory_strides[axis] = joins_run ? stride : operand->memory_bytes;
        operand->memory_bytes += (size - 1) * operand->memory_strides[axis];
        operand->run_axes += joins_run;
        operand->run_count *= joins_run ? 1 : size;
    }
}

static bool try_block_shape(block_plan *plan, size_t memory_bytes)
{
    compute_memory_layout(&plan->src, &plan->block, MAX_GAP_BYTES);
    compute_memory_layout(&plan->dst, &plan->block, 0);
    return plan->src.memory_bytes + plan->dst.memory_bytes <= memory_bytes;
}

// Increases the block's size on `axis` towards `max_size`, as far as `memory_bytes` allows.
static void grow_axis(block_plan *plan, size_t axis, size_t max_size, size_t memory_bytes)
{
    size_t *const size = &plan->block.sizes[axis], feasible_size = *size;
    while (feasible_size < max_size) {
        *size = max_size - (max_size - feasible_size) / 2;
        if (try_block_shape(plan, memory_bytes))
            feasible_size = *size;
        else
            max_size = *size - 1;
    }
    *size = feasible_size;
}

// Divides `size` evenly without changing the block count, since a partial block costs as much as a full block.
static size_t balance_block_size(size_t block_size, size_t size)
{
    if (block_size >= size)
        return size;
    const size_t multiple = block_size >= 4 * ALIGNMENT_ELEMENTS ? ALIGNMENT_ELEMENTS : 1;
    const size_t blocks = size_ceil_div(size, size_max(size_round_down(block_size, multiple), 1));
    return size_round_up(size_ceil_div(size, blocks), multiple);
}

// Extends the runs of `operand` to `elements` elements, as far as `memory_bytes` allows.
static void grow_runs(block_plan *plan, const block_operand *operand, const array_shape *shape, size_t elements,
                      size_t memory_bytes)
{
    for (size_t i = 0; i < operand->rank; i++) {
        const size_t axis = operand->order[i], size = shape->sizes[axis];
        grow_axis(plan, axis, size_min(elements, size), memory_bytes);
        plan->block.sizes[axis] = balance_block_size(plan->block.sizes[axis], size);
        if (plan->block.sizes[axis] < size)
            return;
        elements = size_ceil_div(elements, size);
    }
}

static void estimate_cost(block_plan *plan, const array_shape *shape)
{
    plan->count = 1;
    for (size_t axis = 0; axis < shape->rank; axis++)
        plan->count *= size_ceil_div(shape->sizes[axis], plan->block.sizes[axis]);
    const size_t bytes = plan->src.memory_bytes + plan->dst.memory_bytes;
    const double block_cost = BLOCK_COST + (double)plan->src.run_count * READ_CALL_COST +
                              (double)plan->dst.run_count * WRITE_CALL_COST +
                              (double)bytes * (bytes > CACHED_BYTES ? UNCACHED_BYTE_COST : 1);
    plan->cost = (double)plan->count * block_cost + (double)bytes * MEMORY_BYTE_COST;
}

// Tries each power-of-two write length, assigns the remaining memory to the reads, and updates `best`.
static void search_block_shapes(const block_plan *minimal_plan, const array_shape *shape, size_t memory_bytes,
                                bool in_order, block_plan *best)
{
    for (size_t elements = 1; elements <= memory_bytes; elements *= 2) {
        block_plan plan = *minimal_plan;
        grow_runs(&plan, &plan.dst, shape, elements, memory_bytes);
        if (!in_order)
            grow_runs(&plan, &plan.src, shape, SIZE_MAX, memory_bytes);
        if (!try_block_shape(&plan, memory_bytes) || (in_order && plan.dst.run_count > 1))
            continue;
        estimate_cost(&plan, shape);
        if (plan.cost < best->cost)
            *best = plan;
    }
}

block_plan plan_blocks(const blocks_problem *problem, bool in_order)
{
    const array_shape *const shape = &problem->source->shape;
    const array_view destination = array_view_make_contiguous(shape, problem->dst_elem_bytes, false);
    block_plan minimal_plan = {
        .block = *shape, .src = make_operand(problem->source), .dst = make_operand(&destination)};
    for (size_t axis = 0; axis < shape->rank; axis++)
        if (axis != problem->unsplit_axis)
            minimal_plan.block.sizes[axis] = 1;
    block_plan best = {.cost = INFINITY};
    for (size_t memory_bytes = MIN_MEMORY_BYTES; memory_bytes < problem->memory_bytes; memory_bytes *= 2)
        search_block_shapes(&minimal_plan, shape, memory_bytes, in_order, &best);
    search_block_shapes(&minimal_plan, shape, problem->memory_bytes, in_order, &best);
    return best;
}

block_runs get_block_runs(const block_plan *plan, const block_operand *operand, const array_shape *shape, size_t block)
{
    block_runs runs = {
        .operand = operand, .count = 1, .bytes = operand->elem_bytes, .file_offset = operand->file_origin};
    for (size_t axis = shape->rank; axis-- > 0;) {
        const size_t full_size = plan->block.sizes[axis], blocks = size_ceil_div(shape->sizes[axis], full_size);
        const size_t first = block % blocks * full_size, size = size_min(full_size, shape->sizes[axis] - first);
        block /= blocks;
        runs.sizes[axis] = size;
        if (operand->file_strides[axis] >= 0) {
            runs.file_offset += first * get_abs_file_stride(operand, axis);
        } else {
            // A reversed axis starts at the end of the block in memory, even if the block is partial.
            runs.file_offset -= (first + size - 1) * get_abs_file_stride(operand, axis);
            runs.memory_offset += (full_size - size) * operand->memory_strides[axis];
        }
    }
    for (size_t i = 0; i < operand->rank; i++) {
        const size_t axis = operand->order[i];
        if (i < operand->run_axes)
            runs.bytes += (runs.sizes[axis] - 1) * get_abs_file_stride(operand, axis);
        else
            runs.count *= runs.sizes[axis];
    }
    return runs;
}

void locate_block_run(const block_runs *runs, size_t run, size_t *file_offset, size_t *memory_offset)
{
    const block_operand *const operand = runs->operand;
    *file_offset = runs->file_offset;
    *memory_offset = runs->memory_offset;
    for (size_t i = operand->run_axes; i < operand->rank; i++) {
        const size_t axis = operand->order[i], index = run % runs->sizes[axis];
        run /= runs->sizes[axis];
        *file_offset += index * get_abs_file_stride(operand, axis);
        *memory_offset += index * operand->memory_strides[axis];
    }
}
