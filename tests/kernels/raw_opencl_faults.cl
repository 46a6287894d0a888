// Raw OpenCL C with one error in each branch; fault_cases.h describes the markers. FAULT=0 selects the fixed variant.
// The kernels run on 3 work-groups of 64 work-items. `out` has 384 words; the other pointer arguments have 64 words.
#include <slm/device.h>

#define RESULT out[get_global_id(0)]
// The work-item's index in the fixed variant, and the adjacent work-item's index if FAULT is 1.
#define PEER (ITEM ^ FAULT)

typedef struct {
    uchar tag; // 3 bytes of padding follow `tag`
    uint value;
} record;

typedef struct __attribute__((packed)) {
    uchar tag;
    uint value;
} packed_record;

typedef struct {
    uint count;
    record records[2];
} bucket;

typedef struct {
    uint keys[64], values[64];
} pairs;

typedef union {
    uint word;
    uchar bytes[4];
} overlay;

typedef struct {
    local uint *words;
    int count;
} span;

static uint load_word(local const uint *words, int index)
{
    return words[index]; // expected-error: passed_to_helper passed_through_two_helpers
}

static uint load_next_word(local const uint *words, int index)
{
    return load_word(words + 1, index);
}

static local uint *get_second_half(local uint *words)
{
    return words + 32;
}

static uint load_last_word(span all)
{
    return all.words[all.count - 1]; // expected-error: passed_in_struct
}

static void advance_cursor(local uint **cursor, int words)
{
    *cursor += words;
}

static void store_global_word(global uint *words, int index)
{
    words[index] = 5; // expected-error: buffer_in_helper
}

#define AT(array, index) (array)[index]
#define NEXT(array) AT(array, ITEM + FAULT)

KERNEL(test_bounds)
{
    local uint before[64], row[64], after[64], single;
    local float grid[8][8];
    local ushort cube[4][4][4];
    local uchar odd[63];
    local record records[64];
    local float3 points[64];
    local pairs sorted;
    sorted.keys[ITEM] = sorted.values[ITEM] = ITEM;
    before[ITEM] = 1;
    row[ITEM] = 3 * ITEM;
    after[ITEM] = 2;
    scratch[ITEM] = 5 * ITEM;
    scratch2[ITEM] = 4;
    grid[ITEM / 8][ITEM % 8] = ITEM;
    cube[ITEM / 16][ITEM / 4 % 4][ITEM % 4] = ITEM;
    records[ITEM] = (record){1, ITEM};
    points[ITEM] = ITEM;
    if (ITEM < 63)
        odd[ITEM] = ITEM;
    else
        single = 9;
    SYNC;

    WHEN(store_into_next_array, OUTSIDE, row)
        row[ITEM + FAULT] = 7; // expected-error
    WHEN(load_from_previous_array, OUTSIDE, row)
        RESULT = row[ITEM - FAULT]; // expected-error
    WHEN(inside_adjacent_array, OUTSIDE, before)
        RESULT = before[ITEM + 64 * FAULT]; // expected-error
    WHEN(unsigned_index_wraps, OUTSIDE, row)
        RESULT = row[(uint)ITEM - FAULT]; // expected-error
    WHEN(index_beyond_32_bits, OUTSIDE, row)
        RESULT = row[ITEM + ((long)FAULT << 32)]; // expected-error
    WHEN(update_past_end, OUTSIDE, row)
        row[ITEM + FAULT] *= 3; // expected-error
    WHEN(last_row_of_grid, OUTSIDE, grid)
        RESULT = grid[ITEM / 8 + FAULT][ITEM % 8]; // expected-error
    WHEN(last_plane_of_cube, OUTSIDE, cube)
        cube[ITEM / 16 + FAULT][ITEM / 4 % 4][ITEM % 4]++; // expected-error
    WHEN(byte_after_odd_size, OUTSIDE, odd)
        RESULT = odd[62 + FAULT]; // expected-error
    WHEN(beyond_scalar, OUTSIDE, single)
        RESULT = (&single)[FAULT]; // expected-error
    WHEN(member_past_end, OUTSIDE, records)
        RESULT = (records + ITEM + FAULT)->value; // expected-error
    WHEN(into_next_member, OUTSIDE, sorted.keys)
        RESULT = sorted.keys[ITEM + FAULT]; // expected-error
    WHEN(pointer_into_previous_member, OUTSIDE, sorted.values) {
        local const uint *const values = sorted.values;
        RESULT = values[ITEM - FAULT]; // expected-error
    }
    WHEN(array_in_struct_past_end, OUTSIDE, sorted)
        RESULT = (&sorted)[FAULT].keys[ITEM]; // expected-error
    WHEN(lane_past_end, OUTSIDE, points)
        RESULT = points[ITEM + FAULT].z; // expected-error
    WHEN(wide_cast_straddles_end, OUTSIDE, odd)
        RESULT = ((local packed_record *)(odd + 58 + FAULT))->value; // expected-error
    WHEN(vector_cast_past_end, OUTSIDE, points)
        RESULT = ((local float2 *)points)[126 + 2 * FAULT].y; // expected-error
    WHEN(argument_into_next, OUTSIDE, scratch)
        scratch[ITEM + FAULT] = 7; // expected-error
    WHEN(argument_into_previous, OUTSIDE, scratch2)
        RESULT = scratch2[ITEM - FAULT]; // expected-error
    WHEN(through_macros, OUTSIDE, row)
        RESULT = NEXT(row); // expected-error
    WHEN(second_line_of_statement, OUTSIDE, after)
        RESULT = row[ITEM] +          // row[ITEM] is in bounds
                 after[ITEM + FAULT]; // expected-error
    WHEN(vload_straddles_end, OUTSIDE, row)
        RESULT = vload4(0, row + 60 + FAULT).w; // expected-error
    WHEN(vload3_straddles_end, OUTSIDE, row)
        RESULT = vload3(20, row + 1 + FAULT).z; // expected-error
    WHEN(vstore_past_end, OUTSIDE, row)
        if (ITEM < 32 + FAULT)
            vstore2((uint2)(ITEM, 1), ITEM, row); // expected-error
    WHEN(half_past_end, OUTSIDE, cube)
        RESULT = as_uint(vload_half(ITEM + FAULT, (local half *)cube)); // expected-error
    WHEN(halves_past_end, OUTSIDE, cube)
        if (ITEM < 16 + FAULT)
            vstore_half4_rtz((float4)ITEM, ITEM, (local half *)cube); // expected-error
    WHEN(atomic_past_end, OUTSIDE, row)
        atomic_add(&row[ITEM % 8 + 56 + FAULT], 2); // expected-error
    WHEN(second_result_past_end, OUTSIDE, grid)
        RESULT = 8 * fract(ITEM + 0.25f, &grid[0][0] + ITEM + FAULT); // expected-error

    SYNC;
    RESULT += row[63 - ITEM] + scratch[63 - ITEM] + cube[ITEM % 4][ITEM / 4 % 4][ITEM / 16] + grid[ITEM % 8][ITEM / 8];
}

// Each access is checked against the array from which its pointer was derived, through any data flow.
KERNEL(test_pointer_provenance)
{
    local uint before[64], row[64], after[64];
    before[ITEM] = ITEM;
    row[ITEM] = 3 * ITEM;
    after[ITEM] = 5 * ITEM;
    scratch[ITEM] = 7 * ITEM;
    SYNC;

    WHEN(initialized_pointer, OUTSIDE, row) {
        local const uint *const element = &row[ITEM];
        RESULT = element[FAULT]; // expected-error
    }
    WHEN(reassigned_pointer, OUTSIDE, before) {
        local uint *words = row;
        RESULT = words[ITEM];
        words = before;
        RESULT += words[ITEM + FAULT]; // expected-error
    }
    WHEN(swapped_pointers, OUTSIDE, after) {
        local uint *from = row, *to = after;
        for (int iteration = 0; iteration < 2; iteration++) {
            RESULT += from[ITEM - iteration * FAULT]; // expected-error
            local uint *const old = from;
            from = to;
            to = old;
        }
    }
    WHEN(incremented_pointer, OUTSIDE, row) {
        for (local uint *word = row; word != row + 64 + FAULT;)
            RESULT += *word++; // expected-error
    }
    WHEN(selected_pointer, OUTSIDE, row) {
        local uint *const words = ITEM % 2 ? row : after;
        RESULT = words[ITEM + FAULT]; // expected-error
    }
    WHEN(conditional_base, OUTSIDE, scratch)
        RESULT = (ITEM % 2 ? row : scratch)[ITEM - FAULT]; // expected-error
    WHEN(base_out_of_bounds, OUTSIDE, row) {
        local uint *const shifted = row - 64;
        RESULT = shifted[64 + ITEM - FAULT]; // expected-error
    }
    WHEN(stored_in_struct, OUTSIDE, row) {
        const span all = {row, 64};
        RESULT = all.words[ITEM + FAULT]; // expected-error
    }
    WHEN(passed_in_struct, OUTSIDE, row)
        RESULT = load_last_word((span){row, 64 + FAULT});
    WHEN(stored_in_array, OUTSIDE, row) {
        local uint *const both[2] = {after, row};
        RESULT = both[ITEM % 2][ITEM + FAULT]; // expected-error
    }
    WHEN(moved_by_helper, OUTSIDE, row) {
        local uint *cursor = row;
        advance_cursor(&cursor, ITEM);
        RESULT = cursor[FAULT]; // expected-error
    }
    WHEN(passed_to_helper, OUTSIDE, row)
        RESULT = load_word(after, ITEM) + load_word(row, ITEM + FAULT);
    WHEN(passed_through_two_helpers, OUTSIDE, scratch)
        RESULT = load_next_word(row, 0) + load_next_word(scratch, 62 + FAULT);
    WHEN(returned_by_helper, OUTSIDE, row)
        RESULT = get_second_half(row)[31 + FAULT]; // expected-error
    WHEN(through_void_pointer, OUTSIDE, row) {
        local void *const untyped = row;
        RESULT = ((local uchar *)untyped)[255 + FAULT]; // expected-error
    }
    WHEN(moved_argument, OUTSIDE, scratch) {
        scratch += ITEM;
        RESULT = scratch[FAULT]; // expected-error
    }
}

KERNEL(test_alignment)
{
    local uint4 quads[65];
    local uchar *const bytes = (local uchar *)quads;
    quads[ITEM] = (uint4)(1, 2, 3, 4) * ITEM;
    scratch[ITEM] = ITEM;
    if (ITEM == 0)
        quads[64] = 0;
    SYNC;

    WHEN(word_at_odd_address, MISALIGNED, quads)
        RESULT = *(local uint *)(bytes + 16 * ITEM + FAULT); // expected-error
    WHEN(short_stored_at_odd_address, MISALIGNED, quads)
        *(local ushort *)(bytes + 16 * ITEM + 2 + FAULT) = 9; // expected-error
    WHEN(vector_at_word_address, MISALIGNED, quads) {
        const uint4 quad = *(local uint4 *)(bytes + 16 * ITEM + 4 * FAULT); // expected-error
        RESULT = quad.x + quad.w;
    }
    WHEN(long_in_argument, MISALIGNED, scratch)
        RESULT = *(local ulong *)(scratch + 2 + FAULT) >> 32; // expected-error
    WHEN(member_that_is_not_packed, MISALIGNED, quads)
        RESULT = FAULT ? ((local record *)(bytes + 17))->value // expected-error
                       : ((local packed_record *)(bytes + 17))->value;
    WHEN(vload_needs_its_element, MISALIGNED, quads)
        RESULT = vload4(ITEM, (local uint *)(bytes + 4 + 2 * FAULT)).y; // expected-error
    WHEN(vloada_half_needs_its_vector, MISALIGNED, quads)
        RESULT = as_uint(vloada_half4(ITEM, (local half *)(bytes + 8 + 2 * FAULT)).x); // expected-error
    WHEN(atomic_at_half_word, MISALIGNED, quads)
        atomic_inc((local uint *)(bytes + 16 * ITEM + 2 * FAULT)); // expected-error

    SYNC;
    RESULT += quads[63 - ITEM].x;
}

KERNEL(test_global_buffers)
{
    WHEN(buffer_store_past_end, OUTSIDE, out)
        out[192 + get_global_id(0) + FAULT] = ITEM; // expected-error
    WHEN(buffer_load_before_start, OUTSIDE, in)
        RESULT = in[ITEM - FAULT]; // expected-error
    WHEN(buffer_load_far_away, OUTSIDE, in)
        RESULT = in[ITEM + ((long)FAULT << 40)]; // expected-error
    WHEN(constant_load_past_end, OUTSIDE, table)
        RESULT = table[ITEM + FAULT]; // expected-error
    WHEN(buffer_member_past_end, OUTSIDE, in)
        RESULT = ((global const record *)in)[31 + FAULT].value; // expected-error
    WHEN(buffer_lane_past_end, OUTSIDE, table)
        RESULT = ((constant uint4 *)table)[15 + FAULT].y; // expected-error
    WHEN(buffer_in_helper, OUTSIDE, out)
        store_global_word(out + 192, get_global_id(0) + FAULT);
    WHEN(selected_buffer, OUTSIDE, in)
        RESULT = (ITEM % 2 ? in : out + 256)[ITEM + FAULT]; // expected-error
    WHEN(buffer_vload_straddles_end, OUTSIDE, in)
        RESULT = vload8(7, in + FAULT).s7; // expected-error
    WHEN(buffer_vstore_half_past_end, OUTSIDE, out)
        vstore_half((float)ITEM, 576 + get_global_id(0) + FAULT, (global half *)out); // expected-error
    WHEN(buffer_atomic_past_end, OUTSIDE, out)
        atomic_inc(out + 383 + FAULT); // expected-error
    WHEN(buffer_second_result_past_end, OUTSIDE, out)
        RESULT = 64 * frexp((float)ITEM, (global int *)out + 192 + get_global_id(0) + FAULT); // expected-error
    WHEN(buffer_word_at_odd_address, MISALIGNED, in)
        RESULT = *(global const uint *)((global const uchar *)in + 4 + FAULT); // expected-error
    WHEN(buffer_vector_at_word_address, MISALIGNED, out)
        if (get_global_id(0) == 0)
            *(global uint4 *)(out + 256 + FAULT) = 6; // expected-error
    WHEN(simd_load_past_end, OUTSIDE, in) {
        uint v[4];
        simd_load(v, in + 60 + FAULT); // expected-error
        RESULT = v[0] + v[3];
    }
    WHEN(simd_store_past_end, OUTSIDE, out) {
        const uint v[4] = {1, 2, 3, 4};
        if (get_global_id(0) == 0)
            simd_store_partial(out + 382, v, 2 + FAULT); // expected-error
    }
    WHEN(simd_atomic_past_end, OUTSIDE, out) {
        const uint offsets[2] = {4 * 382, 4 * (383 + FAULT)};
        simd_atomic_update(uint, SLM_ADD, out, offsets, 1); // expected-error
    }
    WHEN(simd_atomic_on_half_a_word_past_end, OUTSIDE, out)
        simd_scalar_atomic(ushort, SLM_ADD, (global ushort *)out, 2 * (767 + FAULT), 1); // expected-error
    WHEN(simd_atomic_between_cells, MISALIGNED, out)
        simd_scalar_atomic(uint, SLM_ADD, out, 4 * 300 + 2 * FAULT, 1); // expected-error
    WHEN(simd_pixel_past_end, OUTSIDE, in) {
        const uint offsets[1] = {4 * (60 + FAULT)};
        uint channels[2][1];
        simd_gather_rgba(channels, in, offsets, SLM_R | SLM_A); // expected-error
        RESULT = simd_reduce(channels, SLM_ADD);
    }
    WHEN(simd_load_aligned_misaligned, MISALIGNED, in) {
        uint v[4];
        simd_load_aligned(v, in + 4 + FAULT); // expected-error
        RESULT = v[0] + v[3];
    }
}

KERNEL(test_uninitialized_reads)
{
    local uint row[64], single;
    local float grid[8][9];
    local record records[64];
    local bucket buckets[64];
    local overlay overlays[64];
    local uint4 quads[64];
    local float3 points[64];

    WHEN(element_never_written, UNWRITTEN, row) {
        if (ITEM != 40 || !FAULT)
            row[ITEM] = ITEM;
        RESULT = row[ITEM]; // expected-error
    }
    WHEN(written_by_earlier_group, UNWRITTEN, row) {
        if (get_group_id(0) < 2 || !FAULT)
            row[ITEM] = ITEM;
        RESULT = row[ITEM]; // expected-error
    }
    WHEN(scalar_never_written, UNWRITTEN, single) {
        if (ITEM == 0 && !FAULT)
            single = 4;
        if (ITEM == 0)
            RESULT = single; // expected-error
    }
    WHEN(padding_column, UNWRITTEN, grid) {
        grid[ITEM / 8][ITEM % 8] = ITEM;
        RESULT = grid[ITEM / 8][FAULT ? 8 : ITEM % 8]; // expected-error
    }
    WHEN(sum_never_cleared, UNWRITTEN, scratch) {
        if (!FAULT)
            scratch[ITEM] = 0;
        RESULT = scratch[ITEM] += in[ITEM]; // expected-error
    }
    WHEN(counter_never_cleared, UNWRITTEN, row) {
        if (!FAULT)
            row[ITEM] = 3;
        RESULT = atomic_inc(row + ITEM); // expected-error
    }
    WHEN(other_member, UNWRITTEN, records) {
        records[ITEM].tag = ITEM;
        RESULT = FAULT ? records[ITEM].value : records[ITEM].tag; // expected-error
    }
    WHEN(padding_read_as_bytes, UNWRITTEN, records) {
        records[ITEM].tag = 1;
        records[ITEM].value = ITEM;
        const record copy = records[ITEM];
        RESULT = copy.value + ((local uchar *)&records[ITEM])[FAULT]; // expected-error
    }
    WHEN(member_of_nested_struct, UNWRITTEN, buckets.records) {
        buckets[ITEM].count = 1;
        buckets[ITEM].records[0] = (record){2, ITEM};
        RESULT = buckets[ITEM].records[FAULT].value; // expected-error
    }
    WHEN(struct_never_written, UNWRITTEN, records) {
        if (!FAULT)
            records[ITEM] = (record){2, ITEM};
        const record copy = records[ITEM]; // expected-error
        RESULT = copy.tag + copy.value;
    }
    WHEN(wider_member_of_union, UNWRITTEN, overlays) {
        for (int i = 0; i < 4 - FAULT; i++)
            overlays[ITEM].bytes[i] = ITEM + i;
        RESULT = overlays[ITEM].word; // expected-error
    }
    WHEN(other_lane, UNWRITTEN, quads) {
        quads[ITEM].xz = ITEM;
        RESULT = FAULT ? quads[ITEM].y : quads[ITEM].z; // expected-error
    }
    WHEN(swizzle_with_other_lane, UNWRITTEN, quads) {
        quads[ITEM].odd = (uint2)(ITEM, 2);
        const uint2 pair = FAULT ? quads[ITEM].wz : quads[ITEM].wy; // expected-error
        RESULT = 100 * pair.x + pair.y;
    }
    WHEN(three_lanes_make_a_3_vector, UNWRITTEN, points) {
        points[ITEM].xy = ITEM;
        if (!FAULT)
            points[ITEM].z = 2;
        RESULT = dot(points[ITEM], (float3)(1, 2, 3)); // expected-error
    }
    WHEN(vstore3_leaves_fourth_word, UNWRITTEN, quads) {
        vstore3((uint3)(ITEM, 1, 2), 0, (local uint *)&quads[ITEM]);
        RESULT = ((local uint *)&quads[ITEM])[2 + FAULT]; // expected-error
    }
}

static void store_item_id(local uint *words, int index)
{
    words[index] = ITEM; // expected-error: race_in_helper
}

// The fixed variants need no barrier, because each work-item accesses disjoint bytes.
KERNEL(test_data_races)
{
    local uint row[64], single;
    local float grid[8][8];
    local uchar bytes[64];
    local record records[64];
    local packed_record packed[64];
    local overlay overlays[16];
    local uint4 quads[64];
    row[ITEM] = scratch[ITEM] = bytes[ITEM] = overlays[ITEM / 4].bytes[ITEM % 4] = 100 + ITEM;
    grid[ITEM / 8][ITEM % 8] = -1;
    records[ITEM] = (record){100, 100};
    packed[ITEM] = (packed_record){100, 100};
    quads[ITEM] = 100;
    if (ITEM == 0)
        single = 100;
    SYNC;

    WHEN(read_of_neighbours_write, RACE, row) {
        row[ITEM] = ITEM;
        RESULT = row[PEER]; // expected-error
    }
    WHEN(write_after_neighbours_read, RACE, scratch) {
        RESULT = scratch[PEER];
        scratch[ITEM] = ITEM; // expected-error
    }
    WHEN(only_first_and_last_item, RACE, row) {
        if (ITEM == 63)
            row[63] = 1;
        if (ITEM == 0)
            RESULT = row[62 + FAULT]; // expected-error
    }
    WHEN(two_writers, RACE, row)
        row[ITEM >> FAULT] = ITEM; // expected-error
    WHEN(scalar_from_all_items, RACE, single)
        if (ITEM == 5 || FAULT)
            single = ITEM; // expected-error
    WHEN(increment_without_atomic, RACE, single)
        FAULT ? single++ : atomic_inc(&single); // expected-error
    WHEN(transposed_grid, RACE, grid) {
        grid[ITEM / 8][ITEM % 8] = ITEM;
        RESULT = FAULT ? grid[ITEM % 8][ITEM / 8] : grid[ITEM / 8][ITEM % 8]; // expected-error
    }
    WHEN(bytes_of_one_word, RACE, bytes) {
        bytes[ITEM] = ITEM;
        RESULT = bytes[PEER]; // expected-error
    }
    WHEN(word_over_bytes_of_union, RACE, overlays) {
        overlays[ITEM / 4].bytes[ITEM % 4] = ITEM;
        RESULT = FAULT ? overlays[ITEM / 4].word : overlays[ITEM / 4].bytes[ITEM % 4]; // expected-error
    }
    WHEN(narrow_cast_over_word, RACE, row) {
        row[ITEM] = ITEM;
        RESULT = ((local ushort *)row)[2 * PEER + 1]; // expected-error
    }
    WHEN(members_of_one_struct, RACE, records) {
        records[ITEM].tag = ITEM;
        records[ITEM ^ 1].value = ITEM;
        RESULT = records[PEER].tag; // expected-error
    }
    WHEN(struct_copy_over_member, RACE, records) {
        if (ITEM == 0)
            records[1 + FAULT] = records[0]; // expected-error
        if (ITEM == 9)
            RESULT = records[2].value;
    }
    WHEN(packed_members_share_words, RACE, packed) {
        packed[ITEM].value = ITEM;
        RESULT = packed[ITEM ^ 1].tag;
        RESULT += packed[PEER].value; // expected-error
    }
    WHEN(lanes_of_one_vector, RACE, quads) {
        quads[ITEM].x = ITEM;
        quads[ITEM ^ 1].s1 = ITEM;
        RESULT = quads[PEER].x; // expected-error
    }
    WHEN(swizzles_with_gaps, RACE, quads) {
        quads[ITEM].wx = (uint2)(ITEM, 1);
        quads[ITEM ^ 1].yz += ITEM;
        RESULT = quads[PEER].hi.y; // expected-error
    }
    WHEN(vector_load_over_lane, RACE, quads) {
        quads[ITEM].z = ITEM;
        const uint4 quad = quads[PEER]; // expected-error
        RESULT = quad.x + quad.z;
    }
    WHEN(vstores_overlap, RACE, row)
        if (ITEM < 16)
            vstore3((uint3)(ITEM, 20 + ITEM, 40 + ITEM), 0, row + (3 - FAULT) * ITEM); // expected-error
    WHEN(half_of_neighbour, RACE, row) {
        vstore_half((float)ITEM, ITEM, (local half *)row);
        RESULT = vload_half(PEER, (local half *)row); // expected-error
    }
    WHEN(load_races_with_atomics, RACE, row) {
        atomic_max(&row[ITEM % 4], 200 + ITEM);
        RESULT = row[4 - FAULT]; // expected-error
    }
    WHEN(store_races_with_atomics, RACE, scratch) {
        if (ITEM == 63)
            scratch[1 - FAULT] = 0; // expected-error
        atomic_cmpxchg(scratch, 100, 7);
    }
    WHEN(exchange_that_succeeds, RACE, single) {
        if (ITEM > 0)
            RESULT = single;
        else
            RESULT = atomic_cmpxchg(&single, single + !FAULT, 5); // expected-error
    }
    WHEN(second_result_of_sincos, RACE, grid)
        RESULT = sincos(ITEM / 32.0f, &grid[0][0] + (ITEM >> FAULT)) > 0.5f; // expected-error
    WHEN(second_result_of_modf, RACE, grid) {
        RESULT = 4 * modf(ITEM + 0.5f, &grid[ITEM / 8][ITEM % 8]);
        RESULT += grid[PEER / 8][PEER % 8]; // expected-error
    }
    WHEN(race_in_helper, RACE, scratch) {
        store_item_id(row, ITEM);
        store_item_id(scratch, ITEM >> FAULT);
    }

    WHEN(flag_set_by_all, SAME_VALUE, single)
        if (ITEM == 5 || FAULT)
            single = 1; // expected-error
    WHEN(same_vector_from_two, SAME_VALUE, quads)
        quads[ITEM >> FAULT] = (uint4)(1, 2, 3, 4); // expected-error
    WHEN(one_item_writes_another_value, RACE, single)
        if (ITEM == 5 || FAULT)
            single = ITEM == 40 ? 2 : 1; // expected-error
    WHEN(values_differ_in_one_lane, RACE, quads)
        quads[ITEM >> FAULT] = (uint4)(1, 2, 3, ITEM); // expected-error
    WHEN(same_value_and_a_reader, RACE, single) {
        if (ITEM < 63 && (ITEM == 5 || FAULT))
            single = 1; // expected-error
        if (ITEM == 63 && FAULT)
            RESULT = single;
    }

    WHEN(allowed_race, NONE, NONE)
        row[ITEM >> FAULT] = ITEM; // slm: allow race // expected-error
    WHEN(allowed_at_load, NONE, NONE) {
        row[ITEM] = ITEM;
        RESULT = row[PEER]; /* slm: allow race */ // expected-error
    }
    WHEN(allowed_at_store, NONE, NONE) {
        row[ITEM] = ITEM;   // slm: allow race
        RESULT = row[PEER]; // expected-error
    }
    WHEN(allowed_on_one_line_only, RACE, scratch) {
        row[ITEM >> FAULT] = ITEM;     // slm: allow race
        scratch[ITEM >> FAULT] = ITEM; // expected-error
    }
    WHEN(allowed_line_keeps_its_bounds, OUTSIDE, row)
        row[ITEM + FAULT] = ITEM; // slm: allow race // expected-error
    WHEN(allowed_only_by_a_comment, RACE, row)
        row[ITEM >> FAULT] = ITEM + sizeof "// slm: allow race"; // expected-error

    SYNC;
    const int other = 63 - ITEM;
    RESULT += row[other] + scratch[other] + single + records[other].value + quads[other].y + quads[other].w;
}

KERNEL(test_mixed_accesses)
{
    slm_init(slm, 256);
    local uint row[64];
    local uint *const words = (local uint *)slm_pointer(slm);
    const slm_t argument = slm_from_local((local slm_storage *)scratch, 256);

    WHEN(pointer_leaves_region, OUTSIDE, slm)
        words[ITEM + FAULT] = ITEM; // expected-error
    WHEN(pointer_reads_what_header_wrote, RACE, slm) {
        slm_scalar_store(uint, slm, 4 * ITEM, ITEM);
        RESULT = words[PEER]; // expected-error
    }
    WHEN(pointer_reads_unwritten_half, UNWRITTEN, slm) {
        slm_scalar_store(ushort, slm, 4 * ITEM, ITEM);
        RESULT = ((local ushort *)words)[2 * ITEM + FAULT]; // expected-error
    }
    WHEN(header_reads_what_pointer_wrote, UNWRITTEN, slm) {
        if (!FAULT)
            words[ITEM] = ITEM;
        RESULT = slm_scalar_load(uint, slm, 4 * ITEM); // expected-error
    }
    WHEN(mixed_argument_accesses, RACE, scratch) {
        slm_scalar_store(uint, argument, 4 * ITEM, ITEM);
        RESULT = scratch[PEER]; // expected-error
    }
    WHEN(raw_load_in_header_call, UNWRITTEN, row) {
        if (!FAULT)
            row[ITEM] = 4 * ITEM;
        slm_scalar_store(uint, slm, 4 * ITEM, row[ITEM]); // expected-error
    }
    WHEN(header_copy_leaves_buffer, OUTSIDE, in) {
        slm_copy_async(uint, slm, 0, in + FAULT, 64); // expected-error
        slm_copy_wait(slm);
        RESULT = words[63 - ITEM] * !FAULT;
        return;
    }
}

// Each branch returns, because PoCL duplicates all code that follows a conditional barrier.
KERNEL(test_async_copies)
{
    local uint row[64], after[64];
    after[ITEM] = scratch[ITEM] = ITEM;
    SYNC;

    WHEN(copy_too_long_for_array, OUTSIDE, row) {
        event_t copied = async_work_group_copy(row + FAULT, in, 64, 0); // expected-error
        wait_group_events(1, &copied);
        RESULT = FAULT ? 0 : row[63 - ITEM];
        return;
    }
    WHEN(copy_too_long_for_buffer, OUTSIDE, out) {
        event_t copied =
            async_work_group_copy(out + 192 + 64 * get_group_id(0) + FAULT, after, 64, 0); // expected-error
        wait_group_events(1, &copied);
        return;
    }
    WHEN(stride_leaves_buffer, OUTSIDE, in) {
        event_t copied = async_work_group_strided_copy(scratch, in, 22, 3 + FAULT, 0); // expected-error
        wait_group_events(1, &copied);
        RESULT = scratch[63 - ITEM];
        return;
    }
    WHEN(read_before_wait, RACE, after) {
        event_t copied = async_work_group_copy(after, in, 32, 0);
        RESULT = after[32 - FAULT]; // expected-error
        wait_group_events(1, &copied);
        RESULT += after[63 - ITEM];
        return;
    }
    WHEN(source_changed_before_wait, RACE, after) {
        event_t copied = async_work_group_copy(out + 192 + 64 * get_group_id(0), after, 32, 0);
        if (ITEM == 0)
            after[32 - FAULT] = 99; // expected-error
        wait_group_events(1, &copied);
        return;
    }
    WHEN(no_barrier_before_copy, RACE, after) {
        if (ITEM == 7)
            after[32 - FAULT] = 99;
        event_t copied = async_work_group_copy(out + 192 + 64 * get_group_id(0), after, 32, 0); // expected-error
        wait_group_events(1, &copied);
        return;
    }
    WHEN(wait_is_no_barrier, RACE, scratch) {
        event_t copied = async_work_group_copy(row, in, 64, 0);
        scratch[ITEM] = 2 * ITEM;
        wait_group_events(1, &copied);
        RESULT = row[63 - ITEM] + scratch[PEER]; // expected-error
        return;
    }
    WHEN(copy_of_unwritten_words, UNWRITTEN, row) {
        event_t copied =
            async_work_group_copy(out + 192 + 64 * get_group_id(0), FAULT ? row : after, 64, 0); // expected-error
        wait_group_events(1, &copied);
        return;
    }
}

KERNEL(test_copy_waits)
{
    local uint4 quads[16];
    local uint row[64];

    WHEN(never_waited_for, COPY, NONE) {
        event_t copied = async_work_group_copy(quads, (global const uint4 *)in, 16, 0); // expected-error
        if (FAULT)
            return;
        wait_group_events(1, &copied);
        RESULT = quads[ITEM % 16].y;
        return;
    }
    WHEN(wait_for_no_copy, COPY, NONE) {
        event_t copied = 0;
        if (!FAULT)
            copied = async_work_group_copy(row, in, 64, copied);
        wait_group_events(1, &copied); // expected-error
        return;
    }
    WHEN(second_event_forgotten, COPY, NONE) {
        event_t copied[2];
        copied[0] = async_work_group_copy(row, in, 64, 0);
        copied[1] = async_work_group_copy(scratch, in, 64, 0); // expected-error
        wait_group_events(2 - FAULT, copied);
        RESULT = row[63 - ITEM];
        return;
    }
    WHEN(wait_for_other_copy, RACE, scratch) {
        event_t first = async_work_group_copy(row, in, 32, 0), second = async_work_group_copy(scratch, in, 64, 0);
        async_work_group_copy(row + 32, in, 32, first);
        wait_group_events(1, &first);
        RESULT = (FAULT ? scratch : row)[63 - ITEM]; // expected-error
        wait_group_events(1, &second);
        return;
    }
    WHEN(barrier_is_no_wait, RACE, row) {
        event_t copied = async_work_group_copy(row, in, 64, 0);
        scratch[ITEM] = ITEM;
        SYNC;
        RESULT = (FAULT ? row : scratch)[63 - ITEM]; // expected-error
        wait_group_events(1, &copied);
        return;
    }
}

static void sync_group_if(bool condition)
{
    if (condition)
        SYNC; // expected-error: helper_skips_barrier
}

static void sync_work_group(void)
{
    SYNC; // expected-error: helper_from_two_calls
}

static void sync_through_helper(void)
{
    sync_work_group();
}

kernel void reverse_words(global uint *out, local uint *words, int skips_barrier)
{
    words[ITEM] = ITEM;
    if (!skips_barrier)
        SYNC;
    RESULT = words[63 - ITEM]; // expected-error: kernel_calls_kernel
}

KERNEL(test_missing_barriers)
{
    local uint row[64];

    WHEN(global_fence_only, RACE, row) {
        row[ITEM] = ITEM;
        barrier(FAULT ? CLK_GLOBAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
        RESULT = row[63 - ITEM]; // expected-error
        return;
    }
    WHEN(fence_is_no_barrier, RACE, row) {
        row[ITEM] = ITEM;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        sync_group_if(!FAULT);
        RESULT = row[63 - ITEM]; // expected-error
        return;
    }
    WHEN(kernel_calls_kernel, RACE, row) {
        reverse_words(out, row, FAULT);
        return;
    }
    WHEN(last_steps_of_reduction, RACE, scratch) {
        scratch[ITEM] = in[ITEM];
        for (int span = 32; span > 0; span /= 2) {
            barrier(span > 2 || !FAULT ? CLK_LOCAL_MEM_FENCE : 0);
            if (ITEM < span)
                scratch[ITEM] += scratch[ITEM + span]; // expected-error
        }
        RESULT = scratch[ITEM];
        return;
    }
    WHEN(tile_reused_in_next_iteration, RACE, row) {
        for (int iteration = 0; iteration < 4; iteration++) {
            local uint *const tile = iteration % 2 && !FAULT ? scratch2 : row;
            tile[ITEM] = iteration * ITEM; // expected-error
            sync_through_helper();
            RESULT += tile[63 - ITEM];
        }
        return;
    }
}

kernel void execute_barrier(void)
{
    SYNC; // expected-error: called_kernel_on_one_path
}

KERNEL(test_barrier_divergence)
{
    // `first` is non-uniform only if FAULT is 1.
    const bool first = ITEM < 32 || !FAULT;
    RESULT = ITEM;

    WHEN(barrier_on_one_path, BARRIER, NONE) {
        if (first)
            SYNC; // expected-error
        return;
    }
    WHEN(barrier_on_each_path, BARRIER, NONE) {
        if (first)
            SYNC; // expected-error
        else
            SYNC;
        return;
    }
    WHEN(early_return, BARRIER, NONE) {
        if (ITEM == 63 && FAULT)
            return;
        barrier(CLK_GLOBAL_MEM_FENCE); // expected-error
        return;
    }
    WHEN(non_uniform_trip_count, BARRIER, NONE) {
        for (int i = ITEM; i < 128 + FAULT; i += 64)
            SYNC; // expected-error
        return;
    }
    WHEN(barrier_in_different_iterations, BARRIER, NONE) {
        for (int iteration = 0; iteration < 2; iteration++)
            if (iteration == first)
                SYNC; // expected-error
        return;
    }
    WHEN(helper_skips_barrier, BARRIER, NONE) {
        sync_group_if(first);
        return;
    }
    WHEN(helper_from_two_calls, BARRIER, NONE) {
        if (first)
            sync_through_helper();
        else
            sync_through_helper();
        return;
    }
    WHEN(called_kernel_on_one_path, BARRIER, NONE) {
        if (first)
            execute_barrier();
        return;
    }
}

KERNEL(test_subgroup_operations)
{
    const slm_t slm = slm_from_local((local slm_storage *)scratch2, 256);
    WHEN(subgroup_call_as_a_barrier, RACE, scratch) {
        scratch[ITEM] = ITEM;
        const uint sum = slm_subgroup_reduce(slm, in[ITEM], SLM_ADD);
        RESULT = sum + scratch[PEER]; // expected-error
    }
    WHEN(subgroup_scratch_too_small, OUTSIDE, NONE) {
        RESULT = slm_subgroup_ballot(slm_slice(slm, 0, 256 - 4 * FAULT), in[ITEM] % 3); // expected-error
    }
    WHEN(subgroup_call_by_one_subgroup, BARRIER, NONE) {
        if (!FAULT || slm_subgroup_index() == 0)
            RESULT = slm_subgroup_shuffle_xor(slm, in[ITEM], 1, 0); // expected-error
    }
    // The scratch region is reusable immediately after the call, but its contents are uninitialized.
    WHEN(subgroup_scratch_read_afterwards, UNWRITTEN, scratch2) {
        const uint first = slm_subgroup_broadcast(slm, in[ITEM], 0);
        const uint maximum = slm_subgroup_reduce(slm, (uchar)in[ITEM], SLM_MAX);
        if (!FAULT)
            scratch2[63 - ITEM] = first + maximum;
        RESULT = scratch2[63 - ITEM]; // expected-error
    }
}
