// Argument binding and scratch slots, shared by the work-group and sub-group operations.
#ifndef SLM_DEVICE_SLOTS_H
#define SLM_DEVICE_SLOTS_H

#include "reduce.h"
#include "sync.h"

// Declares T as the type of x, `value` as a copy of x, and `scratch` as the region. Rejects invalid arguments.
#define SLM__BIND_GROUP_ARGS(T, value, scratch, slm, x)                                                        \
    SLM__BIND_ARG(slm__input, x,                                                                               \
                  SLM__REQUIRE(!SLM__IS_ARRAY(SLM__ARG(slm__input)) & !SLM__IS_A(slm_t, SLM__ARG(slm__input)), \
                               SLM__NOT_A_GROUP_VALUE),                                                        \
                  0);                                                                                          \
    SLM__BIND_REGION(scratch, slm);                                                                            \
    SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__input) | SLM__ARG_ERRORS(scratch));                           \
    typedef SLM__VALUE_TYPE(slm__input) T;                                                                     \
    T value = slm__input

// A scratch region is an array of slots of type T.
#define SLM__SLOT(T, scratch, i) SLM__LOAD_ELEMENT(SLM__FAMILY_GROUP, T, scratch, (i) * sizeof(T))
#define SLM__SET_SLOT(T, scratch, i, x) SLM__STORE_ELEMENT(SLM__FAMILY_GROUP, T, scratch, (i) * sizeof(T), x)

// Scans every step-th slot from `first` up to `end`, in place. The macros GET and SET load and store one slot.
#define SLM__SCAN_SLOTS(GET, SET, T, scratch, OP, first, end, step)              \
    if ((first) < (end)) {                                                       \
        T slm__sum = GET(T, scratch, first);                                     \
        for (uint slm__i = (first) + (step); slm__i < (end); slm__i += (step)) { \
            const T slm__next = GET(T, scratch, slm__i);                         \
            slm__sum = OP(slm__sum, slm__next);                                  \
            SET(T, scratch, slm__i, slm__sum);                                   \
        }                                                                        \
    }

// A shuffle among `count` work-items, of which the caller has index `self`. `from` may refer to that index as
// slm__item_id. FETCH(T, scratch, x, i) returns the x of work-item i.
#define SLM__SHUFFLE(slm, x, from, valid, self, count, FETCH)                                \
    ({                                                                                       \
        SLM__BIND_GROUP_ARGS(slm__T, slm__x, slm__scratch, slm, x);                          \
        const uint slm__item_id = self;                                                      \
        const ulong slm__from = (ulong)(from);                                               \
        const bool slm__exists = slm__from < count;                                          \
        bool *const slm__valid = (valid);                                                    \
        if (slm__valid)                                                                      \
            *slm__valid = slm__exists;                                                       \
        FETCH(slm__T, slm__scratch, slm__x, (slm__exists ? (uint)slm__from : slm__item_id)); \
    })

#endif
