// A CPU scatter of single-unit elements with far more indices than table rows, so that most writes are overwritten. A
// work-group iterates backwards over its partition in blocks, and skips rows that it has already written:
//
//   indices   3 1 3 0 | 1 3 0 1 | 3 3 1 3
//   written   . . . . | . . x . | x x x x
//
// The bitmap of written rows fits in the core's private cache, whereas the table's lines would migrate between cores.
//
// The kernel declares NEAR_ELEMS.

enum { DEDUP_BLOCK = 64, SAMPLES = 32, MIN_WRITES_PER_ROW = 256 };

// If consecutive indices are close together, the table's lines are already cached, so deduplication is profitable only
// if nearly all writes are skipped.
SLM_INLINE bool should_deduplicate(const index_list *list, ulong first, ulong count)
{
    uint jumps = 0;
    SLM_ROLLED
    for (ulong offset = first; offset + 1 < first + count; offset += count / SAMPLES + 1)
        jumps += (index_t)(list->indices[offset + 1] - list->indices[offset] + NEAR_ELEMS) > 2 * NEAR_ELEMS;
    return jumps > SAMPLES / 2 || count / MIN_WRITES_PER_ROW > list->table_count;
}

// A fast path for the common case of all rows written, with fewer instructions than find_unwritten_rows().
SLM_INLINE bool are_all_rows_written(const index_list *list, ulong first, local const uint *written)
{
    SLM_ROLLED
    for (ulong offset = first; offset < first + DEDUP_BLOCK; offset += DEDUP_BLOCK / 4) {
        uint all = 1;
        SLM_UNROLLED_FOR(j, DEDUP_BLOCK / 4) {
            ulong row;
            if (__builtin_expect(find_row(list, offset + j, &row), 1))
                all &= written[row / 32] >> row % 32;
        }
        if (!all)
            return false;
    }
    return true;
}

// Returns a mask whose bit j is set if the index at first + j is valid and its row is not yet written.
SLM_INLINE uint find_unwritten_rows(const index_list *list, ulong first, uint count, local const uint *written)
{
    uint skipped = 0;
    SLM_UNROLLED_FOR(j, DEDUP_BLOCK / 4) {
        ulong row;
        const bool is_valid = j < count && __builtin_expect(find_row(list, first + j, &row), 1);
        skipped |= (is_valid ? written[row / 32] >> row % 32 & 1 : 1) << j;
    }
    return (ushort)~skipped;
}

// Returns whether any element was written.
SLM_INLINE bool scatter_block(global uchar *table, global const uchar *src, const index_list *list, ulong first,
                              uint count, local uint *written)
{
    ulong unwritten = 0;
    SLM_ROLLED
    for (uint offset = 0; offset < count; offset += DEDUP_BLOCK / 4)
        unwritten |= (ulong)find_unwritten_rows(list, first + offset,
                                                count == DEDUP_BLOCK ? DEDUP_BLOCK : count - offset, written)
                     << offset;
    if (unwritten)
        SLM_UNROLLED_FOR(line, DEDUP_BLOCK * ELEM_BYTES / LINE_BYTES)
            simd_prefetch(src + first * ELEM_BYTES, line * LINE_BYTES - PREFETCH_DISTANCE_BYTES);
    FOR_POSITIONS(position, unwritten, first)
    {
        const ulong row = resolve_index(list, list->indices[position]);
        simd_prefetch(table, row * ELEM_BYTES);
        written[row / 32] |= 1U << row % 32;
        move_element_slice(table, row, src, position, 0, PASS_MOVE, 0, 0);
    }
    return unwritten != 0;
}

// Inlining this function would increase the register pressure of the caller's fallback loop.
SLM_OUT_OF_LINE void scatter_deduplicated(global uchar *table, global const uchar *src, const index_list *shared,
                                          ulong first, ulong count, local uint *written)
{
    // No store can alias this private copy, so it stays in registers.
    const index_list copy = *shared, *const list = &copy;
    for (size_t word = 0; word < CEIL_DIV(list->table_count, 32); word++)
        written[word] = 0;
    for (bool wrote = true; count >= DEDUP_BLOCK; count -= DEDUP_BLOCK) {
        SLM_UNROLLED_FOR(line, DEDUP_BLOCK * INDEX_BYTES / LINE_BYTES)
            simd_prefetch(list->indices + first + count, line * LINE_BYTES - PREFETCH_DISTANCE_BYTES);
        if (wrote || !are_all_rows_written(list, first + count - DEDUP_BLOCK, written))
            wrote = scatter_block(table, src, list, first + count - DEDUP_BLOCK, DEDUP_BLOCK, written);
    }
    scatter_block(table, src, list, first, (uint)count, written);
}
