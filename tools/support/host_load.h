// Measures the CPU load that other processes put on this process's cores during an interval.
#pragma once

// Cumulative CPU times, summed over the cores in the affinity mask.
typedef struct {
    double total_seconds, busy_seconds;
    double process_seconds; // the CPU time of this process and its reaped children
} host_load;

host_load sample_host_load(void);

// Returns the load in [0, 1] after the sample `since`, including hypervisor steal time, or NAN if it is unavailable.
double measure_background_load(const host_load *since);
