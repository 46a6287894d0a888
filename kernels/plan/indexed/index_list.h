// The index list of all indexed kernels. An index resolves to a row, which is a zero-based element of the table. The
// host defines MASKED, INDEX_BYTES, SIGNED_INDICES and NEGATIVE_FROM_END.
#ifndef SLM_INDEX_LIST_H
#define SLM_INDEX_LIST_H

#include "../common.h"

#if INDEX_BYTES == 1
typedef uchar index_t;
typedef char signed_index_t;
#elif INDEX_BYTES == 2
typedef ushort index_t;
typedef short signed_index_t;
#elif INDEX_BYTES == 4
typedef uint index_t;
typedef int signed_index_t;
#else
typedef ulong index_t;
typedef long signed_index_t;
#endif

// A negative index into a large table can resolve to a row that needs more bits than index_t has.
#if NEGATIVE_FROM_END
typedef ulong row_index_t;
#else
typedef index_t row_index_t;
#endif

// An index's rank is index - min_index, so one unsigned comparison is the bounds check. With 3 elements:
//   NEGATIVE_FROM_END   index  -3 -2 -1  0  1  2      otherwise   index  0  1  2
//                       rank    0  1  2  3  4  5                  rank   0  1  2
// For an empty table, last_rank is invalid.
typedef struct {
    global const index_t *indices;
    global const uchar *mask;
    global uint *error_position; // receives the minimum position of an out-of-range index
    ulong table_count;
    index_t min_index, last_rank;
} index_list;

#define LIST_PARAMETERS global const uchar *indices, global const uchar *mask, global uint *error_position
#define PARAMETERS global uchar *dst, global const uchar *src, global uint *claims, move_job job, LIST_PARAMETERS
#define MAKE_INDEX_LIST(job)                                                                              \
    make_index_list(indices + (job).indices_offset_bytes, mask + (job).mask_offset_bytes, error_position, \
                    (job).table_count)

SLM_INLINE index_list make_index_list(LIST_PARAMETERS, ulong table_count)
{
    const index_t last_index = (index_t)MIN(table_count - 1, (ulong)((index_t)-1 >> SIGNED_INDICES));
    const index_t min_index = NEGATIVE_FROM_END ? ~last_index : 0;
    return (index_list){(global const index_t *)indices, mask, error_position, table_count, min_index,
                        last_index - min_index};
}

// Returns an out-of-range row for an out-of-range index.
SLM_INLINE row_index_t resolve_index(const index_list *list, index_t index)
{
    const long extended = (signed_index_t)index;
    return NEGATIVE_FROM_END ? extended + (extended >> 63 & list->table_count) : index;
}

SLM_INLINE void report_out_of_range(const index_list *list, ulong position)
{
    atomic_min(list->error_position, (uint)position);
}

SLM_INLINE bool is_enabled(const index_list *list, ulong position)
{
    return !MASKED || list->mask[position];
}

// Resolves `index` to *row. If `index` is out of range, reports `position` and returns false.
SLM_INLINE bool check_index(const index_list *list, ulong position, index_t index, ulong *row)
{
    *row = SIGNED_INDICES && !NEGATIVE_FROM_END ? (ulong)(signed_index_t)index : resolve_index(list, index);
    if (*row < list->table_count)
        return true;
    report_out_of_range(list, position);
    return false;
}

// Returns false if the index at `position` is masked off or out of range.
SLM_INLINE bool find_row(const index_list *list, ulong position, ulong *row)
{
    return is_enabled(list, position) && check_index(list, position, list->indices[position], row);
}

// Oclgrind 21.10 lacks the count-trailing-zeros intrinsic.
#if SLM_TRACKS_UNINITIALIZED
#define LOWEST_BIT(bits) (63 - clz((bits) & -(bits)))
#else
#define LOWEST_BIT(bits) __builtin_ctzl(bits)
#endif

// Loops `position` over first + j for each set bit j of the ulong `bits`, in ascending order.
#define FOR_POSITIONS(position, bits, first) \
    SLM_ROLLED                               \
    for (ulong left = (bits), position; left && (position = (first) + LOWEST_BIT(left), true); left &= left - 1)

#endif
