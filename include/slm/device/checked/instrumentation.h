// Instrumentation of raw OpenCL C. slm-rewrite (tools/rewrite/) inserts these macros into a copy of the program, around
// each access and at the start of each function.
#ifndef SLM_DEVICE_CHECKED_INSTRUMENTATION_H
#define SLM_DEVICE_CHECKED_INSTRUMENTATION_H

#include "check_buffer.h"
#include "index.h"
#include "struct_load.h"

#define SLM__HIDDEN_PARAMETERS \
    global slm__launch_state *slm__shadow, ulong slm__calls, private slm__item_state *slm__item

// Marks a function that is short or has one caller. The checks, though mostly cold, exceed the inliner's cost
// threshold, and without inlining the sizes and alignments of the function's objects are not constants.
#if SLM__FIBERS
#define SLM__FORCE_INLINE __attribute__((__always_inline__))
#else
#define SLM__FORCE_INLINE
#endif

// Marks each user function, so that the driver compiles only those that an entry point calls.
#define SLM__INTERNAL __attribute__((__internal_linkage__))

#define SLM__OBJECT(pointer, bytes, name, space) \
    ((slm__object){(uintptr_t)(pointer), bytes, name, space, SLM__NO_BUFFER, 0, bytes})
// The object of a program-scope `global` variable, which the rewriter has assigned the byte offset `origin`.
#define SLM__GLOBAL_VARIABLE(pointer, bytes, name, origin) \
    ((slm__object){(uintptr_t)(pointer), bytes, name, SLM__IN_BUFFER, SLM__PROGRAM_VARIABLES, origin, 0})
// The object of a null or uninitialized pointer. Every access is out of bounds.
#define SLM__NO_OBJECT SLM__OBJECT(0, 0, 0, SLM__IN_BUFFER)
// The object of memory whose bounds are unchecked. Every access is in bounds.
#define SLM__UNBOUNDED_OBJECT SLM__OBJECT(0, ~0UL, 0, SLM__IN_BUFFER)

// Ends a typedef, and asserts that the driver and the rewriter agree on the type's size.
#define SLM__ASSERT_LAYOUT(name, bytes, alignment) \
    __attribute__((__aligned__(alignment))) name;  \
    _Static_assert(sizeof(name) == bytes, SLM__CANNOT_CHECK("a type whose size Clang and the driver disagree on"))

// Evaluates to `value` if `allowed`, and otherwise to zeros.
#define SLM__VALUE_IF(allowed, value...)                                                             \
    ({                                                                                               \
        typedef SLM__VALUE_TYPE((value)) slm__T;                                                     \
        const slm__T slm__chosen = (allowed) ? (value) : (struct { slm__T slm__zero; }){}.slm__zero; \
        slm__chosen;                                                                                 \
    })

// Whether `bytes` bytes at byte offset `first` from `pointer` may be accessed. Reports an invalid access.
#define SLM__IN_LOCAL_ALLOWED(object, pointer, first, bytes, alignment, kind, initializes, site, value)             \
    slm__check_local(slm__shadow, (local uchar *)object.slm__base, (uint)object.slm__bytes, object.slm__name,       \
                     (ulong)(uintptr_t)(pointer) - object.slm__base + (first), bytes, alignment, kind, initializes, \
                     SLM__CALLED_SITE(site, slm__calls), value)
#define SLM__IN_BUFFER_ALLOWED(object, pointer, first, bytes, alignment, kind, initializes, site, value)         \
    slm__check_buffer(slm__shadow, &object, (uintptr_t)(pointer) + (first), bytes, alignment, kind, initializes, \
                      SLM__CALLED_SITE(site, slm__calls), value, 0)
#define SLM__OUTSIDE_LOCAL_ALLOWED(object, pointer, rest...)                                                   \
    (object.slm__space == SLM__IN_PRIVATE ? SLM__IN_PRIVATE_ALLOWED(object, (__private void *)(pointer), rest) \
                                          : SLM__IN_BUFFER_ALLOWED(object, pointer, rest))
#define SLM__IN_GENERIC_ALLOWED(object, pointer, rest...)                                              \
    (object.slm__space == SLM__IN_LOCAL ? SLM__IN_LOCAL_ALLOWED(object, (local void *)(pointer), rest) \
                                        : SLM__OUTSIDE_LOCAL_ALLOWED(object, pointer, rest))

SLM_INLINE void slm__register_object(private slm__item_state *item, private const slm__object *object)
{
    // A kernel that is called twice declares its variables twice.
    for (uint i = 0; i < item->slm__object_count && object->slm__space == SLM__IN_LOCAL; i++)
        if (item->slm__objects[i].slm__base == object->slm__base && item->slm__objects[i].slm__space == SLM__IN_LOCAL)
            return;
    item->slm__objects[item->slm__object_count++] = *object;
}

// Finds the object that contains `address`, or else ends at `address`; without a match, `found` is unchanged. Among
// nested buffers, selects the largest, since the pointer may be derived from the largest buffer.
SLM__NOINLINE bool slm__find_object(global slm__launch_state *launch, private const slm__object *objects, uint count,
                                    private slm__object *found, uintptr_t address, uint space)
{
    ulong best = 0, bytes_before = 0;
    for (uint i = 0; i < count; i++) {
        const ulong offset = (ulong)address - objects[i].slm__base, bytes = objects[i].slm__bytes;
        const ulong rank = offset < bytes ? (bytes == ~0UL ? 0 : 2 + bytes) : offset == bytes;
        if (objects[i].slm__space == space && rank > best) {
            best = rank;
            *found = objects[i];
        }
        if (objects[i].slm__space == space && offset == bytes)
            bytes_before = max(bytes_before, bytes);
    }
    // Local objects are separated by gaps, but buffers may be adjacent. A pointer to the boundary may be derived from
    // either buffer, so only their union can be checked.
    if (bytes_before > 0 && found->slm__base == address) {
        *found = SLM__OBJECT(address - bytes_before, bytes_before + found->slm__bytes, 0, space);
        slm__mark_unchecked(launch, SLM__UNCHECKED_BUFFERS);
    }
    return best > 0;
}

// Finds the object of a pointer that was loaded from memory or cast from an integer. All local memory is known, but a
// buffer may be shared virtual memory that is not a kernel argument.
#define SLM__LOOK_UP(found, pointer, space)                                                                            \
    slm__find_object(slm__shadow, slm__item->slm__objects, slm__item->slm__object_count, &found, (uintptr_t)(pointer), \
                     space)
#define SLM__IN_LOCAL_LOOK_UP(pointer)                                      \
    ({                                                                      \
        slm__object slm__found = SLM__OBJECT(pointer, 0, 0, SLM__IN_LOCAL); \
        SLM__LOOK_UP(slm__found, pointer, SLM__IN_LOCAL);                   \
        slm__found;                                                         \
    })
#define SLM__IN_BUFFER_LOOK_UP(pointer)                                            \
    ({                                                                             \
        slm__object slm__found = pointer ? SLM__UNBOUNDED_OBJECT : SLM__NO_OBJECT; \
        if (pointer && !SLM__LOOK_UP(slm__found, pointer, SLM__IN_BUFFER))         \
            slm__mark_unchecked(slm__shadow, SLM__UNCHECKED_BUFFERS);              \
        slm__found;                                                                \
    })
// On a CPU, to_local(), to_global() and to_private() may accept a pointer to any address space.
#define SLM__IN_GENERIC_LOOK_UP(pointer)                                                           \
    ({                                                                                             \
        slm__object slm__found = pointer ? SLM__UNBOUNDED_OBJECT : SLM__NO_OBJECT;                 \
        if ((!to_local(pointer) || !SLM__LOOK_UP(slm__found, to_local(pointer), SLM__IN_LOCAL)) && \
            !SLM__LOOK_UP(slm__found, pointer, SLM__IN_BUFFER) && pointer && !to_private(pointer)) \
            slm__mark_unchecked(slm__shadow, SLM__UNCHECKED_BUFFERS);                              \
        slm__found;                                                                                \
    })

// The rewriter defines slm__needs_object_lookup.
#define SLM__TOTAL_GAP_BYTES(count) (slm__needs_object_lookup * SLM__OBJECT_GAP_BYTES * count)

// Wrappers for printf call number `index`, and for its pointer arguments. printf.h defines the logging variant.
#ifndef SLM__LOGS_PRINTF
#define SLM__PRINTF(index, arguments...) printf(arguments)
#define SLM__PRINTF_POINTER(pointer...) pointer
#endif

// The address of a `local` variable that the rewriter has replaced with a pointer.
#define SLM__DECLARE_LOCAL_VARIABLE(variable, offset, bytes, name)                                                   \
    ({                                                                                                               \
        _Static_assert(sizeof *variable == bytes,                                                                    \
                       SLM__CANNOT_CHECK("a type whose size Clang and the driver disagree on"));                     \
        const slm__object slm__declared = SLM__OBJECT(slm__item->slm__storage + offset, bytes, name, SLM__IN_LOCAL); \
        if (slm__needs_object_lookup)                                                                                \
            slm__register_object(slm__item, &slm__declared);                                                         \
        (local void *)(slm__item->slm__storage + offset);                                                            \
    })

// Mixes a loop's `iteration` into the hash in the upper bits of the call chain `calls`.
SLM_INLINE ulong slm__hash_iteration(ulong calls, uint iteration)
{
    enum { shift = SLM__NAMED_CALLS * SLM__SITE_BITS };
    return calls + (((calls >> shift) * 0x9E3779B0UL + iteration) << shift);
}

// The prologue of a work-item, in the kernel's entry function.
#define SLM__BEGIN_WORK_ITEM(storage_bytes, max_objects)                                                      \
    slm__object slm__objects[slm__needs_object_lookup ? max_objects + 1 : 1];                                 \
    slm__copy_state slm__unset_copies;                                                                        \
    slm__item_state slm__state = {.slm__storage =                                                             \
                                      slm__get_static_storage(slm__shadow, SLM__LAUNCH_BLOCK, storage_bytes), \
                                  .slm__objects = slm__objects,                                               \
                                  .slm__copies = &slm__unset_copies};                                         \
    __private slm__item_state *const slm__item = &slm__state

SLM_INLINE void slm__init_argument_object(global slm__launch_state *launch, private slm__object *object, uint index)
{
    global const slm__buffer_state *const buffer = slm__get_buffer(launch, SLM__FIRST_PARAMETER + index);
    object->slm__base = buffer->bytes == ~0UL ? 0 : object->slm__base - buffer->offset;
    object->slm__bytes = buffer->bytes;
    object->slm__buffer = SLM__FIRST_PARAMETER + index;
    object->slm__plain_bytes = buffer->plain_bytes;
}

#define SLM__DECLARE_ARGUMENT_OBJECT(object, pointer, index, name, space) \
    slm__object object = SLM__OBJECT(pointer, 0, name, space);            \
    slm__init_argument_object(slm__shadow, &object, index);               \
    if (slm__needs_object_lookup)                                         \
    slm__register_object(slm__item, &object)

#if SLM__FIBERS
#define SLM__ENTRY_PARAMETERS global slm__launch_state *slm__shadow
#define SLM__LAUNCH_BLOCK 0
#else
#define SLM__ENTRY_PARAMETERS global slm__launch_state *slm__shadow, local uchar *slm__block
#define SLM__LAUNCH_BLOCK slm__block

// The variants for batches. Drivers align slm__block to its type. The rewriter defines each kernel's attributes.
#define slm__get_storage_address(offset) (local void *)((local uchar *)slm__block + offset)
#define SLM__ENTRY(name, parameters, names, arguments)                                           \
    kernel SLM__ATTRIBUTES_OF_##name void slm__entry_##name(                                     \
        SLM__UNWRAP parameters global slm__launch_state *slm__shadow, local ulong16 *slm__block) \
    {                                                                                            \
        name(SLM__UNWRAP arguments slm__shadow, (local uchar *)slm__block);                      \
    }
#endif

#endif
