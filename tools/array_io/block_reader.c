#include "array_io/block_reader.h"

#include <unistd.h>

#include "base/sizes.h"

// The number of bytes that a thread claims per iteration.
constexpr size_t CHUNK_BYTES = KIB(128);

static size_t get_run_offset(const block_reader *reader, size_t run, size_t *memory_offset)
{
    size_t file_offset = 0;
    locate_block_run(&reader->runs, run, &file_offset, memory_offset);
    return file_offset;
}

static void read_run(block_reader *reader, size_t run)
{
    size_t memory_offset = 0;
    const size_t offset = get_run_offset(reader, run, &memory_offset), bytes = reader->runs.bytes;
    unsigned char *const memory = reader->memory + memory_offset;
    const int error = input_read_at(reader->input, offset, memory, bytes);
    if (error)
        reader->error = error;
    else if (reader->swapped)
        array_swap_bytes(reader->swapped, memory, bytes);
}

// Reads the block's runs. Executes concurrently on the reader thread and the calling thread.
static void *read_runs(void *data)
{
    block_reader *const reader = data;
    const size_t runs_per_chunk = size_ceil_div(CHUNK_BYTES, reader->runs.bytes), count = reader->runs.count;
    while (!reader->error) {
        const size_t end = reader->next_run += runs_per_chunk, first = end - runs_per_chunk;
        if (first >= count)
            break;
        for (size_t run = first; run < size_min(end, count); run++)
            read_run(reader, run);
    }
    return nullptr;
}

// Samples one byte to test whether the block is in the page cache.
static bool is_block_cached(const block_reader *reader)
{
    return input_is_cached(reader->input,
                           get_run_offset(reader, reader->runs.count / 2, &(size_t){}) + reader->runs.bytes - 1);
}

// Linux does not read ahead for scattered runs, so each read would block on the disk. If a large fraction of the file
// is needed and the file fits in the page cache, prefetch it once, sequentially. Otherwise prefetch the block's runs.
static void prefetch_block(block_reader *reader)
{
    if (reader->runs.count < 2 || is_block_cached(reader))
        return;
    const size_t file_bytes = reader->input->data_bytes;
    const size_t ram_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const bool is_mostly_needed = reader->plan->count > file_bytes / 4 / reader->plan->src.memory_bytes;
    if (is_mostly_needed && file_bytes < ram_bytes / 4 && !reader->has_requested_readahead) {
        reader->has_requested_readahead = true;
        input_prefetch(reader->input, 0, file_bytes);
        return;
    }
    for (size_t run = 0; run < reader->runs.count; run++)
        input_prefetch(reader->input, get_run_offset(reader, run, &(size_t){}), reader->runs.bytes);
}

void block_reader_start(block_reader *reader, size_t block)
{
    reader->runs = get_block_runs(reader->plan, &reader->plan->src, reader->shape, block);
    reader->next_run = 0;
    prefetch_block(reader);
    // If the thread cannot be created, block_reader_finish() performs all reads.
    reader->has_thread = pthread_create(&reader->thread, nullptr, read_runs, reader) == 0;
}

slm_status block_reader_finish(block_reader *reader, slm_status status)
{
    read_runs(reader);
    if (reader->has_thread)
        pthread_join(reader->thread, nullptr);
    return status == SLM_OK ? input_check_read(reader->input, reader->error) : status;
}
