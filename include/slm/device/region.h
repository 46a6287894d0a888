// Regions of shared local memory, and access to single elements.
#ifndef SLM_DEVICE_REGION_H
#define SLM_DEVICE_REGION_H

#include "arguments.h"

// LLVM may propagate a region's constant address into a helper that it does not inline. PoCL (3.1 to 7.1) then maps
// that helper to different memory than the kernel, shared by all work-groups. Adding this zero prevents the
// propagation, since the compiler learns its value only after that pass.
#if SLM_IS_POCL
#define SLM__OPAQUE_ZERO (get_local_size(0) >> 30)
#else
#define SLM__OPAQUE_ZERO 0
#endif

// The storage is rounded up to 4-byte words, since a 16-bit atomic updates its enclosing word.
#define SLM__DECLARE_STORAGE(name, bytes) \
    local uint slm__storage_##name[((bytes) + 3) / 4] __attribute__((__aligned__(SLM_ALIGNMENT)))

// Computes the address of `offset` in the region `slm`. Valid only after SLM__CHECK_ACCESS succeeds.
#define SLM__ADDRESS(slm, offset) ((slm).slm__base + (uint)(offset))

// SLM is untyped: without may_alias, PoCL returns stale values for bytes that were stored as another type.
#define SLM__ELEMENT(T, slm, offset)                                                                             \
    (((local SLM__READ_ONCE struct __attribute__((__may_alias__)) { T slm__value; } *)SLM__ADDRESS(slm, offset)) \
         ->slm__value)

#if SLM_CHECKED
#include "checked/async.h"
#else
// A range of untyped bytes in SLM. Pass it by value; its fields are private.
typedef struct {
    local uchar *slm__base;
    uint slm__bytes;
} slm_t;

// A macro, because Oclgrind 21.10 cannot execute the IR of an inlined function that returns a struct.
#define SLM__DYNAMIC_REGION(base, bytes) ((slm_t){base, (uint)(bytes)})
#define SLM__DECLARE_REGION(name, bytes) \
    SLM__DECLARE_STORAGE(name, bytes);   \
    const slm_t name = SLM__DYNAMIC_REGION((local uchar *)slm__storage_##name + SLM__OPAQUE_ZERO, bytes)
#define SLM__SLICE(slm, offset, bytes) SLM__DYNAMIC_REGION(SLM__ADDRESS(slm, offset), bytes)
#define SLM__BARRIER(slm, flags) \
    ((void)SLM__REJECT(SLM__REQUIRE(SLM__IS_A(slm_t, slm), SLM__NOT_A_REGION)), (void)(slm), barrier(flags))
#define SLM__LOAD_ELEMENT(family, T, slm, offset) ((void)0, SLM__ELEMENT(T, slm, offset))
#define SLM__STORE_ELEMENT(family, T, slm, offset, x) ((void)(SLM__ELEMENT(T, slm, offset) = (x)))

// The hooks of checked mode, which are no-ops here. An operation on SLM declares its site (its source location) once,
// and evaluates SLM__CHECK_ACCESS before each access.
#define SLM__DECLARE_SITE(slm, family)
#define SLM__CHECK_ACCESS(slm, offset, bytes, alignment, kind, initializes, lane, lane_bytes) true

// In checked mode, marks bytes that were written through slm_pointer() as initialized. Otherwise a no-op.
#define slm_mark_written(slm, offset, bytes) ((void)(slm), (void)(offset), (void)(bytes))
#endif

// Declares a region of `bytes` bytes, a constant, aligned to SLM_ALIGNMENT. OpenCL allows it at kernel scope only.
#define slm_init(name, bytes)                                                                             \
    _Static_assert(!SLM__REJECT(SLM__REQUIRE(SLM__CONSTANT_OR(bytes, 0) > 0, SLM__BAD_REGION_SIZE)), ""); \
    SLM__DECLARE_REGION(name, SLM__CHOOSE(SLM__CONSTANT_OR(bytes, 0) > 0, bytes, 1))

// The element type of a host-sized `local` argument. Drivers guarantee only the element type's alignment.
typedef uint4 slm_storage;

// Returns the region for a `local slm_storage *` argument of `bytes` bytes.
#define slm_from_local(argument, bytes)                                                         \
    ({                                                                                          \
        SLM__BIND_ARG(slm__argument, argument,                                                  \
                      SLM__REQUIRE(SLM__IS_STORAGE(SLM__ARG(slm__argument)), SLM__NOT_STORAGE), \
                      (local slm_storage *)0);                                                  \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__argument));                                \
        SLM__DYNAMIC_REGION((local uchar *)slm__argument, bytes);                               \
    })
#define SLM__IS_STORAGE(x)                                          \
    ((SLM__POINTS_INTO(local, x) | SLM__IS_ARRAY(SLM__DEREF(x))) && \
     __alignof__(__typeof__(SLM__POINTEE(x))) >= SLM_ALIGNMENT)

// Returns the sub-region of `bytes` bytes at `offset`. Its offsets start at 0.
#define slm_slice(slm, offset, bytes)                           \
    ({                                                          \
        SLM__BIND_LOCATION(slm__slm, slm__offset, slm, offset); \
        SLM__SLICE(slm__slm, slm__offset, bytes);               \
    })

// Binds `slm` and `offset` as `region_name` and `offset_name`, and rejects invalid arguments.
#define SLM__BIND_LOCATION(region_name, offset_name, slm, offset) \
    SLM__BIND_REGION(region_name, slm);                           \
    SLM__BIND_OFFSET(offset_name, offset);                        \
    SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(region_name) | SLM__ARG_ERRORS(offset_name))

SLM_INLINE uint slm_bytes(slm_t slm)
{
    return slm.slm__bytes;
}

// Returns the region's base address, for code that must bypass this header.
SLM_INLINE local void *slm_pointer(slm_t slm)
{
    return slm.slm__base;
}

// Reads or writes one T at a byte offset that is aligned to T.
#define slm_scalar_load(T, slm, offset)                                  \
    ({                                                                   \
        SLM__BIND_LOCATION(slm__slm, slm__offset, slm, offset);          \
        SLM__LOAD_ELEMENT(SLM__FAMILY_SCALAR, T, slm__slm, slm__offset); \
    })
#define slm_scalar_store(T, slm, offset, x)                                  \
    ({                                                                       \
        SLM__BIND_LOCATION(slm__slm, slm__offset, slm, offset);              \
        SLM__STORE_ELEMENT(SLM__FAMILY_SCALAR, T, slm__slm, slm__offset, x); \
    })

#endif
