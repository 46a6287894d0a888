// A kernel buffer with guard regions that detect out-of-bounds accesses:
//
//     | fence | guard | data | guard | fence |
//
// The kernel receives the data as a sub-buffer. The guards contain a pattern, which an out-of-bounds write changes. The
// fences are inaccessible pages, which trap more distant accesses on a zero-copy CPU device. The memory is shared with
// child processes, so the parent can inspect it after a crash.
#pragma once

#include <stddef.h>

#include "runtime/event_chain.h"

// A guarded_buffer must be zero-initialized before use.
typedef struct {
    unsigned char *data;
    size_t bytes, guard_bytes, fence_bytes;
    size_t pattern_seed;
    // These fields are valid only in the process that called guarded_buffer_attach().
    cl_mem parent_buffer, sub_buffer;
    size_t before_bytes, after_bytes; // guard sizes, clamped to the device's maximum buffer size
    unsigned char *snapshot;
} guarded_buffer;

// The data is zero-initialized. Buffers with different values of `pattern_seed` have different guard patterns.
slm_status guarded_buffer_create(size_t bytes, size_t guard_bytes, size_t pattern_seed, guarded_buffer *buffer);
void guarded_buffer_destroy(guarded_buffer *buffer);

// Creates `sub_buffer`, the kernel argument. Call guarded_buffer_detach() even on failure.
slm_status guarded_buffer_attach(guarded_buffer *buffer, const slm_context *context);
void guarded_buffer_detach(guarded_buffer *buffer);

// A snapshot is a copy of the data that is valid until guarded_buffer_detach(). guarded_buffer_restore_snapshot()
// enqueues a write of the snapshot, if `buffer` has a snapshot.
slm_status guarded_buffer_save_snapshot(guarded_buffer *buffer);
slm_status guarded_buffer_restore_snapshot(const guarded_buffer *buffer, const slm_context *context,
                                           slm_event_chain *chain);

// Enqueues reads of the guards and, if `with_data` is set, of the data.
slm_status guarded_buffer_read_back(const guarded_buffer *buffer, const slm_context *context, bool with_data,
                                    slm_event_chain *chain);

// Returns whether a guard was modified. `*first` and `*last` receive the modified range, as byte offsets from the data.
bool guarded_buffer_find_corruption(const guarded_buffer *buffer, ptrdiff_t *first, ptrdiff_t *last);

// Returns whether `address` is in the data, a guard or a fence. `*offset` receives its offset from the data.
bool guarded_buffer_contains_address(const guarded_buffer *buffer, uintptr_t address, ptrdiff_t *offset);
