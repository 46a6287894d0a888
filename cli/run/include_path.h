// The include directories of a user's kernel, as build options that every driver accepts.
#pragma once

#include <limits.h>

#include "support/child_process.h"

// An include_path must be zero-initialized before use.
typedef struct {
    char options[8192];
    char header_directory[PATH_MAX];
    child_process cleanup_process; // removes `header_directory` when this process terminates, even by SIGKILL
} include_path;

slm_status include_path_add(include_path *path, const char *directory);

// Adds a temporary directory that contains <slm/device.h>, for included files that include the header. This function
// forks, so the caller must never have used OpenCL.
slm_status include_path_add_header(include_path *path);
void include_path_remove_header(include_path *path);
