// Keeps a CPU driver's worker threads on separate CPUs during a blocking call. Linux otherwise often wakes all of them
// on the enqueuing thread's CPU, and a kernel of a few milliseconds then runs on one core.
#pragma once

#include <slm/slm.h>

// Pins the threads of a device with quirks.stacks_worker_threads, within their affinity masks. On success, the caller
// must call slm_unpin_driver_threads(). Calls may nest and overlap; the last slm_unpin_driver_threads() restores the
// masks.
slm_status slm_pin_driver_threads(const slm_context *context);
void slm_unpin_driver_threads(void);
