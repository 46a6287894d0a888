// Kernels for test_check_coverage.c, which refers to their line numbers. They run on one work-group of 64 work-items.
#include <slm/device.h>

#define ITEM ((uint)get_local_id(0))

static uint reverse_values(slm_t slm, uint x)
{
    slm_scalar_store(uint, slm, 4 * ITEM, x);
    slm_barrier(slm);
    x = slm_scalar_load(uint, slm, 252 - 4 * ITEM);
    slm_barrier(slm);
    return x;
}

static uint reverse_values_twice(uint x, const slm_t slm)
{
    return reverse_values(slm, reverse_values(slm_slice(slm, 0, 256), x));
}

kernel void call_from_two_sites(global uint *out, uint split)
{
    slm_init(slm, 256);
    if (ITEM < split)
        out[ITEM] = reverse_values_twice(1, slm);
    else
        out[ITEM] = 2 * reverse_values_twice(2, slm);
}

static int reduce_or(slm_t votes, int value, uint has_last_barrier)
{
    slm_scalar_store(int, votes, ITEM * 4, value);
    slm_barrier(votes);
    for (uint stride = 32; stride; stride /= 2) {
        if (ITEM < stride) {
            value |= slm_scalar_load(int, votes, (ITEM + stride) * 4);
            slm_scalar_store(int, votes, ITEM * 4, value);
        }
        slm_barrier(votes);
    }
    const int result = slm_scalar_load(int, votes, 0);
    if (has_last_barrier)
        slm_barrier(votes);
    return result;
}

kernel void loop_on_reduction(global uint *out, uint has_last_barrier)
{
    slm_init(votes, 256);
    int remaining = ITEM == 9 ? 3 : 0;
    for (out[ITEM] = 0; reduce_or(votes, remaining > 0, has_last_barrier); remaining--)
        out[ITEM]++;
}

// A skipped out-of-bounds load returns 0, so this loop never terminates unless the launch is aborted.
kernel void loop_on_skipped_load(global uint *out, uint with_barriers)
{
    slm_init(slm, 4);
    while (!slm_scalar_load(uint, slm, 4))
        if (with_barriers)
            slm_barrier(slm);
}

kernel void omit_local_fence(global uint *out)
{
    slm_init(slm, 256);
    slm_scalar_store(uint, slm, 4 * ITEM, ITEM);
    barrier(0);
    out[ITEM] = slm_scalar_load(uint, slm, 252 - 4 * ITEM);
}

kernel void use_two_arguments(global uint *out, local slm_storage *first, local slm_storage *const second)
{
    // The identifier first in this comment must not count as a use of the argument.
    const slm_t a = slm_from_local(first, 256), b = slm_from_local(second, 256);
    out[ITEM] = reverse_values(b, ITEM) + reverse_values(a, ITEM);
}

kernel void use_odd_sized_regions(global uint *out)
{
    slm_init(small, 3);
    slm_init(slm, 260);
    const uint first = reverse_values(slm, slm_bytes(small));
    out[ITEM] = first;
}

// The compiler can optimize `flag` away, which also removes the data race.
kernel void race_on_variable(global uint *out)
{
    local uint flag;
    if (ITEM == 0)
        flag = 7;
    out[ITEM] = flag;
}

#define DECLARE_FLAG volatile local uint flag

kernel void race_on_macro_variable(global uint *out)
{
    slm_init(small, 3);
    DECLARE_FLAG;
    flag = ITEM;
    out[ITEM] = slm_bytes(small) + flag;
}

kernel void race_on_array(global uint *out)
{
    local uint bins[16];
    bins[ITEM % 16] = 0;
    out[ITEM] = atomic_inc(&bins[out[ITEM] % 16]);
}

kernel void race_on_argument(global uint *out, local uint *bins)
{
    bins[0] = ITEM;
}

kernel void mix_argument_accesses(global uint *out, local slm_storage *storage)
{
    out[ITEM] = reverse_values(slm_from_local(storage, 256), ITEM) + storage[0].x;
}

kernel void race_through_pointer(global uint *out)
{
    slm_init(slm, 4);
    *(local uint *)slm_pointer(slm) = ITEM;
}

static void sync_through_pointer(const slm_t *slm)
{
    slm_barrier(*slm);
}

kernel void call_with_region_pointer(global uint *out)
{
    slm_init(slm, 4);
    sync_through_pointer(&slm);
}

kernel void print_with_side_effect(global uint *out)
{
    uint n = 0;
    if (ITEM == 0) {
        printf("%s%u\n", "n is ", n++);
        out[0] = n;
    }
}
