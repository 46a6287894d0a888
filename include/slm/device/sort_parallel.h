// The passes of sort.h for devices that run work-items in parallel. Each pass ranks the keys by a 4-bit digit, and
// scatters them to their ranks.
//
// Each work-item counts its digits in a private column of 16-bit counters, so that it accesses only one bank. A word
// holds the counters of two digits, d and d + 8:
//
//            item 0   item 1   ...
//   row 0    0 | 8    0 | 8
//   ...
//   row 7    7 | 15   7 | 15
//   row 8    zero     zero
//
// A row-major exclusive scan of all words converts each counter into the number of preceding keys. The high digits'
// counters start at the total of the low digits. The last row makes each work-item's partition of the scan an odd
// number of words, which avoids bank conflicts.
#ifndef SLM_DEVICE_SORT_PARALLEL_H
#define SLM_DEVICE_SORT_PARALLEL_H

enum { SLM__DIGIT_BITS = 4, SLM__DIGIT_ROWS = 8, SLM__COUNTER_ROWS = SLM__DIGIT_ROWS + 1 };

// The counters, keys and values reuse the same bytes. The scan's scratch follows the counters.
#define SLM__SORT_SCRATCH_BYTES(key_bytes, value_bytes, lanes, items)                 \
    SLM__MAX(SLM__COUNTER_ROWS *(items) * sizeof(uint) + SLM_SCAN_BYTES(uint, items), \
             SLM__ROWS_BYTES(SLM__MAX(key_bytes, value_bytes), lanes, items))

#define SLM__SORT_DIGITS(Key, keys, values, pairs, scratch, first_bit, end_bit)                          \
    _Pragma("nounroll") for (uint slm__bit = first_bit; slm__bit < end_bit; slm__bit += SLM__DIGIT_BITS) \
    {                                                                                                    \
        uint slm__ranks[SLM__LANES(keys)];                                                               \
        SLM__RANK_KEYS(slm__ranks, keys, scratch, slm__bit, end_bit);                                    \
        SLM__SCATTER_BY_RANK(keys, scratch, slm__ranks);                                                 \
        if (pairs)                                                                                       \
            SLM__SCATTER_BY_RANK(values, scratch, slm__ranks);                                           \
    }

#define SLM__RANK_KEYS(ranks, keys, scratch, bit, end_bit)                                                        \
    do {                                                                                                          \
        const uint slm__column = slm_item(), slm__row_words = slm_item_count();                                   \
        uint slm__counters[SLM__LANES(keys)];                                                                     \
        SLM_UNROLLED_FOR(slm__row, SLM__COUNTER_ROWS)                                                             \
            SLM__SET_SLOT(uint, scratch, slm__row * slm__row_words + slm__column, 0);                             \
        SLM__FOR_LANES(slm__j, keys) {                                                                            \
            const uint slm__digit = SLM__DIGIT(keys[slm__j], bit, SLM__DIGIT_BITS, end_bit);                      \
            slm__counters[slm__j] =                                                                               \
                2 * (slm__digit % SLM__DIGIT_ROWS * slm__row_words + slm__column) + slm__digit / SLM__DIGIT_ROWS; \
            ranks[slm__j] = SLM__SLOT(ushort, scratch, slm__counters[slm__j]);                                    \
            SLM__SET_SLOT(ushort, scratch, slm__counters[slm__j], ranks[slm__j] + 1);                             \
        }                                                                                                         \
        slm_barrier(scratch);                                                                                     \
        SLM__SCAN_COUNTERS(scratch);                                                                              \
        SLM__FOR_LANES(slm__j, keys)                                                                              \
            ranks[slm__j] += SLM__SLOT(ushort, scratch, slm__counters[slm__j]);                                   \
        slm_barrier(scratch);                                                                                     \
    } while (0)

#define SLM__SCAN_COUNTERS(scratch)                                                                                \
    do {                                                                                                           \
        uint slm__partition[SLM__COUNTER_ROWS], slm__all;                                                          \
        const slm_t slm__scan_scratch =                                                                            \
            SLM__SLICE(scratch, slm_item_count() * sizeof slm__partition, SLM_SCAN_BYTES(uint, slm_item_count())); \
        SLM__MOVE_ROW(SLM__FULL, SLM__LOAD, slm__partition, scratch, 0, 1);                                        \
        const uint slm__item_sum = simd_scan_exclusive(slm__partition, SLM_ADD, 0);                                \
        const uint slm__offset_sum = SLM__SCAN_BEFORE(slm__scan_scratch, slm__item_sum, SLM_ADD, slm__all);        \
        SLM__FOR_LANES(slm__k, slm__partition)                                                                     \
            slm__partition[slm__k] += (slm_item() > 0 ? slm__offset_sum : 0) + (slm__all << 16);                   \
        SLM__MOVE_ROW(SLM__FULL, SLM__STORE, slm__partition, scratch, 0, 1);                                       \
        slm_barrier(scratch);                                                                                      \
    } while (0)

#define SLM__SCATTER_BY_RANK(v, scratch, ranks)                                         \
    do {                                                                                \
        uint slm__to[SLM__LANES(ranks)];                                                \
        SLM__FOR_LANES(slm__j, slm__to)                                                 \
            slm__to[slm__j] = SLM__ELEMENT_OFFSET(v, ranks[slm__j]);                    \
        SLM__MOVE_REGION_LANES(SLM__ONE, SLM__STORE, v, scratch, slm__to, 0, false, 0); \
        slm_barrier(scratch);                                                           \
        SLM__MOVE_ROW(SLM__FULL, SLM__LOAD, v, scratch, 0, 1);                          \
        slm_barrier(scratch);                                                           \
    } while (0)

#endif
