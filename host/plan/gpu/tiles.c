// The planner of kernels/plan/gpu/tiles.cl. All shapes share a kernel, since the table and the job describe the tile.
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "model/banks.h"
#include "plan/conversion.h"
#include "plan/gpu/tiles_stores.h"
#include "plan/strided/method.h"

extern const char slm_embedded_plan_tiles[];

enum {
    MAX_LOAD_COUNT = 6,         // the maximum number of SLM vectors per work-item
    MAX_SLM_BYTES = 32 << 10,   // offsets in the column table have 16 bits
    MIN_SLM_BYTES = 1 << 10,    // the minimum SLM size, for any work-group size
    MIN_TILE_BYTES = 4 << 10,   // tiles of a small array shrink to this size to occupy all compute units
    REGISTER_COUNT = 48,        // maximum registers per work-item; see tests/drivers/gpu_compilers.sh
    PREDICTED_WAVES = 16,       // the number of waves sampled to predict bank conflicts
    MIN_BROADCAST_BYTES = 128,  // a smaller source maps to only a few banks
    MAX_TAGGED_VECTOR_UNITS = 4 // each unit keeps a scale and a bias in registers
};

// Above MAX_UNPADDED_DEGREE, SLM accesses would cost about as much time as the global memory accesses.
constexpr double MAX_UNPADDED_DEGREE = 4;

// Returns whether the destination is fully contiguous, or has runs of at least SECTOR_BYTES.
static bool has_long_dst_runs(const slm_problem *problem)
{
    return slm_problem_count_contiguous_axes(problem) == problem->rank ||
           slm_problem_get_contiguous_bytes(problem) >= SECTOR_BYTES;
}

// Tiling has no benefit if each source element is in a separate sector, or if a few elements are broadcast.
static bool has_source_locality(const slm_problem *problem)
{
    size_t min_stride = SIZE_MAX, distinct_bytes = problem->elem_bytes;
    for (size_t i = 0; i < problem->rank; i++) {
        if (problem->axes[i].src_stride != 0) {
            min_stride = size_min(min_stride, get_absolute_stride(&problem->axes[i], SLM_SRC));
            distinct_bytes *= problem->axes[i].size;
        }
    }
    return min_stride < problem->elem_bytes + SECTOR_BYTES &&
           (distinct_bytes >= MIN_BROADCAST_BYTES || distinct_bytes == slm_problem_get_bytes(problem));
}

static bool supports_problem([[maybe_unused]] const slm_traits *device, const slm_problem *problem)
{
    return has_conversion(problem) || (has_long_dst_runs(problem) && has_source_locality(problem));
}

// Returns the predicted occupancy on `device`, or zeros if the target has no occupancy model.
static slm_occupancy predict_occupancy(const slm_traits *device, size_t group_size, size_t load_count)
{
    slm_occupancy occupancy = {};
    const slm_resources resources = {group_size, REGISTER_COUNT, load_count * group_size * VECTOR_BYTES};
    if (!device->target.max_waves || slm_occupancy_of(&device->target, &resources, &occupancy) != SLM_OK)
        return (slm_occupancy){};
    return occupancy;
}

// Returns the largest load count per work-item that keeps half of the target's waves resident.
static size_t choose_load_count(const slm_traits *device, size_t group_size)
{
    const size_t group_bytes = group_size * VECTOR_BYTES;
    size_t count = size_min(MAX_LOAD_COUNT, size_min(device->slm_bytes, MAX_SLM_BYTES) / group_bytes);
    while (count > 2 && 2 * predict_occupancy(device, group_size, count).waves_per_simd < device->target.max_waves)
        count--;
    return size_max(count, size_ceil_div(MIN_SLM_BYTES, group_bytes));
}

static void write_grid_axis(const slm_tile *tile, size_t index, tile_grid_axis *axes, slm_tiles_choice *choice)
{
    const slm_tile_axis *const axis = &tile->axes[index];
    tiles_job *const job = &choice->job;
    const size_t tile_count = slm_tile_count_steps(axis->size, axis->extent, axis->step);
    const bool is_counted = axis->size == SLM_TILE_UNBOUNDED;
    if (tile_count == 1)
        return;
    if (axis->is_tagged)
        job->tag_axis = (unsigned)job->loops.rank;
    if (axis->step < axis->extent)
        job->halo_axis = (unsigned)job->loops.rank;
    axes[job->loops.rank++] = (tile_grid_axis){axis->src_stride, axis->dst_stride, axis->size - axis->extent,
                                               (unsigned)axis->step, is_counted ? 0 : (unsigned)tile_count};
    job->loops.task_count *= is_counted ? 1 : tile_count;
    if (is_counted) {
        choice->count_extent = axis->extent;
        choice->count_step = axis->step;
        choice->count_stride = (size_t)axis->dst_stride;
    }
}

// Concurrent work-groups should share the sectors at their tile edges, so the grid iterates along the destination's
// rows first, then along the source's runs, and then in the destination's axis order.
static void write_grid(const slm_tile *tile, tile_grid_axis *axes, slm_tiles_choice *choice)
{
    size_t first = tile->rank - 1, second = tile->rank - 1;
    for (size_t i = tile->rank; i-- > 0;) {
        const slm_tile_axis *const src_axis = &tile->axes[tile->src_order[i]];
        if (tile->axes[i].extent < tile->axes[i].size)
            first = i;
        if (src_axis->extent < src_axis->size && src_axis->src_stride != 0)
            second = tile->src_order[i];
    }
    // The count axis must remain the last grid axis.
    if (tile->axes[second].size == SLM_TILE_UNBOUNDED)
        second = first;
    choice->job.loops.task_count = 1;
    choice->job.tag_axis = choice->job.halo_axis = TILE_AXES;
    write_grid_axis(tile, first, axes, choice);
    if (second != first)
        write_grid_axis(tile, second, axes, choice);
    for (size_t i = 0; i < tile->rank; i++)
        if (i != first && i != second)
            write_grid_axis(tile, i, axes, choice);
}

static void write_slots(const slm_tile *tile, tile_slot *slots)
{
    size_t run_count = 1;
    for (size_t position = tile->run_rank; position < tile->rank; position++)
        run_count *= tile->axes[tile->src_order[position]].extent;
    for (size_t run = 0; run < run_count; run++) {
        size_t src_offset = 0, slm_offset = 0;
        for (size_t position = tile->run_rank, remaining = run; position < tile->rank; position++) {
            const slm_tile_axis *const axis = &tile->axes[tile->src_order[position]];
            const size_t index = remaining % axis->extent;
            src_offset += index * get_magnitude(axis->src_stride);
            slm_offset += slm_tile_get_slm_offset(tile, tile->src_order[position],
                                                  axis->src_stride < 0 ? axis->extent - 1 - index : index);
            remaining /= axis->extent;
        }
        for (size_t shift = 0; shift < VECTOR_BYTES; shift++) {
            const size_t start = slm_offset + shift;
            for (size_t slot = start / VECTOR_BYTES; slot * VECTOR_BYTES < start + tile->run_bytes; slot++) {
                slots[slot].src_vector = (int)((src_offset + slot * VECTOR_BYTES - slm_offset) / VECTOR_BYTES);
                slots[slot].shift_mask |= 1U << shift;
            }
        }
    }
}

// Writes one column table per remainder modulo vector_units. Each table is a slice of the table for remainder 0.
static void write_columns(const slm_tile *tile, const slm_tile_stores *stores, size_t pitch, uint16_t *offsets,
                          uint16_t *tags)
{
    const size_t first = TILE_COLUMN_INDEX(0, stores->vector_units, pitch);
    for (size_t i = 0; i < tile->row_bytes / tile->dst_unit_bytes; i++) {
        const tile_row column = slm_tile_get_column(tile, i);
        offsets[first + i] = (uint16_t)column.slm_offset;
        if (tags)
            tags[first + i] = (uint16_t)column.tag;
    }
    for (size_t i = 1; i < stores->vector_units; i++) {
        const size_t copy = TILE_COLUMN_INDEX(i, stores->vector_units, pitch);
        memcpy(offsets + copy, offsets + first + i, pitch * sizeof *offsets);
        if (tags)
            memcpy(tags + copy, tags + first + i, pitch * sizeof *tags);
    }
}

static unsigned compute_reciprocal(size_t divisor)
{
    return (unsigned)size_ceil_div((size_t)1 << 31, divisor);
}

static tiles_job make_job(const slm_problem *problem, const slm_tile *tile, const slm_tile_stores *stores)
{
    const slm_tile_axis *const last_row_axis = &tile->axes[tile->row_rank - 1];
    tiles_job job = {
        .loops = {.src_origin = slm_problem_get_origin(problem, SLM_SRC), .partition_size = 1, .fill = problem->fill},
        .src_span_bytes = tile->src_unit_bytes,
        .skip_lanes = problem->skip_lanes,
        .row_vectors = (unsigned)stores->row_vectors,
        .row_bytes = (unsigned)tile->row_bytes,
        .step_bytes = (unsigned)(last_row_axis->step * (size_t)last_row_axis->dst_stride),
        .row_count = 1,
        .first_row_count = (unsigned)stores->first_row_count,
        .store_count = (unsigned)stores->store_count,
        .segment_lanes = (unsigned)stores->segment_lanes,
        .first_row_reciprocal = compute_reciprocal(stores->first_row_count),
        .segment_reciprocal = compute_reciprocal(stores->segment_lanes),
        .row_bits = (unsigned)tile->row_bytes,
        .channel_count = slm_conversion_count_channels(problem),
    };
    for (size_t i = 0; i < tile->rank; i++) {
        const slm_tile_axis *const axis = &tile->axes[i];
        const size_t src_bytes = (axis->extent - 1) * get_magnitude(axis->src_stride);
        job.src_span_bytes += src_bytes;
        job.loops.src_origin -= axis->src_stride < 0 ? (job_offset)src_bytes : 0;
        job.src_stride_bits |= (unsigned)axis->src_stride;
        job.dst_stride_bits |= (unsigned)axis->dst_stride;
        if (i >= tile->row_rank && axis->extent > 1) {
            job.row_count *= (unsigned)axis->extent;
            job.row_bits |= (unsigned)axis->dst_stride;
        }
    }
    const size_t axis = stores->repeat_axis, step = stores->repeat_step;
    job.repeat_dst_bytes = step * (size_t)tile->axes[axis].dst_stride;
    job.repeat_slm_bytes =
        (unsigned)(slm_tile_get_slm_offset(tile, axis, step) - slm_tile_get_slm_offset(tile, axis, 0));
    job.repeat_step = (unsigned)(axis < tile->row_rank ? job.repeat_dst_bytes : step);
    job.repeat_extent = axis < tile->row_rank ? 0 : (unsigned)tile->axes[axis].extent;
    return job;
}

static slm_status create_table(const slm_problem *problem, const slm_tile *tile, const slm_tile_stores *stores,
                               bool has_tags, slm_method_config *method_config)
{
    slm_kernel_config *const config = &method_config->kernel_config;
    tiles_job *const job = &method_config->tiles.job;
    *job = make_job(problem, tile, stores);
    const size_t row_units = tile->row_bytes / tile->dst_unit_bytes;
    // A row's first vector starts up to SECTOR_BYTES after the row's start.
    const size_t pitch = size_round_up(stores->row_vectors * stores->vector_units + SECTOR_BYTES, VECTOR_BYTES);
    const size_t column_bytes =
        (stores->vector_units * pitch + size_round_up(row_units, VECTOR_BYTES)) * sizeof(uint16_t);
    job->column_pitch = (unsigned)pitch;
    job->rows_offset =
        (unsigned)size_round_up(TILE_SLOTS_OFFSET + config->slm_bytes / VECTOR_BYTES * sizeof(tile_slot), VECTOR_BYTES);
    job->columns_offset = job->rows_offset + job->row_count * (unsigned)sizeof(tile_row);
    job->tags_offset = job->columns_offset + (unsigned)column_bytes;
    job->factors_offset = job->tags_offset + (has_tags ? (unsigned)column_bytes : 0);
    const size_t factor_bytes = slm_conversion_get_factor_bytes(problem, job->channel_count);
    SLM_TRY(slm_kernel_config_allocate_table(config, job->factors_offset + factor_bytes));
    unsigned char *const table = config->table;

    write_slots(tile, (tile_slot *)(table + TILE_SLOTS_OFFSET));
    for (size_t row = 0; row < job->row_count; row++)
        ((tile_row *)(table + job->rows_offset))[row] = slm_tile_get_row(tile, stores, row);
    write_columns(tile, stores, pitch, (uint16_t *)(table + job->columns_offset),
                  has_tags ? (uint16_t *)(table + job->tags_offset) : nullptr);
    slm_conversion_write_factors(problem, job->channel_count, 1, table + job->factors_offset);
    return SLM_OK;
}

typedef struct {
    const slm_banks *banks;
    size_t group_size, slm_bytes, max_tile_bytes, max_vector_units;
} tile_limits;

typedef struct {
    slm_tile shape, tile; // the tile before and after slm_tile_choose_stores()
    slm_tile_stores stores;
    slm_conflicts conflicts;
} tile_plan;

// Chooses a tile that fits in `unpadded_bytes` of SLM without padding, and then the tile's stores and padding.
static tile_plan plan_tile(const slm_problem *problem, const tile_limits *limits, size_t unpadded_bytes)
{
    tile_plan plan = {.shape = slm_tile_choose(problem, unpadded_bytes, limits->max_tile_bytes)};
    plan.tile = plan.shape;
    const size_t unit_bytes = size_max(plan.tile.src_unit_bytes, plan.tile.dst_unit_bytes);
    plan.stores = slm_tile_choose_stores(&plan.tile, limits->banks, limits->group_size, limits->slm_bytes,
                                         size_min(VECTOR_BYTES / unit_bytes, limits->max_vector_units));
    plan.conflicts = slm_tile_count_conflicts(&plan.tile, &plan.stores, limits->banks, PREDICTED_WAVES, VECTOR_BYTES);
    return plan;
}

static slm_status configure_kernel(const slm_traits *device, const slm_problem *problem, size_t tuning_config,
                                   slm_method_config *method_config)
{
    slm_kernel_config *const config = &method_config->kernel_config;
    slm_traits limited = *device;
    limited.max_group_size = size_min(device->max_group_size, device->slm_bytes / (2UL * VECTOR_BYTES));
    slm_kernel_config_define_groups(config, &limited, tuning_config);
    const size_t group_size = config->group_size, load_count = choose_load_count(device, group_size);
    config->slm_bytes = load_count * group_size * VECTOR_BYTES;

    const size_t area_bytes = config->slm_bytes - TILE_ORIGIN_BYTES;
    const size_t max_operand_bytes =
        size_max(slm_problem_get_bytes(problem), slm_problem_get_operand_bytes(problem, SLM_DST));
    const size_t partition_bytes = problem->has_count_axis ? SIZE_MAX : max_operand_bytes / (4 * device->compute_units);
    const bool is_widening = get_operand_elem_bytes(problem, SLM_DST) > problem->elem_bytes;
    const size_t max_bytes = size_min(size_max(partition_bytes, MIN_TILE_BYTES), (is_widening ? 2 : 1) * area_bytes);
    const bool has_channels = slm_conversion_count_channels(problem) > 1, is_masked = problem->skip_lanes != 0;
    const size_t max_vector_units = has_channels || is_masked ? MAX_TAGGED_VECTOR_UNITS : VECTOR_BYTES;
    const tile_limits limits = {&device->target.banks, group_size, area_bytes, max_bytes, max_vector_units};
    tile_plan plan = plan_tile(problem, &limits, area_bytes);
    // A smaller tile leaves more SLM for padding.
    if (slm_get_mean_conflict_degree(&plan.conflicts) > MAX_UNPADDED_DEGREE) {
        const tile_plan smaller = plan_tile(problem, &limits, area_bytes * 2 / 3);
        plan = 3 * slm_get_mean_conflict_degree(&smaller.conflicts) < 2 * slm_get_mean_conflict_degree(&plan.conflicts)
                   ? smaller
                   : plan;
    }
    const slm_tile tile = plan.tile;
    const slm_tile_stores stores = plan.stores;
    method_config->conflicts = plan.conflicts;
    method_config->occupancy = predict_occupancy(device, group_size, load_count);
    method_config->sectors = slm_tile_count_sectors(&plan.shape);

    config->source = slm_embedded_plan_tiles;
    slm_kernel_config_define(config, "ELEM_BYTES", tile.src_unit_bytes);
    slm_kernel_config_define(config, "UNIT_BYTES", tile.src_unit_bytes);
    slm_kernel_config_define(config, "LOAD_COUNT", load_count);
    slm_kernel_config_define(config, "VECTOR_UNITS", stores.vector_units);
    // Tuning config 1 inverts the device's default for direct loads.
    slm_kernel_config_define(config, "DIRECT_LOADS", device->has_direct_loads != (tuning_config == 1));
    slm_kernel_config_define(config, "MASKED", is_masked);
    slm_kernel_config_define(config, "HAS_CHANNELS", has_channels);
    slm_conversion_define_macros(problem, config);
    SLM_TRY(create_table(problem, &tile, &stores, is_masked || has_channels, method_config));
    write_grid(&plan.shape, config->table, &method_config->tiles);
    snprintf(config->summary, sizeof config->summary, "tiles of %u rows of %u bytes are stored %zu bytes at a time",
             method_config->tiles.job.row_count, method_config->tiles.job.step_bytes,
             stores.vector_units * tile.dst_unit_bytes);
    return SLM_OK;
}

static void partition_work([[maybe_unused]] const slm_traits *device, const slm_problem *problem,
                           const slm_method_config *method_config, strided_job *out)
{
    const slm_tiles_choice *const choice = &method_config->tiles;
    tiles_job *const job = &out->tiles;
    *job = choice->job;
    job->loops.src_bytes = slm_problem_get_span(problem, SLM_SRC);
    if (!choice->count_extent)
        return;
    const slm_axis *const axis = &problem->axes[problem->rank - 1];
    const size_t size = axis->size * (size_t)axis->dst_stride / choice->count_stride;
    job->loops.task_count *= slm_tile_count_steps(size, choice->count_extent, choice->count_step);
    job->count_last_origin = size_max(size, choice->count_extent) - choice->count_extent;
    job->valid_dst_bytes = size < choice->count_extent ? slm_problem_get_span(problem, SLM_DST) : 0;
}

const slm_method slm_tiles_method = {
    "tiles", SLM_STRATEGY_TILES, supports_problem, configure_kernel, partition_work, sizeof(tiles_job), true};
