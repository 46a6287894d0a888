#include "verify/gold/reshuffle.h"

#include <string.h>

#include "verify/gold/constant_size.h"

size_t gold_get_chunk_bytes(const gold_shape *shape)
{
    return shape->lanes * shape->stride * shape->elem_bytes;
}

static inline void reshuffle_chunks(gold_shape shape, unsigned char *out, const unsigned char *in, size_t chunks,
                                    size_t size)
{
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        for (size_t l = 0; l < shape.stride; l++) {
            for (size_t j = 0; j < shape.lanes; j++) {
                const size_t packed = l * shape.lanes + j, strided = l + j * shape.stride;
                const void *const value = shape.skip_lanes >> j & 1 ? (const void *)&shape.fill
                                                                    : in + (shape.scatter ? packed : strided) * size;
                memcpy(out + (shape.scatter ? strided : packed) * size, value, size);
            }
        }
        in += gold_get_chunk_bytes(&shape);
        out += gold_get_chunk_bytes(&shape);
    }
}

void gold_reshuffle(const gold_shape *shape, void *out, const void *in, size_t chunks)
{
    GOLD_WITH_CONSTANT_SIZE(shape->elem_bytes, reshuffle_chunks(*shape, out, in, chunks, size));
}
