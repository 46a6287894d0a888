#include "support/json_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"
#include "support/input_file.h"

// Windows PowerShell saves text as UTF-16.
static slm_status convert_from_utf16(const char *name, unsigned char **text, size_t *bytes)
{
    size_t capacity = 2 * *bytes;
    char *const converted = malloc(capacity), *in = (char *)*text, *out = converted;
    if (!converted)
        return slm_fail_out_of_memory("a JSON file");
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool is_open = (intptr_t)converter != -1,
               is_valid = is_open && iconv(converter, &in, bytes, &out, &capacity) != SIZE_MAX;
    if (is_open)
        iconv_close(converter);
    free(*text);
    *text = (unsigned char *)converted;
    *bytes = (size_t)(out - converted);
    return is_valid ? SLM_OK
                    : slm_fail(SLM_ERR_ARGUMENT, "'%s' has a UTF-16 byte-order mark, but is not valid UTF-16", name);
}

// Formats the array index and the key at which a syntax error occurs. `text` is well formed up to `end`, so tracking
// brackets and quotes is sufficient.
static void format_error_location(const char *text, const char *end, const char *element_name, char *location,
                                  size_t capacity)
{
    const char *string = nullptr, *string_end = nullptr;
    size_t depth = 0, element = 0;
    for (const char *c = text; c < end; c++) {
        if (*c == '"') {
            for (string = ++c; c < end && *c != '"';)
                c += *c == '\\' ? 2 : 1;
            string_end = c;
        } else if (*c == '[' || *c == '{') {
            if (++depth == 1 && *c == '{')
                return;
            if (depth == 2)
                snprintf(location, capacity, ", %s %zu", element_name, element++);
        } else if (*c == ']' || *c == '}') {
            depth--;
        } else if (*c == ':' && depth == 2 && string) {
            snprintf(location, capacity, ", %s %zu, key '%.*s'", element_name, element - 1,
                     (int)size_min((size_t)(string_end - string), 40), string);
        }
    }
}

static slm_status parse_json(const char *name, const char *text, size_t bytes, const char *element_name, json_t **out)
{
    json_error_t error;
    *out = json_loadb(text, bytes, 0, &error);
    if (*out)
        return SLM_OK;
    char location[128] = "";
    format_error_location(text, text + size_min((size_t)error.position, bytes), element_name, location,
                          sizeof location);
    return slm_fail(SLM_ERR_ARGUMENT, "%s:%d:%d%s: invalid JSON: %s", name, error.line, error.column, location,
                    error.text);
}

slm_status json_file_load(const char *name, const char *element_name, json_t **out)
{
    *out = nullptr;
    unsigned char *text = nullptr;
    size_t bytes = 0;
    // Jansson stores the error position in an int.
    slm_status status = input_load_text(name, (input_limit){INT32_MAX, "the JSON reader"}, &text, &bytes);
    if (status == SLM_OK && bytes >= 2 && (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2)))
        status = convert_from_utf16(name, &text, &bytes);
    if (status == SLM_OK) {
        const size_t bom_bytes = bytes >= 3 ? slm_get_byte_order_mark_length((const char *)text) : 0;
        status = parse_json(name, (const char *)text + bom_bytes, bytes - bom_bytes, element_name, out);
    }
    free(text);
    return status;
}
