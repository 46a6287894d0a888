// The accesses of a literal pattern. Each address depends on job.zero, so the compiler cannot eliminate repeated loads
// or overwritten stores across repetitions.
//
// The host defines ATOMIC_WRITES, and SRC_SLM_BYTES and DST_SLM_BYTES: the size of a work-group's SLM copy, or 0.
#include "pattern_operands.h"

typedef struct {
    global unit_t *memory;
    slm_t copy;
} operand_t;

#define OPAQUE_START(OPERAND, i) (START(OPERAND, i) + (i) * zero)

SLM_INLINE operand_t advance_operand(operand_t operand, ulong elems)
{
    operand.memory += elems;
    operand.copy =
        slm_slice(operand.copy, (uint)elems * ELEM_BYTES, slm_bytes(operand.copy) - (uint)elems * ELEM_BYTES);
    return operand;
}

SLM_INLINE unit_t load_element(operand_t operand, bool in_slm, ulong index)
{
    return in_slm ? slm_scalar_load(unit_t, operand.copy, index * ELEM_BYTES) : operand.memory[index];
}

SLM_INLINE void store_element(operand_t operand, bool in_slm, ulong index, unit_t value)
{
    if (in_slm)
        slm_scalar_store(unit_t, operand.copy, index * ELEM_BYTES, value);
    else
        operand.memory[index] = value;
}

SLM_INLINE void write_element(operand_t dst, ulong index, unit_t value)
{
#if ATOMIC_WRITES && DST_SLM_BYTES
    slm_scalar_atomic(unit_t, SLM_XCHG, dst.copy, index * ELEM_BYTES, value);
#elif ATOMIC_WRITES
    simd_scalar_atomic(unit_t, SLM_XCHG, dst.memory + index, 0, value);
#else
    store_element(dst, DST_SLM_BYTES, index, value);
#endif
}
