// A GPU gather of rows. Adjacent work-items copy adjacent segments of the output, each of the maximum access width, so
// the stores and each row's loads are coalesced. With rows of 3 segments:
//
//   work-item   0 1 2 3 4 5 6 7
//   row         0 0 0 1 1 1 2 2
//
// A segment's load depends on its index, so a work-item loads several indices, then their segments, before any store.

#if ELEM_BYTES % 16
typedef unit_t segment_t;
#else
typedef uint4 segment_t;
#endif

enum { ROW_SEGMENTS = ELEM_BYTES / sizeof(segment_t), SEGMENTS_IN_FLIGHT = 4 };

// Returns false without copying if `dst` or `table` is not aligned to segment_t, or if the table is empty.
SLM_INLINE bool gather_rows(global uchar *dst, global const uchar *table, const index_list *list, ulong first,
                            ulong end, bool non_temporal)
{
    if (((uintptr_t)dst | (uintptr_t)table) % sizeof(segment_t) != 0 || list->table_count == 0)
        return false;
    // A work-group's partition is one row or a few KiB, so `count` fits in 32 bits.
    const uint count = (uint)(end - first) * ROW_SEGMENTS;
    global segment_t *const out = (global segment_t *)dst + first * ROW_SEGMENTS;
    SLM_ROLLED
    for (uint next = get_local_id(0); next < count; next += SEGMENTS_IN_FLIGHT * GROUP_SIZE) {
        // Disabled segments load from row 0, so that no load is conditional.
        ulong rows[SEGMENTS_IN_FLIGHT];
        index_t indices[SEGMENTS_IN_FLIGHT];
        bool is_valid[SEGMENTS_IN_FLIGHT];
        segment_t segments[SEGMENTS_IN_FLIGHT];
        SLM_UNROLLED_FOR(j, SEGMENTS_IN_FLIGHT) {
            const ulong position = first + MIN(next + j * GROUP_SIZE, count - 1) / ROW_SEGMENTS;
            indices[j] = list->indices[position];
            is_valid[j] = (next + j * GROUP_SIZE < count) & is_enabled(list, position);
        }
        SLM_UNROLLED_FOR(j, SEGMENTS_IN_FLIGHT) {
            const uint segment = next + j * GROUP_SIZE;
            is_valid[j] = is_valid[j] && check_index(list, first + segment / ROW_SEGMENTS, indices[j], &rows[j]);
            segments[j] = ((global const segment_t *)
                               table)[is_valid[j] ? rows[j] * ROW_SEGMENTS + REMAINDER(segment, ROW_SEGMENTS) : 0];
        }
        SLM_UNROLLED_FOR(j, SEGMENTS_IN_FLIGHT)
            if (is_valid[j])
                out[next + j * GROUP_SIZE] = segments[j];
    }
    return true;
}
