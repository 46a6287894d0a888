// Copies into SLM in checked mode, for ../copy.h.
#ifndef SLM_DEVICE_CHECKED_COPY_H
#define SLM_DEVICE_CHECKED_COPY_H

#include "instrumentation.h"

// A copy's source pointer, in one of two address spaces, and, if known, the buffer that it was derived from.
typedef struct {
    global const uchar *slm__bytes;
    constant uchar *slm__constant_bytes;
    bool slm__in_constant;
    slm__object slm__buffer;
} slm__source;

SLM__OVERLOADED void slm__set_source(private slm__source *source, global const void *pointer)
{
    source->slm__bytes = pointer;
    source->slm__in_constant = false;
}

SLM__OVERLOADED void slm__set_source(private slm__source *source, constant void *pointer)
{
    source->slm__constant_bytes = pointer;
    source->slm__in_constant = true;
}

// Each work-item copies its bytes immediately, but the shadows treat the write as in flight until the next barrier.
SLM_INLINE void slm__copy_bytes_checked(slm_t slm, ulong offset, private const slm__source *source, ulong first,
                                        uint bytes, uint alignment, ulong slm__site_id)
{
    const bool is_constant = source->slm__in_constant;
    const uintptr_t address =
        (is_constant ? (uintptr_t)source->slm__constant_bytes : (uintptr_t)source->slm__bytes) + first;
    const bool readable = !SLM__REWRITTEN || slm__check_buffer(slm.slm__launch_state, &source->slm__buffer, address,
                                                               bytes, 1, SLM__READ, false, slm__site_id, 0, 0);
    if (SLM__CHECK_ACCESS(slm, offset, bytes, alignment, SLM__ASYNC_WRITE, true, 0, 0))
        for (uint byte = 0; byte < bytes; byte++)
            SLM__ELEMENT(uchar, slm, offset + byte) = !readable     ? 0
                                                      : is_constant ? source->slm__constant_bytes[first + byte]
                                                                    : source->slm__bytes[first + byte];
}

SLM_INLINE void slm__load_direct_checked(slm_t slm, ulong offset, private const slm__source *source, uint bytes,
                                         uint alignment, ulong called_site)
{
    slm__copy_bytes_checked(slm, offset + slm_item() * bytes, source, 0, bytes, alignment, called_site);
}

SLM_INLINE void slm__copy_async_checked(slm_t slm, ulong offset, private const slm__source *source, uint bytes,
                                        uint alignment, ulong called_site)
{
    const uint unit = offset % 16 == 0 && alignment <= 16 ? 16 : alignment;
    for (ulong byte = slm_item() * unit; byte < bytes; byte += slm_item_count() * unit)
        slm__copy_bytes_checked(slm, offset + byte, source, byte, SLM__MIN(unit, bytes - (uint)byte), unit,
                                called_site);
}

#define SLM__COPY_CHECKED(copy, slm, offset, pointer, bytes, alignment)                     \
    SLM__DECLARE_SITE(slm, SLM__FAMILY_COPY)                                                \
    slm__source slm__from;                                                                  \
    slm__set_source(&slm__from, SLM__TRACE_POINTER(slm__from.slm__buffer, pointer, false)); \
    copy(slm, offset, &slm__from, bytes, alignment, slm__site_id)
#define SLM__LOAD_DIRECT(arguments...) SLM__COPY_CHECKED(slm__load_direct_checked, arguments)
#define SLM__COPY_ASYNC(arguments...) SLM__COPY_CHECKED(slm__copy_async_checked, arguments)

#endif
