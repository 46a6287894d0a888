// The native conversion kernels. The compiler vectorizes each block, whose length is constant.
#include "base/sizes.h"
#include "plan/native/simd/opencl_c.h"

// The last block overlaps the previous block.
// NOLINTBEGIN(bugprone-macro-parentheses): `first` is a declarator
#define FOR_EACH_BLOCK(first, count)                 \
    for (size_t next = 0, first = 0; next < (count); \
         next += SLM_CONVERT_BLOCK, (first) = size_min(next, (count) - SLM_CONVERT_BLOCK))
// NOLINTEND(bugprone-macro-parentheses)

#define INSTANCE_FILE "plan/native/simd/convert_instance.h"
#include "conversions.inc"

#ifdef SLM_NATIVE_AVX2
// Compilers do not vectorize conversions of _Float16 for F16C.
static void convert_floats_to_halves(void *dst, const void *src, size_t count, const void *, const void *, bool)
{
    FOR_EACH_BLOCK(first, count)
#pragma GCC unroll 4
    for (size_t i = 0; i < SLM_CONVERT_BLOCK / 8; i++)
        ((__m128i_u *)((char *)dst + 2 * first))[i] =
            _mm256_cvtps_ph(((const __m256_u *)((const char *)src + 4 * first))[i], _MM_FROUND_TO_NEAREST_INT);
}

static void convert_halves_to_floats(void *dst, const void *src, size_t count, const void *, const void *, bool)
{
    FOR_EACH_BLOCK(first, count)
#pragma GCC unroll 4
    for (size_t i = 0; i < SLM_CONVERT_BLOCK / 8; i++)
        ((__m256_u *)((char *)dst + 4 * first))[i] =
            _mm256_cvtph_ps(((const __m128i_u *)((const char *)src + 2 * first))[i]);
}
#endif

slm_convert_kernel *VARIANT(slm_find_convert_kernel)(slm_type src_type, slm_type dst_type, size_t factor_bytes)
{
#define LISTS_INSTANCES
    static slm_convert_kernel *const kernels[SLM_BOOL + 1][SLM_BOOL][3] = {
#include "conversions.inc"
    };
#ifdef SLM_NATIVE_AVX2
    if (src_type == SLM_FLOAT && dst_type == SLM_HALF && factor_bytes == 0)
        return convert_floats_to_halves;
    if (src_type == SLM_HALF && dst_type == SLM_FLOAT && factor_bytes == 0)
        return convert_halves_to_floats;
#endif
    return kernels[src_type][dst_type][factor_bytes / 4];
}
