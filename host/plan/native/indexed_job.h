// Divides an indexed problem into blocks that suit the cache, and runs them on the thread pool.
#pragma once

#include <stdatomic.h>

#include "base/sizes.h"
#include "plan/native/kernels.h"

// The part of a table that stays in a core's private cache.
constexpr size_t SLM_CORE_CACHE_BYTES = KIB(256);

typedef struct {
    slm_indexed_kernel *kernel;
    slm_indexed_block whole; // the entire problem, with the extents of one block
    size_t extents[SLM_MAX_AXES];
    size_t replica_pitch; // if not 0, task i initializes and uses the table at i * replica_pitch
    atomic_size_t *error_position;
} slm_indexed_job;

// Initializes a job of one block.
void slm_indexed_job_init(const slm_host_cpu *cpu, const slm_indexed_params *params, const slm_indexed_problem *problem,
                          const slm_indexed_memory *memory, slm_indexed_job *job);

// Narrows the blocks to fit in the cache, and chooses the prefetches and the kind of stores.
void slm_indexed_job_plan_cache_use(const slm_host_cpu *cpu, slm_indexed_job *job);

// Splits the blocks for `thread_count` threads, if possible, such that they share no element of `array`.
void slm_indexed_job_split(slm_indexed_job *job, slm_indexed_array array, size_t thread_count);

size_t slm_indexed_job_count_blocks(const slm_indexed_job *job);

// Returns the position of the first invalid index, or SIZE_MAX.
size_t slm_indexed_job_run(slm_indexed_job *job, size_t thread_count);

// Returns the size of one owner's part of slm_indexed_block.is_written.
static inline size_t count_written_flags(const slm_indexed_problem *problem)
{
    return size_round_up((problem->spans[SLM_TABLE] >> get_written_row_shift(problem)) + 1, LINE_BYTES);
}

// Returns the slowest colliding axis, or 0 if there is none.
static inline size_t find_last_colliding_axis(const slm_indexed_problem *problem)
{
    size_t axis = problem->rank - 1;
    while (axis > 0 && !is_colliding(&problem->axes[axis]))
        axis--;
    return axis;
}
