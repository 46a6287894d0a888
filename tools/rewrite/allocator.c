#include "rewrite/allocator.h"

#include <obstack.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

static struct obstack *get_arena(void)
{
    static struct obstack arena;
    if (!arena.chunk)
        obstack_init(&arena);
    return &arena;
}

void *scratch_allocate(size_t count, size_t item_bytes)
{
    return memset(obstack_alloc(get_arena(), (int)(count * item_bytes)), 0, count * item_bytes);
}

const char *scratch_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    obstack_vprintf(get_arena(), format, arguments);
    va_end(arguments);
    obstack_1grow(get_arena(), '\0');
    return obstack_finish(get_arena());
}

void abort_rewrite(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}
