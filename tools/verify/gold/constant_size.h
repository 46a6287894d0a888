// A compile-time size lets the compiler reduce memcpy to one load and store, which gigabyte-sized benchmarks need.
#pragma once

#include <stddef.h>

#define GOLD_IF_SIZE(bytes, constant, statement) \
    if ((bytes) == (constant)) {                 \
        const size_t size = (constant);          \
        statement;                               \
    }

// Executes `statement` with a local `size` equal to `bytes`, which is a compile-time constant for common sizes.
#define GOLD_WITH_CONSTANT_SIZE(bytes, statement)   \
    do {                                            \
        const size_t any_size = (bytes);            \
        GOLD_IF_SIZE(any_size, 1, statement; break) \
        GOLD_IF_SIZE(any_size, 2, statement; break) \
        GOLD_IF_SIZE(any_size, 3, statement; break) \
        GOLD_IF_SIZE(any_size, 4, statement; break) \
        GOLD_IF_SIZE(any_size, 8, statement; break) \
        const size_t size = any_size;               \
        statement;                                  \
    } while (0)
