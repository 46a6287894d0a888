// Text helpers: an output stream that writes to a heap-allocated string, and byte-order marks.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

typedef struct {
    FILE *file;
    char *text;
    size_t bytes;
} slm_string_stream;

static inline slm_status slm_string_stream_open(slm_string_stream *text)
{
    *text = (slm_string_stream){};
    text->file = open_memstream(&text->text, &text->bytes);
    return text->file ? SLM_OK : slm_fail_out_of_memory("a program's source");
}

// Closes the stream `text`. If `status` is SLM_OK, stores the string in *out, which the caller frees.
static inline slm_status slm_string_stream_close(slm_string_stream *text, slm_status status, char **out)
{
    const bool failed = ferror(text->file);
    if ((fclose(text->file) != 0 || failed || !text->text) && status == SLM_OK)
        status = slm_fail_out_of_memory("a program's source");
    *out = status == SLM_OK ? text->text : nullptr;
    if (status != SLM_OK)
        free(text->text);
    return status;
}

// Returns the length of the UTF-8 byte-order mark at the start of `text`, or 0. Reads at most three bytes.
static inline size_t slm_get_byte_order_mark_length(const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    return strncmp(text, mark, sizeof mark - 1) == 0 ? sizeof mark - 1 : 0;
}
