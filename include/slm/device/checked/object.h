// The state of a rewritten program: the object (array or argument) of each pointer, and the state of each work-item.
#ifndef SLM_DEVICE_CHECKED_OBJECT_H
#define SLM_DEVICE_CHECKED_OBJECT_H

#include "shadow.h"

// Values of slm__space. A buffer is in global or constant memory.
enum { SLM__IN_BUFFER, SLM__IN_LOCAL, SLM__IN_PRIVATE };

typedef struct {
    uintptr_t slm__base;
    ulong slm__bytes;
    uint slm__name; // an index into the host's table of names
    ushort slm__space;
    // The remaining members apply to buffers.
    ushort slm__buffer;     // an index into slm__launch_state.buffers
    ulong slm__origin;      // the object's byte offset in that buffer
    ulong slm__plain_bytes; // the size of the prefix in which a read needs only a bounds check
} slm__object;

SLM_INLINE global const slm__buffer_state *slm__get_buffer(global slm__launch_state *launch, uint index)
{
    return &launch->buffers[index];
}

// A work-item's asynchronous copies, for async.h. pending_events has a bit for each of the latest events.
typedef struct {
    slm__copy_log log;
    uint logged, waits;
    uint old_events, old_site;       // the number of older pending events, and the site of one such event
    ushort sites[SLM__KNOWN_EVENTS]; // the sites of the last SLM__KNOWN_EVENTS events
} slm__copy_state;

typedef struct {
    local uchar *slm__storage;           // the base address of the `local` variables
    slm__object slm__returned;           // the object of the pointer that a function has just returned
    __private slm__object *slm__objects; // all of the kernel's objects, if the kernel needs object lookups
    uint slm__object_count;
    bool slm__uses_copies; // false until slm__copies is initialized
    __private slm__copy_state *slm__copies;
} slm__item_state;

// Returns `pointer`, and sets `object` to the object that `pointer` refers to. `may_write` is a constant.
// The rewriter replaces this call.
#if SLM__REWRITTEN
void slm__trace_object(int, slm__object *);
#define SLM__TRACE_POINTER(object, pointer, may_write) (slm__trace_object(may_write, &(object)), (pointer))
#else
#define SLM__TRACE_POINTER(object, pointer, may_write) (pointer)
#endif

// Returns the name of `object` if its base is `address`, and otherwise 0, since offsets would be misleading.
SLM_INLINE uint slm__get_object_name(const slm__object *object, uintptr_t address)
{
    return address == object->slm__base ? object->slm__name : 0;
}

// Returns the number of bytes from `address` to the object's end, or 0 if `address` is out of bounds.
SLM_INLINE ulong slm__count_remaining_bytes(const slm__object *object, uintptr_t address)
{
    return object->slm__bytes - min((ulong)(address - object->slm__base), object->slm__bytes);
}

// Narrows `object` to a sub-array. If the sub-array is not fully contained, the object's bounds are unchanged.
SLM_INLINE void slm__narrow_object(slm__object *object, uintptr_t address, ulong bytes, uint name)
{
    if (slm__count_remaining_bytes(object, address) < bytes)
        return;
    const ulong offset = address - object->slm__base;
    object->slm__origin += offset;
    object->slm__plain_bytes = min(bytes, slm__count_valid_offsets(object->slm__plain_bytes, offset + 1));
    object->slm__base = address;
    object->slm__bytes = bytes;
    object->slm__name = name;
}

#endif
