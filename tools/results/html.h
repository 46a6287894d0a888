// Writes HTML markup with escaped text arguments.
#pragma once

#include "results/table.h"

// Like fprintf(), but escapes each %s argument, so that markup comes only from `markup`. The only other conversions are
// %%, and %f and %g with an optional precision. Quotes are not escaped, so user input must not be an attribute value.
[[gnu::format(printf, 2, 3)]] void html_print(FILE *out, const char *markup, ...);

void html_write_table(FILE *out, const results_table *table);
