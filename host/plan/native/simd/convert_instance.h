// One slm_convert_kernel, or with LISTS_INSTANCES, its entry in the table of kernels.
#ifdef LISTS_INSTANCES
[CONCAT(SLM_, SRC)][CONCAT(SLM_, DST)][FACTOR_BYTES / 4] = INSTANCE(convert_),
#else
#include "kernels/plan/convert.h"

static void INSTANCE(convert_)(void *restrict dst, const void *restrict src, size_t count, const void *restrict scales,
                               const void *restrict biases, bool factors_vary)
{
    typedef src_t unaligned_src_t UNALIGNED;
    typedef dst_t unaligned_dst_t UNALIGNED;
    FOR_EACH_BLOCK(first, count)
    {
        [[maybe_unused]] const size_t first_factor = factors_vary ? first : 0;
        for (size_t i = 0; i < SLM_CONVERT_BLOCK; i++)
            ((unaligned_dst_t *)dst + first)[i] =
                convert_lanes(((const unaligned_src_t *)src + first)[i],
                              FACTOR_BYTES ? ((const factor_t *)scales + first_factor)[i] : 0,
                              FACTOR_BYTES ? ((const factor_t *)biases + first_factor)[i] : 0);
    }
}
#endif
