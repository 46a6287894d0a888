// Block loads and stores in checked mode, for ../block.h. A block is one access, and a skipped load returns zeros.
#ifndef SLM_DEVICE_CHECKED_BLOCK_H
#define SLM_DEVICE_CHECKED_BLOCK_H

#define SLM__ACCESS_KIND(MOVE) (SLM__STORES(MOVE) ? SLM__WRITE : SLM__READ)

// The number of lanes to move. `detail` is a count for SLM__PARTIAL; for other variants, nonzero means all lanes.
#define SLM__LANES_MOVED(VARIANT, lanes, detail) \
    (VARIANT == SLM__PARTIAL ? slm__clamp_count((long)(detail), lanes) : (detail) ? lanes : 0)

#define SLM__MOVE_REGION_BLOCK(VARIANT, MOVE, v, slm, offset, detail)                                                  \
    do {                                                                                                               \
        SLM__DECLARE_SITE(slm, SLM__FAMILY_BLOCK)                                                                      \
        enum { slm__size = sizeof((v)[0]), slm__min_alignment = VARIANT == SLM__ALIGNED ? SLM_ALIGNMENT : slm__size }; \
        const uint slm__moved = SLM__LANES_MOVED(VARIANT, SLM__LANES(v), detail);                                      \
        if (slm__moved && SLM__CHECK_ACCESS(slm, offset, slm__moved * slm__size, slm__min_alignment,                   \
                                            SLM__ACCESS_KIND(MOVE), false, 0, slm__size))                              \
            SLM__MOVE_BLOCK(SLM__PARTIAL, MOVE, v, SLM__LOCAL_POINTER, SLM__ADDRESS(slm, offset), slm__moved);         \
        else if (!SLM__STORES(MOVE))                                                                                   \
            SLM__FOR_LANES(slm__j, v)                                                                                  \
                if ((uint)slm__j < slm__moved)                                                                         \
                    SLM__CLEAR((v)[slm__j]);                                                                           \
    } while (0)

#endif
