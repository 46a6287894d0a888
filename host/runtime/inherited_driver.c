#include "runtime/inherited_driver.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct {
    size_t index;
    size_t visited_count;
    char path[PATH_MAX];
} object_query;

static int visit_object(struct dl_phdr_info *object, size_t, void *data)
{
    object_query *const query = data;
    if (query->visited_count++ != query->index)
        return 0;
    snprintf(query->path, sizeof query->path, "%s", object->dlpi_name);
    return 1;
}

size_t slm_count_shared_objects(void)
{
    object_query query = {.index = SIZE_MAX};
    dl_iterate_phdr(visit_object, &query);
    return query.visited_count;
}

// Returns the address of the entry point that every ICD exports, or 0 if shared object `index` is not a driver.
static uintptr_t find_driver_entry(size_t index)
{
    // The path is copied out, since dlopen() inside the callback would take the dynamic linker's locks out of order.
    object_query query = {.index = index};
    dl_iterate_phdr(visit_object, &query);
    // An ICD loader exports the symbol too, and a Python wheel's loader has a file name suffix.
    if (!*query.path || strstr(query.path, "/libOpenCL"))
        return 0;
    void *const handle = dlopen(query.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return 0;
    const char *const symbol = "clGetExtensionFunctionAddress";
    void *const entry = dlsym(handle, symbol);
    Dl_info owner = {};
    // dlsym() also searches the object's dependencies. A preloaded runtime, such as Oclgrind's, replaces the loader.
    const bool is_driver = entry && entry != dlsym(RTLD_DEFAULT, symbol) && dladdr(entry, &owner) &&
                           strcmp(owner.dli_fname, query.path) == 0;
    dlerror(); // clears the error of a failed lookup, which would otherwise reach the application
    dlclose(handle);
    return is_driver ? (uintptr_t)entry : 0;
}

bool slm_contains_driver(size_t object_count)
{
    for (size_t i = 0; i < object_count; i++)
        if (find_driver_entry(i))
            return true;
    return false;
}

// Reads this process's PF_FORKNOEXEC flag; see proc_pid_stat(5).
static bool is_fork_without_exec(void)
{
    enum { PF_FORKNOEXEC = 0x40, FIELDS_FROM_NAME_TO_FLAGS = 7 };
    char line[512] = "";
    FILE *const file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const size_t length = fread(line, 1, sizeof line - 1, file);
    fclose(file);
    const char *field = memrchr(line, ')', length);
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_FLAGS; i++)
        field = strchr(field + 1, ' ');
    return field && strtoul(field, nullptr, 10) & PF_FORKNOEXEC;
}

static bool is_executable_in_parent(uintptr_t address)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", getppid());
    FILE *const file = fopen(path, "re");
    if (!file)
        return false;
    bool is_executable = false;
    char *line = nullptr;
    for (size_t capacity = 0; !is_executable && getline(&line, &capacity, file) > 0;) {
        // Each line starts with an address range and permissions, as in "7f5c3c000000-7f5c3c021000 r-xp".
        char *rest = nullptr;
        const uintptr_t start = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, &rest, 16);
        is_executable = start <= address && address < end && rest[3] == 'x';
    }
    free(line);
    fclose(file);
    return is_executable;
}

bool slm_may_share_driver_with_parent(size_t object_count)
{
    if (!is_fork_without_exec())
        return false;
    // fork() preserves all addresses. If the parent does not map the AT_ENTRY address, the original parent has exited.
    const bool is_parent_known = is_executable_in_parent(getauxval(AT_ENTRY));
    for (size_t i = 0; i < object_count; i++) {
        const uintptr_t entry = find_driver_entry(i);
        if (entry && (!is_parent_known || is_executable_in_parent(entry)))
            return true;
    }
    return false;
}
