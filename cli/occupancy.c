// Implements `slm occupancy`, which computes a kernel's occupancy on a target GPU.
#include <stdio.h>

#include "base/error.h"
#include "base/sizes.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "results/pool.h"

enum {
    OPTION_GROUP_SIZE = OPTION_FIRST_PRIVATE,
    OPTION_REGISTERS,
    OPTION_SLM_BYTES,
    OPTION_REGISTER_BLOCK,
    OPTION_CARVEOUT,
    OPTION_BARRIERS
};

typedef struct {
    slm_target_params target;
    slm_resources resources;
    bool has_resources, json;
} request_t;

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request_t *const request = state->input;
    request->has_resources |= key == OPTION_REGISTERS || key == OPTION_SLM_BYTES;
    switch (key) {
    case OPTION_TARGET:
        request->target.name = text;
        break;
    case OPTION_WAVE:
        request->target.wave_lanes = option_parse_number(state, "wave", text, 1, SIZE_MAX);
        break;
    case OPTION_REGISTER_BLOCK:
        request->target.register_block = option_parse_number(state, "register-block", text, 1, SIZE_MAX);
        break;
    case OPTION_CARVEOUT:
        // In CUDA, a carveout of 0% is equivalent to 1%. libslm reserves a carveout_percent of 0 for "no preference".
        request->target.carveout_percent = size_max(option_parse_number(state, "carveout", text, 0, 100), 1);
        break;
    case OPTION_BARRIERS:
        request->target.named_barriers = option_parse_number(state, "barriers", text, 0, SIZE_MAX);
        break;
    case OPTION_GROUP_SIZE:
        request->resources.group_size = option_parse_number(state, "group-size", text, 1, SIZE_MAX);
        break;
    case OPTION_REGISTERS:
        request->resources.registers = option_parse_number(state, "registers", text, 0, SIZE_MAX);
        break;
    case OPTION_SLM_BYTES:
        request->resources.slm_bytes = option_parse_bytes_or_zero(state, "--slm-bytes", text);
        break;
    case OPTION_JSON:
        request->json = true;
        break;
    case ARGP_KEY_END:
        option_require(state, request->target.name, "--target is required");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const char *get_assumption_note(const slm_target *target)
{
    return target->assumed ? " (some of its limits are assumed)" : "";
}

static slm_status print_occupancy(const request_t *request, const slm_target *target)
{
    slm_occupancy occupancy;
    SLM_TRY(slm_occupancy_of(target, &request->resources, &occupancy));
    if (request->json)
        cli_print_json(
            json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:s, s:b}", "target", target->name, "wave_lanes",
                      (json_int_t)target->banks.wave_lanes, "group_size", (json_int_t)request->resources.group_size,
                      "waves_per_simd", (json_int_t)occupancy.waves_per_simd, "max_waves_per_simd",
                      (json_int_t)target->max_waves, "groups_per_unit", (json_int_t)occupancy.groups_per_unit, "limit",
                      occupancy.limit, "assumed", target->assumed));
    else
        printf("%s%s: %zu of %zu waves a SIMD, and %zu group(s) of %zu a unit; limited by %s\n", target->name,
               get_assumption_note(target), occupancy.waves_per_simd, target->max_waves, occupancy.groups_per_unit,
               request->resources.group_size, occupancy.limit);
    return SLM_OK;
}

static json_t *serialize_range(size_t min, size_t max)
{
    return min <= max ? json_pack("[I, I]", (json_int_t)min, (json_int_t)max) : json_null();
}

static const char *format_range(size_t min, size_t max)
{
    return min <= max ? pool_format("%zu to %zu", min, max) : "-";
}

static slm_status print_ranges(const request_t *request, const slm_target *target)
{
    const size_t group_size = request->resources.group_size;
    slm_occupancy_range range;
    SLM_TRY(slm_occupancy_range_of(target, group_size, 1, &range));
    json_t *const rows = request->json ? json_array() : nullptr;
    if (!rows)
        printf("%s%s, in groups of %zu:\n%12s%20s%20s\n", target->name, get_assumption_note(target), group_size,
               "waves a SIMD", "registers", "bytes of SLM");
    for (size_t waves = target->max_waves; slm_occupancy_range_of(target, group_size, waves, &range) == SLM_OK;
         waves--) {
        if (rows) {
            json_array_append_new(rows,
                                  json_pack("{s:I, s:o, s:o}", "waves_per_simd", (json_int_t)waves, "registers",
                                            serialize_range(range.least_registers, range.most_registers), "slm_bytes",
                                            serialize_range(range.least_slm_bytes, range.most_slm_bytes)));
            continue;
        }
        printf("%12zu%20s%20s\n", waves, format_range(range.least_registers, range.most_registers),
               format_range(range.least_slm_bytes, range.most_slm_bytes));
    }
    if (rows)
        cli_print_json(json_pack("{s:s, s:I, s:o, s:b}", "target", target->name, "group_size", (json_int_t)group_size,
                                 "ranges", rows, "assumed", target->assumed));
    return SLM_OK;
}

exit_status execute_occupancy_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        TARGET_OPTION,
        WAVE_OPTION,
        {"register-block", OPTION_REGISTER_BLOCK, "N", 0, "With gfx12's dynamic registers: 16 or 32", 0},
        {"carveout", OPTION_CARVEOUT, "PERCENT", 0, "On NVIDIA: the kernel's preferred shared-memory carveout", 0},
        {"barriers", OPTION_BARRIERS, "N", 0, "On NVIDIA: named barriers per work-group", 0},
        {"group-size", OPTION_GROUP_SIZE, "N", 0, "Work-items per work-group (default: one wave per SIMD)", 0},
        {"registers", OPTION_REGISTERS, "N", 0, "Vector registers per work-item; on Intel, per wave", 0},
        {"slm-bytes", OPTION_SLM_BYTES, "BYTES", 0, "Bytes of SLM per work-group", 0},
        JSON_OPTION,
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .doc = "Computes a kernel's resident waves and work-groups on a GPU, and the limiting resource.\v"
               "Without --registers and --slm-bytes, it lists the range of both for each occupancy.",
    };
    request_t request = {};
    argp_parse(&parser, argc, argv, 0, nullptr, &request);
    slm_target target;
    const slm_status status = slm_target_find(&request.target, &target);
    if (status != SLM_OK)
        return cli_report_status(status);
    if (request.resources.group_size == 0)
        request.resources.group_size = target.unit_simds * target.banks.wave_lanes;
    return cli_report_status((request.has_resources ? print_occupancy : print_ranges)(&request, &target));
}
