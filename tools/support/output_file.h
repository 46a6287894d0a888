// An output file that is created atomically on close. A device, a pipe or a descriptor is written directly.
#pragma once

#include "support/output_path.h"

typedef struct output_file {
    const char *name;
    int fd;
    output_path target;
    char temporary_path[PATH_MAX]; // the path of the incomplete file; empty while that file is unnamed
    char descriptor_path[32];      // the /proc path of an unnamed file
    struct output_file *volatile next;
} output_file;

// Call output_open() after opening the device: PoCL replaces the signal handlers that remove a partial file.
slm_status output_open(const char *name, output_file *output);
slm_status output_write(output_file *output, const void *data, size_t bytes);

// Whether `output` supports writes at arbitrary offsets, which requires a new file that is private to this process.
static inline bool output_is_seekable(const output_file *output)
{
    return output->target.kind == OUTPUT_PATH_FILE;
}

// Data that is contiguous in the file, and stored in memory as rows of `row_bytes` with a pitch of `pitch_bytes`.
typedef struct {
    const void *data;
    size_t row_bytes, pitch_bytes;
} output_rows;

// Converts the offset `byte` in the contiguous data to a memory offset from `rows->data`.
static inline size_t output_rows_get_offset(const output_rows *rows, size_t byte)
{
    return byte / rows->row_bytes * rows->pitch_bytes + byte % rows->row_bytes;
}

// The `offset` value that selects the descriptor's current position.
constexpr off_t OUTPUT_CURRENT_OFFSET = -1;

slm_status output_write_rows(output_file *output, const output_rows *rows, size_t bytes, off_t offset);

// Call output_reserve() before the first write, with the exact total size in `bytes`. Rejects a regular file that would
// exceed the free space or RLIMIT_FSIZE, and preallocates a seekable output, which makes writing faster.
slm_status output_reserve(output_file *output, size_t bytes);

// Renames the file to its final path if `status` is SLM_OK, after fsync() if `durable` is set; else unlinks the file.
slm_status output_close(output_file *output, slm_status status, bool durable);

slm_status output_save(const char *name, const void *data, size_t bytes);

// Checks that `name` can be opened for writing, without side effects. Call this before opening the device, since
// afterwards a path such as /dev/fd/5 may refer to a descriptor of the driver.
slm_status output_check_writable(const char *name);
