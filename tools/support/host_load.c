#include "support/host_load.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <unistd.h>

// The tick counters that follow the "cpuN" label on a line of /proc/stat.
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, FIELD_COUNT };

static void add_core_times(const char *line, const cpu_set_t *cores, double tick_seconds, host_load *load)
{
    char *cursor = nullptr;
    if (strncmp(line, "cpu", 3) != 0 || line[3] == ' ' || !CPU_ISSET(strtoul(line + 3, &cursor, 10), cores))
        return;
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        const double seconds = tick_seconds * strtod(cursor, &cursor);
        load->total_seconds += seconds;
        load->busy_seconds += field == IDLE || field == IOWAIT ? 0 : seconds;
    }
}

host_load sample_host_load(void)
{
    const double tick_seconds = 1 / (double)sysconf(_SC_CLK_TCK);
    struct tms process_times = {};
    times(&process_times);
    host_load load = {.process_seconds = tick_seconds * (double)(process_times.tms_utime + process_times.tms_stime +
                                                                 process_times.tms_cutime + process_times.tms_cstime)};
    cpu_set_t cores;
    FILE *const file = sched_getaffinity(0, sizeof cores, &cores) == 0 ? fopen("/proc/stat", "re") : nullptr;
    if (!file)
        return load;
    for (char line[512]; fgets(line, sizeof line, file);)
        add_core_times(line, &cores, tick_seconds, &load);
    fclose(file);
    return load;
}

double measure_background_load(const host_load *since)
{
    const host_load now = sample_host_load();
    const double total_seconds = now.total_seconds - since->total_seconds,
                 background_seconds =
                     now.busy_seconds - since->busy_seconds - (now.process_seconds - since->process_seconds);
    return total_seconds > 0 ? fmax(background_seconds, 0) / total_seconds : (double)NAN;
}
