// A seeded SplitMix64 generator, whose sequence is identical on every machine.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The generator state. Any value is a valid seed.
typedef uint64_t gold_random;

uint64_t gold_generate_bits(gold_random *random);
size_t gold_generate_in_range(gold_random *random, size_t min, size_t max);
void gold_fill_random(gold_random *random, void *memory, size_t bytes);
