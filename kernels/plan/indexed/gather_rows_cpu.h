// A CPU gather of rows of at least one cache line. Rows start at any line offset in the output, so the end of one row
// is merged with the start of the next, and each line is written with one full store:
//
//   rows    aaaaaaaaaabbbbbbbbbbcccccccccc
//   lines   ^   ^   ^   ^   ^   ^   ^   ^
//
// The hardware prefetcher cannot predict the next row, so each line copy prefetches one line of a later row.
#include "../cpu/cacheline_writer.h"

enum {
    SHORT_ROW_BYTES = 192, // above this row size, full-line stores are as fast as subline stores
    ROWS_AHEAD = CEIL_DIV(2 * PREFETCH_DISTANCE_BYTES, ELEM_BYTES),
};

// Loads 64 bytes from `src`, rotated to the line offset of `dst`, which is the start or end of the bytes' destination.
SLM_INLINE line_t load_rotated_line(global const uchar *dst, global const uchar *src)
{
    const line_t line = load_line(src);
    return get_line_offset(dst) % 4 == 0 ? rotate_line(line, get_line_offset(dst), true)
                                         : rotate_line(line, get_line_offset(dst), false);
}

SLM_INLINE void gather_row(partial_line_t *partial, global uchar *dst, global const uchar *src,
                           global const uchar *table, size_t prefetch_offset, bool non_temporal)
{
    size_t offset = -get_line_offset(dst) % LINE_BYTES;
    simd_prefetch(table, prefetch_offset);
    if (offset > 0)
        append_to_line(partial, dst, dst + offset, load_rotated_line(dst, src), non_temporal);
    SLM_ROLLED
    for (; offset + LINE_BYTES <= ELEM_BYTES; offset += LINE_BYTES) {
        simd_prefetch(table, prefetch_offset + offset + LINE_BYTES - 1);
        if (non_temporal)
            store_line_non_temporal(dst + offset, load_line(src + offset));
        else
            store_line(dst + offset, load_line(src + offset));
    }
    if (offset < ELEM_BYTES) {
        simd_prefetch(table, prefetch_offset + ELEM_BYTES - 1);
        append_to_line(partial, dst + offset, dst + ELEM_BYTES,
                       load_rotated_line(dst + ELEM_BYTES, src + ELEM_BYTES - LINE_BYTES), non_temporal);
    }
}

// Short rows that are multiples of 16 bytes need no rotation: write combining merges the non-temporal subline stores.
SLM_INLINE void gather_sublines(global uchar *dst, global const uchar *src, global const uchar *table,
                                size_t prefetch_offset, bool non_temporal)
{
    SLM_UNROLLED_FOR(subline, MIN(ELEM_BYTES, SHORT_ROW_BYTES) / VECTOR_BYTES) {
        const size_t offset = subline * VECTOR_BYTES;
        if (offset % LINE_BYTES == 0 || offset + VECTOR_BYTES == ELEM_BYTES)
            simd_prefetch(table, prefetch_offset + offset);
        if (non_temporal)
            SLM__STORE_NON_TEMPORAL(load_subline(src + offset), (global subline_t *)(dst + offset));
        else
            *(volatile global subline_t *)(dst + offset) = load_subline(src + offset);
    }
}

// Always returns true, since the CPU variant supports any alignment of `dst` and `table`.
SLM_INLINE bool gather_rows(global uchar *dst, global const uchar *table, const index_list *list, ulong first,
                            ulong end, bool non_temporal)
{
    const bool uses_sublines = ELEM_BYTES <= SHORT_ROW_BYTES && (ELEM_BYTES | (uintptr_t)dst) % VECTOR_BYTES == 0;
    partial_line_t partial = {0};
    SLM_ROLLED
    for (ulong i = first, row; i < end; i++) {
        const size_t prefetch_row = resolve_index(list, list->indices[MIN(i + ROWS_AHEAD, end - 1)]);
        if (!find_row(list, i, &row))
            continue;
        if (uses_sublines && non_temporal)
            gather_sublines(dst + i * ELEM_BYTES, table + row * ELEM_BYTES, table, prefetch_row * ELEM_BYTES, true);
        else if (uses_sublines)
            gather_sublines(dst + i * ELEM_BYTES, table + row * ELEM_BYTES, table, prefetch_row * ELEM_BYTES, false);
        else
            gather_row(&partial, dst + i * ELEM_BYTES, table + row * ELEM_BYTES, table, prefetch_row * ELEM_BYTES,
                       non_temporal);
    }
    flush_partial_line(&partial);
    return true;
}
