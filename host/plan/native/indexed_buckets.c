// A stable counting sort groups the list's elements into buckets of adjacent rows, so each row receives its elements in
// list order. The number of buckets follows the list's length, not the table's.
#include "plan/native/indexed_buckets.h"

#include <stdlib.h>

#include "base/thread_pool.h"
#include "plan/native/fp_environment.h"

// These constants were tuned with bench/python_indexed.py.
constexpr size_t BUCKET_BYTES = KIB(8);
constexpr size_t MIN_ROW_BYTES = 512;
constexpr size_t MIN_ROW_BYTES_PER_THREAD = 128; // the sort is serial
constexpr size_t MIN_BUCKETS_PER_THREAD = 8;
constexpr size_t MAX_FLAGGED_ROWS_PER_INDEX = 8; // a larger table has few duplicates
constexpr size_t PREFETCH_BYTES = KIB(1);
constexpr size_t PREFETCH_DISTANCE_BYTES = KIB(2);

typedef struct {
    const slm_indexed_block *block;
    slm_batch_mover *move_batch;
    bool is_non_temporal;
    unsigned row_shift; // a row's bucket is row >> row_shift
    uint32_t *starts;   // each bucket's first index in `elements`, and then the end of the last bucket
    uint32_t *elements; // coordinates along axis 1
} bucket_list;

static size_t load_row(const slm_indexed_block *block, size_t element)
{
    const unsigned char *const stored = block->indices + block->origins[SLM_INDICES] +
                                        (ptrdiff_t)element * block->problem->axes[1].strides[SLM_INDICES];
    return slm_index_resolve(block->params, slm_index_load(block->params, stored), block->problem->table_count);
}

// Lists the enabled elements with valid indices; the others go into the extra bucket `bucket_count`. `keys` is scratch
// memory for each element's bucket. If `is_written`, a cleared flag for each row, is not NULL, only each row's last
// element is listed. Returns the position of the first invalid index, or SIZE_MAX.
static size_t sort_elements(const bucket_list *buckets, size_t bucket_count, uint32_t *keys, bool *is_written)
{
    const slm_indexed_block *const block = buckets->block;
    const slm_indexed_axis *const axis = &block->problem->axes[1];
    size_t error_position = SIZE_MAX;
    for (size_t i = axis->size; i-- > 0;) {
        const size_t row = load_row(block, i),
                     position = (size_t)(block->origins[SLM_POSITION] + (ptrdiff_t)i * axis->strides[SLM_POSITION]);
        const bool is_enabled = !block->mask || block->mask[position], is_valid = row < block->problem->table_count;
        if (is_enabled && !is_valid)
            error_position = size_min(error_position, position);
        const bool is_listed = is_enabled && is_valid && !(is_written && is_written[row]);
        if (is_listed && is_written)
            is_written[row] = true;
        keys[i] = (uint32_t)(is_listed ? row >> buckets->row_shift : bucket_count);
        buckets->starts[keys[i]]++;
    }
    for (size_t bucket = 0; bucket < bucket_count; bucket++)
        buckets->starts[bucket + 1] += buckets->starts[bucket];
    for (size_t i = axis->size; i-- > 0;)
        buckets->elements[--buckets->starts[keys[i]]] = (uint32_t)i;
    return error_position;
}

static void scatter_buckets(const void *data, size_t first_bucket, size_t end_bucket)
{
    const bucket_list *const buckets = data;
    const slm_indexed_block *const block = buckets->block;
    const slm_indexed_problem *const problem = block->problem;
    const size_t row_bytes = problem->axes[0].size, prefetched_bytes = size_min(row_bytes, PREFETCH_BYTES),
                 distance = size_ceil_div(PREFETCH_DISTANCE_BYTES, row_bytes), end = buckets->starts[end_bucket];
    const ptrdiff_t list_stride = problem->axes[1].strides[SLM_LIST];
    ptrdiff_t table_offset = 0, list_offset = 0;
    const slm_indexed_batch batch = {block->table + block->origins[SLM_TABLE],
                                     block->list + block->origins[SLM_LIST],
                                     &table_offset,
                                     &list_offset,
                                     1,
                                     row_bytes};
    const unsigned long environment = slm_reset_fp_environment();
    for (size_t i = buckets->starts[first_bucket]; i < end; i++) {
        const size_t ahead = buckets->elements[size_min(i + distance, end - 1)];
        prefetch_bytes(batch.list + (ptrdiff_t)ahead * list_stride, prefetched_bytes);
        if (!buckets->is_non_temporal)
            prefetch_bytes(batch.table + (ptrdiff_t)(load_row(block, ahead) * (size_t)problem->row_stride),
                           prefetched_bytes);
        const size_t row = load_row(block, buckets->elements[i]);
        if (row >= problem->table_count) // another thread has modified the index
            continue;
        table_offset = (ptrdiff_t)row * problem->row_stride;
        list_offset = (ptrdiff_t)buckets->elements[i] * list_stride;
        buckets->move_batch(&batch);
    }
    if (buckets->is_non_temporal)
        atomic_thread_fence(memory_order_seq_cst);
    slm_restore_fp_environment(environment);
}

// With one thread and few duplicates, the order of the targets saves no memory traffic.
static bool may_use_buckets(const slm_indexed_problem *problem, size_t thread_count)
{
    const slm_indexed_axis *const axis = &problem->axes[1];
    return problem->rank == 2 && is_colliding(axis) && !problem->swaps_table_bytes && axis->size < UINT32_MAX &&
           problem->axes[0].size >= size_max(MIN_ROW_BYTES, MIN_ROW_BYTES_PER_THREAD * thread_count) &&
           problem->spans[SLM_TABLE] > SLM_CORE_CACHE_BYTES && (thread_count > 1 || axis->size > problem->table_count);
}

bool slm_try_bucketed_scatter(const slm_host_cpu *cpu, const slm_indexed_job *job, size_t thread_count,
                              bool is_all_or_nothing, size_t *error_position)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    if (!may_use_buckets(problem, thread_count))
        return false;
    const size_t row_bytes = problem->axes[0].size, count = problem->axes[1].size;
    const slm_reducer *const reducer = job->whole.reducer;
    const bool is_non_temporal = !reducer && problem->moved_bytes > cpu->cache_bytes / 2;
    bucket_list buckets = {.block = &job->whole,
                           .move_batch = reducer           ? reducer->reduce_batch
                                         : is_non_temporal ? SLM_GET_VARIANT(slm_scatter_batch_non_temporal, cpu->isa)
                                                           : SLM_GET_VARIANT(slm_scatter_batch, cpu->isa),
                           .is_non_temporal = is_non_temporal};
    while (row_bytes << buckets.row_shift < BUCKET_BYTES || problem->table_count >> buckets.row_shift > count)
        buckets.row_shift++;
    const size_t bucket_count = (problem->table_count >> buckets.row_shift) + 1;
    buckets.starts = bucket_count > MIN_BUCKETS_PER_THREAD * thread_count
                         ? calloc(bucket_count + 1 + 2 * count, sizeof(uint32_t))
                         : nullptr;
    if (!buckets.starts)
        return false;
    buckets.elements = buckets.starts + bucket_count + 1;
    // Without flags, later elements overwrite earlier ones, with the same result.
    const bool deduplicates = !reducer && problem->table_count <= MAX_FLAGGED_ROWS_PER_INDEX * count;
    bool *const is_written = deduplicates ? calloc(problem->table_count, sizeof(bool)) : nullptr;
    *error_position = sort_elements(&buckets, bucket_count, buckets.elements + count, is_written);
    free(is_written);
    if (!is_all_or_nothing || *error_position == SIZE_MAX)
        slm_run_tasks(scatter_buckets, &buckets, bucket_count, thread_count);
    free(buckets.starts);
    return true;
}
