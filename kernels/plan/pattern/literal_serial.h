// A short literal pattern on a CPU. A core issues only two or three accesses per cycle, of any width, so adjacent
// elements are combined into one vector access, a run. Runs lie along a repetition if an operand's offsets are
// consecutive, and across repetitions if its delta is small. A register transpose converts between the two layouts:
//
//   source, with offsets 0 8 20 30 and a delta of 1        contiguous destination
//   a0 a1 a2 a3 .. b0 b1 b2 b3 .. c0 c1 c2 c3 .. d0 ..  ->  a0 b0 c0 d0  a1 b1 c1 d1  a2 b2 c2 d2  a3 b3 c3 d3
//
// No access is shared between moves: each move has a separate lane in one load and in one store.
//
// The host defines PREFETCH_MASK, whose bit j prefetches source offset j by PREFETCH_DISTANCE repetitions, and
// SRC_REPEATS and DST_REPEATS, which are 1 if that operand's pattern has a duplicate offset.

enum { LANES = 4, VECTORIZED_LENGTH = LENGTH / LANES * LANES, UNROLL = LENGTH <= 256 ? CEIL_DIV(LENGTH, LANES) : 2 };

#define HAS_RUNS_ACROSS(OPERAND, min_delta, max_delta) \
    ((OPERAND##_DELTA >= (min_delta)) & (OPERAND##_DELTA <= (max_delta)) & !OPERAND##_WRAP & !OPERAND##_IS_CONSECUTIVE)
enum {
    SRC_ACROSS = HAS_RUNS_ACROSS(SRC, 1, 1),
    SRC_GAPPED = HAS_RUNS_ACROSS(SRC, 2, 3),
    DST_ACROSS = HAS_RUNS_ACROSS(DST, 1, 1) & !ATOMIC_WRITES
};

typedef unit_t run_t __attribute__((ext_vector_type(LANES)));
// Runs may overlap. Without volatile, the compiler scalarizes them and merges the duplicate accesses.
typedef volatile run_t __attribute__((aligned(UNIT_BYTES))) stored_run_t;

#define REPETITION(OPERAND, operand, i) advance_operand(operand, OPAQUE_START(OPERAND, i))
#define RUN_ACROSS(OPERAND, operand, i, j) \
    (*(global stored_run_t *)(REPETITION(OPERAND, operand, i).memory + OFFSET(OPERAND, j)))
// Duplicate offsets must be opaque to the compiler, which would otherwise merge their accesses.
#define OPAQUE_OFFSET(OPERAND, j) OFFSET(OPERAND, (j) + (OPERAND##_REPEATS ? zero : 0))

SLM_INLINE unit_t load_pattern_element(operand_t from, uint j, ulong zero)
{
    // An opaque offset costs an additional load, which volatile avoids.
    if (SRC_REPEATS & !SRC_SLM_BYTES)
        return *(volatile global unit_t *)(from.memory + OFFSET(SRC, j));
    return load_element(from, SRC_SLM_BYTES, OPAQUE_OFFSET(SRC, j));
}

SLM_INLINE run_t load_run_along(operand_t from, uint j, ulong zero)
{
    if (SRC_IS_CONSECUTIVE & !SRC_SLM_BYTES)
        return *(global stored_run_t *)(from.memory + j);
    unit_t lanes[LANES];
    SIMD_FOR(k, lanes)
        lanes[k] = load_pattern_element(from, j + k, zero);
    // LLVM stores a newly built vector as two halves, unless another operation comes between the build and the store.
    return (run_t)(lanes[0], lanes[1], lanes[2], lanes[3]) | (unit_t)(SRC_IS_CONSECUTIVE ? 0 : zero);
}

#define STORES_RUNS_ALONG (DST_IS_CONSECUTIVE & !ATOMIC_WRITES)

SLM_INLINE void store_run_along(operand_t to, uint j, run_t run, ulong zero)
{
    const unit_t lanes[LANES] = {run.s0, run.s1, run.s2, run.s3};
    if (!STORES_RUNS_ALONG) {
        SIMD_FOR(k, lanes)
            write_element(to, OPAQUE_OFFSET(DST, j + k), lanes[k]);
    } else if (DST_SLM_BYTES) {
        slm_block_store(to.copy, j * ELEM_BYTES, lanes);
    } else {
        *(global stored_run_t *)(to.memory + j) = run;
    }
}

// Moves elements j to j + count - 1, for a constant `count` of at most LANES. All loads precede the stores, so the
// compiler can still merge adjacent loads and adjacent stores.
SLM_INLINE void move_scalar_range(operand_t to, operand_t from, uint j, int count, ulong zero)
{
    unit_t lanes[LANES];
    SIMD_FOR(k, lanes)
        if (k < count)
            lanes[k] = load_pattern_element(from, j + k, zero);
    SIMD_FOR(k, lanes)
        if (k < count)
            write_element(to, OPAQUE_OFFSET(DST, j + k), lanes[k]);
}

SLM_INLINE void move_repetition(operand_t dst, operand_t src, ulong i, ulong zero)
{
    const operand_t to = REPETITION(DST, dst, i), from = REPETITION(SRC, src, i);
#pragma unroll UNROLL
    for (uint j = 0; j < VECTORIZED_LENGTH; j += LANES) {
        if (STORES_RUNS_ALONG)
            store_run_along(to, j, load_run_along(from, j, zero), zero);
        else
            move_scalar_range(to, from, j, LANES, zero);
    }
    move_scalar_range(to, from, VECTORIZED_LENGTH, LENGTH - VECTORIZED_LENGTH, zero);
}

#if SLM_HAS_CONSTANT_SHUFFLE
#define SHUFFLE_RUNS __builtin_shufflevector
#else
#define GET_LANE(a, b, k) ((k) < LANES ? a : b)[(k) % LANES]
#define SHUFFLE_RUNS(a, b, k0, k1, k2, k3) \
    (run_t)(GET_LANE(a, b, k0), GET_LANE(a, b, k1), GET_LANE(a, b, k2), GET_LANE(a, b, k3))
#endif

SLM_INLINE void transpose_block(run_t *block)
{
    run_t pairs[LANES];
    SLM_UNROLLED_FOR(k, 2) {
        pairs[2 * k] = SHUFFLE_RUNS(block[2 * k], block[2 * k + 1], 0, 4, 2, 6);
        pairs[2 * k + 1] = SHUFFLE_RUNS(block[2 * k], block[2 * k + 1], 1, 5, 3, 7);
    }
    SLM_UNROLLED_FOR(k, 2) {
        block[k] = SHUFFLE_RUNS(pairs[k], pairs[k + 2], 0, 1, 4, 5);
        block[k + 2] = SHUFFLE_RUNS(pairs[k], pairs[k + 2], 2, 3, 6, 7);
    }
}

// Loads `block` with one run per repetition. With a delta of 2 or 3, one load covers two repetitions:
//   0 . 1 . 2 . 3   ->   0 . 1 .   and   . 2 . 3
SLM_INLINE void load_strided_block(run_t *block, operand_t src, ulong i, uint j, ulong zero)
{
    enum { GAP = (SRC_DELTA - 1) % (LANES - 1) };
    run_t early[LANES], late[LANES];
    SLM_UNROLLED_FOR(k, LANES) {
        early[k] = RUN_ACROSS(SRC, src, i, j + k);
        late[k] = RUN_ACROSS(SRC, advance_operand(src, 3 * GAP), i, j + k);
    }
    transpose_block(early);
    transpose_block(late);
    block[0] = early[0];
    block[1] = early[1 + GAP];
    block[2] = late[2 - GAP];
    block[3] = late[3];
}

// Moves repetitions i to i + LANES - 1.
SLM_INLINE void move_blocks(operand_t dst, operand_t src, ulong i, ulong zero)
{
#pragma unroll UNROLL
    for (uint j = 0; j < VECTORIZED_LENGTH; j += LANES) {
        run_t block[LANES];
        if (SRC_GAPPED) {
            load_strided_block(block, src, i, j, zero);
        } else {
            SLM_UNROLLED_FOR(k, LANES)
                block[k] =
                    SRC_ACROSS ? RUN_ACROSS(SRC, src, i, j + k) : load_run_along(REPETITION(SRC, src, i + k), j, zero);
        }
        if (SRC_ACROSS != DST_ACROSS)
            transpose_block(block);
        SLM_UNROLLED_FOR(k, LANES) {
            if (DST_ACROSS)
                RUN_ACROSS(DST, dst, i, j + k) = block[k];
            else
                store_run_along(REPETITION(DST, dst, i + k), j, block[k], zero);
        }
    }
    SLM_UNROLLED_FOR(k, LANES)
        move_scalar_range(REPETITION(DST, dst, i + k), REPETITION(SRC, src, i + k), VECTORIZED_LENGTH,
                          LENGTH - VECTORIZED_LENGTH, zero);
}

SLM_INLINE void prefetch_repetition(operand_t src, ulong i, ulong zero)
{
    SLM_UNROLLED_FOR(j, MIN(LENGTH, 64))
        if ((ulong)PREFETCH_MASK >> j & 1)
            simd_prefetch(REPETITION(SRC, src, i).memory, OFFSET(SRC, j) * ELEM_BYTES);
}

SLM_INLINE void move_task(operand_t dst, operand_t src, global const offset_t *table, task_t task, ulong zero)
{
    // Runs across the source have no benefit if the destination is stored lane by lane. rusticl 22.3, which does not
    // optimize, computes incorrect SLM addresses for a block.
    enum {
        USES_BLOCKS = (SLM_IGNORES_UNROLL_HINT == 0) & (DST_ACROSS | ((SRC_ACROSS | SRC_GAPPED) & STORES_RUNS_ALONG)),
        STEP = USES_BLOCKS ? LANES : 1
    };
    ulong i = task.first;
    // Prefetching stops at the task's end, since further prefetches would cause useless page table walks.
    SLM_ROLLED
    for (; (USES_BLOCKS | (PREFETCH_DISTANCE > 0)) && i + STEP + PREFETCH_DISTANCE <= task.end; i += STEP) {
        SLM_UNROLLED_FOR(k, STEP)
            prefetch_repetition(src, i + k + PREFETCH_DISTANCE, zero);
        if (USES_BLOCKS)
            move_blocks(dst, src, i, zero);
        else
            move_repetition(dst, src, i, zero);
    }
    SLM_ROLLED
    for (; i < task.end; i++)
        move_repetition(dst, src, i, zero);
}
