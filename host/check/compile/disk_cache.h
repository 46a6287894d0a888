// Caches the outputs of Clang's preprocessor, slm-rewrite and device queries on disk. A cache directory must be private
// to the user. The cache is skipped if the directory is NULL or cannot be used.
#pragma once

#include <limits.h>

#include "check/compile/subprocess.h"

// A zero-initialized entry is never found or stored.
typedef struct {
    char *key;
    size_t key_bytes;
    char path[PATH_MAX];
} slm_cache_entry;

// Returns the entry for an output that depends only on the device's driver, `options` and `source`. The caller frees
// its `key`.
slm_cache_entry slm_cache_get_device_entry(const char *directory, const slm_device_info *device, const char *options,
                                           const char *source);

// Stores the null-terminated output in *output, which the caller frees. Returns false if the entry's file is missing,
// damaged, or has another key.
bool slm_cache_load(const slm_cache_entry *entry, char **output, size_t *output_bytes);
void slm_cache_store(const slm_cache_entry *entry, char *output, size_t output_bytes);

// Like slm_command_run(), but reuses an earlier output, which must depend only on the arguments and `input`.
slm_status slm_run_cached_command(const char *directory, slm_command *command, const char *input, char **output,
                                  size_t *output_bytes);
