#include "support/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sizes.h"

// Progress appears immediately for a job of LARGE_JOB_BYTES or more, and otherwise after INITIAL_DELAY_SECONDS.
constexpr size_t LARGE_JOB_BYTES = MIB(128);
constexpr double INITIAL_DELAY_SECONDS = 1;
constexpr double UPDATE_INTERVAL_SECONDS = 0.1;

progress_line progress_start(size_t total_bytes)
{
    const double now = get_monotonic_seconds();
    return (progress_line){.total_bytes = total_bytes,
                           .is_enabled = isatty(STDERR_FILENO),
                           .start_seconds = now,
                           .next_update_seconds = total_bytes >= LARGE_JOB_BYTES ? now : now + INITIAL_DELAY_SECONDS};
}

void progress_show(progress_line *progress, size_t done_bytes)
{
    const double now = get_monotonic_seconds();
    if (!progress->is_enabled || now < progress->next_update_seconds)
        return;
    progress->next_update_seconds = now + UPDATE_INTERVAL_SECONDS;
    char line[80];
    const size_t done_mib = done_bytes / MIB(1), total_bytes = progress->total_bytes;
    const double seconds = now - progress->start_seconds;
    if (total_bytes > 0)
        snprintf(line, sizeof line, "slm: %.0f%%, %zu of %zu MiB in %.0f s",
                 100 * (double)done_bytes / (double)total_bytes, done_mib, total_bytes / MIB(1), seconds);
    else
        snprintf(line, sizeof line, "slm: %zu MiB in %.0f s", done_mib, seconds);
    progress->columns = fprintf(stderr, "\r%-*s", progress->columns, line) - 1;
}

void progress_end(progress_line *progress)
{
    if (progress->columns > 0)
        fprintf(stderr, "\r%*s\r", progress->columns, "");
    progress->columns = 0;
}
