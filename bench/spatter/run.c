#include "run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "bench/ranks/ranks.h"
#include "bench/timing.h"
#include "plan/kernel_config.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/event_chain.h"
#include "verify/gold/pattern.h"

extern const char slm_embedded_bench_fill[];

enum {
    MAX_SLM_WRAP = 64,          // enough iterations to access every bank that the delta can reach
    DENSE_SLM_BYTES = 16 << 10, // a larger dense buffer would reduce GPU occupancy too much
    VALIDATION_BLOCK_ELEMS = 1 << 17,
};

typedef struct {
    bench_t *bench;
    const spatter_config *config;
    gold_pattern pattern;
    size_t dst_elems, src_elems;
    cl_mem dst, src;
    slm_kernel *fill;
    slm_plan *plan;
    double latest_seconds; // time of the latest run, identical on all ranks
    spatter_result best;
} run_t;

slm_status spatter_reduce_status(slm_status status)
{
    double votes[SLM_ERR_FAULT + 1] = {};
    votes[status] = 1;
    ranks_reduce_sum(votes, COUNT_OF(votes));
    for (slm_status worst = SLM_ERR_FAULT; worst > SLM_OK; worst--)
        if (votes[worst] > 0)
            return status == worst ? status : slm_fail(worst, "another rank failed");
    return SLM_OK;
}

static size_t compute_span(const gold_operand *operand, size_t length)
{
    size_t last = 0;
    for (size_t j = 0; j < length; j++)
        last = size_max(last, gold_get_element_index(operand, 0, j));
    return last + 1;
}

static slm_status count_elements(const gold_operand *operand, size_t length, size_t *elems)
{
    if (!size_multiply(operand->wrap - 1, operand->delta, elems) || *elems > SIZE_MAX / 16)
        return slm_fail(SLM_ERR_LIMIT, "%zu repetitions with a delta of %zu elements overflow size_t", operand->wrap,
                        operand->delta);
    *elems += compute_span(operand, length);
    return SLM_OK;
}

// If `in_slm` is true, the wrap of a sparse operand is reduced so that the operand fits in one third of SLM.
static gold_operand make_gold_operand(const run_t *run, const spatter_operand *operand, bool in_slm)
{
    gold_operand out = {operand->pattern.indices, operand->pattern.delta, operand->wrap};
    const size_t capacity = slm_context_device(run->bench->context)->slm_bytes / 3 / sizeof(double),
                 span = compute_span(&out, operand->pattern.length);
    if (in_slm && !operand->is_dense)
        out.wrap = size_min(size_min(out.wrap, MAX_SLM_WRAP),
                            span < capacity ? 1 + (capacity - span) / size_max(out.delta, 1) : 1);
    return out;
}

static slm_status fill_buffer(const run_t *run, cl_mem buffer, size_t elems, uint64_t first, uint64_t step)
{
    slm_context *const context = run->bench->context;
    const bool waves = context->traits.runs_waves;
    const size_t elems_per_item = waves ? 1 : KIB(64),
                 items = waves ? size_min(256, slm_kernel_max_group_size(run->fill)) : 1;
    const slm_arg args[] = {slm_arg_buffer(buffer), slm_arg_ulong(elems), slm_arg_ulong(elems_per_item),
                            slm_arg_ulong(first), slm_arg_ulong(step)};
    SLM_TRY(slm_kernel_launch(run->fill, &(slm_launch_params){.groups = {size_ceil_div(elems, elems_per_item * items)},
                                                              .group_size = {items},
                                                              .args = args,
                                                              .arg_count = COUNT_OF(args)}));
    return slm_wait(context, nullptr, 0);
}

// A small dense destination is staged in SLM, so that work-groups do not contend for its cache lines. Spatter's
// --dense-buffers option has the same purpose.
static slm_pattern make_plan_operand(const run_t *run, const spatter_operand *config_operand,
                                     const gold_operand *operand, bool in_slm)
{
    const slm_context *const context = run->bench->context;
    const size_t capacity =
        size_min(context->traits.runs_waves ? DENSE_SLM_BYTES : SIZE_MAX, context->device.slm_bytes / 3);
    const bool small = operand->wrap * run->pattern.length * sizeof(double) <= capacity;
    const bool staged = config_operand->is_dense ? small && (in_slm || config_operand == &run->config->dst) : in_slm;
    return (slm_pattern){operand->offsets, operand->delta,
                         staged || operand->wrap < run->pattern.count ? operand->wrap : 0, staged};
}

static slm_status init_run(run_t *run, spatter_mode mode)
{
    const spatter_config *const config = run->config;
    slm_context *const context = run->bench->context;
    const size_t length = config->dst.pattern.length;
    const bool in_slm = mode.in_slm;
    run->pattern = (gold_pattern){length, config->count, make_gold_operand(run, &config->dst, in_slm),
                                  make_gold_operand(run, &config->src, in_slm)};
    SLM_TRY(count_elements(&run->pattern.dst, length, &run->dst_elems));
    SLM_TRY(count_elements(&run->pattern.src, length, &run->src_elems));
    SLM_TRY(slm_mem_create(context, CL_MEM_READ_WRITE, run->dst_elems * sizeof(double), nullptr, &run->dst));
    SLM_TRY(slm_mem_create(context, CL_MEM_READ_WRITE, run->src_elems * sizeof(double), nullptr, &run->src));
    const slm_pattern_params params = {
        .elem_bytes = sizeof(double),
        .length = length,
        .dst = make_plan_operand(run, &config->dst, &run->pattern.dst, in_slm),
        .src = make_plan_operand(run, &config->src, &run->pattern.src, in_slm),
        .count = config->count,
        .strategy = run->bench->strategy,
        .literal = true,
        .atomic_writes = mode.atomic_writes && !config->dst.is_dense,
    };
    SLM_TRY(slm_plan_pattern(context, &params, &run->plan));
    SLM_TRY(slm_kernel_create(context, &(slm_kernel_params){.source = slm_embedded_bench_fill}, &run->fill));
    return fill_buffer(run, run->src, run->src_elems, 0, 1);
}

static slm_status validate_block(const run_t *run, const gold_validator *validator, size_t first, size_t count,
                                 uint64_t *values)
{
    slm_event_chain chain = {};
    SLM_TRY(slm_chain_finish(&chain, slm_chain_read(&chain, run->bench->context, run->dst, first * sizeof *values,
                                                    values, count * sizeof *values)));
    const size_t correct_count = gold_validator_count_correct(validator, first, values, count);
    if (correct_count == count)
        return SLM_OK;
    if (values[correct_count] == GOLD_UNTOUCHED)
        return slm_fail(SLM_ERR_FAULT, "incorrect result: element %zu of the destination was not written",
                        first + correct_count);
    return slm_fail(SLM_ERR_FAULT,
                    "incorrect result: element %zu of the destination contains element %" PRIu64
                    " of the source, which the pattern never stores there",
                    first + correct_count, values[correct_count]);
}

static slm_status validate_output(const run_t *run)
{
    uint64_t *const values = malloc(VALIDATION_BLOCK_ELEMS * sizeof *values);
    gold_validator *const validator = gold_validator_create(&run->pattern);
    slm_status status = values && validator ? SLM_OK : slm_fail_out_of_memory("the output validator");
    for (size_t first = 0; first < run->dst_elems && status == SLM_OK; first += VALIDATION_BLOCK_ELEMS)
        status =
            validate_block(run, validator, first, size_min(VALIDATION_BLOCK_ELEMS, run->dst_elems - first), values);
    gold_validator_destroy(validator);
    free(values);
    return status;
}

// Spatter runs its repetitions back to back. Here the device would idle between runs, and a short run would mostly
// measure wake-up latency, so up to 4 ms of untimed runs precede the timed run.
static slm_status time_plan(const run_t *run, double *seconds)
{
    enum { MAX_WARMUP_RUNS = 32 };
    constexpr double warmup_seconds = 0.004;
    for (int i = 1; i <= MAX_WARMUP_RUNS && i * run->latest_seconds < warmup_seconds; i++)
        SLM_TRY(slm_plan_enqueue(run->plan, run->dst, run->src, nullptr));
    cl_event event = nullptr;
    const bench_timer timer = bench_timer_start(run->bench->context);
    const slm_status status = slm_plan_enqueue(run->plan, run->dst, run->src, &(slm_enqueue_params){.event = &event});
    SLM_TRY(bench_timer_finish(timer, status, event, seconds));
    // The clock resolution may round a very short run down to 0.
    *seconds = fmax(*seconds, 1e-9);
    return SLM_OK;
}

static slm_status time_one_run(void *workload, bool check, double *seconds)
{
    run_t *const run = workload;
    // spatter_reduce_status() acts as a barrier, so all ranks start the timed run together.
    SLM_TRY(spatter_reduce_status(check ? fill_buffer(run, run->dst, run->dst_elems, GOLD_UNTOUCHED, 0) : SLM_OK));
    double rank_seconds = 0;
    SLM_TRY(spatter_reduce_status(time_plan(run, &rank_seconds)));
    double sums[] = {rank_seconds, (double)run->config->bytes / rank_seconds, 1};
    ranks_reduce_sum(sums, COUNT_OF(sums));
    *seconds = run->latest_seconds = sums[0] / sums[2];
    if (*seconds < run->best.seconds)
        run->best = (spatter_result){*seconds, sums[1]};
    return check ? spatter_reduce_status(validate_output(run)) : SLM_OK;
}

static void reset_best_result(void *workload)
{
    ((run_t *)workload)->best.seconds = INFINITY;
}

slm_status spatter_run_config(bench_t *bench, const spatter_config *config, spatter_mode mode, spatter_result *result)
{
    run_t run = {.bench = bench, .config = config, .latest_seconds = INFINITY};
    slm_status status = spatter_reduce_status(init_run(&run, mode));
    if (status == SLM_OK)
        status = bench_measure_candidates(
            &bench->recorder,
            &(bench_candidate){.run = time_one_run, .workload = &run, .on_warmup_end = reset_best_result}, 1,
            config->runs);
    *result = run.best;
    slm_plan_destroy(run.plan);
    slm_kernel_destroy(run.fill);
    slm_mem_release(run.dst);
    slm_mem_release(run.src);
    return status;
}
