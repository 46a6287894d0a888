// A grid-stride loop, in which a bounded number of work-groups processes any number of chunks.
#ifndef SLM_DEVICE_CHUNKS_H
#define SLM_DEVICE_CHUNKS_H

#include "region.h"

// The chunks of one work-group in one iteration: first .. first + count - 1. count is never 0.
typedef struct {
    ulong first;
    ulong count;
    ulong slm__total;
    ulong slm__per_round;
} slm_round;

// Distributes `chunks` chunks over the work-groups of dimension 0, `per_round` (at least 1) per iteration. With 7
// chunks, per_round = 2 and 2 work-groups:
//   group 0: {0, 2} {4, 2}     group 1: {2, 2} {6, 1}
// All work-items of a work-group execute the same iterations, so the body may contain barriers. In a partial last
// iteration, disable idle work-items with a mask or a _partial variant; do not branch around a barrier. If the body
// reuses SLM, end it with a barrier.
#define SLM_FOR_CHUNKS(name, chunks, per_round) \
    for (slm_round name = slm__begin_rounds(chunks, per_round); slm__has_chunks(name); name = slm__advance_round(name))

SLM_INLINE slm_round slm__seek_round(slm_round range, ulong first)
{
    const ulong remaining = range.slm__total - first;
    range.first = first;
    range.count = remaining < range.slm__per_round ? remaining : range.slm__per_round;
    return range;
}

SLM_INLINE slm_round slm__begin_rounds(ulong chunks, ulong per_round)
{
    const slm_round range = {0, 0, chunks, per_round};
    return slm__seek_round(range, get_group_id(0) * per_round);
}

SLM_INLINE slm_round slm__advance_round(slm_round range)
{
    return slm__seek_round(range, range.first + get_num_groups(0) * range.slm__per_round);
}

SLM_INLINE bool slm__has_chunks(slm_round range)
{
    return range.first < range.slm__total;
}

#endif
