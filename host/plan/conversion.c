#include "plan/conversion.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

static bool has_factors(const slm_conversion *convert)
{
    return convert->scale_count || convert->bias_count;
}

static bool has_channels(const slm_conversion *convert)
{
    return convert->scale_count > 1 || convert->bias_count > 1;
}

static size_t get_type_kind(slm_type type)
{
    return type == SLM_UNTYPED                                                            ? 0
           : type == SLM_BOOL                                                             ? KIND_UNSIGNED
           : type == SLM_BFLOAT16                                                         ? KIND_BFLOAT
           : type >= SLM_HALF                                                             ? KIND_FLOAT
           : type == SLM_CHAR || type == SLM_SHORT || type == SLM_INT || type == SLM_LONG ? KIND_SIGNED
                                                                                          : KIND_UNSIGNED;
}

static bool is_wide_integer(slm_type type)
{
    return type >= SLM_INT && type <= SLM_ULONG;
}

bool slm_conversion_needs_double(const slm_conversion *convert)
{
    return convert->src_type == SLM_DOUBLE || convert->dst_type == SLM_DOUBLE ||
           (has_factors(convert) && is_wide_integer(convert->dst_type));
}

// A float cannot represent every 32 or 64-bit integer. For a source integer, the lost bits matter once a bias cancels
// the high bits, so such a conversion uses double, which is emulated without cl_khr_fp64.
size_t slm_conversion_get_arithmetic_bytes(const slm_conversion *convert)
{
    const bool may_cancel = convert->bias_count && is_wide_integer(convert->src_type);
    return !has_factors(convert)                                ? 0
           : may_cancel || slm_conversion_needs_double(convert) ? sizeof(double)
                                                                : sizeof(float);
}

slm_status slm_conversion_check_types(const slm_conversion *convert, size_t *elem_bytes)
{
    if (convert->src_type == SLM_UNTYPED && convert->dst_type == SLM_UNTYPED && !has_factors(convert) &&
        !convert->scales && !convert->biases)
        return SLM_OK;
    const size_t src_bytes = slm_type_bytes(convert->src_type);
    if (!src_bytes || !slm_type_bytes(convert->dst_type))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "%s is %d, but a conversion needs a valid slm_type for both src_type and dst_type",
                        src_bytes ? "dst_type" : "src_type", (int)(src_bytes ? convert->dst_type : convert->src_type));
    if (convert->dst_type == SLM_BOOL)
        return slm_fail(SLM_ERR_ARGUMENT, "dst_type is bool, which can only be a conversion's src_type");
    if (*elem_bytes != 0 && *elem_bytes != src_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "elem_bytes is %zu, but src_type %s has %zu bytes", *elem_bytes,
                        slm_type_name(convert->src_type), src_bytes);
    *elem_bytes = src_bytes;
    return SLM_OK;
}

slm_status slm_conversion_check_channels(const slm_conversion *convert, size_t rank, const size_t *shape)
{
    if (has_channels(convert) && convert->channel_axis >= rank)
        return slm_fail(SLM_ERR_ARGUMENT, "channel_axis is %zu, but the rank is %zu", convert->channel_axis, rank);
    const struct {
        const char *name, *count_name;
        const double *values;
        size_t count;
    } lists[] = {{"scales", "scale_count", convert->scales, convert->scale_count},
                 {"biases", "bias_count", convert->biases, convert->bias_count}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!lists[i].values != !lists[i].count)
            return slm_fail(SLM_ERR_ARGUMENT, "%s is %zu, but %s is %s", lists[i].count_name, lists[i].count,
                            lists[i].name, lists[i].values ? "not NULL" : "NULL");
        if (lists[i].count > 1 && lists[i].count != shape[convert->channel_axis])
            return slm_fail(SLM_ERR_ARGUMENT, "%s is %zu, but channel_axis %zu has a size of %zu", lists[i].count_name,
                            lists[i].count, convert->channel_axis, shape[convert->channel_axis]);
    }
    return SLM_OK;
}

void slm_normalize_conversion(slm_problem *problem)
{
    slm_conversion *const convert = &problem->convert;
    if (has_channels(convert))
        problem->axes[convert->channel_axis].channel_step = 1;
    if (convert->src_type == convert->dst_type && !has_factors(convert))
        *convert = (slm_conversion){};
}

slm_status slm_conversion_copy_factors(slm_conversion *convert, double **copy)
{
    *copy = nullptr;
    if (!has_factors(convert))
        return SLM_OK;
    *copy = calloc(convert->scale_count + convert->bias_count, sizeof **copy);
    if (!*copy)
        return slm_fail_out_of_memory("scales and biases");
    if (convert->scales)
        convert->scales = memcpy(*copy, convert->scales, convert->scale_count * sizeof **copy);
    if (convert->biases)
        convert->biases = memcpy(*copy + convert->scale_count, convert->biases, convert->bias_count * sizeof **copy);
    return SLM_OK;
}

void slm_conversion_define_macros(const slm_problem *problem, slm_kernel_config *config)
{
    const slm_conversion *const convert = &problem->convert;
    slm_kernel_config_define(config, "SRC_KIND", get_type_kind(convert->src_type));
    slm_kernel_config_define(config, "SRC_BYTES", slm_type_bytes(convert->src_type));
    slm_kernel_config_define(config, "DST_KIND", get_type_kind(convert->dst_type));
    slm_kernel_config_define(config, "DST_BYTES", slm_type_bytes(convert->dst_type));
    slm_kernel_config_define(config, "FACTOR_BYTES", slm_conversion_get_arithmetic_bytes(convert));
    if (convert->src_type == SLM_BOOL)
        slm_kernel_config_define(config, "SRC_IS_BOOL", true);
}

size_t slm_conversion_count_channels(const slm_problem *problem)
{
    const size_t axis = slm_problem_find_channel_axis(problem);
    return axis < problem->rank ? problem->axes[axis].size : 1;
}

size_t slm_conversion_get_factor_bytes(const slm_problem *problem, size_t count)
{
    return 2 * count * slm_conversion_get_arithmetic_bytes(&problem->convert);
}

static double get_channel_factor(const double *values, size_t count, size_t channel, double default_value)
{
    return count == 0 ? default_value : values[count > 1 ? channel : 0];
}

void slm_write_channel_factors(const slm_conversion *convert, slm_channel_range channels, size_t count, void *list)
{
    const size_t factor_bytes = slm_conversion_get_arithmetic_bytes(convert);
    for (size_t i = 0, index = 0; factor_bytes && i < count; index = index + 1 < channels.count ? index + 1 : 0) {
        const size_t channel = channels.first + index * (size_t)channels.step;
        // The default bias is -0, since adding +0 would change -0 to +0.
        const double scale = get_channel_factor(convert->scales, convert->scale_count, channel, 1),
                     bias = get_channel_factor(convert->biases, convert->bias_count, channel, -0.0);
        for (const size_t end = size_min(i + channels.repeats, count); i < end; i++) {
            if (factor_bytes == sizeof(double)) {
                ((double *)list)[i] = scale;
                ((double *)list)[count + i] = bias;
            } else {
                ((float *)list)[i] = (float)scale;
                ((float *)list)[count + i] = (float)bias;
            }
        }
    }
}

void slm_conversion_write_factors(const slm_problem *problem, size_t count, size_t repeats, void *list)
{
    const slm_conversion *const convert = &problem->convert;
    const size_t axis = slm_problem_find_channel_axis(problem);
    const slm_channel_range channels = {problem->first_channel, slm_conversion_count_channels(problem), repeats,
                                        axis < problem->rank ? problem->axes[axis].channel_step : 0};
    slm_write_channel_factors(convert, channels, count, list);
}
