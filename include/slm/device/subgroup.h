// Operations across a sub-group: slm_subgroup_size() consecutive work-items, in the order of slm_item(). The last
// sub-group of a work-group may be smaller. With 6 work-items and a size of 4:
//
//   slm_item()             0 1 2 3 | 4 5        slm_subgroup_index()       0 0 0 0 | 1 1
//   slm_subgroup_item()    0 1 2 3 | 0 1        slm_subgroup_item_count()  4 4 4 4 | 2 2
//
// The native variant shuffles registers. The portable variant uses barriers and a scratch region of SLM_SUBGROUP_BYTES.
// All work-items of the work-group must therefore make the call, on a region that no work-item is still using; the
// region is reusable on return. A call orders no other memory accesses, since the native variant has no barrier.
#ifndef SLM_DEVICE_SUBGROUP_H
#define SLM_DEVICE_SUBGROUP_H

#include "slots.h"
#include "subgroup_native.h"

// A region of this size also suffices for a ballot, for any T.
#define SLM_SUBGROUP_BYTES(T, items) ((items) * (sizeof(T) < sizeof(uint) ? sizeof(uint) : sizeof(T)))

SLM_INLINE uint slm_subgroup_index(void)
{
    return slm_item() / slm_subgroup_size();
}

SLM_INLINE uint slm_subgroup_count(void)
{
    return (slm_item_count() + slm_subgroup_size() - 1) / slm_subgroup_size();
}

// Returns the slm_item() of this sub-group's first work-item.
SLM_INLINE uint slm__get_subgroup_start(void)
{
    return slm_item() - slm_subgroup_item();
}

SLM_INLINE uint slm_subgroup_item_count(void)
{
    const uint size = slm_subgroup_size(), remaining = slm_item_count() - slm__get_subgroup_start();
    // With a fixed work-group size, the first condition folds the result to a constant.
    return slm_item_count() % size == 0 || remaining > size ? size : remaining;
}

// The sub-group equivalents of group.h's operations, with work-items indexed by slm_subgroup_item().
#define slm_subgroup_reduce(slm, x, OP) SLM__ACROSS_SUBGROUP(slm, x, OP, SLM__SUBGROUP_TOTAL, )
#define slm_subgroup_scan_inclusive(slm, x, OP) SLM__ACROSS_SUBGROUP(slm, x, OP, SLM__SUBGROUP_INCLUSIVE, )
#define slm_subgroup_scan_exclusive(slm, x, OP, initial) \
    SLM__ACROSS_SUBGROUP(slm, x, OP, SLM__SUBGROUP_EXCLUSIVE, initial)
#define slm_subgroup_broadcast(slm, x, from) slm_subgroup_shuffle(slm, x, from, 0)
#define slm_subgroup_shuffle(slm, x, from, valid) SLM__SUBGROUP_SHUFFLE(slm, x, (long)(from), valid)
#define slm_subgroup_shuffle_xor(slm, x, bits, valid) SLM__SUBGROUP_SHUFFLE(slm, x, slm__item_id ^ (long)(bits), valid)
#define slm_subgroup_shuffle_up(slm, x, distance, valid) \
    SLM__SUBGROUP_SHUFFLE(slm, x, slm__item_id - (long)(distance), valid)
#define slm_subgroup_shuffle_down(slm, x, distance, valid) \
    SLM__SUBGROUP_SHUFFLE(slm, x, slm__item_id + (long)(distance), valid)

// Returns a uint with bit i set if the condition of work-item i is nonzero. With conditions 1 0 7 7 | 0 1:
//   ballot  13 13 13 13 | 2 2      any  1 1 1 1 | 1 1      all  0 0 0 0 | 0 0
#define slm_subgroup_ballot(slm, condition) SLM__BALLOT(slm, condition, true)
#define slm_subgroup_any(slm, condition) (SLM__BALLOT(slm, condition, true) != 0)
#define slm_subgroup_all(slm, condition) (SLM__BALLOT(slm, condition, false) == 0)

#define SLM__BALLOT(slm, condition, polarity)                                                                          \
    ({                                                                                                                 \
        SLM__BIND_ARG(slm__condition, condition,                                                                       \
                      SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(slm__condition)) | SLM__IS_REAL(SLM__ARG(slm__condition)), \
                                   SLM__NOT_A_CONDITION),                                                              \
                      0);                                                                                              \
        SLM__BIND_REGION(slm__scratch, slm);                                                                           \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__condition) | SLM__ARG_ERRORS(slm__scratch));                      \
        uint slm__x = (slm__condition != 0) == polarity;                                                               \
        SLM__COLLECT_VOTES(slm__scratch, slm__x);                                                                      \
        slm__x;                                                                                                        \
    })

#if SLM_NATIVE_SUBGROUPS && SLM__HAS_FIXED_SUBGROUPS
#define SLM__COLLECT_VOTES(scratch, x) ((void)scratch, x = slm__collect_ballot(x))
#else
#define SLM__COLLECT_VOTES(scratch, x) \
    x <<= slm_subgroup_item();         \
    SLM__SUBGROUP_TOTAL(uint, scratch, x, SLM_ADD, )
#endif

// COMBINE replaces each work-item's x with its result. Each variant below defines three such macros.
#define SLM__ACROSS_SUBGROUP(slm, x, OP, COMBINE, initial)          \
    ({                                                              \
        SLM__BIND_GROUP_ARGS(slm__T, slm__x, slm__scratch, slm, x); \
        COMBINE(slm__T, slm__scratch, slm__x, OP, initial);         \
        slm__x;                                                     \
    })

#define SLM__SUBGROUP_SHUFFLE(slm, x, from, valid) \
    SLM__SHUFFLE(slm, x, from, valid, slm_subgroup_item(), slm_subgroup_item_count(), SLM__FETCH_IN_SUBGROUP)

#if SLM_NATIVE_SUBGROUPS
SLM_INLINE bool slm__is_last_in_subgroup(void)
{
    return slm_subgroup_item() == slm_subgroup_item_count() - 1;
}

#define SLM__FETCH_IN_SUBGROUP(T, scratch, x, i) ((void)scratch, SLM__SHUFFLE_WORDS(T, x, slm__shuffle_word, i))

#define SLM__SUBGROUP_TOTAL(T, scratch, x, OP, initial) \
    SLM__SCAN_BY_SHUFFLES(T, x, OP);                    \
    x = SLM__FETCH_IN_SUBGROUP(T, scratch, x, slm_subgroup_item_count() - 1)
#define SLM__SUBGROUP_INCLUSIVE(T, scratch, x, OP, initial) \
    (void)scratch;                                          \
    SLM__SCAN_BY_SHUFFLES(T, x, OP)
#define SLM__SUBGROUP_EXCLUSIVE(T, scratch, x, OP, initial) \
    const T slm__initial = (initial);                       \
    SLM__SUBGROUP_INCLUSIVE(T, scratch, x, OP, );           \
    SLM__MAKE_EXCLUSIVE(T, x, OP, slm__initial)

// An inclusive scan. A work-item reads only from lower indices, so a partial sub-group needs no special case:
//   a b c d e   ->   a ab bc cd de   ->   a ab abc abcd bcde   ->   a ab abc abcd abcde
#define SLM__SCAN_BY_SHUFFLES(T, x, OP)                                                       \
    SLM_UNROLLED_FOR(slm__step, __builtin_ctz(SLM__MAX_SUBGROUP_SIZE)) {                      \
        const T slm__below = SLM__SHUFFLE_WORDS(T, x, slm__shuffle_word_up, 1U << slm__step); \
        if (slm_subgroup_item() >= 1U << slm__step)                                           \
            x = OP(slm__below, x);                                                            \
    }                                                                                         \
    enum { slm__operator_is_checked = true }

// Converts an inclusive scan into an exclusive scan that starts from `initial`.
#define SLM__MAKE_EXCLUSIVE(T, x, OP, initial)                               \
    const T slm__before = SLM__SHUFFLE_WORDS(T, x, slm__shuffle_word_up, 1); \
    x = initial;                                                             \
    if (slm_subgroup_item() > 0)                                             \
    x = OP(x, slm__before)
#else
// Each work-item stores its x in a slot. A scan with one shuffle per step would need ten barriers, so the first
// work-item of each sub-group scans the slots serially.
#define SLM__FETCH_IN_SUBGROUP(T, scratch, x, i) \
    ({                                           \
        SLM__FILL_SLOTS(T, scratch, x);          \
        SLM__READ_SLOT(T, scratch, x, i);        \
        x;                                       \
    })

#define SLM__SUBGROUP_TOTAL(T, scratch, x, OP, initial) \
    SLM__SCAN_IN_SLOTS(T, scratch, x, OP);              \
    SLM__READ_SLOT(T, scratch, x, slm_subgroup_item_count() - 1)
#define SLM__SUBGROUP_INCLUSIVE(T, scratch, x, OP, initial) \
    SLM__SCAN_IN_SLOTS(T, scratch, x, OP);                  \
    SLM__READ_SLOT(T, scratch, x, slm_subgroup_item())
#define SLM__SUBGROUP_EXCLUSIVE(T, scratch, x, OP, initial)                         \
    const T slm__initial = (initial);                                               \
    SLM__SCAN_IN_SLOTS(T, scratch, x, OP);                                          \
    SLM__READ_SLOT(T, scratch, x, slm_subgroup_item() - (slm_subgroup_item() > 0)); \
    if (slm_subgroup_item() > 0)                                                    \
        x = OP(slm__initial, x);                                                    \
    else                                                                            \
        x = slm__initial

#define SLM__FILL_SLOTS(T, scratch, x)                                               \
    SLM__STORE_ELEMENT(SLM__FAMILY_SUBGROUP, T, scratch, slm_item() * sizeof(T), x); \
    SLM__SYNC_SLOTS(scratch)

#define SLM__SCAN_IN_SLOTS(T, scratch, x, OP)                                         \
    SLM__FILL_SLOTS(T, scratch, x);                                                   \
    if (slm_subgroup_item() == 0 && SLM__HAS_SLOTS(T, scratch))                       \
        SLM__SCAN_SLOTS(SLM__RAW_SLOT, SLM__SET_RAW_SLOT, T, scratch, OP, slm_item(), \
                        slm_item() + slm_subgroup_item_count(), 1)                    \
    enum { slm__operator_is_checked = true };                                         \
    SLM__SYNC_SLOTS(scratch)

#define SLM__READ_SLOT(T, scratch, x, i)                                \
    if (SLM__HAS_SLOTS(T, scratch))                                     \
        x = SLM__RAW_SLOT(T, scratch, slm__get_subgroup_start() + (i)); \
    SLM__FREE_SLOT(T, scratch);                                         \
    SLM__SYNC_SLOTS(scratch)

// Checked mode does not instrument SLM__RAW_SLOT accesses; see checked/subgroup.h.
#define SLM__RAW_SLOT(T, scratch, i) SLM__ELEMENT(T, scratch, (i) * sizeof(T))
#define SLM__SET_RAW_SLOT(T, scratch, i, x) (SLM__RAW_SLOT(T, scratch, i) = (x))

#if SLM_CHECKED
#include "checked/subgroup.h"
#else
#define SLM__SYNC_SLOTS(scratch) slm_barrier(scratch)
#define SLM__HAS_SLOTS(T, scratch) true
#define SLM__FREE_SLOT(T, scratch)
#endif
#endif

#endif
