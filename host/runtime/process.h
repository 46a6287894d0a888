// Detects a fork after OpenCL was initialized. The child lacks the driver's threads, so OpenCL calls would deadlock.
#pragma once

#include <slm/slm.h>

// Fails in a forked process. Every public function that calls the driver calls this function first.
slm_status slm_check_not_forked(void);

// Returns whether slm or another library initialized a driver before this process was forked. If libslm was loaded
// after both the fork and the driver, and the parent has exited, the order is unknown and the result is true.
bool slm_has_inherited_driver(void);

// Fails if slm_check_not_forked() fails or slm_has_inherited_driver() is true. Skipped for a caller-provided queue.
slm_status slm_check_device_discovery(void);

// In a forked process, objects are never freed: their locks may be held by threads that no longer exist.
bool slm_is_forked(void);
