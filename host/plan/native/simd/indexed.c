// Traverses one block of a native gather or scatter, in a software pipeline over its tiles:
//
//   tile         n        n + 1              n + 2
//   each step    moves    decodes, and       prefetches its indices
//                         prefetches its
//                         table and list
//
// A tile moves in short batches, each after its share of the prefetches, so that memory accesses overlap the loops.
#include "base/sizes.h"
#include "plan/native/simd/indexed_tile.h"

// A slice of this many elements is a tile of its own, which needs no decoding.
enum { MIN_SLICE_ELEMS = 32 };

// Repeats the first `count` offsets until there are `total`, with `stride` added for each repetition.
static void repeat_offsets(ptrdiff_t *offsets, size_t count, size_t total, ptrdiff_t stride)
{
    for (; count < total; count *= 2, stride = (ptrdiff_t)(2 * (size_t)stride)) {
        ptrdiff_t *const restrict copy = offsets + count;
        for (size_t i = 0; i < size_min(count, total - count); i++)
            copy[i] = offsets[i] + stride;
    }
}

static void init_tile_layout(const slm_indexed_block *block, tile_layout *layout)
{
    const size_t item_bytes[] = {0, block->extents[0], block->params->index_bytes};
    const size_t max_elems = size_min(TILE_ELEMS, size_ceil_div(TILE_BYTES + 1, block->extents[0] + 1));
    layout->axis = 0;
    layout->step_count = layout->step_elems = layout->elem_count = layout->index_run_elems = 1;
    layout->has_one_index = true;
    layout->has_reversed_indices = false;
    for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++) {
        layout->offsets[array][0] = 0;
        layout->is_packed[array] = true;
    }
    for (size_t i = 1; i < block->problem->rank; i++) {
        const ptrdiff_t *const strides = block->problem->axes[i].strides;
        const size_t count = layout->elem_count;
        const bool ends_slice = layout->has_one_index && strides[SLM_INDICES] != 0;
        layout->axis = i;
        layout->step_elems = count;
        layout->step_count =
            ends_slice && count >= MIN_SLICE_ELEMS ? 1 : size_min(block->extents[i], max_elems / count);
        layout->elem_count *= layout->step_count;
        for (slm_indexed_array array = 0; array < SLM_POSITION + !!block->mask && layout->step_count > 1; array++) {
            repeat_offsets(layout->offsets[array], count, layout->elem_count, strides[array]);
            layout->is_packed[array] &=
                array != SLM_POSITION && strides[array] == (ptrdiff_t)(count * item_bytes[array]);
        }
        if (layout->step_count > 1)
            layout->has_reversed_indices = (count == 1 || layout->has_reversed_indices) &&
                                           -strides[SLM_INDICES] == (ptrdiff_t)(count * item_bytes[SLM_INDICES]);
        layout->has_one_index &= !ends_slice || layout->step_count == 1;
        layout->index_run_elems = layout->is_packed[SLM_INDICES] ? layout->elem_count : layout->index_run_elems;
        if (layout->step_count < block->extents[i])
            break;
    }
}

typedef struct {
    tile_location location;
    size_t coordinates[SLM_MAX_AXES];
} tile_iterator;

static void advance_iterator(const slm_indexed_block *block, const tile_layout *layout, tile_iterator *iterator)
{
    tile_location *const location = &iterator->location;
    for (size_t axis = size_max(layout->axis, 1); axis < block->problem->rank && location->elem_count > 0; axis++) {
        const size_t step = axis == layout->axis ? layout->step_count : 1;
        const bool wraps = iterator->coordinates[axis] + step >= block->extents[axis];
        const ptrdiff_t distance = wraps ? -(ptrdiff_t)iterator->coordinates[axis] : (ptrdiff_t)step;
        iterator->coordinates[axis] += (size_t)distance;
        for (slm_indexed_array array = 0; array < SLM_ARRAY_COUNT; array++)
            location->origins[array] += distance * block->problem->axes[axis].strides[array];
        if (wraps)
            continue;
        const size_t remaining_steps = block->extents[layout->axis] - iterator->coordinates[layout->axis];
        location->elem_count = layout->step_elems * size_min(layout->step_count, remaining_steps);
        return;
    }
    location->elem_count = 0;
}

// The offsets of the cache lines that a tile covers in one array.
typedef struct {
    size_t count;
    ptrdiff_t offsets[TILE_ELEMS];
} line_list;

static void list_lines(const tile_layout *layout, slm_indexed_array array, size_t item_bytes, line_list *lines)
{
    const ptrdiff_t *const offsets = layout->offsets[array];
    lines->count = 0;
    // Each run of nearby items gets one address for each line, and one for its last byte.
    for (size_t i = 0; i < layout->elem_count;) {
        ptrdiff_t low = offsets[i], high = low;
        for (i++;
             i < layout->elem_count && get_magnitude(offsets[i] - offsets[i - 1]) <= size_max(item_bytes, LINE_BYTES);
             i++) {
            low = offsets[i] < low ? offsets[i] : low;
            high = offsets[i] > high ? offsets[i] : high;
        }
        const ptrdiff_t last_byte = high + (ptrdiff_t)item_bytes - 1;
        for (; low <= last_byte && lines->count < TILE_ELEMS; low += LINE_BYTES)
            lines->offsets[lines->count++] = low;
        if (last_byte - (low - LINE_BYTES) >= VECTOR_BYTES && lines->count < TILE_ELEMS)
            lines->offsets[lines->count++] = last_byte;
    }
}

// Addresses that are prefetched in equal shares.
typedef struct {
    const unsigned char *base;
    const ptrdiff_t *next, *end;
    size_t share;
} prefetch_queue;

ALWAYS_INLINE prefetch_queue make_queue(const unsigned char *base, const ptrdiff_t *offsets, size_t count,
                                        size_t batch_count)
{
    return (prefetch_queue){base, offsets, offsets + count,
                            count ? (uint32_t)(count + batch_count - 1) / (uint32_t)batch_count : 0};
}

// Prefetches `bytes` bytes at each address of one share.
ALWAYS_INLINE void prefetch_share(prefetch_queue *queue, size_t bytes)
{
    if (queue->share == 0)
        return;
    const ptrdiff_t *const end = queue->next + size_min(queue->share, (size_t)(queue->end - queue->next));
    if (bytes <= VECTOR_BYTES) {
#pragma GCC unroll 4
        for (const ptrdiff_t *offset = queue->next; offset < end; offset++)
            __builtin_prefetch(queue->base + *offset);
    } else {
        for (const ptrdiff_t *offset = queue->next; offset < end; offset++)
            prefetch_bytes(queue->base + *offset, bytes);
    }
    queue->next = end;
}

static void swap_scalar_bytes(unsigned char *scalars, size_t bytes, size_t scalar_bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        const size_t mirrored = i ^ (scalar_bytes - 1);
        const unsigned char byte = scalars[i];
        if (i < mirrored) {
            scalars[i] = scalars[mirrored];
            scalars[mirrored] = byte;
        }
    }
}

typedef struct {
    const slm_indexed_block *block;
    slm_batch_mover *move_batch;
    size_t batch_elems;
    const unsigned char *table_cursor; // the next byte of the table stream to prefetch
    tile_layout layout;
    line_list list_lines, index_lines;
    line_list slice_lines; // the table's lines, if a tile has one index and short elements
    decoded_tile tiles[2];
} traversal;

// `batch` has one element if the table's bytes are swapped.
ALWAYS_INLINE void move_batch(const traversal *state, const slm_indexed_batch *batch)
{
    if (!state->block->problem->swaps_table_bytes) {
        state->move_batch(batch);
        return;
    }
    const size_t scalar_bytes = slm_type_bytes(state->block->params->type);
    swap_scalar_bytes(batch->table + *batch->table_offsets, batch->elem_bytes, scalar_bytes);
    state->move_batch(batch);
    swap_scalar_bytes(batch->table + *batch->table_offsets, batch->elem_bytes, scalar_bytes);
}

static void move_tile(traversal *state, slm_indexed_batch batch, const decoded_tile *next,
                      const tile_location *after_next)
{
    const slm_indexed_block *const block = state->block;
    const size_t count = batch.count,
                 batch_count = size_max((uint32_t)(count + state->batch_elems - 1) / (uint32_t)state->batch_elems, 1);
    const bool has_new_indices =
        after_next->elem_count > 0 && after_next->origins[SLM_INDICES] != next->location.origins[SLM_INDICES];
    const bool is_whole_slice =
        state->slice_lines.count > 0 && next->batch.table_offsets == state->layout.offsets[SLM_TABLE];
    prefetch_queue table = is_whole_slice ? make_queue(next->batch.table, state->slice_lines.offsets,
                                                       state->slice_lines.count, batch_count)
                                          : make_queue(next->batch.table, next->batch.table_offsets,
                                                       block->prefetches_table ? next->batch.count : 0, batch_count);
    // The hardware cannot predict which long elements are selected.
    const bool skips_list = batch.elem_bytes >= LINE_BYTES && next->batch.list_offsets == next->list_offsets;
    prefetch_queue list = skips_list ? make_queue(next->batch.list, next->list_offsets, next->batch.count, batch_count)
                                     : make_queue(next->batch.list, state->list_lines.offsets,
                                                  next->batch.count ? state->list_lines.count : 0, batch_count);
    prefetch_queue indices = make_queue(block->indices + after_next->origins[SLM_INDICES], state->index_lines.offsets,
                                        has_new_indices ? state->index_lines.count : 0, batch_count);
    for (size_t first = 0; first < count; first += batch.count) {
        batch.count = size_min(state->batch_elems, count - first);
        const unsigned char *const cursor = state->table_cursor;
        state->table_cursor += batch.count * block->table_stream_rate / SLM_STREAM_RATE_ELEMS;
        for (const unsigned char *line = cursor + -(uintptr_t)cursor % LINE_BYTES; line < state->table_cursor;
             line += LINE_BYTES)
            __builtin_prefetch(line);
        prefetch_share(&indices, 1);
        prefetch_share(&list, skips_list ? size_min(batch.elem_bytes, BATCH_BYTES) : 1);
        prefetch_share(&table, size_min(batch.elem_bytes, BATCH_BYTES));
        if (!block->only_checks)
            move_batch(state, &batch);
        batch.table_offsets += batch.count;
        if (batch.list_offsets)
            batch.list_offsets += batch.count;
        else
            batch.list += batch.count * batch.elem_bytes;
    }
}

static void init_line_lists(traversal *state, bool is_non_temporal)
{
    const slm_indexed_block *const block = state->block;
    const tile_layout *const layout = &state->layout;
    const size_t elem_bytes = block->extents[0];
    state->list_lines.count = state->index_lines.count = state->slice_lines.count = 0;
    if (block->prefetches_table && layout->has_one_index && elem_bytes <= VECTOR_BYTES)
        list_lines(layout, SLM_TABLE, elem_bytes, &state->slice_lines);
    if (!block->prefetches_streams)
        return;
    list_lines(layout, SLM_INDICES, block->params->index_bytes, &state->index_lines);
    // The hardware prefetches a packed list of long elements, and a selection may skip most of the list.
    const bool is_long = elem_bytes >= WIDE_VECTOR_BYTES;
    const bool reads_all =
        !block->is_written && !block->only_checks && (block->owner_count == 1 || elem_bytes < LINE_BYTES);
    if (reads_all && !is_non_temporal && !(is_long && layout->is_packed[SLM_LIST]))
        list_lines(layout, SLM_LIST, elem_bytes, &state->list_lines);
}

size_t VARIANT(slm_move_indexed_block)(const slm_indexed_block *block)
{
    const slm_indexed_problem *const problem = block->problem;
    if (block->only_checks && problem->rank == 2 &&
        problem->axes[1].strides[SLM_INDICES] == (ptrdiff_t)block->params->index_bytes &&
        VARIANT(slm_are_packed_indices_valid)(block))
        return SIZE_MAX;
    traversal state; // too large to clear
    const tile_layout *const layout = &state.layout;
    const size_t elem_bytes = block->extents[0];
    init_tile_layout(block, &state.layout);
    const bool is_non_temporal = block->is_non_temporal && layout->is_packed[SLM_LIST];
    state.block = block;
    state.table_cursor = block->table + block->origins[SLM_TABLE] + block->table_stream_distance;
    state.move_batch = block->reducer                            ? block->reducer->reduce_batch
                       : block->params->direction == SLM_SCATTER ? VARIANT(slm_scatter_batch)
                       : is_non_temporal                         ? VARIANT(slm_gather_batch_non_temporal)
                                                                 : VARIANT(slm_gather_batch);
    state.batch_elems =
        block->problem->swaps_table_bytes ? 1 : size_min(BATCH_ELEMS, size_ceil_div(BATCH_BYTES, elem_bytes));
    init_line_lists(&state, is_non_temporal);

    tile_iterator iterator = {.location.elem_count = layout->elem_count};
    memcpy(iterator.location.origins, block->origins, sizeof block->origins);
    decoded_tile *current = &state.tiles[0], *next = &state.tiles[1];
    current->is_reusable = next->is_reusable = false;
    current->batch = (slm_indexed_batch){};
    size_t error_position = SIZE_MAX, moved_count = 0;
    for (bool has_next = true; has_next;) {
        moved_count += current->batch.count;
        has_next = iterator.location.elem_count > 0 && !(block->is_written && moved_count == problem->table_count);
        if (has_next)
            error_position =
                size_min(error_position, VARIANT(slm_decode_tile)(block, layout, &iterator.location, next));
        else
            next->batch = (slm_indexed_batch){.table_offsets = next->table_offsets};
        advance_iterator(block, layout, &iterator);
        move_tile(&state, current->batch, next, &iterator.location);
        decoded_tile *const moved = current;
        current = next;
        next = moved;
    }
    if (is_non_temporal)
        fence_non_temporal_stores();
    return error_position;
}
