// Shared macros of operations.cl. A work-group has ITEMS work-items and a separate partition of `in` and `out`.
#include <slm/device.h>

#define ITEM ((uint)get_local_id(0))
#define DEFINE_KERNEL(name, In, Out) \
    kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void name(global Out *out, global const In *in)
#define DEFINE_SIMD_KERNEL(name, In, Out) SLM_EXPLICIT_SIMD DEFINE_KERNEL(name, In, Out)
#define SELECT_PARTITION(in_elems, out_elems) \
    in += get_group_id(0) * (in_elems);       \
    out += get_group_id(0) * (out_elems)
#define LOCAL_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
