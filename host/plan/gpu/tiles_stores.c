#include "plan/gpu/tiles_stores.h"

#include <math.h>

#include "base/sizes.h"
#include "model/banks.h"

enum {
    SAMPLED_WAVES = 3, // the number of waves sampled per candidate
    SAMPLED_UNITS = 2,
    // Instruction counts per wave, from the sm_90 assembly: before a store's repeat loop, and per iteration.
    SETUP_INSTRUCTIONS = 40,
    REPEAT_INSTRUCTIONS = 6,
    INSTRUCTIONS_PER_CYCLE = 4,
    CYCLES_PER_LINE = 2, // cycles per cache line that a store accesses
};

constexpr double SPLIT_PENALTY = 1.15;

static void add_axis_term(const slm_tile *tile, size_t axis, size_t index, tile_row *terms)
{
    terms->dst_offset += (job_offset)index * tile->axes[axis].dst_stride;
    terms->slm_offset += (unsigned)slm_tile_get_slm_offset(tile, axis, index);
    if (tile->axes[axis].is_tagged)
        terms->tag = (unsigned short)index;
}

// Rows follow the source's order, so that a wave's rows are adjacent in SLM.
tile_row slm_tile_get_row(const slm_tile *tile, const slm_tile_stores *stores, size_t index)
{
    const bool is_first = index < stores->first_row_count;
    index -= is_first ? 0 : stores->first_row_count;
    tile_row row = {};
    for (size_t position = 0; position < tile->rank; position++) {
        const size_t axis = tile->src_order[position];
        if (axis < tile->row_rank || tile->axes[axis].extent == 1)
            continue;
        const bool is_repeated = axis == stores->repeat_axis;
        const size_t start = is_repeated && !is_first ? stores->repeat_step : 0;
        const size_t extent = is_repeated && is_first ? stores->repeat_step : tile->axes[axis].extent - start;
        add_axis_term(tile, axis, start + index % extent, &row);
        row.repeat_index = is_repeated ? (unsigned short)(start + index % extent) : row.repeat_index;
        index /= extent;
    }
    return row;
}

tile_row slm_tile_get_column(const slm_tile *tile, size_t index)
{
    tile_row column = {};
    for (size_t axis = 0; axis < tile->row_rank; axis++) {
        if (tile->axes[axis].extent == 1)
            continue;
        add_axis_term(tile, axis, index % tile->axes[axis].extent, &column);
        index /= tile->axes[axis].extent;
    }
    return column;
}

slm_conflicts slm_tile_count_conflicts(const slm_tile *tile, const slm_tile_stores *stores, const slm_banks *banks,
                                       size_t max_waves, size_t max_units)
{
    const size_t store_bytes = stores->vector_units * tile->dst_unit_bytes;
    const size_t wave_count = size_ceil_div(stores->store_count, banks->wave_lanes);
    slm_conflicts sum = {};
    for (size_t wave = 0; wave < wave_count; wave += size_ceil_div(wave_count, max_waves)) {
        uint32_t offsets[VECTOR_BYTES][SLM_MAX_WAVE_LANES];
        const size_t unit_count = size_min(stores->vector_units, max_units);
        for (size_t lane = 0; lane < banks->wave_lanes; lane++) {
            const size_t store = wave * banks->wave_lanes + lane, segment = store / stores->segment_lanes;
            const tile_row row = slm_tile_get_row(tile, stores, segment % stores->first_row_count);
            const size_t vector =
                segment / stores->first_row_count * stores->segment_lanes + store % stores->segment_lanes;
            const size_t start = -(size_t)row.dst_offset % store_bytes + vector * store_bytes;
            const bool is_active = vector < stores->row_vectors && start + store_bytes <= tile->row_bytes;
            for (size_t unit = 0; unit < unit_count; unit++) {
                const size_t column = start / tile->dst_unit_bytes + unit * stores->vector_units / unit_count;
                offsets[unit][lane] =
                    is_active ? row.slm_offset + slm_tile_get_column(tile, column).slm_offset : SLM_IDLE_LANE;
            }
        }
        for (size_t unit = 0; unit < unit_count; unit++)
            slm_count_bank_conflicts(banks,
                                     &(slm_bank_access){offsets[unit], banks->wave_lanes, tile->src_unit_bytes, false},
                                     SLM_PLAIN, SIZE_MAX, &sum);
    }
    return sum;
}

// Returns the minimum step along `axis` that preserves a store's alignment and bounds, and has a constant SLM stride.
static size_t get_min_repeat_step(const slm_tile *tile, size_t axis, size_t store_bytes)
{
    const size_t alignment = has_halo(tile) && axis >= tile->row_rank ? SECTOR_BYTES : store_bytes;
    const size_t step = alignment / size_get_lowest_bit((size_t)tile->axes[axis].dst_stride | alignment);
    return axis == tile->padded_axis ? size_max(step, tile->padding_period) : step;
}

// Selects the axis that maximizes the repeat count while leaving one store per work-item. Within a row, only the
// slowest axis has a constant step in SLM.
static slm_tile_stores choose_repeats(const slm_tile *tile, size_t vector_units, size_t group_size)
{
    const size_t store_bytes = vector_units * tile->dst_unit_bytes;
    size_t row_count = 1, first_axis = tile->row_rank - 1;
    for (size_t axis = tile->row_rank; axis < tile->rank; axis++)
        row_count *= tile->axes[axis].extent;
    while (first_axis > 0 && tile->axes[first_axis].extent == 1)
        first_axis--;
    const size_t row_vectors = tile->row_bytes / store_bytes;
    slm_tile_stores stores = {.vector_units = vector_units,
                              .repeat_axis = first_axis,
                              .repeat_step = tile->axes[first_axis].extent,
                              .first_row_count = row_count,
                              .row_vectors = row_vectors};
    const size_t max_repeats = size_ceil_div(row_count * row_vectors, group_size);
    for (size_t axis = tile->rank; axis-- > first_axis;) {
        const size_t extent = tile->axes[axis].extent, stride = (size_t)tile->axes[axis].dst_stride;
        const bool is_in_row = axis < tile->row_rank;
        size_t step = size_ceil_div(extent, max_repeats);
        // A segment of a row is at least one cache line, so that a wave's stores stay coalesced.
        step = size_round_up(step, get_min_repeat_step(tile, axis, is_in_row ? GPU_LINE_BYTES : store_bytes));
        if (step >= extent || tile->axes[axis].is_tagged)
            continue;
        const size_t first_row_count = is_in_row ? row_count : row_count / extent * step;
        const size_t first_vectors = is_in_row ? step * stride / store_bytes : row_vectors;
        if (first_row_count * first_vectors < stores.first_row_count * stores.row_vectors)
            stores = (slm_tile_stores){.vector_units = vector_units,
                                       .repeat_axis = axis,
                                       .repeat_step = step,
                                       .first_row_count = first_row_count,
                                       .row_vectors = first_vectors};
    }
    return stores;
}

// Returns the cycle count of a tile's stores on one compute unit: load-store pipeline cycles plus issue cycles.
static double estimate_cycles(const slm_tile *tile, const slm_tile_stores *stores, const slm_banks *banks)
{
    const slm_conflicts conflicts = slm_tile_count_conflicts(tile, stores, banks, SAMPLED_WAVES, SAMPLED_UNITS);
    const double units = (double)stores->vector_units, lanes = (double)banks->wave_lanes;
    const size_t segment_bytes = stores->segment_lanes * stores->vector_units * tile->dst_unit_bytes;
    const double lines = lanes / (double)stores->segment_lanes * (double)size_ceil_div(segment_bytes, GPU_LINE_BYTES);
    const double phases = (double)size_ceil_div(banks->wave_lanes * size_max(tile->src_unit_bytes, banks->bank_bytes),
                                                banks->banks * banks->bank_bytes);
    const double repeat_instructions =
        (double)REPEAT_INSTRUCTIONS + units * (tile->dst_unit_bytes < WORD_BYTES ? 3 : 2);
    const double repeat_cycles = units * phases * slm_get_mean_conflict_degree(&conflicts) +
                                 (double)CYCLES_PER_LINE * lines + repeat_instructions / (double)INSTRUCTIONS_PER_CYCLE;
    const double setup_cycles = 2 + units / 2 + ((double)SETUP_INSTRUCTIONS + units) / (double)INSTRUCTIONS_PER_CYCLE;
    const size_t repeat_count = size_ceil_div(tile->axes[stores->repeat_axis].extent, stores->repeat_step);
    return (double)stores->store_count / lanes * (setup_cycles + (double)repeat_count * repeat_cycles);
}

// Returns the store assignment whose segment length minimizes the estimated cycles for the current layout of `tile`.
static slm_tile_stores choose_segments(const slm_tile *tile, const slm_banks *banks, size_t vector_units,
                                       size_t group_size)
{
    slm_tile_stores stores = choose_repeats(tile, vector_units, group_size), best = {.cycles = INFINITY};
    const size_t line_vectors = GPU_LINE_BYTES / vector_units / tile->dst_unit_bytes;
    const size_t segments[] = {stores.row_vectors, line_vectors, line_vectors / 2, line_vectors / 4};
    for (size_t i = 0; i < COUNT_OF(segments); i++) {
        if (i > 0 && (segments[i] >= stores.row_vectors || stores.first_row_count == 1))
            continue;
        stores.segment_lanes = segments[i];
        stores.store_count = size_round_up(stores.row_vectors, segments[i]) * stores.first_row_count;
        stores.cycles = estimate_cycles(tile, &stores, banks);
        best = stores.cycles < best.cycles ? stores : best;
    }
    return best;
}

slm_tile_stores slm_tile_choose_stores(slm_tile *tile, const slm_banks *banks, size_t group_size, size_t slm_bytes,
                                       size_t max_vector_units)
{
    // The candidate store widths are the widest vector and one word, since each width requires another program. The
    // kernel's code for the ends of a row requires at least two vectors per row.
    const size_t row_units = tile->row_bytes / tile->dst_unit_bytes,
                 narrow_units = size_min(size_ceil_div(WORD_BYTES, tile->dst_unit_bytes), max_vector_units);
    const size_t wide_units = row_units >= 2 * max_vector_units ? max_vector_units
                              : row_units >= 2 * narrow_units   ? narrow_units
                                                                : 1;
    // A long run can be padded only after a split.
    const size_t split_bytes[] = {0, 4UL * GPU_LINE_BYTES, GPU_LINE_BYTES, GPU_LINE_BYTES / 2},
                 run_bytes = tile->run_bytes;
    const slm_tile shape = *tile;
    slm_tile_stores best = {.cycles = INFINITY};
    for (size_t units = wide_units; units >= size_min(narrow_units, wide_units);
         units = size_min(units - 1, narrow_units)) {
        const slm_tile_padding paddings[] = {
            {}, {.pitch_bytes = VECTOR_BYTES}, {.period = size_max(units, 4)}, {.period = 8 * units}};
        for (size_t i = 0; i < COUNT_OF(split_bytes) * COUNT_OF(paddings); i++) {
            slm_tile_padding padding = paddings[i % COUNT_OF(paddings)];
            padding.split_bytes = split_bytes[i / COUNT_OF(paddings)];
            slm_tile candidate = slm_tile_factor_axis(&shape, padding.split_bytes);
            slm_tile_set_layout(&candidate, padding);
            const bool is_duplicate = (padding.split_bytes && candidate.run_bytes == run_bytes) ||
                                      (i > 0 && candidate.padded_axis == candidate.rank);
            if (is_duplicate || candidate.slm_bytes > slm_bytes)
                continue;
            const slm_tile_stores stores = choose_segments(&candidate, banks, units, group_size);
            // Splitting a run adds load instructions, which estimate_cycles() omits.
            if (stores.cycles * (padding.split_bytes ? SPLIT_PENALTY : 1) < best.cycles) {
                best = stores;
                *tile = candidate;
            }
        }
    }
    return best;
}
