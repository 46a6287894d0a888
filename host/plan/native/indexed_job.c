#include "plan/native/indexed_job.h"

#include "base/thread_pool.h"
#include "plan/native/fp_environment.h"

// These constants were tuned with bench/python_indexed.py.
constexpr size_t MIN_WINDOW_WIDTH_BYTES = 128;
constexpr size_t MIN_EFFICIENT_RUN_BYTES = KIB(2);
constexpr size_t WINDOWS_PER_SHARED_CACHE = 16;
constexpr size_t TABLE_STREAM_LEAD_BYTES = KIB(8);
constexpr size_t BLOCKS_PER_THREAD = 8;
constexpr size_t MAX_PREFETCHED_REUSE = 64; // above this many accesses to each line, prefetches cost more than misses

size_t slm_indexed_job_count_blocks(const slm_indexed_job *job)
{
    size_t count = 1;
    for (size_t i = 0; i < job->whole.problem->rank; i++)
        count *= size_ceil_div(job->whole.problem->axes[i].size, job->extents[i]);
    return count;
}

static void run_block(const slm_indexed_job *job, size_t task)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    size_t extents[SLM_MAX_AXES];
    slm_indexed_block block = job->whole;
    block.extents = extents;
    block.owner = task % block.owner_count;
    for (size_t i = 0, rest = task / block.owner_count; i < problem->rank; i++) {
        const slm_indexed_axis *const axis = &problem->axes[i];
        const size_t count = size_ceil_div(axis->size, job->extents[i]), first = rest % count * job->extents[i];
        rest /= count;
        extents[i] = size_min(job->extents[i], axis->size - first);
        for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++)
            block.origins[array] += (ptrdiff_t)first * axis->strides[array];
    }
    if (block.is_written)
        block.is_written += block.owner * count_written_flags(problem);
    if (job->replica_pitch) {
        block.table += task * job->replica_pitch;
        block.reducer->fill_identity(block.table, problem->spans[SLM_TABLE]);
    }
    const size_t position = job->kernel(&block);
    size_t lowest = *job->error_position;
    while (position < lowest && !atomic_compare_exchange_weak(job->error_position, &lowest, position))
        continue;
}

static void run_blocks(const void *data, size_t first, size_t end)
{
    const unsigned long environment = slm_reset_fp_environment();
    for (size_t task = first; task < end; task++)
        run_block(data, task);
    slm_restore_fp_environment(environment);
}

size_t slm_indexed_job_run(slm_indexed_job *job, size_t thread_count)
{
    atomic_size_t position = SIZE_MAX;
    job->error_position = &position;
    slm_run_tasks(run_blocks, job, slm_indexed_job_count_blocks(job) * job->whole.owner_count, thread_count);
    job->error_position = nullptr;
    return position;
}

void slm_indexed_job_init(const slm_host_cpu *cpu, const slm_indexed_params *params, const slm_indexed_problem *problem,
                          const slm_indexed_memory *memory, slm_indexed_job *job)
{
    const bool is_scatter = params->direction == SLM_SCATTER;
    job->kernel = SLM_GET_VARIANT(slm_move_indexed_block, cpu->isa);
    job->replica_pitch = 0;
    job->whole = (slm_indexed_block){.params = params,
                                     .problem = problem,
                                     .reducer = SLM_GET_VARIANT(slm_find_reducer, cpu->isa)(params->type, params->op),
                                     .table = is_scatter ? memory->dst : (void *)memory->src,
                                     .list = is_scatter ? (void *)memory->src : memory->dst,
                                     .indices = memory->indices,
                                     .mask = memory->mask,
                                     .owner_count = 1,
                                     .prefetches_streams =
                                         problem->spans[SLM_LIST] + problem->spans[SLM_INDICES] > SLM_CORE_CACHE_BYTES};
    for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++)
        job->whole.origins[array] = problem->origins[array];
    for (size_t i = 0; i < problem->rank; i++)
        job->extents[i] = problem->axes[i].size;
}

// Returns how often one pass over the colliding axes accesses each cache line that it can reach, on average.
static size_t estimate_line_reuse(const slm_indexed_problem *problem)
{
    const size_t last = find_last_colliding_axis(problem);
    bool shares_lines = get_magnitude(problem->row_stride) < LINE_BYTES;
    for (size_t i = 1; i < last; i++)
        shares_lines |= !is_colliding(&problem->axes[i]) && !is_slice_axis(&problem->axes[i]);
    const size_t line_elems = shares_lines ? size_ceil_div(LINE_BYTES, problem->axes[0].size) : 1;
    return slm_indexed_problem_count_collisions(problem) / size_ceil_div(size_max(problem->table_count, 1), line_elems);
}

// A block's window is the part of the table that one pass over the colliding axes can reach. If `fits_cache`, narrows
// the window until it fits in the cache, or has the minimum width. Returns the window's size.
static size_t limit_window(slm_indexed_job *job, bool fits_cache)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    const size_t elem_bytes = problem->axes[0].size, min_columns = size_ceil_div(MIN_WINDOW_WIDTH_BYTES, elem_bytes);
    size_t window_bytes = size_max(problem->table_count, 1) * elem_bytes;
    size_t max_columns = fits_cache
                             ? size_max(size_round_down(SLM_CORE_CACHE_BYTES / window_bytes, min_columns), min_columns)
                             : SIZE_MAX;
    for (size_t i = 1; i < find_last_colliding_axis(problem); i++) {
        if (is_colliding(&problem->axes[i]))
            continue;
        job->extents[i] = size_min(job->extents[i], size_max(max_columns, 1));
        max_columns /= size_max(job->extents[i], 1);
        window_bytes *= job->extents[i];
    }
    return window_bytes;
}

// If the slowest axis steps through small windows that are densely used, prefetches the table in order.
static bool try_table_stream(slm_indexed_job *job)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    const slm_indexed_axis *const axis = &problem->axes[problem->rank - 1];
    const size_t elem_bytes = problem->axes[0].size, stride = (size_t)axis->strides[SLM_TABLE];
    const size_t step_elems = problem->moved_bytes / elem_bytes / axis->size;
    if (find_last_colliding_axis(problem) + 2 != problem->rank || problem->rank < 3 ||
        stride > 2 * SLM_CORE_CACHE_BYTES || slm_indexed_job_count_blocks(job) > 1 ||
        stride / step_elems > LINE_BYTES / 2)
        return false;
    job->whole.table_stream_distance = stride + TABLE_STREAM_LEAD_BYTES;
    job->whole.table_stream_rate = size_ceil_div(stride * SLM_STREAM_RATE_ELEMS, step_elems);
    return true;
}

void slm_indexed_job_plan_cache_use(const slm_host_cpu *cpu, slm_indexed_job *job)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    if (problem->spans[SLM_TABLE] > SLM_CORE_CACHE_BYTES) {
        const size_t reuse = estimate_line_reuse(problem);
        size_t window_bytes = limit_window(job, false);
        // Short runs of the list and the indices cost more than a window that stays in the shared cache.
        const bool prefers_whole_window = problem->table_count > SLM_CORE_CACHE_BYTES / MIN_EFFICIENT_RUN_BYTES &&
                                          window_bytes <= cpu->cache_bytes / WINDOWS_PER_SHARED_CACHE;
        if (reuse >= 2 && problem->axes[0].size < LINE_BYTES && !prefers_whole_window)
            window_bytes = limit_window(job, true);
        job->whole.prefetches_table =
            !try_table_stream(job) && (window_bytes > 2 * SLM_CORE_CACHE_BYTES || reuse < MAX_PREFETCHED_REUSE);
    }
    job->whole.is_non_temporal = job->whole.params->direction == SLM_GATHER &&
                                 problem->moved_bytes > cpu->cache_bytes / 2 && problem->axes[0].size % WORD_BYTES == 0;
}

// Splits the axes from `first_axis` on, slowest first, until there are `block_count` blocks, if possible.
static void split_axes(slm_indexed_job *job, slm_indexed_array array, size_t first_axis, size_t block_count)
{
    const slm_indexed_problem *const problem = job->whole.problem;
    for (size_t i = problem->rank; i-- > first_axis && slm_indexed_job_count_blocks(job) < block_count;)
        job->extents[i] = slm_indexed_split_axis(job->extents[i], problem->axes[i].strides[array],
                                                 size_ceil_div(block_count, slm_indexed_job_count_blocks(job)));
}

// A scatter's blocks along a faster axis would each decode all indices, so there is at most one for each thread.
void slm_indexed_job_split(slm_indexed_job *job, slm_indexed_array array, size_t thread_count)
{
    if (thread_count < 2)
        return;
    split_axes(job, array, array == SLM_TABLE ? find_last_colliding_axis(job->whole.problem) : 0,
               BLOCKS_PER_THREAD * thread_count);
    split_axes(job, array, 0, thread_count);
}
