// The job and the table of the tiles method, which the host and the kernel share. tiles.cl has the diagram.
#ifndef SLM_TILES_TABLE_H
#define SLM_TILES_TABLE_H

#include "../strided/strided_job.h"

enum {
    TILE_AXES = MAX_JOB_AXES + 1,        // an element's units are one additional axis
    TILE_ORIGIN_BYTES = 2 * VECTOR_BYTES // the size of the broadcast tile origin at the end of SLM
};

// An axis of the tile grid. Tile i starts at index min(i * step, last_origin), so the last tile is shifted back to fit.
typedef struct __attribute__((aligned(VECTOR_BYTES))) {
    job_offset src_stride, dst_stride;
    job_field last_origin;
    unsigned step;
    unsigned tile_count; // 0 for the count axis, which is the last axis and uses the job's count_last_origin
} tile_grid_axis;

// One aligned vector of SLM. A tile's shift is its lowest source address modulo 16.
typedef struct __attribute__((aligned(8))) {
    int src_vector;      // the index of the source vector in this slot, relative to the tile's lowest vector
    unsigned shift_mask; // bit s is set if src_vector contains part of a tile with shift s
} tile_slot;

// One contiguous range of the destination.
typedef struct __attribute__((aligned(VECTOR_BYTES))) {
    job_offset dst_offset;
    unsigned slm_offset;
    unsigned short tag;
    unsigned short repeat_index; // the row's index along the axis on which stores are repeated
} tile_row;

// The table has the grid's axes and then the slots. The rows, the columns, their tags and a conversion's factors
// follow, at the offsets in the job.
enum { TILE_SLOTS_OFFSET = TILE_AXES * sizeof(tile_grid_axis) };

// Returns the index in the column table of the entries that start at `column`. The table has one copy per remainder of
// `column`, so that a vector's entries are aligned. The copy for remainder 0 is the last, and is complete.
#define TILE_COLUMN_INDEX(column, vector_units, column_pitch) \
    (((vector_units) - 1 - (column) % (vector_units)) * (column_pitch) + (column) / (vector_units) * (vector_units))

#endif
