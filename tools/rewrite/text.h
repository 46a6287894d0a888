// Scans and edits the preprocessed source, which has no comments or macros. All positions are offsets in `source_text`.
#pragma once

#include <stddef.h>

extern char *source_text;

// Overwrites the preprocessor's line markers with spaces, and tokenizes the result for the functions below. Call this
// after libclang has parsed the source.
void text_tokenize_source(void);

// Overwrites the identifier at `offset` with `word`, which must not be longer, and pads it with spaces.
void text_replace_word(size_t offset, const char *word);

size_t text_skip_space(size_t offset);
size_t text_skip_word(size_t offset);
// Returns the offset after the bracket that matches the opening bracket at `offset`.
size_t text_skip_brackets(size_t offset);
// Returns the offset of the next semicolon outside brackets and literals.
size_t text_find_semicolon(size_t offset);
// Returns the offset after any whitespace and any __attribute__((...)).
size_t text_skip_attributes(size_t offset);

// Returns the offset after the last semicolon or directive in [start, end), or `start` if there is none.
size_t text_find_declaration_start(size_t start, size_t end);

bool text_is_word(size_t offset, const char *word);
bool text_is_kernel_keyword(size_t offset);

// Returns the offset of the last identifier or other non-space character before `offset`.
size_t text_find_previous_token(size_t offset);

bool starts_with(const char *text, const char *prefix);
