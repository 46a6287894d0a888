// Plans: data movements that are compiled once and executed repeatedly.
#ifndef SLM_HOST_PLAN_H
#define SLM_HOST_PLAN_H

#include "buffer.h"

SLM_BEGIN_API

typedef struct slm_plan slm_plan;

// A chunk is lanes * stride elements. For l < stride and j < lanes:
typedef enum {
    SLM_GATHER,  // out[l * lanes + j] = in[l + j * stride]
    SLM_SCATTER, // out[l + j * stride] = in[l * lanes + j]
} slm_direction;

typedef enum {
    SLM_STRATEGY_AUTO,      // by device type; host memory that fits in the cache is moved without the device
    SLM_STRATEGY_REGISTERS, // register shuffles and non-temporal stores, for CPUs
    SLM_STRATEGY_TILES,     // large work-groups with coalesced accesses, tiled in SLM where faster, for GPUs
} slm_strategy;

#define SLM_MAX_LANES 64
#define SLM_MAX_RANK 64
#define SLM_MAX_ELEM_BYTES (1 << 20)
#define SLM_MAX_PATTERN_LENGTH (1 << 30)

typedef struct {
    slm_direction direction;
    size_t elem_bytes;     // the element size: 1, 2, 4 or 8
    size_t lanes;          // the elements per vector, 1 to SLM_MAX_LANES
    size_t stride;         // the number of vectors per chunk, at least 1
    size_t chunks;         // optional: the default count for slm_plan_enqueue(); 0 means 1
    uint64_t skip_lanes;   // optional: bit j masks lane j off; bits past the last lane are ignored
    const void *fill;      // optional: the value of masked lanes; by default all bits are set
    slm_strategy strategy; // optional: forces a strategy
    bool tune;             // optional: benchmarks several configurations at the default count, and keeps the fastest
} slm_reshuffle_params;

// Transposes a batch of row-major matrices, each to cols x rows. Each matrix starts one pitch after the last row of the
// previous matrix. The padding between the destination's rows is not modified.
typedef struct {
    size_t elem_bytes; // the element size, 1 to SLM_MAX_ELEM_BYTES
    size_t batch;      // optional: the default matrix count for slm_plan_enqueue(); 0 means 1
    size_t rows;
    size_t cols;
    size_t src_pitch_bytes; // optional: the row stride; by default rows are packed
    size_t dst_pitch_bytes;
    slm_strategy strategy;
    bool tune;
} slm_transpose_params;

// Converts each element x to x * scale + bias in dst_type during the move. Results round to nearest even. On overflow,
// integers saturate and floating-point values become infinite. NaN converts to the integer 0.
typedef struct {
    slm_type src_type, dst_type; // set both types or neither; if they are set, elem_bytes is optional
    // Optional, and copied when the plan is created: one value for all elements, or one per index of channel_axis.
    const double *scales, *biases;
    size_t scale_count, bias_count;
    size_t channel_axis; // the index in `shape` of the axis that selects a scale and a bias
} slm_conversion;

// Copies a strided view to another view of the same shape, for crops, flips, broadcasts and their combinations.
typedef struct {
    size_t elem_bytes;
    size_t rank;                        // the number of axes, 0 to SLM_MAX_RANK
    const size_t *shape;                // an extent of 0 makes the copy a no-op
    const ptrdiff_t *src_strides_bytes; // optional: packed and row-major by default; may be negative or 0
    const ptrdiff_t *dst_strides_bytes; // optional; may be negative; no two elements may overlap
    slm_strategy strategy;
    bool tune;
    slm_conversion convert; // optional: converts each element during the copy
} slm_copy_params;

// Permutes the axes of a packed, row-major array.
typedef struct {
    size_t elem_bytes, rank;
    const size_t *shape, *axes; // the source's shape; axis i of the result is axes[i], as in numpy.transpose
    slm_strategy strategy;
    bool tune;
    slm_conversion convert; // optional: converts each element during the permutation
} slm_permute_params;

// One operand of a pattern plan. Element j of repetition i is at offsets[j] + delta * (wrap ? i % wrap : i). A
// zero-initialized pattern is contiguous.
typedef struct {
    const size_t *offsets; // optional: the element offsets; by default 0, 1, 2 and so on
    size_t delta;          // the elements between repetitions; without `offsets`, 0 means the pattern length
    size_t wrap;
    bool in_slm; // with .literal and a wrap: each work-group uses a private copy of this operand in SLM
} slm_pattern;

// If several elements have the same destination index, one of these elements is stored without tearing. Destination
// elements that the pattern does not address are not modified.
typedef struct {
    size_t elem_bytes; // the element size, 1 to SLM_MAX_ELEM_BYTES
    size_t length;     // the offsets per pattern, 1 to SLM_MAX_PATTERN_LENGTH; length * elem_bytes is below 2 GiB
    slm_pattern src;
    slm_pattern dst;
    size_t count; // optional: the default repetition count; slm_plan_run() uses it if src_bytes sets no bound
    slm_strategy strategy;
    bool tune;
    bool literal; // for benchmarks: keeps redundant loads and stores; needs aligned elements of 1, 2, 4 or 8 bytes
    bool atomic_writes; // with .literal: each store is an atomic exchange, of 4 or 8 bytes
} slm_pattern_params;

slm_status slm_plan_reshuffle(slm_context *context, const slm_reshuffle_params *params, slm_plan **out);
slm_status slm_plan_transpose(slm_context *context, const slm_transpose_params *params, slm_plan **out);
slm_status slm_plan_copy(slm_context *context, const slm_copy_params *params, slm_plan **out);
slm_status slm_plan_permute(slm_context *context, const slm_permute_params *params, slm_plan **out);
slm_status slm_plan_pattern(slm_context *context, const slm_pattern_params *params, slm_plan **out);
void slm_plan_destroy(slm_plan *plan);

// Return the plan's strategy, and a strategy's name: "auto", "registers" or "tiles".
slm_strategy slm_plan_strategy(const slm_plan *plan);
const char *slm_strategy_name(slm_strategy strategy);

// Returns a short description, with the predicted conflicts and occupancy of GPU tiles. `plan` owns the string.
const char *slm_plan_describe(const slm_plan *plan);

// Moves as many complete chunks, matrices or repetitions as src_bytes contains, possibly none, and blocks until they
// are in dst. The pointers may have any alignment, and the ranges must not overlap.
// A copy or a permutation moves one array, and fails if src_bytes or dst_bytes is too small. Each pointer or buffer
// offset refers to the lowest address that the operand accesses.
slm_status slm_plan_run(slm_plan *plan, void *dst, size_t dst_bytes, const void *src, size_t src_bytes);

typedef struct {
    size_t count;     // the number of chunks, matrices or repetitions to move; 0 means the plan's default count
    bool exact_count; // if true, a `count` of 0 moves nothing instead of selecting the default
    size_t dst_offset_bytes;
    size_t src_offset_bytes;
    const cl_event *wait_list;
    size_t wait_count;
    cl_event *event; // receives an event that the caller releases
} slm_enqueue_params;

// Enqueues a non-blocking move between two buffers of the context, or within one buffer. `params` may be NULL.
slm_status slm_plan_enqueue(slm_plan *plan, cl_mem dst, cl_mem src, const slm_enqueue_params *params);

SLM_END_API

#endif
