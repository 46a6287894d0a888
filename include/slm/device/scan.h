// In-place scans of a vector's lanes, within one work-item or across a work-group, which return the total. OP is
// associative, and need not be commutative. An exclusive scan's total includes `initial`, so scans can be chained.
#ifndef SLM_DEVICE_SCAN_H
#define SLM_DEVICE_SCAN_H

#include "group.h"

//   v  1 2 3   ->   inclusive  1 3 6, and 6      exclusive from 10:  10 11 13, and 16
#define simd_scan_inclusive(v, OP) SLM__SCAN_VECTOR(v, OP, false, 0)
#define simd_scan_exclusive(v, OP, initial) SLM__SCAN_VECTOR(v, OP, true, initial)

// Scans all of a work-group's vectors in blocked order, under the rules of group.h and with SLM_SCAN_BYTES of scratch.
// `initial` must be uniform.
//   item 0: 1 2   item 1: 3 4   ->   inclusive  item 0: 1 3   item 1: 6 10,  and 10 for both
#define slm_group_scan_lanes_inclusive(v, slm, OP) SLM__SCAN_VECTORS(v, slm, OP, false, 0)
#define slm_group_scan_lanes_exclusive(v, slm, OP, initial) SLM__SCAN_VECTORS(v, slm, OP, true, initial)

// Binds v as slm__scanned and its element type as slm__Lane, and scans it inclusively. If the constant `exclusive` is
// true, binds `initial` as slm__start. `errors` is the error set of the other arguments.
#define SLM__BIND_AND_SCAN(v, OP, exclusive, initial, errors)                                             \
    SLM__BIND_VECTOR(slm__scanned, v, SLM__DESTINATION);                                                  \
    typedef simd_type(*slm__scanned) slm__Lane;                                                           \
    SLM__BIND_SCALAR(slm__Lane, slm__start, SLM__CHOOSE(exclusive, initial, (*slm__scanned)[0]));         \
    SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__scanned) | SLM__ARG_ERRORS(slm__start) | (errors));      \
    slm__Lane slm__running = (*slm__scanned)[0];                                                          \
    SLM_UNROLLED_FOR(slm__lane, SLM__LANES(*slm__scanned) - 1)                                            \
        (*slm__scanned)[slm__lane + 1] = slm__running = OP(slm__running, (*slm__scanned)[slm__lane + 1]); \
    enum { slm__operator_is_checked = true }

// Converts the inclusive scan v into the exclusive scan that starts with `first`.
#define SLM__SHIFT_SCAN(v, OP, first)                        \
    SLM_UNROLLED_FOR(slm__step, SLM__LANES(v) - 1) {         \
        const int slm__lane = SLM__LANES(v) - 1 - slm__step; \
        (v)[slm__lane] = OP(first, (v)[slm__lane - 1]);      \
    }                                                        \
    (v)[0] = first

#define SLM__SCAN_VECTOR(v, OP, exclusive, initial)         \
    ({                                                      \
        SLM__BIND_AND_SCAN(v, OP, exclusive, initial, 0);   \
        if (exclusive) {                                    \
            SLM__SHIFT_SCAN(*slm__scanned, OP, slm__start); \
            slm__running = OP(slm__start, slm__running);    \
        }                                                   \
        slm__running;                                       \
    })

#define SLM__SCAN_VECTORS(v, slm, OP, exclusive, initial)                                               \
    ({                                                                                                  \
        SLM__BIND_REGION(slm__workspace, slm);                                                          \
        SLM__BIND_AND_SCAN(v, OP, exclusive, initial, SLM__ARG_ERRORS(slm__workspace));                 \
        slm__Lane slm__all;                                                                             \
        slm__Lane slm__offset_sum = SLM__SCAN_BEFORE(slm__workspace, slm__running, OP, slm__all);       \
        if (exclusive) {                                                                                \
            slm__offset_sum = slm_item() > 0 ? (slm__Lane)OP(slm__start, slm__offset_sum) : slm__start; \
            SLM__SHIFT_SCAN(*slm__scanned, OP, slm__offset_sum);                                        \
            slm__all = OP(slm__start, slm__all);                                                        \
        } else if (slm_item() > 0) {                                                                    \
            SLM__FOR_LANES(slm__lane, *slm__scanned)                                                    \
                (*slm__scanned)[slm__lane] = OP(slm__offset_sum, (*slm__scanned)[slm__lane]);           \
        }                                                                                               \
        slm__all;                                                                                       \
    })

#endif
