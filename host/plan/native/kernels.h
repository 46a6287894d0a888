// The interface between the native planners and their kernels in simd/, which exist once per instruction set.
#pragma once

#include <slm/slm.h>

#include "kernels/plan/job.h"
#include "plan/indexed/problem.h"
#include "runtime/host_cpu.h"

// Declares both variants of a function in simd/, and selects the variant for an slm_isa.
#define SLM_DECLARE_VARIANTS(type, name) type name##_portable, name##_avx2
#ifdef __x86_64__
#define SLM_GET_VARIANT(name, isa) ((isa) == SLM_ISA_AVX2 ? name##_avx2 : name##_portable)
#else
#define SLM_GET_VARIANT(name, isa) ((void)(isa), name##_portable)
#endif

// A copy's tile has three dimensions. The rows are the destination's fastest axes, the columns are the source's fastest
// of the other axes, and a transpose's batch is one more axis. The kinds differ in how they move a column's rows.
typedef enum {
    SLM_COPY_ELEMENTS,           // one element at a time
    SLM_COPY_STRIDED,            // likewise, with several rows along one axis
    SLM_COPY_BYTES,              // the rows are bytes that are contiguous in both operands
    SLM_COPY_FILL,               // the rows are contiguous, and all have the same source
    SLM_COPY_TRANSPOSE,          // blocks of several columns are transposed in registers
    SLM_COPY_BUFFERED_TRANSPOSE, // likewise, into a buffer whose columns are then copied
    SLM_COPY_SHUFFLE,            // each vector is gathered from a few source vectors, by an slm_shuffle_table
} slm_copy_kind;

enum { SLM_ROWS, SLM_COLS, SLM_BATCH, SLM_TILE_DIMENSIONS };
enum { SLM_MAX_LIST_LENGTH = 288, SLM_MAX_SHUFFLE_VECTORS = 16, SLM_MAX_SHUFFLE_WINDOWS = 96 };

enum { SLM_TRANSPOSE_BUFFER_BYTES = 48 << 10 };

// The pitch is an odd number of cache lines, so that the buffer's columns use all cache sets.
static inline size_t slm_get_buffer_pitch(size_t column_bytes)
{
    return ((column_bytes + LINE_BYTES - 1) / LINE_BYTES | 1) * LINE_BYTES;
}

typedef struct {
    ptrdiff_t src[SLM_MAX_LIST_LENGTH], dst[SLM_MAX_LIST_LENGTH];
} slm_offset_list;

// Two 16-byte ranges of the source, and the bytes that each contributes to one half of a destination vector.
typedef struct {
    unsigned char indices[2][VECTOR_BYTES];
    ptrdiff_t src_offsets[2];
} slm_shuffle_window;

// A block of `block_rows` rows, which is contiguous in the destination.
typedef struct {
    size_t block_rows;
    ptrdiff_t src_row_stride, dst_row_stride;
    size_t vector_count, windows_per_vector;
    size_t dst_offsets[SLM_MAX_SHUFFLE_VECTORS][2];
    slm_shuffle_window windows[SLM_MAX_SHUFFLE_WINDOWS];
} slm_shuffle_table;

typedef struct {
    slm_copy_kind kind;
    size_t elem_bytes;
    union {
        slm_offset_list rows;
        slm_shuffle_table shuffle;
    };
    slm_offset_list cols;
    ptrdiff_t src_batch_stride, dst_batch_stride, max_row_offset; // for SLM_COPY_TRANSPOSE
} slm_tile_layout;

typedef struct {
    unsigned char *dst;
    const unsigned char *src;
    const unsigned char *src_end; // the end of the source's readable range
    size_t counts[SLM_TILE_DIMENSIONS];
} slm_copy_tile;

typedef void slm_copy_kernel(const slm_tile_layout *layout, const slm_copy_tile *tile);
SLM_DECLARE_VARIANTS(slm_copy_kernel, slm_move_tile);

enum { SLM_CONVERT_BLOCK = 32 };

// Converts `count` contiguous elements, at least SLM_CONVERT_BLOCK. If `factors_vary`, each element has a scale and a
// bias; otherwise both lists hold SLM_CONVERT_BLOCK equal values.
typedef void slm_convert_kernel(void *dst, const void *src, size_t count, const void *scales, const void *biases,
                                bool factors_vary);

// Returns the kernel for `factor_bytes` of kernels/plan/convert.h, or NULL. simd/kernels.cmake lists the kernels.
typedef slm_convert_kernel *slm_convert_kernel_finder(slm_type src_type, slm_type dst_type, size_t factor_bytes);
SLM_DECLARE_VARIANTS(slm_convert_kernel_finder, slm_find_convert_kernel);

// Element i moves between table + table_offsets[i] and list + list_offsets[i], in order. If `list_offsets` is NULL,
// the list is packed.
typedef struct {
    unsigned char *table, *list;
    const ptrdiff_t *table_offsets, *list_offsets;
    size_t count, elem_bytes;
} slm_indexed_batch;

typedef void slm_batch_mover(const slm_indexed_batch *batch);
SLM_DECLARE_VARIANTS(slm_batch_mover, slm_scatter_batch);
// Needs `list_offsets`, and a fence before another thread reads the table.
SLM_DECLARE_VARIANTS(slm_batch_mover, slm_scatter_batch_non_temporal);

// The functions of one type and op. A replica is an aligned array of scalars with the table's layout. Its scalars that
// still hold the identity are not merged, since another thread may be writing those rows of the table.
typedef struct {
    slm_batch_mover *reduce_batch;
    void (*fill_identity)(unsigned char *replica, size_t bytes);
    void (*merge_replica)(unsigned char *table, const unsigned char *replica, size_t bytes);
} slm_reducer;

// Returns NULL for SLM_SCATTER_REPLACE.
typedef const slm_reducer *slm_reducer_finder(slm_type type, slm_scatter_op op);
SLM_DECLARE_VARIANTS(slm_reducer_finder, slm_find_reducer);

[[gnu::always_inline]] static inline void prefetch_bytes(const unsigned char *start, size_t bytes)
{
    for (size_t byte = 0; byte < bytes; byte += LINE_BYTES)
        __builtin_prefetch(start + byte);
    __builtin_prefetch(start + bytes - 1);
}

// A rate is the number of bytes for this many elements.
enum { SLM_STREAM_RATE_ELEMS = 1024 };

// A range of each axis of an indexed problem.
typedef struct {
    const slm_indexed_params *params;
    const slm_indexed_problem *problem;
    const slm_reducer *reducer;
    unsigned char *table, *list; // the arrays' lowest bytes
    const unsigned char *indices;
    const uint8_t *mask;
    ptrdiff_t origins[SLM_ARRAY_COUNT]; // the offsets of the block's first element
    const size_t *extents;
    size_t owner, owner_count; // only the elements whose page of the table hashes to `owner` move
    bool *is_written;          // optional: a flag for each row; only the first element of each row moves
    bool only_checks;          // nothing moves
    bool prefetches_table, prefetches_streams; // the streams are the list and the indices
    // If the rate is not 0, the table is prefetched in order, from `table_stream_distance` bytes after its origin.
    size_t table_stream_distance, table_stream_rate;
    bool is_non_temporal;
} slm_indexed_block;

// A row's flag in slm_indexed_block.is_written is at the row's offset, shifted right by this many bits.
static inline unsigned get_written_row_shift(const slm_indexed_problem *problem)
{
    return 63 - (unsigned)__builtin_clzll(get_magnitude(problem->row_stride));
}

// Returns the position of the block's first invalid index, or SIZE_MAX.
typedef size_t slm_indexed_kernel(const slm_indexed_block *block);
SLM_DECLARE_VARIANTS(slm_indexed_kernel, slm_move_indexed_block);
