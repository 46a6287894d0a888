// Overruns of private arrays and of rows, and copies of partly initialized structs; fault_cases.h describes the
// markers. The kernels run on 3 work-groups of 64 work-items. `out` has 384 words; the other pointer arguments have 64
// words.
#define RESULT out[get_global_id(0)]

typedef struct {
    uint keys[2], values[2];
    uint tail[1];
} entry;

typedef union {
    uint word;
    uchar bytes[4];
} overlay;

typedef struct {
    uchar tag;
    uint key, unused;
} record;

static uint load_word(const uint[], int);

static uint load_word(const uint *words, int index)
{
    return words[index]; // expected-error: passed_to_helper
}

// Each call must be considered before the check of a constant subscript is omitted.
static uint load_third_word(const uint words[3])
{
    return words[2]; // expected-error: constant_subscript_in_helper
}

static uint load_value(const entry *source, int index)
{
    return source->values[index]; // expected-error: member_in_helper
}

static uint *get_second_half(uint *words)
{
    return words + 2;
}

static entry make_entry(uint key)
{
    return (entry){{key, 1}, {2, 3}, {4}};
}

KERNEL(test_private_bounds)
{
    uint window[4] = {1, 2, 3, ITEM}, pair[2] = {5, 6}, single = 7;
    entry item = make_entry(ITEM);

    WHEN(store_past_end, OUTSIDE, window)
        window[ITEM % 4 + FAULT] = 9; // expected-error
    WHEN(load_before_start, OUTSIDE, window)
        RESULT = window[ITEM % 4 - FAULT]; // expected-error
    WHEN(long_overrun, OUTSIDE, window)
        for (int i = 0; i < 4 + FAULT * 1000; i++)
            window[i * (1 + FAULT * 65536)] += i; // expected-error
    WHEN(loop_counter_past_end, OUTSIDE, window)
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 3; j++)
                RESULT += j < 2 || FAULT ? window[2 * i + j] : 0; // expected-error
    WHEN(modified_loop_counter, OUTSIDE, window)
        for (int i = 0; i < 4; i++) {
            i += 3 + FAULT;
            RESULT = window[i]; // expected-error
        }
    WHEN(constant_subscript, OUTSIDE, pair)
        RESULT = FAULT ? *(pair + 2) : pair[1]; // expected-error
    WHEN(into_next_member, OUTSIDE, item.keys)
        item.keys[ITEM % 2 + FAULT]++; // expected-error
    WHEN(trailing_member, OUTSIDE, item)
        RESULT = item.tail[FAULT]; // expected-error
    WHEN(union_member, OUTSIDE, word) {
        const overlay word = {0x04030201};
        RESULT = word.bytes[ITEM % 4 + FAULT]; // expected-error
    }
    WHEN(lane_of_element, OUTSIDE, quads) {
        uint4 quads[2] = {1, 2};
        quads[ITEM % 2 + FAULT].yz = ITEM; // expected-error
        RESULT = quads[0][ITEM % 4] + quads[1].y;
    }
    WHEN(incremented_pointer, OUTSIDE, window)
        for (uint *word = window; word < window + 4 + FAULT;)
            *word++ = 8; // expected-error
    WHEN(reassigned_pointer, OUTSIDE, pair) {
        const uint *words = window;
        if (FAULT)
            words = pair;
        RESULT = words[3]; // expected-error
    }
    WHEN(beyond_scalar, OUTSIDE, single)
        RESULT = (&single)[FAULT]; // expected-error
    WHEN(passed_to_helper, OUTSIDE, pair)
        RESULT = load_word(window, 3) + load_word(pair, 1 + FAULT) + load_word((private uint[]){1, 2}, 1);
    WHEN(constant_subscript_in_helper, OUTSIDE, pair)
        RESULT = FAULT ? load_third_word(pair) : load_third_word(window + 1);
    WHEN(member_in_helper, OUTSIDE, source.values)
        RESULT = load_value(&item, ITEM % 2 + FAULT);
    WHEN(returned_by_helper, OUTSIDE, window)
        RESULT = get_second_half(window)[1 + FAULT]; // expected-error
    WHEN(vstore_past_end, OUTSIDE, window)
        vstore2(vload2(0, pair), 1 + FAULT, window); // expected-error
    WHEN(string_past_end, OUTSIDE, text) {
        char text[] = "abc";
        RESULT = text[ITEM % 4 + FAULT]; // expected-error
    }
    WHEN(pointers_without_an_object, NONE, NONE) {
        uint *const both[2] = {window, pair}, *escaping = pair, **const indirect = &escaping;
        *indirect = window; // expected-error
        RESULT = both[ITEM % 2][1] + escaping[3] + make_entry(ITEM).keys[ITEM % 2] + ((uint *)&item)[ITEM % 5];
    }
    RESULT += window[ITEM % 4] + item.keys[ITEM % 2];
}

KERNEL(test_rows_and_struct_copies)
{
    local uint grid[8][8], cube[4][4][4];
    local record records[64];
    uint tile[2][2] = {{1, 2}, {3, ITEM}};
    grid[ITEM / 8][ITEM % 8] = cube[ITEM / 16][ITEM / 4 % 4][ITEM % 4] = ITEM;
    SYNC;

    WHEN(into_next_row, OUTSIDE, grid)
        RESULT = grid[2][ITEM % 8 + FAULT]; // expected-error
    WHEN(into_previous_row, OUTSIDE, grid)
        RESULT = grid[2][ITEM % 8 - FAULT]; // expected-error
    WHEN(middle_dimension, OUTSIDE, cube)
        RESULT = cube[1][ITEM % 4 + FAULT][2]; // expected-error
    WHEN(atomic_into_next_row, OUTSIDE, grid)
        atomic_inc(&grid[2][ITEM % 8 + FAULT]); // expected-error
    WHEN(row_of_private_array, OUTSIDE, tile)
        tile[0][ITEM % 2 + FAULT] = 7; // expected-error
    WHEN(row_of_buffer, OUTSIDE, in)
        RESULT = ((global const uint(*)[8])in)[2][ITEM % 8 + FAULT]; // expected-error
    WHEN(row_of_constant_buffer, OUTSIDE, table)
        RESULT = (*(constant uint(*)[8])table)[ITEM % 8 + FAULT]; // expected-error
    WHEN(traversals_of_the_whole_array, NONE, NONE) {
        local const uint *const first = grid[0], *const end = &grid[0][8]; // expected-error
        RESULT = (&grid[0][0])[ITEM] + ((local uint *)grid)[ITEM] + first[ITEM] + end[-1] + *(grid[0] + ITEM) +
                 vload4(0, &grid[1][6]).w + (&tile[0][0])[ITEM % 4];
    }

    WHEN(partial_struct, UNWRITTEN, records) {
        if (!FAULT)
            records[ITEM].key = ITEM;
        const record copy = records[ITEM]; // expected-error
        RESULT = copy.key;
    }
    WHEN(member_after_partial_copy, UNWRITTEN, records) {
        records[ITEM].key = ITEM;
        const record copy = records[ITEM];
        RESULT = copy.key + (FAULT ? records[ITEM].unused : 0); // expected-error
    }
    WHEN(partial_copy_races, RACE, records) {
        records[ITEM].key = ITEM;
        SYNC;
        const record copy = records[ITEM ^ FAULT];
        records[ITEM].unused = copy.key; // expected-error
    }
    WHEN(struct_far_out_of_bounds, OUTSIDE, records) {
        records[ITEM].key = ITEM;
        const record copy = records[ITEM + FAULT * 0x7000000]; // expected-error
        RESULT = copy.key;
    }
    RESULT += tile[0][ITEM % 2];
}
