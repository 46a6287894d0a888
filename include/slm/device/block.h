// Block loads and stores: a vector's lanes are contiguous in memory, and move as native vectors. A load's pointer is
// global or constant, and a store's is global.
//
//   no suffix     the address is aligned to the element
//   _aligned      the address is aligned to SLM_ALIGNMENT, which GPUs require for 16-byte accesses
//   _streaming    non-temporal, at an address aligned to SLM_STREAMING_ALIGNMENT; see simd_streaming_fence()
//   _partial      only the first n lanes move; the others access no memory and keep their values
//   _if           all lanes move if the condition is true, otherwise none
#ifndef SLM_DEVICE_BLOCK_H
#define SLM_DEVICE_BLOCK_H

#include "mask.h"
#include "move.h"
#include "region.h"

#define simd_load(v, pointer) SLM__GLOBAL_BLOCK(SLM__FULL, SLM__LOAD, v, pointer, 1)
#define simd_load_aligned(v, pointer) SLM__GLOBAL_BLOCK(SLM__ALIGNED, SLM__LOAD, v, pointer, SLM_ALIGNMENT)
#define simd_store(pointer, v) SLM__GLOBAL_BLOCK(SLM__FULL, SLM__STORE, v, pointer, 1)
#define simd_store_aligned(pointer, v) SLM__GLOBAL_BLOCK(SLM__ALIGNED, SLM__STORE, v, pointer, SLM_ALIGNMENT)
#define simd_store_streaming(pointer, v) \
    SLM__GLOBAL_BLOCK(SLM__ALIGNED, SLM__STORE_STREAMING, v, pointer, SLM_STREAMING_ALIGNMENT)

// Another work-item's stores are visible only after slm_barrier().
#define slm_block_load(v, slm, offset) SLM__LOCAL_BLOCK(SLM__FULL, SLM__LOAD, v, slm, offset, 1)
#define slm_block_load_aligned(v, slm, offset) SLM__LOCAL_BLOCK(SLM__ALIGNED, SLM__LOAD, v, slm, offset, SLM_ALIGNMENT)
#define slm_block_store(slm, offset, v) SLM__LOCAL_BLOCK(SLM__FULL, SLM__STORE, v, slm, offset, 1)
#define slm_block_store_aligned(slm, offset, v) \
    SLM__LOCAL_BLOCK(SLM__ALIGNED, SLM__STORE, v, slm, offset, SLM_ALIGNMENT)

// n is a long that is clamped to 0 .. the lane count, so the caller need not clamp `total - first`.
#define simd_load_partial(v, pointer, n) SLM__GLOBAL_BLOCK(SLM__PARTIAL, SLM__LOAD, v, pointer, n)
#define simd_store_partial(pointer, v, n) SLM__GLOBAL_BLOCK(SLM__PARTIAL, SLM__STORE, v, pointer, n)
#define slm_block_load_partial(v, slm, offset, n) SLM__LOCAL_BLOCK(SLM__PARTIAL, SLM__LOAD, v, slm, offset, n)
#define slm_block_store_partial(slm, offset, v, n) SLM__LOCAL_BLOCK(SLM__PARTIAL, SLM__STORE, v, slm, offset, n)

#define simd_load_if(v, pointer, condition) SLM__GLOBAL_BLOCK(SLM__IF, SLM__LOAD, v, pointer, condition)
#define simd_store_if(pointer, v, condition) SLM__GLOBAL_BLOCK(SLM__IF, SLM__STORE, v, pointer, condition)
#define slm_block_load_if(v, slm, offset, condition) SLM__LOCAL_BLOCK(SLM__IF, SLM__LOAD, v, slm, offset, condition)
#define slm_block_store_if(slm, offset, v, condition) SLM__LOCAL_BLOCK(SLM__IF, SLM__STORE, v, slm, offset, condition)

// The next two macros check and bind the user's arguments. VARIANT and `detail` are as for SLM__MOVE_BLOCK.
#define SLM__GLOBAL_BLOCK(VARIANT, MOVE, v, pointer, detail)                                                    \
    do {                                                                                                        \
        SLM__BIND_BUFFER(pointer, MOVE);                                                                        \
        SLM__BIND_VECTOR(slm__v, v, SLM__LANES_ROLE(MOVE));                                                     \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__pointer) |                       \
                                SLM__REQUIRE_SAME_TYPE(*slm__v, slm__pointer) | SLM__REQUIRE_SCALARS(*slm__v)); \
        SLM__MOVE_BLOCK(VARIANT, MOVE, *slm__v, SLM__BUFFER_POINTER, SLM__BUFFER_ADDRESS(0), detail);           \
    } while (0)

#define SLM__LOCAL_BLOCK(VARIANT, MOVE, v, slm, offset, detail)                                                      \
    do {                                                                                                             \
        SLM__BIND_VECTOR(slm__v, v, SLM__LANES_ROLE(MOVE));                                                          \
        SLM__BIND_REGION(slm__slm, slm);                                                                             \
        SLM__BIND_OFFSET(slm__offset, offset);                                                                       \
        SLM__STATIC_ASSERT_ARGS(SLM__ARG_ERRORS(slm__slm) | SLM__ARG_ERRORS(slm__v) | SLM__ARG_ERRORS(slm__offset) | \
                                SLM__REQUIRE_SCALARS(*slm__v));                                                      \
        SLM__MOVE_REGION_BLOCK(VARIANT, MOVE, *slm__v, slm__slm, slm__offset, detail);                               \
    } while (0)

// Applies SLM__MOVE_BLOCK at `offset` in the region `slm`. Only `detail` may have side effects.
#if SLM_CHECKED
#include "checked/block.h"
#else
#define SLM__MOVE_REGION_BLOCK(VARIANT, MOVE, v, slm, offset, detail) \
    SLM__MOVE_BLOCK(VARIANT, MOVE, v, SLM__LOCAL_POINTER, SLM__ADDRESS(slm, offset), detail)
#endif

// Loads or stores the vector v at `address` in SPACE (see move.h). Each VARIANT has its meaning of `detail`:
//   SLM__FULL     1                          SLM__PARTIAL   the number of lanes to move
//   SLM__ALIGNED  the address's alignment    SLM__IF        the condition
// Without arguments, a variant's name is a constant. With arguments it is a macro that moves `count` lanes of v, as
// the type Word, from or to the byte pointer `memory`.
enum { SLM__FULL, SLM__ALIGNED, SLM__PARTIAL, SLM__IF };
#define SLM__MOVE_BLOCK(VARIANT, MOVE, v, SPACE, address, detail)                       \
    do {                                                                                \
        SLM__BIND(slm__block, v);                                                       \
        SLM__DECLARE_BITS(slm__word, (*slm__block)[0]);                                 \
        enum { slm__count = SLM__LANES(*slm__block) };                                  \
        SPACE(uchar) const slm__memory = (address);                                     \
        VARIANT(MOVE, slm__word, (*slm__block), slm__count, SPACE, slm__memory, detail) \
    } while (0)

#define SLM__IF(MOVE, Word, v, count, SPACE, memory, condition) \
    if (condition) {                                            \
        SLM__FULL(MOVE, Word, v, count, SPACE, memory, 1)       \
    }

// NVIDIA has no separate branch for a full vector: it would move the same lanes, and LLVM would merge the tails of the
// two branches through scratch memory.
#define SLM__PARTIAL(MOVE, Word, v, count, SPACE, memory, n)          \
    const uint slm__n = slm__clamp_count((long)(n), count);           \
    if (!SLM_MOVES_WORDS && slm__n == count) {                        \
        SLM__FULL(MOVE, Word, v, count, SPACE, memory, 1)             \
    } else {                                                          \
        SLM_UNROLLED_FOR(slm__j, count - !SLM_MOVES_WORDS)            \
            if ((uint)slm__j < slm__n)                                \
                SLM__MOVE_LANE(MOVE, Word, v, SPACE, memory, slm__j); \
    }

#if SLM_MOVES_WORDS
// Small elements are packed into words with shifts, because LLVM would optimise a cast away.
#define SLM__ALIGNED(MOVE, Word, v, count, SPACE, memory, alignment)                                                   \
    typedef __typeof__(((Word)0) + 0U) slm__Packed;                                                                    \
    typedef slm__Packed __attribute__((__may_alias__)) slm__packed_word;                                               \
    enum { slm__bits = 8 * sizeof(Word), slm__per_word = sizeof(slm__Packed) / sizeof(Word) };                         \
    enum { slm__words = count / slm__per_word, slm__in_words = slm__words * slm__per_word };                           \
    slm__Packed slm__packed[slm__words + !slm__words];                                                                 \
    if (SLM__STORES(MOVE))                                                                                             \
        SLM_UNROLLED_FOR(slm__j, slm__in_words)                                                                        \
            slm__packed[slm__j / slm__per_word] = (slm__j % slm__per_word ? slm__packed[slm__j / slm__per_word] : 0) | \
                                                  (slm__Packed)(*(Word *)&v[slm__j])                                   \
                                                      << slm__j % slm__per_word * slm__bits;                           \
    SLM__MOVE_SEGMENTS(MOVE, slm__packed_word, slm__packed, slm__words, SPACE, memory, alignment)                      \
    SLM_UNROLLED_FOR(slm__j, count) {                                                                                  \
        if (slm__j >= slm__in_words)                                                                                   \
            SLM__MOVE_LANE(MOVE, Word, v, SPACE, memory, slm__j);                                                      \
        else if (!SLM__STORES(MOVE))                                                                                   \
            *(Word *)&v[slm__j] = (Word)(slm__packed[slm__j / slm__per_word] >> slm__j % slm__per_word * slm__bits);   \
    }
#else
#define SLM__ALIGNED(MOVE, Word, v, count, SPACE, memory, alignment) \
    SLM__FULL(MOVE, Word, v, count, SPACE, memory, alignment)
#endif

#if SLM_TRACKS_UNINITIALIZED || SLM_MOVES_WORDS
#define SLM__FULL(MOVE, Word, v, count, SPACE, memory, alignment) \
    SLM_UNROLLED_FOR(slm__j, count)                               \
        SLM__MOVE_LANE(MOVE, Word, v, SPACE, memory, slm__j);
#else
#define SLM__FULL(MOVE, Word, v, count, SPACE, memory, alignment) \
    SLM__MOVE_SEGMENTS(MOVE, Word, v, count, SPACE, memory, alignment)
#endif

// Moves a block as native vectors: a loop over the widest vectors, then one vector for each set bit of the remaining
// lane count. Each segment starts at a multiple of its size, which preserves the block's alignment. Short blocks omit
// the loop, which is slow to compile.
#define SLM__MOVE_SEGMENTS(MOVE, Word, v, count, SPACE, memory, alignment)                                        \
    enum { slm__widest = SLM_VECTOR_BYTES / sizeof(Word), slm__loops = count >= 2 * slm__widest };                \
    enum { slm__rest = slm__loops ? count % slm__widest : count };                                                \
    enum { slm__alignment = (alignment) > 1 ? (alignment) : sizeof(Word) };                                       \
    if (slm__loops)                                                                                               \
        SLM_UNROLLED_FOR(slm__i, count / slm__widest)                                                             \
            SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, slm__alignment, slm__widest, (slm__i * slm__widest)); \
    if (slm__rest & 32)                                                                                           \
        SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, slm__alignment, 32, count & -64);                         \
    if (slm__rest & 16)                                                                                           \
        SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, slm__alignment, 16, count & -32);                         \
    if (slm__rest & 8)                                                                                            \
        SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, slm__alignment, 8, count & -16);                          \
    if (slm__rest & 4)                                                                                            \
        SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, slm__alignment, 4, count & -8);                           \
    if (slm__rest & 2)                                                                                            \
        SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, slm__alignment, 2, count & -4);                           \
    if (count & 1)                                                                                                \
        SLM__MOVE_LANE(MOVE, Word, v, SPACE, memory, count - 1);

// Moves `width` lanes, starting at lane `first`, as one native vector.
#define SLM__MOVE_SEGMENT(MOVE, Word, v, SPACE, memory, alignment, width, first)                                      \
    do {                                                                                                              \
        typedef Word slm__segment __attribute__((__ext_vector_type__(width)));                                        \
        typedef slm__segment __attribute__((__may_alias__, __aligned__(sizeof(Word)))) slm__in_lanes;                 \
        typedef slm__in_lanes __attribute__((__aligned__(SLM__MIN(alignment, sizeof(slm__segment))))) slm__in_memory; \
        MOVE(slm__segment, (slm__in_lanes *)&v[first], (SPACE(slm__in_memory))(memory + (first) * sizeof(Word)));     \
    } while (0)

#define SLM__MOVE_LANE(MOVE, Word, v, SPACE, memory, j) \
    MOVE(Word, (Word *)&v[j], (SPACE(Word))(memory + (j) * sizeof(Word)))

#endif
