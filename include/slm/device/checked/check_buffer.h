// Checks an access to global or constant memory for bounds, alignment, access flags, initialization and data races.
#ifndef SLM_DEVICE_CHECKED_CHECK_BUFFER_H
#define SLM_DEVICE_CHECKED_CHECK_BUFFER_H

#include "global_shadow.h"

// Reports a read of uninitialized bytes, and marks written bytes. `offset` is the access's offset in `buffer`.
SLM__NOINLINE void slm__check_initialized(global slm__launch_state *launch, private const slm__buffer_access *access,
                                          global const slm__buffer_state *buffer, ulong offset)
{
    global uint *const words = SLM__TABLE(uint, launch, buffer->bitmap_offset);
    const ulong start = buffer->first_bit + offset, end = start + access->bytes;
    const bool needs_value = !access->initializes && (access->kind & SLM__WRITE) != SLM__WRITE;
    for (ulong bit = buffer->first_bit + max(offset, buffer->initialized_bytes); bit < end; bit = (bit | 31) + 1) {
        const uint bits = UINT_MAX >> (32 - (uint)min(end - bit, 32UL)) << bit % 32;
        const uint missing = bits & ~slm__load_flags(&words[bit / 32]);
        if (missing && needs_value)
            slm__report_buffer_error(launch, access, SLM__UNINITIALIZED_BUFFER,
                                     bit / 32 * 32 + slm__find_lowest_bit(missing) - start, 0, 0, 0);
        if (missing && access->kind & SLM__ATOMIC_WRITE)
            atomic_or(&words[bit / 32], missing);
    }
}

SLM_INLINE bool slm__is_valid_buffer_range(uintptr_t address, ulong offset, ulong limit, uint bytes, uint alignment)
{
    return offset < slm__count_valid_offsets(limit, bytes) && (address & (alignment - 1)) == 0;
}

// Returns whether `access` may execute. Only an access that is out of bounds or misaligned is skipped.
SLM__NOINLINE bool slm__check_any_buffer_access(global slm__launch_state *launch,
                                                private const slm__buffer_access *access)
{
    SLM__BEGIN_FUNCTION;
    const ulong offset = access->address - access->object.slm__base, limit = access->object.slm__bytes;
    if (!slm__is_valid_buffer_range(access->address, offset, limit, access->bytes, access->alignment)) {
        const bool is_inside = offset < slm__count_valid_offsets(limit, access->bytes);
        slm__report_buffer_error(launch, access, is_inside ? SLM__MISALIGNED : SLM__OUT_OF_BOUNDS, 0, 0, 0,
                                 access->alignment);
        slm__count_skipped_access(launch);
        return false;
    }
    global const slm__buffer_state *const buffer = slm__get_buffer(launch, access->object.slm__buffer);
    const ulong buffer_offset = access->object.slm__origin + offset, position = buffer->position + buffer_offset;
    const bool writes = access->kind & SLM__ATOMIC_WRITE,
               reads = (access->kind & SLM__WRITE) != SLM__WRITE && !(writes && access->initializes);
    const uint violated = buffer->flags & ((writes ? SLM__READ_ONLY : 0) | (reads ? SLM__WRITE_ONLY : 0));
    if (violated)
        slm__report_buffer_error(launch, access, SLM__ACCESS_FLAGS, 0, 0, 0, violated);
    if (buffer->bitmap_offset)
        slm__check_initialized(launch, access, buffer, buffer_offset);
    if (buffer->flags & SLM__SHADOWED)
        slm__check_global_races(launch, access, position);
    // An atomic acquires after its own check: had it executed earlier, it would have raced with the released accesses.
    if (!(access->kind & SLM__READ))
        slm__record_atomic(launch, access->address, writes);
    return true;
}

#if SLM__FIBERS
// The fast path for an in-bounds, plain access to one granule at `offset` in `buffer`. Returns false if the access
// needs slm__check_any_buffer_access(), which may repeat its work.
SLM_INLINE bool slm__try_check_granule(global slm__launch_state *launch, global const slm__buffer_state *buffer,
                                       ulong offset, uint site, private const uchar *value, uint kind, uint shift)
{
    const ulong position = buffer->position + offset, flags = buffer->flags;
    if (flags & (kind == SLM__READ ? SLM__WRITE_ONLY : SLM__READ_ONLY))
        return false;
    if (buffer->bitmap_offset && offset + (1U << shift) > buffer->initialized_bytes) {
        const ulong bit = buffer->first_bit + offset;
        global uint *const word = SLM__TABLE(uint, launch, buffer->bitmap_offset) + bit / 32;
        const uint missing = ((1U << (1U << shift)) - 1) << bit % 32 & ~slm__load_flags(word);
        if (bit % (1U << shift) != 0 || (missing && kind == SLM__READ))
            return false;
        if (missing)
            atomic_or(word, missing);
    }
    return !(flags & SLM__SHADOWED) ||
           (position % (1U << shift) == 0 &&
            slm__try_record_granule(launch, slm__make_record(launch, site, value, shift), position, kind, shift));
}

// These functions are specialised, since constants make them faster, and not inlined, which keeps build times short.
#define SLM__DEFINE_GRANULE_CHECK(name, kind, shift, stored)                                 \
    SLM__NOINLINE bool name(global slm__launch_state *launch, global slm__fiber *fiber,      \
                            global const slm__buffer_state *buffer, ulong offset, uint site, \
                            private const uchar *value)                                      \
    {                                                                                        \
        __builtin_assume(slm__get_fiber() == fiber);                                         \
        return slm__try_check_granule(launch, buffer, offset, site, stored, kind, shift);    \
    }
#define SLM__DEFINE_GRANULE_CHECKS(shift)                                         \
    SLM__DEFINE_GRANULE_CHECK(slm__try_read_granule_##shift, SLM__READ, shift, 0) \
    SLM__DEFINE_GRANULE_CHECK(slm__try_write_granule_##shift, SLM__WRITE, shift, value)
#define SLM__FOR_EACH_GRANULE(ACTION) ACTION(0) ACTION(1) ACTION(2) ACTION(3) ACTION(4)
SLM__FOR_EACH_GRANULE(SLM__DEFINE_GRANULE_CHECKS)

// Calls slm__try_check_granule() for each granule of an in-bounds access. `bytes` and `kind` are constants.
SLM_INLINE bool slm__try_check_granules(global slm__launch_state *launch, private const slm__object *object,
                                        ulong offset, uint bytes, uint kind, uint site, private const uchar *value)
{
#define SLM__TRY_GRANULE(shift)                                                                              \
    if (granule_bytes == 1 << shift && !(kind == SLM__READ ? SLM__CALL_TRY(slm__try_read_granule_##shift)    \
                                                           : SLM__CALL_TRY(slm__try_write_granule_##shift))) \
        return false;
#define SLM__CALL_TRY(name)                                                                                           \
    name(launch, slm__get_fiber(), slm__get_buffer(launch, object->slm__buffer), object->slm__origin + offset + byte, \
         site, value ? value + byte : 0)
    const uint granule_bytes = SLM__MIN(bytes & -bytes, (uint)SLM__MAX_GRANULE_BYTES);
#pragma nounroll
    for (uint byte = 0; byte < bytes; byte += granule_bytes) {
        SLM__FOR_EACH_GRANULE(SLM__TRY_GRANULE)
    }
    return true;
}
#endif

// Returns whether `bytes` bytes at `address` may be accessed, and reports the error if not. `value` points to the bytes
// that an assignment will store, or is 0. A read that needs only a bounds check makes no call.
SLM_INLINE bool slm__check_buffer(global slm__launch_state *launch, private const slm__object *object,
                                  uintptr_t address, uint bytes, uint alignment, uint kind, bool initializes,
                                  ulong called_site, private const uchar *value, uint event)
{
    if (kind == SLM__READ && __builtin_expect(slm__is_valid_buffer_range(address, address - object->slm__base,
                                                                         object->slm__plain_bytes, bytes, alignment),
                                              true))
        return true;
#if SLM__FIBERS && defined(__OPTIMIZE__)
    const ulong offset = address - object->slm__base;
    if (__builtin_constant_p(bytes) && __builtin_constant_p(kind) && (kind == SLM__READ || kind == SLM__WRITE) &&
        __builtin_expect(slm__is_valid_buffer_range(address, offset, object->slm__bytes, bytes, alignment), true) &&
        __builtin_expect(
            slm__try_check_granules(launch, object, offset, bytes, kind, SLM__GET_CALLED_SITE(called_site), value),
            true))
        return true;
#endif
    const slm__buffer_access access = {.object = *object,
                                       .address = address,
                                       .called_site = called_site,
                                       .value = value,
                                       .bytes = bytes,
                                       .alignment = alignment,
                                       .kind = kind,
                                       .event = SLM__MIN(event, (uint)SLM__MAX_TAG),
                                       .initializes = initializes};
    return slm__check_any_buffer_access(launch, &access);
}

#endif
