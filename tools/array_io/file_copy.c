// File I/O and the device alternate on each of the two buffers:
//
//   source         read 0 | move 0 | read 1  | move 1 | read 2  | move 2 |
//   destination    plan   |        | write 0 |        | write 1 |        | write 2
//
// A second thread reads while the calling thread writes.
#include "array_io/file_copy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "array_io/block_reader.h"
#include "base/error.h"
#include "base/sizes.h"
#include "runtime/host_memory.h"
#include "runtime/staging.h"
#include "support/progress.h"
#include "support/temporary_file.h"

constexpr size_t CACHE_LINE_BYTES = 64;
constexpr size_t MIN_PADDED_ROW_BYTES = KIB(16); // the minimum row size to pad, so that the overhead is below 1%

size_t file_move_get_memory_budget(const slm_context *context)
{
    // For a device with dedicated memory, the library packs each operand into an additional staging buffer.
    return MIB(240) - (slm_context_device(context)->shares_host_memory ? 0 : 2 * slm_staging_get_max_bytes(context));
}

static bool has_conversion(const file_move *move)
{
    return move->convert.dst_type != SLM_UNTYPED;
}

size_t file_move_get_dst_elem_bytes(const file_move *move)
{
    return has_conversion(move) ? slm_type_bytes(move->convert.dst_type) : move->view.elem_bytes;
}

slm_status file_move_create_plan(const file_move *move, const array_shape *part, const ptrdiff_t *src_strides_bytes,
                                 const ptrdiff_t *dst_strides_bytes, slm_plan **plan)
{
    const slm_copy_params params = {.elem_bytes = move->view.elem_bytes,
                                    .rank = part->rank,
                                    .shape = part->sizes,
                                    .src_strides_bytes = src_strides_bytes,
                                    .dst_strides_bytes = dst_strides_bytes,
                                    .strategy = move->strategy,
                                    .convert = move->convert};
    SLM_TRY(slm_plan_copy(move->context, &params, plan));
    if (move->prints_plan)
        fprintf(stderr, "%s\n", slm_plan_describe(*plan));
    return SLM_OK;
}

const array_type *file_move_get_swapped_type(const file_move *move)
{
    return has_conversion(move) ? move->type : nullptr;
}

typedef struct {
    const file_move *move;
    block_plan blocks;
    const input_file *input;
    output_file *output;
    size_t header_bytes;
    unsigned char *src, *dst;
    output_rows dst_rows; // the row padding of `dst`
    size_t dst_bytes, written_bytes;
} copy_state;

static slm_status write_block(copy_state *state, size_t block)
{
    const block_runs runs = get_block_runs(&state->blocks, &state->blocks.dst, &state->move->view.shape, block);
    for (size_t run = 0; run < runs.count; run++) {
        size_t file_offset = 0, memory_offset = 0;
        locate_block_run(&runs, run, &file_offset, &memory_offset);
        output_rows rows = state->dst_rows;
        rows.data = state->dst + output_rows_get_offset(&rows, memory_offset);
        const off_t offset =
            output_is_seekable(state->output) ? (off_t)(state->header_bytes + file_offset) : OUTPUT_CURRENT_OFFSET;
        SLM_TRY(output_write_rows(state->output, &rows, runs.bytes, offset));
    }
    state->written_bytes += runs.count * runs.bytes;
    return SLM_OK;
}

static size_t get_result_bytes(const file_move *move)
{
    return array_shape_count_elements(&move->view.shape, 0) * file_move_get_dst_elem_bytes(move);
}

static slm_status create_block_plan(const copy_state *state, slm_plan **plan)
{
    const block_plan *const blocks = &state->blocks;
    ptrdiff_t src_strides[SLM_MAX_RANK] = {}, dst_strides[SLM_MAX_RANK] = {};
    for (size_t axis = 0; axis < blocks->block.rank; axis++) {
        src_strides[axis] = (ptrdiff_t)blocks->src.memory_strides[axis] * (blocks->src.file_strides[axis] < 0 ? -1 : 1);
        dst_strides[axis] = (ptrdiff_t)output_rows_get_offset(&state->dst_rows, blocks->dst.memory_strides[axis]);
    }
    return file_move_create_plan(state->move, &blocks->block, src_strides, dst_strides, plan);
}

static slm_status copy_blocks(copy_state *state)
{
    const block_plan *const blocks = &state->blocks;
    block_reader reader = {.input = state->input,
                           .plan = blocks,
                           .shape = &state->move->view.shape,
                           .swapped = file_move_get_swapped_type(state->move),
                           .memory = state->src};
    progress_line progress = progress_start(get_result_bytes(state->move));
    slm_plan *plan = nullptr;
    slm_status status = SLM_OK;
    for (size_t block = 0; block < blocks->count && status == SLM_OK; block++) {
        block_reader_start(&reader, block);
        status =
            block_reader_finish(&reader, block == 0 ? create_block_plan(state, &plan) : write_block(state, block - 1));
        progress_show(&progress, state->written_bytes);
        // All blocks use the same plan. Plan output beyond the extent of a partial block is not written to the file.
        if (status == SLM_OK)
            status = slm_plan_run(plan, state->dst, state->dst_bytes, state->src, blocks->src.memory_bytes);
        if (state->move->swapped_result)
            array_swap_bytes(state->move->swapped_result, state->dst, state->dst_bytes);
    }
    if (status == SLM_OK)
        status = write_block(state, blocks->count - 1);
    progress_end(&progress);
    slm_plan_destroy(plan);
    return status;
}

static unsigned char *align_to_cache_line(unsigned char *memory)
{
    return memory + -(uintptr_t)memory % CACHE_LINE_BYTES;
}

// Pads long destination rows to an odd number of cache lines, which halves the time of a transpose compared with rows
// that are misaligned or map to one cache set. A device that copies the buffer is faster without padding.
static slm_status pad_rows(copy_state *state)
{
    const array_shape *const block = &state->blocks.block;
    const size_t bytes = state->blocks.dst.memory_bytes;
    const size_t row_bytes = block->rank > 0 ? block->sizes[block->rank - 1] * state->blocks.dst.elem_bytes : bytes;
    bool is_zero_copy = false;
    SLM_TRY(slm_can_wrap_output(state->move->context, true, &is_zero_copy));
    state->dst_rows = (output_rows){.row_bytes = bytes, .pitch_bytes = bytes};
    if (is_zero_copy && row_bytes >= MIN_PADDED_ROW_BYTES)
        state->dst_rows = (output_rows){
            .row_bytes = row_bytes, .pitch_bytes = (size_ceil_div(row_bytes, CACHE_LINE_BYTES) | 1) * CACHE_LINE_BYTES};
    state->dst_bytes = output_rows_get_offset(&state->dst_rows, bytes);
    return SLM_OK;
}

static slm_status run_copy(copy_state *state)
{
    const block_plan *const blocks = &state->blocks;
    SLM_TRY(pad_rows(state));
    unsigned char *memory = nullptr;
    SLM_TRY(input_allocate(blocks->src.memory_bytes + state->dst_bytes + 2 * CACHE_LINE_BYTES, &memory));
    state->src = align_to_cache_line(memory);
    state->dst = align_to_cache_line(state->src + blocks->src.memory_bytes);
    const slm_status status = copy_blocks(state);
    free(memory);
    return status;
}

static slm_status run_copy_via_temporary_file(copy_state state)
{
    output_file scratch, *const output = state.output;
    SLM_TRY(scratch_open(get_result_bytes(state.move), get_result_bytes(state.move), &scratch));
    state.output = &scratch;
    state.header_bytes = 0;
    slm_status status = run_copy(&state);
    if (status == SLM_OK)
        status = scratch_copy_to_output(&scratch, output);
    close(scratch.fd);
    return status;
}

slm_status file_move_run(const file_move *move, const input_file *input, output_file *output, size_t header_bytes)
{
    const bool has_channels = move->convert.scale_count > 1 || move->convert.bias_count > 1;
    const blocks_problem problem = {&move->view, file_move_get_dst_elem_bytes(move),
                                    has_channels ? move->convert.channel_axis : SIZE_MAX, move->memory_bytes};
    copy_state state = {move, plan_blocks(&problem, false), input, output, .header_bytes = header_bytes};
    if (isinf(state.blocks.cost))
        return slm_fail(
            SLM_ERR_LIMIT,
            "the elements of '%s', of %zu bytes each, are too large: a source and a destination element must "
            "fit in %zu bytes of memory",
            input->name, move->view.elem_bytes, move->memory_bytes);
    if (output_is_seekable(output))
        return run_copy(&state);
    // Sequential writes may require very short or repeated reads. A temporary file bounds that cost but needs disk
    // space, so it is used only for a speedup of at least MIN_SPEEDUP.
    constexpr double MIN_SPEEDUP = 4;
    const block_plan in_order = plan_blocks(&problem, true);
    if (in_order.cost > MIN_SPEEDUP * state.blocks.cost)
        return run_copy_via_temporary_file(state);
    state.blocks = in_order;
    return run_copy(&state);
}

slm_status convert_to_row_major(slm_context *context, array_input *input)
{
    if (!input->fortran_order)
        return SLM_OK;
    const file_move move = {context, &input->type, array_view_make_contiguous(&input->shape, input->type.bytes, true),
                            .memory_bytes = file_move_get_memory_budget(context)};
    output_file scratch;
    SLM_TRY(spool_input(&input->file));
    SLM_TRY(scratch_open(get_result_bytes(&move), get_result_bytes(&move), &scratch));
    const slm_status status = file_move_run(&move, &input->file, &scratch, 0);
    input_replace_descriptor(&input->file, scratch.fd, get_result_bytes(&move));
    input->fortran_order = false;
    return status;
}
