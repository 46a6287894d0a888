#include "support/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"

slm_status input_check_read(const input_file *input, int error)
{
    if (!error)
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "cannot read '%s': %s", input->name,
                    error == ENODATA ? "the file was truncated while it was read" : strerror(error));
}

static slm_status report_read_error(const input_file *input)
{
    return slm_fail(SLM_ERR_ARGUMENT, "cannot read '%s': %s", input->name, strerror(errno));
}

// Validates the final data length, `bytes`, against the minimum length and the unit size.
static slm_status check_length(const input_file *input, size_t bytes)
{
    if (bytes < input->bounds.min_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' is truncated: %s requires %zu bytes of data, but the file has %zu",
                        input->name, input->bounds.source, input->bounds.min_bytes, bytes);
    if (bytes % input->unit_bytes == 0)
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT,
                    "'%s' has %zu bytes, which is not a whole number of %s (%zu bytes each): %zu are left over",
                    input->name, bytes, input->unit_name, input->unit_bytes, bytes % input->unit_bytes);
}

static slm_status report_excess_data(const input_file *input)
{
    return slm_fail(SLM_ERR_ARGUMENT, "'%s' is longer than the %zu bytes of data that %s requires", input->name,
                    input->bounds.max_bytes, input->bounds.source);
}

static slm_status read_descriptor_bytes(const input_file *input, unsigned char *memory, size_t capacity, size_t *bytes)
{
    for (*bytes = 0; *bytes < capacity;) {
        const ssize_t read_bytes = TEMP_FAILURE_RETRY(read(input->fd, memory + *bytes, capacity - *bytes));
        if (read_bytes < 0)
            return report_read_error(input);
        if (read_bytes == 0)
            break;
        *bytes += (size_t)read_bytes;
    }
    return SLM_OK;
}

slm_status input_open(const char *name, input_file *input)
{
    *input = (input_file){.name = name, .unit_bytes = 1, .bounds.max_bytes = SIZE_MAX};
    input->fd = strcmp(name, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(name, O_RDONLY | O_CLOEXEC);
    if (input->fd < 0 || fstat(input->fd, &input->file_status) != 0)
        return report_read_error(input);
    if (S_ISDIR(input->file_status.st_mode)) {
        errno = EISDIR;
        return report_read_error(input);
    }
    // Standard input may be at a nonzero offset. Files in /proc report a size of 0.
    const off_t start = S_ISREG(input->file_status.st_mode) ? lseek(input->fd, 0, SEEK_CUR) : -1;
    input->is_seekable = start >= 0 && start < input->file_status.st_size;
    if (input->is_seekable) {
        input->data_offset = (size_t)start;
        input->data_bytes = (size_t)(input->file_status.st_size - start);
    }
    return SLM_OK;
}

void input_close(input_file *input)
{
    if (input->name && input->fd >= 0)
        close(input->fd);
}

slm_status input_peek_signature(input_file *input)
{
    return read_descriptor_bytes(input, input->signature, sizeof input->signature, &input->signature_bytes);
}

void input_begin_data(input_file *input)
{
    input->data_offset += input->bytes_read;
    input->data_bytes -= size_min(input->bytes_read, input->data_bytes);
    input->bytes_read = 0;
}

slm_status input_set_bounds(input_file *input, input_bounds bounds)
{
    // Bytes beyond a previous `max_bytes` are not part of the data.
    bounds.rejects_excess &= bounds.max_bytes < input->bounds.max_bytes;
    bounds.max_bytes = size_min(bounds.max_bytes, input->bounds.max_bytes);
    input->bounds = bounds;
    if (!input->is_seekable)
        return SLM_OK;
    if (input->data_bytes > bounds.max_bytes) {
        if (bounds.rejects_excess)
            return report_excess_data(input);
        input->trailing_bytes = input->data_bytes - bounds.max_bytes;
        input->data_bytes = bounds.max_bytes;
    }
    return check_length(input, input->data_bytes);
}

slm_status input_set_unit(input_file *input, size_t unit_bytes, const char *unit_name)
{
    input->unit_bytes = size_max(unit_bytes, 1);
    input->unit_name = unit_name;
    return input->is_seekable ? check_length(input, input->data_bytes) : SLM_OK;
}

// Reads the unconsumed bytes of `signature`, and then from the descriptor.
static slm_status read_buffered_bytes(input_file *input, unsigned char *memory, size_t capacity, size_t *bytes)
{
    const size_t buffered_bytes = size_min(input->signature_bytes - input->signature_bytes_used, capacity);
    memcpy(memory, input->signature + input->signature_bytes_used, buffered_bytes);
    input->signature_bytes_used += buffered_bytes;
    SLM_TRY(read_descriptor_bytes(input, memory + buffered_bytes, capacity - buffered_bytes, bytes));
    *bytes += buffered_bytes;
    return SLM_OK;
}

slm_status input_read(input_file *input, void *memory, size_t capacity, size_t *bytes)
{
    SLM_TRY(read_buffered_bytes(input, memory, size_min(capacity, input->bounds.max_bytes - input->bytes_read), bytes));
    input->bytes_read += *bytes;
    if (*bytes == capacity)
        return SLM_OK;
    size_t extra_bytes = 0;
    if (input->bounds.rejects_excess && input->bytes_read == input->bounds.max_bytes)
        SLM_TRY(read_buffered_bytes(input, &(unsigned char){}, 1, &extra_bytes));
    return extra_bytes ? report_excess_data(input) : check_length(input, input->bytes_read);
}

slm_status input_read_exactly(input_file *input, void *memory, size_t bytes)
{
    size_t read_bytes = 0;
    SLM_TRY(input_read(input, memory, bytes, &read_bytes));
    if (read_bytes < bytes)
        return input_check_read(input, ENODATA);
    const bool is_at_end = input->bytes_read == input->bounds.max_bytes;
    return is_at_end ? input_read(input, &(unsigned char){}, 1, &read_bytes) : SLM_OK;
}

int input_read_at(const input_file *input, size_t offset, void *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t read_bytes = TEMP_FAILURE_RETRY(
            pread(input->fd, (char *)memory + done, bytes - done, (off_t)(input->data_offset + offset + done)));
        if (read_bytes <= 0)
            return read_bytes < 0 ? errno : ENODATA;
        done += (size_t)read_bytes;
    }
    return 0;
}

bool input_is_cached(const input_file *input, size_t offset)
{
    const struct iovec byte = {&(char){}, 1};
    return preadv2(input->fd, &byte, 1, (off_t)(input->data_offset + offset), RWF_NOWAIT) >= 0 || errno != EAGAIN;
}

void input_prefetch(const input_file *input, size_t offset, size_t bytes)
{
    // Linux may truncate a request to its readahead size, whose default this is.
    constexpr size_t MAX_REQUEST_BYTES = KIB(128);
    for (size_t done = 0; done < bytes; done += MAX_REQUEST_BYTES)
        posix_fadvise(input->fd, (off_t)(input->data_offset + offset + done),
                      (off_t)size_min(bytes - done, MAX_REQUEST_BYTES), POSIX_FADV_WILLNEED);
}

slm_status input_skip(input_file *input, size_t max_bytes, size_t *bytes)
{
    unsigned char discarded[KIB(64)];
    *bytes = 0;
    if (input->is_seekable && max_bytes > sizeof discarded) {
        SLM_TRY(input_read(input, discarded, input->signature_bytes - input->signature_bytes_used, bytes));
        const size_t seek_bytes = size_min(max_bytes - *bytes, input->data_bytes - input->bytes_read);
        *bytes += seek_bytes;
        input->bytes_read += seek_bytes;
        return lseek(input->fd, (off_t)seek_bytes, SEEK_CUR) < 0 ? report_read_error(input) : SLM_OK;
    }
    for (size_t read_bytes = sizeof discarded; read_bytes == sizeof discarded; *bytes += read_bytes)
        SLM_TRY(input_read(input, discarded, size_min(max_bytes - *bytes, sizeof discarded), &read_bytes));
    return SLM_OK;
}

slm_status input_read_all(input_file *input, input_limit limit, unsigned char **memory, size_t *bytes)
{
    const size_t known_bytes = size_max(input->data_bytes, input->bounds.min_bytes);
    if (known_bytes > limit.bytes)
        return slm_fail(SLM_ERR_LIMIT, "'%s' has %zu bytes; %s supports at most %zu", input->name, known_bytes,
                        limit.subject, limit.bytes);
    // One extra byte lets the read detect the end of the file without growing the buffer.
    size_t capacity = size_min(size_max(known_bytes, MIB(1)), limit.bytes) + 1;
    SLM_TRY(input_allocate(capacity, memory));
    SLM_TRY(input_read(input, *memory, capacity, bytes));
    for (size_t extra_bytes = 0; *bytes >= capacity && *bytes <= limit.bytes; *bytes += extra_bytes) {
        capacity = size_min(2 * capacity, limit.bytes) + 1;
        unsigned char *const resized = realloc(*memory, size_max(capacity, 1));
        if (!resized)
            return slm_fail(SLM_ERR_LIMIT, "out of memory after %zu bytes of '%s'", *bytes, input->name);
        *memory = resized;
        SLM_TRY(input_read(input, resized + *bytes, capacity - *bytes, &extra_bytes));
    }
    if (*bytes > limit.bytes)
        return slm_fail(SLM_ERR_LIMIT, "'%s' is too long; %s supports at most %zu bytes", input->name, limit.subject,
                        limit.bytes);
    (*memory)[*bytes] = 0;
    return SLM_OK;
}

slm_status input_load_text(const char *name, input_limit limit, unsigned char **memory, size_t *bytes)
{
    input_file input;
    slm_status status = input_open(name, &input);
    if (status == SLM_OK)
        status = input_read_all(&input, limit, memory, bytes);
    input_close(&input);
    return status;
}

void input_replace_descriptor(input_file *input, int fd, size_t bytes)
{
    close(input->fd);
    input->fd = fd;
    input->is_seekable = true;
    input->data_offset = input->bytes_read = input->signature_bytes = input->signature_bytes_used = 0;
    input->data_bytes = bytes;
}

bool input_is_same_file(const input_file *input, const struct stat *other)
{
    return input->name && S_ISREG(other->st_mode) && other->st_dev == input->file_status.st_dev &&
           other->st_ino == input->file_status.st_ino;
}

slm_status input_allocate(size_t bytes, unsigned char **memory)
{
    *memory = calloc(size_max(bytes, 1), 1);
    if (!*memory)
        return slm_fail(SLM_ERR_LIMIT, "out of memory for %zu bytes", bytes);
    // Huge pages avoid most page faults, and most TLB misses of a transpose.
    const size_t page_padding = -(uintptr_t)*memory % KIB(4);
    if (bytes > MIB(8))
        madvise(*memory + page_padding, bytes - page_padding, MADV_HUGEPAGE);
    return SLM_OK;
}
