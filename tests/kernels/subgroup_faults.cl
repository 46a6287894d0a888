// One sub_group_barrier() error in each branch; fault_cases.h describes the markers. FAULT=0 selects the fixed variant.
// The kernel runs on 3 work-groups of 64 work-items.
#define KERNEL(name)                                                                                          \
    kernel __attribute__((intel_reqd_sub_group_size(4))) void name(global uint *out, global const uint *in,   \
                                                                   constant uint *table, local uint *scratch, \
                                                                   local uint *spare, uint chosen, int FAULT)
#define WHEN(name, kind, variable) if (chosen == __LINE__)

#define ITEM ((int)get_local_id(0))
#define RESULT out[get_global_id(0)]
#define SUBGROUP_SYNC sub_group_barrier(CLK_LOCAL_MEM_FENCE)

static void sync_in_helper(void)
{
    SUBGROUP_SYNC;
}

KERNEL(test_subgroup_barriers)
{
    WHEN(read_before_the_barrier, RACE, scratch) {
        scratch[ITEM] = ITEM;
        const uint early = scratch[ITEM ^ FAULT]; // expected-error
        sync_in_helper();
        RESULT = early + scratch[ITEM ^ 3] + get_sub_group_size();
    }
    WHEN(barrier_without_the_local_fence, RACE, scratch) {
        scratch[ITEM] = ITEM;
        sub_group_barrier(FAULT ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
        RESULT = scratch[ITEM ^ 1]; // expected-error
    }
    WHEN(read_from_another_subgroup, RACE, scratch) {
        scratch[ITEM] = ITEM;
        SUBGROUP_SYNC;
        RESULT = scratch[ITEM ^ (FAULT ? 4 : 2)]; // expected-error
    }
    WHEN(overwritten_while_a_neighbour_reads, RACE, scratch) {
        scratch[ITEM] = ITEM;
        SUBGROUP_SYNC;
        const uint first = scratch[ITEM & ~3];
        sub_group_barrier(FAULT ? 0 : CLK_LOCAL_MEM_FENCE);
        scratch[ITEM] = first + 1; // expected-error
        SUBGROUP_SYNC;
        RESULT = scratch[ITEM ^ 1];
    }
    // Reads by the writer's sub-group must not evict another sub-group's read from the shadow cell.
    WHEN(third_reader_in_other_subgroup, RACE, scratch) {
        scratch[ITEM] = ITEM;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (ITEM < 4 || (FAULT && ITEM == 5))
            RESULT = scratch[0];
        SUBGROUP_SYNC;
        if (ITEM == 1)
            scratch[0] = 7; // expected-error
    }
    WHEN(barrier_in_half_a_subgroup, BARRIER, NONE) {
        if (!FAULT || ITEM % 4 < 2)
            SUBGROUP_SYNC; // expected-error
    }
}
