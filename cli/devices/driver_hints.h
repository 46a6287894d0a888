// Driver installation hints for a GPU that is present but that OpenCL does not list.
#pragma once

#include <stdio.h>

// Searches for GPU device files under `root`. If there are none and `always` is set, prints the hints for all vendors.
void print_driver_hints(FILE *out, const char *root, bool always);
