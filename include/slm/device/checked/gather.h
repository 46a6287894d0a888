// Gather and scatter in checked mode, for ../gather.h. Each lane is checked separately; a skipped lane loads zeros.
#ifndef SLM_DEVICE_CHECKED_GATHER_H
#define SLM_DEVICE_CHECKED_GATHER_H

// Checks one lane: `count` consecutive elements, or the elements of a pixel that `channels` selects.
SLM_INLINE bool slm__check_lane(slm_t slm, ulong offset, uint elem_bytes, uint count, uint channels, uint kind,
                                ulong slm__site_id, uint lane)
{
    if (channels % 15 == 0)
        return SLM__CHECK_ACCESS(slm, offset, count * elem_bytes, elem_bytes, kind, false, lane, 0);
    bool allowed = true;
    SLM_UNROLLED_FOR(c, 4)
        if (channels >> c & 1)
            allowed = allowed &&
                      SLM__CHECK_ACCESS(slm, offset + c * elem_bytes, elem_bytes, elem_bytes, kind, false, lane, 0);
    return allowed;
}

#define SLM__IF_LANE_ALLOWED(MOVE, v, row, lane, slm, offset, channels)                                              \
    if (!slm__check_lane(slm, offset, sizeof((row)[0]), sizeof(v) / (sizeof(row)), channels, SLM__ACCESS_KIND(MOVE), \
                         slm__site_id, lane)) {                                                                      \
        SLM_UNROLLED_FOR(slm__k, !SLM__STORES(MOVE) * sizeof(v) / (sizeof(row)))                                     \
            SLM__CLEAR((&(row))[slm__k][lane]);                                                                      \
    } else

#endif
