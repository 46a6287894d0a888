// Consecutive indices of a gather or scatter, validated and converted to row numbers, with their mask.
#pragma once

#include "cli/indexed/job.h"

typedef struct {
    size_t capacity, count;
    uint64_t *rows; // a masked index may be out of range
    uint8_t *mask;  // NULL if the batch is not masked
} index_batch;

// Allocates a batch for `capacity` indices, or for all if they are fewer. Call index_batch_destroy() even on failure.
slm_status index_batch_create(const indexed_run *run, size_t capacity, bool masked, index_batch *batch);
void index_batch_destroy(index_batch *batch);

// Reads the indices from position `first` on. Returns SLM_ERR_INDEX if an enabled index is out of range.
slm_status index_batch_read(const indexed_run *run, size_t first, index_batch *batch);

// Reads all indices, only to validate them.
slm_status validate_indices(const indexed_run *run);

// Creates the library's move for batches like `batch`.
slm_status index_batch_create_move(const indexed_run *run, const index_batch *batch, slm_indexed **move);

// Moves `batch` in each of `slab_count` packed slabs of `row_count` rows.
slm_status index_batch_move(const indexed_run *run, const index_batch *batch, slm_indexed *move, size_t slab_count,
                            size_t row_count, void *table, void *list);
