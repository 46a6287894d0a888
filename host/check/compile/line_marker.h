// Parses the line markers in Clang's preprocessed output, such as `# 1 "./tile.h" 1`.
#pragma once

#include <limits.h>
#include <stddef.h>

typedef struct {
    size_t line;
    char file_name[PATH_MAX];
    bool enters_file; // false for a return from an include, a #line directive, or skipped blank lines
} slm_line_marker;

// Parses the first line marker in `text` into *marker. Returns a pointer past the marker, or NULL if none is found.
const char *slm_find_line_marker(const char *text, slm_line_marker *marker);

// Decodes the string literal at `literal` into `file_name`. Returns a pointer past the literal.
const char *slm_parse_file_name(const char *literal, char file_name[PATH_MAX]);
