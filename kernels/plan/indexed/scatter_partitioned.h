// Selects the indices in a CPU work-group's partition from the full list. The table's pages are hashed to work-groups,
// so clustered indices stay balanced. A work-group tests a block of indices with vector instructions, which yields a
// bit mask, and prefetches the selected rows while it scatters the previous block.
//
// The kernel declares scatter_row(table, row, src, position).

enum {
    PAGE_BYTES = 4096,
    PAGE_SHIFT = 31 - __builtin_clz(CEIL_DIV(PAGE_BYTES, ELEM_BYTES)), // approximately log2 of the rows per page
    BLOCK = ELEM_BYTES <= 64    ? 64
            : ELEM_BYTES <= 256 ? 32
                                : 8,
    PREFETCHED_BYTES = MIN(ELEM_BYTES, 4 * LINE_BYTES), // bytes prefetched per row; the hardware prefetches the rest
};

// The work-group owns the hashes from `first` to first + max_offset, inclusive.
typedef struct {
    uint first, max_offset;
} partition_t;

// `row` is the low 32 bits of a row index, as a scalar or a vector.
#define IS_OWNED(partition, row) (((row) >> PAGE_SHIFT) * GOLDEN_RATIO - (partition).first <= (partition).max_offset)

SLM_OUT_OF_LINE ulong select_scalar_indices(index_list list, partition_t partition, ulong first, ulong count)
{
    ulong selected = 0, row;
    SLM_ROLLED
    for (uint j = 0; j < count; j++)
        if (find_row(&list, first + j, &row) && IS_OWNED(partition, (uint)row))
            selected |= 1UL << j;
    return selected;
}

SLM_INLINE uint or_reduce_lanes(uint8 lanes)
{
    const uint4 halves = lanes.lo | lanes.hi;
    const uint2 sublines = halves.lo | halves.hi;
    return sublines.lo | sublines.hi;
}

// Loads eight rows, for a table of at most 2^31 elements. An out-of-range index yields an out-of-range row.
SLM_INLINE uint8 load_eight_rows(const index_list *list, ulong first)
{
#if INDEX_BYTES == 4
    const uint8 low = vload8(0, list->indices + first), is_wide = 0;
#else
    const uint16 words = vload16(0, (global const uint *)(list->indices + first));
    const uint8 low = words.even, is_wide = as_uint8(words.odd != as_uint8(as_int8(low) >> 31));
#endif
    return (low + (as_uint8(as_int8(low) >> 31) & (uint)(NEGATIVE_FROM_END * list->table_count))) | is_wide;
}

// Returns a mask whose bit j is set if the index at first + j is in `partition`.
SLM_INLINE ulong select_block_indices(const index_list *list, partition_t partition, ulong first, ulong count)
{
    // Oclgrind 21.10's --uninitialized crashes when a vector changes width.
    if (SLM_TRACKS_UNINITIALIZED || first + BLOCK > count || list->table_count > 1UL << 31)
        return select_scalar_indices(*list, partition, first, MIN(SATURATING_SUB(count, first), BLOCK));
    PREFETCH_STREAM(list->indices + first, BLOCK * INDEX_BYTES);
    uint8 bits[2] = {0, 0}, highest = 0;
    SLM_UNROLLED_FOR(vector, BLOCK / 8) {
        const uint8 enabled =
            MASKED ? as_uint8(convert_int8(vload8(vector, list->mask + first)) != 0) : (uint8)UINT_MAX;
        const uint8 rows = load_eight_rows(list, first + 8 * vector) & enabled,
                    lane_bits = {1, 2, 4, 8, 16, 32, 64, 128};
        highest = MAX(highest, rows);
        bits[vector / 4] |= as_uint8(IS_OWNED(partition, rows)) & enabled & lane_bits << vector % 4 * 8;
    }
    if (or_reduce_lanes(as_uint8(highest >= (uint)list->table_count)))
        return select_scalar_indices(*list, partition, first, BLOCK);
    return upsample(or_reduce_lanes(bits[1]), or_reduce_lanes(bits[0]));
}

SLM_INLINE void scatter_partition(global uchar *table, global const uchar *src, const index_list *list, ulong count)
{
    const ulong hashes = 1UL << 32, group_id = get_group_id(0), group_count = get_num_groups(0);
    const partition_t partition = {group_id * hashes / group_count,
                                   (group_id + 1) * hashes / group_count - group_id * hashes / group_count - 1};
    ulong selected = 0;
    for (ulong first = 0; first < count + BLOCK; first += BLOCK) {
        const ulong next = select_block_indices(list, partition, first, count);
        if (ELEM_BYTES <= 16)
            PREFETCH_STREAM(src + first * ELEM_BYTES, BLOCK * ELEM_BYTES);
        FOR_POSITIONS(position, next, first)
        SLM_UNROLLED_FOR(line, CEIL_DIV(PREFETCHED_BYTES, LINE_BYTES)) {
            simd_prefetch(table, (size_t)resolve_index(list, list->indices[position]) * ELEM_BYTES + line * LINE_BYTES);
            if (ELEM_BYTES > 16)
                simd_prefetch(src, position * ELEM_BYTES + line * LINE_BYTES);
        }
        FOR_POSITIONS(position, selected, first - BLOCK)
        scatter_row(table, resolve_index(list, list->indices[position]), src, position);
        selected = next;
    }
}
