#include "layer/buffers.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "layer/ipc_client.h"
#include "layer/layer.h"
#include "layer/records.h"

enum { WORD_BITS = 32 };

typedef struct buffer_record {
    object_record record;
    struct buffer_record *parent; // a retained reference for a sub-buffer, which has its parent's storage
    size_t origin, bytes;
    // Only without a parent. A byte is initialized if it is below `initialized_bytes`, or if its bit in `words` is set.
    _Atomic size_t initialized_bytes;
    _Atomic uint32_t *words;
} buffer_record;

static _Atomic size_t live_count, live_bytes;
static _Atomic bool has_untracked_writes;
static pid_t owner_pid;

static void destroy_buffer(object_record *record)
{
    buffer_record *const buffer = (buffer_record *)record;
    live_count--;
    live_bytes -= buffer->parent ? 0 : buffer->bytes;
    record_release_reference(buffer->parent);
    free((void *)buffer->words);
    free(buffer);
}

// Takes over the reference to `parent`. A buffer whose map cannot be allocated counts as initialized.
static cl_mem track_buffer(cl_mem created, size_t bytes, bool is_initialized, buffer_record *parent, size_t origin)
{
    buffer_record *const buffer = created ? malloc(sizeof *buffer) : nullptr;
    if (!buffer) {
        if (created && parent)
            parent->initialized_bytes = parent->bytes;
        record_release_reference(parent);
        return created;
    }
    *buffer = (buffer_record){.parent = parent, .origin = origin, .bytes = bytes};
    if (!is_initialized && !(layer_settings.disabled_checks & SLM_CHECK_GLOBAL_UNINITIALIZED))
        buffer->words = calloc(size_ceil_div(bytes, WORD_BITS), sizeof *buffer->words);
    buffer->initialized_bytes = buffer->words ? 0 : bytes;
    live_count++;
    live_bytes += parent ? 0 : bytes;
    record_add(&buffer->record, created, destroy_buffer);
    return created;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host_pointer, cl_int *code)
{
    return track_buffer(next_dispatch.clCreateBuffer(context, flags, bytes, host_pointer, code), bytes,
                        host_pointer != nullptr, nullptr, 0);
}

// A property may import external memory.
static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                            size_t bytes, void *host_pointer, cl_int *code)
{
    return track_buffer(
        next_dispatch.clCreateBufferWithProperties(context, properties, flags, bytes, host_pointer, code), bytes,
        host_pointer || (properties && *properties), nullptr, 0);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *region,
                                cl_int *code)
{
    cl_mem created = next_dispatch.clCreateSubBuffer(parent, flags, type, region, code);
    if (!created)
        return nullptr;
    // A sub-buffer of an untracked buffer, such as an OpenGL one, has no bytes to count or to mark.
    buffer_record *const parent_record = record_retain_by_handle(parent, destroy_buffer);
    const cl_buffer_region *const range = region;
    return track_buffer(created, parent_record ? range->size : 0, true, parent_record, range->origin);
}

void buffers_set_retained(cl_mem buffer, bool is_retained)
{
    if (is_retained)
        record_retain_by_handle(buffer, destroy_buffer);
    else
        record_release_by_handle(buffer, destroy_buffer);
}

// Raises root->initialized_bytes to `end`, and then past all bytes whose bits are set. Returns the new value.
static size_t extend_initialized_prefix(buffer_record *root, size_t end)
{
    records_lock();
    end = size_max(end, root->initialized_bytes);
    for (unsigned run = 1; end < root->bytes && run > 0; end += run)
        run = (unsigned)__builtin_ctzl(~(uint64_t)(root->words[end / WORD_BITS] >> end % WORD_BITS));
    root->initialized_bytes = end;
    records_unlock();
    return end;
}

static void mark_root_range(buffer_record *root, size_t start, size_t end)
{
    if (start <= root->initialized_bytes) {
        extend_initialized_prefix(root, end);
        return;
    }
    for (size_t bit = start; bit < end; bit = size_round_down(bit, WORD_BITS) + WORD_BITS)
        root->words[bit / WORD_BITS] |= UINT32_MAX >> (WORD_BITS - size_min(end - bit, WORD_BITS)) << bit % WORD_BITS;
}

void buffers_mark_initialized(cl_mem buffer, size_t offset, size_t bytes)
{
    buffer_record *const record = record_retain_by_handle(buffer, destroy_buffer);
    if (record && offset < record->bytes) {
        const size_t start = record->parent ? record->origin + offset : offset;
        mark_root_range(record->parent ? record->parent : record, start,
                        start + size_min(bytes, record->bytes - offset));
    }
    record_release_reference(record);
}

void buffers_stop_tracking_writes(void)
{
    has_untracked_writes = true;
}

bool buffers_find_initialization_map(cl_mem buffer, slm_initialization_map *map)
{
    buffer_record *const record = has_untracked_writes ? nullptr : record_retain_by_handle(buffer, destroy_buffer);
    if (!record)
        return false;
    buffer_record *const root = record->parent ? record->parent : record;
    const size_t origin = record->parent ? record->origin : 0, prefix_bytes = extend_initialized_prefix(root, 0);
    const bool is_needed = prefix_bytes < origin + record->bytes;
    if (is_needed)
        *map = (slm_initialization_map){root->words, size_ceil_div(root->bytes, WORD_BITS), origin,
                                        prefix_bytes - size_min(prefix_bytes, origin)};
    record_release_reference(record);
    return is_needed;
}

static cl_int retain_buffer(cl_mem buffer)
{
    buffers_set_retained(buffer, true);
    return next_dispatch.clRetainMemObject(buffer);
}

static cl_int release_buffer(cl_mem buffer)
{
    buffers_set_retained(buffer, false);
    return next_dispatch.clReleaseMemObject(buffer);
}

// Unlike an atexit() handler, this runs after the application's exit handlers and static destructors, which may release
// buffers. A forked child inherits the counts, but does not own the buffers.
[[gnu::destructor]] static void report_unreleased_buffers(void)
{
    const finding_buffers unreleased = {live_count, live_bytes};
    const finding_header header = make_finding_header("", "");
    if (unreleased.count > 0 && getpid() == owner_pid)
        send_finding(&header, FINDING_UNRELEASED, &unreleased, sizeof unreleased);
}

void intercept_buffer_calls(cl_icd_dispatch *table)
{
    owner_pid = getpid();
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with_properties;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clRetainMemObject = retain_buffer;
    table->clReleaseMemObject = release_buffer;
}
