// Prefetches the next band of the lines kernel. One prefetch precedes each non-temporal store, which keeps memory
// traffic as steady as in a contiguous copy, and is 10% faster than four prefetches at once.
//
// The prefetcher iterates over equal-length runs, whose offsets are in a list. It covers each run with evenly spaced
// addresses at most one cache line apart, so alignment is irrelevant. It checks for the end of a run only once per
// BATCH_LINES prefetches. The kernel defines BATCH_LINES.
#include "cacheline.h"

// The source runs to prefetch during one band.
typedef struct {
    global const uchar *src;
    const long *offsets;
    uint count, bytes;
    uint batches; // the number of prefetch batches per run
    long spacing;
    uint rate; // additional batches per step, in fixed point with a scale of RATE_SCALE
} runs_t;

enum { RATE_SCALE = 1 << 12 };

typedef struct {
    const runs_t *runs;
    global const uchar *address;
    long spacing;
    uint run, batches_left, credit;
} prefetcher_t;

SLM_INLINE void set_prefetch_runs(runs_t *runs, global const uchar *src, const long *offsets, uint count,
                                  uint run_bytes)
{
    runs->src = src;
    runs->offsets = offsets;
    runs->count = count;
    runs->bytes = run_bytes;
}

// Distributes the runs' prefetches evenly over `stores` stores, with several addresses per line if necessary. If
// `prefetches_all` is set, the remaining prefetches are distributed over `steps` steps.
SLM_INLINE void init_prefetcher(prefetcher_t *prefetcher, runs_t *runs, bool prefetches_all, uint steps, uint stores)
{
    const uint min_batches = CEIL_DIV(runs->bytes + LINE_BYTES - 1, BATCH_LINES * LINE_BYTES);
    runs->batches = MAX(min_batches, stores / BATCH_LINES / runs->count);
    runs->spacing = CEIL_DIV(runs->bytes - 1, MAX(runs->batches * BATCH_LINES - 1, 1));
    const uint extra_batches =
        SATURATING_SUB((ulong)prefetches_all * runs->count * runs->batches, (ulong)stores / BATCH_LINES);
    runs->rate = CEIL_DIV(extra_batches * RATE_SCALE, steps);
    prefetcher->runs = runs;
    prefetcher->address = runs->src + *runs->offsets;
    prefetcher->run = 0;
    prefetcher->batches_left = runs->batches;
    prefetcher->credit = RATE_SCALE - 1;
}

// A loop uses a private copy, which can stay in registers. The copy is field by field, since one wide load of several
// recent stores would stall until all earlier non-temporal stores complete.
SLM_INLINE void copy_prefetcher(prefetcher_t *to, const volatile prefetcher_t *from)
{
    to->runs = from->runs;
    to->address = from->address;
    to->run = from->run;
    to->batches_left = from->batches_left;
    to->credit = from->credit;
    to->spacing = to->runs->spacing;
}

// `line` is a constant that counts from 0. After the last run, the prefetcher repeats that run, which hits the cache.
SLM_INLINE void prefetch_line(prefetcher_t *prefetcher, int line)
{
    if (!SLM_HAS_PREFETCH)
        return;
    simd_prefetch(prefetcher->address, line % BATCH_LINES * prefetcher->spacing);
    if (line % BATCH_LINES < BATCH_LINES - 1)
        return;
    prefetcher->address += BATCH_LINES * prefetcher->spacing;
    if (--prefetcher->batches_left == 0) {
        prefetcher->run += prefetcher->run + 1 < prefetcher->runs->count;
        prefetcher->address = prefetcher->runs->src + prefetcher->runs->offsets[prefetcher->run];
        prefetcher->batches_left = prefetcher->runs->batches;
    }
}

SLM_INLINE void prefetch_batch(prefetcher_t *prefetcher)
{
    SLM_UNROLLED_FOR(line, BATCH_LINES)
        prefetch_line(prefetcher, line);
}

SLM_INLINE void prefetch_step(prefetcher_t *prefetcher)
{
    SLM_ROLLED
    for (prefetcher->credit += prefetcher->runs->rate; prefetcher->credit >= RATE_SCALE;
         prefetcher->credit -= RATE_SCALE)
        prefetch_batch(prefetcher);
}
