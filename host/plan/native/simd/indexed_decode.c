// Decodes the indices of a tile: in vectors if all are valid, and otherwise one at a time. Then selects the elements
// that move.
#include "base/sizes.h"
#include "plan/native/simd/indexed_tile.h"

// The fast path has rows and strides of 32 bits, since AVX2 has no wider multiplication.
typedef struct {
    uint64_t table_count, negative_offset;
    int32_t row_stride;
} row_bounds;

ALWAYS_INLINE uint64_t load_row(const unsigned char *stored, uint64_t negative_offset, size_t index_bytes,
                                bool is_signed)
{
    uint64_t index = 0;
    memcpy(&index, stored, index_bytes);
    const unsigned shift = 64 - 8 * (unsigned)index_bytes;
    index = is_signed ? (uint64_t)((int64_t)(index << shift) >> shift) : index;
    return index + ((int64_t)index < 0 ? negative_offset : 0);
}

#ifdef SLM_NATIVE_AVX2
enum { ROW_LANES = 4 };

ALWAYS_INLINE __m256i load_rows(const unsigned char *stored, uint64_t negative_offset, size_t index_bytes,
                                bool is_signed)
{
    __m256i rows;
    if (index_bytes == 8)
        rows = _mm256_loadu_si256((const __m256i_u *)stored);
    else if (index_bytes == 4)
        rows = is_signed ? _mm256_cvtepi32_epi64(_mm_loadu_si128((const __m128i_u *)stored))
                         : _mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i_u *)stored));
    else if (index_bytes == 2)
        rows =
            is_signed ? _mm256_cvtepi16_epi64(_mm_loadu_si64(stored)) : _mm256_cvtepu16_epi64(_mm_loadu_si64(stored));
    else
        rows = is_signed ? _mm256_cvtepi8_epi64(_mm_loadu_si32(stored)) : _mm256_cvtepu8_epi64(_mm_loadu_si32(stored));
    return _mm256_add_epi64(rows, (rows < 0) & (long long)negative_offset);
}

// Each half of each lane of `maxima` is the maximum of that half of several rows, which bounds those rows.
ALWAYS_INLINE uint64_t reduce_maxima(__m256i maxima)
{
    return size_max(size_max((uint64_t)maxima[0], (uint64_t)maxima[1]),
                    size_max((uint64_t)maxima[2], (uint64_t)maxima[3]));
}
#endif

// Returns whether all indices are valid. Without `has_layout`, the indices are packed, and no offsets are written.
ALWAYS_INLINE bool decode_valid_indices(const tile_layout *layout, const unsigned char *indices, size_t count,
                                        row_bounds bounds, ptrdiff_t *restrict offsets, bool has_layout,
                                        size_t index_bytes, bool is_signed)
{
    uint64_t max_row = 0;
    size_t i = 0;
#ifdef SLM_NATIVE_AVX2
    const __m256i stride = _mm256_set1_epi64x(bounds.row_stride);
    __m256i maxima = {};
#define DECODE_VECTORS(index_offset, ordered_rows)                                                                \
    _Pragma("GCC unroll 4") for (; i < count - count % ROW_LANES; i += ROW_LANES)                                 \
    {                                                                                                             \
        const __m256i rows = load_rows(indices + (index_offset), bounds.negative_offset, index_bytes, is_signed); \
        maxima = _mm256_max_epu32(maxima, rows);                                                                  \
        if (has_layout)                                                                                           \
            *(__m256i *)(offsets + i) =                                                                           \
                _mm256_mul_epi32(ordered_rows, stride) + *(const __m256i *)(layout->offsets[SLM_TABLE] + i);      \
    }
    if (!has_layout || layout->is_packed[SLM_INDICES]) {
        DECODE_VECTORS(i * index_bytes, rows)
    } else if (layout->has_reversed_indices) {
        DECODE_VECTORS(-(ptrdiff_t)((i + ROW_LANES - 1) * index_bytes), _mm256_permute4x64_epi64(rows, 0x1B))
    } else if (layout->index_run_elems % ROW_LANES == 0) {
        DECODE_VECTORS(layout->offsets[SLM_INDICES][i], rows)
    }
    max_row = reduce_maxima(maxima);
#endif
    for (; i < count; i++) {
        const ptrdiff_t index_offset = has_layout ? layout->offsets[SLM_INDICES][i] : (ptrdiff_t)(i * index_bytes);
        const uint64_t row = load_row(indices + index_offset, bounds.negative_offset, index_bytes, is_signed);
        max_row = size_max(max_row, row);
        if (has_layout)
            offsets[i] = (ptrdiff_t)(int32_t)row * bounds.row_stride + layout->offsets[SLM_TABLE][i];
    }
    return max_row < bounds.table_count;
}

// The first attempt takes negative indices for invalid, which saves half of the instructions.
ALWAYS_INLINE bool try_decode_each_type(const slm_indexed_block *block, const tile_layout *layout,
                                        const unsigned char *indices, size_t count, ptrdiff_t *offsets, bool has_layout)
{
    const size_t table_count = block->problem->table_count, index_bytes = block->params->index_bytes;
    if (table_count > INT32_MAX || get_magnitude(block->problem->row_stride) > INT32_MAX)
        return false;
#define DECODE(negative_offset, ...)                                                                               \
    decode_valid_indices(layout, indices, count,                                                                   \
                         (row_bounds){table_count, negative_offset, (int32_t)block->problem->row_stride}, offsets, \
                         has_layout, __VA_ARGS__)
#define DECODE_SIGNED(bytes) \
    (DECODE(0, bytes, true) || (block->params->negative_from_end && DECODE(table_count, bytes, true)))
#define DECODE_EITHER_SIGN(bytes) (block->params->signed_indices ? DECODE_SIGNED(bytes) : DECODE(0, bytes, false))
    return index_bytes == 8   ? DECODE_SIGNED(8)
           : index_bytes == 4 ? DECODE_EITHER_SIGN(4)
           : index_bytes == 2 ? DECODE_EITHER_SIGN(2)
                              : DECODE_EITHER_SIGN(1);
}

static bool try_decode_all(const slm_indexed_block *block, const tile_layout *layout, const unsigned char *indices,
                           size_t count, ptrdiff_t *offsets)
{
    return try_decode_each_type(block, layout, indices, count, offsets, true);
}

bool VARIANT(slm_are_packed_indices_valid)(const slm_indexed_block *block)
{
    return try_decode_each_type(block, nullptr, block->indices + block->origins[SLM_INDICES], block->extents[1],
                                nullptr, false);
}

// Returns the position of the tile's element `element`.
static size_t get_position(const slm_indexed_block *block, const tile_location *location, size_t element)
{
    ptrdiff_t position = location->origins[SLM_POSITION];
    for (size_t i = 1; element > 0; element /= block->extents[i++])
        position += (ptrdiff_t)(element % block->extents[i]) * block->problem->axes[i].strides[SLM_POSITION];
    return (size_t)position;
}

// Lists the elements whose indices are enabled and valid.
static size_t decode_each_index(const slm_indexed_block *block, const tile_layout *layout, decoded_tile *tile)
{
    const ptrdiff_t *const origins = tile->location.origins;
    const size_t table_count = block->problem->table_count;
    size_t kept_count = 0, error_position = SIZE_MAX;
    for (size_t i = 0; i < tile->location.elem_count; i++) {
        const unsigned char *const stored = block->indices + origins[SLM_INDICES] + layout->offsets[SLM_INDICES][i];
        const size_t row = slm_index_resolve(block->params, slm_index_load(block->params, stored), table_count);
        const bool is_enabled = !block->mask || block->mask[origins[SLM_POSITION] + layout->offsets[SLM_POSITION][i]];
        if (row >= table_count && is_enabled)
            error_position = size_min(error_position, get_position(block, &tile->location, i));
        tile->table_offsets[kept_count] =
            (ptrdiff_t)((size_t)layout->offsets[SLM_TABLE][i] + row * (size_t)block->problem->row_stride);
        tile->list_offsets[kept_count] = layout->offsets[SLM_LIST][i];
        kept_count += is_enabled & (row < table_count);
    }
    tile->batch.list_offsets = tile->list_offsets;
    tile->batch.count = kept_count;
    return error_position;
}

// An owner's pages are those whose hashes are in a range, so that clustered indices stay balanced.
enum { PAGE_SHIFT = 12 };
typedef struct {
    uint32_t first, count;
} hash_range;

#ifdef SLM_NATIVE_AVX2
// Appends the owned elements of the full vectors of `batch` to `tile`. Returns their number.
ALWAYS_INLINE size_t select_owned_vectors(const slm_indexed_batch *batch, hash_range hashes, decoded_tile *tile)
{
    // For each mask of 4 lanes, the 32-bit words of its lanes, packed to the front.
#define NTH_BIT(mask, n)                                                                 \
    ((__builtin_popcount((mask) & 1) <= (n)) + (__builtin_popcount((mask) & 3) <= (n)) + \
     (__builtin_popcount((mask) & 7) <= (n)))
#define LANE_WORDS(mask, n) 2 * NTH_BIT(mask, n), 2 * NTH_BIT(mask, n) + 1
#define PACKED_WORDS(mask) {LIST_4(LANE_WORDS, mask, 0)}
#define PACKED_WORDS_4(first) \
    PACKED_WORDS(first), PACKED_WORDS((first) + 1), PACKED_WORDS((first) + 2), PACKED_WORDS((first) + 3)
    alignas(__m256i) static const int32_t packed_words[16][8] = {PACKED_WORDS_4(0), PACKED_WORDS_4(4),
                                                                 PACKED_WORDS_4(8), PACKED_WORDS_4(12)};
    size_t kept_count = 0;
#pragma GCC unroll 2
    for (size_t i = 0; i + ROW_LANES <= batch->count; i += ROW_LANES) {
        const __m256i offsets = _mm256_loadu_si256((const __m256i_u *)(batch->table_offsets + i));
        const __m256i list_offsets = _mm256_loadu_si256((const __m256i_u *)(batch->list_offsets + i));
        const __m256i pages = _mm256_srli_epi64(offsets + (long long)batch->table, PAGE_SHIFT);
        const __m256i ranks = (_mm256_mul_epu32(pages, _mm256_set1_epi64x(GOLDEN_RATIO)) - hashes.first) & UINT32_MAX;
        const unsigned owned = (unsigned)_mm256_movemask_pd((__m256d)(ranks - hashes.count));
        const __m256i words = *(const __m256i *)packed_words[owned];
        _mm256_storeu_si256((__m256i_u *)(tile->table_offsets + kept_count),
                            _mm256_permutevar8x32_epi32(offsets, words));
        _mm256_storeu_si256((__m256i_u *)(tile->list_offsets + kept_count),
                            _mm256_permutevar8x32_epi32(list_offsets, words));
        kept_count += (size_t)__builtin_popcount(owned);
    }
    return kept_count;
}
#endif

// Returns the batch of `tile` with explicit list offsets, and prepares `tile` to receive a subset of that batch.
ALWAYS_INLINE slm_indexed_batch begin_selection(const tile_layout *layout, decoded_tile *tile)
{
    slm_indexed_batch batch = tile->batch;
    batch.list_offsets = batch.list_offsets ? batch.list_offsets : layout->offsets[SLM_LIST];
    tile->batch.table_offsets = tile->table_offsets;
    tile->batch.list_offsets = tile->list_offsets;
    tile->is_reusable = false;
    return batch;
}

// The batch of `tile` must have all of its elements.
static void select_enabled_elements(const slm_indexed_block *block, const tile_layout *layout, decoded_tile *tile)
{
    const slm_indexed_batch batch = begin_selection(layout, tile);
    const uint8_t *const mask = block->mask + tile->location.origins[SLM_POSITION];
    size_t kept_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < batch.count; i++) {
        tile->table_offsets[kept_count] = batch.table_offsets[i];
        tile->list_offsets[kept_count] = batch.list_offsets[i];
        kept_count += mask[layout->offsets[SLM_POSITION][i]] != 0;
    }
    tile->batch.count = kept_count;
}

static void select_owned_elements(const slm_indexed_block *block, const tile_layout *layout, decoded_tile *tile)
{
    const uint64_t first_hash = (block->owner << 32) / block->owner_count,
                   end_hash = ((block->owner + 1) << 32) / block->owner_count;
    const hash_range hashes = {(uint32_t)first_hash, (uint32_t)(end_hash - first_hash)};
    const slm_indexed_batch batch = begin_selection(layout, tile);
    size_t kept_count = 0, i = 0;
#ifdef SLM_NATIVE_AVX2
    kept_count = select_owned_vectors(&batch, hashes, tile);
    i = size_round_down(batch.count, ROW_LANES);
#endif
    for (; i < batch.count; i++) {
        const ptrdiff_t offset = batch.table_offsets[i];
        const uint32_t page = (uint32_t)(((uintptr_t)batch.table + (uintptr_t)offset) >> PAGE_SHIFT);
        tile->list_offsets[kept_count] = batch.list_offsets[i];
        tile->table_offsets[kept_count] = offset;
        kept_count += page * GOLDEN_RATIO - hashes.first < hashes.count;
    }
    tile->batch.count = kept_count;
}

static void select_unwritten_rows(const slm_indexed_block *block, const tile_layout *layout, decoded_tile *tile)
{
    const slm_indexed_batch batch = begin_selection(layout, tile);
    bool *const is_written = block->is_written;
    const ptrdiff_t origin = batch.table - block->table;
    const unsigned shift = get_written_row_shift(block->problem);
    size_t kept_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < batch.count; i++) {
        const ptrdiff_t offset = batch.table_offsets[i];
        bool *const flag = &is_written[(origin + offset) >> shift];
        tile->list_offsets[kept_count] = batch.list_offsets[i];
        tile->table_offsets[kept_count] = offset;
        kept_count += !*flag;
        *flag = true;
    }
    tile->batch.count = kept_count;
}

static bool has_same_indices(const decoded_tile *tile, const tile_location *location)
{
    return tile->is_reusable && tile->location.origins[SLM_INDICES] == location->origins[SLM_INDICES] &&
           tile->location.elem_count == location->elem_count;
}

size_t VARIANT(slm_decode_tile)(const slm_indexed_block *block, const tile_layout *layout,
                                const tile_location *location, decoded_tile *tile)
{
    const bool is_decoded = has_same_indices(tile, location);
    const unsigned char *const indices = block->indices + location->origins[SLM_INDICES];
    tile->location = *location;
    tile->batch = (slm_indexed_batch){block->table + location->origins[SLM_TABLE],
                                      block->list + location->origins[SLM_LIST],
                                      tile->table_offsets,
                                      layout->is_packed[SLM_LIST] ? nullptr : layout->offsets[SLM_LIST],
                                      location->elem_count,
                                      block->extents[0]};
    size_t error_position = SIZE_MAX;
    if (layout->has_one_index && try_decode_all(block, layout, indices, 1, tile->table_offsets)) {
        tile->batch.table += tile->table_offsets[0];
        tile->batch.table_offsets = layout->offsets[SLM_TABLE];
    } else if (!is_decoded) {
        tile->is_reusable = try_decode_all(block, layout, indices, location->elem_count, tile->table_offsets);
        if (!tile->is_reusable)
            error_position = decode_each_index(block, layout, tile);
    }
    if (block->mask && tile->batch.count == location->elem_count)
        select_enabled_elements(block, layout, tile);
    if (block->owner_count > 1)
        select_owned_elements(block, layout, tile);
    if (block->is_written)
        select_unwritten_rows(block, layout, tile);
    return error_position;
}
