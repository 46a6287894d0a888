#include "array_io/array_input.h"

#include <stdlib.h>
#include <string.h>

#include "array_io/fits.h"
#include "base/error.h"
#include "base/sizes.h"
#include "support/temporary_file.h"

static_assert(INPUT_SIGNATURE_BYTES == NPY_START_BYTES);

bool has_extension(const char *name, const char *extension)
{
    const char *const dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool has_signature(const unsigned char *bytes, const char *text)
{
    return memcmp(bytes, text, strlen(text)) == 0;
}

// Advances `input` to the data at `offset_bytes`, which must not precede the current file position.
static slm_status skip_to_offset(array_input *input, size_t offset_bytes)
{
    input_file *const file = &input->file;
    size_t skipped = 0;
    SLM_TRY(input_skip(file, offset_bytes - file->bytes_read, &skipped));
    if (file->bytes_read < offset_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "--offset is %zu, but '%s' has only %zu bytes", offset_bytes, file->name,
                        file->bytes_read);
    input_begin_data(file);
    input->prefix_bytes = file->data_offset;
    return SLM_OK;
}

static slm_status read_npy_header(array_input *input, npy_header *header)
{
    input_file *const file = &input->file;
    size_t expected_bytes = NPY_START_BYTES, bytes = file->signature_bytes;
    if (bytes == expected_bytes) {
        SLM_TRY(npy_get_header_bytes(file->signature, &expected_bytes));
        SLM_TRY(input_allocate(expected_bytes + 1, &input->header));
        SLM_TRY(input_read(file, input->header, expected_bytes, &bytes));
    }
    if (bytes < expected_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "the file is truncated: it ends within its header, after %zu bytes", bytes);
    return npy_parse_header(input->header, bytes, header);
}

static bool is_order_dependent(const array_shape *shape, size_t bytes)
{
    size_t nontrivial_axes = 0;
    for (size_t axis = 0; axis < shape->rank; axis++)
        nontrivial_axes += shape->sizes[axis] > 1;
    return nontrivial_axes > 1 && bytes > 0;
}

static slm_status begin_npy_data(array_input *input, const array_flags *flags)
{
    input_file *const file = &input->file;
    npy_header header;
    input->prefix_bytes = file->data_offset;
    if (read_npy_header(input, &header) != SLM_OK)
        return slm_fail(SLM_ERR_ARGUMENT, "cannot read the .npy file '%s': %s", file->name, slm_last_error());
    if (flags->offset_bytes && flags->offset_bytes != file->bytes_read)
        return slm_fail(SLM_ERR_ARGUMENT, "--offset %zu contradicts the .npy header of '%s', which has %zu bytes",
                        flags->offset_bytes, file->name, file->bytes_read);
    if (array_type_is_known(&flags->type)) {
        if (!array_types_are_compatible(&flags->type, &header.type))
            return slm_fail(SLM_ERR_ARGUMENT, "the type %s contradicts the .npy header of '%s', which says %s",
                            array_type_format(&flags->type).text, file->name, array_type_format(&header.type).text);
        if (flags->type.is_big_endian && !header.type.is_big_endian)
            return slm_fail(SLM_ERR_ARGUMENT, "the type '%s' contradicts the .npy header of '%s', which says '%s'",
                            flags->type.code, file->name, header.type.code);
        // Only --type can distinguish bfloat16 from two untyped bytes.
        header.type.scalar = flags->type.scalar;
    }
    const size_t bytes = array_shape_count_elements(&header.shape, 0) * header.type.bytes;
    if (flags->length_bytes && flags->length_bytes != bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "--length %zu contradicts the .npy header of '%s', whose array has %zu bytes",
                        flags->length_bytes, file->name, bytes);
    input->is_npy = true;
    input->type = header.type;
    input->shape = header.shape;
    input->fortran_order = header.fortran_order && is_order_dependent(&header.shape, bytes);
    input_begin_data(file);
    // Like NumPy, ignore any data after the array, such as a second array.
    return input_set_bounds(file, (input_bounds){bytes, bytes, .source = "its header"});
}

// Skips a WAV file's chunks up to the first sample. Sets `*bytes` to the length of the samples, or to SIZE_MAX if the
// header has a placeholder length, as when the file was written to a pipe.
static slm_status find_wav_samples(input_file *file, size_t *bytes)
{
    constexpr uint32_t MIN_PLACEHOLDER_LENGTH = 0x7FFF0000; // writers use several values near 2^31 and 2^32
    struct {
        unsigned char name[4];
        uint32_t length;
    } chunk = {};
    // The start of the ds64 chunk of RF64 and BW64, whose data chunk has the length UINT32_MAX.
    struct {
        uint64_t riff_bytes, data_bytes;
    } long_sizes = {};
    for (size_t remaining_bytes = INPUT_SIGNATURE_BYTES, read_bytes = 0; !has_signature(chunk.name, "data");
         remaining_bytes = size_round_up(chunk.length, 2)) {
        SLM_TRY(input_skip(file, remaining_bytes, &read_bytes));
        SLM_TRY(input_read(file, &chunk, sizeof chunk, &read_bytes));
        if (read_bytes < sizeof chunk)
            return slm_fail(SLM_ERR_ARGUMENT, "'%s' is a WAV file without samples; pass --raw to read it as raw bytes",
                            file->name);
        if (has_signature(file->signature, "RIFX"))
            chunk.length = __builtin_bswap32(chunk.length);
        if (has_signature(chunk.name, "ds64") && chunk.length >= sizeof long_sizes) {
            SLM_TRY(input_read(file, &long_sizes, sizeof long_sizes, &read_bytes));
            chunk.length -= (uint32_t)sizeof long_sizes;
        }
    }
    const bool is_placeholder =
        chunk.length >= MIN_PLACEHOLDER_LENGTH && (!file->is_seekable || chunk.length > file->data_bytes);
    *bytes = chunk.length == 0 || chunk.length == UINT32_MAX || is_placeholder ? SIZE_MAX : chunk.length;
    if (chunk.length == UINT32_MAX && long_sizes.data_bytes > 0)
        *bytes = long_sizes.data_bytes;
    return SLM_OK;
}

// Restricts `input` to the samples, since WAV headers vary in length and metadata may follow the samples.
static slm_status begin_wav_data(array_input *input, size_t offset_bytes)
{
    input_file *const file = &input->file;
    size_t bytes = 0;
    if (has_signature(file->signature, "RIFX"))
        array_type_set_big_endian(&input->type);
    SLM_TRY(find_wav_samples(file, &bytes));
    if (offset_bytes < file->bytes_read)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "'%s' is a WAV file, whose header would be read as data; pass --offset %zu to skip it, or "
                        "--raw to read every byte",
                        file->name, file->bytes_read);
    if (bytes != SIZE_MAX)
        bytes -= size_min(offset_bytes - file->bytes_read, bytes);
    SLM_TRY(skip_to_offset(input, offset_bytes));
    return input_set_bounds(file, (input_bounds){.max_bytes = bytes});
}

static slm_status advance_to_data(array_input *input, const array_flags *flags)
{
    input_file *const file = &input->file;
    const unsigned char *const signature = file->signature;
    input->type = array_type_is_known(&flags->type) || !flags->elem_bytes ? flags->type
                                                                          : array_type_make_opaque(flags->elem_bytes);
    input->shape = (array_shape){1, {ARRAY_INFERRED_SIZE}};
    if (flags->raw)
        return skip_to_offset(input, flags->offset_bytes);
    SLM_TRY(input_peek_signature(file));
    if (has_signature(signature, NPY_MAGIC))
        return begin_npy_data(input, flags);
    if (has_signature(signature + 8, "WAVE") && (has_signature(signature, "RIFF") || has_signature(signature, "RIFX") ||
                                                 has_signature(signature, "RF64") || has_signature(signature, "BW64")))
        return begin_wav_data(input, flags->offset_bytes);
    if (has_signature(signature, FITS_SIGNATURE))
        SLM_TRY(fits_check_offset(file, flags->offset_bytes));
    // A ZIP archive starts with a local file header or, if it is empty, with the end-of-central-directory record.
    const bool is_archive =
        has_signature(signature, "PK\3\4") || has_signature(signature, "PK\5\6") || has_extension(file->name, ".npz");
    const char *const format_error =
        is_archive                                         ? "is an .npz or ZIP archive of arrays; unzip it"
        : has_extension(file->name, ".npy")                ? "has the extension .npy, but no .npy signature; rename it"
        : has_signature(signature, "riff\x2e\x91\xcf\x11") ? "is a WAV (Wave64) file; skip its header with --offset"
                                                           : nullptr;
    if (format_error && !flags->offset_bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' %s, or pass --raw to read every byte", file->name, format_error);
    return skip_to_offset(input, flags->offset_bytes);
}

slm_status array_input_read_header(array_input *input, const array_flags *flags)
{
    SLM_TRY(advance_to_data(input, flags));
    const size_t bytes = flags->length_bytes;
    return bytes ? input_set_bounds(&input->file, (input_bounds){bytes, bytes, .source = "--length"}) : SLM_OK;
}

slm_status array_input_open(const char *name, const array_flags *flags, array_input *input)
{
    *input = (array_input){};
    SLM_TRY(input_open(name, &input->file));
    return array_input_read_header(input, flags);
}

void array_input_close(array_input *input)
{
    input_close(&input->file);
    free(input->header);
}

slm_status array_input_check_element(const array_input *input, const array_flags *flags)
{
    const array_type *const type = &input->type;
    if (!array_type_is_known(type))
        return slm_fail(SLM_ERR_ARGUMENT, "--type is required, or --elem-bytes, since '%s' has no .npy header",
                        input->file.name);
    if (!flags->elem_bytes || flags->elem_bytes == type->bytes)
        return SLM_OK;
    if (!input->is_npy)
        return slm_fail(SLM_ERR_ARGUMENT, "--type has %zu bytes, but --elem-bytes is %zu", type->bytes,
                        flags->elem_bytes);
    return slm_fail(SLM_ERR_ARGUMENT,
                    "--elem-bytes %zu contradicts the .npy header of '%s', whose elements have %zu bytes",
                    flags->elem_bytes, input->file.name, type->bytes);
}

static slm_status check_shape_against_header(const array_input *input, const array_shape *shape, const char *option)
{
    array_shape filled = *shape;
    const size_t axis = array_shape_find_inferred_axis(shape);
    if (axis < shape->rank)
        filled.sizes[axis] = input->shape.sizes[axis];
    if (array_shapes_are_equal(&filled, &input->shape))
        return SLM_OK;
    return slm_fail(SLM_ERR_ARGUMENT, "%s %s contradicts the .npy header of '%s', whose shape is %s", option,
                    array_shape_format(shape).text, input->file.name, array_shape_format(&input->shape).text);
}

slm_status array_input_set_shape(array_input *input, const array_shape *shape, const char *option,
                                 const char *unit_name)
{
    input_file *const file = &input->file;
    if (input->is_npy)
        return check_shape_against_header(input, shape, option);
    size_t bytes = 0;
    if (!array_shape_get_bytes(shape, 0, input->type.bytes, &bytes))
        return slm_fail(SLM_ERR_LIMIT, "the shape %s, with elements of %zu bytes, overflows size_t",
                        array_shape_format(shape).text, input->type.bytes);
    const bool is_inferred = array_shape_find_inferred_axis(shape) < shape->rank;
    if (is_inferred && bytes == 0)
        return slm_fail(SLM_ERR_ARGUMENT, "%s: cannot infer the -1 dimension when another dimension is 0", option);
    // Only --length sets a minimum length for a raw input.
    const size_t length_bytes = file->bounds.min_bytes;
    if (length_bytes && (is_inferred ? length_bytes % bytes != 0 : length_bytes != bytes))
        return slm_fail(SLM_ERR_ARGUMENT, "--length is %zu, but the shape %s requires %s%zu bytes", length_bytes,
                        array_shape_format(shape).text, is_inferred ? "a multiple of " : "", bytes);
    input->shape = *shape;
    return is_inferred ? input_set_unit(file, bytes, unit_name)
                       : input_set_bounds(file, (input_bounds){bytes, bytes, true, option});
}

slm_status array_input_infer_shape(array_input *input)
{
    const size_t axis = array_shape_find_inferred_axis(&input->shape);
    if (axis == input->shape.rank)
        return SLM_OK;
    SLM_TRY(spool_input(&input->file));
    input->shape.sizes[axis] = input->file.data_bytes / input->file.unit_bytes;
    return SLM_OK;
}
