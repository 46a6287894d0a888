// Transposes in registers. The kernel defines SLOT_BYTES, the power of two that an element is padded to.
//
// Treat the same subline of several lines as one array of elements. A zip interleaves the array's two halves:
//
//   a0 a1 a2 a3 | b0 b1 b2 b3 | c0 c1 c2 c3 | d0 d1 d2 d3
//   a0 c0 a1 c1 | a2 c2 a3 c3 | b0 d0 b1 d1 | b2 d2 b3 d3     one zip
//   a0 b0 c0 d0 | a1 b1 c1 d1 | a2 b2 c2 d2 | a3 b3 c3 d3     two
//
// If the array is a matrix of 2^k rows of any length, k zips transpose it. An unzip inverts a zip, so k unzips
// transpose a matrix of 2^k columns. The four subline positions hold four independent matrices.
#include "cacheline.h"

#define LOG2(n) (((n) > 1) + ((n) > 2) + ((n) > 4) + ((n) > 8) + ((n) > 16) + ((n) > 32))

#define ZIP(i, a_half, b_half) \
    (((i) / SLOT_BYTES % 2 ? 16 + 8 * (b_half) : 8 * (a_half)) + (i) / SLOT_BYTES / 2 * SLOT_BYTES + (i) % SLOT_BYTES)
#define ZIP_LOW_LOW(i) ZIP(i, 0, 0)
#define ZIP_LOW_HIGH(i) ZIP(i, 0, 1)
#define ZIP_HIGH_LOW(i) ZIP(i, 1, 0)
#define ZIP_HIGH_HIGH(i) ZIP(i, 1, 1)

// Interleaves the two halves of the `count` lines; `count` is a constant. Half-line h of the array is in lines[h / 2].
SLM_INLINE void zip_lines(line_t *lines, line_t *scratch, int count)
{
    SLM_UNROLLED_FOR(i, count) {
        const line_t a = lines[i / 2], b = lines[(count + i) / 2];
        if (count % 2 == 0)
            scratch[i] = i % 2 ? SHUFFLE_BYTES(ZIP_HIGH_HIGH, a, b) : SHUFFLE_BYTES(ZIP_LOW_LOW, a, b);
        else
            scratch[i] = i % 2 ? SHUFFLE_BYTES(ZIP_HIGH_LOW, a, b) : SHUFFLE_BYTES(ZIP_LOW_HIGH, a, b);
    }
    SLM_UNROLLED_FOR(i, count)
        lines[i] = scratch[i];
}

// Selects the even or odd slots of `size` lanes from the 16-lane operands `a` and then `b`, as set by a_odd and b_odd.
#define UNZIP(i, size, a_odd, b_odd) (((i) / (size) * 2 + ((i) < 8 ? (a_odd) : (b_odd))) * (size) + (i) % (size))
#define EVEN_SLOTS(i) UNZIP(i, SLOT_BYTES, 0, 0)
#define MIXED_SLOTS(i) UNZIP(i, SLOT_BYTES, 0, 1)
#define ODD_SLOTS(i) UNZIP(i, SLOT_BYTES, 1, 1)
#define EVEN_SUBLINES(i) UNZIP(i, 4, 0, 0)
#define MIXED_SUBLINES(i) UNZIP(i, 4, 0, 1)
#define ODD_SUBLINES(i) UNZIP(i, 4, 1, 1)

#define DEFINE_UNZIP(name, SHUFFLE, EVEN, MIXED, ODD)                              \
    SLM_INLINE void name(line_t *lines, line_t *scratch, int count)                \
    {                                                                              \
        SLM_UNROLLED_FOR(i, count) {                                               \
            const line_t a = lines[2 * i % count], b = lines[(2 * i + 1) % count]; \
            scratch[i] = 2 * i + 1 < count ? SHUFFLE(EVEN, a, b)                   \
                         : 2 * i < count   ? SHUFFLE(MIXED, a, b)                  \
                                           : SHUFFLE(ODD, a, b);                   \
        }                                                                          \
        SLM_UNROLLED_FOR(i, count)                                                 \
            lines[i] = scratch[i];                                                 \
    }
DEFINE_UNZIP(unzip_lines, SHUFFLE_BYTES, EVEN_SLOTS, MIXED_SLOTS, ODD_SLOTS)
// Defines an unzip whose elements are sublines, and whose array is the concatenated lines.
DEFINE_UNZIP(unzip_sublines, SHUFFLE_WORDS, EVEN_SUBLINES, MIXED_SUBLINES, ODD_SUBLINES)

// Applies `step`, such as zip_lines, `rounds` times to the array `lines`.
#define REPEAT(rounds, step, lines)                       \
    do {                                                  \
        line_t scratch[simd_lanes(lines)];                \
        SLM_UNROLLED_FOR(iteration, rounds)               \
            step(lines, scratch, (int)simd_lanes(lines)); \
    } while (0)
