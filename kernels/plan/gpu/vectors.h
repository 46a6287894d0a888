// Unaligned copies on a GPU: loads and stores aligned words and vectors, and shifts the bytes in registers.
#include "../strided/strided_job.h"

#include "../common.h"

// Computes the offsets of the element at `linear_index`. The axes are in a global table, since dynamic indexing would
// move the job to scratch memory. The last axis's size is unused, so the table supports any count.
LARGE_FUNCTION void compute_table_offsets(const job_loop_nest *loops, global const job_axis *axes, ulong linear_index,
                                          ulong *src, ulong *dst)
{
    *src = loops->src_origin;
    *dst = loops->dst_origin;
    SLM_ROLLED
    for (uint axis = 0; axis < loops->rank; axis++) {
        const ulong size = axes[axis].size, quotient = axis + 1 < loops->rank ? linear_index / size : 0;
        *src += (linear_index - quotient * size) * axes[axis].src_stride;
        *dst += (linear_index - quotient * size) * axes[axis].dst_stride;
        linear_index = quotient;
    }
}

SLM_INLINE uint get_misalignment(global const uchar *base, long offset)
{
    return ((uint)(uintptr_t)base + (uint)offset) % VECTOR_BYTES;
}

// Returns the word at byte offset `bytes`, at most 4, of the 64-bit value high:low.
SLM_INLINE uint extract_word(uint low, uint high, uint bytes)
{
    return (uint)(((ulong)high << 32 | low) >> 8 * bytes);
}

// An in-flight load of one unaligned source vector.
enum { FETCH_WORDS = VECTOR_WORDS + 1, FETCH_BYTES = FETCH_WORDS * WORD_BYTES };
typedef struct {
    bool is_needed;
    long offset;             // the source offset of the first aligned word that the vector overlaps
    uint word_offset;        // the vector's byte offset within the first aligned word
    uint words[FETCH_WORDS]; // the aligned words, starting at `offset`
} fetch_t;

SLM_INLINE bool is_in_bounds(const fetch_t *fetch, long src_bytes)
{
    return (fetch->offset >= 0) & (fetch->offset + FETCH_BYTES <= src_bytes);
}

// Issues the loads without using their results, so several fetches can be in flight. Call fetch_edges() afterwards.
LARGE_FUNCTION void start_fetch(fetch_t *fetch, global const uchar *src, long src_bytes, bool is_vector_aligned)
{
    const bool loads = fetch->is_needed & is_in_bounds(fetch, src_bytes);
    global const uint *const src_words = (global const uint *)(src + fetch->offset);
    uint vector[VECTOR_WORDS] = {0};
    if (loads & is_vector_aligned)
        simd_load_aligned(vector, src_words);
    fetch->words[VECTOR_WORDS] = (loads & (fetch->word_offset > 0)) ? src_words[VECTOR_WORDS] : 0;
    // This is not an else branch, since LLVM would merge the two loads and lose the alignment.
    if (loads & !is_vector_aligned)
        simd_load(vector, src_words);
    SLM_UNROLLED_FOR(word, VECTOR_WORDS)
        fetch->words[word] = vector[word];
}

// At the ends of the source, loads bytewise, with zeros for out-of-bounds bytes. The byte loop is the outer loop, since
// Intel's GPU compiler does not unroll a loop that contains another loop.
LARGE_FUNCTION void fetch_edges(fetch_t *fetches, global const uchar *src, long src_bytes)
{
    bool at_edge[RUN_SEGMENTS_IN_FLIGHT], any = false;
    SLM_UNROLLED_FOR(i, RUN_SEGMENTS_IN_FLIGHT) {
        at_edge[i] = fetches[i].is_needed & !is_in_bounds(&fetches[i], src_bytes) & (fetches[i].offset < src_bytes);
        any |= at_edge[i];
    }
    SLM_ROLLED
    for (uint byte_offset = 0; byte_offset < (any ? FETCH_BYTES : 0); byte_offset++) {
        SLM_UNROLLED_FOR(i, RUN_SEGMENTS_IN_FLIGHT) {
            if (!at_edge[i])
                continue;
            const ulong offset = fetches[i].offset + byte_offset;
            uint carry = offset < (ulong)src_bytes ? src[offset] : 0;
            SLM_UNROLLED_FOR(i_reversed, FETCH_WORDS) {
                const uint word = fetches[i].words[VECTOR_WORDS - i_reversed];
                fetches[i].words[VECTOR_WORDS - i_reversed] = extract_word(word, carry, 1);
                carry = word;
            }
        }
    }
}

SLM_INLINE void finish_fetch(const fetch_t *fetch, uint *vector)
{
    SLM_UNROLLED_FOR(word, VECTOR_WORDS)
        vector[word] = extract_word(fetch->words[word], fetch->words[word + 1], fetch->word_offset);
}

// Stores bytes [first, end) of `vector`, a range that covers only part of a word.
SLM_INLINE void store_bytes(global uchar *dst, const uint *vector, int first, int end)
{
    const ulong low = (ulong)vector[1] << 32 | vector[0], high = (ulong)vector[3] << 32 | vector[2];
    const uint bytes = (uint)((first < 8 ? low : high) >> 8 * (first & 7));
    SLM_UNROLLED_FOR(byte, WORD_BYTES - 1)
        if (first + byte < end)
            dst[first + byte] = (uchar)(bytes >> 8 * byte);
}

// Stores bytes [first, end) of an aligned vector.
LARGE_FUNCTION void store_vector(global uchar *dst, const uint *words, int first, int end)
{
    const uint vector[VECTOR_WORDS] = {words[0], words[1], words[2], words[3]};
    if (end - first == VECTOR_BYTES) {
        simd_store_aligned((global uint *)dst, vector);
        return;
    }
    SLM_UNROLLED_FOR(word, VECTOR_WORDS)
        if ((first <= word * WORD_BYTES) & ((word + 1) * WORD_BYTES <= end))
            ((global uint *)dst)[word] = vector[word];
    if ((first | end) % WORD_BYTES) {
        const int words_first = MIN((first + WORD_BYTES - 1) & -WORD_BYTES, end);
        store_bytes(dst, vector, first, words_first);
        store_bytes(dst, vector, MAX(end & -WORD_BYTES, words_first), end);
    }
}
