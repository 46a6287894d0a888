// Analytical GPU models of bank conflicts and occupancy. They require no device.
#ifndef SLM_HOST_MODELS_H
#define SLM_HOST_MODELS_H

#include "../layout.h"
#include "status.h"

SLM_BEGIN_API

// Word w of SLM is in bank w % banks. A wave's access is served in phases, each with as many work-items as fit across
// the banks. In this header, "lane" has the vendors' meaning: one work-item of a wave.
typedef struct {
    size_t wave_lanes, banks, bank_bytes; // powers of two; at most 64, 256 and 16 respectively
    // Optional: the phases of reads wider than 8 bytes. Digit i is the phase of work-items 4i to 4i + 3, modulo 32.
    const char *wide_read_phases;
    bool confirmed; // whether published measurements confirm this bank geometry
    // A read wider than a bank needs half as many phases if every work-item i of the wave has the same offset as
    // work-item i ^ 1, or every work-item i the same offset as work-item i ^ 2. An idle work-item matches any offset.
    bool pairs_reads;
} slm_banks;

typedef enum { SLM_AMD, SLM_NVIDIA, SLM_INTEL } slm_vendor;

// A GPU's resource limits. A compute unit is several SIMDs and their SLM: NVIDIA's SM, AMD's CU or WGP, or Intel's
// Xe-core. Intel calls a SIMD a vector engine and a wave a thread, and counts registers per wave.
typedef struct {
    const char *name;
    slm_vendor vendor;
    slm_banks banks;
    size_t max_waves;             // the maximum number of waves per SIMD
    size_t max_groups;            // the maximum number of work-groups per compute unit
    size_t registers;             // the number of registers per SIMD and lane
    size_t register_granule;      // the register allocation granularity
    size_t max_registers;         // the maximum number of registers per work-item
    size_t slm_bytes;             // the SLM size of a compute unit
    size_t slm_granule;           // the SLM allocation granularity, in bytes
    size_t max_slm_bytes;         // the maximum SLM size of a work-group
    size_t reserved_slm_bytes;    // the SLM that the driver adds to each work-group's allocation
    const uint8_t *slm_sizes_kib; // optional: the only valid allocation sizes, up to max_slm_bytes
    size_t unit_simds;
    size_t max_group_size;
    bool assumed; // some limits are unpublished, and are copied from the previous generation
} slm_target;

typedef struct {
    const char *name;        // a compiler target such as "gfx942", "sm_90" or "dg2", or a product such as "H100"
    size_t wave_lanes;       // optional: the wave size, which is configurable on RDNA and Intel GPUs
    size_t register_block;   // optional: 16 or 32, for gfx12's dynamic registers
    size_t carveout_percent; // optional, for NVIDIA: the preferred percentage of a compute unit's SLM, 1 to 100
    size_t named_barriers;   // optional, for NVIDIA: named barriers per work-group, 1 to 16
} slm_target_params;

slm_status slm_target_find(const slm_target_params *params, slm_target *out);
const char *slm_target_name(size_t index); // enumerates the known targets; NULL if `index` is past the last

#define SLM_IDLE_LANE UINT32_MAX

// One memory instruction executed by `count` work-items, which may span several waves.
typedef struct {
    const uint32_t *offsets; // a byte offset per work-item, or SLM_IDLE_LANE
    size_t count;
    size_t access_bytes; // the size of each work-item's access, 1 to 16
    bool writes;
} slm_bank_access;

// A phase's degree is the maximum number of distinct words in one bank. The mean degree is 1 + conflicts / phases.
typedef struct {
    size_t phases;    // the number of phases with an active work-item
    size_t conflicts; // the sum of degree - 1 over all phases, which is the number of extra cycles
    size_t degree;    // the maximum degree of any phase
} slm_conflicts;

// Counts the conflicts of `access` after mapping its offsets through `layout`, which may be SLM_PLAIN.
slm_status slm_bank_conflicts(const slm_banks *banks, const slm_bank_access *access, uint64_t layout,
                              slm_conflicts *out);

typedef struct {
    const slm_bank_access *accesses; // every access to the tile, reads and writes
    size_t access_count;
    size_t row_bytes; // optional: multiples of row_bytes are candidate periods, as are powers of two
    bool swizzle;     // searches swizzles instead of paddings
} slm_remedy_params;

// Finds the layout with the fewest conflicts, breaking ties by cost; SLM_PLAIN if no layout reduces them. `remaining`
// receives that layout's conflicts, and may be NULL.
slm_status slm_bank_remedy(const slm_banks *banks, const slm_remedy_params *params, uint64_t *layout,
                           slm_conflicts *remaining);

typedef struct {
    size_t group_size;
    size_t registers; // the number of vector registers per work-item
    size_t slm_bytes;
} slm_resources;

typedef struct {
    size_t waves_per_simd, groups_per_unit;
    const char *limit; // the limiting resource: "waves" (the hardware maximum), "group slots", "SLM" or "registers"
} slm_occupancy;

// Returns SLM_ERR_LIMIT if a work-group with `resources` cannot be launched on `target`.
slm_status slm_occupancy_of(const slm_target *target, const slm_resources *resources, slm_occupancy *out);

// The register counts and SLM sizes that result in one occupancy. An empty range has least_* greater than most_*.
typedef struct {
    size_t least_registers, most_registers; // the range of register counts, for a kernel without SLM
    size_t least_slm_bytes, most_slm_bytes; // the range of SLM sizes, at minimal register usage
} slm_occupancy_range;

slm_status slm_occupancy_range_of(const slm_target *target, size_t group_size, size_t waves_per_simd,
                                  slm_occupancy_range *out);

#define SLM_MAX_PROFILE_LINES 256

typedef struct {
    char file[244];
    size_t line;
    const char *operation;
    size_t access_bytes; // the size of the widest access
    slm_conflicts conflicts;
} slm_profile_line;

// The bank conflicts predicted for a target from the first work-groups of each launch. Zero-initialize before use.
typedef struct {
    size_t line_count;
    slm_profile_line lines[SLM_MAX_PROFILE_LINES];
    slm_conflicts total;
    size_t slm_bytes; // the end offset of the highest SLM byte used
    size_t groups;    // the number of traced work-groups
    bool incomplete;  // the accesses or source lines exceeded the profile's capacity
} slm_profile;

SLM_END_API

#endif
