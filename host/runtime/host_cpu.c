#include "runtime/host_cpu.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sizes.h"
#include "base/thread_pool.h"

constexpr size_t DEFAULT_CACHE_BYTES = MIB(8);
// A virtual machine sees a whole socket's cache, which it shares with other machines.
constexpr size_t MAX_CACHE_BYTES_PER_THREAD = MIB(12);

// Reads sysfs, since sysconf() reports the sum over all dies of an AMD processor.
static size_t query_last_level_cache_bytes(void)
{
    size_t bytes = 0;
    for (int index = 3; index >= 2 && bytes == 0; index--) {
        char path[64], text[32] = "";
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", index);
        FILE *const file = fopen(path, "re");
        if (!file)
            continue;
        bytes = fgets(text, sizeof text, file) ? KIB(strtoul(text, nullptr, 10)) : 0;
        fclose(file);
    }
    return bytes ? bytes : DEFAULT_CACHE_BYTES;
}

slm_status slm_query_host_cpu(slm_host_cpu *cpu)
{
    const char *const text = getenv("SLM_THREADS");
    char *end = nullptr;
    const long max_threads = text && *text ? strtol(text, &end, 10) : SLM_MAX_THREADS;
    if (max_threads < 1 || (end && *end))
        return slm_fail(SLM_ERR_ARGUMENT, "SLM_THREADS is '%s'; it must be a positive integer", text);
    cpu_set_t cpus;
    const size_t cpu_count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : SLM_MAX_THREADS;
    *cpu = (slm_host_cpu){.thread_count = size_min(size_min(cpu_count, (size_t)max_threads), SLM_MAX_THREADS)};
    cpu->cache_bytes = size_min(query_last_level_cache_bytes() / 4 * 3, cpu->thread_count * MAX_CACHE_BYTES_PER_THREAD);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("f16c"))
        cpu->isa = SLM_ISA_AVX2;
#endif
    return SLM_OK;
}
