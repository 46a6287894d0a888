// Data races on global memory; fault_cases.h describes the markers. The kernels run on 3 work-groups of 64 work-items.
// `out` has 384 words, which are zero; the other pointer arguments have 64 words.
#include <slm/device.h>

#define ID ((int)get_global_id(0))
#define GROUP ((int)get_group_id(0))
#define SYNC_GLOBAL barrier(CLK_GLOBAL_MEM_FENCE)
#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)

enum { GROUPS = 3, ITEMS = 192, COUNTER = 380, FLAGS = 370 };

typedef struct {
    uchar tag;
    uint key;
} record;

static void store_word(global uint *words, int index, uint value)
{
    words[index] = value; // expected-error: store_in_helper
}

static global uint *get_second_half(global uint *words)
{
    return words + ITEMS;
}

KERNEL(test_unsynchronized_accesses)
{
    WHEN(update_by_all, RACE, out)
        out[FAULT ? 0 : ID] += 1; // expected-error
    WHEN(store_by_each_group, RACE, out)
        out[FAULT ? ITEM : ID] = ID; // expected-error
    WHEN(same_value_by_each_group, SAME_VALUE, out)
        out[FAULT ? ITEM : ID] = ITEM; // expected-error
    WHEN(same_value_by_all, SAME_VALUE, out)
        out[FAULT ? 0 : ID] = 1; // expected-error
    WHEN(same_value_after_other_value, RACE, out)
        for (uint value = 2 - FAULT; value <= 2; value++)
            out[FAULT ? ITEM : ID] = value; // expected-error
    WHEN(load_of_neighbor, RACE, out) {
        out[ID] = ID; // expected-error
        out[ITEMS + ID] = out[ID ^ FAULT];
    }
    WHEN(store_after_shared_loads, RACE, out) {
        const uint shared = out[ITEMS];
        SYNC_GLOBAL;
        out[FAULT && ID == 0 ? ITEMS : ID] = shared + 1; // expected-error
    }
    WHEN(store_in_helper, RACE, out)
        store_word(out, ID / (1 + FAULT), ID);
    WHEN(store_through_returned_pointer, RACE, out)
        get_second_half(out)[ID / (1 + FAULT)] = ID; // expected-error
    WHEN(adjacent_bytes, RACE, out)
        ((global uchar *)out)[ID - (FAULT && ID == 101)] = ID; // expected-error
    WHEN(byte_inside_vector, RACE, out) {
        if (ID == 0)
            *(global uint4 *)out = 7;
        if (ID == 100)
            ((global uchar *)out)[16 - FAULT] = 9; // expected-error
    }
    WHEN(adjacent_lanes, RACE, out) {
        if (ID == 0)
            ((global uint4 *)out)->xz = 7;
        if (ID == 1)
            out[1 + FAULT] = 9; // expected-error
    }
    WHEN(unaligned_vectors, RACE, out)
        if (ID < 100)
            vstore3((uint3)(ID), 0, out + ID * (3 - FAULT)); // expected-error
    WHEN(struct_padding, RACE, out) {
        if (ID == 0)
            out[ITEMS] = (((global record *)out)[0]).key + (*(global const record *)(out + 2)).tag;
        if (ID == 70)
            ((global uchar *)out)[9 - FAULT] = 0; // expected-error
    }
    WHEN(atomic_and_plain_load, RACE, out) {
        atomic_inc(&out[COUNTER]);
        out[ID] = out[COUNTER + 1 - FAULT] * 0; // expected-error
    }
    WHEN(atomic_and_plain_store, RACE, out) {
        if (ID == 0)
            out[COUNTER + 1 - FAULT] = 0; // expected-error
        atomic_add(&out[COUNTER], 2);
    }
    WHEN(failed_exchange_only_reads, RACE, out) {
        out[ID] = out[COUNTER];
        atomic_cmpxchg(&out[COUNTER], !FAULT, 0); // expected-error
    }
    WHEN(exchange_loop_with_plain_load, RACE, out) {
        volatile global uint *const sum = out + COUNTER;
        for (uint old = FAULT ? out[COUNTER] : *sum; atomic_cmpxchg(sum, old, old + ID) != old;) // expected-error
            old = *sum;
    }
    WHEN(header_store, RACE, out) {
        const uint v[2] = {ID, 1};
        simd_store(out + ID * (2 - FAULT), v); // expected-error
    }
    WHEN(header_atomic_and_plain_load, RACE, out) {
        simd_scalar_atomic(uint, SLM_ADD, out, 4 * COUNTER, 1); // expected-error
        out[ID] = out[COUNTER + 1 - FAULT] * 0;
    }
}

KERNEL(test_barriers)
{
    WHEN(counter_initialized_by_one_group, RACE, out) {
        if (ID == 0)
            out[COUNTER + 1 - FAULT] = 0; // expected-error
        SYNC_GLOBAL;
        atomic_inc(&out[COUNTER]);
    }
    WHEN(barrier_without_global_fence, RACE, out) {
        out[ID] = ID;
        barrier(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        out[ITEMS + ID] = out[ID ^ 1]; // expected-error
    }
    WHEN(barrier_between_groups, RACE, out) {
        out[ID] = ID;
        SYNC_GLOBAL;
        out[ITEMS + ID] = out[FAULT ? (ID + 64) % ITEMS : ID ^ 1]; // expected-error
    }
    WHEN(fence_before_local_barrier, RACE, out) {
        out[ID] = ID;
        mem_fence(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        SYNC;
        out[ITEMS + ID] = out[ID ^ 1]; // expected-error
    }
    WHEN(load_of_sum_without_barrier, RACE, out) {
        SYNC_GLOBAL;
        if (ITEM < 63)
            atomic_inc(&out[FLAGS + GROUP]);
        else
            atomic_inc(&out[COUNTER]);
        barrier(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        if (ITEM == 63)
            out[GROUP] = out[FLAGS + GROUP]; // expected-error
    }
    WHEN(counter_reset_by_last_item, RACE, out) {
        FENCE;
        const bool is_last = atomic_inc(&out[FLAGS + GROUP]) == 63;
        if (is_last || (FAULT && ITEM == 0))
            out[FLAGS + GROUP] = is_last ? 0 : 1; // expected-error
    }
    WHEN(same_value_in_later_epoch, SAME_VALUE, out) {
        out[ID] = 5;
        SYNC_GLOBAL;
        out[FAULT ? 64 * GROUP : ID] = 6; // expected-error
    }
}

KERNEL(test_async_copies)
{
    global uint *const row = out + 64 * GROUP;
    scratch[ITEM] = ID;
    SYNC;
    WHEN(store_during_copy_from_buffer, RACE, out) {
        event_t event = async_work_group_copy(scratch2, row, 64, 0);
        row[FAULT ? ITEM : ITEMS + ITEM] = 1; // expected-error
        wait_group_events(1, &event);
        if (!FAULT)
            row[63 - ITEM] = scratch2[ITEM] + 2;
    }
    WHEN(copies_to_one_row, RACE, out) {
        event_t event = async_work_group_copy(FAULT ? out : row, scratch, 64, 0); // expected-error
        wait_group_events(1, &event);
        row[ITEMS + ITEM] = FAULT ? 0 : row[63 - ITEM];
    }
}

// Returns whether the calling work-group is the last one that calls this function.
static bool is_last_group(global uint *counter, local uint *shared)
{
    if (ITEM == 0)
        *shared = atomic_inc(counter);
    SYNC;
    return *shared == GROUPS - 1;
}

KERNEL(test_release_and_acquire)
{
    WHEN(last_group_without_fence, RACE, out) {
        if (ITEM == 0) {
            out[GROUP] = GROUP + 1; // expected-error
            mem_fence(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        }
        if (is_last_group(out + COUNTER, scratch) && ITEM < GROUPS)
            out[ITEMS + ITEM] = out[ITEM];
    }
    WHEN(last_group_without_barrier, RACE, out) {
        out[ID] = ID; // expected-error
        barrier(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        if (ITEM == 0)
            FENCE;
        if (is_last_group(out + COUNTER, scratch))
            out[ITEMS + ITEM] = out[ITEM] + out[64 + ITEM] + out[128 + ITEM];
    }
    WHEN(counter_reset_without_fence, RACE, out) {
        mem_fence(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        if (is_last_group(out + COUNTER, scratch) && ITEM == 1)
            out[COUNTER] = 0; // expected-error
    }
    WHEN(store_after_fence, RACE, out) {
        if (ITEM == 0) {
            out[GROUP] = 1;
            FENCE;
            out[FAULT ? GROUP : 64 + GROUP] = 2; // expected-error
        }
        if (is_last_group(out + COUNTER, scratch) && ITEM == 0)
            out[ITEMS] = out[0] + out[1] + out[2];
    }
}

// Each work-group waits for its predecessor, as in a scan with look-back.
KERNEL(test_flags)
{
    global uint *const flags = out + FLAGS;
    if (ITEM != 0)
        return;
    WHEN(chain_of_flags, RACE, out) {
        while (GROUP > 0 && !FAULT && !atomic_or(&flags[GROUP - 1], 0))
            continue;
        out[GROUP] = GROUP > 0 ? out[GROUP - 1] + out[0] : 1; // expected-error
        FENCE;
        atomic_xchg(&flags[GROUP], 1);
    }
    WHEN(lock_without_fence, RACE, out) {
        while (atomic_cmpxchg(&flags[0], 0, 1))
            continue;
        out[0] += GROUP; // expected-error
        mem_fence(FAULT ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(&flags[0], 0);
    }
}
