// The source text and build options from which an instrumented kernel is built. They are kept until the process exits,
// since the application may load a matching binary at any time.
#pragma once

#include "base/text.h"
#include "layer/layer.h"

typedef struct program_source {
    char file[32]; // a file name derived from a hash of `text`, such as program-5d41402a.cl
    const char *text;
    char *options;
    uint64_t include_hash; // a hash of the included files at compile time; 0 if the files cannot be determined
    const struct program_source *next;
} program_source;

// Returns the unique program_source for `text`, `options` (which may be NULL) and the current contents of the included
// files. Returns NULL if allocation fails.
const program_source *intern_program_source(const char *text, const char *options);
// Closes `stream` and interns its text. Returns NULL if allocation fails.
const program_source *intern_source_stream(slm_string_stream *stream, const char *options);

// Returns `compiled`, or NULL if an included file has changed, so that a rebuild would produce a different program.
const program_source *get_source_if_current(const program_source *compiled);

// Maps a driver-produced `binary` to its `source`. find_binary_source() returns NULL for an unregistered binary.
void register_binary(const program_source *source, const unsigned char *binary, size_t bytes);
const program_source *find_binary_source(const unsigned char *binary, size_t bytes);
