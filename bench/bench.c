#include "bench/bench.h"

#include "base/sizes.h"

size_t bench_get_default_bytes(const slm_device_info *device)
{
    return size_min(MIB(256), device->max_buffer_bytes);
}

size_t bench_get_max_sweep_bytes(const bench_t *bench)
{
    const slm_device_info *const device = slm_context_device(bench->context);
    if (device->shares_host_memory)
        return bench->bytes;
    return size_max(bench->bytes, size_min(4 * size_min(bench->bytes, MIB(256)), device->max_buffer_bytes / 4));
}

size_t bench_get_round_count(const bench_t *bench, size_t bytes)
{
    return bench->rounds * (bytes <= MIB(4) ? 9 : 1);
}
