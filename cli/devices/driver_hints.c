#include "cli/devices/driver_hints.h"

#include <unistd.h>

#include "base/sizes.h"
#include "results/pool.h"

static const struct {
    const char *device_files[2]; // files that the vendor's kernel drivers create
    const char *hint;
} vendors[] = {
    {{"/dev/nvidiactl"},
     "NVIDIA: install nvidia-opencl-icd. A container often has the library but not the file that registers it; then "
     "set\n"
     "    OCL_ICD_VENDORS=libnvidia-opencl.so.1, or write libnvidia-opencl.so.1 into /etc/OpenCL/vendors/nvidia.icd."},
    {{"/dev/kfd"},
     "AMD: install ROCm's OpenCL, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi, and join the group 'render'."},
    {{"/sys/module/i915", "/sys/module/xe"},
     "Intel: install intel-opencl-icd, and join the group 'render'. With the kernel driver xe, use its latest "
     "release."},
};

static bool has_file(const char *root, const char *file)
{
    return file && access(pool_format("%s%s", root, file), F_OK) == 0;
}

void print_driver_hints(FILE *out, const char *root, bool always)
{
    bool present[COUNT_OF(vendors)], any = false;
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        any |= present[i] = has_file(root, vendors[i].device_files[0]) || has_file(root, vendors[i].device_files[1]);
    if (any || always)
        fputs(any ? "This machine has a GPU that OpenCL does not list.\n" : "For a GPU:\n", out);
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (any ? present[i] : always)
            fprintf(out, "  %s\n", vendors[i].hint);
}
