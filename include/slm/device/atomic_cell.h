// Atomic update of one cell in SLM or global memory, on its bit pattern. `op` and `kind` are constants at every call,
// so only one branch of each function remains after inlining.
#ifndef SLM_DEVICE_ATOMIC_CELL_H
#define SLM_DEVICE_ATOMIC_CELL_H

#include "half.h"
#include "reduce.h"

// Without arguments, SLM_ADD and the other operators are these constants; with arguments, the macros in reduce.h.
typedef enum {
    SLM_ADD,
    SLM_SUB,
    SLM_MIN,
    SLM_MAX,
    SLM_XCHG,
    SLM__CMPXCHG,
    SLM__ATOMIC_LOAD,
    SLM_AND, // the first bitwise operator
    SLM_OR,
    SLM_XOR,
    SLM_MUL, // not an atomic operator; listed so that its use produces a clear compile error
} slm__atomic_op;

typedef enum { SLM__UNSIGNED, SLM__SIGNED, SLM__FLOATING } slm__kind;

// Computes `a op b` for the first four operators. MIN and MAX are the min and max functions of the operands' type.
#define SLM__ARITHMETIC(op, a, b, MIN, MAX) \
    ((op) == SLM_ADD ? (a) + (b) : (op) == SLM_SUB ? (a) - (b) : (op) == SLM_MIN ? MIN(a, b) : MAX(a, b))

// Returns the new value of a cell of `bytes` bytes. Bits above the cell's width are ignored.
SLM_INLINE ulong slm__apply_atomic_op(slm__atomic_op op, slm__kind kind, uint bytes, ulong old, ulong x, ulong expected)
{
    if (op >= SLM_AND)
        return op == SLM_AND ? old & x : op == SLM_OR ? old | x : old ^ x;
    if (op >= SLM_XCHG)
        return op == SLM_XCHG || (op == SLM__CMPXCHG && old == expected) ? x : old;
    if (kind != SLM__FLOATING) {
        // With the sign bit flipped, an unsigned comparison orders signed integers correctly.
        const ulong flip = kind == SLM__SIGNED && op >= SLM_MIN ? 1UL << (8 * bytes - 1) : 0;
        return SLM__ARITHMETIC(op, old ^ flip, x ^ flip, SLM_MIN, SLM_MAX) ^ flip;
    }
#ifdef cl_khr_fp64
    if (bytes == 8)
        return as_ulong(SLM__ARITHMETIC(op, as_double(old), as_double(x), fmin, fmax));
#endif
    // A float has enough precision that double rounding of a sum of halves is still correctly rounded.
    const float a = bytes == 2 ? slm__widen_half((ushort)old) : as_float((uint)old);
    const float b = bytes == 2 ? slm__widen_half((ushort)x) : as_float((uint)x);
    const float result = SLM__ARITHMETIC(op, a, b, fmin, fmax);
    return bytes == 2 ? slm__narrow_float(result) : as_uint(result);
}

// Returns the byte offset of `cell` in its enclosing aligned word, through which a 1- or 2-byte cell is updated.
#define SLM__OFFSET_IN_WORD(cell, bytes) ((bytes) < 4 ? (uint)(uintptr_t)(cell) & (4 - (bytes)) : 0)
#define SLM__CELL_BITS(Word, bytes) (~(Word)0 >> 8 * (sizeof(Word) - (bytes)))

// A compare-exchange loop for the cell at bit `shift` of *word. It stores `updated`, an expression of the variable
// `old`, which ends as the cell's previous value. If `may_skip`, a no-op update is omitted. The first expected value
// comes from a non-atomic load, except on Oclgrind, which would report a data race.
#define SLM__EXCHANGE_LOOP(Word, cmpxchg, word, shift, bytes, old, updated, may_skip)                               \
    for (Word slm__observed = SLM_TRACKS_UNINITIALIZED ? 0 : *(word), slm__assumed = ~slm__observed;                \
         slm__observed != slm__assumed;) {                                                                          \
        const Word slm__bits = SLM__CELL_BITS(Word, bytes);                                                         \
        slm__assumed = slm__observed;                                                                               \
        old = slm__assumed >> (shift) & slm__bits;                                                                  \
        const Word slm__next = (slm__assumed & ~(slm__bits << (shift))) | ((Word)(updated) & slm__bits) << (shift); \
        if (SLM_TRACKS_UNINITIALIZED || !(may_skip) || slm__next != slm__assumed)                                   \
            slm__observed = cmpxchg(word, slm__assumed, slm__next);                                                 \
    }

// Defines the update function `name`, which uses a native instruction if available, or else SLM__EXCHANGE_LOOP.
#define SLM__DEFINE_WORD_ATOMIC(name, space, Word, xchg, cmpxchg, add, has_logic, logic)                        \
    SLM_INLINE ulong name(slm__atomic_op op, slm__kind kind, uint bytes, volatile space Word *word, uint shift, \
                          Word x, Word expected)                                                                \
    {                                                                                                           \
        const bool is_word = bytes == sizeof(Word), is_integer = is_word && kind != SLM__FLOATING;              \
        if (is_word && op == SLM_XCHG)                                                                          \
            return xchg(word, x);                                                                               \
        if (is_word && op == SLM__CMPXCHG)                                                                      \
            return cmpxchg(word, expected, x);                                                                  \
        if (is_integer && op <= SLM_SUB)                                                                        \
            return add(word, op == SLM_ADD ? x : -x);                                                           \
        if (op == SLM__ATOMIC_LOAD)                                                                             \
            return add(word, (Word)0) >> shift & SLM__CELL_BITS(Word, bytes);                                   \
        if (is_integer && has_logic)                                                                            \
            return logic(op, kind, word, x);                                                                    \
        Word old = 0;                                                                                           \
        SLM__EXCHANGE_LOOP(Word, cmpxchg, word, shift, bytes, old,                                              \
                           slm__apply_atomic_op(op, kind, bytes, old, x, expected), false)                      \
        return old;                                                                                             \
    }

// Defines a function for the min, max and bitwise operators, from the built-ins of one width.
#define SLM__DEFINE_LOGIC(name, space, Word, Signed, bit_and, bit_or, bit_xor, MIN, MAX)       \
    SLM_INLINE Word name(slm__atomic_op op, slm__kind kind, volatile space Word *word, Word x) \
    {                                                                                          \
        return op == SLM_AND           ? bit_and(word, x)                                      \
               : op == SLM_OR          ? bit_or(word, x)                                       \
               : op == SLM_XOR         ? bit_xor(word, x)                                      \
               : kind == SLM__UNSIGNED ? (op == SLM_MIN ? MIN(word, x) : MAX(word, x))         \
               : op == SLM_MIN         ? (Word)MIN((volatile space Signed *)word, (Signed)x)   \
                                       : (Word)MAX((volatile space Signed *)word, (Signed)x);  \
    }

#if SLM_HAS_64_BIT_ATOMIC_LOGIC
#define SLM__DEFINE_LOGIC_64(name, space) \
    SLM__DEFINE_LOGIC(name, space, ulong, long, atom_and, atom_or, atom_xor, atom_min, atom_max)
#else
#define SLM__DEFINE_LOGIC_64(name, space)                                                             \
    SLM__DEFINE_LOGIC(name, space, ulong, long, SLM__UNSUPPORTED, SLM__UNSUPPORTED, SLM__UNSUPPORTED, \
                      SLM__UNSUPPORTED, SLM__UNSUPPORTED)
#endif

#ifdef cl_khr_int64_base_atomics
#define SLM__HAS_GLOBAL_64_BIT_ATOMICS 1
#define SLM__ADD_64 atom_add
#define SLM__XCHG_64 atom_xchg
#define SLM__CMPXCHG_64 atom_cmpxchg
#else
#define SLM__HAS_GLOBAL_64_BIT_ATOMICS 0
#define SLM__ADD_64 SLM__UNSUPPORTED
#define SLM__XCHG_64 SLM__UNSUPPORTED
#define SLM__CMPXCHG_64(word, expected, x) SLM__UNSUPPORTED(word, x)
#endif

// A placeholder for a built-in that the device lacks, in a branch that no valid call reaches.
#define SLM__UNSUPPORTED(word, x) ((void)(word), (x))

// Defines `name` for cells of every size in one address space.
#define SLM__DEFINE_ATOMIC(name, space)                                                                              \
    SLM__DEFINE_LOGIC(name##_logic_32, space, uint, int, atomic_and, atomic_or, atomic_xor, atomic_min, atomic_max)  \
    SLM__DEFINE_LOGIC_64(name##_logic_64, space)                                                                     \
    SLM__DEFINE_WORD_ATOMIC(name##_32, space, uint, atomic_xchg, atomic_cmpxchg, atomic_add, true, name##_logic_32)  \
    SLM__DEFINE_WORD_ATOMIC(name##_64, space, ulong, SLM__XCHG_64, SLM__CMPXCHG_64, SLM__ADD_64,                     \
                            SLM_HAS_64_BIT_ATOMIC_LOGIC, name##_logic_64)                                            \
    SLM_INLINE ulong name(slm__atomic_op op, slm__kind kind, uint bytes, space uchar *cell, ulong x, ulong expected) \
    {                                                                                                                \
        if (bytes == 8)                                                                                              \
            return name##_64(op, kind, bytes, (volatile space ulong *)cell, 0, x, expected);                         \
        const uint word_offset = SLM__OFFSET_IN_WORD(cell, bytes);                                                   \
        return name##_32(op, kind, bytes, (volatile space uint *)(cell - word_offset), 8 * word_offset, (uint)x,     \
                         (uint)expected);                                                                            \
    }

#if SLM_SERIAL_GROUPS

// The work-items of a work-group run serially, so a non-atomic update suffices. `volatile` stops the compiler from
// vectorising the loop over work-items.
SLM_INLINE ulong slm__update_local_atomic(slm__atomic_op op, slm__kind kind, uint bytes, local uchar *cell, ulong x,
                                          ulong expected)
{
#define SLM__UPDATE_AS(T)                                                                      \
    if (bytes == sizeof(T)) {                                                                  \
        typedef volatile T __attribute__((__may_alias__)) slm__cell;                           \
        old = *(local slm__cell *)cell;                                                        \
        *(local slm__cell *)cell = (T)slm__apply_atomic_op(op, kind, bytes, old, x, expected); \
    }
    ulong old = 0;
    SLM__UPDATE_AS(uchar)
    SLM__UPDATE_AS(ushort)
    SLM__UPDATE_AS(uint)
    SLM__UPDATE_AS(ulong)
    return old;
}

#else

SLM__DEFINE_ATOMIC(slm__update_local_atomic, local)

#endif

SLM__DEFINE_ATOMIC(slm__update_global_portably, global)

// Updates a cell in global memory. If the result is unused, ptxas lowers `atom` to `red`.
SLM_INLINE ulong slm__update_global_atomic(slm__atomic_op op, slm__kind kind, uint bytes, global uchar *cell, ulong x,
                                           ulong expected)
{
#if SLM_HAS_FLOAT_ATOMIC_ADD
    // The native atomic add flushes subnormals, which cannot affect or be the result if |x| >= 2^-100.
    if (op == SLM_ADD && kind == SLM__FLOATING && bytes == 4 && !(fabs(as_float((uint)x)) < 0x1p-100F)) {
        float old;
        __asm__ volatile("atom.global.add.f32 %0, [%1], %2;"
                         : "=f"(old)
                         : "l"((ulong)cell), "f"(as_float((uint)x))
                         : "memory");
        return as_uint(old);
    }
    if (op == SLM_ADD && kind == SLM__FLOATING && bytes == 8) {
        ulong old;
        __asm__ volatile("{ .reg .f64 x; mov.b64 x, %2; atom.global.add.f64 x, [%1], x; mov.b64 %0, x; }"
                         : "=l"(old)
                         : "l"((ulong)cell), "l"(x)
                         : "memory");
        return old;
    }
#endif
    return slm__update_global_portably(op, kind, bytes, cell, x, expected);
}

#endif
