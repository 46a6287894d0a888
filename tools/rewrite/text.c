#include "rewrite/text.h"

#include <ctype.h>
#include <string.h>

#include "rewrite/allocator.h"
#include "runtime/tokens.h"

char *source_text;
static slm_token *tokens;
static size_t token_count;

static bool is_identifier_char(char c)
{
    return c == '_' || c == '$' || c & 0x80 || isalnum((unsigned char)c);
}

void text_tokenize_source(void)
{
    for (char *line = source_text; *line; line += *line != '\0') {
        const size_t length = strcspn(line, "\n");
        if (line[0] == '#' && line[1] == ' ')
            memset(line, ' ', length);
        line += length;
    }
    if (slm_tokenize(source_text, &tokens, &token_count) != SLM_OK)
        abort_rewrite("%s", slm_last_error());
}

void text_replace_word(size_t offset, const char *word)
{
    for (const size_t end = text_skip_word(offset); offset < end; offset++)
        source_text[offset] = (char)(*word ? *word++ : ' ');
}

size_t text_skip_space(size_t offset)
{
    while (isspace((unsigned char)source_text[offset]))
        offset++;
    return offset;
}

size_t text_skip_word(size_t offset)
{
    while (is_identifier_char(source_text[offset]))
        offset++;
    return offset;
}

// Returns the first token that starts at or after `offset`, or else the empty token at the end.
static const slm_token *find_token(size_t offset)
{
    size_t low = 1, high = token_count - 1;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (tokens[middle].text < source_text + offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &tokens[low];
}

size_t text_skip_brackets(size_t offset)
{
    const slm_token *token = find_token(offset);
    for (int depth = 0; token->length > 0 && (depth += slm_token_get_nesting_delta(token)) > 0;)
        token++;
    return (size_t)(token->text - source_text) + token->length;
}

size_t text_find_semicolon(size_t offset)
{
    const slm_token *token = find_token(offset);
    for (int depth = 0; token->length > 0 && (depth > 0 || !slm_token_equals(token, ";")); token++)
        depth += slm_token_get_nesting_delta(token);
    return (size_t)(token->text - source_text);
}

size_t text_skip_attributes(size_t offset)
{
    for (offset = text_skip_space(offset);
         text_is_word(offset, "__attribute__") || text_is_word(offset, "__attribute");)
        offset = text_skip_space(text_skip_brackets(text_skip_space(text_skip_word(offset))));
    return offset;
}

size_t text_find_declaration_start(size_t start, size_t end)
{
    for (const slm_token *token = find_token(start); token->text < source_text + end; token++)
        if (token->directive || slm_token_equals(token, ";"))
            start = (size_t)(token->text - source_text) + (token->directive ? strcspn(token->text, "\n") : 0) + 1;
    return start;
}

bool text_is_word(size_t offset, const char *word)
{
    return starts_with(source_text + offset, word) && text_skip_word(offset) == offset + strlen(word);
}

bool text_is_kernel_keyword(size_t offset)
{
    return text_is_word(offset, "kernel") || text_is_word(offset, "__kernel");
}

size_t text_find_previous_token(size_t offset)
{
    while (offset > 0 && isspace((unsigned char)source_text[offset - 1]))
        offset--;
    offset -= offset > 0;
    while (offset > 0 && is_identifier_char(source_text[offset]) && is_identifier_char(source_text[offset - 1]))
        offset--;
    return offset;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
