// Asynchronous copies from global or constant memory to SLM. Until slm_copy_wait(), no work-item may access the
// destination bytes or modify the source bytes.
#ifndef SLM_DEVICE_COPY_H
#define SLM_DEVICE_COPY_H

#include "sync.h"

// The work-group copies `count` elements of type T to `offset`. All work-items make the call, with the same arguments.
#define slm_copy_async(T, slm, offset, pointer, count)                                             \
    do {                                                                                           \
        SLM__BIND_REGION(slm__slm, slm);                                                           \
        SLM__BIND_OFFSET(slm__offset, offset);                                                     \
        SLM__BIND_POINTER(slm__pointer, pointer, SLM__SOURCE);                                     \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__slm) | SLM__ARG_ERRORS(slm__offset) |         \
                                SLM__ARG_ERRORS(slm__pointer) |                                    \
                                SLM__REQUIRE(SLM__IS_A(T, *slm__pointer), SLM__BAD_COPY_TYPE));    \
        SLM__COPY_ASYNC(slm__slm, slm__offset, slm__pointer, (count) * sizeof(T), __alignof__(T)); \
    } while (0)

// Each work-item loads `bytes` bytes, a constant, from its `pointer`. The results are contiguous from `offset`, which
// is uniform. Pointers and offset are aligned to `bytes`, or to 4 for 12. With 2 bytes and 3 work-items:
//   item 0 points to ab, item 1 to xy, item 2 to cd   ->   SLM  a b x y c d
#define slm_load_direct(slm, offset, pointer, bytes)                                                               \
    do {                                                                                                           \
        SLM__BIND_REGION(slm__slm, slm);                                                                           \
        SLM__BIND_OFFSET(slm__offset, offset);                                                                     \
        enum { slm__size = SLM__CONSTANT_OR(bytes, 0) };                                                           \
        SLM__STATIC_ASSERT_ARGS(                                                                                   \
            SLM__ARG_ERRORS(slm__slm) | SLM__ARG_ERRORS(slm__offset) |                                             \
            SLM__REQUIRE(slm__size == 1 || slm__size == 2 || slm__size == 4 || slm__size == 12 || slm__size == 16, \
                         SLM__BAD_DIRECT_LOAD));                                                                   \
        SLM__LOAD_DIRECT(slm__slm, slm__offset, SLM__CHOOSE(slm__errors, (global void *)0, pointer), slm__size,    \
                         slm__size == 12 ? 4 : slm__size);                                                         \
    } while (0)

// Waits for all copies and direct loads of the work-group. It is a barrier, so all work-items must reach it.
#define slm_copy_wait(slm) (slm__wait_for_item_copies(), slm_barrier(slm))

SLM_INLINE void slm__wait_for_item_copies(void)
{
#if SLM_HAS_CP_ASYNC
    __asm__ volatile("cp.async.wait_all;" ::: "memory");
#elif SLM_LOAD_LDS_BYTES
    __builtin_amdgcn_s_waitcnt(0);
#endif
}

// Stores the T at `source`, which is in the address space `space`, at `offset`, if `bytes` is the size of T.
#define SLM__COPY_AS(T, space) \
    if (bytes == sizeof(T))    \
    SLM__ELEMENT(T, slm, offset) = ((space const struct __attribute__((__may_alias__)) { T value; } *)source)->value

// Copies `bytes` bytes (1, 2, 4 or 16) between naturally aligned addresses.
SLM_INLINE void slm__copy_unit(slm_t slm, uint offset, global const uchar *source, uint bytes)
{
#if SLM_HAS_CP_ASYNC
    const uint target = (uint)(uintptr_t)SLM__ADDRESS(slm, offset);
    if (bytes == 16)
        __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"((ulong)source) : "memory");
    if (bytes == 4)
        __asm__ volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(target), "l"((ulong)source) : "memory");
    if (bytes >= 4)
        return;
#endif
    SLM__COPY_AS(uchar, global);
    SLM__COPY_AS(ushort, global);
    SLM__COPY_AS(uint, global);
    SLM__COPY_AS(uint4, global);
}

SLM__OVERLOADED void slm__load_direct(slm_t slm, uint offset, global const void *source, uint bytes, uint unit)
{
    const uint item = slm_item();
#if SLM_LOAD_LDS_BYTES
    // The instruction expects the address for the wave's first work-item. Other sizes leave gaps between work-items.
    local void *const wave_target = SLM__ADDRESS(slm, offset + item / 64 * 64 * bytes);
    if (bytes == 4 || bytes == SLM_LOAD_LDS_BYTES) {
        if (bytes == 4)
            __builtin_amdgcn_global_load_lds((global void *)source, wave_target, 4, 0, 0);
        else
            __builtin_amdgcn_global_load_lds((global void *)source, wave_target, SLM_LOAD_LDS_BYTES, 0, 0);
        return;
    }
#endif
    slm__copy_unit(slm, offset + item * bytes, source, unit);
    if (bytes == 12) {
        slm__copy_unit(slm, offset + item * bytes + 4, (global const uchar *)source + 4, unit);
        slm__copy_unit(slm, offset + item * bytes + 8, (global const uchar *)source + 8, unit);
    }
}

SLM__OVERLOADED void slm__copy_async(slm_t slm, uint offset, global const void *pointer, uint bytes, uint alignment)
{
    global const uchar *const source = pointer;
    const uint unit = SLM__MIN(alignment, 4);
#if SLM_SERIAL_GROUPS
    // Work-item 0 copies everything, with unaligned vector accesses.
    if (slm_item() != 0)
        return;
    typedef uchar __attribute__((__ext_vector_type__(SLM_VECTOR_BYTES))) vector;
    typedef vector __attribute__((__may_alias__, __aligned__(1))) segment;
    const uint first = 0, step = 1, wide_bytes = bytes / sizeof(segment) * sizeof(segment);
    for (uint position = 0; position < wide_bytes; position += sizeof(segment))
        *(local segment *)SLM__ADDRESS(slm, offset + position) = *(global const segment *)(source + position);
#else
    const bool aligned = ((uint)(uintptr_t)source | (uint)(uintptr_t)SLM__ADDRESS(slm, offset)) % 16 == 0;
    const uint first = slm_item(), step = slm_item_count(), wide_bytes = aligned ? bytes / 16 * 16 : 0;
    for (uint position = first * 16; position < wide_bytes; position += step * 16)
        slm__copy_unit(slm, offset + position, source + position, 16);
#endif
    SLM_ROLLED
    for (uint position = wide_bytes + first * unit; position < bytes; position += step * unit)
        slm__copy_unit(slm, offset + position, source + position, unit);
}

// No asynchronous instruction reads constant memory, so its variants copy through registers. `bytes` is 1, 2 or 4.
SLM_INLINE void slm__copy_constant_unit(slm_t slm, uint offset, constant uchar *source, uint bytes)
{
    SLM__COPY_AS(uchar, constant);
    SLM__COPY_AS(ushort, constant);
    SLM__COPY_AS(uint, constant);
}

SLM__OVERLOADED void slm__load_direct(slm_t slm, uint offset, constant void *source, uint bytes, uint alignment)
{
    const uint unit = SLM__MIN(alignment, 4);
    for (uint position = 0; position < bytes; position += unit)
        slm__copy_constant_unit(slm, offset + slm_item() * bytes + position, (constant uchar *)source + position, unit);
}

SLM__OVERLOADED void slm__copy_async(slm_t slm, uint offset, constant void *source, uint bytes, uint alignment)
{
    const uint unit = SLM__MIN(alignment, 4);
    SLM_ROLLED
    for (uint position = slm_item() * unit; position < bytes; position += slm_item_count() * unit)
        slm__copy_constant_unit(slm, offset + position, (constant uchar *)source + position, unit);
}

// Statement wrappers of slm__load_direct() and slm__copy_async(). Only `pointer` and `bytes` may have side effects.
#if SLM_CHECKED
#include "checked/copy.h"
#else
#define SLM__LOAD_DIRECT slm__load_direct
#define SLM__COPY_ASYNC slm__copy_async
#endif

#endif
