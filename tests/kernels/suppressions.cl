#line 2 "suppressions.cl"
// Kernels for test_check_results.c, which refers to their line numbers.
#define KERNEL(name) kernel void name(global int *out, global int *in)
#define ITEM ((int)get_local_id(0))

KERNEL(trigger_two_races)
{
    local int row[16];
    row[ITEM] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM == 0)
        row[0] = 5;
    if (ITEM > 0)
        row[ITEM] = in[ITEM];
    out[get_global_id(0)] = row[ITEM ? ITEM - 1 : 0];
}

// Only row[0] is written later, so the reads of row[1] are uninitialized.
KERNEL(read_uninitialized_row)
{
    local int row[2];
    out[get_global_id(0)] = row[ITEM % 2];
    if (ITEM == 15)
        row[0] = 1;
}
