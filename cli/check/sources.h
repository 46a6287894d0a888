// The OpenCL C sources that a checked program passed to the driver.
#pragma once

#include <slm/slm.h>

typedef struct check_source {
    struct check_source *next;
    const char *file, *text;
} check_source;

// Adds `text` to `list` as `file`, unless `list` contains `file`. Also saves `text` in `directory`, if not NULL.
slm_status check_sources_add(check_source **list, const char *file, const char *text, const char *directory);

typedef struct {
    const char *text;  // the line's text, or "" if the line was not found
    bool is_ambiguous; // #line directives give the same location to a different line of code
} source_line;

// Returns line `number` of `file`, without indentation. `file` is another source in `list`, a name from a #line
// directive of the source `program`, or an included file on disk.
source_line check_sources_get_line(const check_source *list, const char *program, const char *file, size_t number);

// Returns the file name that #line gives to the declaration of `kernel` in the source `program`, or else `program`.
const char *check_sources_get_kernel_file(const check_source *list, const char *program, const char *kernel);
