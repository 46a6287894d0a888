// Spatter patterns: explicit or generated lists of element indices.
#pragma once

#include <slm/slm.h>

enum { SPATTER_MAX_INDICES = 1 << 26 };
// The maximum of any number in a pattern, chosen so that sums and small multiples cannot overflow.
#define SPATTER_MAX_NUMBER ((size_t)1 << 53)

typedef struct {
    size_t *indices;
    size_t length;
    size_t delta;            // offset between iterations, in elements; some generators overwrite it
    size_t unused_gap_count; // number of MS1 gaps that were ignored
} spatter_pattern;

// Parses a list "a,b,c" or a UNIFORM, MS1 or LAPLACIAN generator. The caller frees pattern->indices, even on failure.
slm_status spatter_pattern_parse(const char *text, spatter_pattern *pattern);

slm_status spatter_pattern_allocate(spatter_pattern *pattern, size_t length);

// Renumbers the pattern's 4 KiB pages in order of first occurrence.
slm_status spatter_pattern_compress(spatter_pattern *pattern);
