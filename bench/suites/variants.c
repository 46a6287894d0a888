// Measures the overhead of a lane mask, and of running on unaligned host memory from malloc.
#include <stdlib.h>

#include "bench/shapes.h"
#include "bench/timing.h"
#include "runtime/error.h"

enum { UNMASKED, MASKED, FROM_MALLOC, CANDIDATE_COUNT, RANDOM_SHAPE_COUNT = 8 };

static slm_status measure_variants(bench_buffers *buffers, const gold_shape *shape, size_t chunks, double *values)
{
    gold_random *const random = &buffers->bench->random;
    gold_shape masked = *shape;
    masked.skip_lanes = gold_generate_bits(random) | (uint64_t)1 << gold_generate_in_range(random, 0, shape->lanes - 1);
    masked.fill = gold_generate_bits(random);
    unsigned char *const masked_gold = malloc(buffers->capacity);
    if (!masked_gold)
        return slm_fail_out_of_memory("the masked reference output");

    bench_workload workload[FROM_MALLOC] = {};
    bench_candidate candidates[CANDIDATE_COUNT] = {
        [UNMASKED] = {.run = workload_time_on_host, .workload = &workload[UNMASKED]},
        [MASKED] = {.run = workload_time_on_host, .workload = &workload[MASKED]},
        [FROM_MALLOC] = {.run = workload_time_on_memory, .workload = &workload[UNMASKED]},
    };
    slm_status status = plan_reshuffle_workload(buffers, shape, chunks, buffers->expected, &workload[UNMASKED]);
    if (status == SLM_OK)
        status = plan_reshuffle_workload(buffers, &masked, chunks, masked_gold, &workload[MASKED]);
    if (status == SLM_OK)
        status =
            bench_measure_candidates(&buffers->bench->recorder, candidates, CANDIDATE_COUNT, buffers->bench->rounds);
    for (size_t i = 0; i < CANDIDATE_COUNT; i++)
        values[i] = compute_copy_gbps(workload[UNMASKED].bytes, candidates[i].seconds);
    values[CANDIDATE_COUNT] = values[MASKED] / values[UNMASKED];
    values[CANDIDATE_COUNT + 1] = values[FROM_MALLOC] / values[UNMASKED];

    slm_plan_destroy(workload[MASKED].plan);
    slm_plan_destroy(workload[UNMASKED].plan);
    free(masked_gold);
    return status;
}

slm_status run_variants_suite(bench_t *bench, const char *name)
{
    static const results_column columns[] = {
        {"plan_gbps", "plan", COLUMN_SPEED},
        {"masked_gbps", "masked", COLUMN_SPEED},
        {"malloc_gbps", "malloc", COLUMN_SPEED},
        {"masked_over_plan", "masked/plan", COLUMN_RATIO},
        {"malloc_over_plan", "malloc/plan", COLUMN_RATIO},
        {0},
    };
    named_shape shapes[RANDOM_SHAPE_COUNT];
    generate_shapes(&bench->random, 1, 16, shapes, RANDOM_SHAPE_COUNT);
    const shape_table table = {"GB/s with a random mask, and through slm_plan_run", columns, bench->bytes,
                               measure_variants};
    return run_shape_table(bench, name, &table, shapes, RANDOM_SHAPE_COUNT);
}
