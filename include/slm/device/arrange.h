// The layouts of <slm/layout.h>, for vectors of offsets.
#ifndef SLM_DEVICE_ARRANGE_H
#define SLM_DEVICE_ARRANGE_H

#include "arguments.h"

#include "../layout.h"

// Maps each lane's offset in the row-major tile to its offset in SLM under `layout`.
#define simd_arrange(offsets, layout)                                                           \
    do {                                                                                        \
        SLM__BIND_VECTOR(slm__v, offsets, SLM__DESTINATION);                                    \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) |                                       \
                                SLM__REQUIRE(SLM__IS_INTEGER((*slm__v)[0]), SLM__NOT_OFFSETS)); \
        const ulong slm__layout = (layout);                                                     \
        SLM__FOR_LANES(slm__j, *slm__v)                                                         \
            (*slm__v)[slm__j] = slm_layout_offset(slm__layout, (*slm__v)[slm__j]);              \
    } while (0)

#endif
