#include "plan/strided/problem.h"

#include <stdckdint.h>
#include <string.h>

#include "base/sizes.h"

void slm_problem_reverse_axis(slm_problem *problem, size_t axis)
{
    slm_axis *const reversed = &problem->axes[axis];
    problem->first_channel += (reversed->size - 1) * (size_t)reversed->channel_step;
    reversed->dst_stride = -reversed->dst_stride;
    reversed->src_stride = -reversed->src_stride;
    reversed->channel_step = -reversed->channel_step;
}

static void canonicalize_axes(slm_problem *problem)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < problem->rank; i++) {
        if (problem->axes[i].dst_stride < 0)
            slm_problem_reverse_axis(problem, i);
        if (get_axis_limit(problem, i) > 1)
            problem->axes[kept_count++] = problem->axes[i];
    }
    problem->rank = kept_count;
}

static void sort_axes_by_dst_stride(slm_problem *problem)
{
    const slm_problem unsorted = *problem;
    size_t order[SLM_MAX_AXES] = {};
    slm_problem_sort_axes(&unsorted, SLM_DST, order);
    for (size_t i = 0; i < problem->rank; i++)
        problem->axes[i] = unsorted.axes[order[i]];
}

static bool can_fuse_axes(const slm_axis *inner, const slm_axis *outer)
{
    ptrdiff_t src_end = 0, dst_end = 0;
    return !inner->masked && !outer->masked && !inner->channel_step && !outer->channel_step &&
           !ckd_mul(&src_end, inner->size, inner->src_stride) && !ckd_mul(&dst_end, inner->size, inner->dst_stride) &&
           outer->src_stride == src_end && outer->dst_stride == dst_end;
}

static void fuse_axes(slm_problem *problem)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < problem->rank; i++) {
        if (kept_count > 0 && can_fuse_axes(&problem->axes[kept_count - 1], &problem->axes[i]))
            problem->axes[kept_count - 1].size *= problem->axes[i].size;
        else
            problem->axes[kept_count++] = problem->axes[i];
    }
    problem->rank = kept_count;
}

// Inserts the element's bytes as axis 0, fuses axis 0 with contiguous axes, and sets elem_bytes to the fused size.
static void merge_shared_run_into_element(slm_problem *problem)
{
    memmove(problem->axes + 1, problem->axes, problem->rank++ * sizeof *problem->axes);
    problem->axes[0] = (slm_axis){.size = problem->elem_bytes, .src_stride = 1, .dst_stride = 1};
    problem->elem_bytes = 1;
    fuse_axes(problem);
    if (get_axis_limit(problem, 0) > SLM_MAX_NORMALISED_ELEM_BYTES)
        return;
    problem->elem_bytes = problem->axes[0].size;
    memmove(problem->axes, problem->axes + 1, --problem->rank * sizeof *problem->axes);
}

void slm_problem_normalize(slm_problem *problem)
{
    canonicalize_axes(problem);
    sort_axes_by_dst_stride(problem);
    fuse_axes(problem);
    if (!problem->skip_lanes && !has_conversion(problem))
        merge_shared_run_into_element(problem);
}

slm_problem slm_problem_apply_count(const slm_problem *problem, size_t count)
{
    slm_problem result = *problem;
    if (result.has_count_axis)
        result.axes[result.rank - 1].size *= count;
    result.has_count_axis = false;
    return result;
}

size_t slm_problem_find_channel_axis(const slm_problem *problem)
{
    size_t axis = 0;
    while (axis < problem->rank && !problem->axes[axis].channel_step)
        axis++;
    return axis;
}

size_t slm_problem_get_bytes(const slm_problem *problem)
{
    return slm_problem_get_operand_bytes(problem, SLM_SRC);
}

size_t slm_problem_get_operand_bytes(const slm_problem *problem, slm_operand operand)
{
    size_t bytes = get_operand_elem_bytes(problem, operand);
    for (size_t i = 0; i < problem->rank; i++)
        bytes *= problem->axes[i].size;
    return bytes;
}

size_t slm_problem_get_total_bytes(const slm_problem *problem)
{
    size_t bytes = problem->elem_bytes + get_operand_elem_bytes(problem, SLM_DST);
    for (size_t i = 0; i < problem->rank; i++)
        if (!size_multiply(bytes, problem->axes[i].size, &bytes))
            return SIZE_MAX;
    return bytes;
}

size_t slm_problem_get_span(const slm_problem *problem, slm_operand operand)
{
    size_t bytes = get_operand_elem_bytes(problem, operand);
    for (size_t i = 0; i < problem->rank; i++)
        bytes += (problem->axes[i].size - 1) * get_absolute_stride(&problem->axes[i], operand);
    return bytes;
}

ptrdiff_t slm_problem_get_origin(const slm_problem *problem, slm_operand operand)
{
    ptrdiff_t origin = 0;
    for (size_t i = 0; i < problem->rank; i++)
        if (get_stride(&problem->axes[i], operand) < 0)
            origin -= (ptrdiff_t)(problem->axes[i].size - 1) * get_stride(&problem->axes[i], operand);
    return origin;
}

void slm_problem_sort_axes(const slm_problem *problem, slm_operand operand, size_t order[SLM_MAX_AXES])
{
    for (size_t i = 0; i < problem->rank; i++) {
        // Subtracting 1 makes a stride of 0 sort last.
        const size_t key = get_absolute_stride(&problem->axes[i], operand) - 1;
        size_t position = i;
        for (; position > 0 && get_absolute_stride(&problem->axes[order[position - 1]], operand) - 1 > key; position--)
            order[position] = order[position - 1];
        order[position] = i;
    }
}

size_t slm_problem_get_unit_bytes(const slm_problem *problem, size_t max_bytes)
{
    const bool has_run = starts_with_byte_run(problem);
    size_t bits = max_bytes | (has_run ? problem->axes[0].size : problem->elem_bytes);
    for (size_t i = has_run; i < problem->rank; i++)
        bits |= get_absolute_stride(&problem->axes[i], SLM_SRC) | get_absolute_stride(&problem->axes[i], SLM_DST);
    return size_get_lowest_bit(bits);
}

size_t slm_problem_count_contiguous_axes(const slm_problem *problem)
{
    size_t count = 0;
    for (size_t bytes = get_operand_elem_bytes(problem, SLM_DST);
         count < problem->rank && problem->axes[count].dst_stride == (ptrdiff_t)bytes;)
        bytes *= problem->axes[count++].size;
    return count;
}

size_t slm_problem_get_contiguous_bytes(const slm_problem *problem)
{
    size_t bytes = get_operand_elem_bytes(problem, SLM_DST);
    for (size_t axis = slm_problem_count_contiguous_axes(problem); axis-- > 0;)
        bytes *= problem->axes[axis].size;
    return bytes;
}

void slm_nd_iterator_seek(slm_nd_iterator *iterator, const slm_axis *axes, size_t rank, size_t linear_index)
{
    iterator->src = iterator->dst = 0;
    for (size_t i = 0; i < rank; linear_index /= axes[i++].size) {
        iterator->indices[i] = linear_index % axes[i].size;
        iterator->src += (ptrdiff_t)iterator->indices[i] * axes[i].src_stride;
        iterator->dst += (ptrdiff_t)iterator->indices[i] * axes[i].dst_stride;
    }
}

bool slm_nd_iterator_advance(slm_nd_iterator *iterator, const slm_axis *axes, size_t rank)
{
    for (size_t i = 0; i < rank; i++) {
        if (++iterator->indices[i] < axes[i].size) {
            iterator->src += axes[i].src_stride;
            iterator->dst += axes[i].dst_stride;
            return true;
        }
        iterator->indices[i] = 0;
        iterator->src -= (ptrdiff_t)(axes[i].size - 1) * axes[i].src_stride;
        iterator->dst -= (ptrdiff_t)(axes[i].size - 1) * axes[i].dst_stride;
    }
    return false;
}
