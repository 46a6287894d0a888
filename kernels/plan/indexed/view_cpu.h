// The CPU variant of indexed_view.cl. A work-group moves a range of one axis, in nested loops. A scatter never splits a
// colliding axis. If no other axis can be split, several work-groups scan the same indices, and each moves the elements
// in its own pages of the table. Each target thus has one writer, which follows the list's order.

enum { OWNED_PAGE_SHIFT = 12 };

// `variant` is a constant: the unit's size, or with an op, whether the scalars are aligned.
SLM_INLINE void move_unit(const call_t *call, global uchar *table, global uchar *list, uint variant)
{
#if OP
    const uint byte_order = get_table_byte_order(call);
    if (variant)
        *(global scalar_t *)table = apply_op(*(global scalar_t *)table, *(global const scalar_t *)list);
    else
        store_bytes(table, byte_order, apply_op(load_bytes(table, byte_order), load_bytes(list, 0)));
#else
    copy_unit(table, list, variant);
#endif
}

SLM_INLINE bool is_owned(const call_t *call, long table_offset, uint owner)
{
    return !SCATTER || call->job.owner_count == 1 ||
           mul_hi((uint)(table_offset >> OWNED_PAGE_SHIFT) * GOLDEN_RATIO, (uint)call->job.owner_count) == owner;
}

// Moves `count` elements of `unit_count` units along axis 1.
SLM_INLINE void move_elements(const call_t *call, view_offsets first, view_offsets strides, ulong count,
                              ulong unit_count, uint owner, uint variant)
{
#if OP
    const long unit_bytes = SRC_BYTES;
#else
    const long unit_bytes = variant;
#endif
    SLM_ROLLED
    for (ulong i = 0; i < count; i++) {
        view_offsets offsets = advance_offsets(first, strides, i);
        if (!add_row_offset(call, &offsets) || !is_owned(call, offsets.table, owner))
            continue;
        global uchar *const table = call->table + offsets.table, *const list = call->list + offsets.list;
        if (unit_count == 1)
            move_unit(call, table, list, variant);
        else
            for (ulong unit = 0; unit < unit_count; unit++)
                move_unit(call, table + unit * unit_bytes, list + unit * unit_bytes, variant);
    }
}

SLM_INLINE ulong get_extent(const call_t *call, uint axis, ulong first_step)
{
    const ulong size = call->axes[axis].size;
    return axis == call->job.split_axis ? MIN(call->job.split_extent, size - first_step) : size;
}

SLM_INLINE void move_view(const call_t *call)
{
    const view_job *const job = &call->job;
    const uint owner = REMAINDER((uint)get_group_id(0), (uint)job->owner_count);
    const ulong first_step = get_group_id(0) / job->owner_count * job->split_extent;
    const view_offsets origins = advance_offsets(job->origins, call->axes[job->split_axis].strides, first_step);
    const view_offsets inner_strides = call->axes[1].strides, outer_strides = call->axes[2].strides;
    const ulong unit_count = get_extent(call, 0, first_step), inner_count = get_extent(call, 1, first_step),
                outer_count = get_extent(call, 2, first_step);
    SLM_ROLLED
    for (ulong plane = 0;; plane++) {
        view_offsets offsets = origins;
        ulong rest = plane;
        SLM_ROLLED
        for (uint axis = MIN_VIEW_RANK; axis < job->rank; axis++) {
            const ulong extent = get_extent(call, axis, first_step);
            offsets = advance_offsets(offsets, call->axes[axis].strides, REMAINDER(rest, extent));
            rest /= extent;
        }
        if (rest > 0)
            return;
        SLM_ROLLED
        for (ulong step = 0; step < outer_count; step++, offsets = advance_offsets(offsets, outer_strides, 1)) {
#define MOVE_ELEMENTS(variant) move_elements(call, offsets, inner_strides, inner_count, unit_count, owner, variant)
#if OP
            (job->is_aligned ? MOVE_ELEMENTS(true) : MOVE_ELEMENTS(false));
#else
            (job->unit_bytes == 1   ? MOVE_ELEMENTS(1)
             : job->unit_bytes == 2 ? MOVE_ELEMENTS(2)
             : job->unit_bytes == 4 ? MOVE_ELEMENTS(4)
             : job->unit_bytes == 8 ? MOVE_ELEMENTS(8)
                                    : MOVE_ELEMENTS(VECTOR_BYTES));
#endif
        }
    }
}
