#include "plan/kernel_config.h"

#include <inttypes.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

slm_status slm_kernel_config_allocate_table(slm_kernel_config *config, size_t bytes)
{
    config->table_bytes = bytes;
    config->table = calloc(1, bytes);
    return config->table ? SLM_OK : slm_fail_out_of_memory("a plan's table");
}

void slm_kernel_config_release(slm_kernel_config *config)
{
    free(config->table);
    config->table = nullptr;
}

slm_status slm_kernel_config_format(const slm_kernel_config *config, char **options, char **source)
{
    slm_string_stream text;
    *options = *source = nullptr;
    SLM_TRY(slm_string_stream_open(&text));
    // Warnings are disabled, since PoCL prints the warning count.
    fputs("-w", text.file);
    for (size_t i = 0; i < config->define_count; i++)
        fprintf(text.file, " -D%s=%" PRIu64 "%s", config->defines[i].name, config->defines[i].value,
                config->defines[i].value > INT32_MAX ? "UL" : "");
    SLM_TRY(slm_string_stream_close(&text, SLM_OK, options));

    // List macros are prepended to the source, since a long list can exceed a driver's build option length limit.
    SLM_TRY(slm_string_stream_open(&text));
    for (size_t list = 0; list < COUNT_OF(config->list_defines) && config->list_defines[list].name; list++) {
        const size_t *const values = config->list_defines[list].values, count = config->list_defines[list].count;
        fprintf(text.file, "#define %s ", config->list_defines[list].name);
        for (size_t i = 0; i < count; i++)
            fprintf(text.file, "%zu%s", values ? values[i] : i, i + 1 < count ? "," : "\n");
    }
    fputs(config->source, text.file);
    return slm_string_stream_close(&text, SLM_OK, source);
}

void slm_kernel_config_define(slm_kernel_config *config, const char *name, uint64_t value)
{
    config->defines[config->define_count].name = name;
    config->defines[config->define_count++].value = value;
}

uint64_t slm_kernel_config_get_define(const slm_kernel_config *config, const char *name)
{
    for (size_t i = 0; i < config->define_count; i++)
        if (strcmp(config->defines[i].name, name) == 0)
            return config->defines[i].value;
    return 0;
}

void slm_kernel_config_define_groups(slm_kernel_config *config, const slm_traits *device, size_t tuning_config)
{
    static const size_t sizes[SLM_TUNING_CONFIG_COUNT] = {256, 256, 128, 512, 64};
    const bool serial = is_serial(config->strategy);
    config->group_size = serial ? 1 : size_min(sizes[tuning_config], device->max_group_size);
    slm_kernel_config_define(config, "SERIAL", serial);
    slm_kernel_config_define(config, "GROUP_SIZE", config->group_size);
}

void slm_kernel_config_define_element(slm_kernel_config *config, size_t elem_bytes)
{
    slm_kernel_config_define(config, "ELEM_BYTES", elem_bytes);
    slm_kernel_config_define(config, "UNIT_BYTES", size_get_lowest_bit(elem_bytes | 8));
}

slm_strategy slm_resolve_strategy(const slm_traits *device, slm_strategy requested)
{
    return requested != SLM_STRATEGY_AUTO ? requested
           : device->runs_waves           ? SLM_STRATEGY_TILES
                                          : SLM_STRATEGY_REGISTERS;
}

// Several partitions per core balance the load. The minimum partition size keeps a small job on one core.
size_t slm_get_partition_bytes(const slm_traits *device, size_t bytes)
{
    return device->runs_waves ? KIB(8) : size_min(size_max(bytes / (4 * device->compute_units), KIB(64)), MIB(1));
}

size_t slm_count_serial_groups(const slm_traits *device, size_t bytes)
{
    const size_t group_count = size_max(bytes / slm_get_partition_bytes(device, bytes), 1);
    const size_t cores = size_max(device->compute_units, 1);
    return group_count > cores ? size_round_up(group_count, cores) : group_count;
}

slm_status slm_check_direction(slm_direction direction)
{
    if (direction != SLM_GATHER && direction != SLM_SCATTER)
        return slm_fail(SLM_ERR_ARGUMENT, "direction is %d; it must be SLM_GATHER or SLM_SCATTER", (int)direction);
    return SLM_OK;
}

slm_status slm_check_strategy(slm_strategy strategy)
{
    if ((unsigned)strategy > SLM_STRATEGY_TILES)
        return slm_fail(SLM_ERR_ARGUMENT, "strategy is %d, which is not a valid slm_strategy", (int)strategy);
    return SLM_OK;
}

slm_status slm_check_elem_bytes(size_t elem_bytes)
{
    if (elem_bytes == 0 || elem_bytes > SLM_MAX_ELEM_BYTES)
        return slm_fail(elem_bytes ? SLM_ERR_LIMIT : SLM_ERR_ARGUMENT, "elem_bytes is %zu; it must be 1 to %d",
                        elem_bytes, SLM_MAX_ELEM_BYTES);
    return SLM_OK;
}
