#include "cli/check/cache_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "results/pool.h"

constexpr size_t MAX_CACHE_BYTES = MIB(256);

// Returns NULL if the cache is disabled. The XDG specification requires ignoring a relative XDG_CACHE_HOME.
static const char *get_base_directory(void)
{
    const char *const configured = getenv("SLM_CACHE_DIR"), *const cache_home = getenv("XDG_CACHE_HOME"),
                      *const home = getenv("HOME");
    if (configured)
        return *configured ? configured : nullptr;
    if (cache_home && *cache_home == '/')
        return pool_format("%s/slm", cache_home);
    return home && *home == '/' ? pool_format("%s/.cache/slm", home) : nullptr;
}

const char *cache_directory_create(void)
{
    const char *const base = get_base_directory();
    if (!base)
        return nullptr;
    char *const path = pool_format("%s/rewritten/", base), resolved[PATH_MAX];
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    // The entries contain the user's sources, and are compiled and run.
    struct stat status;
    const bool is_private = realpath(path, resolved) && stat(resolved, &status) == 0 && status.st_uid == geteuid() &&
                            (status.st_mode & 077) == 0;
    return is_private ? pool_format("%s", resolved) : nullptr;
}

typedef struct {
    const char *name;
    size_t bytes;
    time_t modification_time;
} cache_file;

static int compare_newest_first(const void *a, const void *b)
{
    const cache_file *const x = a, *const y = b;
    return (x->modification_time < y->modification_time) - (x->modification_time > y->modification_time);
}

void cache_directory_trim(const char *directory)
{
    enum { HASH_DIGITS = 16 };
    DIR *const stream = directory ? opendir(directory) : nullptr;
    const int descriptor = stream ? dirfd(stream) : -1;
    LIST(cache_file) files = {};
    struct stat status;
    for (const struct dirent *entry = nullptr; descriptor >= 0 && (entry = readdir(stream));)
        if (strspn(entry->d_name, "0123456789abcdef") == HASH_DIGITS &&
            fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            LIST_APPEND(files, (cache_file){pool_format("%s", entry->d_name), (size_t)status.st_size, status.st_mtime});
    if (files.count > 0)
        qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    size_t total_bytes = 0;
    FOR_EACH(file, files)
        if ((total_bytes += file->bytes) > MAX_CACHE_BYTES)
            unlinkat(descriptor, file->name, 0);
    if (stream)
        closedir(stream);
}
