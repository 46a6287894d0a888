// The passes of sort.h for devices that run a work-group on one core. Partitioning would only add work, so work-item 0
// runs a counting sort for each 8-bit digit, alternating between two buffers in the scratch region.
//
//   counters | keys, values | keys, values
#ifndef SLM_DEVICE_SORT_SERIAL_H
#define SLM_DEVICE_SORT_SERIAL_H

enum { SLM__DIGIT_BITS = 8, SLM__DIGITS = 1 << SLM__DIGIT_BITS, SLM__BUFFERS_OFFSET = SLM__DIGITS * sizeof(uint) };

#define SLM__BUFFER_BYTES(key_bytes, value_bytes, lanes, items) \
    (SLM__ROWS_BYTES(key_bytes, lanes, items) + SLM__ROWS_BYTES(value_bytes, lanes, items))
#define SLM__SORT_SCRATCH_BYTES(key_bytes, value_bytes, lanes, items) \
    (SLM__BUFFERS_OFFSET + 2 * SLM__BUFFER_BYTES(key_bytes, value_bytes, lanes, items))

// The initial buffer is chosen so that the last pass writes buffer 0.
#define SLM__SORT_DIGITS(Key, keys, values, pairs, scratch, first_bit, end_bit)                                     \
    do {                                                                                                            \
        SLM__DECLARE_BITS(slm__Value, (values)[0]);                                                                 \
        const uint slm__values_offset = SLM__ROWS_BYTES(sizeof(Key), SLM__LANES(keys), slm_item_count());           \
        const uint slm__buffer_bytes =                                                                              \
            SLM__BUFFER_BYTES(sizeof(Key), pairs * sizeof(slm__Value), SLM__LANES(keys), slm_item_count());         \
        const uint slm__passes = (max(first_bit, end_bit) - first_bit + SLM__DIGIT_BITS - 1) / SLM__DIGIT_BITS;     \
        SLM__MOVE_BUFFER(SLM__STORE, keys, values, pairs, scratch,                                                  \
                         SLM__BUFFERS_OFFSET + slm__passes % 2 * slm__buffer_bytes, slm__values_offset);            \
        if (slm_item() == 0)                                                                                        \
            _Pragma("nounroll") for (uint slm__pass = 0; slm__pass < slm__passes; slm__pass++)                      \
            {                                                                                                       \
                const uint slm__parity = (slm__passes - slm__pass) % 2;                                             \
                const uint slm__bit = first_bit + slm__pass * SLM__DIGIT_BITS;                                      \
                const slm_t slm__source =                                                                           \
                    SLM__SLICE(scratch, SLM__BUFFERS_OFFSET + slm__parity * slm__buffer_bytes, slm__buffer_bytes);  \
                const slm_t slm__target =                                                                           \
                    SLM__SLICE(scratch, SLM__BUFFERS_OFFSET + !slm__parity * slm__buffer_bytes, slm__buffer_bytes); \
                SLM__COUNTING_SORT(Key, slm__Value, pairs, scratch, slm__target, slm__source, slm__values_offset,   \
                                   SLM__LANES(keys), slm__bit, end_bit);                                            \
            }                                                                                                       \
        slm_barrier(scratch);                                                                                       \
        SLM__MOVE_BUFFER(SLM__LOAD, keys, values, pairs, scratch, SLM__BUFFERS_OFFSET, slm__values_offset);         \
    } while (0)

// Moves each work-item's vectors from or to the buffer at `offset`, and ends with a barrier.
#define SLM__MOVE_BUFFER(MOVE, keys, values, pairs, scratch, offset, values_offset) \
    SLM__MOVE_ROW(SLM__FULL, MOVE, keys, scratch, offset, 1);                       \
    if (pairs)                                                                      \
        SLM__MOVE_ROW(SLM__FULL, MOVE, values, scratch, offset + values_offset, 1); \
    slm_barrier(scratch)

// Moves the keys and values from buffer `from` to buffer `to`, ordered by the digit at `bit`.
#define SLM__COUNTING_SORT(Key, Value, pairs, counters, to, from, values_offset, lanes, bit, end_bit)               \
    do {                                                                                                            \
        for (uint slm__digit = 0; slm__digit < SLM__DIGITS; slm__digit++)                                           \
            SLM__SET_SLOT(uint, counters, slm__digit, 0);                                                           \
        SLM__FOR_INDICES(slm__i, lanes)                                                                             \
            SLM__COUNT_DIGIT(counters, SLM__DIGIT(SLM__SLOT(Key, from, slm__i), bit, SLM__DIGIT_BITS, end_bit));    \
        for (uint slm__digit = 0, slm__offset_sum = 0; slm__digit < SLM__DIGITS; slm__digit++) {                    \
            const uint slm__keys_of_digit = SLM__SLOT(uint, counters, slm__digit);                                  \
            SLM__SET_SLOT(uint, counters, slm__digit, slm__offset_sum);                                             \
            slm__offset_sum += slm__keys_of_digit;                                                                  \
        }                                                                                                           \
        SLM__FOR_INDICES(slm__i, lanes) {                                                                           \
            const Key slm__key = SLM__SLOT(Key, from, slm__i);                                                      \
            const uint slm__rank = SLM__COUNT_DIGIT(counters, SLM__DIGIT(slm__key, bit, SLM__DIGIT_BITS, end_bit)); \
            SLM__SET_SLOT(Key, to, slm__rank, slm__key);                                                            \
            if (pairs) {                                                                                            \
                const Value slm__carried = SLM__SLOT(Value, from, values_offset / sizeof(Value) + slm__i);          \
                SLM__SET_SLOT(Value, to, values_offset / sizeof(Value) + slm__rank, slm__carried);                  \
            }                                                                                                       \
        }                                                                                                           \
    } while (0)

// Iterates i over all element indices, unrolled within each row.
#define SLM__FOR_INDICES(i, lanes)                                   \
    for (uint slm__row = 0; slm__row < slm_item_count(); slm__row++) \
    _Pragma("unroll") for (uint slm__lane = 0, i = slm__row * lanes; slm__lane < lanes; slm__lane++, i++)

// Increments the counter of `digit`, and returns its previous value.
#define SLM__COUNT_DIGIT(counters, digit)                                   \
    ({                                                                      \
        const uint slm__counter = digit;                                    \
        const uint slm__previous = SLM__SLOT(uint, counters, slm__counter); \
        SLM__SET_SLOT(uint, counters, slm__counter, slm__previous + 1);     \
        slm__previous;                                                      \
    })

#endif
