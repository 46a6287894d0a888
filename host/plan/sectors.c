#include "plan/sectors.h"

#include "base/sizes.h"
#include "kernels/plan/job.h"

double slm_count_sectors(size_t bytes, size_t address_bits)
{
    const size_t alignment = size_get_lowest_bit(address_bits | SECTOR_BYTES);
    return (double)(((bytes + alignment - 1) & -alignment) + SECTOR_BYTES - alignment) / (double)SECTOR_BYTES;
}

double slm_count_partial_sectors(size_t bytes, size_t address_bits)
{
    const size_t alignment = size_get_lowest_bit(address_bits | SECTOR_BYTES);
    const size_t covered_bytes = size_max((bytes & -alignment) + alignment, SECTOR_BYTES) - SECTOR_BYTES;
    return slm_count_sectors(bytes, address_bits) - (double)covered_bytes / (double)SECTOR_BYTES;
}
