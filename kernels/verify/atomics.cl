// Atomics. If B is nonzero, the cells are in `out` in global memory, and otherwise in a copy in SLM.
#include "operation.h"

#if B
#define IN_SPACE(name) simd_##name
#define CELLS out
#define BEGIN_SPACE                               \
    for (uint i = item; i < OP_CELLS; i += ITEMS) \
        out[i] = in[i];                           \
    barrier(CLK_GLOBAL_MEM_FENCE)
#define SPACE_BARRIER barrier(CLK_GLOBAL_MEM_FENCE)
#define END_SPACE
#else
#define IN_SPACE(name) slm_##name
#define CELLS slm
#define BEGIN_SPACE BEGIN_CELLS
#define SPACE_BARRIER slm_barrier(slm)
#define END_SPACE END_CELLS(true)
#endif

// The work-items' cells are disjoint, so every old value is deterministic. If A is nonzero, the variants are masked.
#ifdef OP_atomic
#if A
#define ATOMIC(op, arguments...) IN_SPACE(atomic_##op##_masked)(arguments, mask)
#else
#define ATOMIC(op, arguments...) IN_SPACE(atomic_##op)(arguments)
#endif
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_SPACE;
    T old[LANES], x[LANES], expected[LANES];
    uint offsets[LANES];
    const ulong mask = aux[OP_MASKS + item];
    READ_LANES(old, in + OP_VECTORS);
    READ_LANES(x, in + OP_OPERANDS);
    READ_LANES(expected, in + OP_THIRD_OPERANDS);
    READ_LANES(offsets, aux);
    VARIANT(ATOMIC(add, old, CELLS, offsets, x))
    VARIANT(ATOMIC(sub, old, CELLS, offsets, x))
    VARIANT(ATOMIC(min, old, CELLS, offsets, x))
    VARIANT(ATOMIC(max, old, CELLS, offsets, x))
    VARIANT(ATOMIC(xchg, old, CELLS, offsets, x))
    VARIANT(ATOMIC(add, old, CELLS, offsets, x[0]))
    VARIANT(ATOMIC(load, old, CELLS, offsets))
    VARIANT(ATOMIC(cmpxchg, old, CELLS, offsets, expected, x))
    VARIANT(ATOMIC(store, CELLS, offsets, x))
    VARIANT(ATOMIC(update, T, SLM_MAX, CELLS, offsets, x))
#if IS_INTEGER
    VARIANT(ATOMIC(and, old, CELLS, offsets, x))
    VARIANT(ATOMIC(or, old, CELLS, offsets, x))
    VARIANT(ATOMIC(xor, old, CELLS, offsets, x))
    VARIANT(ATOMIC(inc, old, CELLS, offsets))
    VARIANT(ATOMIC(dec, old, CELLS, offsets))
#endif
    WRITE_LANES(out + OP_VECTORS, old);
    END_SPACE;
}
#undef ATOMIC
#endif

// All work-items update the same elements: lane j updates element 3 + 4j, with one scalar operand per work-item.
#ifdef OP_contended
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_SPACE;
    const T x = in[OP_VECTORS + item];
    const ulong mask = aux[OP_MASKS];
    uint offsets[LANES];
    simd_iota(offsets, 3 * sizeof(T), 4 * sizeof(T));
    // The loop has two passes, since a compare-exchange loop both before and after a barrier has crashed compilers.
    SLM_UNROLLED_FOR(pass, 2) {
        next_variant = 0;
        VARIANT(IN_SPACE(atomic_update_masked)(T, SLM_ADD, CELLS, offsets, x, mask))
        VARIANT(IN_SPACE(atomic_update_masked)(T, SLM_SUB, CELLS, offsets, x, mask))
        VARIANT(IN_SPACE(atomic_update_masked)(T, SLM_MIN, CELLS, offsets, x, mask))
        VARIANT(IN_SPACE(atomic_update_masked)(T, SLM_MAX, CELLS, offsets, x, mask))
        SPACE_BARRIER;
    }
    END_SPACE;
}
#endif

// Every work-item fetches a unique `number` from a counter in cell 1, and sets that element of the output. Spin loops
// between work-items can deadlock in OpenCL, so compare-exchange runs in iterations, with one success per iteration.
#ifdef OP_tickets
OP_KERNEL
{
    OP_BEGIN;
    BEGIN_SPACE;
    int number = -1;
    VARIANT(number = IN_SPACE(scalar_atomic)(T, SLM_ADD, CELLS, sizeof(T), 1))
    VARIANT(number = IN_SPACE(scalar_atomic)(T, SLM_XCHG, CELLS, sizeof(T), item + 1))
    for (uint iteration = 0; iteration < ITEMS; iteration++) {
        if (variant == 2 && number < 0 &&
            IN_SPACE(scalar_atomic_cmpxchg)(T, CELLS, sizeof(T), iteration, iteration + 1) == iteration)
            number = iteration;
        SPACE_BARRIER;
    }
    if ((uint)number <= ITEMS)
        out[OP_VECTORS + number] = 1;
    if (item == 0)
        out[OP_VECTORS + (uint)IN_SPACE(scalar_atomic)(T, SLM_XCHG, CELLS, sizeof(T), 0) % OP_CELLS] = 1;
}
#endif

#undef IN_SPACE
#undef CELLS
#undef BEGIN_SPACE
#undef SPACE_BARRIER
#undef END_SPACE
