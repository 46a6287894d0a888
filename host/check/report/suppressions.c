#include "check/report/suppressions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "check/check.h"
#include "check/compile/instrumented_source.h"
#include "check/compile/line_marker.h"
#include "runtime/context.h"
#include "runtime/tokens.h"

static const char suppression_comment[] = "slm: allow race";

bool slm_matches_line(const char *expected, const char *text)
{
    for (; *text && *text != '\r' && *text != '\n'; text++)
        if (!strchr(SLM_WHITESPACE, *text) && *text != *expected++)
            return false;
    return !*expected || *expected == '\n';
}

static bool is_line_listed(const char *lines, const char *text)
{
    for (const char *end = nullptr; (end = strchr(lines, '\n')); lines = end + 1)
        if (slm_matches_line(lines, text))
            return true;
    return false;
}

const slm_suppression *slm_get_next_suppression(const slm_context *context, const char *name,
                                                const slm_suppression *entry)
{
    for (entry = entry ? entry + 1 : context->suppressions; entry && entry->kernel; entry++)
        if (fnmatch(entry->kernel, name, 0) == 0)
            return entry;
    return nullptr;
}

slm_status slm_collect_suppressed_lines(const slm_context *context, const char *name, char **lines)
{
    slm_string_stream out;
    SLM_TRY(slm_string_stream_open(&out));
    for (const slm_suppression *entry = nullptr; (entry = slm_get_next_suppression(context, name, entry));)
        if (entry->kind == SLM_FAULT_RACE && *entry->line)
            fprintf(out.file, "%s\n", entry->line);
    return slm_string_stream_close(&out, SLM_OK, lines);
}

void slm_write_suppressed_variables(FILE *out, const slm_kernel *kernel)
{
    const char *separator = "#define SLM__SUPPRESSED_VARIABLES ";
    for (const slm_suppression *entry = nullptr;
         kernel->rewritten && (entry = slm_get_next_suppression(kernel->context, kernel->name, entry));) {
        for (size_t name = 1; *entry->variable && name < kernel->rewritten->name_count; name++) {
            const char *const variable = slm_strip_storage_prefix(kernel->rewritten->names[name]);
            if (strncmp(variable, entry->variable, sizeof(slm_fault){}.variable - 1) != 0)
                continue;
            fprintf(out, "%s{%d, %zu}", separator, (int)entry->kind, name);
            separator = ", ";
        }
    }
    if (*separator == ',')
        fputc('\n', out);
}

bool slm_may_suppress_kind(const slm_kernel *kernel, uint32_t kind)
{
    // The device itself separates the races of a suppressed line, as SLM__SUPPRESSED_RACE.
    for (const slm_suppression *entry = nullptr;
         (entry = slm_get_next_suppression(kernel->context, kernel->name, entry));)
        if ((uint32_t)entry->kind == kind && (kind != SLM__RACE || *entry->variable))
            return true;
    return false;
}

static bool has_line_marker(const char *preprocessed, const slm_line_marker *expected)
{
    slm_line_marker marker;
    for (const char *rest = preprocessed; (rest = slm_find_line_marker(rest, &marker));)
        if (marker.line == expected->line && strcmp(marker.file_name, expected->file_name) == 0)
            return true;
    return false;
}

// If `hash` starts `#line N "FILE"` or `# N "FILE"` outside a skipped #if, moves `location` to the line before N.
// Returns false if an operand is a macro, which makes the location unknown.
static bool apply_line_directive(const slm_token *hash, const char *preprocessed, slm_line_marker *location)
{
    const bool has_keyword = slm_token_equals(hash + 1, "line");
    const slm_token *const number = hash + 1 + has_keyword;
    if (number->directive != hash->directive || !isdigit((unsigned char)*number->text))
        return !has_keyword;
    slm_line_marker target = *location;
    target.line = strtoul(number->text, nullptr, 10);
    if (number[1].directive == hash->directive && *number[1].text != '"')
        return false;
    if (number[1].directive == hash->directive)
        slm_parse_file_name(number[1].text, target.file_name);
    if (has_line_marker(preprocessed, &target)) {
        *location = target;
        location->line--;
    }
    return true;
}

// A source line that has code or a suppression comment, with the location that #line directives assign.
typedef struct {
    size_t number;
    size_t file_name_offset; // the file name's byte offset in line_table.file_names
    bool has_comment, is_listed, is_location_known;
} source_line;

typedef struct {
    source_line *lines;
    size_t line_count;
    slm_command file_names;
} line_table;

// Finds suppression comments between `tokens`. table->lines must have capacity for every line of `text`.
static void collect_source_lines(const char *file_name, const char *text, const slm_token *tokens,
                                 const char *preprocessed, const char *suppressed_lines, line_table *table)
{
    slm_line_marker location = {.line = 1};
    snprintf(location.file_name, sizeof location.file_name, "%s", file_name);
    slm_command_add_argument(&table->file_names, "%s", file_name);
    source_line line = {.is_location_known = true};
    bool has_code = false;
    const slm_token *next = tokens + 1;
    for (const char *cursor = text, *line_start = text;; cursor++) {
        next += *cursor && cursor == next->text + next->length;
        if (!*cursor || *cursor == '\n' || (*cursor == '\r' && cursor[1] != '\n')) {
            line.number = location.line++;
            line.is_listed = has_code && is_line_listed(suppressed_lines, line_start);
            line_start = cursor + 1;
            if (has_code || line.has_comment)
                table->lines[table->line_count++] = line;
            has_code = line.has_comment = false;
            if (!*cursor)
                return;
        } else if (cursor == next->text && cursor == next->directive) {
            line.is_location_known &= apply_line_directive(next, preprocessed, &location);
            line.file_name_offset = table->file_names.bytes;
            slm_command_add_argument(&table->file_names, "%s", location.file_name);
        } else if (cursor < next->text) {
            line.has_comment |= strncmp(cursor, suppression_comment, strlen(suppression_comment)) == 0;
        } else {
            has_code |= !next->directive;
        }
    }
}

// Returns whether an unsuppressed line may have the location of `commented`, so that suppression could hide an error.
static bool has_ambiguous_location(const line_table *table, const source_line *commented)
{
    const char *const names = table->file_names.arguments;
    for (const source_line *other = table->lines; other < table->lines + table->line_count; other++)
        if (!other->has_comment && !other->is_listed && other->is_location_known &&
            other->number == commented->number &&
            strcmp(names + other->file_name_offset, names + commented->file_name_offset) == 0)
            return true;
    return !commented->is_location_known;
}

slm_status slm_add_line_suppressions(slm_command *rewriter, const char *file_name, const char *text,
                                     const char *preprocessed, const char *suppressed_lines)
{
    if (!*suppressed_lines && !strstr(text, suppression_comment))
        return SLM_OK;
    slm_token *tokens = nullptr;
    SLM_TRY(slm_tokenize(text, &tokens, &(size_t){}));
    // Each listed line has at least one character and, except for the last line, a newline.
    line_table table = {.lines = calloc(strlen(text) / 2 + 1, sizeof(source_line))};
    if (table.lines)
        collect_source_lines(file_name, text, tokens, preprocessed, suppressed_lines, &table);
    const bool is_complete = table.lines && !table.file_names.failed;
    for (size_t i = 0; is_complete && i < table.line_count; i++) {
        const source_line *const line = &table.lines[i];
        if (line->has_comment)
            slm_command_add_argument(rewriter, "%s%zu:%s", has_ambiguous_location(&table, line) ? "?" : "",
                                     line->number, table.file_names.arguments + line->file_name_offset);
        else if (line->is_listed && !has_ambiguous_location(&table, line))
            slm_command_add_argument(rewriter, "+%zu:%s", line->number,
                                     table.file_names.arguments + line->file_name_offset);
    }
    slm_command_free(&table.file_names);
    free(table.lines);
    free(tokens);
    return is_complete ? SLM_OK : slm_fail_out_of_memory("a program's suppression comments");
}

// Returns the entry of context->allowed_races that follows `entry`, or NULL. A newline ends each entry.
static const char *get_next_entry(const slm_context *context, const char *entry)
{
    const char *const end = entry ? strchr(entry, '\n') : nullptr;
    const char *const next = !entry ? context->allowed_races : end ? end + 1 : nullptr;
    return next && *next ? next : nullptr;
}

void slm_add_option_suppressions(slm_command *rewriter, const slm_context *context)
{
    for (const char *entry = nullptr; (entry = get_next_entry(context, entry));) {
        const char *const colon = memrchr(entry, ':', strcspn(entry, "\n"));
        if (colon)
            slm_command_add_argument(rewriter, "+%lu:%.*s", strtoul(colon + 1, nullptr, 10), (int)(colon - entry),
                                     entry);
    }
}

uint32_t slm_get_first_suppressed_site(const slm_kernel *kernel)
{
    if (!kernel->rewritten)
        return SLM__MAX_SITES;
    const size_t length = strlen(kernel->name);
    for (const char *entry = nullptr; (entry = get_next_entry(kernel->context, entry));)
        if (strcspn(entry, "\n") == length && memcmp(entry, kernel->name, length) == 0)
            return 1;
    return kernel->rewritten->first_suppressed_site;
}
