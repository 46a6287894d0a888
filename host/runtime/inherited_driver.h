// Detects an OpenCL driver that another library loaded before this process was forked. OpenCL has no query for this
// state, so this module inspects the loaded shared objects.
#pragma once

#include <stddef.h>

size_t slm_count_shared_objects(void);

// Returns whether one of the first `object_count` shared objects, in load order, is an OpenCL driver.
bool slm_contains_driver(size_t object_count);

// Detects a fork that preceded the loading of libslm. Returns whether this process was forked without an exec, and one
// of the first `object_count` shared objects is a driver that may be inherited from the parent.
bool slm_may_share_driver_with_parent(size_t object_count);
