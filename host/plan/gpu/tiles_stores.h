// Assigns a tile's stores to work-items, and pads the tile in SLM, for the fewest instructions and bank conflicts.
#pragma once

#include "plan/gpu/tiles_shape.h"

// Consecutive work-items store the vectors of one segment of a row, then the same segment of the next row. The stores
// cover the first repeat_step indices of repeat_axis, and repeat every repeat_step indices up to the tile's extent.
typedef struct {
    size_t vector_units, segment_lanes;
    size_t repeat_axis, repeat_step;
    size_t first_row_count, row_vectors, store_count; // counts that exclude repeated stores
    double cycles;                                    // the estimated cycle count of one tile's stores
} slm_tile_stores;

// Pads `tile` within `slm_bytes`, and may factor an axis. `max_vector_units` must be a power of two.
slm_tile_stores slm_tile_choose_stores(slm_tile *tile, const slm_banks *banks, size_t group_size, size_t slm_bytes,
                                       size_t max_vector_units);

// Return the offset terms of row or column `index`. Rows that only repeated stores access have the highest indices.
tile_row slm_tile_get_row(const slm_tile *tile, const slm_tile_stores *stores, size_t index);
tile_row slm_tile_get_column(const slm_tile *tile, size_t index);

// Counts the conflicts of the first tile's gathers, in up to `max_waves` waves and `max_units` units of a vector.
slm_conflicts slm_tile_count_conflicts(const slm_tile *tile, const slm_tile_stores *stores, const slm_banks *banks,
                                       size_t max_waves, size_t max_units);
