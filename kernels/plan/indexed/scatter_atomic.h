// Applies the op of scatter_reduce.h atomically. DEFINE_UPDATE() defines the update of a cell in one address space.
#if SRC_BYTES == 8
typedef ulong word_t;
#define COMPARE_EXCHANGE atom_cmpxchg
#else
typedef uint word_t;
#define COMPARE_EXCHANGE atomic_cmpxchg
#endif

// The atomics of slm/device.h lack bfloat16, and their minimum ignores NaN. All other cases use those atomics, which
// may map to native instructions.
#define HAS_HEADER_ATOMIC (!SRC_IS_REAL || (OP == OP_ADD && SRC_KIND == KIND_FLOAT))
#define HEADER_OP (OP == OP_ADD ? SLM_ADD : OP == OP_MIN ? SLM_MIN : SLM_MAX)
#define HEADER_KIND (SRC_IS_REAL ? SLM__FLOATING : SRC_KIND == KIND_SIGNED ? SLM__SIGNED : SLM__UNSIGNED)

// Adding +0 is common and changes only -0, so the exchange loop usually exits after one load. llvmpipe would optimize
// that addition away.
#define ADDS_ZERO(x) (SRC_IS_REAL && OP == OP_ADD && (x) == 0)

SLM_INLINE scalar_t apply_update(scalar_t old, scalar_t x)
{
    return !ADDS_ZERO(x) ? apply_op(old, x) : old == SIGN_BIT ? 0 : old;
}

#define DEFINE_UPDATE(name, space, header_atomic)                                                                    \
    SLM_INLINE void name(space uchar *cell, scalar_t x)                                                              \
    {                                                                                                                \
        if (HAS_HEADER_ATOMIC && !ADDS_ZERO(x)) {                                                                    \
            header_atomic(HEADER_OP, HEADER_KIND, SRC_BYTES, cell, x, 0);                                            \
            return;                                                                                                  \
        }                                                                                                            \
        const uint offset_in_word = SLM__OFFSET_IN_WORD(cell, SRC_BYTES);                                            \
        volatile space word_t *const word = (volatile space word_t *)(cell - offset_in_word);                        \
        scalar_t old;                                                                                                \
        SLM__EXCHANGE_LOOP(word_t, COMPARE_EXCHANGE, word, 8 * offset_in_word, SRC_BYTES, old, apply_update(old, x), \
                           true)                                                                                     \
    }

DEFINE_UPDATE(update_table, global, slm__update_global_atomic)
