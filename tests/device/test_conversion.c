// Tests type conversions: known values, type pairs against gold, random views, and invalid parameters. SLM_TEST_PAIRS
// sets the number of type pairs for each method, and SLM_TEST_SEED selects the pairs.
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "plan/conversion.h"
#include "plan/plan.h"
#include "runtime/context.h"
#include "support.h"
#include "verify/move_cases.h"

enum { TYPES = SLM_BFLOAT16 - SLM_CHAR + 1, GUARD_BYTES = 80 };

// Asserts that gold, the native moves and the device convert `values` to `expected`.
static void assert_conversion(slm_conversion convert, const void *values, const void *expected, size_t count)
{
    const slm_copy_params params = {.rank = 1, .shape = &count, .convert = convert};
    const size_t src_bytes = slm_type_bytes(convert.src_type), dst_bytes = slm_type_bytes(convert.dst_type);
    uint64_t result[16];
    for (size_t i = 0; i < count; i++)
        gold_convert_element(&params.convert, 0, (char *)result + i * dst_bytes, (const char *)values + i * src_bytes);
    assert_memory_equal(result, expected, count * dst_bytes);
    slm_plan *plan = CREATE_PLAN(copy, &params);
    for (size_t i = 0; i < 3; i++) {
        if (i < 2)
            use_native_moves(i);
        memset(result, 0xA5, sizeof result);
        assert_ok(slm_plan_run(plan, result, count * dst_bytes, values, count * src_bytes));
        use_device(nullptr);
        assert_memory_equal(result, expected, count * dst_bytes);
    }
    slm_plan_destroy(plan);
}

TEST(test_bool_converts_to_zero_or_one)
{
    assert_conversion((slm_conversion){SLM_BOOL, SLM_UCHAR}, (uint8_t[]){0, 1, 2, 255}, (uint8_t[]){0, 1, 1, 1}, 4);
    assert_conversion((slm_conversion){SLM_BOOL, SLM_FLOAT, &(double){3}, .scale_count = 1}, (uint8_t[]){0, 255},
                      (float[]){0, 3}, 2);
}

TEST(test_scaling_preserves_low_bits_of_wide_integers)
{
    const double seconds = -1.7e9, nanoseconds = -1.7e18, offset = 1.7e18;
    const int64_t timestamps[] = {1700000000000000001, 1700000000000000060};
    const float expected[] = {1, 60};
    assert_conversion((slm_conversion){SLM_INT, SLM_FLOAT, .biases = &seconds, .bias_count = 1},
                      (int32_t[]){1700000001, 1700000060}, expected, 2);
    assert_conversion((slm_conversion){SLM_LONG, SLM_FLOAT, .biases = &seconds, .bias_count = 1},
                      (int64_t[]){1700000001, 1700000060}, expected, 2);
    assert_conversion((slm_conversion){SLM_LONG, SLM_FLOAT, .biases = &nanoseconds, .bias_count = 1}, timestamps,
                      expected, 2);
    assert_conversion((slm_conversion){SLM_INT, SLM_LONG, .biases = &offset, .bias_count = 1}, (int32_t[]){1, 60},
                      timestamps, 2);
}

TEST(test_values_round_to_even_and_saturate)
{
    assert_conversion((slm_conversion){SLM_FLOAT, SLM_CHAR},
                      (float[]){0.5F, 1.5F, 2.5F, -2.5F, 126.6F, 300, -1e9F, NAN, INFINITY},
                      (int8_t[]){0, 2, 2, -2, 127, 127, -128, 0, 127}, 9);
    assert_conversion((slm_conversion){SLM_DOUBLE, SLM_ULONG}, (double[]){-1, 0x1p64, 0x1.fffffffffffffp63, 4.5, NAN},
                      (uint64_t[]){0, UINT64_MAX, UINT64_MAX - 2047, 4, 0}, 5);
    assert_conversion((slm_conversion){SLM_INT, SLM_USHORT}, (int32_t[]){-1, 65535, 65536},
                      (uint16_t[]){0, 65535, 65535}, 3);
    // The second value of each array would round in the opposite direction if it were first rounded to float.
    assert_conversion((slm_conversion){SLM_DOUBLE, SLM_HALF},
                      (double[]){2049, 2049.0000001, 65519.99, 65520, 0x1p-25, -0x1.0000001p-25},
                      (uint16_t[]){0x6800, 0x6801, 0x7BFF, 0x7C00, 0, 0x8001}, 6);
    assert_conversion((slm_conversion){SLM_LONG, SLM_BFLOAT16}, (int64_t[]){257LL << 40, (257LL << 40) + 1, INT64_MIN},
                      (uint16_t[]){0x5780, 0x5781, 0xDF00}, 3);
}

static void print_views(const gold_views *views, const slm_plan *plan)
{
    const slm_conversion *const convert = &views->convert;
    fprintf(stderr, "%s to %s, %zu scales and %zu biases on axis %zu;", slm_type_name(convert->src_type),
            slm_type_name(convert->dst_type), convert->scale_count, convert->bias_count, convert->channel_axis);
    for (size_t axis = 0; axis < views->rank; axis++)
        fprintf(stderr, " %zu (%td -> %td)", views->shape[axis], views->src_strides[axis], views->dst_strides[axis]);
    fprintf(stderr, "; %s\n", plan->kernel ? slm_plan_describe(plan) : "native");
}

// If `uses_random_bits` is set, the source also contains NaNs and denormals, and the destination must be contiguous.
static void check_views(const gold_views *views, slm_strategy strategy, bool uses_random_bits)
{
    slm_copy_params params = verify_make_copy_params(views);
    params.strategy = strategy;
    slm_plan *plan = CREATE_PLAN(copy, &params);
    const slm_type dst_type = views->convert.dst_type;
    const size_t src_bytes = gold_views_get_span(views, views->src_strides), elem_bytes = slm_type_bytes(dst_type);
    const size_t dst_bytes = gold_views_get_span(views, views->dst_strides),
                 total_bytes = dst_bytes + 2UL * GUARD_BYTES;
    unsigned char *const in = malloc(src_bytes + 1), *const out = malloc(total_bytes),
                         *const gold = malloc(total_bytes);
    const slm_traits saved_traits = context->traits;
    for (size_t iteration = 0; iteration < 3; iteration++) {
        context->traits.non_temporal_threshold_bytes = iteration ? 0 : SIZE_MAX;
        unsigned char *const src = in + (iteration == 2);
        const size_t start = iteration == 2 ? generate_in_range(1, 63) : 8 * generate_in_range(0, 8);
        gold_generate_values(test_random, views->convert.src_type, src, src_bytes);
        if (uses_random_bits)
            gold_fill_random(test_random, src, src_bytes / 2);
        gold_fill_random(test_random, out, total_bytes);
        gold_copy(views, (unsigned char *)memcpy(gold, out, total_bytes) + start, src);
        assert_ok(slm_plan_run(plan, out + start, dst_bytes, src, src_bytes));
        for (size_t offset = start; uses_random_bits && offset < start + dst_bytes; offset += elem_bytes)
            if (isnan(gold_load_value(dst_type, gold + offset)) && isnan(gold_load_value(dst_type, out + offset)))
                memcpy(gold + offset, out + offset, elem_bytes);
        for (size_t offset = 0; offset < total_bytes; offset++) {
            if (out[offset] != gold[offset]) {
                print_views(views, plan);
                fail_msg("iteration %zu: byte %td is 0x%x, expected 0x%x", iteration, (ptrdiff_t)(offset - start),
                         out[offset], gold[offset]);
            }
        }
    }
    context->traits = saved_traits;
    free(in);
    free(out);
    free(gold);
    slm_plan_destroy(plan);
}

static gold_views make_contiguous_views(slm_conversion convert, size_t rank, const size_t *shape, const size_t *axes)
{
    gold_views views = gold_make_permutation(slm_type_bytes(convert.src_type), rank, shape, axes);
    views.convert = convert;
    gold_pack_destination(&views);
    return views;
}

// Each pair needs a kernel build. STEP is coprime to PAIRS, so it enumerates all pairs, scaled and unscaled.
TEST(test_type_pairs_match_gold)
{
    enum { PAIRS = 2 * TYPES * TYPES, STEP = 67 };
    for (size_t i = 0; i < 2 * get_env_size("SLM_TEST_PAIRS", is_thorough() ? 6 : 2); i++) {
        const size_t pair = (get_env_size("SLM_TEST_SEED", 2027) + i / 2 * STEP + i % 2 * PAIRS / 3) % PAIRS;
        const slm_type src_type = SLM_CHAR + pair / 2 % TYPES, dst_type = SLM_CHAR + pair / 2 / TYPES;
        const slm_conversion scaled = {src_type, dst_type, &(double){0.3}, &(double){-7.25}, 1, 1};
        const slm_conversion convert = pair % 2 ? scaled : (slm_conversion){src_type, dst_type};
        gold_views views = make_contiguous_views(convert, 1, (size_t[]){20000}, (size_t[]){0});
        views.src_strides[0] *= i / 2 % 2 ? -1 : 1;
        check_views(&views, i % 2 ? SLM_STRATEGY_TILES : SLM_STRATEGY_REGISTERS, true);
    }
}

static gold_views generate_views(slm_conversion convert, double *factors, size_t max_elems)
{
    const size_t rank = generate_in_range(1, 4), first = generate_in_range(0, rank - 1);
    size_t shape[4], axes[4] = {0, 1, 2, 3}, remaining = generate_in_range(1, max_elems);
    for (size_t i = 0; i < rank; i++) {
        const size_t size =
            i + 1 == rank ? remaining : size_min(generate_in_range(1, (size_t)3 << generate_in_range(0, 6)), remaining);
        remaining /= shape[(first + i) % rank] = size;
        const size_t other = generate_in_range(0, 1) ? generate_in_range(0, i) : i;
        axes[i] = axes[other];
        axes[other] = i;
    }
    convert.channel_axis = generate_in_range(0, rank - 1);
    const size_t channels = shape[axes[convert.channel_axis]];
    for (size_t i = 0; i < 2 * channels; i++)
        factors[i] = (double)generate_in_range(1, 999) / 64;
    convert.scales = factors;
    convert.biases = factors + channels;
    convert.scale_count = generate_in_range(0, 5) ? channels : 1;
    convert.bias_count = generate_in_range(0, 1) ? channels : 1;
    gold_views views = make_contiguous_views(convert, rank, shape, axes);
    // Pads one axis of the destination. The padding may not be a multiple of the element size.
    const size_t padded_axis = generate_in_range(0, 3 * rank),
                 padding_bytes = generate_in_range(0, 1) ? 8 : generate_in_range(1, 9);
    for (size_t i = rank; i-- > 0;) {
        if (i + 1 < rank)
            views.dst_strides[i] = labs(views.dst_strides[i + 1]) * (ptrdiff_t)views.shape[i + 1];
        views.dst_strides[i] += i == padded_axis ? (ptrdiff_t)padding_bytes : 0;
        views.dst_strides[i] *= generate_in_range(0, 5) ? 1 : -1;
        views.src_strides[i] *= generate_in_range(0, 5) ? 1 : -1;
    }
    return views;
}

// With SLM_STRATEGY_TILES, a type pair needs one program. With SLM_STRATEGY_REGISTERS, each shape may need a new one.
TEST(test_random_views_with_channels)
{
    enum { MAX_ELEMS = 60000 };
    static const slm_conversion pairs[] = {{SLM_UCHAR, SLM_FLOAT}, {SLM_FLOAT, SLM_CHAR}, {SLM_SHORT, SLM_DOUBLE}};
    static double factors[2 * MAX_ELEMS];
    for (size_t i = 0; i < 8 * get_env_size("SLM_TEST_SHAPES", is_thorough() ? 6 : 2); i++) {
        const gold_views views = generate_views(pairs[i % COUNT_OF(pairs)], factors, MAX_ELEMS);
        check_views(&views, i % 8 ? SLM_STRATEGY_TILES : SLM_STRATEGY_REGISTERS, false);
    }
}

// The types are unscaled, scaled, and scaled with a bias, which selects double for a wide integer.
TEST(test_native_type_pairs_match_gold)
{
    for (size_t i = 0; i < 2UL * 3 * TYPES * (TYPES + 1); i++) {
        use_native_moves(i);
        const size_t factor_count = i / 2 % 3;
        const slm_conversion convert = {SLM_CHAR + i / 6 / TYPES,
                                        SLM_CHAR + i / 6 % TYPES,
                                        factor_count > 0 ? &(double){0.3} : nullptr,
                                        factor_count > 1 ? &(double){-7.25} : nullptr,
                                        factor_count > 0,
                                        factor_count > 1};
        const gold_views views =
            make_contiguous_views(convert, 1, (size_t[]){is_thorough() ? 20000 : 2000}, (size_t[]){0});
        check_views(&views, SLM_STRATEGY_AUTO, true);
    }
    use_device(state);
}

TEST(test_native_views_with_channels)
{
    enum { MAX_ELEMS = 100000 };
    static double factors[2 * MAX_ELEMS];
    for (size_t i = 0; i < (is_thorough() ? 1000 : 150); i++) {
        use_native_moves(i);
        const slm_conversion pair = {generate_in_range(SLM_CHAR, SLM_BOOL), generate_in_range(SLM_CHAR, SLM_BFLOAT16)};
        const gold_views views = generate_views(pair, factors, MAX_ELEMS >> generate_in_range(0, 8));
        check_views(&views, SLM_STRATEGY_AUTO, false);
    }
    use_device(state);
}

TEST(test_native_conversion_ignores_rounding_mode)
{
    use_native_moves(0);
    slm_plan *plan = CREATE_PLAN(copy, &(slm_copy_params){.convert = {SLM_FLOAT, SLM_INT}});
    int32_t result = 0;
    assert_int_equal(fesetround(FE_UPWARD), 0);
    const slm_status status = slm_plan_run(plan, &result, sizeof result, &(float){2.5F}, sizeof(float));
    volatile float tiny = FLT_MIN;
    volatile const float sum = 1 + tiny;
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_int_equal(result, 2);
    assert_true(sum > 1);
    slm_plan_destroy(plan);
    use_device(state);
}

// Each destination axis is the channel axis once, with contiguous runs that span several cache lines.
TEST(test_each_axis_as_channel_axis)
{
    static double factors[301];
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        factors[i] = 1 + (double)i;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t shape[] = {301, 19, 7};
        const slm_conversion convert = {SLM_UCHAR, SLM_FLOAT, factors, factors, shape[axis], shape[axis], axis};
        gold_views views = make_contiguous_views(convert, 3, shape, (size_t[]){0, 1, 2});
        check_views(&views, SLM_STRATEGY_REGISTERS, false);
        // A negative stride selects the staged transpose.
        views.src_strides[2] = -1;
        check_views(&views, SLM_STRATEGY_REGISTERS, false);
    }
}

// Returns a special value, a small integer, or a random finite double with a moderate exponent.
static double generate_factor(void)
{
    static const double special_values[] = {0,        -0.0,    1,        -1,        0.5, 0x1p-1074,
                                            0x1p-140, 0x1p100, INFINITY, -INFINITY, NAN};
    const size_t choice = generate_in_range(0, 3);
    return choice == 0   ? special_values[generate_in_range(0, COUNT_OF(special_values) - 1)]
           : choice == 1 ? (double)generate_in_range(0, 2000) - 1000
                         : ldexp((double)(int64_t)gold_generate_bits(test_random), (int)generate_in_range(0, 90) - 130);
}

// Converts with a separate scale and bias for each element. If cl_khr_fp64 is undefined, convert.h emulates double.
static const char scaling_source[] =
    "#if !HAS_DOUBLE\n#undef cl_khr_fp64\n#endif\n"
    "#include <slm/device.h>\n#include \"common.h\"\n#include \"convert.h\"\n"
    "kernel void scale(global ulong *data) {\n"
    "    const size_t i = get_global_id(0), count = get_global_size(0) * LANES;\n"
    "    global const factor_t *scales = (global const factor_t *)(data + 2 * count);\n"
    "    const src_t x = ((global const src_t *)(data + count))[i];\n"
    "    ((global dst_t *)data)[i] = convert_lanes(x, scales[i], scales[count / LANES + i]);\n"
    "}\n";

static void check_integer_scaling(slm_type src_type, slm_type dst_type, bool has_double, size_t lane_count)
{
    enum { COUNT = 1 << 16 };
    static struct {
        unsigned char dst[8 * COUNT], src[8 * COUNT];
        double scales[COUNT], biases[COUNT];
    } data;
    const size_t src_bytes = slm_type_bytes(src_type), dst_bytes = slm_type_bytes(dst_type);
    gold_generate_values(test_random, src_type, data.src, COUNT * src_bytes);
    for (size_t i = 0; i < COUNT; i++) {
        data.scales[i] = generate_factor();
        // The bias of every second element cancels the high bits of `product`.
        const double product = (double)gold_load_value(src_type, data.src + i * src_bytes) * data.scales[i];
        data.biases[i] = i % 2 ? generate_factor() : (double)generate_in_range(0, 3) / 2 - product;
    }
    const slm_conversion convert = {src_type, dst_type, data.scales, data.biases, COUNT, COUNT};
    slm_kernel_config config = {};
    slm_conversion_define_macros(&(slm_problem){.convert = convert}, &config);
    char options[256];
    int length = sprintf(options, "-w -Ikernels/plan -DUNIT_BYTES=1 -DELEM_BYTES=1 -DLANES=%zu -DHAS_DOUBLE=%d",
                         lane_count, has_double);
    for (size_t i = 0; i < config.define_count; i++)
        length += sprintf(options + length, " -D%s=%ju", config.defines[i].name, (uintmax_t)config.defines[i].value);
    run_kernel(&(slm_kernel_params){.source = scaling_source, .options = options}, COUNT / lane_count, 1, &data,
               sizeof data);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t expected = 0, actual = 0;
        gold_convert_element(&convert, i, &expected, data.src + i * src_bytes);
        memcpy(&actual, data.dst + i * dst_bytes, dst_bytes);
        if (actual != expected &&
            !(isnan(gold_load_value(dst_type, &actual)) && isnan(gold_load_value(dst_type, &expected))))
            fail_msg("%s %La * %a + %a as %s is %#jx, expected %#jx", slm_type_name(src_type),
                     gold_load_value(src_type, data.src + i * src_bytes), data.scales[i], data.biases[i],
                     slm_type_name(dst_type), (uintmax_t)actual, (uintmax_t)expected);
    }
}

TEST(test_integer_scaling_with_and_without_double)
{
    static const struct {
        slm_type src_type, dst_type;
        bool has_double;
        size_t lane_count;
    } cases[] = {
        {SLM_LONG, SLM_FLOAT, false, 1}, {SLM_INT, SLM_FLOAT, false, 16},     {SLM_ULONG, SLM_HALF, false, 1},
        {SLM_LONG, SLM_SHORT, false, 1}, {SLM_LONG, SLM_LONG, true, 8},       {SLM_UINT, SLM_UCHAR, false, 1},
        {SLM_LONG, SLM_DOUBLE, true, 1}, {SLM_LONG, SLM_BFLOAT16, false, 32}, {SLM_ULONG, SLM_ULONG, true, 1},
        {SLM_CHAR, SLM_ULONG, true, 8},  {SLM_LONG, SLM_HALF, true, 32},      {SLM_ULONG, SLM_INT, true, 16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i += get_sample_interval())
        check_integer_scaling(cases[i].src_type, cases[i].dst_type, cases[i].has_double, cases[i].lane_count);
}

TEST(test_conversion_larger_than_max_buffer)
{
    static double factors[701];
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        factors[i] = (double)i;
    const slm_conversion convert = {SLM_UCHAR, SLM_FLOAT, factors, nullptr, COUNT_OF(factors), 0, 0};
    gold_views views = make_contiguous_views(convert, 2, (size_t[]){503, COUNT_OF(factors)}, (size_t[]){1, 0});
    views.dst_strides[0] *= -1;
    const size_t saved_max_bytes = context->device.max_buffer_bytes;
    context->device.max_buffer_bytes = KIB(100);
    check_views(&views, SLM_STRATEGY_TILES, false);
    context->device.max_buffer_bytes = saved_max_bytes;
}

TEST(test_permutation_channel_axis_indexes_source)
{
    double scales[] = {1, 10, 100};
    const slm_permute_params params = {.rank = 2,
                                       .shape = (size_t[]){2, 3},
                                       .axes = (size_t[]){1, 0},
                                       .convert = {SLM_UCHAR, SLM_FLOAT, scales, &(double){0.5}, 3, 1, 1}};
    slm_plan *plan = CREATE_PLAN(permute, &params);
    scales[1] = 0;
    float planes[6];
    assert_status(slm_plan_run(plan, planes, 6, "\1\2\3\4\5\6", 6), SLM_ERR_ARGUMENT, "the array needs 24");
    assert_ok(slm_plan_run(plan, planes, sizeof planes, "\1\2\3\4\5\6", 6));
    assert_memory_equal(planes, ((float[]){1.5F, 4.5F, 20.5F, 50.5F, 300.5F, 600.5F}), sizeof planes);
    slm_plan_destroy(plan);
}

TEST(test_invalid_conversions_are_rejected)
{
    static const double two[] = {1, 2};
    static const struct {
        size_t elem_bytes;
        slm_conversion convert;
        const char *message;
    } rows[] = {
        {0, {SLM_INT}, "dst_type is 0"},
        {0, {SLM_INT, SLM_BOOL}, "dst_type is bool"},
        {0, {99, SLM_INT}, "src_type is 99"},
        {4, {.scales = two, .scale_count = 1}, "needs a valid slm_type"},
        {2, {SLM_INT, SLM_HALF}, "elem_bytes is 2, but src_type int has 4 bytes"},
        {0, {SLM_INT, SLM_HALF, two}, "scale_count is 0, but scales is not NULL"},
        {0, {SLM_INT, SLM_HALF, .bias_count = 1}, "bias_count is 1, but biases is NULL"},
        {0, {SLM_INT, SLM_HALF, two, .scale_count = 2}, "scale_count is 2, but channel_axis 0 has a size of 3"},
        {0, {SLM_INT, SLM_HALF, two, .scale_count = 2, .channel_axis = 1}, "channel_axis is 1, but the rank is 1"},
    };
    slm_plan *plan = nullptr;
    slm_copy_params params = {.rank = 1, .shape = (size_t[]){3}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        params.elem_bytes = rows[i].elem_bytes;
        params.convert = rows[i].convert;
        assert_status(slm_plan_copy(context, &params, &plan), SLM_ERR_ARGUMENT, rows[i].message);
    }
    params.convert = (slm_conversion){SLM_UCHAR, SLM_FLOAT};
    params.dst_strides_bytes = (ptrdiff_t[]){3};
    assert_status(slm_plan_copy(context, &params, &plan), SLM_ERR_ARGUMENT, "overlaps itself");
}

int main(void)
{
    return run_registered_tests(open_context, close_context);
}
