// Manages the directory in which the layer caches rewritten sources; see host/check/compile/disk_cache.h.
#pragma once

// Creates the directory, and returns its absolute path. Returns NULL if the cache is disabled, or if the directory
// cannot be created or is not private to the user.
const char *cache_directory_create(void);

// Deletes the least recently used entries that exceed the size limit. `directory` may be NULL.
void cache_directory_trim(const char *directory);
