// The OpenCL C tokenizer. Macros and #include directives are not expanded.
#pragma once

#include <slm/slm.h>

// An identifier, a number, a string or character literal, or one other character.
typedef struct {
    const char *text; // the token's first character in the source
    size_t length;
    const char *directive; // the `#` that starts the enclosing directive, or NULL
} slm_token;

// The iteration functions do not allocate, and start from (slm_token){.text = source}.
// Advances *token to the next token. Returns false at the end of the source.
bool slm_token_advance(slm_token *token);
// Advances *token and returns true if the next token equals `text`. Otherwise returns false.
bool slm_token_accept(slm_token *token, const char *text);
// Advances *token to the operand of the next #include directive. Returns false if no directive remains.
bool slm_token_find_include(slm_token *token);

// Stores all tokens in an array that the caller frees. The first and last elements are sentinels of length 0.
slm_status slm_tokenize(const char *source, slm_token **tokens, size_t *count);

bool slm_token_equals(const slm_token *token, const char *text);
bool slm_token_is_name(const slm_token *token);

// Returns 1 for an opening bracket of any kind, -1 for a closing bracket, and 0 otherwise.
int slm_token_get_nesting_delta(const slm_token *token);
