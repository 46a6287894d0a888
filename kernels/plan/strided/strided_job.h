// The kernel arguments of a strided move: a copy, a permutation, a transpose or a reshuffle.
#ifndef SLM_STRIDED_JOB_H
#define SLM_STRIDED_JOB_H

#include "../job.h"

// The host loops over any further axes, so that a job fits in OpenCL's guaranteed 1,024 bytes of kernel arguments.
enum { MAX_JOB_AXES = 24 };

// Strides are in bytes. Axis 0 is the fastest.
typedef struct {
    job_field size;
    job_offset src_stride;
    job_offset dst_stride;
} job_axis;

// The first member of every job. Each work-group runs `partition_size` consecutive tasks of the `task_count` total.
typedef struct {
    job_field dst_offset_bytes; // the offset of the destination's lowest byte in its buffer
    job_field src_offset_bytes;
    job_field src_bytes;   // the size of the range from the source's lowest byte to its highest byte
    job_offset dst_origin; // the offset from the destination's lowest byte to the element whose indices are all 0
    job_offset src_origin;
    job_field task_count;
    job_field partition_size;
    job_field non_temporal; // whether the output should bypass the cache
    job_field prefetches;   // whether the source is too large to be cached
    job_field fill;         // the value of a reshuffle's masked lanes, replicated to 8 bytes
    job_field rank;
    job_axis axes[MAX_JOB_AXES];
} job_loop_nest;

// The elements method. A task is a rectangle of the loop nest's first two axes.
typedef struct {
    job_loop_nest loops;
    job_field unit_count; // the number of units per element
    job_field extents[2];
    job_field skip_lanes;
    job_field lane_bytes, lanes; // byte b of the destination is in lane b / lane_bytes % lanes
} elements_job;

// The runs method. A task is a segment of a run, and the loop nest iterates over the runs.
typedef struct {
    job_loop_nest loops;
    job_field run_bytes;
    job_field segment_count; // the number of segments per run
} runs_job;

enum { RUN_SEGMENTS_IN_FLIGHT = 3 }; // the number of segments that a work-item loads at once

// The tiles method. A task is a tile. The origins are the first tile's lowest bytes, and the axes are in the table.
typedef struct {
    job_loop_nest loops;
    job_field src_span_bytes;    // the size of one tile's source byte range
    job_field valid_dst_bytes;   // the destination's size if the count is smaller than one tile; otherwise 0
    job_field count_last_origin; // the last_origin of the count axis; see tile_grid_axis
    job_field skip_lanes, channel_count;
    job_field repeat_dst_bytes; // the destination stride between repeats of a store
    // The number of 32-bit fields is even, since rusticl 22.3 does not count padding at the end of an argument.
    unsigned repeat_slm_bytes; // the SLM stride between repeats, modulo 2^32
    // repeat_step counts indices up to repeat_extent, or if repeat_extent is 0, bytes up to the row's end.
    unsigned repeat_step, repeat_extent;
    unsigned halo_axis, tag_axis;   // indices of grid axes; TILE_AXES means no axis
    unsigned row_bytes, step_bytes; // the size of a row with its halo, and without its halo
    unsigned row_count;
    unsigned first_row_count, row_vectors, store_count, segment_lanes; // see slm_tile_stores
    unsigned first_row_reciprocal, segment_reciprocal;   // reciprocals of first_row_count and segment_lanes
    unsigned src_stride_bits, dst_stride_bits, row_bits; // bitwise ORs of the strides, and of the rows' boundaries
    unsigned column_pitch; // the pitch between copies of the column table; see TILE_COLUMN_INDEX
    unsigned rows_offset, columns_offset, tags_offset, factors_offset; // byte offsets in the table
} tiles_job;

// The casts method. A task is a rectangle of the loop nest's first two axes.
typedef struct {
    job_loop_nest loops;
    job_field extents[2];   // the rectangle's extents in elements
    job_field channel_axis; // the index of the conversion's channel axis, or loops.rank for no axis
    job_field channels;
} casts_job;

// The lines method. The loop nest has the row axes, then the column axes, and then the remaining axes.
typedef struct {
    job_loop_nest loops;
    job_field elem_bytes;
    job_field row_axes, col_axes;
    job_field rows, cols;
    job_field row_partitions, panels; // a task is one row partition of one panel of columns
    job_field band_rows;
    job_field interleaves_block_rows; // whether two rows of blocks alternate across the panel
    job_field adjacent_step;          // column j + adjacent_step is likely to follow column j in the destination; or 0
    job_field has_uniform_alignment;  // whether all columns start at the same offset in a cache line
} lines_job;

enum { STRIP_COLS = 16 }; // the columns that cacheline_strips.h stages at once

// The blocks of the lines kernel; cacheline_block.h has their diagrams.
#define BLOCK_TRANSPOSE 0
#define BLOCK_SPLIT 1
#define BLOCK_JOIN 2
#define BLOCK_MIRROR 3
#define BLOCK_COPY 4
#define BLOCK_ELEMENT 5

// An axis that is split into tiles. Task t is in tile t / tasks_per_tile % tile_count. The last tile has last_extent.
typedef struct {
    job_field tasks_per_tile, tile_count;
    job_field extent, last_extent;
} job_split_axis;

enum { MAX_SPLIT_AXES = 2 };

// The stage method. A task is a tile, and the loop nest iterates over the tiles.
typedef struct {
    job_loop_nest loops;
    job_split_axis split_axes[MAX_SPLIT_AXES];
    job_split_axis channels; // a conversion's channel axis, whether split or not
} tiled_job;

// The header of the stage method's table. The lists follow, and each field named *_index is the start of one list.
typedef struct {
    job_field blocks;                         // the number of blocks, a multiple of 4
    job_field src_offsets_index;              // a list of each block's source offset
    job_field stage_offsets_index;            // a list of each block's staging buffer offset
    job_field first_rows_index;               // a list of each block's first row
    job_field row_offsets_index;              // a list of each row's source offset
    job_field filled_bytes_index;             // a list of the byte count ready for write-back after every 4 blocks
    job_field stage_pitch;                    // the staging buffer stride between columns
    job_offset lowest, highest;               // the byte range that blocks read, relative to the tile's origin
    job_field runs, run_bytes;                // the number and size of the destination runs, staged consecutively
    job_field run_step_bytes[MAX_SPLIT_AXES]; // a split axis's stride if it is a run's last axis; otherwise 0
    job_field runs_index;                     // a list of each run's operand offsets and indices
    job_field prefetches, prefetches_index;   // the count and list of source offsets that cover a tile's cache lines
    job_field prefetch_distance;              // the number of tiles to prefetch ahead; with a period, of bytes
    job_field byte_mask_index;                // one byte per staged byte: 0 in a masked lane, otherwise 0xFF
    job_field factors_index;                  // a conversion's scales, and then its biases
    job_field factors;                        // the number of scales, and of biases
    job_field channel_elems, period;          // for runs that span channels: elements per channel, and per cycle
} stage_table;

// The fields of each entry in the list of runs.
enum {
    RUN_OFFSET,
    RUN_SRC_OFFSET,
    RUN_SPLIT_INDICES,
    RUN_CHANNEL = RUN_SPLIT_INDICES + MAX_SPLIT_AXES,
    RUN_FIELD_COUNT
};

// The blocks of the stage kernel; staged_block.h has their diagrams.
#define STAGE_ELEMENT 0
#define STAGE_WINDOW 1
#define STAGE_TRANSPOSE 2
#define STAGE_NONE 3 // a conversion reads runs that are contiguous in both operands directly from the source

typedef union {
    job_loop_nest loops;
    elements_job elements;
    runs_job runs;
    tiles_job tiles;
    casts_job casts;
    lines_job lines;
    tiled_job tiled;
} strided_job;

#endif
