#include "support/output_path.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_SYMLINK_DEPTH = 40 };

bool path_set_base_name(char path[PATH_MAX], const char *name)
{
    const size_t prefix_length = *name == '/' ? 0 : (size_t)(basename(path) - path);
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + prefix_length, PATH_MAX - prefix_length, "%s", name) < PATH_MAX - prefix_length;
}

static bool resolve_descriptor(int descriptor, output_path *target)
{
    target->kind = OUTPUT_PATH_DESCRIPTOR;
    target->descriptor = descriptor;
    target->exists = true;
    return fstat(descriptor, &target->file_status) == 0;
}

static bool is_process_fd_directory(const char *directory)
{
    char resolved[PATH_MAX], fd_directory[PATH_MAX];
    return realpath(directory, resolved) &&
           ((realpath("/proc/self/fd", fd_directory) && strcmp(resolved, fd_directory) == 0) ||
            (realpath("/proc/thread-self/fd", fd_directory) && strcmp(resolved, fd_directory) == 0));
}

// A link in /proc refers to an open file, possibly in append mode, so the link's target must not be replaced.
static bool resolve_proc_link(const char *directory, output_path *target)
{
    if (is_process_fd_directory(directory))
        return resolve_descriptor((int)strtol(basename(target->path), nullptr, 10), target);
    target->kind = OUTPUT_PATH_STREAM;
    target->exists = true;
    return stat(target->path, &target->file_status) == 0;
}

static bool resolve_file(const char *directory, output_path *target)
{
    target->exists = stat(target->path, &target->file_status) == 0;
    target->kind = !target->exists || S_ISREG(target->file_status.st_mode) ? OUTPUT_PATH_FILE : OUTPUT_PATH_STREAM;
    return target->exists || (errno == ENOENT && *target->path && stat(directory, &target->file_status) == 0);
}

// Unlike realpath(), output_path_resolve() accepts a symbolic link whose target does not exist yet.
bool output_path_resolve(const char *name, output_path *target)
{
    *target = (output_path){};
    if (strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0)
        return resolve_descriptor(STDOUT_FILENO, target);
    if (!path_set_base_name(target->path, name))
        return false;
    for (int depth = 0; depth < MAX_SYMLINK_DEPTH; depth++) {
        char directory[PATH_MAX], link[PATH_MAX] = "";
        memcpy(directory, target->path, PATH_MAX);
        if (!path_set_base_name(directory, "."))
            return false;
        if (readlink(target->path, link, sizeof link - 1) < 0)
            return resolve_file(directory, target);
        struct statfs file_system;
        if (statfs(directory, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC)
            return resolve_proc_link(directory, target);
        if (!path_set_base_name(target->path, link))
            return false;
    }
    errno = ELOOP;
    return false;
}

bool output_paths_are_conflicting(const output_path *a, const output_path *b)
{
    if (a->exists != b->exists || a->file_status.st_dev != b->file_status.st_dev ||
        a->file_status.st_ino != b->file_status.st_ino)
        return false;
    return a->exists ? !S_ISCHR(a->file_status.st_mode) : strcmp(basename(a->path), basename(b->path)) == 0;
}

bool output_names_are_conflicting(const char *a, const char *b)
{
    output_path first, second;
    return output_path_resolve(a, &first) && output_path_resolve(b, &second) &&
           output_paths_are_conflicting(&first, &second);
}

bool output_is_stdout(const char *name)
{
    output_path target;
    if (!name || !output_path_resolve(name, &target) || target.kind == OUTPUT_PATH_FILE)
        return false;
    return (target.kind == OUTPUT_PATH_DESCRIPTOR && target.descriptor == STDOUT_FILENO) ||
           output_names_are_conflicting(name, "-");
}
