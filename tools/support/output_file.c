#include "support/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"
#include "support/file_metadata.h"

// The list of outputs whose temporary files the signal handler removes.
static output_file *volatile partial_outputs;

static void handle_fatal_signal(int signal_number)
{
    for (const output_file *output = partial_outputs; output; output = output->next)
        unlink(output->temporary_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void install_signal_handlers(void)
{
    const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (signal(fatal_signals[i], handle_fatal_signal) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);
}

static slm_status report_output_error(const char *action, const output_file *output)
{
    return slm_fail(SLM_ERR_ARGUMENT, "cannot %s '%s': %s", action, output->name, strerror(errno));
}

// Generates a hidden temporary path in the target's directory, and registers it for removal on a fatal signal.
static bool register_temporary_path(output_file *output)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        return false;
    char name[32];
    snprintf(name, sizeof name, ".slm-%016" PRIx64, number);
    memcpy(output->temporary_path, output->target.path, PATH_MAX);
    if (!path_set_base_name(output->temporary_path, name)) {
        output->temporary_path[0] = '\0';
        return false;
    }
    install_signal_handlers();
    output->next = partial_outputs;
    partial_outputs = output;
    return true;
}

static void unregister_temporary_path(output_file *output)
{
    output_file *volatile *link = &partial_outputs;
    while (*link && *link != output)
        link = &(*link)->next;
    if (*link)
        *link = output->next;
}

// An unnamed file (O_TMPFILE) is deleted however the process terminates. Returns -1 if the file system does not support
// O_TMPFILE (NFS, FAT), or if /proc, which linkat() needs later, is not mounted.
static int open_unnamed_file(output_file *output, mode_t mode)
{
    char directory[PATH_MAX];
    memcpy(directory, output->target.path, PATH_MAX);
    const int fd = path_set_base_name(directory, ".") ? open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    snprintf(output->descriptor_path, sizeof output->descriptor_path, "/proc/self/fd/%d", fd);
    if (fd < 0 || access(output->descriptor_path, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

// Rejects an output that would replace the file to which stdout or stderr is redirected, since that text would be lost.
static slm_status check_standard_stream_conflict(const output_file *output)
{
    const char *const streams[] = {[STDOUT_FILENO] = "output", [STDERR_FILENO] = "error"};
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        output_path stream = {.exists = true};
        if (fstat(fd, &stream.file_status) == 0 && output_paths_are_conflicting(&output->target, &stream))
            return slm_fail(SLM_ERR_ARGUMENT, "'%s' is both an output and standard %s; one of them would be lost",
                            output->name, streams[fd]);
    }
    return SLM_OK;
}

static slm_status open_temporary_file(output_file *output)
{
    const output_path *const target = &output->target;
    if (target->exists && access(target->path, W_OK) != 0)
        return report_output_error("write", output);
    SLM_TRY(check_standard_stream_conflict(output));
    const mode_t mode = target->exists ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    output->fd = open_unnamed_file(output, mode);
    if (output->fd < 0 && register_temporary_path(output))
        output->fd = open(output->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (output->fd < 0) {
        unregister_temporary_path(output);
        return report_output_error("create", output);
    }
    return target->exists ? file_metadata_copy(output->fd, target->path, &target->file_status) : SLM_OK;
}

// The duplicate shares the position and the O_APPEND flag of `fd`. A descriptor with FD_CLOEXEC is rejected, since this
// process opened it rather than inheriting it from the user.
static int duplicate_descriptor(int fd)
{
    if (!(fcntl(fd, F_GETFD) & FD_CLOEXEC) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    errno = EBADF;
    return -1;
}

slm_status output_open(const char *name, output_file *output)
{
    // Ignore SIGPIPE and SIGXFSZ, so that write() returns an error for a closed pipe or an exceeded file-size limit.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    *output = (output_file){.name = name, .fd = -1};
    const output_path *const target = &output->target;
    if (!output_path_resolve(name, &output->target))
        return report_output_error("write", output);
    if (target->kind == OUTPUT_PATH_FILE)
        return open_temporary_file(output);
    // A regular file that reaches this line is open in another process, so O_APPEND preserves its contents.
    output->fd = target->kind == OUTPUT_PATH_DESCRIPTOR
                     ? duplicate_descriptor(target->descriptor)
                     : open(name, O_WRONLY | O_CLOEXEC | (S_ISREG(target->file_status.st_mode) ? O_APPEND : 0));
    return output->fd < 0 ? report_output_error("write", output) : SLM_OK;
}

slm_status output_write_rows(output_file *output, const output_rows *rows, size_t bytes, off_t offset)
{
    // Linux sizes page-cache folios to match the write. A virtual machine returns free huge pages to its host, and
    // faulting them back in made 4 MiB writes three times slower than writes of MAX_WRITE_BYTES.
    constexpr size_t MAX_WRITE_BYTES = KIB(256);
    for (size_t written_bytes = 0; written_bytes < bytes;) {
        const size_t position = (offset < 0 ? 0 : (size_t)offset) + written_bytes,
                     end = size_min(bytes, written_bytes + MAX_WRITE_BYTES - position % MAX_WRITE_BYTES);
        struct iovec vectors[32];
        size_t count = 0;
        for (size_t cursor = written_bytes; cursor < end && count < COUNT_OF(vectors);
             cursor += vectors[count++].iov_len)
            vectors[count] = (struct iovec){(char *)rows->data + output_rows_get_offset(rows, cursor),
                                            size_min(end - cursor, rows->row_bytes - cursor % rows->row_bytes)};
        const ssize_t written =
            TEMP_FAILURE_RETRY(offset < 0 ? writev(output->fd, vectors, (int)count)
                                          : pwritev(output->fd, vectors, (int)count, (off_t)position));
        if (written < 0)
            return slm_fail(SLM_ERR_ARGUMENT, "cannot write %zu more bytes to '%s': %s", bytes - written_bytes,
                            output->name, strerror(errno));
        written_bytes += (size_t)written;
    }
    return SLM_OK;
}

slm_status output_write(output_file *output, const void *data, size_t bytes)
{
    return output_write_rows(output, &(output_rows){data, bytes, bytes}, bytes, OUTPUT_CURRENT_OFFSET);
}

// Returns the free bytes on the file system of `fd`, or SIZE_MAX if the file system reports no size, as ramfs does.
static size_t get_available_bytes(int fd)
{
    struct statvfs file_system;
    if (fstatvfs(fd, &file_system) != 0 || file_system.f_blocks == 0)
        return SIZE_MAX;
    return (geteuid() == 0 ? file_system.f_bfree : file_system.f_bavail) * file_system.f_frsize;
}

// Returns false and sets errno if `fd` is a regular file without capacity for `bytes` at its current position.
static bool check_capacity(int fd, size_t bytes)
{
    struct stat file;
    if (bytes == 0 || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    const size_t position = (size_t)(fcntl(fd, F_GETFL) & O_APPEND ? file.st_size : lseek(fd, 0, SEEK_CUR));
    const size_t overwritten_bytes = (size_t)file.st_size - size_min(position, (size_t)file.st_size);
    struct rlimit size_limit;
    if (bytes - size_min(bytes, overwritten_bytes) > get_available_bytes(fd))
        errno = ENOSPC;
    else if (getrlimit(RLIMIT_FSIZE, &size_limit) == 0 && position + bytes > size_limit.rlim_cur)
        errno = EFBIG;
    else
        return true;
    return false;
}

slm_status output_reserve(output_file *output, size_t bytes)
{
    // Check the capacity first, since fallocate() on ext4 fills the file system before it fails. Other fallocate()
    // errors mean only that the file system does not support preallocation.
    if (check_capacity(output->fd, bytes) &&
        (!output_is_seekable(output) || fallocate(output->fd, 0, 0, (off_t)bytes) == 0 ||
         (errno != ENOSPC && errno != EDQUOT && errno != EFBIG)))
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "cannot write %zu bytes to '%s': %s", bytes, output->name, strerror(errno));
}

// Links an unnamed file to a temporary path, since only rename() replaces a file atomically.
static bool link_temporary_file(output_file *output)
{
    return register_temporary_path(output) &&
           linkat(AT_FDCWD, output->descriptor_path, AT_FDCWD, output->temporary_path, AT_SYMLINK_FOLLOW) == 0;
}

slm_status output_close(output_file *output, slm_status status, bool durable)
{
    if (output->fd < 0)
        return status;
    const bool needs_rename = output->target.kind == OUTPUT_PATH_FILE;
    if (status == SLM_OK && needs_rename && durable && fsync(output->fd) != 0)
        status = report_output_error("write", output);
    if (status == SLM_OK && needs_rename && !output->temporary_path[0] && !link_temporary_file(output))
        status = report_output_error("create", output);
    if (close(output->fd) != 0 && status == SLM_OK)
        status = report_output_error("write", output);
    output->fd = -1;
    if (status == SLM_OK && needs_rename && rename(output->temporary_path, output->target.path) != 0)
        status = report_output_error("replace", output);
    if (status != SLM_OK && output->temporary_path[0])
        unlink(output->temporary_path);
    unregister_temporary_path(output);
    return status;
}

slm_status output_save(const char *name, const void *data, size_t bytes)
{
    output_file output;
    const slm_status status = output_open(name, &output);
    return output_close(&output, status == SLM_OK ? output_write(&output, data, bytes) : status, false);
}

slm_status output_check_writable(const char *name)
{
    // Do not test-open a FIFO, since its reader would see an end-of-file.
    struct stat existing;
    if (stat(name, &existing) == 0 && S_ISFIFO(existing.st_mode))
        return SLM_OK;
    output_file output;
    const slm_status status = output_open(name, &output);
    (void)output_close(&output, SLM_ERR_ARGUMENT, false);
    return status;
}
