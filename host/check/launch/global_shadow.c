// Allocates the shadows of global memory:
//
//   | channels | group orders | chunk masks | page table | page keys | pages | initialization maps, for batches |
#include "check/launch/global_shadow.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sizes.h"
#include "runtime/context.h"
#include "runtime/error.h"

constexpr size_t PAGE_BYTES = SLM__PAGE_STRIDE * sizeof(uint64_t);
constexpr size_t MAX_PAGE_COUNT = UINT32_MAX / SLM__PAGE_STRIDE;
constexpr size_t TABLE_ALIGNMENT = 128;
// Batches allocate and clear all pages in advance. This margin covers accesses that differ from the declared types.
constexpr size_t BATCH_MARGIN_BYTES = MIB(64);
// Fibers keep this many bytes of pages resident between launches.
constexpr size_t RESIDENT_BYTES = MIB(256);

// Assigns each plane its range of the page table, and returns that table's length. Key 0 means an unused page.
static size_t assign_plane_keys(const slm_global_shadow *shadow)
{
    slm__launch_state *const state = shadow->state;
    state->slot_count = state->first_suppressed_site < SLM__MAX_SITES ? SLM__SLOTS : SLM__SLOTS - 1;
    size_t key = 1;
    for (size_t slot = 0; slot < state->slot_count; slot++) {
        for (size_t kind = 0; kind < SLM__ACCESS_KINDS; kind++) {
            for (size_t shift = 0; shift < SLM__GRANULE_SIZES; shift++) {
                state->plane_keys[slot][kind][shift] = key;
                key += size_ceil_div(shadow->shadowed_bytes, (size_t)SLM__PAGE_RECORDS << shift);
            }
        }
    }
    return key;
}

static size_t count_group_orders(const slm__launch_state *state)
{
    return size_min((size_t)state->groups[0] * state->groups[1] * state->groups[2], SLM__MAX_GROUP_ORDERS);
}

static size_t allocate_table(size_t *offset, size_t bytes)
{
    const size_t start = *offset;
    *offset += size_round_up(bytes, TABLE_ALIGNMENT);
    return start;
}

// Allocates the tables that precede the page keys from `offset`, and returns the offset of their end.
static size_t allocate_tables(slm_global_shadow *shadow, size_t offset)
{
    slm__launch_state *const state = shadow->state;
    const size_t chunk_count = size_ceil_div(shadow->shadowed_bytes, SLM__CHUNK_BYTES);
    shadow->key_count = assign_plane_keys(shadow);
    state->channels_offset = allocate_table(&offset, SLM__CHANNELS * sizeof(uint32_t));
    state->group_orders_offset = allocate_table(&offset, count_group_orders(state) * sizeof(slm__group_order));
    state->chunk_masks_offset = allocate_table(&offset, chunk_count * sizeof(uint32_t));
    state->page_table_offset = allocate_table(&offset, shadow->key_count * sizeof(uint32_t));
    shadow->table_bytes = offset - state->channels_offset;
    return offset;
}

// Allocates `capacity` pages and their keys from `offset`, and returns the offset of their end.
static size_t allocate_pages(slm__launch_state *state, size_t offset, size_t capacity)
{
    state->page_capacity = (uint32_t)size_min(capacity, MAX_PAGE_COUNT);
    state->page_keys_offset = allocate_table(&offset, capacity * sizeof(uint64_t));
    state->pages_offset = allocate_table(&offset, capacity * PAGE_BYTES);
    return offset;
}

// Runs the launch without shadows, because they do not fit.
static void remove_shadows(slm_global_shadow *shadow)
{
    slm__launch_state *const state = shadow->state;
    for (size_t i = 0; i < COUNT_OF(state->buffers); i++)
        state->buffers[i].flags &= ~(uint64_t)SLM__SHADOWED;
    state->page_capacity = 0;
    state->unchecked |= SLM_UNSEEN_GLOBAL_RACES;
}

void slm_mapping_release(slm_mapping *mapping)
{
    if (mapping->start)
        munmap(mapping->start, mapping->bytes);
    *mapping = (slm_mapping){};
}

// Ensures that `mapping` has at least `bytes` bytes. A new mapping is zero, and only its touched pages are committed.
static bool reserve_mapping(slm_mapping *mapping, size_t bytes, int advice)
{
    if (mapping->bytes >= bytes)
        return true;
    slm_mapping_release(mapping);
    void *const start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    madvise(start, bytes, advice);
    *mapping = (slm_mapping){start, bytes};
    return true;
}

// A fiber addresses a table relative to the launch state, modulo 2^64.
static size_t get_fiber_offset(const slm_global_shadow *shadow, const void *table)
{
    return (uintptr_t)table - (uintptr_t)shadow->kernel->context->shadow.mapped;
}

static char *get_fiber_table(const slm_global_shadow *shadow, size_t offset)
{
    return (char *)((uintptr_t)shadow->kernel->context->shadow.mapped + offset); // NOLINT(performance-no-int-to-ptr)
}

// A CPU device's memory is about four times its largest buffer. The pages may fill half of the physical memory.
static size_t get_max_fiber_pages(const slm_context *context)
{
    return size_min(4 * context->device.max_buffer_bytes, (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)getpagesize()) /
           PAGE_BYTES;
}

void slm_map_global_shadow(slm_global_shadow *shadow)
{
    slm_shadow *const memory = &shadow->kernel->context->shadow;
    slm__launch_state *const state = shadow->state;
    for (size_t i = 0; i < shadow->kernel->signature.count && shadow->kernel->rewritten; i++)
        if (shadow->maps[i].words)
            state->buffers[SLM__FIRST_PARAMETER + i].bitmap_offset = get_fiber_offset(shadow, shadow->maps[i].words);
    if (shadow->shadowed_bytes == 0)
        return;
    if (!reserve_mapping(&memory->global_tables, allocate_tables(shadow, 0), MADV_NOHUGEPAGE)) {
        remove_shadows(shadow);
        return;
    }
    allocate_tables(shadow, get_fiber_offset(shadow, memory->global_tables.start));
    // A worker that loses the race for a page has still allocated one. Under an address space limit, use fewer pages.
    size_t capacity = size_min(shadow->key_count * memory->slot_count, get_max_fiber_pages(shadow->kernel->context));
    while (capacity > 1 && !reserve_mapping(&memory->global_pages, capacity * PAGE_BYTES, MADV_HUGEPAGE))
        capacity /= 2;
    if (capacity <= 1 || !reserve_mapping(&memory->global_keys, capacity * sizeof(uint64_t), MADV_NOHUGEPAGE)) {
        remove_shadows(shadow);
        return;
    }
    state->page_capacity = (uint32_t)size_min(capacity, MAX_PAGE_COUNT);
    state->page_keys_offset = get_fiber_offset(shadow, memory->global_keys.start);
    state->pages_offset = get_fiber_offset(shadow, memory->global_pages.start);
}

void slm_reset_global_shadow(const slm_global_shadow *shadow)
{
    const slm__launch_state *const state = shadow->state;
    const slm_shadow *const memory = &shadow->kernel->context->shadow;
    if (state->page_capacity == 0)
        return;
    const uint64_t *const keys = memory->global_keys.start;
    uint32_t *const page_table = (uint32_t *)get_fiber_table(shadow, state->page_table_offset);
    const size_t page_count = size_min(1 + (size_t)state->page_count, state->page_capacity);
    for (size_t page = 1; page < page_count; page++)
        page_table[keys[page]] = 0;
    const size_t first = state->has_atomics ? state->channels_offset : state->chunk_masks_offset;
    memset(get_fiber_table(shadow, first), 0, state->page_table_offset - first);
    if (page_count * PAGE_BYTES > RESIDENT_BYTES)
        madvise((char *)memory->global_pages.start + RESIDENT_BYTES, page_count * PAGE_BYTES - RESIDENT_BYTES,
                MADV_DONTNEED);
}

// Returns whether argument `index` has an initialization map that no earlier argument has.
static bool has_new_map(const slm_global_shadow *shadow, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (shadow->maps[i].words == shadow->maps[index].words)
            return false;
    return shadow->maps[index].words != nullptr;
}

static size_t count_maps(const slm_global_shadow *shadow)
{
    return shadow->kernel->rewritten ? shadow->kernel->signature.count : 0;
}

size_t slm_append_global_shadow(slm_global_shadow *shadow, size_t offset)
{
    slm__launch_state *const state = shadow->state;
    for (size_t i = 0; i < count_maps(shadow); i++) {
        if (!has_new_map(shadow, i))
            continue;
        const size_t start = allocate_table(&offset, shadow->maps[i].word_count * sizeof(uint32_t));
        for (size_t alias = i; alias < count_maps(shadow); alias++)
            if (shadow->maps[alias].words == shadow->maps[i].words)
                state->buffers[SLM__FIRST_PARAMETER + alias].bitmap_offset = start;
    }
    if (shadow->shadowed_bytes == 0)
        return offset;
    const size_t end = allocate_tables(shadow, offset), limit = shadow->kernel->context->device.max_buffer_bytes,
                 free_bytes = limit - size_min(limit, end + 2 * TABLE_ALIGNMENT);
    const size_t capacity =
        size_min(size_min(shadow->key_count, (shadow->expected_bytes / 8 * 9 + BATCH_MARGIN_BYTES) / PAGE_BYTES),
                 free_bytes / (PAGE_BYTES + sizeof(uint64_t)));
    if (capacity <= 1) {
        remove_shadows(shadow);
        return offset;
    }
    shadow->table_bytes = allocate_pages(state, end, capacity) - offset;
    return offset + shadow->table_bytes;
}

slm_status slm_upload_global_shadow(const slm_global_shadow *shadow, slm_event_chain *chain)
{
    const slm_context *const context = shadow->kernel->context;
    const slm__launch_state *const state = shadow->state;
    for (size_t i = 0; i < count_maps(shadow); i++)
        if (has_new_map(shadow, i))
            SLM_TRY(slm_chain_write(
                chain, context, context->shadow.buffer, state->buffers[SLM__FIRST_PARAMETER + i].bitmap_offset,
                (const void *)shadow->maps[i].words, shadow->maps[i].word_count * sizeof(uint32_t)));
    if (state->page_capacity == 0)
        return SLM_OK;
    return slm_chain_fill_zeros(chain, context, context->shadow.buffer, state->channels_offset, shadow->table_bytes);
}

// Other threads may have set bits during the launch, so the device's copy is merged into the map.
static slm_status merge_map(const slm_global_shadow *shadow, size_t index, slm_event_chain *chain)
{
    const slm_context *const context = shadow->kernel->context;
    const slm_initialization_map *const map = &shadow->maps[index];
    uint32_t *const words = malloc(map->word_count * sizeof *words);
    if (!words)
        return slm_fail_out_of_memory("a buffer's initialization map");
    const slm_status status =
        slm_chain_finish(chain, slm_chain_read(chain, context, context->shadow.buffer,
                                               shadow->state->buffers[SLM__FIRST_PARAMETER + index].bitmap_offset,
                                               words, map->word_count * sizeof *words));
    for (size_t i = 0; status == SLM_OK && i < map->word_count; i++)
        if (words[i] & ~map->words[i])
            map->words[i] |= words[i];
    free(words);
    return status;
}

slm_status slm_download_global_shadow(const slm_global_shadow *shadow, slm_event_chain *chain)
{
    for (size_t i = 0; i < count_maps(shadow); i++)
        if (has_new_map(shadow, i))
            SLM_TRY(merge_map(shadow, i, chain));
    return SLM_OK;
}
