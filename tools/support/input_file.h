// Reads an input file or pipe whose length must be a multiple of a unit size. The name `-` denotes standard input.
#pragma once

#include <slm/slm.h>
#include <sys/stat.h>

enum { INPUT_SIGNATURE_BYTES = 12 };

// The expected range of the data length.
typedef struct {
    size_t min_bytes, max_bytes;
    bool rejects_excess; // data beyond `max_bytes` is an error; otherwise it is left unread
    const char *source;  // completes the message "... requires N bytes"
} input_bounds;

typedef struct {
    const char *name; // the file name; NULL until input_open()
    int fd;
    struct stat file_status; // the stat() result for `name`, even after input_replace_descriptor()
    size_t unit_bytes;
    const char *unit_name; // the name of the unit in error messages
    input_bounds bounds;
    size_t bytes_read; // the number of bytes read since the last input_begin_data()
    // If `is_seekable` is false, `data_offset`, `data_bytes` and `trailing_bytes` are not valid.
    bool is_seekable;
    size_t data_offset, data_bytes, trailing_bytes;
    unsigned char signature[INPUT_SIGNATURE_BYTES]; // lookahead for file format detection
    size_t signature_bytes, signature_bytes_used;
} input_file;

// The maximum size of an input that is loaded into memory.
typedef struct {
    size_t bytes;
    const char *subject; // completes the message "... supports at most N bytes"
} input_limit;

// Opens `name` without reading, since a pipe's writer may wait for other inputs. Call input_close() even on failure.
slm_status input_open(const char *name, input_file *input);
void input_close(input_file *input);

// Fills `signature` without consuming the bytes. Zeros follow the end of a shorter file.
slm_status input_peek_signature(input_file *input);

// input_begin_data() sets the data's start offset to the current file position; the two setters constrain the data
// length. A regular file is validated immediately, and a pipe as it is read.
void input_begin_data(input_file *input);
slm_status input_set_bounds(input_file *input, input_bounds bounds);
slm_status input_set_unit(input_file *input, size_t unit_bytes, const char *unit_name);

// Reads up to `capacity` bytes. A short read occurs only at the end of the data, whose length is then validated.
slm_status input_read(input_file *input, void *memory, size_t capacity, size_t *bytes);
// Reads `bytes` bytes, which the bounds must require. At the end of the data, also validates its length.
slm_status input_read_exactly(input_file *input, void *memory, size_t bytes);
// Discards up to `max_bytes` bytes of `input`, with the same length validation as input_read().
slm_status input_skip(input_file *input, size_t max_bytes, size_t *bytes);

// The next three functions take an `offset` in the data of a seekable input, and are thread-safe.
// Returns 0, or an error number for input_check_read().
int input_read_at(const input_file *input, size_t offset, void *memory, size_t bytes);
// Whether the byte at `offset` is in the page cache. Returns true if the file system cannot tell.
bool input_is_cached(const input_file *input, size_t offset);
// Starts reading a range into the page cache, without waiting.
void input_prefetch(const input_file *input, size_t offset, size_t bytes);

// Converts a result of input_read_at() to a status.
slm_status input_check_read(const input_file *input, int error);

// Reads the remaining data into a null-terminated buffer, which the caller frees even on failure. A regular file above
// `limit` is rejected without being read, and a pipe as soon as it exceeds `limit`.
slm_status input_read_all(input_file *input, input_limit limit, unsigned char **memory, size_t *bytes);

// Opens the file `name`, calls input_read_all(), and closes the file.
slm_status input_load_text(const char *name, input_limit limit, unsigned char **memory, size_t *bytes);

// Redirects subsequent reads to `fd`, whose data starts at offset 0. `input` takes ownership of `fd`.
void input_replace_descriptor(input_file *input, int fd, size_t bytes);

bool input_is_same_file(const input_file *input, const struct stat *other);

// Allocates a zero-initialized buffer of `bytes` bytes for file data. The caller frees `*memory` with free().
slm_status input_allocate(size_t bytes, unsigned char **memory);
