#include "plan/gpu/tiles_shape.h"

#include <math.h>

#include "base/sizes.h"

// Overheads added to the sector cost, in bytes of memory traffic. The values are estimates, not tuned on a GPU.
constexpr double RUN_COST = 64;
constexpr double LINE_CROSSING_COST = 16;
constexpr double PARTIAL_SECTOR_COST = 96;
constexpr double TILE_COST = 2048;
// Tiles with more than MAX_PARTIAL_SECTORS partial sectors per stored cache line incur a large cost penalty.
constexpr double MAX_PARTIAL_SECTORS = 1.5;

enum {
    CACHED_COLUMNS_BYTES = 48 << 10, // a larger column table is read from L2
    MAX_CANDIDATES = 160,            // the maximum number of tile prefixes per operand
    MIN_PADDING_PERIOD = 4,          // a tile must fit in SLM with this padding period
};

// tile_slot holds a source offset in 32 bits, as a number of vectors.
constexpr double MAX_SRC_SPAN_BYTES = 0x1p34;
constexpr double MAX_DST_SPAN_BYTES = 0x1p61;

// In one operand's axis order, the tile spans all axes before `position`, and `extent` indices of the next axis.
typedef struct {
    size_t position, extent;
} tile_prefix;

// The global memory traffic of one operand of a tile.
typedef struct {
    double run_count;
    double sectors, partial_sectors, line_crossings; // mean counts per run
} operand_traffic;

static void sort_src_axes(slm_tile *tile)
{
    for (size_t i = 0; i < tile->rank; i++) {
        const size_t stride = get_magnitude(tile->axes[i].src_stride);
        size_t position = i;
        for (; position > 0 && get_magnitude(tile->axes[tile->src_order[position - 1]].src_stride) > stride; position--)
            tile->src_order[position] = tile->src_order[position - 1];
        tile->src_order[position] = i;
    }
}

// Axis 0 counts the units of an element, or of the long run that is contiguous in both operands.
static slm_tile make_unit_tile(const slm_problem *problem)
{
    const slm_axis *const first = problem->axes;
    const bool starts_with_bytes = starts_with_byte_run(problem);
    const bool keeps_elements = has_conversion(problem) || problem->skip_lanes;
    // Units wider than a word would leave the fast path for pointers that are aligned only to a float.
    const size_t unit_bytes = keeps_elements ? problem->elem_bytes : slm_problem_get_unit_bytes(problem, WORD_BYTES);
    slm_tile tile = {.src_unit_bytes = unit_bytes,
                     .dst_unit_bytes = has_conversion(problem) ? get_operand_elem_bytes(problem, SLM_DST) : unit_bytes,
                     .rank = 1};
    tile.axes[0] = (slm_tile_axis){.size = (starts_with_bytes ? first->size : problem->elem_bytes) / unit_bytes,
                                   .src_stride = (ptrdiff_t)unit_bytes,
                                   .dst_stride = (ptrdiff_t)tile.dst_unit_bytes};
    for (const slm_axis *axis = first + starts_with_bytes; axis < first + problem->rank; axis++)
        tile.axes[tile.rank++] = (slm_tile_axis){.size = axis->size,
                                                 .src_stride = axis->src_stride,
                                                 .dst_stride = axis->dst_stride,
                                                 .is_tagged = axis->masked || axis->channel_step};
    if (problem->has_count_axis)
        tile.axes[tile.rank - 1].size = SLM_TILE_UNBOUNDED;
    sort_src_axes(&tile);
    return tile;
}

size_t slm_tile_count_steps(size_t size, size_t extent, size_t step)
{
    return size <= extent ? 1 : size_ceil_div(size - extent, step) + 1;
}

static size_t count_axis_tiles(const slm_tile_axis *axis)
{
    return slm_tile_count_steps(axis->size, axis->extent, axis->step);
}

static void find_row(slm_tile *tile)
{
    tile->row_bytes = tile->dst_unit_bytes;
    for (tile->row_rank = 0; tile->row_rank < tile->rank;) {
        const slm_tile_axis *const axis = &tile->axes[tile->row_rank];
        if (axis->dst_stride != (ptrdiff_t)tile->row_bytes)
            return;
        tile->row_bytes *= axis->extent;
        tile->row_rank++;
        if (axis->extent < axis->size)
            return;
    }
}

void slm_tile_set_layout(slm_tile *tile, slm_tile_padding padding)
{
    uint32_t run_axes = 0;
    tile->run_bytes = tile->src_unit_bytes;
    for (tile->run_rank = 0; tile->run_rank < tile->rank; tile->run_rank++) {
        slm_tile_axis *const axis = &tile->axes[tile->src_order[tile->run_rank]];
        axis->slm_pitch = get_magnitude(axis->src_stride);
        if (axis->slm_pitch >= tile->run_bytes + SECTOR_BYTES ||
            (padding.split_bytes && tile->run_bytes >= padding.split_bytes))
            break;
        tile->run_bytes += (axis->extent - 1) * axis->slm_pitch;
        run_axes |= 1U << tile->src_order[tile->run_rank];
    }
    size_t boundary_bits = VECTOR_BYTES | tile->run_bytes;
    for (size_t i = 0; i < tile->rank; i++)
        if (!(run_axes >> i & 1) && tile->axes[i].extent > 1)
            boundary_bits |= get_magnitude(tile->axes[i].src_stride);

    // With a gap of gap_bytes, no two runs share a vector at any alignment shift.
    const size_t gap_bytes = 2UL * VECTOR_BYTES - size_get_lowest_bit(boundary_bits);
    size_t span_bytes = tile->run_bytes;
    tile->padded_axis = tile->rank;
    tile->padding_period = padding.period;
    for (size_t i = 0; i < tile->rank; i++) {
        slm_tile_axis *const axis = &tile->axes[i];
        if (run_axes >> i & 1 || axis->extent == 1)
            continue;
        const bool is_padded = tile->padded_axis == tile->rank;
        axis->slm_pitch = span_bytes + gap_bytes + (is_padded ? padding.pitch_bytes : 0);
        axis->slm_pitch += (get_magnitude(axis->src_stride) - axis->slm_pitch) % VECTOR_BYTES;
        tile->padded_axis = is_padded ? i : tile->padded_axis;
        span_bytes += slm_tile_get_slm_offset(tile, i, axis->src_stride < 0 ? 0 : axis->extent - 1);
    }
    tile->slm_bytes = size_round_up(span_bytes + VECTOR_BYTES - 1, VECTOR_BYTES);
}

slm_tile slm_tile_factor_axis(const slm_tile *tile, size_t bytes)
{
    slm_tile result = *tile;
    for (size_t position = 0; position < tile->run_rank && tile->rank < TILE_AXES; position++) {
        const size_t index = tile->src_order[position];
        const slm_tile_axis axis = tile->axes[index];
        const size_t inner = axis.src_stride ? bytes / get_magnitude(axis.src_stride) : 0;
        if (inner < 2 || inner >= axis.extent || axis.extent % inner != 0 || axis.step < axis.extent || axis.is_tagged)
            continue;
        for (size_t i = result.rank++; i > index; i--)
            result.axes[i] = result.axes[i - 1];
        result.axes[index].extent = result.axes[index].step = inner;
        result.axes[index + 1].extent = result.axes[index + 1].step = axis.extent / inner;
        result.axes[index + 1].src_stride *= (ptrdiff_t)inner;
        result.axes[index + 1].dst_stride *= (ptrdiff_t)inner;
        result.row_rank += index < tile->row_rank;
        sort_src_axes(&result);
        break;
    }
    return result;
}

size_t slm_tile_get_slm_offset(const slm_tile *tile, size_t axis, size_t index)
{
    const size_t position = tile->axes[axis].src_stride < 0 ? tile->axes[axis].extent - 1 - index : index;
    const size_t padding_count =
        axis == tile->padded_axis && tile->padding_period ? position / tile->padding_period : 0;
    return position * tile->axes[axis].slm_pitch + padding_count * VECTOR_BYTES;
}

// `last_fraction` of the tiles are shifted back to fit the axis, and are aligned to `last_bits` | `address_bits`.
static void set_run_traffic(operand_traffic *traffic, size_t bytes, size_t address_bits, size_t last_bits,
                            double last_fraction)
{
    last_bits |= address_bits;
    traffic->sectors = (1 - last_fraction) * slm_count_sectors(bytes, address_bits) +
                       last_fraction * slm_count_sectors(bytes, last_bits);
    traffic->partial_sectors = (1 - last_fraction) * slm_count_partial_sectors(bytes, address_bits) +
                               last_fraction * slm_count_partial_sectors(bytes, last_bits);
    traffic->line_crossings = 1 - (double)size_get_lowest_bit(address_bits | GPU_LINE_BYTES) / (double)GPU_LINE_BYTES;
}

static operand_traffic count_src_traffic(const slm_tile *tile)
{
    operand_traffic traffic = {.run_count = 1};
    size_t address_bits = 0, last_bits = 0, last_count = 1;
    for (size_t position = 0; position < tile->rank; position++) {
        const slm_tile_axis *const axis = &tile->axes[tile->src_order[position]];
        const size_t stride = get_magnitude(axis->src_stride);
        if (position >= tile->run_rank) {
            traffic.run_count *= (double)axis->extent;
            address_bits |= stride;
        } else if (axis->extent < axis->size && stride > 0) {
            last_bits = (axis->size - axis->extent) * stride;
            last_count = count_axis_tiles(axis);
            address_bits |= axis->step * stride | (axis->src_stride < 0 ? last_bits : 0);
        }
    }
    set_run_traffic(&traffic, tile->run_bytes, address_bits, last_bits, 1 / (double)last_count);
    return traffic;
}

static operand_traffic count_dst_traffic(const slm_tile *tile, size_t *address_bits)
{
    operand_traffic traffic = {.run_count = 1};
    size_t outer_bits = 0;
    for (size_t i = tile->row_rank; i < tile->rank; i++) {
        traffic.run_count *= (double)tile->axes[i].extent;
        outer_bits |= (size_t)tile->axes[i].dst_stride;
    }
    const slm_tile_axis *const axis = &tile->axes[tile->row_rank - 1];
    const size_t stride = (size_t)axis->dst_stride, tile_count = count_axis_tiles(axis);
    *address_bits = outer_bits | (tile_count > 1 ? axis->step * stride : 0);
    set_run_traffic(&traffic, tile->row_bytes, *address_bits, (axis->size - axis->extent) * stride,
                    1 / (double)tile_count);
    if (has_halo(tile)) {
        // With a halo, only the first and last sectors along `axis` can be partial.
        const size_t stored_bytes = ((tile_count - 1) * axis->step + axis->extent) * stride;
        traffic.sectors = slm_count_sectors(stored_bytes, outer_bits) / (double)tile_count;
        traffic.partial_sectors = slm_count_partial_sectors(axis->size * stride, outer_bits) / (double)tile_count;
    }
    return traffic;
}

static double count_tiles_per_byte(const slm_tile *tile)
{
    double ratio = 1 / (double)tile->dst_unit_bytes;
    for (size_t i = 0; i < tile->rank; i++)
        ratio *= (double)count_axis_tiles(&tile->axes[i]) / (double)tile->axes[i].size;
    return ratio;
}

slm_sector_counts slm_tile_count_sectors(const slm_tile *tile)
{
    const operand_traffic src = count_src_traffic(tile), dst = count_dst_traffic(tile, &(size_t){});
    const double tiles = count_tiles_per_byte(tile);
    return (slm_sector_counts){tiles * src.run_count * src.sectors, tiles * dst.run_count * dst.sectors,
                               tiles * dst.run_count * dst.partial_sectors};
}

// Returns the estimated memory traffic of `tile` per destination byte.
static double estimate_cost(const slm_tile *tile)
{
    size_t dst_bits = 0;
    const operand_traffic src = count_src_traffic(tile), dst = count_dst_traffic(tile, &dst_bits);
    // Each row alignment has a separate copy of the column table.
    const size_t column_bytes = tile->row_bytes / tile->dst_unit_bytes * sizeof(uint16_t);
    const size_t copy_count = VECTOR_BYTES / size_get_lowest_bit(dst_bits | VECTOR_BYTES);
    const double table_cost = copy_count * column_bytes > CACHED_COLUMNS_BYTES ? (double)column_bytes / 2 : 0;
    const double src_cost = (double)SECTOR_BYTES * src.sectors + RUN_COST + LINE_CROSSING_COST * src.line_crossings;
    const double dst_cost = (double)SECTOR_BYTES * dst.sectors + RUN_COST + LINE_CROSSING_COST * dst.line_crossings +
                            PARTIAL_SECTOR_COST * dst.partial_sectors + table_cost;
    const double tiles = count_tiles_per_byte(tile);
    const double partial_per_line = tiles * dst.run_count * dst.partial_sectors * (double)GPU_LINE_BYTES;
    return tiles * (src.run_count * src_cost + dst.run_count * dst_cost + TILE_COST) +
           (partial_per_line > MAX_PARTIAL_SECTORS ? partial_per_line : 0);
}

// Lists one operand's prefixes in ascending size, from the empty prefix. Broadcast axes do not extend a source run.
static size_t list_prefixes(const slm_tile *tile, const size_t *order, bool is_src, size_t max_units,
                            tile_prefix prefixes[MAX_CANDIDATES])
{
    const size_t unit_bytes = is_src ? tile->src_unit_bytes : tile->dst_unit_bytes;
    size_t count = 0, units = 1;
    prefixes[count++] = (tile_prefix){0, 1};
    for (size_t position = 0; position < tile->rank && units <= max_units; position++) {
        const slm_tile_axis *const axis = &tile->axes[order[position]];
        if (is_src && axis->src_stride == 0)
            continue;
        const size_t granule = SECTOR_BYTES / size_get_lowest_bit(units * unit_bytes | SECTOR_BYTES);
        // Four target extents per doubling each yield an even split, without and with rounding to full sectors.
        for (size_t target = 2, previous = 1; previous < axis->size;
             target += size_max(size_round_down_pow2(target) / 4, 1)) {
            const size_t even_extent = size_ceil_div(axis->size, size_ceil_div(axis->size, target));
            if (even_extent * units > max_units)
                break;
            const size_t aligned_extent = size_min(size_round_up(even_extent, granule), axis->size);
            if (even_extent > previous && even_extent * units * unit_bytes >= VECTOR_BYTES && count < MAX_CANDIDATES)
                prefixes[count++] = (tile_prefix){position, even_extent};
            if (even_extent > previous && aligned_extent > even_extent && aligned_extent <= target + target / 8 &&
                count < MAX_CANDIDATES)
                prefixes[count++] = (tile_prefix){position, aligned_extent};
            previous = even_extent;
        }
        units = axis->size > max_units ? SIZE_MAX : units * axis->size;
    }
    return count;
}

// Sets the extents of `tile` to cover the prefixes `src` and `dst`. Returns the number of units in the tile.
static size_t set_extents(slm_tile *tile, tile_prefix src, tile_prefix dst)
{
    for (size_t i = 0; i < tile->rank; i++)
        tile->axes[i].extent = i < dst.position ? tile->axes[i].size : i == dst.position ? dst.extent : 1;
    size_t units = 1;
    for (size_t position = 0; position < tile->rank; position++) {
        slm_tile_axis *const axis = &tile->axes[tile->src_order[position]];
        if (position <= src.position && axis->src_stride != 0)
            axis->extent = size_max(axis->extent, position < src.position ? axis->size : src.extent);
        axis->step = axis->extent;
        units *= axis->extent;
    }
    return units;
}

static bool has_valid_spans(const slm_tile *tile)
{
    double src_bytes = 0, dst_bytes = 0;
    for (size_t i = 0; i < tile->rank; i++) {
        src_bytes += (double)(tile->axes[i].extent - 1) * (double)get_magnitude(tile->axes[i].src_stride);
        dst_bytes += (double)(tile->axes[i].extent - 1) * (double)tile->axes[i].dst_stride;
    }
    return src_bytes < MAX_SRC_SPAN_BYTES && dst_bytes < MAX_DST_SPAN_BYTES;
}

// Extends the rows to reach the next sector boundary at any alignment. Returns false if the rows need no halo.
static bool add_halo(slm_tile *tile)
{
    size_t address_bits = 0;
    count_dst_traffic(tile, &address_bits);
    slm_tile_axis *const axis = &tile->axes[tile->row_rank - 1];
    const size_t halo = size_ceil_div(SECTOR_BYTES - 1, (size_t)axis->dst_stride);
    if (address_bits % SECTOR_BYTES == 0 || axis->extent + halo >= axis->size)
        return false;
    axis->extent += halo;
    find_row(tile);
    return true;
}

slm_tile slm_tile_choose(const slm_problem *problem, size_t slm_bytes, size_t max_bytes)
{
    slm_tile tile = make_unit_tile(problem), best = tile;
    const size_t max_units = max_bytes / size_max(tile.src_unit_bytes, tile.dst_unit_bytes);
    size_t dst_order[TILE_AXES];
    for (size_t i = 0; i < tile.rank; i++)
        dst_order[i] = i;
    tile_prefix src_prefixes[MAX_CANDIDATES], dst_prefixes[MAX_CANDIDATES];
    const size_t src_count = list_prefixes(&tile, tile.src_order, true, max_units, src_prefixes);
    const size_t dst_count = list_prefixes(&tile, dst_order, false, max_units, dst_prefixes);

    // The first candidate is a tile of one unit, which always fits in SLM.
    double best_cost = INFINITY;
    for (size_t dst = 0; dst < dst_count; dst++) {
        for (size_t src = 0, previous_units = 0; src < src_count; src++) {
            const size_t units = set_extents(&tile, src_prefixes[src], dst_prefixes[dst]);
            if (units > max_units || units == previous_units)
                continue;
            previous_units = units;
            find_row(&tile);
            for (bool is_candidate = true; is_candidate; is_candidate = !has_halo(&tile) && add_halo(&tile)) {
                slm_tile_set_layout(&tile, (slm_tile_padding){.period = MIN_PADDING_PERIOD});
                if (tile.slm_bytes > slm_bytes || !has_valid_spans(&tile))
                    break;
                const double cost = estimate_cost(&tile);
                if (cost < best_cost) {
                    best_cost = cost;
                    best = tile;
                }
            }
        }
    }
    return best;
}
