// Tracks the application's buffers: their references, and which of their bytes have been written.
#pragma once

#include "runtime/checker.h"

// Keeps the record of `buffer`, if it has one, while a launch may use the buffer.
void buffers_set_retained(cl_mem buffer, bool is_retained);

// Marks up to `bytes` bytes from `offset` as initialized. Does nothing if `buffer` is not a known buffer.
void buffers_mark_initialized(cl_mem buffer, size_t offset, size_t bytes);

// Treats all bytes of all buffers as initialized from now on, since the layer may not see some writes.
void buffers_stop_tracking_writes(void);

// Implements slm_check_listener.find_initialization_map. The caller has retained the buffer's record.
bool buffers_find_initialization_map(cl_mem buffer, slm_initialization_map *map);
