// A model of global memory traffic. A GPU reads and writes aligned sectors of 32 bytes, and a store that covers only
// part of a sector causes a read-modify-write of that sector.
#pragma once

#include <stddef.h>

typedef struct {
    double loaded, stored;
    double partial; // the number of stored sectors that are only partially written
} slm_sector_counts;

// Return the mean number of sectors, and of partial sectors, in a range of `bytes` bytes at a random multiple of the
// lowest set bit of `address_bits`. For example, 48 bytes at a multiple of 16 span 2 sectors, including 1 partial.
double slm_count_sectors(size_t bytes, size_t address_bits);
double slm_count_partial_sectors(size_t bytes, size_t address_bits);
