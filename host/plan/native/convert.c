// A tile is converted in runs that are contiguous in both operands. An operand without long runs is first packed:
//
//   source  --copy-->  buffer  --widen-->  --scale-->  --narrow-->  buffer  --copy-->  destination
#include "plan/native/convert.h"

#include <string.h>

#include "base/sizes.h"
#include "base/thread_pool.h"
#include "plan/conversion.h"
#include "plan/native/copy.h"
#include "plan/native/fp_environment.h"

enum {
    BUFFER_BYTES = 16 << 10,
    MIN_RUN_ELEMS = 64,      // an operand with shorter runs is packed
    MIN_CHANNEL_ELEMS = 128, // a run of this length ends at its channel, and needs no per-element factors
    CHUNK_ELEMS = 512,       // the elements that pass through all steps at once
    MAX_STEPS = 3,
};

typedef struct {
    const slm_problem *problem;
    slm_isa isa;
    unsigned char *dst;
    const unsigned char *src, *src_end; // `src` points to the element whose indices are all 0
    slm_convert_kernel *steps[MAX_STEPS];
    size_t step_count, dst_elem_bytes;
    size_t factor_bytes; // the size of a scale or a bias; 0 if there are none
    size_t extents[SLM_MAX_AXES];
    slm_axis grid[SLM_MAX_AXES];
    bool is_packed[2]; // indexed by slm_operand
} conversion;

// The state of one thread.
typedef struct {
    const conversion *job;
    // The tile, with the strides of the buffer for a packed operand. A run spans the first `run_rank` axes.
    slm_problem tile;
    size_t run_rank, run_elems;
    slm_native_copy copies[2]; // the copies of the packed operands, indexed by slm_operand
    size_t src_origin;
    slm_channel_range channels; // the channels of `factors`; `first` is SIZE_MAX if the list is not written yet
    size_t factor_count, chunk_elems;
    double factors[2 * CHUNK_ELEMS];
    alignas(LINE_BYTES) unsigned char buffers[2][BUFFER_BYTES];
} tile_converter;

static bool is_integer(slm_type type)
{
    return type <= SLM_ULONG || type == SLM_BOOL;
}

// Returns the type that holds each source value exactly, or else that convert.h applies the factors in.
static slm_type choose_wide_type(const slm_conversion *convert, size_t factor_bytes)
{
    const slm_type src = convert->src_type, dst = convert->dst_type, long_type = src == SLM_ULONG ? src : SLM_LONG;
    const size_t src_bytes = slm_type_bytes(src);
    if (factor_bytes == sizeof(float))
        return SLM_FLOAT;
    if (!is_integer(src))
        return factor_bytes || src == SLM_DOUBLE ? SLM_DOUBLE : SLM_FLOAT;
    if (factor_bytes)
        return src_bytes == 8 || dst == SLM_LONG || dst == SLM_ULONG ? long_type : SLM_DOUBLE;
    if (!is_integer(dst) && src_bytes <= 2)
        return SLM_FLOAT;
    return src_bytes <= 2 || src == SLM_INT ? SLM_INT : long_type;
}

static void choose_steps(conversion *job)
{
    slm_convert_kernel_finder *const find_kernel = SLM_GET_VARIANT(slm_find_convert_kernel, job->isa);
    const slm_conversion *const convert = &job->problem->convert;
    job->factor_bytes = slm_conversion_get_arithmetic_bytes(convert);
    job->step_count = 0;
    const slm_type wide_type = choose_wide_type(convert, job->factor_bytes);
    // Only the unscaled kernel from float to half uses vector instructions, so that kernel is a separate last step.
    const bool narrows_floats = wide_type == SLM_FLOAT && convert->dst_type == SLM_HALF;
    const slm_type dst_type = narrows_floats ? SLM_FLOAT : convert->dst_type;
    slm_type type = convert->src_type;
    if (type != wide_type && !find_kernel(type, dst_type, job->factor_bytes)) {
        job->steps[job->step_count++] = find_kernel(type, wide_type, 0);
        type = wide_type;
    }
    if (type != dst_type || job->factor_bytes)
        job->steps[job->step_count++] = find_kernel(type, dst_type, job->factor_bytes);
    if (narrows_floats)
        job->steps[job->step_count++] = find_kernel(SLM_FLOAT, SLM_HALF, 0);
}

// A tile spans MIN_RUN_ELEMS of the source's fastest axes, and then as much of the destination's as fits the buffers.
static void choose_extents(conversion *job)
{
    const slm_problem *const problem = job->problem;
    size_t order[SLM_MAX_AXES], elems = 1;
    slm_problem_sort_axes(problem, SLM_SRC, order);
    for (size_t i = 0; i < problem->rank; i++)
        elems *= job->extents[order[i]] = size_min(problem->axes[order[i]].size, size_ceil_div(MIN_RUN_ELEMS, elems));
    const size_t dst_elem_bytes = get_operand_elem_bytes(problem, SLM_DST);
    const size_t max_elems = BUFFER_BYTES / size_max(problem->elem_bytes, job->is_packed[SLM_DST] ? dst_elem_bytes : 1);
    for (size_t axis = 0; axis < problem->rank; axis++) {
        const size_t other_elems = elems / job->extents[axis], size = problem->axes[axis].size;
        job->extents[axis] = size_min(size, max_elems / other_elems);
        if (job->extents[axis] < size && job->extents[axis] > SLM_CONVERT_BLOCK)
            job->extents[axis] = size_round_down(job->extents[axis], SLM_CONVERT_BLOCK);
        elems = other_elems * job->extents[axis];
        if (job->extents[axis] < size)
            break;
    }
}

static size_t count_contiguous_elems(const slm_problem *problem, slm_operand operand)
{
    size_t elems = 1;
    for (const slm_axis *axis = problem->axes; axis < problem->axes + problem->rank; elems *= axis++->size)
        if (get_stride(axis, operand) != (ptrdiff_t)(elems * get_operand_elem_bytes(problem, operand)))
            break;
    return elems;
}

// Plans the copy between one operand of the tile and its buffer, and gives the tile the buffer's strides.
static void pack_operand(tile_converter *converter, slm_operand operand)
{
    slm_problem *const tile = &converter->tile;
    slm_problem copy = {.elem_bytes = get_operand_elem_bytes(tile, operand), .rank = tile->rank};
    ptrdiff_t packed_stride = (ptrdiff_t)copy.elem_bytes;
    for (size_t i = 0; i < tile->rank; packed_stride *= (ptrdiff_t)tile->axes[i++].size) {
        slm_axis *const axis = &tile->axes[i];
        copy.axes[i] = (slm_axis){axis->size, operand == SLM_SRC ? axis->src_stride : packed_stride,
                                  operand == SLM_SRC ? packed_stride : axis->dst_stride, false, 0};
        *(operand == SLM_SRC ? &axis->src_stride : &axis->dst_stride) = packed_stride;
    }
    slm_problem_normalize(&copy);
    slm_native_copy_init(&converter->copies[operand], &copy);
}

// A run that spans several channels has a factor list with a whole number of periods.
static void find_run(tile_converter *converter)
{
    const slm_problem *const tile = &converter->tile;
    const size_t max_elems = size_min(count_contiguous_elems(tile, SLM_SRC), count_contiguous_elems(tile, SLM_DST));
    converter->channels = (slm_channel_range){SIZE_MAX, 1, CHUNK_ELEMS, 0};
    converter->run_elems = 1;
    for (converter->run_rank = 0; converter->run_elems < max_elems; converter->run_rank++) {
        const slm_axis *const axis = &tile->axes[converter->run_rank];
        if (axis->channel_step && converter->run_elems >= MIN_CHANNEL_ELEMS)
            break;
        if (axis->channel_step)
            converter->channels = (slm_channel_range){SIZE_MAX, axis->size, converter->run_elems, axis->channel_step};
        converter->run_elems *= axis->size;
    }
    const size_t period = converter->channels.count * converter->channels.repeats;
    converter->chunk_elems = size_round_down(CHUNK_ELEMS, size_min(period, CHUNK_ELEMS));
    converter->factor_count = size_max(
        converter->channels.step ? size_min(converter->chunk_elems, converter->run_elems) : 0, SLM_CONVERT_BLOCK);
}

// Plans the tile at `indices` of the grid, unless the previous tile has the same extents.
static void plan_tile(tile_converter *converter, const size_t *indices)
{
    const conversion *const job = converter->job;
    slm_problem *const tile = &converter->tile;
    bool has_changed = converter->run_elems == 0;
    for (size_t i = 0; i < tile->rank; i++) {
        const size_t size = size_min(job->extents[i], job->problem->axes[i].size - indices[i] * job->extents[i]);
        has_changed |= tile->axes[i].size != size;
        tile->axes[i].size = size;
    }
    if (!has_changed)
        return;
    for (size_t i = 0; i < tile->rank; i++) {
        tile->axes[i].src_stride = job->problem->axes[i].src_stride;
        tile->axes[i].dst_stride = job->problem->axes[i].dst_stride;
    }
    converter->src_origin = (size_t)slm_problem_get_origin(tile, SLM_SRC);
    for (slm_operand operand = SLM_SRC; operand <= SLM_DST; operand++)
        if (job->is_packed[operand])
            pack_operand(converter, operand);
    find_run(converter);
}

static void convert_chunk(const tile_converter *converter, void *dst, const void *src, size_t count)
{
    const conversion *const job = converter->job;
    const void *const biases = (const char *)converter->factors + converter->factor_count * job->factor_bytes;
    alignas(LINE_BYTES) double values[MAX_STEPS - 1][CHUNK_ELEMS];
    for (size_t i = 0; i < job->step_count; i++) {
        void *const output = i + 1 < size_min(job->step_count, MAX_STEPS) ? values[i] : dst;
        job->steps[i](output, src, count, converter->factors, biases, converter->channels.step != 0);
        src = output;
    }
}

static void convert_run(tile_converter *converter, unsigned char *dst, const unsigned char *src, size_t first_channel)
{
    const conversion *const job = converter->job;
    const size_t src_bytes = job->problem->elem_bytes, dst_bytes = job->dst_elem_bytes;
    for (size_t first = 0; first < converter->run_elems; first += converter->chunk_elems) {
        if (job->factor_bytes && converter->channels.first != first_channel) {
            converter->channels.first = first_channel;
            slm_write_channel_factors(&job->problem->convert, converter->channels, converter->factor_count,
                                      converter->factors);
        }
        const size_t count = size_min(converter->chunk_elems, converter->run_elems - first);
        if (count >= SLM_CONVERT_BLOCK) {
            convert_chunk(converter, dst + first * dst_bytes, src + first * src_bytes, count);
            continue;
        }
        double padded_src[SLM_CONVERT_BLOCK] = {}, padded_dst[SLM_CONVERT_BLOCK];
        memcpy(padded_src, src + first * src_bytes, count * src_bytes);
        convert_chunk(converter, padded_dst, padded_src, SLM_CONVERT_BLOCK);
        memcpy(dst + first * dst_bytes, padded_dst, count * dst_bytes);
    }
}

static void convert_tile(tile_converter *converter, const slm_nd_iterator *origin)
{
    const conversion *const job = converter->job;
    const slm_problem *const tile = &converter->tile;
    const slm_native_copy *const copies = converter->copies;
    unsigned char *const dst = job->is_packed[SLM_DST] ? converter->buffers[SLM_DST] : job->dst + origin->dst;
    const unsigned char *const src = job->is_packed[SLM_SRC] ? converter->buffers[SLM_SRC] : job->src + origin->src;
    // NOLINTBEGIN(clang-analyzer-core.CallAndMessage): plan_tile() initializes the copy of each packed operand
    if (job->is_packed[SLM_SRC])
        slm_native_copy_run(&copies[SLM_SRC], job->isa, converter->buffers[SLM_SRC],
                            job->src + origin->src - converter->src_origin, job->src_end, 0,
                            copies[SLM_SRC].tile_count);

    const size_t axis = slm_problem_find_channel_axis(tile), run_rank = converter->run_rank;
    const size_t step = axis < tile->rank ? (size_t)tile->axes[axis].channel_step : 0;
    const size_t first_channel = tile->first_channel + (step ? origin->indices[axis] * job->extents[axis] * step : 0);
    slm_nd_iterator run;
    slm_nd_iterator_seek(&run, tile->axes + run_rank, tile->rank - run_rank, 0);
    do
        convert_run(converter, dst + run.dst, src + run.src,
                    first_channel + (step && axis >= run_rank ? run.indices[axis - run_rank] * step : 0));
    while (slm_nd_iterator_advance(&run, tile->axes + run_rank, tile->rank - run_rank));

    if (job->is_packed[SLM_DST])
        slm_native_copy_run(&copies[SLM_DST], job->isa, job->dst + origin->dst, dst,
                            dst + slm_problem_get_operand_bytes(tile, SLM_DST), 0, copies[SLM_DST].tile_count);
    // NOLINTEND(clang-analyzer-core.CallAndMessage)
}

static void convert_tiles(const void *data, size_t first, size_t end)
{
    tile_converter converter; // too large to clear
    const conversion *const job = converter.job = data;
    converter.tile = *job->problem;
    converter.run_elems = 0;
    const unsigned long environment = slm_reset_fp_environment();
    slm_nd_iterator origin;
    slm_nd_iterator_seek(&origin, job->grid, job->problem->rank, first);
    for (; first < end; first++, slm_nd_iterator_advance(&origin, job->grid, job->problem->rank)) {
        plan_tile(&converter, origin.indices);
        convert_tile(&converter, &origin);
    }
    slm_restore_fp_environment(environment);
}

void slm_native_convert(const slm_problem *problem, slm_isa isa, size_t thread_count, unsigned char *dst,
                        const unsigned char *src)
{
    conversion job = {.problem = problem,
                      .isa = isa,
                      .dst_elem_bytes = get_operand_elem_bytes(problem, SLM_DST),
                      .dst = dst,
                      .src = src + slm_problem_get_origin(problem, SLM_SRC),
                      .src_end = src + slm_problem_get_span(problem, SLM_SRC)};
    const size_t min_elems = size_min(MIN_RUN_ELEMS, slm_problem_get_bytes(problem) / problem->elem_bytes);
    for (slm_operand operand = SLM_SRC; operand <= SLM_DST; operand++)
        job.is_packed[operand] = count_contiguous_elems(problem, operand) < min_elems;
    choose_steps(&job);
    choose_extents(&job);
    size_t tile_count = 1;
    for (size_t i = 0, inner_elems = 1; i < problem->rank; inner_elems *= job.extents[i++]) {
        const slm_axis *const axis = &problem->axes[i];
        // A run's period of factors must fit in one chunk.
        if (axis->channel_step)
            job.extents[i] = size_min(job.extents[i], CHUNK_ELEMS / size_min(inner_elems, MIN_CHANNEL_ELEMS));
        const ptrdiff_t extent = (ptrdiff_t)job.extents[i];
        job.grid[i] = (slm_axis){size_ceil_div(axis->size, job.extents[i]), axis->src_stride * extent,
                                 axis->dst_stride * extent, false, 0};
        tile_count *= job.grid[i].size;
    }
    slm_run_tasks(convert_tiles, &job, tile_count, thread_count);
}
