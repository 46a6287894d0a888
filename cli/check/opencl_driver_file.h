// Recognises an OpenCL driver's shared library, without loading it.
#pragma once

// Returns whether the ELF file at `path` defines an entry point of cl_khr_icd, and is not a loader.
bool is_opencl_driver_file(const char *path);
