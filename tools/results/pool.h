// A memory pool that lives until the process exits, and pool-allocated lists. Results are small and a command processes
// them once, so nothing is freed. If an allocation fails, the process prints a message and exits with status 3.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// Returns zero-initialized memory for `count` items of `item_bytes` bytes each.
void *pool_allocate(size_t count, size_t item_bytes);
[[gnu::format(printf, 1, 2)]] char *pool_format(const char *format, ...);
[[gnu::format(printf, 1, 0)]] char *pool_vformat(const char *format, va_list args);
// Returns the array `items`, or a reallocated copy, with capacity for `count` + 1 items.
void *pool_grow_array(void *items, size_t count, size_t item_bytes);

// A growable array, which is empty when zeroed. Appending may move its items.
#define LIST(type)    \
    struct {          \
        type *items;  \
        size_t count; \
    }
#define LIST_APPEND(list, ...)                                                         \
    ((list).items = pool_grow_array((list).items, (list).count, sizeof *(list).items), \
     (list).items[(list).count++] = (__VA_ARGS__))
#define FOR_EACH(item, list) \
    for (typeof(*(list).items) *(item) = (list).items; (item) && (item) < (list).items + (list).count; (item)++)
