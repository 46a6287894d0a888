// A cache line in registers, and constant shuffles on it, for the CPU kernels.
//
// Shuffles are cheap only within 16 bytes, so a line is four 16-byte sublines, and most shuffles apply per subline.
#ifndef SLM_CACHELINE_H
#define SLM_CACHELINE_H

#include "../common.h"

enum { SUBLINES = LINE_BYTES / VECTOR_BYTES };

typedef uint16 line_t;
typedef uint4 subline_t;
typedef line_t __attribute__((aligned(1), may_alias)) unaligned_line_t;
typedef subline_t __attribute__((aligned(1), may_alias)) unaligned_subline_t;

// Without min_vector_width, LLVM splits a line in a function that is not inlined. Without `used`, PoCL 7 still inlines
// a function with one caller. Oclgrind rejects a program with a `used` function.
#if SLM_IS_POCL
#define LINE_FUNCTION SLM_OUT_OF_LINE __attribute__((min_vector_width(512), used))
#else
#define LINE_FUNCTION SLM_OUT_OF_LINE __attribute__((min_vector_width(512)))
#endif

// Oclgrind 21.10's --uninitialized crashes when a vector changes width, so the portable variants copy through memory.
SLM_INLINE line_t join_sublines(const subline_t *sublines)
{
#if SLM_HAS_CONSTANT_SHUFFLE
    return (line_t)(sublines[0], sublines[1], sublines[2], sublines[3]);
#else
    return vload16(0, (const uint *)sublines);
#endif
}

SLM_INLINE subline_t get_subline(line_t line, int subline)
{
#if SLM_HAS_CONSTANT_SHUFFLE
    return subline == 0 ? line.s0123 : subline == 1 ? line.s4567 : subline == 2 ? line.s89ab : line.scdef;
#else
    return vload4(subline, (const uint *)&line);
#endif
}

#define LIST_4(F, x, first) F(x, (first)), F(x, (first) + 1), F(x, (first) + 2), F(x, (first) + 3)
#define LIST_16(F, x, first) \
    LIST_4(F, x, first), LIST_4(F, x, (first) + 4), LIST_4(F, x, (first) + 8), LIST_4(F, x, (first) + 12)
#define APPLY(FROM, i) FROM((i))

// SHUFFLE_BYTES(FROM, a, b): in each subline, result byte i is byte FROM(i) of the concatenated sublines of a and b.
// SHUFFLE_WORDS(FROM, a, b): result word i is word FROM(i) of the concatenation of a and b.
#if SLM_HAS_CONSTANT_SHUFFLE
typedef uchar line_bytes_t __attribute__((ext_vector_type(LINE_BYTES)));

#define SUBLINE_INDEX(FROM, i) (FROM((i) % 16) / 16 % 2 * LINE_BYTES + (i) / 16 * 16 + FROM((i) % 16) % 16)
#define SHUFFLE_BYTES(FROM, a, b)                                                                                  \
    __builtin_astype(__builtin_shufflevector(__builtin_astype(a, line_bytes_t), __builtin_astype(b, line_bytes_t), \
                                             LIST_16(SUBLINE_INDEX, FROM, 0), LIST_16(SUBLINE_INDEX, FROM, 16),    \
                                             LIST_16(SUBLINE_INDEX, FROM, 32), LIST_16(SUBLINE_INDEX, FROM, 48)),  \
                     line_t)
#define SHUFFLE_WORDS(FROM, a, b) __builtin_shufflevector(a, b, LIST_16(APPLY, FROM, 0))
#else
SLM_INLINE line_t shuffle_bytes(line_t a, line_t b, uchar16 from)
{
    subline_t sublines[SUBLINES];
    SIMD_FOR(i, sublines)
        sublines[i] = as_uint4(shuffle2(as_uchar16(get_subline(a, i)), as_uchar16(get_subline(b, i)), from));
    return join_sublines(sublines);
}
#define SHUFFLE_BYTES(FROM, a, b) shuffle_bytes(a, b, (uchar16)(LIST_16(APPLY, FROM, 0)))
#define SHUFFLE_WORDS(FROM, a, b) shuffle2(a, b, (line_t)(LIST_16(APPLY, FROM, 0)))
#endif

SLM_INLINE line_t load_line(global const uchar *src)
{
    return *(SLM__READ_ONCE global const unaligned_line_t *)src;
}

SLM_INLINE subline_t load_subline(global const uchar *src)
{
    return *(SLM__READ_ONCE global const unaligned_subline_t *)src;
}

// Returns the offset of `address` within its cache line.
SLM_INLINE size_t get_line_offset(global const uchar *address)
{
    return (uintptr_t)address % LINE_BYTES;
}

// Masks and indices are computed in registers, since loading them from a table was 10% slower.
#define IDENTITY_INDEX(i) (i)

// Returns the first `bytes` bytes of `a`, followed by the remaining bytes of `b`.
SLM_INLINE line_t splice_lines(line_t a, line_t b, size_t bytes)
{
#if SLM_HAS_CONSTANT_SHUFFLE
    const line_bytes_t byte_indices = {LIST_16(APPLY, IDENTITY_INDEX, 0), LIST_16(APPLY, IDENTITY_INDEX, 16),
                                       LIST_16(APPLY, IDENTITY_INDEX, 32), LIST_16(APPLY, IDENTITY_INDEX, 48)};
    const line_t a_mask = __builtin_astype(byte_indices < (uchar)bytes, line_t);
#else
    const long16 bits =
        clamp(((long)bytes - 4 * (long16)(LIST_16(APPLY, IDENTITY_INDEX, 0))) * 8, (long16)0, (long16)32);
    const line_t a_mask = convert_uint16(((long16)1 << bits) - 1);
#endif
    return (a & a_mask) | (b & ~a_mask);
}

// Moves byte i to byte (i + bytes) % 64. `bytes` is a multiple of 4.
SLM_INLINE line_t rotate_words(line_t line, size_t bytes)
{
    const line_t from = (line_t)(LIST_16(APPLY, IDENTITY_INDEX, 0)) - (uint)(bytes / 4);
#if SLM_HAS_LINE_REGISTERS
    return as_uint16(__builtin_ia32_permvarsi512(as_int16(line), as_int16(from)));
#elif SLM_HAS_CONSTANT_SHUFFLE
    // Rotates each half separately, and then selects each word from one of the two halves.
    const uint8 low = __builtin_shufflevector(line.lo, from.lo), high = __builtin_shufflevector(line.hi, from.lo);
    const uint8 swaps = as_uint8(as_int8(from.lo << 28) >> 31) & (low ^ high);
    return (line_t)(low ^ swaps, high ^ swaps);
#else
    return shuffle(line, from);
#endif
}

// Moves byte i of `line` to byte (i + bytes) % 64. The constant `is_word_aligned` asserts that bytes % 4 is 0.
SLM_INLINE line_t rotate_line(line_t line, size_t bytes, bool is_word_aligned)
{
    if (is_word_aligned)
        return rotate_words(line, bytes);
#define PREVIOUS_WORD(i) (((i) + 15) % 16)
    // Rotates each word, and then replaces its wrapped bytes with the previous word's wrapped bytes.
    const uint bits = bytes % 4 * 8, wrapped_mask = (1U << bits) - 1;
    const line_t rotated = line << bits | line >> (32 - bits);
    return rotate_words((rotated & ~wrapped_mask) | (SHUFFLE_WORDS(PREVIOUS_WORD, rotated, rotated) & wrapped_mask),
                        bytes - bytes % 4);
}

#endif
