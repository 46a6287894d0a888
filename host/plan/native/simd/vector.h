// The vector type of the native kernels: two 16-byte halves, which shuffles treat independently. The files in this
// directory are compiled once for any processor, and on x86-64 again for AVX2; see native/kernels.h.
#pragma once

#include <string.h>

#include "plan/native/kernels.h"

#define ALWAYS_INLINE [[gnu::always_inline]] static inline

typedef unsigned char half_vector_t [[gnu::vector_size(VECTOR_BYTES)]];

#define LIST_4(F, x, first) F(x, (first)), F(x, (first) + 1), F(x, (first) + 2), F(x, (first) + 3)
#define LIST_16(F, x, first) \
    LIST_4(F, x, first), LIST_4(F, x, (first) + 4), LIST_4(F, x, (first) + 8), LIST_4(F, x, (first) + 12)

#ifdef SLM_NATIVE_AVX2
#include <immintrin.h>

#define VARIANT(name) name##_avx2

typedef unsigned char vector_t [[gnu::vector_size(WIDE_VECTOR_BYTES)]];

ALWAYS_INLINE vector_t load_halves(const unsigned char *low, const unsigned char *high)
{
    return (vector_t)_mm256_loadu2_m128i((const __m128i_u *)high, (const __m128i_u *)low);
}

ALWAYS_INLINE void store_halves(unsigned char *low, unsigned char *high, vector_t vector)
{
    _mm256_storeu2_m128i((__m128i_u *)high, (__m128i_u *)low, (__m256i)vector);
}

// Stores the first 12 bytes of each half, as 24 contiguous bytes.
ALWAYS_INLINE void store_packed_halves(unsigned char *dst, vector_t vector)
{
    const __m256i packed = _mm256_permutevar8x32_epi32((__m256i)vector, _mm256_setr_epi32(0, 1, 2, 4, 2, 4, 5, 6));
    store_halves(dst, dst + 8, (vector_t)packed);
}

ALWAYS_INLINE vector_t or_vectors(vector_t a, vector_t b)
{
    return a | b;
}

// In each half, returns the bytes of `table` at `indices`, and 0 for an index of UINT8_MAX.
ALWAYS_INLINE vector_t look_up_bytes(vector_t table, vector_t indices)
{
    return (vector_t)_mm256_shuffle_epi8((__m256i)table, (__m256i)indices);
}

// In each half, result byte i is byte FROM(i) of the concatenated halves of `a` and `b`.
#define WIDE_INDEX(FROM, i) (FROM((i) % 16) / 16 * 32 + (i) / 16 * 16 + FROM((i) % 16) % 16)
#define SHUFFLE_BYTES(FROM, a, b) \
    __builtin_shufflevector(a, b, LIST_16(WIDE_INDEX, FROM, 0), LIST_16(WIDE_INDEX, FROM, 16))

#else
#define VARIANT(name) name##_portable

typedef struct {
    half_vector_t low, high;
} vector_t;

ALWAYS_INLINE vector_t load_halves(const unsigned char *low, const unsigned char *high)
{
    vector_t vector;
    memcpy(&vector.low, low, VECTOR_BYTES);
    memcpy(&vector.high, high, VECTOR_BYTES);
    return vector;
}

ALWAYS_INLINE void store_halves(unsigned char *low, unsigned char *high, vector_t vector)
{
    memcpy(low, &vector.low, VECTOR_BYTES);
    memcpy(high, &vector.high, VECTOR_BYTES);
}

ALWAYS_INLINE void store_packed_halves(unsigned char *dst, vector_t vector)
{
    memcpy(dst, &vector.low, VECTOR_BYTES);
    memcpy(dst + 12, &vector.high, 12);
}

ALWAYS_INLINE vector_t or_vectors(vector_t a, vector_t b)
{
    return (vector_t){a.low | b.low, a.high | b.high};
}

static half_vector_t look_up_half(half_vector_t table, half_vector_t indices)
{
#ifdef __clang__
    return __builtin_shufflevector(table, indices) & (half_vector_t)(indices < VECTOR_BYTES);
#else
    return __builtin_shuffle(table, indices) & (half_vector_t)(indices < VECTOR_BYTES);
#endif
}

ALWAYS_INLINE vector_t look_up_bytes(vector_t table, vector_t indices)
{
    return (vector_t){look_up_half(table.low, indices.low), look_up_half(table.high, indices.high)};
}

#define APPLY(FROM, i) FROM(i)
#define SHUFFLE_BYTES(FROM, a, b)                                                   \
    ((vector_t){__builtin_shufflevector((a).low, (b).low, LIST_16(APPLY, FROM, 0)), \
                __builtin_shufflevector((a).high, (b).high, LIST_16(APPLY, FROM, 0))})
#endif

ALWAYS_INLINE vector_t repeat_half(half_vector_t half)
{
    return load_halves((const unsigned char *)&half, (const unsigned char *)&half);
}

ALWAYS_INLINE vector_t load_vector(const unsigned char *src)
{
    vector_t vector;
    memcpy(&vector, src, sizeof vector);
    return vector;
}

ALWAYS_INLINE void store_vector(unsigned char *dst, vector_t vector)
{
    memcpy(dst, &vector, sizeof vector);
}

// Copies `bytes` bytes as two overlapping units, or as one if `is_exact`. CALL_FOR_ELEMENT_SIZE() supplies the two
// constants. With MAX_UNIT_BYTES, `bytes` has no upper bound.
enum { MAX_UNIT_BYTES = WIDE_VECTOR_BYTES };
ALWAYS_INLINE void copy_element(unsigned char *dst, const unsigned char *src, size_t bytes, size_t unit_bytes,
                                bool is_exact)
{
    if (is_exact) {
        memcpy(dst, src, unit_bytes);
    } else if (unit_bytes < MAX_UNIT_BYTES) {
        memcpy(dst, src, unit_bytes);
        memcpy(dst + bytes - unit_bytes, src + bytes - unit_bytes, unit_bytes);
    } else {
        // On a Zen 3, glibc's memcpy() is ten times slower if the operands have similar offsets in their pages.
        store_vector(dst, load_vector(src));
#pragma GCC unroll 2
        for (size_t offset = unit_bytes - (uintptr_t)dst % unit_bytes; offset < bytes - unit_bytes;
             offset += unit_bytes)
            store_vector(dst + offset, load_vector(src + offset));
        store_vector(dst + bytes - unit_bytes, load_vector(src + bytes - unit_bytes));
    }
}

// As memcpy(), but bypasses the cache if it can. The processor combines the partial lines of successive calls. The
// stores need fence_non_temporal_stores() before another thread reads them.
ALWAYS_INLINE void copy_non_temporal(unsigned char *dst, const unsigned char *src, size_t bytes)
{
#ifdef SLM_NATIVE_AVX2
    if (((uintptr_t)dst | bytes) % WORD_BYTES == 0) {
        for (size_t offset = 0; offset < bytes;) {
            if ((uintptr_t)(dst + offset) % WIDE_VECTOR_BYTES == 0 && bytes - offset >= WIDE_VECTOR_BYTES) {
                for (; bytes - offset >= WIDE_VECTOR_BYTES; offset += WIDE_VECTOR_BYTES)
                    _mm256_stream_si256((__m256i *)(dst + offset), (__m256i)load_vector(src + offset));
            } else if ((uintptr_t)(dst + offset) % VECTOR_BYTES == 0 && bytes - offset >= VECTOR_BYTES) {
                _mm_stream_si128((__m128i *)(dst + offset), _mm_loadu_si128((const __m128i_u *)(src + offset)));
                offset += VECTOR_BYTES;
            } else {
                _mm_stream_si32((int *)(dst + offset), _mm_cvtsi128_si32(_mm_loadu_si32(src + offset)));
                offset += WORD_BYTES;
            }
        }
        return;
    }
#endif
    memcpy(dst, src, bytes);
}

ALWAYS_INLINE void fence_non_temporal_stores(void)
{
#ifdef SLM_NATIVE_AVX2
    _mm_sfence();
#endif
}

// Calls `function` with the constant arguments `unit_bytes` and `is_exact` of copy_element() appended.
#define CALL_FOR_ELEMENT_SIZE(bytes, function, ...)                        \
    ((bytes) == 1   ? function(__VA_ARGS__, 1, true)                       \
     : (bytes) < 4  ? CALL_FOR_UNIT_SIZE(bytes, 2, function, __VA_ARGS__)  \
     : (bytes) < 8  ? CALL_FOR_UNIT_SIZE(bytes, 4, function, __VA_ARGS__)  \
     : (bytes) < 16 ? CALL_FOR_UNIT_SIZE(bytes, 8, function, __VA_ARGS__)  \
     : (bytes) < 32 ? CALL_FOR_UNIT_SIZE(bytes, 16, function, __VA_ARGS__) \
                    : CALL_FOR_UNIT_SIZE(bytes, MAX_UNIT_BYTES, function, __VA_ARGS__))
#define CALL_FOR_UNIT_SIZE(bytes, unit_bytes, function, ...) \
    ((bytes) == (unit_bytes) ? function(__VA_ARGS__, unit_bytes, true) : function(__VA_ARGS__, unit_bytes, false))
