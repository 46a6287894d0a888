// Bounds checks that need no shadow: private memory, the subscripts of rows, and image coordinates. No address reaches
// a function that is not inlined, so private arrays can stay in registers.
#ifndef SLM_DEVICE_CHECKED_INDEX_H
#define SLM_DEVICE_CHECKED_INDEX_H

#include "region.h"

// `detail` consists of the SLM__BOUNDS_ flags of records.h. `kind` is the kind of access.
SLM__COLD void slm__report_index(global slm__launch_state *launch, ulong offset, ulong limit, uint name, uint space,
                                 uint detail, uint kind, ulong called_site)
{
    const slm__diagnostic diagnostic = {.access = slm__get_stamp(launch) |
                                                  SLM__GET_CALLED_SITE(called_site) << SLM__SITE_SHIFT |
                                                  kind << SLM__KIND_SHIFT,
                                        .calls = SLM__GET_CALLS(called_site),
                                        .offset = offset,
                                        .region_bytes = limit,
                                        .kind = SLM__OUT_OF_BOUNDS,
                                        .group = slm__get_group_index(),
                                        .name = name,
                                        .in_buffer = space == SLM__IN_BUFFER,
                                        .detail = detail | (space == SLM__IN_PRIVATE ? SLM__BOUNDS_OF_PRIVATE : 0)};
    slm__add_diagnostic(launch, &diagnostic);
    slm__count_skipped_access(launch);
}

// Evaluates to `is_valid`, and reports an error if it is false.
#define SLM__REQUIRE_IN_BOUNDS(is_valid, offset, limit, name, space, detail, kind, site)                            \
    (__builtin_expect(is_valid, true) ||                                                                            \
     (slm__report_index(slm__shadow, offset, limit, name, space, detail, kind, SLM__CALLED_SITE(site, slm__calls)), \
      false))

#define SLM__INDEX_ALLOWED(index, length, element_bytes, name, space, is_row, kind, site)                            \
    SLM__REQUIRE_IN_BOUNDS((ulong)index < length, (ulong)index * element_bytes, length * (ulong)element_bytes, name, \
                           space, is_row ? SLM__BOUNDS_OF_ROW : 0, kind, site)

// The compiler may place a private variable at any multiple of its alignment, so alignment is not checked.
#define SLM__IN_PRIVATE_ALLOWED(object, pointer, first, bytes, alignment, kind, initializes, site, value)         \
    ({                                                                                                            \
        const ulong slm__distance = (ulong)(uintptr_t)(pointer) - object.slm__base + (first);                     \
        SLM__REQUIRE_IN_BOUNDS(slm__distance < slm__count_valid_offsets(object.slm__bytes, bytes), slm__distance, \
                               object.slm__bytes, object.slm__name, SLM__IN_PRIVATE, 0, kind, site);              \
    })

// Whether `coordinate` is within the `size` pixels or layers of an image on `axis`.
#define SLM__INTEGER_COORDINATE_ALLOWED(coordinate, size, axis, name, kind, site)                              \
    SLM__REQUIRE_IN_BOUNDS((ulong)(coordinate) < (ulong)size, (ulong)(coordinate), size, name, SLM__IN_BUFFER, \
                           SLM__BOUNDS_OF_IMAGE | axis, kind, site)
#define SLM__FLOAT_COORDINATE_ALLOWED(coordinate, rest...) \
    SLM__INTEGER_COORDINATE_ALLOWED(convert_int_sat(floor(coordinate)), rest)
// The normalized coordinate 1 is the image's edge, and is accepted.
#define SLM__NORMALIZED_COORDINATE_ALLOWED(coordinate, size, rest...) \
    ((coordinate >= 0 && coordinate <= 1) || SLM__FLOAT_COORDINATE_ALLOWED(coordinate * (float)size, size, rest))

#endif
