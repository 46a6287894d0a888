// The common representation of reshuffles, transposes, permutations and copies: for each N-d index, one element moves
// from a source offset to a destination offset. These functions make no OpenCL call.
#pragma once

#include <slm/slm.h>

enum {
    SLM_MAX_AXES = SLM_MAX_RANK + 1,      // an element's bytes may become one more axis
    SLM_MAX_NORMALISED_ELEM_BYTES = 2048, // the maximum elem_bytes of a normalized problem
};

// The maximum size or span in bytes, low enough that the sum of a few spans fits in a ptrdiff_t.
constexpr size_t SLM_MAX_SPAN_BYTES = (size_t)1 << 61;

typedef struct {
    size_t size;
    ptrdiff_t src_stride, dst_stride; // the byte strides of the source and the destination
    bool masked;                      // whether the axis indexes the lanes of skip_lanes
    int channel_step;                 // 1 or -1 for a conversion's channel axis; otherwise 0
} slm_axis;

// An operand is addressed by its lowest byte, so reversing an axis in both operands does not change the move.
//
// In the normal form:
// - no axis has size 1, and contiguous axes are fused;
// - the destination's strides are positive and ascending, so axis 0 is its fastest;
// - the element is the run that is contiguous in both operands. If that run exceeds SLM_MAX_NORMALISED_ELEM_BYTES or
//   grows with the count, it is axis 0 instead, and elem_bytes is 1. A mask or a conversion preserves elem_bytes.
typedef struct {
    size_t elem_bytes; // the size of a source element
    size_t rank;
    slm_axis axes[SLM_MAX_AXES];
    // If set, each call multiplies the last axis's size by its count. Normalisation never removes or moves that axis.
    bool has_count_axis;
    // `fill`, replicated to 8 bytes, replaces the elements in skip_lanes. The lane is 0 without a masked axis.
    uint64_t skip_lanes, fill;
    // The types are SLM_UNTYPED for a bitwise copy. The caller owns the scales and biases; channel_axis is unused.
    slm_conversion convert;
    size_t first_channel; // the channel of the element whose indices are all 0
} slm_problem;

static inline bool has_conversion(const slm_problem *problem)
{
    return problem->convert.dst_type != SLM_UNTYPED;
}

// Returns the size of `axis`, or SIZE_MAX for the count axis, which has no upper bound.
static inline size_t get_axis_limit(const slm_problem *problem, size_t axis)
{
    return problem->has_count_axis && axis + 1 == problem->rank ? SIZE_MAX : problem->axes[axis].size;
}

// Returns whether axis 0 is a run of bytes that is contiguous in both operands.
static inline bool starts_with_byte_run(const slm_problem *problem)
{
    return !has_conversion(problem) && !problem->skip_lanes && problem->rank > 0 && problem->axes[0].src_stride == 1 &&
           problem->axes[0].dst_stride == 1;
}

// These functions validate `params`, and initialize and normalize `problem`. An empty problem has elem_bytes == 0.
slm_status slm_problem_init_reshuffle(const slm_reshuffle_params *params, slm_problem *problem);
slm_status slm_problem_init_transpose(const slm_transpose_params *params, slm_problem *problem);
slm_status slm_problem_init_permute(const slm_permute_params *params, slm_problem *problem);
slm_status slm_problem_init_copy(const slm_copy_params *params, slm_problem *problem);

// Rejects a destination with overlapping elements. Its span must be at most SLM_MAX_SPAN_BYTES.
slm_status slm_problem_check_overlap(const slm_problem *problem);

void slm_problem_normalize(slm_problem *problem);

// Reverses `axis` in both operands, which does not change the move.
void slm_problem_reverse_axis(slm_problem *problem, size_t axis);

// Returns `problem` with its count axis multiplied by `count` and has_count_axis cleared.
slm_problem slm_problem_apply_count(const slm_problem *problem, size_t count);

typedef enum { SLM_SRC, SLM_DST } slm_operand;

static inline size_t get_operand_elem_bytes(const slm_problem *problem, slm_operand operand)
{
    return operand == SLM_DST && has_conversion(problem) ? slm_type_bytes(problem->convert.dst_type)
                                                         : problem->elem_bytes;
}

// Return the total size in bytes of all elements of the source, and of all elements of `operand`.
size_t slm_problem_get_bytes(const slm_problem *problem);
size_t slm_problem_get_operand_bytes(const slm_problem *problem, slm_operand operand);

// Returns the sum of both operands' sizes, or SIZE_MAX on overflow.
size_t slm_problem_get_total_bytes(const slm_problem *problem);

// Returns the channel axis, or the rank if there is none.
size_t slm_problem_find_channel_axis(const slm_problem *problem);

static inline ptrdiff_t get_stride(const slm_axis *axis, slm_operand operand)
{
    return operand == SLM_DST ? axis->dst_stride : axis->src_stride;
}

static inline size_t get_magnitude(ptrdiff_t stride)
{
    return stride < 0 ? -(size_t)stride : (size_t)stride;
}

static inline size_t get_absolute_stride(const slm_axis *axis, slm_operand operand)
{
    return get_magnitude(get_stride(axis, operand));
}

// Return byte offsets from the lowest address of `operand`: one past the last byte (span), and element 0 (origin).
size_t slm_problem_get_span(const slm_problem *problem, slm_operand operand);
ptrdiff_t slm_problem_get_origin(const slm_problem *problem, slm_operand operand);

// Sorts the axes by ascending absolute stride in `operand`. Axes with a stride of 0 come last.
void slm_problem_sort_axes(const slm_problem *problem, slm_operand operand, size_t order[SLM_MAX_AXES]);

// Returns the largest power of two, up to `max_bytes`, that divides the element or byte run and all outer strides.
size_t slm_problem_get_unit_bytes(const slm_problem *problem, size_t max_bytes);

// Return the number of leading axes that are contiguous in the destination, and the bytes that these axes span.
size_t slm_problem_count_contiguous_axes(const slm_problem *problem);
size_t slm_problem_get_contiguous_bytes(const slm_problem *problem);

// Iterates over the indices of a problem, with axis 0 fastest. A zeroed iterator is at index 0.
typedef struct {
    size_t indices[SLM_MAX_AXES];
    ptrdiff_t src, dst; // byte offsets from the element whose indices are all 0
} slm_nd_iterator;

// Moves `iterator` to the element at `linear_index` of `rank` axes.
void slm_nd_iterator_seek(slm_nd_iterator *iterator, const slm_axis *axes, size_t rank, size_t linear_index);

// Advances `iterator` over `rank` axes. Returns false when the iterator wraps around to index 0.
bool slm_nd_iterator_advance(slm_nd_iterator *iterator, const slm_axis *axes, size_t rank);
