// Operations across a work-group of any size and shape, with work-items numbered as by slm_item().
//
// All work-items must make the call, as with a barrier. Each operation needs a scratch region of its _BYTES size that
// no work-item is still using. It ends with a barrier, so the region is immediately reusable.
#ifndef SLM_DEVICE_GROUP_H
#define SLM_DEVICE_GROUP_H

#include "gather.h"
#include "subgroup.h"

#if SLM__GROUPS_USE_SHUFFLES && SLM__HAS_FIXED_SUBGROUPS
// One slot per sub-group, padded so that the rest of the region stays aligned.
#define SLM_SCAN_BYTES(T, items)                                                                                 \
    SLM__MIN((items) * sizeof(T),                                                                                \
             (((items) + SLM__MAX_SUBGROUP_SIZE - 1) / SLM__MAX_SUBGROUP_SIZE * sizeof(T) + SLM_ALIGNMENT - 1) / \
                 SLM_ALIGNMENT * SLM_ALIGNMENT)
#else
#define SLM_SCAN_BYTES(T, items) ((items) * sizeof(T))
#endif
#define SLM_REDUCE_BYTES(T, items) SLM_SCAN_BYTES(T, items)
#define SLM_BROADCAST_BYTES(T) sizeof(T)
#define SLM_SHUFFLE_BYTES(T, items) ((items) * sizeof(T))
#define SLM_EXCHANGE_BYTES(T, lanes, items) ((items) * SLM__EXCHANGE_PITCH(lanes) * sizeof(T))

// OP is associative, and need not be commutative. With SLM_ADD and work-items that hold 1 2 3:
//   reduce  6 6 6      inclusive scan  1 3 6      exclusive scan from 10:  10 11 13
#define slm_group_reduce(slm, x, OP) SLM__SCAN(slm, x, OP, SLM__TOTAL, )
#define slm_group_scan_inclusive(slm, x, OP) SLM__SCAN(slm, x, OP, SLM__INCLUSIVE, )
#define slm_group_scan_exclusive(slm, x, OP, initial) SLM__SCAN(slm, x, OP, SLM__EXCLUSIVE, initial)

// Returns the reduction of x over the preceding work-items (undefined in work-item 0), and sets `total` to the full
// reduction.
#define SLM__SCAN_BEFORE(slm, x, OP, total) SLM__SCAN(slm, x, OP, SLM__BEFORE, total)

// Returns the x of work-item `from`, which must be uniform.
#define slm_group_broadcast(slm, x, from)                           \
    ({                                                              \
        SLM__BIND_GROUP_ARGS(slm__T, slm__x, slm__scratch, slm, x); \
        if (slm_item() == (uint)(from))                             \
            SLM__SET_SLOT(slm__T, slm__scratch, 0, slm__x);         \
        slm_barrier(slm__scratch);                                  \
        slm__x = SLM__SLOT(slm__T, slm__scratch, 0);                \
        slm_barrier(slm__scratch);                                  \
        slm__x;                                                     \
    })

// Returns the x of another work-item, or the caller's x if that work-item does not exist. `valid` is 0, or a `bool *`
// that is set to whether it exists. With values a b c, and parentheses where `valid` is false:
//   from 2:  c c c      xor 1:  b a (c)      up 1:  (a) a b      down 1:  b c (c)
#define slm_group_shuffle(slm, x, from, valid) SLM__GROUP_SHUFFLE(slm, x, (long)(from), valid)
#define slm_group_shuffle_xor(slm, x, bits, valid) SLM__GROUP_SHUFFLE(slm, x, slm__item_id ^ (long)(bits), valid)
#define slm_group_shuffle_up(slm, x, distance, valid) SLM__GROUP_SHUFFLE(slm, x, slm__item_id - (long)(distance), valid)
#define slm_group_shuffle_down(slm, x, distance, valid) \
    SLM__GROUP_SHUFFLE(slm, x, slm__item_id + (long)(distance), valid)

// Converts between the blocked and striped arrangements of a sequence. With 3 work-items of 2 lanes:
//   blocked  item 0: a b   item 1: c d   item 2: e f      striped  item 0: a d   item 1: b e   item 2: c f
#define slm_group_to_striped(v, slm) SLM__EXCHANGE(v, slm, SLM__MOVE_BLOCKED, SLM__MOVE_STRIPED)
#define slm_group_to_blocked(v, slm) SLM__EXCHANGE(v, slm, SLM__MOVE_STRIPED, SLM__MOVE_BLOCKED)

#if SLM__GROUPS_USE_SHUFFLES
// Each sub-group scans its values in registers, and only its total is stored to SLM. With sub-groups of 4:
//
//   x                 a b  c   d    | e f  g   h    | i j
//   in the sub-group  a ab abc abcd | e ef efg efgh | i ij       slots  abcd efgh ij
//
// Every work-item then combines the slots that its result depends on. The macro FINISH computes that result.
#define SLM__SCAN(slm, x, OP, FINISH, initial)                      \
    ({                                                              \
        SLM__BIND_GROUP_ARGS(slm__T, slm__x, slm__scratch, slm, x); \
        FINISH(slm__T, slm__scratch, slm__x, OP, initial);          \
        slm_barrier(slm__scratch);                                  \
        slm__x;                                                     \
    })

#define SLM__TOTAL(T, scratch, x, OP, initial) \
    SLM__SCAN_BY_SHUFFLES(T, x, OP);           \
    SLM__STORE_TOTALS(T, scratch, x);          \
    x = SLM__SLOT(T, scratch, 0);              \
    SLM__ADD_TOTALS(T, scratch, x, OP, 1, slm_subgroup_count(), true)

#define SLM__INCLUSIVE(T, scratch, x, OP, initial)                                                             \
    SLM__SCAN_BY_SHUFFLES(T, x, OP);                                                                           \
    SLM__STORE_TOTALS(T, scratch, x);                                                                          \
    T slm__earlier = SLM__SLOT(T, scratch, 0);                                                                 \
    SLM__ADD_TOTALS(T, scratch, slm__earlier, OP, 1, slm_subgroup_count() - 1, slm__i < slm_subgroup_index()); \
    if (slm_subgroup_index() > 0)                                                                              \
    x = OP(slm__earlier, x)

#define SLM__EXCLUSIVE(T, scratch, x, OP, initial)                                                             \
    SLM__SCAN_BY_SHUFFLES(T, x, OP);                                                                           \
    SLM__STORE_TOTALS(T, scratch, x);                                                                          \
    T slm__earlier = (initial);                                                                                \
    SLM__ADD_TOTALS(T, scratch, slm__earlier, OP, 0, slm_subgroup_count() - 1, slm__i < slm_subgroup_index()); \
    SLM__MAKE_EXCLUSIVE(T, x, OP, slm__earlier)

#define SLM__BEFORE(T, scratch, x, OP, total)                                                                  \
    SLM__SCAN_BY_SHUFFLES(T, x, OP);                                                                           \
    SLM__STORE_TOTALS(T, scratch, x);                                                                          \
    T slm__earlier = total = SLM__SLOT(T, scratch, 0);                                                         \
    SLM__ADD_TOTALS(T, scratch, total, OP, 1, slm_subgroup_count(), true);                                     \
    SLM__ADD_TOTALS(T, scratch, slm__earlier, OP, 1, slm_subgroup_count() - 1, slm__i < slm_subgroup_index()); \
    SLM__MAKE_EXCLUSIVE(T, x, OP, slm__earlier);                                                               \
    if (slm_subgroup_index() == 0)                                                                             \
    x = slm__before

#define SLM__STORE_TOTALS(T, scratch, x)                    \
    if (slm__is_last_in_subgroup())                         \
        SLM__SET_SLOT(T, scratch, slm_subgroup_index(), x); \
    slm_barrier(scratch)

// All work-items load all slots, so that a kernel with a fixed work-group size compiles to a few wide loads and no
// loop.
#define SLM__ADD_TOTALS(T, scratch, sum, OP, first, end, is_included) \
    for (uint slm__i = first; slm__i < end; slm__i++) {               \
        const T slm__total = SLM__SLOT(T, scratch, slm__i);           \
        if (is_included)                                              \
            sum = OP(sum, slm__total);                                \
    }
#else
// The scan has two levels, so that no barrier is in a loop. First a few work-items each scan one segment of the slots,
// and then one work-item scans the segments' last slots. An odd segment length avoids bank conflicts. A device that
// runs work-items serially uses a single segment.
SLM_INLINE uint slm__get_segment_length(uint items)
{
    return SLM_SERIAL_GROUPS ? items : items <= 64 ? 7 : items <= 512 ? 15 : 31;
}

// Scans the work-items' values, and returns the result that READ selects. READ is one of the next four macros.
#define SLM__SCAN(slm, x, OP, READ, initial)                                                              \
    ({                                                                                                    \
        SLM__BIND_GROUP_ARGS(slm__T, slm__x, slm__scratch, slm, x);                                       \
        const uint slm__item_id = slm_item(), slm__items = slm_item_count();                              \
        const uint slm__length = slm__get_segment_length(slm__items);                                     \
        SLM__SET_SLOT(slm__T, slm__scratch, slm__item_id, slm__x);                                        \
        slm_barrier(slm__scratch);                                                                        \
        SLM__SCAN_SLOTS(SLM__SLOT, SLM__SET_SLOT, slm__T, slm__scratch, OP, (slm__item_id * slm__length), \
                        SLM__MIN((slm__item_id * slm__length + slm__length), slm__items), 1)              \
        enum { slm__operator_is_checked = true };                                                         \
        slm_barrier(slm__scratch);                                                                        \
        if (!SLM_SERIAL_GROUPS) {                                                                         \
            SLM__SCAN_SLOTS(SLM__SLOT, SLM__SET_SLOT, slm__T, slm__scratch, OP, slm__length - 1,          \
                            slm__item_id == 0 ? slm__items : 0, slm__length)                              \
            slm_barrier(slm__scratch);                                                                    \
        }                                                                                                 \
        slm__x = READ(slm__T, slm__scratch, OP, slm__length, slm__item_id, slm__items, initial);          \
        slm_barrier(slm__scratch);                                                                        \
        slm__x;                                                                                           \
    })

#define SLM__TOTAL(T, scratch, OP, length, item, items, initial) SLM__PREFIX(T, scratch, OP, length, items - 1)
#define SLM__INCLUSIVE(T, scratch, OP, length, item, items, initial) SLM__PREFIX(T, scratch, OP, length, item)
#define SLM__BEFORE(T, scratch, OP, length, item, items, total) \
    (total = SLM__TOTAL(T, scratch, OP, length, item, items, ), SLM__PREFIX(T, scratch, OP, length, item - (item > 0)))
#define SLM__EXCLUSIVE(T, scratch, OP, length, item, items, initial)             \
    ({                                                                           \
        T slm__x = (initial);                                                    \
        if (item > 0) {                                                          \
            const T slm__before = SLM__PREFIX(T, scratch, OP, length, item - 1); \
            slm__x = OP(slm__x, slm__before);                                    \
        }                                                                        \
        slm__x;                                                                  \
    })

// The reduction over work-items 0 .. i, with segments of `length` slots. A full segment's last slot is already final.
#define SLM__PREFIX(T, scratch, OP, length, i)                                            \
    ({                                                                                    \
        T slm__prefix = SLM__SLOT(T, scratch, i);                                         \
        const uint slm__full_slots = SLM_SERIAL_GROUPS ? 0 : ((i) + 1) / length * length; \
        if (slm__full_slots > 0 && slm__full_slots <= (i)) {                              \
            const T slm__earlier = SLM__SLOT(T, scratch, slm__full_slots - 1);            \
            slm__prefix = OP(slm__earlier, slm__prefix);                                  \
        }                                                                                 \
        slm__prefix;                                                                      \
    })
#endif

#define SLM__GROUP_SHUFFLE(slm, x, from, valid) \
    SLM__SHUFFLE(slm, x, from, valid, slm_item(), slm_item_count(), SLM__FETCH_IN_GROUP)
#define SLM__FETCH_IN_GROUP(T, scratch, x, i)     \
    ({                                            \
        SLM__SET_SLOT(T, scratch, slm_item(), x); \
        slm_barrier(scratch);                     \
        x = SLM__SLOT(T, scratch, i);             \
        slm_barrier(scratch);                     \
        x;                                        \
    })

// An odd pitch spreads the work-items' rows over the banks.
#define SLM__EXCHANGE_PITCH(lanes) ((lanes) | !SLM_GROUP_ON_ONE_CORE)

// Stores v in the arrangement FROM, and reloads v in the arrangement TO: SLM__MOVE_BLOCKED or SLM__MOVE_STRIPED.
#define SLM__EXCHANGE(v, slm, FROM, TO)                                                                          \
    do {                                                                                                         \
        SLM__BIND_VECTOR(slm__v, v, SLM__DESTINATION);                                                           \
        SLM__BIND_REGION(slm__scratch, slm);                                                                     \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__scratch) |                        \
                                SLM__REQUIRE_SCALARS(*slm__v));                                                  \
        enum { slm__lanes = SLM__LANES(*slm__v), slm__pitch = SLM__EXCHANGE_PITCH(slm__lanes) };                 \
        const uint slm__row = slm_item() * slm__pitch * sizeof((*slm__v)[0]);                                    \
        uint slm__stripe[slm__lanes];                                                                            \
        SLM__FOR_LANES(slm__j, slm__stripe) {                                                                    \
            const uint slm__position = slm__j * slm_item_count() + slm_item();                                   \
            slm__stripe[slm__j] =                                                                                \
                (slm__position + slm__position / slm__lanes * (slm__pitch - slm__lanes)) * sizeof((*slm__v)[0]); \
        }                                                                                                        \
        FROM(SLM__STORE, *slm__v, slm__scratch, slm__row, slm__stripe);                                          \
        slm_barrier(slm__scratch);                                                                               \
        TO(SLM__LOAD, *slm__v, slm__scratch, slm__row, slm__stripe);                                             \
        slm_barrier(slm__scratch);                                                                               \
    } while (0)

#define SLM__MOVE_BLOCKED(MOVE, v, scratch, row, stripe) SLM__MOVE_REGION_BLOCK(SLM__FULL, MOVE, v, scratch, row, 1)
#define SLM__MOVE_STRIPED(MOVE, v, scratch, row, stripe) \
    SLM__MOVE_REGION_LANES(SLM__ONE, MOVE, v, scratch, stripe, 0, false, 0)

#endif
