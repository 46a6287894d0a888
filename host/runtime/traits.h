// Device capabilities and driver bug workarounds. Only this module identifies drivers; other code tests named traits.
#pragma once

#include <slm/slm.h>

// Driver bugs that need workarounds. docs/drivers.md describes the symptoms of each bug.
typedef struct {
    bool limits_loop_iterations;    // llvmpipe exits a kernel's loops after 65,535 iterations in total
    bool compiles_through_spir;     // Intel's CPU runtime compiles through SPIR
    bool copies_read_only_memory;   // Intel's CPU runtime copies a read-only buffer's unaligned host memory
    bool underreports_group_limit;  // NVIDIA may report a work-group limit of 256, and llvmpipe 32, in error
    bool requires_kernel_parameter; // NVIDIA cannot assemble the argument info of a kernel without parameters
    bool reports_benign_access;     // Oclgrind reports benign data races, and reads of uninitialized memory
    bool stacks_worker_threads;     // PoCL's worker threads are often woken on one CPU; see driver_threads.h
} slm_quirks;

typedef struct {
    // Work-items execute in parallel as waves, as on a GPU. If false, a core executes a work-group's work-items
    // sequentially, so plans use one work-item per work-group, with long loops and wide vectors.
    bool runs_waves;
    bool runs_host_code;  // kernels are native code in this process, and access host memory
    bool supports_fibers; // checked mode can switch stacks inside a kernel
    // A work-item may use hundreds of KiB of private memory. A GPU would reserve that size per resident work-item.
    bool has_large_stacks;
    bool has_line_registers;       // a vector register holds a cache line, as with AVX-512
    bool has_shuffle_instructions; // the device header can shuffle without an OpenCL extension
    bool has_direct_loads;         // the device has 16-byte loads from global memory directly into SLM
    size_t compute_units;
    size_t max_group_size;               // the maximum work-group size along one dimension
    size_t slm_bytes;                    // the SLM size that a plan may use
    size_t non_temporal_threshold_bytes; // the output size above which stores bypass the cache
    unsigned nvidia_sm;                  // the compute capability, as 90 for sm_90; 0 for other vendors
    slm_target target;                   // the GPU that tiles are planned for
    const char *const *clang_target;     // NULL-terminated Clang options that best match the driver's compiler
    const char *checked_options;         // build options for checked mode, each preceded by a space
    slm_quirks quirks;
} slm_traits;

// Returns the traits of `device`. Makes no OpenCL calls, so tests can pass a synthetic `device`.
slm_traits slm_get_device_traits(const slm_device_info *device);

// Chip identifiers from vendor extensions. A member is 0 if the device lacks the extension.
typedef struct {
    unsigned nvidia_sm, intel_pci_id;
} slm_chip_ids;

// Sets device->target of a GPU from `ids`, or else from device->name.
void slm_detect_target(slm_device_info *device, slm_chip_ids ids);
