// Merges the inputs of clCompileProgram and clLinkProgram into one source, since an instrumented kernel is built in one
// step. Each input keeps its file name and line numbers. Both merge functions return NULL if allocation fails.
#pragma once

#include "layer/program_sources.h"

typedef struct {
    const char *name; // the header name as written in an #include
    const program_source *source;
    bool is_open; // true while the header is being inlined
} embedded_header;

// Whether `source` has an #include, and so depends on other files and on the working directory.
bool source_has_includes(const program_source *source);

// Replaces each #include of one of `headers` with that header's text.
const program_source *inline_headers(const program_source *source, const char *options, embedded_header *headers,
                                     size_t count);

// Concatenates translation units that have the same options. If their internal names collide, the result fails to
// build, and its kernels run unchecked.
const program_source *concatenate_units(const program_source *const *units, size_t count);
