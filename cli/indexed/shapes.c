// Determines the shapes of a gather's or scatter's operands, and validates them against each other.
#include <inttypes.h>

#include "array_io/file_copy.h"
#include "base/error.h"
#include "base/sizes.h"
#include "cli/indexed/job.h"
#include "results/pool.h"
#include "support/temporary_file.h"

static slm_status resolve_axis(indexed_run *run, size_t rank)
{
    const int64_t axis = run->job->axis;
    if (rank == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "the table '%s' has no axis to index", run->job->names[INPUT_TABLE]);
    if (axis < -(int64_t)rank || axis >= (int64_t)rank)
        return slm_fail(SLM_ERR_ARGUMENT, "--axis %" PRId64 " is out of range: the table has %zu %s%s", axis, rank,
                        rank == 1 ? "axis" : "axes",
                        run->inputs[INPUT_TABLE].is_npy || run->inputs[INPUT_VALUES].is_npy || run->job->shape.rank > 0
                            ? ""
                            : "; --shape gives a raw table its axes");
    run->axis = (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
    return SLM_OK;
}

// Sets `*result` to `shape`, with the `removed_count` axes from `axis` on replaced by `inserted`.
static slm_status replace_axes(const array_shape *shape, size_t axis, size_t removed_count, const array_shape *inserted,
                               array_shape *result)
{
    *result = *shape;
    result->rank = axis;
    SLM_TRY(array_shape_append(result, inserted, 0));
    return array_shape_append(result, shape, axis + removed_count);
}

// Sets `*shape` to the table's shape, which may have an inferred dimension, and resolves the indexed axis.
static slm_status find_table_shape(indexed_run *run, array_shape *shape)
{
    const array_input *const table = &run->inputs[INPUT_TABLE], *const values = &run->inputs[INPUT_VALUES];
    const array_input *const indices = &run->inputs[INPUT_INDICES];
    const size_t option_bytes = run->job->options.flags.elem_bytes;
    *shape = run->job->shape.rank > 0 ? run->job->shape : table->shape;
    if (table->is_npy || run->job->shape.rank > 0)
        return resolve_axis(run, shape->rank);
    *shape = (array_shape){1, {ARRAY_INFERRED_SIZE}};
    if (!values->is_npy) {
        if (option_bytes > table->type.bytes)
            shape->sizes[shape->rank++] = option_bytes / table->type.bytes;
        return resolve_axis(run, shape->rank);
    }
    if (values->shape.rank < indices->shape.rank)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' has the shape %s, but the indices have %zu %s", values->file.name,
                        array_shape_format(&values->shape).text, indices->shape.rank,
                        indices->shape.rank == 1 ? "axis" : "axes");
    SLM_TRY(resolve_axis(run, values->shape.rank - indices->shape.rank + 1));
    return replace_axes(&values->shape, run->axis, indices->shape.rank, &(array_shape){1, {ARRAY_INFERRED_SIZE}},
                        shape);
}

static slm_status apply_count_option(indexed_run *run, const array_shape *shape)
{
    array_input *const table = &run->inputs[INPUT_TABLE];
    if (array_shape_find_inferred_axis(shape) != run->axis)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "with --count, --shape must be -1 on the indexed axis, %zu, but the shape is %s", run->axis,
                        array_shape_format(shape).text);
    table->shape = *shape;
    table->shape.sizes[run->axis] = run->job->row_count;
    if (array_shape_get_bytes(&table->shape, 0, table->type.bytes, &(size_t){}))
        return SLM_OK;
    return slm_fail(SLM_ERR_LIMIT, "the table's shape %s, with elements of %zu bytes, overflows size_t",
                    array_shape_format(&table->shape).text, table->type.bytes);
}

// A pipe of unknown length is limited, so that an endless one does not fill the disk.
static slm_status measure_table(indexed_run *run)
{
    array_input *const table = &run->inputs[INPUT_TABLE];
    input_file *const file = &table->file;
    const size_t max_bytes = slm_context_device(run->context)->max_buffer_bytes;
    const bool is_unbounded = !file->is_seekable && file->bounds.max_bytes == SIZE_MAX;
    if (is_unbounded)
        SLM_TRY(input_set_bounds(file, (input_bounds){.max_bytes = size_round_up(max_bytes + 1, file->unit_bytes)}));
    SLM_TRY(array_input_infer_shape(table));
    if (is_unbounded && file->data_bytes > max_bytes)
        return slm_fail(SLM_ERR_LIMIT,
                        "'%s' is too long; a table of more than %zu bytes in a pipe needs its full --shape", file->name,
                        max_bytes);
    return SLM_OK;
}

static slm_status resolve_table(indexed_run *run)
{
    array_input *const table = &run->inputs[INPUT_TABLE];
    const size_t elem_bytes = table->type.bytes, option_bytes = run->job->options.flags.elem_bytes;
    array_shape shape;
    SLM_TRY(find_table_shape(run, &shape));
    size_t row_bytes = 0;
    array_shape_get_bytes(&shape, 1, elem_bytes, &row_bytes);
    if (option_bytes && option_bytes != elem_bytes && option_bytes != row_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "--elem-bytes %zu contradicts %s: an element has %zu bytes, and a row %zu",
                        option_bytes, table->is_npy || run->inputs[INPUT_VALUES].is_npy ? "the .npy header" : "--type",
                        elem_bytes, row_bytes);
    if (!table->file.name)
        return apply_count_option(run, &shape);
    SLM_TRY(array_input_set_shape(table, &shape, "--shape", format_slice_name(&shape)));
    return measure_table(run);
}

static slm_status resolve_indices(indexed_run *run)
{
    array_input *const indices = &run->inputs[INPUT_INDICES], *const mask = &run->inputs[INPUT_MASK];
    if (!array_type_is_known(&indices->type)) {
        const int64_t row_count = (int64_t)run->row_count;
        run->outlier = (index_text_outlier){.min = run->job->negative_from_end ? -row_count : 0, .max = row_count - 1};
        SLM_TRY(index_text_convert(indices, &run->outlier));
    }
    SLM_TRY(input_set_unit(&indices->file, indices->type.bytes, "indices"));
    SLM_TRY(convert_to_row_major(run->context, indices));
    SLM_TRY(spool_input(&indices->file));
    SLM_TRY(array_input_infer_shape(indices));
    const size_t count = run->index_count = array_shape_count_elements(&indices->shape, 0);
    if (!mask->file.name)
        return SLM_OK;
    if (mask->is_npy && (indices->is_npy ? !array_shapes_are_equal(&mask->shape, &indices->shape)
                                         : array_shape_count_elements(&mask->shape, 0) != count))
        return slm_fail(SLM_ERR_ARGUMENT, "the mask '%s' has the shape %s, but the indices have %s", mask->file.name,
                        array_shape_format(&mask->shape).text, array_shape_format(&indices->shape).text);
    SLM_TRY(input_set_bounds(&mask->file,
                             (input_bounds){count, count, true, pool_format("a mask for %zu indices", count)}));
    SLM_TRY(convert_to_row_major(run->context, mask));
    return spool_input(&mask->file);
}

static slm_status resolve_values(indexed_run *run)
{
    array_input *const values = &run->inputs[INPUT_VALUES];
    const array_text expected = array_shape_format(&run->list_shape);
    if (run->row_bytes > SLM_MAX_ROW_BYTES)
        return slm_fail(SLM_ERR_LIMIT, "a row of the table has %zu bytes; the maximum for a scatter is %d",
                        run->row_bytes, SLM_MAX_ROW_BYTES);
    if (!values->is_npy) {
        const char *const source = pool_format("the shape %s for %zu indices", expected.text, run->index_count);
        SLM_TRY(array_input_set_shape(values, &run->list_shape, source, nullptr));
    } else if (!array_shapes_are_equal(&run->list_shape, &values->shape)) {
        return slm_fail(SLM_ERR_ARGUMENT,
                        "'%s' has the shape %s, but indices of the shape %s on axis %zu of the table require %s",
                        values->file.name, array_shape_format(&values->shape).text,
                        array_shape_format(&run->inputs[INPUT_INDICES].shape).text, run->axis, expected.text);
    }
    // No batch reads empty values, so validate the length of a pipe here.
    if (values->file.bounds.max_bytes == 0)
        SLM_TRY(spool_input(&values->file));
    return convert_to_row_major(run->context, values);
}

static void fuse_table_axes(indexed_run *run)
{
    const array_input *const table = &run->inputs[INPUT_TABLE];
    array_shape leading_axes = table->shape;
    leading_axes.rank = run->axis;
    const size_t leading_count = array_shape_count_elements(&leading_axes, 0);
    const size_t trailing_count = array_shape_count_elements(&table->shape, run->axis + 1);
    run->slab_count = table->fortran_order ? trailing_count : leading_count;
    run->row_count = table->shape.sizes[run->axis];
    run->row_bytes = (table->fortran_order ? leading_count : trailing_count) * table->type.bytes;
}

slm_status indexed_resolve_shapes(indexed_run *run)
{
    array_input *const table = &run->inputs[INPUT_TABLE];
    const bool is_scatter = run->job->direction == SLM_SCATTER;
    SLM_TRY(resolve_table(run));
    if (is_scatter)
        SLM_TRY(convert_to_row_major(run->context, table));
    fuse_table_axes(run);
    SLM_TRY(resolve_indices(run));
    SLM_TRY(replace_axes(&table->shape, run->axis, 1, &run->inputs[INPUT_INDICES].shape, &run->list_shape));
    return is_scatter ? resolve_values(run) : SLM_OK;
}
