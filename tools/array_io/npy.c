#include "array_io/npy.h"

#include <ctype.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

enum {
    MAJOR_OFFSET = sizeof NPY_MAGIC - 1,
    MINOR_OFFSET,
    LENGTH_OFFSET,
    UTF8_MAJOR = 3,
    ALIGNMENT = 64,         // the byte alignment of the array data in the file
    FIRST_SIZE_DIGITS = 21, // digits that NumPy reserves for the first dimension, so that an array can grow in place
    MAX_HEADER_BYTES = 4 << 20,
    MAX_DEPTH = 32, // the maximum nesting depth of record types
};

static size_t get_text_offset(unsigned major)
{
    return LENGTH_OFFSET + (major == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
}

slm_status npy_get_header_bytes(const unsigned char start[NPY_START_BYTES], size_t *bytes)
{
    const unsigned major = start[MAJOR_OFFSET], minor = start[MINOR_OFFSET];
    if (major < 1 || major > UTF8_MAJOR || minor != 0)
        return slm_fail(SLM_ERR_ARGUMENT, "format version %u.%u is unsupported; expected 1.0, 2.0 or 3.0", major,
                        minor);
    size_t length = 0;
    memcpy(&length, start + LENGTH_OFFSET, get_text_offset(major) - LENGTH_OFFSET);
    *bytes = get_text_offset(major) + length;
    if (*bytes < NPY_START_BYTES || *bytes > MAX_HEADER_BYTES)
        return slm_fail(SLM_ERR_ARGUMENT, "the header length is %zu bytes; expected %zu to %d", *bytes, NPY_START_BYTES,
                        MAX_HEADER_BYTES);
    return SLM_OK;
}

// The parser state. The header text is null-terminated, and no grammar rule consumes the terminator.
typedef struct {
    const char *header, *cursor;
    bool is_utf8;
} header_parser;

static char peek_char(header_parser *parser)
{
    while (isspace((unsigned char)*parser->cursor))
        parser->cursor++;
    return *parser->cursor;
}

static bool accept_token(header_parser *parser, const char *token)
{
    const bool found = peek_char(parser) && strncmp(parser->cursor, token, strlen(token)) == 0;
    parser->cursor += found ? strlen(token) : 0;
    return found;
}

static slm_status report_syntax_error(const header_parser *parser, const char *expected)
{
    return slm_fail(SLM_ERR_ARGUMENT, "malformed header: expected %s at byte %td", expected,
                    parser->cursor - parser->header);
}

static slm_status expect_token(header_parser *parser, const char *token)
{
    char quoted[8];
    snprintf(quoted, sizeof quoted, "'%s'", token);
    return accept_token(parser, token) ? SLM_OK : report_syntax_error(parser, quoted);
}

// Consumes the comma after an item, which is optional before `closer`.
static slm_status expect_separator(header_parser *parser, char closer)
{
    return peek_char(parser) == closer ? SLM_OK : expect_token(parser, ",");
}

// A prefix of a string literal, with '*' for non-printable characters. All valid keys and type codes fit.
typedef struct {
    char text[48];
} string_token;

static slm_status parse_string(header_parser *parser, string_token *token)
{
    *token = (string_token){};
    // Python 2 writes a `u` prefix on Unicode strings.
    accept_token(parser, "u");
    const char quote = peek_char(parser);
    if (quote != '\'' && quote != '"')
        return report_syntax_error(parser, "a string");
    for (size_t length = 0; *++parser->cursor != quote; length++) {
        if (!*parser->cursor || *parser->cursor == '\n')
            return report_syntax_error(parser, "the end of a string");
        if (length < sizeof token->text - 1)
            token->text[length] = *(isprint((unsigned char)*parser->cursor) ? parser->cursor : "*");
        parser->cursor += *parser->cursor == '\\' && parser->cursor[1];
    }
    parser->cursor++;
    return SLM_OK;
}

static slm_status parse_size(header_parser *parser, size_t *size)
{
    if (!isdigit((unsigned char)peek_char(parser)))
        return report_syntax_error(parser, "a non-negative integer");
    char *end = nullptr;
    *size = strtoull(parser->cursor, &end, 10);
    if (*size > ARRAY_MAX_BYTES)
        return slm_fail(SLM_ERR_LIMIT, "a dimension in the header exceeds 2^60");
    // Python 2 writes an `L` suffix on long integers.
    parser->cursor = end + (*end == 'L');
    return SLM_OK;
}

static slm_status parse_shape(header_parser *parser, array_shape *shape)
{
    SLM_TRY(expect_token(parser, "("));
    for (shape->rank = 0; !accept_token(parser, ")"); shape->rank++) {
        if (shape->rank == SLM_MAX_RANK)
            return slm_fail(SLM_ERR_LIMIT, "the shape has more than %d axes", SLM_MAX_RANK);
        SLM_TRY(parse_size(parser, &shape->sizes[shape->rank]));
        // A tuple of one element requires a trailing comma.
        SLM_TRY(shape->rank == 0 ? expect_token(parser, ",") : expect_separator(parser, ')'));
    }
    return SLM_OK;
}

static slm_status parse_code(const char *code, array_type *type)
{
    if (array_type_parse_code(code, type))
        return SLM_OK;
    if (code[strspn(code, "<>|=")] == 'O' || strncmp(code, "object", strlen("object")) == 0)
        return slm_fail(SLM_ERR_ARGUMENT,
                        "the file is an object array, which contains pickled Python objects; save an array "
                        "whose elements have a fixed size");
    return slm_fail(SLM_ERR_ARGUMENT, "unknown element type '%s'", code);
}

static slm_status add_field(array_type *records, const array_type *field, const array_shape *shape)
{
    size_t bytes = 0;
    if (!array_shape_get_bytes(shape, 0, field->bytes, &bytes) || (records->bytes += bytes) > INT32_MAX)
        return slm_fail(SLM_ERR_LIMIT, "the record size is 2 GiB or more");
    records->is_big_endian |= field->is_big_endian;
    return SLM_OK;
}

// Parses the shape of a field: a tuple or a single integer.
static slm_status parse_field_shape(header_parser *parser, array_shape *shape)
{
    if (!isdigit((unsigned char)peek_char(parser)))
        return parse_shape(parser, shape);
    shape->rank = 1;
    return parse_size(parser, &shape->sizes[0]);
}

// Parses one field of a string such as "f4,>3i2,(2,2)u1".
static slm_status parse_compact_field(header_parser *parser, array_type *records)
{
    string_token code = {};
    size_t length = 0;
    array_shape shape = {};
    if (peek_char(parser) && strchr("<>|=", *parser->cursor))
        code.text[length++] = *parser->cursor++;
    if (isdigit((unsigned char)*parser->cursor) || *parser->cursor == '(')
        SLM_TRY(parse_field_shape(parser, &shape));
    for (peek_char(parser); isgraph((unsigned char)*parser->cursor) && !strchr(",'\"\\", *parser->cursor);
         parser->cursor++)
        if (length < sizeof code.text - 1)
            code.text[length++] = *parser->cursor;
    array_type field = {};
    SLM_TRY(parse_code(code.text, &field));
    return add_field(records, &field, &shape);
}

// Parses a string with one type code or with comma-separated fields. Only a field can be a subarray, such as "3f4".
static slm_status parse_type_string(header_parser *parser, bool is_field, array_type *type)
{
    accept_token(parser, "u");
    peek_char(parser);
    header_parser contents = *parser;
    string_token code;
    SLM_TRY(parse_string(parser, &code));
    const size_t literal_bytes = (size_t)(parser->cursor - contents.cursor);
    if (!memchr(contents.cursor, ',', literal_bytes) && !(is_field && isdigit(code.text[strspn(code.text, "<>|=")])))
        return parse_code(code.text, type);
    *type = (array_type){.fields = contents.cursor++, .fields_bytes = literal_bytes};
    const char quote = *type->fields;
    while (peek_char(&contents) != quote) {
        SLM_TRY(parse_compact_field(&contents, type));
        SLM_TRY(expect_separator(&contents, quote));
    }
    return SLM_OK;
}

// A field title is any Python literal, and ends at the first comma outside brackets and strings.
static slm_status skip_title(header_parser *parser)
{
    string_token text;
    for (size_t depth = 0; peek_char(parser) != ',' || depth > 0;) {
        const char character = *parser->cursor;
        if (character == '\'' || character == '"') {
            SLM_TRY(parse_string(parser, &text));
            continue;
        }
        if (!character || (depth == 0 && strchr(")]}", character)))
            return report_syntax_error(parser, "a title and a name");
        depth += strchr("([{", character) != nullptr;
        depth -= strchr(")]}", character) != nullptr;
        parser->cursor++;
    }
    return SLM_OK;
}

// Skips `NAME` or `(TITLE, NAME)`.
static slm_status skip_field_name(header_parser *parser)
{
    string_token name;
    if (!accept_token(parser, "("))
        return parse_string(parser, &name);
    SLM_TRY(skip_title(parser));
    SLM_TRY(expect_token(parser, ","));
    SLM_TRY(parse_string(parser, &name));
    SLM_TRY(expect_separator(parser, ')'));
    return expect_token(parser, ")");
}

// NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds the nesting of record types.
static slm_status parse_type(header_parser *parser, size_t depth, array_type *type);

// Parses `TYPE` or `TYPE, SHAPE`, and then `closer`, and adds the field to `records`. TYPE may be a nested pair.
static slm_status parse_field_type(header_parser *parser, size_t depth, const char *closer, array_type *records)
{
    if (depth > MAX_DEPTH)
        return slm_fail(SLM_ERR_LIMIT, "record types are nested more than %d levels deep", MAX_DEPTH);
    array_type field = {};
    array_shape shape = {};
    SLM_TRY(accept_token(parser, "(") ? parse_field_type(parser, depth + 1, ")", &field)
                                      : parse_type(parser, depth, &field));
    SLM_TRY(expect_separator(parser, *closer));
    if (peek_char(parser) != *closer) {
        SLM_TRY(parse_field_shape(parser, &shape));
        SLM_TRY(expect_separator(parser, *closer));
    }
    SLM_TRY(add_field(records, &field, &shape));
    return expect_token(parser, closer);
}

// Parses a type code, or a list of fields that are each a tuple or a list. Padding appears as unnamed fields.
static slm_status parse_type(header_parser *parser, size_t depth, array_type *type)
{
    if (!accept_token(parser, "["))
        return parse_type_string(parser, depth > 0, type);
    *type = (array_type){.fields = parser->cursor - 1, .fields_are_utf8 = parser->is_utf8};
    while (!accept_token(parser, "]")) {
        const bool is_list = accept_token(parser, "[");
        if (!is_list)
            SLM_TRY(expect_token(parser, "("));
        SLM_TRY(skip_field_name(parser));
        SLM_TRY(expect_token(parser, ","));
        SLM_TRY(parse_field_type(parser, depth + 1, is_list ? "]" : ")", type));
        SLM_TRY(expect_separator(parser, ']'));
    }
    type->fields_bytes = (size_t)(parser->cursor - type->fields);
    return SLM_OK;
}
// NOLINTEND(misc-no-recursion)

static slm_status parse_boolean(header_parser *parser, bool *value)
{
    *value = accept_token(parser, "True");
    return *value || accept_token(parser, "False") ? SLM_OK : report_syntax_error(parser, "True or False");
}

static slm_status parse_dictionary(header_parser *parser, npy_header *header)
{
    enum { DESCR, FORTRAN_ORDER, SHAPE, KEY_COUNT };
    static const char *const keys[KEY_COUNT] = {"descr", "fortran_order", "shape"};
    bool found[KEY_COUNT] = {};
    SLM_TRY(expect_token(parser, "{"));
    while (!accept_token(parser, "}")) {
        string_token token;
        SLM_TRY(parse_string(parser, &token));
        SLM_TRY(expect_token(parser, ":"));
        size_t key = 0;
        while (key < KEY_COUNT && strcmp(token.text, keys[key]) != 0)
            key++;
        if (key == KEY_COUNT)
            return slm_fail(SLM_ERR_ARGUMENT, "the header has an unknown key, '%s'", token.text);
        found[key] = true;
        SLM_TRY(key == DESCR   ? parse_type(parser, 0, &header->type)
                : key == SHAPE ? parse_shape(parser, &header->shape)
                               : parse_boolean(parser, &header->fortran_order));
        SLM_TRY(expect_separator(parser, '}'));
    }
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (!found[key])
            return slm_fail(SLM_ERR_ARGUMENT, "the header lacks the key '%s'", keys[key]);
    return SLM_OK;
}

slm_status npy_parse_header(const unsigned char *data, size_t bytes, npy_header *header)
{
    const char *const text = (const char *)data;
    header_parser parser = {text, text + get_text_offset(data[MAJOR_OFFSET]), data[MAJOR_OFFSET] == UTF8_MAJOR};
    *header = (npy_header){};
    SLM_TRY(parse_dictionary(&parser, header));
    if (peek_char(&parser) || parser.cursor != text + bytes)
        return report_syntax_error(&parser, "the end of the header");
    // After a conversion to CRLF, the header's final line feed is in the data and shifts every element.
    if (text[bytes - 1] == '\r')
        return slm_fail(SLM_ERR_ARGUMENT,
                        "a text-mode transfer converted the line endings to CRLF; copy in binary mode");
    size_t array_bytes = 0;
    if (!array_shape_get_bytes(&header->shape, 0, header->type.bytes, &array_bytes))
        return slm_fail(SLM_ERR_LIMIT, "the shape %s overflows the limit of 2^60 bytes",
                        array_shape_format(&header->shape).text);
    return SLM_OK;
}

static slm_status format_dictionary(const array_type *type, const array_shape *shape, char **dictionary)
{
    slm_string_stream text;
    SLM_TRY(slm_string_stream_open(&text));
    if (type->fields)
        fprintf(text.file, "{'descr': %.*s", (int)type->fields_bytes, type->fields);
    else
        fprintf(text.file, "{'descr': '%s'", type->code);
    fputs(", 'fortran_order': False, 'shape': (", text.file);
    int padding = 0;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        const size_t size = shape->sizes[axis] == ARRAY_INFERRED_SIZE ? 0 : shape->sizes[axis];
        const int digits = fprintf(text.file, "%s%zu", axis ? ", " : "", size);
        padding = axis == 0 ? FIRST_SIZE_DIGITS - digits : padding;
    }
    fprintf(text.file, "%s), }%*s", shape->rank == 1 ? "," : "", padding, "");
    return slm_string_stream_close(&text, SLM_OK, dictionary);
}

// Returns the header length, including at least one space of padding and the final line feed.
static size_t get_padded_header_bytes(unsigned major, size_t text_bytes, size_t min_bytes)
{
    return size_max(size_round_up(get_text_offset(major) + text_bytes + 2, ALIGNMENT), min_bytes);
}

// Returns the lowest major version that can represent the header.
static unsigned char select_major_version(const array_type *type, size_t text_bytes, size_t min_bytes)
{
    for (size_t i = 0; type->fields_are_utf8 && i < type->fields_bytes; i++)
        if (!isascii(type->fields[i]))
            return UTF8_MAJOR;
    return get_padded_header_bytes(1, text_bytes, min_bytes) - get_text_offset(1) <= UINT16_MAX ? 1 : 2;
}

slm_status npy_format_header(const array_type *type, const array_shape *shape, size_t min_bytes, char **data,
                             size_t *bytes)
{
    char *text = nullptr;
    SLM_TRY(format_dictionary(type, shape, &text));
    const size_t text_bytes = strlen(text);
    const unsigned char major = select_major_version(type, text_bytes, min_bytes);
    *bytes = get_padded_header_bytes(major, text_bytes, min_bytes);
    const size_t start = get_text_offset(major), length = *bytes - start;
    const bool is_formatted =
        asprintf(data, "%s%*s%-*s\n", NPY_MAGIC, (int)start - MAJOR_OFFSET, "", (int)length - 1, text) >= 0;
    free(text);
    if (!is_formatted)
        return slm_fail_out_of_memory("a .npy header");
    (*data)[MAJOR_OFFSET] = (char)major;
    (*data)[MINOR_OFFSET] = 0;
    memcpy(*data + LENGTH_OFFSET, &length, start - LENGTH_OFFSET);
    return SLM_OK;
}
