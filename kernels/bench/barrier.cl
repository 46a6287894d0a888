// Barrier latency: in each iteration, every work-item passes a word to its neighbour, or without a barrier to itself.
#include <slm/device.h>

#define DEFINE_KERNEL(name, has_barrier)                                                               \
    kernel void name(global uint *out, uint iterations, uint zero, local slm_storage *storage)         \
    {                                                                                                  \
        const uint item = get_local_id(0), items = get_local_size(0);                                  \
        const slm_t slm = slm_from_local(storage, 2 * items * sizeof(uint));                           \
        uint word = item;                                                                              \
        for (uint iteration = 0; iteration < iterations; iteration++) {                                \
            const uint row = iteration % 2 * items;                                                    \
            slm_scalar_store(uint, slm, (row + item) * sizeof(uint), word);                            \
            if (has_barrier)                                                                           \
                slm_barrier(slm);                                                                      \
            word = slm_scalar_load(uint, slm, (row + (item ^ zero ^ has_barrier)) * sizeof(uint)) + 1; \
        }                                                                                              \
        out[item] = word;                                                                              \
    }

DEFINE_KERNEL(pass_word_with_barrier, 1)
DEFINE_KERNEL(pass_word_without_barrier, 0)
