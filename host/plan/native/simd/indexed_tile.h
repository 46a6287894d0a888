// The tiles of a native gather or scatter. A tile is up to TILE_ELEMS elements of a block's fastest axes, whose offsets
// from the tile's first element are listed once. Decoding turns a tile's indices into table offsets, so the loops that
// move elements depend on neither the index type nor the rank.
#pragma once

#include "plan/native/simd/vector.h"

// These sizes were tuned with bench/python_indexed.py.
enum { TILE_ELEMS = 512, TILE_BYTES = 8 << 10, BATCH_ELEMS = 128, BATCH_BYTES = 1024 };

typedef struct {
    size_t axis;       // the slowest axis of the tile, or 0 for a tile of one element
    size_t step_count; // the tile's extent along `axis`
    size_t step_elems; // the elements of one step along `axis`
    size_t elem_count;
    size_t index_run_elems;    // the indices are packed in runs of this length
    bool has_reversed_indices; // the indices are packed, in descending order of address
    bool has_one_index;
    bool is_packed[SLM_ARRAY_COUNT];
    alignas(LINE_BYTES) ptrdiff_t offsets[SLM_ARRAY_COUNT][TILE_ELEMS]; // positions only if there is a mask
} tile_layout;

// The location of a tile, and its number of elements, which is 0 past the end of the block.
typedef struct {
    ptrdiff_t origins[SLM_ARRAY_COUNT];
    size_t elem_count;
} tile_location;

// The elements of a tile that move. The batch's offsets may point into the tile's layout.
typedef struct {
    slm_indexed_batch batch;
    tile_location location;
    bool is_reusable; // `table_offsets` holds every element, so it also serves other tiles with the same indices
    alignas(LINE_BYTES) ptrdiff_t table_offsets[TILE_ELEMS], list_offsets[TILE_ELEMS];
} decoded_tile;

// Decodes the tile at `location`. Returns the position of the first invalid index, or SIZE_MAX.
size_t VARIANT(slm_decode_tile)(const slm_indexed_block *block, const tile_layout *layout,
                                const tile_location *location, decoded_tile *tile);

// Returns true if axis 1 of `block`, which has packed indices, has no invalid index. May also return false otherwise.
bool VARIANT(slm_are_packed_indices_valid)(const slm_indexed_block *block);

slm_batch_mover VARIANT(slm_gather_batch);

// Uses non-temporal stores if the list is packed. A batch of several elements has less than 2 * BATCH_BYTES.
slm_batch_mover VARIANT(slm_gather_batch_non_temporal);
