#include "results/pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Links the allocations, so that leak checkers see them as reachable.
typedef struct allocation {
    struct allocation *previous;
    void *memory;
} allocation;

static allocation *last_allocation;

static void *register_allocation(void *memory)
{
    allocation *const entry = malloc(sizeof *entry);
    if (!memory || !entry) {
        fputs("slm: out of memory for the results\n", stderr);
        exit(3);
    }
    *entry = (allocation){last_allocation, memory};
    last_allocation = entry;
    return memory;
}

void *pool_allocate(size_t count, size_t item_bytes)
{
    return register_allocation(calloc(count, item_bytes));
}

char *pool_vformat(const char *format, va_list args)
{
    char *text = nullptr;
    return register_allocation(vasprintf(&text, format, args) < 0 ? nullptr : text);
}

char *pool_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *const text = pool_vformat(format, args);
    va_end(args);
    return text;
}

// The capacity is `count` rounded up to a power of two.
void *pool_grow_array(void *items, size_t count, size_t item_bytes)
{
    if (count == 0)
        return pool_allocate(1, item_bytes);
    return (count & (count - 1)) == 0 ? memcpy(pool_allocate(2 * count, item_bytes), items, count * item_bytes) : items;
}
