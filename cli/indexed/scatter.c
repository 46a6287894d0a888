// Scatters into a table of any size. The table is read and written in order, a part at a time. A part is several whole
// slabs or, if a slab is too large, a range of its rows; the slab's values are then read once for each part.
#include <stdlib.h>
#include <string.h>

#include "array_io/stream.h"
#include "base/error.h"
#include "base/sizes.h"
#include "cli/indexed/index_batch.h"
#include "support/progress.h"
#include "support/temporary_file.h"

// A part may be MAX_PART_RATIO times the size of its values and indices, so that reading those again costs less than
// copying the table.
constexpr size_t MAX_PART_RATIO = 4;
constexpr size_t MIN_PART_BYTES = MIB(128);

typedef struct {
    size_t first_slab, slab_count, first_row, row_count;
} table_part;

typedef struct {
    indexed_run *run;
    size_t slab_step, row_step; // the size of a full part
    index_batch batch;
    slm_indexed *move;
    unsigned char *table, *values;
    unsigned char *initialized_rows; // one bit for each row of a part, for --op min or max with --count
} scatter_state;

// Rows are byte-swapped only for --op, or if the values and the table differ in byte order.
static void swap_row_bytes(const indexed_run *run, size_t input, unsigned char *rows, size_t bytes)
{
    const array_input *const inputs = run->inputs;
    if (run->job->op != SLM_SCATTER_REPLACE ||
        inputs[INPUT_VALUES].type.is_big_endian != inputs[INPUT_TABLE].type.is_big_endian)
        array_swap_bytes(&inputs[input].type, rows, bytes);
}

static size_t choose_row_step(const indexed_run *run)
{
    const size_t max_bytes = slm_context_device(run->context)->max_buffer_bytes;
    size_t part_bytes = 0;
    if (!size_multiply(run->index_count, MAX_PART_RATIO * (run->row_bytes + sizeof(uint64_t)), &part_bytes))
        part_bytes = max_bytes;
    part_bytes = size_min(size_max(part_bytes, MIN_PART_BYTES), max_bytes);
    return size_min(size_max(part_bytes / run->row_bytes, 1), run->row_count);
}

static slm_status prepare_scatter(scatter_state *state)
{
    indexed_run *const run = state->run;
    state->row_step = choose_row_step(run);
    const bool splits_slabs = state->row_step < run->row_count;
    const size_t entry_bytes = run->slab_count > 1 ? run->row_bytes : size_max(run->row_bytes, sizeof(uint64_t));
    SLM_TRY(index_batch_create(run, STREAM_BATCH_BYTES / entry_bytes, splits_slabs, &state->batch));
    const size_t capacity = state->batch.capacity;
    const size_t max_rows = size_max(run->row_count, capacity);
    state->slab_step =
        capacity < run->index_count ? 1 : stream_get_batch_units(max_rows * run->row_bytes, run->slab_count);
    // A direct output must receive no part before the length of the values is validated.
    if (splits_slabs || (state->slab_step < run->slab_count && !output_is_seekable(&run->output.file)))
        SLM_TRY(spool_input(&run->inputs[INPUT_VALUES].file));
    const size_t part_rows = state->slab_step * state->row_step;
    if (!run->inputs[INPUT_TABLE].file.name && (run->job->op == SLM_SCATTER_MIN || run->job->op == SLM_SCATTER_MAX))
        SLM_TRY(input_allocate(size_ceil_div(part_rows, CHAR_BIT), &state->initialized_rows));
    SLM_TRY(input_allocate(part_rows * run->row_bytes, &state->table));
    SLM_TRY(input_allocate(state->slab_step * capacity * run->row_bytes, &state->values));
    return index_batch_create_move(run, &state->batch, &state->move);
}

// Makes the rows of `batch` relative to `part`, and masks those outside it. Returns whether any row remains enabled.
static bool restrict_to_part(index_batch *batch, const table_part *part)
{
    bool has_rows = false;
    for (size_t i = 0; i < batch->count; i++) {
        batch->rows[i] -= part->first_row;
        batch->mask[i] = batch->mask[i] && batch->rows[i] < part->row_count;
        has_rows |= batch->mask[i];
    }
    return has_rows;
}

// Zero is not the identity of min or max, so each selected row is initialized with the first value scattered to that
// row. Both operations are idempotent, so the scatter may apply the same value again.
static void initialize_selected_rows(scatter_state *state, const table_part *part)
{
    const index_batch *const batch = &state->batch;
    const size_t row_bytes = state->run->row_bytes;
    for (size_t slab = 0; slab < part->slab_count; slab++) {
        for (size_t i = 0; i < batch->count; i++) {
            const size_t row = slab * part->row_count + batch->rows[i];
            const unsigned char bit = (unsigned char)(1U << row % CHAR_BIT);
            if ((batch->mask && !batch->mask[i]) || state->initialized_rows[row / CHAR_BIT] & bit)
                continue;
            state->initialized_rows[row / CHAR_BIT] |= bit;
            memcpy(state->table + row * row_bytes, state->values + (slab * batch->count + i) * row_bytes, row_bytes);
        }
    }
}

static slm_status scatter_batch(scatter_state *state, const table_part *part, size_t first)
{
    indexed_run *const run = state->run;
    index_batch *const batch = &state->batch;
    input_file *const values = &run->inputs[INPUT_VALUES].file;
    const bool splits_slabs = state->row_step < run->row_count;
    if (part->first_slab == 0 || batch->capacity < run->index_count || splits_slabs)
        SLM_TRY(index_batch_read(run, first, batch));
    if (splits_slabs && !restrict_to_part(batch, part))
        return SLM_OK;
    const size_t bytes = part->slab_count * batch->count * run->row_bytes;
    const size_t offset = (part->first_slab * run->index_count + first) * run->row_bytes;
    SLM_TRY(splits_slabs ? input_check_read(values, input_read_at(values, offset, state->values, bytes))
                         : input_read_exactly(values, state->values, bytes));
    swap_row_bytes(run, INPUT_VALUES, state->values, bytes);
    if (state->initialized_rows)
        initialize_selected_rows(state, part);
    return index_batch_move(run, batch, state->move, part->slab_count, part->row_count, state->table, state->values);
}

static slm_status scatter_part(scatter_state *state, const table_part *part)
{
    indexed_run *const run = state->run;
    input_file *const table = &run->inputs[INPUT_TABLE].file;
    const size_t rows = part->slab_count * part->row_count, bytes = rows * run->row_bytes;
    if (table->name) {
        SLM_TRY(input_read_exactly(table, state->table, bytes));
        swap_row_bytes(run, INPUT_TABLE, state->table, bytes);
    } else if (part->first_slab > 0 || part->first_row > 0) {
        memset(state->table, 0, bytes);
    }
    if (state->initialized_rows)
        memset(state->initialized_rows, 0, size_ceil_div(rows, CHAR_BIT));
    for (size_t first = 0; first < run->index_count; first += state->batch.capacity)
        SLM_TRY(scatter_batch(state, part, first));
    swap_row_bytes(run, INPUT_TABLE, state->table, bytes);
    SLM_TRY(array_output_write_header(&run->output));
    return output_write(&run->output.file, state->table, bytes);
}

slm_status indexed_scatter(indexed_run *run)
{
    scatter_state state = {.run = run};
    progress_line progress = progress_start(run->slab_count * run->row_count * run->row_bytes);
    slm_status status = prepare_scatter(&state);
    for (size_t slab = 0; slab < run->slab_count && status == SLM_OK; slab += state.slab_step) {
        for (size_t row = 0; row < run->row_count && status == SLM_OK; row += state.row_step) {
            progress_show(&progress, (slab * run->row_count + row) * run->row_bytes);
            status = scatter_part(&state, &(table_part){slab, size_min(state.slab_step, run->slab_count - slab), row,
                                                        size_min(state.row_step, run->row_count - row)});
        }
    }
    progress_end(&progress);
    slm_indexed_destroy(state.move);
    index_batch_destroy(&state.batch);
    free(state.table);
    free(state.values);
    free(state.initialized_rows);
    return status;
}
