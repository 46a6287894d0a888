// Buffers that wrap the caller's memory (CL_MEM_USE_HOST_PTR).
//
// A zero-copy driver accesses the host memory directly. Other drivers keep a device copy and write the entire copy
// back, including bytes that the kernel did not write. A move may therefore wrap its destination only if it writes
// every byte, or if the driver is zero-copy. Otherwise it reads the result into temporary host memory, and copies only
// the written bytes to the destination.
#pragma once

#include "runtime/event_chain.h"

// Whether the device accesses a wrapped buffer's host memory directly.
typedef enum { SLM_ZERO_COPY_UNKNOWN, SLM_ZERO_COPY_ALWAYS, SLM_ZERO_COPY_NOT_ALWAYS } slm_zero_copy;

// Sets *may_wrap if a move may wrap its destination. `has_gaps` means that the move skips some bytes. May block.
slm_status slm_can_wrap_output(slm_context *context, bool has_gaps, bool *may_wrap);

slm_status slm_wrap_input(const slm_context *context, const void *memory, size_t bytes, cl_mem *out);
slm_status slm_wrap_output(const slm_context *context, void *memory, size_t bytes, cl_mem *out);

// Appends to `chain` the read-back, if one is needed, that makes the result in `buffer` visible in `memory`.
slm_status slm_unwrap_output(slm_event_chain *chain, const slm_context *context, cl_mem buffer, void *memory,
                             size_t bytes);
