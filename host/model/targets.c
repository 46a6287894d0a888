#include "model/targets.h"

#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "model/aliases.h"

// A target and its per-kernel configuration options.
typedef struct {
    slm_target target;
    size_t min_wave_lanes, max_wave_lanes; // the range of wave sizes; 0 if the wave size is fixed
    const uint8_t *carveouts_kib;          // the L1 cache sizes that can be configured as SLM, up to slm_bytes
    size_t named_barriers;                 // barriers per compute unit; 0 if barriers do not limit occupancy
} target_row;

enum { MAX_NAMED_BARRIERS = 16 };

// docs/gpu-costs.md cites the source of each hardware parameter in this file.
#define CDNA3_PHASES "01231032"
#define CDNA4_PHASES "01101001"

static const uint8_t volta_carveouts[] = {8, 16, 32, 64, 96}, turing_carveouts[] = {32, 64},
                     ampere_carveouts[] = {8, 16, 32, 64, 100, 132, 164, 196, 228};
static const uint8_t xe_sizes[] = {1, 2, 4, 8, 16, 32, 64}, xe2_sizes[] = {1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128};

// clang-format off
// Limits that are common to a GPU family. The RDNA values are for a wave size of 32.
#define AMD    .vendor = SLM_AMD, .unit_simds = 4, .max_group_size = 1024
#define GCN    AMD, .max_waves = 10, .max_groups = 16, .registers = 256, .register_granule = 4, \
               .max_registers = 256, .slm_bytes = KIB(64), .slm_granule = 512, .max_slm_bytes = KIB(64)
#define CDNA   AMD, .max_waves = 8, .max_groups = 16, .registers = 512, .register_granule = 8, .max_registers = 512
#define CDNA2  CDNA, .slm_bytes = KIB(64), .slm_granule = 512, .max_slm_bytes = KIB(64)
#define CDNA4  CDNA, .slm_bytes = KIB(160), .slm_granule = 1280, .max_slm_bytes = KIB(160)
#define RDNA   AMD, .max_groups = 32, .max_registers = 256, .slm_bytes = KIB(128), .max_slm_bytes = KIB(64)
#define RDNA1  RDNA, .max_waves = 20, .registers = 1024, .register_granule = 8, .slm_granule = 512
// From gfx10.3 on, a kernel descriptor still encodes LDS in units of 512 bytes, but the hardware uses 1,024 bytes.
#define RDNA2  RDNA, .max_waves = 16, .registers = 1024, .register_granule = 16, .slm_granule = KIB(1)
#define RDNA3  RDNA, .max_waves = 16, .registers = 1536, .register_granule = 24, .slm_granule = KIB(1)

#define NVIDIA .vendor = SLM_NVIDIA, .unit_simds = 4, .max_group_size = 1024, .registers = 512, \
               .register_granule = 8, .max_registers = 255
// Resource limits for the named generation and later generations. `kib` is the SLM size of a compute unit in KiB.
#define VOLTA(kib)  NVIDIA, .slm_bytes = KIB(kib), .slm_granule = 256, .max_slm_bytes = KIB(kib)
#define AMPERE(kib) NVIDIA, .slm_bytes = KIB(kib), .slm_granule = 128, .max_slm_bytes = KIB((kib) - 1), \
                    .reserved_slm_bytes = KIB(1)

#define INTEL     .vendor = SLM_INTEL, .slm_granule = KIB(1)
#define XE        INTEL, .unit_simds = 16, .register_granule = 128, .max_slm_bytes = KIB(64), .slm_sizes_kib = xe_sizes
#define XE_LP     XE, .max_waves = 7, .max_groups = 64, .max_group_size = 512, .registers = 896, \
                  .max_registers = 128, .slm_bytes = KIB(64)
#define XE_HPG    XE, .max_waves = 8, .max_groups = 128, .max_group_size = 1024, .registers = 1024, \
                  .max_registers = 256, .slm_bytes = KIB(128)
// An XE_WIDE Xe-core has 8 vector engines, each twice as wide as an XE vector engine.
#define XE_WIDE   INTEL, .unit_simds = 8, .max_groups = 64, .max_group_size = 1024, .registers = 1024, \
                  .max_registers = 256, .slm_bytes = KIB(128), .max_slm_bytes = KIB(128), .slm_sizes_kib = xe2_sizes
#define XE_HPC    XE_WIDE, .max_waves = 8, .register_granule = 128
#define XE3       XE_WIDE, .max_waves = 10, .register_granule = 32, .assumed = true

#define DEFAULT_BANKS  .wave_lanes = 32, .banks = 32, .bank_bytes = 4
#define RDNA_BANKS   DEFAULT_BANKS, .wide_read_phases = CDNA3_PHASES
#define GCN_BANKS    .wave_lanes = 64, .banks = 32, .bank_bytes = 4, .wide_read_phases = CDNA3_PHASES
#define CDNA4_BANKS  .wave_lanes = 64, .banks = 64, .bank_bytes = 4, .wide_read_phases = CDNA4_PHASES
#define NVIDIA_BANKS DEFAULT_BANKS, .pairs_reads = true
#define XE_BANKS     .wave_lanes = 16, .banks = 16, .bank_bytes = 4
#define PVC_BANKS    .wave_lanes = 32, .banks = 64, .bank_bytes = 8

#define WAVES(min, max) .min_wave_lanes = (min), .max_wave_lanes = (max)
#define SM(sm_name, family, wave_count, group_count, is_confirmed) \
    .target = {.name = (sm_name), family, .max_waves = (wave_count), .max_groups = (group_count), \
               .banks = {NVIDIA_BANKS, .confirmed = (is_confirmed)}}

static const target_row rows[] = {
    {.target = {.name = "gfx900", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx902", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx904", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx906", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx908", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx909", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx90c", GCN, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx90a", CDNA2, .banks = {GCN_BANKS}}},
    {.target = {.name = "gfx942", CDNA2, .banks = {GCN_BANKS, .confirmed = true}}},
    {.target = {.name = "gfx950", CDNA4, .banks = {CDNA4_BANKS, .confirmed = true}}},
    {.target = {.name = "gfx1010", RDNA1, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1011", RDNA1, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1012", RDNA1, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1013", RDNA1, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1030", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1031", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1032", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1033", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1034", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1035", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1036", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1102", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1103", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1150", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1152", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1153", RDNA2, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1100", RDNA3, .banks = {RDNA_BANKS, .confirmed = true}}, WAVES(32, 64)},
    {.target = {.name = "gfx1101", RDNA3, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1151", RDNA3, .banks = {RDNA_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1200", RDNA3, .banks = {DEFAULT_BANKS}}, WAVES(32, 64)},
    {.target = {.name = "gfx1201", RDNA3, .banks = {DEFAULT_BANKS, .confirmed = true}}, WAVES(32, 64)},
    {SM("sm_70",  VOLTA(96),   16, 32, true),  .carveouts_kib = volta_carveouts},
    {SM("sm_72",  VOLTA(96),   16, 32, true),  .carveouts_kib = volta_carveouts},
    {SM("sm_75",  VOLTA(64),    8, 16, true),  .carveouts_kib = turing_carveouts},
    {SM("sm_80",  AMPERE(164), 16, 32, true),  .carveouts_kib = ampere_carveouts},
    {SM("sm_86",  AMPERE(100), 12, 16, true),  .carveouts_kib = ampere_carveouts},
    {SM("sm_87",  AMPERE(164), 12, 16, true),  .carveouts_kib = ampere_carveouts},
    {SM("sm_88",  AMPERE(100), 12, 16, false), .carveouts_kib = ampere_carveouts},
    {SM("sm_89",  AMPERE(100), 12, 24, true),  .carveouts_kib = ampere_carveouts},
    {SM("sm_90",  AMPERE(228), 16, 32, true),  .carveouts_kib = ampere_carveouts, .named_barriers = 64},
    {SM("sm_100", AMPERE(228), 16, 32, true),  .carveouts_kib = ampere_carveouts, .named_barriers = 64},
    {SM("sm_103", AMPERE(228), 16, 32, true),  .carveouts_kib = ampere_carveouts, .named_barriers = 32},
    {SM("sm_107", AMPERE(228),  8, 16, false), .carveouts_kib = ampere_carveouts, .named_barriers = 16},
    {SM("sm_110", AMPERE(228), 12, 24, true),  .carveouts_kib = ampere_carveouts, .named_barriers = 24},
    {SM("sm_120", AMPERE(100), 12, 24, true),  .carveouts_kib = ampere_carveouts, .named_barriers = 24},
    {SM("sm_121", AMPERE(100), 12, 24, true),  .carveouts_kib = ampere_carveouts, .named_barriers = 24},
    {.target = {.name = "tgl", XE_LP, .banks = {XE_BANKS}}, WAVES(8, 32)},
    {.target = {.name = "dg2", XE_HPG, .banks = {XE_BANKS}}, WAVES(8, 32)},
    {.target = {.name = "mtl", XE_HPG, .banks = {XE_BANKS}}, WAVES(8, 32)},
    {.target = {.name = "pvc", XE_HPC, .banks = {PVC_BANKS}}, WAVES(16, 32)},
    {.target = {.name = "lnl", XE_HPC, .banks = {XE_BANKS}}, WAVES(16, 32)},
    {.target = {.name = "bmg", XE_HPC, .banks = {XE_BANKS}}, WAVES(16, 32)},
    {.target = {.name = "ptl", XE3, .banks = {XE_BANKS}}, WAVES(16, 32)},
};

static const slm_target conservative_target = {
    .name = "an unknown GPU", AMD, .banks = {DEFAULT_BANKS}, .max_waves = 8, .max_groups = 16, .registers = 512,
    .register_granule = 8, .max_registers = 256, .slm_bytes = KIB(64), .slm_granule = 512, .max_slm_bytes = KIB(64),
};
// clang-format on

const char *slm_target_name(size_t index)
{
    return index < COUNT_OF(rows) ? rows[index].target.name : nullptr;
}

static const target_row *find_target_row(const char *name)
{
    for (const target_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (slm_matches_target_name(name, row->target.name))
            return row;
    return nullptr;
}

const char *slm_resolve_target_alias(const char *name)
{
    const target_row *const row = find_target_row(name);
    return row ? row->target.name : nullptr;
}

slm_target slm_find_target_or_default(const char *name)
{
    const target_row *const row = find_target_row(name);
    return row ? row->target : conservative_target;
}

size_t slm_round_up_to_listed_size(size_t bytes, const uint8_t *sizes_kib)
{
    while (KIB(*sizes_kib) < bytes)
        sizes_kib++;
    return KIB(*sizes_kib);
}

static slm_status set_wave_size(const target_row *row, size_t lanes, slm_target *target)
{
    const size_t min_lanes = row->min_wave_lanes, max_lanes = row->max_wave_lanes;
    if (lanes == 0 || lanes == target->banks.wave_lanes)
        return SLM_OK;
    if (min_lanes == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "%s has waves of %zu work-items, not %zu", target->name,
                        target->banks.wave_lanes, lanes);
    if (lanes < min_lanes || lanes > max_lanes || size_get_lowest_bit(lanes) != lanes)
        return slm_fail(SLM_ERR_ARGUMENT, "%s has waves of %zu%s or %zu work-items, not %zu", target->name, min_lanes,
                        max_lanes > 2 * min_lanes ? ", 16" : "", max_lanes, lanes);
    if (target->vendor == SLM_AMD) {
        target->registers /= 2;
        target->register_granule /= 2;
    }
    target->banks.wave_lanes = lanes;
    target->banks.confirmed = false;
    return SLM_OK;
}

static slm_status set_register_block(size_t block, slm_target *target)
{
    if (block == 0)
        return SLM_OK;
    if (strncmp(target->name, "gfx12", 5) != 0 || target->banks.wave_lanes != 32 || (block != 16 && block != 32))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "%s has no register blocks of %zu; gfx12 has 16 and 32, with waves of 32 work-items",
                        target->name, block);
    target->register_granule = block;
    target->max_registers = 8 * block;
    return SLM_OK;
}

static slm_status set_carveout(const target_row *row, size_t percent, slm_target *target)
{
    if (percent == 0)
        return SLM_OK;
    if (!row->carveouts_kib)
        return slm_fail(SLM_ERR_ARGUMENT, "%s has no carve-out setting; only NVIDIA targets have one", target->name);
    if (percent > 100)
        return slm_fail(SLM_ERR_ARGUMENT, "the carve-out is %zu%%; the maximum is 100%%", percent);
    target->slm_bytes = slm_round_up_to_listed_size(target->slm_bytes * percent / 100, row->carveouts_kib);
    return SLM_OK;
}

static slm_status set_named_barriers(const target_row *row, size_t barriers, slm_target *target)
{
    if (barriers == 0)
        return SLM_OK;
    if (target->vendor != SLM_NVIDIA)
        return slm_fail(SLM_ERR_ARGUMENT, "there is no model of named barriers on %s, only on NVIDIA's targets",
                        target->name);
    if (barriers > MAX_NAMED_BARRIERS)
        return slm_fail(SLM_ERR_LIMIT, "a work-group has %zu named barriers; %s allows %d", barriers, target->name,
                        MAX_NAMED_BARRIERS);
    if (row->named_barriers)
        target->max_groups = size_min(target->max_groups, row->named_barriers / barriers);
    return SLM_OK;
}

slm_status slm_target_find(const slm_target_params *params, slm_target *out)
{
    SLM_REQUIRE(params);
    SLM_REQUIRE(params->name);
    SLM_REQUIRE(out);
    const target_row *const row = find_target_row(params->name);
    if (!row) {
        slm_set_error("unknown target '%s'; besides products such as H100, the targets are", params->name);
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            slm_set_error("%s%s %s", slm_last_error(), i ? "," : "", slm_target_name(i));
        return SLM_ERR_ARGUMENT;
    }
    slm_target target = row->target;
    SLM_TRY(set_wave_size(row, params->wave_lanes, &target));
    SLM_TRY(set_register_block(params->register_block, &target));
    SLM_TRY(set_carveout(row, params->carveout_percent, &target));
    SLM_TRY(set_named_barriers(row, params->named_barriers, &target));
    *out = target;
    return SLM_OK;
}
