// The GPU variant of indexed_view.cl. Adjacent work-items move adjacent units, so the list's accesses are coalesced.
//
// A key numbers the slices: it is the linear index over the axes that are not slice axes. A scatter that needs one
// writer for each target first enters its keys into a hash table, whose size follows the number of keys:
//
//   key      0 1 2 3 4        slots   . 5 . 4 . 3 . .      A slot holds 1 + the last key with some target, or 0.
//   target   b a c b a                  a   b   c          The target is recomputed from that key.
//
// Atomics cannot update misaligned or byte-swapped scalars. The keys of each target are then linked, in the words after
// the slots, and the work-item with the slot's key reduces the whole chain.
#if OP
#include "scatter_atomic.h"
#endif

typedef struct {
    view_offsets of_key;   // the origins, and the offsets along the axes of the key
    view_offsets in_slice; // the offsets along the slice axes
    uint key;
} location_t;

// Returns the location of a unit, or with `is_key`, of a key.
SLM_INLINE location_t locate(const call_t *call, ulong linear_index, bool is_key)
{
    location_t location = {call->job.origins};
    uint key_stride = 1;
    SLM_ROLLED
    for (uint i = 0; i < call->job.rank && linear_index > 0; i++) {
        const view_axis axis = call->axes[i];
        if (is_key && axis.is_slice)
            continue;
        // A 64-bit division is several times slower.
        const ulong quotient =
            (linear_index | axis.size) >> 32 ? linear_index / axis.size : (uint)linear_index / (uint)axis.size;
        const ulong coordinate =
            SLM_TRACKS_UNINITIALIZED ? REMAINDER(linear_index, axis.size) : linear_index - quotient * axis.size;
        linear_index = quotient;
        if (axis.is_slice) {
            location.in_slice = advance_offsets(location.in_slice, axis.strides, coordinate);
        } else {
            location.of_key = advance_offsets(location.of_key, axis.strides, coordinate);
            location.key += (uint)coordinate * key_stride;
            key_stride *= (uint)axis.size;
        }
    }
    return location;
}

// Returns the slot of `target`. In PASS_CLAIM, stores `claim` in an empty slot if the target has none, and
// then sets *is_first.
SLM_INLINE global uint *find_slot(const call_t *call, long target, uint claim, bool *is_first)
{
    SLM_ROLLED
    for (ulong probe = (ulong)target * 0x9E3779B97F4A7C15UL >> 32;; probe++) {
        global uint *const slot = call->claims + (probe & (call->job.slot_count - 1));
        const uint holder = call->job.pass == PASS_CLAIM ? atomic_cmpxchg(slot, 0, claim) : *slot;
        *is_first = holder == 0;
        if (holder == 0 || holder == claim)
            return slot;
        view_offsets offsets = locate(call, holder - 1, true).of_key;
        if (add_row_offset(call, &offsets) && offsets.table == target)
            return slot;
    }
}

#if OP
SLM_INLINE void reduce_chain(const call_t *call, global uchar *table, const location_t *location)
{
    global const uint *const links = call->claims + call->job.slot_count;
    const uint byte_order = get_table_byte_order(call);
    scalar_t total = load_bytes(table, byte_order);
    SLM_ROLLED
    for (uint claim = location->key + 1; claim != 0; claim = links[claim - 1]) {
        const long offset = locate(call, claim - 1, true).of_key.list + location->in_slice.list;
        total = apply_update(total, load_bytes(call->list + offset, 0));
    }
    store_bytes(table, byte_order, total);
}
#endif

SLM_INLINE void move_view(const call_t *call)
{
    const uint pass = SCATTER ? call->job.pass : PASS_MOVE;
    SLM_FOR_CHUNKS(chunk, call->job.count, GROUP_SIZE) {
        if (get_local_id(0) >= chunk.count)
            continue;
        location_t location = locate(call, chunk.first + get_local_id(0), pass == PASS_CLAIM);
        if (!add_row_offset(call, &location.of_key))
            continue;
        if (pass != PASS_MOVE) {
            const uint claim = location.key + 1;
            bool is_first = false;
            global uint *const slot = find_slot(call, location.of_key.table, claim, &is_first);
            if (pass == PASS_CLAIM && OP)
                call->claims[call->job.slot_count + location.key] = is_first ? 0 : atomic_xchg(slot, claim);
            else if (pass == PASS_CLAIM)
                atomic_max(slot, claim);
            if (pass == PASS_CLAIM || *slot != claim)
                continue;
        }
        global uchar *const table = call->table + location.of_key.table + location.in_slice.table;
        global uchar *const list = call->list + location.of_key.list + location.in_slice.list;
#if OP
        if (pass == PASS_MOVE)
            update_table(table, *(global const scalar_t *)list);
        else
            reduce_chain(call, table, &location);
#else
        copy_unit(table, list, call->job.unit_bytes);
#endif
    }
}
