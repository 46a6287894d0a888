// The reference conversion of one element. Values are represented exactly as long double.
#pragma once

#include <slm/slm.h>

#include "verify/gold/random.h"

void gold_convert_element(const slm_conversion *convert, size_t channel, void *dst, const void *src);

long double gold_load_value(slm_type type, const void *element);

// Fills `array` with values of every magnitude, many at or adjacent to a rounding tie. Excludes NaNs and float
// subnormals, whose handling is device-dependent.
void gold_generate_values(gold_random *random, slm_type type, void *array, size_t bytes);
