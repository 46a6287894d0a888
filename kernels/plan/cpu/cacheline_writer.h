// Writes the output in full, aligned cache lines, as non-temporal stores require.
//
// A run may start and end at any address. Its partial last line is merged with the first line of the next run, if that
// run is adjacent. Any other partial line is written with a masked or narrow store.
#include "cacheline.h"

// The pending bytes of a cache line, from `first` to `end`. Each byte is at its destination line offset.
typedef struct {
    line_t bytes;
    global uchar *first, *end;
} partial_line_t;

// Without volatile, newer LLVM versions merge this store with another branch's non-temporal store, and drop the hint.
SLM_INLINE void store_line(global uchar *dst, line_t line)
{
    *(volatile global unaligned_line_t *)dst = line;
}

// `dst` must be aligned to LINE_BYTES.
SLM_INLINE void store_line_non_temporal(global uchar *dst, line_t line)
{
    SLM__STORE_NON_TEMPORAL(line, (global line_t *)dst);
}

LINE_FUNCTION void flush_partial_line(partial_line_t *partial)
{
    const uint first = get_line_offset(partial->first), bytes = (uint)(partial->end - partial->first);
#if SLM_HAS_LINE_REGISTERS
    typedef char chars_t __attribute__((vector_size(LINE_BYTES)));
    if (bytes > 0)
        __builtin_ia32_storedquqi512_mask((chars_t *)(uintptr_t)(partial->first - first),
                                          __builtin_astype(partial->bytes, chars_t),
                                          ULONG_MAX >> (LINE_BYTES - bytes) << first);
#else
    const uchar *const pending = (const uchar *)&partial->bytes + first;
    SLM_ROLLED
    for (uint next = 0; next < bytes && bytes >= VECTOR_BYTES; next += VECTOR_BYTES) {
        const uint byte_offset = MIN(next, bytes - VECTOR_BYTES);
        *(global unaligned_subline_t *)(partial->first + byte_offset) =
            *(const unaligned_subline_t *)(pending + byte_offset);
    }
    SLM_ROLLED
    for (uint byte_offset = 0; byte_offset < bytes && bytes < VECTOR_BYTES; byte_offset++)
        partial->first[byte_offset] = pending[byte_offset];
#endif
    partial->first = partial->end;
}

// Appends the bytes from `first` to `end`, which are within one cache line.
SLM_INLINE void append_to_line(partial_line_t *partial, global uchar *first, global uchar *end, line_t bytes,
                               bool non_temporal)
{
    if (first == end)
        return;
    if (partial->end != first) {
        if (partial->first != partial->end)
            flush_partial_line(partial);
        partial->first = first;
    }
    bytes = splice_lines(partial->bytes, bytes, get_line_offset(first));
    if (end - partial->first == LINE_BYTES) {
        if (non_temporal)
            store_line_non_temporal(partial->first, bytes);
        else
            store_line(partial->first, bytes);
        partial->first = partial->end = end;
        return;
    }
    partial->bytes = bytes;
    partial->end = end;
    if (get_line_offset(end) == 0)
        flush_partial_line(partial);
}
