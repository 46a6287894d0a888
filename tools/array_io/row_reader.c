#include "array_io/row_reader.h"

#include <string.h>

#include "base/sizes.h"
#include "base/thread_pool.h"

// Rows are sorted only by granule. Rows in equal or adjacent granules share a read, since a system call costs as much
// as copying a gap of that size.
constexpr size_t GRANULE_BYTES = KIB(4);
constexpr size_t MAX_RUN_BYTES = KIB(64);
// The keys of a task are also prefetched together, so this is the maximum queue depth of a disk.
constexpr size_t MAX_TASK_KEYS = 4096;
constexpr unsigned MAX_RADIX_BITS = 11;

static unsigned get_position_bits(const row_reader *reader)
{
    return (unsigned)__builtin_clzll(reader->row_count | 1);
}

// Returns the shift that converts a row's index to its granule's.
static unsigned get_granule_shift(const row_reader *reader)
{
    return (unsigned)__builtin_ctzll(size_round_down_pow2(GRANULE_BYTES / reader->row_bytes));
}

size_t row_reader_get_max_count(const row_reader *reader)
{
    return (size_t)1 << get_position_bits(reader);
}

// One stable pass of a radix sort, on `bits` bits from bit `shift` on.
static void sort_by_digit(uint64_t *dst, const uint64_t *src, size_t count, unsigned shift, unsigned bits)
{
    const uint64_t digit_mask = (1U << bits) - 1;
    size_t starts[1 << MAX_RADIX_BITS] = {};
    for (size_t i = 0; i < count; i++)
        starts[src[i] >> shift & digit_mask]++;
    for (size_t digit = 0, total = 0; digit <= digit_mask; digit++) {
        total += starts[digit];
        starts[digit] = total - starts[digit];
    }
    for (size_t i = 0; i < count; i++)
        dst[starts[src[i] >> shift & digit_mask]++] = src[i];
}

void row_reader_select(row_reader *reader, uint64_t *rows, uint64_t *scratch, const uint8_t *mask, size_t count)
{
    const unsigned position_bits = get_position_bits(reader);
    size_t key_count = 0;
    for (size_t position = 0; position < count; position++) {
        rows[key_count] = rows[position] << position_bits | position;
        key_count += !mask || mask[position];
    }
    uint64_t *keys = rows;
    for (unsigned shift = position_bits + get_granule_shift(reader); shift < 64;) {
        const unsigned bits = (unsigned)size_ceil_div(64 - shift, size_ceil_div(64 - shift, MAX_RADIX_BITS));
        uint64_t *const sorted = keys == rows ? scratch : rows;
        sort_by_digit(sorted, keys, key_count, shift, bits);
        keys = sorted;
        shift += bits;
    }
    reader->keys = keys;
    reader->key_count = key_count;
    reader->list_count = count;
}

typedef struct {
    const row_reader *reader;
    size_t first_slab, total_keys, task_keys; // keys are numbered across the slabs
    unsigned char *dst;
    _Atomic int *error; // receives a result of input_read_at() that is not 0
} read_job;

// The rows of one read.
typedef struct {
    const uint64_t *keys;
    size_t key_count, slab;
    size_t first_row, file_offset, bytes;
} row_run;

// Returns the longest run that starts at key number `first` and ends before number `end`.
static row_run find_run(const read_job *job, size_t first, size_t end)
{
    const row_reader *const reader = job->reader;
    const unsigned position_bits = get_position_bits(reader), granule_shift = get_granule_shift(reader);
    const size_t start = first % reader->key_count, max_count = size_min(end - first, reader->key_count - start);
    const size_t max_rows = MAX_RUN_BYTES / reader->row_bytes;
    row_run run = {.keys = reader->keys + start, .key_count = 1, .slab = first / reader->key_count};
    size_t first_row = run.keys[0] >> position_bits, last_row = first_row;
    for (; run.key_count < max_count; run.key_count++) {
        const size_t row = run.keys[run.key_count] >> position_bits;
        if (row >> granule_shift > (last_row >> granule_shift) + 1 ||
            size_max(last_row, row) - size_min(first_row, row) >= max_rows)
            break;
        first_row = size_min(first_row, row);
        last_row = size_max(last_row, row);
    }
    run.first_row = first_row;
    run.file_offset = ((job->first_slab + run.slab) * reader->row_count + first_row) * reader->row_bytes;
    run.bytes = (last_row - first_row + 1) * reader->row_bytes;
    return run;
}

// With a constant `row_bytes`, each row is one load and one store.
[[gnu::always_inline]] static inline void copy_rows(const row_reader *reader, const row_run *run, unsigned char *dst,
                                                    const unsigned char *buffer, size_t row_bytes)
{
    const size_t position_mask = row_reader_get_max_count(reader) - 1, first_row = run->first_row;
    const unsigned position_bits = get_position_bits(reader);
    for (const uint64_t *key = run->keys, *const end = key + run->key_count; key < end; key++)
        memcpy(dst + (*key & position_mask) * row_bytes, buffer + ((*key >> position_bits) - first_row) * row_bytes,
               row_bytes);
}

static int read_run(const read_job *job, const row_run *run)
{
    const row_reader *const reader = job->reader;
    const size_t row_bytes = reader->row_bytes, first_position = run->keys[0] & (row_reader_get_max_count(reader) - 1);
    unsigned char *const dst = job->dst + run->slab * reader->list_count * row_bytes;
    if (run->key_count == 1)
        return input_read_at(reader->input, run->file_offset, dst + first_position * row_bytes, row_bytes);
    unsigned char buffer[MAX_RUN_BYTES];
    const int error = input_read_at(reader->input, run->file_offset, buffer, run->bytes);
    if (error)
        return error;
    if (row_bytes == 1)
        copy_rows(reader, run, dst, buffer, 1);
    else if (row_bytes == 2)
        copy_rows(reader, run, dst, buffer, 2);
    else if (row_bytes == 4)
        copy_rows(reader, run, dst, buffer, 4);
    else if (row_bytes == 8)
        copy_rows(reader, run, dst, buffer, 8);
    else
        copy_rows(reader, run, dst, buffer, row_bytes);
    return 0;
}

// Linux does not read ahead for scattered runs, so each read of an uncached file would wait for the disk.
static void prefetch_runs(const read_job *job, size_t first, size_t end)
{
    const input_file *const input = job->reader->input;
    const size_t middle = first + (end - first) / 2;
    if (end - first < 2 || input_is_cached(input, find_run(job, middle, middle + 1).file_offset))
        return;
    for (row_run run; first < end; first += run.key_count) {
        run = find_run(job, first, end);
        input_prefetch(input, run.file_offset, run.bytes);
    }
}

static void run_read_tasks(const void *data, size_t first_task, size_t end_task)
{
    const read_job *const job = data;
    for (size_t task = first_task; task < end_task && !*job->error; task++) {
        size_t first = task * job->task_keys;
        const size_t end = size_min(first + job->task_keys, job->total_keys);
        prefetch_runs(job, first, end);
        for (row_run run; first < end; first += run.key_count) {
            run = find_run(job, first, end);
            const int error = read_run(job, &run);
            if (error)
                *job->error = error;
        }
    }
}

slm_status row_reader_read(const row_reader *reader, size_t first_slab, size_t slab_count, unsigned char *dst)
{
    _Atomic int error = 0;
    const size_t total_keys = slab_count * reader->key_count;
    const size_t task_keys = size_min(total_keys / (4 * reader->thread_count) + 1, MAX_TASK_KEYS);
    const read_job job = {reader, first_slab, total_keys, task_keys, dst, &error};
    slm_run_tasks(run_read_tasks, &job, size_ceil_div(total_keys, task_keys), reader->thread_count);
    return input_check_read(reader->input, error);
}
