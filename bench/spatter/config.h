// A Spatter config, represented as a move from a source operand to a destination operand.
#pragma once

#include <jansson.h>

#include "pattern.h"

typedef struct {
    spatter_pattern pattern;
    size_t wrap;
    bool is_dense; // true for Spatter's dense buffer, which has no indices; otherwise `wrap` is the config's count
} spatter_operand;

typedef struct {
    const char *name, *kernel; // both strings are borrowed from the JSON document
    spatter_operand dst, src;
    size_t count, runs;
    size_t bytes; // bytes moved, by Spatter's definition
} spatter_config;

typedef struct {
    json_t *configs; // an array of objects with Spatter's keys, in any letter case
    json_t *flags;   // command-line defaults for missing keys, in command-line order
    json_t *notices; // an object whose keys are the warnings that spatter_config_read() adds
    bool from_file, compress;
} spatter_suite;

// The caller must call spatter_config_free(), even on failure.
slm_status spatter_config_read(const spatter_suite *suite, size_t index, spatter_config *config);
// Hashes the indices of both operands. Saved runs contain this hash, so the algorithm must not change.
uint32_t spatter_config_compute_hash(const spatter_config *config);
void spatter_config_free(spatter_config *config);
