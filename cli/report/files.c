#include "cli/report/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "results/pool.h"
#include "support/output_file.h"

const char *report_choose_stem(const char *html_path)
{
    if (!html_path) {
        char date[32];
        strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(nullptr)}, &(struct tm){}));
        return pool_format("slm-report-%s", date);
    }
    const char *const dot = strrchr(html_path, '.');
    const bool has_extension = dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0);
    return has_extension ? pool_format("%.*s", (int)(dot - html_path), html_path) : html_path;
}

static const char *find_unused_path(const char *stem, const char *extension)
{
    const char *path = pool_format("%s.%s", stem, extension);
    for (unsigned number = 2; lstat(path, &(struct stat){}) == 0; number++)
        path = pool_format("%s-%u.%s", stem, number, extension);
    return path;
}

slm_status report_check_file(const char *stem, const char *extension)
{
    return output_check_writable(find_unused_path(stem, extension));
}

slm_status report_create_file(const char *stem, const char *extension, const char *text, const char **path)
{
    // Creating an empty file reserves the path, so that a concurrent `slm report` cannot select the same path.
    int fd = -1;
    do {
        *path = find_unused_path(stem, extension);
        fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (fd < 0 && errno == EEXIST);
    if (fd < 0)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot create '%s': %s", *path, strerror(errno));
    close(fd);
    const slm_status status = output_save(*path, text, strlen(text));
    if (status != SLM_OK)
        unlink(*path);
    return status;
}
