#include "array_io/array_output.h"

#include <stdlib.h>

#include "base/error.h"

// Sets `*replaced` to the input that `file` will replace, or to NULL.
static slm_status find_replaced_input(const array_output_params *params, const output_file *file,
                                      const array_input **replaced)
{
    *replaced = nullptr;
    for (const array_input *input = params->inputs; input < params->inputs + params->input_count; input++) {
        if (!file->target.exists || !input_is_same_file(&input->file, &file->target.file_status))
            continue;
        if (file->target.kind != OUTPUT_PATH_FILE && !params->inputs_are_read)
            return slm_fail(SLM_ERR_ARGUMENT,
                            "the output '%s' is a descriptor for the input '%s'; pass that path as OUT instead",
                            file->name, input->file.name);
        // A skipped input header is not copied to the output, since that header may not describe the result.
        const bool has_prefix = input->prefix_bytes > 0;
        if (file->target.kind == OUTPUT_PATH_FILE && (has_prefix || input->file.trailing_bytes > 0))
            return slm_fail(SLM_ERR_ARGUMENT,
                            "'%s' has %zu bytes %s its array, which would be lost; specify another output", file->name,
                            has_prefix ? input->prefix_bytes : input->file.trailing_bytes,
                            has_prefix ? "of header before" : "after");
        *replaced = input;
    }
    return SLM_OK;
}

static slm_status reserve_space(array_output *output, const array_shape *shape)
{
    size_t data_bytes = 0;
    if (!array_shape_get_bytes(shape, 0, output->type.bytes, &data_bytes))
        return slm_fail(SLM_ERR_LIMIT, "the output '%s' would have the shape %s, which exceeds 2^60 bytes",
                        output->file.name, array_shape_format(shape).text);
    return output_reserve(&output->file, output->header_bytes + data_bytes);
}

static slm_status write_header(array_output *output, const char *header, off_t offset)
{
    const size_t bytes = output->header_bytes;
    return output_write_rows(&output->file, &(output_rows){header, bytes, bytes}, bytes, offset);
}

slm_status array_output_check(const char *name, bool raw)
{
    if (!raw && has_extension(name, ".npz"))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the output '%s' has the extension .npz, a format that slm cannot write; use .npy, or pass "
                        "--raw to write raw bytes",
                        name);
    return output_check_writable(name);
}

slm_status array_output_reserve(const array_output_params *params, array_output *output)
{
    const array_input *replaced = nullptr;
    *output = (array_output){.type = *params->type};
    SLM_TRY(output_open(params->name, &output->file));
    SLM_TRY(find_replaced_input(params, &output->file, &replaced));
    output->replaces_input = replaced;
    const bool has_inferred_size = params->shape->rank > 0 && params->shape->sizes[0] == ARRAY_INFERRED_SIZE;
    const bool has_header =
        !params->raw && (params->is_npy || has_extension(params->name, ".npy") || (replaced && replaced->is_npy));
    if (has_header && has_inferred_size && !output_is_seekable(&output->file))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the .npy header of '%s' requires the input's length in advance; the input or the "
                        "output must be a regular file",
                        params->name);
    if (has_header)
        SLM_TRY(npy_format_header(&output->type, params->shape, 0, &output->pending_header, &output->header_bytes));
    return has_inferred_size ? SLM_OK : reserve_space(output, params->shape);
}

slm_status array_output_write_header(array_output *output)
{
    char *const header = output->pending_header;
    output->pending_header = nullptr;
    const slm_status status = header ? write_header(output, header, OUTPUT_CURRENT_OFFSET) : SLM_OK;
    free(header);
    return status;
}

slm_status array_output_open(const array_output_params *params, array_output *output)
{
    SLM_TRY(array_output_reserve(params, output));
    return array_output_write_header(output);
}

slm_status array_output_update_header(array_output *output, const array_shape *shape)
{
    if (output->header_bytes == 0)
        return SLM_OK;
    char *header = nullptr;
    SLM_TRY(npy_format_header(&output->type, shape, output->header_bytes, &header, &output->header_bytes));
    const slm_status status = write_header(output, header, 0);
    free(header);
    return status;
}

// An output that replaces an input is synchronized to disk first, since it becomes the only copy of the data.
slm_status array_output_close(array_output *output, slm_status status)
{
    free(output->pending_header);
    return output_close(&output->file, status, output->replaces_input);
}
