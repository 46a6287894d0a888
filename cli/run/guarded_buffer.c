#include "cli/run/guarded_buffer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"

// The address range of a 32-bit index into 16-byte elements.
#define FENCE_BYTES MIB(64 << 10)

static size_t get_page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

// Returns the end offset of the trailing guard, which includes the remainder of the data's last page.
static size_t get_end_offset(const guarded_buffer *buffer)
{
    return size_round_up(buffer->bytes, get_page_bytes()) + buffer->guard_bytes;
}

static size_t get_mapped_bytes(const guarded_buffer *buffer)
{
    return 2 * buffer->fence_bytes + buffer->guard_bytes + get_end_offset(buffer);
}

// Returns the guard byte at `offset`. Guard bytes exclude 0, 0xFF, small integers and ASCII, which kernels often write.
// Read as floats, the guards are tiny, so any addition changes them. Guard bytes differ between buffers at each offset,
// so a copy that overruns both its source and its destination is detected.
static unsigned char get_guard_byte(const guarded_buffer *buffer, ptrdiff_t offset)
{
    enum { LOWEST = 0x81, VALUES = 47 };
    return (unsigned char)(LOWEST + ((size_t)offset + 13 * buffer->pattern_seed) % VALUES);
}

// Returns the guard offset that follows `offset`, skipping the data.
static ptrdiff_t get_next_guard_offset(const guarded_buffer *buffer, ptrdiff_t offset)
{
    return offset == -1 ? (ptrdiff_t)buffer->bytes : offset + 1;
}

static void *reserve_address_range(guarded_buffer *buffer, size_t fence_bytes)
{
    buffer->fence_bytes = fence_bytes;
    return mmap(nullptr, get_mapped_bytes(buffer), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

slm_status guarded_buffer_create(size_t bytes, size_t guard_bytes, size_t pattern_seed, guarded_buffer *buffer)
{
    *buffer = (guarded_buffer){
        .bytes = bytes, .guard_bytes = size_round_up(guard_bytes, get_page_bytes()), .pattern_seed = pattern_seed};
    unsigned char *start = reserve_address_range(buffer, FENCE_BYTES);
    // `ulimit -v` also limits reserved address space, so retry with small fences.
    if (start == MAP_FAILED)
        start = reserve_address_range(buffer, buffer->guard_bytes);
    if (start != MAP_FAILED)
        buffer->data = start + buffer->fence_bytes + buffer->guard_bytes;
    const size_t end = get_end_offset(buffer);
    if (!buffer->data || mmap(buffer->data - buffer->guard_bytes, buffer->guard_bytes + end, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
        return slm_fail(SLM_ERR_LIMIT, "out of memory for a buffer of %zu bytes", bytes);
    for (ptrdiff_t offset = -(ptrdiff_t)buffer->guard_bytes; offset < (ptrdiff_t)end;
         offset = get_next_guard_offset(buffer, offset))
        buffer->data[offset] = get_guard_byte(buffer, offset);
    return SLM_OK;
}

void guarded_buffer_destroy(guarded_buffer *buffer)
{
    if (buffer->data)
        munmap(buffer->data - buffer->guard_bytes - buffer->fence_bytes, get_mapped_bytes(buffer));
}

// Prefaults the data's pages, so that page faults are not included in the kernel's time.
static void prefault_pages(const guarded_buffer *buffer)
{
    volatile unsigned char *const data = buffer->data;
    for (size_t offset = 0, step = get_page_bytes(); offset < buffer->bytes; offset += step)
        data[offset] = data[offset];
}

slm_status guarded_buffer_attach(guarded_buffer *buffer, const slm_context *context)
{
    const slm_device_info *const device = &context->device;
    cl_uint alignment_bits = 0;
    SLM_TRY(slm_check_cl(
        clGetDeviceInfo(device->id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits, nullptr),
        "query a device"));
    const size_t capacity = device->max_buffer_bytes - size_min(buffer->bytes, device->max_buffer_bytes);
    buffer->before_bytes = size_round_down(size_min(buffer->guard_bytes, capacity / 2),
                                           size_max(alignment_bits / CHAR_BIT, get_page_bytes()));
    buffer->after_bytes = size_min(get_end_offset(buffer) - buffer->bytes, capacity - buffer->before_bytes);

    // Only a CPU device uses the host memory directly. A GPU would access it over the bus, which distorts the timing.
    const bool is_zero_copy = device->type & CL_DEVICE_TYPE_CPU;
    if (is_zero_copy)
        prefault_pages(buffer);
    SLM_TRY(slm_mem_create(context, is_zero_copy ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR,
                           buffer->before_bytes + buffer->bytes + buffer->after_bytes,
                           buffer->data - buffer->before_bytes, &buffer->parent_buffer));
    cl_int code = CL_SUCCESS;
    // OpenCL has no empty buffers, so a sub-buffer of size 0 is extended by the first byte of the trailing guard.
    const cl_buffer_region region = {buffer->before_bytes, size_max(buffer->bytes, 1)};
    buffer->sub_buffer =
        clCreateSubBuffer(buffer->parent_buffer, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return slm_check_cl(code, "create a sub-buffer");
}

void guarded_buffer_detach(guarded_buffer *buffer)
{
    slm_mem_release(buffer->sub_buffer);
    slm_mem_release(buffer->parent_buffer);
    buffer->sub_buffer = buffer->parent_buffer = nullptr;
    free(buffer->snapshot);
    buffer->snapshot = nullptr;
}

slm_status guarded_buffer_save_snapshot(guarded_buffer *buffer)
{
    if (buffer->bytes == 0)
        return SLM_OK;
    buffer->snapshot = malloc(buffer->bytes);
    if (!buffer->snapshot)
        return slm_fail(SLM_ERR_LIMIT, "out of memory for a copy of a buffer of %zu bytes", buffer->bytes);
    memcpy(buffer->snapshot, buffer->data, buffer->bytes);
    return SLM_OK;
}

slm_status guarded_buffer_restore_snapshot(const guarded_buffer *buffer, const slm_context *context,
                                           slm_event_chain *chain)
{
    return buffer->snapshot ? slm_chain_write(chain, context, buffer->sub_buffer, 0, buffer->snapshot, buffer->bytes)
                            : SLM_OK;
}

slm_status guarded_buffer_read_back(const guarded_buffer *buffer, const slm_context *context, bool with_data,
                                    slm_event_chain *chain)
{
    const size_t before = buffer->before_bytes;
    const cl_buffer_region parts[] = {
        {0, before}, {before, with_data ? buffer->bytes : 0}, {before + buffer->bytes, buffer->after_bytes}};
    for (const cl_buffer_region *part = parts; part < parts + COUNT_OF(parts); part++)
        if (part->size > 0)
            SLM_TRY(slm_chain_read(chain, context, buffer->parent_buffer, part->origin,
                                   buffer->data - before + part->origin, part->size));
    return SLM_OK;
}

bool guarded_buffer_find_corruption(const guarded_buffer *buffer, ptrdiff_t *first, ptrdiff_t *last)
{
    const ptrdiff_t end = (ptrdiff_t)get_end_offset(buffer);
    bool found = false;
    for (ptrdiff_t offset = -(ptrdiff_t)buffer->guard_bytes; offset < end;
         offset = get_next_guard_offset(buffer, offset)) {
        if (buffer->data[offset] == get_guard_byte(buffer, offset))
            continue;
        if (!found)
            *first = offset;
        *last = offset;
        found = true;
    }
    return found;
}

bool guarded_buffer_contains_address(const guarded_buffer *buffer, uintptr_t address, ptrdiff_t *offset)
{
    *offset = (ptrdiff_t)(address - (uintptr_t)buffer->data);
    return address != 0 && *offset >= -(ptrdiff_t)(buffer->fence_bytes + buffer->guard_bytes) &&
           *offset < (ptrdiff_t)(get_end_offset(buffer) + buffer->fence_bytes);
}
