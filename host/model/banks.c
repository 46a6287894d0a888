#include "model/banks.h"

#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

enum { OFFSET_LIMIT = 1 << 24 };

static size_t count_phase_lanes(const slm_banks *banks, const slm_bank_access *access)
{
    const size_t item_bytes = size_max(size_round_up_pow2(access->access_bytes), banks->bank_bytes);
    return size_min(size_max(banks->banks * banks->bank_bytes / item_bytes, 1), banks->wave_lanes);
}

static size_t get_unpaired_phase(const slm_banks *banks, const slm_bank_access *access, size_t lane)
{
    if (banks->wide_read_phases && access->access_bytes > 8 && !access->writes)
        return lane / 32 * (32 / count_phase_lanes(banks, access)) +
               (size_t)(banks->wide_read_phases[lane % 32 / 4] - '0');
    return lane / count_phase_lanes(banks, access);
}

static bool is_work_item_active(const slm_bank_access *access, size_t item)
{
    return item < access->count && access->offsets[item] != SLM_IDLE_LANE;
}

static bool has_equal_pair_offsets(const slm_banks *banks, const slm_bank_access *access, size_t first, size_t distance)
{
    for (size_t item = first; item < first + banks->wave_lanes; item++)
        if (is_work_item_active(access, item) && is_work_item_active(access, item ^ distance) &&
            access->offsets[item] != access->offsets[item ^ distance])
            return false;
    return true;
}

// Returns whether the wave that starts at work-item `first` merges its phases in pairs. Paired work-items that read the
// same address share a return path to the registers, which doubles the work-items per phase.
static bool has_paired_phases(const slm_banks *banks, const slm_bank_access *access, size_t first)
{
    return banks->pairs_reads && !access->writes && access->access_bytes > banks->bank_bytes &&
           (has_equal_pair_offsets(banks, access, first, 1) || has_equal_pair_offsets(banks, access, first, 2));
}

size_t slm_get_bank_phase(const slm_banks *banks, const slm_bank_access *access, size_t item)
{
    const size_t lane = item % banks->wave_lanes;
    return get_unpaired_phase(banks, access, lane) / (has_paired_phases(banks, access, item - lane) ? 2 : 1);
}

// The distinct words that one phase requests. Each bank has a linked list in `requests`, which starts at index
// last[bank], follows `previous`, and ends at index 0.
typedef struct {
    uint16_t last[SLM_MAX_BANKS], depth[SLM_MAX_BANKS];
    struct {
        uint32_t word;
        uint16_t previous;
    } requests[1 + SLM_MAX_WAVE_LANES * SLM_MAX_ACCESS_BYTES];
    uint16_t count, degree;
} phase_requests;

static void add_word_request(phase_requests *phase, size_t banks, uint32_t word)
{
    const size_t bank = word & (banks - 1);
    for (uint16_t index = phase->last[bank]; index; index = phase->requests[index].previous)
        if (phase->requests[index].word == word)
            return;
    phase->requests[++phase->count].word = word;
    phase->requests[phase->count].previous = phase->last[bank];
    phase->last[bank] = phase->count;
    if (++phase->depth[bank] > phase->degree)
        phase->degree++;
}

static size_t compute_conflict_degree(const slm_banks *banks, const slm_bank_access *access, uint64_t layout,
                                      size_t first, uint64_t lane_mask)
{
    phase_requests phase;
    memset(phase.last, 0, banks->banks * sizeof phase.last[0]);
    memset(phase.depth, 0, banks->banks * sizeof phase.depth[0]);
    phase.count = phase.degree = 0;
    const int shift = __builtin_ctzll(banks->bank_bytes);
    for (; lane_mask; lane_mask &= lane_mask - 1) {
        const size_t item = first + (size_t)__builtin_ctzll(lane_mask);
        if (!is_work_item_active(access, item))
            continue;
        const uint32_t offset = slm_layout_offset(layout, access->offsets[item]);
        for (uint64_t word = offset >> shift; word <= (offset + access->access_bytes - 1) >> shift; word++)
            add_word_request(&phase, banks->banks, (uint32_t)word);
    }
    return phase.degree;
}

void slm_conflicts_add(slm_conflicts *sum, const slm_conflicts *addend)
{
    sum->phases += addend->phases;
    sum->conflicts += addend->conflicts;
    sum->degree = size_max(sum->degree, addend->degree);
}

double slm_get_mean_conflict_degree(const slm_conflicts *conflicts)
{
    return 1 + (double)conflicts->conflicts / (double)size_max(conflicts->phases, 1);
}

void slm_count_bank_conflicts(const slm_banks *banks, const slm_bank_access *access, uint64_t layout,
                              size_t max_conflicts, slm_conflicts *sum)
{
    uint64_t phase_lane_masks[SLM_MAX_WAVE_LANES] = {};
    size_t phases = 0;
    for (size_t item = 0; item < banks->wave_lanes && sum->conflicts <= max_conflicts; item++) {
        const size_t phase = get_unpaired_phase(banks, access, item) % SLM_MAX_WAVE_LANES;
        phase_lane_masks[phase] |= (uint64_t)1 << item;
        phases = size_max(phases, phase + 1);
    }
    for (size_t first = 0; first < access->count && sum->conflicts <= max_conflicts; first += banks->wave_lanes) {
        const bool paired = has_paired_phases(banks, access, first);
        for (size_t phase = 0; phase < phases; phase += paired ? 2 : 1) {
            const uint64_t lane_mask = phase_lane_masks[phase] | (paired ? phase_lane_masks[phase + 1] : 0);
            const size_t degree = compute_conflict_degree(banks, access, layout, first, lane_mask);
            if (degree > 0)
                slm_conflicts_add(sum, &(slm_conflicts){1, degree - 1, degree});
        }
    }
}

static bool is_bounded_power_of_two(size_t n, size_t maximum)
{
    return n > 0 && n <= maximum && size_get_lowest_bit(n) == n;
}

static slm_status validate_access(const slm_banks *banks, const slm_bank_access *access)
{
    if (!is_bounded_power_of_two(banks->wave_lanes, SLM_MAX_WAVE_LANES) ||
        !is_bounded_power_of_two(banks->banks, SLM_MAX_BANKS) ||
        !is_bounded_power_of_two(banks->bank_bytes, SLM_MAX_ACCESS_BYTES))
        return slm_fail(
            SLM_ERR_ARGUMENT,
            "wave_lanes is %zu, banks is %zu and bank_bytes is %zu; these must be powers of two, up to %d, %d and %d",
            banks->wave_lanes, banks->banks, banks->bank_bytes, SLM_MAX_WAVE_LANES, SLM_MAX_BANKS,
            SLM_MAX_ACCESS_BYTES);
    if (banks->wide_read_phases && strspn(banks->wide_read_phases, "01234567") != 8)
        return slm_fail(SLM_ERR_ARGUMENT, "wide_read_phases is '%s'; it must be 8 digits below 8",
                        banks->wide_read_phases);
    if (access->access_bytes == 0 || access->access_bytes > SLM_MAX_ACCESS_BYTES)
        return slm_fail(SLM_ERR_ARGUMENT, "access_bytes is %zu; it must be 1 to %d", access->access_bytes,
                        SLM_MAX_ACCESS_BYTES);
    if (access->count > 0 && !access->offsets)
        return slm_fail(SLM_ERR_ARGUMENT, "the access has a count of %zu work-items, but offsets is NULL",
                        access->count);
    for (size_t item = 0; item < access->count; item++)
        if (access->offsets[item] >= OFFSET_LIMIT && access->offsets[item] != SLM_IDLE_LANE)
            return slm_fail(SLM_ERR_LIMIT, "work-item %zu has offset %u; the limit is %d", item, access->offsets[item],
                            OFFSET_LIMIT - 1);
    return SLM_OK;
}

slm_status slm_bank_conflicts(const slm_banks *banks, const slm_bank_access *access, uint64_t layout,
                              slm_conflicts *out)
{
    SLM_REQUIRE(banks);
    SLM_REQUIRE(access);
    SLM_REQUIRE(out);
    SLM_TRY(validate_access(banks, access));
    *out = (slm_conflicts){};
    slm_count_bank_conflicts(banks, access, layout, SIZE_MAX, out);
    return SLM_OK;
}
