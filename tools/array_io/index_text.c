#include "array_io/index_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"
#include "support/temporary_file.h"

constexpr size_t TEXT_BATCH_BYTES = KIB(256);
constexpr size_t INDEX_BATCH_COUNT = KIB(256);
constexpr size_t MAX_TOKEN_BYTES = 63;
// The number of decimal digits that cannot overflow an int64_t.
constexpr size_t SAFE_DIGIT_COUNT = 18;

typedef struct {
    const char *name;
    index_text_outlier *outlier;
    size_t line, count;
    unsigned char previous_byte;
    bool in_comment, accepts_comma;
    char token[MAX_TOKEN_BYTES + 1];
    size_t token_bytes;
    output_file scratch;
    unsigned char text[TEXT_BATCH_BYTES];
    int64_t indices[INDEX_BATCH_COUNT]; // the last count % INDEX_BATCH_COUNT indices, which `scratch` lacks
} parser_state;

static slm_status write_indices(parser_state *parser, size_t count, bool is_last)
{
    const size_t bytes = count * sizeof *parser->indices;
    if (parser->scratch.fd < 0)
        SLM_TRY(scratch_open(0, is_last ? bytes : SIZE_MAX, &parser->scratch));
    return output_write(&parser->scratch, parser->indices, bytes);
}

static slm_status parse_token(const parser_state *parser, int64_t *index)
{
    const char *const token = parser->token, *digit = token + (*token == '-'), *const first_digit = digit;
    int64_t magnitude = 0;
    for (; *digit >= '0' && *digit <= '9' && digit < first_digit + SAFE_DIGIT_COUNT; digit++)
        magnitude = 10 * magnitude + (*digit - '0');
    *index = *token == '-' ? -magnitude : magnitude;
    if (!*digit && digit > first_digit)
        return SLM_OK;
    char *end = nullptr;
    const long double number = strtold(token, &end);
    if (*end || number != truncl(number))
        return slm_fail(SLM_ERR_ARGUMENT, "line %zu of '%s' has '%s', which is not an integer%s", parser->line,
                        parser->name, token,
                        *end && parser->count == 0 ? "; remove a header line, or start it with #" : "");
    if (fabsl(number) >= 0x1p63L)
        return slm_fail(SLM_ERR_ARGUMENT, "line %zu of '%s' has the index %s, which overflows int64", parser->line,
                        parser->name, token);
    *index = (int64_t)number;
    return SLM_OK;
}

static slm_status finish_token(parser_state *parser)
{
    if (parser->token_bytes == 0)
        return SLM_OK;
    parser->token[parser->token_bytes] = '\0';
    parser->token_bytes = 0;
    parser->accepts_comma = true;
    int64_t *const index = &parser->indices[parser->count % INDEX_BATCH_COUNT];
    SLM_TRY(parse_token(parser, index));
    index_text_outlier *const outlier = parser->outlier;
    if ((*index < outlier->min || *index > outlier->max) && outlier->line == 0) {
        outlier->position = parser->count;
        outlier->line = parser->line;
    }
    return ++parser->count % INDEX_BATCH_COUNT == 0 ? write_indices(parser, INDEX_BATCH_COUNT, false) : SLM_OK;
}

static slm_status append_to_token(parser_state *parser, unsigned char byte)
{
    if (parser->token_bytes == MAX_TOKEN_BYTES)
        return slm_fail(SLM_ERR_ARGUMENT, "line %zu of '%s' has an index of more than %zu characters", parser->line,
                        parser->name, MAX_TOKEN_BYTES);
    parser->token[parser->token_bytes++] = (char)byte;
    return SLM_OK;
}

static slm_status parse_byte(parser_state *parser, unsigned char byte)
{
    const bool is_line_break = byte == '\n' || byte == '\r', follows_return = parser->previous_byte == '\r';
    parser->previous_byte = byte;
    if (byte >= '0' && byte <= '9' && !parser->in_comment)
        return append_to_token(parser, byte);
    if (is_line_break) {
        SLM_TRY(finish_token(parser));
        parser->line += !(byte == '\n' && follows_return);
        parser->in_comment = parser->accepts_comma = false;
        return SLM_OK;
    }
    // A comment may have any encoding, but no control character, so that raw indices are never skipped as a comment.
    if (byte != '\t' && (parser->in_comment ? iscntrl(byte) : !isprint(byte)))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "line %zu of '%s' has the byte 0x%02X, so it is not a list of indices in ASCII text; for raw "
                        "indices, --index-type is required, such as u32 or i64",
                        parser->line, parser->name, byte);
    if (parser->in_comment)
        return SLM_OK;
    if (!strchr(" \t,#[]", byte))
        return append_to_token(parser, byte);
    SLM_TRY(finish_token(parser));
    if (byte == ',' && !parser->accepts_comma)
        return slm_fail(SLM_ERR_ARGUMENT, "line %zu of '%s' has an empty field: a comma must follow an index",
                        parser->line, parser->name);
    parser->accepts_comma &= byte != ',';
    parser->in_comment = byte == '#';
    return SLM_OK;
}

// Sets `*bytes` to the length of the byte-order mark at the start of `text`.
static slm_status measure_byte_order_mark(const parser_state *parser, size_t *bytes)
{
    const unsigned char *const text = parser->text;
    if ((!memcmp(text, "\xFF\xFE", 2) && text[3] == 0) || (!memcmp(text, "\xFE\xFF", 2) && text[2] == 0))
        return slm_fail(SLM_ERR_ARGUMENT,
                        "line 1 of '%s' starts with the byte-order mark of UTF-16; save the text as UTF-8, or pass "
                        "--index-type for raw indices",
                        parser->name);
    *bytes = slm_get_byte_order_mark_length((const char *)text);
    return SLM_OK;
}

static slm_status parse_file(parser_state *parser, input_file *file)
{
    for (size_t bytes = TEXT_BATCH_BYTES; bytes == TEXT_BATCH_BYTES;) {
        size_t first = 0;
        SLM_TRY(input_read(file, parser->text, TEXT_BATCH_BYTES, &bytes));
        if (file->bytes_read == bytes)
            SLM_TRY(measure_byte_order_mark(parser, &first));
        for (size_t i = first; i < bytes; i++)
            SLM_TRY(parse_byte(parser, parser->text[i]));
    }
    SLM_TRY(finish_token(parser));
    return write_indices(parser, parser->count % INDEX_BATCH_COUNT, true);
}

slm_status index_text_convert(array_input *input, index_text_outlier *outlier)
{
    parser_state *const parser = calloc(1, sizeof *parser);
    if (!parser)
        return slm_fail(SLM_ERR_LIMIT, "out of memory for %zu bytes", sizeof *parser);
    parser->name = input->file.name;
    parser->outlier = outlier;
    parser->line = 1;
    parser->scratch.fd = -1;
    const slm_status status = parse_file(parser, &input->file);
    if (parser->scratch.fd >= 0)
        input_replace_descriptor(&input->file, parser->scratch.fd, parser->count * sizeof(int64_t));
    array_type_parse_name("int64", &input->type);
    free(parser);
    return status;
}
