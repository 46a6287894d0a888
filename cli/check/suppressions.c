#include "cli/check/suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "cli/fault_report.h"
#include "support/input_file.h"
#include "support/output_file.h"

// Linux limits an environment variable to 128 KiB.
constexpr size_t MAX_SERIALIZED_BYTES = KIB(120);
// A longer line is probably a whole program, so a generated entry names the variable instead.
constexpr size_t MAX_GENERATED_LINE_BYTES = 200;

static char *remove_whitespace(const char *text)
{
    char *const copy = pool_allocate(strlen(text) + 1, 1), *end = copy;
    for (; *text; text++)
        if (!strchr(SLM_WHITESPACE, *text))
            *end++ = *text;
    return copy;
}

// Returns the next word at *cursor, which is empty at the end of the line, and advances *cursor past it.
static char *parse_word(char **cursor)
{
    *cursor += strspn(*cursor, SLM_WHITESPACE);
    char *const word = *cursor;
    *cursor += strcspn(word, SLM_WHITESPACE);
    if (**cursor)
        *(*cursor)++ = '\0';
    return word;
}

static slm_status parse_kind(const char *name, const char *location, slm_fault_kind *kind)
{
    const char *names = "";
    for (size_t index = 0; get_fault_kind_name(index); index++) {
        *kind = (slm_fault_kind)index;
        if (strcmp(name, get_fault_kind_name(index)) == 0)
            return SLM_OK;
        names = pool_format("%s%s%s", names, index > 0 ? ", " : "", get_fault_kind_name(index));
    }
    return slm_fail(SLM_ERR_ARGUMENT, "%s: unknown kind '%.64s'; expected one of %s", location, name, names);
}

static slm_status parse_entry(suppression_list *list, char *cursor, const char *location)
{
    const char *const kind = parse_word(&cursor);
    if (!*kind || *kind == '#')
        return SLM_OK;
    slm_suppression rule = {.kernel = parse_word(&cursor), .variable = "", .line = ""};
    SLM_TRY(parse_kind(kind, location, &rule.kind));
    const char *const selector = parse_word(&cursor);
    if (strcmp(selector, "line") == 0)
        rule.line = remove_whitespace(cursor);
    else if (strcmp(selector, "variable") == 0)
        rule.variable = parse_word(&cursor);
    if (!*rule.line && (!*rule.variable || *parse_word(&cursor)))
        return slm_fail(SLM_ERR_ARGUMENT, "%s: expected 'KIND KERNEL line TEXT' or 'KIND KERNEL variable NAME'",
                        location);
    LIST_APPEND(list->entries, (suppression_entry){.rule = rule, .location = location});
    return SLM_OK;
}

// Joins `parts` into a pool-allocated string.
static char *join_strings(const char *const *parts, size_t count)
{
    size_t bytes = 1;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(parts[i]);
    char *const joined = pool_allocate(bytes, 1), *end = joined;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, parts[i]);
    return joined;
}

static slm_status serialize_entries(suppression_list *list, const char *file)
{
    LIST(const char *) lines = {};
    FOR_EACH(entry, list->entries)
        LIST_APPEND(lines, pool_format("%d\t%s\t%s\t%s\n", (int)entry->rule.kind, entry->rule.kernel,
                                       entry->rule.variable, entry->rule.line));
    list->serialized = lines.count > 0 ? join_strings(lines.items, lines.count) : nullptr;
    if (list->serialized && (strlen(list->serialized) > MAX_SERIALIZED_BYTES || lines.count > SLM_MAX_SUPPRESSIONS))
        return slm_fail(SLM_ERR_ARGUMENT, "%s: the suppressions exceed %d entries or %zu bytes", file,
                        SLM_MAX_SUPPRESSIONS, MAX_SERIALIZED_BYTES);
    return SLM_OK;
}

slm_status suppressions_load(suppression_list *list, const char *file)
{
    unsigned char *contents = nullptr;
    size_t bytes = 0;
    const slm_status status = input_load_text(file, (input_limit){MIB(1), "a suppression file"}, &contents, &bytes);
    char *text = status == SLM_OK ? pool_format("%s", (const char *)contents) : nullptr;
    free(contents);
    SLM_TRY(status);
    if (strlen(text) != bytes)
        return slm_fail(SLM_ERR_ARGUMENT, "'%s' contains a null byte; save it as UTF-8", file);
    text += slm_get_byte_order_mark_length(text);
    LIST_APPEND(list->texts, pool_format("%s%s", text, *text && text[strlen(text) - 1] != '\n' ? "\n" : ""));
    for (size_t number = 1; text; number++)
        SLM_TRY(parse_entry(list, strsep(&text, "\n"), pool_format("%s:%zu", file, number)));
    return serialize_entries(list, file);
}

// The device records one error for each site and kind, so only the line of that site, fault.side, may match. A data
// race also displaces others from the shadow memory, so an entry for its line applies only through the device.
bool suppressions_match(suppression_list *list, const char *kernel, const finding_diagnostic *finding, source_line line)
{
    const slm_fault *const fault = &finding->fault;
    const bool may_match_line = !line.is_ambiguous && (fault->kind != SLM_FAULT_RACE || finding->is_suppressed);
    bool is_matched = false;
    FOR_EACH(entry, list->entries) {
        const slm_suppression *const rule = &entry->rule;
        if (rule->kind == fault->kind && fnmatch(rule->kernel, kernel, 0) == 0 &&
            (*rule->line ? may_match_line && slm_matches_line(rule->line, line.text)
                         : strcmp(rule->variable, fault->variable) == 0))
            is_matched = entry->is_matched = true;
    }
    return is_matched;
}

void suppressions_generate_entry(suppression_list *list, const char *kernel, const slm_fault *fault, source_line line)
{
    const char *const kind = get_fault_kind_name(fault->kind);
    const bool has_line = *line.text && !line.is_ambiguous;
    const char *text = nullptr;
    if (*fault->variable && (!has_line || strlen(line.text) > MAX_GENERATED_LINE_BYTES))
        text = pool_format("%s %s variable %s\n", kind, kernel, fault->variable);
    else if (has_line)
        text = pool_format("%s %s line %s\n", kind, kernel, line.text);
    else
        text =
            pool_format("# %s %s: no entry, since the error has no variable and its line is not known\n", kind, kernel);
    FOR_EACH(earlier, list->texts)
        if (strcmp(*earlier, text) == 0)
            return;
    LIST_APPEND(list->texts, text);
}

slm_status suppressions_save(const suppression_list *list, const char *file)
{
    const char *const text = join_strings(list->texts.items, list->texts.count);
    return output_save(file, text, strlen(text));
}
