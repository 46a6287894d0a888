// Chooses how to run an indexed move. A scatter needs no atomics, since each target has one
// writer, by the first of these means that applies:
//
//   buckets    A list of long rows is sorted by target, and each thread moves a range of the table.
//   blocks     Only axes that do not collide are split.
//   replicas   With an op and a small table, each thread reduces a range of the list into its own replica.
//   owners     Each thread scans all indices, and moves the elements in its own pages of the table.
//
// Without an op, a list with many duplicates is traversed backwards, and each row is written once.
#include "plan/native/indexed.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "plan/native/fp_environment.h"
#include "plan/native/indexed_buckets.h"
#include "plan/native/indexed_job.h"
#include "plan/native/move.h"

// These constants were tuned with bench/python_indexed.py.
constexpr size_t MAX_REPLICA_BYTES = MIB(8);
constexpr size_t MIN_INDEX_BYTES_PER_REPLICA_BYTE = 32;
constexpr size_t MIN_DUPLICATES_TO_COVER_ROWS = 16; // random indices then reach every row of a large table
constexpr size_t MIN_OWNED_TABLE_BYTES = MIB(2);
constexpr size_t BROADCAST_ROW_BYTES = KIB(4);

static size_t count_threads(const slm_host_cpu *cpu, const slm_indexed_params *params,
                            const slm_indexed_problem *problem)
{
    const size_t bytes = 2 * problem->moved_bytes + problem->spans[SLM_POSITION] * params->index_bytes;
    return size_max(slm_count_native_threads(cpu, bytes), 1);
}

size_t slm_native_check_indices(const slm_host_cpu *cpu, const slm_indexed_params *params,
                                const slm_indexed_problem *problem, const slm_indexed_memory *memory)
{
    slm_indexed_problem indices;
    slm_indexed_problem_extract_indices(problem, &indices);
    slm_indexed_job job; // too large to clear
    slm_indexed_job_init(cpu, params, &indices, memory, &job);
    job.whole.only_checks = true;
    const size_t thread_count = count_threads(cpu, params, &indices);
    slm_indexed_job_split(&job, SLM_INDICES, thread_count);
    return slm_indexed_job_run(&job, thread_count);
}

// Reduces through replicas of the table and returns true, or returns false if they are not profitable or cannot be
// allocated. Independent blocks share one replica, whose only purpose is to save a pass that checks the indices.
static bool try_replicas(slm_indexed_job *job, size_t thread_count, bool is_all_or_nothing, size_t *error_position)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    const size_t table_bytes = problem->spans[SLM_TABLE], last = find_last_colliding_axis(problem);
    const slm_reducer *const reducer = job->whole.reducer;
    const bool is_shared = slm_indexed_job_count_blocks(job) >= thread_count;
    const size_t index_bytes = problem->spans[SLM_POSITION] * job->whole.params->index_bytes;
    const size_t saved_bytes = is_all_or_nothing && index_bytes > SLM_CORE_CACHE_BYTES ? index_bytes : 0;
    const size_t max_bytes =
        size_min(is_shared ? saved_bytes / MIN_INDEX_BYTES_PER_REPLICA_BYTE : problem->moved_bytes / (2 * thread_count),
                 MAX_REPLICA_BYTES);
    if (!reducer || problem->swaps_table_bytes || last == 0 || table_bytes == 0 || table_bytes > max_bytes ||
        slm_indexed_problem_combine_strides(problem, SLM_TABLE) % slm_type_bytes(job->whole.params->type) != 0)
        return false;
    // The padding prevents prefetching another core's cache lines.
    const size_t pitch = size_round_up(table_bytes, LINE_BYTES) + 5 * (size_t)LINE_BYTES;
    unsigned char *const table = job->whole.table;
    unsigned char *const replicas = aligned_alloc(LINE_BYTES, (is_shared ? 1 : thread_count) * pitch);
    if (!replicas)
        return false;
    job->whole.table = replicas;
    if (is_shared) {
        reducer->fill_identity(replicas, table_bytes);
    } else {
        job->replica_pitch = pitch;
        for (size_t i = 0; i < problem->rank; i++)
            job->extents[i] = size_ceil_div(problem->axes[i].size, i == last ? thread_count : 1);
    }
    *error_position = slm_indexed_job_run(job, thread_count);
    const size_t replica_count = is_shared ? 1 : slm_indexed_job_count_blocks(job);
    const unsigned long environment = slm_reset_fp_environment();
    for (size_t i = 0; i < replica_count && !(is_all_or_nothing && *error_position != SIZE_MAX); i++)
        reducer->merge_replica(table, replicas + i * pitch, table_bytes);
    slm_restore_fp_environment(environment);
    free(replicas);
    return true;
}

static bool has_many_duplicates(const slm_indexed_job *job)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    const size_t min_duplicates = problem->axes[0].size < LINE_BYTES ? 8 : 2;
    return !job->whole.reducer && problem->rank == 2 && is_colliding(&problem->axes[1]) && problem->table_count > 0 &&
           problem->axes[1].size / min_duplicates >= problem->table_count;
}

// Scatters each row's last element and returns true, or returns false if the flags cannot be allocated. The traversal
// ends once all rows are written, so the caller checks the indices.
static bool try_deduplication(slm_indexed_job *job, size_t thread_count)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    const size_t elem_bytes = problem->axes[0].size;
    // Owners scan the whole list. If scanning dominates, one thread is faster, since it can stop early.
    const size_t duplicate_count = problem->axes[1].size / problem->table_count;
    const size_t owner_count =
        duplicate_count > size_max(MIN_DUPLICATES_TO_COVER_ROWS, elem_bytes / VECTOR_BYTES) ? 1 : thread_count;
    job->whole.is_written = calloc(owner_count, count_written_flags(problem));
    if (!job->whole.is_written)
        return false;
    slm_indexed_problem reversed = *problem;
    for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++) {
        job->whole.origins[array] += (ptrdiff_t)(problem->axes[1].size - 1) * problem->axes[1].strides[array];
        reversed.axes[1].strides[array] = -problem->axes[1].strides[array];
    }
    job->whole.problem = &reversed;
    job->whole.owner_count = owner_count;
    job->extents[0] = elem_bytes;
    slm_indexed_job_run(job, thread_count);
    job->whole.problem = problem;
    free(job->whole.is_written);
    return true;
}

// If a scatter broadcasts one element to contiguous rows, rewrites it to move pieces of `row`, which repeats the
// element.
static bool try_expand_broadcast(const slm_indexed_problem *problem, const slm_indexed_memory *memory,
                                 slm_indexed_problem *expanded, unsigned char row[static BROADCAST_ROW_BYTES])
{
    const size_t elem_bytes = problem->axes[0].size;
    if (problem->rank < 2 || problem->spans[SLM_LIST] != elem_bytes || BROADCAST_ROW_BYTES % elem_bytes != 0 ||
        !is_slice_axis(&problem->axes[1]) || problem->axes[1].strides[SLM_TABLE] != (ptrdiff_t)elem_bytes)
        return false;
    *expanded = *problem;
    expanded->axes[0] = (slm_indexed_axis){elem_bytes * problem->axes[1].size, {[SLM_TABLE] = 1}};
    memcpy(expanded->axes + 1, problem->axes + 2, (--expanded->rank - 1) * sizeof *problem->axes);
    memcpy(row, memory->src, elem_bytes);
    for (size_t bytes = elem_bytes; bytes < size_min(expanded->axes[0].size, BROADCAST_ROW_BYTES); bytes *= 2)
        memcpy(row + bytes, row, bytes);
    return true;
}

size_t slm_native_move_indexed(const slm_host_cpu *cpu, const slm_indexed_params *params,
                               const slm_indexed_problem *problem, const slm_indexed_memory *memory,
                               bool is_all_or_nothing)
{
    const bool is_scatter = params->direction == SLM_SCATTER;
    slm_indexed_problem expanded;
    alignas(LINE_BYTES) unsigned char row[BROADCAST_ROW_BYTES];
    const bool is_expanded = is_scatter && try_expand_broadcast(problem, memory, &expanded, row);
    slm_indexed_job job; // too large to clear
    slm_indexed_job_init(cpu, params, is_expanded ? &expanded : problem, memory, &job);
    const size_t thread_count = count_threads(cpu, params, problem);
    slm_indexed_job_plan_cache_use(cpu, &job);
    if (is_expanded) {
        job.whole.list = row;
        job.extents[0] = size_min(job.extents[0], sizeof row);
    }
    slm_indexed_job_split(&job, get_dst_array(params), thread_count);
    size_t error_position = SIZE_MAX;
    const bool deduplicates = is_scatter && !is_expanded && has_many_duplicates(&job);
    if (is_scatter && !is_expanded && !deduplicates &&
        (slm_try_bucketed_scatter(cpu, &job, thread_count, is_all_or_nothing, &error_position) ||
         try_replicas(&job, thread_count, is_all_or_nothing, &error_position)))
        return error_position;
    if (is_all_or_nothing || deduplicates)
        error_position = slm_native_check_indices(cpu, params, problem, memory);
    if ((is_all_or_nothing && error_position != SIZE_MAX) || (deduplicates && try_deduplication(&job, thread_count)))
        return error_position;
    // Selecting an owner's elements costs as much as moving them within the cache.
    if (is_scatter && slm_indexed_job_count_blocks(&job) < thread_count &&
        (problem->spans[SLM_TABLE] > MIN_OWNED_TABLE_BYTES || job.extents[0] >= LINE_BYTES))
        job.whole.owner_count = thread_count;
    return slm_indexed_job_run(&job, thread_count);
}
