// Global-memory atomics in a rewritten program, for ../atomic_lanes.h. The rewriter does not instrument the header's
// functions, so each cell is checked here against the buffer that the pointer was derived from.
#ifndef SLM_DEVICE_CHECKED_ATOMIC_H
#define SLM_DEVICE_CHECKED_ATOMIC_H

#include "instrumentation.h"

#define SLM__GLOBAL_SITE(pointer)                                                 \
    const ulong slm__site_id = SLM__ACCESS_SITE(slm__shadow, SLM__FAMILY_ATOMIC); \
    slm__object slm__buffer;                                                      \
    const uintptr_t slm__start = (uintptr_t)SLM__TRACE_POINTER(slm__buffer, pointer, true);
#define SLM__GLOBAL_ALLOWED(pointer, offset, bytes, kind, initializes, lane)                                           \
    slm__check_buffer(slm__shadow, &slm__buffer, slm__start + (offset), bytes, bytes, kind, initializes, slm__site_id, \
                      0, 0)

#endif
