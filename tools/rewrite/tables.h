// The tables of access sites and names for diagnostics. The instrumented kernel refers to entries by index.
#pragma once

#include <stdio.h>

#include "rewrite/tree.h"

// Registers the lines whose races are suppressed. `locations` is null-terminated, in the format that main.c describes.
void suppress_sites(char *const *locations);

// Marks the suppressions in the omitted `body` as matched, since other programs may call its function.
void match_suppressions_in(const node *body);

// Returns a site index for `n`. `family` is an SLM__FAMILY_ constant from records.h. Sites on one line get distinct
// indices, unless `may_share` is set.
unsigned register_site(const node *n, unsigned family, bool may_share);

unsigned intern_name(const char *name);

// Returns the byte offset of a program-scope `global` variable in the shadows.
size_t intern_global_variable(CXCursor variable);

void tables_write(FILE *out);
