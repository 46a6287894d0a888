// A regular file is processed block by block. A pipe is streamed if each index of its first axis (a slab) maps to one
// slab of the result, or if it fits in memory. Any other pipe is first copied to a temporary file.
#include "cli/permute/permutation.h"

#include <inttypes.h>
#include <stdio.h>

#include "array_io/array_output.h"
#include "array_io/file_copy.h"
#include "array_io/stream.h"
#include "base/error.h"
#include "base/sizes.h"
#include "support/temporary_file.h"

typedef struct {
    const permutation *job;
    const file_options *options;
    array_input *input;
    size_t inferred_axis;      // the axis whose size is inferred, or the rank if there is none
    bool needs_row_major_copy; // no view of the Fortran-order input has the job's shape
    file_move move;
    array_type result_type;
    array_output output;
} run_t;

static bool has_inferred_axis(const run_t *run)
{
    return run->inferred_axis < run->job->shape.rank;
}

// Returns whether the shape remains unknown until the end of the input.
static bool is_length_unknown(const run_t *run)
{
    return has_inferred_axis(run) && !run->input->file.is_seekable;
}

// Until the input pipe reaches EOF, the inferred size is set to the maximum. A slice preserves the maximum only if the
// slice selects the full axis.
static array_shape get_source_shape(const run_t *run)
{
    array_shape shape = run->job->shape;
    if (has_inferred_axis(run))
        shape.sizes[run->inferred_axis] =
            (is_length_unknown(run) ? ARRAY_MAX_BYTES : run->input->file.data_bytes) / run->input->file.unit_bytes;
    return shape;
}

static slm_status find_named_channel_axis(const run_t *run, size_t *found)
{
    const array_view *const view = &run->move.view;
    const int64_t named = run->job->channel_axis, rank = (int64_t)run->job->shape.rank;
    for (*found = 0; *found < view->shape.rank; ++*found)
        if ((int64_t)view->source_axes[*found] == (named < 0 ? named + rank : named))
            return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "--channel-axis %" PRId64 " is not an axis of IN, or --slice removes it", named);
}

// Selects the axis of size `channels`. If several match, prefers the last axis of the source or of the result.
static slm_status infer_channel_axis(const run_t *run, size_t channels, size_t *found)
{
    const array_view *const view = &run->move.view;
    size_t matches = 0, last_matches = 0;
    for (size_t axis = 0; axis < view->shape.rank; axis++) {
        if (view->shape.sizes[axis] != channels)
            continue;
        const bool is_last = axis + 1 == view->shape.rank || view->source_axes[axis] + 1 == run->job->shape.rank;
        if (is_last || last_matches == 0)
            *found = axis;
        matches++;
        last_matches += is_last;
    }
    if (matches == 1 || last_matches == 1)
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "--scale or --bias has %zu values, and %s", channels,
                    matches ? "several axes have that size; select one with --channel-axis"
                            : "no axis of the result has that size");
}

static slm_status choose_channel_axis(run_t *run)
{
    slm_conversion *const convert = &run->move.convert;
    const size_t channels = size_max(convert->scale_count, convert->bias_count);
    if (size_min(convert->scale_count, convert->bias_count) > 1 && convert->scale_count != convert->bias_count)
        return slm_fail(SLM_ERR_ARGUMENT, "--scale has %zu values, but --bias has %zu", convert->scale_count,
                        convert->bias_count);
    if (channels <= 1)
        return SLM_OK;
    SLM_TRY(run->job->has_channel_axis ? find_named_channel_axis(run, &convert->channel_axis)
                                       : infer_channel_axis(run, channels, &convert->channel_axis));
    const size_t size = run->move.view.shape.sizes[convert->channel_axis];
    // If the channel axis is the inferred axis, its size is validated after the input pipe reaches EOF.
    if (size == channels ||
        (is_length_unknown(run) && run->move.view.source_axes[convert->channel_axis] == run->inferred_axis))
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "--scale or --bias has %zu values, but the channel axis has a size of %zu",
                    channels, size);
}

static slm_status choose_types(run_t *run)
{
    const permutation *const job = run->job;
    const array_type *const from = &run->input->type;
    const bool has_new_type = array_type_is_known(&job->dst_type);
    run->result_type = *from;
    run->move.convert = job->convert;
    if (!has_new_type && !job->convert.scales && !job->convert.biases)
        return SLM_OK;
    const array_type *const to = has_new_type ? &job->dst_type : from;
    if (from->scalar == SLM_UNTYPED || to->scalar == SLM_UNTYPED || array_type_get_kind(to) == 'b')
        return slm_fail(SLM_ERR_ARGUMENT,
                        "cannot convert %s to %s; conversions are between integer and floating types%s",
                        array_type_format(from).text, array_type_format(to).text, array_type_get_hint(from));
    array_type_parse_name(slm_type_name(to->scalar), &run->result_type);
    if (job->dst_type.is_big_endian)
        array_type_set_big_endian(&run->result_type);
    run->move.swapped_result = &run->result_type;
    run->move.convert.src_type = array_type_get_kind(from) == 'b' ? SLM_BOOL : from->scalar;
    run->move.convert.dst_type = to->scalar;
    return SLM_OK;
}

static slm_status choose_view(run_t *run)
{
    const permutation *const job = run->job;
    const array_shape shape = get_source_shape(run);
    array_view *const view = &run->move.view;
    const array_input *const input = run->input;
    if (input->fortran_order) {
        *view = array_view_make_contiguous(&input->shape, input->type.bytes, true);
        run->needs_row_major_copy = !array_view_reshape(view, &shape) || job->masked;
    }
    if (!input->fortran_order || run->needs_row_major_copy)
        *view = array_view_make_contiguous(&shape, input->type.bytes, false);
    SLM_TRY(array_view_slice(view, &job->slice));
    return job->axis_count > 0 ? array_view_permute(view, job->axes, job->axis_count) : SLM_OK;
}

static bool is_empty(const run_t *run)
{
    return array_shape_count_elements(&run->move.view.shape, 0) == 0 || run->move.view.elem_bytes == 0;
}

// Initializes `stream` and the shape of one `batch`. Returns false if the input cannot be streamed.
static bool plan_stream(const run_t *run, stream_params *stream, array_shape *batch)
{
    const file_move *const move = &run->move;
    const array_view *const view = &move->view;
    const array_shape source = get_source_shape(run);
    const bool has_channels = move->convert.scale_count > 1 || move->convert.bias_count > 1;
    const bool keeps_slabs = view->shape.rank > 0 && view->source_axes[0] == 0 && view->strides_bytes[0] > 0 &&
                             view->shape.sizes[0] == source.sizes[0] && !run->input->fortran_order &&
                             !(has_channels && move->convert.channel_axis == 0);
    if (is_empty(run) || (is_length_unknown(run) && !(keeps_slabs && run->inferred_axis == 0)))
        return false;
    const size_t first_axis = keeps_slabs ? 1 : 0;
    *stream = (stream_params){
        .src_unit_bytes = array_shape_count_elements(&source, first_axis) * view->elem_bytes,
        .dst_unit_bytes = array_shape_count_elements(&view->shape, first_axis) * file_move_get_dst_elem_bytes(move),
        .units = 1,
        .skipped_bytes = array_view_get_min_offset(view),
        .swapped = file_move_get_swapped_type(move),
        .swapped_result = move->swapped_result,
    };
    *batch = view->shape;
    if (keeps_slabs)
        batch->sizes[0] = stream->units = stream_get_batch_units(stream->src_unit_bytes, source.sizes[0]);
    return run->job->masked || stream->src_unit_bytes + stream->dst_unit_bytes <= move->memory_bytes;
}

// `bytes` is the length of the input's data, or ARRAY_INFERRED_SIZE.
static array_shape get_result_shape(const run_t *run, size_t bytes)
{
    const array_input *const input = run->input;
    const bool is_known = bytes != ARRAY_INFERRED_SIZE;
    if (run->job->shape_rule == RESULT_INPUT_SHAPE)
        return input->is_npy ? input->shape : (array_shape){1, {is_known ? bytes / input->type.bytes : bytes}};
    array_shape shape = run->move.view.shape, rest = {};
    if (is_length_unknown(run))
        shape.sizes[0] = is_known ? bytes / run->input->file.unit_bytes : ARRAY_INFERRED_SIZE;
    if (run->job->shape_rule == RESULT_PERMUTED_SHAPE || shape.sizes[0] != 1)
        return shape;
    (void)array_shape_append(&rest, &shape, 1);
    return rest;
}

static slm_status open_output(run_t *run)
{
    const array_shape shape =
        get_result_shape(run, is_length_unknown(run) ? ARRAY_INFERRED_SIZE : run->input->file.data_bytes);
    const array_output_params params = {.name = run->options->files[1],
                                        .type = &run->result_type,
                                        .shape = &shape,
                                        .raw = run->options->flags.raw,
                                        .inputs = run->input,
                                        .input_count = 1};
    return array_output_open(&params, &run->output);
}

static slm_status plan_batch(const run_t *run, const array_shape *batch, slm_plan **plan)
{
    if (!run->job->masked)
        return file_move_create_plan(&run->move, batch, run->move.view.strides_bytes, nullptr, plan);
    SLM_TRY(slm_plan_reshuffle(run->move.context, run->job->masked, plan));
    if (run->move.prints_plan)
        fprintf(stderr, "%s\n", slm_plan_describe(*plan));
    return SLM_OK;
}

static slm_status stream_permutation(run_t *run, const stream_params *stream, const array_shape *batch)
{
    input_file *const file = &run->input->file;
    slm_plan *plan = nullptr;
    SLM_TRY(open_output(run));
    SLM_TRY(plan_batch(run, batch, &plan));
    const slm_status status = stream_through_plan(plan, stream, file, &run->output.file);
    slm_plan_destroy(plan);
    if (status != SLM_OK || !is_length_unknown(run))
        return status;
    const array_shape shape = get_result_shape(run, file->bytes_read);
    return array_output_update_header(&run->output, &shape);
}

static slm_status run_permutation_on_device(run_t *run)
{
    input_file *const file = &run->input->file;
    if (run->needs_row_major_copy)
        SLM_TRY(convert_to_row_major(run->move.context, run->input));
    stream_params stream;
    array_shape batch;
    if ((!file->is_seekable || run->job->masked) && plan_stream(run, &stream, &batch))
        return stream_permutation(run, &stream, &batch);
    if (is_length_unknown(run)) {
        SLM_TRY(spool_input(file));
        SLM_TRY(choose_view(run));
        SLM_TRY(choose_channel_axis(run));
    }
    // Reserve the output's disk space before a pipe is copied to a temporary file.
    SLM_TRY(open_output(run));
    SLM_TRY(spool_input(file));
    return is_empty(run) ? SLM_OK : file_move_run(&run->move, file, &run->output.file, run->output.header_bytes);
}

slm_status permutation_run(const permutation *job, const file_options *options, array_input *input)
{
    run_t run = {
        .job = job,
        .options = options,
        .input = input,
        .inferred_axis = array_shape_find_inferred_axis(&job->shape),
        .move = {.type = &input->type, .strategy = options->strategy, .prints_plan = options->prints_plan},
        .output.file.fd = -1,
    };
    SLM_TRY(choose_types(&run));
    SLM_TRY(choose_view(&run));
    SLM_TRY(choose_channel_axis(&run));
    SLM_TRY(array_output_check(options->files[1], options->flags.raw));
    const slm_context_params device = {.device = options->device, .target = options->target};
    SLM_TRY(slm_context_create(&device, &run.move.context));
    run.move.memory_bytes = file_move_get_memory_budget(run.move.context);
    const slm_status status = array_output_close(&run.output, run_permutation_on_device(&run));
    slm_context_destroy(run.move.context);
    return status;
}
