// Compaction: moves the enabled lanes to the front, in order, and returns their count. Later lanes are unchanged.
#ifndef SLM_DEVICE_COMPACT_H
#define SLM_DEVICE_COMPACT_H

#include "rows.h"

//   v  a b c d e,  mask 0b11010   ->   b d e d e,  and 3
#define simd_compress(v, mask)                                                   \
    ({                                                                           \
        SLM__BIND_COMPACTION(v, mask, 0);                                        \
        simd_type(*slm__vector) slm__packed[SLM__LANES(*slm__vector)];           \
        SLM__FOR_LANES(slm__j, slm__packed)                                      \
            slm__packed[slm__j] = (*slm__vector)[slm__j];                        \
        SLM__PACK(slm__packed, *slm__vector, slm__selection, slm__enabled_count) \
        SLM__FOR_LANES(slm__j, slm__packed)                                      \
            (*slm__vector)[slm__j] = slm__packed[slm__j];                        \
        slm__enabled_count;                                                      \
    })

// Compacts all of a work-group's vectors in blocked order, under the rules of group.h.
//   item 0: a b c, mask 0b101   item 1: d e f, mask 0b110   ->   item 0: a c e   item 1: f e f,  and 4 for both
#define SLM_COMPACT_BYTES(T, lanes, items) \
    SLM__MAX(SLM_SCAN_BYTES(uint, items),  \
             SLM__ROWS_BYTES(sizeof(T), lanes, items) + SLM_GROUP_ON_ONE_CORE * (items) * sizeof(T))
#define slm_group_compact(v, slm, mask)                                                                         \
    ({                                                                                                          \
        SLM__BIND_REGION(slm__workspace, slm);                                                                  \
        SLM__BIND_COMPACTION(v, mask, SLM__ARG_ERRORS(slm__workspace) | SLM__REQUIRE_SCALARS(*slm__vector));    \
        uint slm__all;                                                                                          \
        const uint slm__offset_sum = SLM__SCAN_BEFORE(slm__workspace, slm__enabled_count, SLM_ADD, slm__all);   \
        SLM__STORE_ENABLED(*slm__vector, slm__workspace, slm__selection, slm_item() > 0 ? slm__offset_sum : 0); \
        slm_barrier(slm__workspace);                                                                            \
        SLM__MOVE_ROW(SLM__PARTIAL, SLM__LOAD, *slm__vector, slm__workspace, 0,                                 \
                      (long)slm__all - slm_item() * SLM__LANES(*slm__vector));                                  \
        slm_barrier(slm__workspace);                                                                            \
        slm__all;                                                                                               \
    })

// Binds v as slm__kept and `mask` as slm__selection, and counts enabled lanes. Also rejects a nonzero `errors`.
#define SLM__BIND_COMPACTION(v, mask, errors)                                                \
    SLM__BIND_VECTOR(slm__vector, v, SLM__DESTINATION);                                      \
    SLM__BIND_MASK(slm__selection, mask);                                                    \
    SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__vector) | SLM__ARG_ERRORS(slm__selection) | \
                            SLM__REQUIRE_MASKABLE(*slm__vector) | (errors));                 \
    const uint slm__enabled_count = slm__count_lanes(slm__selection, SLM__LANES(*slm__vector))

// Returns the number of lanes below `lanes` that `mask` enables.
SLM_INLINE uint slm__count_lanes(ulong mask, uint lanes)
{
    mask &= slm_first_lanes(lanes);
    return popcount((uint)mask) + popcount((uint)(mask >> 32));
}

// Sets the first `count` lanes of `packed`, a copy of v, to the enabled lanes of v.
#if SLM_GROUP_ON_ONE_CORE
// Every lane is stored, since a branch on the mask is often mispredicted. Lane `count` is therefore restored
// afterwards.
#define SLM__PACK(packed, v, mask, count) \
    uint slm__next = 0;                   \
    SLM__FOR_LANES(slm__j, packed) {      \
        packed[slm__next] = (v)[slm__j];  \
        slm__next += mask >> slm__j & 1;  \
    }                                     \
    if (count < SLM__LANES(packed))       \
        packed[count] = (v)[count];
#else
// A run-time index would spill the vector to scratch memory. Instead, each enabled lane moves down by the number of
// disabled lanes below it, in steps of 1, 2, 4 and so on. No two lanes collide in any step.
#define SLM__PACK(packed, v, mask, count)                                                   \
    uint slm__distance[SLM__LANES(packed)], slm__gaps = 0;                                  \
    SLM__FOR_LANES(slm__j, packed) {                                                        \
        const bool slm__enabled = mask >> slm__j & 1;                                       \
        slm__distance[slm__j] = slm__enabled ? slm__gaps : 0;                               \
        slm__gaps += !slm__enabled;                                                         \
    }                                                                                       \
    SLM_UNROLLED_FOR(slm__bit, 31 - __builtin_clz(2 * SLM__LANES(packed) - 1))              \
        SLM__FOR_LANES(slm__j, packed) {                                                    \
            const int slm__from = slm__j + (1 << slm__bit);                                 \
            if (slm__distance[slm__j] >> slm__bit & 1)                                      \
                slm__distance[slm__j] = 0;                                                  \
            if (slm__from < SLM__LANES(packed)) {                                           \
                const bool slm__arrives = slm__distance[slm__from] >> slm__bit & 1;         \
                SLM__SET_IF(slm__arrives, packed[slm__j], packed[slm__from]);               \
                SLM__SET_IF(slm__arrives, slm__distance[slm__j], slm__distance[slm__from]); \
            }                                                                               \
        }                                                                                   \
    SLM__FOR_LANES(slm__j, packed)                                                          \
        SLM__SET_IF((uint)slm__j >= count, packed[slm__j], (v)[slm__j]);

// Loads both operands first, so that the compiler selects between values and not between addresses.
#define SLM__SET_IF(condition, to, from)                          \
    do {                                                          \
        const SLM__VALUE_TYPE(to) slm__old = to, slm__new = from; \
        to = (condition) ? slm__new : slm__old;                   \
    } while (0)
#endif

// Stores the enabled lanes of v at consecutive indices from `first`. To avoid a branch, a CPU stores the disabled lanes
// to a per-work-item dummy element after the rows.
#define SLM__STORE_ENABLED(v, scratch, mask, first)                                                          \
    do {                                                                                                     \
        const uint slm__dummy =                                                                              \
            SLM__ROWS_BYTES(sizeof((v)[0]), SLM__LANES(v), slm_item_count()) + slm_item() * sizeof((v)[0]);  \
        uint slm__to[SLM__LANES(v)], slm__position = first;                                                  \
        SLM__FOR_LANES(slm__j, slm__to) {                                                                    \
            const bool slm__enabled = mask >> slm__j & 1;                                                    \
            slm__to[slm__j] =                                                                                \
                slm__enabled || !SLM_GROUP_ON_ONE_CORE ? SLM__ELEMENT_OFFSET(v, slm__position) : slm__dummy; \
            slm__position += slm__enabled;                                                                   \
        }                                                                                                    \
        SLM__MOVE_REGION_LANES(SLM__ONE, SLM__STORE, v, scratch, slm__to, 0, !SLM_GROUP_ON_ONE_CORE, mask);  \
    } while (0)

#endif
