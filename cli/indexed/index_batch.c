#include "cli/indexed/index_batch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "results/pool.h"

slm_status index_batch_create(const indexed_run *run, size_t capacity, bool masked, index_batch *batch)
{
    *batch = (index_batch){.capacity = size_max(size_min(capacity, run->index_count), 1)};
    unsigned char *rows = nullptr;
    SLM_TRY(input_allocate(batch->capacity * sizeof *batch->rows, &rows));
    batch->rows = (uint64_t *)rows;
    return masked || run->job->names[INPUT_MASK] ? input_allocate(batch->capacity, &batch->mask) : SLM_OK;
}

void index_batch_destroy(index_batch *batch)
{
    free(batch->rows);
    free(batch->mask);
}

// With a constant `bytes`, each index is one load.
[[gnu::always_inline]] static inline void widen_indices(uint64_t *rows, const unsigned char *indices, size_t count,
                                                        size_t bytes, bool is_signed)
{
    const uint64_t sign_bit = (uint64_t)is_signed << (CHAR_BIT * bytes - 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, indices + i * bytes, bytes);
        rows[i] = (bits ^ sign_bit) - sign_bit;
    }
}

// Reads narrow indices into the end of `batch->rows`, so that widening overwrites only those that it has read.
static slm_status read_indices(const array_input *input, size_t first, index_batch *batch)
{
    const size_t bytes = input->type.bytes, count = batch->count;
    const bool is_signed = array_type_get_kind(&input->type) == 'i';
    unsigned char *const indices = (unsigned char *)(batch->rows + count) - count * bytes;
    SLM_TRY(input_check_read(&input->file, input_read_at(&input->file, first * bytes, indices, count * bytes)));
    array_swap_bytes(&input->type, indices, count * bytes);
    if (bytes == 1)
        widen_indices(batch->rows, indices, count, 1, is_signed);
    else if (bytes == 2)
        widen_indices(batch->rows, indices, count, 2, is_signed);
    else if (bytes == 4)
        widen_indices(batch->rows, indices, count, 4, is_signed);
    return SLM_OK;
}

static slm_status report_index_out_of_range(const indexed_run *run, size_t position, uint64_t index, bool is_negative)
{
    const bool has_line = run->outlier.line > 0 && run->outlier.position == position;
    const char *const unit = run->inputs[INPUT_TABLE].shape.rank > 1 ? "rows" : "elements";
    return slm_fail(SLM_ERR_INDEX, "index %s%" PRIu64 " at position %zu%s of '%s' is out of range: %s%s",
                    is_negative ? "-" : "", is_negative ? -index : index, position,
                    has_line ? pool_format(" (line %zu)", run->outlier.line) : "", run->job->names[INPUT_INDICES],
                    run->axis == 0 ? pool_format("the table has %zu %s", run->row_count, unit)
                                   : pool_format("axis %zu of the table has a size of %zu", run->axis, run->row_count),
                    is_negative && !run->job->negative_from_end ? "; --negative from-end counts from its end" : "");
}

slm_status index_batch_read(const indexed_run *run, size_t first, index_batch *batch)
{
    const input_file *const mask = &run->inputs[INPUT_MASK].file;
    const size_t count = batch->count = size_min(batch->capacity, run->index_count - first);
    SLM_TRY(read_indices(&run->inputs[INPUT_INDICES], first, batch));
    if (mask->name)
        SLM_TRY(input_check_read(mask, input_read_at(mask, first, batch->mask, count)));
    else if (batch->mask)
        memset(batch->mask, 1, count);
    const bool is_signed = array_type_get_kind(&run->inputs[INPUT_INDICES].type) == 'i';
    const uint64_t row_count = run->row_count, wrap = is_signed && run->job->negative_from_end ? row_count : 0;
    uint64_t *const rows = batch->rows;
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = rows[i];
        rows[i] = index + (index > INT64_MAX ? wrap : 0);
        if (rows[i] >= row_count && (!batch->mask || batch->mask[i]))
            return report_index_out_of_range(run, first + i, index, is_signed && index > INT64_MAX);
    }
    return SLM_OK;
}

slm_status validate_indices(const indexed_run *run)
{
    index_batch batch;
    slm_status status = index_batch_create(run, KIB(64), false, &batch);
    for (size_t first = 0; first < run->index_count && status == SLM_OK; first += batch.capacity)
        status = index_batch_read(run, first, &batch);
    index_batch_destroy(&batch);
    return status;
}

slm_status index_batch_create_move(const indexed_run *run, const index_batch *batch, slm_indexed **move)
{
    const slm_indexed_params params = {.direction = run->job->direction,
                                       .elem_bytes = run->row_bytes,
                                       .index_bytes = sizeof *batch->rows,
                                       .masked = batch->mask,
                                       .strategy = run->job->options.strategy,
                                       .op = run->job->op,
                                       .type = run->number_type};
    return slm_indexed_create(run->context, &params, move);
}

slm_status index_batch_move(const indexed_run *run, const index_batch *batch, slm_indexed *move, size_t slab_count,
                            size_t row_count, void *table, void *list)
{
    const bool is_scatter = run->job->direction == SLM_SCATTER;
    const slm_indexed_layout layout = {
        .rank = 2,
        .shape = (size_t[]){slab_count, batch->count},
        .row_stride_bytes = (ptrdiff_t)run->row_bytes,
        .table_strides_bytes = (ptrdiff_t[]){(ptrdiff_t)(row_count * run->row_bytes), 0},
        .index_strides_bytes = (ptrdiff_t[]){0, sizeof *batch->rows},
        .keeps_last = is_scatter && run->job->op == SLM_SCATTER_REPLACE,
    };
    const slm_indexed_memory memory = {.dst = is_scatter ? table : list,
                                       .src = is_scatter ? list : table,
                                       .indices = batch->rows,
                                       .mask = batch->mask,
                                       .table_count = row_count};
    return slm_indexed_run_strided(move, &layout, &memory, nullptr);
}
