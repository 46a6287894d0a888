#include "cli/run/include_path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "results/pool.h"
#include "runtime/error.h"
#include "runtime/source.h"
#include "support/output_file.h"

slm_status include_path_add(include_path *path, const char *directory)
{
    char real[PATH_MAX];
    const int fd = open(directory, O_PATH | O_DIRECTORY);
    if (fd < 0 || !realpath(directory, real))
        return slm_fail(SLM_ERR_ARGUMENT, "cannot include from '%s': %s", directory, strerror(errno));
    // No quoting syntax works on all drivers, so a directory with special characters in its path is passed by file
    // descriptor.
    if (real[strspn(real, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-")])
        snprintf(real, sizeof real, "/proc/self/fd/%d", fd);
    else
        close(fd);
    const size_t used = strlen(path->options), capacity = sizeof path->options - used;
    if ((size_t)snprintf(path->options + used, capacity, " -I%s", real) >= capacity)
        return slm_fail(SLM_ERR_LIMIT, "the -I options exceed %zu bytes in total", sizeof path->options);
    return SLM_OK;
}

static const char *format_header_path(const include_path *path, const char *name)
{
    return pool_format("%s/%s", path->header_directory, name);
}

// Runs in a child process: creates the header directory, and removes the directory when the parent exits. setsid()
// isolates the child from signals that a terminal or `timeout` sends to the process group.
static void run_cleanup_process(int socket, void *data)
{
    const include_path *const path = data;
    prctl(PR_SET_PDEATHSIG, 0);
    setsid();
    const int error = mkdir(path->header_directory, S_IRWXU) == 0 ? 0 : errno;
    child_send(socket, &error, sizeof error);
    // The parent sends no message, so child_receive() blocks until the parent's socket closes.
    child_receive(socket, &(char){}, 1);
    if (error == 0) {
        unlink(format_header_path(path, "slm/device.h"));
        rmdir(format_header_path(path, "slm"));
        rmdir(path->header_directory);
    }
    _exit(EXIT_SUCCESS);
}

slm_status include_path_add_header(include_path *path)
{
    uint64_t number = 0;
    int error = getrandom(&number, sizeof number, 0) < 0 ? errno : 0;
    snprintf(path->header_directory, sizeof path->header_directory, "%s/slm-%016" PRIx64,
             getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir, number);
    if (error == 0) {
        SLM_TRY(child_start(run_cleanup_process, path, &path->cleanup_process));
        if (!child_receive(path->cleanup_process.socket, &error, sizeof error))
            error = ECHILD;
    }
    if (error == 0 && mkdir(format_header_path(path, "slm"), S_IRWXU) != 0)
        error = errno;
    if (error != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot create '%s': %s", path->header_directory, strerror(error));
    SLM_TRY(output_save(format_header_path(path, "slm/device.h"), slm_embedded_device, strlen(slm_embedded_device)));
    return include_path_add(path, path->header_directory);
}

void include_path_remove_header(include_path *path)
{
    if (path->cleanup_process.pid)
        child_stop(&path->cleanup_process, true);
}
