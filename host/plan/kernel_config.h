// The output of every planner. Planners are pure functions of parameters and device traits, with no OpenCL call.
#pragma once

#include <slm/slm.h>

#include "kernels/plan/job.h"
#include "runtime/traits.h"

// The number of tuning configs of each planner. Config 0 is the default.
enum { SLM_TUNING_CONFIG_COUNT = 5 };

enum { SLM_MAX_DEFINES = 32 };

// A kernel and its build parameters. Each define becomes a macro; a list define expands to comma-separated values.
typedef struct {
    slm_strategy strategy;
    const char *source;
    const char *name;
    size_t group_size;
    size_t slm_bytes;
    char summary[96]; // the text that slm_plan_describe() includes
    bool may_collide; // whether several elements may be stored to one address, which is an intended data race
    size_t define_count;
    struct {
        const char *name;
        uint64_t value;
    } defines[SLM_MAX_DEFINES];
    struct {
        const char *name;     // the macro name, or NULL for an unused entry
        const size_t *values; // the list elements, owned by the caller; NULL for 0, 1, 2, ...
        size_t count;
    } list_defines[2];
    void *table; // optional: the contents of the kernel's last argument
    size_t table_bytes;
} slm_kernel_config;

// Allocates config->table, initialized to zeros.
slm_status slm_kernel_config_allocate_table(slm_kernel_config *config, size_t bytes);

// Frees config->table.
void slm_kernel_config_release(slm_kernel_config *config);

// Formats the build options and the source. The caller frees *options and *source, even on failure.
slm_status slm_kernel_config_format(const slm_kernel_config *config, char **options, char **source);

// Returns whether each work-group is a single work-item that loops, which is the CPU strategy.
static inline bool is_serial(slm_strategy strategy)
{
    return strategy == SLM_STRATEGY_REGISTERS;
}

static inline size_t get_vector_bytes(slm_strategy strategy)
{
    return is_serial(strategy) ? WIDE_VECTOR_BYTES : VECTOR_BYTES;
}

void slm_kernel_config_define(slm_kernel_config *config, const char *name, uint64_t value);
uint64_t slm_kernel_config_get_define(const slm_kernel_config *config, const char *name); // returns 0 if undefined

// Sets config->group_size from the strategy and `tuning_config`, and defines GROUP_SIZE and SERIAL.
void slm_kernel_config_define_groups(slm_kernel_config *config, const slm_traits *device, size_t tuning_config);

// Defines ELEM_BYTES, and UNIT_BYTES as the largest power of two, up to 8, that divides `elem_bytes`.
void slm_kernel_config_define_element(slm_kernel_config *config, size_t elem_bytes);

slm_strategy slm_resolve_strategy(const slm_traits *device, slm_strategy requested);

// Returns the partition size of a single-work-item work-group, for a job of `bytes` bytes.
size_t slm_get_partition_bytes(const slm_traits *device, size_t bytes);

// Returns the number of single-work-item work-groups for a job of `bytes` bytes.
size_t slm_count_serial_groups(const slm_traits *device, size_t bytes);

slm_status slm_check_direction(slm_direction direction);
slm_status slm_check_strategy(slm_strategy strategy);
slm_status slm_check_elem_bytes(size_t elem_bytes);
