// Gathers from a table of any size, in bounded memory. The list is written in order, a batch of indices at a time.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array_io/file_copy.h"
#include "array_io/row_reader.h"
#include "array_io/stream.h"
#include "base/error.h"
#include "base/sizes.h"
#include "cli/indexed/index_batch.h"
#include "runtime/context.h"
#include "support/progress.h"
#include "support/temporary_file.h"

// The limit of the large buffers together. With the driver's memory, the process stays within 256 MiB.
constexpr size_t MEMORY_BYTES = MIB(128);
// The cost of reading one row separately, in equivalent bytes copied.
constexpr size_t READ_CALL_BYTES = KIB(4);

typedef enum {
    READ_SLABS,     // the indices select much of a slab that fits in memory: loads it, and calls the library
    READ_ROWS,      // reads the selected rows of each batch
    READ_LONG_ROWS, // copies one row at a time, in pieces
} read_method;

typedef struct {
    indexed_run *run;
    output_file *output;
    read_method method;
    size_t slab_step; // the number of slabs per iteration; 1 unless all indices are one batch
    index_batch batch;
    unsigned char *table, *list, *sort_scratch;
    slm_indexed *move;
    row_reader reader;
    progress_line progress;
    size_t written_bytes;
} gather_state;

static read_method choose_method(const indexed_run *run)
{
    const size_t slab_bytes = run->row_count * run->row_bytes;
    if (run->row_bytes > STREAM_BATCH_BYTES)
        return READ_LONG_ROWS;
    const bool is_dense = slab_bytes / (run->row_bytes + READ_CALL_BYTES) < run->index_count;
    return is_dense && slab_bytes <= MEMORY_BYTES ? READ_SLABS : READ_ROWS;
}

// A small batch stays in the cache. A large one is faster only if its rows are dense enough to share reads.
static size_t choose_batch_capacity(const gather_state *state)
{
    const indexed_run *const run = state->run;
    const size_t entry_bytes = run->slab_count > 1 ? run->row_bytes : size_max(run->row_bytes, sizeof(uint64_t));
    const size_t small_capacity = size_max(STREAM_BATCH_BYTES / entry_bytes, 1);
    if (state->method != READ_ROWS)
        return small_capacity;
    const size_t large_capacity = MEMORY_BYTES / (run->row_bytes + 2 * sizeof(uint64_t) + 1);
    const size_t spacing_bytes = run->row_count * run->row_bytes / size_min(large_capacity, run->index_count);
    return size_min(spacing_bytes < READ_CALL_BYTES ? large_capacity : small_capacity,
                    row_reader_get_max_count(&state->reader));
}

static slm_status prepare_gather(gather_state *state)
{
    indexed_run *const run = state->run;
    input_file *const table = &run->inputs[INPUT_TABLE].file;
    state->method = choose_method(run);
    state->reader = (row_reader){.input = table,
                                 .row_count = run->row_count,
                                 .row_bytes = run->row_bytes,
                                 .thread_count = run->context->host_cpu.thread_count};
    SLM_TRY(index_batch_create(run, choose_batch_capacity(state), false, &state->batch));
    const size_t capacity = state->batch.capacity;
    const size_t table_bytes = state->method == READ_SLABS ? run->row_count * run->row_bytes : 0;
    const size_t list_bytes = state->method == READ_LONG_ROWS ? STREAM_BATCH_BYTES : capacity * run->row_bytes;
    state->slab_step =
        capacity < run->index_count ? 1 : stream_get_batch_units(size_max(table_bytes, list_bytes), run->slab_count);
    SLM_TRY(input_allocate(state->slab_step * list_bytes, &state->list));
    if (state->method == READ_SLABS) {
        SLM_TRY(input_allocate(state->slab_step * table_bytes, &state->table));
        return index_batch_create_move(run, &state->batch, &state->move);
    }
    SLM_TRY(input_allocate(capacity * sizeof(uint64_t), &state->sort_scratch));
    return spool_input(table);
}

static slm_status write_list(gather_state *state, size_t bytes)
{
    SLM_TRY(output_write(state->output, state->list, bytes));
    state->written_bytes += bytes;
    progress_show(&state->progress, state->written_bytes);
    return SLM_OK;
}

static slm_status copy_long_row(gather_state *state, size_t slab)
{
    const indexed_run *const run = state->run;
    const input_file *const table = &run->inputs[INPUT_TABLE].file;
    const bool is_enabled = !state->batch.mask || state->batch.mask[0];
    const size_t offset = (slab * run->row_count + state->batch.rows[0]) * run->row_bytes;
    for (size_t done = 0; done < run->row_bytes; done += STREAM_BATCH_BYTES) {
        const size_t bytes = size_min(run->row_bytes - done, STREAM_BATCH_BYTES);
        if (is_enabled)
            SLM_TRY(input_check_read(table, input_read_at(table, offset + done, state->list, bytes)));
        else
            memset(state->list, 0, bytes);
        SLM_TRY(write_list(state, bytes));
    }
    return SLM_OK;
}

static slm_status gather_batch(gather_state *state, size_t first_slab, size_t slab_count)
{
    const indexed_run *const run = state->run;
    if (state->method == READ_LONG_ROWS)
        return copy_long_row(state, first_slab);
    const size_t bytes = slab_count * state->batch.count * run->row_bytes;
    if (state->batch.mask)
        memset(state->list, 0, bytes);
    if (state->method == READ_ROWS)
        SLM_TRY(row_reader_read(&state->reader, first_slab, slab_count, state->list));
    else
        SLM_TRY(
            index_batch_move(run, &state->batch, state->move, slab_count, run->row_count, state->table, state->list));
    return write_list(state, bytes);
}

static slm_status gather_slabs(gather_state *state, size_t first_slab, size_t slab_count)
{
    indexed_run *const run = state->run;
    index_batch *const batch = &state->batch;
    if (state->method == READ_SLABS)
        SLM_TRY(input_read_exactly(&run->inputs[INPUT_TABLE].file, state->table,
                                   slab_count * run->row_count * run->row_bytes));
    for (size_t first = 0; first < run->index_count; first += batch->capacity) {
        if (first_slab == 0 || batch->capacity < run->index_count) {
            SLM_TRY(index_batch_read(run, first, batch));
            if (state->method == READ_ROWS)
                row_reader_select(&state->reader, batch->rows, (uint64_t *)state->sort_scratch, batch->mask,
                                  batch->count);
        }
        SLM_TRY(gather_batch(state, first_slab, slab_count));
    }
    return SLM_OK;
}

// Writes the list in the table's file order.
static slm_status gather_to_file(indexed_run *run, output_file *output)
{
    gather_state state = {run, output, .progress = progress_start(run->slab_count * run->index_count * run->row_bytes)};
    slm_status status = prepare_gather(&state);
    for (size_t slab = 0; slab < run->slab_count && status == SLM_OK; slab += state.slab_step)
        status = gather_slabs(&state, slab, size_min(state.slab_step, run->slab_count - slab));
    progress_end(&state.progress);
    slm_indexed_destroy(state.move);
    index_batch_destroy(&state.batch);
    free(state.table);
    free(state.list);
    free(state.sort_scratch);
    return status;
}

// Gathers into a Fortran-order scratch file, and copies that to the output in row-major order.
static slm_status gather_from_fortran_order(indexed_run *run)
{
    const array_input *const table = &run->inputs[INPUT_TABLE];
    array_shape shape = table->shape;
    shape.sizes[run->axis] = run->index_count;
    const file_move move = {run->context, &table->type, array_view_make_contiguous(&shape, table->type.bytes, true),
                            .strategy = run->job->options.strategy, .memory_bytes = MEMORY_BYTES};
    const size_t bytes = run->slab_count * run->index_count * run->row_bytes;
    output_file scratch;
    SLM_TRY(scratch_open(bytes, bytes, &scratch));
    const input_file list = {.name = scratch.name, .fd = scratch.fd, .is_seekable = true, .data_bytes = bytes};
    slm_status status = gather_to_file(run, &scratch);
    if (status == SLM_OK)
        status = file_move_run(&move, &list, &run->output.file, run->output.header_bytes);
    close(scratch.fd);
    return status;
}

slm_status indexed_gather(indexed_run *run)
{
    SLM_TRY(array_output_write_header(&run->output));
    return run->inputs[INPUT_TABLE].fortran_order ? gather_from_fortran_order(run)
                                                  : gather_to_file(run, &run->output.file);
}
