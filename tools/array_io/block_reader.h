// Reads blocks of a file into memory asynchronously, on a separate thread.
#pragma once

#include <pthread.h>

#include "array_io/blocks.h"
#include "support/input_file.h"

typedef struct {
    // The caller sets the first five members and zero-initializes the remaining members.
    const input_file *input; // must be seekable
    const block_plan *plan;
    const array_shape *shape;
    const array_type *swapped; // optional; converts elements of this type to the device's byte order
    unsigned char *memory;

    block_runs runs;
    _Atomic size_t next_run;
    _Atomic int error; // a result of input_read_at()
    pthread_t thread;
    bool has_thread, has_requested_readahead;
} block_reader;

void block_reader_start(block_reader *reader, size_t block);

// Shares the remaining reads with the reader thread, and joins that thread. Returns `status` if it is an error.
slm_status block_reader_finish(block_reader *reader, slm_status status);
