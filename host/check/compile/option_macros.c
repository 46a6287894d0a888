#include "check/compile/option_macros.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

// A function-like macro is queried by expanding it with the arguments slm__parameter_0_, slm__parameter_1_, ...
#define PARAMETER_PREFIX "slm__parameter_"

static const char separators[] = " \t\n\v\f\r\"'\\";

static bool is_identifier_character(char character)
{
    return character == '_' || character == '$' || character & 0x80 || isalnum((unsigned char)character);
}

static int get_identifier_length(const char *text)
{
    int length = 0;
    while (is_identifier_character(text[length]))
        length++;
    return length;
}

// Returns the name of the first -D or -U at or after `start`, or NULL.
static const char *find_macro(const char *options, const char *start)
{
    for (const char *dash = start; (dash = strchr(dash, '-')); dash++) {
        if ((dash > options && !strchr(separators, dash[-1])) || (dash[1] != 'D' && dash[1] != 'U'))
            continue;
        const char *const name = dash + 2 + strspn(dash + 2, separators);
        if (get_identifier_length(name) > 0 && !isdigit((unsigned char)*name))
            return name;
    }
    return nullptr;
}

// Like find_macro(), but matches only the macro `name`.
static const char *find_named_macro(const char *options, const char *start, const char *name, size_t name_length)
{
    const char *found = find_macro(options, start);
    while (found && ((size_t)get_identifier_length(found) != name_length || memcmp(found, name, name_length) != 0))
        found = find_macro(options, found);
    return found;
}

bool slm_is_option_macro(const char *options, const char *name, size_t name_length)
{
    return find_named_macro(options, options, name, name_length);
}

void slm_write_option_macros(FILE *out, const char *format, const char *options)
{
    for (const char *name = options; (name = find_macro(options, name));)
        fprintf(out, format, get_identifier_length(name), name);
}

void slm_write_option_identifiers(FILE *out, const char *format, const char *options)
{
    for (const char *cursor = options; *cursor;) {
        const int length = get_identifier_length(cursor);
        // `defined` and identifiers that start with __VA_ cannot be macro names.
        const bool is_reserved = strncmp(cursor, "__VA_", strlen("__VA_")) == 0 ||
                                 (length == strlen("defined") && strncmp(cursor, "defined", (size_t)length) == 0);
        if (length > 0 && !isdigit((unsigned char)*cursor) && !is_reserved)
            fprintf(out, format, length, cursor);
        cursor += length > 0 ? length : 1;
    }
}

// Writes the macro's name and, if it is function-like, a placeholder for each parameter.
static void write_macro_invocation(FILE *out, const char *name, bool is_declaration)
{
    const int name_length = get_identifier_length(name);
    fprintf(out, "%.*s", name_length, name);
    const char *const list = name + name_length;
    if (*list != '(')
        return;
    const size_t list_length = strcspn(list, ")");
    const bool is_empty = list[1 + strspn(list + 1, separators)] == ')';
    fputs(is_empty ? "(" : "(" PARAMETER_PREFIX "0_", out);
    for (size_t i = 0, index = 0; i < list_length; i++)
        if (list[i] == ',')
            fprintf(out, "," PARAMETER_PREFIX "%zu_", ++index);
    fputs(is_declaration && memchr(list, '.', list_length) ? "...)" : ")", out);
}

// Only the queried macro is defined during expansion, since the body may name a macro that the source redefines. The
// body is stringified twice, with a trailing semicolon, which preserves a backslash outside a string literal.
void slm_write_option_macro_query(FILE *out, const char *options)
{
    slm_write_option_macros(out, "#pragma push_macro(\"%.*s\")\n", options);
    slm_write_option_identifiers(out, "#undef %.*s\n", options);
    slm_write_option_macros(out, "#undef %.*s\n", options);
    for (const char *name = options; (name = find_macro(options, name));) {
        const int length = get_identifier_length(name);
        // Only the last definition of a macro determines its parameter list.
        if (find_named_macro(options, name, name, (size_t)length))
            continue;
        fprintf(out, "#pragma pop_macro(\"%.*s\")\n#ifdef %.*s\n\"", length, name, length, name);
        write_macro_invocation(out, name, true);
        fputs("=\" SLM__QUOTE_VALUE(SLM__QUOTE_VALUE(", out);
        write_macro_invocation(out, name, false);
        fprintf(out, ";)) \"\\n\"\n#endif\n#undef %.*s\n", length, name);
    }
}

// Restores the operators that the expansion consumed: a placeholder in quotes was the operand of #, and a placeholder
// inside a longer identifier was an operand of ##.
static void write_macro_body(FILE *out, const char *body)
{
    const char *rest = body;
    for (const char *start; (start = strstr(rest, PARAMETER_PREFIX));) {
        const char *end = start + strlen(PARAMETER_PREFIX);
        end += strspn(end, "0123456789");
        end += *end == '_';
        const bool is_stringified = start > rest && start[-1] == '"' && *end == '"';
        const char *const before = is_stringified                                       ? "#"
                                   : start > rest && is_identifier_character(start[-1]) ? "##"
                                                                                        : "";
        fprintf(out, "%.*s%s%.*s%s", (int)(start - rest) - is_stringified, rest, before, (int)(end - start), start,
                is_identifier_character(*end) ? "##" : "");
        rest = end + is_stringified;
    }
    fputs(rest, out);
}

// Converts `body` from "TEXT;" to TEXT in place, and removes the escape sequences.
static void unquote_macro_body(char *body)
{
    char *end = body;
    for (const char *cursor = body + (*body == '"'); *cursor && strcmp(cursor, ";\"") != 0; cursor++) {
        cursor += *cursor == '\\' && (cursor[1] == '"' || cursor[1] == '\\');
        *end++ = *cursor;
    }
    *end = '\0';
}

slm_status slm_add_option_macro(slm_command *command, const char *head, char *body)
{
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    unquote_macro_body(body);
    write_macro_body(out.file, body);
    char *restored = nullptr;
    SLM_TRY(slm_string_stream_close(&out, SLM_OK, &restored));
    slm_command_add_argument(command, "-D%s=%s", head, restored);
    free(restored);
    return SLM_OK;
}
