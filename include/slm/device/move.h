// The directions of a transfer between a work-item's lanes and memory. Loads and stores share their macros, whose MOVE
// parameter is one of these directions.
#ifndef SLM_DEVICE_MOVE_H
#define SLM_DEVICE_MOVE_H

#include "arguments.h"

// Without arguments, a direction's name is a constant. With arguments it moves one T between two pointers.
enum { SLM__LOAD, SLM__STORE, SLM__STORE_STREAMING };
#define SLM__LOAD(T, lanes, memory) (*(lanes) = *(SLM__READ_ONCE __typeof__(*(memory)) *)(memory))
#define SLM__STORE(T, lanes, memory) (*(memory) = *(lanes))
// Clang derives a non-temporal store's alignment from the type of the value.
#define SLM__STORE_STREAMING(T, lanes, memory)       \
    do {                                             \
        const T slm__value = *(lanes);               \
        SLM__STORE_NON_TEMPORAL(slm__value, memory); \
    } while (0)

#define SLM__STORES(MOVE) (MOVE != SLM__LOAD)
#define SLM__LANES_ROLE(MOVE) (SLM__STORES(MOVE) ? SLM__SOURCE : SLM__DESTINATION)
#define SLM__MEMORY_ROLE(MOVE) (SLM__STORES(MOVE) ? SLM__DESTINATION : SLM__SOURCE)

// The SPACE parameter of a macro is one of the next two macros, which return a pointer type. SLM__BUFFER_POINTER has
// the address space of the bound pointer, global or constant, and no const, so that both directions use the same type.
#define SLM__LOCAL_POINTER(T) local T *
#define SLM__BUFFER_POINTER(T) __typeof__(SLM__CHOOSE(slm__is_constant, (constant T *)1, (global T *)1))

// Binds `pointer` as slm__pointer, and declares the constant that SLM__BUFFER_POINTER uses.
#define SLM__BIND_BUFFER(pointer, MOVE)                               \
    SLM__BIND_POINTER(slm__pointer, pointer, SLM__MEMORY_ROLE(MOVE)); \
    enum { slm__is_constant = SLM__POINTS_INTO(constant, slm__pointer) }
#define SLM__BUFFER_ADDRESS(offset) ((SLM__BUFFER_POINTER(uchar))slm__pointer + (offset))

// Moves one element from or to an address in SPACE.
#define SLM__MOVE_ELEMENT(MOVE, SPACE, address, element)                       \
    {                                                                          \
        SLM__DECLARE_BITS(slm__word, element);                                 \
        MOVE(slm__word, (slm__word *)&(element), (SPACE(slm__word))(address)); \
    }

// Moves the user's elements through a buffer with a different layout. `statement` moves the buffer. `loop` is a loop
// header, and each iteration pairs the user's `element` with `buffered`, its copy in the buffer. A store fills the
// buffer before `statement`; a load reads the buffer after `statement`.
#define SLM__THROUGH_BUFFER(MOVE, loop, element, buffered, statement) \
    if (SLM__STORES(MOVE))                                            \
        loop buffered = element;                                      \
    statement;                                                        \
    if (!SLM__STORES(MOVE))                                           \
    loop SLM__CHOOSE(SLM__STORES(MOVE), buffered, element) = buffered

#endif
