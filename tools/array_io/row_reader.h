// Reads selected rows of a file of any size. The rows are sorted by file offset, and nearby rows share one read:
//
//   file   . a . b . . . . . . . c .      indices  c a b a
//   reads    -----               -        result   c a b a
#pragma once

#include "support/input_file.h"

// The file is a sequence of slabs, each of `row_count` rows of `row_bytes`.
typedef struct {
    const input_file *input; // must be seekable
    size_t row_count, row_bytes;
    size_t thread_count;

    // Set by row_reader_select(). A key is a row's index, followed by its position in the list in the low bits.
    const uint64_t *keys;
    size_t key_count, list_count;
} row_reader;

// Returns the maximum `count` of row_reader_select(), which is at least 16.
size_t row_reader_get_max_count(const row_reader *reader);

// Selects `count` rows, without those whose byte in the optional `mask` is 0. Overwrites `rows` and `scratch`, which
// both have `count` elements, and must stay unchanged until the last row_reader_read().
void row_reader_select(row_reader *reader, uint64_t *rows, uint64_t *scratch, const uint8_t *mask, size_t count);

// Reads the selected rows of `slab_count` slabs into dst[slab][position].
slm_status row_reader_read(const row_reader *reader, size_t first_slab, size_t slab_count, unsigned char *dst);
