#include "runtime/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

// Returns the length of the whitespace, comment or line continuation at `text`. A newline has length 0.
static size_t get_whitespace_length(const char *text)
{
    if (text[0] == '\\' && (text[1] == '\r' || text[1] == '\n'))
        return text[1] == '\r' && text[2] == '\n' ? 3 : 2;
    if (text[0] == '/' && text[1] == '/')
        return strcspn(text, "\r\n");
    if (text[0] == '/' && text[1] == '*') {
        const char *const end = strstr(text + 2, "*/");
        return end ? (size_t)(end + 2 - text) : strlen(text);
    }
    return strspn(text, " \t\v\f");
}

static size_t get_token_length(const char *text)
{
    size_t length = 0;
    if (*text == '"' || *text == '\'') {
        for (length = 1; text[length] != *text && !strchr("\r\n", text[length]); length++)
            length += text[length] == '\\' && text[length + 1];
        return length + (text[length] == *text);
    }
    while (text[length] == '_' || isalnum((unsigned char)text[length]))
        length++;
    return length ? length : *text != '\0';
}

bool slm_token_advance(slm_token *token)
{
    const char *text = token->text + token->length, *directive = token->directive;
    for (size_t length; (length = get_whitespace_length(text)) > 0 || *text == '\r' || *text == '\n';) {
        directive = length ? directive : nullptr;
        text += length ? length : 1;
    }
    if (*text == '#' && !directive)
        directive = text;
    *token = (slm_token){text, get_token_length(text), *text ? directive : nullptr};
    return token->length > 0;
}

bool slm_token_accept(slm_token *token, const char *text)
{
    slm_token next = *token;
    const bool matches = slm_token_advance(&next) && slm_token_equals(&next, text);
    *token = matches ? next : *token;
    return matches;
}

// Returns whether "include" occurs after '#', a comment or a line continuation, and so may be a directive's keyword.
static bool may_have_include_directive(const char *text)
{
    for (const char *keyword = text; (keyword = strstr(keyword, "include")); keyword++) {
        const char *start = keyword;
        while (start > text && strchr(" \t\v\f", start[-1]))
            start--;
        if (start > text && strchr("#/\r\n", start[-1]))
            return true;
    }
    return false;
}

bool slm_token_find_include(slm_token *token)
{
    // Avoids tokenizing the code after the last directive, which is usually most of the source.
    if (!may_have_include_directive(token->text))
        return false;
    while (slm_token_advance(token))
        if (token->text == token->directive &&
            (slm_token_accept(token, "include") || slm_token_accept(token, "include_next")))
            return slm_token_advance(token) && token->directive;
    return false;
}

slm_status slm_tokenize(const char *source, slm_token **tokens, size_t *count)
{
    *count = 2;
    for (slm_token token = {.text = source}; slm_token_advance(&token);)
        ++*count;
    *tokens = calloc(*count, sizeof **tokens);
    if (!*tokens)
        return slm_fail_out_of_memory("a program's source");
    slm_token token = {.text = source};
    for (size_t i = 0; i < *count; i++, slm_token_advance(&token))
        (*tokens)[i] = token;
    return SLM_OK;
}

bool slm_token_equals(const slm_token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

bool slm_token_is_name(const slm_token *token)
{
    return token->length > 0 && (*token->text == '_' || isalpha((unsigned char)*token->text));
}

int slm_token_get_nesting_delta(const slm_token *token)
{
    if (token->length != 1)
        return 0;
    return strchr("([{", *token->text) ? 1 : strchr(")]}", *token->text) ? -1 : 0;
}
