// libFuzzer target for .npy headers (`make fuzz`). Every accepted header must survive a format/parse round trip.
#include <stdlib.h>
#include <string.h>

#include "array_io/npy.h"

static bool parse_header(const void *data, size_t bytes, unsigned char **copy, npy_header *header)
{
    size_t header_bytes = 0;
    if (bytes < NPY_START_BYTES || npy_get_header_bytes(data, &header_bytes) != SLM_OK)
        return false;
    // Most mutations invalidate the length field, so clamp it to the input size instead of rejecting the input.
    header_bytes = header_bytes < bytes ? header_bytes : bytes;
    *copy = calloc(header_bytes + 1, 1);
    memcpy(*copy, data, header_bytes);
    return npy_parse_header(*copy, header_bytes, header) == SLM_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    unsigned char *input_copy = nullptr, *formatted_copy = nullptr;
    char *text = nullptr;
    npy_header first, second;
    if (parse_header(data, bytes, &input_copy, &first) &&
        (npy_format_header(&first.type, &first.shape, 0, &text, &bytes) != SLM_OK || bytes % 64 != 0 ||
         !parse_header(text, bytes, &formatted_copy, &second) || !array_shapes_are_equal(&first.shape, &second.shape) ||
         !array_types_are_compatible(&first.type, &second.type) || first.type.bytes != second.type.bytes ||
         first.type.is_big_endian != second.type.is_big_endian || !*array_type_format(&first.type).text))
        abort();
    free(input_copy);
    free(formatted_copy);
    free(text);
    return 0;
}
