// Resolves an output name to a file. One file can have many names: `r.bin`, `./r.bin`, a symbolic link, `/dev/fd/3`.
#pragma once

#include <limits.h>
#include <slm/slm.h>
#include <sys/stat.h>

typedef enum {
    OUTPUT_PATH_FILE,       // a regular or nonexistent file, which is replaced
    OUTPUT_PATH_DESCRIPTOR, // a descriptor of this process, such as `-` or /dev/stderr
    OUTPUT_PATH_STREAM,     // a device, a pipe, or another process's descriptor
} output_path_kind;

typedef struct {
    output_path_kind kind;
    int descriptor;
    char path[PATH_MAX]; // the file's path, with symbolic links resolved
    bool exists;
    struct stat file_status; // the stat() result for the file, or for its directory if the file does not exist
} output_path;

// Returns false and sets errno if `name` cannot be resolved.
bool output_path_resolve(const char *name, output_path *target);

// Whether writes to `a` and `b` would overwrite or interleave with each other. Character devices never conflict.
bool output_paths_are_conflicting(const output_path *a, const output_path *b);

// Resolves and compares the names `a` and `b`. An unresolvable name has no conflicts, and fails in output_open().
bool output_names_are_conflicting(const char *a, const char *b);

// Whether the output `name` refers to standard output. `name` may be NULL.
bool output_is_stdout(const char *name);

// Replaces the last component of `path` with `name`. Returns false and sets errno if the result exceeds PATH_MAX.
bool path_set_base_name(char path[PATH_MAX], const char *name);
