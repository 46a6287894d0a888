// Shared macros of the kernels that test single operations. The host selects a kernel of a file with OP_<name>, and
// defines NAME, TYPE, OUT_TYPE, IS_INTEGER, LANES, A, B and ITEMS. `variant` is an index into the host's list of
// variants. Input and output use scalar OpenCL C, so that only the operation itself is under test.
#include "buffer_offsets.h"
#include "types.h"

#ifndef OP_KERNEL
#define OP_PARAMETERS \
    global STORED(OUT_TYPE) * out, global const STORED(TYPE) * in, global const ulong *aux, uint variant
#define OP_KERNEL kernel void NAME(OP_PARAMETERS)

#define OP_BEGIN                                                                                                     \
    typedef STORED(TYPE) T;                                                                                          \
    const uint item = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)); \
    uint next_variant __attribute__((unused)) = 0;                                                                   \
    out += get_group_id(0) * OP_ELEMS;                                                                               \
    in += get_group_id(0) * OP_ELEMS;                                                                                \
    aux += get_group_id(0) * OP_ELEMS

// A variant of OP_BEGIN for a kernel that supports OP_QUERY_SUBGROUP_SIZE.
#define GROUP_BEGIN                                     \
    OP_BEGIN;                                           \
    if (variant == OP_QUERY_SUBGROUP_SIZE && item == 0) \
    *(global uint *)out = SLM_USE_SUBGROUPS && !SLM__SUBGROUP_VARIANT ? 0 : slm_subgroup_size()

// Read or write this work-item's vector or tile v, in an array that holds one v per work-item.
#define READ_LANES(v, from) \
    SIMD_FOR(j, v)          \
    (v)[j] = (from)[item * simd_lanes(v) + j]
#define WRITE_LANES(to, v) \
    SIMD_FOR(j, v)         \
    (to)[item * simd_lanes(v) + j] = (v)[j]
#define FOR_TILE(r, c, tile) \
    SIMD_FOR(r, tile)        \
        SIMD_FOR(c, (tile)[0])
#define TILE_INDEX(tile, r, c) ((item * simd_lanes(tile) + r) * simd_lanes((tile)[0]) + c)
#define READ_TILE(tile, from) FOR_TILE(r, c, tile)(tile)[r][c] = (from)[TILE_INDEX(tile, r, c)]
#define WRITE_TILE(to, tile) FOR_TILE(r, c, tile)(to)[TILE_INDEX(tile, r, c)] = (tile)[r][c]

// Declares `slm`, and initializes it with the first OP_CELLS elements of `in`.
#define BEGIN_CELLS                                      \
    slm_init(slm, OP_CELLS * sizeof(T));                 \
    for (uint i = item; i < OP_CELLS; i += ITEMS) {      \
        ((local T *)slm_pointer(slm))[i] = in[i];        \
        slm_mark_written(slm, i * sizeof(T), sizeof(T)); \
    }                                                    \
    barrier(CLK_LOCAL_MEM_FENCE)

#define END_CELLS(condition)                                     \
    barrier(CLK_LOCAL_MEM_FENCE);                                \
    for (uint i = item; (condition) && i < OP_CELLS; i += ITEMS) \
    out[i] = ((local T *)slm_pointer(slm))[i]

// The composition of x -> m * x + c, with m and c in the halves of a uint: associative, but not commutative.
#define COMPOSE_AFFINE(f, g) (((f) >> 16) * ((g) >> 16) << 16 | (((f) & 0xFFFF) * ((g) >> 16) + (g) & 0xFFFF))

// Executes `statement` if `variant` is this macro's position among the kernel's VARIANT statements.
#define VARIANT(statement)           \
    if (variant == next_variant++) { \
        statement;                   \
    }
#endif
