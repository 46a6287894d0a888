#include "bench/timing.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "runtime/context.h"
#include "runtime/driver_threads.h"
#include "runtime/error.h"

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double compute_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

// Runs each candidate once, and writes the time of candidate i to samples[i * stride].
static slm_status run_round(const bench_candidate *candidates, size_t count, bool check, double *samples, size_t stride)
{
    for (size_t i = 0; i < count; i++)
        if (candidates[i].run)
            SLM_TRY(candidates[i].run(candidates[i].workload, check, &samples[i * stride]));
    return SLM_OK;
}

static slm_status collect_samples(const bench_candidate *candidates, size_t count, size_t rounds, double *samples)
{
    double elapsed = 0;
    for (int round = 0; round < 10 && elapsed < 0.02; round++) {
        SLM_TRY(run_round(candidates, count, false, samples, rounds));
        for (size_t i = 0; i < count; i++)
            elapsed += samples[i * rounds];
    }
    for (size_t i = 0; i < count; i++)
        if (candidates[i].on_warmup_end)
            candidates[i].on_warmup_end(candidates[i].workload);
    for (size_t round = 0; round < rounds; round++)
        SLM_TRY(run_round(candidates, count, round + 1 == rounds, samples + round, rounds));
    return SLM_OK;
}

slm_status bench_measure_candidates(results_recorder *recorder, bench_candidate *candidates, size_t count,
                                    size_t rounds)
{
    double *const samples = calloc(count * rounds, sizeof *samples);
    if (!samples)
        return slm_fail_out_of_memory("the timing samples");
    const slm_status status = collect_samples(candidates, count, rounds, samples);
    for (size_t i = 0; i < count && status == SLM_OK; i++) {
        double *const times = samples + i * rounds;
        candidates[i].seconds = candidates[i].run ? compute_median(times, rounds) : (double)NAN;
        candidates[i].relative_iqr =
            rounds > 1 ? (times[rounds - 1 - rounds / 4] - times[rounds / 4]) / candidates[i].seconds : (double)NAN;
        recorder->relative_iqr = fmax(recorder->relative_iqr, candidates[i].relative_iqr);
    }
    free(samples);
    return status;
}

slm_status bench_prepare_context(slm_context *context)
{
    slm_context_force_device(context);
    return slm_pin_driver_threads(context);
}

bench_timer bench_timer_start(const slm_context *context)
{
    size_t resolution_ns = 1;
    clGetDeviceInfo(context->device.id, CL_DEVICE_PROFILING_TIMER_RESOLUTION, sizeof resolution_ns, &resolution_ns,
                    nullptr);
    if (resolution_ns > 0)
        return (bench_timer){NAN};
    clFinish(context->queue);
    return (bench_timer){get_monotonic_seconds()};
}

slm_status bench_timer_stop(bench_timer timer, cl_event event, double *seconds)
{
    SLM_TRY(slm_event_seconds(event, seconds));
    if (!isnan(timer.host_start))
        *seconds = get_monotonic_seconds() - timer.host_start;
    return SLM_OK;
}

slm_status bench_timer_finish(bench_timer timer, slm_status status, cl_event event, double *seconds)
{
    SLM_TRY(status);
    status = bench_timer_stop(timer, event, seconds);
    clReleaseEvent(event);
    return status;
}
