#include "cli/check/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "results/pool.h"
#include "runtime/tokens.h"
#include "support/input_file.h"
#include "support/output_file.h"

static const check_source *find_source(const check_source *list, const char *file)
{
    while (list && strcmp(list->file, file) != 0)
        list = list->next;
    return list;
}

slm_status check_sources_add(check_source **list, const char *file, const char *text, const char *directory)
{
    if (find_source(*list, file))
        return SLM_OK;
    check_source *const source = pool_allocate(1, sizeof *source);
    *source = (check_source){*list, pool_format("%s", file), pool_format("%s", text)};
    *list = source;
    return directory ? output_save(pool_format("%s/%s", directory, file), text, strlen(text)) : SLM_OK;
}

// Returns the token of N if `hash` starts `#line N` or a preprocessor's `# N`, and otherwise NULL.
static const slm_token *find_line_operand(const slm_token *hash)
{
    if (hash->directive != hash->text)
        return nullptr;
    const slm_token *const number = hash + 1 + slm_token_equals(hash + 1, "line");
    return number->directive == hash->text && isdigit((unsigned char)*number->text) ? number : nullptr;
}

// Returns line `line_number` of `file` in `text`, whose name is `initial_file` until a #line directive changes it.
static source_line find_line(const char *text, const char *initial_file, const char *file, size_t line_number)
{
    source_line found = {.text = ""};
    slm_token *tokens = nullptr;
    size_t token_count = 0, number = 1;
    if (slm_tokenize(text, &tokens, &token_count) != SLM_OK)
        return found;
    const char *const quoted_file = pool_format("\"%s\"", file);
    bool in_file = strcmp(initial_file, file) == 0;
    const slm_token *token = tokens + 1;
    for (const char *line = text; *line;) {
        line += strspn(line, " \t");
        const size_t length = strcspn(line, "\r\n");
        while (token->text < line)
            token++;
        const slm_token *const operand = token->text < line + length ? find_line_operand(token) : nullptr;
        if (operand) {
            number = strtoul(operand->text, nullptr, 10);
            if (operand[1].directive == token->text && *operand[1].text == '"')
                in_file = slm_token_equals(operand + 1, quoted_file);
        } else if (number++ == line_number && in_file && token->text < line + length && !token->directive) {
            const char *const line_text = pool_format("%.*s", (int)length, line);
            found.is_ambiguous |= *found.text && strcmp(found.text, line_text) != 0;
            found.text = *found.text ? found.text : line_text;
        }
        line += length;
        line += strncmp(line, "\r\n", 2) == 0 ? 2 : *line != '\0';
    }
    free(tokens);
    return found;
}

static source_line read_line(const check_source *list, const char *program, const char *file, size_t number)
{
    const check_source *const named = find_source(list, file), *const source =
                                                                   named ? named : find_source(list, program);
    source_line found = find_line(source ? source->text : "", source ? source->file : "", file, number);
    struct stat file_status;
    if (*found.text || named || strcmp(file, "-") == 0 || stat(file, &file_status) != 0 ||
        !S_ISREG(file_status.st_mode))
        return found;
    unsigned char *text = nullptr;
    size_t bytes = 0;
    if (input_load_text(file, (input_limit){MIB(256), "a kernel's source"}, &text, &bytes) == SLM_OK)
        found = find_line((const char *)text, file, file, number);
    free(text);
    return found;
}

// Every launch reports its errors again, and a search tokenizes the whole source, so the results are cached.
source_line check_sources_get_line(const check_source *list, const char *program, const char *file, size_t number)
{
    typedef struct {
        const char *program, *file;
        size_t number;
        source_line line;
    } cached_line;
    static LIST(cached_line) cache;
    FOR_EACH(entry, cache)
        if (entry->number == number && strcmp(entry->file, file) == 0 && strcmp(entry->program, program) == 0)
            return entry->line;
    const source_line line = read_line(list, program, file, number);
    LIST_APPEND(cache, (cached_line){pool_format("%s", program), pool_format("%s", file), number, line});
    return line;
}

const char *check_sources_get_kernel_file(const check_source *list, const char *program, const char *kernel)
{
    const check_source *const source = find_source(list, program);
    slm_token *tokens = nullptr;
    if (!source || slm_tokenize(source->text, &tokens, &(size_t){}) != SLM_OK)
        return program;
    const slm_token *file = nullptr;
    for (const slm_token *token = tokens + 1; token->length > 0; token++) {
        if (!token->directive && slm_token_equals(token, kernel) && slm_token_equals(token + 1, "("))
            break;
        const slm_token *const operand = find_line_operand(token);
        if (operand && operand[1].directive == token->text && *operand[1].text == '"' && operand[1].length > 2)
            file = operand + 1;
    }
    const char *const name = file ? pool_format("%.*s", (int)file->length - 2, file->text + 1) : program;
    free(tokens);
    return name;
}
