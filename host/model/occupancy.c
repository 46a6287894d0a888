// The occupancy model: the number of waves and work-groups that can be resident on a GPU compute unit.
#include "base/error.h"
#include "base/sizes.h"
#include "model/targets.h"

static size_t compute_slm_group_limit(const slm_target *target, size_t slm_bytes)
{
    const size_t requested_bytes = size_round_up(slm_bytes + target->reserved_slm_bytes, target->slm_granule);
    if (requested_bytes == 0)
        return SIZE_MAX;
    const size_t allocated_bytes =
        target->slm_sizes_kib ? slm_round_up_to_listed_size(requested_bytes, target->slm_sizes_kib) : requested_bytes;
    // A carve-out that is too small for one work-group is enlarged to fit exactly one work-group.
    return size_max(target->slm_bytes / allocated_bytes, 1);
}

static slm_occupancy compute_occupancy(const slm_target *target, const slm_resources *resources)
{
    const size_t waves = size_ceil_div(resources->group_size, target->banks.wave_lanes);
    const size_t register_waves =
        size_min(target->registers / size_round_up(size_max(resources->registers, 1), target->register_granule),
                 target->max_waves);
    // On AMD, a work-group of one wave needs no barrier, so it occupies no work-group slot.
    const bool is_amd = target->vendor == SLM_AMD;
    const size_t by_waves = target->unit_simds * target->max_waves / waves,
                 by_slots = is_amd && waves == 1 ? SIZE_MAX : target->max_groups,
                 by_slm = compute_slm_group_limit(target, resources->slm_bytes),
                 by_others = size_min(size_min(by_waves, by_slots), by_slm),
                 groups = size_min(by_others, target->unit_simds * register_waves / waves);
    // AMD's compiler reports the wave count that the registers allow, without rounding down to complete work-groups.
    return (slm_occupancy){
        .waves_per_simd =
            size_min(size_ceil_div((is_amd ? by_others : groups) * waves, target->unit_simds), register_waves),
        .groups_per_unit = groups,
        .limit = groups == by_waves   ? "waves"
                 : groups == by_slots ? "group slots"
                 : groups == by_slm   ? "SLM"
                                      : "registers",
    };
}

static slm_status validate_resources(const slm_target *target, const slm_resources *resources)
{
    if (!target->unit_simds || !target->max_waves || !target->banks.wave_lanes || !target->register_granule ||
        !target->slm_granule)
        return slm_fail(SLM_ERR_ARGUMENT, "there is no model of the occupancy of %s, only of its banks", target->name);
    if (resources->group_size == 0 || resources->group_size > target->max_group_size)
        return slm_fail(resources->group_size ? SLM_ERR_LIMIT : SLM_ERR_ARGUMENT,
                        "group_size is %zu work-items; %s allows 1 to %zu", resources->group_size, target->name,
                        target->max_group_size);
    if (resources->registers > target->max_registers)
        return slm_fail(SLM_ERR_LIMIT, "a %s has %zu registers; %s allows %zu",
                        target->vendor == SLM_INTEL ? "wave" : "work-item", resources->registers, target->name,
                        target->max_registers);
    if (resources->slm_bytes > target->max_slm_bytes)
        return slm_fail(SLM_ERR_LIMIT, "a work-group has %zu bytes of SLM; %s allows %zu", resources->slm_bytes,
                        target->name, target->max_slm_bytes);
    return SLM_OK;
}

slm_status slm_occupancy_of(const slm_target *target, const slm_resources *resources, slm_occupancy *out)
{
    SLM_REQUIRE(target);
    SLM_REQUIRE(resources);
    SLM_REQUIRE(out);
    SLM_TRY(validate_resources(target, resources));
    slm_resources reduced = *resources;
    while (reduced.registers > 0 && compute_occupancy(target, &reduced).groups_per_unit == 0)
        reduced.registers--;
    if (reduced.registers < resources->registers)
        return slm_fail(SLM_ERR_LIMIT,
                        "a work-group of %zu work-items has %zu registers each; %s allows %zu at that size",
                        resources->group_size, resources->registers, target->name, reduced.registers);
    *out = compute_occupancy(target, resources);
    return SLM_OK;
}

typedef enum { RESOURCE_REGISTERS, RESOURCE_SLM } resource_kind;

// Returns the minimum usage of resource `kind` with fewer than `waves` resident waves, or the resource's limit + 1.
static size_t find_threshold(const slm_target *target, size_t group_size, resource_kind kind, size_t waves)
{
    slm_resources resources = {.group_size = group_size};
    size_t *const amount = kind == RESOURCE_SLM ? &resources.slm_bytes : &resources.registers;
    size_t end = 1 + (kind == RESOURCE_SLM ? target->max_slm_bytes : target->max_registers);
    for (size_t begin = kind == RESOURCE_SLM ? 0 : 1; begin < end;) {
        *amount = begin + (end - begin) / 2;
        const slm_occupancy occupancy = compute_occupancy(target, &resources);
        if (occupancy.groups_per_unit == 0 || occupancy.waves_per_simd < waves)
            end = *amount;
        else
            begin = *amount + 1;
    }
    return end;
}

slm_status slm_occupancy_range_of(const slm_target *target, size_t group_size, size_t waves_per_simd,
                                  slm_occupancy_range *out)
{
    SLM_REQUIRE(target);
    SLM_REQUIRE(out);
    SLM_TRY(validate_resources(target, &(slm_resources){.group_size = group_size}));
    if (waves_per_simd == 0 || waves_per_simd > target->max_waves)
        return slm_fail(SLM_ERR_LIMIT, "a SIMD of %s holds 1 to %zu waves, not %zu", target->name, target->max_waves,
                        waves_per_simd);
    out->least_registers = find_threshold(target, group_size, RESOURCE_REGISTERS, waves_per_simd + 1);
    out->most_registers = find_threshold(target, group_size, RESOURCE_REGISTERS, waves_per_simd) - 1;
    const size_t slm_end = find_threshold(target, group_size, RESOURCE_SLM, waves_per_simd);
    out->least_slm_bytes = slm_end ? find_threshold(target, group_size, RESOURCE_SLM, waves_per_simd + 1) : 1;
    out->most_slm_bytes = slm_end ? slm_end - 1 : 0;
    return SLM_OK;
}
