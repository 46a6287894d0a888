// A fast, non-cryptographic hash.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Returns the 64-bit FNV-1a hash of `data`.
static inline uint64_t hash_bytes(const void *data, size_t bytes)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001B3;
    return hash;
}
