// Tests the planner with mock device properties. No OpenCL device is needed.
#include "plan/strided/method.h"
#include "support.h"
#include "verify/gold/random.h"

static const slm_device_info gpu = {.type = CL_DEVICE_TYPE_GPU,
                                    .target = "sm_90",
                                    .compute_units = 132,
                                    .max_group_size = 1024,
                                    .max_group_shape = {1024},
                                    .slm_bytes = 48 << 10,
                                    .dedicated_slm = true};
static const slm_device_info small_gpu = {.type = CL_DEVICE_TYPE_GPU,
                                          .compute_units = 2,
                                          .max_group_size = 64,
                                          .max_group_shape = {64},
                                          .slm_bytes = 32 << 10};
static const slm_device_info cpu = {.type = CL_DEVICE_TYPE_CPU,
                                    .compute_units = 8,
                                    .max_group_size = 4096,
                                    .max_group_shape = {4096},
                                    .slm_bytes = 32 << 10,
                                    .cache_bytes = 32 << 20};

static slm_problem make_permute_problem(size_t elem_bytes, size_t rank, const size_t *shape, const size_t *axes)
{
    slm_problem problem;
    assert_ok(slm_problem_init_permute(&(slm_permute_params){elem_bytes, rank, shape, axes}, &problem));
    return problem;
}

static void assert_axis_equal(const slm_axis *axis, size_t size, ptrdiff_t src_stride, ptrdiff_t dst_stride)
{
    assert_int_equal(axis->size, size);
    assert_int_equal(axis->src_stride, src_stride);
    assert_int_equal(axis->dst_stride, dst_stride);
}

TEST(test_problems_are_normalized)
{
    // NHWC to NCHW: H and W are fused, and N is dropped because its size is 1.
    slm_problem problem = make_permute_problem(4, 4, (size_t[]){1, 5, 7, 3}, (size_t[]){0, 3, 1, 2});
    assert_int_equal(problem.rank, 2);
    assert_axis_equal(&problem.axes[0], 35, 12, 4);
    assert_axis_equal(&problem.axes[1], 3, 4, 140);

    // An inner axis that is contiguous in both operands is merged into the element, unless the axis is long.
    problem = make_permute_problem(2, 3, (size_t[]){5, 7, 64}, (size_t[]){1, 0, 2});
    assert_int_equal(problem.elem_bytes, 128);
    assert_int_equal(problem.rank, 2);
    problem = make_permute_problem(2, 3, (size_t[]){5, 7, 6400}, (size_t[]){1, 0, 2});
    assert_int_equal(problem.elem_bytes, 1);
    assert_axis_equal(&problem.axes[0], 12800, 1, 1);

    // Reversing both operands is a contiguous copy. Reversing only dst is equivalent to reversing only src.
    const ptrdiff_t backwards[] = {-4};
    assert_ok(slm_problem_init_copy(&(slm_copy_params){4, 1, (size_t[]){9}, backwards, backwards}, &problem));
    assert_int_equal(problem.elem_bytes, 36);
    assert_int_equal(problem.rank, 0);
    assert_ok(slm_problem_init_copy(&(slm_copy_params){4, 1, (size_t[]){9}, nullptr, backwards}, &problem));
    assert_axis_equal(&problem.axes[0], 9, -4, 4);

    // A reshuffle is a batch of transposes.
    assert_ok(slm_problem_init_reshuffle(&(slm_reshuffle_params){SLM_GATHER, 4, 8, 3}, &problem));
    problem = slm_problem_apply_count(&problem, 10);
    const slm_problem equivalent = make_permute_problem(4, 3, (size_t[]){10, 8, 3}, (size_t[]){0, 2, 1});
    for (size_t i = 0; i < 3; i++)
        assert_axis_equal(&problem.axes[i], equivalent.axes[i].size, equivalent.axes[i].src_stride,
                          equivalent.axes[i].dst_stride);
}

static strided_job plan_job(const slm_device_info *device, const slm_problem *problem, slm_strategy strategy,
                            size_t tuning_config, slm_method_config *method_config)
{
    const slm_traits traits = slm_get_device_traits(device);
    const slm_method *method = slm_method_choose(&traits, problem, strategy, nullptr);
    assert_ok(slm_method_configure_kernel(method, &traits, problem, strategy, tuning_config, method_config));
    strided_job job;
    method->partition_work(&traits, problem, method_config, &job);
    slm_kernel_config_release(&method_config->kernel_config);
    return job;
}

TEST(test_device_type_selects_strategy)
{
    const slm_problem problem = make_permute_problem(4, 2, (size_t[]){8, 3}, (size_t[]){1, 0});
    slm_method_config method_config;
    plan_job(&gpu, &problem, SLM_STRATEGY_AUTO, 0, &method_config);
    assert_string_equal(slm_strategy_name(method_config.kernel_config.strategy), "tiles");
    plan_job(&cpu, &problem, SLM_STRATEGY_AUTO, 0, &method_config);
    assert_string_equal(slm_strategy_name(method_config.kernel_config.strategy), "registers");
}

TEST(test_only_large_outputs_use_non_temporal_stores)
{
    const slm_problem small_problem = make_permute_problem(4, 3, (size_t[]){64, 8, 2}, (size_t[]){0, 2, 1});
    const slm_problem large_problem = make_permute_problem(4, 3, (size_t[]){1 << 22, 8, 2}, (size_t[]){0, 2, 1});
    slm_method_config method_config;
    const job_loop_nest small = plan_job(&cpu, &small_problem, 0, 0, &method_config).loops,
                        large = plan_job(&cpu, &large_problem, 0, 0, &method_config).loops;
    assert_int_equal(size_ceil_div(small.task_count, small.partition_size), 1);
    assert_true(large.task_count / large.partition_size >= 4 * cpu.compute_units);
    assert_false(small.non_temporal);
    assert_true(large.non_temporal);
}

TEST(test_random_plans_respect_device_limits)
{
    const slm_device_info *devices[] = {&gpu, &small_gpu, &cpu};
    gold_random random = 1;
    for (size_t i = 0; i < 6000; i++) {
        const slm_device_info *device = devices[i % COUNT_OF(devices)];
        slm_transpose_params params = {.strategy = gold_generate_in_range(&random, 1, 2)};
        params.elem_bytes = gold_generate_in_range(&random, 1, i % 4 ? 8 : 150);
        params.rows = gold_generate_in_range(&random, 1, (size_t)2 << gold_generate_in_range(&random, 0, 16));
        params.cols = gold_generate_in_range(&random, 1, (size_t)2 << gold_generate_in_range(&random, 0, 16));
        params.src_pitch_bytes = size_round_up(params.cols * params.elem_bytes, i % 5 ? 1 : 2048);
        params.dst_pitch_bytes = params.rows * params.elem_bytes + (i % 7 == 0);
        slm_problem problem;
        slm_method_config method_config;
        assert_ok(slm_problem_init_transpose(&params, &problem));
        plan_job(device, &problem, params.strategy, gold_generate_in_range(&random, 0, SLM_TUNING_CONFIG_COUNT - 1),
                 &method_config);
        assert_in_range(method_config.kernel_config.slm_bytes, 0, device->slm_bytes);
        assert_in_range(method_config.kernel_config.group_size, 1, device->max_group_size);
    }
}

int main(void)
{
    return run_registered_tests(nullptr, nullptr);
}
