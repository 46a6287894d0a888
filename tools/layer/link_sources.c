#include "layer/link_sources.h"

#include <string.h>

#include "runtime/tokens.h"

bool source_has_includes(const program_source *source)
{
    return slm_token_find_include(&(slm_token){.text = source->text});
}

// Moves `*token` to the name of the next directive. Returns false if no directive remains.
static bool find_next_directive(slm_token *token)
{
    for (slm_token previous = *token; slm_token_advance(token); previous = *token)
        if (previous.directive == previous.text && token->directive == previous.text)
            return true;
    return false;
}

static embedded_header *find_included_header(slm_token token, embedded_header *headers, size_t count)
{
    char name[256];
    if (!slm_token_equals(&token, "include") || !slm_token_advance(&token) ||
        sscanf(token.text, "%*1[\"<]%255[^\">\n]", name) != 1)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        if (strcmp(headers[i].name, name) == 0)
            return &headers[i];
    return nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion): `is_open` prevents a header from including itself
static void write_source_with_headers(FILE *out, const program_source *source, embedded_header *headers, size_t count)
{
    const char *remaining = source->text;
    size_t line_number = 1;
    fprintf(out, "#line 1 \"%s\"\n", source->file);
    for (slm_token token = {.text = source->text}; find_next_directive(&token);) {
        embedded_header *const header = find_included_header(token, headers, count);
        // A false conditional skips the #line after a header too, so #line is repeated after #else, #elif and #endif.
        if (!header && strncmp(token.text, "el", 2) != 0 && !slm_token_equals(&token, "endif"))
            continue;
        for (slm_token next = token; slm_token_advance(&next) && next.directive == token.directive;)
            token = next;
        const char *const end = token.text + token.length;
        fprintf(out, "%.*s\n", (int)((header ? token.directive : end) - remaining), remaining);
        for (; remaining < end; remaining++)
            line_number += *remaining == '\n';
        if (header && !header->is_open) {
            header->is_open = true;
            write_source_with_headers(out, header->source, headers, count);
            header->is_open = false;
        }
        fprintf(out, "#line %zu \"%s\"\n", line_number, source->file);
    }
    fprintf(out, "%s\n", remaining);
}

const program_source *inline_headers(const program_source *source, const char *options, embedded_header *headers,
                                     size_t count)
{
    if (count == 0)
        return intern_program_source(source->text, options);
    slm_string_stream out;
    if (slm_string_stream_open(&out) != SLM_OK)
        return nullptr;
    write_source_with_headers(out.file, source, headers, count);
    return intern_source_stream(&out, options);
}

// Writes `pragma` for each macro that `unit` defines or undefines, to hide the change from the next unit.
static void write_macro_pragmas(FILE *out, const program_source *unit, const char *pragma)
{
    for (slm_token token = {.text = unit->text}; find_next_directive(&token);)
        if ((slm_token_equals(&token, "define") || slm_token_equals(&token, "undef")) && slm_token_advance(&token) &&
            slm_token_is_name(&token))
            fprintf(out, "#pragma %s(\"%.*s\")\n", pragma, (int)token.length, token.text);
}

const program_source *concatenate_units(const program_source *const *units, size_t count)
{
    if (count == 1)
        return units[0];
    slm_string_stream out;
    if (slm_string_stream_open(&out) != SLM_OK)
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        write_macro_pragmas(out.file, units[i], "push_macro");
        fprintf(out.file, "#line 1 \"%s\"\n%s\n\n", units[i]->file, units[i]->text);
        write_macro_pragmas(out.file, units[i], "pop_macro");
    }
    return intern_source_stream(&out, units[0]->options);
}
