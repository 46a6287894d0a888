// Searches for the padded or swizzled layout with the fewest bank conflicts.
#include "base/error.h"
#include "base/sizes.h"
#include "model/banks.h"

enum { MAX_PERIOD_BYTES = 1 << 20 };

// The search state: the accesses to evaluate, and the best layout found so far.
typedef struct {
    const slm_banks *banks;
    const slm_bank_access *accesses;
    size_t access_count;
    uint64_t layout;
    slm_conflicts conflicts;
} layout_search;

// Returns the tie-breaker for layouts with equal conflicts. The cost of a padding is its fraction of extra memory. The
// cost of a swizzle is its unit count divided by its unit size.
static double compute_layout_cost(uint64_t layout)
{
    return SLM_LAYOUT_UNITS(layout) ? (double)SLM_LAYOUT_UNITS(layout) / SLM_LAYOUT_UNIT_BYTES(layout)
                                    : (double)SLM_LAYOUT_UNIT_BYTES(layout) / SLM_LAYOUT_PERIOD_BYTES(layout);
}

static void evaluate_layout(layout_search *search, uint64_t layout)
{
    const bool is_cheaper = compute_layout_cost(layout) < compute_layout_cost(search->layout);
    if (!is_cheaper && search->conflicts.conflicts == 0)
        return;
    const size_t max_conflicts = search->conflicts.conflicts - !is_cheaper;
    slm_conflicts sum = {};
    for (size_t i = 0; i < search->access_count; i++)
        slm_count_bank_conflicts(search->banks, &search->accesses[i], layout, max_conflicts, &sum);
    if (sum.conflicts <= max_conflicts) {
        search->layout = layout;
        search->conflicts = sum;
    }
}

static void search_paddings(layout_search *search, size_t period_bytes, size_t unit_bytes)
{
    for (size_t pad = unit_bytes; pad <= period_bytes && pad < search->banks->banks * search->banks->bank_bytes;
         pad += unit_bytes)
        evaluate_layout(search, SLM_PADDED(period_bytes, pad));
}

static void search_swizzles(layout_search *search, size_t period_bytes, size_t min_unit_bytes)
{
    const size_t max_bytes =
        size_min(size_get_lowest_bit(period_bytes), search->banks->banks * search->banks->bank_bytes);
    for (size_t unit = min_unit_bytes; unit < max_bytes; unit *= 2)
        for (size_t units = 2; unit * units <= max_bytes; units *= 2)
            evaluate_layout(search, SLM_SWIZZLED(period_bytes, unit, units));
}

static bool has_straddling_access(const slm_remedy_params *params, size_t segment_bytes)
{
    for (const slm_bank_access *access = params->accesses; access < params->accesses + params->access_count; access++)
        for (size_t item = 0; item < access->count; item++)
            if (access->offsets[item] != SLM_IDLE_LANE &&
                access->offsets[item] % segment_bytes + access->access_bytes > segment_bytes)
                return true;
    return false;
}

slm_status slm_bank_remedy(const slm_banks *banks, const slm_remedy_params *params, uint64_t *layout,
                           slm_conflicts *remaining)
{
    SLM_REQUIRE(banks);
    SLM_REQUIRE(params);
    SLM_REQUIRE(layout);
    size_t unit = banks->bank_bytes;
    for (size_t i = 0; i < params->access_count; i++) {
        SLM_TRY(slm_bank_conflicts(banks, params->accesses ? &params->accesses[i] : nullptr, SLM_PLAIN,
                                   &(slm_conflicts){}));
        unit = size_max(unit, size_round_up_pow2(params->accesses[i].access_bytes));
    }
    layout_search search = {banks, params->accesses, params->access_count, SLM_PLAIN, {.conflicts = SIZE_MAX}};
    evaluate_layout(&search, SLM_PLAIN);
    const size_t base_periods[] = {params->row_bytes, unit};
    for (size_t i = 0; i < COUNT_OF(base_periods); i++) {
        for (size_t period = base_periods[i]; period > 0 && period <= MAX_PERIOD_BYTES; period *= 2) {
            if (has_straddling_access(params, params->swizzle ? unit : period))
                continue;
            if (params->swizzle)
                search_swizzles(&search, period, unit);
            else
                search_paddings(&search, period, unit);
        }
    }
    *layout = search.layout;
    if (remaining)
        *remaining = search.conflicts;
    return SLM_OK;
}
