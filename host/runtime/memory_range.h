// Resolves a buffer range to its underlying memory, to detect overlaps between buffers that alias the same bytes.
#pragma once

#include <slm/slm.h>

typedef struct {
    const char *role; // the operand's name in error messages
    cl_mem root;      // the parent of a sub-buffer, or the buffer itself; NULL for host memory
    uintptr_t start;  // the range's host address, or byte offset in `root`
    size_t bytes;
    cl_mem buffer; // the caller's buffer, or NULL; buffer_start and buffer_bytes are its extent
    uintptr_t buffer_start;
    size_t buffer_bytes;
} slm_memory_range;

// Describes all of `buffer` in *range, without a role, and stores its flags in *flags.
slm_status slm_query_buffer_range(cl_mem buffer, slm_memory_range *range, cl_mem_flags *flags);

// Fills in *range. Rejects a buffer that is too small, belongs to another context, or has incompatible access flags.
slm_status slm_resolve_buffer_range(const slm_context *context, cl_mem buffer, const char *role, bool written,
                                    size_t offset, size_t bytes, slm_memory_range *range);

// Returns a value with the alignment that `range` has on the device, even if the driver copies the host memory.
uintptr_t slm_get_range_alignment(const slm_context *context, const slm_memory_range *range);

bool slm_has_overlap(uintptr_t start, size_t bytes, uintptr_t other_start, size_t other_bytes);

// Rejects overlapping ranges, and distinct buffers that overlap anywhere, since such writes are undefined in OpenCL.
slm_status slm_check_disjoint(const slm_memory_range *written, const slm_memory_range *other);
