#include "support/temporary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "support/progress.h"

enum { MAX_IN_MEMORY_BYTES = 4 << 20, BATCH_BYTES = 1 << 20 };

static int create_unlinked_file(const char *directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.slm-XXXXXX", directory);
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

slm_status scratch_open(size_t min_bytes, size_t max_bytes, output_file *scratch)
{
    // The default directory is /var/tmp, because /tmp is often a tmpfs.
    const char *const tmpdir = getenv("TMPDIR"), *const directory = tmpdir && *tmpdir ? tmpdir : "/var/tmp";
    // Ignore SIGXFSZ, so that write() returns an error for an exceeded file-size limit.
    signal(SIGXFSZ, SIG_IGN);
    *scratch = (output_file){.name = directory, .target.kind = OUTPUT_PATH_FILE};
    scratch->fd = max_bytes <= MAX_IN_MEMORY_BYTES ? memfd_create("slm", MFD_CLOEXEC) : create_unlinked_file(directory);
    if (scratch->fd < 0)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot create a scratch file in '%s': %s; set TMPDIR to another directory",
                        directory, strerror(errno));
    if (output_reserve(scratch, min_bytes) == SLM_OK)
        return SLM_OK;
    close(scratch->fd);
    scratch->fd = -1;
    return slm_fail(SLM_ERR_ARGUMENT, "%s; set TMPDIR to another directory for this scratch file", slm_last_error());
}

static slm_status copy_remaining_data(input_file *input, output_file *output)
{
    progress_line progress = progress_start(input->bounds.min_bytes);
    unsigned char *batch = nullptr;
    slm_status status = input_allocate(BATCH_BYTES, &batch);
    for (size_t bytes = BATCH_BYTES; bytes == BATCH_BYTES && status == SLM_OK;) {
        status = input_read(input, batch, BATCH_BYTES, &bytes);
        if (status == SLM_OK)
            status = output_write(output, batch, bytes);
        progress_show(&progress, input->bytes_read);
    }
    progress_end(&progress);
    free(batch);
    return status;
}

// Opens `scratch` with the first batch of `input`, so that a short pipe needs no disk.
static slm_status spool_first_batch(input_file *input, output_file *scratch, bool *is_complete)
{
    unsigned char *batch = nullptr;
    size_t bytes = 0;
    SLM_TRY(input_allocate(BATCH_BYTES, &batch));
    slm_status status = input_read(input, batch, BATCH_BYTES, &bytes);
    *is_complete = bytes < BATCH_BYTES;
    if (status == SLM_OK)
        status = scratch_open(input->bounds.min_bytes, *is_complete ? bytes : input->bounds.max_bytes, scratch);
    if (status == SLM_OK)
        status = output_write(scratch, batch, bytes);
    free(batch);
    return status;
}

slm_status spool_input(input_file *input)
{
    if (input->is_seekable)
        return SLM_OK;
    output_file scratch = {.fd = -1};
    bool is_complete = false;
    slm_status status = spool_first_batch(input, &scratch, &is_complete);
    if (status == SLM_OK && !is_complete)
        status = copy_remaining_data(input, &scratch);
    if (scratch.fd >= 0) {
        input_replace_descriptor(input, scratch.fd, input->bytes_read);
        lseek(scratch.fd, 0, SEEK_SET);
    }
    return status;
}

slm_status scratch_copy_to_output(const output_file *scratch, output_file *output)
{
    input_file input = {.name = scratch->name, .fd = scratch->fd, .unit_bytes = 1, .bounds.max_bytes = SIZE_MAX};
    return copy_remaining_data(&input, output);
}
