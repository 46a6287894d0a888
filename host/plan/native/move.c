#include "plan/native/move.h"

#include "base/sizes.h"
#include "base/thread_pool.h"
#include "plan/native/convert.h"
#include "plan/native/copy.h"
#include "runtime/context.h"

// A smaller share does not repay the time to wake a thread.
constexpr size_t MIN_BYTES_PER_THREAD = KIB(192);

bool slm_runs_natively(const slm_context *context, slm_strategy strategy, size_t bytes)
{
    return strategy == SLM_STRATEGY_AUTO &&
           ((!context->checked && bytes < context->host_cpu.cache_bytes) || slm_context_lacks_driver(context));
}

size_t slm_count_native_threads(const slm_host_cpu *cpu, size_t bytes)
{
    return size_min(cpu->thread_count, bytes / MIN_BYTES_PER_THREAD);
}

typedef struct {
    slm_native_copy copy;
    slm_isa isa;
    unsigned char *dst;
    const unsigned char *src, *src_end;
} copy_job;

static void copy_tiles(const void *data, size_t first, size_t end)
{
    const copy_job *const job = data;
    slm_native_copy_run(&job->copy, job->isa, job->dst, job->src, job->src_end, first, end);
}

static void copy_elements(const slm_host_cpu *cpu, const slm_problem *problem, unsigned char *dst,
                          const unsigned char *src)
{
    copy_job job; // too large to clear
    slm_native_copy_init(&job.copy, problem);
    job.isa = cpu->isa;
    job.dst = dst;
    job.src = src;
    job.src_end = src + slm_problem_get_span(problem, SLM_SRC);
    slm_run_tasks(copy_tiles, &job, job.copy.tile_count,
                  slm_count_native_threads(cpu, slm_problem_get_total_bytes(problem)));
}

// Copies all lanes, and then broadcasts the fill value to each range of masked lanes.
static void copy_with_mask(const slm_host_cpu *cpu, const slm_problem *problem, unsigned char *dst,
                           const unsigned char *src)
{
    slm_problem unmasked = *problem;
    unmasked.skip_lanes = 0;
    size_t lane_axis = problem->rank;
    for (size_t i = 0; i < problem->rank; i++) {
        lane_axis = problem->axes[i].masked ? i : lane_axis;
        unmasked.axes[i].masked = false;
    }
    slm_problem fill = unmasked;
    slm_problem_normalize(&unmasked);
    copy_elements(cpu, &unmasked, dst, src);

    if (lane_axis == fill.rank)
        fill.axes[fill.rank++] = (slm_axis){.size = 1};
    for (size_t i = 0; i < fill.rank; i++)
        fill.axes[i].src_stride = 0;
    const slm_axis lanes = fill.axes[lane_axis];
    for (size_t first = 0, end = 0; first < lanes.size; first = ++end) {
        while (end < lanes.size && problem->skip_lanes >> end & 1)
            end++;
        if (end == first)
            continue;
        slm_problem range = fill;
        range.axes[lane_axis].size = end - first;
        slm_problem_normalize(&range);
        copy_elements(cpu, &range, dst + first * (size_t)lanes.dst_stride, (const unsigned char *)&problem->fill);
    }
}

bool slm_try_native_move(const slm_context *context, slm_strategy strategy, const slm_problem *problem,
                         unsigned char *dst, const unsigned char *src)
{
    const slm_host_cpu *const cpu = &context->host_cpu;
    const size_t bytes = slm_problem_get_total_bytes(problem);
    if (!slm_runs_natively(context, strategy, bytes))
        return false;
    if (has_conversion(problem))
        slm_native_convert(problem, cpu->isa, slm_count_native_threads(cpu, bytes), dst, src);
    else if (problem->skip_lanes)
        copy_with_mask(cpu, problem, dst, src);
    else
        copy_elements(cpu, problem, dst, src);
    return true;
}

void slm_copy_operand(const slm_host_cpu *cpu, unsigned char *dst, const slm_problem *dst_layout,
                      const unsigned char *src, const slm_problem *src_layout, slm_operand operand)
{
    slm_problem copy = {.elem_bytes = get_operand_elem_bytes(dst_layout, operand)};
    for (size_t i = 0; i < dst_layout->rank; i++) {
        const slm_axis axis = {dst_layout->axes[i].size, get_stride(&src_layout->axes[i], operand),
                               get_stride(&dst_layout->axes[i], operand), false, 0};
        if (axis.dst_stride != 0)
            copy.axes[copy.rank++] = axis;
    }
    slm_problem_normalize(&copy);
    copy_elements(cpu, &copy, dst, src);
}
