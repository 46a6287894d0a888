#include "verify/gold/random.h"

#include <string.h>

uint64_t gold_generate_bits(gold_random *random)
{
    uint64_t bits = *random += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

size_t gold_generate_in_range(gold_random *random, size_t min, size_t max)
{
    return min + (size_t)(gold_generate_bits(random) % (max - min + 1));
}

void gold_fill_random(gold_random *random, void *memory, size_t bytes)
{
    unsigned char *cursor = memory;
    for (; bytes >= sizeof(uint64_t); bytes -= sizeof(uint64_t), cursor += sizeof(uint64_t))
        memcpy(cursor, &(uint64_t){gold_generate_bits(random)}, sizeof(uint64_t));
    memcpy(cursor, &(uint64_t){gold_generate_bits(random)}, bytes);
}
