// Histograms of a work-group's integer vectors. The region holds a uint per bin, and values outside 0 .. bins - 1 are
// ignored. All work-items make the call, with the same `bins`. The call ends with a barrier, so any work-item may then
// read any count.
#ifndef SLM_DEVICE_HISTOGRAM_H
#define SLM_DEVICE_HISTOGRAM_H

#include "atomic.h"
#include "group.h"

#define SLM_HISTOGRAM_BYTES(bins) ((bins) * sizeof(uint))

//   item 0: 2 0 2   item 1: 2 -1 7,  3 bins   ->   SLM  1 0 3
#define slm_group_histogram(slm, bins, v) SLM__HISTOGRAM(slm, bins, v, true, false, 0)
#define slm_group_histogram_masked(slm, bins, v, mask) SLM__HISTOGRAM(slm, bins, v, true, true, mask)

// The _add variants accumulate onto the existing counts.
#define slm_group_histogram_add(slm, bins, v) SLM__HISTOGRAM(slm, bins, v, false, false, 0)
#define slm_group_histogram_add_masked(slm, bins, v, mask) SLM__HISTOGRAM(slm, bins, v, false, true, mask)

// `clears` and `masked` are compile-time constants, which select clearing the bins and applying `mask`.
#define SLM__HISTOGRAM(slm, bins, v, clears, masked, mask)                                                             \
    do {                                                                                                               \
        SLM__BIND_REGION(slm__counts, slm);                                                                            \
        SLM__BIND_ARG(slm__bins, bins, SLM__REQUIRE(SLM__IS_INTEGER(SLM__ARG(slm__bins)), SLM__NOT_BINS), 0);          \
        SLM__BIND_VECTOR(slm__values, v, SLM__SOURCE);                                                                 \
        SLM__BIND_MASK(slm__counted, mask);                                                                            \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__counts) | SLM__ARG_ERRORS(slm__bins) |                            \
                                SLM__ARG_ERRORS(slm__values) |                                                         \
                                SLM__REQUIRE(SLM__IS_INTEGER((*slm__values)[0]), SLM__NOT_BINS) |                      \
                                SLM__ARG_ERRORS(slm__counted) | ((masked) ? SLM__REQUIRE_MASKABLE(*slm__values) : 0)); \
        SLM__VALUE_TYPE(SLM__IF_ARGS_VALID((*slm__values)[0])) slm__spilled[SLM__LANES(*slm__values)];                 \
        SLM__FOR_LANES(slm__j, slm__spilled)                                                                           \
            slm__spilled[slm__j] = SLM__IF_ARGS_VALID((*slm__values)[slm__j]);                                         \
        if (clears) {                                                                                                  \
            SLM__CLEAR_BINS(slm__counts, (uint)slm__bins);                                                             \
            slm_barrier(slm__counts);                                                                                  \
        }                                                                                                              \
        SLM__FOR_ENABLED_LANES(slm__j, *slm__values, masked, slm__counted) {                                           \
            const ulong slm__bin = (ulong)SLM__LOAD_SPILLED(slm__spilled[slm__j]);                                     \
            if (slm__bin < (uint)slm__bins)                                                                            \
                (void)slm_scalar_atomic(uint, SLM_ADD, slm__counts, slm__bin * sizeof(uint), 1);                       \
        }                                                                                                              \
        slm_barrier(slm__counts);                                                                                      \
    } while (0)

// On one core, the values are spilled to memory across the barrier. Scalar loads are faster than extracting lanes.
#if SLM_GROUP_ON_ONE_CORE
#define SLM__LOAD_SPILLED(x) (*(volatile __typeof__(x) *)&(x))
#else
#define SLM__LOAD_SPILLED(x) (x)
#endif

// On one core, work-item 0 clears all bins. If the loop is distributed over the work-items, Intel's CPU compiler makes
// the subsequent atomics several times slower.
#define SLM__CLEAR_BINS(counts, bins)                                             \
    if (!SLM_GROUP_ON_ONE_CORE || slm_item() == 0)                                \
        for (uint slm__i = SLM_GROUP_ON_ONE_CORE ? 0 : slm_item(); slm__i < bins; \
             slm__i += SLM_GROUP_ON_ONE_CORE ? 1 : slm_item_count())              \
    SLM__SET_SLOT(uint, counts, slm__i, 0)

#endif
