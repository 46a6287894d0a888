#include "runtime/traits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "model/aliases.h"
#include "model/targets.h"

#ifdef __x86_64__
static const bool host_is_x86_64 = true;
#define HOST_HAS_AVX512 __builtin_cpu_supports("avx512bw")
#else
static const bool host_is_x86_64 = false;
#define HOST_HAS_AVX512 false
#endif

// Parses `name` if the driver reports no PCI id. Mesa appends the chip, as in "(BMG G21)", to the product name.
static const char *parse_intel_device_name(const char *name)
{
    static const struct {
        const char *part, *target;
    } products[] = {{"GPU Max", "pvc"},    {"GPU Flex", "dg2"},      {"Arc(TM) A", "dg2"}, {"Arc(TM) Pro A", "dg2"},
                    {"Arc(TM) B5", "bmg"}, {"Arc(TM) Pro B", "bmg"}, {"Arc(TM) B3", "ptl"}};
    char chip[4] = "";
    const char *const last = strrchr(name, '(');
    if (last && sscanf(last, "(%3[A-Z0-9]", chip) == 1 && slm_resolve_target_alias(chip))
        return slm_resolve_target_alias(chip);
    for (size_t i = 0; i < COUNT_OF(products); i++)
        if (strstr(name, products[i].part))
            return products[i].target;
    return nullptr;
}

void slm_detect_target(slm_device_info *device, slm_chip_ids ids)
{
    // AMD's drivers include the gfx target in the device name.
    const char *const amd = strstr(device->name, "gfx"), *intel = slm_find_intel_target(ids.intel_pci_id);
    if (!intel && strstr(device->name, "Intel"))
        intel = parse_intel_device_name(device->name);
    if (ids.nvidia_sm)
        snprintf(device->target, sizeof device->target, "sm_%u", ids.nvidia_sm);
    else if (amd)
        snprintf(device->target, sizeof device->target, "%.*s", (int)strcspn(amd, ":,) "), amd);
    else if (intel)
        snprintf(device->target, sizeof device->target, "%s", intel);
}

static const char *const *get_clang_target_options(const slm_device_info *device, bool is_native)
{
    static const char *const nvidia[] = {"--target=nvptx64-nvidia-nvcl", nullptr},
                             *const spir[] = {"--target=spir64", nullptr},
                             *const amd[] = {"--target=amdgcn-amd-amdhsa", "-nogpulib", nullptr},
                             *const x86[] = {"-march=native", nullptr}, *const host[] = {nullptr};
    if (strncmp(device->target, "sm_", 3) == 0)
        return nvidia;
    if (strncmp(device->target, "gfx", 3) == 0)
        return amd;
    return !is_native ? spir : host_is_x86_64 ? x86 : host;
}

slm_traits slm_get_device_traits(const slm_device_info *device)
{
    const bool is_cpu = device->type & CL_DEVICE_TYPE_CPU, is_gpu = device->type & CL_DEVICE_TYPE_GPU;
    const bool is_llvmpipe = strstr(device->name, "llvmpipe");
    const bool is_intel_cpu = is_cpu && strstr(device->platform, "Intel");
    const bool is_nvidia = strncmp(device->target, "sm_", 3) == 0;
    const unsigned nvidia_sm = is_nvidia ? (unsigned)strtoul(device->target + 3, nullptr, 10) : 0;
    const bool is_pocl = strstr(device->platform, "Portable Computing Language");
    const bool runs_waves = device->dedicated_slm || is_gpu || is_llvmpipe;
    const bool runs_host_code = is_cpu && device->shares_host_memory;
    return (slm_traits){
        .runs_waves = runs_waves,
        .runs_host_code = runs_host_code,
        .supports_fibers = runs_host_code && is_pocl && host_is_x86_64,
        .has_line_registers = runs_host_code && HOST_HAS_AVX512,
        .has_shuffle_instructions = is_nvidia || strncmp(device->target, "gfx", 3) == 0,
        .has_direct_loads = nvidia_sm >= 80 || strcmp(device->target, "gfx950") == 0,
        .has_large_stacks = is_cpu || !is_gpu,
        .compute_units = device->compute_units,
        .max_group_size = size_min(device->max_group_size, device->max_group_shape[0]),
        // rusticl 22.3 counts static local memory twice.
        .slm_bytes = runs_waves && !device->dedicated_slm ? device->slm_bytes / 2 : device->slm_bytes,
        // Above the threshold, the source and the destination together would evict most other data from the cache.
        .non_temporal_threshold_bytes = size_max(device->cache_bytes / 6, MIB(1)),
        .nvidia_sm = nvidia_sm,
        .target = slm_find_target_or_default(device->target),
        .clang_target = get_clang_target_options(device, runs_host_code && is_pocl),
        // With more than 64 registers per work-item, a kernel could not launch at the maximum work-group size.
        .checked_options = is_nvidia && strstr(device->platform, "NVIDIA") ? " -cl-nv-maxrregcount=64" : "",
        .quirks =
            {
                .limits_loop_iterations = is_llvmpipe,
                .compiles_through_spir = is_intel_cpu,
                .copies_read_only_memory = is_intel_cpu,
                .underreports_group_limit = is_nvidia || is_llvmpipe,
                .requires_kernel_parameter = is_nvidia,
                .reports_benign_access = strstr(device->platform, "Oclgrind"),
                .stacks_worker_threads = runs_host_code && is_pocl,
            },
    };
}
