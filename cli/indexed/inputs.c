// Opens the inputs of a gather or scatter, and validates their types against each other and the options.
#include "base/error.h"
#include "cli/indexed/job.h"

static bool has_text_extension(const char *name)
{
    return has_extension(name, ".txt") || has_extension(name, ".csv") || has_extension(name, ".tsv");
}

static slm_status read_headers(indexed_run *run)
{
    const indexed_job *const job = run->job;
    const array_flags *const input_flags = &job->options.flags;
    array_flags flags[INPUT_COUNT] = {
        [INPUT_INDICES] = {.type = job->index_type, .raw = input_flags->raw},
        [INPUT_MASK] = {.elem_bytes = 1, .raw = input_flags->raw},
        [INPUT_VALUES] = *input_flags,
        [INPUT_TABLE] = *input_flags,
    };
    if (job->names[INPUT_VALUES])
        flags[INPUT_TABLE].offset_bytes = flags[INPUT_TABLE].length_bytes = 0;
    // Indices without a type are text.
    if (!input_flags->raw && has_text_extension(job->names[INPUT_INDICES]))
        flags[INPUT_INDICES].type = (array_type){};
    for (size_t i = 0; i < INPUT_COUNT; i++)
        if (job->names[i])
            SLM_TRY(input_open(job->names[i], &run->inputs[i].file));
    for (size_t i = INPUT_COUNT; i-- > 0;)
        if (job->names[i])
            SLM_TRY(array_input_read_header(&run->inputs[i], &flags[i]));
    return SLM_OK;
}

static slm_status check_index_types(const indexed_run *run)
{
    const array_input *const indices = &run->inputs[INPUT_INDICES], *const mask = &run->inputs[INPUT_MASK];
    const char kind = array_type_is_known(&indices->type) ? array_type_get_kind(&indices->type) : 'i';
    if (kind != 'i' && kind != 'u')
        return slm_fail(SLM_ERR_ARGUMENT, "the indices in '%s' are %s; they must have an integer type",
                        indices->file.name, array_type_format(&indices->type).text);
    if (run->job->negative_from_end && kind == 'u' && !indices->is_npy)
        return slm_fail(SLM_ERR_ARGUMENT, "--negative needs signed indices; pass --index-type i32 or i64");
    if (mask->is_npy && mask->type.bytes != 1)
        return slm_fail(SLM_ERR_ARGUMENT, "the mask '%s' holds %s; it must hold bool or bytes", mask->file.name,
                        array_type_format(&mask->type).text);
    return SLM_OK;
}

// `to`, which has no .npy header, inherits the element type of `from`. If `to` is a file, it keeps its byte order.
static void inherit_type(const array_input *from, array_input *to)
{
    const bool is_big_endian = to->type.is_big_endian;
    to->type = from->type;
    if (to->file.name && from->type.is_big_endian && !from->type.fields)
        array_type_parse_code(from->type.code + 1, &to->type);
    if (is_big_endian)
        array_type_set_big_endian(&to->type);
}

static slm_status resolve_element_type(indexed_run *run)
{
    array_input *const table = &run->inputs[INPUT_TABLE], *const values = &run->inputs[INPUT_VALUES];
    if (table->is_npy && values->is_npy && !array_types_are_compatible(&table->type, &values->type))
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' holds %s, but the table '%s' holds %s", values->file.name,
                        array_type_format(&values->type).text, table->file.name, array_type_format(&table->type).text);
    if (!table->is_npy && values->file.name)
        inherit_type(values, table);
    else if (!values->is_npy)
        inherit_type(table, values);
    if (array_type_is_known(&table->type))
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "--type or --elem-bytes is required, since '%s' has no .npy header",
                    run->job->options.files[0]);
}

// Complex numbers are added component-wise. Booleans support min and max, but not add.
static slm_status choose_number_type(indexed_run *run)
{
    const array_type *const type = &run->inputs[INPUT_TABLE].type;
    const bool is_add = run->job->op == SLM_SCATTER_ADD;
    slm_type number = is_add && array_type_get_kind(type) == 'b' ? SLM_UNTYPED : type->scalar;
    if (is_add && array_type_get_kind(type) == 'c' && type->number_bytes <= sizeof(double))
        number = type->number_bytes == sizeof(float) ? SLM_FLOAT : SLM_DOUBLE;
    if (number == SLM_UNTYPED)
        return slm_fail(SLM_ERR_ARGUMENT, "--op does not support %s; it requires an integer or floating-point --type%s",
                        array_type_format(type).text, array_type_get_hint(type));
    run->number_type = number;
    return SLM_OK;
}

slm_status indexed_open_inputs(indexed_run *run)
{
    SLM_TRY(read_headers(run));
    SLM_TRY(check_index_types(run));
    SLM_TRY(resolve_element_type(run));
    return run->job->op == SLM_SCATTER_REPLACE ? SLM_OK : choose_number_type(run);
}
