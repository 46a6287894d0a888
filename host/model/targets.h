// Internal lookups in the table of GPU targets.
#pragma once

#include <slm/slm.h>

// Returns the canonical (compiler) name of the target with the name or alias `name`, or NULL if unknown.
const char *slm_resolve_target_alias(const char *name);

// Returns the target called `name`. For an unknown name, returns a default with conservative resource limits.
slm_target slm_find_target_or_default(const char *name);

// Returns the smallest size in the ascending list `sizes_kib` that is at least `bytes`. Such a size must exist.
size_t slm_round_up_to_listed_size(size_t bytes, const uint8_t *sizes_kib);
