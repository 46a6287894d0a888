#include "cli/banks/banks_report.h"

#include <stdio.h>

#include "base/error.h"
#include "base/sizes.h"
#include "cli/cli.h"
#include "model/banks.h"

enum { BANKS_PER_LINE = 32 };

typedef struct {
    uint64_t layout;
    slm_conflicts remaining; // bank conflicts of the queried access under `layout`
    char macro[64];
    double memory_overhead;
} layout_proposal;

// Fills `offsets` with the accesses of `phase` in `wave`, marks all other lanes idle, and returns the phase's
// conflicts.
static slm_conflicts isolate_phase(const slm_banks *banks, const slm_bank_access *access, size_t wave, size_t phase,
                                   uint32_t *offsets)
{
    for (size_t item = 0; item < banks->wave_lanes; item++) {
        const size_t index = wave * banks->wave_lanes + item;
        offsets[item] = index < access->count && slm_get_bank_phase(banks, access, index) == phase
                            ? access->offsets[index]
                            : SLM_IDLE_LANE;
    }
    slm_conflicts sum = {};
    slm_count_bank_conflicts(banks,
                             &(slm_bank_access){offsets, banks->wave_lanes, access->access_bytes, access->writes},
                             SLM_PLAIN, SIZE_MAX, &sum);
    return sum;
}

// Advances `*word` to the next accessed word in `bank`, and returns the first work-item that accesses that word.
// Returns the wave size if there is no further word.
static size_t find_next_bank_access(const slm_banks *banks, const uint32_t *offsets, size_t access_bytes, size_t bank,
                                    int64_t *word)
{
    size_t found = banks->wave_lanes;
    int64_t next_word = INT64_MAX;
    for (size_t item = 0; item < banks->wave_lanes; item++) {
        for (size_t byte = 0; byte < access_bytes && offsets[item] != SLM_IDLE_LANE; byte++) {
            const size_t accessed_word = (offsets[item] + byte) / banks->bank_bytes;
            if (accessed_word % banks->banks == bank && (int64_t)accessed_word > *word &&
                (int64_t)accessed_word < next_word) {
                next_word = (int64_t)accessed_word;
                found = item;
            }
        }
    }
    *word = next_word;
    return found;
}

static void draw_worst_phase(const slm_banks *banks, const slm_bank_access *access, size_t degree)
{
    uint32_t offsets[SLM_MAX_WAVE_LANES];
    size_t number = 0;
    while (isolate_phase(banks, access, number / banks->wave_lanes, number % banks->wave_lanes, offsets).degree <
           degree)
        number++;
    printf("\nWhich work-item each bank serves in phase %zu, with a row for each cycle:\n", number % banks->wave_lanes);
    for (size_t first = 0; first < banks->banks; first += BANKS_PER_LINE) {
        const size_t count = size_min(banks->banks, BANKS_PER_LINE);
        const int width = first + count > 100 ? 4 : 3;
        int64_t words[BANKS_PER_LINE];
        printf("bank");
        for (size_t i = 0; i < count; i++) {
            printf("%*zu", width, first + i);
            words[i] = -1;
        }
        for (size_t cycle = 0; cycle < degree; cycle++) {
            printf("\n%s", cycle ? "    " : "item");
            for (size_t i = 0; i < count; i++) {
                const size_t item = find_next_bank_access(banks, offsets, access->access_bytes, first + i, &words[i]);
                if (item < banks->wave_lanes)
                    printf("%*zu", width, item);
                else
                    printf("%*s", width, ".");
            }
        }
        putchar('\n');
    }
}

static slm_status propose_layout(const slm_banks *banks, const slm_remedy_params *tile, const slm_bank_access *queried,
                                 layout_proposal *proposal)
{
    SLM_TRY(slm_bank_remedy(banks, tile, &proposal->layout, nullptr));
    const unsigned period = SLM_LAYOUT_PERIOD_BYTES(proposal->layout), unit = SLM_LAYOUT_UNIT_BYTES(proposal->layout);
    proposal->memory_overhead = tile->swizzle ? 0 : (double)unit / period;
    if (tile->swizzle)
        snprintf(proposal->macro, sizeof proposal->macro, "SLM_SWIZZLED(%u, %u, %u)", period, unit,
                 SLM_LAYOUT_UNITS(proposal->layout));
    else
        snprintf(proposal->macro, sizeof proposal->macro, "SLM_PADDED(%u, %u)", period, unit);
    return slm_bank_conflicts(banks, queried, proposal->layout, &proposal->remaining);
}

static json_t *serialize_proposal(const layout_proposal *proposal)
{
    if (proposal->layout == SLM_PLAIN)
        return json_null();
    return cli_add_conflict_fields(
        json_pack("{s:s, s:f}", "layout", proposal->macro, "more_memory", proposal->memory_overhead),
        &proposal->remaining);
}

slm_status print_banks_report(const slm_target *target, slm_remedy_params tile, size_t work_item_count, bool json)
{
    static const char *const names[] = {"padding", "swizzle"};
    const slm_banks *const banks = &target->banks;
    slm_bank_access queried = tile.accesses[0];
    queried.count = work_item_count;
    slm_conflicts found;
    layout_proposal proposals[2] = {};
    SLM_TRY(slm_bank_conflicts(banks, &queried, SLM_PLAIN, &found));
    for (size_t i = 0; i < 2 && found.conflicts > 0; i++) {
        tile.swizzle = i;
        SLM_TRY(propose_layout(banks, &tile, &queried, &proposals[i]));
    }
    if (json) {
        cli_print_json(cli_add_conflict_fields(
            json_pack("{s:s, s:I, s:I, s:I, s:b, s:o, s:o}", "target", target->name, "wave_lanes",
                      (json_int_t)banks->wave_lanes, "banks", (json_int_t)banks->banks, "bank_bytes",
                      (json_int_t)banks->bank_bytes, "confirmed", banks->confirmed, names[0],
                      serialize_proposal(&proposals[0]), names[1], serialize_proposal(&proposals[1])),
            &found));
        return SLM_OK;
    }
    printf("%s: waves of %zu work-items, %zu banks of %zu bytes%s\n", target->name, banks->wave_lanes, banks->banks,
           banks->bank_bytes, banks->confirmed ? "" : " (not confirmed by measurements)");
    printf("%zu conflicts in %zu phase(s); degree %zu\n", found.conflicts, found.phases, found.degree);
    for (size_t i = 0; i < 2 && found.conflicts > 0; i++) {
        if (proposals[i].layout == SLM_PLAIN)
            printf("%s: none helps\n", names[i]);
        else
            printf("%s: %s leaves %zu conflicts, for %.1f%% more SLM\n", names[i], proposals[i].macro,
                   proposals[i].remaining.conflicts, 100 * proposals[i].memory_overhead);
    }
    draw_worst_phase(banks, &queried, found.degree);
    return SLM_OK;
}
