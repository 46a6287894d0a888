// Families of strided copies for the benchmarks, each scaled to approximately a requested size.
#pragma once

#include "verify/gold/random.h"
#include "verify/gold/view.h"

typedef struct {
    char name[80];
    gold_views views;
} named_views;

// Returns the larger operand's size in bytes. The source of a crop is larger than the copied data.
size_t get_max_view_span(const gold_views *views);

typedef struct {
    const char *name, *title;
    size_t count;
    // An `elem_bytes` of 0 selects the case's default element size.
    named_views (*make)(size_t index, size_t bytes, size_t elem_bytes, gold_random *random);
} view_family;

enum { VIEW_FAMILY_COUNT = 4 };
extern const view_family view_families[VIEW_FAMILY_COUNT];

// For conversions, `bytes` is half of the total bytes read and written.
extern const view_family converted_views;

// A selection of cases from the other view families, named by use case.
extern const view_family common_views;
