#include "layer/filters.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "layer/ipc_client.h"
#include "layer/records.h"

typedef struct {
    const program_source *source;
    char *name;
    _Atomic size_t launch_count;
} launch_counter;

// A tsearch() tree of launch_counter, guarded by records_lock(). The counters outlive their programs.
static void *counters;

// A newline ends each pattern in `patterns`, which may be NULL.
static bool matches_any_pattern(const char *patterns, const char *name)
{
    for (const char *end = nullptr; patterns && (end = strchr(patterns, '\n')); patterns = end + 1) {
        char pattern[FINDINGS_MAX_PATTERN_BYTES + 1];
        snprintf(pattern, sizeof pattern, "%.*s", (int)(end - patterns), patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

bool is_kernel_selected(const char *name)
{
    return (!layer_settings.kernels || matches_any_pattern(layer_settings.kernels, name)) &&
           !matches_any_pattern(layer_settings.skipped_kernels, name);
}

bool is_launch_selected(const char *name, size_t number)
{
    return is_kernel_selected(name) && (layer_settings.launch_count == 0 || number <= layer_settings.launch_count);
}

static int compare_counters(const void *a, const void *b)
{
    const launch_counter *const x = a, *const y = b;
    if (x->source != y->source)
        return (uintptr_t)x->source < (uintptr_t)y->source ? -1 : 1;
    return strcmp(x->name, y->name);
}

_Atomic size_t *get_launch_counter(const program_source *source, const char *name)
{
    launch_counter *const created = malloc(sizeof *created), *found = nullptr;
    char *const name_copy = strdup(name);
    if (created && name_copy) {
        *created = (launch_counter){.source = source, .name = name_copy};
        records_lock();
        launch_counter *const *const node = tsearch(created, &counters, compare_counters);
        found = node ? *node : nullptr;
        records_unlock();
    }
    if (!found || found != created) {
        free(name_copy);
        free(created);
    }
    return found ? &found->launch_count : nullptr;
}
