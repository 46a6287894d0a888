// The tiles method, for GPUs: one work-group moves one N-d tile of a copy or a conversion through SLM.
//
//   source        | . a b c | . . . . | . . d e | f . . . |      a tile of 2 x 3, if a vector had 4 units
//   SLM           | . a b c | . . d e | f . . . |                1. aligned vectors are loaded unchanged
//   destination   | a d b e | c f . . |                          2. each work-item gathers an aligned vector
//
// A row is a contiguous range of the tile in the destination, and a column is an index within a row. A unit's SLM
// offset is the sum of the tile's shift, a row term and a column term, so two small tables describe any shape. A unit's
// tag, which is its conversion channel or its masked lane, is also a sum of a tile, a row and a column term.
//
// - Where rows are not aligned, a tile loads a halo of up to a sector for each row, and stores only full sectors.
// - A work-item repeats its store at a constant stride that keeps the alignment, and so reuses its column terms.
// - The last tile of an axis is shifted back to fit. Overlapping tiles store identical bytes.
//
// The host defines GROUP_SIZE, LOAD_COUNT (vectors of SLM for each work-item), VECTOR_UNITS (of a store), DIRECT_LOADS,
// MASKED, HAS_CHANNELS, and the macros of convert.h.
#include <slm/device.h>

#include "../common.h"
#include "tiles_table.h"

#if DST_KIND
#define LANES 1
#include "../convert.h"
#else
typedef unit_t src_t, dst_t;
typedef float factor_t;
#define MAY_EXCEED_DOUBLE 0
#endif

enum {
    SLM_BYTES = LOAD_COUNT * GROUP_SIZE * VECTOR_BYTES,
    ORIGIN_OFFSET = SLM_BYTES - TILE_ORIGIN_BYTES,
    HAS_TAGS = MASKED || HAS_CHANNELS,
    STORE_BYTES = VECTOR_UNITS * sizeof(dst_t),
};

// Variants of simd_load_aligned() and simd_store_aligned() for a `pointer` that is aligned only to a short v's size.
#define LOAD_VECTOR(v, pointer) SLM__GLOBAL_BLOCK(SLM__ALIGNED, SLM__LOAD, v, pointer, MIN(sizeof v, VECTOR_BYTES))
#define STORE_VECTOR(pointer, v) SLM__GLOBAL_BLOCK(SLM__ALIGNED, SLM__STORE, v, pointer, sizeof v)

typedef struct {
    long src_offset, dst_offset; // the offsets of the tile's lowest source and destination bytes
    uint tag;
    bool is_first, is_last; // whether the tile is the first or the last along the halo axis
    uint shift;             // the tile's lowest source address modulo 16
} tile_t;

// The per-unit values that a tag selects.
typedef struct {
    factor_t scale, bias;
    bool is_skipped;
} unit_operands_t;

// One work-item computes the tile's origin, which needs divisions, and the other work-items load it from SLM.
SLM_INLINE void store_tile_origin(slm_t slm, const tiles_job *job, global const tile_grid_axis *axes)
{
    // The fields of a tile_t, with is_first and is_last as bits 0 and 1 of origin[3].
    ulong origin[4] = {job->loops.src_origin, job->loops.dst_origin, 0, 3};
    uint remaining = get_group_id(0);
    SLM_ROLLED
    for (uint axis = 0; axis < job->loops.rank; axis++) {
        const uint tile_count = axes[axis].tile_count, quotient = tile_count ? remaining / tile_count : 0;
        const ulong last_origin = tile_count ? axes[axis].last_origin : job->count_last_origin;
        const ulong index = MIN((ulong)(remaining - quotient * tile_count) * axes[axis].step, last_origin);
        origin[0] += index * axes[axis].src_stride;
        origin[1] += index * axes[axis].dst_stride;
        if (axis == job->tag_axis)
            origin[2] = index;
        if (axis == job->halo_axis)
            origin[3] = (index == 0) | (index == last_origin) << 1;
        remaining = quotient;
    }
    slm_block_store_aligned(slm, ORIGIN_OFFSET, origin);
}

SLM_INLINE tile_t load_tile_origin(slm_t slm, global const uchar *src)
{
    ulong origin[4];
    slm_block_load_aligned(origin, slm, ORIGIN_OFFSET);
    return (tile_t){origin[0],     origin[1],     origin[2],
                    origin[3] & 1, origin[3] & 2, ((uint)(uintptr_t)src + (uint)origin[0]) % VECTOR_BYTES};
}

// All of a work-item's loads are in flight together.
SLM_INLINE void load_tile(slm_t slm, uint item, global const uchar *src, const tile_t *tile,
                          global const tile_slot *slots)
{
    global const uint *const base = (global const uint *)(src + tile->src_offset - tile->shift);
    int src_vectors[LOAD_COUNT];
    bool is_needed[LOAD_COUNT];
    SLM_UNROLLED_FOR(i, LOAD_COUNT) {
        const tile_slot slot = slots[i * GROUP_SIZE + item];
        src_vectors[i] = slot.src_vector;
        is_needed[i] = slot.shift_mask >> tile->shift & 1;
    }
#if DIRECT_LOADS
    SLM_UNROLLED_FOR(i, LOAD_COUNT)
        if (is_needed[i])
            slm_load_direct(slm, i * GROUP_SIZE * VECTOR_BYTES, base + (long)src_vectors[i] * VECTOR_WORDS,
                            VECTOR_BYTES);
#else
    uint vectors[LOAD_COUNT][VECTOR_WORDS];
    SLM_UNROLLED_FOR(i, LOAD_COUNT)
        if (is_needed[i])
            simd_load_aligned(vectors[i], base + (long)src_vectors[i] * VECTOR_WORDS);
    SLM_UNROLLED_FOR(i, LOAD_COUNT)
        if (is_needed[i])
            slm_block_store_aligned(slm, (i * GROUP_SIZE + item) * VECTOR_BYTES, vectors[i]);
#endif
}

// Loads a tile that has a partially out-of-bounds source vector. Out-of-bounds bytes are not read.
SLM_INLINE void load_edge_tile(slm_t slm, uint item, global const uchar *src, ulong src_bytes, const tile_t *tile,
                               global const tile_slot *slots)
{
    SLM_ROLLED
    for (uint index = item; index < LOAD_COUNT * GROUP_SIZE; index += GROUP_SIZE) {
        const tile_slot slot = slots[index];
        const ulong offset = tile->src_offset - tile->shift + (long)slot.src_vector * VECTOR_BYTES;
        const bool is_needed = slot.shift_mask >> tile->shift & 1;
        if (is_needed & (offset < src_bytes) & (offset + VECTOR_BYTES <= src_bytes)) {
            uint vector[VECTOR_WORDS];
            simd_load_aligned(vector, (global const uint *)(src + offset));
            slm_block_store_aligned(slm, index * VECTOR_BYTES, vector);
        } else if (is_needed & ((offset < src_bytes) | (offset + VECTOR_BYTES - 1 < offset))) {
            uint vector[VECTOR_WORDS] = {0};
            SLM_UNROLLED_FOR(byte, VECTOR_BYTES)
                if (offset + byte < src_bytes)
                    vector[byte / WORD_BYTES] |= (uint)src[(long)(offset + byte)] << byte % WORD_BYTES * 8;
            slm_block_store_aligned(slm, index * VECTOR_BYTES, vector);
        }
    }
}

// Returns the result through a pointer, since rusticl 22.3 miscompiles assigning a returned struct to an array element.
SLM_INLINE void load_operands(unit_operands_t *operands, const tiles_job *job, global const uchar *table, uint tag)
{
    global const factor_t *const factors = (global const factor_t *)(table + job->factors_offset);
    const uint channel = HAS_CHANNELS ? tag : 0;
    operands->scale = FACTOR_BYTES ? factors[channel] : 0;
    operands->bias = FACTOR_BYTES ? factors[job->channel_count + channel] : 0;
    operands->is_skipped = MASKED && slm_lane_enabled(job->skip_lanes, tag);
}

SLM_INLINE dst_t transform_unit(const tiles_job *job, src_t value, const unit_operands_t *operands)
{
#if DST_KIND
    return convert_lanes(value, operands->scale, operands->bias);
#else
    return MASKED && operands->is_skipped ? (dst_t)job->loops.fill : value;
#endif
}

// Returns value / divisor from the divisor's `reciprocal`. The result is exact if value * divisor < 2^31.
SLM_INLINE uint divide_by_reciprocal(uint value, uint reciprocal)
{
    return (ulong)value * reciprocal >> 31;
}

// Stores the aligned vectors that belong to `tile`. `dst` is the address of the tile's lowest destination byte.
SLM_INLINE void store_vectors(slm_t slm, uint item, global uchar *dst, const tile_t *tile, const tiles_job *job,
                              global const uchar *table)
{
    global const tile_row *const rows = (global const tile_row *)(table + job->rows_offset);
    SLM_ROLLED
    for (uint store = item; store < job->store_count; store += GROUP_SIZE) {
        const uint segment = divide_by_reciprocal(store, job->segment_reciprocal);
        const uint row_segment = divide_by_reciprocal(segment, job->first_row_reciprocal);
        const tile_row row = rows[segment - row_segment * job->first_row_count];
        const uint address = (uint)(uintptr_t)dst + (uint)row.dst_offset;
        const uint owned_start = -address & (tile->is_first ? STORE_BYTES - 1 : SECTOR_BYTES - 1);
        const uint owned_end =
            tile->is_last ? job->row_bytes : job->step_bytes + -(address + job->step_bytes) % SECTOR_BYTES;
        const uint vector_index = store + (row_segment - segment) * job->segment_lanes;
        const uint start = owned_start + vector_index * STORE_BYTES;
        if ((vector_index >= job->row_vectors) | (start + STORE_BYTES > owned_end))
            continue;

        const uint entry = TILE_COLUMN_INDEX(start / (uint)sizeof(dst_t), VECTOR_UNITS, job->column_pitch);
        ushort columns[VECTOR_UNITS], tags[VECTOR_UNITS];
        LOAD_VECTOR(columns, (global const ushort *)(table + job->columns_offset) + entry);
        if (HAS_TAGS)
            LOAD_VECTOR(tags, (global const ushort *)(table + job->tags_offset) + entry);
        unit_operands_t operands[VECTOR_UNITS];
        uint offsets[VECTOR_UNITS];
        SLM_UNROLLED_FOR(i, VECTOR_UNITS) {
            load_operands(&operands[i], job, table, tile->tag + row.tag + (HAS_TAGS ? tags[i] : 0));
            offsets[i] = tile->shift + row.slm_offset + columns[i];
        }
        global uchar *target = dst + row.dst_offset + start;
        uint position = job->repeat_extent ? row.repeat_index : start + STORE_BYTES - 1, repeat_offset = 0;
        SLM_ROLLED
        while (position < (job->repeat_extent ? job->repeat_extent : owned_end)) {
            dst_t vector[VECTOR_UNITS];
            SLM_UNROLLED_FOR(i, VECTOR_UNITS)
                vector[i] = transform_unit(job, slm_scalar_load(src_t, slm, offsets[i] + repeat_offset), &operands[i]);
            STORE_VECTOR((global dst_t *)target, vector);
            target += job->repeat_dst_bytes;
            repeat_offset += job->repeat_slm_bytes;
            position += job->repeat_step;
        }
    }
}

// Stores one unit per work-item: the full tile if `stores_all`, or else the units before and after each row's vectors.
SLM_INLINE void store_units(slm_t slm, uint item, global uchar *dst, const tile_t *tile, const tiles_job *job,
                            global const uchar *table, bool stores_all, bool is_aligned)
{
    global const tile_row *const rows = (global const tile_row *)(table + job->rows_offset);
    const uint row_units = stores_all ? job->row_bytes / sizeof(dst_t) : 2 * VECTOR_UNITS;
    SLM_ROLLED
    for (uint index = item; index < job->row_count * row_units; index += GROUP_SIZE) {
        const uint row_index = stores_all ? index / row_units : index / (2 * VECTOR_UNITS);
        const tile_row row = rows[row_index];
        const uint address = (uint)(uintptr_t)dst + (uint)row.dst_offset;
        uint start = (index - row_index * row_units) * sizeof(dst_t);
        bool is_owned = !job->valid_dst_bytes || (ulong)row.dst_offset + start < job->valid_dst_bytes;
        if (!stores_all & (start < STORE_BYTES)) {
            is_owned = tile->is_first & (start < -address % STORE_BYTES);
        } else if (!stores_all) {
            start += job->row_bytes - 2 * STORE_BYTES;
            is_owned = tile->is_last & (job->row_bytes - start <= (address + job->row_bytes) % STORE_BYTES);
        }
        if (!is_owned)
            continue;

        const uint entry = TILE_COLUMN_INDEX(0, VECTOR_UNITS, job->column_pitch) + start / sizeof(dst_t);
        const uint offset =
            tile->shift + row.slm_offset + ((global const ushort *)(table + job->columns_offset))[entry];
        const uint tag = HAS_TAGS ? ((global const ushort *)(table + job->tags_offset))[entry] : 0;
        unit_operands_t operands;
        load_operands(&operands, job, table, tile->tag + row.tag + tag);
        global uchar *const target = dst + row.dst_offset + start;
        src_t value;
        if (is_aligned)
            value = slm_scalar_load(src_t, slm, offset);
        else
            SLM_UNROLLED_FOR(byte, sizeof value)
                ((uchar *)&value)[byte] = slm_scalar_load(uchar, slm, offset + byte);
        const dst_t result = transform_unit(job, value, &operands);
        if (is_aligned)
            *(global dst_t *)target = result;
        else
            SLM_UNROLLED_FOR(byte, sizeof result)
                target[byte] = ((const uchar *)&result)[byte];
    }
}

MOVE_KERNEL
tiles(global uchar *restrict dst, global const uchar *restrict src, tiles_job job, global const uchar *restrict table)
{
    slm_init(slm, SLM_BYTES);
    dst += job.loops.dst_offset_bytes;
    src += job.loops.src_offset_bytes;
    const uint item = get_local_id(0);
    if (item == 0)
        store_tile_origin(slm, &job, (global const tile_grid_axis *)table);
    slm_barrier(slm);

    const tile_t tile = load_tile_origin(slm, src);
    global const tile_slot *const slots = (global const tile_slot *)(table + TILE_SLOTS_OFFSET);
    const ulong src_end =
        tile.src_offset - tile.shift + ((tile.shift + job.src_span_bytes + VECTOR_BYTES - 1) & -(ulong)VECTOR_BYTES);
    if (((ulong)tile.src_offset >= tile.shift) & (src_end <= job.loops.src_bytes))
        load_tile(slm, item, src, &tile, slots);
    else
        load_edge_tile(slm, item, src, job.loops.src_bytes, &tile, slots);
    slm_copy_wait(slm);

    dst += tile.dst_offset;
    const bool is_aligned = ((uint)(uintptr_t)src | job.src_stride_bits) % sizeof(src_t) == 0 &&
                            ((uint)(uintptr_t)dst | job.dst_stride_bits) % sizeof(dst_t) == 0;
    // Software floating point for a full vector would need about 80 registers.
    const bool stores_all = MAY_EXCEED_DOUBLE | !is_aligned | (job.valid_dst_bytes > 0);
    if (!stores_all)
        store_vectors(slm, item, dst, &tile, &job, table);
    const bool has_partial_vectors =
        (tile.is_first | tile.is_last) & (((uint)(uintptr_t)dst | job.row_bits) % STORE_BYTES != 0);
    if (stores_all | has_partial_vectors)
        store_units(slm, item, dst, &tile, &job, table, stores_all, is_aligned);
}
