// Validates the parameters of each kind of strided move, and converts them to an slm_problem.
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "plan/conversion.h"
#include "plan/kernel_config.h"

static bool multiply_within_limit(size_t a, size_t b, size_t *product)
{
    return size_multiply(a, b, product) && *product <= SLM_MAX_SPAN_BYTES;
}

// Initializes the axes of a batch of matrices. A pitch of 0 means packed rows.
static slm_status init_matrix_batch(const slm_transpose_params *params, bool masks_rows, bool masks_cols,
                                    slm_problem *problem)
{
    const size_t elem_bytes = params->elem_bytes, count = size_max(params->batch, 1);
    const struct {
        const char *name;
        size_t pitch_bytes, row_elems, rows;
    } operands[] = {[SLM_SRC] = {"src_pitch_bytes", params->src_pitch_bytes, params->cols, params->rows},
                    [SLM_DST] = {"dst_pitch_bytes", params->dst_pitch_bytes, params->rows, params->cols}};
    size_t pitch_bytes[2], matrix_bytes[2];
    for (size_t operand = 0; operand < COUNT_OF(operands); operand++) {
        size_t row_bytes = 0, batch_bytes = 0;
        const bool row_fits = multiply_within_limit(operands[operand].row_elems, elem_bytes, &row_bytes);
        pitch_bytes[operand] = operands[operand].pitch_bytes ? operands[operand].pitch_bytes : row_bytes;
        if (row_fits && pitch_bytes[operand] < row_bytes)
            return slm_fail(SLM_ERR_ARGUMENT, "%s is %zu, but a row of %zu elements has %zu bytes",
                            operands[operand].name, pitch_bytes[operand], operands[operand].row_elems, row_bytes);
        if (!row_fits || !multiply_within_limit(operands[operand].rows, pitch_bytes[operand], &matrix_bytes[operand]) ||
            !multiply_within_limit(matrix_bytes[operand], count, &batch_bytes))
            return slm_fail(SLM_ERR_LIMIT, "%zu time(s) %zu x %zu elements of %zu bytes overflow size_t", count,
                            params->rows, params->cols, elem_bytes);
    }
    problem->elem_bytes = elem_bytes;
    problem->rank = 3;
    problem->axes[0] = (slm_axis){params->rows, (ptrdiff_t)pitch_bytes[SLM_SRC], (ptrdiff_t)elem_bytes, masks_rows, 0};
    problem->axes[1] = (slm_axis){params->cols, (ptrdiff_t)elem_bytes, (ptrdiff_t)pitch_bytes[SLM_DST], masks_cols, 0};
    problem->axes[2] = (slm_axis){1, (ptrdiff_t)matrix_bytes[SLM_SRC], (ptrdiff_t)matrix_bytes[SLM_DST], false, 0};
    problem->has_count_axis = true;
    slm_problem_normalize(problem);
    return SLM_OK;
}

slm_status slm_problem_init_reshuffle(const slm_reshuffle_params *params, slm_problem *problem)
{
    SLM_TRY(slm_check_direction(params->direction));
    SLM_TRY(slm_check_strategy(params->strategy));
    const size_t elem_bytes = params->elem_bytes;
    if (elem_bytes == 0 || elem_bytes > 8 || size_get_lowest_bit(elem_bytes) != elem_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "elem_bytes is %zu; it must be 1, 2, 4 or 8", elem_bytes);
    if (params->lanes == 0 || params->lanes > SLM_MAX_LANES)
        return slm_fail(SLM_ERR_ARGUMENT, "lanes is %zu; it must be 1 to %d", params->lanes, SLM_MAX_LANES);
    if (params->stride == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "stride is 0; it must be at least 1");

    *problem = (slm_problem){.skip_lanes = params->skip_lanes & UINT64_MAX >> (64 - params->lanes), .fill = UINT64_MAX};
    for (size_t offset = 0; params->fill && offset < sizeof problem->fill; offset += elem_bytes)
        memcpy((char *)&problem->fill + offset, params->fill, elem_bytes);
    const bool gather = params->direction == SLM_GATHER, masked = problem->skip_lanes != 0;
    const slm_transpose_params matrices = {.elem_bytes = elem_bytes,
                                           .batch = params->chunks,
                                           .rows = gather ? params->lanes : params->stride,
                                           .cols = gather ? params->stride : params->lanes};
    return init_matrix_batch(&matrices, masked && gather, masked && !gather, problem);
}

slm_status slm_problem_init_transpose(const slm_transpose_params *params, slm_problem *problem)
{
    SLM_TRY(slm_check_strategy(params->strategy));
    SLM_TRY(slm_check_elem_bytes(params->elem_bytes));
    if (params->rows == 0 || params->cols == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "rows is %zu and cols is %zu; both must be at least 1", params->rows,
                        params->cols);
    *problem = (slm_problem){};
    return init_matrix_batch(params, false, false, problem);
}

// Validates `shape`, computes the strides of a packed row-major array, and sets *is_empty if a dimension is 0.
static slm_status check_shape(size_t elem_bytes, size_t rank, const size_t *shape, ptrdiff_t *strides, bool *is_empty)
{
    if (elem_bytes == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "elem_bytes is 0; it must be at least 1");
    if (rank > SLM_MAX_RANK)
        return slm_fail(SLM_ERR_LIMIT, "rank is %zu; it must be 0 to %d", rank, SLM_MAX_RANK);
    if (rank > 0 && !shape)
        return slm_fail(SLM_ERR_ARGUMENT, "rank is %zu, but shape is NULL", rank);
    *is_empty = false;
    for (size_t axis = 0; axis < rank; axis++)
        *is_empty |= shape[axis] == 0;
    size_t bytes = *is_empty ? 0 : elem_bytes;
    if (bytes > SLM_MAX_SPAN_BYTES)
        return slm_fail(SLM_ERR_LIMIT, "an element of %zu bytes overflows size_t", elem_bytes);
    for (size_t axis = rank; axis-- > 0;) {
        strides[axis] = (ptrdiff_t)bytes;
        if (!multiply_within_limit(bytes, shape[axis], &bytes))
            return slm_fail(SLM_ERR_LIMIT, "the shape overflows size_t at axis %zu: %zu times %td bytes", axis,
                            shape[axis], strides[axis]);
    }
    return SLM_OK;
}

static slm_status check_span(const slm_problem *problem, slm_operand operand)
{
    size_t span = get_operand_elem_bytes(problem, operand);
    for (size_t i = 0; i < problem->rank; i++) {
        const slm_axis *const axis = &problem->axes[i];
        size_t axis_bytes = 0;
        if (!multiply_within_limit(axis->size - 1, get_absolute_stride(axis, operand), &axis_bytes) ||
            (span += axis_bytes) > SLM_MAX_SPAN_BYTES)
            return slm_fail(SLM_ERR_LIMIT, "the %s overflows size_t at axis %zu: %zu elements, %td bytes apart",
                            operand == SLM_DST ? "destination" : "source", i, axis->size, get_stride(axis, operand));
    }
    return SLM_OK;
}

// A backtracking search for two overlapping destination elements, over the differences of their indices.
typedef struct {
    const slm_problem *problem;
    size_t rank;
    size_t order[SLM_MAX_AXES];              // the axes with a size above 1, fastest first
    ptrdiff_t inner_span[SLM_MAX_AXES];      // the bytes that all faster axes span
    ptrdiff_t difference[SLM_MAX_AXES];      // the current index difference
    ptrdiff_t last_difference[SLM_MAX_AXES]; // the last index difference to try
    ptrdiff_t distance[SLM_MAX_AXES + 1];    // the byte distance summed over a level and all slower axes
} overlap_search;

static ptrdiff_t divide_rounding_down(ptrdiff_t a, ptrdiff_t b)
{
    return a / b - (a % b < 0);
}

// Limits the index difference at `level` to the range whose byte distance the faster axes can cancel.
static void init_search_level(overlap_search *search, size_t level)
{
    const slm_axis *const axis = &search->problem->axes[search->order[level]];
    const ptrdiff_t step = (ptrdiff_t)get_absolute_stride(axis, SLM_DST), max_difference = (ptrdiff_t)axis->size - 1;
    const ptrdiff_t distance = search->distance[level + 1], inner_span = search->inner_span[level];
    const ptrdiff_t first = divide_rounding_down(-inner_span - distance, step) + 1,
                    last = divide_rounding_down(inner_span - 1 - distance, step);
    search->difference[level] = (first > -max_difference ? first : -max_difference) - 1;
    search->last_difference[level] = last < max_difference ? last : max_difference;
}

// Slices and permutations of an array need one search step per axis. Only interleaved axes need backtracking.
slm_status slm_problem_check_overlap(const slm_problem *problem)
{
    enum { MOST_STEPS = 10000000 };
    overlap_search search = {.problem = problem};
    size_t order[SLM_MAX_AXES];
    slm_problem_sort_axes(problem, SLM_DST, order);
    ptrdiff_t span = (ptrdiff_t)get_operand_elem_bytes(problem, SLM_DST);
    for (size_t i = 0; i < problem->rank; i++) {
        const slm_axis *const axis = &problem->axes[order[i]];
        if (axis->size == 1)
            continue;
        if (axis->dst_stride == 0)
            return slm_fail(SLM_ERR_ARGUMENT,
                            "the destination overlaps itself: axis %zu has %zu elements, 0 bytes apart", order[i],
                            axis->size);
        search.order[search.rank] = order[i];
        search.inner_span[search.rank++] = span;
        span += (ptrdiff_t)((axis->size - 1) * get_absolute_stride(axis, SLM_DST));
    }
    size_t level = search.rank - 1;
    if (search.rank > 0)
        init_search_level(&search, level);
    for (size_t steps = 0; level < search.rank; steps++) {
        if (steps == MOST_STEPS)
            return slm_fail(SLM_ERR_LIMIT,
                            "the destination's axes interleave, and the check for overlapping elements exceeded %d "
                            "steps; split the copy into smaller copies",
                            MOST_STEPS);
        if (++search.difference[level] > search.last_difference[level]) {
            level++;
            continue;
        }
        search.distance[level] =
            search.distance[level + 1] +
            search.difference[level] * (ptrdiff_t)get_absolute_stride(&problem->axes[search.order[level]], SLM_DST);
        if (level > 0) {
            init_search_level(&search, --level);
            continue;
        }
        for (size_t i = search.rank; i-- > 0;) {
            const slm_axis *const axis = &problem->axes[search.order[i]];
            if (search.difference[i] != 0)
                return slm_fail(SLM_ERR_ARGUMENT,
                                "the destination overlaps itself: axis %zu has a stride of %td bytes, but one element "
                                "and its faster axes span %td",
                                search.order[i], axis->dst_stride, search.inner_span[i]);
        }
    }
    return SLM_OK;
}

slm_status slm_problem_init_copy(const slm_copy_params *params, slm_problem *problem)
{
    ptrdiff_t packed[2][SLM_MAX_RANK];
    bool is_empty = false;
    SLM_TRY(slm_check_strategy(params->strategy));
    slm_problem initial = {.elem_bytes = params->elem_bytes, .rank = params->rank, .convert = params->convert};
    SLM_TRY(slm_conversion_check_types(&initial.convert, &initial.elem_bytes));
    for (slm_operand operand = SLM_SRC; operand <= SLM_DST; operand++)
        SLM_TRY(check_shape(get_operand_elem_bytes(&initial, operand), params->rank, params->shape, packed[operand],
                            &is_empty));
    SLM_TRY(slm_conversion_check_channels(&initial.convert, params->rank, params->shape));
    slm_normalize_conversion(&initial);
    *problem = is_empty ? (slm_problem){} : initial;
    if (is_empty)
        return SLM_OK;
    for (size_t axis = 0; axis < params->rank; axis++) {
        slm_axis *const problem_axis = &problem->axes[axis];
        problem_axis->size = params->shape[axis];
        // The stride of an axis of size 1 is ignored, and may have any value.
        if (problem_axis->size == 1)
            continue;
        problem_axis->src_stride = (params->src_strides_bytes ? params->src_strides_bytes : packed[SLM_SRC])[axis];
        problem_axis->dst_stride = (params->dst_strides_bytes ? params->dst_strides_bytes : packed[SLM_DST])[axis];
    }
    SLM_TRY(check_span(problem, SLM_SRC));
    SLM_TRY(check_span(problem, SLM_DST));
    SLM_TRY(slm_problem_check_overlap(problem));
    slm_problem_normalize(problem);
    return SLM_OK;
}

slm_status slm_problem_init_permute(const slm_permute_params *params, slm_problem *problem)
{
    ptrdiff_t packed[SLM_MAX_RANK], src_strides[SLM_MAX_RANK];
    size_t shape[SLM_MAX_RANK], position_by_axis[SLM_MAX_RANK] = {};
    bool is_empty = false;
    size_t elem_bytes = params->elem_bytes;
    SLM_TRY(slm_conversion_check_types(&params->convert, &elem_bytes));
    SLM_TRY(check_shape(elem_bytes, params->rank, params->shape, packed, &is_empty));
    SLM_TRY(slm_conversion_check_channels(&params->convert, params->rank, params->shape));
    if (params->rank > 0 && !params->axes)
        return slm_fail(SLM_ERR_ARGUMENT, "rank is %zu, but axes is NULL", params->rank);
    for (size_t i = 0; i < params->rank; i++) {
        const size_t axis = params->axes[i];
        if (axis >= params->rank)
            return slm_fail(SLM_ERR_ARGUMENT, "axes[%zu] is %zu, but the rank is %zu", i, axis, params->rank);
        if (position_by_axis[axis])
            return slm_fail(SLM_ERR_ARGUMENT, "axis %zu repeats: it is axes[%zu] and axes[%zu]", axis,
                            position_by_axis[axis] - 1, i);
        position_by_axis[axis] = i + 1;
        shape[i] = params->shape[axis];
        src_strides[i] = packed[axis];
    }
    slm_conversion convert = params->convert;
    if (convert.channel_axis < params->rank)
        convert.channel_axis = position_by_axis[convert.channel_axis] - 1;
    return slm_problem_init_copy(&(slm_copy_params){.elem_bytes = elem_bytes,
                                                    .rank = params->rank,
                                                    .shape = shape,
                                                    .src_strides_bytes = src_strides,
                                                    .strategy = params->strategy,
                                                    .convert = convert},
                                 problem);
}
