// Common code of the sort and compaction examples: random keys, their partitioning across work-groups, and a timer.
#ifndef KEYS_H
#define KEYS_H

#include <time.h>

#include "example.h"

// TILE must equal the kernels' TILE.
enum { TILE = 2048, MAX_GROUPS = 128, MAX_KEYS = 1 << 30 };

typedef struct {
    uint32_t count;
    uint32_t partition_size; // keys per work-group: a multiple of TILE, and at least two tiles
    size_t groups;
    int runs; // 2 when timing, since a driver may finish compiling a kernel at its first launch; otherwise 1
    uint32_t *keys;
    uint32_t *results; // the output array, with capacity for `count` keys
} job;

// argv[1], if present, is the key count, and enables timing. The caller frees .keys and .results.
static inline job make_job(int argc, char **argv)
{
    char *end = nullptr;
    const unsigned long count = argc > 1 ? strtoul(argv[1], &end, 10) : 5003;
    if (argc > 2 || (end && *end) || count < 1 || count > MAX_KEYS) {
        fprintf(stderr, "usage: %s [KEYS], with 1 to %d keys\n", argv[0], MAX_KEYS);
        exit(EXIT_FAILURE);
    }
    const size_t tiles = (count - 1) / TILE / MAX_GROUPS + 1, partition_size = (tiles < 2 ? 2 : tiles) * TILE;
    const job result = {(uint32_t)count,  (uint32_t)partition_size,        (count - 1) / partition_size + 1,
                        argc > 1 ? 2 : 1, calloc(count, sizeof(uint32_t)), calloc(count, sizeof(uint32_t))};
    if (!result.keys || !result.results) {
        perror("the keys");
        exit(EXIT_FAILURE);
    }
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        result.keys[i] = (uint32_t)(state >> 32);
    }
    return result;
}

static inline void launch_job(slm_kernel *kernel, const job *work, size_t items, const slm_arg *args, size_t arg_count)
{
    check_status(slm_kernel_launch(
        kernel,
        &(slm_launch_params){.groups = {work->groups}, .group_size = {items}, .args = args, .arg_count = arg_count}));
}

// Waits for the queue to finish, and returns the current time in milliseconds.
static inline double synchronize_and_get_time(slm_context *context)
{
    struct timespec now;
    check_status(slm_wait(context, nullptr, 0));
    timespec_get(&now, TIME_UTC);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

#endif
