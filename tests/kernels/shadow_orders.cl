// Applies every interleaving of STEPS accesses to one shadow cell. The first data race must be detected at the access
// that causes it, and must name a conflicting access. Requires checked mode.
#include <slm/device.h>

// The unchecked build, which is compiled first, does not define the shadow types.
#if SLM_CHECKED
enum { STEPS = 5, ITEMS = 3, KINDS = 4, ORDERS = 12 * 12 * 12 * 12 * 12 };

// Encodes access number `step` of the interleaving `order`, with `step` as its site.
ulong encode_access(uint order, uint step)
{
    for (uint i = 0; i < step; i++)
        order /= ITEMS * KINDS;
    return 1UL << SLM__EPOCH_SHIFT | (ulong)(order / KINDS % ITEMS) << SLM__ITEM_SHIFT |
           order % KINDS << SLM__KIND_SHIFT | (order % KINDS == SLM__WRITE ? SLM__WRITTEN : 0) |
           step << SLM__SITE_SHIFT;
}

bool is_data_race(ulong a, ulong b)
{
    const uint one = SLM__GET_KIND(a), other = SLM__GET_KIND(b);
    const bool writes = one >= SLM__ATOMIC_WRITE || other >= SLM__ATOMIC_WRITE;
    const bool is_non_atomic = one == SLM__READ || one == SLM__WRITE || other == SLM__READ || other == SLM__WRITE;
    return SLM__GET_ITEM(a) != SLM__GET_ITEM(b) && writes && is_non_atomic;
}

// Writes the number of orders with a race to out[0], the mismatch count to out[1], and the last mismatch to out[2].
void check_all_orders(global ulong *out)
{
    global slm__cell_shadow *const cell = (global slm__cell_shadow *)(out + 3);
    global slm__launch_state *const launch = (global slm__launch_state *)(cell + 1);
    launch->first_suppressed_site = SLM__MAX_SITES;
    for (uint order = 0; order < ORDERS; order++) {
        cell->first = cell->second = cell->async_access = 0;
        bool raced = false;
        for (uint step = 0; step < STEPS && !raced; step++) {
            const ulong access = encode_access(order, step);
            const ulong conflict =
                slm__record_access(launch, SLM__SCOPE_WORK_ITEMS, cell, access, 1UL << SLM__EPOCH_SHIFT);
            for (uint earlier = 0; earlier < step; earlier++)
                raced |= is_data_race(encode_access(order, earlier), access);
            if (raced ? !conflict || !is_data_race(encode_access(order, SLM__GET_SITE(conflict)), access)
                      : conflict != 0)
                out[1]++, out[2] = order;
        }
        out[0] += raced;
    }
}
#endif

kernel void test_shadow_orders(global ulong *out)
{
#if SLM_CHECKED
    check_all_orders(out);
#endif
}
