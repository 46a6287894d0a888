#line 2 "rewriter_limits.cl"
// Kernels for test_check_results.c, which refers to their line numbers. in[i] equals i.
#define KERNEL(name) kernel void name(global int *out, global int *in)
#define ITEM ((int)get_local_id(0))

// In an unchecked build, each loop reads `sentinel` out of bounds and terminates.
KERNEL(scan_for_sentinel)
{
    local struct {
        int row[16], sentinel;
    } table;
    table.row[ITEM] = 0;
    if (ITEM == 0)
        table.sentinel = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    int length = 0;
#if LOOP == 0
    while (table.row[length] != 1)
        length++;
#elif LOOP == 1
    for (const int step = table.row[in[16]]; out[get_global_id(0)] < 16;)
        out[get_global_id(0)] += step;
#else
    do
        barrier(CLK_LOCAL_MEM_FENCE);
    while (table.row[length++] != 1);
#endif
    out[get_global_id(0)] = length;
}

KERNEL(use_local_end_pointer)
{
    local int a[16], b[16];
    a[ITEM] = ITEM + 1;
    b[ITEM] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    local int *const ends[] = {a + 16, b + 16};
    out[get_global_id(0)] = ends[0][-1] + ends[1][-1];
    out[get_global_id(0)] += ends[0][0];
}

KERNEL(use_buffer_end_pointer)
{
    global int *const ends[] = {out + 64, in + 64};
    if (get_global_id(0) == 0) {
        ends[0][-1] = 7;
        out[0] = out[63] + ends[1][-1];
    }
}

float multiply_add(float a, float b)
{
#pragma OPENCL FP_CONTRACT OFF
    return a * b + a;
}

KERNEL(use_pragmas)
{
#pragma clang fp contract(off)
    for (int i = 0; i != in[2]; i++)
#pragma unroll
        for (int j = 0; j <= 1; j++) {
#pragma clang fp contract(fast)
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    for (char c = ';'; c != ';'; c++)
        ;
    out[get_global_id(0)] = multiply_add(in[get_global_id(0) + 1], 2);
}

__attribute__((noinline)) void print_values(local const int *count, global const int *in)
{
    printf("%s %d %c %lu %.2f %v2hld %.1v3hlf\n", "values", *count, (char)('a' + in[1]), 1UL << 40, in[3] / 2.0f,
           (int2)(in[4], 5), (float3)(1, 2, 3));
}

KERNEL(print_and_diverge)
{
    local int count;
    if (ITEM == 0)
        count = 42;
    if (get_global_id(0) == 0)
        print_values(&count, in);
    if (get_global_id(0) >= 60)
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < 2)
        printf("item %d\n", ITEM);
}
